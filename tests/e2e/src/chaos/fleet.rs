use std::time::{Duration, Instant};

use fastrand::Rng;

use super::plan::Event;
use crate::support::*;

/// The runners of one connector.
#[derive(Default)]
pub struct Fleet {
    awake: Vec<Runner>,
    /// Each with the time at which it wakes.
    frozen: Vec<(Runner, Instant)>,
}

impl Fleet {
    const MOST: usize = 4;

    pub fn add(&mut self, connector: &Connector) {
        self.awake.push(connector.start());
    }

    /// Prefers a runner that holds partitions, since the others have nothing to lose.
    fn take(&mut self, random: &mut Rng) -> Runner {
        while self.awake.is_empty() {
            std::thread::sleep(Duration::from_millis(100));
            self.tend();
        }
        random.shuffle(&mut self.awake);
        let busy = self.awake.iter().position(|runner| runner.report().assigned > 0);
        self.awake.swap_remove(busy.unwrap_or(0))
    }

    pub fn strike(&mut self, event: Event, random: &mut Rng, connector: &Connector) {
        match event {
            Event::Kill => self.replace(random, connector, drop),
            Event::Restart => self.replace(random, connector, |runner| _ = runner.stop().counts()),
            Event::Freeze => self.freeze(random, SHORT_SESSION + Duration::from_secs(3)),
            Event::Scale => self.scale(random, connector),
            other => panic!("{other:?} is not a fault of a runner"),
        }
    }

    pub fn wait_until_committed(&mut self, group: &Group, records: usize) {
        eventually(&format!("{records} committed records"), || {
            self.tend();
            accept(group.offsets(), |offsets| offsets.iter().sum::<i64>() >= records as i64)
        });
    }

    fn replace(&mut self, random: &mut Rng, connector: &Connector, end: impl FnOnce(Runner)) {
        end(self.take(random));
        self.add(connector);
    }

    fn scale(&mut self, random: &mut Rng, connector: &Connector) {
        if self.awake.len() <= 2 || (self.awake.len() < Self::MOST && random.bool()) {
            self.add(connector);
        } else {
            self.take(random).stop().counts();
        }
    }

    fn freeze(&mut self, random: &mut Rng, duration: Duration) {
        let runner = self.take(random);
        runner.signal(Signal::STOP);
        self.frozen.push((runner, Instant::now() + duration));
    }

    /// Wakes the runners whose time has come, and checks that none has ended by itself.
    pub fn tend(&mut self) {
        for (runner, _) in self.frozen.extract_if(.., |(_, wakes)| *wakes < Instant::now()) {
            runner.signal(Signal::CONT);
            self.awake.push(runner);
        }
        assert!(self.awake.iter_mut().all(Runner::is_running), "a runner ended by itself");
    }

    pub fn stop_all(&mut self) {
        while !(self.awake.is_empty() && self.frozen.is_empty()) {
            self.take(&mut Rng::with_seed(0)).stop().counts();
        }
    }
}

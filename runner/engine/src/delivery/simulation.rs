//! Drives several [`Delivery`]s through seeded schedules of reads, replies, faults and rebalances,
//! against a model of a broker and a destination that checks the promise at every step.

mod log;
mod slow;
pub(super) mod world;

use std::time::Duration;

use fastrand::Rng;
use weirgate_crds::report::{Reason, Stall};
use weirgate_crds::spec::{ErrorAction, OnRecordError};

use super::*;
use crate::{Budget, Overtaking};
use slow::Threads;
use world::{PARTITIONS, World, Write};

const SCHEDULES: u64 = 10_000;

#[derive(Clone, Copy, Debug, PartialEq)]
enum Faults {
    /// Items are turned away and partitions move, but every reply arrives and every stop drains.
    Clean,
    /// Also crashes, and replies that are lost after the write was applied.
    Lossy,
    /// Also requests that land late, and runners that go on after they were put out. Only versions
    /// keep the order through these.
    Zombies,
}

struct Runner {
    delivery: Delivery,
    threads: Option<Threads>,
    /// For each partition that it believes it holds: the claim, and the next record of the log.
    reading: [Option<(ClaimId, usize)>; PARTITIONS],
    pending: Vec<Pending>,
    frozen_for: u32,
}

/// A call to a server takes effect at one step, and its result arrives at a later one.
enum Pending {
    Sent(Action),
    Answered(Completion),
}

struct Simulation {
    random: Rng,
    faults: Faults,
    calm: bool,
    now: Now,
    settings: Settings,
    budget: Budget,
    world: World,
    runners: Vec<Runner>,
    late: Vec<Vec<Write>>,
}

fn stall() -> Stall {
    Stall::new(Reason::SinkError, "injected")
}

impl Simulation {
    fn new(seed: u64) -> Self {
        let mut random = Rng::with_seed(seed);
        let faults = [Faults::Clean, Faults::Lossy, Faults::Zombies][random.usize(..3)];
        let action =
            [ErrorAction::Halt, ErrorAction::Skip, ErrorAction::DeadLetter, ErrorAction::DeadLetter][random.usize(..4)];
        let settings = Settings {
            order: [Order::Any, Order::ById][random.usize(..2)],
            transactional: false,
            linger: Duration::from_millis(10),
            lanes: random.usize(1..=4),
            request_bytes: random.usize(100..1000),
            on_record_error: OnRecordError { action, ..OnRecordError::default() },
            drain_timeout: Duration::from_secs(if faults == Faults::Clean { 3600 } else { 1 }),
            seed,
        };
        let world = World::new(&mut random, &settings, faults == Faults::Zombies);
        let now = Now { instant: Instant::now(), unix_ms: 1_000_000 };
        let runners = (0..2).map(|_| Runner::new(&settings, &mut random)).collect();
        Self { random, faults, calm: false, now, settings, budget: Budget::new(0), world, runners, late: Vec::new() }
    }

    fn run(mut self) -> World {
        for _ in 0..250 {
            self.step();
        }
        self.calm = true;
        let is_quiet = |runner: &Runner| runner.pending.is_empty() && runner.delivery.counts().in_flight == 0;
        for steps in 0.. {
            if self.world.is_caught_up() && self.runners.iter().all(is_quiet) {
                break;
            }
            assert!(steps < 20_000, "no progress without faults");
            self.step();
        }
        std::mem::take(&mut self.late).iter().flatten().for_each(|write| drop(self.world.apply(write)));
        let of_threads: Vec<_> =
            self.runners.iter_mut().filter_map(|runner| Some(runner.threads.take()?.budget)).collect();
        assert!(of_threads.iter().chain([&self.budget]).all(|budget| budget.used() == 0), "memory is still reserved");
        self.world.check_documents();
        if self.faults == Faults::Clean && self.settings.order == Order::Any && !self.world.drain_was_cut_short {
            self.world.check_nothing_was_written_twice();
        }
        self.world
    }

    fn happens(&mut self, least: Faults, one_in: u32) -> bool {
        !self.calm && self.faults as u8 >= least as u8 && self.random.u32(..one_in) == 0
    }

    fn step(&mut self) {
        let elapsed = self.random.u64(..if self.calm { 200 } else { 60 });
        self.now = Now {
            instant: self.now.instant + Duration::from_millis(elapsed),
            unix_ms: self.now.unix_ms + elapsed as i64,
        };
        let (who, partition) = (self.random.usize(..self.runners.len()), self.random.usize(..PARTITIONS));
        if self.runners[who].frozen_for > 0 {
            self.runners[who].frozen_for -= 1;
            return;
        }
        if self.happens(Faults::Lossy, 80) {
            self.crash(who);
        } else if self.happens(Faults::Zombies, 50) {
            self.world.put_out(who);
            self.runners[who].frozen_for = self.random.u32(..80);
        } else if self.happens(Faults::Clean, 15) {
            let claim = self.runners[who].reading[partition].take().map(|(claim, _)| claim);
            self.runners[who].tell(Event::Revoking(claim.into_iter().collect()), self.now);
        } else if !self.late.is_empty() && self.random.u32(..20) == 0 {
            let request = self.late.swap_remove(self.random.usize(..self.late.len()));
            request.iter().for_each(|write| drop(self.world.apply(write)));
        } else if self.runners[who].pending.is_empty() || self.random.u32(..4) == 0 {
            self.read(who, partition);
        } else {
            self.advance_a_call(who);
        }
        self.work(who);
        self.act(who);
    }

    fn crash(&mut self, who: usize) {
        self.world.put_out(who);
        for pending in std::mem::replace(&mut self.runners[who], Runner::new(&self.settings, &mut self.random)).pending
        {
            if let (Pending::Sent(Action::Write { request, .. }), Faults::Zombies) = (pending, self.faults) {
                self.late.push(Write::all_of(&request));
            }
        }
    }

    fn work(&mut self, who: usize) {
        let is_down = self.happens(Faults::Clean, 8);
        let runner = &mut self.runners[who];
        let events = runner.threads.as_mut().map(|threads| threads.work(&mut self.random, is_down, self.now.instant));
        events.into_iter().flatten().for_each(|event| runner.tell(event, self.now));
    }

    fn read(&mut self, who: usize, partition: usize) {
        let runner = &mut self.runners[who];
        let (reading, threads) = (&mut runner.reading[partition], runner.threads.as_mut());
        let events = self.world.next_events(reading, partition, who, &mut self.random, &self.budget, threads);
        events.into_iter().for_each(|event| runner.tell(event, self.now));
    }

    fn act(&mut self, who: usize) {
        let runner = &mut self.runners[who];
        let is_failing = runner
            .delivery
            .lanes
            .failing_for(self.now.instant)
            .max(runner.delivery.letter_retry.failing_for(self.now.instant));
        self.world.drain_was_cut_short |= is_failing >= Delivery::HOPELESS;
        while let Some(action) = runner.delivery.next_action(self.now) {
            match action {
                Action::Release(claims) => {
                    let is_late = |threads: &Threads| threads.outstayed_grace(&claims, self.now.instant);
                    self.world.drain_was_cut_short |= runner.threads.as_ref().is_some_and(is_late);
                    // A commit in flight keeps the real source from letting go, so here it simply fails.
                    self.world.release(&claims);
                }
                Action::Note { letter, action } => self.world.note_bad(&letter, action),
                Action::Halt { claim, offset, .. } => {
                    runner.threads.iter_mut().for_each(|threads| threads.backlog.halt(claim, offset))
                }
                Action::Recall => {}
                call => runner.pending.push(Pending::Sent(call)),
            }
        }
    }

    fn advance_a_call(&mut self, who: usize) {
        let pending = &mut self.runners[who].pending;
        let completion = match pending.swap_remove(self.random.usize(..pending.len())) {
            Pending::Answered(completion) => return self.runners[who].delivery.complete(completion, self.now),
            Pending::Sent(Action::Write { lane, request }) => {
                Completion::Write { lane, attempt: self.write(&request), request }
            }
            Pending::Sent(Action::Commit(commit)) => {
                let stored = !self.happens(Faults::Clean, 8) && self.world.commit(&commit);
                Completion::Commit((stored && !self.happens(Faults::Clean, 8)).then_some(()).ok_or_else(stall))
            }
            Pending::Sent(Action::DeadLetter(letters)) => {
                let result = if self.happens(Faults::Clean, 3) { Err(stall()) } else { Ok(()) };
                letters.iter().filter(|_| result.is_ok()).for_each(|letter| self.world.keep_letter(letter));
                Completion::DeadLetter { letters, result }
            }
            Pending::Sent(_) => unreachable!("only calls are pending"),
        };
        self.runners[who].pending.push(Pending::Answered(completion));
    }

    fn write(&mut self, request: &Request) -> Attempt {
        let writes = Write::all_of(request);
        if self.happens(Faults::Zombies, 6) {
            self.late.push(writes);
            return Attempt::Failed(stall());
        }
        if self.happens(Faults::Clean, 8) {
            return Attempt::Failed(stall());
        }
        if writes.iter().any(|write| self.world.spoils_request(write)) {
            return Attempt::Refused(RecordError::new(Stage::Sink, "too large"));
        }
        let outcome = |write| {
            if self.happens(Faults::Clean, 6) { Outcome::Retry(stall().into()) } else { self.world.apply(write) }
        };
        let mut outcomes: Vec<_> = writes.iter().map(outcome).collect();
        if self.happens(Faults::Lossy, 8) {
            outcomes.pop();
        }
        Attempt::Answered(outcomes)
    }
}

impl Runner {
    fn tell(&mut self, event: Event, now: Now) {
        self.threads.iter_mut().for_each(|threads| threads.hear(&event, now.instant));
        self.delivery.handle(event, now);
    }

    fn new(settings: &Settings, random: &mut Rng) -> Self {
        Self {
            threads: Threads::maybe(&[Overtaking::OtherKeys, Overtaking::Never], random),
            delivery: Delivery::new(settings.clone()),
            reading: [None; PARTITIONS],
            pending: Vec::new(),
            frozen_for: 0,
        }
    }
}

#[test]
fn no_schedule_loses_a_record_leaves_a_stale_document_or_repeats_a_clean_write() {
    let (mut commits, mut conflicts, mut letters) = (0, 0, 0);
    for seed in 0..SCHEDULES {
        let world = std::panic::catch_unwind(|| Simulation::new(seed).run()).unwrap_or_else(|_| panic!("seed {seed}"));
        commits += world.commits;
        conflicts += world.conflicts;
        letters += world.letters;
    }
    // The schedules must reach the paths that they are meant to test.
    assert!(
        commits > 10 * SCHEDULES && conflicts > SCHEDULES / 2 && letters > SCHEDULES,
        "{commits} {conflicts} {letters}"
    );
}

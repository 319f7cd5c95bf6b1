//! The same schedules against a destination that is a log, with and without transactions.

use std::collections::{HashMap, HashSet, VecDeque};
use std::time::Duration;

use fastrand::Rng;
use weirgate_crds::spec::{ErrorAction, OnRecordError};

use super::slow::Threads;
use super::world::{PARTITIONS, World, Write};
use super::{SCHEDULES, stall};
use crate::delivery::*;
use crate::{Budget, Overtaking};

struct Runner {
    delivery: Delivery,
    threads: Option<Threads>,
    reading: [Option<(ClaimId, usize)>; PARTITIONS],
    /// They take effect in order, and their answers come in any.
    writes: VecDeque<(usize, Request)>,
    calls: Vec<Action>,
    answers: Vec<Completion>,
    /// Partitions with a write that has to go again. All overlapping writes to them fail.
    broken: HashSet<usize>,
    writes_unanswered: usize,
    /// Written, and not yet published.
    outputs: Vec<Write>,
    letters: Vec<Letter>,
    must_abort: bool,
}

struct Simulation {
    random: Rng,
    calm: bool,
    now: Now,
    settings: Settings,
    budget: Budget,
    world: World,
    runners: Vec<Runner>,
    log: Vec<Write>,
    letters: Vec<(i32, i64)>,
    aborts: u64,
}

impl Runner {
    fn tell(&mut self, event: Event, now: Now) {
        self.threads.iter_mut().for_each(|threads| threads.hear(&event, now.instant));
        self.delivery.handle(event, now);
    }

    fn new(settings: &Settings, random: &mut Rng) -> Self {
        Self {
            threads: Threads::maybe(&[Overtaking::Never], random),
            delivery: Delivery::new(settings.clone()),
            reading: [None; PARTITIONS],
            writes: VecDeque::new(),
            calls: Vec::new(),
            answers: Vec::new(),
            broken: HashSet::new(),
            writes_unanswered: 0,
            outputs: Vec::new(),
            letters: Vec::new(),
            must_abort: false,
        }
    }

    fn is_quiet(&self) -> bool {
        self.writes.is_empty() && self.calls.is_empty() && self.answers.is_empty()
    }
}

impl Simulation {
    fn new(seed: u64) -> Self {
        let mut random = Rng::with_seed(seed);
        let action = [ErrorAction::Halt, ErrorAction::Skip, ErrorAction::DeadLetter][random.usize(..3)];
        let settings = Settings {
            order: Order::Sequence,
            transactional: random.u32(..3) > 0,
            lanes: random.usize(1..=4),
            request_bytes: random.usize(100..400),
            linger: Duration::from_millis(10),
            on_record_error: OnRecordError { action, ..OnRecordError::default() },
            drain_timeout: Duration::from_secs(1),
            seed,
        };
        Self {
            world: World::new(&mut random, &settings, false),
            runners: (0..2).map(|_| Runner::new(&settings, &mut random)).collect(),
            now: Now { instant: Instant::now(), unix_ms: 1_000_000 },
            budget: Budget::new(0),
            calm: false,
            log: Vec::new(),
            letters: Vec::new(),
            aborts: 0,
            random,
            settings,
        }
    }

    fn run(mut self) -> u64 {
        (0..300).for_each(|_| self.step());
        self.calm = true;
        let is_done = |runner: &Runner| runner.is_quiet() && runner.delivery.counts().in_flight == 0;
        for steps in 0.. {
            if self.world.is_caught_up() && self.runners.iter().all(is_done) {
                break;
            }
            assert!(steps < 20_000, "no progress without faults");
            self.step();
        }
        if self.settings.transactional {
            assert_eq!(self.letters.iter().collect::<HashSet<_>>().len(), self.letters.len(), "a letter went twice");
        }
        (0..PARTITIONS).for_each(|partition| self.check_order(partition));
        self.aborts
    }

    /// A transaction publishes no repeat. Without one, each document's last copy is in its place.
    fn check_order(&self, partition: usize) {
        let writes = self.log.iter().filter(|write| write.partition == partition);
        let mut places: Vec<_> = writes.map(|write| (write.offset, &write.id)).collect();
        let committed = self.world.committed(partition);
        if !self.settings.transactional {
            let last: HashMap<_, _> = places.iter().copied().zip(0..).collect();
            places = places.into_iter().zip(0..).filter(|(place, at)| last[place] == *at).map(|it| it.0).collect();
            // What lies behind a halt may be written, and is written again once it is passed.
            places.retain(|(offset, _)| *offset < committed);
        }
        assert!(places.is_sorted_by(|a, b| a < b), "out of order or repeated: {places:?}");
        assert!(places.iter().all(|(offset, _)| *offset < committed), "published and not committed");
    }

    fn happens(&mut self, one_in: u32) -> bool {
        !self.calm && self.random.u32(..one_in) == 0
    }

    fn step(&mut self) {
        let elapsed = self.random.u64(..60);
        self.now.instant += Duration::from_millis(elapsed);
        self.now.unix_ms += elapsed as i64;
        let (who, partition) = (self.random.usize(..self.runners.len()), self.random.usize(..PARTITIONS));
        if self.happens(100) {
            self.world.put_out(who);
            self.runners[who] = Runner::new(&self.settings, &mut self.random);
        } else if self.settings.transactional && self.happens(60) {
            self.world.put_out(who);
        } else if self.happens(25) {
            let claim = self.runners[who].reading[partition].take().map(|(claim, _)| claim);
            self.runners[who].tell(Event::Revoking(claim.into_iter().collect()), self.now);
        } else {
            match self.random.u32(..6) {
                0 => self.read(who, partition),
                1 => self.write(who),
                2 | 3 => self.call(who),
                _ => self.answer(who),
            }
        }
        if !self.settings.transactional {
            self.publish(who);
        }
        self.work(who);
        self.act(who);
    }

    fn work(&mut self, who: usize) {
        let is_down = self.happens(8);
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

    fn write(&mut self, who: usize) {
        let Some((lane, request)) = self.runners[who].writes.pop_front() else { return };
        let mut outcomes = Vec::new();
        for write in Write::all_of(&request) {
            let (fails, arrives, aborts) = (self.happens(25), self.random.bool(), self.random.bool());
            let runner = &mut self.runners[who];
            if self.world.is_bad(&write) {
                runner.must_abort |= aborts && self.settings.transactional;
                outcomes.push(Outcome::Bad(RecordError::new(Stage::Sink, "refused").into()));
                continue;
            }
            runner.broken.extend(fails.then_some(write.partition));
            let is_written = !runner.broken.contains(&write.partition);
            outcomes.push(if is_written { Outcome::Written } else { Outcome::Retry(stall().into()) });
            runner.outputs.extend((is_written || arrives).then_some(write));
        }
        self.runners[who].answers.push(Completion::Write { lane, request, attempt: Attempt::Answered(outcomes) });
    }

    fn call(&mut self, who: usize) {
        let Some(call) = self.runners[who].calls.pop() else { return };
        let (takes_effect, is_acknowledged) = (!self.happens(10), !self.happens(10));
        let result = |works: bool| (works && is_acknowledged).then_some(()).ok_or_else(stall);
        let runner = &mut self.runners[who];
        let answer = match call {
            Action::DeadLetter(letters) => {
                runner.letters.extend(letters.iter().filter(|_| takes_effect).cloned());
                Completion::DeadLetter { letters, result: result(takes_effect) }
            }
            Action::Commit(commit) => {
                let holds_all = commit.claims.iter().all(|(claim, _)| self.world.holds(*claim));
                let works = takes_effect && holds_all && !runner.must_abort;
                if works {
                    self.publish(who);
                    self.world.commit(&commit);
                }
                Completion::Commit(result(works))
            }
            Action::Abort(claims) => {
                self.aborts += 1;
                (runner.outputs, runner.letters, runner.must_abort) = (Vec::new(), Vec::new(), false);
                let rewound =
                    runner.reading.iter_mut().filter_map(|held| held.take_if(|held| claims.contains(&held.0)));
                let claims: Vec<_> = rewound.map(|(claim, _)| claim).collect();
                self.world.release(&claims);
                runner.tell(Event::Lost(claims), self.now);
                Completion::Abort
            }
            _ => unreachable!("only calls wait"),
        };
        self.runners[who].answers.push(answer);
    }

    fn publish(&mut self, who: usize) {
        for write in std::mem::take(&mut self.runners[who].outputs) {
            self.world.apply(&write);
            self.log.push(write);
        }
        for letter in std::mem::take(&mut self.runners[who].letters) {
            self.world.keep_letter(&letter);
            let at = letter.record().coordinates();
            self.letters.push((at.partition, at.offset));
        }
    }

    fn answer(&mut self, who: usize) {
        let runner = &mut self.runners[who];
        if runner.answers.is_empty() {
            return;
        }
        let answer = runner.answers.swap_remove(self.random.usize(..runner.answers.len()));
        runner.writes_unanswered -= usize::from(matches!(answer, Completion::Write { .. }));
        if runner.writes_unanswered == 0 {
            runner.broken.clear();
        }
        runner.delivery.complete(answer, self.now);
    }

    fn act(&mut self, who: usize) {
        let runner = &mut self.runners[who];
        while let Some(action) = runner.delivery.next_action(self.now) {
            match action {
                Action::Write { lane, request } => {
                    runner.writes_unanswered += 1;
                    runner.writes.push_back((lane, request));
                }
                Action::Recall => {
                    runner.broken.extend(0..PARTITIONS);
                    let failed =
                        |(lane, request)| Completion::Write { lane, request, attempt: Attempt::Failed(stall()) };
                    runner.answers.extend(runner.writes.drain(..).map(failed));
                }
                Action::Release(claims) => self.world.release(&claims),
                Action::Note { letter, action } => self.world.note_bad(&letter, action),
                Action::Halt { .. } => {}
                call => runner.calls.insert(0, call),
            }
        }
    }
}

#[test]
fn no_schedule_reorders_a_log_or_repeats_a_record_in_transactions() {
    let run = |seed| std::panic::catch_unwind(|| Simulation::new(seed).run()).unwrap_or_else(|_| panic!("seed {seed}"));
    let aborts: u64 = (0..SCHEDULES).map(run).sum();
    assert!(aborts > SCHEDULES, "the schedules reach only {aborts} aborts");
}

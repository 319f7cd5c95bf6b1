//! Rules that depend on time or on large counts, which the simulation's short schedules do not reach.

use super::simulation::world::ByKind;
use super::*;
use crate::{BatchBuilder, Budget, Claim};

const CLAIM: ClaimId = ClaimId(1);

struct Bench {
    delivery: Delivery,
    now: Now,
    next: i64,
}

impl Bench {
    fn new(action: ErrorAction) -> Self {
        let on_record_error = OnRecordError { action, ..OnRecordError::default() };
        let drain_timeout = Duration::from_secs(20);
        let settings = Settings {
            order: Order::ById,
            transactional: false,
            linger: Duration::from_millis(10),
            lanes: 1,
            request_bytes: 1 << 20,
            on_record_error,
            drain_timeout,
            seed: 0,
        };
        let mut bench =
            Self { delivery: Delivery::new(settings), now: Now { instant: Instant::now(), unix_ms: 1000 }, next: 0 };
        bench.delivery.handle(Event::Claimed { id: CLAIM, start: 0, committed_epoch: 5000, flooded: false }, bench.now);
        bench
    }

    /// One record for each byte, which says what kind it is.
    fn batch(&mut self, kinds: &str) -> crate::Batch {
        let mut builder = BatchBuilder::default();
        for kind in kinds.bytes() {
            builder.push(self.next, 0, Some(b"k"), Some(&[kind]), std::iter::empty());
            self.next += 1;
        }
        builder.finish(Claim { id: CLAIM, topic: "t".into(), partition: 0, redrive: false }, self.next)
    }

    fn read(&mut self, kinds: &str) {
        let batch = self.batch(kinds);
        self.delivery
            .handle(Event::Read(Documents::prepare(self.next as u64, batch, &mut ByKind, &Budget::new(0)).0), self.now);
    }

    fn after(&mut self, milliseconds: u64) -> Option<Action> {
        self.now.instant += Duration::from_millis(milliseconds);
        self.delivery.next_action(self.now)
    }

    /// The epoch, if the next action is a commit, which then succeeds.
    fn commit_after(&mut self, milliseconds: u64) -> Option<i64> {
        let Some(Action::Commit(commit)) = self.after(milliseconds) else { return None };
        assert!(self.after(0).is_none(), "something was sent before the commit was through");
        self.delivery.complete(Completion::Commit(Ok(())), self.now);
        Some(commit.epoch)
    }

    fn write_after(&mut self, milliseconds: u64, attempt: Attempt) -> Option<i64> {
        let Some(Action::Write { lane, request }) = self.after(milliseconds) else { return None };
        let version = request.version;
        self.delivery.complete(Completion::Write { lane, request, attempt }, self.now);
        version
    }
}

fn failure() -> Attempt {
    Attempt::Failed(Stall::new(Reason::SinkUnreachable, "down"))
}

#[test]
fn nothing_is_written_before_an_epoch_above_the_last_holders_is_committed() {
    let mut bench = Bench::new(ErrorAction::Halt);
    bench.read("p");
    assert_eq!(bench.commit_after(0), Some(5001));
    assert_eq!(bench.write_after(0, failure()), Some(5001 << 20));
    assert_eq!(bench.write_after(100, failure()), Some(5001 << 20 | 1));
}

#[test]
fn a_destination_that_names_a_pause_gets_no_request_before_its_end() {
    let mut bench = Bench::new(ErrorAction::Halt);
    bench.commit_after(0);
    bench.read("p");
    bench.write_after(0, Attempt::Deferred(Stall::new(Reason::SinkOverloaded, "later"), Duration::from_secs(1)));
    assert!(bench.after(999).is_none());
    assert!(
        bench.write_after(1, Attempt::Deferred(Stall::new(Reason::SinkOverloaded, "never"), Duration::MAX)).is_some()
    );
}

#[test]
fn after_a_freeze_the_claim_is_confirmed_before_anything_is_sent() {
    let mut bench = Bench::new(ErrorAction::Halt);
    bench.commit_after(0);
    bench.read("p");
    assert_eq!(bench.commit_after(4000), Some(5002));
}

#[test]
fn a_conflict_is_outbid_in_one_step() {
    let mut bench = Bench::new(ErrorAction::Halt);
    bench.commit_after(0);
    bench.read("p");
    bench.write_after(0, Attempt::Answered(vec![Outcome::Conflict(Some(9000 << 20 | 7))]));
    assert_eq!(bench.commit_after(0), Some(9001));
    assert_eq!(bench.write_after(100, failure()), Some(9001 << 20));
}

#[test]
fn a_counter_that_runs_out_takes_a_new_epoch() {
    let mut bench = Bench::new(ErrorAction::Halt);
    bench.commit_after(0);
    let last = (0..1 << 20).map(|_| bench.delivery.commits.next_version()).last();
    assert_eq!((last, bench.commit_after(0)), (Some((5002 << 20) - 1), Some(5002)));
}

#[test]
fn a_hiccup_is_not_a_stall_and_an_outage_is() {
    let mut bench = Bench::new(ErrorAction::Halt);
    bench.commit_after(0);
    bench.read("p");
    bench.write_after(0, failure());
    assert_eq!(bench.delivery.stalls(bench.now.instant), []);
    bench.write_after(2500, failure());
    assert_eq!(bench.delivery.stalls(bench.now.instant)[0].reason, Reason::SinkUnreachable);
    bench.write_after(100, Attempt::Answered(vec![Outcome::Written]));
    assert_eq!(bench.delivery.stalls(bench.now.instant), []);
}

#[test]
fn one_request_that_timed_out_does_not_end_a_drain() {
    let mut bench = Bench::new(ErrorAction::Halt);
    bench.commit_after(0);
    bench.read("p");
    let Some(Action::Write { lane, request }) = bench.after(0) else { panic!() };
    bench.delivery.handle(Event::Revoking(vec![CLAIM]), bench.now);
    assert!((0..10).all(|_| bench.after(1000).is_none()));
    bench.delivery.complete(Completion::Write { lane, request, attempt: failure() }, bench.now);
    assert!(bench.write_after(100, Attempt::Answered(vec![Outcome::Written])).is_some());
}

#[test]
fn a_flood_of_bad_records_halts_and_a_steady_share_does_not() {
    let halt_at = |pattern: &str| {
        let mut bench = Bench::new(ErrorAction::Skip);
        (0..1000).for_each(|_| bench.read(pattern));
        std::iter::from_fn(|| bench.after(0)).find_map(|action| match action {
            Action::Halt { offset, cause, .. } => Some((offset, cause.reason)),
            _ => None,
        })
    };
    assert_eq!(halt_at("mmm"), Some((1000, Reason::TooManyBadRecords)));
    assert_eq!(halt_at("mmppp"), None);
}

#[test]
fn any_number_of_records_pass_a_slow_one_in_no_memory_and_a_stop_does_not_wait_for_it() {
    let mut bench = Bench::new(ErrorAction::Halt);
    let budget = Budget::new(0);
    bench.commit_after(0);
    bench.delivery.handle(Event::Awaited { claim: CLAIM, serial: 1, records: 1 }, bench.now);
    bench.next = 1;
    for serial in 2..1002 {
        let documents = Documents::prepare(serial, bench.batch("p"), &mut ByKind, &budget).0;
        bench.delivery.handle(Event::Awaited { claim: CLAIM, serial, records: 1 }, bench.now);
        bench.delivery.handle(Event::Finished(documents), bench.now);
        assert!(bench.write_after(100, Attempt::Answered(vec![Outcome::Written])).is_some());
        assert_eq!(budget.used(), 0);
    }
    bench.delivery.handle(Event::Revoking(vec![CLAIM]), bench.now);
    assert!(bench.after(1000).is_none(), "the commit passed the slow record, or it got no grace");
    assert!(matches!(bench.after(1000), Some(Action::Release(_))));
    let Counts { written, given_up, in_flight, .. } = bench.delivery.counts();
    assert_eq!((written, given_up, in_flight), (1000, 1, 0));
}

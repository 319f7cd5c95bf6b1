//! The only place that orders, retries and commits.
//!
//! It does no I/O and reads no clock. Feed it [`Event`]s and [`Completion`]s, and do what
//! [`Delivery::next_action`] says. That is how the seeded simulation drives it too.

mod commits;
mod lanes;
mod ledger;
mod policy;
mod retry;
#[cfg(test)]
mod simulation;
#[cfg(test)]
mod tests;
mod transaction;

use std::collections::{HashSet, VecDeque};
use std::sync::Arc;
use std::time::{Duration, Instant, SystemTime, UNIX_EPOCH};

use weirgate_crds::report::{Counts, Reason, Stall};
use weirgate_crds::spec::{ErrorAction, OnRecordError};

use crate::intake::backlog::GRACE;
use crate::sink::Part;
use crate::{Attempt, ClaimId, Commit, Documents, Event, Letter, Outcome, RecordError, Request, Stage};
use commits::Commits;
use lanes::Lanes;
use ledger::{Fate, Ledger};
use policy::{Policy, Verdict};
use retry::Retry;
use transaction::Transaction;

#[derive(Clone)]
pub struct Settings {
    pub order: Order,
    /// What is written stands or falls with the next commit. Needs [`Order::Sequence`].
    pub transactional: bool,
    /// How many requests may be in flight.
    pub lanes: usize,
    /// A request always takes its first document, so at 0 each travels alone.
    pub request_bytes: usize,
    /// The longest that a request waits to fill.
    pub linger: Duration,
    pub on_record_error: OnRecordError,
    pub drain_timeout: Duration,
    /// For the jitter of retries.
    pub seed: u64,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Order {
    Any,
    /// Ids can repeat, so each id's records must take effect in order.
    ById,
    /// All records take effect in order. See [`crate::Sink::is_sequential`].
    Sequence,
}

#[derive(Clone, Copy)]
pub struct Now {
    pub instant: Instant,
    pub unix_ms: i64,
}

impl Now {
    pub(crate) fn read() -> Self {
        let unix_ms = SystemTime::now().duration_since(UNIX_EPOCH).map_or(0, |since| since.as_millis() as i64);
        Self { instant: Instant::now(), unix_ms }
    }
}

pub enum Action {
    Write {
        lane: usize,
        request: Request,
    },
    DeadLetter(Vec<Letter>),
    Commit(Commit),
    /// Undo what was written since the last commit, and read these claims again from there.
    Abort(Vec<ClaimId>),
    /// Some requests in flight hold records that another runner may write by now.
    Recall,
    Halt {
        claim: ClaimId,
        offset: i64,
        cause: Stall,
    },
    Release(Vec<ClaimId>),
    /// Log and count a bad record.
    Note {
        letter: Letter,
        action: ErrorAction,
    },
}

/// The result of one of the first four actions, which hands back what the action carried.
pub enum Completion {
    Write { lane: usize, request: Request, attempt: Attempt },
    DeadLetter { letters: Vec<Letter>, result: Result<(), Stall> },
    Commit(Result<(), Stall>),
    Abort,
}

pub struct Delivery {
    order: Order,
    transaction: Option<Transaction>,
    drain_timeout: Duration,
    ledger: Ledger,
    lanes: Lanes,
    commits: Commits,
    policy: Policy,
    letters: VecDeque<Letter>,
    letter_retry: Retry,
    drains: Vec<Drain>,
    decided: VecDeque<Action>,
}

/// Claims on their way out.
struct Drain {
    claims: Vec<ClaimId>,
    began_at: Instant,
    give_up_at: Instant,
}

impl Delivery {
    /// A drain that has given up on the sink still gets this long to commit what was written.
    const LAST_COMMIT: Duration = Duration::from_secs(3);
    /// A drain does not wait for a sink that has refused everything for this long.
    const HOPELESS: Duration = Duration::from_secs(5);
    const LETTERS_AT_ONCE: usize = 1000;

    pub fn new(settings: Settings) -> Self {
        let mut random = fastrand::Rng::with_seed(settings.seed);
        Self {
            order: settings.order,
            transaction: settings.transactional.then(|| Transaction::new(random.fork())),
            drain_timeout: settings.drain_timeout,
            ledger: Ledger::default(),
            lanes: Lanes::new(&settings, &mut random),
            commits: Commits::new(random.fork()),
            policy: Policy::new(settings.on_record_error),
            letters: VecDeque::new(),
            letter_retry: Retry::new(random.fork()),
            drains: Vec::new(),
            decided: VecDeque::new(),
        }
    }

    pub fn handle(&mut self, event: Event, now: Now) {
        match event {
            Event::Claimed { id, start, committed_epoch, flooded } => {
                self.ledger.open(id, start, flooded);
                self.commits.require_epoch_above(committed_epoch);
            }
            Event::Read(documents) => match &mut self.transaction {
                Some(transaction) => transaction.hold(documents),
                None => self.take_in(documents),
            },
            Event::Awaited { claim, serial, records } => self.ledger.expect(claim, serial, records),
            Event::Finished(documents) if self.ledger.is_awaited(&documents) => self.take_in(documents),
            Event::Finished(_) => {}
            Event::Revoking(claims) => {
                self.transaction.iter_mut().for_each(|transaction| transaction.drop_waiting(&claims));
                claims.iter().for_each(|claim| self.ledger.give_up_untouched(*claim));
                self.drains.push(Drain { claims, began_at: now.instant, give_up_at: now.instant + self.drain_timeout });
                self.forget_unwanted();
            }
            Event::Lost(claims) => {
                self.abandon(&claims);
                claims.iter().for_each(|claim| self.ledger.close(*claim));
            }
        }
    }

    pub fn complete(&mut self, completion: Completion, now: Now) {
        match completion {
            Completion::Write { lane, request, attempt } => self.complete_write(lane, request, attempt, now.instant),
            Completion::DeadLetter { letters, result: Ok(()) } => {
                self.letter_retry.succeeded();
                for letter in letters {
                    self.ledger.settle(&letter.documents, [letter.record], Fate::DeadLettered);
                }
            }
            Completion::DeadLetter { letters, result: Err(stall) } => {
                self.letter_retry.failed(stall.clone(), now.instant);
                letters.into_iter().rev().for_each(|letter| self.letters.push_front(letter));
                self.fail_transaction(stall, now.instant);
                self.forget_unwanted();
            }
            Completion::Commit(result) => {
                self.commits.complete(result.clone(), &mut self.ledger, now.instant);
                self.end_transaction(result, now.instant);
            }
            Completion::Abort => self.note_abort(),
        }
    }

    /// To be called until it has nothing more, after every input and at least once a second.
    pub fn next_action(&mut self, now: Now) -> Option<Action> {
        self.commits.watch_for_freeze(now.instant);
        if let Some(action) = self.decided.pop_front().or_else(|| self.finish_drain(now.instant)) {
            return Some(action);
        }
        if self.transaction.is_some() {
            // The broker fences a transaction, so it needs no confirmed epoch.
            let action = self.steer_transaction(now).or_else(|| self.decided.pop_front());
            return action.or_else(|| self.next_write(now.instant)).or_else(|| self.next_letters(now.instant));
        }
        let is_settled = |drain: &Drain| drain.claims.iter().all(|claim| self.ledger.is_settled(*claim));
        if let Some(commit) = self.commits.start(&self.ledger, self.drains.iter().any(is_settled), now) {
            return Some(Action::Commit(commit));
        }
        if !self.commits.is_confirmed() {
            return None;
        }
        self.next_write(now.instant).or_else(|| self.next_letters(now.instant))
    }

    /// When `next_action` may have something new to say without any input.
    pub fn next_wake(&self, now: Instant) -> Option<Instant> {
        let wakes = self.lanes.wakes().chain(self.commits.wakes()).chain(self.letter_retry.not_before());
        wakes.chain(self.transaction.as_ref().and_then(Transaction::wake)).filter(|wake| *wake > now).min()
    }

    pub fn progress(&self) -> impl Iterator<Item = (ClaimId, crate::Progress)> {
        self.ledger.progress()
    }

    pub fn counts(&self) -> Counts {
        let counts = self.ledger.counts();
        self.transaction.as_ref().map_or(counts, |transaction| transaction.counts(counts))
    }

    pub fn stalls(&self, now: Instant) -> Vec<Stall> {
        let letters = self.letter_retry.stall(now, Reason::DeadLetterFailed, "the dead-letter topic");
        let halts = self.ledger.halts().take(8).cloned();
        let commits =
            self.transaction.as_ref().map_or_else(|| self.commits.stall(now), |transaction| transaction.stall(now));
        self.lanes.stall(now).into_iter().chain(letters).chain(commits).chain(halts).collect()
    }

    fn take_in(&mut self, mut documents: Documents) {
        let rejected = std::mem::take(&mut documents.rejected);
        let documents = Arc::new(documents);
        self.ledger.enter(&documents, rejected.iter().map(|(record, _)| *record));
        let mut judged = 0;
        for (record, error) in rejected {
            self.policy.count_good(Stage::Format, (record - judged) as usize);
            judged = record + 1;
            self.reject(Letter { error, documents: documents.clone(), record });
        }
        self.policy.count_good(Stage::Format, documents.batch.len() - judged as usize);
        self.lanes.enqueue(&documents, self.ledger.wanted(&documents));
    }

    /// Every stage's bad records take this one path.
    fn reject(&mut self, letter: Letter) {
        let Letter { documents, record, .. } = &letter;
        if *record >= self.ledger.wanted(documents) {
            return;
        }
        let at = letter.record().coordinates();
        let claim = documents.batch.claim.id;
        let action = match self.policy.judge(at, &letter.error, self.ledger.was_flooded_at(claim, at.offset)) {
            Verdict::Skip => {
                self.ledger.settle(documents, [*record], Fate::Skipped);
                ErrorAction::Skip
            }
            Verdict::DeadLetter => {
                self.letters.push_back(letter.clone());
                ErrorAction::DeadLetter
            }
            Verdict::Halt(_) if self.transaction.is_some() && self.ledger.is_touched(documents, *record) => {
                // Later records are in the transaction. The halt comes when this one is read again.
                return self.spoil_transaction_if_written();
            }
            Verdict::Halt(cause) => {
                self.ledger.halt(documents, *record, cause.clone());
                self.decided.push_back(Action::Halt { claim, offset: at.offset, cause });
                self.forget_unwanted();
                ErrorAction::Halt
            }
        };
        self.decided.push_back(Action::Note { letter, action });
    }

    fn next_write(&mut self, now: Instant) -> Option<Action> {
        let hurry = self.transaction.as_ref().is_some_and(Transaction::is_closing);
        let (lane, mut request) = self.lanes.next_request(hurry, now)?;
        self.transaction.iter_mut().for_each(Transaction::note_write);
        for part in &request.parts {
            let last = part.indices.last().map(|index| part.documents.record_of(*index));
            last.into_iter().for_each(|record| self.ledger.touch(&part.documents, record));
        }
        request.version = (self.order == Order::ById).then(|| self.commits.next_version());
        Some(Action::Write { lane, request })
    }

    fn next_letters(&mut self, now: Instant) -> Option<Action> {
        if self.letters.is_empty() || !self.letter_retry.is_ready(now) {
            return None;
        }
        self.letter_retry.start(now);
        self.transaction.iter_mut().for_each(Transaction::note_write);
        let letters: Vec<_> = self.letters.drain(..self.letters.len().min(Self::LETTERS_AT_ONCE)).collect();
        letters.iter().for_each(|letter| self.ledger.touch(&letter.documents, letter.record));
        Some(Action::DeadLetter(letters))
    }

    fn complete_write(&mut self, lane: usize, request: Request, attempt: Attempt, now: Instant) {
        let count = request.count();
        match attempt {
            Attempt::Answered(outcomes) if outcomes.len() == count => self.apply_outcomes(lane, request, outcomes, now),
            Attempt::Answered(outcomes) => {
                let message = format!("the sink answered for {} of {count} documents", outcomes.len());
                self.write_failed(lane, request.parts, Stall::new(Reason::SinkBadReply, message), now);
            }
            Attempt::Failed(stall) => self.write_failed(lane, request.parts, stall, now),
            Attempt::Deferred(stall, pause) => {
                self.lanes.pause(pause, now);
                self.write_failed(lane, request.parts, stall, now);
            }
            Attempt::Refused(error) => {
                if let Some(culprit) = self.lanes.refused(lane, request, now) {
                    self.apply_outcomes(lane, culprit, vec![Outcome::Bad(error.into())], now);
                }
            }
        }
        self.lanes.retain_wanted_retries(lane, &self.ledger);
    }

    fn write_failed(&mut self, lane: usize, again: Vec<Part>, cause: Stall, now: Instant) {
        self.lanes.failed(lane, again, cause.clone(), now);
        self.fail_transaction(cause, now);
    }

    fn apply_outcomes(&mut self, lane: usize, request: Request, outcomes: Vec<Outcome>, now: Instant) {
        self.remember_refusals(&request, &outcomes);
        let mut outcomes = outcomes.into_iter();
        let mut again = Vec::new();
        let mut cause = None;
        let mut progressed = false;
        // An id's later records go again behind one that failed, or the retry would overwrite them.
        let mut failed_ids = HashSet::new();
        for Part { documents, indices } in &request.parts {
            let mut written = Vec::with_capacity(indices.len());
            let mut unsettled = Vec::new();
            let mut bad: Vec<(u32, RecordError)> = Vec::new();
            for (&index, outcome) in indices.iter().zip(&mut outcomes) {
                let id = || documents.get(index).id.filter(|_| self.order == Order::ById);
                let at = || documents.get(index).record.coordinates();
                match outcome {
                    Outcome::Written if failed_ids.is_empty() || !failed_ids.contains(&id()) => {
                        written.push(documents.record_of(index));
                        continue;
                    }
                    Outcome::Bad(error) => {
                        bad.push((documents.record_of(index), *error));
                        continue;
                    }
                    Outcome::Written => {}
                    Outcome::Retry(stall) if self.policy.gives_up_on(at(), &stall) => {
                        bad.push((documents.record_of(index), RecordError::new(Stage::Sink, &stall.message)));
                        continue;
                    }
                    Outcome::Retry(stall) => {
                        cause.get_or_insert_with(|| Stall::new(stall.reason, format!("{}: {}", at(), stall.message)));
                    }
                    Outcome::Conflict(theirs) => {
                        self.commits.outbid(theirs.or(request.version));
                        cause.get_or_insert_with(conflict);
                    }
                }
                failed_ids.extend(id().map(Some));
                unsettled.push(index);
            }
            progressed |= !written.is_empty() || !bad.is_empty();
            self.policy.count_good(Stage::Sink, written.len());
            self.ledger.settle(documents, written, Fate::Written);
            for (record, error) in bad {
                self.reject(Letter { error, documents: documents.clone(), record });
            }
            again.extend((!unsettled.is_empty()).then(|| Part { documents: documents.clone(), indices: unsettled }));
        }
        if progressed {
            self.lanes.succeeded(lane, now);
        }
        if let Some(cause) = cause {
            self.write_failed(lane, again, cause, now);
        }
    }

    fn finish_drain(&mut self, now: Instant) -> Option<Action> {
        let hopeless = self.lanes.failing_for(now).max(self.letter_retry.failing_for(now)) >= Self::HOPELESS;
        for position in 0..self.drains.len() {
            let Drain { claims, began_at, give_up_at } = &mut self.drains[position];
            if now >= *began_at + GRACE {
                claims.iter().for_each(|claim| self.ledger.give_up_awaited(*claim));
            }
            if (hopeless || now >= *give_up_at) && !claims.iter().all(|claim| self.ledger.is_settled(*claim)) {
                tracing::warn!(
                    "no longer waiting for the sink; what it has not acknowledged, and all after that, will be sent again"
                );
                *give_up_at = now.min(*give_up_at);
                let claims = claims.clone();
                self.abandon(&claims);
            }
            let Drain { claims, give_up_at, .. } = &self.drains[position];
            let is_done = |claim: &ClaimId| self.ledger.is_settled(*claim) && self.ledger.is_committed(*claim);
            let is_done = claims.iter().all(is_done);
            // The runner may end with the release, and a transaction left open would hold up readers.
            let is_aborting = self.transaction.as_ref().is_some_and(Transaction::is_aborting);
            if (is_done && !is_aborting) || now >= *give_up_at + Self::LAST_COMMIT {
                if !is_done {
                    tracing::warn!(
                        "the last commit has failed; what was written since the one before will be sent again"
                    );
                }
                let claims = self.drains.remove(position).claims;
                if !is_done {
                    self.abandon(&claims);
                }
                claims.iter().for_each(|claim| self.ledger.close(*claim));
                return Some(Action::Release(claims));
            }
        }
        None
    }

    /// Gives up all that is unsettled of these claims, whatever was sent of it.
    fn abandon(&mut self, claims: &[ClaimId]) {
        if claims.iter().any(|claim| !self.ledger.is_settled(*claim) || !self.ledger.is_committed(*claim)) {
            self.spoil_transaction_if_written();
        }
        self.transaction.iter_mut().for_each(|transaction| transaction.drop_waiting(claims));
        if claims.iter().any(|claim| !self.ledger.is_settled(*claim)) {
            claims.iter().for_each(|claim| self.ledger.give_up_all(*claim));
            self.recall();
        }
    }

    fn recall(&mut self) {
        self.decided.extend(self.lanes.is_busy().then_some(Action::Recall));
        self.forget_unwanted();
    }

    /// Drops queued work for records that the ledger has given up.
    fn forget_unwanted(&mut self) {
        self.lanes.retain_wanted(&self.ledger);
        self.letters.retain(|letter| letter.record < self.ledger.wanted(&letter.documents));
        if self.letters.is_empty() {
            self.letter_retry.forget_failures();
        }
    }
}

fn conflict() -> Stall {
    Stall::new(
        Reason::VersionConflict,
        "documents keep turning up with a higher version; stop whatever else writes these ids, or use a new index",
    )
}

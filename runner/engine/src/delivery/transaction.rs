//! Exactly once: a commit also publishes what was written since the last one.
//!
//! So a commit must cover everything that was written, and nothing else. When one is due, batches
//! wait until all earlier ones are settled. When anything goes wrong, every claim is given up, and
//! the source aborts the transaction and reads again from what is committed.

use std::collections::{HashMap, VecDeque};
use std::time::{Duration, Instant};

use weirgate_crds::report::{Counts, Reason, Stall};

use super::retry::Retry;
use super::{Action, Delivery, Now};
use crate::{ClaimId, Documents, Outcome, OwnedOrigin, RecordError, Request};

pub struct Transaction {
    phase: Phase,
    has_writes: bool,
    /// How many batches it holds, and may hold. After a failure transactions start small, so that
    /// the next failure undoes little.
    batches: usize,
    most_batches: usize,
    waiting: VecDeque<Documents>,
    /// Records that the sink has refused. Sending one again would spoil the next transaction too.
    refused: HashMap<OwnedOrigin, Refusal>,
    /// The counts as of the last commit.
    counts: Counts,
    retry: Retry,
}

enum Phase {
    Open,
    /// Takes in nothing more.
    Closing,
    Committing,
    /// Waits for the calls in flight, to abort. These claims were open.
    Spoiled(Vec<ClaimId>),
    Aborting,
}

struct Refusal {
    error: RecordError,
    /// The last claim that read it. It is forgotten once that has committed past it.
    claim: ClaimId,
}

impl Transaction {
    /// The work that failed has gone to another runner if it has not come back by then.
    const FORGET_FAILURE_AFTER: Duration = Duration::from_secs(5);

    pub fn new(random: fastrand::Rng) -> Self {
        Self {
            phase: Phase::Open,
            has_writes: false,
            batches: 0,
            most_batches: usize::MAX,
            waiting: VecDeque::new(),
            refused: HashMap::new(),
            counts: Counts::default(),
            retry: Retry::new(random),
        }
    }

    pub fn hold(&mut self, documents: Documents) {
        self.waiting.push_back(documents);
    }

    pub fn drop_waiting(&mut self, claims: &[ClaimId]) {
        self.waiting.retain(|documents| !claims.contains(&documents.batch.claim.id));
    }

    pub fn note_write(&mut self) {
        self.has_writes = true;
    }

    pub fn is_closing(&self) -> bool {
        matches!(self.phase, Phase::Closing)
    }

    pub fn is_aborting(&self) -> bool {
        matches!(self.phase, Phase::Spoiled(_) | Phase::Aborting)
    }

    pub fn wake(&self) -> Option<Instant> {
        self.retry.not_before()
    }

    pub fn stall(&self, now: Instant) -> Option<Stall> {
        self.retry.stall(now, Reason::CommitFailed, "the transaction's coordinator")
    }

    /// A record counts as settled only once it is committed.
    pub fn counts(&self, now: Counts) -> Counts {
        let Counts { written, dead_lettered, skipped, dropped, .. } = self.counts;
        let in_flight = now.read - written - dead_lettered - skipped - dropped - now.given_up;
        Counts { written, dead_lettered, skipped, dropped, in_flight, ..now }
    }

    /// Nothing is on its way, and nothing is uncommitted.
    fn rest(&mut self, counts: Counts, now: Instant) {
        (self.counts, self.batches) = (counts, 0);
        if self.wake().is_some_and(|at| now > at + Self::FORGET_FAILURE_AFTER) {
            self.retry.forget_failures();
        }
    }

    fn next_batch(&mut self) -> Option<Documents> {
        let mut documents = self.waiting.pop_front_if(|_| self.batches < self.most_batches)?;
        self.batches += usize::from(!documents.batch.is_empty());
        let suspects = if self.refused.is_empty() { 0 } else { documents.batch.len() };
        for record in 0..suspects {
            if let Some(refusal) = self.refused.get_mut(&documents.batch.record(record).coordinates().owned()) {
                refusal.claim = documents.batch.claim.id;
                documents.reject(record as u32, refusal.error.clone());
            }
        }
        Some(documents)
    }
}

impl Delivery {
    /// Takes in batches, and says when to commit or abort.
    pub(super) fn steer_transaction(&mut self, now: Now) -> Option<Action> {
        let transaction = self.transaction.as_mut()?;
        let is_quiet = !self.lanes.is_busy() && !self.letter_retry.is_in_flight() && !self.commits.is_in_flight();
        match &mut transaction.phase {
            Phase::Open if transaction.retry.is_ready(now.instant) => {
                while let Some(documents) = self.transaction.as_mut()?.next_batch() {
                    self.take_in(documents);
                }
                let transaction = self.transaction.as_mut()?;

                let is_idle = !transaction.has_writes && self.ledger.is_at_rest();
                if is_idle {
                    transaction.rest(self.ledger.counts(), now.instant);
                }
                let has_news = !is_idle || (!self.commits.is_confirmed() && !self.ledger.is_empty());
                if has_news
                    && self.commits.is_due(!self.drains.is_empty() || !transaction.waiting.is_empty(), now.instant)
                {
                    transaction.phase = Phase::Closing;
                    return self.steer_transaction(now);
                }
                None
            }
            Phase::Closing if is_quiet && self.ledger.are_all_settled() => {
                let commit = self.commits.start(&self.ledger, true, now);
                transaction.phase = if commit.is_some() { Phase::Committing } else { Phase::Open };
                commit.inspect(|_| transaction.retry.start(now.instant)).map(Action::Commit)
            }
            Phase::Spoiled(claims) if is_quiet => {
                let claims = std::mem::take(claims);
                transaction.phase = Phase::Aborting;
                Some(Action::Abort(claims))
            }
            _ => None,
        }
    }

    pub(super) fn end_transaction(&mut self, result: Result<(), Stall>, now: Instant) {
        let Some(transaction) = &mut self.transaction else { return };
        transaction.retry.interrupt();
        match result {
            Ok(()) if matches!(transaction.phase, Phase::Committing) => {
                // An empty transaction says nothing about a sink that refuses writes.
                let cause = transaction.retry.cause().map(|cause| cause.reason);
                if transaction.has_writes || cause == Some(Reason::CommitFailed) {
                    transaction.retry.succeeded();
                }
                let positions: HashMap<_, _> =
                    self.ledger.progress().map(|(claim, progress)| (claim, progress.position)).collect();
                transaction.refused.retain(|(_, _, offset, _), refusal| positions.get(&refusal.claim) <= Some(offset));
                if transaction.has_writes {
                    transaction.most_batches = transaction.most_batches.saturating_mul(2);
                }
                (transaction.phase, transaction.has_writes, transaction.batches) = (Phase::Open, false, 0);
                transaction.counts = self.ledger.counts();
            }
            Ok(()) => {}
            Err(cause) => self.fail_transaction(cause, now),
        }
    }

    pub(super) fn note_abort(&mut self) {
        self.transaction.iter_mut().for_each(|transaction| transaction.phase = Phase::Open);
    }

    pub(super) fn remember_refusals(&mut self, request: &Request, outcomes: &[Outcome]) {
        let Some(transaction) = &mut self.transaction else { return };

        for (document, outcome) in request.documents().zip(outcomes) {
            if let Outcome::Bad(error) = outcome {
                let refusal = Refusal { error: (**error).clone(), claim: document.record.claim() };
                transaction.refused.insert(document.record.coordinates().owned(), refusal);
                // That is progress, whatever else has failed because of it.
                transaction.retry.forget_failures();
            }
        }
    }

    pub(super) fn fail_transaction(&mut self, cause: Stall, now: Instant) {
        let Some(transaction) = &mut self.transaction else { return };
        if !transaction.is_aborting() {
            tracing::warn!("aborting the transaction; its records will be read again: {}", cause.message);
            transaction.retry.failed(cause, now);
            transaction.most_batches = 1;
            self.spoil_transaction();
        }
    }

    /// For when records that may have been written are given up.
    pub(super) fn spoil_transaction_if_written(&mut self) {
        if self.transaction.as_ref().is_some_and(|transaction| transaction.has_writes) {
            self.spoil_transaction();
        }
    }

    fn spoil_transaction(&mut self) {
        let Some(transaction) = &mut self.transaction else { return };
        if transaction.is_aborting() {
            return;
        }
        transaction.phase = Phase::Spoiled(self.ledger.roll_back(transaction.counts));
        (transaction.has_writes, transaction.batches) = (false, 0);
        transaction.waiting.clear();

        self.recall();
    }
}

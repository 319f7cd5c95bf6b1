//! Decides when to commit, and keeps the epoch that fences out earlier holders.
//!
//! A version is `epoch << 20 | counter`. An epoch is used only after it has been committed for every
//! claim, and whoever gets a claim next takes a higher one. So a write from an earlier holder, or
//! from an attempt that timed out, always carries a lower version than the ones that follow it.

use std::time::{Duration, Instant};

use weirgate_crds::report::Stall;

use super::Now;
use super::ledger::Ledger;
use super::retry::Retry;
use crate::Commit;

const COUNTER_BITS: u32 = 20;
/// Leaves room for billions of further epochs below the largest version.
const HIGHEST_EPOCH_TO_OUTBID: i64 = (i64::MAX >> COUNTER_BITS) - (1 << 36);

pub struct Commits {
    /// The highest epoch seen or proposed.
    epoch: i64,
    counter: i64,
    standing: Standing,
    in_flight: Option<Commit>,
    retry: Retry,
    next_due: Option<Instant>,
    last_turn: Option<Instant>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Standing {
    /// Nothing may be written until a commit that starts from now on has succeeded.
    InDoubt,
    Proposed,
    Confirmed,
}

impl Commits {
    const INTERVAL: Duration = Duration::from_millis(500);
    /// Half the shortest session that a broker allows by default.
    const FREEZE: Duration = Duration::from_secs(3);
    /// Commits fail for a while in any rebalance that waits for a dead member.
    const REPORT_AFTER: Duration = Duration::from_secs(10);

    pub fn new(random: fastrand::Rng) -> Self {
        let retry = Retry::new(random);
        Self {
            epoch: 0,
            counter: 0,
            standing: Standing::InDoubt,
            in_flight: None,
            retry,
            next_due: None,
            last_turn: None,
        }
    }

    pub fn is_confirmed(&self) -> bool {
        self.standing == Standing::Confirmed
    }

    pub fn require_epoch_above(&mut self, epoch: i64) {
        self.epoch = self.epoch.max(epoch.min(i64::MAX >> COUNTER_BITS));
        self.standing = Standing::InDoubt;
    }

    /// The destination holds `version`. If we still hold our claims, we may go above it.
    pub fn outbid(&mut self, version: Option<i64>) {
        let theirs = version.unwrap_or_default() >> COUNTER_BITS;
        if theirs >= self.epoch {
            self.require_epoch_above(if theirs <= HIGHEST_EPOCH_TO_OUTBID { theirs } else { 0 });
        }
    }

    /// A process that was frozen may have lost its claims without knowing yet.
    pub fn watch_for_freeze(&mut self, now: Instant) {
        if self.last_turn.replace(now).is_some_and(|last| now - last > Self::FREEZE) {
            self.standing = Standing::InDoubt;
        }
    }

    pub fn next_version(&mut self) -> i64 {
        let version = self.epoch << COUNTER_BITS | self.counter;
        self.counter += 1;
        if self.counter == 1 << COUNTER_BITS {
            self.standing = Standing::InDoubt;
        }
        version
    }

    pub fn is_in_flight(&self) -> bool {
        self.in_flight.is_some()
    }

    pub fn is_due(&self, hurry: bool, now: Instant) -> bool {
        (!self.is_confirmed() || hurry || self.next_due.is_none_or(|due| now >= due)) && self.retry.is_ready(now)
    }

    pub fn start(&mut self, ledger: &Ledger, hurry: bool, now: Now) -> Option<Commit> {
        if !self.is_due(hurry, now.instant) {
            return None;
        }
        let renewing = !self.is_confirmed();
        let claims: Vec<_> = ledger.progress().filter(|(claim, _)| renewing || !ledger.is_committed(*claim)).collect();
        if claims.is_empty() {
            self.retry.forget_failures();
            return None;
        }
        if renewing {
            self.epoch = now.unix_ms.max(self.epoch + 1);
            self.counter = 0;
            self.standing = Standing::Proposed;
        }
        self.retry.start(now.instant);
        self.next_due = Some(now.instant + Self::INTERVAL);
        Some(self.in_flight.insert(Commit { epoch: self.epoch, claims }).clone())
    }

    pub fn complete(&mut self, result: Result<(), Stall>, ledger: &mut Ledger, now: Instant) {
        let Some(commit) = self.in_flight.take() else { return };
        match result {
            Ok(()) => {
                self.retry.succeeded();
                commit.claims.into_iter().for_each(|(claim, progress)| ledger.mark_committed(claim, progress));
                if self.standing == Standing::Proposed {
                    self.standing = Standing::Confirmed;
                }
            }
            Err(stall) => self.retry.failed(stall, now),
        }
    }

    pub fn wakes(&self) -> impl Iterator<Item = Instant> {
        self.next_due.into_iter().chain(self.retry.not_before())
    }

    pub fn stall(&self, now: Instant) -> Option<Stall> {
        self.retry.cause().filter(|_| self.retry.failing_for(now) >= Self::REPORT_AFTER).cloned()
    }
}

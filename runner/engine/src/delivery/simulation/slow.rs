//! The threads of a slow transform, which finish their records in any order and at any time.

use std::collections::HashMap;
use std::time::Instant;

use fastrand::Rng;

use super::world::ByKind;
use crate::intake::backlog::{Backlog, GRACE};
use crate::{Batch, Budget, ClaimId, Documents, Event, Outputs, Overtaking, Record, Setback, Transform};

const THREADS: usize = 3;

pub struct Threads {
    pub backlog: Backlog,
    pub budget: Budget,
    running: Vec<(u64, Batch)>,
    revoked_at: HashMap<ClaimId, Instant>,
}

struct Unreachable;

impl Transform for Unreachable {
    fn apply(&mut self, _: Record<'_>, _: &mut Outputs) -> Result<(), Setback> {
        Err(Setback::Wait(None))
    }
}

impl Threads {
    /// Half of all runners have a quick transform, which runs as records are read.
    pub fn maybe(choices: &[Overtaking], random: &mut Rng) -> Option<Self> {
        let overtaking = *random.choice(choices).filter(|_| random.bool())?;
        // From less than one record's worth to a dozen.
        let budget = Budget::new(random.usize(1..8000));
        let backlog = Backlog::new(overtaking, budget.clone());
        Some(Self { backlog, budget, running: Vec::new(), revoked_at: HashMap::new() })
    }

    pub fn hear(&mut self, event: &Event, now: Instant) {
        self.backlog.hear(event, now);
        if let Event::Revoking(claims) = event {
            self.revoked_at.extend(claims.iter().map(|claim| (*claim, now)));
        }
    }

    /// After its grace, a claim may leave written records above one that was not.
    pub fn outstayed_grace(&self, claims: &[ClaimId], now: Instant) -> bool {
        claims.iter().filter_map(|claim| self.revoked_at.get(claim)).any(|since| now >= *since + GRACE)
    }

    /// Starts what may start, and ends one record, with its documents unless the store `is_down`.
    pub fn work(&mut self, random: &mut Rng, is_down: bool, now: Instant) -> Vec<Event> {
        let idle = THREADS - self.running.len();
        self.running.extend(std::iter::from_fn(|| self.backlog.start(now)).take(idle));
        if self.running.is_empty() {
            return Vec::new();
        }
        let (serial, batch) = self.running.swap_remove(random.usize(..self.running.len()));
        let transform: &mut dyn Transform = if is_down { &mut Unreachable } else { &mut ByKind };
        self.backlog.finish(Documents::prepare(serial, batch, transform, &self.budget), now)
    }
}

//! Decides which slow record is worked on next, and when its documents go to delivery.
//!
//! Like delivery it does no I/O and reads no clock, so the same simulation drives both.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::hash::{BuildHasher, RandomState};
use std::time::{Duration, Instant};

use weirgate_crds::report::Stall;

use crate::{Batch, Budget, ClaimId, Documents, Event, Rest};

/// How long a claim that is being given up waits for records that later ones have overtaken. Most
/// finish in that time, and then the next holder writes nothing twice.
pub(crate) const GRACE: Duration = Duration::from_secs(2);

/// Which records may overtake a slow one of their partition.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Overtaking {
    /// Those with another key, or with none. Delivery is told what it is waiting for.
    OtherKeys,
    /// None. Later records are worked on meanwhile, and delivery knows nothing of them.
    Never,
}

pub(crate) struct Backlog {
    overtaking: Overtaking,
    budget: Budget,
    /// By serial, which is the order of reading.
    jobs: BTreeMap<u64, Job>,
    last_serial: u64,
    /// The latest job of each claim that went to delivery.
    delivered: HashMap<ClaimId, u64>,
    /// The size of the records in `jobs`.
    bytes: usize,
    /// How much of the budget finished jobs take up while they wait for their turn.
    held_bytes: usize,
    last_grace_ends: Option<Instant>,
    keys: RandomState,
}

/// One record.
struct Job {
    claim: ClaimId,
    resume_at: i64,
    key: Option<u64>,
    bytes: usize,
    state: State,
    retry: Option<Retry>,
    wanted_until: Option<Instant>,
}

enum State {
    Queued(Batch),
    Running,
    Finished(Documents),
}

struct Retry {
    stall: Option<Stall>,
    delay: Duration,
    not_before: Instant,
}

impl Backlog {
    const ENOUGH_JOBS: usize = 1024;
    const LONGEST_DELAY: Duration = Duration::from_secs(5);

    pub fn new(overtaking: Overtaking, budget: Budget) -> Self {
        Self {
            overtaking,
            budget,
            jobs: BTreeMap::new(),
            last_serial: 0,
            delivered: HashMap::new(),
            bytes: 0,
            held_bytes: 0,
            last_grace_ends: None,
            keys: RandomState::new(),
        }
    }

    pub fn has_room(&self) -> bool {
        self.jobs.len() < Self::ENOUGH_JOBS && self.bytes <= self.budget.limit() / 2
    }

    /// Whether a record could become ready to start with no call to say so.
    pub fn is_waiting_for_time_or_room(&self) -> bool {
        let is_spent = self.budget.used() >= self.budget.limit();
        self.jobs.values().any(|job| is_spent || job.retry.is_some())
    }

    pub fn stall(&self) -> Option<&Stall> {
        self.jobs.values().find_map(|job| job.retry.as_ref()?.stall.as_ref())
    }

    pub fn admit(&mut self, batch: &Batch) -> Vec<Event> {
        let mut events = Vec::new();
        for single in batch.singles() {
            self.last_serial += 1;
            let (claim, resume_at, bytes) = (single.claim.id, single.resume_at, single.memory());
            if self.overtaking == Overtaking::OtherKeys {
                events.push(Event::Awaited { claim, serial: self.last_serial, records: single.len() as u64 });
            }
            let key = (!single.is_empty()).then(|| single.record(0).key()).flatten();
            let key = key.filter(|_| self.overtaking == Overtaking::OtherKeys).map(|key| self.keys.hash_one(key));
            self.bytes += bytes;
            let job =
                Job { claim, resume_at, key, bytes, state: State::Queued(single), retry: None, wanted_until: None };
            self.jobs.insert(self.last_serial, job);
        }
        events
    }

    /// The oldest record that nothing holds back, and its serial.
    pub fn start(&mut self, now: Instant) -> Option<(u64, Batch)> {
        if self.last_grace_ends.take_if(|end| now >= *end).is_some() {
            self.forget(|_, job| !job.is_wanted(now));
        }
        let (used, limit) = (self.budget.used(), self.budget.limit());
        if used.saturating_sub(self.held_bytes) >= limit {
            return None;
        }
        let (mut claims_ahead, mut keys_ahead) = (HashSet::new(), HashSet::new());
        let (serial, job) = self.jobs.iter_mut().find(|(_, job)| {
            let is_first_of_claim = claims_ahead.insert(job.claim);
            let is_first_of_key = job.key.is_none_or(|key| keys_ahead.insert((job.claim, key)));
            let is_due = job.retry.as_ref().is_none_or(|retry| now >= retry.not_before);
            // When results that wait have spent the budget, only what they wait for can free it.
            matches!(job.state, State::Queued(_)) && is_due && is_first_of_key && (used < limit || is_first_of_claim)
        })?;
        match std::mem::replace(&mut job.state, State::Running) {
            State::Queued(batch) => Some((*serial, batch)),
            _ => None,
        }
    }

    pub fn is_wanted(&self, serial: u64, now: Instant) -> bool {
        self.jobs.get(&serial).is_some_and(|job| job.is_wanted(now))
    }

    /// Takes what [`Documents::prepare`] made of a record that was started.
    pub fn finish(&mut self, (documents, rest): (Documents, Option<Rest>), now: Instant) -> Vec<Event> {
        let (serial, claim) = (documents.serial, documents.batch.claim.id);
        let Some(job) = self.jobs.get_mut(&serial) else { return Vec::new() };
        if let Some(Rest { batch, stall }) = rest {
            let delay = job.retry.as_ref().map_or(Duration::from_millis(10), |retry| retry.delay * 2);
            let delay = delay.min(Self::LONGEST_DELAY);
            (job.state, job.retry) = (State::Queued(batch), Some(Retry { stall, delay, not_before: now + delay }));
            return Vec::new();
        }
        self.held_bytes += documents.memory();
        (job.state, job.retry) = (State::Finished(documents), None);
        if self.overtaking == Overtaking::OtherKeys {
            self.delivered.entry(claim).and_modify(|latest| *latest = serial.max(*latest)).or_insert(serial);
            return Vec::from_iter(self.remove(serial).map(Event::Finished));
        }
        let of_claim = self.jobs.iter().filter(|(_, job)| job.claim == claim);
        let ready = of_claim.take_while(|(_, job)| matches!(job.state, State::Finished(_)));
        let ready: Vec<_> = ready.map(|(serial, _)| *serial).collect();
        ready.into_iter().filter_map(|serial| self.remove(serial)).map(Event::Read).collect()
    }

    /// Drops the work of claims that end. It was never committed, so the next holder reads it.
    pub fn hear(&mut self, event: &Event, now: Instant) {
        let (Event::Revoking(claims) | Event::Lost(claims)) = event else { return };
        for claim in claims {
            let overtaken_below = self.delivered.remove(claim).filter(|_| matches!(event, Event::Revoking(_)));
            self.forget(|serial, job| job.claim == *claim && overtaken_below.is_none_or(|latest| serial > latest));
            let overtaken = self.jobs.values_mut().filter(|job| job.claim == *claim);
            overtaken.for_each(|job| job.wanted_until = Some(now + GRACE));
        }
        self.last_grace_ends = Some(now + GRACE);
    }

    /// Earlier records go on, since the commit is to come to rest on the one at `offset`.
    pub fn halt(&mut self, claim: ClaimId, offset: i64) {
        self.forget(|_, job| job.claim == claim && job.resume_at > offset);
    }

    fn forget(&mut self, is_unwanted: impl Fn(u64, &Job) -> bool) {
        let unwanted = self.jobs.iter().filter(|(serial, job)| is_unwanted(**serial, job));
        let unwanted: Vec<_> = unwanted.map(|(serial, _)| *serial).collect();
        unwanted.into_iter().for_each(|serial| drop(self.remove(serial)));
    }

    fn remove(&mut self, serial: u64) -> Option<Documents> {
        let job = self.jobs.remove(&serial)?;
        self.bytes -= job.bytes;
        let State::Finished(documents) = job.state else { return None };
        self.held_bytes -= documents.memory();
        Some(documents)
    }
}

impl Job {
    fn is_wanted(&self, now: Instant) -> bool {
        self.wanted_until.is_none_or(|until| now < until)
    }
}

//! The life of a claim: assigned by the group, started, checked against its log, and given back.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::{Duration, Instant};

use jiff::Timestamp;
use weirgate_crds::report::{Loss, Stall};
use weirgate_crds::spec;
use weirgate_engine::{Claim, ClaimId, Commit, Event, Intake};

use super::Shared;
use super::holdings::Holding;
use super::partition::{Partition, State};
use super::reader::Reader;
use super::start::{self, OLDEST, Start};
use crate::kafka::checkpoint::RunCount;
use crate::kafka::client::Client;
use crate::kafka::cluster::Topics;
use crate::kafka::{PartitionKey, lock};

pub struct Claims {
    pub reader: Reader,
    shared: Arc<Shared>,
    /// Assigned and not yet started, each with the highest offset that it may start at.
    unclaimed: HashMap<PartitionKey, i64>,
    last_id: u64,
}

impl Claims {
    pub fn new(shared: Arc<Shared>, intake: Intake) -> Self {
        Self { reader: Reader::new(shared.clone(), intake), shared, unclaimed: HashMap::new(), last_id: 0 }
    }

    pub fn keys(&self) -> Vec<PartitionKey> {
        self.reader.partitions.keys().chain(self.unclaimed.keys()).cloned().collect()
    }

    pub fn has_unclaimed(&self) -> bool {
        !self.unclaimed.is_empty()
    }

    pub fn assign(&mut self, keys: Vec<PartitionKey>) {
        if !keys.is_empty() {
            tracing::info!(partitions = keys.len(), "partitions assigned");
        }
        self.unclaimed.extend(keys.into_iter().map(|key| (key, i64::MAX)));
    }

    pub fn claim_assigned(&mut self, member: &Client) -> Result<(), Stall> {
        if self.unclaimed.is_empty() {
            return Ok(());
        }
        let mut starts = start::resolve(&self.shared.cluster, member, &self.unclaimed)?;
        if let Some(replay) = &self.shared.replay {
            replay.apply(&self.shared.cluster, &mut starts)?;
        }
        starts.into_iter().for_each(|start| self.claim(start));
        Ok(())
    }

    fn claim(&mut self, Start { key, offset, mut checkpoint, .. }: Start) {
        let spec = &self.shared.spec;
        // A paused runner leaves the count as it is, for the run to go on from.
        if spec.state == spec::State::Running {
            checkpoint.run = spec.until.as_ref().and_then(|until| until.max_records).map(|_| {
                let id = self.shared.options.run_id.clone().unwrap_or_else(|| self.shared.spec_hash.clone());
                checkpoint.run.take().filter(|run| run.id == id).unwrap_or(RunCount { id, records: 0 })
            });
        }
        self.last_id += 1;
        let id = ClaimId(self.last_id);
        let partition = Partition {
            claim: Claim { id, topic: key.0.clone(), partition: key.1, redrive: self.shared.source.redrive },
            topic_id: checkpoint.topic_id.clone().unwrap_or_default(),
            state: State::Reading,
            next: offset,
            stop_at: i64::MAX,
            counted: checkpoint.run.as_ref().map_or(0, |run| run.records),
            committed: None,
            at_end: false,
            reached_end: false,
            bytes_read: 0,
            waiting_since: None,
            fault: None,
        };
        let flooded = checkpoint.flooded.as_ref() == Some(&self.shared.spec_hash);
        let claimed = Event::Claimed { id, start: offset, committed_epoch: checkpoint.epoch, flooded };
        checkpoint.flooded = Some(self.shared.spec_hash.clone());
        lock(&self.shared.holdings).claims.insert(id, Holding { key: key.clone(), checkpoint });
        self.reader.intake.tell(claimed);
        self.unclaimed.remove(&key);
        self.reader.partitions.insert(key, partition);
        self.reader.start_over();
    }

    /// Has delivery finish with these. They stay until it releases them.
    pub fn revoke(&mut self, keys: &[PartitionKey]) {
        let mut claims = Vec::new();
        for key in keys {
            self.unclaimed.remove(key);
            if let Some(partition) =
                self.reader.partitions.get_mut(key).filter(|partition| partition.state != State::Revoking)
            {
                partition.state = State::Revoking;
                claims.push(partition.claim.id);
            }
        }
        if !claims.is_empty() {
            tracing::info!(partitions = claims.len(), "giving partitions back");
            self.reader.intake.tell(Event::Revoking(claims));
        }
    }

    /// Drops these at once, with no commit.
    pub fn lose(&mut self, keys: &[PartitionKey]) {
        for key in keys {
            self.unclaimed.remove(key);
        }
        let claims: Vec<_> = keys.iter().filter_map(|key| Some(self.reader.partitions.get(key)?.claim.id)).collect();
        self.reader.intake.tell(Event::Lost(claims.clone()));
        self.remove(&claims);
    }

    pub fn remove(&mut self, claims: &[ClaimId]) {
        let mut holdings = lock(&self.shared.holdings);
        for holding in claims.iter().filter_map(|claim| holdings.claims.remove(claim)) {
            self.reader.partitions.remove(&holding.key);
            self.reader.out_of_range.remove(&holding.key);
        }
    }

    /// Starts these again from their commits, unless they are on their way out.
    pub fn rewind(&mut self, claims: &[ClaimId]) {
        let is_rewound =
            |partition: &Partition| partition.state != State::Revoking && claims.contains(&partition.claim.id);
        let rewound = self.reader.partitions.iter().filter(|(_, partition)| is_rewound(partition));
        let keys: Vec<_> = rewound.map(|(key, _)| key.clone()).collect();
        self.lose(&keys);
        self.unclaimed.extend(keys.into_iter().map(|key| (key, i64::MAX)));
    }

    pub fn halt(&mut self, claim: ClaimId, offset: i64, cause: Stall) {
        let partition = self.reader.partitions.values_mut().find(|partition| partition.claim.id == claim);
        if let Some(partition) = partition.filter(|partition| partition.state != State::Revoking) {
            partition.state = State::Halted { offset, cause };
            // Each of them may be as slow to fail, and the other partitions would wait.
            self.reader.intake.forget(claim, offset);
        }
    }

    pub fn note_commit(&mut self, commit: &Commit) {
        let progress: HashMap<_, _> = commit.claims.iter().copied().collect();
        for partition in self.reader.partitions.values_mut() {
            if let Some(progress) = progress.get(&partition.claim.id) {
                partition.committed = Some((commit.epoch, *progress));
            }
        }
    }

    /// Lets the next run of this spec count from zero.
    pub fn forget_counts(&mut self) {
        let mut holdings = lock(&self.shared.holdings);
        if holdings.claims.values_mut().filter_map(|holding| holding.checkpoint.run.take()).count() == 0 {
            return;
        }
        let committed =
            || self.reader.partitions.values().filter_map(|partition| Some((partition.claim.id, partition.committed?)));
        let epoch = committed().map(|(_, (epoch, _))| epoch).max().unwrap_or_default();
        let claims = committed().map(|(claim, (_, progress))| (claim, progress)).collect();
        if let Err(stall) = holdings.commit(&Commit { epoch, claims }, None) {
            tracing::warn!("the next run will take this one's count for its own: {}", stall.message);
        }
    }

    /// Starts a partition over if its topic was deleted and made again, which a fetch does not notice.
    pub fn compare_with(&mut self, topics: &Topics) {
        let is_reborn = |(topic, _): &PartitionKey, partition: &Partition| {
            partition.state != State::Revoking && topics.id_of(topic).is_some_and(|id| id != partition.topic_id)
        };
        let reborn = self.reader.partitions.iter().filter(|(key, partition)| is_reborn(key, partition));
        for key in reborn.map(|(key, _)| key.clone()).collect::<Vec<_>>() {
            tracing::warn!(
                topic = &*key.0,
                partition = key.1,
                "the topic was made again; reading it from its beginning"
            );
            self.claim_again(key, i64::MAX);
        }
    }

    fn claim_again(&mut self, key: PartitionKey, not_past: i64) {
        self.lose(std::slice::from_ref(&key));
        self.unclaimed.insert(key, not_past);
    }

    /// Makes sure that each position still means what it did, then fetches from there.
    pub fn start_fetching(&mut self) -> Result<(), Stall> {
        let topics = self.shared.cluster.describe(self.reader.partitions.keys().map(|(topic, _)| &**topic))?;
        self.compare_with(&topics);
        let is_read = |key: &PartitionKey| {
            topics.id_of(&key.0).is_some() && self.reader.partitions.get(key).is_some_and(Partition::is_reading)
        };
        let keys: Vec<_> = self.reader.out_of_range.keys().filter(|key| is_read(key)).cloned().collect();
        let (starts, ends) = (self.shared.cluster.starts(&keys)?, self.shared.cluster.ends(&keys)?);
        let cuts = std::mem::take(&mut self.reader.out_of_range);
        for ((key, start), end) in keys.into_iter().zip(starts).zip(ends) {
            let next = self.reader.partitions[&key].next;
            if next < start {
                self.note_loss(&key, start - next);
                self.reader.skip_to(&key, start);
            } else if next > end || cuts[&key].is_some() {
                tracing::warn!(
                    topic = &*key.0,
                    partition = key.1,
                    offset = next,
                    "Kafka has cut its log back; reading again"
                );
                let not_past = cuts[&key].filter(|cut| *cut >= start).unwrap_or(OLDEST);
                self.claim_again(key, not_past);
            }
        }
        if self.reader.wants_fetcher() { self.reader.start_fetcher() } else { Ok(()) }
    }

    fn note_loss(&mut self, key: &PartitionKey, records: i64) {
        tracing::error!(
            topic = &*key.0,
            partition = key.1,
            records,
            "Kafka deleted {records} records before they were read; going on from the oldest that remains"
        );
        self.shared.monitor.records_lost.inc_by(records as u64);
        if let Some(holding) = lock(&self.shared.holdings).claims.get_mut(&self.reader.partitions[key].claim.id) {
            let earlier = holding.checkpoint.lost.map_or(0, |loss| loss.records);
            holding.checkpoint.lost = Some(Loss { records: earlier + records, at: Timestamp::now() });
        }
    }

    /// Starts the clock on partitions that have records which the reader is ready for and does not get.
    pub fn watch_for_stuck(&mut self, ends: &HashMap<PartitionKey, i64>) {
        let is_starved = self.reader.starved_at.is_some_and(|at| at.elapsed() < Duration::from_secs(5));
        for (key, partition) in &mut self.reader.partitions {
            let is_waiting = is_starved && ends.get(key).is_some_and(|end| *end > partition.next);
            partition.waiting_since = is_waiting.then(|| partition.waiting_since.unwrap_or_else(Instant::now));
        }
    }
}

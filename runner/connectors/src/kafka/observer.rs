//! Watches the whole group from outside it: topics, members, offsets and lag. It works the same
//! whether the runner is delivering, paused, stalled or not yet ready.

mod ages;
mod retention;

use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use jiff::Timestamp;
use weirgate_crds::report::{GroupLag, PartitionLag, Reason, Stall};
use weirgate_crds::spec::StartFrom;
use weirgate_engine::{Monitor, Part};

use super::cluster::{Cluster, Topics};
use super::lock;
use ages::Ages;
use retention::Retentions;

const INTERVAL: Duration = Duration::from_secs(2);
/// While a stranger or a missing topic holds the runner up.
const INTERVAL_WHILE_WAITING: Duration = Duration::from_millis(300);

pub struct Observer {
    cluster: Arc<Cluster>,
    monitor: Arc<Monitor>,
    survey: Mutex<Option<Arc<Survey>>>,
    memory: Mutex<Memory>,
}

/// What the reader needs to know to take part in the group.
pub struct Survey {
    pub at: Instant,
    pub topics: Topics,
    pub has_stranger: bool,
}

struct Memory {
    /// Where a new group must be put before anyone joins, until that is seen to.
    first_offsets: Option<StartFrom>,
    ages: Ages,
    retentions: Retentions,
}

impl Observer {
    pub fn new(cluster: Arc<Cluster>, monitor: Arc<Monitor>, first_offsets: Option<StartFrom>) -> Self {
        let memory = Memory { first_offsets, ages: Ages::default(), retentions: Retentions::default() };
        Self { cluster, monitor, survey: Mutex::new(None), memory: Mutex::new(memory) }
    }

    pub fn survey(&self) -> Option<Arc<Survey>> {
        lock(&self.survey).clone()
    }

    pub fn watch_forever(&self) {
        let (mut waiting_since, mut failing_since) = (None, None);
        loop {
            let started = Instant::now();
            let stalls = self.observe().unwrap_or_else(|stall| vec![stall]);
            // A question fails for a moment whenever a leader or the coordinator moves.
            let is_outage = |stall: &Stall| stall.reason == Reason::KafkaUnreachable;
            failing_since = stalls.iter().any(is_outage).then(|| failing_since.unwrap_or(started));
            if failing_since.is_some_and(|since: Instant| since.elapsed() < INTERVAL) {
                std::thread::sleep(INTERVAL_WHILE_WAITING);
                continue;
            }
            // Nothing else is asked this often: a wrong password could get an account locked.
            let is_waiting =
                stalls.iter().any(|stall| matches!(stall.reason, Reason::GroupInUse | Reason::TopicMissing));
            waiting_since = is_waiting.then(|| waiting_since.unwrap_or_else(Instant::now));
            self.monitor.set_stalls(Part::Observer, stalls);
            let hurry = waiting_since.is_some_and(|since| since.elapsed() < Duration::from_secs(30));
            // The jitter parts runners of two specs that joined, and then left, at the same moment.
            std::thread::sleep(if hurry { INTERVAL_WHILE_WAITING.mul_f32(0.5 + fastrand::f32()) } else { INTERVAL });
        }
    }

    /// One round. Returns what it found wrong, or fails if Kafka could not be asked.
    pub fn observe(&self) -> Result<Vec<Stall>, Stall> {
        let mut memory = lock(&self.memory);
        let at = Instant::now();
        let topics = self.cluster.topics()?;
        let members = self.cluster.members()?;
        if let Some(start_from) = memory.first_offsets.filter(|_| members.is_none()) {
            self.cluster.start_new_group(&topics, start_from)?;
        }
        memory.first_offsets = None;
        let stranger = members.into_iter().flatten().find(|member| member != self.cluster.connection.client_id());
        *lock(&self.survey) = Some(Arc::new(Survey { at, topics: topics.clone(), has_stranger: stranger.is_some() }));
        let lag = self.measure(&topics, &mut memory);
        let unmeasured = lag.map(|lag| self.monitor.update(|report| report.lag = Some(lag))).err();
        let in_use = stranger.map(|client| {
            let group = &self.cluster.group;
            let message = format!(
                "waiting for the consumer `{client}` to leave the group {group}; it runs another spec or another program. \
                 Stop it, or set another groupId"
            );
            Stall::new(Reason::GroupInUse, message)
        });
        Ok(topics
            .fault
            .into_iter()
            .chain(in_use)
            .chain(unmeasured)
            .chain(self.cluster.connection.lack_of_token())
            .collect())
    }

    fn measure(&self, topics: &Topics, memory: &mut Memory) -> Result<GroupLag, Stall> {
        let keys = topics.partitions();
        if let Some(fault) = topics.fault.as_ref().filter(|_| keys.is_empty()) {
            // With no topic to measure, the lag is unknown, not 0.
            return Err(fault.clone());
        }
        // Commits before ends, or a busy group would seem to be past the end.
        let commits = self.cluster.committed(&keys)?;
        let (starts, ends) = (self.cluster.starts(&keys)?, self.cluster.ends(&keys)?);
        let observed_at = Timestamp::now();
        let mut partitions = Vec::with_capacity(keys.len());
        for (((topic, partition), commit), (start, end)) in
            keys.into_iter().zip(commits).zip(starts.into_iter().zip(ends))
        {
            let committed = commit.offset_in(topics.id_of(&topic).unwrap_or_default());
            let lag = (end - committed.unwrap_or(start).max(start)).max(0);
            let (replay, lost) = (commit.checkpoint.replay, commit.checkpoint.lost);
            let topic = topic.to_string();
            partitions.push(PartitionLag {
                topic,
                partition,
                start,
                committed,
                end,
                lag,
                replay,
                lost,
                ..Default::default()
            });
        }
        memory.ages.fill_in(&*self.cluster.client()?, topics, &mut partitions, observed_at);
        memory.retentions.fill_in(&*self.cluster.client()?, &mut partitions);
        let records = partitions.iter().map(|partition| partition.lag).sum();
        let lagging = partitions.iter().filter(|partition| partition.lag > 0);
        let oldest = lagging.filter_map(|partition| partition.seconds).reduce(f64::max);
        Ok(GroupLag {
            observed_at,
            cluster_id: self.cluster.id().unwrap_or_default(),
            group_id: self.cluster.group.clone(),
            records,
            seconds: if records == 0 { Some(0.0) } else { oldest },
            partitions,
        })
    }
}

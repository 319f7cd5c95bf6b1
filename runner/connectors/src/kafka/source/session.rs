//! The reader's thread: joins the group, follows its rebalances, and leaves.

use std::collections::HashMap;
use std::sync::Arc;
use std::sync::mpsc::Receiver;
use std::time::{Duration, Instant};

use rdkafka::consumer::Consumer;
use weirgate_crds::report::{Phase, Stall};
use weirgate_crds::spec;
use weirgate_engine::{Intake, Part, Worker};

use super::claims::Claims;
use super::member::Member;
use super::partition::{Partition, State};
use super::reader::Limits;
use super::until::Bounds;
use super::{Command, Ending, Shared};
use crate::kafka::client::Rebalance;
use crate::kafka::lock;
use crate::kafka::observer::Survey;

/// How long the thread does one thing before it looks at the others.
const TURN: Duration = Duration::from_millis(100);
const SHORT_TURN: Duration = Duration::from_millis(10);
const RETRY_AFTER: Duration = Duration::from_millis(500);
const REREAD_CREDENTIALS_EVERY: Duration = Duration::from_secs(2);

pub struct Session {
    shared: Arc<Shared>,
    commands: Receiver<Command>,
    claims: Claims,
    bounds: Option<Bounds>,
    stop_asked: bool,
    /// The last that was acted on.
    survey: Option<Arc<Survey>>,
    /// Why claiming or fetching could not start, and when to try again.
    setback: Option<(Stall, Instant)>,
}

impl Session {
    pub fn new(shared: Arc<Shared>, intake: Intake, commands: Receiver<Command>) -> Self {
        let bounds = shared.spec.until.clone().filter(|_| shared.spec.state == spec::State::Running).map(Bounds::new);
        let claims = Claims::new(shared.clone(), intake);
        Self { shared, commands, claims, bounds, stop_asked: false, survey: None, setback: None }
    }

    pub fn run(mut self) -> Ending {
        let mut left_at = None;
        while let Some(mut member) = self.join(left_at) {
            let ending = self.take_part(&mut member);
            if ending == Some(Ending::Complete) && self.shared.options.run_id.is_none() {
                self.claims.forget_counts();
            }
            self.leave(member);
            if let Some(ending) = ending {
                return ending;
            }
            left_at = Some(Instant::now());
        }
        Ending::Stopped
    }

    /// Waits for a group without strangers. `None` if asked to stop first.
    fn join(&mut self, left_at: Option<Instant>) -> Option<Member> {
        self.publish(Phase::Joining, None);
        while !self.stop_asked {
            let survey =
                self.shared.observer.survey().filter(|survey| Some(survey.at) > left_at && !survey.has_stranger);
            let opened = survey.map(|_| Member::open(&self.shared.cluster)).transpose();
            match opened {
                Ok(Some(member)) => {
                    lock(&self.shared.holdings).member = Some(member.client.clone());
                    self.survey = None;
                    return Some(member);
                }
                Ok(None) => self.obey(SHORT_TURN),
                Err(stall) => {
                    self.publish(Phase::Joining, Some(stall));
                    self.obey(RETRY_AFTER);
                }
            }
        }
        None
    }

    /// Returns `None` to leave and join again.
    fn take_part(&mut self, member: &mut Member) -> Option<Ending> {
        let is_paused = self.shared.spec.state != spec::State::Running;
        let mut credentials_read_at = Instant::now();
        let mut patience = Duration::ZERO;
        loop {
            self.obey(Duration::ZERO);
            if self.stop_asked {
                return Some(Ending::Stopped);
            }
            if credentials_read_at.elapsed() > REREAD_CREDENTIALS_EVERY {
                credentials_read_at = Instant::now();
                if self.shared.cluster.connection.has_outdated(&member.client) {
                    tracing::info!("a Kafka credential has changed; joining again with the new one");
                    return None;
                }
            }
            if let Some((_, cause)) = member.client.client().fatal_error() {
                tracing::warn!("the Kafka client has failed; joining again: {cause}");
                return None;
            }
            if self.follow_survey(member).is_some_and(|survey| survey.has_stranger) {
                return None;
            }
            self.follow_rebalances(member, patience);
            let limits = self.prepare(member, is_paused);
            let phase = if is_paused { Phase::Paused } else { Phase::Running };
            let has_place = member.is_assigned() || !self.claims.reader.partitions.is_empty();
            self.publish(if has_place { phase } else { Phase::Joining }, member.stall(&self.shared.cluster.group));
            if let Some(ending) = self.ending(member, limits) {
                return Some(ending);
            }
            let has_read = !is_paused && self.claims.reader.read(TURN, limits);
            patience = if has_read { Duration::ZERO } else { TURN };
        }
    }

    fn leave(&mut self, mut member: Member) {
        self.publish(Phase::Draining, None);
        self.claims.revoke(&self.claims.keys());
        self.claims.reader.start_over();
        while !self.claims.reader.partitions.is_empty() {
            self.obey(SHORT_TURN);
            // Others still wait for our answers, and may put us out.
            self.follow_rebalances(&mut member, Duration::ZERO);
        }
        self.claims.lose(&self.claims.keys());
        lock(&self.shared.holdings).member = None;
        member.leave();
    }

    fn obey(&mut self, patience: Duration) {
        self.shared.monitor.note_turn(Worker::Source);
        let first = self.commands.recv_timeout(patience).ok();
        for command in first.into_iter().chain(self.commands.try_iter()) {
            match command {
                Command::Committed(commit) => self.claims.note_commit(&commit),
                Command::Halt { claim, offset, cause } => self.claims.halt(claim, offset, cause),
                Command::Release(claims) => self.claims.remove(&claims),
                Command::Rewind(claims) => self.claims.rewind(&claims),
                Command::Stop => self.stop_asked = true,
            }
        }
    }

    /// Acts on the observer's latest round, once.
    fn follow_survey(&mut self, member: &mut Member) -> Option<Arc<Survey>> {
        let survey =
            self.shared.observer.survey().filter(|new| self.survey.as_ref().is_none_or(|old| old.at < new.at))?;
        self.survey = Some(survey.clone());
        if !survey.has_stranger {
            member.subscribe(&survey.topics);
            self.claims.compare_with(&survey.topics);
            let ends = self.shared.monitor.update(|report| {
                let partitions = report.lag.iter().flat_map(|lag| &lag.partitions);
                partitions.map(|lag| ((lag.topic.as_str().into(), lag.partition), lag.end)).collect::<HashMap<_, _>>()
            });
            self.claims.watch_for_stuck(&ends);
        }
        Some(survey)
    }

    fn follow_rebalances(&mut self, member: &mut Member, patience: Duration) {
        match member.next_rebalance(patience) {
            Some(Rebalance::Assigned(keys)) => self.claims.assign(keys),
            Some(Rebalance::Revoked(keys)) if member.was_put_out() => {
                tracing::warn!(
                    partitions = keys.len(),
                    "put out of the group; what was not committed will be read again"
                );
                self.claims.lose(&self.claims.keys());
            }
            Some(Rebalance::Revoked(keys)) => self.claims.revoke(&keys),
            None => {}
        }
        if !self.claims.reader.partitions.values().any(|partition| partition.state == State::Revoking) {
            member.let_go();
        }
    }

    /// Claims what was assigned and starts fetching it. Returns how much may be read.
    fn prepare(&mut self, member: &Member, is_paused: bool) -> Limits {
        let may_ask = self.setback.as_ref().is_none_or(|(_, retry_at)| Instant::now() >= *retry_at);
        if !member.is_assigned() || self.claims.has_unclaimed() {
            self.claims.reader.active_at = Instant::now();
            self.bounds.iter_mut().for_each(Bounds::wake);
        }
        let mut asked = if may_ask { self.claim(member) } else { Ok(()) };
        let reader = &mut self.claims.reader;
        let limits = self.bounds.as_ref().map_or(Limits::NONE, |bounds| bounds.apply(&mut reader.partitions));
        if limits.records == 0 {
            reader.start_over();
        } else if !is_paused && reader.wants_fetcher() && may_ask {
            asked = asked.and(self.claims.start_fetching());
        }
        if may_ask {
            self.setback = asked.err().map(|stall| (stall, Instant::now() + RETRY_AFTER));
        }
        limits
    }

    fn claim(&mut self, member: &Member) -> Result<(), Stall> {
        if let Some((bounds, survey)) = self.bounds.as_mut().zip(self.survey.as_ref()) {
            bounds.find_ends(&self.shared.cluster, &survey.topics)?;
            bounds.check_idle(&self.shared.cluster, &self.claims.reader.partitions, self.claims.reader.active_at)?;
        }
        self.claims.claim_assigned(&member.client)
    }

    fn ending(&self, member: &Member, limits: Limits) -> Option<Ending> {
        let bounds = self.bounds.as_ref().filter(|_| member.is_assigned() && !self.claims.has_unclaimed())?;
        self.shared.monitor.update(|report| bounds.ending(&self.claims.reader.partitions, limits, report.lag.as_ref()))
    }

    fn publish(&self, phase: Phase, stall: Option<Stall>) {
        let partitions = &self.claims.reader.partitions;
        self.shared.monitor.update(|report| (report.phase, report.assigned) = (phase, partitions.len()));
        let setback = self.setback.iter().map(|(stall, _)| stall.clone()).chain(self.claims.reader.intake.stall());
        let stalls = stall.into_iter().chain(setback).chain(partitions.values().filter_map(Partition::stall).take(4));
        self.shared.monitor.set_stalls(Part::Source, stalls);
    }
}

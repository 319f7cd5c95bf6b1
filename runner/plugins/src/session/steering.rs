//! Decides what should run in this runner, from its seats and the plan, and takes the next step there.

use std::time::{Duration, Instant};

use serde_json::json;
use weirgate_connectors::kafka::Seating;
use weirgate_crds::KafkaConnectorSpec;
use weirgate_crds::report::{Reason, Stall};
use weirgate_crds::spec::{Replay, SourceOffset};

use super::plan::Plan;
use super::tasks::State;
use super::{STOP_PATIENCE, Session};
use crate::host::protocol::{Order, Position, TaskConfig};
use crate::store::ReplayNote;

const REFRESH_EVERY: Duration = Duration::from_secs(1);
const REFRESH_WHILE_WAITING: Duration = Duration::from_millis(200);
const EXPECT_PLAN_WITHIN: Duration = Duration::from_secs(45);

pub struct Steering {
    spec_hash: String,
    pub seating: Seating,
    /// This runner has started every task that the current plan gives it.
    pub is_in_effect: bool,
    connector: Connector,
    /// `None` until the store has been read with the present seats.
    refreshed_at: Option<Instant>,
    waiting_since: Option<Instant>,
}

/// What the plugin's connector does in this runner.
#[derive(Default)]
enum Connector {
    #[default]
    Off,
    Altering,
    /// It has agreed to a replay, which is still to be stored.
    Altered(Vec<Position>),
    Starting,
    /// With its secrets masked.
    Planned(Vec<TaskConfig>),
    Stopping(Instant),
}

impl Steering {
    pub fn new(spec: &KafkaConnectorSpec) -> Self {
        Self {
            spec_hash: spec.hash(),
            seating: Seating::Waiting,
            is_in_effect: false,
            connector: Connector::Off,
            refreshed_at: None,
            waiting_since: None,
        }
    }

    pub fn is_connector_off(&self) -> bool {
        matches!(self.connector, Connector::Off)
    }

    pub fn is_slow_to_stop(&self) -> bool {
        matches!(self.connector, Connector::Stopping(since) if since.elapsed() > STOP_PATIENCE)
    }

    pub fn forget_connector(&mut self) {
        (self.connector, self.is_in_effect) = (Connector::Off, false);
    }

    pub fn note_altered(&mut self, offsets: Vec<Position>) {
        if matches!(self.connector, Connector::Altering) {
            self.connector = Connector::Altered(offsets);
        }
    }

    pub fn note_planned(&mut self, masked: Vec<TaskConfig>) {
        if matches!(self.connector, Connector::Starting | Connector::Planned(_)) {
            self.connector = Connector::Planned(masked);
        }
    }
}

impl Session {
    /// An error is why the runner cannot get further for now.
    pub(super) fn steer(&mut self) -> Result<(), Stall> {
        let seating = self.store.backend.seating();
        if seating.as_ref() != Ok(&self.steering.seating) {
            self.steering.seating = seating.clone().unwrap_or_default();
            (self.steering.is_in_effect, self.steering.refreshed_at, self.steering.waiting_since) = (false, None, None);
        }
        match seating? {
            Seating::Held(seats) if self.ending.is_none() && !self.is_outdated => return self.follow_plan(&seats),
            Seating::Lost if !self.is_at_rest() => {
                tracing::warn!("the group has given this runner's tasks to others");
                self.drop_host();
            }
            _ => self.wind_down(),
        }
        if matches!(self.steering.seating, Seating::Revoked | Seating::Lost)
            && self.is_at_rest()
            && self.ending.is_none()
        {
            self.commits.forget_unstored();
            self.store.backend.give_up_seats();
        }
        Ok(())
    }

    /// Stops the tasks, and then the connector.
    fn wind_down(&mut self) {
        self.steering.is_in_effect = false;
        self.retire_tasks(|_| false);
        match self.steering.connector {
            Connector::Starting | Connector::Planned(_) if self.tasks.is_empty() => {
                self.send(&Order::StopConnector);
                self.steering.connector = Connector::Stopping(Instant::now());
            }
            Connector::Altering | Connector::Altered(_) => self.steering.forget_connector(),
            _ => {}
        }
    }

    fn follow_plan(&mut self, seats: &[u32]) -> Result<(), Stall> {
        let interval = if self.steering.is_in_effect { REFRESH_EVERY } else { REFRESH_WHILE_WAITING };
        if self.steering.refreshed_at.is_none_or(|at| at.elapsed() >= interval) {
            self.refresh()?;
        }
        let is_leader = seats.contains(&0);
        if is_leader && self.host.is_some() {
            self.lead()?;
        }
        let plan = Plan::current(&self.store);
        let is_ours = plan.spec == self.steering.spec_hash;
        let configs = if is_ours { plan.tasks() } else { Vec::new() };
        let has_room = self.room_in_run() > 0;
        self.retire_tasks(|task| {
            configs.get(task.number) == Some(&task.config) && !(has_room && task.state == State::Full)
        });
        if self.tasks.all.values().any(|task| task.is_leaving()) {
            return Ok(());
        }
        plan.accept(&mut self.store, seats)?;
        let is_agreed = is_ours && plan.is_accepted(&self.store);
        let is_current = !is_leader || matches!(self.steering.connector, Connector::Planned(_));
        self.steering.is_in_effect &= is_agreed;
        if is_agreed && is_current && self.host.is_some() {
            self.start_missing_tasks(&configs, seats)?;
            self.steering.is_in_effect = true;
        }
        let is_waiting = !is_agreed && is_current;
        self.steering.waiting_since = is_waiting.then(|| self.steering.waiting_since.unwrap_or_else(Instant::now));
        match self.steering.waiting_since {
            Some(since) if since.elapsed() > EXPECT_PLAN_WITHIN => Err(Stall::new(
                Reason::NotAssigned,
                "the group's runners have not agreed on their tasks; see the other pods, and check that no other \
                 connector has the same config.name",
            )),
            _ => Ok(()),
        }
    }

    fn start_missing_tasks(&mut self, configs: &[TaskConfig], seats: &[u32]) -> Result<(), Stall> {
        let (running, seat_count) = (self.tasks.numbers(), self.store.backend.seat_count());
        let is_missing = |number: &usize| seats.contains(&(*number as u32 % seat_count)) && !running.contains(number);
        let missing: Vec<_> = (0..configs.len()).filter(is_missing).collect();
        if !missing.is_empty() {
            // A seat's acceptance may have been read before the offsets that were stored ahead of it.
            self.refresh()?;
            missing.into_iter().for_each(|number| self.start_task(number, &configs[number]));
        }
        Ok(())
    }

    fn refresh(&mut self) -> Result<(), Stall> {
        self.store.refresh()?;
        self.steering.refreshed_at = Some(Instant::now());
        self.share_offsets();
        Ok(())
    }

    fn lead(&mut self) -> Result<(), Stall> {
        let applied = self.store.note::<ReplayNote>(ReplayNote::NAME).unwrap_or_default().revision;
        if let Some(replay) = self.shared.spec.replay.clone().filter(|replay| replay.revision > applied) {
            return self.replay(&replay);
        }
        match &self.steering.connector {
            Connector::Off => {
                self.send(&Order::StartConnector);
                self.steering.connector = Connector::Starting;
            }
            Connector::Planned(configs) => Plan::announce(&mut self.store, &self.steering.spec_hash, configs)?,
            // The replay's note was stored, though its write seemed to fail.
            Connector::Altered(_) => self.steering.forget_connector(),
            _ => {}
        }
        Ok(())
    }

    /// Has every task stop, asks the connector, and stores the new offsets.
    fn replay(&mut self, replay: &Replay) -> Result<(), Stall> {
        Plan::announce(&mut self.store, &self.steering.spec_hash, &[])?;
        match &self.steering.connector {
            Connector::Off if Plan::current(&self.store).is_accepted(&self.store) => {
                self.refresh()?;
                let erase = |it: &Position| Position { partition: it.partition.clone(), offset: None };
                let set = |it: &SourceOffset| Position {
                    partition: json!(it.partition).to_string(),
                    offset: it.offset.as_ref().map(|offset| json!(offset).to_string()),
                };
                let erased = self.store.positions().filter(|_| replay.position.is_some()).map(erase);
                let offsets = erased.chain(replay.source_offsets.iter().map(set)).collect();
                self.send(&Order::AlterOffsets { offsets });
                self.steering.connector = Connector::Altering;
            }
            Connector::Altered(offsets) => {
                let note = (ReplayNote::NAME.to_owned(), json!(ReplayNote { revision: replay.revision }));
                self.store.save(offsets.clone(), &[note])?;
                tracing::info!(revision = replay.revision, partitions = offsets.len(), "applied a replay");
                self.steering.forget_connector();
                self.share_offsets();
            }
            _ => {}
        }
        Ok(())
    }
}

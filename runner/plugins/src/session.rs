//! The one thread that owns the host, the tasks and the store, and acts on all that happens to them.

mod commits;
mod plan;
mod steering;
mod tasks;
mod until;

use std::io;
use std::sync::Arc;
use std::sync::mpsc::Receiver;
use std::time::{Duration, Instant};

use tokio::sync::oneshot;
use weirgate_connectors::kafka::Seating;
use weirgate_crds::report::{Phase, Reason, Stall};
use weirgate_engine::{ClaimId, Commit, Ending, Intake, Part, Remark, Worker};

use crate::host::Host;
use crate::host::protocol::{self, Frame, Message, Order};
use crate::secrets::Secrets;
use crate::source::Shared;
use crate::store::Store;
use commits::Commits;
use steering::Steering;
use tasks::Tasks;
use until::Until;

const TICK: Duration = Duration::from_millis(100);
/// For a task or the connector to stop, before the host is killed.
const STOP_PATIENCE: Duration = Duration::from_secs(10);
/// A host that has worked this long after a failure has got over it.
const RECOVERED_AFTER: Duration = Duration::from_secs(10);
const REREAD_SECRETS_EVERY: Duration = Duration::from_secs(2);

pub enum Input {
    Launched(Result<Host, Stall>),
    /// From the host with this serial number.
    Host(u64, io::Result<Frame>),
    Settled(Vec<(ClaimId, i64)>),
    Commit(Commit, oneshot::Sender<Result<(), Stall>>),
    Halt {
        claim: ClaimId,
        offset: i64,
        cause: Stall,
    },
    Release(Vec<ClaimId>),
    Stop,
}

/// Waits that double from half a second to half a minute.
#[derive(Default)]
pub struct BackOff {
    failures: u32,
}

impl BackOff {
    pub fn next_try(&mut self) -> Instant {
        self.failures += 1;
        Instant::now() + (Duration::from_millis(250) * 2u32.pow(self.failures.min(7))).min(Duration::from_secs(30))
    }
}

pub struct Session {
    shared: Arc<Shared>,
    store: Store,
    intake: Intake,
    host: Option<Host>,
    host_serial: u64,
    /// When to launch the next host. `None` while one runs or is on its way.
    launch_at: Option<Instant>,
    back_off: BackOff,
    /// Why the last host ended, until the next has shown that it works.
    failure: Option<Stall>,
    working_since: Option<Instant>,
    secrets_read: Instant,
    /// The host must make way for one with the new secrets.
    is_outdated: bool,
    tasks: Tasks,
    steering: Steering,
    commits: Commits,
    until: Until,
    ending: Option<Ending>,
}

impl Session {
    pub fn new(shared: Arc<Shared>, store: Store, intake: Intake, host: Option<Host>) -> Self {
        let mut session = Self {
            steering: Steering::new(&shared.spec),
            until: Until::new(&shared.spec, &shared.options),
            shared,
            store,
            intake,
            host: None,
            host_serial: 0,
            launch_at: host.is_none().then(Instant::now),
            back_off: BackOff::default(),
            failure: None,
            working_since: None,
            secrets_read: Instant::now(),
            is_outdated: false,
            tasks: Tasks::default(),
            commits: Commits::default(),
            ending: None,
        };
        host.into_iter().for_each(|host| session.adopt(host));
        session
    }

    pub fn run(mut self, inbox: Receiver<Input>) -> Ending {
        let mut next_tick = Instant::now();
        loop {
            let patience = if self.intake.holds_records() { Duration::ZERO } else { TICK };
            let waiting_since = self.tasks.has_backlog().then(Instant::now);
            let first = inbox.recv_timeout(patience).ok();
            waiting_since.into_iter().for_each(|since| self.shared.monitor.note_wait_for_sink(since.elapsed()));
            let mut is_urgent = false;
            for input in first.into_iter().chain(inbox.try_iter()) {
                is_urgent |= self.handle(input);
            }
            self.commit_if_ready();
            self.feed();
            if is_urgent || Instant::now() >= next_tick {
                self.keep_host();
                self.watch_until();
                let stall = self.steer().err();
                self.report(stall);
                next_tick = Instant::now() + TICK;
            }
            if self.is_at_rest()
                && let Some(ending) = self.ending.take()
            {
                self.forget_count_if_complete(&ending);
                self.host = None;
                self.store.backend.leave();
                return ending;
            }
        }
    }

    /// Returns whether it may change what should run.
    fn handle(&mut self, input: Input) -> bool {
        match input {
            Input::Host(serial, _) if serial != self.host_serial || self.host.is_none() => return false,
            Input::Host(_, Ok(Frame::Records(records))) => {
                self.tasks.queue(records);
                return false;
            }
            Input::Host(_, Ok(Frame::Message(message))) => return self.hear(message),
            Input::Host(_, Err(error)) => self.fail_host(|host| host.cause_of_loss(&error)),
            Input::Launched(Ok(host)) => self.adopt(host),
            Input::Launched(Err(stall)) => self.note_failure(stall),
            Input::Settled(positions) => {
                positions.into_iter().for_each(|(claim, position)| self.acknowledge(claim, position));
                return false;
            }
            Input::Commit(commit, reply) => self.ask_for_commit(commit, reply),
            Input::Halt { claim, offset, cause } => self.halt_task(claim, offset, cause),
            Input::Release(claims) => claims.into_iter().for_each(|claim| self.stop_task(claim)),
            Input::Stop => self.ending = self.ending.take().or(Some(Ending::Stopped)),
        }
        true
    }

    fn hear(&mut self, message: Message) -> bool {
        let Some(secrets) = self.host.as_ref().map(|host| host.secrets.clone()) else { return false };
        match message {
            Message::Acknowledged { claim, position, offsets } => {
                self.take_offsets(ClaimId(claim), position, offsets);
                return false;
            }
            Message::Ready => {}
            Message::Invalid { cause } => self.fail_host(|host| host.invalid(&cause)),
            Message::Failed { cause } => self.fail_host(|host| host.failure(&cause)),
            Message::Alive { mut metrics } => {
                metrics.iter_mut().for_each(|metric| metric.tags = secrets.hide(&metric.tags));
                self.shared.monitor.update(|report| report.plugin.get_or_insert_default().metrics = metrics);
            }
            Message::Altered { offsets } => self.steering.note_altered(offsets),
            Message::Planned { configs } => {
                let plugin = &self.shared.launcher.plugin;
                self.steering.note_planned(configs.iter().map(|config| secrets.mask_config(config, plugin)).collect());
            }
            Message::ConnectorStopped => self.steering.forget_connector(),
            Message::Started { claim } => self.tasks.note_started(ClaimId(claim)),
            Message::Retrying { claim, cause } => {
                let stall = cause.map(|cause| Stall::new(Reason::PluginRetrying, secrets.hide(&cause)));
                self.tasks.note_retrying(ClaimId(claim), stall);
            }
            Message::Stopped { claim } => {
                self.tasks.remove(ClaimId(claim));
                self.commits.forget_unstored_of(ClaimId(claim));
            }
        }
        true
    }

    fn send(&mut self, order: &Order) {
        self.host.iter_mut().for_each(|host| host.send(order));
    }

    /// Hands waiting frames to delivery, as far as the budget allows.
    fn feed(&mut self) {
        const WORK_ON_HELD_RECORDS: Duration = Duration::from_millis(20);
        let patience = if self.intake.holds_records() { WORK_ON_HELD_RECORDS } else { Duration::ZERO };
        self.intake.wait_for_room(patience);
        while let Some(records) = self.tasks.next_frame(self.intake.has_room()) {
            let Some(mut batches) = self.tasks.read(&records, self.room_in_run()) else {
                return self.fail_host(|host| host.cause_of_loss(&protocol::garbled()));
            };
            self.send(&Order::More);
            for batch in &mut batches {
                if let (Some(Remark::Bad(error)), Some(host)) = (&mut batch.remark, &self.host) {
                    error.detail = error.detail.as_deref().map(|detail| host.secrets.hide(detail));
                }
            }
            if batches.iter().any(|batch| !batch.is_empty()) {
                self.until.note_activity();
                let now = Some(jiff::Timestamp::now());
                self.shared.monitor.update(|report| report.plugin.get_or_insert_default().last_record_at = now);
            }
            batches.into_iter().for_each(|batch| self.intake.push(batch));
            self.intake.wait_for_room(Duration::ZERO);
        }
    }

    fn adopt(&mut self, host: Host) {
        self.host_serial += 1;
        let (serial, inputs) = (self.host_serial, self.shared.inputs.clone());
        host.listen(move |frame| drop(inputs.send(Input::Host(serial, frame))));
        self.host = Some(host);
        self.send(&Order::Offsets { offsets: self.store.positions().cloned().collect() });
    }

    /// Launches a host when one is due, and replaces one that does not stop or has old secrets.
    fn keep_host(&mut self) {
        if self.tasks.is_slow_to_stop() || self.steering.is_slow_to_stop() {
            self.fail_host(|host| host.failure(&format!("the plugin has not stopped in {STOP_PATIENCE:?}")));
        }
        if self.secrets_read.elapsed() > REREAD_SECRETS_EVERY {
            self.secrets_read = Instant::now();
            let secrets = Secrets::read(&self.shared.launcher.plugin.secret_config).ok();
            self.is_outdated |= self.host.as_ref().zip(secrets).is_some_and(|(host, now)| *host.secrets != now);
        }
        if self.is_outdated && self.is_at_rest() {
            tracing::info!("restarting the plugin, since a value of secretConfig has changed");
            self.drop_host();
        }
        if self.ending.is_none() && self.launch_at.take_if(|at| *at <= Instant::now()).is_some() {
            let shared = self.shared.clone();
            std::thread::spawn(move || drop(shared.inputs.send(Input::Launched(shared.launcher.launch()))));
        }
    }

    fn is_at_rest(&self) -> bool {
        self.tasks.is_empty() && self.steering.is_connector_off()
    }

    fn fail_host(&mut self, cause: impl FnOnce(&mut Host) -> Stall) {
        if let Some(stall) = self.host.as_mut().map(cause) {
            self.drop_host();
            self.note_failure(stall);
        }
    }

    fn note_failure(&mut self, stall: Stall) {
        tracing::warn!("the plugin will be started again: {}", stall.message);
        self.launch_at = Some(self.back_off.next_try());
        self.failure = Some(stall);
    }

    /// Kills the host. Its tasks go on from the offsets that are stored.
    fn drop_host(&mut self) {
        if self.host.take().is_some() {
            self.launch_at = Some(Instant::now());
        }
        (self.working_since, self.is_outdated) = (None, false);
        self.lose_tasks();
        self.commits.forget_unstored();
        self.steering.forget_connector();
        self.shared.monitor.update(|report| report.plugin.get_or_insert_default().metrics.clear());
    }

    fn report(&mut self, steering: Option<Stall>) {
        const FORGIVEN_AFTER: Duration = Duration::from_secs(60);
        let is_working = self.host.is_some() && self.steering.is_in_effect && self.tasks.have_started();
        self.working_since = is_working.then(|| self.working_since.unwrap_or_else(Instant::now));
        let worked_for = self.working_since.map(|since| since.elapsed()).unwrap_or_default();
        self.failure.take_if(|_| worked_for > RECOVERED_AFTER);
        if worked_for > FORGIVEN_AFTER {
            self.back_off = BackOff::default();
        }
        let stalls = self.failure.iter().chain(&steering).chain(self.tasks.stalls());
        let monitor = &self.shared.monitor;
        monitor.set_stalls(Part::Source, stalls.cloned().chain(self.intake.stall()));
        monitor.note_turn(Worker::Source);
        monitor.update(|report| {
            report.phase = match &self.steering.seating {
                _ if self.ending.is_some() => Phase::Draining,
                Seating::Held(_) if is_working => Phase::Running,
                _ => Phase::Joining,
            };
            let tasks = self.tasks.numbers();
            report.assigned = tasks.len();
            report.plugin.get_or_insert_default().tasks = tasks;
        });
    }

    /// Shows the stored offsets to the plugin and in the report.
    fn share_offsets(&mut self) {
        let offsets = self.store.take_changes();
        if !offsets.is_empty() {
            self.send(&Order::Offsets { offsets });
        }
        self.shared.show_offsets(&self.store);
    }
}

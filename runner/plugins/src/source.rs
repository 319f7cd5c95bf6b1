//! The plugin as the rest of the runner sees it.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::{Receiver, Sender, channel};
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use tokio::runtime::Handle;
use tokio::sync::oneshot;
use tokio::task::{JoinHandle, spawn_blocking};
use weirgate_connectors::kafka::Connection;
use weirgate_crds::report::{Phase, Reason, Stall};
use weirgate_crds::spec::{ConnectPlugin, Coordinates, OffsetStore, State};
use weirgate_crds::{KafkaConnector, KafkaConnectorSpec};
use weirgate_engine::{
    BoxFuture, ClaimId, Commit, Ending, Intake, Monitor, Part, Progress, Reader, Source, SourceOptions,
};

use crate::host::{Host, Launcher};
use crate::lock;
use crate::secrets::Secrets;
use crate::session::{BackOff, Input, Session};
use crate::store::{Backend, FileBackend, Store, TopicBackend};

const MIB: usize = 1024 * 1024;
const OBSERVE_EVERY: Duration = Duration::from_secs(2);

/// Of a memory limit, what the runner sizes its buffers from, and what is left for the host.
pub fn memory_shares(limit: Option<usize>) -> (usize, usize) {
    let limit = limit.unwrap_or(512 * MIB);
    // A runner stays under half of what its buffers are sized from.
    let runner = (limit / 8).clamp(48 * MIB, 256 * MIB);
    (runner * 2, limit.saturating_sub(runner))
}

pub struct PluginSource {
    shared: Arc<Shared>,
    /// Until the session takes it.
    inbox: Mutex<Option<Receiver<Input>>>,
    /// As the session was last told.
    settled: Mutex<Vec<(ClaimId, i64)>>,
}

pub struct Shared {
    pub spec: KafkaConnectorSpec,
    pub options: SourceOptions,
    pub launcher: Launcher,
    pub monitor: Arc<Monitor>,
    pub inputs: Sender<Input>,
    kafka: Option<Connection>,
    preflight: Mutex<Preflight>,
    /// The session keeps the report current, so the observer can go.
    is_reading: AtomicBool,
}

#[derive(Default)]
struct Preflight {
    /// Kept for the session, which is spared a second start.
    host: Option<Host>,
    /// Stands for a while, since each try starts a JVM and may count as a failed login.
    refusal: Option<(Stall, Instant)>,
    back_off: BackOff,
}

impl PluginSource {
    /// Starts nothing yet.
    pub fn new(
        connector: &KafkaConnector,
        plugin: &ConnectPlugin,
        kafka: Option<Connection>,
        options: SourceOptions,
        monitor: Arc<Monitor>,
    ) -> Self {
        let launcher = Launcher {
            name: plugin.setting("name").or(connector.metadata.name.clone()).unwrap_or_default(),
            plugin: plugin.clone(),
            runs_converters: connector.spec.runs_converters(),
            memory: options.child_memory,
            runtime: Handle::current(),
            class_path: Mutex::default(),
        };
        let (inputs, inbox) = channel();
        let (spec, preflight, is_reading) = (connector.spec.clone(), Mutex::default(), AtomicBool::new(false));
        let shared = Shared { spec, options, launcher, monitor, inputs, kafka, preflight, is_reading };
        Self { shared: Arc::new(shared), inbox: Mutex::new(Some(inbox)), settled: Mutex::default() }
    }

    fn tell(&self, input: Input) {
        // A session that has ended runs no task, so there is nothing left to tell it.
        let _ = self.shared.inputs.send(input);
    }
}

impl Shared {
    fn open_store(&self) -> Result<Store, Stall> {
        let Launcher { name, plugin, runtime, .. } = &self.launcher;
        let backend: Box<dyn Backend> = match (plugin.offset_store(), self.kafka.clone()) {
            (OffsetStore::File(path), _) => Box::new(FileBackend::new(&path)),
            (OffsetStore::Topic(topic), Some(kafka)) => {
                Box::new(TopicBackend::new(kafka, &topic.0, &format!("{name}.tasks"), runtime.clone()))
            }
            _ => {
                let message =
                    "only the operator can claim a volume; set source.connectPlugin.offsetStore.file or topic";
                return Err(Stall::new(Reason::OffsetStoreFailed, message));
            }
        };
        Ok(Store::new(name, backend))
    }

    fn check(&self) -> Result<(), Stall> {
        self.open_store()?.backend.check()?;
        let preflight = &mut *lock(&self.preflight);
        match &preflight.refusal {
            _ if preflight.host.is_some() => Ok(()),
            Some((stall, until)) if Instant::now() < *until => Err(stall.clone()),
            _ => self.launcher.launch().map(|host| preflight.host = Some(host)).inspect_err(|stall| {
                preflight.refusal = Some((stall.clone(), preflight.back_off.next_try()));
            }),
        }
    }

    pub fn show_offsets(&self, store: &Store) {
        let secrets = Secrets::read(&self.launcher.plugin.secret_config).ok();
        self.monitor.update(|report| store.describe(report.plugin.get_or_insert_default(), secrets.as_ref()));
    }

    fn observe(&self, mut store: Store) {
        while !self.is_reading.load(Ordering::Relaxed) {
            let stall = store.refresh().err();
            if stall.is_none() {
                self.show_offsets(&store);
            }
            self.monitor.set_stalls(Part::Observer, stall);
            std::thread::sleep(OBSERVE_EVERY);
        }
        self.monitor.set_stalls(Part::Observer, None);
    }

    fn read(self: Arc<Self>, intake: Intake, inbox: Receiver<Input>) -> Ending {
        if self.spec.state != State::Running {
            self.monitor.update(|report| report.phase = Phase::Paused);
            inbox.iter().find(|input| matches!(input, Input::Stop));
            return Ending::Stopped;
        }
        self.is_reading.store(true, Ordering::Relaxed);
        let host = lock(&self.preflight).host.take();
        self.open_store()
            .map_or_else(Ending::Halted, |store| Session::new(self.clone(), store, intake, host).run(inbox))
    }
}

fn shutting_down() -> Stall {
    Stall::new(Reason::CommitFailed, "the runner is shutting down")
}

impl Reader for PluginSource {
    fn check(&self) -> BoxFuture<'_, Result<(), Stall>> {
        let shared = self.shared.clone();
        Box::pin(async { spawn_blocking(move || shared.check()).await.unwrap_or_else(|_| Err(shutting_down())) })
    }

    fn start_observing(&self) {
        let shared = self.shared.clone();
        // The preflight reports a store that cannot be opened.
        std::thread::spawn(move || shared.open_store().map(|store| shared.observe(store)));
    }

    /// The report follows every commit.
    fn observe(&self) -> BoxFuture<'_, Result<(), Stall>> {
        Box::pin(async { Ok(()) })
    }

    fn offsets_at(&self, _: i64) -> BoxFuture<'_, Result<Vec<Coordinates>, Stall>> {
        let message = "a plugin cannot go to a time; use replay.position or replay.sourceOffsets";
        Box::pin(async move { Err(Stall::new(Reason::ReplayOutOfRange, message)) })
    }

    fn start_reading(&self, intake: Intake) -> JoinHandle<Ending> {
        let (shared, inbox) = (self.shared.clone(), lock(&self.inbox).take());
        spawn_blocking(move || inbox.map_or(Ending::Stopped, |inbox| shared.read(intake, inbox)))
    }

    fn stop(&self) {
        self.tell(Input::Stop);
    }
}

impl Source for PluginSource {
    fn commit(&self, commit: Commit) -> BoxFuture<'_, Result<(), Stall>> {
        let (reply, result) = oneshot::channel();
        self.tell(Input::Commit(commit, reply));
        Box::pin(async { result.await.unwrap_or_else(|_| Err(shutting_down())) })
    }

    fn note_settled(&self, claims: &mut dyn Iterator<Item = (ClaimId, Progress)>) {
        let positions: Vec<_> = claims.map(|(claim, progress)| (claim, progress.position)).collect();
        let mut told = lock(&self.settled);
        if *told != positions {
            self.tell(Input::Settled(positions.clone()));
            *told = positions;
        }
    }

    fn halt(&self, claim: ClaimId, offset: i64, cause: Stall) {
        self.tell(Input::Halt { claim, offset, cause });
    }

    fn release(&self, claims: Vec<ClaimId>) {
        self.tell(Input::Release(claims));
    }
}

//! `weirgate run`

use std::future::pending;
use std::net::SocketAddr;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use tokio::signal::unix::{Signal, SignalKind, signal};
use tokio::time::{sleep, timeout};
use weirgate_crds::KafkaConnectorSpec;
use weirgate_crds::report::{Outcome, Phase, Reason, Stall};
use weirgate_crds::spec::State;
use weirgate_crds::syntax::{Interval, Size};
use weirgate_engine::delivery::{Delivery, Order, Settings};
use weirgate_engine::{Ending, Monitor, Part, deliver};

use crate::logs::{self, LogFormat};
use crate::parts::{Parts, source_options};
use crate::{Failure, files, progress, serve};

/// On top of the drain, for the last commit and the goodbye to the group.
const TIME_TO_LEAVE: Duration = Duration::from_secs(5);

#[derive(clap::Args)]
pub struct Arguments {
    /// YAML or JSON files that hold one KafkaConnector between them, or - for standard input
    #[arg(required = true, value_name = "FILE")]
    files: Vec<PathBuf>,
    /// Serves /healthz, /readyz, /metrics and /report here, such as 127.0.0.1:8080
    #[arg(long, env = "WEIRGATE_LISTEN", value_name = "ADDRESS")]
    listen: Option<SocketAddr>,
    /// The memory that the process may use, from which every buffer is sized: 128Mi, 1Gi or bytes
    /// [default: 128Mi, or 512Mi for a plugin with its JVM and for each worker of a parse step]
    #[arg(long, env = "WEIRGATE_MEMORY_LIMIT", value_name = "SIZE", value_parser = memory_size)]
    memory_limit: Option<usize>,
    /// A finite run fails once it has been stalled for this long
    #[arg(long, env = "WEIRGATE_GIVE_UP_AFTER", value_name = "TIME", default_value = "2m")]
    give_up_after: Interval,
    /// The longest wait for writes in flight, at a stop or a rebalance
    #[arg(long, env = "WEIRGATE_DRAIN_TIMEOUT", value_name = "TIME", default_value = "20s")]
    drain_timeout: Interval,
    /// Names a finite run that is restarted until it completes, as a Job is. Its count of records
    /// outlives it, and being stopped early is a failure
    #[arg(long, env = "WEIRGATE_RUN_ID", value_name = "ID")]
    run_id: Option<String>,
    /// On exit, writes the counts and any failure here as JSON
    #[arg(long, env = "WEIRGATE_OUTCOME_FILE", value_name = "PATH")]
    outcome_file: Option<PathBuf>,
    /// text on a terminal and json elsewhere, unless set
    #[arg(long, env = "WEIRGATE_LOG_FORMAT", value_name = "FORMAT")]
    log_format: Option<LogFormat>,
    /// error, warn, info or debug
    #[arg(long, env = "WEIRGATE_LOG_LEVEL", value_name = "LEVEL", default_value = "info")]
    log_level: tracing::Level,
}

fn memory_size(text: &str) -> Result<usize, &'static str> {
    let bytes = text.parse::<Size>().ok().and_then(|size| size.0.try_into().ok());
    bytes.filter(|bytes| *bytes >= 1 << 20).ok_or("write a size such as 128Mi or 1Gi")
}

pub async fn run(arguments: Arguments) -> Result<(), Failure> {
    let refuse = |failure: &Failure| write_refusal(arguments.outcome_file.as_deref(), failure);
    let (file, connector) = files::the_one_connector(&arguments.files).inspect_err(refuse)?;
    let spec = &connector.spec;
    let options = source_options(&connector, arguments.memory_limit, arguments.run_id.clone());
    let parts = Parts::new(file, &connector, options).inspect_err(refuse)?;
    let mut signals =
        Signals::listen().map_err(|error| Failure::Other(format!("cannot listen for signals: {error}")))?;
    if logs::start(arguments.log_format, arguments.log_level) {
        tokio::spawn(progress::show(parts.monitor.clone()));
    }
    if spec.state == State::Stopped {
        tracing::info!("the connector's state is Stopped, so there is nothing to do");
        return Ok(());
    }
    if let Some(address) = arguments.listen {
        serve::start(address, &parts)
            .await
            .map_err(|error| Failure::Other(format!("cannot listen on {address}: {error}")))?;
    }
    tracing::info!(connector = connector.metadata.name, version = env!("CARGO_PKG_VERSION"), "starting");
    parts.source.start_observing();

    let result = match supervise(spec, &parts, &arguments, &mut signals).await {
        Ok(Ending::Stopped) if spec.until.is_some() && arguments.run_id.is_some() => {
            Err(Failure::Other("stopped before the run was complete; start it again to go on".to_owned()))
        }
        Ok(Ending::Stopped | Ending::Complete) => Ok(()),
        Ok(Ending::Halted(cause)) => Err(Failure::Stalled(cause)),
        Err(failure) => Err(failure),
    };
    let counts = parts.monitor.report().counts;
    let (written, dead_lettered, skipped, dropped) =
        (counts.written, counts.dead_lettered, counts.skipped, counts.dropped);
    tracing::info!(
        read = counts.read,
        written,
        dead_lettered,
        skipped,
        dropped,
        given_up = counts.given_up + counts.in_flight,
        "finished"
    );
    if let Some(path) = &arguments.outcome_file {
        write_outcome(path, &parts, &result).await;
    }
    result
}

/// Waits for the preflight, delivers, and stops in order when there is a reason to.
async fn supervise(
    spec: &KafkaConnectorSpec,
    parts: &Parts,
    arguments: &Arguments,
    signals: &mut Signals,
) -> Result<Ending, Failure> {
    let is_running = spec.state == State::Running;
    let patience = spec.until.as_ref().filter(|_| is_running).map(|_| arguments.give_up_after.0);
    let give_up = give_up(&parts.monitor, patience);
    tokio::pin!(give_up);
    // A pause must work whatever is broken.
    if is_running {
        tokio::select! {
            () = pass_preflight(parts) => {}
            () = signals.next() => return Ok(Ending::Stopped),
            stall = &mut give_up => return Err(Failure::Stalled(stall)),
        }
    }
    let delivering = deliver_until_source_ends(spec, parts, arguments.drain_timeout.0);
    tokio::pin!(delivering);
    let verdict = tokio::select! {
        ending = &mut delivering => return ending,
        () = signals.next() => Ok(Ending::Stopped),
        () = parts.sink.gone() => Err(Failure::Other("the reader of the output has left".to_owned())),
        stall = give_up => Err(Failure::Stalled(stall)),
    };
    tracing::info!("stopping: finishing the writes that have begun, then committing");
    parts.source.stop();
    tokio::select! {
        ending = delivering => return verdict.and(ending),
        () = signals.next_after(Duration::from_secs(1)) => {}
        () = sleep(arguments.drain_timeout.0 + TIME_TO_LEAVE) => {}
    }
    tracing::warn!("left without a last commit; what was written since the one before will be written again");
    verdict
}

async fn pass_preflight(parts: &Parts) {
    let mut delay = Duration::from_millis(200);
    loop {
        let stalls = parts.preflight().await;
        let passed = stalls.is_empty();
        parts.monitor.set_stalls(Part::Preflight, stalls);
        if passed {
            return;
        }
        sleep(delay).await;
        delay = (delay * 2).min(Duration::from_secs(2));
    }
}

async fn deliver_until_source_ends(
    spec: &KafkaConnectorSpec,
    parts: &Parts,
    drain_timeout: Duration,
) -> Result<Ending, Failure> {
    let order = match spec.id.from.repeats() {
        _ if parts.sink.is_sequential() => Order::Sequence,
        true => Order::ById,
        false => Order::Any,
    };
    let delivery = Delivery::new(Settings {
        order,
        transactional: parts.is_transactional,
        linger: parts.sink.linger(),
        lanes: parts.sink.concurrency(),
        request_bytes: if parts.sink.takes_batches() { parts.memory.request } else { 0 },
        on_record_error: spec.on_record_error.clone(),
        drain_timeout,
        seed: fastrand::u64(..),
    });
    let (intake, events) = parts.intake()?;
    let reading = parts.source.start_reading(intake);
    deliver(delivery, events, &*parts.source, &*parts.sink, parts.dead_letters.as_deref(), &parts.monitor).await;
    reading.await.map_err(|error| Failure::Other(format!("the source failed: {error}")))
}

/// Resolves, with the cause, once a finite run has got nowhere for `patience`.
async fn give_up(monitor: &Monitor, patience: Option<Duration>) -> Stall {
    let Some(patience) = patience else { return pending().await };
    let mut assigned_at = Instant::now();
    loop {
        sleep(Duration::from_millis(250)).await;
        let phase = monitor.update(|report| report.phase);
        if phase == Phase::Running {
            assigned_at = Instant::now();
        }
        if monitor.stalled_for().max(assigned_at.elapsed()) >= patience {
            let (reason, silence) = match phase {
                Phase::Preflight => (Reason::SinkTimeout, "the servers have not answered; check the addresses"),
                _ => (Reason::NotAssigned, "the group has assigned no partitions; check its other members"),
            };
            let cause = monitor.report().stalls.into_iter().next().unwrap_or_else(|| Stall::new(reason, silence));
            return Stall::new(cause.reason, format!("gave up after {patience:?}: {}", cause.message));
        }
    }
}

/// The operator cannot tell what another image's runner takes, and learns it from here.
fn write_refusal(path: Option<&Path>, failure: &Failure) {
    let outcome = Outcome { failure: Some(Stall::new(Reason::SpecRefused, failure.to_string())), ..Outcome::default() };
    // The log has the same words.
    let _ = path.map(|path| std::fs::write(path, serde_json::to_vec(&outcome).unwrap_or_default()));
}

async fn write_outcome(path: &Path, parts: &Parts, result: &Result<(), Failure>) {
    const PARTITIONS: usize = 8;
    const MAX_BYTES: usize = 4096;

    // If Kafka does not answer, the last measurement stands, with its time.
    let _ = timeout(Duration::from_secs(2), parts.source.observe()).await;
    let report = parts.monitor.report();
    let failure = match result {
        Err(Failure::Stalled(stall)) => Some(stall.clone()),
        _ => None,
    };
    let mut outcome = Outcome { counts: report.counts, failure, lag: report.lag };
    outcome.lag.iter_mut().for_each(|lag| lag.partitions.sort_by_key(|partition| -partition.lag));
    let mut json = Vec::new();
    for keep in (0..=PARTITIONS).rev() {
        outcome.lag.iter_mut().for_each(|lag| lag.partitions.truncate(keep));
        json = serde_json::to_vec(&outcome).unwrap_or_default();
        if json.len() <= MAX_BYTES {
            break;
        }
    }
    if let Err(error) = std::fs::write(path, json) {
        tracing::warn!("cannot write {}: {error}", path.display());
    }
}

struct Signals([Signal; 2]);

impl Signals {
    fn listen() -> std::io::Result<Self> {
        Ok(Self([signal(SignalKind::terminate())?, signal(SignalKind::interrupt())?]))
    }

    /// Tools such as `timeout` send one signal twice, to the process and to its group.
    async fn next_after(&mut self, pause: Duration) {
        let start = Instant::now();
        while start.elapsed() < pause {
            self.next().await;
        }
    }

    async fn next(&mut self) {
        let [terminate, interrupt] = &mut self.0;
        tokio::select! {
            _ = terminate.recv() => {}
            _ = interrupt.recv() => {}
        }
    }
}

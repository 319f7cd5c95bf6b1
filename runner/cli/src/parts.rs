//! The source, sink and dead letters of one connector.

use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use tokio::sync::mpsc::UnboundedReceiver;
use tokio::time::timeout;

use weirgate_connectors::kafka::{Connection, KafkaDeadLetters, KafkaSource};
use weirgate_connectors::{Destination, SchemaSources};
use weirgate_crds::report::{Reason, Stall};
use weirgate_crds::spec::Source;
use weirgate_crds::syntax::Size;
use weirgate_crds::{KafkaConnector, KafkaConnectorSpec};
use weirgate_documents::ParseStep;
use weirgate_engine::{
    Budget, DeadLetters, Event, Intake, MemoryPlan, Monitor, Reader, Schemas, Sink, SourceOptions, Transform, Watch,
};
use weirgate_plugins::PluginSource;
use weirgate_transform::{Formats, Pipeline};

use crate::{Failure, extensions};

const SINK_PATIENCE: Duration = Duration::from_secs(12);

/// For the limit that is given or else the usual one, which the operator gives a pod too.
fn memory_plan(spec: &KafkaConnectorSpec, limit: Option<usize>) -> MemoryPlan {
    let for_files = spec.parse().map_or(0, |parse| parse.default_memory_limit().0 as usize);
    MemoryPlan::for_limit(limit.unwrap_or(for_files.max(128 << 20)))
}

pub struct Parts {
    pub memory: MemoryPlan,
    pub monitor: Arc<Monitor>,
    pub source: Arc<dyn Reader>,
    pub sink: Box<dyn Sink>,
    pub dead_letters: Option<Box<dyn DeadLetters>>,
    pub is_transactional: bool,
    schemas: Arc<dyn Schemas>,
    spec: KafkaConnectorSpec,
}

/// Shares the memory limit between the runner and, if it has one, a plugin's JVM.
pub fn source_options(connector: &KafkaConnector, limit: Option<usize>, run_id: Option<String>) -> SourceOptions {
    let whole = memory_plan(&connector.spec, limit);
    let (memory, child_memory) = match (connector.spec.source.plugin(), connector.spec.parse()) {
        (None, _) => (whole, 0),
        // The workers that parse files have the other half.
        (Some(_), Some(_)) => (whole, weirgate_plugins::memory_shares(Some(whole.limit / 2)).1),
        (Some(_), None) => {
            let (own, child) = weirgate_plugins::memory_shares(limit);
            (MemoryPlan::for_limit(own), child)
        }
    };
    SourceOptions { memory, child_memory, run_id }
}

impl Parts {
    /// Makes no connection. `file` is only named in errors.
    pub fn new(file: &Path, connector: &KafkaConnector, options: SourceOptions) -> Result<Self, Failure> {
        let memory = options.memory;
        let monitor = Arc::new(Monitor::new(connector.spec.hash(), Budget::new(memory.records)));
        let bad_input = |problem: &str| Failure::BadInput(vec![format!("{}: spec.{problem}", file.display())]);
        let kafka = connector.spec.kafka.as_ref().map(|cluster| Connection::new(cluster, &connector.spec.hash()));
        kafka.iter().try_for_each(Connection::check_properties).map_err(|stall| bad_input(&stall.message))?;
        let Destination { sink, transactions } =
            weirgate_connectors::destination(connector, kafka.as_ref()).map_err(|stall| bad_input(&stall.message))?;
        let is_transactional = transactions.is_some();
        let source: Arc<dyn Reader> = match &connector.spec.source {
            Source::Kafka(source) => {
                let kafka = kafka.clone().ok_or_else(|| bad_input("kafka: source.kafka needs a cluster"))?;
                Arc::new(KafkaSource::new(connector, source, kafka, transactions.clone(), options, monitor.clone()))
            }
            Source::ConnectPlugin(plugin) => {
                Arc::new(PluginSource::new(connector, plugin, kafka.clone(), options, monitor.clone()))
            }
        };
        let dead_letters = kafka.as_ref().and_then(|kafka| KafkaDeadLetters::new(connector, kafka, transactions));
        let dead_letters = dead_letters.map(|letters| Box::new(letters) as Box<dyn DeadLetters>);
        let (schemas, spec) = (Arc::new(SchemaSources::new(&connector.spec)), connector.spec.clone());
        Ok(Self { memory, monitor, source, sink, is_transactional, dead_letters, schemas, spec })
    }

    pub fn formats(&self) -> Formats {
        Formats::new(&self.spec, self.schemas.clone())
    }

    pub fn transform(&self, watch: Watch) -> Result<Box<dyn Transform>, Failure> {
        let (spec, mut memory) = (&self.spec, self.memory);
        if let Some(parse) = spec.parse() {
            // Each thread has jq workers of its own.
            memory.worker = memory.worker.min(memory.limit / 4 / parse.workers() as usize);
        }
        let pipeline = Pipeline::new(spec, self.formats(), memory);
        let mut pipeline = pipeline.map_err(|bad| Failure::BadInput(vec![bad.to_string()]))?;
        if let Some(parse) = spec.parse() {
            pipeline.set_parser(spec, Box::new(ParseStep::new(spec, parse, Size(memory.limit as u64), watch)));
        }
        Ok(Box::new(pipeline))
    }

    /// Files are parsed on threads of their own. Other steps run on the source's.
    pub fn intake(&self) -> Result<(Intake, UnboundedReceiver<Event>), Failure> {
        let budget = &self.monitor.budget;
        let Some(parse) = self.spec.parse() else {
            return Ok(Intake::new(self.transform(Watch::default())?, budget.clone()));
        };
        let overtaking = weirgate_documents::overtaking(&self.spec, self.is_transactional);
        Intake::with_threads(parse.workers() as usize, |watch| self.transform(watch), overtaking, budget)
    }

    /// Tries every server and credential, and returns what is wrong.
    pub async fn preflight(&self) -> Vec<Stall> {
        let kafka = async {
            self.source.check().await?;
            match &self.dead_letters {
                Some(dead_letters) => dead_letters.check().await,
                None => Ok(()),
            }
        };
        let sink = async {
            let message = format!("the sink has not answered in {SINK_PATIENCE:?}; check its url and the network");
            timeout(SINK_PATIENCE, self.sink.check()).await.unwrap_or(Err(Stall::new(Reason::SinkTimeout, message)))
        };
        let (kafka, registry, files, sink) =
            tokio::join!(kafka, self.schemas.check(), weirgate_documents::check(&self.spec), sink);
        [kafka, registry, sink]
            .into_iter()
            .filter_map(Result::err)
            .chain(files)
            .chain(self.formats().check())
            .chain(extensions::missing_secrets(&self.spec))
            .collect()
    }
}

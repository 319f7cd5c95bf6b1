//! The source, sink and dead letters of one connector.

use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use tokio::time::timeout;

use weirgate_connectors::kafka::{Connection, KafkaDeadLetters, KafkaSource};
use weirgate_connectors::{Destination, SchemaSources};
use weirgate_crds::report::{Reason, Stall};
use weirgate_crds::spec::Source;
use weirgate_crds::{KafkaConnector, KafkaConnectorSpec};
use weirgate_engine::{Budget, DeadLetters, MemoryPlan, Monitor, Reader, Schemas, Sink, SourceOptions, Transform};
use weirgate_transform::{Formats, Pipeline};

use crate::Failure;

pub const DEFAULT_MEMORY_LIMIT: usize = 128 * 1024 * 1024;

const SINK_PATIENCE: Duration = Duration::from_secs(12);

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
        };
        let dead_letters = kafka.as_ref().and_then(|kafka| KafkaDeadLetters::new(connector, kafka, transactions));
        let dead_letters = dead_letters.map(|letters| Box::new(letters) as Box<dyn DeadLetters>);
        let (schemas, spec) = (Arc::new(SchemaSources::new(&connector.spec)), connector.spec.clone());
        Ok(Self { memory, monitor, source, sink, is_transactional, dead_letters, schemas, spec })
    }

    pub fn formats(&self) -> Formats {
        Formats::new(&self.spec, self.schemas.clone())
    }

    pub fn transform(&self) -> Result<Box<dyn Transform>, Failure> {
        let pipeline = Pipeline::new(&self.spec, self.formats(), self.memory);
        Ok(Box::new(pipeline.map_err(|bad| Failure::BadInput(vec![bad.to_string()]))?))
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
        let (kafka, registry, sink) = tokio::join!(kafka, self.schemas.check(), sink);
        [kafka, registry, sink].into_iter().filter_map(Result::err).chain(self.formats().check()).collect()
    }
}

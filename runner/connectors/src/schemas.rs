//! Where schemas come from: a registry, or what the spec names.

mod registry;

use std::rc::Rc;
use std::sync::OnceLock;
use std::sync::mpsc::{Receiver, Sender, channel};

use tokio::sync::mpsc::{UnboundedReceiver, UnboundedSender, unbounded_channel};
use weirgate_crds::KafkaConnectorSpec;
use weirgate_crds::report::Stall;
use weirgate_crds::spec::{Credential, HttpServer};
use weirgate_engine::{BoxFuture, SchemaAnswer, SchemaId, Schemas};

use registry::Registry;

type Request = (SchemaId, Sender<SchemaAnswer>);

pub struct SchemaSources {
    registry: Option<HttpServer>,
    /// To a thread that starts with the first request, so that any thread can wait for an answer.
    requests: OnceLock<UnboundedSender<Request>>,
}

impl SchemaSources {
    /// Makes no connection yet.
    pub fn new(spec: &KafkaConnectorSpec) -> Self {
        Self { registry: spec.schema_registry.clone(), requests: OnceLock::new() }
    }
}

impl Schemas for SchemaSources {
    fn check(&self) -> BoxFuture<'_, Result<(), Stall>> {
        Box::pin(async {
            match &self.registry {
                Some(server) => Registry::new(server).check().await,
                None => Ok(()),
            }
        })
    }

    fn request(&self, id: SchemaId) -> Receiver<SchemaAnswer> {
        let (reply, answer) = channel();
        if let Some(server) = &self.registry {
            let requests = self.requests.get_or_init(|| {
                let (server, (requests, inbox)) = (server.clone(), unbounded_channel());
                std::thread::spawn(move || serve(&server, inbox));
                requests
            });
            // A request that is lost shows as an answer that never comes.
            let _ = requests.send((id, reply));
        }
        answer
    }

    fn read(&self, source: &Credential) -> Result<String, Stall> {
        crate::credential::read(source)
    }
}

fn serve(server: &HttpServer, mut inbox: UnboundedReceiver<Request>) {
    let runtime = match tokio::runtime::Builder::new_current_thread().enable_all().build() {
        Ok(runtime) => runtime,
        Err(error) => return tracing::error!("cannot start the schema registry's client: {error}"),
    };
    let registry = Rc::new(Registry::new(server));
    tokio::task::LocalSet::new().block_on(&runtime, async {
        while let Some((id, reply)) = inbox.recv().await {
            let registry = registry.clone();
            tokio::task::spawn_local(async move { reply.send(registry.fetch(id).await).is_ok() });
        }
    });
}

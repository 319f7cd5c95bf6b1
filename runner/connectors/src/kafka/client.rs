//! Makes Kafka clients from a cluster's spec, and explains their errors.

use std::collections::VecDeque;
use std::ops::Deref;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use rdkafka::admin::AdminClient;
use rdkafka::client::NativeClient;
use rdkafka::config::{FromClientConfigAndContext, RDKafkaLogLevel};
use rdkafka::consumer::{BaseConsumer, Consumer, ConsumerContext, RebalanceProtocol};
use rdkafka::error::KafkaError;
use rdkafka::producer::{BaseProducer, DeliveryResult, Producer, ProducerContext};
use rdkafka::types::{RDKafkaErrorCode as Code, RDKafkaRespErr};
use rdkafka::{ClientConfig, ClientContext, TopicPartitionList};
use weirgate_crds::report::{Reason, Stall};
use weirgate_crds::spec::{KafkaCluster, Mechanism, property_text};

use super::sys::{Fault, Inbox};
use super::tokens::{Native, Supply, Tokens};
use super::{PartitionKey, lock};
use crate::credential::{read, read_optional};

/// For any one question to a broker.
pub const TIMEOUT: Duration = Duration::from_secs(5);

/// Where ours differ from librdkafka's. A spec's properties may override them.
const DEFAULTS: &[(&str, &str)] = &[
    ("socket.keepalive.enable", "true"),
    ("reconnect.backoff.max.ms", "2000"),
    ("session.timeout.ms", "15000"),
    ("heartbeat.interval.ms", "1000"),
    // The group's leader finds added partitions this way.
    ("topic.metadata.refresh.interval.ms", "10000"),
    ("enable.metrics.push", "false"),
];

/// Its clones share one token.
#[derive(Clone)]
pub struct Connection {
    spec: KafkaCluster,
    /// Where the cluster stands in the spec.
    field: &'static str,
    client_id: String,
    tokens: Option<Arc<Tokens>>,
}

/// A client, with the credentials that it was made from.
pub struct Client<T = BaseConsumer<Context>> {
    /// Dropped first, so that the slow close of `inner` never happens under the tokens' lock.
    _tokens: Option<Supply>,
    inner: Arc<T>,
    context: Context,
    security: Security,
}

/// Properties that hold secrets, so no `Debug`.
#[derive(PartialEq)]
struct Security {
    properties: Vec<(&'static str, String)>,
    token_logins: Option<u64>,
}

impl Connection {
    /// `spec_hash` ends the `client.id`, which is how runners of one spec know each other.
    pub fn new(spec: &KafkaCluster, spec_hash: &str) -> Self {
        let prefix = spec.properties.get("client.id").map_or_else(|| "weirgate".to_owned(), property_text);
        let tokens = spec.sasl.as_ref().and_then(Tokens::new);
        Self { spec: spec.clone(), field: "kafka", client_id: format!("{prefix}-{spec_hash}"), tokens }
    }

    pub fn named(self, field: &'static str) -> Self {
        Self { field, ..self }
    }

    pub fn client_id(&self) -> &str {
        &self.client_id
    }

    pub fn number(&self, property: &str) -> Option<usize> {
        property_text(self.spec.properties.get(property)?).parse().ok()
    }

    /// `role` holds the properties that this kind of client needs, whatever the spec says.
    pub fn open<T: FromClientConfigAndContext<Context> + Native>(
        &self,
        role: &[(&str, &str)],
    ) -> Result<Client<T>, Stall> {
        let security = self.security()?;
        let mut config = self.config();
        // Only roles that fetch set this. librdkafka would refuse a small one in all the others.
        config.remove("fetch.max.bytes");
        let secure = security.properties.iter().map(|(name, value)| (*name, value.as_str()));
        for (name, value) in secure.chain(role.iter().copied()) {
            config.set(name, value);
        }
        let context = Context::default();
        let inner: Arc<T> =
            Arc::new(config.create_with_context(context.clone()).map_err(|error| refusal(self.field, error))?);
        let _tokens = self.tokens.as_ref().map(|tokens| tokens.supply(inner.clone()));
        Ok(Client { _tokens, inner, context, security })
    }

    /// Why no new connection can sign in, if that is for want of a token.
    pub fn lack_of_token(&self) -> Option<Stall> {
        self.tokens.as_ref()?.lack()
    }

    /// Whether a credential now reads differently. One that cannot be read changes nothing.
    pub fn has_outdated<T>(&self, client: &Client<T>) -> bool {
        self.security().is_ok_and(|security| security != client.security)
    }

    /// Has librdkafka look over the spec's properties, with no client made.
    pub fn check_properties(&self) -> Result<(), Stall> {
        self.config().create_native_config().map(drop).map_err(|error| refusal(self.field, error))
    }

    /// The same for a producer. Some contradictions show only in a client, which is given no broker.
    pub fn check_producer(&self, role: &[(&str, &str)]) -> Result<(), Stall> {
        self.check_properties()?;
        let mut config = self.config();
        config.remove("bootstrap.servers").remove("fetch.max.bytes");
        config.extend(role.iter().map(|(name, value)| (name.to_string(), value.to_string())));
        let producer = config.create_with_context::<_, BaseProducer<Context>>(Context::default());
        producer.map(close_in_background).map_err(|error| refusal("sink.kafka", error))
    }

    fn config(&self) -> ClientConfig {
        let mut config = ClientConfig::new();
        config.extend(DEFAULTS.iter().map(|(name, value)| (name.to_string(), value.to_string())));
        if let Some(poll_interval) = self.number("max.poll.interval.ms").filter(|interval| *interval < 15_000) {
            // librdkafka refuses a session that is longer.
            config.set("session.timeout.ms", poll_interval.to_string());
        }
        config.extend(self.spec.properties.iter().map(|(name, value)| (name.clone(), property_text(value))));
        config.set("bootstrap.servers", &self.spec.bootstrap_servers).set("client.id", &self.client_id);
        config.set_log_level(RDKafkaLogLevel::Warning);
        config
    }

    fn security(&self) -> Result<Security, Stall> {
        let KafkaCluster { tls, sasl, .. } = &self.spec;
        let protocol = match (sasl.is_some(), tls.is_some()) {
            (false, false) => "plaintext",
            (false, true) => "ssl",
            (true, false) => "sasl_plaintext",
            (true, true) => "sasl_ssl",
        };
        let mut properties = vec![("security.protocol", protocol.to_owned())];
        if let Some(tls) = tls {
            properties.push(("ssl.endpoint.identification.algorithm", "https".to_owned()));
            for (name, pem) in
                [("ssl.ca.pem", &tls.ca), ("ssl.certificate.pem", &tls.certificate), ("ssl.key.pem", &tls.key)]
            {
                properties.extend(read_optional(pem.as_ref())?.map(|pem| (name, pem)));
            }
            properties.extend(tls.ca.is_none().then(|| ("ssl.ca.location", "probe".to_owned())));
        }
        if let Some(sasl) = sasl {
            let mechanism = match sasl.mechanism {
                Mechanism::Plain => "PLAIN",
                Mechanism::ScramSha256 => "SCRAM-SHA-256",
                Mechanism::ScramSha512 => "SCRAM-SHA-512",
                Mechanism::OAuthBearer | Mechanism::AwsMskIam => "OAUTHBEARER",
            };
            properties.push(("sasl.mechanism", mechanism.to_owned()));
            if let Some((username, password)) = sasl.username.as_ref().zip(sasl.password.as_ref()) {
                properties.extend([("sasl.username", read(username)?), ("sasl.password", read(password)?)]);
            }
        }
        Ok(Security { properties, token_logins: self.tokens.as_deref().map(Tokens::logins) })
    }

    /// A call that merely timed out is explained by what the client last heard from the network.
    pub fn explain(&self, doing: &str, fault: Fault, context: &Context) -> Stall {
        let is_specific = reason_for(&fault) != Reason::KafkaUnreachable;
        let fault = context.recent_fault().filter(|_| !is_specific).unwrap_or(fault);
        let reason = reason_for(&fault);
        if let Some(tokens) = &self.tokens {
            match (reason, tokens.lack()) {
                (Reason::KafkaUnreachable | Reason::KafkaAuthenticationFailed, Some(lack)) => return lack,
                (Reason::KafkaAuthenticationFailed, None) => tokens.note_refusal(),
                _ => {}
            }
        }
        let advice = match reason {
            Reason::KafkaTlsFailed => "check kafka.tls, and that the port is one for TLS",
            Reason::KafkaAuthenticationFailed => "check kafka.sasl",
            Reason::KafkaAccessDenied => "grant this user the access in Kafka's ACLs",
            _ if fault.code == Code::InvalidTopic => {
                "a name may not differ from another topic's only in dots and underscores"
            }
            Reason::TopicMissing => "create the topic, or correct its name",
            _ if fault.code == Code::InvalidTransactionTimeout => {
                "keep transaction.timeout.ms within the brokers' transaction.max.timeout.ms"
            }
            _ if self.spec.tls.is_none() => {
                "check that kafka.bootstrapServers names Kafka's brokers, and whether they need kafka.tls"
            }
            _ => "check kafka.bootstrapServers and the brokers",
        };
        let advice = advice.replace("kafka.", &format!("{}.", self.field));
        Stall::new(reason, format!("cannot {doing} at {}: {}; {advice}", self.spec.bootstrap_servers, fault.text))
    }
}

/// The crate's own messages quote the value, which may be a password.
fn refusal(field: &str, error: KafkaError) -> Stall {
    match error {
        KafkaError::ClientConfig(_, cause, name, _) => {
            Stall::new(Reason::KafkaSettingInvalid, format!("{field}.properties: {name}: {cause}"))
        }
        KafkaError::ClientCreation(cause) if cause.contains("ssl.") || cause.contains("sasl.") => {
            Stall::new(Reason::CredentialInvalid, format!("{field}.tls or {field}.sasl cannot be used: {cause}"))
        }
        KafkaError::ClientCreation(cause) => {
            Stall::new(Reason::KafkaSettingInvalid, format!("{field}.properties: {cause}"))
        }
        _ => Stall::new(Reason::CredentialInvalid, "a Kafka credential or property holds a NUL character; remove it"),
    }
}

fn reason_for(fault: &Fault) -> Reason {
    match fault.code {
        Code::SSL => Reason::KafkaTlsFailed,
        Code::Authentication | Code::SaslAuthenticationFailed => Reason::KafkaAuthenticationFailed,
        Code::TopicAuthorizationFailed
        | Code::GroupAuthorizationFailed
        | Code::ClusterAuthorizationFailed
        | Code::TransactionalIdAuthorizationFailed => Reason::KafkaAccessDenied,
        Code::UnknownTopicOrPartition | Code::UnknownTopic | Code::InvalidTopic => Reason::TopicMissing,
        Code::InvalidTransactionTimeout => Reason::KafkaSettingInvalid,
        // Under TLS 1.3 a refused client certificate shows only after the handshake.
        _ if fault.text.contains("SSL alert") || fault.text.contains("SSL handshake") => Reason::KafkaTlsFailed,
        _ => Reason::KafkaUnreachable,
    }
}

impl From<KafkaError> for Fault {
    fn from(error: KafkaError) -> Self {
        match &error {
            KafkaError::Transaction(cause) => Self { code: cause.code(), text: cause.string() },
            _ => error
                .rdkafka_error_code()
                .map_or_else(|| Self { code: Code::Fail, text: error.to_string() }, Self::from),
        }
    }
}

impl<T> Client<T> {
    pub fn context(&self) -> &Context {
        &self.context
    }
}

impl<T> Deref for Client<T> {
    type Target = T;

    fn deref(&self) -> &T {
        &self.inner
    }
}

impl Native for BaseConsumer<Context> {
    fn native_client(&self) -> &NativeClient {
        self.client().native_client()
    }
}

impl Native for BaseProducer<Context> {
    fn native_client(&self) -> &NativeClient {
        self.client().native_client()
    }
}

impl Native for AdminClient<Context> {
    fn native_client(&self) -> &NativeClient {
        self.inner().native_client()
    }
}

impl Client {
    pub fn native(&self) -> &NativeClient {
        self.inner.native_client()
    }

    /// Closes it on a thread of its own, once all other holders have let go.
    pub fn close(self: Arc<Self>) {
        const PAUSE: Duration = Duration::from_millis(5);
        std::thread::spawn(move || {
            while Arc::strong_count(&self) > 1 {
                std::thread::sleep(PAUSE);
            }
            if self.close_queue().is_ok() {
                while !self.closed() {
                    self.poll(PAUSE);
                }
            }
            // A record left in the queue holds on to its broker, whose thread the close would wait for without end.
            Inbox::of(self.native()).into_iter().for_each(|inbox| while inbox.poll(PAUSE).is_some() {});
        });
    }

    /// Hands waiting errors and rebalances to the context. Only for a client that is not fetching.
    pub fn serve_events(&self) {
        // A poll returns nothing for a log line too, and any number of those go ahead of errors.
        while self.poll(Duration::ZERO).is_some() || self.context.0.has_logged.swap(false, Ordering::Relaxed) {}
    }
}

/// Closing a client waits for its threads, for long when brokers are away.
pub fn close_in_background(client: impl Send + 'static) {
    std::thread::spawn(move || drop(client));
}

/// Keeps what librdkafka tells by callback, for the client's owner to pick up.
#[derive(Clone, Default)]
pub struct Context(Arc<Heard>);

#[derive(Default)]
struct Heard {
    fault: Mutex<Option<(Instant, Fault)>>,
    rebalances: Mutex<VecDeque<Rebalance>>,
    leaving: AtomicBool,
    has_logged: AtomicBool,
}

pub enum Rebalance {
    Assigned(Vec<PartitionKey>),
    /// The group waits until this is answered with `incremental_unassign`.
    Revoked(Vec<PartitionKey>),
}

impl Context {
    /// librdkafka repeats an unchanged error only every 30 s.
    const REMEMBER_FAULT_FOR: Duration = Duration::from_secs(45);

    pub fn note(&self, fault: Fault) {
        tracing::debug!("Kafka client: {}", fault.text);
        let is_vague = |fault: &Fault| reason_for(fault) == Reason::KafkaUnreachable;
        let hides_better = is_vague(&fault) && self.recent_fault().is_some_and(|last| !is_vague(&last));
        if !hides_better && !matches!(fault.code, Code::AllBrokersDown | Code::PartitionEOF) {
            *lock(&self.0.fault) = Some((Instant::now(), fault));
        }
    }

    pub fn recent_fault(&self) -> Option<Fault> {
        lock(&self.0.fault).clone().filter(|(at, _)| at.elapsed() < Self::REMEMBER_FAULT_FOR).map(|(_, fault)| fault)
    }

    pub fn forget_fault(&self) {
        *lock(&self.0.fault) = None;
    }

    pub fn next_rebalance(&self) -> Option<Rebalance> {
        lock(&self.0.rebalances).pop_front()
    }

    /// From now on nobody picks up revokes, so they are answered at once.
    pub fn start_leaving(&self) {
        self.0.leaving.store(true, Ordering::Relaxed);
    }
}

impl ClientContext for Context {
    fn log(&self, _: RDKafkaLogLevel, facility: &str, message: &str) {
        self.0.has_logged.store(true, Ordering::Relaxed);
        tracing::debug!(facility, "Kafka client: {message}");
    }

    fn error(&self, error: KafkaError, reason: &str) {
        self.note(Fault { text: reason.to_owned(), ..error.into() });
    }
}

impl ProducerContext for Context {
    type DeliveryOpaque = usize;

    /// Reports are taken from the queue by `Link`. Only a client that is closing comes here.
    fn delivery(&self, _: &DeliveryResult<'_>, _: usize) {}
}

impl ConsumerContext for Context {
    /// The group's member fetches nothing itself, so it answers with empty lists. See `Fetcher`.
    fn rebalance(&self, member: &BaseConsumer<Self>, kind: RDKafkaRespErr, partitions: &mut TopicPartitionList) {
        let keys = partitions.elements().iter().map(|element| (element.topic().into(), element.partition())).collect();
        let nothing = TopicPartitionList::new();
        let is_eager = matches!(member.rebalance_protocol(), RebalanceProtocol::Eager);
        let answered = if kind == RDKafkaRespErr::RD_KAFKA_RESP_ERR__ASSIGN_PARTITIONS {
            lock(&self.0.rebalances).push_back(Rebalance::Assigned(keys));
            if is_eager { member.assign(&nothing) } else { member.incremental_assign(&nothing) }
        } else if self.0.leaving.load(Ordering::Relaxed) {
            if is_eager { member.unassign() } else { member.incremental_unassign(&nothing) }
        } else {
            lock(&self.0.rebalances).push_back(Rebalance::Revoked(keys));
            Ok(())
        };
        answered.unwrap_or_else(|error| self.note(error.into()));
    }
}

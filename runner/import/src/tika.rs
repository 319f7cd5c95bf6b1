//! Tika's pipes, from Kafka through the file system to Kafka.

use serde_json::{Value, json};

use crate::draft::Draft;
use crate::keys::Fate::{Becomes, Differs, Field, NoEffect, Only, Property};
use crate::keys::{RETRIES, TUNING, Table};
use crate::read::Tree;
use crate::settings::{Settings, members};

const PRODUCER: &str = "sink.kafka.properties";
const NO_JAVA: &str = "a runner loads no Java class";

pub const ITERATOR_KEYS: Table = &[
    ("topic bootstrapServers groupId autoOffsetReset", Becomes("`kafka` and `source.kafka`")),
    ("fetcherId emitterId", Becomes("the choice of the fetcher and the emitter")),
    ("drainIdleMs emitMax", Becomes("`until.idle` and `until.maxRecords`")),
    ("keySerializer valueSerializer", Only("org.apache.kafka.common.serialization.StringDeserializer", NO_JAVA)),
    ("pollDelayMs assignmentTimeoutMs groupInitialRebalanceDelayMs", NoEffect("a runner waits for its partitions")),
];

pub const EMITTER_KEYS: Table = &[
    ("topic", Field("sink.kafka.topic")),
    ("bootstrapServers", Becomes("`sink.kafka.cluster`, if it is not the iterator's")),
    ("transactionalId", Becomes("`sink.kafka.exactlyOnce`")),
    ("compressionType", Property(PRODUCER, "compression.type")),
    ("maxRequestSize", Property(PRODUCER, "message.max.bytes")),
    ("clientId", Property(PRODUCER, "client.id")),
    ("acks enableIdempotence", NoEffect("writes are idempotent, and wait for all replicas")),
    ("retries retryBackoffMs requestTimeoutMs deliveryTimeoutMs transactionTimeoutMs maxBlockMs", RETRIES),
    ("lingerMs batchSize bufferMemory connectionsMaxIdleMs maxInFlightRequestsPerConnection metadataMaxAgeMs", TUNING),
    ("keySerializer valueSerializer", Only("org.apache.kafka.common.serialization.StringSerializer", NO_JAVA)),
    ("interceptorClasses", Differs(NO_JAVA)),
];

pub const KEYS: Table = &[
    ("fetchers.*", Becomes("`fetch`, from the `basePath` and `extractFileSystemMetadata` of `file-system-fetcher`")),
    (
        "content-handler-factory.*",
        Becomes("`parse`, from `writeLimit` and `throwOnWriteLimitReached`. `type` must be `TEXT`"),
    ),
    ("pipes.parseMode pipes.onParseException pipes.numClients", Becomes("`mode`, `onParseException` and `workers`")),
    ("parse-context.timeout-limits.totalTaskTimeoutMillis", Becomes("`parse.timeout`")),
    ("emitters.*", Becomes("`sink.kafka`")),
    ("pipes.* parse-context.timeout-limits.* plugin-roots", NoEffect("the runner manages its own workers")),
    (
        "parsers* detectors* metadata-filters* parse-context.*",
        Differs("the runner has its own parsers; use steps for filters, and parse.tika for a Tika server"),
    ),
];

pub fn draft(config: &Tree) -> Draft {
    let settings = Settings::of(&config.origin, &config.value, &[]);
    let iterator = settings.under("pipes-iterator.kafka-pipes-iterator.");
    let mut draft = Draft::new(&config.origin, &iterator.text("groupId").unwrap_or("tika".to_owned()));
    let component = |block: &str, id: &str, kind: &str| {
        let only = members(&config.value[block]).next().map(|(name, _)| name.clone());
        settings.under(&format!("{block}.{}.{kind}.", iterator.text(id).or(only).unwrap_or_default()))
    };
    let fetcher = component("fetchers", "fetcherId", "file-system-fetcher");
    let emitter = component("emitters", "emitterId", "kafka-emitter");
    let parts = [
        (&iterator, "topic", "pipes-iterator", "kafka-pipes-iterator"),
        (&fetcher, "basePath", "fetchers", "file-system-fetcher"),
        (&emitter, "topic", "emitters", "kafka-emitter"),
    ];
    let missing: Vec<_> = parts.iter().filter(|(part, key, ..)| !part.has(key)).collect();
    for (_, key, block, kind) in &missing {
        draft.refuse(*block, format!("a whole pipeline is needed; add a {kind} with its {key}"));
    }
    if missing.is_empty() {
        source(&mut draft, &iterator);
        steps(&mut draft, &settings, &fetcher);
        sink(&mut draft, &emitter);
        draft.settle(&settings, KEYS);
    }
    draft
}

fn source(draft: &mut Draft, iterator: &Settings) {
    let [servers, topic] = ["bootstrapServers", "topic"].map(|key| draft.required(iterator, key));
    let start = Some(draft.choice(iterator, "autoOffsetReset", &["earliest", "latest"])).filter(|it| *it == "latest");
    draft.set("kafka.bootstrapServers", servers);
    let group = iterator.text("groupId");
    draft.set("source.kafka", json!({"topics": [topic], "groupId": group, "startFrom": start, "valueFormat": "bytes"}));
    let idle = format!("{}ms", draft.number(iterator, "drainIdleMs").unwrap_or(1000));
    let most = draft.number(iterator, "emitMax").filter(|most| *most >= 0);
    draft.set("until", json!({"idle": idle, "maxRecords": most}));
    draft.note("like Tika's, the run ends when the topic is quiet; remove until to keep it going");
    draft.settle(iterator, ITERATOR_KEYS);
}

fn steps(draft: &mut Draft, settings: &Settings, fetcher: &Settings) {
    let with_times = draft.flag(fetcher, "extractFileSystemMetadata", false).then_some(true);
    draft.step(json!({"fetch": {"basePath": fetcher.text("basePath"), "fileSystemMetadata": with_times}}));
    draft.note("in Kubernetes, put basePath on one of pod.volumes");
    draft.settle(fetcher, &[("allowAbsolutePaths", NoEffect("a file must lie within basePath"))]);

    let handler = settings.under("content-handler-factory.basic-content-handler-factory.");
    if !handler.text("type").is_some_and(|kind| kind.eq_ignore_ascii_case("text")) {
        draft.differs("content-handler-factory", "content is always plain text; set its type to TEXT");
    }
    let unless_usual = |word: &str, usual: &str| if word == usual { Value::Null } else { word.into() };
    let timeout = draft.number(settings, "parse-context.timeout-limits.totalTaskTimeoutMillis");
    let parse = json!({
        "mode": unless_usual(draft.choice(settings, "pipes.parseMode", &["rmeta", "concatenate"]), "rmeta"),
        "onParseException": unless_usual(draft.choice(settings, "pipes.onParseException", &["emit", "skip"]), "emit"),
        "workers": draft.number(settings, "pipes.numClients"),
        "writeLimit": draft.number(&handler, "writeLimit").filter(|limit| *limit >= 0),
        "throwOnWriteLimitReached": (!draft.flag(&handler, "throwOnWriteLimitReached", true)).then_some(false),
        "timeout": timeout.map(|milliseconds| format!("{milliseconds}ms")),
    });
    draft.step(json!({"parse": parse}));
    draft.note("a missing file halts its partition, where Tika went on; to go on, set onRecordError");
    draft.settle(&handler, &[]);
}

fn sink(draft: &mut Draft, emitter: &Settings) {
    let servers = draft.required(emitter, "bootstrapServers");
    if draft.spec["kafka"]["bootstrapServers"] != servers {
        draft.set("sink.kafka.cluster.bootstrapServers", servers);
    }
    draft.set("sink.kafka.exactlyOnce", emitter.get("transactionalId").map(|_| true));
    draft.settle(emitter, EMITTER_KEYS);
}

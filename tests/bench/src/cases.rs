//! What is measured. A new case is a new row of a table in [`TABLES`].

use std::time::Duration;

use crate::backlog::Backlog;
use crate::destination::Kind;
use crate::encoded;
use crate::program::Program;
use crate::snapshot;
use crate::values::{self, Values};

/// One program's task. Cases that have the same work share its runs.
///
/// The lines of YAML may hold `{url}`, `{index}`, `{copy}` (the destination's topic), `{kafka}`,
/// `{tls}` and `{config}` (the folder `tests/bench/config`).
#[derive(Clone, Copy, PartialEq)]
pub struct Work {
    pub program: Program,
    pub backlog: Backlog,
    pub destination: Kind,
    pub replicas: usize,
    /// To the broker and to the destination.
    pub tls: bool,
    /// One more line of Weirgate's `spec.source.kafka`, such as `valueFormat: string`.
    pub source: &'static str,
    /// The line under `spec.sink`.
    pub sink: &'static str,
    /// One more line of `spec`, such as `id: {from: none}`.
    pub spec: &'static str,
}

pub struct Case {
    pub name: &'static str,
    pub title: &'static str,
    pub work: Work,
    /// What the work is held against.
    pub peer: Option<Work>,
    pub goal: &'static str,
}

/// Cases that are shown together, and that one name selects.
pub struct Table {
    pub name: &'static str,
    pub cases: &'static [Case],
}

pub const TABLES: &[Table] = &[
    Table { name: "peers", cases: PEERS },
    Table { name: "features", cases: FEATURES },
    Table { name: "shapes", cases: SHAPES },
    Table { name: "kafka-shapes", cases: KAFKA_SHAPES },
];

/// The batches are those of librdkafka's producer with its default limit.
pub const EVENTS: Backlog =
    Backlog { values: values::EVENTS, records: 4_000_000, partitions: 6, compression: "lz4", batch_bytes: 1_000_000 };
/// For work that is many times slower than the plain path.
pub const FEW_EVENTS: Backlog = Backlog { records: 600_000, ..EVENTS };

/// JSON events to a bulk endpoint that accepts everything, with default settings.
pub const PLAIN: Work = Work {
    program: Program::Weirgate,
    backlog: EVENTS,
    destination: Kind::AcceptAll { latency: Duration::ZERO },
    replicas: 1,
    tls: false,
    source: "",
    sink: r#"elasticsearch: {url: "{url}", index: "{index}", {tls}}"#,
    spec: "",
};

/// An exact copy of the events to another topic.
pub const COPY: Work =
    Work { destination: Kind::Kafka, source: "valueFormat: bytes", sink: r#"kafka: {topic: "{copy}"}"#, ..PLAIN };

const SNAPSHOT: Work = Work { backlog: snapshot::TABLE, ..COPY };

const ELASTICSEARCH: Work = Work { backlog: FEW_EVENTS, destination: Kind::Elasticsearch, ..PLAIN };

const PEERS: &[Case] = &[
    Case {
        name: "rsyslog",
        title: "Kafka to a bulk endpoint",
        work: PLAIN,
        peer: Some(Work { program: Program::Rsyslog, ..PLAIN }),
        goal: "4x per CPU-second, 2.5x the rate, 64 MiB",
    },
    Case {
        name: "connect",
        title: "Kafka to a bulk endpoint",
        work: PLAIN,
        peer: Some(Work { program: Program::ConnectSink, ..PLAIN }),
        goal: "8x per CPU-second",
    },
    Case {
        name: "mirror-maker",
        title: "Kafka to Kafka",
        work: COPY,
        peer: Some(Work { program: Program::MirrorMaker, ..COPY }),
        goal: "2x the rate, 0.1x the memory",
    },
    Case {
        name: "debezium",
        title: "A Debezium snapshot to Kafka",
        work: SNAPSHOT,
        peer: Some(Work { program: Program::ConnectSource, ..SNAPSHOT }),
        goal: "1.2x the rate, 0.33x the memory",
    },
    Case {
        name: "elasticsearch",
        title: "Kafka to Elasticsearch",
        work: ELASTICSEARCH,
        peer: Some(Work { program: Program::Replay, ..ELASTICSEARCH }),
        goal: "0.95x the rate",
    },
];

const AVRO: Work = Work {
    backlog: Backlog { values: encoded::AVRO, ..EVENTS },
    source: r#"valueFormat: avro
      valueSchema: {definition: {file: "{config}/event.avsc"}, framing: confluent}"#,
    ..PLAIN
};
const PROTOBUF: Work = Work {
    backlog: Backlog { values: encoded::PROTOBUF, ..EVENTS },
    source: r#"valueFormat: protobuf
      valueSchema: {definition: {file: "{config}/event.proto"}, framing: confluent}"#,
    ..PLAIN
};

const FEATURES: &[Case] = &[
    against_plain("key-ids", "Ids from keys, in order", Work { spec: "id: {from: key}", ..PLAIN }, "0.8x"),
    against_plain(
        "field-ids",
        "Ids from a field, in order",
        Work { spec: "id: {from: field, field: trace_id}", ..PLAIN },
        "0.8x",
    ),
    against_plain("avro", "From Avro", AVRO, "0.4x"),
    against_plain("protobuf", "From Protobuf", PROTOBUF, "0.4x"),
    against_plain(
        "solr",
        "To Solr's API",
        Work { sink: r#"solr: {url: "{url}", collection: "{index}"}"#, ..PLAIN },
        "0.9x",
    ),
    against_plain("http", "JSON lines over HTTP", Work { sink: r#"http: {url: "{url}/lines"}"#, ..PLAIN }, "0.9x"),
    against_plain("steps", "Three declarative steps", Work { spec: THREE_STEPS, ..PLAIN }, "0.5x"),
    against_plain("jq", "A small jq filter", Work { spec: SMALL_FILTER, ..PLAIN }, "0.2x"),
    Case {
        name: "exactly-once",
        title: "Kafka to Kafka, exactly once",
        work: Work { sink: r#"kafka: {topic: "{copy}", exactlyOnce: true}"#, ..COPY },
        peer: Some(COPY),
        goal: "0.85x",
    },
];

const THREE_STEPS: &str = "steps: [{rename: {host: hostname}}, {remove: [client_ip]}, {set: {http.version: 2}}]";
const SMALL_FILTER: &str = "steps: [{jq: '.seconds = .duration_ms / 1000 | .failed = (.http.status >= 500)'}]";

const fn against_plain(name: &'static str, title: &'static str, work: Work, goal: &'static str) -> Case {
    Case { name, title, work, peer: Some(PLAIN), goal }
}

const SHAPE: Backlog = Backlog { records: 2_500_000, ..EVENTS };
const SMALL: Backlog = sized(values::SMALL, 5_000_000);
const LARGE: Backlog = sized(values::LARGE, 400_000);
const HUGE: Backlog = sized(values::HUGE, 1500);
const ONE_PARTITION: Backlog = Backlog { partitions: 1, ..SHAPE };
/// A producer's records for so many partitions make smaller batches.
const MANY_PARTITIONS: Backlog = Backlog { partitions: 200, batch_bytes: 64 << 10, ..SHAPE };
/// The default of Java's producer.
const SMALL_BATCHES: Backlog = Backlog { batch_bytes: 16 << 10, ..SHAPE };
const ZSTD: Backlog = Backlog { compression: "zstd", ..SHAPE };
const UNCOMPRESSED: Backlog = Backlog { compression: "none", ..SHAPE };

const fn sized(values: Values, records: u64) -> Backlog {
    Backlog { values, records, ..EVENTS }
}

const SHAPES: &[Case] = &[
    shape("plain", "415 bytes, 6 partitions, lz4", PLAIN),
    shape("100-bytes", "Records of 100 bytes", Work { backlog: SMALL, ..PLAIN }),
    shape("4-kib", "Records of 4 KiB", Work { backlog: LARGE, ..PLAIN }),
    shape("1-mib", "Records of 1 MiB", Work { backlog: HUGE, ..PLAIN }),
    shape("1-partition", "1 partition", Work { backlog: ONE_PARTITION, ..PLAIN }),
    shape("200-partitions", "200 partitions", Work { backlog: MANY_PARTITIONS, ..PLAIN }),
    shape("small-batches", "Producer batches of 16 KiB", Work { backlog: SMALL_BATCHES, ..PLAIN }),
    shape("zstd", "zstd", Work { backlog: ZSTD, ..PLAIN }),
    shape("uncompressed", "No compression", Work { backlog: UNCOMPRESSED, ..PLAIN }),
    shape("tls", "TLS on both sides", Work { tls: true, ..PLAIN }),
    shape("not-ascii", "Text that is not ASCII", Work { backlog: sized(values::NOT_ASCII, SHAPE.records), ..PLAIN }),
    shape(
        "slow-sink",
        "A sink with 50 ms of latency",
        Work { backlog: FEW_EVENTS, destination: Kind::AcceptAll { latency: Duration::from_millis(50) }, ..PLAIN },
    ),
    shape("2-replicas", "2 replicas", Work { replicas: 2, ..PLAIN }),
    shape("4-replicas", "4 replicas", Work { replicas: 4, ..PLAIN }),
];

const KAFKA_SHAPES: &[Case] = &[
    shape("kafka", "415 bytes, 6 partitions, lz4", COPY),
    shape("kafka-100-bytes", "Records of 100 bytes", Work { backlog: SMALL, ..COPY }),
    shape("kafka-4-kib", "Records of 4 KiB", Work { backlog: LARGE, ..COPY }),
    shape("kafka-1-mib", "Records of 1 MiB", Work { backlog: HUGE, ..COPY }),
    shape("kafka-1-partition", "1 partition", Work { backlog: ONE_PARTITION, ..COPY }),
    shape("kafka-200-partitions", "200 partitions", Work { backlog: MANY_PARTITIONS, ..COPY }),
    shape("kafka-tls", "TLS on both sides", Work { tls: true, ..COPY }),
    shape("kafka-4-replicas", "4 replicas", Work { replicas: 4, ..COPY }),
];

const fn shape(name: &'static str, title: &'static str, work: Work) -> Case {
    Case { name, title, work, peer: None, goal: "" }
}

#[cfg(test)]
mod tests {
    use std::collections::HashSet;

    use super::*;

    #[test]
    fn each_name_selects_one_thing_and_each_topic_holds_one_backlog() {
        let cases = || TABLES.iter().flat_map(|table| table.cases);
        let names: Vec<_> = cases().map(|case| case.name).chain(TABLES.iter().map(|table| table.name)).collect();
        assert_eq!(names.iter().collect::<HashSet<_>>().len(), names.len());
        for (one, other) in cases().flat_map(|one| cases().map(move |other| (one.work.backlog, other.work.backlog))) {
            assert_eq!(one == other, one.topic() == other.topic());
        }
    }
}

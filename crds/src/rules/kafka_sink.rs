use super::{Rule, Spec, rule, rule_beyond_cel};
use crate::spec::{IdFrom, JAVA_PRODUCER_PROPERTIES, KafkaSink, KafkaSource, PRODUCER_PROPERTIES, SELF_FEEDING};
use crate::syntax::Piece;

const PROPERTIES: &str = "sink.kafka.properties";

pub(super) fn rules() -> Vec<Rule> {
    let cel = |holds: &str| format!("!has(self.sink.kafka) || [self.sink.kafka].all(k, {holds})");
    let mut rules = vec![
        rule(
            "sink.kafka",
            "there is no cluster to write to; set kafka or sink.kafka.cluster",
            &cel("has(self.kafka) || has(k.cluster)"),
            |spec| if_sink(spec, |sink| spec.kafka.is_some() || sink.cluster.is_some()),
        ),
        rule(
            "sink.kafka.exactlyOnce",
            "a transaction cannot span two clusters, and it must hold the offsets of source.kafka; remove sink.kafka.cluster, or exactlyOnce",
            &cel("!has(k.exactlyOnce) || !k.exactlyOnce || !has(k.cluster) && has(self.source.kafka)"),
            |spec| {
                if_sink(spec, |sink| !sink.exactly_once || (sink.cluster.is_none() && spec.source.kafka().is_some()))
            },
        ),
        rule(
            "id",
            "a Kafka record has a key and no id; remove id, and set the key in a step if it is to change",
            &cel("self.id.from in ['coordinates', 'none'] && !has(self.id.prefix)"),
            |spec| {
                if_sink(spec, |_| {
                    matches!(spec.id.from, IdFrom::Coordinates | IdFrom::None) && spec.id.prefix.is_none()
                })
            },
        ),
        rule_beyond_cel(
            "onRecordError.topic",
            "dead letters would be mixed with the output; name another topic than the sink's",
            |spec| {
                if_sink(spec, |sink| {
                    let dead = spec.on_record_error.topic.as_ref().filter(|_| is_one_cluster(spec, sink));
                    dead.is_none_or(|dead| sink.topic_template().as_fixed() != Some(&dead.0))
                })
            },
        ),
        rule_beyond_cel("sink.kafka.topic", SELF_FEEDING, |spec| {
            if_sink(spec, |sink| {
                !is_one_cluster(spec, sink) || !spec.source.kafka().is_some_and(|source| feeds(sink, source))
            })
        }),
        property_rule(
            PROPERTIES,
            &format!("only these properties may be set: {}", PRODUCER_PROPERTIES.join(", ")),
            |sink| {
                let is_explained = |name: &str| JAVA_PRODUCER_PROPERTIES.iter().any(|(java, _)| *java == name);
                sink.properties.keys().all(|name| PRODUCER_PROPERTIES.contains(&name.as_str()) || is_explained(name))
            },
        ),
        property_rule(
            "sink.kafka.properties.acks",
            "write all or 1; with 0 an offset would be committed before the broker has the record",
            |sink| sink.property("acks").is_none_or(|acks| ["all", "-1", "1"].contains(&acks.to_lowercase().as_str())),
        ),
        property_rule("sink.kafka.properties.enable.idempotence", "write \"true\" or \"false\"", |sink| {
            sink.property("enable.idempotence").is_none_or(|value| value.to_lowercase().parse::<bool>().is_ok())
        }),
        property_rule(
            PROPERTIES,
            "the producer is idempotent, which needs acks: all, retries above 0 and max.in.flight.requests.per.connection of at most 5; change those, or set enable.idempotence: \"false\"",
            |sink| {
                let is_contradicted = sink.number("acks") == Some(1)
                    || sink.number("retries") == Some(0)
                    || sink.number("max.in.flight.requests.per.connection") > Some(5);
                !sink.is_idempotent() || !is_contradicted
            },
        ),
        property_rule(PROPERTIES, "exactlyOnce needs an idempotent producer; remove enable.idempotence", |sink| {
            !sink.exactly_once || sink.is_idempotent()
        }),
        property_rule(
            PROPERTIES,
            "transactional.id and transaction.timeout.ms are for transactions; set exactlyOnce: true",
            |sink| sink.exactly_once || !sink.properties.keys().any(|name| name.starts_with("transaction")),
        ),
        property_rule(
            PROPERTIES,
            "these are whole numbers: linger.ms up to 60000, batch.size and message.max.bytes from 1, delivery.timeout.ms and transaction.timeout.ms from 1000",
            |sink| {
                let limits = [
                    ("linger.ms", 0..=60_000),
                    ("batch.size", 1..=1 << 30),
                    ("message.max.bytes", 1..=1 << 31),
                    ("delivery.timeout.ms", 1000..=1 << 31),
                    ("transaction.timeout.ms", 1000..=1 << 31),
                ];
                limits.iter().all(|(name, range)| {
                    sink.property(name).is_none() || sink.number(name).is_some_and(|number| range.contains(&number))
                })
            },
        ),
        property_rule(PROPERTIES, "delivery.timeout.ms is below linger.ms plus request.timeout.ms; raise it", |sink| {
            let needed = ["linger.ms", "request.timeout.ms"].into_iter().filter_map(|name| sink.number(name));
            sink.number("delivery.timeout.ms")
                .is_none_or(|timeout| timeout >= needed.fold(0, u64::saturating_add).max(1))
        }),
    ];
    rules.extend(JAVA_PRODUCER_PROPERTIES.iter().map(|(name, instead)| {
        property_rule(&format!("{PROPERTIES}.{name}"), instead, |sink| !sink.properties.contains_key(*name))
    }));
    rules
}

fn property_rule(field: &str, message: &str, holds: impl Fn(&KafkaSink) -> bool + 'static) -> Rule {
    rule_beyond_cel(field, message, move |spec| if_sink(spec, &holds))
}

fn if_sink(spec: &Spec, holds: impl Fn(&KafkaSink) -> bool) -> bool {
    spec.sink.kafka().is_none_or(holds)
}

/// As far as the spec tells. The preflight asks the brokers.
fn is_one_cluster(spec: &Spec, sink: &KafkaSink) -> bool {
    let (Some(home), Some(other)) = (&spec.kafka, &sink.cluster) else { return true };
    home.bootstrap_servers
        .split(',')
        .any(|broker| other.bootstrap_servers.split(',').any(|it| it.trim() == broker.trim()))
}

/// For a pattern, a few names that it is likely to match stand for all. The sink refuses the rest.
fn feeds(sink: &KafkaSink, source: &KafkaSource) -> bool {
    let template = sink.topic_template();
    let stem = source
        .topic_pattern
        .iter()
        .map(|pattern| pattern.to_string().replace(".*", "").replace(".+", "").replace('\\', ""));
    let mut read =
        source.topics.iter().map(|topic| topic.0.clone()).chain(stem.flat_map(|stem| [format!("{stem}x"), stem]));
    let comes_back =
        |topic: String| source.reads(&topic) && template.for_topic(&topic).is_some_and(|it| source.reads(&it));
    match template.as_fixed() {
        Some(fixed) => source.reads(fixed),
        // A letter's `{topic}` is the one that it first came from.
        None => !source.redrive && (template.pieces() == [Piece::Topic] || read.any(comes_back)),
    }
}

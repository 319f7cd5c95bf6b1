//! Rules that span several fields. Each stands once, with both of its tests: CEL for the API
//! server, and Rust for files that never reach one.

use crate::spec::{
    ALLOWED_PROPERTIES, Auth, Aws, ElasticsearchSink, IdFrom, KafkaConnectorSpec as Spec, KafkaSource, Mechanism,
    OnTombstone, Sasl, Sink, Source, Tls, WriteMethod,
};

pub struct Rule {
    /// The field to blame, below `spec`.
    pub field: &'static str,
    pub message: String,
    /// With `spec` as `self`. `None` where CEL cannot say it; the operator then reports it.
    pub cel: Option<String>,
    holds: fn(&Spec) -> bool,
}

pub fn broken_by(spec: &Spec) -> Vec<Rule> {
    all().into_iter().filter(|rule| !(rule.holds)(spec)).collect()
}

pub fn all() -> Vec<Rule> {
    [kafka_rules(), source_rules(), id_rules(), http_rules(), elasticsearch_rules(), delivery_rules()]
        .into_iter()
        .flatten()
        .collect()
}

fn rule(field: &'static str, message: &str, cel: &str, holds: fn(&Spec) -> bool) -> Rule {
    Rule { field, message: message.to_owned(), cel: Some(cel.to_owned()), holds }
}

fn rule_beyond_cel(field: &'static str, message: &str, holds: fn(&Spec) -> bool) -> Rule {
    Rule { field, message: message.to_owned(), cel: None, holds }
}

fn source(spec: &Spec) -> &KafkaSource {
    let Source::Kafka(source) = &spec.source;
    source
}

fn if_sasl(spec: &Spec, holds: impl Fn(&Sasl) -> bool) -> bool {
    spec.kafka.sasl.as_ref().is_none_or(holds)
}

fn if_elasticsearch(spec: &Spec, holds: impl Fn(&ElasticsearchSink) -> bool) -> bool {
    match &spec.sink {
        Sink::Elasticsearch(sink) => holds(sink),
        Sink::File(_) => true,
    }
}

fn kafka_rules() -> Vec<Rule> {
    vec![
        rule(
            "kafka.properties",
            &format!("only these properties may be set: {}", ALLOWED_PROPERTIES.join(", ")),
            &format!("!has(self.kafka.properties) || self.kafka.properties.all(name, name in {ALLOWED_PROPERTIES:?})"),
            |spec| spec.kafka.properties.keys().all(|name| ALLOWED_PROPERTIES.contains(&name.as_str())),
        ),
        rule(
            "kafka.sasl",
            "PLAIN and SCRAM take username and password, OAUTHBEARER takes oauth, AWS_MSK_IAM takes aws, and none takes another's fields",
            "!has(self.kafka.sasl) || [self.kafka.sasl].all(s, has(s.oauth) == (s.mechanism == 'OAUTHBEARER') \
             && has(s.aws) == (s.mechanism == 'AWS_MSK_IAM') && has(s.username) == !(has(s.oauth) || has(s.aws)) \
             && has(s.password) == has(s.username))",
            |spec| {
                if_sasl(spec, |sasl| {
                    sasl.oauth.is_some() == (sasl.mechanism == Mechanism::OAuthBearer)
                        && sasl.aws.is_some() == (sasl.mechanism == Mechanism::AwsMskIam)
                        && sasl.username.is_some() != (sasl.oauth.is_some() || sasl.aws.is_some())
                        && sasl.password.is_some() == sasl.username.is_some()
                })
            },
        ),
        rule(
            "kafka.sasl.mechanism",
            "MSK takes IAM only over TLS; add kafka.tls: {}",
            "!has(self.kafka.sasl) || !has(self.kafka.sasl.aws) || has(self.kafka.tls)",
            |spec| if_sasl(spec, |sasl| sasl.aws.is_none() || spec.kafka.tls.is_some()),
        ),
        rule_beyond_cel("kafka.tls", PAIRED_CERTIFICATE, |spec| spec.kafka.tls.iter().all(has_whole_identity)),
        rule_beyond_cel("kafka.sasl.aws", PAIRED_KEY, |spec| if_sasl(spec, |sasl| sasl.aws.iter().all(has_whole_key))),
        rule_beyond_cel("kafka.sasl.oauth", "give one URL, and a certificate together with its key", |spec| {
            if_sasl(spec, |sasl| {
                sasl.oauth.iter().all(|oauth| oauth.url.0.len() == 1 && oauth.tls.iter().all(has_whole_identity))
            })
        }),
    ]
}

const PAIRED_CERTIFICATE: &str = "set both certificate and key, or neither";
const PAIRED_KEY: &str = "set both accessKeyId and secretAccessKey, or neither and no sessionToken";

fn has_whole_identity(tls: &Tls) -> bool {
    tls.certificate.is_some() == tls.key.is_some()
}

fn has_whole_key(aws: &Aws) -> bool {
    aws.access_key_id.is_some() == aws.secret_access_key.is_some()
        && (aws.session_token.is_none() || aws.access_key_id.is_some())
}

fn source_rules() -> Vec<Rule> {
    vec![
        rule(
            "source.kafka",
            "set exactly one of topics and topicPattern",
            "!has(self.source.kafka) || has(self.source.kafka.topics) != has(self.source.kafka.topicPattern)",
            |spec| source(spec).topics.is_empty() == source(spec).topic_pattern.is_some(),
        ),
        rule(
            "source.kafka.redrive",
            "a dead letter would overwrite the later records of its id; with ids from keys or fields, use replay on the first connector",
            "!has(self.source.kafka) || !has(self.source.kafka.redrive) || !self.source.kafka.redrive || !(self.id.from in ['key', 'field'])",
            |spec| !source(spec).redrive || !spec.id.from.repeats(),
        ),
        rule(
            "replay",
            "set exactly one of timestamp, position and offsets",
            "!has(self.replay) || [has(self.replay.timestamp), has(self.replay.position), has(self.replay.offsets)].exists_one(set, set)",
            |spec| {
                spec.replay.iter().all(|replay| {
                    let targets = [replay.timestamp.is_some(), replay.position.is_some(), !replay.offsets.is_empty()];
                    targets.into_iter().filter(|set| *set).count() == 1
                })
            },
        ),
        rule_beyond_cel("replay.offsets", "name only topics that the source reads, and each partition once", |spec| {
            let source = source(spec);
            let mut seen = std::collections::HashSet::new();
            spec.replay.iter().flat_map(|replay| &replay.offsets).all(|at| {
                let matched = source.topic_pattern.iter().any(|pattern| pattern.matches(&at.topic.0));
                (matched || source.topics.contains(&at.topic)) && seen.insert((&at.topic.0, at.partition))
            })
        }),
    ]
}

fn id_rules() -> Vec<Rule> {
    vec![
        rule(
            "id",
            "from: field and field go together; set both or neither",
            "(self.id.from == 'field') == has(self.id.field)",
            |spec| (spec.id.from == IdFrom::Field) == spec.id.field.is_some(),
        ),
        rule(
            "id.prefix",
            "from: none makes no id to prefix; remove one of the two",
            "self.id.from != 'none' || !has(self.id.prefix)",
            |spec| spec.id.from != IdFrom::None || spec.id.prefix.is_none(),
        ),
        rule(
            "id",
            "the file sink writes no ids; remove id",
            "!has(self.sink.file) || (self.id.from in ['coordinates', 'none'] && !has(self.id.prefix))",
            |spec| {
                !matches!(spec.sink, Sink::File(_))
                    || (matches!(spec.id.from, IdFrom::Coordinates | IdFrom::None) && spec.id.prefix.is_none())
            },
        ),
    ]
}

fn http_rules() -> Vec<Rule> {
    vec![
        rule_beyond_cel("sink.elasticsearch.tls", PAIRED_CERTIFICATE, |spec| {
            spec.sink.http_server().iter().all(|server| server.tls.iter().all(has_whole_identity))
        }),
        rule_beyond_cel("sink.elasticsearch.url", "tls is set, so every URL must start with https://", |spec| {
            spec.sink
                .http_server()
                .iter()
                .all(|server| server.tls.is_none() || server.url.0.iter().all(|url| url.scheme() == "https"))
        }),
        rule_beyond_cel("sink.elasticsearch.url", "a server's URL has no ?query and no #fragment", |spec| {
            let mut urls = spec.sink.http_server().into_iter().flat_map(|server| &server.url.0);
            urls.all(|url| url.query().is_none() && url.fragment().is_none())
        }),
        rule_beyond_cel("sink.elasticsearch.auth.aws", PAIRED_KEY, |spec| {
            match spec.sink.http_server().and_then(|server| server.auth.as_ref()) {
                Some(Auth::Aws(aws)) => has_whole_key(&aws.identity),
                _ => true,
            }
        }),
        rule_beyond_cel("sink.elasticsearch.proxy.url", "give one URL", |spec| {
            spec.sink.http_server().iter().flat_map(|server| &server.proxy).all(|proxy| proxy.url.0.len() == 1)
        }),
        rule_beyond_cel(
            "sink.elasticsearch.headers",
            "a header's name has only letters, digits, - and _, and is not Content-Type, Content-Length, Content-Encoding or Transfer-Encoding; its value has no control characters",
            |spec| {
                const OURS: [&str; 4] = ["content-type", "content-length", "content-encoding", "transfer-encoding"];
                spec.sink.http_server().iter().all(|server| {
                    let is_name = |name: &String| {
                        !name.is_empty()
                            && name.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-_".contains(&byte))
                            && !OURS.contains(&name.to_lowercase().as_str())
                    };
                    server.headers.keys().chain(server.secret_headers.keys()).all(is_name)
                        && !server.headers.values().any(|value| value.contains(char::is_control))
                })
            },
        ),
    ]
}

fn elasticsearch_rules() -> Vec<Rule> {
    let cel = |holds: &str| format!("!has(self.sink.elasticsearch) || [self.sink.elasticsearch].all(es, {holds})");
    vec![
        rule(
            "sink.elasticsearch",
            "set exactly one of index and dataStream",
            &cel("has(es.index) != has(es.dataStream)"),
            |spec| if_elasticsearch(spec, |sink| sink.index.is_some() != sink.data_stream.is_some()),
        ),
        rule(
            "sink.elasticsearch.dataStream",
            "a data stream only appends, so it would drop every record of an id but the first; use index, or id.from: coordinates or none",
            &cel("!has(es.dataStream) || self.id.from in ['coordinates', 'none']"),
            |spec| {
                if_elasticsearch(spec, |sink| {
                    sink.data_stream.is_none() || matches!(spec.id.from, IdFrom::Coordinates | IdFrom::None)
                })
            },
        ),
        rule(
            "sink.elasticsearch.writeMethod",
            "upsert needs id.from: key or field",
            &cel("es.writeMethod != 'upsert' || self.id.from in ['key', 'field']"),
            |spec| if_elasticsearch(spec, |sink| sink.write_method != WriteMethod::Upsert || spec.id.from.repeats()),
        ),
        rule(
            "sink.elasticsearch.pipeline",
            "servers differ in whether an upsert passes a pipeline; remove pipeline, or use writeMethod: index",
            &cel("es.writeMethod != 'upsert' || !has(es.pipeline)"),
            |spec| if_elasticsearch(spec, |sink| sink.write_method != WriteMethod::Upsert || sink.pipeline.is_none()),
        ),
        rule(
            "sink.elasticsearch.onTombstone",
            "a tombstone has only its key, so delete needs id.from: key",
            &cel("!has(es.onTombstone) || es.onTombstone != 'delete' || self.id.from == 'key'"),
            |spec| {
                if_elasticsearch(spec, |sink| {
                    sink.on_tombstone != Some(OnTombstone::Delete) || spec.id.from == IdFrom::Key
                })
            },
        ),
        rule_beyond_cel(
            "sink.elasticsearch",
            "a tombstone cannot find its document when index or routing holds {field:...} or {date:...}; remove the placeholder, or set onTombstone: ignore",
            |spec| {
                if_elasticsearch(spec, |sink| {
                    let mut templates = sink.index.iter().map(|index| &index.0).chain(sink.routing.as_deref());
                    sink.on_tombstone != Some(OnTombstone::Delete)
                        || !templates.any(|template| template.reads_fields() || template.reads_date())
                })
            },
        ),
    ]
}

fn delivery_rules() -> Vec<Rule> {
    vec![
        rule(
            "onRecordError",
            "the deadLetter action and topic go together; set both or neither",
            "has(self.onRecordError.topic) == (self.onRecordError.action == 'deadLetter' \
             || has(self.onRecordError.records) && self.onRecordError.records.exists(r, r.action == 'deadLetter'))",
            |spec| spec.on_record_error.topic.is_some() == spec.on_record_error.writes_dead_letters(),
        ),
        rule(
            "onRecordError.topic",
            "the connector would read its own dead letters; name a topic that the source does not read",
            "!has(self.onRecordError.topic) || !has(self.source.kafka) || !has(self.source.kafka.topics) \
             || !(self.onRecordError.topic in self.source.kafka.topics)",
            |spec| spec.on_record_error.topic.iter().all(|topic| !source(spec).topics.contains(topic)),
        ),
        rule(
            "until",
            "set at least one of caughtUp: true, maxRecords, idle and timestamp",
            "!has(self.until) || [self.until].all(u, has(u.caughtUp) && u.caughtUp || has(u.maxRecords) || has(u.idle) || has(u.timestamp))",
            |spec| {
                spec.until.iter().all(|until| {
                    until.caught_up || until.max_records.is_some() || until.idle.is_some() || until.timestamp.is_some()
                })
            },
        ),
        rule(
            "until.maxRecords",
            "an exact count needs one reader; set replicas: 1",
            "!has(self.until) || !has(self.until.maxRecords) || self.replicas <= 1",
            |spec| spec.until.iter().all(|until| until.max_records.is_none() || spec.replicas <= 1),
        ),
    ]
}

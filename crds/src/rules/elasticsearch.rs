use super::{Rule, Spec, rule, rule_beyond_cel};
use crate::spec::{ElasticsearchSink, IdFrom, OnTombstone, Sink, WriteMethod};

pub(super) fn rules() -> Vec<Rule> {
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

fn if_elasticsearch(spec: &Spec, holds: impl Fn(&ElasticsearchSink) -> bool) -> bool {
    if let Sink::Elasticsearch(sink) = &spec.sink { holds(sink) } else { true }
}

use super::source::if_kafka_source;
use super::{Rule, rule, rule_beyond_cel};
use crate::spec::{Format, Framing, GivenSchema, KafkaSource, Sink};
use crate::syntax::Place;

type Find = fn(&KafkaSource) -> (Format, Option<&GivenSchema>);

const SIDES: [(&str, Find); 2] = [
    ("key", |source| (source.key_format, source.key_schema.as_ref())),
    ("value", |source| (source.value_format, source.value_schema.as_ref())),
];

pub(super) fn rules() -> Vec<Rule> {
    let takes_schema = |side| format!("self.source.kafka.{side}Format in ['avro', 'protobuf', 'jsonSchema']");
    let asks_registry = |side| format!("{} && !has(self.source.kafka.{side}Schema)", takes_schema(side));
    let dates =
        rule_beyond_cel("source.kafka.dates", "it is for avro, connectJson and jsonSchema; remove it", |spec| {
            spec.source.kafka().is_none_or(|source| source.dates.is_none())
                || matches!(spec.source.value_format(), Format::Avro | Format::ConnectJson | Format::JsonSchema)
        });
    let mut rules = vec![
        dates,
        rule(
            "schemaRegistry",
            "avro, protobuf and jsonSchema need a registry unless keySchema or valueSchema gives the schema, and nothing else uses one; check keyFormat and valueFormat",
            &format!(
                "has(self.schemaRegistry) == (has(self.source.kafka) && ({} || {}))",
                asks_registry("key"),
                asks_registry("value")
            ),
            |spec| {
                let sides = spec.source.kafka().into_iter().flat_map(|source| SIDES.map(|(_, find)| find(source)));
                let asks = sides.into_iter().any(|(format, given)| format.takes_schema() && given.is_none());
                spec.schema_registry.is_some() == asks
            },
        ),
    ];
    rules.push(rule_beyond_cel(
        "sink",
        "{key} is the key's raw text, which in this keyFormat holds its schema or the schema's id; use {field:...}, or set the key in a step",
        |spec| {
            let (format, key) = (spec.source.key_format(), Place::Key(Vec::new()));
            let is_set = || spec.steps.iter().flat_map(|step| step.reach().writes).any(|place| place.overlaps(&key));
            let is_wrapped = format.takes_schema() || format == Format::ConnectJson;
            !is_wrapped || matches!(spec.sink, Sink::Custom(_)) || spec.sink.keeps_bytes() || !spec.sink.takes(&key) || is_set()
        },
    ));
    rules.push(rule(
        "source.kafka.custom",
        "custom goes together with keyFormat or valueFormat: custom; set both or neither",
        "!has(self.source.kafka) || [self.source.kafka].all(s, has(s.custom) == ('custom' in [s.keyFormat, s.valueFormat]))",
        |spec| {
            if_kafka_source(spec, |source| {
                source.custom.is_some() == [source.key_format, source.value_format].contains(&Format::Custom)
            })
        },
    ));
    for (side, find) in SIDES {
        let if_given = move |spec: &_, holds: fn(Format, &GivenSchema) -> bool| {
            if_kafka_source(spec, |source| find(source).1.is_none_or(|given| holds(find(source).0, given)))
        };
        rules.push(rule(
            &format!("source.kafka.{side}Schema"),
            &format!("only avro, protobuf and jsonSchema take a schema; set {side}Format"),
            &format!("!has(self.source.kafka) || !has(self.source.kafka.{side}Schema) || {}", takes_schema(side)),
            move |spec| if_given(spec, |format, _| format.takes_schema()),
        ));
        rules.push(rule_beyond_cel(
            &format!("source.kafka.{side}Schema.message"),
            "only protobuf with framing: none takes a message, since a frame names its own; remove it",
            move |spec| {
                if_given(spec, |format, given| {
                    given.message.is_none() || (format == Format::Protobuf && given.framing == Framing::None)
                })
            },
        ));
    }
    rules
}

use super::{Rule, Spec, rule, rule_beyond_cel};
use crate::spec::KafkaSource;

pub(super) fn rules() -> Vec<Rule> {
    vec![
        rule(
            "source.kafka",
            "set exactly one of topics and topicPattern",
            "!has(self.source.kafka) || has(self.source.kafka.topics) != has(self.source.kafka.topicPattern)",
            |spec| if_kafka_source(spec, |source| source.topics.is_empty() == source.topic_pattern.is_some()),
        ),
        rule(
            "source.kafka.redrive",
            "a dead letter would overwrite the later records of its id; with ids from keys or fields, use replay on the first connector",
            "!has(self.source.kafka) || !has(self.source.kafka.redrive) || !self.source.kafka.redrive || !(self.id.from in ['key', 'field'])",
            |spec| if_kafka_source(spec, |source| !source.redrive || !spec.id.from.repeats()),
        ),
        rule(
            "replay",
            "set exactly one of timestamp, position, offsets and sourceOffsets",
            "!has(self.replay) || [has(self.replay.timestamp), has(self.replay.position), has(self.replay.offsets), has(self.replay.sourceOffsets)].exists_one(set, set)",
            |spec| {
                spec.replay.iter().all(|replay| {
                    let targets = [
                        replay.timestamp.is_some(),
                        replay.position.is_some(),
                        !replay.offsets.is_empty(),
                        !replay.source_offsets.is_empty(),
                    ];
                    targets.into_iter().filter(|set| *set).count() == 1
                })
            },
        ),
        rule_beyond_cel("replay.offsets", "name only topics that the source reads, and each partition once", |spec| {
            if_kafka_source(spec, |source| {
                let mut seen = std::collections::HashSet::new();
                spec.replay
                    .iter()
                    .flat_map(|replay| &replay.offsets)
                    .all(|at| source.reads(&at.topic.0) && seen.insert((&at.topic.0, at.partition)))
            })
        }),
    ]
}

pub(super) fn if_kafka_source(spec: &Spec, holds: impl Fn(&KafkaSource) -> bool) -> bool {
    spec.source.kafka().is_none_or(holds)
}

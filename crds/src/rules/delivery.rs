use super::source::if_kafka_source;
use super::{Rule, rule};

pub(super) fn rules() -> Vec<Rule> {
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
            |spec| {
                spec.on_record_error
                    .topic
                    .iter()
                    .all(|topic| if_kafka_source(spec, |source| !source.topics.contains(topic)))
            },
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

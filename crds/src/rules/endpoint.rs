use super::{Rule, rule, rule_beyond_cel};
use crate::spec::{IdFrom, Sink};

/// Client errors that never speak of a request's documents.
const ABOUT_THE_ENDPOINT: [i32; 7] = [401, 403, 404, 405, 407, 408, 429];

pub(super) fn rules() -> Vec<Rule> {
    vec![
        rule(
            "id",
            "the http sink sends no ids, and uses those from a key or field only to keep their records in order; remove id.prefix and connectCoordinates",
            "!has(self.sink.http) || (self.id.from != 'connectCoordinates' && !has(self.id.prefix))",
            |spec| {
                !matches!(spec.sink, Sink::Http(_))
                    || (spec.id.from != IdFrom::ConnectCoordinates && spec.id.prefix.is_none())
            },
        ),
        rule_beyond_cel("id.maxChildren", "the http sink cannot delete former children; remove it", |spec| {
            !matches!(spec.sink, Sink::Http(_)) || spec.id.max_children.is_none()
        }),
        rule(
            "sink.http.badRecordStatuses",
            &format!("only a status from 400 to 499 can blame a record, and none of {ABOUT_THE_ENDPOINT:?}"),
            &format!(
                "!has(self.sink.http) || self.sink.http.badRecordStatuses.all(s, s >= 400 && s < 500 && !(s in {ABOUT_THE_ENDPOINT:?}))"
            ),
            |spec| {
                let Sink::Http(sink) = &spec.sink else { return true };
                let can_blame = |status| (400..500).contains(status) && !ABOUT_THE_ENDPOINT.contains(status);
                sink.bad_record_statuses.iter().all(can_blame)
            },
        ),
    ]
}

use super::{Rule, rule, rule_beyond_cel};
use crate::spec::{IdFrom, Sink};

pub(super) fn rules() -> Vec<Rule> {
    vec![
        rule_beyond_cel("id.maxChildren", "it needs steps, and id.from: key or field; otherwise remove it", |spec| {
            spec.id.max_children.is_none() || (spec.id.from.repeats() && !spec.steps.is_empty())
        }),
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

use super::{Rule, rule};
use crate::spec::{IdFrom, Sink};

pub(super) fn rules() -> Vec<Rule> {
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

use super::{Rule, Spec, rule, rule_beyond_cel};
use crate::spec::{IdFrom, OnTombstone, Sink, SolrSink};

pub(super) fn rules() -> Vec<Rule> {
    vec![
        rule(
            "sink.solr.onTombstone",
            "Solr deletes by id, and a tombstone has only its key; set id.from: key",
            "!has(self.sink.solr) || !has(self.sink.solr.onTombstone) || self.sink.solr.onTombstone != 'delete' \
             || self.id.from == 'key'",
            |spec| if_solr(spec, |sink| sink.on_tombstone != Some(OnTombstone::Delete) || spec.id.from == IdFrom::Key),
        ),
        rule_beyond_cel(
            "sink.solr.collection",
            "a tombstone cannot find its document when collection holds {field:...} or {date:...}; remove the placeholder, or set onTombstone: ignore",
            |spec| {
                if_solr(spec, |sink| {
                    let template = &sink.collection.0;
                    sink.on_tombstone != Some(OnTombstone::Delete)
                        || !(template.reads_fields() || template.reads_date())
                })
            },
        ),
    ]
}

fn if_solr(spec: &Spec, holds: impl Fn(&SolrSink) -> bool) -> bool {
    if let Sink::Solr(sink) = &spec.sink { holds(sink) } else { true }
}

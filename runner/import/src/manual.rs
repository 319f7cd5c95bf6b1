//! Writes `docs/import-keys.md` from the tables.

use crate::connect::{self, client, converters, plugin, search, transforms};
use crate::keys::{Fate, Table};
use crate::lucille::{self, stages};
use crate::{credentials, strimzi, tika};

const TABLES: [(&str, Table); 17] = [
    ("Kafka Connect: a sink connector", connect::COMMON_KEYS),
    ("Both search sinks", search::keys::SHARED),
    ("Confluent's Elasticsearch sink", search::keys::CONFLUENT),
    ("Aiven's OpenSearch sink", search::keys::AIVEN),
    ("A source connector, whose other keys go in `config` or `secretConfig`", plugin::KEYS),
    ("The worker", connect::WORKER_KEYS),
    ("Kafka's clients", client::KEYS),
    ("After `ssl.`", credentials::TLS_KEYS),
    ("After a sink's `key.converter.` or `value.converter.`", converters::KEYS),
    ("Strimzi's KafkaConnector", strimzi::CONNECTOR_KEYS),
    ("Strimzi's KafkaConnect", strimzi::CLUSTER_KEYS),
    ("Lucille's connector", lucille::CONNECTOR_KEYS),
    ("Lucille's other blocks", lucille::RUN_KEYS),
    ("Options of Lucille's stages", stages::OPTIONS),
    ("Tika", tika::KEYS),
    ("Tika's kafka-pipes-iterator", tika::ITERATOR_KEYS),
    ("Tika's kafka-emitter", tika::EMITTER_KEYS),
];

const HEAD: &str = "# Imported keys

<!-- Generated from the tables in runner/import/src. Do not edit. -->

What [`weirgate import`](migrating.md) does with each key. The first row that matches counts, and `*` stands for any ending.
A key in no row is refused. `--accept KEY` imports a connector without a refused key.
";

fn describe(fate: Fate) -> String {
    match fate {
        Fate::Becomes(what) => format!("Becomes {what}"),
        Fate::Field(field) => format!("Becomes `{field}`"),
        Fate::Property(mapping, name) => format!("Becomes `{name}` in `{mapping}`"),
        Fate::NoEffect(why) => format!("No effect: {why}"),
        Fate::Only(usual, why) => format!("Refused unless `{usual}`: {why}"),
        Fate::Differs(why) => format!("Refused: {why}"),
    }
}

fn section<'a>(title: &str, rows: impl IntoIterator<Item = (&'a str, String)>) -> String {
    let row = |(names, fate): (&str, String)| format!("| `{}` | {fate} |\n", names.replace(' ', "`, `"));
    format!("\n## {title}\n\n| Name | Here |\n|---|---|\n{}", rows.into_iter().map(row).collect::<String>())
}

#[test]
fn the_page_of_keys_is_up_to_date() {
    let mut page = HEAD.to_owned();
    page.extend(TABLES.map(|(title, table)| section(title, table.iter().map(|(keys, fate)| (*keys, describe(*fate))))));
    page += &section("A sink's converters", converters::FORMATS.map(|(class, format)| (class, format!("`{format}`"))));
    page += &section("A sink's transforms", transforms::TRANSFORMS.map(|(class, step, _)| (class, step.to_owned())));
    page += &section("Lucille's stages", stages::STAGES.map(|(class, step, _)| (class, step.to_owned())));
    let path = concat!(env!("CARGO_MANIFEST_DIR"), "/../../docs/import-keys.md");
    if std::env::var_os("UPDATE_CRD").is_some() {
        std::fs::write(path, &page).unwrap();
    }
    assert!(std::fs::read_to_string(path).unwrap() == page, "run this test with UPDATE_CRD=1");
}

//! `docs/security.md` says what is so.

use weirgate_crds::spec::ALLOWED_PROPERTIES;

use super::*;

const PAGE: &str = include_str!("../../../../docs/security.md");

#[test]
fn every_snippet_is_a_valid_part_of_a_spec() {
    let topic = Kafka::shared().topic(&unique("topic"));
    let connector = Connector::new(&topic, json!({"elasticsearch": {"url": "https://search:9200", "index": "logs"}}));
    let snippets = yaml_blocks(PAGE);
    assert!(!snippets.is_empty());
    for snippet in snippets {
        let manifest = connector.with(snippet.clone()).manifest();
        let exit = Runner::spawn(&manifest.to_string(), &["check"], &[]).wait();
        assert_eq!(exit.code, Some(0), "{snippet}{}", exit.stderr);
    }
}

#[test]
fn the_listed_properties_are_the_allowed_ones() {
    let list = PAGE.split("```text\n").nth(1).unwrap().split("```").next().unwrap();
    assert_eq!(sorted(list.split_whitespace()), sorted(ALLOWED_PROPERTIES.iter().copied()));
}

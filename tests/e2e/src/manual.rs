//! The examples of the README and of `docs/running.md` do what their text says.

use serde_json::{Value, json};
use xtask::folders;

use crate::support::*;

fn read(path: &str) -> String {
    folders::read(&folders::workspace().join(path)).unwrap()
}

#[test]
fn the_readme_shows_the_example_that_the_demo_applies() {
    let example: Value = serde_saphyr::from_str(&read("examples/logs-to-elasticsearch.yaml")).unwrap();
    assert_eq!(yaml_blocks(&read("README.md")), [example]);
}

#[test]
fn each_example_of_running_a_connector_runs() {
    const EVENT: &str = r#"{"host":{"name":"a"}}"#;
    let (topic, search) = (Topic::new(1), Search::opensearch());
    topic.produce([Record::new(EVENT).timestamp(86_400_000), Record::new("not JSON").timestamp(86_400_000)]);
    let (index, dead) = (search.new_index(), Topic::new(1));
    let page = read("docs/running.md").replace("logs.dead", &dead.name).replace("logs.*", &topic.name);
    let [formats, ids, file, bad_records] = <[Value; 4]>::try_from(yaml_blocks(&page)).unwrap();
    let connector = |example: &Value| Connector::new(&topic, index.sink()).with(example["spec"].clone());

    connector(&formats).with_source(json!({"topics": null})).catch_up();
    let dated = search.index(&format!("{}-1970.01.02", topic.name));
    assert_eq!(dated.bodies(), sorted([EVENT, "not JSON"].map(|text| json!({"message": text}).to_string())));

    connector(&ids).until_caught_up().start().wait().expect_failure("offset 1");
    assert_eq!(index.by_id()["host-a"], EVENT);

    let to_file = connector(&file).with(json!({"sink": {"elasticsearch": null}}));
    assert_eq!(to_file.start().wait().documents(), [EVENT]);

    connector(&bad_records).catch_up();
    assert_eq!(dead.read()[0].header("weirgate.stage").as_deref(), Some("format"));
}

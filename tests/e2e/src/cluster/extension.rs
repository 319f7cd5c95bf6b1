//! The example of `docs/extending.md`: a user's own runner, by itself and in a pod.

use std::path::PathBuf;
use std::sync::LazyLock;

use serde_json::{Value, json};
use xtask::process::{Run, cargo};
use xtask::stack::Stack;
use xtask::{folders, image};

use super::support::*;

const MESSAGE: &str = r#"{"message_id":7}"#;
/// The signature is the HMAC-SHA256 of the other two fields, under the key `hunter2`.
const DOCUMENT: &str = r#"{"language":"en","message_id":7,"signature":"60122664e2d24cac13aca4ab9e78afb4975173712a244f9159b25ac71c237976"}"#;

/// Naming this test too makes Cargo choose the features that are built already.
static PROGRAM: LazyLock<PathBuf> = LazyLock::new(|| {
    cargo("build --offline --workspace --test e2e --bin weirgate-extension").read().unwrap();
    folders::target().join("debug/weirgate-extension")
});

fn connector(topic: &Topic, index: &Index) -> Connector {
    let names = [
        ("localhost:9092", topic.kafka.address.as_str()),
        ("json-messages", &topic.name),
        ("custom-group", &topic.name),
        ("http://search:9200", &index.search.url),
        ("index: messages", &format!("index: {}", index.name)),
    ];
    Connector { name: unique("custom"), spec: example("custom-deserializer.yaml", &names)["spec"].take() }
}

fn signing(settings: Value) -> Value {
    let mut custom = json!({"name": "sign"});
    merge(&mut custom, settings);
    json!({"steps": [{"custom": custom}]})
}

fn own_runner(connector: &Connector, arguments: &[&str]) -> Exit {
    Runner::spawn_program(&PROGRAM, &connector.manifest().to_string(), arguments, &[("KEY", "hunter2")], "").wait()
}

#[test]
fn a_custom_format_step_and_sink_run_without_kubernetes() {
    let (topic, dead_letters, index) = (Topic::new(1), Topic::new(1), Search::opensearch().new_index());
    topic.produce([Record::new(MESSAGE), Record::new("[]")]);
    let connector = connector(&topic, &index).with_dead_letters(&dead_letters).until_caught_up();
    own_runner(&connector, &["check", "--connect"]).expect_failure("the Secret signing");

    let connector = connector.with(signing(json!({"secretConfig": {"key": {"env": "KEY"}}})));
    own_runner(&connector, &["run"]).expect_code(0);
    assert_eq!(index.by_id(), [("kafka-7".to_owned(), DOCUMENT.to_owned())].into());
    assert_holds(&dead_letters.read()[0].header("weirgate.reason").unwrap(), "the value is no object");

    let printing = connector.with(json!({"sink": {"elasticsearch": null, "custom": {"name": "print"}}}));
    let exit = own_runner(&printing.with_source(json!({"groupId": unique("group")})), &["run"]).expect_code(0);
    assert_eq!(exit.documents(), [format!("\"kafka-7\" {DOCUMENT}")]);
}

#[test]
fn check_names_the_place_of_a_wrong_name_or_setting_and_quotes_no_secret() {
    let connector = connector(&Kafka::shared().topic(&unique("topic")), &Search::opensearch().index(&unique("index")));
    own_runner(&connector, &["check"]).expect_code(0);
    let format = |custom: Value| json!({"source": {"kafka": {"custom": custom}}});
    for (patch, problem) in [
        (
            format(json!({"name": "xml"})),
            "source.kafka.custom.name: this runner has no custom format `xml`; it has json-document",
        ),
        (format(json!({"config": {"defaults": 5}})), "source.kafka.custom.config.defaults: invalid type"),
        (format(json!({"config": {"default": {}}})), "source.kafka.custom.config.default: unknown field"),
        (signing(json!({})), "steps.0.custom.config: missing field `key`"),
        (signing(json!({"config": {"key": "hunter2"}})), "steps.0.custom.config.key: this is a credential"),
        (
            json!({"sink": {"elasticsearch": null, "custom": {"name": "fax"}}}),
            "sink.custom.name: this runner has no custom sink `fax`; it has print",
        ),
    ] {
        let exit = own_runner(&connector.with(patch), &["check"]).expect_code(2);
        assert_holds(&exit.stderr, &format!("spec.{problem}"));
        assert!(!exit.stderr.contains("hunter2"));
    }
}

#[test]
fn the_example_runs_in_a_pod_of_its_own_image_with_a_mounted_secret() {
    let (topic, index, namespace) = (Topic::new(1), Search::opensearch().new_index(), Namespace::new());
    topic.produce([Record::new(MESSAGE)]);
    let folder = tempfile::tempdir().unwrap();
    let image = image::build_runner(&PROGRAM, &folder.path().join("image")).unwrap();
    Stack::locate().unwrap().import(&image).unwrap();
    namespace.kubectl("create secret generic signing --from-literal key=hunter2");

    let applied = namespace.apply(&connector(&topic, &index).with(json!({"pod": null})));
    assert_holds(&applied.wait_for_reason(false, "SpecRefused"), "name its image in pod.image");
    applied.patch(json!({"pod": {"image": image.name()}}));
    applied.wait_delivering();
    eventually_eq("the documents", [("kafka-7".to_owned(), DOCUMENT.to_owned())].into(), || index.by_id());
}

#[test]
fn the_manual_shows_the_examples_own_code() {
    let read = |path: &str| folders::read(&folders::workspace().join(path)).unwrap();
    let (page, code) = (read("docs/extending.md"), read("examples/extension/src/main.rs"));
    let blocks = page.split("```rust\n").skip(1).map(|rest| rest.split_once("```").unwrap().0);
    assert_eq!(blocks.collect::<Vec<_>>().join("\n"), code);
    assert_eq!(yaml_blocks(&page), [example("custom-deserializer.yaml", &[])]);
}

//! The fetch and parse steps.

mod limits;
mod servers;
mod slow;

use std::os::unix::fs::PermissionsExt;

use serde_json::{Value, json};
use tempfile::TempDir;
use weirgate_crds::report::Reason;
use weirgate_samples::archive::zip;
use weirgate_samples::{mail, pdf};

use crate::support::*;

/// A base path that any user may read.
pub struct Folder(pub TempDir);

impl Folder {
    pub fn with(files: &[(&str, &[u8])]) -> Self {
        let folder = Self(tempfile::tempdir().unwrap());
        std::fs::set_permissions(&folder.0, PermissionsExt::from_mode(0o755)).unwrap();
        files.iter().for_each(|(name, contents)| folder.put(name, contents));
        folder
    }

    pub fn put(&self, name: &str, contents: &[u8]) {
        std::fs::write(self.0.path().join(name), contents).unwrap();
    }

    /// The patch that makes a connector parse the files in here.
    fn steps(&self, parse: Value) -> Value {
        json!({"steps": [{"fetch": {"basePath": self.0.path()}}, {"parse": parse}]})
    }
}

fn requests(names: &[&str]) -> Topic {
    let topic = Topic::new(1);
    topic.produce(names.iter().map(|name| Record::tombstone(*name)));
    topic
}

fn to_topic(from: &Topic, to: &Topic) -> Connector {
    Connector::new(from, json!({"kafka": {"topic": to.name}}))
}

/// Each record of a topic as its key, a space and its text.
pub fn published(topic: &Topic) -> Vec<String> {
    let describe = |record: Stored| {
        let document: Value = serde_json::from_slice(&record.value.unwrap()).unwrap();
        format!(
            "{} {}",
            String::from_utf8(record.key.unwrap()).unwrap(),
            document["tk:content"].as_str().unwrap_or("-")
        )
    };
    topic.read().into_iter().map(describe).collect()
}

fn printed(exit: &Exit) -> Vec<Value> {
    exit.stdout.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
}

fn reasons(dead: &Topic) -> Vec<String> {
    let mut letters = dead.read();
    letters.sort_by_key(|letter| letter.header("weirgate.offset"));
    letters.iter().map(|letter| letter.header("weirgate.reason").unwrap()).collect()
}

#[track_caller]
fn assert_each_holds(texts: &[String], parts: &[&str]) {
    let all_hold = texts.len() == parts.len() && texts.iter().zip(parts).all(|(text, part)| text.contains(part));
    assert!(all_hold, "{texts:#?} should hold {parts:#?}");
}

fn letter_with_attachments() -> Vec<u8> {
    let report = pdf::of_lines("", &[vec!["in the report".to_owned()]]);
    mail("Subject", "the body", &[("all.zip", &zip(&[("report.pdf", report)]))])
}

#[test]
fn a_file_and_each_document_in_it_get_an_id_that_stays_the_same() {
    let folder = Folder::with(&[("misnamed.txt", &letter_with_attachments())]);
    let (topic, index) = (requests(&["misnamed.txt", "misnamed.txt"]), Search::opensearch().new_index());
    Connector::new(&topic, index.sink()).with(folder.steps(json!({}))).with_id_from("key").catch_up();
    let found: Vec<(String, Value)> =
        index.by_id().into_iter().map(|(id, body)| (id, serde_json::from_str(&body).unwrap())).collect();
    let of_each = |field: &str| json!(found.iter().map(|(_, document)| &document[field]).collect::<Vec<_>>());
    assert_eq!(
        found.iter().map(|(id, _)| id).collect::<Vec<_>>(),
        ["misnamed.txt", "misnamed.txt#1", "misnamed.txt#2"]
    );
    assert_eq!(of_each("Content-Type"), json!(["message/rfc822", "application/pdf", "application/zip"]));
    assert_eq!(of_each("tk:content"), json!(["Subject\nthe body", "in the report", "report.pdf"]));
    assert_eq!(of_each("tk:embedded-resource-path"), json!([null, "/all.zip/report.pdf", "/all.zip"]));
    assert_eq!(of_each("tk:source-path"), json!(["misnamed.txt"; 3].to_vec()));
    assert_eq!(found[0].1["message:to"], json!(["a@example.com", "b@example.com"]));
}

#[test]
fn a_field_or_the_value_may_name_the_file_or_the_value_may_be_it() {
    let folder = Folder::with(&[("a", &letter_with_attachments())]);
    let fetch = |field| json!({"fetch": {"basePath": folder.0.path(), "field": field, "fileSystemMetadata": true}});
    let join = json!({"parse": {"mode": "concatenate"}});
    let cases = [
        ("json", br#"{"file":{"path":"a"},"n":12345678901234567890123}"#.to_vec(), json!([fetch("file.path"), join])),
        ("string", b"a".to_vec(), json!([fetch("$value"), join])),
        ("bytes", letter_with_attachments(), json!([join])),
    ];
    side_by_side(cases.map(|case| (case.0, case)), |(format, value, steps)| {
        let topic = Topic::new(1);
        topic.produce([Record::new(value), Record::tombstone("names no file")]);
        let exit = Connector::to_stdout(&topic)
            .with_source(json!({"valueFormat": format}))
            .with(json!({"steps": steps}))
            .catch_up();
        let [document] = <[Value; 1]>::try_from(printed(&exit)).unwrap();
        assert_eq!(document["tk:content"], "Subject\nthe body\nreport.pdf\nin the report");
        assert_eq!(document["fs:modified"].is_string(), format != "bytes");
        assert_eq!(exit.stdout.contains(r#""n":12345678901234567890123"#), format == "json");
    });
}

#[test]
fn a_damaged_file_and_a_long_text_are_emitted_with_a_flag_or_skipped() {
    let folder =
        Folder::with(&[("damaged", b"<?xml version='1.0'?><x><y>cut off</y><z>"), ("long", b"0123456789abcdef")]);
    let topic = requests(&["damaged", "long"]);
    let run = |mut parse: Value| {
        merge(&mut parse, json!({"writeLimit": 10, "workers": 1}));
        printed(&Connector::to_stdout(&topic).with(folder.steps(parse)).catch_up())
    };
    let [damaged, long] = <[Value; 2]>::try_from(run(json!({}))).unwrap();
    assert!(damaged["tk:content"] == "cut off" && damaged["tk:exception:container-exception"].is_string(), "{damaged}");
    assert!(long["tk:content"] == "0123456789" && long["tk:exception:write-limit-reached"] == "true", "{long}");
    assert_eq!(run(json!({"onParseException": "skip"})), [long]);
    assert_eq!(run(json!({"onParseException": "skip", "mode": "concatenate"})).len(), 0);
}

#[test]
fn a_missing_file_is_a_bad_record_and_an_unmounted_base_is_a_stall() {
    let (outer, dead, out) = (Folder::with(&[("private", b"not for topics")]), Topic::new(1), Topic::new(1));
    let (base, volume) = (outer.0.path().join("base"), Folder::with(&[("a", b"text")]));
    std::os::unix::fs::symlink(outer.0.path().join("private"), volume.0.path().join("link")).unwrap();
    let topic = requests(&["a", "absent-file", "../private", "link"]);
    let steps = json!({"steps": [{"fetch": {"basePath": base}}, {"parse": {}}]});
    let connector = to_topic(&topic, &out).with(steps).with_dead_letters(&dead);
    let runner = connector.start();
    assert!(runner.wait_for_stall(Reason::FileStoreUnavailable).message.contains("No such file"));

    std::fs::create_dir(&base).unwrap();
    runner.wait_for("the mount point to be found empty", |report| {
        report.stalls.iter().any(|stall| stall.message.contains("it is empty"))
    });
    std::fs::rename(&volume.0, &base).unwrap();
    connector.group(&topic).wait_caught_up();
    runner.wait_unstalled();
    assert_eq!(published(&out), ["a text"]);
    assert_each_holds(&reasons(&dead), &["no such file", "outside basePath", "outside basePath"]);
    assert!(!runner.stop().stderr.contains("absent-file"));
}

#[test]
fn try_shows_what_a_local_file_parses_to_with_no_server() {
    let folder = Folder::with(&[("letter", &letter_with_attachments())]);
    let example = xtask::folders::read(&xtask::folders::workspace().join("examples/parse-files.yaml")).unwrap();
    let file = folder.0.path().join("letter");
    let exit = Runner::spawn(&example, &["try", "--value-file", file.to_str().unwrap()], &[]).wait().expect_code(0);
    let lines = printed(&exit);
    assert_eq!((lines.len(), &lines[1]["key"]), (3, &json!("letter#1")));
    assert_eq!(lines[1]["document"]["tk:content"], "in the report");
}

#[test]
fn the_manuals_examples_do_what_it_says() {
    let (folder, topic) = (Folder::with(&[("note.txt", "Grüß".as_bytes())]), requests(&["note.txt"]));
    let page = xtask::folders::read(&xtask::folders::workspace().join("docs/files.md")).unwrap();
    let page = page.replace("/data/input", folder.0.path().to_str().unwrap());
    let [from_folder, from_bucket] = yaml_blocks(&page).try_into().unwrap();
    let connector = |example: Value| Connector::to_stdout(&topic).with(example["spec"].clone());
    let shown = connector(from_folder).catch_up().stdout;
    assert!(page.contains(&format!("```json\n{shown}```")), "{shown}");
    Runner::spawn(&connector(from_bucket).manifest().to_string(), &["check"], &[]).wait().expect_code(0);
}

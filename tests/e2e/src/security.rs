//! Every way to sign in, on the secured broker and the secured Elasticsearch.

mod aws;
mod kafka;
mod manual;
mod oauth;
mod properties;
mod search;
pub mod servers;

use std::fs;
use std::path::{Path, PathBuf};

use serde_json::{Value, json};
use tempfile::TempDir;
use weirgate_crds::report::Reason;

use crate::support::*;

const PASSWORD: &str = "app-secret";
const WRONG_PASSWORD: &str = "not-the-secret";

fn pki_path(name: &str) -> PathBuf {
    Path::new(&stack_variable("PKI")).join(name)
}

fn pki_text(name: &str) -> String {
    fs::read_to_string(pki_path(name)).unwrap()
}

/// The `tls` of a spec that trusts one of the stack's authorities.
pub fn trusting(authority: &str) -> Value {
    json!({"ca": {"file": pki_path(&format!("{authority}.crt"))}})
}

/// The `tls` of a spec that also shows one of the stack's client certificates.
fn presenting(client: &str) -> Value {
    let file = |extension| json!({"file": pki_path(&format!("{client}.{extension}"))});
    json!({"ca": trusting("ca")["ca"], "certificate": file("crt"), "key": file("key")})
}

/// A line from the middle of the client's private key.
fn part_of_key() -> String {
    pki_text("client.key").lines().nth(2).unwrap().to_owned()
}

/// A credential in a file, which changes in one step as a mounted Secret does.
struct SecretFile(TempDir);

impl SecretFile {
    fn new(text: &str) -> Self {
        let file = Self(tempfile::tempdir().unwrap());
        file.set(text);
        file
    }

    /// As an editor on Windows saves it.
    fn from_windows(text: &str) -> Self {
        Self::new(&format!("\u{feff}{}\r\n", text.trim_end().replace('\n', "\r\n")))
    }

    fn path(&self) -> PathBuf {
        self.0.path().join("secret")
    }

    fn set(&self, text: &str) {
        let next = self.0.path().join("next");
        fs::write(&next, text).unwrap();
        fs::rename(next, self.path()).unwrap();
    }

    fn credential(&self) -> Value {
        json!({"file": self.path()})
    }
}

fn start_talkative(connector: &Connector) -> Runner {
    connector.start_with(&["--log-level", "debug"])
}

#[track_caller]
fn assert_hidden(said: &str, secrets: &[&str]) {
    for secret in secrets {
        let leak = said.lines().find(|line| line.contains(secret));
        assert_eq!(leak, None, "{secret} is shown");
    }
}

#[track_caller]
fn assert_runner_hides(runner: &Runner, secrets: &[&str]) {
    assert_hidden(&[runner.get("/report").1, runner.get("/metrics").1, runner.log()].join("\n"), secrets);
}

/// Delivers what is in the topic now, logging all that it can.
#[track_caller]
fn catch_up_hiding(connector: &Connector, secrets: &[&str]) -> Exit {
    let exit = start_talkative(&connector.until_caught_up()).wait().expect_code(0);
    assert_hidden(&format!("{exit:?}"), secrets);
    exit
}

/// Expects `check --connect` to fail for this one reason, and returns what it said.
#[track_caller]
fn assert_check_finds(connector: &Connector, reason: Reason) -> String {
    let said = connector.check_connection().expect_code(1).stderr;
    assert!(said.lines().count() == 1 && said.contains(&format!(" {reason}: ")), "expected {reason}: {said}");
    assert_hidden(&said, &[PASSWORD, WRONG_PASSWORD, &part_of_key()]);
    said
}

/// Waits until the runner has written more than it has now.
#[track_caller]
fn wait_for_progress(runner: &Runner) {
    let before = runner.report().counts.written;
    runner.wait_for("more records to be written", |report| report.counts.written > before);
}

#[test]
fn a_secret_in_the_wrong_place_is_not_quoted() {
    let topic = Kafka::shared().topic(&unique("topic"));
    let plain = |password| json!({"kafka": {"sasl": {"mechanism": "PLAIN", "username": {"value": "app"}, "password": password}}});
    let sink = |fields| json!({"sink": {"elasticsearch": fields}});
    let slips = [
        plain(json!("hunter2")),
        plain(json!(2718281828_u64)),
        plain(json!({"value": 2718281828_u64})),
        plain(json!({"secretKeyRef": "hunter2"})),
        json!({"kafka": {"sasl": "hunter2"}}),
        json!({"kafka": {"properties": {"sasl.password": "hunter2"}}}),
        json!({"kafka": {"bootstrapServers": "app:hunter2@kafka:9092"}}),
        sink(json!({"url": "https://app:hunter2@search:9200"})),
        sink(json!({"auth": "hunter2"})),
        sink(json!({"auth": {"apiKey": "hunter2"}})),
        sink(json!({"auth": {"basic": "app:hunter2"}})),
        sink(json!({"secretHeaders": {"x-key": "hunter2"}})),
    ];
    let connector = Connector::new(&topic, json!({"elasticsearch": {"url": "http://search:9200", "index": "logs"}}));
    let refusal = |slip| Runner::spawn(&connector.with(slip).manifest().to_string(), &["check"], &[]).wait();
    let said = slips.map(|slip| refusal(slip).expect_code(2).stderr).concat();
    assert!(!said.contains("hunter2") && !said.contains("2718281828"), "{said}");
}

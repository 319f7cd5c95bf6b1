//! TLS, client certificates, passwords and ACLs, on the real broker.

use std::process::Command;

use xtask::process::Run;

use super::servers::{closed_port, under_another_name};
use super::*;

/// A patch that points a connector at one of the stack's secured listeners.
pub fn listener(name: &str, tls: Value, sasl: Value) -> Value {
    json!({"kafka": {"bootstrapServers": stack_variable(name), "tls": tls, "sasl": sasl}})
}

fn signing_in(mechanism: &str, user: &str, password: Value) -> Value {
    let sasl = json!({"mechanism": mechanism, "username": {"value": user}, "password": password});
    listener("KAFKA_SASL", trusting("ca"), sasl)
}

/// Runs one of Kafka's own tools on the stack's broker.
pub fn administer(class: &str, arguments: &str) {
    let mut tool = xtask::servers::kafka::tool(class).unwrap();
    tool.args(["--bootstrap-server", &stack_variable("KAFKA")]).args(arguments.split_whitespace()).read().unwrap();
}

fn set_password(user: &str, password: &str) {
    let change = format!("--alter --user {user} --add-config SCRAM-SHA-256=[password={password}]");
    administer("kafka.admin.ConfigCommand", &change);
}

/// Waits until the group's one member is another than it was before `change`.
pub fn wait_for_rejoin(group: &Group, change: impl FnOnce()) {
    let before = group.members();
    change();
    eventually("the runner to join again", || accept(group.members(), |now| now.len() == 1 && *now != before));
}

#[test]
fn each_mechanism_delivers_records_and_dead_letters() {
    let topic = Topic::new(1);
    topic.produce(numbered(0..20).chain([Record::new("not JSON")]));
    let (password, from_echo) = (SecretFile::from_windows(PASSWORD), SecretFile::new(&format!("{PASSWORD}\n")));
    let [ca, certificate, key] =
        ["ca.crt", "client.crt", "client.key"].map(|name| SecretFile::from_windows(&pki_text(name)));
    let identity = json!({"ca": ca.credential(), "certificate": certificate.credential(), "key": key.credential()});
    let cases = [
        ("TLS", listener("KAFKA_TLS", trusting("ca"), Value::Null)),
        ("mutual TLS", listener("KAFKA_MTLS", identity, Value::Null)),
        ("PLAIN", signing_in("PLAIN", "app", password.credential())),
        ("SCRAM-SHA-256", signing_in("SCRAM-SHA-256", "app", from_echo.credential())),
        ("SCRAM-SHA-512", signing_in("SCRAM-SHA-512", "app", json!({"value": PASSWORD}))),
    ];
    side_by_side(cases, |security| {
        let dead_letters = Kafka::shared().topic(&unique("topic"));
        let connector = Connector::to_stdout(&topic).with_dead_letters(&dead_letters).with(security);
        assert_eq!(catch_up_hiding(&connector, &[PASSWORD, &part_of_key()]).documents(), bodies(0..20));
        assert_eq!(
            dead_letters.read().iter().map(|letter| letter.value.as_deref()).collect::<Vec<_>>(),
            [Some(&b"not JSON"[..])]
        );
        assert_eq!(connector.group(&topic).offsets(), [21]);
    });
}

#[test]
fn check_tells_address_certificate_password_and_permission_apart() {
    use Reason::*;
    let (topic, closed) = (Topic::new(1), closed_port());
    let at = |address: String| json!({"kafka": {"bootstrapServers": address, "tls": trusting("ca")}});
    let without_sasl = |name, tls| listener(name, tls, Value::Null);
    let mut mismatched = presenting("client");
    mismatched["key"] = presenting("other-client")["key"].take();
    let cases = [
        ("address", (KafkaUnreachable, at(closed.address().to_owned()))),
        ("authority", (KafkaTlsFailed, without_sasl("KAFKA_TLS", trusting("other-ca")))),
        ("system authorities", (KafkaTlsFailed, without_sasl("KAFKA_TLS", json!({})))),
        ("host name", (KafkaTlsFailed, at(under_another_name(stack_variable("KAFKA_TLS")).to_string()))),
        ("no client certificate", (KafkaTlsFailed, without_sasl("KAFKA_MTLS", trusting("ca")))),
        ("foreign client certificate", (KafkaTlsFailed, without_sasl("KAFKA_MTLS", presenting("other-client")))),
        ("key of another certificate", (CredentialInvalid, without_sasl("KAFKA_MTLS", mismatched))),
        ("not PEM", (CredentialInvalid, without_sasl("KAFKA_TLS", json!({"ca": {"value": WRONG_PASSWORD}})))),
        ("no password", (CredentialMissing, signing_in("PLAIN", "app", json!({"env": "UNSET"})))),
        ("PLAIN password", (KafkaAuthenticationFailed, signing_in("PLAIN", "app", json!({"value": WRONG_PASSWORD})))),
        (
            "SCRAM password",
            (KafkaAuthenticationFailed, signing_in("SCRAM-SHA-512", "app", json!({"value": WRONG_PASSWORD}))),
        ),
        ("permission", (KafkaAccessDenied, signing_in("PLAIN", "nobody", json!({"value": "nobody-secret"})))),
    ];
    side_by_side(cases, |(reason, security)| {
        assert_check_finds(&Connector::to_stdout(&topic).with(security), reason);
    });
}

#[test]
fn a_rotated_password_takes_effect_with_no_restart_and_no_loss() {
    let (topic, dead_letters, sink) = (Topic::new(2), Topic::new(1), FaultProxy::accept_all());
    let (user, password) = (unique("user"), SecretFile::new(WRONG_PASSWORD));
    set_password(&user, "first-secret");
    let security = signing_in("SCRAM-SHA-256", &user, password.credential());
    let connector = Connector::new(&topic, sink.sink()).with_dead_letters(&dead_letters).with(security);
    let (runner, group) = (start_talkative(&connector), connector.group(&topic));
    runner.wait_for_stall(Reason::KafkaAuthenticationFailed);
    assert_runner_hides(&runner, &[WRONG_PASSWORD]);
    password.set("first-secret");
    let produced = while_producing(&topic, || {
        wait_for_progress(&runner);
        set_password(&user, "second-secret");
        wait_for_rejoin(&group, || password.set("second-secret"));
        wait_for_progress(&runner);
    });
    topic.produce([Record::new("not JSON")]);
    group.wait_caught_up();
    runner.wait_unstalled();
    sink.assert_written_once(0..produced);
    assert_eq!(dead_letters.ends(), [1]);
    assert_runner_hides(&runner, &[WRONG_PASSWORD, "first-secret", "second-secret"]);
}

#[test]
fn a_renewed_certificate_takes_effect_with_no_restart_and_no_loss() {
    let (topic, sink) = (Topic::new(2), FaultProxy::accept_all());
    let [certificate, key] = ["other-client.crt", "other-client.key"].map(|name| SecretFile::new(&pki_text(name)));
    let tls = json!({"ca": trusting("ca")["ca"], "certificate": certificate.credential(), "key": key.credential()});
    let connector = Connector::new(&topic, sink.sink()).with(listener("KAFKA_MTLS", tls, Value::Null));
    let (runner, group) = (start_talkative(&connector), connector.group(&topic));
    runner.wait_for_stall(Reason::KafkaTlsFailed);
    certificate.set(&pki_text("client.crt"));
    key.set(&pki_text("client.key"));
    let renewal = "req -config /dev/null -x509 -subj /CN=app -key client.key -CA ca.crt -CAkey ca.key";
    let renewed = Command::new("openssl").args(renewal.split(' ')).current_dir(pki_path("")).read().unwrap();
    let produced = while_producing(&topic, || {
        wait_for_progress(&runner);
        wait_for_rejoin(&group, || certificate.set(&renewed));
        wait_for_progress(&runner);
    });
    group.wait_caught_up();
    runner.wait_unstalled();
    sink.assert_written_once(0..produced);
    assert_runner_hides(&runner, &[&part_of_key()]);
}

//! OAUTHBEARER on the real broker, which takes unsigned tokens, with an issuer of our own.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use base64::Engine;
use base64::prelude::{BASE64_STANDARD, BASE64_URL_SAFE_NO_PAD};
use jiff::Timestamp;

use super::kafka::{administer, listener, wait_for_rejoin};
use super::servers::{Seen, accept_tls, closed_port, serve_http};
use super::*;

/// It has characters that the grant wants escaped.
const CLIENT_SECRET: &str = "issuer:secret+1";
const ESCAPED_SECRET: &str = "issuer%3Asecret%2B1";

/// Gives any client that knows the secret a token for the user of the client's name.
struct Issuer {
    url: String,
    is_down: Arc<AtomicBool>,
    /// The claims of each token, which no log may hold.
    issued: Arc<Seen<String>>,
}

impl Issuer {
    fn start(life_seconds: i64) -> Self {
        let (is_down, issued) = (Arc::<AtomicBool>::default(), Seen::new());
        let (down, seen) = (is_down.clone(), issued.clone());
        let answer = move |request: Request| {
            let login = BASE64_STANDARD.decode(request.head.headers["authorization"].trim_start_matches("Basic "));
            let login = String::from_utf8(login.unwrap()).unwrap();
            let (user, secret) = login.split_once(':').unwrap();
            let is_grant =
                request.head.target == "/token/" && request.body == b"grant_type=client_credentials&scope=kafka+logs";
            if down.load(Ordering::Relaxed) {
                return (503, String::new());
            } else if !is_grant || secret != ESCAPED_SECRET {
                return (401, json!({"error": "invalid_client", "error_description": login}).to_string());
            }
            let now = Timestamp::now().as_millisecond() as f64 / 1000.0;
            let claims = json!({"sub": user, "iat": now - 1.0, "exp": now + life_seconds as f64});
            let [header, claims] =
                [json!({"alg": "none"}), claims].map(|part| BASE64_URL_SAFE_NO_PAD.encode(part.to_string()));
            let token = json!({"access_token": format!("{header}.{claims}."), "expires_in": life_seconds});
            seen.add(claims);
            (200, token.to_string())
        };
        let address = listen(node_ip(), move |socket| serve_http(accept_tls(socket), &answer));
        Self { url: format!("https://{address}/token/"), is_down, issued }
    }

    /// A patch that has a connector sign in here. `changes` are to `sasl.oauth`.
    fn client(&self, changes: Value) -> Value {
        let mut oauth = json!({
            "url": self.url,
            "tls": trusting("ca"),
            "clientId": {"value": "app"},
            "clientSecret": {"value": CLIENT_SECRET},
            "scope": "kafka logs",
        });
        oauth.as_object_mut().unwrap().extend(changes.as_object().unwrap().clone());
        listener("KAFKA_SASL", trusting("ca"), json!({"mechanism": "OAUTHBEARER", "oauth": oauth}))
    }

    fn assert_hidden_by(&self, runner: &Runner) {
        let tokens = self.issued.all();
        let secrets: Vec<_> = tokens.iter().map(String::as_str).chain([CLIENT_SECRET, ESCAPED_SECRET]).collect();
        assert_runner_hides(runner, &secrets);
    }
}

#[test]
fn delivery_outlives_its_tokens_and_an_outage_of_their_issuer() {
    let (topic, dead_letters, sink) = (Topic::new(2), Topic::new(1), FaultProxy::accept_all());
    let issuer = Issuer::start(4);
    let connector = Connector::new(&topic, sink.sink()).with_dead_letters(&dead_letters).with(issuer.client(json!({})));
    let (runner, group) = (start_talkative(&connector), connector.group(&topic));
    let send_dead_letter = |total| {
        topic.produce([Record::new("not JSON")]);
        eventually_eq("the dead letters", vec![total], || dead_letters.ends());
    };
    let produced = while_producing(&topic, || {
        send_dead_letter(1);
        let (members, tokens) = (group.members(), issuer.issued.all().len());
        // The third token from now comes once all that are in use have expired.
        eventually("three more tokens", || accept(issuer.issued.all().len(), |count| *count >= tokens + 3));
        wait_for_progress(&runner);
        send_dead_letter(2);
        assert_eq!(group.members(), members, "a new token should not cost the runner its place");
    });
    group.wait_caught_up();
    sink.assert_written_once(0..produced);

    issuer.is_down.store(true, Ordering::Relaxed);
    runner.wait_for("the issuer's answer in a stall", |report| {
        let mut stalls = report.stalls.iter();
        stalls.any(|stall| stall.reason == Reason::KafkaAuthenticationFailed && stall.message.contains("503"))
    });
    topic.produce(numbered(produced..produced + 10));
    issuer.is_down.store(false, Ordering::Relaxed);
    send_dead_letter(3);
    group.wait_caught_up();
    runner.wait_unstalled();
    assert!((0..produced + 10).all(|number| sink.times_written(body(number).as_bytes()) > 0));
    issuer.assert_hidden_by(&runner);
}

#[test]
fn a_changed_client_signs_in_anew_without_waiting_for_the_token_to_expire() {
    let (topic, sink, issuer) = (Topic::new(1), FaultProxy::accept_all(), Issuer::start(3600));
    let (id, secret) = (SecretFile::new("app"), SecretFile::new(WRONG_PASSWORD));
    let client = issuer.client(json!({"clientId": id.credential(), "clientSecret": secret.credential()}));
    let connector = Connector::new(&topic, sink.sink()).with(client);
    let (runner, group) = (start_talkative(&connector), connector.group(&topic));
    assert!(runner.wait_for_stall(Reason::KafkaAuthenticationFailed).message.contains("invalid_client"));
    assert_runner_hides(&runner, &[WRONG_PASSWORD]);
    secret.set(CLIENT_SECRET);
    let produced = while_producing(&topic, || {
        wait_for_progress(&runner);
        wait_for_rejoin(&group, || id.set("successor"));
        wait_for_progress(&runner);
    });
    group.wait_caught_up();
    sink.assert_written_once(0..produced);
    assert_eq!(issuer.issued.all().len(), 2, "all clients should share one token");
    issuer.assert_hidden_by(&runner);
}

#[test]
fn check_names_what_is_wrong_with_the_issuer() {
    use Reason::*;
    let (topic, issuer, closed) = (Topic::new(1), Issuer::start(3600), closed_port());
    let cases = [
        (KafkaAuthenticationFailed, "Connection refused", json!({"url": closed.url})),
        (KafkaAuthenticationFailed, "certificate", json!({"tls": trusting("other-ca")})),
        (KafkaAuthenticationFailed, "invalid_client", json!({"clientSecret": {"value": WRONG_PASSWORD}})),
        (CredentialMissing, "UNSET", json!({"clientSecret": {"env": "UNSET"}})),
        (KafkaAccessDenied, "ACLs", json!({"clientId": {"value": "nobody"}})),
    ];
    side_by_side(cases.map(|case| (case.1, case)), |(reason, cause, changes)| {
        let said = assert_check_finds(&Connector::to_stdout(&topic).with(issuer.client(changes)), reason);
        assert!(said.contains(cause), "{said}");
    });
}

/// The stack allows everything that is not denied, and only this mechanism has users for the asking.
#[test]
fn a_user_needs_nothing_on_the_cluster_and_may_only_read_its_topic() {
    let (topic, dead_letters, user) = (Topic::new(1), Topic::new(1), unique("user"));
    topic.produce(numbered(0..5).chain([Record::new("not JSON")]));
    let all_but_reading = ["Write", "Create", "Delete", "Alter", "AlterConfigs", "DescribeConfigs"];
    let on_topic = format!("--topic {} --operation {}", topic.name, all_but_reading.join(" --operation "));
    for denied in ["--cluster --operation All", &on_topic] {
        administer("org.apache.kafka.tools.AclCommand", &format!("--add --deny-principal User:{user} {denied}"));
    }
    let client = Issuer::start(3600).client(json!({"clientId": {"value": user}}));
    let connector = Connector::to_stdout(&topic).with_dead_letters(&dead_letters).with(client);
    assert_eq!(connector.catch_up().documents(), bodies(0..5));
    assert_eq!(dead_letters.ends(), [1]);

    let other = Topic::new(1);
    let misdirected = connector.with_source(json!({"topics": [other.name]})).with_dead_letters(&topic);
    assert!(assert_check_finds(&misdirected, Reason::DeadLetterFailed).contains("ACLs"));
}

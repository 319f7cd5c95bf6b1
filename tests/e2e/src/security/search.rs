//! Certificates, passwords, keys and privileges, on Elasticsearch with security on.

use std::io::{BufReader, Write};
use std::sync::LazyLock;

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use reqwest::blocking::Client;
use reqwest::{Certificate, Method};

use super::servers::{LOOPBACK, closed_port, pipe, under_another_name};
use super::*;

/// As the superuser. A null `body` is not sent.
fn try_call(method: Method, path: &str, body: Value) -> reqwest::Result<Value> {
    static ADMIN: LazyLock<Client> = LazyLock::new(|| {
        LazyLock::force(&HTTP);
        let authority = Certificate::from_pem(pki_text("ca.crt").as_bytes()).unwrap();
        Client::builder().no_proxy().timeout(PATIENCE).tls_certs_only([authority]).build().unwrap()
    });
    let request = ADMIN.request(method, stack_variable("SECURE_SEARCH") + path).basic_auth("app", Some(PASSWORD));
    if body.is_null() { request } else { request.json(&body) }.send()?.error_for_status()?.json()
}

#[track_caller]
fn post(path: &str, body: Value) -> Value {
    try_call(Method::POST, path, body).unwrap()
}

fn server_address() -> String {
    stack_variable("SECURE_SEARCH").replace("https://", "")
}

fn basic(user: &str, password: Value) -> Value {
    json!({"basic": {"username": {"value": user}, "password": password}})
}

/// An index, with a role and a user of the same name that may do only a few things to it.
struct Guarded {
    name: String,
}

impl Guarded {
    fn new() -> Self {
        // The built-in service account, whose tokens are of the bearer kind, may write to `logs-*`.
        let name = format!("logs-{}", unique("guarded").replace('-', "_"));
        let definition = json!({"settings": {"number_of_replicas": 0}, "mappings": {"dynamic": false}});
        try_call(Method::PUT, &format!("/{name}"), definition).unwrap();
        Self { name }
    }

    fn role(&self, privileges: &[&str]) -> Value {
        json!({"cluster": [], "indices": [{"names": [self.name], "privileges": privileges}]})
    }

    fn add_user(&self, privileges: &[&str]) -> Value {
        post(&format!("/_security/role/{}", self.name), self.role(privileges));
        post(&format!("/_security/user/{}", self.name), json!({"password": PASSWORD, "roles": [self.name]}));
        basic(&self.name, json!({"value": PASSWORD}))
    }

    /// The key's id, and the key.
    fn add_api_key(&self) -> (Value, String) {
        let definition = json!({"name": self.name, "role_descriptors": {"writer": self.role(&["write"])}});
        let key = post("/_security/api_key", definition);
        (key["id"].clone(), key["encoded"].as_str().unwrap().to_owned())
    }

    /// `fields` are added to the sink's.
    fn connector(&self, topic: &Topic, fields: Value) -> Connector {
        let sink = json!({"url": stack_variable("SECURE_SEARCH"), "index": self.name, "tls": trusting("ca")});
        Connector::new(topic, json!({"elasticsearch": sink})).with_elasticsearch(fields)
    }

    fn count(&self) -> u64 {
        post(&format!("/{}/_refresh", self.name), Value::Null);
        post(&format!("/{}/_count", self.name), Value::Null)["count"].as_u64().unwrap()
    }
}

impl Drop for Guarded {
    fn drop(&mut self) {
        for kind in ["", "/_security/user", "/_security/role"] {
            let _ = try_call(Method::DELETE, &format!("{kind}/{}", self.name), Value::Null);
        }
    }
}

/// The `proxy` of a spec that tunnels to the secured server through one that asks for `PASSWORD`.
fn through_proxy(password: &str) -> Value {
    let address = listen(LOOPBACK, |mut socket| {
        let Some(Request { head, .. }) = Request::read(&mut BufReader::new(&socket))? else { return Ok(()) };
        let login = format!("Basic {}", BASE64_STANDARD.encode(format!("proxy:{PASSWORD}")));
        if head.headers.get("proxy-authorization") != Some(&login) || head.headers.contains_key("authorization") {
            return socket.write_all(b"HTTP/1.1 407 -\r\n\r\n");
        }
        socket.write_all(b"HTTP/1.1 200 -\r\n\r\n")?;
        pipe(&socket, &server_address())
    });
    json!({"url": format!("http://{address}"), "basic": basic("proxy", json!({"value": password}))["basic"]})
}

#[test]
fn each_kind_of_credential_delivers() {
    let (topic, index) = (Topic::new(1), Guarded::new());
    topic.produce(numbered(0..10));
    let (_, api_key) = index.add_api_key();
    let token = post("/_security/service/elastic/fleet-server/credential/token", Value::Null);
    let token = token["token"]["value"].as_str().unwrap();
    let login = BASE64_STANDARD.encode(format!("app:{PASSWORD}"));
    let [password, key, bearer, ca, certificate, private_key] =
        [PASSWORD, &api_key, token, &pki_text("ca.crt"), &pki_text("client.crt"), &pki_text("client.key")]
            .map(SecretFile::from_windows);
    let app = basic("app", password.credential());
    let tls = json!({"ca": ca.credential(), "certificate": certificate.credential(), "key": private_key.credential()});
    let cases = [
        ("basic", json!({"auth": app})),
        ("API key", json!({"auth": {"apiKey": key.credential()}})),
        ("bearer", json!({"auth": {"bearer": bearer.credential()}})),
        ("secret header", json!({"secretHeaders": {"Authorization": {"value": format!("ApiKey {api_key}")}}})),
        ("client certificate", json!({"auth": app, "tls": tls})),
        ("proxy", json!({"auth": app, "proxy": through_proxy(PASSWORD)})),
    ];
    let expected = 10 * cases.len() as u64;
    side_by_side(cases, |fields| {
        let connector = index.connector(&topic, fields).with_id_from("none");
        catch_up_hiding(&connector, &[PASSWORD, &login, &api_key, token, &part_of_key()]);
    });
    assert_eq!(index.count(), expected);
}

#[test]
fn one_index_privilege_is_enough() {
    let topic = Topic::new(1);
    topic.produce([Record::new("{}").key("a"), Record::new("{}").key("b"), Record::tombstone("a")]);
    let cases = [("create", "none", 2), ("create", "coordinates", 2), ("write", "key", 1)];
    side_by_side(cases.map(|case| (case.1, case)), |(privilege, ids, documents)| {
        let index = Guarded::new();
        index.connector(&topic, json!({"auth": index.add_user(&[privilege])})).with_id_from(ids).catch_up();
        assert_eq!(index.count(), documents);
    });
}

#[test]
fn check_tells_address_certificate_password_and_permission_apart() {
    use Reason::*;
    let (topic, index, closed) = (Topic::new(1), Guarded::new(), closed_port());
    let app = basic("app", json!({"value": PASSWORD}));
    let at = |address: String| json!({"auth": app, "url": format!("https://{address}")});
    let cases = [
        ("address", (SinkUnreachable, at(closed.address().to_owned()))),
        ("authority", (SinkTlsFailed, json!({"auth": app, "tls": trusting("other-ca")}))),
        ("system authorities", (SinkTlsFailed, json!({"auth": app, "tls": null}))),
        ("host name", (SinkTlsFailed, at(under_another_name(server_address()).to_string()))),
        ("foreign client certificate", (SinkTlsFailed, json!({"auth": app, "tls": presenting("other-client")}))),
        ("not PEM", (CredentialInvalid, json!({"auth": app, "tls": {"ca": {"file": null, "value": PASSWORD}}}))),
        ("no credentials", (SinkAuthenticationFailed, json!({}))),
        ("password", (SinkAuthenticationFailed, json!({"auth": basic("app", json!({"value": WRONG_PASSWORD}))}))),
        ("API key", (SinkAuthenticationFailed, json!({"auth": {"apiKey": {"value": WRONG_PASSWORD}}}))),
        ("two lines", (CredentialInvalid, json!({"auth": {"bearer": {"value": format!("{PASSWORD}\nx: y")}}}))),
        ("proxy password", (SinkAuthenticationFailed, json!({"auth": app, "proxy": through_proxy(WRONG_PASSWORD)}))),
        ("permission", (SinkAccessDenied, json!({"auth": index.add_user(&["read"])}))),
    ];
    side_by_side(cases, |(reason, fields)| {
        assert_check_finds(&index.connector(&topic, fields), reason);
    });
}

/// `expire` makes the credential in use fail for `reason`, and `renew` then replaces it.
fn survives(
    index: &Guarded,
    fields: Value,
    reason: Reason,
    expire: impl FnOnce(),
    renew: impl FnOnce(),
    secrets: &[&str],
) {
    let topic = Topic::new(1);
    let connector = index.connector(&topic, fields);
    let runner = start_talkative(&connector);
    let produced = while_producing(&topic, || {
        wait_for_progress(&runner);
        expire();
        runner.wait_for_stall(reason);
        assert_runner_hides(&runner, secrets);
        renew();
        runner.wait_unstalled();
    });
    connector.group(&topic).wait_caught_up();
    assert_eq!(index.count(), produced);
    assert_runner_hides(&runner, secrets);
}

#[test]
fn a_rotated_password_takes_effect_with_no_restart_and_no_loss() {
    let (index, file) = (Guarded::new(), SecretFile::new(PASSWORD));
    index.add_user(&["write"]);
    let change =
        || drop(post(&format!("/_security/user/{}/_password", index.name), json!({"password": "next-secret"})));
    let fields = json!({"auth": basic(&index.name, file.credential())});
    let secrets = [PASSWORD, "next-secret"];
    survives(&index, fields, Reason::SinkAuthenticationFailed, change, || file.set("next-secret"), &secrets);
}

#[test]
fn a_rotated_api_key_takes_effect_with_no_restart_and_no_loss() {
    let index = Guarded::new();
    let ((old_id, old), (_, new)) = (index.add_api_key(), index.add_api_key());
    let file = SecretFile::new(&old);
    let revoke = || drop(try_call(Method::DELETE, "/_security/api_key", json!({"ids": [old_id]})).unwrap());
    let fields = json!({"auth": {"apiKey": file.credential()}});
    survives(&index, fields, Reason::SinkAuthenticationFailed, revoke, || file.set(&new), &[&old, &new]);
}

#[test]
fn a_changed_certificate_takes_effect_with_no_restart_and_no_loss() {
    let (index, file) = (Guarded::new(), SecretFile::new(&pki_text("ca.crt")));
    let fields = json!({"auth": basic("app", json!({"value": PASSWORD})), "tls": {"ca": file.credential()}});
    let trust = |names: &[&str]| file.set(&names.iter().map(|name| pki_text(name)).collect::<String>());
    let (only_other, both) = (|| trust(&["other-ca.crt"]), || trust(&["other-ca.crt", "ca.crt"]));
    survives(&index, fields, Reason::SinkTlsFailed, only_other, both, &[PASSWORD]);
}

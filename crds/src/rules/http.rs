//! The rules that hold for every HTTP server, wherever in a spec it stands.

use super::credential::{PAIRED_CERTIFICATE, PAIRED_KEY, has_whole_identity, has_whole_key};
use super::{Rule, Spec, rule_beyond_cel};
use crate::spec::{Auth, HttpServer, Sink};

type Find = fn(&Spec) -> Option<&HttpServer>;

/// Each place of an [`HttpServer`]. A test holds this list against the schema.
const SERVERS: &[(&str, Find)] = &[
    ("schemaRegistry", |spec| spec.schema_registry.as_ref()),
    ("sink.elasticsearch", |spec| if let Sink::Elasticsearch(sink) = &spec.sink { Some(&sink.server) } else { None }),
    ("sink.solr", |spec| if let Sink::Solr(sink) = &spec.sink { Some(&sink.server) } else { None }),
    (ENDPOINT, |spec| if let Sink::Http(sink) = &spec.sink { Some(&sink.server) } else { None }),
];
/// Its URL is used as it is, where the others are the start of an API's paths.
const ENDPOINT: &str = "sink.http";

pub(super) fn rules() -> Vec<Rule> {
    SERVERS.iter().flat_map(|&(place, find)| rules_at(place, find)).collect()
}

/// What is wrong with a server inside a step, which has no fixed place.
pub(super) fn fault_of(server: &HttpServer, place: &str) -> Option<String> {
    let broken = checks(place).into_iter().find(|(_, _, holds)| !holds(server));
    broken.map(|(field, message, _)| format!("{place}.{field}: {message}"))
}

fn rules_at(place: &str, find: Find) -> Vec<Rule> {
    let rule = |(field, message, holds): Check| {
        rule_beyond_cel(&format!("{place}.{field}"), message, move |spec| find(spec).is_none_or(holds))
    };
    checks(place).into_iter().map(rule).collect()
}

/// The field to blame, the message, and the test.
type Check = (&'static str, &'static str, fn(&HttpServer) -> bool);

fn checks(place: &str) -> Vec<Check> {
    let rule = |field, message, holds: fn(&HttpServer) -> bool| -> Check { (field, message, holds) };
    vec![
        rule("tls", PAIRED_CERTIFICATE, |server| server.tls.iter().all(has_whole_identity)),
        rule("url", "tls is set, so every URL must start with https://", |server| {
            server.tls.is_none() || server.url.0.iter().all(|url| url.scheme() == "https")
        }),
        if place == ENDPOINT {
            rule("url", "an endpoint's URL has no #fragment", |server| {
                server.url.0.iter().all(|url| url.fragment().is_none())
            })
        } else {
            rule("url", "a server's URL has no ?query and no #fragment", |server| {
                server.url.0.iter().all(|url| url.query().is_none() && url.fragment().is_none())
            })
        },
        rule("auth.aws", PAIRED_KEY, |server| {
            if let Some(Auth::Aws(aws)) = &server.auth { has_whole_key(&aws.identity) } else { true }
        }),
        rule("proxy.url", "give one URL", |server| server.proxy.iter().all(|proxy| proxy.url.0.len() == 1)),
        rule(
            "headers",
            "a header's name has only letters, digits, - and _, and is not Content-Type, Content-Length, Content-Encoding or Transfer-Encoding; its value has no control characters",
            |server| {
                server.headers.keys().chain(server.secret_headers.keys()).all(|name| is_header_name(name))
                    && !server.headers.values().any(|value| value.contains(char::is_control))
            },
        ),
    ]
}

fn is_header_name(name: &str) -> bool {
    const OURS: [&str; 4] = ["content-type", "content-length", "content-encoding", "transfer-encoding"];
    !name.is_empty()
        && name.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-_".contains(&byte))
        && !OURS.contains(&name.to_lowercase().as_str())
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;

    use serde_json::{Value, json};

    use super::SERVERS;

    fn servers_below(schema: &Value, prefix: &str) -> BTreeSet<String> {
        let mut places = BTreeSet::new();
        for (name, field) in schema["properties"].as_object().into_iter().flatten() {
            if field["properties"].get("secretHeaders").is_some() {
                places.insert(format!("{prefix}{name}"));
            }
            places.extend(servers_below(field, &format!("{prefix}{name}.")));
        }
        places
    }

    #[test]
    fn the_rules_reach_every_http_server_of_the_schema() {
        let crd = json!(crate::crd::definition());
        let spec = &crd["spec"]["versions"][0]["schema"]["openAPIV3Schema"]["properties"]["spec"];
        assert_eq!(servers_below(spec, ""), SERVERS.iter().map(|(place, _)| (*place).to_owned()).collect());
    }
}

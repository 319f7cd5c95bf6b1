//! Writes `docs/reference.md` from the CRD's schema, and fails when the committed page is stale.

use std::fmt::Write;
use std::path::Path;

use serde_json::Value;

/// Members that are described once, and the objects that Kubernetes describes itself.
const CREDENTIAL_MEMBER: &str = "secretKeyRef";
const DESCRIBED_ELSEWHERE: [&str; 3] = ["pod.", "steps[].when.", "sink.kafka.cluster"];

const INTRODUCTION: &str = "\
# Reference

<!-- Generated from the types in crds/src. Do not edit. -->

Every field of a `KafkaConnector`, as `kubectl explain kconn` gives them. A duration is written `500ms`, `5s`, `2m` or `1h`, and a time
`2027-01-01T14:05:00Z`. A *credential* is a mapping with exactly one of `value`, `secretKeyRef`, `configMapKeyRef`, `file` and `env`;
see [Security](security.md).
";

fn kind(schema: &Value) -> String {
    let choices = schema["enum"].as_array().into_iter().flatten().filter_map(Value::as_str);
    let choices: Vec<_> = choices.map(|choice| format!("`{choice}`")).collect();
    match schema["type"].as_str() {
        _ if !choices.is_empty() => choices.join(", "),
        _ if is_credential(schema) => "credential".to_owned(),
        Some("array") => "list".to_owned(),
        Some("object") => "mapping".to_owned(),
        Some("string") if schema["format"] == "date-time" => "time".to_owned(),
        other => other.unwrap_or("string").to_owned(),
    }
}

fn is_credential(schema: &Value) -> bool {
    schema["properties"].get(CREDENTIAL_MEMBER).is_some() && schema["properties"].get("env").is_some()
}

fn rows(page: &mut String, parent: &Value, prefix: &str) {
    for (name, schema) in parent["properties"].as_object().into_iter().flatten() {
        let is_required =
            parent["required"].as_array().is_some_and(|names| names.iter().any(|required| required == name));
        let default = match &schema["default"] {
            _ if is_required => "required".to_owned(),
            Value::Null | Value::Object(_) => String::new(),
            default => format!("`{}`", default.to_string().trim_matches('"')),
        };
        let text = schema["description"].as_str().unwrap_or_default().replace('\n', " ").replace('|', "\\|");
        writeln!(page, "| `{prefix}{name}` | {} | {default} | {text} |", kind(schema)).unwrap();
        if !is_credential(schema) && !DESCRIBED_ELSEWHERE.iter().any(|path| format!("{prefix}{name}").starts_with(path))
        {
            rows(page, schema, &format!("{prefix}{name}."));
            rows(page, &schema["items"], &format!("{prefix}{name}[]."));
        }
    }
}

#[test]
fn the_reference_page_matches_the_types() {
    let definition = serde_json::to_value(crate::crd::definition()).unwrap();
    let mut page = INTRODUCTION.to_owned();
    for part in ["spec", "status"] {
        writeln!(page, "\n## {part}\n\n| Field | Type | Default | Meaning |\n|---|---|---|---|").unwrap();
        rows(&mut page, &definition["spec"]["versions"][0]["schema"]["openAPIV3Schema"]["properties"][part], "");
    }
    let path = Path::new(env!("CARGO_MANIFEST_DIR")).join("../docs/reference.md");
    if std::env::var_os("UPDATE_CRD").is_some() {
        std::fs::write(&path, &page).unwrap();
    }
    let is_current = std::fs::read_to_string(&path).is_ok_and(|committed| committed == page);
    assert!(is_current, "docs/reference.md is stale; run `UPDATE_CRD=1 cargo test -p weirgate-crds --lib`");
}

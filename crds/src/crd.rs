//! The CustomResourceDefinition, generated from the types.

use k8s_openapi::apiextensions_apiserver::pkg::apis::apiextensions::v1::CustomResourceDefinition;
use kube::CustomResourceExt;
use serde_json::{Value, json};

use crate::{KafkaConnector, rules};

pub fn definition() -> CustomResourceDefinition {
    let mut crd = json!(KafkaConnector::crd());
    let version = &mut crd["spec"]["versions"][0];
    version["additionalPrinterColumns"] = printer_columns();
    version["subresources"]["scale"] = json!({
        "specReplicasPath": ".spec.replicas",
        "statusReplicasPath": ".status.replicas",
        "labelSelectorPath": ".status.selector",
    });

    let schema = &mut version["schema"]["openAPIV3Schema"];
    visit(schema, &refuse_null);
    visit(schema, &shorten_credential);
    let spec = &mut schema["properties"]["spec"];
    spec["x-kubernetes-validations"] = validations();
    // Kubernetes documents these types itself, at a length that would double the CRD.
    let pod = &mut spec["properties"]["pod"]["properties"];
    for pointer in
        ["/affinity/properties", "/tolerations/items/properties", "/topologySpreadConstraints/items/properties"]
    {
        for field in members(pod.pointer_mut(pointer)) {
            visit(field, &|schema| remove(schema, "description"));
        }
    }
    // The conditions within a condition have the same fields.
    for nested in ["any", "all"] {
        let pointer = format!("/properties/steps/items/properties/when/properties/{nested}/items");
        if let Some(condition) = spec.pointer_mut(&pointer) {
            visit(condition, &|schema| remove(schema, "description"));
        }
    }
    // Without a status, kstatus would take a resource that no operator has seen for a healthy one.
    schema["properties"]["status"]["default"] = json!({"observedGeneration": -1});

    // The API server drops an empty list, which GitOps tools then show as a difference.
    remove(&mut crd["spec"]["names"], "categories");
    serde_json::from_value(crd).expect("the edits above keep a CRD's shape")
}

fn printer_columns() -> Value {
    let column = |name: &str, path: &str| json!({"name": name, "type": "string", "jsonPath": path});
    json!([
        column("State", ".spec.state"),
        column("Ready", ".status.conditions[?(@.type==\"Ready\")].status"),
        column("Pods", ".status.columns.pods"),
        column("Lag", ".status.columns.lag"),
        column("Behind", ".status.columns.behind"),
        column("Rate", ".status.columns.rate"),
        column("Reason", ".status.conditions[?(@.type==\"Ready\")].reason"),
        {"name": "Age", "type": "date", "jsonPath": ".metadata.creationTimestamp"},
    ])
}

fn validations() -> Value {
    let validation = |rule: rules::Rule| {
        Some(json!({"rule": rule.cel?, "message": rule.message, "fieldPath": format!(".{}", rule.field)}))
    };
    rules::all().into_iter().filter_map(validation).collect()
}

/// The API server then drops a field that is null, so that rules meet only what is set.
fn refuse_null(schema: &mut Value) {
    remove(schema, "nullable");
    if let Some(choices) = schema.get_mut("enum").and_then(Value::as_array_mut) {
        choices.retain(|choice| !choice.is_null());
    }
}

/// A credential stands in dozens of places, and the names of its members say what they are.
fn shorten_credential(schema: &mut Value) {
    if schema["properties"].get("secretKeyRef").is_some() {
        members(schema.get_mut("properties")).for_each(|member| visit(member, &|schema| remove(schema, "description")));
    }
}

fn visit(schema: &mut Value, edit: &dyn Fn(&mut Value)) {
    edit(schema);
    members(schema.get_mut("properties")).for_each(|field| visit(field, edit));
    for key in ["items", "additionalProperties"] {
        if let Some(inner) = schema.get_mut(key) {
            visit(inner, edit);
        }
    }
}

fn members(object: Option<&mut Value>) -> impl Iterator<Item = &mut Value> {
    object.and_then(Value::as_object_mut).into_iter().flat_map(|fields| fields.values_mut())
}

fn remove(object: &mut Value, key: &str) {
    if let Some(fields) = object.as_object_mut() {
        fields.remove(key);
    }
}

#[cfg(test)]
mod tests {
    use std::path::Path;

    use super::*;

    const COPIES: [&str; 2] = ["kafkaconnectors.yaml", "../charts/weirgate/files/kafkaconnectors.yaml"];

    #[test]
    fn the_committed_copies_match_the_types() {
        let yaml = serde_saphyr::to_string(&definition()).unwrap();
        let yaml = format!("# Generated from the types in crds/src. Do not edit.\n{yaml}");
        for copy in COPIES {
            let path = Path::new(env!("CARGO_MANIFEST_DIR")).join(copy);
            if std::env::var_os("UPDATE_CRD").is_some() {
                std::fs::write(&path, &yaml).unwrap();
            }
            assert!(
                std::fs::read_to_string(&path).is_ok_and(|committed| committed == yaml),
                "{copy} is stale; run `UPDATE_CRD=1 cargo test -p weirgate-crds --lib`"
            );
        }
    }

    #[test]
    fn it_is_far_below_the_size_that_kubectl_apply_can_store() {
        assert!(serde_json::to_vec(&definition()).unwrap().len() < 192 * 1024);
    }
}

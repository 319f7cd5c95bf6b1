use serde_json::{Value, json};
use weirgate_crds::manifest;

use super::*;
use crate::fixtures::{connector, settings};
use crate::validate::validate;

fn rendered(changes: Value) -> Rendered {
    let (connector, settings) = (connector(changes), settings(&["--allow-volume=emptyDir"]));
    render(&connector, &validate(&connector, &settings).unwrap(), connector.role().unwrap(), &settings)
}

fn runner_file(rendered: &Rendered) -> Value {
    let text = rendered.config.manifest["data"][pod::CONFIG_FILE].as_str().unwrap();
    json!(manifest::parse(text).unwrap()[0].spec)
}

#[test]
fn scaling_restarts_no_pod() {
    assert_eq!(rendered(json!({"replicas": 1})).revision, rendered(json!({"replicas": 5})).revision);
}

#[test]
fn the_runner_is_told_a_group_that_holds_the_namespace() {
    assert_eq!(runner_file(&rendered(json!({})))["source"]["kafka"]["groupId"], "team-a.logs");
}

#[test]
fn zero_replicas_leave_one_paused_pod_outside_the_scale_selector() {
    let idle = rendered(json!({"replicas": 0, "until": {"caughtUp": true}}));
    assert_eq!(idle.workload.manifest["spec"]["replicas"], 1);
    assert_eq!(idle.workload.manifest["spec"]["template"]["metadata"]["labels"][names::ROLE], "idle");
    assert_eq!((&runner_file(&idle)["state"], &runner_file(&idle)["until"]), (&json!("Paused"), &Value::Null));
}

#[test]
fn only_named_keys_are_mounted_and_inline_credentials_stay_out_of_the_config() {
    let sasl = json!({
        "mechanism": "PLAIN",
        "username": {"secretKeyRef": {"name": "app", "key": "user"}},
        "password": {"value": "hunter$(2)"},
    });
    let rendered = rendered(json!({"kafka": {"bootstrapServers": "kafka:9092", "sasl": sasl}}));
    let pod = &rendered.workload.manifest["spec"]["template"]["spec"];
    assert_eq!(
        pod["volumes"][0]["secret"],
        json!({"secretName": "app", "items": [{"key": "user", "path": "user"}], "optional": true})
    );
    assert_eq!(pod["containers"][0]["env"][1], json!({"name": "CREDENTIAL_0", "value": "hunter$$(2)"}));
    assert_eq!(runner_file(&rendered)["kafka"]["sasl"]["password"], json!({"env": "CREDENTIAL_0"}));
}

#[test]
fn a_volume_is_mounted_at_its_mount_path() {
    let rendered = rendered(json!({"pod": {"volumes": [{"name": "in", "mountPath": "/data/in", "emptyDir": {}}]}}));
    let pod = &rendered.workload.manifest["spec"]["template"]["spec"];
    assert_eq!(pod["volumes"][1], json!({"name": "volume-in", "emptyDir": {}}));
    assert_eq!(pod["containers"][0]["volumeMounts"][1], json!({"name": "volume-in", "mountPath": "/data/in"}));
}

#[test]
fn a_plugin_gets_java_its_images_and_a_claim_that_nothing_owns() {
    let connector = crate::fixtures::plugin(json!({"artifacts": [{"image": "registry/plugin:1", "path": "/lib"}]}));
    let flags = ["--plugin-image=java", "--allow-volume=persistentVolumeClaim", "--allow-image=registry/*"];
    let settings = settings(&flags);
    let rendered = render(&connector, &validate(&connector, &settings).unwrap(), Role::Runner, &settings);
    let deployment = &rendered.workload.manifest["spec"];
    let pod = &deployment["template"]["spec"];
    assert_eq!((&deployment["strategy"]["type"], &pod["containers"][0]["image"]), (&json!("Recreate"), &json!("java")));
    assert_eq!(pod["volumes"][1]["image"]["reference"], "registry/plugin:1");
    assert_eq!(pod["volumes"][2]["persistentVolumeClaim"]["claimName"], "logs-offsets");
    let plugin = &runner_file(&rendered)["source"]["connectPlugin"];
    assert_eq!(plugin["artifacts"], json!([{"path": "/etc/weirgate/artifacts/0/lib"}]));
    assert_eq!(plugin["config"]["name"], "team-a.logs");
    assert_eq!(rendered.claim.unwrap()["metadata"].get("ownerReferences"), None);
}

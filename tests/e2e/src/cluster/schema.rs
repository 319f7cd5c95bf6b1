//! The CRD, as the real API server takes it.

use std::collections::BTreeSet;

use serde_json::{Value, json};
use weirgate_crds::{crd, manifest, rules};
use xtask::folders;

use super::support::*;

fn smallest() -> Connector {
    Connector { name: "logs".to_owned(), spec: example("logs-to-elasticsearch.yaml", &[])["spec"].take() }
}

#[test]
fn the_installed_crd_is_the_generated_one_and_explains_its_fields() {
    let mut installed = read("/apis/apiextensions.k8s.io/v1/customresourcedefinitions/kafkaconnectors.weirgate.dev");
    let generated = json!(crd::definition().spec);
    // The server fills in these two.
    merge(&mut installed, json!({"spec": {"conversion": null, "names": {"listKind": null}}}));
    assert!(installed["spec"].is_object() && as_floats(installed["spec"].take()) == as_floats(generated));
    assert_holds(&run(&mut xtask::process::words("kubectl explain kconn.spec.replay.revision")), "replay again");
}

/// The server writes the bound 1.0 as 1.
fn as_floats(value: Value) -> Value {
    match value {
        Value::Number(number) => json!(number.as_f64()),
        Value::Array(items) => items.into_iter().map(as_floats).collect(),
        Value::Object(fields) => fields.into_iter().map(|(key, value)| (key, as_floats(value))).collect(),
        other => other,
    }
}

#[test]
fn each_cel_rule_refuses_what_its_rust_twin_refuses() {
    let secret = json!({"value": "x"});
    let es = |fields: Value| json!({"sink": {"elasticsearch": fields}});
    let keyed = |fields: Value| json!({"id": {"from": "key"}, "sink": {"elasticsearch": fields}});
    let to_kafka = |mut sink: Value, mut rest: Value| {
        sink["topic"] = json!("out");
        rest["sink"] = json!({"elasticsearch": null, "kafka": sink});
        rest
    };
    let plugin = |fields: Value, others: Value| {
        let plugin = json!({"class": "example.Source", "artifacts": [{"path": "a.jar"}]});
        let mut patch = json!({"source": {"kafka": null, "connectPlugin": plugin}, "id": {"from": "key"}});
        merge(&mut patch["source"]["connectPlugin"], fields);
        patch.as_object_mut().unwrap().extend(others.as_object().unwrap().clone());
        patch
    };
    let with_plugin = |others: Value| plugin(json!({}), others);
    let bad = [
        plugin(json!({"artifacts": [{"url": "http://example/a.jar"}]}), json!({})),
        plugin(json!({"offsetStore": {"topic": "offsets"}}), json!({"kafka": null})),
        with_plugin(json!({"replicas": 2})),
        with_plugin(json!({"replay": {"revision": 1, "timestamp": "2027-01-01T00:00:00Z"}})),
        with_plugin(json!({"id": {"from": "coordinates"}})),
        with_plugin(
            json!({"onRecordError": {"records": [{"topic": "a", "partition": 0, "offset": 0, "action": "skip"}]}}),
        ),
        with_plugin(json!({"until": {"caughtUp": true}})),
        json!({"replay": {"revision": 1, "sourceOffsets": [{"partition": {"file": "a"}}]}}),
        json!({"kafka": null}),
        json!({"kafka": {"properties": {"plugin.library.paths": "x"}}}),
        json!({"kafka": {"sasl": {"mechanism": "PLAIN", "username": secret}}}),
        json!({"kafka": {"sasl": {"mechanism": "OAUTHBEARER", "username": secret, "password": secret}}}),
        json!({"kafka": {"sasl": {"mechanism": "AWS_MSK_IAM", "aws": {"region": "eu-west-1"}}}}),
        json!({"source": {"kafka": {"topicPattern": "logs.*"}}}),
        json!({"source": {"kafka": {"topics": null}}}),
        json!({"source": {"kafka": {"valueFormat": "avro"}}}),
        json!({"schemaRegistry": {"url": "http://registry"}}),
        json!({"source": {"kafka": {"keySchema": {"definition": secret}}}}),
        json!({"source": {"kafka": {"valueSchema": {"definition": secret}}}}),
        json!({"replay": {"revision": 1}}),
        json!({"replay": {"revision": 1, "position": "earliest", "timestamp": "2027-01-01T00:00:00Z"}}),
        json!({"id": {"from": "field"}}),
        json!({"id": {"field": "order"}}),
        json!({"id": {"from": "none", "prefix": "o-"}}),
        json!({"id": {"from": "key"}, "sink": {"elasticsearch": null, "file": {"path": "-"}}}),
        es(json!({"dataStream": "logs"})),
        es(json!({"index": null})),
        json!({"id": {"from": "key"}, "source": {"kafka": {"redrive": true}}}),
        keyed(json!({"index": null, "dataStream": "logs"})),
        json!({"id": {"from": "connectCoordinates"}, "sink": {"elasticsearch": {"index": null, "dataStream": "logs"}}}),
        json!({"id": {"from": "key"}, "source": {"kafka": {"redrive": true}}}),
        es(json!({"writeMethod": "upsert"})),
        keyed(json!({"writeMethod": "upsert", "pipeline": "clean"})),
        es(json!({"onTombstone": "delete"})),
        json!({"sink": {"elasticsearch": null, "solr": {"url": "http://solr", "collection": "a", "onTombstone": "delete"}}}),
        json!({"id": {"prefix": "a"}, "sink": {"elasticsearch": null, "http": {"url": "http://hook"}}}),
        json!({"sink": {"elasticsearch": null, "http": {"url": "http://hook", "badRecordStatuses": [400, 429]}}}),
        json!({"source": {"kafka": {"valueFormat": "custom"}}}),
        json!({"onRecordError": {"action": "deadLetter"}}),
        json!({"onRecordError": {"topic": "dead"}}),
        json!({"onRecordError": {"records": [{"topic": "logs", "partition": 0, "offset": 0, "action": "deadLetter"}]}}),
        json!({"onRecordError": {"action": "deadLetter", "topic": "logs"}}),
        to_kafka(json!({}), json!({"kafka": null})),
        to_kafka(json!({}), json!({"id": {"from": "key"}})),
        to_kafka(json!({"exactlyOnce": true, "cluster": {"bootstrapServers": "b"}}), json!({})),
        to_kafka(
            json!({"cluster": {"bootstrapServers": "b", "sasl": {"mechanism": "AWS_MSK_IAM", "aws": {"region": "eu-west-1"}}}}),
            json!({}),
        ),
        to_kafka(json!({"cluster": {"bootstrapServers": "b", "properties": {"acks": 0}}}), json!({})),
        to_kafka(json!({"cluster": {"bootstrapServers": "b", "sasl": {"mechanism": "PLAIN"}}}), json!({})),
        json!({"until": {"caughtUp": false}}),
        json!({"until": {"maxRecords": 5}, "replicas": 2}),
    ];
    let namespace = Namespace::new();
    let mut unmet: BTreeSet<_> =
        rules::all().into_iter().filter(|rule| rule.cel.is_some()).map(|rule| (rule.field, rule.message)).collect();
    for patch in bad {
        let manifest = smallest().with(patch.clone()).manifest();
        manifest::parse(&manifest.to_string()).expect_err(&patch.to_string());
        let broken = rules::broken_by(&serde_json::from_value(manifest["spec"].clone()).unwrap());
        let refusal = attempt(&mut fed(namespace.command("create --dry-run=server -f -"), &manifest))
            .expect_err(&patch.to_string());
        for rule in rules::all().iter().filter(|rule| rule.cel.is_some()) {
            // Rules for two clusters or servers share their messages.
            let twins = || broken.iter().filter(|it| it.message == rule.message);
            assert_eq!(refusal.contains(&rule.message), twins().count() > 0, "{patch}: {refusal}");
            if twins().any(|it| it.field == rule.field) {
                assert_holds(&refusal, &format!("spec.{}: ", rule.field));
                unmet.remove(&(rule.field.clone(), rule.message.clone()));
            }
        }
    }
    assert!(unmet.is_empty(), "no spec above breaks {unmet:?}");
}

#[test]
fn every_connector_among_the_examples_and_in_the_manual_is_accepted() {
    let namespace = Namespace::new();
    let examples = std::fs::read_dir(folders::workspace().join("examples")).unwrap();
    let examples = examples.filter(|file| file.as_ref().unwrap().path().is_file());
    let mut manifests: Vec<_> =
        examples.map(|file| example(file.unwrap().file_name().to_str().unwrap(), &[])).collect();
    manifests.retain(|manifest| manifest["kind"] == "KafkaConnector");
    let manual = ["operating", "steps"].map(|page| folders::workspace().join(format!("docs/{page}.md")));
    let manual = manual.map(|page| folders::read(&page).unwrap()).concat();
    for mut patch in yaml_blocks(&manual).into_iter().filter(|block| block.get("spec").is_some()) {
        manifests.push(smallest().with(patch["spec"].take()).manifest());
    }
    assert!(manifests.len() > 5);
    for manifest in manifests {
        manifest::parse(&manifest.to_string()).unwrap();
        run(&mut fed(namespace.command("create --dry-run=server -f -"), &manifest));
    }
}

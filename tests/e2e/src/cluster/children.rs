//! The children follow from the spec alone, whatever happened before.

use std::collections::BTreeSet;

use serde_json::{Value, json};
use weirgate_crds::crd;

use super::support::*;

#[test]
fn an_edited_or_deleted_child_is_restored_and_what_others_added_stays() {
    let (topic, namespace) = (Topic::new(1), Namespace::new());
    let connector = namespace.apply(&Connector::to_stdout(&topic));
    connector.wait_delivering();
    let original = children_of(&connector);
    let deployment = format!("deployment/{}-runner", connector.name);
    for damage in [
        format!("scale {deployment} --replicas 0"),
        format!("set image {deployment} runner=localhost/other:1"),
        format!("rollout pause {deployment}"),
        format!("label {deployment} app.kubernetes.io/managed-by-"),
        format!("delete configmap {}", name_of(&connector.children("configmaps")[0])),
        format!("delete {deployment}"),
    ] {
        namespace.kubectl(&damage);
        eventually_eq(&format!("the children after `{damage}`"), original.clone(), || children_of(&connector));
    }
    topic.produce(numbered(0..3));
    connector.wait_for_lag(&topic, 0);

    namespace.kubectl(&format!("rollout restart {deployment}"));
    namespace.kubectl(&format!("rollout status {deployment} --timeout 90s"));
    assert_holds(&children_of(&connector).unwrap(), "restartedAt");
}

#[test]
fn an_object_that_has_a_childs_name_is_neither_adopted_nor_removed() {
    let (topic, namespace) = (Topic::new(1), Namespace::new());
    let connector = Connector::to_stdout(&topic);
    let name = format!("{}-runner", connector.name);
    namespace.kubectl(&format!("create deployment {name} --image localhost/other:1 --replicas 0"));
    let connector = namespace.apply(&connector);
    assert_holds(&connector.wait_for_reason(false, "NameTaken"), &name);
    connector.set_state("Stopped");
    connector.wait_for_reason(true, "Stopped");
    let foreign = namespace.get("deployments", &name);
    assert_eq!(
        (&foreign["metadata"]["generation"], &foreign["metadata"]["ownerReferences"]),
        (&json!(1), &Value::Null)
    );

    connector.set_state("Running");
    connector.wait_for_reason(false, "NameTaken");
    namespace.kubectl(&format!("delete deployment {name}"));
    connector.wait_delivering();
}

#[test]
fn the_longest_name_runs() {
    let (topic, namespace) = (Topic::new(1), Namespace::new());
    topic.produce(numbered(0..3));
    let name = format!("{}.b", "a".repeat(251));
    let connector = Connector { name, ..Connector::to_stdout(&topic).with_source(json!({"groupId": topic.name})) };
    assert_holds(&namespace.apply(&connector.until_caught_up()).wait_for_condition("Completed"), "3 written");
}

#[test]
fn changing_every_field_in_turn_gives_the_children_of_a_fresh_create() {
    let namespace = Namespace::new();
    // The specs name servers that do not exist, so no pod may start.
    namespace.kubectl("create quota no-pods --hard pods=0");
    let mut spec = example("logs-to-elasticsearch.yaml", &[])["spec"].take();
    merge(&mut spec, json!({"source": {"kafka": {"groupId": namespace.name}}}));
    let base = Connector { name: "edited".to_owned(), spec };
    let changes = changes();
    let mut untouched =
        fields(&json!(crd::definition())["spec"]["versions"][0]["schema"]["openAPIV3Schema"]["properties"]["spec"], "");
    untouched.retain(|field| !changes.iter().any(|change| change.pointer(field).is_some()));
    assert!(untouched.is_empty(), "add a change for {untouched:#?}");

    let observed = |connector: &Applied| {
        let status = connector.wait_for("a status", |_| true)["status"].take();
        let reason = text(&condition(&status, "Ready")["reason"]).to_owned();
        assert!(!["InvalidSpec", "NotAllowed", "ChildRefused"].contains(&&*reason), "{status}");
        children_of(connector)
    };
    let mut seen = vec![observed(&namespace.apply(&base))];
    for (number, change) in changes.into_iter().enumerate() {
        let edited = base.with(change.clone());
        let fresh = Connector { name: format!("fresh-{number}"), ..edited.clone() };
        namespace.create(&json!({"apiVersion": "v1", "kind": "List", "items": [edited.manifest(), fresh.manifest()]}));
        let [edited, fresh] = [edited, fresh].map(|it| Applied { namespace: &namespace, name: it.name });
        let expected = observed(&fresh);
        eventually_eq(&format!("the children after {change}"), expected.clone(), || observed(&edited));
        assert!(!seen.contains(&expected), "{change} had no effect");
        seen.push(expected);
    }
}

/// The one workload and the config that it mounts, without what names them. `None` without one.
fn children_of(connector: &Applied) -> Option<String> {
    let workloads = [connector.children("deployments"), connector.children("jobs")].concat();
    let [workload] = &workloads[..] else {
        return (!workloads.is_empty()).then(|| format!("{} workloads", workloads.len()));
    };
    let hashes = &workload["spec"]["template"]["metadata"]["annotations"];
    let config = connector.namespace.get("configmaps", text(&hashes["weirgate.dev/config"]));
    let mut both = json!([workload["metadata"]["labels"], workload["spec"], config["data"]]).to_string();
    for name in [&hashes["weirgate.dev/config"], &hashes["weirgate.dev/revision"], &workload["metadata"]["uid"]] {
        both = both.replace(text(name), "");
    }
    Some(both.replace(&connector.name, ""))
}

/// The JSON pointer of every field, down to credentials, lists and Kubernetes' own types.
fn fields(schema: &Value, pointer: &str) -> BTreeSet<String> {
    match schema["properties"].as_object() {
        Some(inner) if !inner.contains_key("secretKeyRef") && pointer != "/pod/affinity" => {
            inner.iter().flat_map(|(name, schema)| fields(schema, &format!("{pointer}/{name}"))).collect()
        }
        _ => BTreeSet::from([pointer.to_owned()]),
    }
}

/// Each is made to the smallest connector, so the next one undoes it. Fields that need each other
/// change together.
fn changes() -> Vec<Value> {
    let secret = |key: &str| json!({"secretKeyRef": {"name": "secrets", "key": key}});
    let tls = json!({"ca": {"configMapKeyRef": {"name": "trust", "key": "ca"}}, "certificate": secret("crt"), "key": secret("key")});
    let login = json!({"username": {"value": "app"}, "password": secret("password")});
    let aws = json!({"region": "eu-west-1", "accessKeyId": {"env": "ID"}, "secretAccessKey": {"file": "/mnt/a/b"}, "sessionToken": secret("token")});
    let oauth = json!({"url": "https://login", "tls": tls, "clientId": secret("id"), "clientSecret": secret("secret"), "scope": "kafka"});
    let with = |mut base: Value, more: Value| {
        merge(&mut base, more);
        base
    };
    let kafka = |fields: Value| json!({"kafka": fields});
    let source = |fields: Value| json!({"source": {"kafka": fields}});
    let es = |fields: Value| json!({"sink": {"elasticsearch": fields}});
    let pod = |fields: Value| json!({"pod": fields});
    let plugin = |fields: Value| {
        let plugin = with(json!({"class": "example.Source", "artifacts": [{"image": "localhost/plugin:1"}]}), fields);
        json!({"source": {"kafka": null, "connectPlugin": plugin}, "id": {"from": "key"}})
    };
    let record = json!({"topic": "logs", "partition": 0, "offset": 7});
    let zone = json!({"matchExpressions": [{"key": "zone", "operator": "Exists"}]});
    let schema =
        json!({"definition": secret("a.proto"), "references": [secret("b.proto")], "framing": "none", "message": "A"});
    let mut changes = vec![
        json!({"steps": [{"jq": ".a[]", "when": {"field": "n", "in": [1, "x"]}}], "id": {"from": "key", "maxChildren": 2}}),
        json!({"replicas": 3}),
        json!({"state": "Paused"}),
        json!({"state": "Stopped"}),
        kafka(json!({"bootstrapServers": "other:9092"})),
        kafka(json!({"properties": {"client.rack": "a"}})),
        kafka(json!({"tls": tls})),
        kafka(json!({"sasl": with(login.clone(), json!({"mechanism": "PLAIN"}))})),
        kafka(json!({"sasl": {"mechanism": "OAUTHBEARER", "oauth": oauth}})),
        kafka(json!({"tls": {}, "sasl": {"mechanism": "AWS_MSK_IAM", "aws": aws}})),
        source(json!({"topics": ["a", "b"]})),
        source(json!({"topics": null, "topicPattern": "logs-.*"})),
        source(json!({"groupId": unique("group")})),
        source(json!({"startFrom": "latest"})),
        source(json!({"keyFormat": "json"})),
        source(json!({"valueFormat": "string"})),
        source(json!({"keyFormat": "protobuf", "keySchema": schema})),
        source(json!({"valueFormat": "protobuf", "valueSchema": schema})),
        source(json!({"redrive": true})),
        json!({"replay": {"revision": 1, "position": "earliest"}}),
        json!({"replay": {"revision": 2, "timestamp": "2027-01-01T14:05:00Z"}}),
        json!({"replay": {"revision": 3, "offsets": [record]}}),
        json!({"id": {"from": "field", "field": "order"}}),
        json!({"id": {"prefix": "o-"}}),
        plugin(json!({"tasksMax": 2, "offsetStore": {"volume": {"size": "2Gi", "storageClassName": "fast"}}})),
        plugin(json!({"config": {"a": 1}, "secretConfig": {"b": secret("b")}, "offsetStore": {"topic": "offsets"}})),
        with(
            plugin(json!({"callTimeout": "1m", "offsetStore": {"file": "/mnt/a/offsets.json"}})),
            json!({
                "replay": {"revision": 1, "sourceOffsets": [{"partition": {"file": "a"}, "offset": {"line": 7}}]},
                "pod": {"volumes": [{"name": "a", "persistentVolumeClaim": {"claimName": "a"}}]},
            }),
        ),
        json!({"sink": {"elasticsearch": null, "file": {"path": "-"}}}),
        es(json!({"url": "https://other:9200", "tls": tls})),
        es(json!({"index": "logs-{topic}"})),
        es(json!({"index": null, "dataStream": "logs"})),
        es(json!({"auth": {"basic": login}})),
        es(json!({"auth": {"apiKey": secret("key")}})),
        es(json!({"auth": {"bearer": secret("token")}})),
        es(json!({"auth": {"aws": with(aws.clone(), json!({"service": "aoss"}))}})),
        es(json!({"headers": {"X-Team": "a"}})),
        es(json!({"secretHeaders": {"X-Key": secret("key")}})),
        es(json!({"proxy": {"url": "http://proxy:3128", "basic": login}})),
        es(json!({"compression": "gzip"})),
        es(json!({"timeout": "5s"})),
        es(json!({"pipeline": "clean"})),
        es(json!({"routing": "{key}"})),
        es(json!({"onTombstone": "ignore"})),
        with(es(json!({"writeMethod": "upsert"})), json!({"id": {"from": "key"}})),
        json!({"onRecordError": {"action": "deadLetter", "topic": "dead"}}),
        json!({"onRecordError": {"action": "deadLetter", "topic": "dead", "connectHeaders": true}}),
        json!({"onRecordError": {"maxPercent": 5}}),
        json!({"source": {"kafka": {"valueFormat": "connectJson", "dates": "numbers"}}}),
        json!({"onRecordError": {"records": [with(record.clone(), json!({"action": "skip"}))]}}),
        json!({"until": {"caughtUp": true}}),
        json!({"until": {"maxRecords": 5}}),
        json!({"until": {"maxRecords": 5, "revision": 2}}),
        json!({"until": {"idle": "5s"}, "replicas": 2}),
        json!({"until": {"timestamp": "2027-01-01T14:05:00Z"}}),
        pod(json!({"resources": {"requests": {"cpu": 1}}})),
        pod(json!({"resources": {"limits": {"cpu": "1000m", "memory": "1Gi"}}})),
        pod(json!({"labels": {"team": "a"}})),
        pod(json!({"annotations": {"owner": "a"}})),
        pod(json!({"image": "localhost/pinned:1"})),
        pod(
            json!({"volumes": [{"name": "a", "persistentVolumeClaim": {"claimName": "a"}}, {"name": "b", "mountPath": "/data/b", "configMap": {"name": "b"}}]}),
        ),
        pod(json!({"serviceAccountName": "allowed"})),
        pod(json!({"imagePullSecrets": [{"name": "registry"}]})),
        pod(json!({"nodeSelector": {"zone": "a"}})),
        pod(json!({"tolerations": [{"key": "spot", "operator": "Exists"}]})),
        pod(
            json!({"affinity": {"nodeAffinity": {"requiredDuringSchedulingIgnoredDuringExecution": {"nodeSelectorTerms": [zone]}}}}),
        ),
        pod(
            json!({"topologySpreadConstraints": [{"maxSkew": 1, "topologyKey": "zone", "whenUnsatisfiable": "ScheduleAnyway"}]}),
        ),
        pod(json!({"priorityClassName": "low"})),
        json!({"steps": [
            {"fetch": {"s3": {"url": "https://store/files", "tls": tls, "auth": {"aws": aws}}}},
            {"parse": {"workers": 2, "tika": {"url": "http://tika:9998", "auth": {"basic": login}}}},
        ]}),
        json!({"replicas": 2}),
    ];
    let custom = json!({"name": "mine", "config": {"a": [1]}, "secretConfig": {"b": secret("key")}});
    changes.push(source(json!({"valueFormat": "custom", "custom": custom})));
    changes.push(json!({"sink": {"elasticsearch": null, "custom": custom}}));
    let server = json!({"url": "https://other", "tls": tls, "headers": {"X-Team": "a"}, "secretHeaders": {"X-Key": secret("key")},
        "proxy": {"url": "http://proxy:3128", "basic": login}, "compression": "gzip", "timeout": "5s"});
    let solr = json!({"collection": "logs", "uniqueKey": "sku", "commitWithin": "5s", "onTombstone": "ignore"});
    let http = json!({"method": "PUT", "format": "single", "concurrency": 1, "badRecordStatuses": [409]});
    for auth in
        changes.iter().filter_map(|change| change.pointer("/sink/elasticsearch/auth").cloned()).collect::<Vec<_>>()
    {
        let registry = with(server.clone(), json!({"auth": auth}));
        changes.push(with(source(json!({"valueFormat": "avro"})), json!({"schemaRegistry": registry})));
        for (sink, fields) in [("solr", &solr), ("http", &http)] {
            let fields = with(with(server.clone(), json!({"auth": auth})), fields.clone());
            changes.push(json!({"sink": {"elasticsearch": null, sink: fields}}));
        }
    }
    let to_kafka =
        |fields: Value| json!({"sink": {"elasticsearch": null, "kafka": with(json!({"topic": "out"}), fields)}});
    for cluster in changes.iter().filter_map(|change| change.get("kafka").cloned()).collect::<Vec<_>>() {
        changes.push(to_kafka(json!({"cluster": with(json!({"bootstrapServers": "backup:9092"}), cluster)})));
    }
    changes.push(to_kafka(json!({"exactlyOnce": true, "properties": {"linger.ms": 20}})));
    changes
}

//! Schemas reach a real pod.

use serde_json::json;

use super::support::*;

#[test]
fn a_pod_reads_keys_with_the_registry_and_values_with_a_config_maps_schema() {
    let (topic, index, namespace) = (Topic::new(1), Search::opensearch().new_index(), Namespace::new());
    let schema = json!({"type": "record", "name": "InPod", "fields": [{"name": "n", "type": "long"}]});
    let (serializer, registry) = (Serializer::avro(&schema), registry_proxy());
    topic.produce(serializer.keys([json!({"n": 7})], serializer.values([json!({"n": 1})])));
    let data = json!({"value.avsc": schema.to_string()});
    namespace.create(&json!({"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": "schemas"}, "data": data}));

    let definition = json!({"configMapKeyRef": {"name": "schemas", "key": "value.avsc"}});
    let connector = Connector::new(&topic, index.sink())
        .with_registry("avro", "avro")
        .with(json!({"schemaRegistry": {"url": registry.url}, "id": {"from": "key"}}))
        .with_source(json!({"valueSchema": {"definition": definition, "framing": "confluent"}}));
    registry.inject(Fault::Path("/schemas/ids/", 503));
    let applied = namespace.apply(&connector);
    applied.wait_for_reason(false, "SchemaRegistryUnavailable");
    registry.heal();
    applied.wait_for_lag(&topic, 0);
    assert_eq!(index.by_id(), [("7".to_owned(), body(1))].into());
}

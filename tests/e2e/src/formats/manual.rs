//! The examples of `docs/formats.md` do what its text says.

use xtask::folders;

use super::given::unframed;
use super::*;

#[test]
fn each_example_runs() {
    let page = folders::read(&folders::workspace().join("docs/formats.md")).unwrap();
    let [registered, mut given] = <[Value; 2]>::try_from(yaml_blocks(&page)).unwrap();

    let (topic, index) = (Topic::new(1), Search::opensearch().new_index());
    let keys = Serializer::avro(avro_record("ManualKey", &[("id", json!("int"))]));
    topic.produce(keys.keys([json!({"id": 1})], numbered_avro("Manual", 0..1)));
    let here = json!({"schemaRegistry": {"url": registry_url()}, "source": {"kafka": {"topics": [topic.name]}}});
    Connector::new(&topic, index.sink()).with(registered["spec"].clone()).with(here).catch_up();
    assert_eq!(index.by_id(), [("1".to_owned(), body(0))].into());

    let (folder, schema) = (tempfile::tempdir().unwrap(), &mut given["spec"]["source"]["kafka"]["valueSchema"]);
    let money = r#"syntax = "proto3"; package shop; message Money { int64 cents = 1; }"#;
    let order =
        r#"syntax = "proto3"; package shop; import "money.proto"; message Cart {} message Order { Money total = 1; }"#;
    // Outside a pod, a file stands in for a ConfigMap's key.
    for (pointer, text) in [("/definition", order), ("/references/0", money)] {
        let source = schema.pointer_mut(pointer).unwrap();
        let file = folder.path().join(source["configMapKeyRef"]["key"].as_str().unwrap());
        std::fs::write(&file, text).unwrap();
        *source = json!({"file": file});
    }
    let serializer = Serializer::protobuf(order, "shop.Order").referring_to("money.proto", money);
    let records = unframed(serializer.values([json!({"total": {"cents": 5}})]), 7);
    assert_eq!(documents(records, |connector| connector.with(given["spec"].clone())), [r#"{"total":{"cents":5}}"#]);
}

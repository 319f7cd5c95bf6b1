//! The connectors in `examples/` that do the jobs of Lucille's Kafka connector.

use xtask::folders;

use super::*;

/// The example, with the test's own servers, topic, group and index.
pub fn example(name: &str, topic: &Topic, index: &Index) -> Connector {
    let text = folders::read(&folders::workspace().join(format!("examples/{name}.yaml"))).unwrap();
    let text = text.replace("topic: events", &format!("topic: {}", topic.name));
    let ours = Connector::new(topic, index.sink());
    let spec = serde_saphyr::from_str::<Value>(&text).unwrap()["spec"].take();
    Connector { spec, ..ours.clone() }.with(ours.spec).with_source(json!({"groupId": null}))
}

fn with_ids(numbers: std::ops::Range<i32>) -> impl Iterator<Item = Record> {
    numbers.map(|number| Record::new(json!({"id": number}).to_string()).partition(number % 3))
}

#[test]
fn ids_come_from_a_field() {
    let (topic, index) = (Topic::new(1), Search::opensearch().new_index());
    let values = [r#"{"doc_id":"a","v":1}"#, r#"{"doc_id":7}"#, r#"{"doc_id":"a","v":2}"#];
    topic.produce(values.map(Record::new));
    example("ids-from-a-field", &topic, &index).catch_up();
    assert_eq!(index.by_id(), [("7", values[1]), ("a", values[2])].map(|(id, body)| (id.into(), body.into())).into());
}

#[test]
fn a_finite_batch_ends_at_its_count_or_when_the_topic_is_quiet() {
    let (topic, index) = (Topic::new(3), Search::opensearch().new_index());
    topic.produce(with_ids(0..10_050));
    let connector = example("finite-batch", &topic, &index);
    assert_eq!((connector.run().counts().written, index.count()), (10_000, 10_000));
    assert_eq!((connector.run().counts().written, index.count()), (50, 10_050));
}

#[test]
fn a_start_from_offsets_happens_once() {
    let (topic, index) = (Topic::new(3), Search::opensearch().new_index());
    topic.produce(with_ids(0..15_006));
    let connector = example("start-from-offsets", &topic, &index);
    connector.catch_up();
    assert_eq!(index.by_id().into_keys().collect::<Vec<_>>(), sorted((15_000..15_006).map(|id| id.to_string())));
    assert_eq!(connector.catch_up().counts().read, 0);
}

#[test]
fn invalid_records_are_dropped_and_the_others_get_their_metadata() {
    let (topic, index) = (Topic::new(2), Search::opensearch().new_index());
    topic
        .produce([r#"{"id":"a"}"#, r#"{"id":"b","valid":false}"#].map(|it| Record::new(it).partition(1).timestamp(99)));
    assert_eq!(example("filter-and-enrich", &topic, &index).catch_up().counts().dropped, 1);
    assert_eq!(
        index.bodies(),
        [r#"{"id":"b","valid":false,"kafka_offset":1,"kafka_partition":1,"kafka_timestamp":99}"#]
    );
}

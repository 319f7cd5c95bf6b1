//! A table's changes as Debezium writes them, through Confluent's serializer and the real registry.

use super::examples::example;
use super::*;

const PARTITIONS: i64 = 3;
/// Above what a 64-bit float holds exactly.
const FIRST_ID: i64 = 9_007_199_254_740_993;

fn key_schema() -> Value {
    json!({"type": "record", "name": "Key", "namespace": "db.shop.orders", "fields": [{"name": "no", "type": "long"}]})
}

fn event_schema() -> Value {
    let row = json!({"type": "record", "name": "Value", "fields": [
        {"name": "no", "type": "long"},
        {"name": "note", "type": ["null", "string"], "default": null},
        {"name": "total", "type": {"type": "bytes", "logicalType": "decimal", "precision": 10, "scale": 2}},
        {"name": "day", "type": {"type": "int", "connect.name": "io.debezium.time.Date"}},
    ]});
    let source = json!({"type": "record", "name": "Source", "fields": [{"name": "lsn", "type": ["null", "long"]}]});
    json!({"type": "record", "name": "Envelope", "namespace": "db.shop.orders", "fields": [
        {"name": "before", "type": ["null", row], "default": null},
        {"name": "after", "type": ["null", "Value"], "default": null},
        {"name": "source", "type": source},
        {"name": "op", "type": "string"},
        {"name": "ts_ms", "type": ["null", "long"], "default": null},
    ]})
}

/// Each row's id with its events, and the documents of the table that they leave.
fn history() -> (Vec<(i64, Value)>, BTreeMap<String, Value>) {
    let mut random = fastrand::Rng::with_seed(12);
    let (mut events, mut rows, mut documents) = (Vec::new(), BTreeMap::new(), BTreeMap::new());
    for change in 0..1500 {
        let id = FIRST_ID + random.i64(0..100);
        let before: Option<Value> = rows.remove(&id);
        let event = |op, after: &Value| json!({"before": before, "after": after, "source": {"lsn": change}, "op": op});
        if before.is_some() && random.u8(..4) == 0 {
            events.extend([(id, event("d", &Value::Null)), (id, Value::Null)]);
            documents.remove(&id.to_string());
            continue;
        }
        let (note, total) = (random.bool().then(|| format!("change {change}")), format!("{change}.25"));
        let row = json!({"no": id, "note": note, "total": {"$decimal": total}, "day": 1});
        events.push((id, event(if before.is_some() { "u" } else { ["r", "c"][usize::from(change > 50)] }, &row)));
        rows.insert(id, row);
        let total: Value = serde_json::from_str(&total).unwrap();
        documents.insert(id.to_string(), json!({"no": id, "note": note, "total": total, "day": "1970-01-02"}));
    }
    (events, documents)
}

#[test]
fn updates_and_deletes_leave_elasticsearch_and_solr_equal_to_the_final_table() {
    let (events, table) = history();
    assert!((50..95).contains(&table.len()));
    let values = Serializer::avro(event_schema()).values(events.iter().map(|(_, event)| event.clone()));
    let records = Serializer::avro(key_schema()).keys(events.iter().map(|(id, _)| json!({"no": id})), values);
    let topic = Topic::new(PARTITIONS as i32);
    let mut records =
        records.into_iter().zip(&events).map(|(record, (id, _))| record.partition((id % PARTITIONS) as i32));

    let (index, collection) = (Search::elasticsearch().new_index(), Collection::new());
    let to_index = example("debezium-to-elasticsearch", &topic, &index).with_registry("avro", "avro");
    // Ids from a field, so that this one can delete only by the row in the event.
    let to_collection = Connector { name: unique("connector"), ..to_index.clone() }
        .with(json!({"sink": {"elasticsearch": null}}))
        .with(json!({"sink": collection.sink(), "id": {"from": "field", "field": "no"}}));
    // In parts, so that later changes meet documents that are written already.
    for _ in 0..2 {
        topic.produce(records.by_ref().take(events.len().div_ceil(2)));
        side_by_side([("elasticsearch", &to_index), ("solr", &to_collection)], |connector| drop(connector.catch_up()));
    }

    let indexed = index.by_id().into_iter().map(|(id, text)| (id, serde_json::from_str::<Value>(&text).unwrap()));
    assert_eq!(indexed.collect::<BTreeMap<_, _>>(), table);
    // The collection's fields are text, and Solr keeps no null.
    let mut as_text = table;
    for row in as_text.values_mut() {
        row.as_object_mut().unwrap().retain(|_, field| !field.is_null());
        ["no", "total"].into_iter().for_each(|name| row[name] = row[name].to_string().into());
    }
    assert_eq!(collection.documents(), as_text);
}

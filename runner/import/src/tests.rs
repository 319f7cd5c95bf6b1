use serde_json::{Value, json};

use super::*;

const WORKER: &str = "bootstrap.servers=kafka:9092
key.converter=org.apache.kafka.connect.storage.StringConverter
value.converter=org.apache.kafka.connect.json.JsonConverter
value.converter.schemas.enable=false
offset.storage.topic=offsets
";
const SINK: &str = "name=Shop_Sink
connector.class=io.confluent.connect.elasticsearch.ElasticsearchSinkConnector
topics=orders
connection.url=http://search:9200
";
const LUCILLE: &str = r#"
connectors: [{
  name: orders, class: "com.kmwllc.lucille.connector.KafkaConnector", pipeline: tidy
  kafka { bootstrapServers: "kafka:9092", topic: orders, consumerGroupId: g, clientId: c, maxPollIntervalSecs: 60 }
  idField: no, docIdPrefix: "o-" // as before
  offsets { 0: 7 }
  continueOnTimeout: false, messageTimeout: 2000
}]
pipelines: [{ name: tidy, stages: [
  { class: "com.kmwllc.lucille.stage.RenameFields", fieldMapping { cust: customer } }
  { class: "com.kmwllc.lucille.stage.DropDocument", conditions: [{ fields: [state], values: [draft] }] }
]}]
indexer { type: OpenSearch, batchSize: 200 }
opensearch { url: "http://search:9200", url: ${?URL} }
opensearch.index = ${connectors_index}
"#;
const TIKA: &str = r#"{
  "content-handler-factory": {"basic-content-handler-factory": {"type": "TEXT", "writeLimit": 9}},
  "fetchers": {"f": {"file-system-fetcher": {"basePath": "/files"}}},
  "emitters": {"e": {"kafka-emitter": {"topic": "out", "bootstrapServers": "kafka:9092", "lingerMs": 9}}},
  "pipes-iterator": {"kafka-pipes-iterator":
    {"topic": "in", "bootstrapServers": "kafka:9092", "groupId": "g", "fetcherId": "f", "emitterId": "e"}},
  "pipes": {"parseMode": "CONCATENATE", "numClients": 2}
}"#;

fn run(files: &[&str], accepted: &[&str]) -> Outcome {
    static READER: std::sync::LazyLock<Reader> = std::sync::LazyLock::new(Reader::default);
    let inputs: Vec<_> = files.iter().map(|text| Input { name: "file".into(), text: text.to_string() }).collect();
    let options = Options { accepted: accepted.iter().map(|key| key.to_string()).collect(), ..Options::default() };
    import(&inputs, &options, &READER)
}

#[track_caller]
fn spec_of(outcome: Outcome) -> Value {
    assert!(outcome.problems.is_empty() && outcome.connectors.len() == 1, "{outcome:#?}");
    serde_saphyr::from_str::<Value>(&outcome.connectors[0].yaml).unwrap()["spec"].take()
}

#[track_caller]
fn spec(files: &[&str]) -> Value {
    spec_of(run(files, &[]))
}

#[track_caller]
fn sink(more: &str) -> Value {
    spec(&[WORKER, &format!("{SINK}{more}")])
}

#[test]
fn an_old_sink_keeps_its_group_its_ids_and_its_index() {
    let more = "topic.index.map=orders:shop\ntype.name=order\nkey.ignore=true\nschema.ignore=true";
    let expected = json!({
        "kafka": {"bootstrapServers": "kafka:9092"},
        "source": {"kafka": {"topics": ["orders"], "groupId": "connect-Shop_Sink"}},
        "id": {"from": "connectCoordinates"},
        "sink": {"elasticsearch": {"url": "http://search:9200", "index": "shop"}},
    });
    assert_eq!(sink(more), expected);
    let notes = run(&[WORKER, &format!("{SINK}{more}")], &[]).connectors.remove(0).notes;
    assert!(notes.iter().any(|note| note.starts_with("no effect: type.name")), "{notes:?}");
}

#[test]
fn files_as_people_save_them_import_like_clean_ones() {
    let saved = "\u{feff}# a \\\r\n! b\r\nname : Shop\\u005fSink\r\n  connector.class io.confluent.connect.\\\r\n  \
                 elasticsearch.ElasticsearchSinkConnector\r\ntopics= orders, \r\nconnection.url=http\\://search\\:9200 \r\n\
                 write.method=INSERT\r\nkey.ignore=False";
    assert_eq!(spec(&[saved, WORKER]), sink(""));
    let config = json!({"connector.class": "ElasticsearchSinkConnector", "topics": "orders", "tasks.max": 2,
        "connection.url": "http://search:9200"});
    let info = json!({"name": "Shop_Sink", "config": config});
    assert_eq!(spec(&[WORKER, &format!("// mine\n{info:#}")]), sink(""));
    let listed = json!({"Shop_Sink": {"info": info, "status": {"connector": {"state": "PAUSED"}}}});
    assert_eq!(spec(&[WORKER, &listed.to_string()])["state"], "Paused");
}

#[test]
fn a_key_that_would_change_the_documents_fails_the_import_until_it_is_accepted() {
    let cases = [
        ("external.version.header=v", "external.version.header"),
        ("behavior.on.null.values=delete\ntransforms=t\ntransforms.t.type=TimestampRouter", "behavior.on.null.values"),
        ("key.ignroe=true", "key.ignroe"),
        ("transforms=t\ntransforms.t.type=com.example.Mine\ntransforms.t.x=1", "transforms.t.type"),
        ("data.stream.type=logs\ndata.stream.dataset=shop", "key.ignore"),
        ("value.converter=org.apache.kafka.connect.json.JsonConverter\nschema.ignore=true", "value.converter"),
    ];
    for (more, key) in cases {
        let files = [WORKER, &format!("{SINK}{more}")];
        let refused = run(&files, &[]);
        assert!(
            refused.connectors.is_empty() && refused.problems[0].ends_with(&format!("--accept {key}")),
            "{refused:?}"
        );
        spec_of(run(&files, &[key]));
    }
}

#[test]
fn a_fragment_is_told_what_to_add() {
    let custom = LUCILLE.replace("clientId: c", "documentDeserializer: com.example.Mine");
    let cases = [
        (SINK, "add the worker's file"),
        (WORKER, "add the file that has connector.class"),
        ("offsets: {\n  0: 5\n}", "add the part"),
        (r#"{"emitters": {"e": {"kafka-emitter": {"topic": "out"}}}}"#, "add a kafka-pipes-iterator"),
        (&custom, "add valueFormat, steps or a custom format"),
    ];
    for (file, advice) in cases {
        let outcome = run(&[file], &[]);
        assert!(outcome.problems.iter().any(|problem| problem.contains(advice)), "{outcome:?}");
    }
}

#[test]
fn no_password_is_printed() {
    let worker = format!(
        "{WORKER}security.protocol=sasl_ssl\nsasl.mechanism=PLAIN\nssl.truststore.location=/t.jks\n\
         ssl.truststore.password=hunter2\nsasl.jaas.config=a.B required username=\"app\" password=\"hunter2\";"
    );
    let source = "name=db\nconnector.class=a.Source\ndatabase.password=hunter2\nurl=jdbc:x://h?password=hunter2\nuri=m://a:hunter2@h";
    let in_url = SINK.replace("//search", "//app:hunter2,@hunter2@search");
    for file in [&format!("{SINK}connection.username=app\nconnection.password=hunter2"), &in_url, source] {
        let outcome = run(&[&worker, file], &[]);
        let printed = format!("{outcome:?}");
        assert!(!printed.contains("hunter2") && printed.contains("keytool -importkeystore"), "{printed}");
        assert_eq!(spec_of(outcome)["kafka"]["sasl"]["password"]["secretKeyRef"]["key"], "kafka-password");
    }
    assert!(!format!("{:?}", run(&["kind: [\n password: hunter2: {"], &[])).contains("hunter2"));
}

#[test]
fn a_url_loses_its_password_and_nothing_else() {
    let sink = sink("connection.url=https://a:9200, https://app:p@b:9200");
    assert_eq!(sink["sink"]["elasticsearch"]["url"], "https://a:9200,https://b:9200");
    assert!(sink["sink"]["elasticsearch"]["auth"]["basic"]["password"]["secretKeyRef"].is_object());
}

#[test]
fn aivens_sink_and_data_streams_have_their_own_names_and_timestamps() {
    let stream = sink("key.ignore=true\ndata.stream.type=LOGS\ndata.stream.dataset=shop");
    assert_eq!(stream["sink"]["elasticsearch"]["dataStream"], "logs-shop-orders");
    assert_eq!(stream["steps"], json!([{"copy": {"$timestamp": "@timestamp"}}]));
    let aiven = sink(
        "connector.class=io.aiven.kafka.connect.opensearch.OpensearchSinkConnector\ntopics=a,B\n\
         index.write.method=upsert\nbehavior.on.null.values=delete\nrouting.type=key",
    );
    let expected =
        json!({"url": "http://search:9200", "index": "{topic}", "writeMethod": "upsert", "routing": "{key}"});
    assert_eq!(aiven["sink"]["elasticsearch"], expected);
}

#[test]
fn a_source_keeps_its_offsets_and_its_workers_converters() {
    let source = spec(&[WORKER, "name=Db\nconnector.class=a.Source\ntasks.max=3\ntable=t"]);
    let plugin = &source["source"]["connectPlugin"];
    assert_eq!((&plugin["offsetStore"], &plugin["tasksMax"]), (&json!({"topic": "offsets"}), &json!(3)));
    let config = ["name", "table", "value.converter.schemas.enable"].map(|key| &plugin["config"][key]);
    assert_eq!((config, &source["sink"]), ([&json!("Db"), &json!("t"), &json!("false")], &json!({"kafka": {}})));
}

#[test]
fn hazelcasts_properties_become_a_plugin() {
    let java = r#"p.setProperty("name", "ticks"); // p.put("old", "1");
        p.put("connector.class", "a.Source"); p.setProperty("url", "http://h/"); job.addJarsInZip("/ticks.zip");"#;
    let plugin = &spec(&[java])["source"]["connectPlugin"];
    assert_eq!(plugin["config"], json!({"name": "ticks", "url": "http://h/"}));
    assert_eq!(plugin["artifacts"], json!([{"path": "/ticks.zip"}]));
}

#[test]
fn the_manuals_strimzi_resources_give_the_connector_that_it_shows() {
    let page = include_str!("../../../docs/migrating.md");
    let blocks: Vec<_> = page.split("```yaml\n").skip(1).map(|rest| rest.split_once("```").unwrap().0).collect();
    let outcome = run(&[blocks[0]], &[]);
    assert_eq!(outcome.connectors.first().map(|it| it.yaml.as_str()), Some(blocks[1]), "{outcome:#?}");
    let items: Vec<Value> = blocks[0].split("---\n").map(|it| serde_saphyr::from_str(it).unwrap()).collect();
    let dump = serde_saphyr::to_string(&json!({"apiVersion": "v1", "kind": "List", "items": items})).unwrap();
    assert_eq!(spec(&[&dump]), spec_of(outcome));
}

#[test]
fn a_lucille_run_becomes_steps_and_a_sink() {
    let spec = spec(&[&format!("connectors_index = shop\n{LUCILLE}")]);
    let steps = json!([
        {"copy": {"no": "id"}},
        {"compose": {"id": "o-{field:id}"}},
        {"rename": {"cust": "customer"}},
        {"drop": {}, "when": {"field": "state", "in": ["draft"]}},
    ]);
    assert_eq!((&spec["steps"], &spec["until"]), (&steps, &json!({"idle": "2000ms"})));
    assert_eq!(spec["replay"]["offsets"], json!([{"topic": "orders", "partition": 0, "offset": 7}]));
    assert_eq!(spec["sink"], json!({"elasticsearch": {"url": "http://search:9200", "index": "shop"}}));
    assert!(run(&[LUCILLE], &[]).problems[0].contains("opensearch.index: only a credential"));
}

#[test]
fn tikas_pipeline_becomes_fetch_and_parse() {
    let spec = spec(&[TIKA]);
    let steps =
        json!([{"fetch": {"basePath": "/files"}}, {"parse": {"mode": "concatenate", "workers": 2, "writeLimit": 9}}]);
    assert_eq!((&spec["steps"], &spec["sink"]), (&steps, &json!({"kafka": {"topic": "out"}})));
}

#[test]
fn no_damage_to_a_file_makes_the_import_panic_or_say_nothing() {
    let mut random = fastrand::Rng::with_seed(1);
    for _ in 0..300 {
        let mut text: Vec<char> = random.choice([SINK, LUCILLE, TIKA]).unwrap().chars().collect();
        for _ in 0..3 {
            let at = random.usize(..text.len());
            text[at] = random.choice("{}[]\"\\$:,=\n.é#".chars().collect::<Vec<_>>()).unwrap();
        }
        let outcome = run(&[WORKER, &String::from_iter(text)], &[]);
        assert!(!outcome.connectors.is_empty() || !outcome.problems.is_empty());
    }
}

#[test]
fn each_stage_of_lucille_becomes_steps_that_are_valid() {
    let cases = [
        ("CopyFields, fieldMapping {a: [b, c]}", "copy copy"),
        ("RenameFields, fieldMapping {a: b}, updateMode: skip", "rename remove"),
        ("SetStaticValues, staticValues {a: 1}", "set"),
        ("DeleteFields, fields: [a], conditions: [{fields: [a, b], operator: must_not}]", "remove"),
        ("TrimWhitespace, fields: [a], conditionPolicy: any, conditions: [{fields: [a]}, {fields: [b]}]", "trim"),
        ("SplitFieldValues, inputField: a, outputField: b, delimiter: \",\", trimWhitespace: true", "split trim"),
        ("Concatenate, dest: a, formatString: \"{b} {c}\"", "compose"),
        ("ReplacePatterns, source: [a], dest: [b], regex: [x, y], replacement: \"\"", "replace replace"),
        ("ParseDate, source: [a], dest: [b], formatStrs: [\"yyyy-MM-dd\"]", "date"),
        ("ParseJson, src: a, jsonFieldPaths {b: \"$.c.d\"}", "parseJson copy remove"),
        ("ChunkText, source: a}, {class: EmitNestedChildren", "chunk"),
    ];
    for (stage, expected) in cases {
        let pipeline = format!("pipelines: [{{name: tidy, stages: [{{class: {stage}}}]}}]");
        let spec = spec_of(run(&[&format!("connectors_index = shop\n{LUCILLE}{pipeline}")], &["ChunkText"]));
        let steps = settings::items(&spec["steps"])[2..].iter().flat_map(settings::members);
        let names: Vec<_> = steps.map(|(name, _)| name.as_str()).filter(|name| *name != "when").collect();
        assert_eq!(names.join(" "), expected);
    }
}

#[track_caller]
fn assert_refused(files: &[&str], about: &str) {
    let outcome = run(files, &[]);
    assert!(outcome.connectors.is_empty() && outcome.problems.iter().any(|it| it.contains(about)), "{outcome:#?}");
}

#[test]
fn a_placeholder_never_passes_for_a_name() {
    assert_refused(
        &[WORKER, &format!("{SINK}consumer.override.group.id=${{env:GROUP}}")],
        "source.kafka.groupId: only",
    );
}

#[test]
fn an_upsert_keeps_its_ids_although_generated_ones_are_asked_for() {
    let spec = sink("use.autogenerated.ids=true\nwrite.method=upsert");
    assert_eq!((&spec["id"]["from"], &spec["sink"]["elasticsearch"]["writeMethod"]), (&json!("key"), &json!("upsert")));
    assert_eq!(sink("use.autogenerated.ids=true")["id"]["from"], "none");
    let mixed = format!("{SINK}connector.class=OpensearchSink\ntopic.key.ignore=orders\nkey.ignore.id.strategy=none");
    assert_refused(&[WORKER, &mixed], "--accept key.ignore.id.strategy");
}

#[test]
fn routing_sees_the_converted_and_transformed_key_even_if_ids_do_not() {
    let aiven = "connector.class=OpensearchSink\nkey.ignore=true\nrouting.type=key\ntransforms=t\n";
    let spec = sink(&format!(
        "{aiven}key.converter=JsonConverter\nkey.converter.schemas.enable=false\n\
         transforms.t.type=ExtractField$Key\ntransforms.t.field=shop"
    ));
    assert_eq!(spec["source"]["kafka"]["keyFormat"], "json");
    assert_eq!(spec["steps"], json!([{"compose": {"$key": "{field:$key.shop}"}}]));
    assert_refused(&[WORKER, &format!("{SINK}{aiven}transforms.t.type=TimestampRouter")], "--accept routing.type");
}

#[test]
fn a_strimzi_connector_overrides_only_what_it_names_of_its_clusters_connection() {
    let kafka = |key: &str, value: &str| {
        let cluster = json!({"apiVersion": "kafka.strimzi.io/v1", "kind": "KafkaConnect", "metadata": {"name": "c"}, "spec": {
            "bootstrapServers": "kafka:9093",
            "tls": {"trustedCertificates": [{"secretName": "ca", "certificate": "ca.crt"}]},
            "authentication": {"type": "scram-sha-512", "username": "all", "passwordSecret": {"secretName": "s", "password": "p"}},
            "config": {"value.converter.schemas.enable": false},
        }});
        let connector = json!({"apiVersion": "kafka.strimzi.io/v1", "kind": "KafkaConnector",
            "metadata": {"name": "a", "labels": {"strimzi.io/cluster": "c"}},
            "spec": {"class": "ElasticsearchSink", "config":
                {"topics": "a", "connection.url": "http://search:9200", format!("consumer.override.{key}"): value}}});
        spec(&[&json!([cluster, connector]).to_string()])["kafka"].take()
    };
    let shared = kafka("group.id", "g");
    assert_eq!(shared["sasl"]["username"]["value"], "all");
    assert_eq!(shared["tls"]["ca"]["secretKeyRef"]["name"], "ca");
    assert_eq!(kafka("security.protocol", "SASL_SSL"), shared);
    let own = kafka("sasl.jaas.config", r#"a.B required username="own" password="x";"#);
    assert_eq!((&own["sasl"]["username"]["value"], &own["tls"]), (&json!("own"), &shared["tls"]));
    assert_eq!(kafka("security.protocol", "PLAINTEXT"), json!({"bootstrapServers": "kafka:9093"}));
}

#[test]
fn a_source_does_not_look_for_its_offsets_on_another_cluster_unnoticed() {
    let source = "name=a\nconnector.class=a.Source\nproducer.override.bootstrap.servers=other:9092\n";
    assert_refused(&[WORKER, source], "--accept producer.override.bootstrap.servers");
    let own = spec(&[WORKER, &format!("{source}offsets.storage.topic=own")]);
    assert_eq!(own["kafka"]["bootstrapServers"], "other:9092");
}

#[test]
fn a_plugin_keeps_its_blank_separator_and_shows_no_password_within_a_name_or_a_body() {
    let source = "name=a\nconnector.class=a.Source\nseparator=\\t\npassword2=hunter2\nencryption.key=hunter2\n\
                  body={\"password\": \"hunter2\"}";
    let outcome = run(&[WORKER, source], &[]);
    assert!(!format!("{outcome:?}").contains("hunter2"), "{outcome:#?}");
    assert_eq!(spec_of(outcome)["source"]["connectPlugin"]["config"]["separator"], "\t");
}

#[test]
fn a_fields_name_is_no_wildcard_or_position() {
    let spec = sink("transforms=t\ntransforms.t.type=ReplaceField$Value\ntransforms.t.exclude=a[0],b*");
    assert_eq!(spec["steps"], json!([{"remove": ["\"a[0]\"", "\"b*\""]}]));
}

#[test]
fn lucilles_environment_is_not_passed_over_in_silence() {
    let file = format!("connectors_index = shop\n{LUCILLE}");
    let notes = run(&[&file], &[]).connectors.remove(0).notes;
    assert!(notes.iter().any(|note| note.starts_with("taken as unset: URL.")), "{notes:?}");
    assert_refused(&[&file.replace("GroupId: g", "GroupId: ${?GROUP}")], "kafka.consumerGroupId: it is missing");
}

#[test]
fn each_solr_url_loses_its_collection() {
    let solr = r#"indexer.type: solr, solr.url: ["http://a/solr/shop", "http://b/solr/shop"]"#;
    let spec = spec(&[&format!("{LUCILLE}{solr}")]);
    assert_eq!(spec["sink"]["solr"], json!({"url": "http://a/solr,http://b/solr", "collection": "shop"}));
}

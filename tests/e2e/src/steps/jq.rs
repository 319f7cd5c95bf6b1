use weirgate_crds::report::Reason;

use super::*;

fn filtered(filter: &str, value: &str) -> Vec<String> {
    let spec = json!({"steps": [{"jq": filter}], "sink": {"elasticsearch": null, "file": {"path": "-"}}});
    try_out(&offline(spec), &[], value).stdout.lines().map(outcome).collect()
}

#[test]
fn what_a_filter_passes_through_keeps_its_text_and_its_order() {
    const REST: &str = r#""n":[1.10,1E+2,-0,123456789012345678901234567890],"\u0073":"\u00e9\/","o":{"z":"","a":{}}"#;
    let value = format!(r#"{{"x":1,{REST},"y":[0,1,2,3]}}"#);
    assert_eq!(
        filtered("del(.x, .y[0, -1], .no.such) | .e = .s + \"\\n\"", &value),
        [format!(r#"{{{REST},"y":[1,2],"e":"é/\n"}}"#)]
    );
    assert_eq!(filtered("with_entries(select(.key | test(\"[xy]\") | not))", &value), [format!("{{{REST}}}")]);
}

#[test]
fn a_filter_gives_valid_json_or_an_error() {
    let odd = r#"nan, infinite, ("+01.5" | fromjson), ([255] | tobytes), .[1:2], "\"\(.)""#;
    assert_eq!(filtered(odd, r#""abc""#), ["null", "null", "1.5", "\"\u{fffd}\"", r#""b""#, r#""\"abc""#]);
    assert!(filtered("{(1): 2}", "{}")[0].contains("a key that is not a string"));
}

#[test]
fn a_filter_that_cannot_work_fails_in_check_with_its_place() {
    let nested = "(".repeat(8000) + &")".repeat(8000);
    for (filter, expected) in [
        (".a |\n .b +", "expected term at the end of the filter"),
        (".a |\n nope(1)", "jaq has no function `nope/1`, at line 2 column 2 of the filter"),
        ("env.HOME", "`env` at line 1 column 1 of the filter is not available"),
        ("$ENV", "is not available"),
        ("halt_error", "is not available"),
        ("input", "jaq has no function `input/0`"),
        ("include \"other\"; .", "cannot import modules"),
        (&nested, "expected"),
    ] {
        let manifest =
            serde_saphyr::to_string(&offline(json!({"steps": [{"trim": ["a"]}, {"jq": filter}]})).manifest()).unwrap();
        let line = manifest.lines().position(|line| line.contains("- jq:")).unwrap() + 1;
        let error = Runner::spawn(&manifest, &["check"], &[]).wait().expect_code(2).stderr;
        assert!(error.contains(&format!(":{line}: spec.steps.1.jq: ")) && error.contains(expected), "{error}");
    }
}

#[test]
fn a_runaway_filter_costs_its_record_and_no_other() {
    let runaways = [
        ("def f: f; f", "does not end"),
        ("last(repeat(.))", "does not end"),
        ("def f: 1 + f; f", "recursed too deeply"),
        ("[range(1e12)]", "steps.0.jq: the filter"),
        ("\"x\" * 10000000000", "needs over 32 MiB"),
        ("repeat(1)", "grows by more than"),
        ("reduce range(99) as $_ (\"x\" * 999; [., .])", "grows by more than"),
        ("error(.secret)", "the filter fails"),
        (".secret - 1", "wrong type"),
    ];
    let branches =
        runaways.iter().enumerate().map(|(case, (filter, _))| format!("elif .case == {case} then ({filter})"));
    let filter = format!("if .case == null then . {} end", branches.collect::<Vec<_>>().join(" "));
    let (topic, dead) = (Topic::new(1), Topic::new(1));
    topic.produce((0..runaways.len() as u64).flat_map(|case| {
        let runaway = Record::new(json!({"case": case, "secret": "hunter2"}).to_string());
        [runaway].into_iter().chain(numbered(case * 20..case * 20 + 20))
    }));
    let exit =
        Connector::to_stdout(&topic).with(json!({"steps": [{"jq": filter}]})).with_dead_letters(&dead).catch_up();
    assert_eq!(exit.documents(), bodies(0..runaways.len() as u64 * 20));
    let reasons: Vec<_> = dead.read().iter().map(|letter| letter.header("weirgate.reason").unwrap()).collect();
    assert_eq!(reasons.len(), runaways.len());
    for (reason, (filter, expected)) in reasons.iter().zip(runaways) {
        assert!(reason.contains(expected), "{filter}: {reason}");
    }
    assert!(reasons[7].contains("hunter2") && !exit.stderr.contains("hunter2"));
}

#[test]
fn a_filter_that_never_ends_for_any_record_halts_its_partition_and_no_other() {
    let topic = Topic::new(2);
    topic.produce(numbered(0..1000).map(|record| record.partition(0)));
    let filter = "if $partition == 0 then last(repeat(.)) end";
    let connector = Connector::to_stdout(&topic).with(json!({"steps": [{"jq": filter}]}));
    let runner = connector.start();
    assert!(runner.wait_for_stall(Reason::BadRecord).message.contains("partition 0 offset 0: steps.0.jq"));
    topic.produce(numbered(0..3).map(|record| record.partition(1)));
    connector.group(&topic).wait_for_offsets(&[0, 3]);
    assert_eq!(runner.stop().documents(), bodies(0..3));
}

#[test]
fn records_keep_their_order_through_several_filters_conditions_and_fan_outs() {
    const RECORDS: u64 = 3000;
    let topic = Topic::new(1);
    // Some are too large to share a call, and some give more than one reply holds.
    let padding = |number: u64| "x".repeat(if number % 500 == 2 { 200_000 } else { 10 });
    topic.produce((0..RECORDS).map(|n| Record::new(json!({"n": n, "odd": n % 2, "pad": padding(n)}).to_string())));
    let steps = json!([
        {"jq": ".copy = range(.n % 5 * 2)", "when": {"field": "odd", "equals": 0}},
        {"drop": {}, "when": {"field": "copy", "equals": 1}},
        {"jq": "[.n, .copy, $offset]", "when": {"field": "copy", "equals": 2, "not": true}},
        {"keep": ["n"], "when": {"field": "copy", "exists": true}},
    ]);
    let exit = Connector::to_stdout(&topic).with(json!({"steps": steps})).catch_up();
    let expected = (0..RECORDS).flat_map(|n| {
        let copies = if n % 2 == 0 { (0..n % 5 * 2).filter(|copy| *copy != 1).map(Some).collect() } else { vec![None] };
        copies
            .into_iter()
            .map(move |copy| if copy == Some(2) { json!({"n": n}) } else { json!([n, copy, n]) }.to_string())
    });
    assert_same(&exit.stdout.lines().map(str::to_owned).collect::<Vec<_>>(), &expected.collect::<Vec<_>>());
}

#[test]
fn an_offset_is_committed_only_once_all_of_its_children_are_written() {
    let (topic, search) = (Topic::new(1), Search::opensearch());
    let closed = search.new_index_with(json!({}));
    let open = search.new_index();
    search.post(&closed.path("/_close"), Value::Null);
    topic.produce([Record::new(json!({"to": [open.name, closed.name, open.name]}).to_string()).key("k")]);
    let steps = json!({"steps": [{"jq": "{to: .to[]}"}, {"rename": {"to": "$route"}}]});
    let connector = Connector::new(&topic, open.sink()).with(steps).with_id_from("key");
    let runner = connector.start();
    runner.wait_for_stall(Reason::IndexUnavailable);
    assert_eq!(connector.group(&topic).offsets(), [0]);

    search.post(&closed.path("/_open"), Value::Null);
    connector.group(&topic).wait_for_offsets(&[1]);
    let ids = |index: &Index| index.by_id().into_keys().collect::<Vec<_>>();
    assert_eq!([ids(&open), ids(&closed)], [&["k", "k#2"][..], &["k#1"]]);
}

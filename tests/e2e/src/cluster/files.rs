//! Files on a volume are parsed in a pod.

use std::collections::BTreeSet;

use rustix::process::Signal;
use serde_json::json;
use weirgate_samples::archive::zip;
use weirgate_samples::pdf;

use super::support::*;
use crate::files::{Folder, published};

#[test]
fn the_example_parses_files_and_a_pod_that_is_killed_in_the_middle_of_one_loses_none() {
    let folder = Folder::with(&[("before", b"1"), ("slow", &pdf::endless()), ("after", &zip(&[("inner", "3")]))]);
    let (requests, parsed, failed, namespace) = (Topic::new(1), Topic::new(1), Topic::new(1), Namespace::new());
    requests.produce(["before", "slow", "after", "absent"].map(|name| Record::new("unused").key(name)));
    let claim = namespace.claim_of(folder.0.path());
    let names = [
        ("kafka:9092", requests.kafka.address.as_str()),
        ("tika-fetch-requests", &requests.name),
        ("tika-parsed-docs", &parsed.name),
        ("tika-failed-requests", &failed.name),
        ("claimName: documents", &format!("claimName: {claim}")),
    ];
    let mut manifest = example("parse-files.yaml", &names);
    manifest["spec"]["kafka"]["properties"] = json!({"session.timeout.ms": SHORT_SESSION.as_millis() as u64});
    let connector = namespace.apply_manifest(&manifest);
    let distinct = || published(&parsed).into_iter().collect::<BTreeSet<_>>();
    let mut expected = BTreeSet::from(["before 1", "after inner", "after#1 3"].map(str::to_owned));
    eventually_eq("all but the slow file", expected.clone(), distinct);
    connector.wait_for_lag(&requests, 3);

    let pod = connector.children("pods").remove(0);
    assert_eq!(pod["spec"]["containers"][0]["resources"]["limits"]["memory"], "2Gi");
    folder.put("slow", b"2");
    signal_container(&pod, Signal::KILL);
    connector.wait_for_lag(&requests, 0);
    expected.insert("slow 2".to_owned());
    assert_eq!(distinct(), expected);
    assert!(failed.read().iter().map(|letter| letter.key.as_deref()).eq([Some(&b"absent"[..]); 2]));
    namespace.kubectl(&format!("delete persistentvolume {claim} --wait=false"));
}

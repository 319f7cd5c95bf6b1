//! Files in a real S3 store, and types that a real Tika server reads.

use weirgate_samples::archive::cpio;
use xtask::servers::credentials::APP;
use xtask::servers::files::{Store, TikaServer};

use super::*;

#[test]
fn files_come_from_s3_and_an_outage_or_a_wrong_key_blames_no_record() {
    let mut store = Store::start().unwrap();
    let big = [&b"<html><!--"[..], &vec![b'-'; 3 << 20], b"-->the end"].concat();
    for (path, contents) in [("in/a%20b/%C3%A9%2B%3F.txt", &b"odd name"[..]), ("in/big", &big), ("private", b"no")] {
        store.put(path, contents).unwrap();
    }
    let (topic, out, dead) = (requests(&["a b/é+?.txt", "absent", "../private"]), Topic::new(1), Topic::new(1));
    let signed_with = |secret: &str, url: String| {
        let aws =
            json!({"region": "us-east-1", "accessKeyId": {"value": APP.name}, "secretAccessKey": {"value": secret}});
        let fetch = json!({"s3": {"url": url, "auth": {"aws": aws}}, "fileSystemMetadata": true});
        to_topic(&topic, &out).with(json!({"steps": [{"fetch": fetch}, {"parse": {}}]})).with_dead_letters(&dead)
    };
    let folder = format!("{}/in", store.bucket_url);
    signed_with("wrong", folder.clone()).check_connection().expect_failure("403 Forbidden SignatureDoesNotMatch");
    signed_with(APP.password, format!("{}-other", store.bucket_url)).check_connection().expect_failure("NoSuchBucket");

    let connector = signed_with(APP.password, folder);
    let runner = connector.start();
    connector.group(&topic).wait_caught_up();
    store.server.kill().unwrap();
    topic.produce([Record::tombstone("big")]);
    runner.wait_for_stall(Reason::FileStoreUnavailable);
    store.server.restart().unwrap();
    connector.group(&topic).wait_caught_up();
    assert_eq!(published(&out), ["a b/é+?.txt odd name", "big the end"]);
    assert!(String::from_utf8(out.read().remove(0).value.unwrap()).unwrap().contains(r#""fs:modified":"20"#));
    assert_each_holds(&reasons(&dead), &["no such file", ". or .."]);
}

#[test]
fn a_type_that_we_cannot_read_is_flagged_or_goes_to_tika_at_any_depth() {
    let foreign = cpio("inner.txt", b"only Tika finds this");
    let folder =
        Folder::with(&[("alone", &foreign), ("zipped", &zip(&[("a.cpio", &foreign[..]), ("b.txt", b"ours")]))]);
    let topic = requests(&["alone", "zipped"]);
    let connector = |parse| Connector::to_stdout(&topic).with(folder.steps(parse));
    let of_each =
        |exit: &Exit, field: &str| json!(printed(exit).iter().map(|document| &document[field]).collect::<Vec<_>>());

    let without = connector(json!({"workers": 1})).catch_up();
    assert_eq!(of_each(&without, "weirgate:unparsed"), json!(["true", null, "true", null]));
    assert_eq!(printed(&without)[0]["Content-Type"], "application/x-cpio");

    let server = TikaServer::start().unwrap();
    let connector = connector(json!({"workers": 1, "tika": {"url": format!("http://{}", server.address)}}));
    let with = connector.catch_up();
    assert!(!with.stdout.contains("unparsed") && !with.stdout.contains("X-TIKA"), "{}", with.stdout);
    assert_eq!(
        of_each(&with, "tk:embedded-resource-path"),
        json!([null, "/inner.txt", null, "/a.cpio/inner.txt", "/a.cpio", "/b.txt"])
    );
    assert_eq!(of_each(&with, "tk:embedded-id-path"), json!([null, "/1", null, "/1/3", "/1", "/2"]));
    assert_eq!(printed(&with)[3]["tk:content"], "only Tika finds this");

    let runner = connector.start();
    runner.wait_assigned(1);
    drop(server);
    topic.produce([Record::tombstone("alone")]);
    runner.wait_for_stall(Reason::TikaUnavailable);
}

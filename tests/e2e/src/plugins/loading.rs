use xtask::java;
use xtask::process::{Run, words};

use super::*;

fn check(connector: &Connector) -> Exit {
    connector.spawn_plugin(&["check", "--connect"]).wait()
}

#[test]
fn a_plugin_loads_from_a_zip_a_tarball_a_folder_or_a_url() {
    let upstream = Upstream::new(1, 1);
    let (jar, folder) = (java::test_plugin().unwrap(), upstream.folder.path());
    xtask::folders::copy(&jar, &folder.join("plugin/lib/shards.jar")).unwrap();
    for pack in ["jar --create --no-manifest --file plugin.zip plugin", "tar --create --gzip --file plugin.tgz plugin"]
    {
        words(pack).current_dir(folder).run().unwrap();
    }
    let paths = ["plugin.zip", "plugin.tgz", "plugin"].map(|name| json!({"path": folder.join(name)}));
    for artifact in paths.into_iter().chain([downloadable(&jar)]) {
        check(&upstream.connector().with_plugin(json!({"artifacts": [artifact]}))).expect_code(0);
    }
    assert!(upstream.state().heard.is_empty() && !folder.join("offsets.json").exists());
}

#[test]
fn what_keeps_a_plugin_from_starting_is_named() {
    let upstream = Upstream::new(1, 1);
    let mut tampered = downloadable(&java::test_plugin().unwrap());
    tampered["sha256"] = json!("0".repeat(64));
    let broken = upstream.folder.path().join("broken.json");
    std::fs::write(&broken, "{\"vers").unwrap();
    let route = "org.apache.kafka.connect.transforms.RegexRouter";
    for (patch, cause) in [
        (json!({"config": {"port": "high"}}), "source.connectPlugin.config: port: Invalid value high"),
        (json!({"config": {"transforms": "to", "transforms.to.type": route}}), "config: transforms.to: "),
        (json!({"class": "example.Absent"}), "class: no artifact holds example.Absent"),
        (json!({"class": "example.ShardsTask"}), "is not a SourceConnector"),
        (json!({"artifacts": [{"path": "absent.jar"}]}), "artifacts.0: cannot read absent.jar"),
        (json!({"artifacts": [{"path": broken}]}), "not a whole JAR, ZIP, tarball or folder"),
        (json!({"artifacts": [tampered]}), "check the url and sha256"),
        (json!({"offsetStore": {"file": broken}}), "restore it"),
        (json!({"offsetStore": null}), "only the operator can claim a volume"),
    ] {
        check(&upstream.connector().with_plugin(patch)).expect_failure(cause);
    }
    let uncompacted = Topic::new(1);
    check(&upstream.connector().with_offsets_in(&uncompacted.name)).expect_failure("cleanup.policy");
}

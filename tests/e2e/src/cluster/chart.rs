//! The chart, and the operator under kills and upgrades. These tests install releases of their own.

use std::collections::HashSet;

use rustix::process::Signal;
use serde_json::{Value, json};
use xtask::folders;
use xtask::process::{Run, command, words};

use super::support::*;

#[test]
fn one_of_two_replicas_leads_and_the_fleet_converges_whenever_it_is_killed() {
    let (topic, sink) = (Topic::new(1), FaultProxy::accept_all());
    let [home, first, second] = [(); 3].map(|()| Namespace::new());
    let mut release = Release::install(&home, &[&first, &second], json!({}));
    assert_eq!(release.pods().len(), 2);
    let unwatched = home.apply_manifest(&for_own_operator(&Connector::to_stdout(&topic)));
    let steady = first.apply_manifest(&for_own_operator(&Connector::new(&topic, sink.sink())));
    steady.wait_delivering();
    let steady_pods = steady.pod_names();

    // The leader is killed in the middle of a burst of work.
    second.kubectl("create quota no-pods --hard pods=0");
    let burst: Vec<_> = (0..20).map(|_| for_own_operator(&Connector::to_stdout(&topic))).collect();
    let leader = release.leader();
    std::thread::scope(|scope| {
        scope.spawn(|| second.create(&json!({"apiVersion": "v1", "kind": "List", "items": burst})));
        eventually("a first child", || accept(second.list("deployments", "").len(), |count| *count > 0));
        signal_container(&leader, Signal::KILL);
    });
    for manifest in &burst {
        let connector = Applied { namespace: &second, name: name_of(manifest).to_owned() };
        connector.wait_for("a status", |_| true);
        assert_eq!([connector.children("deployments").len(), connector.children("configmaps").len()], [1, 1]);
    }

    // A frozen leader cannot hand over, so the other takes the Lease once it has expired.
    let frozen = release.leader();
    signal_container(&frozen, Signal::STOP);
    topic.produce(numbered(0..5));
    steady.wait_for_lag(&topic, 0);
    signal_container(&frozen, Signal::CONT);
    assert_ne!(name_of(&release.leader()), name_of(&frozen));

    release.upgrade(json!({"replicas": 0}));
    eventually_eq("the operator's pods", 0, || release.pods().len());
    assert_eq!(home.get("leases", "own-operator")["spec"]["holderIdentity"], Value::Null);
    topic.produce(numbered(5..10));
    eventually_eq("the writes without an operator", 10, || sink.writes());
    assert_eq!(steady.pod_names(), steady_pods);
    assert_eq!(unwatched.status(), json!({"observedGeneration": -1, "replicas": 0, "readyReplicas": 0}));
}

#[test]
fn an_upgrade_rolls_one_connector_at_a_time_and_a_broken_one_delays_none() {
    let (topic, namespace) = (Topic::new(1), Namespace::new());
    let mut release =
        Release::install(&namespace, &[&namespace], json!({"replicas": 1, "runner": {"concurrentUpgrades": 1}}));
    let apply = |patch| namespace.apply_manifest(&for_own_operator(&Connector::to_stdout(&topic).with(patch)));
    let broken = apply(json!({"source": {"kafka": {"topics": [unique("missing")]}}}));
    let fleet = [(); 3].map(|()| apply(json!({})));
    fleet.iter().for_each(|connector| _ = connector.wait_delivering());
    broken.wait_for_reason(false, "TopicMissing");

    // For each connector, the memory limits of its pods.
    let limits = || {
        let pods = namespace.list("pods", "weirgate.dev/connector");
        fleet.each_ref().map(|connector| {
            let own = pods.iter().filter(|pod| name_of(pod).starts_with(&connector.name));
            own.map(|pod| text(&pod["spec"]["containers"][0]["resources"]["limits"]["memory"]).to_owned())
                .collect::<HashSet<_>>()
        })
    };
    let mut most_at_once = 0;
    std::thread::scope(|scope| {
        scope.spawn(|| release.upgrade(json!({"runner": {"resources": {"limits": {"memory": "160Mi"}}}})));
        eventually("every connector to roll", || {
            let limits = limits();
            most_at_once = most_at_once.max(limits.iter().filter(|limits| limits.len() > 1).count());
            accept(limits, |limits| limits.iter().flatten().all(|limit| limit == "160Mi"))
        });
    });
    assert_eq!(most_at_once, 1);
    fleet.iter().for_each(|connector| _ = connector.wait_delivering());
}

#[test]
fn a_frozen_runner_makes_its_own_figures_stale_and_delays_no_other_connector() {
    let (topic, namespace) = (Topic::new(1), Namespace::new());
    let [frozen, other] = [(); 2].map(|()| namespace.apply(&Connector::to_stdout(&topic)));
    frozen.wait_delivering();
    frozen.wait_for_lag(&topic, 0);
    let pod = frozen.children("pods").remove(0);
    signal_container(&pod, Signal::STOP);
    topic.produce(numbered(0..5));
    other.wait_for_lag(&topic, 0);
    frozen.wait_for("unknown health", |status| {
        condition(status, "Ready")["status"] == "Unknown" && status["lag"]["stale"] == true
    });
    signal_container(&pod, Signal::CONT);
    frozen.wait_for_lag(&topic, 0);
}

/// With a copy of the chart for another API group, since all tests share the real one.
#[test]
fn the_crd_is_upgraded_with_the_chart_and_outlives_it_with_its_resources() {
    let (namespace, folder) = (Namespace::new(), tempfile::tempdir().unwrap());
    let group = format!("{}.example", namespace.name);
    let copy = folder.path().join("chart");
    run(command("cp").arg("-R").arg(chart()).arg(&copy));
    let edit_crd = |old: &str, new: &str| {
        let file = copy.join("files/kafkaconnectors.yaml");
        folders::write(&file, folders::read(&file).unwrap().replace(old, new)).unwrap();
    };
    let helm = |arguments: &str| words(&format!("helm --namespace {} {arguments}", namespace.name));
    let upgrade = || run(helm("upgrade --install --wait --set replicas=0,aggregateRoles=false copy").arg(&copy));
    let crd = || read(&format!("/apis/apiextensions.k8s.io/v1/customresourcedefinitions/connectors.{group}"));
    for (old, new) in [("weirgate.dev", &*group), ("kafkaconnector", "connector"), ("- kconn", "- copied")] {
        edit_crd(old, new);
    }
    upgrade();
    let mut resource = example("logs-to-elasticsearch.yaml", &[]);
    resource["apiVersion"] = json!(format!("{group}/v1alpha1"));
    namespace.create(&resource);

    edit_crd("name: Behind", "name: Late");
    upgrade();
    assert_holds(&crd().to_string(), r#""name":"Late""#);
    run(&mut helm("uninstall --wait copy"));
    let kept = read(&format!("/apis/{group}/v1alpha1/namespaces/{}/connectors/logs", namespace.name));
    namespace.command(&format!("delete crd connectors.{group}")).succeeds();
    assert_eq!(kept["spec"]["source"]["kafka"]["topics"], json!(["logs"]));
}

#[test]
fn the_operator_may_not_read_secrets_and_a_misspelt_value_is_refused() {
    let may = |request: &str| {
        let operator = "system:serviceaccount:weirgate-system:weirgate-operator";
        words(&format!("kubectl auth can-i --as {operator} --namespace weirgate-system {request}")).succeeds()
    };
    assert!(may("list pods"));
    for request in ["get secrets", "list secrets", "watch secrets", "create pods --subresource exec", "patch kconn"] {
        assert!(!may(request), "{request}");
    }
    assert_holds(&render_chart(json!({"watch": {"namespace": "a"}})).unwrap_err(), "namespace");
    assert_holds(&render_chart(json!({"allowed": {"volumes": ["hostPath"]}})).unwrap_err(), "volumes");
}

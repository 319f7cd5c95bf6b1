//! The chart's monitors, alerts and dashboards, on a real Prometheus.

use jiff::Timestamp;
use serde_json::{Value, json};
use xtask::process::{Run, Running, command};
use xtask::servers::free_address;
use xtask::{folders, tools};

use super::support::*;

fn monitoring_objects(kind: &str) -> Vec<Value> {
    let on = json!({"enabled": true});
    let mut objects = render_chart(json!({"monitoring": {"podMonitors": on, "alerts": on, "dashboards": on}})).unwrap();
    objects.retain(|object| object["kind"] == kind);
    objects
}

/// The job that the Prometheus Operator makes of a PodMonitor.
fn scrape_job(monitor: &Value) -> Value {
    let (spec, endpoint) = (&monitor["spec"], &monitor["spec"]["podMetricsEndpoints"][0]);
    let meta = |name: &str| [format!("__meta_kubernetes_{}", name.replace(['.', '/', '-'], "_"))];
    let keep = |name: &str, value: &Value| json!({"action": "keep", "source_labels": meta(name), "regex": value});
    let mut relabelings = vec![keep("pod_container_port_name", &endpoint["port"])];
    let labels = spec["selector"]["matchLabels"].as_object().unwrap();
    relabelings.extend(labels.iter().map(|(label, value)| keep(&format!("pod_label_{label}"), value)));
    relabelings.push(json!({"source_labels": meta("namespace"), "target_label": "namespace"}));
    relabelings.push(json!({"source_labels": meta("pod_name"), "target_label": "pod"}));
    let own = items(&endpoint["relabelings"]).iter();
    relabelings.extend(own.map(|it| json!({"source_labels": it["sourceLabels"], "target_label": it["targetLabel"]})));
    let namespaces = json!({"names": items(&spec["namespaceSelector"]["matchNames"])});
    json!({
        "job_name": name_of(monitor),
        "scrape_interval": "2s",
        "honor_labels": endpoint["honorLabels"] == true,
        "kubernetes_sd_configs": [{"role": "pod", "kubeconfig_file": stack_variable("KUBECONFIG"), "namespaces": namespaces}],
        "relabel_configs": relabelings,
    })
}

struct Prometheus {
    url: String,
    _process: Running,
    _folder: tempfile::TempDir,
}

impl Prometheus {
    fn start() -> Self {
        let (folder, address) = (tempfile::tempdir().unwrap(), free_address(node_ip()).unwrap());
        let jobs: Vec<_> = monitoring_objects("PodMonitor").iter().map(scrape_job).collect();
        folders::write(&folder.path().join("prometheus.yml"), json!({"scrape_configs": jobs}).to_string()).unwrap();
        let mut prometheus = command(tools::prometheus().unwrap());
        prometheus.arg(format!("--web.listen-address={address}")).current_dir(&folder);
        prometheus.arg("--log.level=error");
        Self { url: format!("http://{address}/api/v1/query"), _process: prometheus.start().unwrap(), _folder: folder }
    }

    /// The value of each series, or what went wrong.
    fn query(&self, query: &str) -> Result<Vec<f64>, String> {
        let url = reqwest::Url::parse_with_params(&self.url, [("query", query)]).unwrap();
        let reply: Value = HTTP.get(url).send().and_then(|reply| reply.json()).map_err(|error| error.to_string())?;
        let series = reply["data"]["result"].as_array().ok_or(reply.to_string())?;
        Ok(series.iter().map(|it| text(&it["value"][1]).parse().unwrap()).collect())
    }

    #[track_caller]
    fn wait_for(&self, query: &str, values: &[f64]) {
        eventually_eq(query, Ok(values.to_vec()), || self.query(query));
    }
}

#[test]
fn prometheus_answers_every_dashboard_query_and_keeps_the_lag_after_the_pods_are_gone() {
    let topic = Topic::with_settings(2, &[("retention.ms", "86400000")]);
    let (sink, namespace, prometheus) = (FaultProxy::accept_all(), Namespace::new(), Prometheus::start());
    topic.produce(numbered(0..10).chain([Record::new("not JSON")]));
    let connector =
        namespace.apply(&Connector::new(&topic, sink.sink()).with(json!({"onRecordError": {"action": "skip"}})));
    let ours = format!(r#"namespace="{}", connector="{}""#, namespace.name, connector.name);
    let scaler = example("scale-on-lag.yaml", &[(r#"namespace="default", connector="logs""#, &ours)]);
    let scaling_query = text(&scaler["spec"]["triggers"][0]["metadata"]["query"]);
    prometheus.wait_for(&format!(r#"weirgate_runner_records_total{{{ours}, outcome="written"}}"#), &[10.0]);
    prometheus.wait_for(scaling_query, &[0.0]);

    topic.produce(numbered(10..20));
    connector.wait_for_lag(&topic, 0);
    sink.inject(Fault::Down);
    topic.produce(numbered(20..27).map(|record| record.timestamp(Timestamp::now().as_millisecond() - 3_600_000)));
    let dashboards = monitoring_objects("ConfigMap").remove(0);
    let dashboards = dashboards["data"].as_object().unwrap();
    assert_eq!(dashboards.len(), 2);
    for dashboard in dashboards.values() {
        let dashboard: Value = serde_json::from_str(text(dashboard)).unwrap();
        let of_panels =
            items(&dashboard["panels"]).iter().flat_map(|panel| items(&panel["targets"])).map(|it| text(&it["expr"]));
        let of_variables = items(&dashboard["templating"]["list"])
            .iter()
            .filter_map(|variable| Some(text(&variable["query"]).strip_prefix("label_values(")?.rsplit_once(',')?.0));
        for query in of_panels.chain(of_variables) {
            let query = query.replace("$namespace", &namespace.name).replace("$connector", &connector.name);
            let query = query.replace("$__rate_interval", "5m");
            let has_data = |values: &Vec<f64>| values.iter().any(|value| value.is_finite());
            eventually(&query, || accept(prometheus.query(&query), |result| result.as_ref().is_ok_and(has_data)))
                .unwrap();
        }
    }

    // The autoscaler gets no figure while the sink is the limit, and the lag once it is not.
    prometheus.wait_for(scaling_query, &[]);
    connector.scale(0);
    prometheus.wait_for(scaling_query, &[7.0]);
    connector.set_state("Stopped");
    prometheus.wait_for(&format!("weirgate_connector_lag_stale{{{ours}}}"), &[1.0]);
    prometheus.wait_for(&format!("weirgate_connector_lag_records{{{ours}}}"), &[7.0]);
    namespace.kubectl("delete kconn --all");
    prometheus.wait_for(&format!(r#"{{__name__=~"weirgate_connector_.*", {ours}}}"#), &[]);
}

#[test]
fn promtool_passes_the_alerts_and_each_has_a_test() {
    let (folder, tests) = (tempfile::tempdir().unwrap(), include_str!("alerts.test.yaml"));
    let rules = monitoring_objects("PrometheusRule").remove(0)["spec"].take();
    for rule in items(&rules["groups"][0]["rules"]) {
        assert_holds(tests, &format!("alertname: {}", text(&rule["alert"])));
    }
    folders::write(&folder.path().join("alerts.yaml"), rules.to_string()).unwrap();
    folders::write(&folder.path().join("test.yaml"), tests).unwrap();
    run(command("promtool").args(["test", "rules", "test.yaml"]).current_dir(&folder));
}

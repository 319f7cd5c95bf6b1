//! Kafka Connect plugins in pods.

use std::os::unix::fs::PermissionsExt;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use rustix::process::{Pid, kill_process};
use serde_json::{Value, json};
use tempfile::TempDir;
use xtask::process::{Run, children_of, container_process, words};
use xtask::servers::postgres::{PASSWORD, Postgres};
use xtask::{folders, java};

use super::support::*;

const ROWS: usize = 20_000;

/// The stack has no provisioner, so this is what the operator's claim binds to.
struct Disk {
    storage_class: String,
    _folder: TempDir,
}

impl Disk {
    fn new(namespace: &Namespace) -> Self {
        let folder = tempfile::tempdir_in(folders::cache().unwrap()).unwrap();
        std::fs::set_permissions(&folder, std::fs::Permissions::from_mode(0o777)).unwrap();
        let name = &namespace.name;
        let spec = json!({
            "storageClassName": name,
            "accessModes": ["ReadWriteOnce"],
            "capacity": {"storage": "1Gi"},
            "hostPath": {"path": folder.path()},
        });
        namespace
            .create(&json!({"apiVersion": "v1", "kind": "PersistentVolume", "metadata": {"name": name}, "spec": spec}));
        Self { storage_class: name.clone(), _folder: folder }
    }
}

impl Drop for Disk {
    fn drop(&mut self) {
        words("kubectl delete persistentvolume --wait=false").arg(&self.storage_class).succeeds();
    }
}

/// The manual's connector, pointed at these servers.
fn debezium(postgres: &Postgres, index: &Index, disk: &Disk) -> Connector {
    let examples = yaml_blocks(&folders::read(&folders::workspace().join("docs/plugins.md")).unwrap());
    let example = examples.iter().find(|example| example["metadata"]["name"] == "orders").unwrap();
    let artifact = downloadable(&java::debezium().unwrap());
    assert_eq!(example["spec"]["source"]["connectPlugin"]["artifacts"][0]["sha256"], artifact["sha256"]);
    let address = postgres.address;
    Connector { name: "orders".to_owned(), spec: example["spec"].clone() }.with(json!({"sink": index.sink()})).with_plugin(json!({
        "artifacts": [artifact],
        "config": {"database.hostname": address.ip(), "database.port": address.port(), "database.dbname": "postgres"},
        "offsetStore": {"volume": {"storageClassName": disk.storage_class}},
    }))
}

/// Waits for a pod with a running task that is not this one, and returns its runner and its JVM.
fn next_victims(connector: &Applied, last_jvm: Option<Pid>) -> (Pid, Pid) {
    eventually("a new JVM with a task", || {
        let pod = connector.children("pods").pop().ok_or("no pod")?;
        let container = pod["status"]["containerStatuses"][0]["containerID"].as_str().ok_or("no container")?;
        let runner = container_process(container).map_err(|_| "no process")?;
        let child = children_of(runner.as_raw_pid() as u32).unwrap().pop();
        let jvm = child.and_then(|pid| Pid::from_raw(pid as i32)).filter(|jvm| Some(*jvm) != last_jvm);
        let has_task = connector.reports().iter().any(|report| report.phase == weirgate_crds::report::Phase::Running);
        jvm.filter(|_| has_task).map(|jvm| (runner, jvm)).ok_or("no JVM with a task")
    })
}

fn change_rows(postgres: &Postgres, is_done: &AtomicBool) {
    let mut next = ROWS;
    while !is_done.load(Ordering::Relaxed) {
        let [updated, deleted] = [(); 2].map(|()| fastrand::usize(..next));
        let statements = format!(
            "insert into orders select n, 'new', n / 100.0 from generate_series({next} + 1, {next} + 20) n; \
             update orders set total = total + 0.01, state = 'paid' where id between {updated} and {updated} + 50; \
             delete from orders where id between {deleted} and {deleted} + 10"
        );
        postgres.sql(&statements).unwrap();
        next += 20;
        std::thread::sleep(Duration::from_millis(300));
    }
}

#[test]
fn debezium_keeps_an_index_equal_to_its_table_through_kills_with_no_kafka() {
    let (postgres, index, namespace) =
        (Postgres::start(node_ip()).unwrap(), Search::opensearch().new_index(), Namespace::new());
    let sql = |statements: &str| postgres.sql(statements).unwrap();
    sql(&format!(
        "create table orders (id int primary key, state text, total numeric(12, 2)); \
         insert into orders select n, 'old', n / 100.0 from generate_series(1, {ROWS}) n"
    ));
    namespace.kubectl(&format!("create secret generic shop-db --from-literal password={PASSWORD}"));
    let disk = Disk::new(&namespace);
    let manifest = debezium(&postgres, &index, &disk);
    let connector = namespace.apply(&manifest);
    let kill_soon = |victim: Pid| {
        std::thread::sleep(Duration::from_millis(fastrand::u64(..2500)));
        kill_process(victim, Signal::KILL).unwrap();
    };

    let (_, mut jvm) = next_victims(&connector, None);
    kill_soon(jvm);
    // Debezium takes a broken snapshot again, and would not hear of a row deleted in between.
    connector.wait_for("the snapshot's end", |status| {
        sql("update orders set state = 'seen' where id = 1");
        items(&status["plugin"]["offsets"]).iter().any(|it| text(&it["offset"]).contains("lsn_proc"))
    });
    let is_done = AtomicBool::new(false);
    std::thread::scope(|scope| {
        let killing = scope.spawn(|| {
            for kills_pod in [true, false, true] {
                let runner;
                (runner, jvm) = next_victims(&connector, Some(jvm));
                kill_soon(if kills_pod { runner } else { jvm });
            }
        });
        scope.spawn(|| change_rows(&postgres, &is_done));
        let killed = killing.join();
        is_done.store(true, Ordering::Relaxed);
        killed.unwrap();
    });

    // The offsets outlive the resource: a snapshot would leave the deleted rows in the index.
    namespace.kubectl("delete kconn orders --cascade=foreground");
    sql("delete from orders where id <= 100");
    let written_up_to = sql("select pg_current_wal_lsn()");
    sql("insert into orders values (0, 'last', 0)");
    let connector = namespace.apply(&manifest);
    let table = sorted(sql("select row_to_json(orders) from orders").lines().map(str::to_owned));
    eventually("the index to equal the table", || accept(index.bodies() == table, |is_equal| *is_equal));
    eventually_eq("whether the slot has advanced", "t\n".to_owned(), || {
        sql("update orders set total = 1 where id = 0");
        sql(&format!("select confirmed_flush_lsn >= '{}' from pg_replication_slots", written_up_to.trim()))
    });
    let status = connector.wait_delivering()["status"].take();
    assert_eq!((&status["lag"], &status["columns"]["lag"]), (&Value::Null, &json!("unknown")));
    connector.wait_for("the last record's age", |status| text(&status["columns"]["behind"]).ends_with(" ago"));
    assert!(!namespace.kubectl("logs deployment/orders-runner").contains(PASSWORD));
}

#[test]
fn tasks_grow_shrink_and_move_between_pods() {
    let (upstream, index, namespace) = (Upstream::new(1, 10), Search::opensearch().new_index(), Namespace::new());
    let offsets = Kafka::shared().topic(&unique("offsets"));
    let plugin = json!({"tasksMax": 4, "artifacts": [downloadable(&java::test_plugin().unwrap())]});
    let manifest = upstream.connector().with_offsets_in(&offsets.name).with_plugin(plugin).keyed_into(index.sink());
    let connector = namespace.apply(&manifest.with(json!({"replicas": 2})));
    let advance = |shards: usize, shares: &[usize]| {
        upstream.state().shards = shards;
        eventually_eq("the pods' shares", shares.to_vec(), || {
            let mut shares: Vec<_> = connector.reports().iter().map(|report| report.assigned).collect();
            shares.sort_unstable();
            shares
        });
        upstream.state().records += 10;
        upstream.wait_committed();
    };
    advance(1, &[0, 1]);
    advance(4, &[2, 2]);
    advance(2, &[1, 1]);
    connector.scale(1);
    eventually_eq("the pods", 1, || connector.pod_names().len());
    advance(4, &[4]);
    assert_eq!(index.count(), 4 * 50);

    connector.patch(
        json!({"replay": {"revision": 1, "sourceOffsets": [{"partition": {"shard": "3"}, "offset": {"next": 45}}]}}),
    );
    connector
        .wait_for("the replay", |status| status["plugin"]["replayRevision"] == 1 && status["plugin"]["tasks"] == 4);
    eventually_eq("the starts", vec![50, 50, 50, 45], || upstream.last("start").into_values().collect());
    upstream.assert_no_shard_was_read_twice_at_once();

    connector.patch(json!({"source": {"connectPlugin": {"config": {"port": "high"}}}}));
    assert_holds(&connector.wait_for_reason(false, "PluginInvalid"), "config: port: ");
}

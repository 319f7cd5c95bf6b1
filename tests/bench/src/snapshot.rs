//! Debezium's snapshot of a PostgreSQL table, with the same settings under either program.

use std::collections::BTreeMap;
use std::net::Ipv4Addr;
use std::process::Command;

use anyhow::Result;
use serde_json::json;
use xtask::process::{Run, command, words};
use xtask::servers::postgres::{PASSWORD, Postgres};
use xtask::{folders, java, prerequisites};

use crate::backlog::Backlog;
use crate::cases::{EVENTS, Work};
use crate::destination::Topic;
use crate::measure::{self, Figures};
use crate::program::{Job, Program};
use crate::session::Session;
use crate::values::Values;

/// Stands for the table, which is no topic. Its one value is as large as what Debezium makes of a row.
pub const TABLE: Backlog = Backlog {
    values: Values { name: "rows", make: || Box::new(std::iter::repeat(vec![0; CHANGE_BYTES])) },
    records: 2_000_000,
    ..EVENTS
};
const CHANGE_BYTES: usize = 567;

/// Where Debezium puts the table's rows.
const TOPIC: &str = "shop.public.orders";
const CLASS: &str = "io.debezium.connector.postgresql.PostgresConnector";

pub fn run(session: &Session, work: &Work) -> Result<Figures> {
    let postgres = start_database(TABLE.records)?;
    let destination = Topic::new(&session.kafka, TOPIC.to_owned(), TABLE.partitions)?;
    let program = prepare(&Job { session, work, topic: TOPIC, address: TOPIC }, &postgres)?;
    measure::run(vec![program], &session.folder, &destination, TABLE.records)
}

fn start_database(rows: u64) -> Result<Postgres> {
    prerequisites::ensure(&[prerequisites::POSTGRES])?;
    let postgres = Postgres::start(Ipv4Addr::LOCALHOST.into())?;
    postgres.sql(&format!(
        "create table orders (id bigint, customer text, state text, total numeric(12, 2), placed timestamp); \
         insert into orders select n, md5(n::text), 'shipped', n / 100.0, timestamp '2027-01-01' + n * interval '1 s' \
         from generate_series(1, {rows}) n; \
         alter table orders add primary key (id)"
    ))?;
    // Or the first to read the table would pay for it.
    postgres.sql("vacuum freeze orders")?;
    Ok(postgres)
}

fn prepare(job: &Job, postgres: &Postgres) -> Result<Command> {
    let folder = &job.session.folder;
    let plugin = folder.join("debezium");
    folders::recreate(&plugin)?;
    words("tar --extract --file").arg(java::debezium()?).current_dir(&plugin).run()?;
    let settings = include_str!("../config/debezium.properties")
        .replace("{port}", &postgres.address.port().to_string())
        .replace("{password}", PASSWORD);
    let name = format!("bench-{:x}", fastrand::u64(..));
    if job.work.program != Program::Weirgate {
        return job.connect(&plugin, &format!("name={name}\nconnector.class={CLASS}\n{settings}"), &name);
    }
    let config: BTreeMap<_, _> = settings.lines().filter_map(|line| line.split_once('=')).collect();
    let store = json!({"file": folder.join(format!("{name}.json"))});
    let spec = json!({
        "kafka": {"bootstrapServers": job.session.kafka.address},
        "source": {"connectPlugin": {"class": CLASS, "artifacts": [{"path": plugin}], "config": config, "offsetStore": store}},
        "sink": {"kafka": {}},
    });
    let file = folder.join("weirgate.json");
    let kind = json!({"apiVersion": "weirgate.dev/v1alpha1", "kind": "KafkaConnector", "metadata": {"name": name}, "spec": spec});
    folders::write(&file, kind.to_string())?;
    let mut run = command(&job.session.weirgate);
    run.arg("run").arg(file).env("WEIRGATE_CONNECT_JARS", java::host_jars()?).env("XDG_CACHE_HOME", folder);
    Ok(run)
}

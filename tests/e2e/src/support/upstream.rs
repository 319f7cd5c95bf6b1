//! The system that the tests' plugin reads from, and the means to run plugins.

use std::collections::BTreeMap;
use std::io::{BufRead, BufReader, Write};
use std::net::{SocketAddr, TcpListener, TcpStream};
use std::path::Path;
use std::sync::{Arc, Mutex, MutexGuard};

use serde_json::{Value, json};
use tempfile::TempDir;
use xtask::{folders, java};

use super::{Connector, OUTCOME_FILE, Runner, eventually_eq, node_ip, stack_variable, unique};

/// Answers `tests/e2e/plugin`, and keeps what it hears, in order.
pub struct Upstream {
    address: SocketAddr,
    state: Arc<Mutex<UpstreamState>>,
    pub folder: TempDir,
}

#[derive(Default)]
pub struct UpstreamState {
    pub shards: usize,
    /// How many records each shard has.
    pub records: u64,
    /// How the next poll is to misbehave.
    pub fault: Option<&'static str>,
    pub polls: usize,
    /// The words of each call but polls.
    pub heard: Vec<Vec<String>>,
}

impl Upstream {
    pub fn new(shards: usize, records: u64) -> Self {
        let state = Arc::new(Mutex::new(UpstreamState { shards, records, ..UpstreamState::default() }));
        let served = Arc::downgrade(&state);
        let address = serve(move |line| Some(served.upgrade()?.lock().unwrap().answer(line).into_bytes()));
        Self { address, state, folder: tempfile::tempdir().unwrap() }
    }

    pub fn state(&self) -> MutexGuard<'_, UpstreamState> {
        self.state.lock().unwrap()
    }

    /// A connector to standard output, with its offsets in a file.
    pub fn connector(&self) -> Connector {
        let config = json!({"host": self.address.ip(), "port": self.address.port()});
        Connector::of_plugin("example.Shards", &java::test_plugin().unwrap(), config, self.folder.path())
    }

    /// The arguments of each such call.
    pub fn calls(&self, name: &str) -> Vec<Vec<String>> {
        self.state().heard.iter().filter(|call| call[0] == name).map(|call| call[1..].to_vec()).collect()
    }

    /// The last number that such a call gave for each shard.
    pub fn last(&self, name: &str) -> BTreeMap<String, u64> {
        self.calls(name).into_iter().map(|call| (call[0].clone(), call[1].parse().unwrap())).collect()
    }

    /// Waits until `commit()` has covered every record of every shard.
    #[track_caller]
    pub fn wait_committed(&self) {
        let (shards, records) = {
            let state = self.state();
            (state.shards, state.records)
        };
        eventually_eq("the committed records", vec![Some(records); shards], || {
            let last = self.last("commit");
            (0..shards).map(|shard| last.get(&shard.to_string()).copied()).collect()
        });
    }

    #[track_caller]
    pub fn assert_no_shard_was_read_twice_at_once(&self) {
        let mut is_read = BTreeMap::new();
        for call in self.state().heard.clone().iter().filter(|call| ["start", "stop"].contains(&&*call[0])) {
            let was_read = is_read.insert(call[1].clone(), call[0] == "start").unwrap_or_default();
            assert_ne!(was_read, call[0] == "start", "{call:?} came out of turn");
        }
    }
}

impl UpstreamState {
    fn answer(&mut self, line: &str) -> String {
        match line {
            "shards" => self.shards.to_string(),
            "poll" => {
                self.polls += 1;
                // Only a retry leaves the plugin alive to be told again.
                let fault = self.fault.take_if(|fault| *fault != "retry").or(self.fault);
                fault.map_or(self.records.to_string(), str::to_owned)
            }
            _ => {
                self.heard.push(line.split(' ').map(str::to_owned).collect());
                String::new()
            }
        }
    }
}

/// Answers the first line of each connection, until there is no answer.
fn serve(answer: impl Fn(&str) -> Option<Vec<u8>> + Send + 'static) -> SocketAddr {
    let listener = TcpListener::bind((node_ip(), 0)).unwrap();
    let address = listener.local_addr().unwrap();
    let exchange = move |mut stream: TcpStream| {
        let mut line = String::new();
        // A process may be killed in the middle of a call.
        if BufReader::new(&stream).read_line(&mut line).is_ok() && line.ends_with('\n') {
            let _ = stream.write_all(&answer(line.trim_end())?);
        }
        Some(())
    };
    std::thread::spawn(move || listener.incoming().flatten().try_for_each(exchange));
    address
}

/// An artifact that is `file`, behind a URL that pods reach too.
pub fn downloadable(file: &Path) -> Value {
    let body = std::fs::read(file).unwrap();
    let head = format!("HTTP/1.1 200 OK\r\ncontent-length: {}\r\nconnection: close\r\n\r\n", body.len());
    let address = serve(move |_| Some([head.as_bytes(), &body].concat()));
    let digest = xtask::process::Run::read(xtask::process::command("sha256sum").arg(file)).unwrap();
    json!({"url": format!("http://{address}/plugin"), "sha256": digest[..64]})
}

impl Connector {
    /// From a plugin to standard output, with its offsets in a file in `folder`.
    pub fn of_plugin(class: &str, artifact: &Path, config: Value, folder: &Path) -> Self {
        let plugin = json!({
            "class": class,
            "artifacts": [{"path": artifact}],
            "config": config,
            "offsetStore": {"file": folder.join("offsets.json")},
        });
        let spec = json!({"source": {"connectPlugin": plugin}, "sink": {"file": {"path": "-"}}});
        Self { name: unique("plugin"), spec }
    }

    pub fn with_plugin(&self, patch: Value) -> Self {
        self.with(json!({"source": {"connectPlugin": patch}}))
    }

    pub fn with_offsets_in(&self, topic: &str) -> Self {
        let cluster = json!({"kafka": {"bootstrapServers": stack_variable("KAFKA")}});
        self.with(cluster).with_plugin(json!({"offsetStore": {"file": null, "topic": topic}}))
    }

    /// In place of standard output, with ids from keys.
    pub fn keyed_into(&self, sink: Value) -> Self {
        self.with(json!({"sink": null})).with(json!({"sink": sink})).with_id_from("key")
    }

    pub fn start_plugin(&self) -> Runner {
        self.spawn_plugin(&["run", "--listen=127.0.0.1:0", "--memory-limit=320Mi", "--outcome-file", OUTCOME_FILE])
    }

    /// Runs `weirgate` with what it needs to build its host without a network.
    pub fn spawn_plugin(&self, arguments: &[&str]) -> Runner {
        let (jars, cache) = (java::host_jars().unwrap(), folders::cache().unwrap().join("runners"));
        let variables = [
            ("PATH", &*stack_variable("PATH")),
            ("WEIRGATE_CONNECT_JARS", jars.to_str().unwrap()),
            ("XDG_CACHE_HOME", cache.to_str().unwrap()),
            ("JAVA_TOOL_OPTIONS", "-XX:TieredStopAtLevel=1"),
        ];
        Runner::spawn(&self.manifest().to_string(), arguments, &variables)
    }
}

//! The plugin's offsets, and the runners' notes to themselves, in rows of Kafka Connect's format.
//!
//! An offset's key is `["<name>",<source partition>]`. A note passes for the offset of a connector
//! named `<name>.weirgate`, which Connect passes over like that of any other connector.

mod file;
mod topic;

pub use file::FileBackend;
pub use topic::TopicBackend;

use std::collections::{BTreeMap, BTreeSet};

use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::value::RawValue;
use serde_json::{Value, json};
use weirgate_connectors::kafka::{Row, Seating};
use weirgate_crds::report::{PluginReport, Stall};
use weirgate_crds::status::{MAX_PARTITIONS, PluginOffset};

use crate::host::protocol::Position;
use crate::secrets::Secrets;

/// Keeps rows, and decides who may write them: task `n` runs where seat `n % seat_count` is held.
pub trait Backend: Send {
    /// Whether other runners read these rows too.
    fn is_shared(&self) -> bool;

    /// Changes nothing.
    fn check(&mut self) -> Result<(), Stall>;

    /// Hands over at least the rows that others have written since the last call.
    fn read(&mut self, visit: &mut dyn FnMut(Row)) -> Result<(), Stall>;

    /// Fails unless this runner still has its seats, even with nothing to write.
    fn write(&mut self, rows: &[Row]) -> Result<(), Stall>;

    /// Asks for seats, if that has not been done. An error says why none have come.
    fn seating(&mut self) -> Result<Seating, Stall>;

    fn seat_count(&self) -> u32;

    /// Answers `Revoked` and `Lost`.
    fn give_up_seats(&mut self) {}

    fn leave(&mut self) {}
}

pub struct Store {
    pub backend: Box<dyn Backend>,
    rows: Rows,
}

#[derive(Default)]
struct Rows {
    name: String,
    /// By the partition's JSON with sorted names. Erased ones stay, for the spelling of their keys.
    offsets: BTreeMap<String, Stored>,
    /// Those that the host has not heard of.
    changed: BTreeSet<String>,
    notes: BTreeMap<String, Value>,
}

struct Stored {
    /// Connect finds a row by the bytes of its key, so they are written back as they were found.
    key: String,
    position: Position,
}

#[derive(Default, serde::Deserialize, Serialize)]
pub struct ReplayNote {
    pub revision: i64,
}

impl ReplayNote {
    pub const NAME: &str = "replay";
}

impl Store {
    pub fn new(name: &str, backend: Box<dyn Backend>) -> Self {
        Self { backend, rows: Rows { name: name.to_owned(), ..Rows::default() } }
    }

    pub fn refresh(&mut self) -> Result<(), Stall> {
        self.backend.read(&mut |row| self.rows.apply(row))
    }

    /// Offsets are stored before the notes, which may speak of them.
    pub fn save(&mut self, offsets: Vec<Position>, notes: &[(String, Value)]) -> Result<(), Stall> {
        let offsets: Vec<_> = offsets.into_iter().map(|it| (self.rows.key_of(&it.partition), it.offset)).collect();
        let notes: Vec<_> = notes.iter().map(|(name, note)| self.rows.note_row(name, note)).collect();
        let rounds = match self.backend.is_shared() && !offsets.is_empty() && !notes.is_empty() {
            true => vec![offsets, notes],
            false => vec![[offsets, notes].concat()],
        };
        for rows in rounds {
            self.backend.write(&rows)?;
            rows.into_iter().for_each(|row| self.rows.apply(row));
        }
        Ok(())
    }

    /// Notes that only runners at work need. A runner that is alone merely remembers them.
    pub fn announce(&mut self, notes: &[(String, Value)]) -> Result<(), Stall> {
        if self.backend.is_shared() {
            return self.save(Vec::new(), notes);
        }
        self.rows.notes.extend(notes.iter().cloned());
        Ok(())
    }

    pub fn note<T: DeserializeOwned>(&self, name: &str) -> Option<T> {
        T::deserialize(self.rows.notes.get(name)?).ok()
    }

    /// The highest that any task's note holds.
    pub fn epoch(&self) -> i64 {
        self.rows.notes.values().filter_map(|note| note["epoch"].as_i64()).max().unwrap_or_default()
    }

    pub fn positions(&self) -> impl Iterator<Item = &Position> {
        self.rows.offsets.values().map(|stored| &stored.position).filter(|position| position.offset.is_some())
    }

    /// What has changed since the last call.
    pub fn take_changes(&mut self) -> Vec<Position> {
        let changed = std::mem::take(&mut self.rows.changed);
        changed.iter().map(|partition| self.rows.offsets[partition].position.clone()).collect()
    }

    /// A source partition may be a URL with its password, so none is listed unless the secrets are known.
    pub fn describe(&self, report: &mut PluginReport, secrets: Option<&Secrets>) {
        const LONGEST_TEXT: usize = 1024;
        let short = |text: &str| text[..text.floor_char_boundary(LONGEST_TEXT)].to_owned();
        let listed = |it: &Position| {
            secrets.map(|secrets| PluginOffset {
                partition: short(&secrets.hide(&it.partition)),
                offset: short(&secrets.hide(it.offset.as_deref().unwrap_or_default())),
            })
        };
        report.observed_at = Some(jiff::Timestamp::now());
        report.partitions = self.positions().count() as i32;
        report.offsets = self.positions().take(MAX_PARTITIONS).filter_map(listed).collect();
        report.replay_revision = self.note::<ReplayNote>(ReplayNote::NAME).map(|note| note.revision);
    }
}

impl Rows {
    fn apply(&mut self, (key, value): Row) {
        let Ok((name, partition)) = serde_json::from_str::<(String, Box<RawValue>)>(&key) else { return };
        if name == self.name {
            let (sorted, position) =
                (sorted(partition.get()), Position { partition: partition.to_string(), offset: value });
            // Erasing a key of another spelling erases nothing, as in Connect.
            let is_news =
                |old: &Stored| old.position.offset != position.offset && (position.offset.is_some() || old.key == key);
            if self.offsets.get(&sorted).is_none_or(is_news) {
                self.changed.insert(sorted.clone());
                self.offsets.insert(sorted, Stored { key, position });
            }
        } else if name.strip_suffix(".weirgate") == Some(&self.name) {
            let parse = |text: &str| serde_json::from_str::<Value>(text).unwrap_or_default();
            let name = parse(partition.get())["note"].as_str().unwrap_or_default().to_owned();
            self.notes.insert(name, value.as_deref().map(parse).unwrap_or_default());
        }
    }

    fn key_of(&self, partition: &str) -> String {
        let known = self.offsets.get(&sorted(partition)).map(|stored| stored.key.clone());
        known.unwrap_or_else(|| format!("[{},{partition}]", json!(self.name)))
    }

    fn note_row(&self, name: &str, note: &Value) -> Row {
        (
            json!([format!("{}.weirgate", self.name), {"note": name}]).to_string(),
            (!note.is_null()).then(|| note.to_string()),
        )
    }
}

fn sorted(partition: &str) -> String {
    let mut partition: Value = serde_json::from_str(partition).unwrap_or_default();
    partition.sort_all_objects();
    partition.to_string()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_secret_in_an_offset_is_stored_and_not_shown() {
        let folder = tempfile::tempdir().unwrap();
        let mut store = Store::new("db", Box::new(FileBackend::new(&folder.path().join("offsets.json"))));
        let partition = r#"{"url":"db?key=hunter2"}"#;
        store.save(vec![Position { partition: partition.into(), offset: Some(partition.into()) }], &[]).unwrap();
        let secrets = Secrets::read(&serde_json::from_value(json!({"key": {"value": "hunter2"}})).unwrap()).unwrap();
        let mut report = PluginReport::default();
        store.describe(&mut report, Some(&secrets));
        assert_eq!([&report.offsets[0].partition, &report.offsets[0].offset], [r#"{"url":"db?key=<hidden>"}"#; 2]);
        assert_eq!(store.positions().next().unwrap().partition, partition);
        store.describe(&mut report, None);
        assert_eq!((report.partitions, report.offsets.len()), (1, 0));
    }

    #[test]
    fn a_key_keeps_the_spelling_that_connect_gave_it() {
        let mut rows = Rows { name: "db".to_owned(), ..Rows::default() };
        let key = r#"["db",{"table":"a","schema":"b"}]"#;
        for key in [key, r#"["other",{"schema":"b","table":"a"}]"#, "not JSON"] {
            rows.apply((key.to_owned(), Some(r#"{"row":1}"#.to_owned())));
        }
        assert_eq!(rows.offsets.len(), 1);
        assert_eq!(rows.key_of(r#"{"schema":"b","table":"a"}"#), key);
        assert_eq!(rows.key_of(r#"{"table":"c","schema":"b"}"#), r#"["db",{"table":"c","schema":"b"}]"#);
    }
}

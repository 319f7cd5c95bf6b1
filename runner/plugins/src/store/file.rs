//! Rows in a JSON file that is replaced whole. A lock beside it is the only seat.

use std::collections::BTreeMap;
use std::fs::{self, File, TryLockError};
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use serde::Deserialize;
use serde_json::value::RawValue;
use weirgate_connectors::kafka::{Row, Seating};
use weirgate_crds::report::{Reason, Stall};

use super::Backend;

const VERSION: u32 = 1;

pub struct FileBackend {
    path: PathBuf,
    rows: BTreeMap<String, String>,
    lock: Option<File>,
    /// The file was read under the lock, so only this runner can have changed it since.
    is_current: bool,
}

#[derive(Deserialize)]
struct Heading {
    version: u32,
}

#[derive(Deserialize)]
struct Contents {
    rows: Vec<Entry>,
}

#[derive(Deserialize)]
struct Entry {
    key: Box<RawValue>,
    value: Box<RawValue>,
}

impl FileBackend {
    pub fn new(path: &Path) -> Self {
        Self { path: path.to_owned(), rows: BTreeMap::new(), lock: None, is_current: false }
    }

    fn folder(&self) -> &Path {
        self.path.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."))
    }

    /// A file that cannot be read is never taken for an empty one, which would deliver everything again.
    fn load(&self) -> io::Result<BTreeMap<String, String>> {
        let bytes = match fs::read(&self.path) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(BTreeMap::new()),
            bytes => bytes?,
        };
        let foreign = |_| io::Error::other("it is not Weirgate's; restore it, or delete it to read from the start");
        // Read by itself, since the rows of a later version may have any shape.
        let Heading { version } = serde_json::from_slice(&bytes).map_err(foreign)?;
        if version != VERSION {
            return Err(io::Error::other(format!("version {version} needs a later Weirgate")));
        }
        let Contents { rows } = serde_json::from_slice(&bytes).map_err(foreign)?;
        Ok(rows.into_iter().map(|row| (row.key.to_string(), row.value.to_string())).collect())
    }

    fn replace(&self) -> io::Result<()> {
        let rows: Vec<_> =
            self.rows.iter().map(|(key, value)| format!("\n{{\"key\":{key},\"value\":{value}}}")).collect();
        let next = self.path.with_added_extension("new");
        let mut file = File::create(&next)?;
        file.write_all(format!("{{\"version\":{VERSION},\"rows\":[{}\n]}}\n", rows.join(",")).as_bytes())?;
        file.sync_all()?;
        fs::rename(next, &self.path)?;
        File::open(self.folder())?.sync_all()
    }

    fn stall(&self, doing: &str, error: io::Error) -> Stall {
        Stall::new(Reason::OffsetStoreFailed, format!("cannot {doing} the offsets in {}: {error}", self.path.display()))
    }
}

impl Backend for FileBackend {
    fn is_shared(&self) -> bool {
        false
    }

    fn check(&mut self) -> Result<(), Stall> {
        self.load().map_err(|error| self.stall("read", error))?;
        tempfile::tempfile_in(self.folder()).map(drop).map_err(|error| self.stall("write", error))
    }

    fn read(&mut self, visit: &mut dyn FnMut(Row)) -> Result<(), Stall> {
        if !self.is_current {
            let rows = self.load().map_err(|error| self.stall("read", error))?;
            let old = std::mem::replace(&mut self.rows, rows);
            old.into_keys().filter(|key| !self.rows.contains_key(key)).for_each(|key| visit((key, None)));
            self.rows.iter().for_each(|(key, value)| visit((key.clone(), Some(value.clone()))));
            self.is_current = self.lock.is_some();
        }
        Ok(())
    }

    fn write(&mut self, rows: &[Row]) -> Result<(), Stall> {
        if rows.is_empty() {
            return Ok(());
        }
        for (key, value) in rows {
            match value {
                Some(value) => self.rows.insert(key.clone(), value.clone()),
                None => self.rows.remove(key),
            };
        }
        self.replace().map_err(|error| self.stall("write", error))
    }

    fn seating(&mut self) -> Result<Seating, Stall> {
        if self.lock.is_none() {
            let lock =
                File::create(self.path.with_added_extension("lock")).map_err(|error| self.stall("lock", error))?;
            lock.try_lock().map_err(|error| match error {
                TryLockError::Error(error) => self.stall("lock", error),
                TryLockError::WouldBlock => Stall::new(
                    Reason::GroupInUse,
                    format!("another runner holds {}; stop it, or name another file", self.path.display()),
                ),
            })?;
            self.lock = Some(lock);
        }
        Ok(Seating::Held(vec![0]))
    }

    fn seat_count(&self) -> u32 {
        1
    }

    fn leave(&mut self) {
        (self.lock, self.is_current) = (None, false);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_later_version_is_told_from_a_file_of_something_else() {
        let file = tempfile::NamedTempFile::new().unwrap();
        for (contents, cause) in [(r#"{"version":2,"rows":{}}"#, "later Weirgate"), (r#"{"version":1}"#, "restore it")]
        {
            fs::write(&file, contents).unwrap();
            assert!(FileBackend::new(file.path()).check().unwrap_err().message.contains(cause), "{contents}");
        }
    }
}

use std::fs;
use std::path::PathBuf;

use serde_json::{Value, json};
use tempfile::TempDir;

use super::Destination;
use crate::support::sorted;

pub struct JsonLines {
    path: PathBuf,
    set_aside: PathBuf,
    _folder: TempDir,
}

impl JsonLines {
    pub fn new() -> Self {
        let folder = TempDir::new().unwrap();
        Self { path: folder.path().join("out.jsonl"), set_aside: folder.path().join("aside"), _folder: folder }
    }
}

impl Destination for JsonLines {
    fn sink(&self) -> Value {
        json!({"file": {"path": self.path}})
    }

    /// Puts a folder in the file's place.
    fn break_down(&self) {
        fs::rename(&self.path, &self.set_aside).unwrap();
        fs::create_dir(&self.path).unwrap();
    }

    fn repair(&self) {
        // A link takes the folder's name only if no runner has made a new file there first.
        fs::remove_dir(&self.path).unwrap();
        if fs::hard_link(&self.set_aside, &self.path).is_ok() {
            fs::remove_file(&self.set_aside).unwrap();
        }
    }

    fn arrived(&self) -> Vec<String> {
        let text = fs::read_to_string(&self.set_aside).unwrap_or_default() + &fs::read_to_string(&self.path).unwrap();
        sorted(text.lines().map(str::to_owned))
    }
}

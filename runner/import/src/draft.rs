//! A connector in the making, with what there is to say about it.

use std::collections::BTreeMap;

use serde_json::{Value, json};
use weirgate_crds::manifest::Reader;

use crate::credentials::{Mounts, has_placeholder};
use crate::settings::{Setting, Settings, members};
use crate::{Imported, yaml};

/// Leaves room for the endings of the connector's children in Kubernetes.
const MAX_NAME: usize = 52;
const ONLY_CREDENTIALS: &str = "only a credential can be a reference; write the value itself, or give it with --set";

#[derive(Default)]
pub struct Draft {
    pub name: String,
    pub namespace: Option<String>,
    pub spec: Value,
    pub mounts: Mounts,
    /// For each key of the Secret to create, what goes in it.
    pub secrets: BTreeMap<String, String>,
    origin: String,
    notes: Vec<String>,
    /// Keys, by the reason.
    without_effect: BTreeMap<&'static str, Vec<String>>,
    objections: Vec<Objection>,
}

struct Objection {
    origin: String,
    key: String,
    why: String,
    can_be_accepted: bool,
}

/// A key that a message is about, which a file may or may not have.
pub enum About<'a> {
    Key(&'a str),
    Setting(&'a Setting),
}

impl<'a> From<&'a str> for About<'a> {
    fn from(key: &'a str) -> Self {
        Self::Key(key)
    }
}

impl<'a> From<&'a Setting> for About<'a> {
    fn from(setting: &'a Setting) -> Self {
        Self::Setting(setting)
    }
}

/// The path of a text that the old tool would have filled in, and a runner would take as it is.
fn placeholder_in(value: &Value) -> Option<String> {
    match value {
        Value::String(text) => has_placeholder(text).then(String::new),
        Value::Array(items) => items.iter().find_map(placeholder_in),
        _ => members(value).find_map(|(name, value)| Some(format!(".{name}{}", placeholder_in(value)?))),
    }
}

impl Draft {
    pub fn new(origin: &str, old_name: &str) -> Self {
        let words = old_name.split(|it: char| !it.is_ascii_alphanumeric()).filter(|word| !word.is_empty());
        let mut name = words.collect::<Vec<_>>().join("-").to_ascii_lowercase();
        if !name.starts_with(|it: char| it.is_ascii_lowercase()) {
            name.insert_str(0, "connector-");
        }
        name.truncate(MAX_NAME);
        let name = name.trim_end_matches('-').to_owned();
        Self { name, origin: origin.to_owned(), spec: json!({}), ..Self::default() }
    }

    /// The field at a dotted path below `spec`. Missing mappings on the way are made.
    pub fn field(&mut self, path: &str) -> &mut Value {
        path.split('.').fold(&mut self.spec, |value, name| &mut value[name])
    }

    pub fn set(&mut self, path: &str, value: impl Into<Value>) {
        *self.field(path) = value.into();
    }

    pub fn step(&mut self, step: Value) {
        match self.field("steps") {
            Value::Array(steps) => steps.push(step),
            none => *none = json!([step]),
        }
    }

    pub fn note(&mut self, note: impl Into<String>) {
        let note = note.into();
        if !self.notes.contains(&note) {
            self.notes.push(note);
        }
    }

    pub fn no_effect(&mut self, setting: &Setting, why: &'static str) {
        self.without_effect.entry(why).or_default().push(setting.key.clone());
    }

    /// Fails the import.
    pub fn refuse<'a>(&mut self, about: impl Into<About<'a>>, why: impl Into<String>) {
        self.object(about.into(), why.into(), false);
    }

    /// Fails the import, unless the user accepts this key.
    pub fn differs<'a>(&mut self, about: impl Into<About<'a>>, why: impl Into<String>) {
        self.object(about.into(), why.into(), true);
    }

    fn object(&mut self, about: About<'_>, why: String, can_be_accepted: bool) {
        let (origin, key) = match about {
            About::Key(key) => (self.origin.clone(), key.to_owned()),
            About::Setting(setting) => (setting.origin.clone(), setting.key.clone()),
        };
        if !self.objections.iter().any(|earlier| earlier.key == key && earlier.why == why) {
            self.objections.push(Objection { origin, key, why, can_be_accepted });
        }
    }

    /// The text of a setting that goes where no reference can.
    pub fn plain(&mut self, setting: &Setting) -> String {
        let text = setting.text();
        if has_placeholder(&text) {
            self.refuse(setting, ONLY_CREDENTIALS);
        }
        text
    }

    pub fn required(&mut self, settings: &Settings, key: &str) -> String {
        settings.get(key).map(|setting| self.plain(setting)).unwrap_or_else(|| {
            self.refuse(key, "it is missing; add it");
            String::new()
        })
    }

    /// One of `words`, in any case. The first is the default.
    pub fn choice(&mut self, settings: &Settings, key: &str, words: &[&'static str]) -> &'static str {
        let Some(setting) = settings.get(key) else { return words[0] };
        words.iter().copied().find(|word| word.eq_ignore_ascii_case(&setting.text())).unwrap_or_else(|| {
            self.refuse(setting, format!("it must be one of {}", words.join(", ")));
            words[0]
        })
    }

    pub fn flag(&mut self, settings: &Settings, key: &str, default: bool) -> bool {
        self.choice(settings, key, if default { &["true", "false"] } else { &["false", "true"] }) == "true"
    }

    pub fn number(&mut self, settings: &Settings, key: &str) -> Option<i64> {
        let setting = settings.get(key)?;
        setting.text().parse().inspect_err(|_| self.refuse(setting, "it must be a whole number")).ok()
    }

    /// For a config that does not say where its documents go.
    pub fn print_documents(&mut self, what_to_add: &str) {
        self.set("sink.file.path", "-");
        self.note(format!("{what_to_add}. Until then a run prints the documents, and commits their offsets"));
    }

    pub fn finish(mut self, accepted: &[String], reader: &Reader) -> Result<Imported, Vec<String>> {
        let mut problems = Vec::new();
        for Objection { origin, key, why, can_be_accepted } in std::mem::take(&mut self.objections) {
            let problem = format!("{origin}: {}: {key}: {why}", self.name);
            match can_be_accepted {
                true if accepted.contains(&key) => self.note(format!("accepted {key}: {why}")),
                true => problems.push(format!("{problem}. To import it all the same, add --accept {key}")),
                false => problems.push(problem),
            }
        }
        if !problems.is_empty() {
            return Err(problems);
        }
        let yaml = yaml::document(&json!({
            "apiVersion": "weirgate.dev/v1alpha1",
            "kind": "KafkaConnector",
            "metadata": {"name": self.name, "namespace": self.namespace},
            "spec": self.spec,
        }));
        if let Err(faults) = reader.parse(&yaml) {
            let describe = |fault| format!("{}: {}: the result would not be valid: {fault}", self.origin, self.name);
            return Err(faults.into_iter().map(describe).collect());
        }
        if let Some(path) = placeholder_in(&self.spec) {
            return Err(vec![format!("{}: {}: spec{path}: {ONLY_CREDENTIALS}", self.origin, self.name)]);
        }
        let unused = self.without_effect.iter().map(|(why, keys)| format!("no effect: {} ({why})", keys.join(", ")));
        let notes = unused.chain(self.notes.iter().cloned()).chain(self.secret_advice()).collect();
        Ok(Imported { name: self.name, yaml, notes })
    }
}

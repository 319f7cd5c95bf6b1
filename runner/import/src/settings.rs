//! A config as flat keys, which remembers the ones that were read.

use std::cell::Cell;
use std::collections::BTreeMap;
use std::rc::Rc;

use serde_json::Value;

#[derive(Clone, Default)]
pub struct Settings(BTreeMap<String, Setting>);

#[derive(Clone)]
pub struct Setting {
    /// The whole key, as its file has it.
    pub key: String,
    /// The file, and the line if it is known.
    pub origin: String,
    pub value: Value,
    /// Shared with the views that `under` makes.
    is_read: Rc<Cell<bool>>,
}

impl Setting {
    pub fn text(&self) -> String {
        text(&self.value).trim().to_owned()
    }

    pub fn is_read(&self) -> bool {
        self.is_read.get()
    }

    pub fn mark_read(&self) {
        self.is_read.set(true);
    }
}

pub fn text(value: &Value) -> String {
    match value {
        Value::Null => String::new(),
        Value::String(text) => text.clone(),
        Value::Array(items) => items.iter().map(text).collect::<Vec<_>>().join(","),
        other => other.to_string(),
    }
}

/// The items of a list, or a lone value as the only one.
pub fn items(value: &Value) -> &[Value] {
    match value {
        Value::Null => &[],
        Value::Array(items) => items,
        other => std::slice::from_ref(other),
    }
}

pub fn members(value: &Value) -> impl Iterator<Item = (&String, &Value)> {
    value.as_object().into_iter().flatten()
}

impl Settings {
    /// Joins nested names with dots, except within the members that `whole` names.
    pub fn of(origin: &str, value: &Value, whole: &[&str]) -> Self {
        let mut settings = Self::default();
        let mut pending: Vec<_> = members(value).map(|(key, value)| (key.clone(), value)).collect();
        while let Some((key, value)) = pending.pop() {
            if value.is_object() && !whole.contains(&key.as_str()) {
                pending.extend(members(value).map(|(name, value)| (format!("{key}.{name}"), value)));
            } else if !value.is_null() {
                settings.insert(origin, &key, value.clone());
            }
        }
        settings
    }

    pub fn insert(&mut self, origin: &str, key: &str, value: impl Into<Value>) {
        let setting =
            Setting { key: key.to_owned(), origin: origin.to_owned(), value: value.into(), is_read: Rc::default() };
        self.0.insert(key.to_owned(), setting);
    }

    /// A copy of which nothing has been read.
    pub fn unread(&self) -> Self {
        Self(self.0.iter().map(|(key, it)| (key.clone(), Setting { is_read: Rc::default(), ..it.clone() })).collect())
    }

    /// The keys that start with `prefix`, without it.
    pub fn under(&self, prefix: &str) -> Self {
        Self(self.iter().filter_map(|(key, it)| Some((key.strip_prefix(prefix)?.to_owned(), it.clone()))).collect())
    }

    pub fn only(&self, is_wanted: impl Fn(&str) -> bool) -> Self {
        Self(self.0.clone().into_iter().filter(|(key, _)| is_wanted(key)).collect())
    }

    /// These, with `others` over them.
    pub fn with(mut self, others: Self) -> Self {
        for (key, setting) in others.0 {
            self.0.insert(key, setting).inspect(Setting::mark_read);
        }
        self
    }

    pub fn iter(&self) -> impl Iterator<Item = (&str, &Setting)> {
        self.0.iter().map(|(key, setting)| (key.as_str(), setting))
    }

    pub fn mark_read(&self) {
        self.0.values().for_each(Setting::mark_read);
    }

    pub fn has(&self, key: &str) -> bool {
        self.0.contains_key(key)
    }

    /// Even an empty one.
    pub fn exact(&self, key: &str) -> Option<&Setting> {
        self.0.get(key).inspect(|setting| setting.mark_read())
    }

    /// An empty value counts as none.
    pub fn get(&self, key: &str) -> Option<&Setting> {
        self.exact(key).filter(|setting| !setting.text().is_empty())
    }

    pub fn value(&self, key: &str) -> &Value {
        self.exact(key).map_or(&Value::Null, |setting| &setting.value)
    }

    pub fn text(&self, key: &str) -> Option<String> {
        self.get(key).map(Setting::text)
    }

    pub fn list(&self, key: &str) -> Vec<String> {
        let text = self.text(key).unwrap_or_default();
        text.split(',').map(str::trim).filter(|item| !item.is_empty()).map(str::to_owned).collect()
    }
}

//! Finds what a spec's `custom` names, among what the program registered as it started.

use std::collections::BTreeMap;
use std::fmt;
use std::sync::{Mutex, PoisonError};

use serde_json::{Value, json};
use weirgate_crds::spec::Custom;

/// A setting from `secretConfig` is an object that holds its credential under this key.
pub const SECRET_MARK: &str = "$secretConfig";

pub type Make<T> = fn(Value) -> Result<Box<T>, serde_path_to_error::Error<serde_json::Error>>;

pub struct BadCustom {
    /// Below `custom`.
    pub field: String,
    pub message: String,
}

impl fmt::Display for BadCustom {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{}: {}", self.field, self.message)
    }
}

pub struct Registry<T: ?Sized> {
    kind: &'static str,
    makers: Mutex<BTreeMap<&'static str, Make<T>>>,
}

impl<T: ?Sized> Registry<T> {
    /// `kind` is what messages call its members.
    pub const fn new(kind: &'static str) -> Self {
        Self { kind, makers: Mutex::new(BTreeMap::new()) }
    }

    pub fn register(&self, name: &'static str, make: Make<T>) {
        self.makers.lock().unwrap_or_else(PoisonError::into_inner).insert(name, make);
    }

    pub fn make(&self, custom: &Custom) -> Result<Box<T>, BadCustom> {
        let make = self.find(&custom.name)?;
        let mut settings = custom.config.clone();
        for (name, credential) in &custom.secret_config {
            if settings.insert(name.clone(), json!({SECRET_MARK: credential})).is_some() {
                let message = "it is in secretConfig too; remove one of the two".to_owned();
                return Err(BadCustom { field: format!("config.{name}"), message });
            }
        }
        make(Value::Object(settings)).map_err(|error| {
            let field = match error.path().iter().next().map(ToString::to_string) {
                Some(setting) if custom.secret_config.contains_key(&setting) => format!("secretConfig.{setting}"),
                Some(_) => format!("config.{}", error.path()),
                None => "config".to_owned(),
            };
            BadCustom { field, message: error.inner().to_string() }
        })
    }

    fn find(&self, name: &str) -> Result<Make<T>, BadCustom> {
        let makers = self.makers.lock().unwrap_or_else(PoisonError::into_inner);
        makers.get(name).copied().ok_or_else(|| {
            let advice = if makers.is_empty() {
                "run the program that was built with it, and in Kubernetes name its image in pod.image".to_owned()
            } else {
                format!("it has {}", makers.keys().copied().collect::<Vec<_>>().join(", "))
            };
            let message = format!("this runner has no custom {} `{name}`; {advice}", self.kind);
            BadCustom { field: "name".to_owned(), message }
        })
    }
}

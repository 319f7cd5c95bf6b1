//! Credentials become references. Their values are never kept.

use std::collections::BTreeMap;

use serde_json::{Value, json};

use crate::draft::Draft;
use crate::java::regex;
use crate::keys::{ALWAYS_VERIFIED, Fate, Table};
use crate::settings::{Setting, Settings};

const PLACEHOLDER: &str = r"\$\{([\w.-]+):(?:([^}]*?):)?([^}]*)\}";

pub const TLS_KEYS: Table = &[
    ("truststore.location truststore.certificates", Fate::Becomes("`tls.ca`, as PEM in a Secret")),
    (
        "keystore.location keystore.certificate.chain keystore.key",
        Fate::Becomes("`tls.certificate` and `tls.key`, as PEM in a Secret"),
    ),
    (
        "truststore.type truststore.password keystore.type keystore.password key.password",
        Fate::NoEffect("certificates and keys are PEM, not encrypted"),
    ),
    ("endpoint.identification.algorithm", Fate::Only("https", ALWAYS_VERIFIED)),
    (
        "protocol enabled.protocols cipher.suites provider keymanager.algorithm trustmanager.algorithm",
        Fate::NoEffect("the runner chooses its own TLS versions and ciphers"),
    ),
];

/// What the old worker's placeholders stand for.
#[derive(Clone, Default)]
pub struct Mounts {
    /// The class of each config provider, by its alias.
    pub providers: BTreeMap<String, String>,
    /// The reference behind each environment variable.
    pub variables: BTreeMap<String, Value>,
    /// The Secret behind each folder.
    pub folders: BTreeMap<String, String>,
}

pub fn has_placeholder(text: &str) -> bool {
    text.contains("${") && regex(PLACEHOLDER).is_match(text)
}

pub fn secret_ref(name: impl Into<Value>, key: impl Into<Value>) -> Value {
    json!({"secretKeyRef": {"name": name.into(), "key": key.into()}})
}

impl Draft {
    /// A reference to a key of the Secret that the user is to create.
    pub fn new_secret(&mut self, key: &str, contents: String) -> Value {
        let key = key.replace(|it: char| !it.is_ascii_alphanumeric() && !"-_.".contains(it), "-");
        self.secrets.insert(key.clone(), contents);
        secret_ref(self.name.as_str(), key)
    }

    pub fn secret(&mut self, setting: &Setting) -> Value {
        self.secret_part(&setting.text(), &setting.key, format!("the value of {}", setting.key))
    }

    pub fn secret_part(&mut self, text: &str, key: &str, contents: String) -> Value {
        self.reference(text).unwrap_or_else(|| {
            let filled_in = if has_placeholder(text) { ", with its placeholders filled in" } else { "" };
            self.new_secret(key, contents + filled_in)
        })
    }

    /// A credential that may be shown, such as a user's name.
    pub fn open_credential(&mut self, text: &str, key: &str) -> Value {
        match has_placeholder(text) {
            true => self.secret_part(text, key, format!("the value of {key}")),
            false => json!({"value": text}),
        }
    }

    fn reference(&mut self, text: &str) -> Option<Value> {
        let parts = regex(&format!("^{PLACEHOLDER}$")).captures(text)?;
        let (alias, path, key) = (&parts[1], parts.get(2).map_or("", |it| it.as_str()), &parts[3]);
        let provider = self.mounts.providers.get(alias).map_or(alias, String::as_str);
        let (namespace, name) = path.split_once('/').map_or((None, path), |(first, name)| (Some(first), name));
        let is_here = namespace.is_none() || self.namespace.is_none() || namespace == self.namespace.as_deref();
        match provider.rsplit('.').next()? {
            "secrets" | "KubernetesSecretConfigProvider" if is_here => Some(secret_ref(name, key)),
            "configmaps" | "KubernetesConfigMapConfigProvider" if is_here => {
                Some(json!({"configMapKeyRef": {"name": name, "key": key}}))
            }
            "env" | "strimzienv" | "EnvVarConfigProvider" => self.mounts.variables.get(key).cloned(),
            "dir" | "directory" | "strimzidir" | "DirectoryConfigProvider" => {
                self.mounts.folders.get(path.trim_end_matches('/')).map(|secret| secret_ref(secret.as_str(), key))
            }
            _ => None,
        }
    }

    /// `{username, password}`, if the settings have either.
    pub fn login(&mut self, settings: &Settings, username: &str, password: &str) -> Option<Value> {
        match (settings.get(username), settings.get(password)) {
            (None, None) => None,
            (Some(user), Some(password)) => Some(
                json!({"username": self.open_credential(&user.text(), &user.key), "password": self.secret(password)}),
            ),
            (Some(only), None) | (None, Some(only)) => {
                self.refuse(only, format!("set both {username} and {password}, or neither"));
                None
            }
        }
    }

    /// Sets the `url` of the server at `path`. A user and password in it go to `auth`.
    pub fn server(&mut self, path: &str, settings: &Settings, key: &str) {
        self.required(settings, key);
        let Some(setting) = settings.get(key) else { return };
        let mut urls = Vec::new();
        // A password may hold a comma, so the list is split only after it has gone.
        let (text, login) = (setting.text(), regex("://[^/]*@"));
        if login.is_match(&text) {
            let [username, password] = ["username", "password"]
                .map(|part| self.new_secret(&format!("{key}.{part}"), format!("the {part} in {key}")));
            self.set(&format!("{path}.auth.basic"), json!({"username": username, "password": password}));
        }
        let text = login.replace_all(&text, "://");
        if text.contains('@') {
            return self.refuse(setting, "a password in it cannot be told from the rest; take it out of the URL");
        }
        for url in text.split(',').map(str::trim).filter(|url| !url.is_empty()) {
            urls.push(if url.contains("://") { url.to_owned() } else { format!("http://{url}") });
        }
        self.set(&format!("{path}.url"), urls.join(","));
    }

    /// Fills in `tls` at `path` from Kafka's `ssl.*` keys, given without that prefix.
    pub fn tls(&mut self, path: &str, ssl: &Settings) {
        let owner = path.rsplit('.').next().unwrap_or(path);
        let parts = [
            ("ca", "ca.crt", "truststore", "truststore.certificates", "-nokeys"),
            ("certificate", "tls.crt", "keystore", "keystore.certificate.chain", "-nokeys"),
            ("key", "tls.key", "keystore", "keystore.key", "-nocerts -nodes"),
        ];
        for (field, file, store, inline, flags) in parts {
            let file = format!("{owner}-{file}");
            let reference = match (ssl.get(inline), ssl.get(&format!("{store}.location"))) {
                (Some(pem), _) => self.secret(pem),
                (None, Some(location)) => {
                    let location = location.text();
                    let recipe = match ssl.text(&format!("{store}.type")).unwrap_or_default().to_uppercase().as_str() {
                        "PEM" => format!("the PEM in {location}"),
                        "PKCS12" => format!("made by: openssl pkcs12 -in {location} {flags} -out {file}"),
                        _ => format!(
                            "made by: keytool -importkeystore -srckeystore {location} -destkeystore {file}.p12 \
                             -deststoretype PKCS12 && openssl pkcs12 -in {file}.p12 {flags} -out {file}"
                        ),
                    };
                    self.new_secret(&file, recipe)
                }
                (None, None) => continue,
            };
            self.set(&format!("{path}.tls.{field}"), reference);
        }
        self.apply(ssl, TLS_KEYS);
    }

    pub fn secret_advice(&self) -> Option<String> {
        let namespace = self.namespace.as_ref().map(|it| format!(" --namespace {it}")).unwrap_or_default();
        let flags: String = self.secrets.keys().map(|key| format!(" --from-file={key}")).collect();
        let files: String = self.secrets.iter().map(|(key, contents)| format!("\n    {key}: {contents}")).collect();
        let command = format!("kubectl create secret generic {}{namespace}{flags}", self.name);
        let outside = "outside Kubernetes, write {file: FILE} in place of each secretKeyRef";
        (!files.is_empty()).then(|| format!("create a Secret from these files:{files}\n    {command}\n    {outside}"))
    }
}

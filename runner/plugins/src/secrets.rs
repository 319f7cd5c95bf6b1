//! The values of `secretConfig`, and how they are kept out of logs, status and the offsets topic.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use weirgate_connectors::credential;
use weirgate_crds::report::Stall;
use weirgate_crds::spec::{ConnectPlugin, Credential};

use crate::host::protocol::TaskConfig;

/// No `Debug`, on purpose.
#[derive(Clone, PartialEq)]
pub struct Secrets(BTreeMap<String, String>);

impl Secrets {
    pub fn read(credentials: &BTreeMap<String, Credential>) -> Result<Self, Stall> {
        let read = |(key, credential): (&String, &Credential)| Ok((key.clone(), credential::read(credential)?));
        credentials.iter().map(read).collect::<Result<_, _>>().map(Self)
    }

    pub fn settings(&self) -> BTreeMap<String, String> {
        self.0.clone()
    }

    /// For text that people will read. A value of several lines may be printed a line at a time,
    /// and any value within JSON.
    pub fn hide(&self, text: &str) -> String {
        const SHORTEST_LINE: usize = 8;
        let lines = self.0.values().flat_map(|value| value.lines().map(str::trim));
        let parts = lines.filter(|line| line.len() >= SHORTEST_LINE).chain(self.0.values().map(|value| value.trim()));
        let spellings = parts.flat_map(|part| [part.to_owned(), within_json(part)]);
        replace(text, spellings.map(|spelling| (spelling, "<hidden>".to_owned())))
    }

    /// For another runner, which will [`Secrets::unmask`] it with its own copy of the values.
    ///
    /// What the spec shows anyway stays as it is. It may hold a secret's letters by chance, and would
    /// change in a runner that sees the next secret first.
    pub fn mask_config(&self, config: &TaskConfig, plugin: &ConnectPlugin) -> TaskConfig {
        let mask = |(key, value): (&String, &String)| {
            let is_public = ["name", "connector.class", "task.class", "tasks.max"].contains(&key.as_str())
                || plugin.setting(key).as_ref() == Some(value);
            (key.clone(), if is_public { value.clone() } else { self.mask(value) })
        };
        config.iter().map(mask).collect()
    }

    fn mask(&self, text: &str) -> String {
        replace(text, self.0.iter().map(|(key, value)| (value.clone(), placeholder(key))))
    }

    pub fn unmask(&self, text: &str) -> String {
        replace(text, self.0.iter().map(|(key, value)| (placeholder(key), value.clone())))
    }
}

fn within_json(text: &str) -> String {
    let quoted = serde_json::json!(text).to_string();
    quoted[1..quoted.len() - 1].to_owned()
}

fn placeholder(key: &str) -> String {
    format!("${{secretConfig:{key}}}")
}

/// In one pass, the longest match first, so that no replacement is itself replaced.
fn replace(mut text: &str, pairs: impl Iterator<Item = (String, String)>) -> String {
    let mut pairs: Vec<_> = pairs.filter(|(from, _)| !from.is_empty() && text.contains(from)).collect();
    pairs.sort_by_key(|(from, _)| Reverse(from.len()));
    let mut replaced = String::with_capacity(text.len());
    while let Some(next) = text.chars().next() {
        let (from, to) = match pairs.iter().find(|(from, _)| text.starts_with(from)) {
            Some((from, to)) => (from.len(), to.as_str()),
            None => (next.len_utf8(), &text[..next.len_utf8()]),
        };
        replaced.push_str(to);
        text = &text[from..];
    }
    replaced
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn masking_removes_every_secret_and_can_be_undone() {
        let mut random = fastrand::Rng::with_seed(8);
        let mut text = |most| (0..random.usize(..most)).map(|_| ['x', 'y', 'é', '$'][random.usize(..4)]).collect();
        for _ in 0..2000 {
            let secrets = Secrets([("a".to_owned(), text(4)), ("b".to_owned(), text(4))].into());
            let config: String = text(20);
            assert_eq!(secrets.unmask(&secrets.mask(&config)), config);
            let hidden = secrets.hide(&config);
            assert!(secrets.0.values().all(|secret| secret.is_empty() || !hidden.contains(secret)), "{hidden}");
        }
    }

    #[test]
    fn a_rotation_changes_no_setting_that_only_looks_like_the_secret() {
        let plugin = serde_json::json!({"class": "shop.Source", "artifacts": [], "config": {"prefix": "shop"}});
        let plugin = serde_json::from_value(plugin).unwrap();
        let [old, new] = ["shop", "next"].map(|user| Secrets([("user".to_owned(), user.to_owned())].into()));
        let config = [("prefix", "shop"), ("task.class", "shop.Task"), ("url", "db?user=shop"), ("user", "shop")];
        let masked = old.mask_config(&config.map(|(key, value)| (key.to_owned(), value.to_owned())).into(), &plugin);
        let values: Vec<_> = masked.values().map(|value| new.unmask(value)).collect();
        assert_eq!(values, ["shop", "shop.Task", "db?user=next", "next"]);
    }

    #[test]
    fn a_secret_is_hidden_within_json() {
        let secrets = Secrets([("password".to_owned(), r#"a"b\c"#.to_owned())].into());
        assert_eq!(secrets.hide(r#"{"password":"a\"b\\c"}"#), r#"{"password":"<hidden>"}"#);
    }

    #[test]
    fn each_line_of_a_key_file_is_hidden() {
        let secrets = Secrets([("pem".to_owned(), "first-line\nsecond-line".to_owned())].into());
        assert_eq!(secrets.hide("got second-line."), "got <hidden>.");
    }
}

//! Tells the kind of a file from its content.

pub mod hocon;
pub mod properties;

use std::collections::BTreeSet;

use serde_json::Value;

use crate::Input;
use crate::java::regex;
use crate::settings::{Settings, items, members, text};

#[derive(Default)]
pub struct Configs {
    pub connectors: Vec<Connector>,
    pub workers: Vec<Settings>,
    pub hazelcast: Vec<HazelcastJob>,
    /// Of Kubernetes.
    pub resources: Vec<Tree>,
    pub lucille: Vec<Tree>,
    pub tika: Vec<Tree>,
}

pub struct Tree {
    pub origin: String,
    pub value: Value,
    /// The variables that would have gone into it, had they been set.
    pub unset: BTreeSet<String>,
}

/// One of Kafka Connect.
pub struct Connector {
    pub origin: String,
    pub settings: Settings,
    pub state: String,
}

pub struct HazelcastJob {
    pub connector: Connector,
    pub artifacts: Vec<String>,
}

const TIKA_BLOCKS: [&str; 5] = ["pipes-iterator", "emitters", "fetchers", "content-handler-factory", "pipes"];
const UNKNOWN: &str = "this is no whole config of Kafka Connect, Strimzi, Hazelcast, Lucille or Tika; add the part that \
                       has connector.class, Lucille's connectors or Tika's pipes-iterator";

impl Configs {
    pub fn add(&mut self, input: &Input) -> Result<(), String> {
        let origin = &input.name;
        let text = input.text.trim_start_matches('\u{feff}').replace("\r\n", "\n").replace('\r', "\n");
        let has = |pattern: &str| regex(pattern).is_match(&text);
        let added = if has(r#"\.(setProperty|put)\s*\(\s*""#) {
            self.add_java(origin, &text)
        } else if has(r#"\A(\s*(#|//).*\n)*\s*[{\[]|(?m)^\s*"?[\w.-]+"?\s*[:=]?\s*[{\[]\s*$"#) && !has(r"(?m)^\s*kind:")
            || has(r"com\.kmwllc\.")
        {
            let (value, unset) = hocon::parse(&text).map_err(|(line, fault)| format!("{origin}:{line}: {fault}"))?;
            self.add_tree(origin, &value, &unset)
        } else if has(r#"(?m)^[\s-]*"?(apiVersion|kind)"?\s*:|^config:\s*$"#) {
            let documents = serde_saphyr::from_str_multiple_with_options::<Value, _>(
                &text,
                serde_saphyr::options! { strict_booleans: true },
            )
            .map_err(|error| {
                // The parser's own message quotes the file, which may hold a password.
                let line = error.location().map_or(1, |at| at.line());
                format!("{origin}:{line}: this is not valid YAML; check its indentation, quotes and repeated keys")
            })?;
            self.add_tree(origin, &Value::Array(documents), &BTreeSet::new())
        } else {
            self.add_settings(origin, properties::parse(origin, &text)?, "")
        };
        if added { Ok(()) } else { Err(format!("{origin}: {UNKNOWN}")) }
    }

    fn add_settings(&mut self, origin: &str, settings: Settings, state: &str) -> bool {
        if settings.has("connector.class") {
            self.connectors.push(Connector { origin: origin.to_owned(), settings, state: state.to_owned() });
        } else if settings.has("bootstrap.servers") {
            self.workers.push(settings);
        } else {
            return false;
        }
        true
    }

    fn add_tree(&mut self, origin: &str, value: &Value, unset: &BTreeSet<String>) -> bool {
        let tree = || Tree { origin: origin.to_owned(), value: value.clone(), unset: unset.clone() };
        let has = |name: &str| value.get(name).is_some();
        if let Some(list) = value.as_array().or(value["items"].as_array()) {
            return list.iter().filter(|item| self.add_tree(origin, item, unset)).count() > 0;
        } else if has("kind") {
            self.resources.push(tree());
        } else if has("connectors") || value["connector"].get("class").is_some() {
            self.lucille.push(tree());
        } else if TIKA_BLOCKS.into_iter().any(has) {
            self.tika.push(tree());
        } else if has("config") {
            return self.add_info(origin, value, &value["initial_state"]);
        } else if members(value).any(|(_, it)| it.get("info").is_some()) {
            // The REST API's list, expanded.
            return members(value)
                .all(|(_, it)| self.add_info(origin, &it["info"], &it["status"]["connector"]["state"]));
        } else {
            return self.add_settings(origin, Settings::of(origin, value, &[]), "");
        }
        true
    }

    fn add_info(&mut self, origin: &str, info: &Value, state: &Value) -> bool {
        let mut settings = Settings::of(origin, &info["config"], &[]);
        if let [name] = items(&info["name"]) {
            settings.insert(origin, "name", name.clone());
        }
        settings.has("connector.class") && self.add_settings(origin, settings, &text(state))
    }

    fn add_java(&mut self, origin: &str, source: &str) -> bool {
        const LITERAL: &str = r#""((?:[^"\\\n]|\\.)*)""#;
        let keep_literal = |found: &regex_lite::Captures<'_>| match found[0].starts_with('"') {
            true => found[0].to_owned(),
            false => found[0].replace(|it| it != '\n', ""),
        };
        let code = regex(&format!(r"{LITERAL}|//.*|(?s:/\*.*?\*/)")).replace_all(source, keep_literal);
        let mut settings = Settings::default();
        let call = format!(
            r"\.(?:setProperty|put)\s*\(\s*(?:{LITERAL}|([\w.]+))\s*,\s*(?:{LITERAL}\s*\)|(\d+|true|false)\s*\))?"
        );
        for call in regex(&call).captures_iter(&code) {
            let group = |number| call.get(number).and_then(|it| properties::unescape(it.as_str()));
            let line = code[..call.get(0).map_or(0, |it| it.start())].matches('\n').count() + 1;
            // What only Java can work out is treated like a config provider's placeholder.
            let value = group(3).or(group(4)).unwrap_or("${java:expression}".to_owned());
            let key = group(1).unwrap_or_else(|| format!("${{java:{}}}", group(2).unwrap_or_default()));
            settings.insert(&format!("{origin}:{line}"), &key, value);
        }
        let archives = regex(&format!(r"addJar\w*\s*\([^;]*?{LITERAL}"));
        let artifacts = archives.captures_iter(&code).filter_map(|it| properties::unescape(&it[1])).collect();
        let is_whole = settings.has("connector.class");
        let connector = Connector { origin: origin.to_owned(), settings, state: String::new() };
        self.hazelcast.push(HazelcastJob { connector, artifacts });
        is_whole
    }
}

//! The name that routers give a record's topic, from which a sink makes its index and its ids.

use regex_lite::Regex;
use serde_json::{Value, json};

/// While every router applies to all records and can be worked out beforehand, none needs a step.
#[derive(Default)]
pub struct Naming {
    /// For each listed topic, a template of its name. With a pattern there is one, for any topic.
    names: Vec<(Option<String>, String)>,
    /// The routers so far as steps, in case a later one cannot be worked out.
    pending: Vec<Value>,
    is_in_route: bool,
    is_changed: bool,
}

impl Naming {
    pub fn new(topics: &[String]) -> Self {
        let mut names: Vec<_> = topics.iter().map(|topic| (Some(topic.clone()), topic.clone())).collect();
        names.extend(topics.is_empty().then(|| (None, "{topic}".to_owned())));
        Self { names, ..Self::default() }
    }

    pub fn is_changed(&self) -> bool {
        self.is_changed
    }

    /// The path that holds the name from here on.
    pub fn place(&mut self, steps: &mut Vec<Value>) -> &'static str {
        if self.is_changed {
            self.move_to_route(steps);
        }
        if self.is_in_route { "$route" } else { "$topic" }
    }

    fn move_to_route(&mut self, steps: &mut Vec<Value>) {
        if !std::mem::replace(&mut self.is_in_route, true) {
            steps.push(json!({"route": "{topic}"}));
            steps.append(&mut self.pending);
            self.names = vec![(None, "{field:$route}".to_owned())];
        }
    }

    pub fn replace(&mut self, whole: &Regex, first: &Regex, with: &str, when: &Value, steps: &mut Vec<Value>) {
        let step = json!({"replace": {"field": "$route", "pattern": whole.as_str(), "with": with}, "when": when});
        let rename = |name: &str| match whole.is_match(name) {
            _ if name.contains('{') => None,
            true => Some(first.replace(name, with).into_owned()),
            false => Some(name.to_owned()),
        };
        self.route(step, rename, steps);
    }

    /// `template` has `${topic}` for the name so far.
    pub fn fill(&mut self, template: &str, when: &Value, steps: &mut Vec<Value>) {
        let step = json!({"route": template.replace("${topic}", "{field:$route}"), "when": when});
        self.route(step, |name| Some(template.replace("${topic}", name)), steps);
    }

    fn route(&mut self, step: Value, rename: impl Fn(&str) -> Option<String>, steps: &mut Vec<Value>) {
        self.is_changed = true;
        let renamed = self.names.iter().map(|(topic, name)| Some((topic.clone(), rename(name)?)));
        match renamed.collect::<Option<Vec<_>>>().filter(|_| !self.is_in_route && step["when"].is_null()) {
            Some(names) => {
                self.names = names;
                self.pending.push(step);
            }
            None => {
                self.move_to_route(steps);
                steps.push(step);
            }
        }
    }

    pub fn is_in_route(&self) -> bool {
        self.is_in_route
    }

    pub fn names(&self) -> &[(Option<String>, String)] {
        &self.names
    }
}

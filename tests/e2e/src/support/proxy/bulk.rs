//! Requests and replies of the bulk API.

use std::borrow::Cow;

use serde_json::{Value, json};

use super::wire::Reply;

#[derive(Clone, Copy)]
pub struct Action<'a> {
    line: &'a str,
    /// A delete has none.
    document: Option<&'a str>,
}

impl Action<'_> {
    /// `index`, `create`, `update` or `delete`.
    fn kind(&self) -> &str {
        self.line.split('"').nth(1).unwrap_or_default()
    }

    /// What makes two writes the same: the document, or the id that a delete names.
    pub fn identity(&self) -> Cow<'_, [u8]> {
        let Some(document) = self.document else {
            let line: Value = serde_json::from_str(self.line).unwrap();
            return line["delete"]["_id"].as_str().unwrap().as_bytes().to_vec().into();
        };
        document.as_bytes().into()
    }
}

pub fn actions(body: &[u8]) -> Vec<Action<'_>> {
    let mut lines = str::from_utf8(body).expect("a bulk request is UTF-8").split('\n').filter(|line| !line.is_empty());
    let mut actions = Vec::new();
    while let Some(line) = lines.next() {
        let mut action = Action { line, document: None };
        if action.kind() != "delete" {
            action.document = Some(lines.next().expect("a document follows its action"));
        }
        actions.push(action);
    }
    actions
}

pub fn body(actions: &[Action]) -> Vec<u8> {
    let mut body = Vec::new();
    for line in actions.iter().flat_map(|action| [Some(action.line), action.document]).flatten() {
        body.extend_from_slice(line.as_bytes());
        body.push(b'\n');
    }
    body
}

pub fn without_versions(request: &[u8]) -> Vec<u8> {
    let strip = |action: Action| {
        let mut line: Value = serde_json::from_str(action.line).unwrap();
        line[action.kind()].as_object_mut().unwrap().retain(|name, _| !name.starts_with("version"));
        body(&[Action { line: &line.to_string(), ..action }])
    };
    actions(request).into_iter().flat_map(strip).collect()
}

pub fn accepted(actions: &[Action]) -> Reply {
    let items: Vec<_> = actions.iter().map(|action| format!(r#"{{"{}":{{"status":201}}}}"#, action.kind())).collect();
    Reply::json(200, format!(r#"{{"errors":false,"items":[{}]}}"#, items.join(",")))
}

/// Puts `failure` in the place of every `every`th action, around the items of `others`.
pub fn with_failures(others: Reply, actions: &[Action], every: usize, failure: &Value) -> Reply {
    if others.status != 200 {
        return others;
    }
    let others: Value = serde_json::from_slice(&others.body).unwrap();
    let mut others = others["items"].as_array().into_iter().flatten().cloned();
    let item = |(place, action): (usize, &Action)| match place % every {
        0 => json!({action.kind(): failure}),
        _ => others.next().expect("the server answers for every item"),
    };
    let items: Vec<_> = actions.iter().enumerate().map(item).collect();
    Reply::json(200, json!({"errors": true, "items": items}).to_string())
}

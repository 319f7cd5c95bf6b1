//! Lucille's stages and conditions, as steps.

use serde_json::{Value, json};

use crate::draft::Draft;
use crate::java::{self, path, regex};
use crate::keys::Fate::Only;
use crate::keys::Table;
use crate::settings::{Settings, items, members, text};

type Translate = fn(&mut Stage<'_>) -> Result<(), String>;

/// Each class, what the manual says that it becomes, and the function that does that.
pub const STAGES: [(&str, &str, Translate); 12] = [
    ("RenameFields", "`rename`", |it| move_fields(it, "rename")),
    ("CopyFields", "`copy`", |it| move_fields(it, "copy")),
    ("SetStaticValues", "`set`", set_static_values),
    ("DeleteFields", "`remove`", |it| it.push(json!({"remove": it.paths("fields")}))),
    ("DropDocument", "`drop`", |it| it.push(json!({"drop": {}}))),
    ("TrimWhitespace", "`trim`", |it| it.push(json!({"trim": it.paths("fields")}))),
    ("SplitFieldValues", "`split`", split),
    ("Concatenate", "`compose`. A record that lacks one of its fields is a bad record", concatenate),
    ("ReplacePatterns", "`replace`", replace_patterns),
    ("ParseDate", "`date`. A date that cannot be read makes a bad record", parse_date),
    ("ParseJson", "`parseJson`, and `copy` for paths of plain names or `jq` for all fields", parse_json),
    ("ChunkText", "`chunk`, if accepted: it cuts at other places. `EmitNestedChildren` is part of it", chunk),
];

const DIFFERENT: &str = "no step does this";

pub const OPTIONS: Table = &[
    ("updateMode update_mode", Only("overwrite", "of the other modes, only skip is imported, for moves and constants")),
    (
        "applyToChildren isNested skipDocument sourceIsBase64 ignoreCase multiline dotall literal",
        Only("false", DIFFERENT),
    ),
    ("percentage", Only("1.0", "every document that meets the conditions is dropped")),
];

pub struct Stage<'a> {
    draft: &'a mut Draft,
    options: Settings,
    /// What must all hold.
    conditions: Vec<Value>,
    later: &'a [Value],
}

fn class(stage: &Value) -> String {
    text(&stage["class"]).trim_start_matches("com.kmwllc.lucille.stage.").to_owned()
}

pub fn translate(draft: &mut Draft, origin: &str, stages: &[Value]) {
    for (position, stage) in stages.iter().enumerate() {
        let label = format!("stages.{position}");
        let whole = ["fieldMapping", "staticValues", "jsonFieldPaths"].map(|name| format!("{label}.{name}"));
        let all = Settings::of(origin, &json!({&label: stage}), &whole.each_ref().map(String::as_str));
        let options = all.under(&format!("{label}."));
        options.only(|key| key == "name" || key == "class").mark_read();
        let follows_chunks = stages[..position].iter().any(|earlier| class(earlier) == "ChunkText");
        if !draft.flag(&options, "enabled", true) || follows_chunks && class(stage) == "EmitNestedChildren" {
            continue;
        }
        let Some((_, _, translate)) = STAGES.iter().find(|(name, ..)| *name == class(stage)) else {
            let why = format!("{} has no equal, so it is left out; add a jq or custom step for it", class(stage));
            draft.differs(label.as_str(), why);
            continue;
        };
        let translated = conditions(draft, &options).and_then(|conditions| {
            translate(&mut Stage { draft, options: options.clone(), conditions, later: &stages[position + 1..] })
        });
        match translated {
            Ok(()) => draft.settle(&options, OPTIONS),
            Err(why) => draft.refuse(label.as_str(), why),
        }
    }
}

fn conditions(draft: &mut Draft, options: &Settings) -> Result<Vec<Value>, String> {
    // For each condition, the tests of which all must hold, or else those of which one must.
    let mut groups = Vec::new();
    for condition in items(options.value("conditions")) {
        if members(condition).any(|(key, _)| !["fields", "values", "operator"].contains(&key.as_str())) {
            return Err("a condition may have only fields, values and operator; write the values in it".to_owned());
        }
        let must = match text(&condition["operator"]).to_lowercase().as_str() {
            "" | "must" => true,
            "must_not" => false,
            _ => return Err("a condition's operator is must or must_not".to_owned()),
        };
        let test = |field: &Value| match condition.get("values") {
            Some(values) => json!({"field": path(&text(field)), "in": values, "not": (!must).then_some(true)}),
            None => json!({"field": path(&text(field)), "exists": must}),
        };
        let tests: Vec<_> = items(&condition["fields"]).iter().map(test).collect();
        groups.push((tests.len() > 1 && !(must && condition.get("values").is_some()), tests));
    }
    let any = |tests: Vec<Value>| if let [only] = &tests[..] { only.clone() } else { json!({"any": tests}) };
    if draft.choice(options, "conditionPolicy", &["all", "any"]) == "all" || groups.len() < 2 {
        return Ok(groups.into_iter().flat_map(|(all, tests)| if all { tests } else { vec![any(tests)] }).collect());
    }
    if groups.iter().any(|(all, _)| *all) {
        return Err("under conditionPolicy any, give each of these conditions one field".to_owned());
    }
    Ok(vec![any(groups.into_iter().flat_map(|(_, tests)| tests).collect())])
}

/// The paths that a step writes or removes.
fn changed_by(step: &Value) -> Vec<String> {
    let of_action = |(name, it): (&String, &Value)| match name.as_str() {
        "when" | "jq" => Vec::new(),
        "rename" => members(it).flat_map(|(from, to)| [from.clone(), text(to)]).collect(),
        "copy" => members(it).map(|(_, to)| text(to)).collect(),
        "set" => members(it).map(|(to, _)| to.clone()).collect(),
        "remove" => items(it).iter().map(text).collect(),
        _ => vec![text(if it["to"].is_null() { &it["field"] } else { &it["to"] })],
    };
    members(step).flat_map(of_action).collect()
}

impl Stage<'_> {
    fn push(&mut self, step: Value) -> Result<(), String> {
        self.push_all(vec![step])
    }

    /// Lucille tests a stage's conditions once, and each step tests them anew.
    fn push_all(&mut self, steps: Vec<Value>) -> Result<(), String> {
        let tested = json!(self.conditions).to_string();
        let is_tested = |path: &String| tested.contains(&format!("\"field\":{}", json!(path)));
        if steps.iter().rev().skip(1).any(|step| changed_by(step).iter().any(is_tested)) {
            return Err("it takes several steps, which change what its conditions test; split the stage".to_owned());
        }
        for mut step in steps {
            let own = Some(step["when"].take()).filter(|when| !when.is_null());
            step["when"] = match &self.conditions.iter().cloned().chain(own).collect::<Vec<_>>()[..] {
                [] => Value::Null,
                [only] => only.clone(),
                all => json!({"all": all}),
            };
            self.draft.step(step);
        }
        Ok(())
    }

    fn texts(&self, option: &str) -> Vec<String> {
        items(self.options.value(option)).iter().map(text).collect()
    }

    fn paths(&self, option: &str) -> Vec<String> {
        self.texts(option).iter().map(|name| path(name)).collect()
    }

    fn needs(&self, option: &str) -> Result<String, String> {
        self.texts(option).pop().ok_or(format!("add its {option}"))
    }

    fn sources_and_targets(&self) -> Result<Vec<(String, String)>, String> {
        let (sources, targets) = (self.paths("source"), self.paths("dest"));
        if sources.is_empty() || sources.len() != targets.len() {
            return Err("give it one dest for each source".to_owned());
        }
        Ok(sources.into_iter().zip(targets).collect())
    }

    /// The condition under which `target` is written.
    fn unless_skipped(&self, target: &str) -> Value {
        let skips =
            self.options.iter().find(|(key, it)| *key == "updateMode" && it.text().eq_ignore_ascii_case("skip"));
        skips.inspect(|(_, it)| it.mark_read()).map(|_| json!({"field": target, "exists": false})).into()
    }
}

fn move_fields(it: &mut Stage<'_>, step: &str) -> Result<(), String> {
    let mut steps: Vec<Value> = Vec::new();
    for (from, targets) in members(it.options.value("fieldMapping")) {
        for to in items(targets).iter().map(|to| path(&text(to))) {
            let (from, when) = (path(from), it.unless_skipped(&to));
            let is_skipped = !when.is_null();
            match steps.last_mut().filter(|last| !is_skipped && last[step].get(&from).is_none()) {
                Some(last) => last[step][&from] = to.into(),
                None => steps.push(json!({step: {&from: to}, "when": when})),
            }
            steps.extend((is_skipped && step == "rename").then(|| json!({"remove": [from]})));
        }
    }
    it.push_all(steps)
}

fn set_static_values(it: &mut Stage<'_>) -> Result<(), String> {
    let values = members(it.options.value("staticValues")).map(|(name, value)| (path(name), value.clone()));
    if it.unless_skipped("").is_null() {
        return it.push(json!({"set": serde_json::Map::from_iter(values)}));
    }
    it.push_all(values.map(|(to, value)| json!({"set": {&to: value}, "when": it.unless_skipped(&to)})).collect())
}

fn split(it: &mut Stage<'_>) -> Result<(), String> {
    let (field, to) = (path(&it.needs("inputField")?), path(&it.needs("outputField")?));
    let pattern = it.needs("delimiter")?;
    let trims = it.draft.flag(&it.options, "trimWhitespace", false);
    it.draft.note("where a text ends in the delimiter of SplitFieldValues, the list keeps its empty last items");
    let split = json!({"split": {"field": field, "pattern": pattern, "to": to}});
    it.push_all([split].into_iter().chain(trims.then(|| json!({"trim": [to]}))).collect())
}

fn concatenate(it: &mut Stage<'_>) -> Result<(), String> {
    let field = |found: &regex_lite::Captures<'_>| format!("{{field:{}}}", path(&found[1]));
    let template = regex(r"\{([^{}]+)\}").replace_all(&it.needs("formatString")?, field).into_owned();
    it.draft.note("a record in which a field of Concatenate is missing or a list is a bad record; Lucille went on");
    it.push(json!({"compose": {path(&it.needs("dest")?): template}}))
}

fn replace_patterns(it: &mut Stage<'_>) -> Result<(), String> {
    let with = java::replacement(&it.needs("replacement")?);
    let mut steps = Vec::new();
    for (source, target) in it.sources_and_targets()? {
        for (position, pattern) in it.texts("regex").into_iter().enumerate() {
            let field = if position == 0 { &source } else { &target };
            let to = (*field != target).then_some(&target);
            steps.push(json!({"replace": {"field": field, "pattern": pattern, "with": with, "to": to}}));
        }
    }
    it.push_all(steps)
}

fn parse_date(it: &mut Stage<'_>) -> Result<(), String> {
    let formats = it.texts("formatStrs").iter().map(|it| java::date_readers(it)).collect::<Result<Vec<_>, _>>()?;
    let (from, zone) = (formats.concat(), it.options.text("timeZoneId"));
    let step = |(field, to)| json!({"date": {"field": field, "to": to, "from": from, "timeZone": zone}});
    it.draft.note("a date that ParseDate cannot read makes a bad record, where Lucille left it out");
    it.push_all(it.sources_and_targets()?.into_iter().map(step).collect())
}

fn parse_json(it: &mut Stage<'_>) -> Result<(), String> {
    const SCRATCH: &str = "_parsed";
    let source = path(&it.needs("src")?);
    let mut steps = vec![json!({"parseJson": {"field": source, "to": SCRATCH}})];
    for (name, json_path) in members(it.options.value("jsonFieldPaths")) {
        let json_path = text(json_path);
        let found =
            regex(r"^\$((?:\.[\w-]+)*)$").captures(&json_path).ok_or("a path must be plain names, as in $.a.b")?;
        steps.push(json!({"copy": {format!("{SCRATCH}{}", &found[1]): path(name)}}));
    }
    if steps.len() == 1 {
        steps.push(json!({"jq": format!(". + (.{SCRATCH} // {{}})")}));
    }
    steps.push(json!({"remove": [SCRATCH]}));
    it.push_all(steps)
}

fn chunk(it: &mut Stage<'_>) -> Result<(), String> {
    let emits = it.later.iter().find(|stage| class(stage) == "EmitNestedChildren");
    let emits = emits.ok_or("chunks are always documents of their own; add EmitNestedChildren after it")?;
    let by = match it.draft.choice(&it.options, "chunkingMethod", &["sentence", "paragraph", "fixed"]) {
        "fixed" => "character",
        unit => unit,
    };
    let [length, limit, merged, percent] = ["lengthToSplit", "characterLimit", "chunksToMerge", "overlapPercentage"]
        .map(|option| it.draft.number(&it.options, option).filter(|number| (1..1 << 24).contains(number)));
    let size = length.map(|length| length * merged.unwrap_or(1)).or(limit).unwrap_or(1000);
    it.draft.differs(
        "ChunkText",
        "chunks are cut by size, keep their parent's fields, and get the ids ID#1, ID#2 and so on; use a new index",
    );
    it.push(json!({"chunk": {
        "field": path(&it.needs("source")?),
        "to": path(&it.options.text("dest").unwrap_or("text".to_owned())),
        "by": by,
        "size": size,
        "overlap": percent.map(|percent| size * percent.min(50) / 100),
        "keepParent": (text(&emits["dropParent"]) != "true").then_some(true),
    }}))
}

//! Kafka's own transforms and predicates, as steps.

use regex_lite::Regex;
use serde_json::{Map, Value, json};

use super::naming::Naming;
use crate::draft::Draft;
use crate::java;
use crate::keys::Fate::NoEffect;
use crate::settings::Settings;

const PACKAGE: &str = "org.apache.kafka.connect.transforms.";

type Translate = fn(&mut Transform<'_>) -> Result<(), String>;

/// Each class, what the manual says that it becomes, and the function that does that.
pub const TRANSFORMS: [(&str, &str, Translate); 16] = [
    ("Cast", "`cast`. A number too large for its type does not wrap round", cast),
    ("DropHeaders", "`remove`, if a predicate looks at the header", drop_headers),
    ("ExtractField", "`rename` or `compose`", extract_field),
    ("Filter", "`drop`", filter),
    ("Flatten", "`flatten`, for values", flatten),
    ("HeaderFrom", "`copy` and `remove`", header_from),
    ("HoistField", "`rename`", hoist_field),
    ("InsertField", "`copy` and `set`", insert_field),
    ("InsertHeader", "`set`, if a predicate looks at the header", insert_header),
    ("MaskField", "`mask`, or `jq` for a number as the replacement", mask_field),
    ("RegexRouter", "The index's name, or `replace` on `$route`", regex_router),
    ("ReplaceField", "`remove`, `keep` and `rename`", replace_field),
    ("SetSchemaMetadata", "Nothing, since a document has no schema", set_schema_metadata),
    ("TimestampConverter", "`date`, except to `Time`", timestamp_converter),
    ("TimestampRouter", "`{date:...}` in the index's name", timestamp_router),
    ("ValueToKey", "`copy` to `$key`", value_to_key),
];

pub struct Chain {
    pub steps: Vec<Value>,
    pub naming: Naming,
    /// Whether ids or routing come from keys. If not, changes of the key are left out.
    pub uses_keys: bool,
    pub deletes: bool,
    /// Whether the record's own key still counts.
    pub reads_key: bool,
    /// The field in which steps see a value that is only text or bytes.
    pub wrapper: Option<&'static str>,
}

pub struct Transform<'a> {
    draft: &'a mut Draft,
    chain: &'a mut Chain,
    options: Settings,
    when: Value,
    on_key: bool,
    /// The classes of the transforms after it.
    later: &'a [String],
}

pub fn translate(draft: &mut Draft, settings: &Settings, chain: &mut Chain) {
    let aliases = settings.list("transforms");
    let class = |alias: &String| settings.text(&format!("transforms.{alias}.type")).unwrap_or_default();
    let classes: Vec<_> = aliases.iter().map(class).collect();
    settings.get("predicates");
    for (position, alias) in aliases.iter().enumerate() {
        let options = settings.under(&format!("transforms.{alias}."));
        let (name, side) = classes[position].split_once('$').unwrap_or((&classes[position], ""));
        let known = TRANSFORMS.iter().find(|(known, ..)| *known == name.strip_prefix(PACKAGE).unwrap_or(name));
        let (key, on_key) = (format!("transforms.{alias}.type"), side == "Key");
        let Some((_, _, translate)) = known else {
            options.mark_read();
            let advice = if name.ends_with("ExtractNewRecordState") { "the debezium step" } else { "steps" };
            draft
                .differs(key.as_str(), format!("it is not one of Kafka's own, so it is left out; add {advice} for it"));
            continue;
        };
        if on_key && !chain.uses_keys && !name.ends_with("HeaderFrom") {
            draft.apply(&options, &[("*", NoEffect("ids do not come from keys"))]);
            continue;
        }
        let translated = condition(draft, settings, &options, chain).and_then(|when| {
            let later = &classes[position + 1..];
            translate(&mut Transform { draft, chain, options: options.clone(), when, on_key, later })
        });
        if let Err(why) = translated {
            options.mark_read();
            draft.refuse(key.as_str(), why);
        }
        draft.settle(&options, &[("replace.null.with.default", NoEffect("null stays null"))]);
    }
    drop_unread_headers(&mut chain.steps);
}

fn condition(draft: &mut Draft, settings: &Settings, options: &Settings, chain: &mut Chain) -> Result<Value, String> {
    let Some(alias) = options.text("predicate") else { return Ok(Value::Null) };
    let predicate = settings.under(&format!("predicates.{alias}."));
    let option = |name| predicate.text(name).ok_or(format!("add predicates.{alias}.{name}"));
    let class = option("type")?;
    let mut when = match class.strip_prefix(&format!("{PACKAGE}predicates.")).unwrap_or(&class) {
        "TopicNameMatches" => match chain.naming.place(&mut chain.steps) {
            "$topic" => json!({"topic": option("pattern")?}),
            place => json!({"field": place, "matches": format!("^(?:{})$", option("pattern")?)}),
        },
        "HasHeaderKey" => json!({"header": option("name")?, "exists": true}),
        "RecordIsTombstone" => json!({"tombstone": true}),
        _ => {
            return Err(format!("the predicate {alias} is not one of Kafka's own; remove it, and write a when for it"));
        }
    };
    when["not"] = draft.flag(options, "negate", false).then_some(true).into();
    Ok(when)
}

/// An index takes no headers, so a change of one matters only to a later condition.
fn drop_unread_headers(steps: &mut Vec<Value>) {
    let mut later = String::new();
    for position in (0..steps.len()).rev() {
        let header = steps[position].as_object_mut().and_then(|step| step.remove("header"));
        match header {
            Some(name) if !later.contains(&format!("\"header\":{name}")) => _ = steps.remove(position),
            _ => later.push_str(&steps[position]["when"].to_string()),
        }
    }
}

impl Transform<'_> {
    fn step(&mut self, mut step: Value) {
        step["when"] = self.when.clone();
        self.chain.steps.push(step);
    }

    /// Leaves out a step that names no path.
    fn step_of(&mut self, name: &str, paths: impl Into<Value>) {
        let paths = paths.into();
        if paths != json!([]) && paths != json!({}) {
            self.step(json!({name: paths}));
        }
    }

    fn whole(&self) -> &'static str {
        if self.on_key { "$key" } else { "$value" }
    }

    fn path(&self, name: &str) -> String {
        format!("{}{}", if self.on_key { "$key." } else { "" }, java::path(name))
    }

    fn paths(&self, option: &str) -> Vec<String> {
        self.options.list(option).iter().map(|name| self.path(name)).collect()
    }

    fn needs(&mut self, option: &str) -> Result<String, String> {
        self.options.get(option).map(|it| self.draft.plain(it)).ok_or(format!("add its {option}"))
    }

    fn note_missing_fields(&mut self) {
        self.draft
            .note("where a record has no schema and lacks a transform's field, Connect adds null; a step adds none");
    }
}

fn cast(it: &mut Transform<'_>) -> Result<(), String> {
    let mut casts = Map::new();
    for item in it.needs("spec")?.split(',') {
        let (path, kind) = item.split_once(':').map_or((it.whole().into(), item), |(at, to)| (it.path(at.trim()), to));
        let kind = match kind.trim().to_lowercase().as_str() {
            "int8" | "int16" | "int32" | "int64" => "integer",
            "float32" | "float64" => "number",
            "boolean" => "boolean",
            "string" => "string",
            _ => return Err("its spec names a type that Cast does not have".to_owned()),
        };
        casts.insert(path, kind.into());
    }
    it.step_of("cast", casts);
    it.note_missing_fields();
    Ok(())
}

fn header_path(name: &str) -> String {
    format!("$headers.{}", java::path(name))
}

fn drop_headers(it: &mut Transform<'_>) -> Result<(), String> {
    for name in it.options.list("headers") {
        it.step(json!({"remove": [header_path(&name)], "header": name}));
    }
    Ok(())
}

fn insert_header(it: &mut Transform<'_>) -> Result<(), String> {
    let (name, value) = (it.needs("header")?, it.needs("value.literal")?);
    it.step(json!({"set": {header_path(&name): value}, "header": name}));
    Ok(())
}

fn header_from(it: &mut Transform<'_>) -> Result<(), String> {
    let fields = it.paths("fields");
    for (field, name) in fields.iter().zip(it.options.list("headers")) {
        it.step(json!({"copy": {field: header_path(&name)}, "header": name}));
    }
    if it.needs("operation")?.eq_ignore_ascii_case("move") && (!it.on_key || it.chain.uses_keys) {
        it.step_of("remove", fields);
    }
    Ok(())
}

fn extract_field(it: &mut Transform<'_>) -> Result<(), String> {
    let field = it.needs("field")?;
    let path = match it.draft.choice(&it.options, "field.syntax.version", &["V1", "V2"]) {
        "V1" => it.path(&field),
        _ => format!("{}.{}", it.whole(), field.replace('`', "\"")),
    };
    if !it.on_key {
        // Connect makes a tombstone of a record without the field.
        let missing = json!({"field": path, "exists": false});
        let when = if it.when.is_null() { missing } else { json!({"all": [missing, it.when]}) };
        it.chain.steps.push(json!({if it.chain.deletes { "delete" } else { "drop" }: {}, "when": when}));
    }
    if !it.on_key || it.later.iter().any(|class| class.ends_with("$Key")) {
        it.step(json!({"rename": {path: it.whole()}}));
        return Ok(());
    }
    // Unlike rename, compose makes a bad record of one that lacks the field.
    let source = java::path(&field);
    let of_value_to_key = [json!({"set": {"$key": {}}}), json!({"copy": {&source: path}})].map(|mut step| {
        step["when"] = it.when.clone();
        step
    });
    let is_from_value = it.chain.steps.ends_with(&of_value_to_key);
    if is_from_value {
        it.chain.steps.truncate(it.chain.steps.len() - of_value_to_key.len());
    }
    it.step(json!({"compose": {"$key": format!("{{field:{}}}", if is_from_value { source } else { path })}}));
    Ok(())
}

fn filter(it: &mut Transform<'_>) -> Result<(), String> {
    it.step(json!({"drop": {}}));
    Ok(())
}

fn flatten(it: &mut Transform<'_>) -> Result<(), String> {
    if it.on_key {
        return Err("only a value can be flattened; take the id from the key with ExtractField$Key".to_owned());
    }
    it.step(json!({"flatten": {"separator": it.options.text("delimiter")}}));
    Ok(())
}

fn hoist_field(it: &mut Transform<'_>) -> Result<(), String> {
    let field = it.needs("field")?;
    let wrapper = if it.on_key { None } else { it.chain.wrapper.take() };
    let (from, to) = (wrapper.unwrap_or(it.whole()), it.path(&field));
    if from != to {
        it.step(json!({"rename": {from: to}}));
    }
    it.draft.note("Connect's HoistField makes a document of a tombstone; here it stays a tombstone");
    Ok(())
}

fn insert_field(it: &mut Transform<'_>) -> Result<(), String> {
    let target = |it: &Transform<'_>, what: &str| {
        it.options.text(&format!("{what}.field")).map(|name| it.path(name.trim_end_matches(['!', '?'])))
    };
    let mut copies = Map::new();
    for what in ["topic", "partition", "offset", "timestamp"] {
        if let Some(path) = target(it, what) {
            let from = if what == "topic" { it.chain.naming.place(&mut it.chain.steps) } else { &format!("${what}") };
            copies.insert(from.to_owned(), path.into());
        }
    }
    it.step_of("copy", copies);
    if let Some(path) = target(it, "static") {
        let value = it.needs("static.value")?;
        it.step(json!({"set": {path: value}}));
    }
    Ok(())
}

fn mask_field(it: &mut Transform<'_>) -> Result<(), String> {
    let replacement = it.options.text("replacement");
    match replacement.as_ref().and_then(|text| text.parse::<serde_json::Number>().ok()).filter(|_| !it.on_key) {
        // The replacement takes the type of what it replaces.
        Some(number) => {
            let text = Value::from(replacement);
            let mask = format!(r#"if type == "number" then {number} elif . == null then . else {text} end"#);
            let masks = it.options.list("fields").into_iter().map(|name| format!(".[{}] |= ({mask})", json!(name)));
            it.step(json!({"jq": masks.collect::<Vec<_>>().join(" | ")}));
        }
        None => {
            it.step(json!({"mask": {"fields": it.paths("fields"), "with": replacement}}));
            it.note_missing_fields();
        }
    }
    Ok(())
}

fn regex_router(it: &mut Transform<'_>) -> Result<(), String> {
    let (pattern, with) = (it.needs("regex")?, java::replacement(&it.needs("replacement")?));
    let compile = |pattern: &str| Regex::new(pattern).map_err(|fault| format!("rewrite its regex: {fault}"));
    let (whole, first) = (compile(&format!("^(?:{pattern})$"))?, compile(&pattern)?);
    it.chain.naming.replace(&whole, &first, &with, &it.when, &mut it.chain.steps);
    Ok(())
}

fn timestamp_router(it: &mut Transform<'_>) -> Result<(), String> {
    let date = java::date_writer(&it.options.text("timestamp.format").unwrap_or("yyyyMMdd".to_owned()))?;
    let template = it.options.text("topic.format").unwrap_or("${topic}-${timestamp}".to_owned());
    let template = template.replace("${timestamp}", &format!("{{date:{date}}}"));
    it.chain.naming.fill(&template, &it.when, &mut it.chain.steps);
    Ok(())
}

fn replace_field(it: &mut Transform<'_>) -> Result<(), String> {
    it.step_of("remove", [it.paths("exclude"), it.paths("blacklist")].concat());
    it.step_of("keep", [it.paths("include"), it.paths("whitelist")].concat());
    let mut renames = Map::new();
    for pair in it.options.list("renames") {
        let (from, to) = pair.split_once(':').ok_or("write each of its renames as old:new")?;
        renames.insert(it.path(from), it.path(to).into());
    }
    it.step_of("rename", renames);
    Ok(())
}

fn set_schema_metadata(it: &mut Transform<'_>) -> Result<(), String> {
    it.draft.apply(&it.options, &[("schema.name schema.version", NoEffect("a document has no schema"))]);
    Ok(())
}

fn timestamp_converter(it: &mut Transform<'_>) -> Result<(), String> {
    let field = it.options.text("field").map_or(it.whole().to_owned(), |name| it.path(&name));
    let pattern = it.options.text("format");
    let precisions = ["milliseconds", "seconds", "microseconds", "nanoseconds"];
    let unix = match it.draft.choice(&it.options, "unix.precision", &precisions) {
        "seconds" => "unixSeconds",
        "microseconds" => "unixMicros",
        "nanoseconds" => "unixNanos",
        _ => "unixMillis",
    };
    let mut from = pattern.as_deref().map(java::date_readers).transpose()?.unwrap_or_default();
    from.push(unix.to_owned());
    let format = match it.needs("target.type")?.to_lowercase().as_str() {
        "string" => {
            // A count could also pass for a format of digits.
            from.rotate_right(1);
            java::date_writer(&pattern.ok_or("add its format")?)?
        }
        "unix" => unix.to_owned(),
        "timestamp" => "unixMillis".to_owned(),
        "date" => "unixDays".to_owned(),
        _ => return Err("its target.type must be string, unix, Timestamp or Date".to_owned()),
    };
    it.step(json!({"date": {"field": field, "from": from, "format": format}}));
    it.note_missing_fields();
    Ok(())
}

fn value_to_key(it: &mut Transform<'_>) -> Result<(), String> {
    let fields = it.paths("fields");
    if it.chain.uses_keys {
        it.chain.reads_key &= !it.when.is_null();
        it.step(json!({"set": {"$key": {}}}));
        it.step_of("copy", Map::from_iter(fields.iter().map(|path| (path.clone(), format!("$key.{path}").into()))));
    }
    Ok(())
}

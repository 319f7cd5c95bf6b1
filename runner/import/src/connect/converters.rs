//! A sink's converters, as formats.

use serde_json::json;

use crate::draft::Draft;
use crate::java::simple_name;
use crate::keys::Fate::{Becomes, NoEffect, Only};
use crate::keys::{TUNING, Table};
use crate::settings::Settings;

pub const FORMATS: [(&str, &str); 6] = [
    ("JsonConverter", "connectJson"),
    ("StringConverter", "string"),
    ("ByteArrayConverter", "bytes"),
    ("AvroConverter", "avro"),
    ("ProtobufConverter", "protobuf"),
    ("JsonSchemaConverter", "jsonSchema"),
];

pub const KEYS: Table = &[
    ("schemas.enable schema.enable", Becomes("`connectJson`, or `json` if `schemas.enable` is false")),
    ("schema.registry.url", Becomes("`schemaRegistry.url`")),
    (
        "basic.auth.* schema.registry.basic.auth.* bearer.auth.token bearer.auth.credentials.source",
        Becomes("`schemaRegistry.auth`"),
    ),
    ("schema.registry.ssl.*", Becomes("`schemaRegistry.tls`")),
    ("encoding converter.encoding", Only("UTF-8", "text is read as UTF-8")),
    ("replace.null.with.default", Only("false", "null stays null")),
    ("schemas.cache.* max.schemas.per.subject", TUNING),
    (
        "decimal.format auto.register.schemas use.latest.version latest.compatibility.strict normalize.schemas \
         key.subject.name.strategy value.subject.name.strategy connect.meta.data enhanced.avro.schema.support",
        NoEffect("each record is read with the schema that it was written with"),
    ),
];

/// The settings that hold the converter of `side`. A connector that names one inherits no option from the worker.
pub fn owner<'a>(side: &str, connector: &'a Settings, worker: &'a Settings) -> &'a Settings {
    if connector.get(&format!("{side}.converter")).is_some() { connector } else { worker }
}

/// Sets the format of `side`, which is `key` or `value`, and returns it.
pub fn format(draft: &mut Draft, side: &str, connector: &Settings, worker: &Settings) -> &'static str {
    let key = format!("{side}.converter");
    let settings = owner(side, connector, worker);
    let Some(class) = settings.get(&key) else {
        draft.refuse(key.as_str(), format!("add the worker's file, or --set {key}=CLASS"));
        return "json";
    };
    let options = settings.under(&format!("{key}."));
    let name = class.text();
    let is_known = |(converter, _): &(&str, &str)| *converter == simple_name(&name) && !name.contains("apicurio");
    let format = match FORMATS.into_iter().find(is_known).map(|(_, format)| format) {
        Some("connectJson") if !draft.flag(&options, "schemas.enable", true) => "json",
        Some(format) => format,
        None => {
            draft.refuse(class, "no format reads what this class reads; write a custom format (docs/extending.md)");
            return "json";
        }
    };
    if matches!(format, "avro" | "protobuf" | "jsonSchema") {
        registry(draft, &key, &options);
    }
    if format != if side == "key" { "string" } else { "json" } {
        draft.set(&format!("source.kafka.{side}Format"), format);
    }
    draft.settle(&options, KEYS);
    format
}

fn registry(draft: &mut Draft, converter: &str, options: &Settings) {
    let earlier = draft.field("schemaRegistry.url").take();
    if !options.has("schema.registry.url") {
        return draft.refuse(converter, format!("add {converter}.schema.registry.url"));
    }
    draft.server("schemaRegistry", options, "schema.registry.url");
    if !earlier.is_null() && earlier != draft.spec["schemaRegistry"]["url"] {
        draft.refuse(converter, "keys and values must have the same registry");
    }
    draft.tls("schemaRegistry", &options.under("schema.registry.ssl."));
    let source = draft.choice(options, "basic.auth.credentials.source", &["URL", "USER_INFO", "SASL_INHERIT"]);
    let user_info = options.get("basic.auth.user.info").or(options.get("schema.registry.basic.auth.user.info"));
    if source == "SASL_INHERIT" {
        let sasl = &draft.spec["kafka"]["sasl"];
        let basic = json!({"username": sasl["username"], "password": sasl["password"]});
        draft.set("schemaRegistry.auth.basic", basic);
    } else if let Some(pair) = user_info.filter(|_| source == "USER_INFO") {
        for (part, side) in [("username", "before"), ("password", "after")] {
            let secret = draft.new_secret(&format!("registry-{part}"), format!("what is {side} the : in {}", pair.key));
            draft.set(&format!("schemaRegistry.auth.basic.{part}"), secret);
        }
    } else if let Some(token) = options.get("bearer.auth.token") {
        let token = draft.secret(token);
        draft.set("schemaRegistry.auth.bearer", token);
    }
}

//! Reads the server's answers, and tells a fault of the document from a fault of the destination.
//!
//! The error's type decides, not its status: a closed index is a 400 too. Only errors known to be
//! about the document are blamed on it. Anything else is retried, which can stall but never loses.

use std::sync::Arc;

use serde::Deserialize;
use serde_json::Value;
use serde_json::value::RawValue;
use weirgate_crds::report::{Reason, Stall};
use weirgate_engine::{Outcome, RecordError, Stage};

use super::Mode;
use crate::http::{Reply, excerpt, reason_for};

const PARSE_FAILURES: &[&str] = &[
    "document_parsing_exception",
    "json_parse_exception",
    "mapper_parsing_exception",
    "not_x_content_exception",
    "stream_constraints_exception",
    "strict_dynamic_mapping_exception",
    "x_content_parse_exception",
];

/// `illegal_argument_exception` serves for everything. These phrases make it the document's.
const ILLEGAL_DOCUMENT: &[&str] = &[
    "Limit of mapping depth",
    "Limit of nested fields",
    "Limit of total fields",
    "can't merge a non",
    "cannot be changed from type",
    "contains at least one immense term",
    "data stream timestamp field",
    "field name cannot",
    "is too large, must be <=",
    "mapper [",
    "object field starting or ending with",
    "the document timestamp [",
];

/// OpenSearch does not say that an error came from an ingest processor. These are the processors' words.
const PROCESSOR_REFUSALS: &[&str] = &[
    "Provided Grok expressions do not match",
    "] already exists",
    "] doesn't exist",
    "] is null, cannot",
    "] not present as part of path",
    "] of type [",
    "cannot be cast to",
    "does not contain value_split",
    "is not an IP string literal",
    "unable to convert [",
    "unable to parse date [",
    "Unrecognized token",
    "Unexpected character",
    "Unexpected end-of-input",
];

/// And these make it the index's, with a reason that is safe to show.
const ILLEGAL_TARGET: &[&str] =
    &["are allowed in data streams", "no matching index template", "no write index is defined", "pipeline with id ["];

#[derive(Deserialize)]
struct BulkReply<'a> {
    #[serde(borrow)]
    items: Vec<Item<'a>>,
}

#[derive(Deserialize)]
#[serde(rename_all = "lowercase")]
enum Item<'a> {
    #[serde(borrow, rename = "index", alias = "create", alias = "update")]
    Put(ItemResult<'a>),
    #[serde(borrow)]
    Delete(ItemResult<'a>),
}

#[derive(Deserialize)]
struct ItemResult<'a> {
    status: u16,
    #[serde(borrow)]
    error: Option<&'a RawValue>,
}

/// Gives each undecided document its item's outcome, or says what is wrong with the reply.
pub fn fill_in(outcomes: &mut [Option<Outcome>], body: &[u8], mode: Mode) -> Result<(), String> {
    let sent = outcomes.iter().filter(|outcome| outcome.is_none()).count();
    if count_plain_successes(body) == Some(sent) {
        outcomes.iter_mut().for_each(|outcome| _ = outcome.get_or_insert(Outcome::Written));
        return Ok(());
    }
    let Ok(BulkReply { items }) = serde_json::from_slice(body) else {
        return Err("answered with something other than a bulk reply; check the url, and any proxy in between".into());
    };
    if items.len() != sent {
        return Err(format!("answered for {} of {sent} documents; check any proxy in between", items.len()));
    }
    for (slot, item) in outcomes.iter_mut().filter(|outcome| outcome.is_none()).zip(items) {
        *slot = Some(outcome(&item, mode));
    }
    Ok(())
}

/// The usual reply is known byte for byte, which spares parsing it. `None` for any other.
fn count_plain_successes(body: &[u8]) -> Option<usize> {
    let mut rest = body.strip_prefix(br#"{"errors":false,"items":["#)?;
    let mut count = 0;
    loop {
        let status = (rest.strip_prefix(br#"{"index":{"status":"#))
            .or_else(|| rest.strip_prefix(br#"{"create":{"status":"#))
            .or_else(|| rest.strip_prefix(br#"{"update":{"status":"#))?;
        count += 1;
        match status.strip_prefix(b"201}}").or_else(|| status.strip_prefix(b"200}}"))? {
            [b',', more @ ..] => rest = more,
            end => return (end == b"]}").then_some(count),
        }
    }
}

fn outcome(item: &Item<'_>, mode: Mode) -> Outcome {
    let (Item::Put(result) | Item::Delete(result)) = item;
    let is_absent = matches!(item, Item::Delete(_)) && result.status == 404;
    if result.error.is_none() && (is_absent || (200..300).contains(&result.status)) {
        return Outcome::Written;
    }
    let error = ServerError(result.error.and_then(|error| serde_json::from_str(error.get()).ok()).unwrap_or_default());
    match (error.kind(), mode) {
        ("version_conflict_engine_exception", Mode::Index) => Outcome::Conflict(error.current_version()),
        // An id in a data stream names one record, so an earlier attempt wrote it.
        ("version_conflict_engine_exception", Mode::Create { with_ids: true }) => Outcome::Written,
        ("version_conflict_engine_exception", Mode::Create { .. }) => Outcome::Bad(error.blame_record().into()),
        // Only a versioned delete makes a missing index, and without one there is no document.
        ("index_not_found_exception", Mode::Upsert) if is_absent => Outcome::Written,
        _ if result.status != 429 && error.is_documents_fault() => Outcome::Bad(error.blame_record().into()),
        _ => {
            let reason = error.reason_for_index().unwrap_or(match result.status {
                409 => Reason::VersionConflict,
                status => reason_for(status).0,
            });
            let advice = if reason == Reason::SinkError {
                "; if the record is at fault and from source.kafka, name it in onRecordError.records"
            } else {
                ""
            };
            let message =
                format!("the server turns it away with status {} ({}){advice}", result.status, error.describe());
            Outcome::Retry(Arc::new(Stall::new(reason, message)))
        }
    }
}

/// For a reply that failed as a whole.
pub fn stall(reply: &Reply) -> Stall {
    let error = ServerError::in_body(&reply.body);
    let stall = reply.stall(&error.describe());
    Stall { reason: error.reason_for_index().unwrap_or(stall.reason), ..stall }
}

/// The `error` member of a reply or an item. Null if there was none.
pub struct ServerError(Value);

impl ServerError {
    pub fn in_body(body: &[u8]) -> Self {
        Self(
            serde_json::from_slice::<Value>(body)
                .ok()
                .and_then(|mut body| body.get_mut("error").map(Value::take))
                .unwrap_or_default(),
        )
    }

    pub fn kind(&self) -> &str {
        let is_name =
            |kind: &&str| kind.len() < 80 && kind.bytes().all(|byte| byte.is_ascii_lowercase() || byte == b'_');
        self.0["type"].as_str().filter(is_name).unwrap_or_default()
    }

    /// The server knows no such path. Only then is the error plain text.
    pub fn is_unknown_path(&self) -> bool {
        self.0.is_string()
    }

    fn reason(&self) -> &str {
        self.0["reason"].as_str().unwrap_or_default()
    }

    fn says_any(&self, phrases: &[&str]) -> bool {
        self.kind() == "illegal_argument_exception" && phrases.iter().any(|phrase| self.reason().contains(phrase))
    }

    pub fn is_parse_failure(&self) -> bool {
        PARSE_FAILURES.contains(&self.kind())
    }

    fn failed_processor(&self) -> Option<&str> {
        self.0["header"]["processor_type"].as_str().or(self.0["processor_type"].as_str())
    }

    fn is_documents_fault(&self) -> bool {
        // A processor that asks another service fails with other types when that service is away.
        const REFUSALS: &[&str] = &["fail_processor_exception", "illegal_argument_exception", "script_exception"];
        let refused_by_processor =
            REFUSALS.contains(&self.kind()) && self.failed_processor().is_some_and(|name| name != "pipeline");
        self.is_parse_failure()
            || matches!(self.kind(), "fail_processor_exception" | "find_match")
            || self.says_any(PROCESSOR_REFUSALS)
            || self.says_any(ILLEGAL_DOCUMENT)
            || (refused_by_processor && !self.says_any(ILLEGAL_TARGET))
    }

    fn reason_for_index(&self) -> Option<Reason> {
        const KINDS: &[&str] = &[
            "cluster_block_exception",
            "index_closed_exception",
            "index_not_found_exception",
            "invalid_index_name_exception",
            "resource_not_found_exception",
            "routing_missing_exception",
            "unavailable_shards_exception",
            "validation_exception",
        ];
        (KINDS.contains(&self.kind()) || self.says_any(ILLEGAL_TARGET)).then_some(Reason::IndexUnavailable)
    }

    /// The type, and the reason only where it cannot quote a document.
    fn describe(&self) -> String {
        let kind = self.kind();
        match (kind, self.0["index"].as_str()) {
            ("index_closed_exception", Some(index)) => format!("{kind}: open the index {index}"),
            _ if self.is_unknown_path() => "no such path".to_owned(),
            ("routing_missing_exception", _) => format!("{kind}: set the sink's routing"),
            ("unavailable_shards_exception", _) => format!("{kind}: a primary shard is not active"),
            _ if kind == "security_exception" || self.reason_for_index().is_some() => {
                format!("{kind}: {}", self.reason())
            }
            _ => kind.to_owned(),
        }
    }

    fn current_version(&self) -> Option<i64> {
        between(self.reason().rsplit_once("version conflict, ")?.1, "current version [", "]")?.parse().ok()
    }

    pub fn blame_record(&self) -> RecordError {
        // What follows these words quotes the record.
        let safe = self.reason().split(" in document with id").next().unwrap_or_default();
        let field = between(safe, "failed to parse field [", "]")
            .or_else(|| between(safe, "object mapping for [", "]"))
            .or_else(|| between(safe, "dynamic introduction of [", "]"));
        let place = match (self.failed_processor(), field.filter(|field| field.len() <= 200)) {
            (Some(processor), _) => format!(" in the processor `{processor}`"),
            (None, Some(field)) => format!(" at the field `{field}`"),
            (None, None) => ILLEGAL_DOCUMENT
                .iter()
                .find(|phrase| phrase.starts_with("Limit") && safe.contains(**phrase))
                .map_or_else(String::new, |limit| format!(" ({limit})")),
        };
        let causes = std::iter::successors(Some(&self.0), |error| error.get("caused_by"));
        let detail = excerpt(&causes.filter_map(|error| error["reason"].as_str()).collect::<Vec<_>>().join(": "));
        RecordError {
            stage: Stage::Sink,
            summary: format!("the server refuses it with {}{place}", self.kind()),
            detail: Some(detail),
        }
    }
}

fn between<'a>(text: &'a str, before: &str, after: &str) -> Option<&'a str> {
    Some(text.split_once(before)?.1.split_once(after)?.0)
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn outcome_of(status: u16, kind: &str, reason: &str) -> Outcome {
        let body = json!({"items": [{"index": {"status": status, "error": {"type": kind, "reason": reason}}}]});
        let mut outcomes = [None];
        fill_in(&mut outcomes, body.to_string().as_bytes(), Mode::Index).unwrap();
        outcomes[0].take().unwrap()
    }

    #[test]
    fn only_a_known_fault_of_the_document_is_blamed_on_it() {
        for (kind, reason) in [
            ("index_closed_exception", "closed"),
            ("illegal_argument_exception", "pipeline with id [p] does not exist"),
            ("illegal_argument_exception", "something new"),
            ("never_seen_exception", ""),
        ] {
            assert!(matches!(outcome_of(400, kind, reason), Outcome::Retry(_)), "{kind}: {reason}");
        }
        assert!(matches!(outcome_of(400, "illegal_argument_exception", "Limit of total fields [1]"), Outcome::Bad(_)));
    }

    #[test]
    fn what_a_server_quotes_from_a_record_reaches_only_the_dead_letter() {
        let reason = "failed to parse field [age] of type [long] in document with id 'secret'. Preview: 'secret'";
        let Outcome::Bad(error) = outcome_of(400, "mapper_parsing_exception", reason) else { panic!() };
        assert_eq!(error.summary, "the server refuses it with mapper_parsing_exception at the field `age`");
        assert_eq!(error.detail.as_deref(), Some(reason));
        let Outcome::Retry(stall) = outcome_of(429, "es_rejected_execution_exception", "source[secret]") else {
            panic!()
        };
        assert!(!stall.message.contains("secret"));
    }

    #[test]
    fn a_conflict_is_not_success_and_names_the_version_to_beat() {
        let reason =
            "[current version [1]]: version conflict, current version [77] is higher than the one provided [5]";
        assert_eq!(outcome_of(409, "version_conflict_engine_exception", reason), Outcome::Conflict(Some(77)));
    }

    #[test]
    fn no_cut_or_short_reply_acknowledges_anything() {
        for last in [r#"{"delete":{"status":404}}"#, r#"{"index":{"status":200}}"#] {
            let whole = format!(r#"{{"errors":false,"items":[{{"index":{{"status":201}}}},{last}]}}"#);
            let whole = whole.as_bytes();
            assert!(fill_in(&mut [None, None], whole, Mode::Index).is_ok());
            assert!(fill_in(&mut [None, None, None], whole, Mode::Index).is_err());
            for length in 0..whole.len() {
                assert!(fill_in(&mut [None, None], &whole[..length], Mode::Index).is_err());
            }
        }
    }
}

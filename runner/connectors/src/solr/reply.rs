//! Reads Solr's answer to an update, and tells a fault of a document from a fault of the server.
//!
//! Solr answers 400 to both, so its words decide. Only those known to be about a document are
//! blamed on it. Anything else is retried, which can stall but never loses.

use reqwest::StatusCode;
use serde_json::Value;
use weirgate_crds::report::{Reason, Stall};
use weirgate_engine::{RecordError, Stage};

use crate::http::{Reply, excerpt};

/// Solr's words before a field's name, and ours.
const DOCUMENT_FAULTS: &[(&str, &str)] = &[
    ("Error adding field '", "a value does not suit its field"),
    ("unknown field '", "the schema lacks a field"),
    ("multiple values encountered for non multiValued field ", "a field that takes one value has several"),
    ("Multiple values encountered for non multiValued copy field ", "a copy field that takes one value gets several"),
    ("missing required field: ", "a required field is missing"),
    ("contains at least one immense term in field=\"", "a term is too long"),
    ("possible analysis error: DocValuesField \"", "a value is too long"),
];

/// Faults of the collection that are worded like a document's.
const SCHEMA_CHANGED: &[&str] = &["cannot change field", "Inconsistency of field data structures"];

/// Faults of the collection whose words quote no document.
const COLLECTION_FAULTS: &[(&str, &str)] = &[
    ("missing mandatory uniqueKey field", "its unique key is another field; check sink.solr.uniqueKey"),
    ("unknown UpdateRequestProcessorChain", "its update chain does not exist; check its solrconfig.xml"),
    (" is read-only", "it is read-only"),
    ("No registered leader was found", "a shard has no leader"),
    ("Could not find collection", "it does not exist; create it"),
    (SCHEMA_CHANGED[0], REINDEX),
    (SCHEMA_CHANGED[1], REINDEX),
];
const REINDEX: &str = "its index was written under another schema; index into a new collection";

pub enum Verdict {
    Accepted,
    /// One of the documents is at fault. Any of the others may have been written.
    BadDocument(RecordError),
    /// Refused in words that could be about a document or about the server.
    Unexplained(Stall),
    Failed(Stall),
}

pub fn verdict(reply: &Reply, collection: &str) -> Verdict {
    let answer: Value = serde_json::from_slice(&reply.body).unwrap_or_default();
    let complaint = complaint(&answer);
    match (reply.status, complaint) {
        (StatusCode::OK, None) if answer["responseHeader"]["status"] == 0 => Verdict::Accepted,
        (StatusCode::PAYLOAD_TOO_LARGE, _) => {
            Verdict::BadDocument(RecordError::new(Stage::Sink, "the server refuses it as too large (413)"))
        }
        (StatusCode::OK | StatusCode::BAD_REQUEST | StatusCode::CONFLICT, Some(words))
            if collection_fault(words).is_none() =>
        {
            document_fault(words).map_or_else(|| Verdict::Unexplained(unexplained(reply)), Verdict::BadDocument)
        }
        _ => Verdict::Failed(stall(reply, collection)),
    }
}

/// A SolrCloud node streams documents on to their shards' leaders. If a leader refuses the stream, the
/// node waits, sends one of its documents again, and reports success if that one passes. The wait is
/// the only trace in the answer.
pub fn may_hide_a_loss(reply: &Reply) -> bool {
    const WAIT_MS: u64 = 500;
    let answer: Value = serde_json::from_slice(&reply.body).unwrap_or_default();
    let header = &answer["responseHeader"];
    reply.status == StatusCode::OK && header.get("rf").is_some() && header["QTime"].as_u64() >= Some(WAIT_MS)
}

/// For a reply that is no success, and no document's fault.
pub fn stall(reply: &Reply, collection: &str) -> Stall {
    let answer: Value = serde_json::from_slice(&reply.body).unwrap_or_default();
    let (node, words) = (&reply.node, complaint(&answer).unwrap_or_default());
    if let Some(fault) = collection_fault(words) {
        Stall::new(Reason::IndexUnavailable, format!("the collection {collection} takes no writes: {fault}"))
    } else if reply.status == StatusCode::NOT_FOUND {
        let advice = "create it, or check that the sink's url ends with Solr's base path";
        Stall::new(Reason::IndexUnavailable, format!("{node} has no collection {collection}; {advice}"))
    } else if reply.status.is_success() {
        let advice = "check the url, and any proxy in between";
        Stall::new(Reason::SinkBadReply, format!("{node} answered with something other than Solr's reply; {advice}"))
    } else if words.starts_with("Cannot parse provided JSON") {
        reply.stall("it cannot parse the request; Solr takes compression: gzip only if its Jetty inflates requests")
    } else {
        reply.stall("")
    }
}

/// A collection with a `TolerantUpdateProcessor` answers 200, and lists what it left out.
fn complaint(answer: &Value) -> Option<&str> {
    let tolerated = answer["responseHeader"]["errors"].get(0).map(|error| &error["message"]);
    tolerated.or_else(|| answer.get("error").map(|error| &error["msg"])).map(|words| words.as_str().unwrap_or_default())
}

/// The phrase that comes first is Solr's own. A later one may be quoted from a record.
fn first_phrase<'a>(words: &'a str, phrases: &[(&str, &'static str)]) -> Option<(usize, &'a str, &'static str)> {
    let find = |(phrase, meaning): &(&str, &'static str)| {
        words.find(phrase).map(|start| (start, &words[start + phrase.len()..], *meaning))
    };
    phrases.iter().filter_map(find).min()
}

fn collection_fault(words: &str) -> Option<&'static str> {
    let (start, _, meaning) = first_phrase(words, COLLECTION_FAULTS)?;
    first_phrase(words, DOCUMENT_FAULTS).is_none_or(|(other, ..)| start < other).then_some(meaning)
}

fn document_fault(words: &str) -> Option<RecordError> {
    let (_, rest, meaning) = first_phrase(words, DOCUMENT_FAULTS)?;
    let field = rest.split(['\'', '"', ':', '\n']).next().filter(|field| !field.is_empty() && field.len() <= 200);
    let place = field.map_or_else(String::new, |field| format!(" (`{field}`)"));
    Some(RecordError {
        stage: Stage::Sink,
        summary: format!("Solr refuses it: {meaning}{place}"),
        detail: Some(excerpt(words.rsplit_once("Remote error message: ").map_or(words, |(_, own)| own))),
    })
}

fn unexplained(reply: &Reply) -> Stall {
    let advice = "see its log, and if the record is at fault and from source.kafka, name it in onRecordError.records";
    Stall::new(Reason::SinkError, format!("{} turns it away with status {}; {advice}", reply.node, reply.status))
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn judge(status: u16, body: &[u8]) -> Verdict {
        let status = StatusCode::from_u16(status).unwrap();
        verdict(&Reply { status, body: body.to_vec(), node: "http://solr".into(), retry_after: None }, "docs")
    }

    fn refusal(status: u16, words: &str) -> Verdict {
        judge(status, json!({"responseHeader": {"status": status}, "error": {"msg": words}}).to_string().as_bytes())
    }

    #[test]
    fn only_a_known_fault_of_the_document_is_blamed_on_it() {
        for (status, words) in [
            (400, "Document is missing mandatory uniqueKey field: sku"),
            (400, "Exception writing document id 1 to the index; possible analysis error: cannot change field \"n\""),
            (400, "something new"),
            (500, "ERROR: [doc=1] Error adding field 'n'='1' msg=the model server is away"),
        ] {
            assert!(matches!(refusal(status, words), Verdict::Failed(_) | Verdict::Unexplained(_)), "{words}");
        }
    }

    #[test]
    fn what_solr_quotes_from_a_record_decides_nothing_and_reaches_only_the_dead_letter() {
        let words = "ERROR: [doc=secret] Error adding field 'age'='secret is read-only' msg=For input string";
        let Verdict::BadDocument(error) = refusal(400, words) else { panic!() };
        assert_eq!(error.summary, "Solr refuses it: a value does not suit its field (`age`)");
        assert_eq!(error.detail.as_deref(), Some(words));
        let (Verdict::Failed(failed), Verdict::Unexplained(unexplained)) =
            (refusal(500, words), refusal(400, "secret"))
        else {
            panic!()
        };
        assert!(!failed.message.contains("secret") && !unexplained.message.contains("secret"));
    }

    #[test]
    fn no_cut_or_foreign_reply_acknowledges_anything() {
        let whole = br#"{"responseHeader":{"errors":[],"status":0}}"#;
        assert!(matches!(judge(200, whole), Verdict::Accepted));
        let cut = (0..whole.len()).map(|length| &whole[..length]);
        for body in cut.chain([&b"{}"[..], b"<html>", br#"{"responseHeader":{"errors":[{}],"status":0}}"#]) {
            assert!(!matches!(judge(200, body), Verdict::Accepted));
        }
    }
}

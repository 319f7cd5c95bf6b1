//! Finds the records that a topic would refuse. The broker's own refusal fails a whole batch, and
//! with it the order of what follows, or the transaction.

use rdkafka::types::RDKafkaErrorCode as Code;
use weirgate_crds::spec::{KafkaSink, SELF_FEEDING};
use weirgate_engine::Document;

use crate::kafka::producer::Topic;

const TOO_LARGE: &str = "it is too large for its topic; raise the topic's max.message.bytes";
const OUT_OF_TIME: &str =
    "its topic refuses its timestamp; see the topic's message.timestamp.after.max.ms and before.max.ms";

pub struct Screen {
    largest_record: usize,
    compression: Compression,
}

#[derive(Clone, Copy)]
enum Compression {
    None,
    Lz4,
    /// Only the broker can tell what fits.
    Other,
}

impl Screen {
    pub fn new(sink: &KafkaSink) -> Self {
        Self {
            largest_record: sink.number("message.max.bytes").map_or(usize::MAX, |bytes| bytes as usize),
            compression: match sink.property("compression.type").map(|codec| codec.to_lowercase()).as_deref() {
                Some("none") => Compression::None,
                None | Some("lz4") if sink.property("compression.level").is_none() => Compression::Lz4,
                _ => Compression::Other,
            },
        }
    }

    /// Timestamps are judged only if `now` is given.
    pub fn fault(&self, document: Document<'_>, topic: Topic, now: Option<i64>) -> Option<&'static str> {
        let parts = || {
            let headers = document.headers().flat_map(|(name, value)| [Some(name), value]);
            [document.key(), document.body].into_iter().chain(headers).flatten()
        };
        let bytes: usize = parts().map(<[u8]>::len).sum();
        let least_bytes = || match self.compression {
            Compression::None => bytes,
            // Another encoder may do a little better than this one.
            Compression::Lz4 => lz4_flex::compress(&parts().collect::<Vec<_>>().concat()).len() / 10 * 9,
            Compression::Other => 0,
        };
        let (timestamp, [before, after]) = (document.timestamp(), topic.timestamp_reach);
        let partition = document.envelope.and_then(|envelope| envelope.partition);
        Some(if topic.is_read {
            SELF_FEEDING
        } else if topic.is_compacted && document.key().is_none() {
            "it has no key, and its topic is compacted; give it a key in a step"
        } else if partition.is_some_and(|partition| !(0..topic.partitions).contains(&partition)) {
            "it names a partition that its topic does not have"
        } else if bytes > self.largest_record {
            "it is too large for message.max.bytes in sink.kafka.properties; raise that"
        } else if topic.largest_batch.is_some_and(|limit| bytes > limit && least_bytes() > limit) {
            TOO_LARGE
        } else if now.is_some_and(|now| timestamp > 0 && (now - timestamp > before || timestamp - now > after)) {
            OUT_OF_TIME
        } else {
            return None;
        })
    }
}

/// Why the broker has refused a record.
pub fn refusal(code: Code) -> &'static str {
    match code {
        Code::MessageSizeTooLarge | Code::MessageBatchTooLarge => TOO_LARGE,
        Code::InvalidTimestamp => OUT_OF_TIME,
        _ => "its topic refuses it as invalid: for a timestamp out of range, or for want of a key if it is compacted",
    }
}

//! Records as a source read them, packed into batches that share one buffer.

use crate::{Claim, RecordError};

/// The headers that a dead letter gains.
pub mod letter_header {
    pub const TOPIC: &str = "weirgate.topic";
    pub const PARTITION: &str = "weirgate.partition";
    pub const OFFSET: &str = "weirgate.offset";
    pub const TIMESTAMP: &str = "weirgate.timestamp";
    pub const CONNECTOR: &str = "weirgate.connector";
    pub const STAGE: &str = "weirgate.stage";
    pub const REASON: &str = "weirgate.reason";
    pub const TRUNCATED: &str = "weirgate.truncated";
}

/// A name and a value. Names may repeat, and neither need be text.
pub type Header<'a> = (&'a [u8], Option<&'a [u8]>);

/// Consecutive records of one partition. An empty batch only moves the position.
pub struct Batch {
    pub claim: Claim,
    /// Where reading goes on once every record here is settled.
    pub resume_at: i64,
    pub remark: Option<Remark>,
    bytes: Vec<u8>,
    slots: Vec<Slot>,
}

/// What a source says of every record in a batch.
#[derive(Clone)]
pub enum Remark {
    /// They belong in this partition of a Kafka sink's topic.
    Partition(i32),
    /// They are bad already.
    Bad(RecordError),
}

/// A record's key, value and headers lie one after another from `start`.
#[derive(Clone, Copy)]
struct Slot {
    offset: i64,
    timestamp: i64,
    start: u32,
    key: Length,
    value: Length,
    headers: u32,
}

/// The length of bytes that may be null, which is not the same as empty.
#[derive(Clone, Copy)]
struct Length(u32);

impl Length {
    const NULL: u32 = u32::MAX;

    fn of(bytes: Option<&[u8]>) -> Self {
        Self(bytes.map_or(Self::NULL, |bytes| bytes.len() as u32))
    }

    fn split(self, bytes: &[u8]) -> (Option<&[u8]>, &[u8]) {
        if self.0 == Self::NULL {
            return (None, bytes);
        }
        let (taken, rest) = bytes.split_at(self.0 as usize);
        (Some(taken), rest)
    }
}

impl Batch {
    pub fn len(&self) -> usize {
        self.slots.len()
    }

    pub fn is_empty(&self) -> bool {
        self.slots.is_empty()
    }

    pub fn record(&self, index: usize) -> Record<'_> {
        Record { batch: self, slot: &self.slots[index] }
    }

    /// Takes away the records from `index` on, of which there is at least one.
    pub(crate) fn split_off(&mut self, index: usize) -> Self {
        let Slot { start, offset, .. } = self.slots[index];
        let front = self.bytes.drain(..start as usize).collect();
        let mut slots = self.slots.split_off(index);
        slots.iter_mut().for_each(|slot| slot.start -= start);
        self.slots.shrink_to_fit();
        Self {
            claim: self.claim.clone(),
            remark: self.remark.clone(),
            resume_at: std::mem::replace(&mut self.resume_at, offset),
            bytes: std::mem::replace(&mut self.bytes, front),
            slots,
        }
    }

    /// Where reading goes on once its first `records` are settled.
    pub(crate) fn position_after(&self, records: usize) -> i64 {
        self.slots.get(records).map_or(self.resume_at, |slot| slot.offset)
    }

    /// A batch for each record. An empty batch stays as it is.
    pub(crate) fn singles(&self) -> impl Iterator<Item = Self> {
        (0..self.len().max(1)).map(|index| {
            let (slot, next) = (self.slots.get(index), self.slots.get(index + 1));
            let span =
                slot.map_or(0, |slot| slot.start as usize)..next.map_or(self.bytes.len(), |next| next.start as usize);
            Self {
                remark: self.remark.clone(),
                claim: self.claim.clone(),
                resume_at: self.position_after(index + 1),
                bytes: self.bytes[span].to_vec(),
                slots: Vec::from_iter(slot.map(|slot| Slot { start: 0, ..*slot })),
            }
        })
    }

    pub(crate) fn memory(&self) -> usize {
        self.bytes.capacity() + self.slots.capacity() * size_of::<Slot>()
    }
}

#[derive(Clone, Copy)]
pub struct Record<'a> {
    batch: &'a Batch,
    slot: &'a Slot,
}

/// Where and when a record was written.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Origin<'a> {
    pub topic: &'a str,
    pub partition: i32,
    pub offset: i64,
    /// Milliseconds since 1970, or -1 when the record has none.
    pub timestamp: i64,
}

/// An [`Origin`] to keep: a topic, partition, offset and timestamp.
pub type OwnedOrigin = (String, i32, i64, i64);

impl Origin<'_> {
    pub fn owned(self) -> OwnedOrigin {
        (self.topic.to_owned(), self.partition, self.offset, self.timestamp)
    }
}

impl std::fmt::Display for Origin<'_> {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(formatter, "topic {} partition {} offset {}", self.topic, self.partition, self.offset)
    }
}

impl<'a> Record<'a> {
    /// Where the source read this record.
    pub fn coordinates(self) -> Origin<'a> {
        let claim = &self.batch.claim;
        Origin {
            topic: &claim.topic,
            partition: claim.partition,
            offset: self.slot.offset,
            timestamp: self.slot.timestamp,
        }
    }

    pub(crate) fn claim(self) -> crate::ClaimId {
        self.batch.claim.id
    }

    /// What names this record at the destination: its coordinates or, for a dead letter being
    /// redriven, those that it had at first.
    pub fn origin(self) -> Origin<'a> {
        self.batch.claim.redrive.then(|| self.origin_of_letter()).flatten().unwrap_or_else(|| self.coordinates())
    }

    /// Tells it from every other record that this process reads.
    pub fn identity(self) -> (crate::ClaimId, i64) {
        (self.batch.claim.id, self.slot.offset)
    }

    /// This record, and those after it in its batch.
    pub fn and_following(self) -> impl Iterator<Item = Self> {
        let Self { batch, slot } = self;
        batch.slots[batch.slots.element_offset(slot).unwrap_or_default()..].iter().map(move |slot| Self { batch, slot })
    }

    fn origin_of_letter(self) -> Option<Origin<'a>> {
        let text = |name: &str| str::from_utf8(self.headers().find(|header| header.0 == name.as_bytes())?.1?).ok();
        Some(Origin {
            topic: text(letter_header::TOPIC)?,
            partition: text(letter_header::PARTITION)?.parse().ok()?,
            offset: text(letter_header::OFFSET)?.parse().ok()?,
            timestamp: text(letter_header::TIMESTAMP)?.parse().ok()?,
        })
    }

    /// A dead letter that was too large to keep its contents. It must not pass for a tombstone.
    pub fn is_truncated_letter(self) -> bool {
        self.headers().any(|(name, _)| name == letter_header::TRUNCATED.as_bytes())
    }

    pub fn key(self) -> Option<&'a [u8]> {
        self.split_key().0
    }

    /// `None` for a tombstone.
    pub fn value(self) -> Option<&'a [u8]> {
        self.slot.value.split(self.split_key().1).0
    }

    /// Empty unless the source was asked to keep headers.
    pub fn headers(self) -> impl Iterator<Item = Header<'a>> {
        let mut rest = &self.slot.value.split(self.split_key().1).1[..self.slot.headers as usize];
        let mut take = move || {
            let (length, after) = rest.split_first_chunk()?;
            let bytes;
            (bytes, rest) = Length(u32::from_ne_bytes(*length)).split(after);
            Some(bytes)
        };
        std::iter::from_fn(move || Some((take()??, take()?)))
    }

    fn split_key(self) -> (Option<&'a [u8]>, &'a [u8]) {
        self.slot.key.split(&self.batch.bytes[self.slot.start as usize..])
    }
}

/// Copies records in, and allocates once per batch.
#[derive(Default)]
pub struct BatchBuilder {
    bytes: Vec<u8>,
    slots: Vec<Slot>,
}

impl BatchBuilder {
    /// Small enough to be still in the CPU's cache when it is validated.
    const FULL_BYTES: usize = 256 * 1024;
    const FULL_RECORDS: usize = 2048;

    pub fn has_room_for(&self, bytes: usize) -> bool {
        self.slots.len() < Self::FULL_RECORDS && self.bytes.len() + bytes <= Self::FULL_BYTES
    }

    /// The bytes that still fit.
    pub fn room(&self) -> usize {
        Self::FULL_BYTES.saturating_sub(self.bytes.len())
    }

    /// Takes a record of any size, so that one larger than a batch can travel alone.
    pub fn push<'a>(
        &mut self,
        offset: i64,
        timestamp: i64,
        key: Option<&[u8]>,
        value: Option<&[u8]>,
        headers: impl Iterator<Item = Header<'a>>,
    ) {
        if self.bytes.capacity() == 0 {
            self.bytes.reserve_exact(Self::FULL_BYTES);
        }
        let start = self.bytes.len();
        self.bytes.extend_from_slice(key.unwrap_or_default());
        self.bytes.extend_from_slice(value.unwrap_or_default());
        let headers_start = self.bytes.len();
        for part in headers.flat_map(|(name, value)| [Some(name), value]) {
            self.bytes.extend_from_slice(&Length::of(part).0.to_ne_bytes());
            self.bytes.extend_from_slice(part.unwrap_or_default());
        }
        let headers = (self.bytes.len() - headers_start) as u32;
        let (key, value) = (Length::of(key), Length::of(value));
        self.slots.push(Slot { offset, timestamp, start: start as u32, key, value, headers });
    }

    pub fn finish(&mut self, claim: Claim, resume_at: i64) -> Batch {
        // A buffer that is mostly empty stays for the next batch, so that memory follows the data.
        let bytes = if self.bytes.len() > Self::FULL_BYTES / 4 * 3 {
            std::mem::take(&mut self.bytes)
        } else {
            self.bytes.clone()
        };
        let slots = self.slots.clone();
        self.bytes.clear();
        self.slots.clear();
        Batch { claim, resume_at, remark: None, bytes, slots }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::ClaimId;

    #[test]
    fn null_and_empty_stay_distinct_and_headers_keep_their_order() {
        let mut random = fastrand::Rng::with_seed(4);
        let samples: [Option<&[u8]>; 4] = [None, Some(b""), Some(b"\xff\0"), Some(b"null")];
        let mut pick = || samples[random.usize(..4)];
        let records: Vec<_> = (0..500)
            .map(|count| (pick(), pick(), (0..count % 4).map(|_| (pick().unwrap_or(b"a"), pick())).collect::<Vec<_>>()))
            .collect();
        let mut builder = BatchBuilder::default();
        for (key, value, headers) in &records {
            builder.push(0, 0, *key, *value, headers.iter().copied());
        }
        let batch = builder.finish(Claim { id: ClaimId(1), topic: "t".into(), partition: 0, redrive: false }, 1);
        let read = (0..batch.len()).map(|index| batch.record(index));
        let read: Vec<_> = read.map(|record| (record.key(), record.value(), record.headers().collect())).collect();
        assert_eq!(read, records);
    }
}

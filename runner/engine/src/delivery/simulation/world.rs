//! A broker and a destination, which know what really happened to each record.

use std::collections::HashMap;

use fastrand::Rng;
use weirgate_crds::spec::ErrorAction;

use super::slow::Threads;
use crate::delivery::{Order, Settings};
use crate::*;

pub const PARTITIONS: usize = 2;
const RECORDS: usize = 24;

/// The first byte of a record's value, which tells the transform and the destination what to do.
mod kind {
    pub const PUT: u8 = b'p';
    pub const DELETE: u8 = b'd';
    pub const FAN_OUT: u8 = b'f';
    pub const DROP: u8 = b'x';
    pub const MALFORMED: u8 = b'm';
    pub const UNMAPPABLE: u8 = b'u';
    pub const TOO_LARGE: u8 = b'l';
    pub const BAD: [u8; 3] = [MALFORMED, UNMAPPABLE, TOO_LARGE];
}

pub struct ByKind;

impl Transform for ByKind {
    fn apply(&mut self, record: Record<'_>, outputs: &mut Outputs) -> Result<(), crate::Setback> {
        let id = str::from_utf8(record.key().unwrap()).unwrap();
        match record.value().unwrap()[0] {
            kind::MALFORMED => return Err(RecordError::new(Stage::Format, "malformed").into()),
            kind::DROP => {}
            kind::DELETE => outputs.push(Some(id), Body::Delete),
            kind::FAN_OUT => {
                [id, &format!("{id}-child")].into_iter().for_each(|id| outputs.push(Some(id), Body::Original))
            }
            _ => outputs.push(Some(id), Body::Original),
        }
        Ok(())
    }
}

struct Logged {
    offset: i64,
    key: String,
    kind: u8,
    /// How often each of its documents took effect.
    written: HashMap<String, u32>,
    /// Skipped, or kept as a dead letter.
    set_aside: bool,
}

pub struct Write {
    pub partition: usize,
    pub offset: i64,
    pub id: String,
    version: Option<i64>,
}

impl Write {
    pub fn all_of(request: &Request) -> Vec<Self> {
        let write = |document: Document<'_>| {
            let at = document.record.coordinates();
            Self {
                partition: at.partition as usize,
                offset: at.offset,
                id: document.id.unwrap().to_owned(),
                version: request.version,
            }
        };
        request.documents().map(write).collect()
    }
}

#[derive(Default)]
pub struct World {
    logs: [Vec<Logged>; PARTITIONS],
    /// Each partition's position and epoch.
    committed: [(i64, i64); PARTITIONS],
    owners: [Option<(usize, ClaimId)>; PARTITIONS],
    /// Each id's version, and the offset that it was last written from.
    documents: HashMap<String, (Option<i64>, i64)>,
    halts: bool,
    ordered: bool,
    versioned: bool,
    serial: u64,
    builder: BatchBuilder,
    pub drain_was_cut_short: bool,
    pub commits: u64,
    pub conflicts: u64,
    pub letters: u64,
}

impl World {
    pub fn new(random: &mut Rng, settings: &Settings, versioned: bool) -> Self {
        let logs = std::array::from_fn(|partition| {
            let mut offset = 0;
            let record = |_| {
                offset += random.i64(1..3);
                let kinds: &[u8] = if random.u32(..12) == 0 {
                    &kind::BAD
                } else {
                    &[kind::PUT, kind::PUT, kind::DELETE, kind::FAN_OUT, kind::DROP]
                };
                // One id occurs in both partitions. Nothing is promised of it but progress.
                let key =
                    if random.u32(..8) == 0 { "both".to_owned() } else { format!("{partition}-{}", random.u32(..4)) };
                Logged { offset, key, kind: *random.choice(kinds).unwrap(), written: HashMap::new(), set_aside: false }
            };
            (0..RECORDS).map(record).collect()
        });
        let halts = settings.on_record_error.action == ErrorAction::Halt;
        Self { logs, halts, ordered: settings.order == Order::ById, versioned, ..Self::default() }
    }

    fn assign(&mut self, partition: usize, runner: usize) -> (ClaimId, usize, Event) {
        self.serial += 1;
        let (id, (start, committed_epoch)) = (ClaimId(self.serial), self.committed[partition]);
        self.owners[partition] = Some((runner, id));
        (
            id,
            self.logs[partition].partition_point(|record| record.offset < start),
            Event::Claimed { id, start, committed_epoch, flooded: false },
        )
    }

    /// What a runner's source says next about a partition. `reading` is its claim and next record.
    pub fn next_events(
        &mut self,
        reading: &mut Option<(ClaimId, usize)>,
        partition: usize,
        runner: usize,
        random: &mut Rng,
        budget: &Budget,
        threads: Option<&mut Threads>,
    ) -> Vec<Event> {
        match *reading {
            None if self.owners[partition].is_none() => {
                let (id, next, event) = self.assign(partition, runner);
                *reading = Some((id, next));
                vec![event]
            }
            None => Vec::new(),
            Some((claim, _)) if !self.holds(claim) && random.u32(..4) == 0 => {
                *reading = None;
                vec![Event::Lost(vec![claim])]
            }
            // Threads would never catch up with an end that is read over and over.
            Some((_, RECORDS)) if threads.is_some() && random.u32(..8) > 0 => Vec::new(),
            Some((claim, next)) => {
                let (batch, next) = self.fetch(partition, claim, next, random.usize(1..8));
                *reading = Some((claim, next));
                self.serial += 1;
                match threads {
                    Some(threads) => threads.backlog.admit(&batch),
                    None => vec![Event::Read(Documents::prepare(self.serial, batch, &mut ByKind, budget).0)],
                }
            }
        }
    }

    pub fn put_out(&mut self, who: usize) {
        self.owners.iter_mut().for_each(|owner| *owner = owner.filter(|(runner, _)| *runner != who));
    }

    pub fn release(&mut self, claims: &[ClaimId]) {
        self.owners.iter_mut().for_each(|owner| *owner = owner.filter(|(_, claim)| !claims.contains(claim)));
    }

    pub fn committed(&self, partition: usize) -> i64 {
        self.committed[partition].0
    }

    pub fn is_bad(&mut self, write: &Write) -> bool {
        kind::BAD.contains(&self.record(write.partition, write.offset).kind)
    }

    pub fn holds(&self, claim: ClaimId) -> bool {
        self.owners.iter().flatten().any(|(_, held)| *held == claim)
    }

    /// The log ends in a transaction marker, which an empty batch moves past.
    fn end(&self, partition: usize) -> i64 {
        self.logs[partition][RECORDS - 1].offset + 2
    }

    fn fetch(&mut self, partition: usize, id: ClaimId, next: usize, most: usize) -> (Batch, usize) {
        let records = &self.logs[partition][next..RECORDS.min(next + most)];
        for record in records {
            self.builder.push(record.offset, 0, Some(record.key.as_bytes()), Some(&[record.kind]), std::iter::empty());
        }
        let resume_at = records.last().map_or(self.end(partition), |last| last.offset + 1);
        let batch = self
            .builder
            .finish(Claim { id, topic: "t".into(), partition: partition as i32, redrive: false }, resume_at);
        (batch, next + records.len())
    }

    fn record(&mut self, partition: usize, offset: i64) -> &mut Logged {
        self.logs[partition].iter_mut().find(|record| record.offset == offset).unwrap()
    }

    pub fn spoils_request(&mut self, write: &Write) -> bool {
        self.record(write.partition, write.offset).kind == kind::TOO_LARGE
    }

    pub fn apply(&mut self, write: &Write) -> Outcome {
        if self.is_bad(write) {
            return Outcome::Bad(RecordError::new(Stage::Sink, "unmappable").into());
        }
        let held = self.documents.get(&write.id).and_then(|(version, _)| *version);
        if self.versioned && write.version < held {
            self.conflicts += 1;
            // Not every server's message can be read for the version.
            return Outcome::Conflict(held.filter(|_| !self.conflicts.is_multiple_of(3)));
        }
        self.documents.insert(write.id.clone(), (write.version, write.offset));
        *self.record(write.partition, write.offset).written.entry(write.id.clone()).or_default() += 1;
        Outcome::Written
    }

    pub fn note_bad(&mut self, letter: &Letter, action: ErrorAction) {
        let at = letter.record().coordinates();
        let record = self.record(at.partition as usize, at.offset);
        assert!(kind::BAD.contains(&record.kind), "a good record was taken for bad");
        record.set_aside |= action == ErrorAction::Skip;
    }

    pub fn keep_letter(&mut self, letter: &Letter) {
        let at = letter.record().coordinates();
        self.record(at.partition as usize, at.offset).set_aside = true;
        self.letters += 1;
    }

    pub fn commit(&mut self, commit: &Commit) -> bool {
        if !commit.claims.iter().all(|(claim, _)| self.holds(*claim)) {
            return false;
        }
        for (claim, progress) in &commit.claims {
            let partition = self.owners.iter().position(|owner| owner.is_some_and(|(_, held)| held == *claim)).unwrap();
            let (position, epoch) =
                std::mem::replace(&mut self.committed[partition], (progress.position, commit.epoch));
            assert!(progress.position >= position && commit.epoch >= epoch, "a commit went backwards");
            for record in self.logs[partition].iter().filter(|record| record.offset < progress.position) {
                assert!(
                    record.set_aside || record.written.len() == record.documents(),
                    "a commit passed an unsettled record"
                );
            }
        }
        self.commits += 1;
        true
    }

    fn halted_at(&self, partition: usize) -> Option<i64> {
        self.logs[partition]
            .iter()
            .find(|record| self.halts && kind::BAD.contains(&record.kind))
            .map(|record| record.offset)
    }

    pub fn is_caught_up(&self) -> bool {
        (0..PARTITIONS)
            .all(|partition| self.committed[partition].0 == self.halted_at(partition).unwrap_or(self.end(partition)))
    }

    pub fn check_documents(&self) {
        for (partition, log) in
            self.logs.iter().enumerate().filter(|(partition, _)| self.ordered && self.halted_at(*partition).is_none())
        {
            let last: HashMap<_, _> =
                log.iter().flat_map(|record| record.written.keys().map(|id| (id, record.offset))).collect();
            for (id, offset) in last.into_iter().filter(|(id, _)| !id.starts_with("both")) {
                assert_eq!(self.documents[id].1, offset, "document {id} of partition {partition} is stale");
            }
        }
    }

    pub fn check_nothing_was_written_twice(&self) {
        for (_, log) in self.logs.iter().enumerate().filter(|(partition, _)| self.halted_at(*partition).is_none()) {
            assert!(
                log.iter().flat_map(|record| record.written.values()).all(|times| *times == 1),
                "a record was written twice"
            );
        }
    }
}

impl Logged {
    fn documents(&self) -> usize {
        match self.kind {
            kind::DROP => 0,
            kind::FAN_OUT => 2,
            _ => 1,
        }
    }
}

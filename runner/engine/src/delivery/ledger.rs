//! Knows which records are unsettled, and so how far each claim may be committed.

use std::collections::{BTreeMap, VecDeque};
use std::sync::Arc;

use weirgate_crds::report::{Counts, Reason, Stall};

use crate::{ClaimId, Documents, Progress};

/// A record with several documents counts under the worst of their fates.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Fate {
    Written,
    Skipped,
    DeadLettered,
}

#[derive(Default)]
pub struct Ledger {
    accounts: BTreeMap<ClaimId, Account>,
    counts: Counts,
}

struct Account {
    /// In the order read. A batch leaves once it and all before it are settled.
    entries: VecDeque<Entry>,
    settled: Progress,
    committed: Option<Progress>,
    /// Just past the last record of which anything was sent.
    touched: Place,
    halt: Option<Stall>,
    flooded_at: Option<i64>,
}

/// A batch's serial and a record's position in it.
type Place = (u64, u32);

enum Entry {
    Open(OpenBatch),
    /// Its documents are not made yet.
    Awaited {
        serial: u64,
        records: u64,
    },
    /// Batches that overtook an awaited one and are settled. Only their place is kept, so that any
    /// number can pass a slow record within the budget.
    Settled {
        serial: u64,
        records: u64,
        resume_at: i64,
    },
}

struct OpenBatch {
    documents: Arc<Documents>,
    /// One for each record that is still wanted: shorter than the batch once its end is given up.
    records: Vec<Open>,
    /// The first unsettled record.
    cursor: usize,
    was_awaited: bool,
}

#[derive(Clone, Copy)]
struct Open {
    awaited: u32,
    fate: Fate,
}

impl Ledger {
    pub fn open(&mut self, claim: ClaimId, start: i64, flooded: bool) {
        let settled = Progress { position: start, records: 0, flooded };
        let account = Account {
            entries: VecDeque::new(),
            settled,
            committed: None,
            touched: (0, 0),
            halt: None,
            flooded_at: flooded.then_some(start),
        };
        self.accounts.insert(claim, account);
    }

    pub fn close(&mut self, claim: ClaimId) {
        self.give_up_all(claim);
        self.accounts.remove(&claim);
    }

    /// Keeps a place for a batch whose documents come later, by [`Ledger::enter`].
    pub fn expect(&mut self, claim: ClaimId, serial: u64, records: u64) {
        self.counts.read += records;
        match self.accounts.get_mut(&claim).filter(|account| account.halt.is_none()) {
            Some(account) => account.entries.push_back(Entry::Awaited { serial, records }),
            None => self.counts.given_up += records,
        }
    }

    pub fn is_awaited(&self, documents: &Documents) -> bool {
        matches!(self.entry(documents), Some(Entry::Awaited { .. }))
    }

    /// Each record awaits one [`Ledger::settle`] for each of its documents, or one if rejected.
    pub fn enter(&mut self, documents: &Arc<Documents>, rejected: impl Iterator<Item = u32>) {
        let (claim, count) = (documents.batch.claim.id, documents.batch.len());
        let was_awaited = self.is_awaited(documents);
        if !was_awaited {
            self.expect(claim, documents.serial, count as u64);
        }
        let Some((account, position)) = locate(&mut self.accounts, documents) else { return };
        let mut records = vec![Open { awaited: 0, fate: Fate::Written }; count];
        for record in documents.indices().map(|index| documents.record_of(index)).chain(rejected) {
            records[record as usize].awaited += 1;
        }
        self.counts.dropped += records.iter().filter(|open| open.awaited == 0).count() as u64;
        account.entries[position] =
            Entry::Open(OpenBatch { documents: documents.clone(), records, cursor: 0, was_awaited });
        account.shrink(position);
        account.advance();
    }

    fn entry(&self, documents: &Documents) -> Option<&Entry> {
        let account = self.accounts.get(&documents.batch.claim.id)?;
        Some(&account.entries[account.find(documents)?])
    }

    /// How many of the batch's first records are still to be delivered.
    pub fn wanted(&self, documents: &Documents) -> u32 {
        match self.entry(documents) {
            Some(Entry::Open(batch)) => batch.records.len() as u32,
            _ => 0,
        }
    }

    pub fn touch(&mut self, documents: &Documents, record: u32) {
        if let Some(account) = self.accounts.get_mut(&documents.batch.claim.id) {
            account.touched = account.touched.max((documents.serial, record + 1));
        }
    }

    /// Whether anything was sent of this record or of a later one.
    pub fn is_touched(&self, documents: &Documents, record: u32) -> bool {
        self.accounts.get(&documents.batch.claim.id).is_some_and(|account| account.touched > (documents.serial, record))
    }

    /// News of a record that was given up comes too late, and changes nothing.
    pub fn settle(&mut self, documents: &Documents, records: impl IntoIterator<Item = u32>, fate: Fate) {
        let Some((account, position)) = locate(&mut self.accounts, documents) else { return };
        let Entry::Open(entry) = &mut account.entries[position] else { return };
        for record in records {
            let Some(open) = entry.records.get_mut(record as usize) else { continue };
            open.awaited -= 1;
            open.fate = open.fate.max(fate);
            if open.awaited == 0 {
                *match open.fate {
                    Fate::Written => &mut self.counts.written,
                    Fate::Skipped => &mut self.counts.skipped,
                    Fate::DeadLettered => &mut self.counts.dead_lettered,
                } += 1;
            }
        }
        account.shrink(position);
        account.advance();
    }

    /// The claim's position will come to rest on this record.
    pub fn halt(&mut self, documents: &Documents, record: u32, cause: Stall) {
        if let Some(account) = self.accounts.get_mut(&documents.batch.claim.id) {
            if cause.reason == Reason::TooManyBadRecords {
                account.flooded_at = Some(documents.batch.record(record as usize).coordinates().offset);
            }
            account.halt = Some(cause);
            self.counts.given_up += account.give_up_from((documents.serial, record));
        }
    }

    /// Leaves only what must be finished for the next holder to write nothing twice.
    pub fn give_up_untouched(&mut self, claim: ClaimId) {
        if let Some(account) = self.accounts.get_mut(&claim) {
            self.counts.given_up += account.give_up_from(account.touched);
        }
    }

    /// Gives up the records whose documents are not made yet, once nothing else is unsettled.
    pub fn give_up_awaited(&mut self, claim: ClaimId) {
        let is_being_written = |entry: &Entry| matches!(entry, Entry::Open(_)) && entry.unsettled() > 0;
        if self.accounts.get(&claim).is_some_and(|account| !account.entries.iter().any(is_being_written)) {
            self.give_up_all(claim);
        }
    }

    pub fn give_up_all(&mut self, claim: ClaimId) {
        if let Some(account) = self.accounts.get_mut(&claim) {
            self.counts.given_up += account.give_up_from((0, 0));
        }
    }

    /// Closes every claim, and counts what was settled since `kept` as given up. Returns the claims.
    pub fn roll_back(&mut self, kept: Counts) -> Vec<ClaimId> {
        let Counts { written, dead_lettered, skipped, dropped, .. } = kept;
        let given_up = self.counts.read - written - dead_lettered - skipped - dropped;
        self.counts = Counts { written, dead_lettered, skipped, dropped, given_up, ..self.counts };
        std::mem::take(&mut self.accounts).into_keys().collect()
    }

    pub fn is_empty(&self) -> bool {
        self.accounts.is_empty()
    }

    pub fn are_all_settled(&self) -> bool {
        self.accounts.keys().all(|claim| self.is_settled(*claim))
    }

    /// Nothing is unsettled, and nothing is uncommitted.
    pub fn is_at_rest(&self) -> bool {
        self.are_all_settled() && self.accounts.keys().all(|claim| self.is_committed(*claim))
    }

    pub fn was_flooded_at(&self, claim: ClaimId, offset: i64) -> bool {
        self.accounts.get(&claim).is_some_and(|account| account.flooded_at == Some(offset))
    }

    pub fn is_settled(&self, claim: ClaimId) -> bool {
        self.accounts.get(&claim).is_none_or(|account| account.entries.is_empty())
    }

    pub fn is_committed(&self, claim: ClaimId) -> bool {
        self.accounts.get(&claim).is_none_or(|account| account.committed == Some(account.settled))
    }

    pub fn progress(&self) -> impl Iterator<Item = (ClaimId, Progress)> {
        self.accounts.iter().map(|(claim, account)| (*claim, account.settled))
    }

    pub fn mark_committed(&mut self, claim: ClaimId, progress: Progress) {
        if let Some(account) = self.accounts.get_mut(&claim) {
            account.committed = Some(progress);
        }
    }

    pub fn halts(&self) -> impl Iterator<Item = &Stall> {
        self.accounts.values().filter_map(|account| account.halt.as_ref())
    }

    pub fn counts(&self) -> Counts {
        let Counts { read, written, dead_lettered, skipped, dropped, given_up, .. } = self.counts;
        Counts { in_flight: read - written - dead_lettered - skipped - dropped - given_up, ..self.counts }
    }
}

fn locate<'a>(accounts: &'a mut BTreeMap<ClaimId, Account>, documents: &Documents) -> Option<(&'a mut Account, usize)> {
    let account = accounts.get_mut(&documents.batch.claim.id)?;
    account.find(documents).map(|position| (account, position))
}

impl Entry {
    fn serial(&self) -> u64 {
        match self {
            Self::Open(batch) => batch.documents.serial,
            Self::Awaited { serial, .. } | Self::Settled { serial, .. } => *serial,
        }
    }

    fn unsettled(&self) -> u64 {
        match self {
            Self::Open(batch) => unsettled(&batch.records),
            Self::Awaited { records, .. } => *records,
            Self::Settled { .. } => 0,
        }
    }
}

fn unsettled(records: &[Open]) -> u64 {
    records.iter().filter(|open| open.awaited > 0).count() as u64
}

impl Account {
    fn find(&self, documents: &Documents) -> Option<usize> {
        self.entries.binary_search_by_key(&documents.serial, Entry::serial).ok()
    }

    /// Lets go of a batch that was awaited, if it is settled or given up, and joins it to settled
    /// neighbours. Holding on to it could spend the budget that an earlier record needs to start.
    fn shrink(&mut self, position: usize) {
        let Entry::Open(OpenBatch { documents, records, was_awaited: true, .. }) = &self.entries[position] else {
            return;
        };
        if unsettled(records) > 0 {
            return;
        }
        let (serial, resume_at) = (documents.serial, documents.batch.position_after(records.len()));
        let records = records.len() as u64;
        self.entries[position] = Entry::Settled { serial, records, resume_at };
        for later in [position + 1, position] {
            if let Some(&Entry::Settled { records: more, resume_at: end, .. }) = self.entries.get(later)
                && let Some(Entry::Settled { records, resume_at, .. }) = self.entries.get_mut(later.wrapping_sub(1))
            {
                (*records, *resume_at) = (*records + more, end);
                self.entries.remove(later);
            }
        }
    }

    /// Moves the position over the settled prefix.
    fn advance(&mut self) {
        while let Some(entry) = self.entries.front_mut() {
            let (passed, position, is_settled) = match entry {
                Entry::Awaited { .. } => return,
                Entry::Settled { records, resume_at, .. } => (*records, *resume_at, true),
                Entry::Open(OpenBatch { documents, records, cursor, .. }) => {
                    let passed = records[*cursor..].iter().take_while(|open| open.awaited == 0).count();
                    *cursor += passed;
                    (passed as u64, documents.batch.position_after(*cursor), *cursor == records.len())
                }
            };
            self.settled.records += passed;
            self.settled.position = position;
            self.settled.flooded = self.flooded_at == Some(position);
            if !is_settled {
                return;
            }
            self.entries.pop_front();
        }
    }

    /// Returns how many unsettled records that was.
    fn give_up_from(&mut self, (serial, record): Place) -> u64 {
        let mut given_up = 0;
        while let Some(entry) = self.entries.pop_back_if(|entry| entry.serial() > serial) {
            given_up += entry.unsettled();
        }
        if let Some(Entry::Open(entry)) = self.entries.back_mut().filter(|entry| entry.serial() == serial) {
            let keep = (record as usize).clamp(entry.cursor, entry.records.len());
            given_up += unsettled(&entry.records.split_off(keep));
            self.shrink(self.entries.len() - 1);
        }
        self.advance();
        given_up
    }
}

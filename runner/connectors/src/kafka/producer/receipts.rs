//! Matches the broker's reports with the records that were sent.

use std::collections::{HashSet, VecDeque};
use std::ops::Range;

use rdkafka::types::RDKafkaErrorCode as Code;
use tokio::sync::oneshot;

use crate::kafka::sys::Report;

/// Why a record was not written.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Miss {
    /// For what the record itself is.
    Refused(Code),
    /// Its batch of about this many bytes was too large.
    BatchTooLarge(usize),
    /// Its batch held an invalid record, which may or may not be this one.
    Suspected(Code),
    Failed(Code),
    /// Through no fault of its own, it has to follow a record that goes again.
    Behind,
}

/// Each with the record's position in its parcel.
pub type Misses = Vec<(usize, Miss)>;

#[derive(Default)]
pub struct Receipts {
    parcels: VecDeque<Parcel>,
    tickets: usize,
    /// Partitions with a record that has to go again.
    broken: HashSet<(usize, i32)>,
}

/// The records of one send.
struct Parcel {
    tickets: Range<usize>,
    awaited: usize,
    misses: Misses,
    done: oneshot::Sender<Misses>,
}

impl Receipts {
    /// How many records were sent.
    pub fn count(&self) -> usize {
        self.tickets
    }

    /// Returns the first of `count` tickets. Each must come back in a report, or be cancelled.
    pub fn open(&mut self, count: usize) -> (usize, oneshot::Receiver<Misses>) {
        let (done, receiver) = oneshot::channel();
        let first = self.tickets;
        self.tickets += count;
        self.parcels.push_back(Parcel { tickets: first..self.tickets, awaited: count, misses: Vec::new(), done });
        (first, receiver)
    }

    /// For records of the last parcel that were never queued.
    pub fn cancel(&mut self, count: usize) {
        self.parcels.back_mut().into_iter().for_each(|parcel| parcel.awaited -= count);
        self.hand_over();
    }

    pub fn note_batch(&mut self, batch: &[Report]) {
        // librdkafka tells the invalid records from the others only if there are several.
        let names_culprits = batch.len() == 1 || batch.iter().any(|report| report.code == Code::InvalidDifferentRecord);
        for report in batch {
            let miss = match report.code {
                Code::NoError if self.broken.is_empty() || !self.broken.contains(&report.partition) => None,
                Code::NoError | Code::InvalidDifferentRecord | Code::PurgeQueue | Code::PurgeInflight => {
                    Some(Miss::Behind)
                }
                Code::MessageSizeTooLarge | Code::MessageBatchTooLarge if batch.len() > 1 => {
                    Some(Miss::BatchTooLarge(batch.iter().map(|report| report.bytes).sum()))
                }
                code @ (Code::InvalidRecord | Code::InvalidTimestamp) if !names_culprits => Some(Miss::Suspected(code)),
                code @ (Code::MessageSizeTooLarge
                | Code::MessageBatchTooLarge
                | Code::InvalidRecord
                | Code::InvalidTimestamp) => Some(Miss::Refused(code)),
                code => Some(Miss::Failed(code)),
            };
            if miss.is_some_and(|miss| !matches!(miss, Miss::Refused(_))) {
                self.broken.insert(report.partition);
            }
            if let Some(parcel) = self.parcels.iter_mut().find(|parcel| parcel.tickets.contains(&report.ticket)) {
                parcel.awaited -= 1;
                parcel.misses.extend(miss.map(|miss| (report.ticket - parcel.tickets.start, miss)));
            }
        }
        self.hand_over();
    }

    fn hand_over(&mut self) {
        while let Some(position) = self.parcels.iter().position(|parcel| parcel.awaited == 0) {
            // Nobody waits if the runner is ending.
            let _ = self.parcels.remove(position).map(|parcel| parcel.done.send(parcel.misses));
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn report(ticket: usize, partition: i32, code: Code) -> Report {
        Report { ticket, partition: (1, partition), bytes: 10, code }
    }

    #[test]
    fn a_record_that_overtook_a_failed_one_goes_again_behind_it() {
        let mut receipts = Receipts::default();
        let ((_, mut first), (_, mut second)) = (receipts.open(1), receipts.open(2));
        receipts.note_batch(&[report(0, 0, Code::MessageTimedOut)]);
        receipts.note_batch(&[report(1, 0, Code::NoError)]);
        assert!(second.try_recv().is_err());
        receipts.note_batch(&[report(2, 1, Code::NoError)]);
        assert_eq!(first.try_recv().unwrap(), [(0, Miss::Failed(Code::MessageTimedOut))]);
        assert_eq!(second.try_recv().unwrap(), [(0, Miss::Behind)]);
    }

    #[test]
    fn a_batch_that_is_invalid_as_a_whole_blames_none_of_its_records() {
        let mut receipts = Receipts::default();
        let (_, mut done) = receipts.open(2);
        receipts.note_batch(&[0, 1].map(|ticket| report(ticket, 0, Code::InvalidTimestamp)));
        assert_eq!(
            done.try_recv().unwrap(),
            [0, 1].map(|position| (position, Miss::Suspected(Code::InvalidTimestamp)))
        );
    }

    #[test]
    fn only_a_record_that_went_alone_is_blamed_for_its_size() {
        let mut receipts = Receipts::default();
        let (_, mut done) = receipts.open(4);
        receipts.note_batch(&[report(0, 0, Code::MessageSizeTooLarge)]);
        receipts.note_batch(&[report(1, 0, Code::NoError)]);
        receipts.note_batch(&[2, 3].map(|ticket| report(ticket, 0, Code::MessageSizeTooLarge)));
        let expected =
            [(0, Miss::Refused(Code::MessageSizeTooLarge)), (2, Miss::BatchTooLarge(20)), (3, Miss::BatchTooLarge(20))];
        assert_eq!(done.try_recv().unwrap(), expected);
    }
}

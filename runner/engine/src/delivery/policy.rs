//! Decides what becomes of a bad record.

use weirgate_crds::report::{Reason, Stall};
use weirgate_crds::spec::{Coordinates, ErrorAction, OnRecordError};

use crate::{Origin, RecordError, Stage};

pub struct Policy {
    spec: OnRecordError,
    /// Counted apart, because a slow sink delays the news of good records but not of malformed ones.
    before_sink: Window,
    at_sink: Window,
}

pub enum Verdict {
    Halt(Stall),
    Skip,
    DeadLetter,
}

/// Counts bad records in consecutive runs of [`Window::RECORDS`].
#[derive(Default)]
struct Window {
    seen: usize,
    bad: usize,
    bad_in_last: usize,
}

impl Window {
    const RECORDS: usize = 1000;

    fn count(&mut self, records: usize, bad: usize) {
        self.seen += records;
        self.bad += bad;
        if self.seen >= Self::RECORDS {
            let bad = std::mem::take(&mut self.bad);
            self.bad_in_last = if self.seen >= 2 * Self::RECORDS { 0 } else { bad };
            self.seen %= Self::RECORDS;
        }
    }
}

impl Policy {
    pub fn new(spec: OnRecordError) -> Self {
        Self { spec, before_sink: Window::default(), at_sink: Window::default() }
    }

    pub fn count_good(&mut self, stage: Stage, records: usize) {
        self.window(stage).count(records, 0);
    }

    /// A sink cannot recognise every error that is a record's fault. Naming the record settles it.
    pub fn gives_up_on(&self, at: Origin<'_>, cause: &Stall) -> bool {
        matches!(cause.reason, Reason::SinkError | Reason::IndexUnavailable | Reason::TopicMissing)
            && self.named_action(at).is_some()
    }

    /// The action that the spec gives this very record.
    fn named_action(&self, at: Origin<'_>) -> Option<ErrorAction> {
        let is_it = |named: &Coordinates| {
            (&*named.topic.0, named.partition, named.offset) == (at.topic, at.partition, at.offset)
        };
        self.spec.records.iter().find(|record| is_it(&record.at)).map(|record| record.action)
    }

    /// `was_flooded` says that a flood has halted at this record before.
    pub fn judge(&mut self, at: Origin<'_>, error: &RecordError, was_flooded: bool) -> Verdict {
        let most_bad = self.spec.max_percent as usize * Window::RECORDS / 100;
        let window = self.window(error.stage);
        let is_flood = was_flooded || window.bad_in_last > most_bad;
        window.count(1, 1);
        let named = self.named_action(at);
        let halt =
            |reason, advice: &str| Verdict::Halt(Stall::new(reason, format!("{at}: {}. {advice}", error.summary)));
        match named.unwrap_or(self.spec.action) {
            ErrorAction::Halt => halt(
                Reason::BadRecord,
                "To get past it, set onRecordError.action or, with source.kafka, name it in onRecordError.records",
            ),
            _ if is_flood && named.is_none() => {
                let (percent, records) = (self.spec.max_percent, Window::RECORDS);
                let advice = format!(
                    "Over {percent}% of {records} records were bad; fix the cause, or raise onRecordError.maxPercent"
                );
                halt(Reason::TooManyBadRecords, &advice)
            }
            ErrorAction::Skip => Verdict::Skip,
            ErrorAction::DeadLetter => Verdict::DeadLetter,
        }
    }

    fn window(&mut self, stage: Stage) -> &mut Window {
        if stage == Stage::Sink { &mut self.at_sink } else { &mut self.before_sink }
    }
}

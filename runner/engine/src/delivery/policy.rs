//! Decides what becomes of a bad record.

use weirgate_crds::report::{Reason, Stall};
use weirgate_crds::spec::{ErrorAction, OnRecordError};

use crate::{Origin, RecordError, Stage};

pub struct Policy {
    spec: OnRecordError,
    /// Counted apart, because a slow sink delays the news of good records but not of malformed ones.
    before_sink: Window,
    at_sink: Window,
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

    /// The action, and what to report should it be a halt.
    pub fn judge(&mut self, at: Origin<'_>, error: &RecordError) -> (ErrorAction, Stall) {
        let window = self.window(error.stage);
        let percent_bad = window.bad_in_last as f32 * 100.0 / Window::RECORDS as f32;
        window.count(1, 1);
        let own_action = self.spec.records.iter().find_map(|record| {
            let named = &record.at;
            ((named.topic.0.as_str(), named.partition, named.offset) == (at.topic, at.partition, at.offset))
                .then_some(record.action)
        });
        let summary = &error.summary;
        if own_action.is_none() && self.spec.action != ErrorAction::Halt && percent_bad > self.spec.max_percent as f32 {
            let message = format!(
                "{at}: {summary}. {percent_bad}% of the last {} records were bad; fix the cause, or raise onRecordError.maxPercent",
                Window::RECORDS
            );
            return (ErrorAction::Halt, Stall::new(Reason::TooManyBadRecords, message));
        }
        let message =
            format!("{at}: {summary}. To get past it, name it in onRecordError.records or set onRecordError.action");
        (own_action.unwrap_or(self.spec.action), Stall::new(Reason::BadRecord, message))
    }

    fn window(&mut self, stage: Stage) -> &mut Window {
        if stage == Stage::Sink { &mut self.at_sink } else { &mut self.before_sink }
    }
}

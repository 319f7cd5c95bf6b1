//! One record on its way through the steps.

use std::collections::VecDeque;

use weirgate_engine::{ClaimId, Record, Setback};

use crate::Draft;
use crate::steps::Flow;
use crate::tree::{MOST_GROWTH, too_large};

#[derive(Default)]
pub struct Job {
    record: Option<(ClaimId, i64)>,
    /// The position of the step that `drafts` wait for.
    pub step: usize,
    pub drafts: VecDeque<Box<Draft>>,
    /// Those that have passed that step.
    passed: VecDeque<Box<Draft>>,
    pub setback: Option<Setback>,
    /// What steps have added to the drafts' memory.
    grown: usize,
    /// Used again, for its buffers.
    spare: Option<Box<Draft>>,
}

impl Job {
    pub fn begin(&mut self, record: Record<'_>) {
        self.record = Some(record.identity());
    }

    pub fn is_for(&self, record: Record<'_>) -> bool {
        self.record == Some(record.identity())
    }

    pub fn add_draft(&mut self, value: Option<&str>, key: Option<&str>) {
        let mut draft = self.spare.take().unwrap_or_default();
        draft.reset(value, key);
        self.drafts.push_back(draft);
    }

    pub fn memory(&self) -> usize {
        self.grown + self.drafts.front().or(self.passed.front()).map_or(0, |draft| draft.memory())
    }

    /// Takes the first draft through `step`.
    pub fn pass(
        &mut self,
        record: Record<'_>,
        step: impl FnOnce(&mut Draft) -> Result<Flow, Setback>,
    ) -> Result<(), Setback> {
        let Some(mut draft) = self.drafts.pop_front() else { return Ok(()) };
        let before = draft.memory();
        let is_alone = self.drafts.is_empty() && self.passed.is_empty();
        let after = match step(&mut draft)? {
            Flow::Keep if is_alone => {
                // Its tree has a limit of its own.
                self.passed.push_back(draft);
                return Ok(());
            }
            Flow::Keep => self.passed.push_back_mut(draft).memory(),
            Flow::Drop => {
                self.recycle(draft);
                0
            }
            Flow::Loaded(children) => {
                self.passed.extend(children.into_iter().map(Box::new));
                return Ok(());
            }
            Flow::Split(children) => {
                self.recycle(draft);
                children.into_iter().map(|child| self.passed.push_back_mut(Box::new(child)).memory()).sum()
            }
        };
        self.grown = (self.grown + after).saturating_sub(before);
        if self.grown > 2 * (record.value().map_or(0, <[u8]>::len) + MOST_GROWTH) {
            return Err(too_large().into());
        }
        Ok(())
    }

    /// Once no draft waits for the current step.
    pub fn next_step(&mut self) {
        std::mem::swap(&mut self.drafts, &mut self.passed);
        self.step += 1;
    }

    /// One large record must not keep its memory for ever.
    pub fn recycle(&mut self, draft: Box<Draft>) {
        const MOST_KEPT_BYTES: usize = 16 * 1024;
        self.spare = Some(draft).filter(|draft| draft.memory() <= MOST_KEPT_BYTES);
    }

    pub fn clear(&mut self) {
        for drafts in [&mut self.drafts, &mut self.passed] {
            drafts.clear();
            drafts.shrink_to(4);
        }
        (self.step, self.grown) = (0, 0);
    }
}

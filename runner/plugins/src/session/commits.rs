//! Turns delivery's commits, which speak of record numbers, into stored source offsets.

use std::collections::BTreeMap;

use serde_json::json;
use tokio::sync::oneshot;
use weirgate_crds::report::{Reason, Stall};
use weirgate_engine::{ClaimId, Commit};

use super::Session;
use crate::host::protocol::Position;

#[derive(Default)]
pub struct Commits {
    /// It waits for the host to answer with the offsets below its positions.
    asked: Option<(Commit, oneshot::Sender<Result<(), Stall>>)>,
    /// The offsets of acknowledged records, by source partition, each with the claim that gave it.
    unstored: BTreeMap<String, (ClaimId, Position)>,
    stored_epoch: i64,
}

impl Commits {
    /// Another task may take over these partitions, and an old offset must not follow its new ones.
    pub fn forget_unstored(&mut self) {
        self.unstored.clear();
    }

    /// Likewise, for a task that has stopped after its last commit failed.
    pub fn forget_unstored_of(&mut self, claim: ClaimId) {
        self.unstored.retain(|_, (owner, _)| *owner != claim);
    }
}

impl Session {
    pub(super) fn ask_for_commit(&mut self, commit: Commit, reply: oneshot::Sender<Result<(), Stall>>) {
        commit.claims.iter().for_each(|(claim, progress)| self.acknowledge(*claim, progress.position));
        self.commits.asked = Some((commit, reply));
    }

    pub(super) fn take_offsets(&mut self, claim: ClaimId, position: i64, offsets: Vec<Position>) {
        self.tasks.all.entry(claim).and_modify(|task| task.answered = position);
        self.commits.unstored.extend(offsets.into_iter().map(|it| (it.partition.clone(), (claim, it))));
    }

    pub(super) fn commit_if_ready(&mut self) {
        let is_ready = |commit: &Commit| {
            let mut claims = commit.claims.iter();
            claims.all(|(claim, progress)| {
                self.tasks.all.get(claim).is_none_or(|task| task.answered >= progress.position)
            })
        };
        if let Some((commit, reply)) = self.commits.asked.take_if(|(commit, _)| is_ready(commit)) {
            // Nobody waits for the result once the runner is ending.
            let _ = reply.send(self.commit(&commit));
        }
    }

    fn commit(&mut self, commit: &Commit) -> Result<(), Stall> {
        let (mut records, mut notes) = (0, Vec::new());
        for (claim, progress) in &commit.claims {
            let gone = || Stall::new(Reason::CommitFailed, "cannot store offsets: their task has ended");
            let task = self.tasks.all.get(claim).ok_or_else(gone)?;
            records += progress.records - task.committed_records;
            // A note for each task, since runners that share one would overwrite a higher epoch.
            if commit.epoch != self.commits.stored_epoch {
                notes.push((format!("task-{}", task.number), json!({"epoch": commit.epoch})));
            }
        }
        notes.extend(self.count_note(records));
        self.store.save(self.commits.unstored.values().map(|(_, position)| position.clone()).collect(), &notes)?;
        self.commits.forget_unstored();
        self.commits.stored_epoch = commit.epoch;
        for (claim, progress) in &commit.claims {
            self.tasks.all.entry(*claim).and_modify(|task| task.committed_records = progress.records);
        }
        self.share_offsets();
        Ok(())
    }
}

//! How runners agree on their tasks.
//!
//! The runner that holds seat 0 runs the connector, and announces its tasks' configs as a plan. Every
//! runner stops the tasks that differ from the plan, and then accepts it for each of its seats. No
//! task starts until every seat has accepted, so old tasks stop before new ones start, in any pod.

use serde::{Deserialize, Serialize};
use serde_json::json;
use weirgate_crds::report::Stall;

use crate::host::protocol::TaskConfig;
use crate::store::Store;

const PLAN_NOTE: &str = "plan";

#[derive(Default, Deserialize, Serialize)]
pub struct Plan {
    /// Random, so that no acceptance of another plan can pass for one of this.
    id: i64,
    /// The hash of its maker's spec. A runner of another spec runs nothing of it.
    pub spec: String,
    /// As JSON text, since a value in Connect's offsets topic is flat.
    tasks: String,
}

#[derive(Deserialize, Serialize)]
struct Acceptance {
    plan: i64,
}

impl Plan {
    pub fn current(store: &Store) -> Self {
        store.note(PLAN_NOTE).unwrap_or_default()
    }

    /// Makes this the current plan, unless it is already.
    pub fn announce(store: &mut Store, spec: &str, tasks: &[TaskConfig]) -> Result<(), Stall> {
        let (current, tasks) = (Self::current(store), json!(tasks).to_string());
        if current.spec == spec && current.tasks == tasks {
            return Ok(());
        }
        let next = Self { id: fastrand::i64(1..), spec: spec.to_owned(), tasks };
        store.announce(&[(PLAN_NOTE.to_owned(), json!(next))])
    }

    pub fn tasks(&self) -> Vec<TaskConfig> {
        serde_json::from_str(&self.tasks).unwrap_or_default()
    }

    pub fn accept(&self, store: &mut Store, seats: &[u32]) -> Result<(), Stall> {
        let acceptance = json!(Acceptance { plan: self.id });
        let behind = seats.iter().filter(|seat| !self.is_accepted_at(store, **seat));
        let notes: Vec<_> = behind.map(|seat| (note_of(*seat), acceptance.clone())).collect();
        if notes.is_empty() { Ok(()) } else { store.announce(&notes) }
    }

    pub fn is_accepted(&self, store: &Store) -> bool {
        (0..store.backend.seat_count()).all(|seat| self.is_accepted_at(store, seat))
    }

    fn is_accepted_at(&self, store: &Store, seat: u32) -> bool {
        store.note::<Acceptance>(&note_of(seat)).is_some_and(|accepted| accepted.plan == self.id)
    }
}

fn note_of(seat: u32) -> String {
    format!("seat-{seat}")
}

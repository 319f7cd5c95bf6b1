//! Lets only a few connectors at a time roll for a change that their owners did not ask for: a new
//! operator, runner image or default.

use std::collections::HashMap;
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use crate::connector::Key;

/// A rollout that is stuck for this long stops holding up the others. Its old pods still work.
const LONGEST_TURN: Duration = Duration::from_secs(120);

pub struct Upgrades {
    limit: usize,
    turns: Mutex<HashMap<Key, Instant>>,
}

impl Upgrades {
    pub fn new(limit: usize) -> Self {
        Self { limit, turns: Mutex::default() }
    }

    pub fn take_turn(&self, key: Key) -> bool {
        let mut turns = self.turns();
        turns.retain(|_, began| began.elapsed() < LONGEST_TURN);
        if turns.len() < self.limit {
            turns.entry(key.clone()).or_insert_with(Instant::now);
        }
        turns.contains_key(&key)
    }

    pub fn end_turn(&self, key: &Key) {
        self.turns().remove(key);
    }

    fn turns(&self) -> MutexGuard<'_, HashMap<Key, Instant>> {
        self.turns.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

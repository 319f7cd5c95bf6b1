//! Shares requests between a service's nodes.

use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Mutex, PoisonError};
use std::time::{Duration, Instant};

use url::Url;

pub struct Nodes {
    urls: Vec<Url>,
    failed_at: Mutex<Vec<Option<Instant>>>,
    turn: AtomicUsize,
}

impl Nodes {
    const PASS_OVER_FOR: Duration = Duration::from_secs(30);

    pub fn new(urls: &[Url]) -> Self {
        Self { urls: urls.to_vec(), failed_at: Mutex::new(vec![None; urls.len()]), turn: AtomicUsize::new(0) }
    }

    /// The next healthy node in turn or, if there is none, the one that failed longest ago.
    pub fn pick(&self) -> &Url {
        let failed_at = self.failed_at.lock().unwrap_or_else(PoisonError::into_inner);
        let turn = self.turn.fetch_add(1, Ordering::Relaxed);
        let in_turn = (0..self.urls.len()).map(|step| (turn + step) % self.urls.len());
        let best = in_turn.min_by_key(|node| failed_at[*node].filter(|at| at.elapsed() < Self::PASS_OVER_FOR));
        &self.urls[best.unwrap_or_default()]
    }

    pub fn pass_over(&self, node: &Url) {
        let mut failed_at = self.failed_at.lock().unwrap_or_else(PoisonError::into_inner);
        for (_, failed_at) in self.urls.iter().zip(failed_at.iter_mut()).filter(|(url, _)| *url == node) {
            *failed_at = Some(Instant::now());
        }
    }
}

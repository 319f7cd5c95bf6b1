//! Threads that transform slow records side by side, as the [`Backlog`] says.

use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Condvar, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use tokio::sync::mpsc::UnboundedSender;
use weirgate_crds::report::Stall;

use super::backlog::{Backlog, Overtaking};
use crate::{Batch, Budget, ClaimId, Documents, Event, Rest, Transform};

/// Nothing announces that the budget has room again, or that a retry is due.
const LOOK_AGAIN_AFTER: Duration = Duration::from_millis(5);
/// Keeps a thousand queued records from each asking a server that is down.
const REST_AFTER_STALL: Duration = Duration::from_millis(100);

pub(super) struct Crew(Arc<Shared>);

struct Shared {
    /// `None` once the crew is dismissed. Events are sent under the lock, which keeps their order.
    desk: Mutex<Option<Desk>>,
    work_came: Condvar,
    room_came: Condvar,
}

struct Desk {
    backlog: Backlog,
    events: UnboundedSender<Event>,
}

/// Lets a transform that takes long ask whether its record is still wanted. The default always is.
#[derive(Clone, Default)]
pub struct Watch(Option<(Arc<Shared>, Arc<AtomicU64>)>);

impl Watch {
    pub fn is_wanted(&self) -> bool {
        self.0.as_ref().is_none_or(|(shared, serial)| {
            let serial = serial.load(Ordering::Relaxed);
            shared.lock().as_ref().is_some_and(|desk| desk.backlog.is_wanted(serial, Instant::now()))
        })
    }
}

impl Crew {
    pub fn start<E>(
        threads: usize,
        mut transform: impl FnMut(Watch) -> Result<Box<dyn Transform>, E>,
        overtaking: Overtaking,
        budget: &Budget,
        events: UnboundedSender<Event>,
    ) -> Result<Self, E> {
        let desk = Mutex::new(Some(Desk { backlog: Backlog::new(overtaking, budget.clone()), events }));
        let crew = Self(Arc::new(Shared { desk, work_came: Condvar::new(), room_came: Condvar::new() }));
        for _ in 0..threads {
            let (shared, budget, current) = (crew.0.clone(), budget.clone(), Arc::new(AtomicU64::new(0)));
            let watch = Watch(Some((shared.clone(), current.clone())));
            let mut transform = transform(watch.clone())?;
            // Nobody joins these: a read from a volume that hangs must not keep the runner from ending.
            std::thread::spawn(move || {
                while let Some((serial, batch)) = shared.next_job() {
                    current.store(serial, Ordering::Relaxed);
                    shared.finish(prepare(serial, batch, transform.as_mut(), &watch, &budget));
                }
            });
        }
        Ok(crew)
    }

    pub fn wait_for_room(&self, patience: Duration) -> bool {
        let is_full = |desk: &mut Option<Desk>| desk.as_ref().is_some_and(|desk| !desk.backlog.has_room());
        let waited = self.0.room_came.wait_timeout_while(self.0.lock(), patience, is_full);
        !waited.unwrap_or_else(PoisonError::into_inner).1.timed_out()
    }

    pub fn stall(&self) -> Option<Stall> {
        self.0.lock().as_ref()?.backlog.stall().cloned()
    }

    pub fn push(&self, batch: &Batch) {
        self.0.update(|backlog| backlog.admit(batch));
    }

    pub fn halt(&self, claim: ClaimId, offset: i64) {
        self.0.update(|backlog| {
            backlog.halt(claim, offset);
            Vec::new()
        });
    }

    pub fn tell(&self, event: Event) {
        self.0.update(|backlog| {
            backlog.hear(&event, Instant::now());
            vec![event]
        });
    }
}

/// A record that waits for something under way stays with its transform. One that is stalled goes back.
fn prepare(
    serial: u64,
    mut batch: Batch,
    transform: &mut dyn Transform,
    watch: &Watch,
    budget: &Budget,
) -> (Documents, Option<Rest>) {
    loop {
        match Documents::prepare(serial, batch, transform, budget) {
            (_, Some(Rest { batch: same, stall: None })) if watch.is_wanted() => batch = same,
            prepared => return prepared,
        }
        std::thread::sleep(Duration::from_millis(1));
    }
}

impl Drop for Crew {
    fn drop(&mut self) {
        *self.0.lock() = None;
        self.0.work_came.notify_all();
    }
}

impl Shared {
    fn next_job(&self) -> Option<(u64, Batch)> {
        let mut desk = self.lock();
        loop {
            let backlog = &mut desk.as_mut()?.backlog;
            if let Some(job) = backlog.start(Instant::now()) {
                return Some(job);
            }
            let patience = match backlog.is_waiting_for_time_or_room() {
                true => LOOK_AGAIN_AFTER,
                false => Duration::from_secs(1),
            };
            desk = self.work_came.wait_timeout(desk, patience).unwrap_or_else(PoisonError::into_inner).0;
        }
    }

    fn finish(&self, prepared: (Documents, Option<Rest>)) {
        let has_stalled = prepared.1.as_ref().is_some_and(|rest| rest.stall.is_some());
        self.update(|backlog| backlog.finish(prepared, Instant::now()));
        if has_stalled {
            std::thread::sleep(REST_AFTER_STALL);
        }
    }

    fn update(&self, change: impl FnOnce(&mut Backlog) -> Vec<Event>) {
        let Some(Desk { backlog, events }) = &mut *self.lock() else { return };
        // With delivery gone the process is ending, and what was not delivered stays uncommitted.
        change(backlog).into_iter().for_each(|event| drop(events.send(event)));
        self.work_came.notify_all();
        if backlog.has_room() {
            self.room_came.notify_one();
        }
    }

    fn lock(&self) -> MutexGuard<'_, Option<Desk>> {
        self.desk.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

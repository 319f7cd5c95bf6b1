use std::fmt::Debug;
use std::thread::sleep;
use std::time::{Duration, Instant};

/// Long, because the tests share few cores with several servers.
pub const PATIENCE: Duration = Duration::from_secs(90);

const POLL_INTERVAL: Duration = Duration::from_millis(200);

/// Waits until `attempt` succeeds. Its last error goes into the failure's message.
#[track_caller]
pub fn eventually<T, E: Debug>(what: &str, attempt: impl FnMut() -> Result<T, E>) -> T {
    within(PATIENCE, what, attempt)
}

#[track_caller]
pub fn within<T, E: Debug>(limit: Duration, what: &str, mut attempt: impl FnMut() -> Result<T, E>) -> T {
    let start = Instant::now();
    loop {
        let is_last = start.elapsed() > limit;
        match attempt() {
            Ok(found) => return found,
            Err(seen) if is_last => panic!("waited {limit:?} for {what}; last saw {:.3000}", format!("{seen:?}")),
            Err(_) => sleep(POLL_INTERVAL),
        }
    }
}

#[track_caller]
pub fn eventually_eq<T: Debug + PartialEq>(what: &str, expected: T, mut observe: impl FnMut() -> T) {
    let what = format!("{what} to be {:.3000}", format!("{expected:?}"));
    eventually(&what, || accept(observe(), |seen| *seen == expected));
}

/// `Ok` if `seen` is as wanted, and otherwise an error that shows it.
pub fn accept<T>(seen: T, is_wanted: impl FnOnce(&T) -> bool) -> Result<T, Box<T>> {
    if is_wanted(&seen) { Ok(seen) } else { Err(Box::new(seen)) }
}

/// Checks that something does not happen, for several of the runner's commit intervals.
#[track_caller]
pub fn stays<T: Debug + PartialEq>(what: &str, expected: T, mut observe: impl FnMut() -> T) {
    let start = Instant::now();
    while start.elapsed() < Duration::from_secs(2) {
        sleep(POLL_INTERVAL);
        assert_eq!(observe(), expected, "{what} changed");
    }
}

//! A reason and a message, fit for a condition.

use weirgate_crds::report::Stall;

/// An event's note holds 1 kB.
const MAX_MESSAGE_BYTES: usize = 900;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Cause {
    /// One of a closed set, since it becomes a metric's label.
    pub reason: String,
    pub message: String,
}

impl Cause {
    pub fn new(reason: &str, message: impl Into<String>) -> Self {
        let mut message = message.into();
        message.truncate(message.floor_char_boundary(MAX_MESSAGE_BYTES));
        Self { reason: reason.to_owned(), message }
    }

    pub fn and(self, more: &str) -> Self {
        Self::new(&self.reason, format!("{}. {more}", self.message.trim_end_matches('.')))
    }
}

impl From<&Stall> for Cause {
    fn from(stall: &Stall) -> Self {
        Self::new(&stall.reason.to_string(), &stall.message)
    }
}

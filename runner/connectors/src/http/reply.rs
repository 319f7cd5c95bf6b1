//! What a reply's status and headers say about a service.

use std::time::Duration;

use jiff::Timestamp;
use jiff::fmt::rfc2822;
use reqwest::StatusCode;
use reqwest::header::{DATE, HeaderMap, RETRY_AFTER};
use weirgate_crds::report::{Reason, Stall};
use weirgate_engine::Attempt;

pub struct Reply {
    pub status: StatusCode,
    pub body: Vec<u8>,
    /// The scheme, host and port that answered.
    pub node: String,
    pub retry_after: Option<Duration>,
}

impl Reply {
    /// What an unwelcome status says about the service. `detail` is safe to show.
    pub fn stall(&self, detail: &str) -> Stall {
        let (reason, advice) = reason_for(self.status.as_u16());
        let detail = if detail.is_empty() { String::new() } else { format!(" ({detail})") };
        Stall::new(reason, format!("{} answered {}{detail}; {advice}", self.node, self.status))
    }

    /// The attempt that this reply failed, with the pause that it asks for.
    pub fn failure(&self, stall: Stall) -> Attempt {
        match self.retry_after {
            Some(pause) => {
                let message = format!("{}; its Retry-After is {} s", stall.message, pause.as_secs());
                Attempt::Deferred(Stall::new(stall.reason, message), pause)
            }
            None => Attempt::Failed(stall),
        }
    }
}

/// The cause that a failure's status stands for, and what to do about it.
pub fn reason_for(status: u16) -> (Reason, &'static str) {
    match status {
        401 => (Reason::SinkAuthenticationFailed, "check the sink's auth"),
        407 => (Reason::SinkAuthenticationFailed, "check the sink's proxy.basic"),
        403 => (Reason::SinkAccessDenied, "let this user write there"),
        429 => (Reason::SinkOverloaded, "sending again, more slowly"),
        502..=504 => (Reason::SinkUnreachable, "check the server"),
        500.. => (Reason::SinkError, "check the server's log"),
        300..=399 => (Reason::SinkError, "redirects are not followed; set the sink's url to the final address"),
        _ => (Reason::SinkError, "check the sink's url, and any proxy in between"),
    }
}

/// As much of a server's own words as a dead letter keeps.
pub fn excerpt(words: &str) -> String {
    words[..words.floor_char_boundary(2000)].to_owned()
}

/// The header holds seconds or a date. A date is held against the server's own clock, if it tells it.
pub(super) fn retry_after(headers: &HeaderMap, now: Timestamp) -> Option<Duration> {
    let text = |name| headers.get(name)?.to_str().ok();
    let date = |name| rfc2822::DateTimeParser::new().parse_timestamp(text(name)?).ok();
    if let Ok(seconds) = text(RETRY_AFTER)?.parse() {
        return Some(Duration::from_secs(seconds));
    }
    Some(date(RETRY_AFTER)?.duration_since(date(DATE).unwrap_or(now)).try_into().unwrap_or_default())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn retry_after_is_seconds_or_a_date_by_the_servers_clock() {
        let pause = |after: &'static str, date: &'static str| {
            let headers = [(RETRY_AFTER, after.parse().unwrap()), (DATE, date.parse().unwrap())];
            retry_after(&headers.into_iter().collect(), Timestamp::UNIX_EPOCH).map(|pause| pause.as_secs())
        };
        assert_eq!(pause("120", ""), Some(120));
        assert_eq!(pause("Thu, 01 Jan 1970 00:00:09 GMT", ""), Some(9));
        assert_eq!(pause("Fri, 01 Jan 2027 00:00:09 GMT", "Fri, 01 Jan 2027 00:00:02 GMT"), Some(7));
        assert_eq!(pause("Thu, 01 Jan 1970 00:00:09 GMT", "Fri, 01 Jan 2027 00:00:02 GMT"), Some(0));
        assert_eq!(pause("-1", ""), None);
    }
}

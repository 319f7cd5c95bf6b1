//! Figures as people read them.

use jiff::Timestamp;
use weirgate_crds::status::{Columns, KafkaConnectorStatus, Lag};

const UNKNOWN: &str = "unknown";

pub(super) fn of(status: &KafkaConnectorStatus, wanted_pods: i32, now: Timestamp) -> Columns {
    let of_lag = |show: fn(&Lag) -> Option<String>| match &status.lag {
        Some(lag) if lag.stale => "stale".to_owned(),
        lag => lag.as_ref().and_then(show).unwrap_or(UNKNOWN.to_owned()),
    };
    let last_record = status.plugin.as_ref().and_then(|plugin| plugin.last_record_at);
    let since = |time| format!("{} ago", age(now.duration_since(time).as_secs_f64().round()));
    Columns {
        pods: format!("{}/{wanted_pods}", status.ready_replicas),
        lag: of_lag(|lag| Some(lag.records.to_string())),
        behind: last_record.map_or_else(|| of_lag(|lag| lag.seconds.map(age)), since),
        rate: status.rate.map_or(UNKNOWN.to_owned(), |records| rate(records as f64)),
    }
}

pub fn age(seconds: f64) -> String {
    match seconds {
        ..0.05 => "0s".to_owned(),
        ..9.95 => format!("{seconds:.1}s"),
        ..120.0 => format!("{seconds:.0}s"),
        ..7200.0 => format!("{}m", (seconds / 60.0).floor()),
        ..172_800.0 => format!("{}h", (seconds / 3600.0).floor()),
        _ => format!("{}d", (seconds / 86_400.0).floor()),
    }
}

pub fn rate(per_second: f64) -> String {
    match per_second {
        ..999.5 => format!("{per_second:.0}/s"),
        ..9950.0 => format!("{:.1}k/s", per_second / 1e3),
        ..999_500.0 => format!("{:.0}k/s", per_second / 1e3),
        _ => format!("{:.1}M/s", per_second / 1e6),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn figures_are_short_at_every_size() {
        assert_eq!([0.0, 0.4, 59.0, 750.0, 9000.0, 300_000.0].map(age), ["0s", "0.4s", "59s", "12m", "2h", "3d"]);
        assert_eq!([0.0, 999.9, 41_200.0, 1_240_000.0].map(rate), ["0/s", "1.0k/s", "41k/s", "1.2M/s"]);
    }
}

use std::str::FromStr;

use jiff::Timestamp;
use jiff::tz::TimeZone;

/// One way to write a moment.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum DateFormat {
    Iso8601,
    /// A count of units since 1970.
    Unix {
        unit_nanoseconds: i128,
    },
    Strftime(String),
}

impl FromStr for DateFormat {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let unix = |unit_nanoseconds| Ok(Self::Unix { unit_nanoseconds });
        let sample = Timestamp::UNIX_EPOCH.to_zoned(TimeZone::UTC);
        match text {
            "iso8601" => Ok(Self::Iso8601),
            "unixDays" => unix(86_400_000_000_000),
            "unixSeconds" => unix(1_000_000_000),
            "unixMillis" => unix(1_000_000),
            "unixMicros" => unix(1_000),
            "unixNanos" => unix(1),
            _ if text.contains('%') && jiff::fmt::strtime::format(text, &sample).is_ok() => {
                Ok(Self::Strftime(text.to_owned()))
            }
            _ => Err(format!(
                "`{text}` is not a date format; use iso8601, unixDays, unixSeconds, unixMillis, unixMicros, \
                 unixNanos or a strftime format such as %d/%m/%Y %H:%M"
            )),
        }
    }
}

/// A time zone, by its IANA name.
#[derive(Clone, Debug)]
pub struct Zone(pub TimeZone);

impl FromStr for Zone {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        // The bundled database, so that a laptop and a pod agree.
        let zone = jiff::tz::TimeZoneDatabase::bundled().get(text);
        zone.map(Self).map_err(|_| format!("`{text}` is not a time zone; write a name such as Europe/Paris"))
    }
}

//! `date`

use jiff::civil::{self, DateTime};
use jiff::fmt::strtime::{self, BrokenDownTime};
use jiff::fmt::temporal::Pieces;
use jiff::tz::{AmbiguousOffset, Offset, TimeZone};
use jiff::{SignedDuration, Timestamp};
use weirgate_crds::spec;
use weirgate_crds::syntax::DateFormat;
use weirgate_engine::{RecordError, json};

use super::convert::{Convert, text};
use super::fault;
use crate::decimal::Decimal;

/// In UTC. A `Timestamp` ends before 9999-12-31, which databases use for "never".
type Moment = DateTime;

const EPOCH: Moment = civil::datetime(1970, 1, 1, 0, 0, 0, 0);

pub struct Date {
    from: Vec<DateFormat>,
    format: DateFormat,
    zone: TimeZone,
}

impl Date {
    pub fn new(spec: &spec::Date) -> Result<Self, String> {
        let mut from: Vec<_> = spec.from.iter().map(|format| DateFormat::clone(format)).collect();
        if from.is_empty() {
            from = vec![DateFormat::Iso8601, DateFormat::Unix { unit_nanoseconds: 1_000_000 }];
        }
        let format = spec.format.as_deref().cloned().unwrap_or(DateFormat::Iso8601);
        let date = Self { from, format, zone: spec.time_zone.as_ref().map_or(TimeZone::UTC, |zone| zone.0.clone()) };
        let sample = civil::datetime(2027, 11, 22, 10, 14, 15, 123_000_000);
        for format in &date.from {
            if let DateFormat::Strftime(pattern) = format
                && date.write(pattern, sample).and_then(|text| date.read(format, text.trim(), true)).is_none()
            {
                return Err(format!(
                    "no date can be read with `{pattern}`; it needs a year, a month and a day, \
                     and for a zone %z or %Q, not %Z"
                ));
            }
        }
        Ok(date)
    }

    fn read(&self, format: &DateFormat, text: &str, is_string: bool) -> Option<Moment> {
        match format {
            // The number 20270101 is a count, and the string is a day.
            DateFormat::Iso8601 if Decimal::parse(text).is_some() && !(is_string && text.len() == 8) => None,
            DateFormat::Iso8601 => {
                let pieces = Pieces::parse(text).ok()?;
                let local = pieces.date().to_datetime(pieces.time().unwrap_or_default());
                match pieces.to_numeric_offset() {
                    Some(offset) => at_offset(local, offset),
                    None => in_zone(local, pieces.to_time_zone().ok()?.as_ref().unwrap_or(&self.zone)),
                }
            }
            DateFormat::Unix { unit_nanoseconds } => {
                const BILLIONTHS: i64 = 9;
                const BILLION: i128 = 1_000_000_000;
                let nanoseconds =
                    Decimal::parse(text)?.truncated(BILLIONTHS)?.checked_mul(*unit_nanoseconds)? / BILLION;
                let seconds = (nanoseconds / BILLION).try_into().ok()?;
                EPOCH.checked_add(SignedDuration::new(seconds, (nanoseconds % BILLION) as i32)).ok()
            }
            DateFormat::Strftime(format) => {
                let parts = strtime::parse(format, text).ok()?;
                let local = || parts.to_datetime().ok();
                match (parts.timestamp(), parts.offset(), parts.iana_time_zone()) {
                    (Some(_), ..) => Some(Offset::UTC.to_datetime(parts.to_timestamp().ok()?)),
                    (_, Some(offset), _) => at_offset(local()?, offset),
                    (_, _, Some(name)) => in_zone(local()?, &TimeZone::get(name).ok()?),
                    _ => in_zone(local()?, &self.zone),
                }
            }
        }
    }

    fn write(&self, format: &str, moment: Moment) -> Option<String> {
        if let Ok(timestamp) = Offset::UTC.to_timestamp(moment) {
            return strtime::format(format, &timestamp.to_zoned(self.zone.clone())).ok();
        }
        let offset = self.zone.to_offset(if moment > EPOCH { Timestamp::MAX } else { Timestamp::MIN });
        let mut parts = BrokenDownTime::from(at_offset(moment, -offset)?);
        parts.set_offset(Some(offset));
        parts.to_string(format).ok()
    }
}

fn at_offset(local: DateTime, offset: Offset) -> Option<Moment> {
    local.checked_sub(SignedDuration::from_secs(offset.seconds().into())).ok()
}

/// A time that the clocks skip or repeat has the offset from before the change.
fn in_zone(local: DateTime, zone: &TimeZone) -> Option<Moment> {
    let (AmbiguousOffset::Unambiguous { offset }
    | AmbiguousOffset::Gap { before: offset, .. }
    | AmbiguousOffset::Fold { before: offset, .. }) = zone.to_ambiguous_timestamp(local).offset();
    at_offset(local, offset)
}

impl Convert for Date {
    fn convert(&mut self, json: &str, out: &mut Vec<u8>) -> Result<(), RecordError> {
        let text = text(json)?;
        let moment = self.from.iter().find_map(|format| self.read(format, text.trim(), json.starts_with('"')));
        let moment = moment.ok_or_else(|| fault("it is not a date in any format that `from` names"))?;
        match &self.format {
            DateFormat::Iso8601 => json::push_string(out, &format!("{moment}Z")),
            DateFormat::Unix { unit_nanoseconds } => {
                let count = moment.duration_since(EPOCH).as_nanos().div_euclid(*unit_nanoseconds);
                out.extend_from_slice(itoa::Buffer::new().format(count).as_bytes());
            }
            DateFormat::Strftime(format) => {
                let written = self.write(format, moment);
                json::push_string(out, &written.ok_or_else(|| fault("its date does not fit `format`"))?);
            }
        }
        Ok(())
    }
}

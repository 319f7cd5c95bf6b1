//! `date`

use jiff::fmt::strtime;
use jiff::tz::TimeZone;
use jiff::{Timestamp, civil};
use weirgate_crds::spec;
use weirgate_crds::syntax::DateFormat;
use weirgate_engine::{RecordError, json};

use super::convert::{Convert, text};
use super::fault;
use crate::decimal::Decimal;

pub struct Date {
    from: Vec<DateFormat>,
    format: DateFormat,
    zone: TimeZone,
}

impl Date {
    pub fn new(spec: &spec::Date) -> Self {
        let mut from: Vec<_> = spec.from.iter().map(|format| DateFormat::clone(format)).collect();
        if from.is_empty() {
            from = vec![DateFormat::Iso8601, DateFormat::Unix { unit_nanoseconds: 1_000_000 }];
        }
        let format = spec.format.as_deref().cloned().unwrap_or(DateFormat::Iso8601);
        Self { from, format, zone: spec.time_zone.as_ref().map_or(TimeZone::UTC, |zone| zone.0.clone()) }
    }

    fn read(&self, format: &DateFormat, text: &str) -> Option<Timestamp> {
        let in_zone = |local: civil::DateTime| self.zone.to_timestamp(local).ok();
        match format {
            // ISO 8601 would also take the count 20270101 for a day.
            DateFormat::Iso8601 if Decimal::parse(text).is_some() => None,
            DateFormat::Iso8601 => text.parse().ok().or_else(|| in_zone(text.parse().ok()?)),
            DateFormat::Unix { unit_nanoseconds } => {
                const BILLIONTHS: i64 = 9;
                let nanoseconds = Decimal::parse(text)?.truncated(BILLIONTHS)?.checked_mul(*unit_nanoseconds)?;
                let range = Timestamp::MIN.as_nanosecond()..=Timestamp::MAX.as_nanosecond();
                Timestamp::from_nanosecond(Some(nanoseconds / 1_000_000_000).filter(|it| range.contains(it))?).ok()
            }
            DateFormat::Strftime(format) => {
                let parts = strtime::parse(format, text).ok()?;
                let zoned =
                    || parts.to_zoned_with(&jiff::tz::TimeZoneDatabase::bundled()).ok().map(|it| it.timestamp());
                match parts.iana_time_zone() {
                    Some(_) => zoned(),
                    None if parts.offset().is_some() || parts.timestamp().is_some() => parts.to_timestamp().ok(),
                    None => in_zone(parts.to_datetime().ok()?),
                }
            }
        }
    }
}

impl Convert for Date {
    fn convert(&mut self, json: &str, out: &mut Vec<u8>) -> Result<(), RecordError> {
        let text = text(json)?;
        let moment = self.from.iter().find_map(|format| self.read(format, text.trim()));
        let moment = moment.ok_or_else(|| fault("it is not a date in any format that `from` names"))?;
        match &self.format {
            DateFormat::Iso8601 => json::push_string(out, &moment.to_string()),
            DateFormat::Unix { unit_nanoseconds } => {
                let count = moment.as_nanosecond().div_euclid(*unit_nanoseconds);
                out.extend_from_slice(itoa::Buffer::new().format(count).as_bytes());
            }
            DateFormat::Strftime(format) => {
                let written = strtime::format(format, &moment.to_zoned(self.zone.clone()));
                json::push_string(out, &written.map_err(|_| fault("its date does not fit `format`"))?);
            }
        }
        Ok(())
    }
}

//! Dates and times as ISO 8601 strings.
//!
//! The calendar is worked out here because databases store "infinity" as a day in a year of nine
//! digits, which the date libraries refuse.

use std::iter::repeat_n;

use super::Writer;

const SECONDS_PER_DAY: i64 = 86_400;

/// Each is the number of its ticks in a second.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Unit {
    Millis = 1_000,
    Micros = 1_000_000,
    Nanos = 1_000_000_000,
}

impl Unit {
    /// Whole seconds, rounded down, and nanoseconds.
    pub fn split(self, ticks: i64) -> (i64, u32) {
        let per_second = self as i64;
        (ticks.div_euclid(per_second), (ticks.rem_euclid(per_second) * (Self::Nanos as i64 / per_second)) as u32)
    }
}

impl Writer<'_> {
    /// Counted from 1970, as are the seconds of [`Self::timestamp`].
    pub fn date(&mut self, days: i32) {
        self.calendar_date(civil(days.into()));
    }

    pub fn calendar_date(&mut self, date: (i64, u64, u64)) {
        self.raw(b"\"");
        self.year_month_day(date);
        self.raw(b"\"");
    }

    /// Since midnight. MySQL's times can be negative, and longer than a day.
    pub fn time(&mut self, ticks: i64, unit: Unit) {
        let (seconds, nanos) = unit.split(ticks.saturating_abs());
        self.raw(if ticks < 0 { b"\"-" } else { b"\"" });
        self.clock(seconds.unsigned_abs(), nanos);
        self.raw(b"\"");
    }

    pub fn timestamp(&mut self, (seconds, nanos): (i64, u32), is_utc: bool) {
        self.raw(b"\"");
        self.year_month_day(civil(seconds.div_euclid(SECONDS_PER_DAY)));
        self.raw(b"T");
        self.clock(seconds.rem_euclid(SECONDS_PER_DAY).unsigned_abs(), nanos);
        self.raw(if is_utc { b"Z\"" } else { b"\"" });
    }

    pub fn duration(&mut self, months: u32, days: u32, nanos: i128) {
        self.raw(if nanos < 0 { b"\"-P" } else { b"\"P" });
        for (count, letter) in [(months, b"M"), (days, b"D")].into_iter().filter(|(count, _)| *count > 0) {
            self.integer(count);
            self.raw(letter);
        }
        self.raw(b"T");
        self.integer(nanos.unsigned_abs() / Unit::Nanos as u128);
        self.fraction((nanos.unsigned_abs() % Unit::Nanos as u128) as u32);
        self.raw(b"S\"");
    }

    fn year_month_day(&mut self, (year, month, day): (i64, u64, u64)) {
        self.out.extend((!(0..=9999).contains(&year)).then_some(if year < 0 { b'-' } else { b'+' }));
        self.padded(year.unsigned_abs(), 4);
        self.pair(b'-', month);
        self.pair(b'-', day);
    }

    fn clock(&mut self, seconds: u64, nanos: u32) {
        self.padded(seconds / 3600, 2);
        self.pair(b':', seconds / 60 % 60);
        self.pair(b':', seconds % 60);
        self.fraction(nanos);
    }

    /// The fewest of 0, 3, 6 and 9 digits that lose nothing.
    fn fraction(&mut self, nanos: u32) {
        let (digits, width) = match nanos {
            0 => return,
            _ if nanos.is_multiple_of(1_000_000) => (nanos / 1_000_000, 3),
            _ if nanos.is_multiple_of(1_000) => (nanos / 1_000, 6),
            _ => (nanos, 9),
        };
        self.raw(b".");
        self.padded(digits.into(), width);
    }

    fn pair(&mut self, separator: u8, number: u64) {
        self.raw(&[separator, b'0' + (number / 10 % 10) as u8, b'0' + (number % 10) as u8]);
    }

    fn padded(&mut self, number: u64, width: usize) {
        let mut buffer = itoa::Buffer::new();
        let digits = buffer.format(number);
        self.out.extend(repeat_n(b'0', width.saturating_sub(digits.len())));
        self.raw(digits.as_bytes());
    }
}

/// The year, month and day. It counts in cycles of 400 years that start in March, so that a leap
/// day comes last.
fn civil(days_since_1970: i64) -> (i64, u64, u64) {
    const DAYS_PER_CYCLE: i64 = 146_097;
    const DAYS_BEFORE_1970: i64 = 719_468;
    let days = days_since_1970 + DAYS_BEFORE_1970;
    let in_cycle = days.rem_euclid(DAYS_PER_CYCLE).unsigned_abs();
    let year = (in_cycle - in_cycle / 1460 + in_cycle / 36_524 - in_cycle / 146_096) / 365;
    let in_year = in_cycle - (365 * year + year / 4 - year / 100);
    let from_march = (5 * in_year + 2) / 153;
    let year = days.div_euclid(DAYS_PER_CYCLE) * 400 + year as i64 + i64::from(from_march >= 10);
    (year, (from_march + 2) % 12 + 1, in_year - (153 * from_march + 2) / 5 + 1)
}

#[cfg(test)]
mod tests {
    use super::super::written;
    use super::*;

    fn timestamp(ticks: i64, unit: Unit) -> String {
        written(|out| out.timestamp(unit.split(ticks), true)).replace('"', "")
    }

    #[test]
    fn timestamps_agree_with_a_date_library() {
        let mut random = fastrand::Rng::with_seed(2);
        for micros in (0..20_000).map(|_| random.i64(-62_000_000_000_000_000..253_000_000_000_000_000)) {
            let read: jiff::Timestamp = timestamp(micros, Unit::Micros).parse().unwrap();
            assert_eq!(read.as_microsecond(), micros);
        }
    }

    #[test]
    fn the_ends_of_time_have_a_text_too() {
        assert_eq!(timestamp(-1, Unit::Nanos), "1969-12-31T23:59:59.999999999Z");
        assert_eq!(timestamp(i64::MAX, Unit::Millis), "+292278994-08-17T07:12:55.807Z");
        assert_eq!(timestamp(i64::MIN, Unit::Millis), "-292275055-05-16T16:47:04.192Z");
        assert_eq!(written(|out| out.time(-3_020_399_000, Unit::Millis)), r#""-838:59:59""#);
    }
}

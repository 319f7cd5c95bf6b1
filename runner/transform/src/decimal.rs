//! Numbers as text, so that none loses a digit.

/// A number as people write it: `+007`, `.5` and `1.` are taken too.
pub struct Decimal<'a> {
    is_negative: bool,
    /// Without leading zeros.
    whole: &'a str,
    fraction: &'a str,
    /// With its `e`, or empty.
    exponent: &'a str,
}

impl<'a> Decimal<'a> {
    pub fn parse(text: &'a str) -> Option<Self> {
        let unsigned = |text: &'a str| text.strip_prefix(['+', '-']).unwrap_or(text);
        let is_digits = |text: &str| text.bytes().all(|byte| byte.is_ascii_digit());
        let digits = unsigned(text);
        let (mantissa, exponent) = digits.split_at(digits.find(['e', 'E']).unwrap_or(digits.len()));
        let (whole, fraction) = mantissa.split_once('.').unwrap_or((mantissa, ""));
        let is_valid = is_digits(whole)
            && is_digits(fraction)
            && whole.len() + fraction.len() > 0
            && exponent.get(1..).map(unsigned).is_none_or(|power| !power.is_empty() && is_digits(power));
        let whole = whole.trim_start_matches('0');
        is_valid.then_some(Self { is_negative: text.starts_with('-'), whole, fraction, exponent })
    }

    pub fn is_zero(&self) -> bool {
        self.digits().all(|digit| digit == 0)
    }

    /// Whether both are the same number, however each is written.
    pub fn equals(&self, other: &Self) -> bool {
        let significant = |number: &Self| {
            let zeros = number.digits().take_while(|digit| *digit == 0).count();
            let count = number.digits().count() - number.digits().rev().take_while(|digit| *digit == 0).count();
            (zeros..count, number.point().map(|point| point - zeros as i64))
        };
        let ((ours, our_point), (theirs, their_point)) = (significant(self), significant(other));
        self.is_zero() && other.is_zero()
            || (self.is_negative, our_point) == (other.is_negative, their_point)
                && self.digits().take(ours.end).skip(ours.start).eq(other.digits().take(theirs.end).skip(theirs.start))
    }

    /// Times ten to the power of `shift`, without what then follows the point.
    pub fn truncated(&self, shift: i64) -> Option<i128> {
        if self.is_zero() {
            return Some(0);
        }
        let count = usize::try_from(self.point()? + shift).unwrap_or(0);
        let mut digits = self.digits().chain(std::iter::repeat(0)).take(count);
        let size = digits.try_fold(0_i128, |sum, digit| sum.checked_mul(10)?.checked_add(digit.into()))?;
        Some(if self.is_negative { -size } else { size })
    }

    fn digits(&self) -> impl DoubleEndedIterator<Item = u8> {
        self.whole.bytes().chain(self.fraction.bytes()).map(|digit| digit - b'0')
    }

    /// How many of the digits stand before the point.
    fn point(&self) -> Option<i64> {
        let power = self.exponent.get(1..).map_or(Ok(0), str::parse::<i32>).ok()?;
        Some(self.whole.len() as i64 + i64::from(power))
    }

    /// A number that was read from JSON comes out as it was.
    pub fn push_json(&self, out: &mut Vec<u8>) {
        let sign = if self.is_negative { "-" } else { "" };
        let whole = if self.whole.is_empty() { "0" } else { self.whole };
        let point = if self.fraction.is_empty() { "" } else { "." };
        for part in [sign, whole, point, self.fraction, self.exponent] {
            out.extend_from_slice(part.as_bytes());
        }
    }
}

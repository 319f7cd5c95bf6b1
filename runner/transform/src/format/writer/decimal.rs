//! Decimals as JSON numbers, with every digit.

use std::iter::repeat_n;

use super::{Fault, Writer};

/// About 2,400 digits. The time that it takes to find them grows with the square of this.
const MAX_BYTES: usize = 1024;
/// Other scales are written as an exponent.
const PLAIN_SCALES: std::ops::RangeInclusive<i32> = -100..=1000;

impl Writer<'_> {
    /// `unscaled` is in two's complement, its most significant byte first.
    pub fn decimal(&mut self, unscaled: &[u8], scale: i32) -> Result<(), Fault> {
        let is_negative = unscaled.first().is_some_and(|first| *first >= 0x80);
        if unscaled.len() > MAX_BYTES {
            return Err("a decimal in it has over 1,024 bytes");
        }
        self.out.extend(is_negative.then_some(b'-'));
        if unscaled.len() <= size_of::<i128>() {
            let number = unscaled.iter().fold(-i128::from(is_negative), |high, low| high << 8 | i128::from(*low));
            self.scaled(itoa::Buffer::new().format(number.unsigned_abs()).as_bytes(), scale);
        } else {
            self.scaled(&long_digits(unscaled, is_negative), scale);
        }
        Ok(())
    }

    fn scaled(&mut self, digits: &[u8], scale: i32) {
        let places = scale.unsigned_abs() as usize;
        if !PLAIN_SCALES.contains(&scale) {
            self.raw(digits);
            self.raw(b"e");
            self.integer(-i64::from(scale));
        } else if scale <= 0 {
            self.raw(digits);
            self.out.extend(repeat_n(b'0', if digits == b"0" { 0 } else { places }));
        } else {
            let (whole, fraction) = digits.split_at(digits.len().saturating_sub(places));
            self.raw(if whole.is_empty() { b"0" } else { whole });
            self.raw(b".");
            self.out.extend(repeat_n(b'0', places - fraction.len()));
            self.raw(fraction);
        }
    }
}

/// The digits of the number's magnitude.
fn long_digits(unscaled: &[u8], is_negative: bool) -> Vec<u8> {
    const GROUP: u64 = 10_u64.pow(16);
    // Groups of 16 digits, the lowest first.
    let mut groups = vec![0];
    let mut multiply_and_add = |factor: u64, mut carry: u64| {
        for group in &mut groups {
            let sum = *group * factor + carry;
            (*group, carry) = (sum % GROUP, sum / GROUP);
        }
        groups.extend((carry > 0).then_some(carry));
    };
    unscaled.iter().for_each(|byte| multiply_and_add(256, u64::from(if is_negative { !byte } else { *byte })));
    multiply_and_add(1, is_negative.into());
    let highest = groups.pop().unwrap_or_default().to_string();
    groups.iter().rev().fold(highest, |digits, group| digits + &format!("{group:016}")).into_bytes()
}

#[cfg(test)]
mod tests {
    use super::super::written;

    fn decimal(unscaled: &[u8], scale: i32) -> String {
        written(|out| out.decimal(unscaled, scale).unwrap())
    }

    #[test]
    fn the_scale_places_the_point() {
        let scales = [0, 2, 3, 5, -2, i32::MAX, i32::MIN];
        let expected = ["-120", "-1.20", "-0.120", "-0.00120", "-12000", "-120e-2147483647", "-120e2147483648"];
        assert_eq!(scales.map(|scale| decimal(&[0x88], scale)), expected);
        assert_eq!([decimal(&[], 2), decimal(&[0], -2)], ["0.00", "0"]);
    }

    #[test]
    fn numbers_of_any_width_keep_every_digit() {
        let mut random = fastrand::Rng::with_seed(1);
        for number in (0..2000).map(|_| random.i128(..) >> random.u32(..128)).chain([i128::MIN, 0, -1]) {
            let padding = [if number < 0 { 0xff } else { 0 }; 3];
            assert_eq!(decimal(&number.to_be_bytes(), 0), number.to_string());
            assert_eq!(decimal(&[&padding[..], &number.to_be_bytes()].concat(), 0), number.to_string());
        }
        assert_eq!(decimal(&[&[1][..], &[0; 20]].concat(), 1), "146150163733090291820368483271628301965593254297.6");
    }
}

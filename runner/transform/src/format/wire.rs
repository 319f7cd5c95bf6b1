//! Reads binary data. No length in it is believed before the bytes are seen to be there.

/// What is wrong with a record. It quotes nothing from it.
pub type Fault = &'static str;

const CUT_SHORT: Fault = "it ends too early";

#[derive(Clone, Copy)]
pub struct Wire<'a>(pub &'a [u8]);

impl<'a> Wire<'a> {
    #[inline]
    pub fn take(&mut self, length: u64) -> Result<&'a [u8], Fault> {
        usize::try_from(length).ok().and_then(|length| self.0.split_off(..length)).ok_or(CUT_SHORT)
    }

    #[inline]
    pub fn array<const N: usize>(&mut self) -> Result<[u8; N], Fault> {
        let (taken, rest) = self.0.split_first_chunk().ok_or(CUT_SHORT)?;
        self.0 = rest;
        Ok(*taken)
    }

    #[inline]
    pub fn varint(&mut self) -> Result<u64, Fault> {
        let mut number = 0;
        for shift in (0..10).map(|group| group * 7) {
            let [byte] = self.array()?;
            number |= u64::from(byte & 0x7f) << shift;
            if byte < 0x80 && (shift < 63 || byte < 2) {
                return Ok(number);
            }
        }
        Err("a number has over 64 bits")
    }

    #[inline]
    pub fn zigzag(&mut self) -> Result<i64, Fault> {
        self.varint().map(unzigzag)
    }
}

pub fn unzigzag(number: u64) -> i64 {
    (number >> 1) as i64 ^ -((number & 1) as i64)
}

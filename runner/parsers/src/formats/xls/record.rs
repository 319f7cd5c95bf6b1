//! The records of a workbook. A long one goes on in further pieces, even in the middle of a string.

use crate::bytes::Bytes;
use crate::extraction::{Parsed, Stop};

const CONTINUE: u16 = 0x3c;

pub(super) struct Records<'a> {
    length: usize,
    rest: Bytes<'a>,
}

impl<'a> Records<'a> {
    pub fn new(stream: &'a [u8]) -> Self {
        Self { length: stream.len(), rest: Bytes(stream) }
    }
}

impl<'a> Iterator for Records<'a> {
    type Item = Parsed<Record<'a>>;

    fn next(&mut self) -> Option<Self::Item> {
        let position = self.length - self.rest.0.len();
        let (kind, length) = (self.rest.u16()?, self.rest.u16()?);
        let piece = self.rest.take(length.into()).ok_or_else(|| Stop::malformed("the workbook is cut short"));
        Some(piece.map(|piece| Record { kind, position, piece: Bytes(piece), following: self.rest }))
    }
}

pub(super) struct Record<'a> {
    pub kind: u16,
    pub position: usize,
    piece: Bytes<'a>,
    following: Bytes<'a>,
}

impl<'a> Record<'a> {
    pub fn next_piece(&mut self) -> Option<&mut Self> {
        let length = self.following.u16().filter(|kind| *kind == CONTINUE).and(self.following.u16())?;
        self.piece = Bytes(self.following.take(length.into())?);
        Some(self)
    }

    pub fn rest_of_piece(&self) -> &'a [u8] {
        self.piece.0
    }

    pub fn take(&mut self, length: usize) -> Option<&'a [u8]> {
        if self.piece.0.is_empty() && length > 0 {
            self.next_piece()?;
        }
        self.piece.take(length)
    }

    pub fn skip(&mut self, mut length: usize) -> Option<&mut Self> {
        while length > self.piece.0.len() {
            length -= self.piece.0.len();
            self.next_piece()?;
        }
        self.piece.take(length).map(|_| self)
    }

    pub fn array<const N: usize>(&mut self) -> Option<[u8; N]> {
        self.take(N)?.try_into().ok()
    }

    pub fn u16(&mut self) -> Option<u16> {
        self.array().map(u16::from_le_bytes)
    }

    pub fn u32(&mut self) -> Option<u32> {
        self.array().map(u32::from_le_bytes)
    }

    /// A string of `length` characters. Each piece of it says whether they take one byte or two.
    pub fn string(&mut self, length: usize) -> Option<String> {
        const WIDE: u8 = 1;
        const PHONETIC: u8 = 4;
        const RICH: u8 = 8;
        let [mut flags] = self.array()?;
        let runs = if flags & RICH == 0 { 0 } else { usize::from(self.u16()?) };
        let phonetics = if flags & PHONETIC == 0 { 0 } else { self.u32()? as usize };
        let mut units = Vec::with_capacity(length);
        loop {
            let left = length - units.len();
            if flags & WIDE == 0 {
                units.extend(self.piece.take(left.min(self.piece.0.len()))?.iter().copied().map(u16::from));
            } else {
                units.extend(std::iter::from_fn(|| self.piece.u16()).take(left));
            }
            if units.len() == length {
                self.skip(runs * 4 + phonetics);
                return Some(String::from_utf16_lossy(&units));
            }
            flags = self.next_piece()?.piece.u8()?;
        }
    }
}

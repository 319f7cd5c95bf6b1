//! Finds the encoding of text.

use std::borrow::Cow;

use chardetng::{EncodingDetector, Iso2022JpDetection, Utf8Detection};
use encoding_rs::{Encoding, ISO_2022_JP, REPLACEMENT, UTF_8, UTF_16BE, UTF_16LE, WINDOWS_1252};

/// The start of a file as text, good enough to look for ASCII in, or `None` if the file is binary.
pub(crate) fn sample_as_text(head: &[u8]) -> Option<Cow<'_, str>> {
    let text = match (utf32(head).or_else(|| ebcdic(head)), wide_encoding(head)) {
        (Some(text), _) => text.into(),
        (None, encoding) => encoding.unwrap_or(UTF_8).decode(head).0,
    };
    let is_control = |byte: &u8| matches!(byte, 0..=6 | 14..=25 | 28..=31);
    (text.bytes().filter(is_control).count() * 100 <= text.len() && !text.trim_end_matches('\0').contains('\0'))
        .then_some(text)
}

/// A byte order mark counts most, then what the file or its container `declared`, then a guess.
pub(crate) fn decode<'a>(bytes: &'a [u8], declared: Option<&str>) -> (Cow<'a, str>, &'static str) {
    if let Some(text) = utf32(bytes) {
        return (text.into(), if bytes[0] == 0 { "UTF-32BE" } else { "UTF-32LE" });
    }
    if let Some(text) = declared.is_none().then(|| ebcdic(bytes)).flatten() {
        return (text.into(), "IBM500");
    }
    // A declaration that could be read as ASCII is not in UTF-16, whatever it says.
    let declared = declared
        .and_then(|label| Encoding::for_label(label.as_bytes()))
        .filter(|encoding| ![UTF_16LE, UTF_16BE, REPLACEMENT].contains(encoding));
    let (text, encoding, _) = wide_encoding(bytes).or(declared).unwrap_or_else(|| guess(bytes)).decode(bytes);
    (text, encoding.name())
}

pub(crate) fn of_codepage(number: u16) -> &'static Encoding {
    codepage::to_encoding(number).unwrap_or(WINDOWS_1252)
}

/// The value that follows `name=` near the start of markup.
pub(crate) fn declared_after<'a>(name: &str, head: &'a [u8]) -> Option<&'a str> {
    let at = head.windows(name.len()).position(|window| window.eq_ignore_ascii_case(name.as_bytes()))?;
    let value = head[at + name.len()..].trim_ascii_start().strip_prefix(b"=")?;
    let mut words = value.split(|byte| !byte.is_ascii_alphanumeric() && !b"-_".contains(byte));
    str::from_utf8(words.find(|word| !word.is_empty())?).ok()
}

fn guess(bytes: &[u8]) -> &'static Encoding {
    const SAMPLE: usize = 16 * 1024;
    let ascii = Encoding::ascii_valid_up_to(bytes);
    if ascii == bytes.len() {
        return if memchr::memmem::find(bytes, b"\x1b$B").is_some() { ISO_2022_JP } else { WINDOWS_1252 };
    }
    if is_mostly_utf8(&bytes[ascii..]) {
        return UTF_8;
    }
    let from = ascii.saturating_sub(16);
    let mut detector = EncodingDetector::new(Iso2022JpDetection::Deny);
    detector.feed(&bytes[from..bytes.len().min(from + SAMPLE)], bytes.len() <= from + SAMPLE);
    detector.guess(None, Utf8Detection::Deny)
}

/// A few stray bytes, as in a log that was cut short, do not make it another encoding.
fn is_mostly_utf8(bytes: &[u8]) -> bool {
    if Encoding::utf8_valid_up_to(bytes) == bytes.len() {
        return true;
    }
    let (mut sequences, mut faults) = (0, 0);
    for chunk in bytes.utf8_chunks() {
        sequences += chunk.valid().bytes().filter(|byte| *byte >= 0xc0).count();
        faults += usize::from(!chunk.invalid().is_empty());
    }
    sequences > faults * 4
}

/// The encoding of a byte order mark, or UTF-16 where every other byte is zero.
fn wide_encoding(bytes: &[u8]) -> Option<&'static Encoding> {
    let units = bytes[..bytes.len().min(512)].as_chunks::<2>().0;
    let mostly_ascii = |low: usize| {
        let is_ascii = |unit: &&[u8; 2]| unit[1 - low] == 0 && matches!(unit[low], 9..=13 | 32..=126);
        units.len() >= 2 && units.iter().filter(is_ascii).count() * 4 >= units.len() * 3
    };
    let marked = Encoding::for_bom(bytes).map(|(encoding, _)| encoding);
    marked.or_else(|| mostly_ascii(0).then_some(UTF_16LE)).or_else(|| mostly_ascii(1).then_some(UTF_16BE))
}

fn utf32(bytes: &[u8]) -> Option<String> {
    let (number, rest): (fn([u8; 4]) -> u32, _) = match bytes {
        [0xff, 0xfe, 0, 0, rest @ ..] => (u32::from_le_bytes, rest),
        [0, 0, 0xfe, 0xff, rest @ ..] => (u32::from_be_bytes, rest),
        _ => return None,
    };
    let letter = |unit: &[u8; 4]| char::from_u32(number(*unit)).unwrap_or(char::REPLACEMENT_CHARACTER);
    Some(rest.as_chunks().0.iter().map(letter).collect())
}

/// Text from a mainframe: it has EBCDIC's spaces and none of ASCII's, and nearly all of it reads as plain letters.
fn ebcdic(bytes: &[u8]) -> Option<String> {
    const FROM_SPACE_ON: &str = concat!(
        " \u{a0}âäàáãåçñ[.<(+!&éêëèíîïìß]$*);^-/ÂÄÀÁÃÅÇÑ¦,%_>?øÉÊËÈÍÎÏÌ`:#@'=\"",
        "Øabcdefghi«»ðýþ±°jklmnopqrªºæ¸Æ¤µ~stuvwxyz¡¿ÐÝÞ®¢£¥·©§¶¼½¾¬|¯¨´×",
        "{ABCDEFGHI\u{ad}ôöòóõ}JKLMNOPQR¹ûüùúÿ\\÷STUVWXYZ²ÔÖÒÓÕ0123456789³ÛÜÙÚ\u{9f}"
    );
    let sample = &bytes[..bytes.len().min(512)];
    let count = |wanted: fn(&u8) -> bool| sample.iter().filter(|byte| wanted(byte)).count();
    if sample.len() < 32 || sample.contains(&b' ') || count(|byte| *byte == 0x40) * 16 < sample.len() {
        return None;
    }
    let letters: Vec<char> = FROM_SPACE_ON.chars().collect();
    let letter = |byte: &u8| match byte {
        0x05 => '\t',
        0x0d => '\r',
        0x15 | 0x25 => '\n',
        0x40.. => letters[usize::from(byte - 0x40)],
        _ => char::REPLACEMENT_CHARACTER,
    };
    let plain = sample.iter().map(letter).filter(char::is_ascii).count();
    (plain * 10 >= sample.len() * 9 && count(|byte| *byte > 0x80) * 4 >= sample.len())
        .then(|| bytes.iter().map(letter).collect())
}

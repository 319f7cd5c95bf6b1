//! Finds where things end in JSON text that is known to be valid.

/// The position after the string whose opening quote is at `start`, and whether it has escapes.
#[inline]
pub fn string_end(json: &[u8], start: usize) -> (usize, bool) {
    let (mut at, mut has_escapes) = (start + 1, false);
    loop {
        at = next_quote_or_backslash(json, at);
        if json.get(at) != Some(&b'\\') {
            return ((at + 1).min(json.len()), has_escapes);
        }
        (at, has_escapes) = (at + 2, true);
    }
}

/// Eight bytes at a time. Most strings are too short to repay a call to `memchr`.
#[inline]
fn next_quote_or_backslash(json: &[u8], mut at: usize) -> usize {
    const ONES: u64 = u64::from_le_bytes([1; 8]);
    while let Some(chunk) = json.get(at..).and_then(<[u8]>::first_chunk) {
        let equal = |byte: u8| {
            let difference = u64::from_le_bytes(*chunk) ^ (ONES * u64::from(byte));
            difference.wrapping_sub(ONES) & !difference & (ONES << 7)
        };
        let found = equal(b'"') | equal(b'\\');
        if found != 0 {
            return at + found.trailing_zeros() as usize / 8;
        }
        at += 8;
    }
    skip(json, at, |byte| byte != b'"' && byte != b'\\')
}

/// The position after the value that begins at `start`.
#[inline]
pub fn value_end(json: &[u8], start: usize) -> usize {
    match json.get(start) {
        Some(b'"') => string_end(json, start).0,
        Some(b'{' | b'[') => compound_end(json, start),
        _ => skip(json, start + 1, |byte| byte > b' ' && !matches!(byte, b',' | b'}' | b']')),
    }
}

fn compound_end(json: &[u8], start: usize) -> usize {
    let (mut at, mut depth) = (start + 1, 1_usize);
    while depth > 0 && at < json.len() {
        match json[at] {
            b'"' => at = string_end(json, at).0 - 1,
            b'{' | b'[' => depth += 1,
            b'}' | b']' => depth -= 1,
            _ => {}
        }
        at += 1;
    }
    at
}

/// The position of the next name, value or closing bracket.
#[inline]
pub fn next_token(json: &[u8], at: usize) -> usize {
    skip(json, at, |byte| byte <= b' ' || byte == b',' || byte == b':')
}

#[inline]
fn skip(json: &[u8], mut at: usize, is_skipped: impl Fn(u8) -> bool) -> usize {
    while json.get(at).is_some_and(|byte| is_skipped(*byte)) {
        at += 1;
    }
    at
}

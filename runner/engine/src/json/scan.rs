//! The quick way through JSON that is valid. It explains nothing: what it does not vouch for goes to
//! `serde_json`, which has the last word.

use std::ops::Range;

use wide::u8x16;

/// One bit for each open array or object must fit in a `u64`, beside the bit that ends them.
const DEEPEST: u32 = 63;
const WINDOW: usize = 64;

/// `Some` only if `json` is one JSON value. If that is an object with the member `key`, it holds the
/// place of the member's value. `None` also for a few rare things that are valid: very deep nesting
/// and, when a key is sought, an escape in a key of the outermost object.
pub fn scan(json: &[u8], key: Option<&[u8]>) -> Option<Option<Range<usize>>> {
    let mut scanner = Scanner { json, at: 0, window_end: 0, stops: 0 };
    let mut found = None;
    if let (Some(key), b'{') = (key, scanner.token()?) {
        scanner.at += 1;
        let mut is_last = scanner.token()? == b'}';
        while !is_last {
            let (name, is_escaped) = scanner.name()?;
            scanner.token()?;
            let start = scanner.at;
            scanner.value()?;
            if is_escaped || (name == key && found.replace(start..scanner.at).is_some()) {
                return None;
            }
            match scanner.token()? {
                b',' => scanner.at += 1,
                b'}' => is_last = true,
                _ => return None,
            }
        }
        scanner.at += 1;
    } else {
        scanner.value()?;
    }
    scanner.token().is_none().then_some(found)
}

struct Scanner<'a> {
    json: &'a [u8],
    at: usize,
    window_end: usize,
    /// A bit for each of the [`WINDOW`] bytes before `window_end` that a string cannot simply hold.
    stops: u64,
}

// The methods are inlined so that the scanner stays in registers.
impl<'a> Scanner<'a> {
    #[inline(always)]
    fn value(&mut self) -> Option<()> {
        // After the leading 1, a bit for each open container: 1 for an object, 0 for an array.
        let mut open = 1u64;
        loop {
            match self.token()? {
                b'"' => _ = self.string()?,
                start @ (b'{' | b'[') => {
                    self.at += 1;
                    if self.token()? == start + 2 {
                        self.at += 1;
                    } else if open >> DEEPEST != 0 {
                        return None;
                    } else {
                        open = open << 1 | u64::from(start == b'{');
                        if start == b'{' {
                            self.name()?;
                        }
                        continue;
                    }
                }
                b't' => self.word(b"true")?,
                b'f' => self.word(b"false")?,
                b'n' => self.word(b"null")?,
                _ => self.number()?,
            }
            loop {
                if open == 1 {
                    return Some(());
                }
                let (token, in_object) = (self.token()?, open & 1 == 1);
                self.at += 1;
                match (token, in_object) {
                    (b',', true) => break self.name().map(drop)?,
                    (b',', false) => break,
                    (b'}', true) | (b']', false) => open >>= 1,
                    _ => return None,
                }
            }
        }
    }

    /// Passes white space, and returns the next byte without passing it.
    #[inline(always)]
    fn token(&mut self) -> Option<u8> {
        loop {
            let byte = self.peek()?;
            if byte > b' ' || !matches!(byte, b' ' | b'\t' | b'\n' | b'\r') {
                return Some(byte);
            }
            self.at += 1;
        }
    }

    /// Passes a member's name and colon. Returns the name as it is written, and whether that has escapes.
    #[inline(always)]
    fn name(&mut self) -> Option<(&'a [u8], bool)> {
        (self.token()? == b'"').then_some(())?;
        let start = self.at + 1;
        let is_escaped = self.string()?;
        let name = self.json.get(start..self.at - 1).unwrap_or_default();
        (self.token()? == b':').then(|| self.at += 1)?;
        Some((name, is_escaped))
    }

    /// Returns whether the string has escapes.
    #[inline(always)]
    fn string(&mut self) -> Option<bool> {
        let mut is_escaped = false;
        self.at += 1;
        loop {
            self.go_to_stop()?;
            match self.json.get(self.at..)? {
                [b'"', ..] => break,
                [b'\\', b'"' | b'\\' | b'/' | b'b' | b'f' | b'n' | b'r' | b't', ..] => self.at += 2,
                [b'\\', b'u', rest @ ..] if rest.first_chunk::<4>()?.iter().all(u8::is_ascii_hexdigit) => self.at += 6,
                _ => return None,
            }
            is_escaped = true;
        }
        self.at += 1;
        Some(is_escaped)
    }

    /// Goes to the next quote, backslash or control character.
    #[inline(always)]
    fn go_to_stop(&mut self) -> Option<()> {
        loop {
            if self.at < self.window_end {
                let ahead = self.stops >> (self.at + WINDOW - self.window_end);
                if ahead != 0 {
                    self.at += ahead.trailing_zeros() as usize;
                    return Some(());
                }
                self.at = self.window_end;
            }
            self.peek()?;
            // The last window overlaps the one before it.
            self.window_end = (self.at / WINDOW * WINDOW + WINDOW).min(self.json.len());
            self.stops = match self.json[..self.window_end].last_chunk() {
                Some(window) => stops_in(window),
                None => stops_in_short(self.json),
            };
        }
    }

    #[inline(always)]
    fn number(&mut self) -> Option<()> {
        self.take(|byte| byte == b'-');
        if !self.take(|byte| byte == b'0') {
            self.digits()?;
        }
        if self.take(|byte| byte == b'.') {
            self.digits()?;
        }
        if self.take(|byte| matches!(byte, b'e' | b'E')) {
            self.take(|byte| matches!(byte, b'+' | b'-'));
            self.digits()?;
        }
        Some(())
    }

    #[inline(always)]
    fn digits(&mut self) -> Option<()> {
        let start = self.at;
        while self.take(|byte| byte.is_ascii_digit()) {}
        (self.at > start).then_some(())
    }

    #[inline(always)]
    fn word(&mut self, word: &[u8]) -> Option<()> {
        self.json[self.at..].starts_with(word).then(|| self.at += word.len())
    }

    #[inline(always)]
    fn take(&mut self, is_wanted: impl Fn(u8) -> bool) -> bool {
        let is_taken = self.peek().is_some_and(is_wanted);
        if is_taken {
            self.at += 1;
        }
        is_taken
    }

    #[inline(always)]
    fn peek(&self) -> Option<u8> {
        self.json.get(self.at).copied()
    }
}

#[inline(always)]
fn stops_in(window: &[u8; WINDOW]) -> u64 {
    window.as_chunks::<16>().0.iter().rev().fold(0, |later, lane| {
        let lane = u8x16::from_array(*lane);
        let is = |byte| lane.simd_eq(u8x16::splat(byte));
        let is_control = lane.min(u8x16::splat(0x1f)).simd_eq(lane);
        later << 16 | u64::from((is(b'"') | is(b'\\') | is_control).to_bitmask())
    })
}

#[inline(never)]
fn stops_in_short(json: &[u8]) -> u64 {
    let mut window = [b' '; WINDOW];
    window[WINDOW - json.len()..].copy_from_slice(json);
    stops_in(&window)
}

#[cfg(test)]
mod tests {
    use fastrand::Rng;

    use super::*;
    use crate::json::member_by_serde;

    fn pick<'a>(random: &mut Rng, choices: &[&'a str]) -> &'a str {
        choices[random.usize(..choices.len())]
    }

    fn any_json(random: &mut Rng, depth: u32) -> String {
        let items = 0..random.usize(..5);
        let value = match random.u32(..if depth == 0 { 2 } else { 5 }) {
            0 => {
                pick(random, &["true", "false", "null", "0", "-0", "12", "-1.50", "1e9", "0.1E-07", "2e+1"]).to_owned()
            }
            1 => {
                let parts = [
                    "a",
                    "é🙂",
                    "\u{7f}",
                    r#"\""#,
                    r"\\",
                    r"\n",
                    r"\/",
                    r"\u00e9",
                    r"\ud800",
                    "}],:",
                    "twenty plain letters",
                ];
                format!("\"{}\"", (0..random.usize(..12)).map(|_| pick(random, &parts)).collect::<String>())
            }
            2 => format!("[{}]", items.map(|_| any_json(random, depth - 1)).collect::<Vec<_>>().join(",")),
            _ => {
                let member = |at: usize| format!("\"{}\" :{}", ["", "id", "idx", "é"][at], any_json(random, depth - 1));
                format!("{{{}}}", items.map(member).collect::<Vec<_>>().join(","))
            }
        };
        let mut space = || pick(random, &["", "", "", " ", "\r\n\t"]);
        format!("{}{value}{}", space(), space())
    }

    fn damage(random: &mut Rng, json: &mut Vec<u8>) {
        let at = random.usize(..json.len());
        let byte = if random.bool() { random.u8(..128) } else { *random.choice(b"{}[]\",:\\0-.eu").unwrap() };
        match random.u8(..4) {
            0 => json[at] = byte,
            1 => json.insert(at, byte),
            2 => _ = json.remove(at),
            _ => json.truncate(at),
        }
    }

    #[test]
    fn it_agrees_with_serde_on_whole_and_damaged_text() {
        let mut random = Rng::with_seed(7);
        for round in 0..40_000 {
            let mut json = any_json(&mut random, 3).into_bytes();
            let is_damaged = round % 4 > 0;
            if is_damaged {
                damage(&mut random, &mut json);
            }
            let Ok(text) = str::from_utf8(&json) else { continue };
            let is_valid = serde_json::from_str::<serde::de::IgnoredAny>(text).is_ok();
            assert_eq!(scan(&json, None).is_some(), is_valid, "{text}");
            match scan(&json, Some(b"id")) {
                Some(place) => assert_eq!(place.map(|it| &text[it]), member_by_serde(&json, "id").unwrap(), "{text}"),
                None => assert!(is_damaged, "{text}"),
            }
        }
    }

    #[test]
    fn nesting_of_any_depth_is_judged_rightly() {
        for depth in 1..200 {
            let (open, close) = (r#"[{"a":"#.repeat(depth), "}]".repeat(depth - 1));
            assert!(crate::json::validate(format!("{open}1{close}}}]").as_bytes()).is_ok());
            assert!(crate::json::validate(format!("{open}1{close}}}}}").as_bytes()).is_err());
            assert!(crate::json::validate(format!("{open}1{close}").as_bytes()).is_err());
        }
    }
}

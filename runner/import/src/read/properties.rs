//! Java's `.properties` files.

use crate::settings::Settings;

const BLANKS: [char; 3] = [' ', '\t', '\x0c'];

pub fn parse(origin: &str, text: &str) -> Result<Settings, String> {
    let mut settings = Settings::default();
    let mut lines = text.lines().map(|line| line.trim_start_matches(BLANKS)).zip(1..);
    while let Some((first, number)) = lines.next() {
        if first.is_empty() || first.starts_with(['#', '!']) {
            continue;
        }
        let mut line = first.to_owned();
        while line.bytes().rev().take_while(|byte| *byte == b'\\').count() % 2 == 1 {
            line.pop();
            line.push_str(lines.next().map_or("", |(next, _)| next));
        }
        let mut is_escaped = false;
        let ends_key = |it: char| {
            let ends = !is_escaped && (it == '=' || it == ':' || BLANKS.contains(&it));
            is_escaped = !is_escaped && it == '\\';
            ends
        };
        let (key, rest) = line.split_at(line.find(ends_key).unwrap_or(line.len()));
        let rest = rest.trim_start_matches(BLANKS);
        let value = rest.strip_prefix(['=', ':']).unwrap_or(rest).trim_start_matches(BLANKS);
        let place = format!("{origin}:{number}");
        let (key, value) = (unescape(key).zip(unescape(value)))
            .ok_or_else(|| format!("{place}: \\u needs four hexadecimal digits; write a backslash as \\\\"))?;
        settings.insert(&place, &key, value);
    }
    Ok(settings)
}

pub fn unescape(text: &str) -> Option<String> {
    let mut units = Vec::new();
    let mut characters = text.chars();
    while let Some(character) = characters.next() {
        let character = match if character == '\\' { characters.next() } else { None } {
            None => character,
            Some('t') => '\t',
            Some('n') => '\n',
            Some('r') => '\r',
            Some('f') => '\x0c',
            Some('u') => {
                let digits: String = characters.by_ref().take(4).collect();
                units.push(u16::from_str_radix(&digits, 16).ok().filter(|_| digits.len() == 4)?);
                continue;
            }
            Some(other) => other,
        };
        units.extend_from_slice(character.encode_utf16(&mut [0; 2]));
    }
    Some(String::from_utf16_lossy(&units))
}

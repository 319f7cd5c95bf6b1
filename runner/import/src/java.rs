//! Java's notations, in those of steps.

use regex_lite::Regex;

/// For an expression that is written in this crate.
pub fn regex(pattern: &str) -> Regex {
    Regex::new(pattern).expect("the expression is valid")
}

/// A class's name without its package.
pub fn simple_name(class: &str) -> &str {
    class.rsplit('.').next().unwrap_or(class)
}

/// The path of a top-level field, whatever its name holds.
pub fn path(name: &str) -> String {
    if name.contains(['.', '*', '[']) || name.starts_with('$') { format!("\"{name}\"") } else { name.to_owned() }
}

/// A `Matcher`'s replacement. Java reads `$1_x` as a group and then `_x`.
pub fn replacement(java: &str) -> String {
    let token = regex(r"(?s)\\(.)|\$(\d)");
    let translate = |found: &regex_lite::Captures<'_>| match found.get(1).map(|escaped| escaped.as_str()) {
        Some("$") => "$$".to_owned(),
        Some(escaped) => escaped.to_owned(),
        None => format!("${{{}}}", &found[2]),
    };
    token.replace_all(java, translate).into_owned()
}

/// Runs of a letter in `SimpleDateFormat`, and their `strftime`.
const DATE_LETTERS: [(&str, &str); 24] = [
    ("yyyy yyy y", "%Y"),
    ("yy", "%y"),
    ("MMMM", "%B"),
    ("MMM", "%b"),
    ("MM", "%m"),
    ("M", "%-m"),
    ("dd", "%d"),
    ("d", "%-d"),
    ("DDD", "%j"),
    ("EEEE", "%A"),
    ("EEE EE E", "%a"),
    ("HH", "%H"),
    ("H", "%-H"),
    ("hh", "%I"),
    ("h", "%-I"),
    ("a", "%p"),
    ("mm", "%M"),
    ("m", "%-M"),
    ("ss", "%S"),
    ("s", "%-S"),
    ("SSS", "%3f"),
    ("Z", "%z"),
    ("XX", "%z"),
    ("XXX", "%:z"),
];

pub fn date_format(java: &str) -> Result<String, String> {
    let mut format = String::new();
    let mut rest = java;
    while let Some(first) = rest.chars().next() {
        if let Some(quoted) = rest.strip_prefix('\'') {
            let (text, after) = quoted.split_once('\'').ok_or("a quote in the date format is never closed")?;
            format.push_str(&if text.is_empty() { "'".to_owned() } else { text.replace('%', "%%") });
            rest = after;
            continue;
        }
        let after = rest.trim_start_matches(first);
        let run = &rest[..rest.len() - after.len()];
        match DATE_LETTERS.iter().find(|(runs, _)| runs.split(' ').any(|it| it == run)) {
            Some((_, directive)) => format.push_str(directive),
            None if matches!(first, 'Y' | 'w') => {
                return Err(format!("`{run}` counts weeks by the worker's locale; for the calendar's year, use yyyy"));
            }
            None if first.is_ascii_alphabetic() => {
                return Err(format!("`{run}` in a date format has no equal here; change the format"));
            }
            None => format.push_str(&run.replace('%', "%%")),
        }
        rest = after;
    }
    Ok(format)
}

/// The formats that read what `java` reads. Its `X` also stands for a `Z`.
pub fn date_readers(java: &str) -> Result<Vec<String>, String> {
    let format = date_format(java)?;
    Ok(if java.ends_with('X') { vec![date_writer(java)?, format] } else { vec![format] })
}

/// The format that writes what `java` writes in UTC.
pub fn date_writer(java: &str) -> Result<String, String> {
    date_format(&regex("X+$").replace(java, "'Z'"))
}

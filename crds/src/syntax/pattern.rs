use std::str::FromStr;

use regex_lite::Regex;

/// A regular expression that is looked for anywhere in a text.
#[derive(Clone, Debug)]
pub struct Pattern(pub Regex);

impl FromStr for Pattern {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        Regex::new(text).map(Self).map_err(|error| format!("not a regular expression: {error}"))
    }
}

impl Pattern {
    /// The first `$group` in `replacement` that the pattern lacks. It would be replaced by nothing.
    pub fn missing_group<'a>(&self, replacement: &'a str) -> Option<&'a str> {
        let is_there = |name: &str| match name.parse::<usize>() {
            Ok(number) => number < self.0.captures_len(),
            Err(_) => self.0.capture_names().any(|group| group == Some(name)),
        };
        let references = replacement.split("$$").flat_map(|part| part.split('$').skip(1));
        let mut names = references.filter_map(|after| match after.strip_prefix('{') {
            Some(braced) => braced.split_once('}').map(|(name, _)| name),
            None => after.split(|letter: char| !letter.is_ascii_alphanumeric() && letter != '_').next(),
        });
        names.find(|name| !name.is_empty() && !is_there(name))
    }
}

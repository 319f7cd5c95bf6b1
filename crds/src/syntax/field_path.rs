use std::fmt;
use std::str::FromStr;

const PATTERN_SIGNS: [char; 2] = ['*', '['];

/// The keys that lead to a field: `order.id`, or `labels."app.io/name"` for a key with a dot.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct FieldPath(pub(super) Vec<String>);

impl FieldPath {
    const MAX_KEYS: usize = 32;

    pub fn keys(&self) -> &[String] {
        &self.0
    }
}

impl FromStr for FieldPath {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let fault = || {
            format!(
                "`{text}` is not a field path; join up to {} keys with dots, and quote a key that holds one, as in labels.\"app.io\"",
                Self::MAX_KEYS
            )
        };
        let mut keys = Vec::new();
        let mut rest = text;
        loop {
            let (key, after) = match rest.strip_prefix('"') {
                Some(quoted) => quoted.split_once('"').ok_or_else(fault)?,
                None => rest.split_at(rest.find(['.', '"']).unwrap_or(rest.len())),
            };
            if key.is_empty() || keys.len() == Self::MAX_KEYS {
                return Err(fault());
            }
            // Taken for a name, it would match nothing, and a field that was to be masked would stay.
            if !rest.starts_with('"') && key.contains(PATTERN_SIGNS) {
                return Err(format!(
                    "`{text}` is not a field path, which has no wildcards or positions; write items.price for each \
                     item's price, use jq, or quote a key that holds * or ["
                ));
            }
            keys.push(key.to_owned());
            if after.is_empty() {
                return Ok(Self(keys));
            }
            rest = after.strip_prefix('.').ok_or_else(fault)?;
        }
    }
}

impl fmt::Display for FieldPath {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        for (position, key) in self.0.iter().enumerate() {
            let dot = if position == 0 { "" } else { "." };
            let quote = if key.contains('.') || key.contains(PATTERN_SIGNS) { "\"" } else { "" };
            write!(formatter, "{dot}{quote}{key}{quote}")?;
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn any_keys_survive_being_written_as_a_path() {
        let mut random = fastrand::Rng::with_seed(2);
        for _ in 0..2000 {
            let mut key =
                || (0..random.usize(1..4)).map(|_| ['a', '.', 'é', ' ', '*', '['][random.usize(..6)]).collect();
            let path = FieldPath(vec![key(), key()]);
            assert_eq!(path.to_string().parse(), Ok(path));
        }
    }

    #[test]
    fn a_broken_path_is_refused() {
        for bad in ["", "a.", ".a", "a..b", "\"a", "\"a\"b", "a\"b\"", "a[0]", "a[].b", "a.*"] {
            assert!(bad.parse::<FieldPath>().is_err(), "{bad}");
        }
    }
}

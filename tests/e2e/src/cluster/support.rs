//! Handles on Kubernetes. Changes go through `kubectl` and `helm`, as a user's do.

mod applied;
mod kubernetes;
mod release;

use serde_json::Value;
use xtask::folders;

pub use crate::support::*;
pub use applied::*;
pub use kubernetes::*;
pub use release::*;

/// A file of `examples/`, with its made-up names replaced.
pub fn example(name: &str, replacements: &[(&str, &str)]) -> Value {
    let mut text = folders::read(&folders::workspace().join("examples").join(name)).unwrap();
    for (made_up, real) in replacements {
        assert!(text.contains(made_up), "{name} does not name {made_up}");
        text = text.replace(made_up, real);
    }
    serde_saphyr::from_str(&text).unwrap()
}

/// The items of a list that may be absent.
pub fn items(list: &Value) -> &[Value] {
    list.as_array().map_or(&[], Vec::as_slice)
}

#[track_caller]
pub fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_else(|| panic!("{value} is not text"))
}

#[track_caller]
pub fn assert_holds(text: &str, part: &str) {
    assert!(text.contains(part), "`{part}` is not in: {text}");
}

/// A table's lines, with single spaces between their cells.
pub fn rows(table: &str) -> Vec<String> {
    table.lines().map(|line| line.split_whitespace().collect::<Vec<_>>().join(" ")).collect()
}

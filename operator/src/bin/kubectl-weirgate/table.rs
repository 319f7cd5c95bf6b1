//! Aligned columns, as kubectl prints them.

/// `header` holds the titles, separated by spaces. Ends in an empty line; no rows give no table.
pub fn table<const N: usize>(header: &str, rows: impl IntoIterator<Item = [String; N]>) -> String {
    let mut lines = vec![header.split(' ').map(str::to_owned).collect::<Vec<_>>()];
    // A server's words in a message must not steer the terminal.
    lines.extend(rows.into_iter().map(|row| row.map(|cell| cell.replace(char::is_control, " ")).to_vec()));
    if lines.len() == 1 {
        return String::new();
    }
    let width = |column: usize| lines.iter().map(|line| line[column].chars().count()).max().unwrap_or_default();
    let widths: [usize; N] = std::array::from_fn(width);
    let align = |line: &Vec<String>| {
        let cells: String = line.iter().zip(widths).map(|(cell, width)| format!("{cell:width$}   ")).collect();
        format!("{}\n", cells.trim_end())
    };
    lines.iter().map(align).chain(["\n".to_owned()]).collect()
}

pub fn or_dash(value: Option<impl ToString>) -> String {
    value.map_or("-".to_owned(), |value| value.to_string())
}

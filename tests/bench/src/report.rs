//! The results as a Markdown table.

use crate::measure::Figures;
use crate::program::Program;

pub const HEADER: &str = "\
| Case | Records | Program | Records/s | Per CPU-second | Peak memory | First delivery |
|---|--:|---|--:|--:|--:|--:|";

/// A row of medians for each program, then a row of Weirgate's ratios to each peer.
pub fn rows(case: &str, records: u64, results: &[(Program, Vec<Figures>)]) -> Vec<String> {
    let row = |label: &str, cells: [String; 4]| {
        format!("| {case} | {} | {label} | {} |", with_commas(records), cells.join(" | "))
    };
    let medians: Vec<_> = results.iter().map(|(program, rounds)| (*program, medians(rounds))).collect();
    let mut rows = Vec::new();
    for (program, [rate, efficiency, memory, first]) in &medians {
        let cells = [rounded(*rate), rounded(*efficiency), format!("{memory:.0} MiB"), format!("{first:.2} s")];
        rows.push(row(program.label(), cells));
    }
    if let [(Program::Weirgate, ours), peers @ ..] = &medians[..] {
        for (peer, theirs) in peers {
            let ratios = std::array::from_fn(|column| format!("{:.2}x", ours[column] / theirs[column]));
            rows.push(row(&format!("Weirgate ÷ {}", peer.label()), ratios));
        }
    }
    rows
}

fn medians(rounds: &[Figures]) -> [f64; 4] {
    let median = |figure: fn(&Figures) -> f64| median(rounds.iter().map(figure).collect());
    [
        median(|it| it.records_per_second),
        median(|it| it.records_per_cpu_second),
        median(|it| it.peak_mebibytes),
        median(|it| it.seconds_to_first),
    ]
}

pub fn median(mut values: Vec<f64>) -> f64 {
    values.sort_by(f64::total_cmp);
    f64::midpoint(values[(values.len() - 1) / 2], values[values.len() / 2])
}

/// To the nearest hundred, since runs differ by more than that.
pub fn rounded(rate: f64) -> String {
    with_commas((rate / 100.0).round() as u64 * 100)
}

fn with_commas(number: u64) -> String {
    match number {
        ..1000 => number.to_string(),
        _ => format!("{},{:03}", with_commas(number / 1000), number % 1000),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn rows_show_the_medians_and_their_ratios() {
        let round = |rate: f64| Figures {
            records_per_second: rate,
            records_per_cpu_second: rate / 2.0,
            peak_mebibytes: 50.0,
            seconds_to_first: 0.25,
        };
        let results = [
            (Program::Weirgate, [9e6, 1e3, 1.2e6].map(round).to_vec()),
            (Program::Rsyslog, [3e5, 5e5].map(round).to_vec()),
        ];
        assert_eq!(
            rows("case", 1000, &results),
            [
                "| case | 1,000 | Weirgate, defaults | 1,200,000 | 600,000 | 50 MiB | 0.25 s |",
                "| case | 1,000 | rsyslog, tuned | 400,000 | 200,000 | 50 MiB | 0.25 s |",
                "| case | 1,000 | Weirgate ÷ rsyslog, tuned | 3.00x | 3.00x | 1.00x | 1.00x |",
            ]
        );
    }
}

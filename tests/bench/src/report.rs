//! The results as Markdown tables.

use crate::cases::{Case, Work};
use crate::measure::Figures;
use crate::program::Program;

/// Each run, with its figures unless it failed.
#[derive(Default)]
pub struct Results(Vec<(Work, Option<Figures>)>);

impl Results {
    pub fn add(&mut self, work: Work, figures: Option<Figures>) {
        self.0.push((work, figures));
    }

    pub fn failures(&self) -> usize {
        self.0.iter().filter(|(_, figures)| figures.is_none()).count()
    }

    /// `None` unless the work was run, and never failed.
    pub fn medians(&self, work: &Work) -> Option<Figures> {
        let rounds: Vec<_> = self.0.iter().filter(|run| run.0 == *work).map(|run| run.1).collect::<Option<_>>()?;
        let median = |figure: fn(&Figures) -> f64| median(rounds.iter().map(figure).collect());
        (!rounds.is_empty()).then(|| Figures {
            records_per_second: median(|it| it.records_per_second),
            records_per_cpu_second: median(|it| it.records_per_cpu_second),
            peak_mebibytes: median(|it| it.peak_mebibytes),
        })
    }
}

/// A row for each case. Where cases have peers, a figure is followed by its ratio to the peer's, and
/// a peer that is another program has a row of its own.
pub fn table(cases: &[&Case], results: &Results) -> Vec<String> {
    let has_goals = cases.iter().any(|case| !case.goal.is_empty());
    let row =
        |cells: String, goal: &str| if has_goals { format!("| {cells} | {goal} |") } else { format!("| {cells} |") };
    let mut rows = vec![
        row("Case | Records/s | MB/s | Per CPU-second | Peak memory".to_owned(), "Goal"),
        format!("|---|--:|--:|--:|--:|{}", if has_goals { "---|" } else { "" }),
    ];
    for case in cases {
        let Some(ours) = results.medians(&case.work) else { continue };
        let theirs = case.peer.and_then(|peer| results.medians(&peer));
        rows.push(row(format!("{} | {}", case.title, cells(&case.work, ours, theirs)), case.goal));
        if let Some((peer, theirs)) = case.peer.zip(theirs).filter(|(peer, _)| peer.program != Program::Weirgate) {
            rows.push(row(format!("↳ {} | {}", peer.program.label(), cells(&peer, theirs, None)), ""));
        }
    }
    rows
}

fn cells(work: &Work, ours: Figures, theirs: Option<Figures>) -> String {
    let ratio = |figure: fn(Figures) -> f64| {
        theirs.map_or(String::new(), |theirs| format!(" ({:.2}x)", figure(ours) / figure(theirs)))
    };
    format!(
        "{}{} | {:.0} | {}{} | {:.0} MiB{}",
        rounded(ours.records_per_second),
        ratio(|it| it.records_per_second),
        ours.records_per_second * work.backlog.values.mean_bytes() / 1e6,
        rounded(ours.records_per_cpu_second),
        ratio(|it| it.records_per_cpu_second),
        ours.peak_mebibytes,
        ratio(|it| it.peak_mebibytes),
    )
}

pub fn median(mut values: Vec<f64>) -> f64 {
    values.sort_by(f64::total_cmp);
    f64::midpoint(values[(values.len() - 1) / 2], values[values.len() / 2])
}

/// To three digits, since runs differ by more than that.
pub fn rounded(rate: f64) -> String {
    let unit = 10u64.pow((rate as u64).max(100).ilog10() - 2);
    with_commas((rate / unit as f64).round() as u64 * unit)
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
    use crate::cases::PLAIN;

    const PEER: Work = Work { program: Program::Rsyslog, ..PLAIN };
    const CASE: Case = Case { name: "case", title: "Case", work: PLAIN, peer: Some(PEER), goal: "2x" };

    fn round(rate: f64) -> Option<Figures> {
        Some(Figures { records_per_second: rate, records_per_cpu_second: rate / 2.0, peak_mebibytes: 50.0 })
    }

    #[test]
    fn rows_show_the_medians_and_their_ratios() {
        let mut results = Results::default();
        for (work, rate) in [(PLAIN, 9e6), (PEER, 3e5), (PLAIN, 1e3), (PEER, 5e5), (PLAIN, 1.2004e6)] {
            results.add(work, round(rate));
        }
        assert_eq!(
            table(&[&CASE], &results)[2..],
            [
                "| Case | 1,200,000 (3.00x) | 498 | 600,000 (3.00x) | 50 MiB (1.00x) | 2x |",
                "| ↳ rsyslog, tuned | 400,000 | 166 | 200,000 | 50 MiB |  |",
            ]
        );
    }

    #[test]
    fn a_work_that_failed_once_has_no_figures() {
        let mut results = Results::default();
        results.add(PLAIN, round(1e6));
        results.add(PLAIN, None);
        assert_eq!((table(&[&CASE], &results).len(), results.failures()), (2, 1));
    }
}

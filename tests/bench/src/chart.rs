//! Weirgate beside the other programs, as an SVG bar chart.

use crate::cases::Case;
use crate::measure::Figures;
use crate::program::Program;
use crate::report::{Results, rounded};

type Figure = fn(&Figures) -> f64;

const PANELS: [(&str, Figure); 3] = [
    ("Records a second", |it| it.records_per_second),
    ("Records per CPU-second", |it| it.records_per_cpu_second),
    ("Peak memory in MiB (less is better)", |it| it.peak_mebibytes),
];
const LABELS_WIDTH: usize = 170;
const PANEL_WIDTH: usize = 240;
const LONGEST_BAR: f64 = 155.0;
const ROW_HEIGHT: usize = 24;

struct Row<'a> {
    title: &'a str,
    program: Program,
    figures: Figures,
}

/// `None` if no case was measured beside another program.
pub fn draw(cases: &[&Case], results: &Results) -> Option<String> {
    let mut rows: Vec<Row> = Vec::new();
    for case in cases {
        let peer = case.peer.filter(|peer| ![Program::Weirgate, Program::Replay].contains(&peer.program));
        for work in peer.into_iter().flat_map(|peer| [case.work, peer]) {
            if !rows.iter().any(|row| (row.title, row.program) == (case.title, work.program)) {
                let row = |figures| Row { title: case.title, program: work.program, figures };
                rows.extend(results.medians(&work).map(row));
            }
        }
    }
    let left = |panel| LABELS_WIDTH + panel * PANEL_WIDTH;
    let mut y = ROW_HEIGHT;
    let mut shapes: Vec<_> =
        PANELS.iter().enumerate().map(|(panel, (name, _))| text(left(panel), y, 400, name)).collect();
    for group in rows.chunk_by(|one, other| one.title == other.title) {
        y += ROW_HEIGHT * 5 / 4;
        shapes.push(text(12, y, 700, group[0].title));
        for row in group {
            y += ROW_HEIGHT;
            shapes.push(text(12, y, 400, row.program.label()));
            let colour = if row.program == Program::Weirgate { "#0969da" } else { "#afb8c1" };
            for (panel, (_, figure)) in PANELS.iter().enumerate() {
                let most = rows.iter().map(|row| figure(&row.figures)).fold(0.0, f64::max);
                let (x, width) = (left(panel), (figure(&row.figures) / most * LONGEST_BAR).ceil() as usize);
                shapes.push(format!(r#"<rect x="{x}" y="{}" width="{width}" height="16" fill="{colour}"/>"#, y - 13));
                shapes.push(text(x + width + 6, y, 400, &rounded(figure(&row.figures))));
            }
        }
    }
    let (width, height) = (left(PANELS.len()), y + ROW_HEIGHT * 3 / 4);
    (!rows.is_empty()).then(|| {
        format!(
            r##"<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {width} {height}" font-family="sans-serif" font-size="13">
<rect width="{width}" height="{height}" fill="#fff"/>
{}
</svg>
"##,
            shapes.join("\n")
        )
    })
}

fn text(x: usize, y: usize, weight: u32, words: &str) -> String {
    format!(r#"<text x="{x}" y="{y}" font-weight="{weight}">{words}</text>"#)
}

//! The benchmark's own documents: ordinary sizes of each type, and two large ones.

use std::path::Path;

use anyhow::Result;
use fastrand::Rng;
use weirgate_samples::office::{self, word_paragraph};
use weirgate_samples::{self as samples, archive, excel97, pdf};
use xtask::folders;

use super::Corpus;

const CODES: [&str; 4] = ["General", "#,##0.00", "0%", "yyyy-mm-dd"];

struct Author {
    random: Rng,
    vocabulary: Vec<String>,
}

impl Author {
    fn new() -> Self {
        let mut random = Rng::with_seed(1);
        let word = |_| (0..random.usize(2..10)).map(|_| random.lowercase()).collect();
        Self { vocabulary: (0..5000).map(word).collect(), random }
    }

    /// Some words are far more common than others, as in prose.
    fn text(&mut self, words: usize) -> String {
        let word = |_| &*self.vocabulary[(self.random.f64().powi(4) * 5000.0) as usize];
        (0..words).map(word).collect::<Vec<_>>().join(" ")
    }

    fn texts(&mut self, count: usize, words: usize) -> Vec<String> {
        (0..count).map(|_| self.text(words)).collect()
    }

    fn pdf(&mut self, pages: usize) -> Vec<u8> {
        pdf::of_lines("Report", &(0..pages).map(|_| self.texts(45, 12)).collect::<Vec<_>>())
    }

    fn docx(&mut self) -> Vec<u8> {
        office::docx(&self.texts(100, 50).iter().map(|text| word_paragraph(text)).collect::<String>(), Vec::new())
    }

    fn rows(&mut self, count: u32) -> Vec<(String, Vec<f64>)> {
        let row = |number| {
            let [cents, percent, day] = [1_000_000, 100, 3000].map(|most| f64::from(self.random.u32(..most)));
            (self.text(3), vec![f64::from(number), cents / 100.0, percent / 100.0, 44000.0 + day])
        };
        (0..count).map(row).collect()
    }

    fn open_document(&mut self, kind: &str, count: usize, words: usize, wrap: fn(String) -> String) -> Vec<u8> {
        let paragraphs = self.texts(count, words).into_iter().map(|text| wrap(format!("<text:p>{text}</text:p>")));
        office::open_document(kind, &paragraphs.collect::<String>(), "Footer")
    }
}

pub fn write_all(folder: &Path) -> Result<Corpus> {
    let mut author = Author::new();
    let prices: Vec<_> = author.rows(1000).into_iter().map(|(text, numbers)| (text, numbers[1])).collect();
    let slides: Vec<_> = (0..20).map(|_| (author.text(50), author.text(50))).collect();
    let as_row = |cell| format!("<table:table-row><table:table-cell>{cell}</table:table-cell></table:table-row>");
    let attachments = [("a.pdf", &author.pdf(2)[..]), ("b.docx", &author.docx()[..])];
    let files = [
        ("PDF, 10 pages", author.pdf(10)),
        ("PDF, 500 pages", author.pdf(500)),
        ("DOCX, 5,000 words", author.docx()),
        ("XLSX, 1,000 rows", office::xlsx(&author.rows(1000), &CODES, "")),
        ("XLSX, 100,000 rows", office::xlsx(&author.rows(100_000), &CODES, "")),
        ("XLS, 1,000 rows", excel97::xls(&prices, CODES[1], "Prices")),
        ("PPTX, 20 slides", office::pptx(&slides)),
        ("ODT, 5,000 words", author.open_document("text", 100, 50, |paragraph| paragraph)),
        ("ODS, 1,000 rows", author.open_document("spreadsheet", 1000, 3, as_row)),
        ("RTF, 5,000 words", samples::rtf(&author.texts(100, 50))),
        ("HTML, 5,000 words", samples::html("Page", &author.texts(100, 50))),
        ("XML, 5,000 words", samples::xml(&author.texts(500, 10))),
        ("Text, 5,000 words", author.texts(500, 10).join("\n").into_bytes()),
        ("Mail, 2 attachments", samples::mail("Report", &author.texts(20, 10).join("\r\n"), &attachments)),
        ("ZIP, 2 files", archive::zip(&attachments)),
    ];
    let write = |(number, (kind, bytes)): (usize, (&str, Vec<u8>))| {
        let file = folder.join(number.to_string());
        folders::write(&file, bytes).map(|()| (kind.to_owned(), vec![file]))
    };
    files.into_iter().enumerate().map(write).collect()
}

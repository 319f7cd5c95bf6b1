//! The `files` case: the fetch and parse steps beside Tika, on each type of file.
//!
//! Weirgate runs whole, from Kafka through its worker to a bulk endpoint. Tika only parses.

mod tika;
mod weirgate;
mod written;

use std::collections::{BTreeMap, HashSet};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use xtask::process::{announce, ensure_not_interrupted};

use crate::measure::{cpu_seconds, mebibytes};
use crate::session::Session;

pub const NAME: &str = "files";
/// The CPU-seconds that a program spends on each type before it is measured, and while it is.
const WARM_UP: f64 = 4.0;
const MEASURED: f64 = 1.5;

trait Parser {
    /// Parses each of the files so many times, and waits for the end.
    fn parse(&mut self, files: &[PathBuf], times: u64) -> Result<()>;
    /// The text of each file, with that of what it embeds.
    fn texts(&mut self, files: &[PathBuf]) -> Result<Vec<String>>;
    fn processes(&self) -> Result<Vec<u32>>;
}

/// The files of each type.
type Corpus = BTreeMap<String, Vec<PathBuf>>;

struct Figures {
    /// Files per CPU-second, for each type.
    rates: Vec<f64>,
    texts: Vec<Vec<String>>,
    peak_mebibytes: f64,
}

/// Returns the lines of a Markdown table.
pub fn run(session: &Session, folder: Option<&Path>, with_tika: bool) -> Result<Vec<String>> {
    let own = session.folder.join("files");
    let (folder, corpus) = match folder {
        Some(folder) => (folder.canonicalize()?, by_extension(&folder.canonicalize()?)?),
        None => (own.clone(), written::write_all(&own)?),
    };
    announce("Parsing with Weirgate");
    let ours = measure(&mut weirgate::Weirgate::start(session, &folder)?, &corpus, 0.0)?;
    let theirs = with_tika.then(|| {
        announce("Parsing with Tika");
        measure(&mut tika::Tika::start(&session.folder)?, &corpus, WARM_UP)
    });
    Ok(table(&corpus, &ours, theirs.transpose()?.as_ref()))
}

fn by_extension(folder: &Path) -> Result<Corpus> {
    let mut corpus = Corpus::new();
    for entry in folder.read_dir().with_context(|| format!("cannot list {}", folder.display()))? {
        let file = entry?.path();
        let extension = file.extension().map_or("No extension".into(), |it| it.to_string_lossy().to_uppercase());
        if file.is_file() {
            corpus.entry(extension).or_default().push(file);
        }
    }
    ensure!(!corpus.is_empty(), "{} holds no file", folder.display());
    Ok(corpus)
}

fn measure(parser: &mut dyn Parser, corpus: &Corpus, warm_up: f64) -> Result<Figures> {
    corpus.values().try_for_each(|files| rate(parser, files, warm_up).map(drop))?;
    let rates = corpus.values().map(|files| rate(parser, files, MEASURED)).collect::<Result<_>>()?;
    let peak_mebibytes = parser.processes()?.into_iter().map(|pid| mebibytes(pid, "VmHWM")).sum::<Result<_>>()?;
    let texts = corpus.values().map(|files| parser.texts(files)).collect::<Result<_>>()?;
    Ok(Figures { rates, texts, peak_mebibytes })
}

/// Parses in growing rounds until one takes `seconds` of CPU, and gives that round's rate.
fn rate(parser: &mut dyn Parser, files: &[PathBuf], seconds: f64) -> Result<f64> {
    let spent = |parser: &dyn Parser| parser.processes()?.into_iter().map(cpu_seconds).sum::<Result<f64>>();
    let mut times = 1;
    loop {
        ensure_not_interrupted()?;
        let before = spent(parser)?;
        parser.parse(files, times)?;
        let took = spent(parser)? - before;
        if took >= seconds {
            return Ok((times * files.len() as u64) as f64 / took);
        }
        times = (times as f64 * (1.2 * seconds / took).min(40.0)).ceil() as u64;
    }
}

/// The share of the distinct words of each text in `of` that its twin `among` has too.
fn share(of: &[String], among: &[String]) -> f64 {
    let words = |text: &str| {
        let words = text.split(|letter: char| !letter.is_alphanumeric()).filter(|word| !word.is_empty());
        words.map(str::to_lowercase).collect::<HashSet<_>>()
    };
    let (mut shared, mut all) = (0, 0);
    for (of, among) in of.iter().zip(among).map(|(of, among)| (words(of), words(among))) {
        shared += of.intersection(&among).count();
        all += of.len();
    }
    if all == 0 { 1.0 } else { shared as f64 / all as f64 }
}

fn table(corpus: &Corpus, ours: &Figures, theirs: Option<&Figures>) -> Vec<String> {
    let mut rows = vec![
        "| Type | Files | Per CPU-second | Tika's | Ratio | Tika's words found | Ours among Tika's |".to_owned(),
        "|---|--:|--:|--:|--:|--:|--:|".to_owned(),
    ];
    let beside = |ours: f64, theirs: Option<f64>, unit: &str| match theirs {
        Some(theirs) => format!("{ours:.1}{unit} | {theirs:.1}{unit} | {:.2}x", ours / theirs),
        None => format!("{ours:.1}{unit} | |"),
    };
    for (row, (kind, files)) in corpus.iter().enumerate() {
        let words = theirs.map_or("|".to_owned(), |theirs| {
            let (ours, theirs) = (&ours.texts[row], &theirs.texts[row]);
            format!("{:.1}% | {:.1}%", 100.0 * share(theirs, ours), 100.0 * share(ours, theirs))
        });
        let rates = beside(ours.rates[row], theirs.map(|theirs| theirs.rates[row]), "");
        rows.push(format!("| {kind} | {} | {rates} | {words} |", files.len()));
    }
    let mean =
        |figures: &Figures| (figures.rates.iter().map(|rate| rate.ln()).sum::<f64>() / corpus.len() as f64).exp();
    rows.push(format!("| Geometric mean (goal: 2x) | | {} | | |", beside(mean(ours), theirs.map(mean), "")));
    let memory = beside(ours.peak_mebibytes, theirs.map(|theirs| theirs.peak_mebibytes), " MiB");
    rows.push(format!("| Peak memory (goal: 0.2x) | | {memory} | | |"));
    rows
}

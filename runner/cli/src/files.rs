//! Reads connectors from the files on the command line.

use std::io::{self, Read};
use std::path::{Path, PathBuf};

use weirgate_crds::{KafkaConnector, manifest};
use weirgate_transform::check_steps;

use crate::{Failure, extensions};

/// Thousands of connectors fit.
const MAX_FILE_BYTES: u64 = 16 * 1024 * 1024;

pub fn reader() -> manifest::Reader {
    manifest::Reader::default().with(Box::new(|spec| {
        extensions::check_settings(spec)?;
        check_steps(spec).map_err(|bad| (bad.field, bad.message))
    }))
}

/// Each connector with its file, or every problem in any of them.
pub fn load(paths: &[PathBuf]) -> Result<Vec<(&Path, KafkaConnector)>, Failure> {
    let reader = reader();
    let mut connectors = Vec::new();
    let mut problems = Vec::new();
    for path in paths {
        let name = path.display();
        match read(path).map(|text| reader.parse(&text)) {
            Ok(Ok(found)) => connectors.extend(found.into_iter().map(|connector| (path.as_path(), connector))),
            Ok(Err(found)) => {
                problems.extend(found.iter().map(|problem| format!("{name}:{}: {problem}", problem.line)))
            }
            Err(error) => problems.push(format!("{name}: {error}")),
        }
    }
    if problems.is_empty() && connectors.is_empty() {
        let names: Vec<_> = paths.iter().map(|path| path.display().to_string()).collect();
        let advice = "it needs `apiVersion: weirgate.dev/v1alpha1` and `kind: KafkaConnector`";
        problems.push(format!("{}: no KafkaConnector found; {advice}", names.join(", ")));
    }
    if problems.is_empty() { Ok(connectors) } else { Err(Failure::BadInput(problems)) }
}

pub fn the_one_connector(paths: &[PathBuf]) -> Result<(&Path, KafkaConnector), Failure> {
    <[_; 1]>::try_from(load(paths)?).map(|[only]| only).map_err(|all| {
        let names = all.iter().map(|(file, connector)| {
            format!("{} in {}", connector.metadata.name.as_deref().unwrap_or_default(), file.display())
        });
        Failure::BadInput(vec![format!(
            "this takes one KafkaConnector, and got {}; give each by itself",
            names.collect::<Vec<_>>().join(", ")
        )])
    })
}

pub fn read(path: &Path) -> io::Result<String> {
    let input: Box<dyn Read> =
        if path == Path::new("-") { Box::new(io::stdin()) } else { Box::new(std::fs::File::open(path)?) };
    let text = io::read_to_string(input.take(MAX_FILE_BYTES + 1)).map_err(|error| match error.kind() {
        io::ErrorKind::InvalidData => io::Error::other("not UTF-8 text; save it as UTF-8"),
        _ => error,
    })?;
    if text.len() as u64 > MAX_FILE_BYTES {
        return Err(io::Error::other("larger than 16 MiB; split it"));
    }
    Ok(text)
}

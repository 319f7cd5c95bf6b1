//! `weirgate import`

use std::io::{Write, stderr, stdout};
use std::path::Path;

use weirgate_import::{Input, Options};

use crate::{Failure, files};

#[derive(clap::Args)]
pub struct Arguments {
    /// Files, - for standard input, or the URL of a Connect cluster. Give a connector's worker too
    #[arg(required = true, value_name = "FILE")]
    sources: Vec<String>,
    /// Imports this key although the result behaves differently
    #[arg(long, value_name = "KEY", value_delimiter = ',')]
    accept: Vec<String>,
    /// Sets a key of every Kafka Connect connector, or the worker's bootstrap.servers or offset.storage.topic
    #[arg(long, value_name = "KEY=VALUE", value_parser = pair)]
    set: Vec<(String, String)>,
    /// A source plugin's JAR, archive or folder
    #[arg(long, value_name = "PATH")]
    artifact: Vec<String>,
}

fn pair(text: &str) -> Result<(String, String), &'static str> {
    text.split_once('=').map(|(key, value)| (key.to_owned(), value.to_owned())).ok_or("write it as KEY=VALUE")
}

/// Prints the connectors that can be imported, even if others cannot.
pub async fn import(arguments: Arguments) -> Result<(), Failure> {
    let mut inputs = Vec::new();
    for source in arguments.sources {
        inputs.push(if source.starts_with("http://") || source.starts_with("https://") {
            let text = weirgate_connectors::connect::connectors(&source).await.map_err(Failure::Other)?;
            Input { name: "the Connect cluster".to_owned(), text }
        } else {
            let text = files::read(Path::new(&source));
            // It may be a URL with a password, typed without its scheme.
            let shown = source.rsplit_once('@').map_or_else(|| source.clone(), |(_, rest)| format!("...@{rest}"));
            Input { text: text.map_err(|error| Failure::BadInput(vec![format!("{shown}: {error}")]))?, name: source }
        });
    }
    let options = Options { accepted: arguments.accept, overrides: arguments.set, artifacts: arguments.artifact };
    let outcome = weirgate_import::import(&inputs, &options, &files::reader());
    for (position, connector) in outcome.connectors.iter().enumerate() {
        let separator = if position == 0 { "" } else { "---\n" };
        write!(stdout(), "{separator}{}", connector.yaml).map_err(|error| Failure::Other(error.to_string()))?;
        for note in &connector.notes {
            let _ = writeln!(stderr(), "{}: {note}", connector.name);
        }
    }
    if outcome.problems.is_empty() { Ok(()) } else { Err(Failure::BadInput(outcome.problems)) }
}

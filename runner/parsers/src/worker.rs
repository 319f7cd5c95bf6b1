//! The worker process: it parses one file after another, and may die of any of them.
//!
//! Both directions carry frames, each a length and that many bytes. A request is a frame of
//! [`Options`] and a frame with the file. The reply is a frame with the number of documents or the
//! limit that was exceeded, then three frames for each document: fields, text and unparsed bytes.

use std::io::{self, BufReader, BufWriter, Read, Write};
use std::os::fd::AsFd;
use std::process::ExitCode;

use rustix::process::{Resource, Rlimit, setrlimit};
use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::extraction::COST_OF_A_DOCUMENT;
use crate::{Document, Exceeded, Options, parse};

/// The name of the worker's program.
pub const PROGRAM: &str = "weirgate-parser";

/// How Rust's last words begin when the memory limit is reached.
pub const OUT_OF_MEMORY: &str = "memory allocation of";

/// The worker's `main`. Its one argument is its memory limit in bytes.
pub fn main() -> ExitCode {
    let Some(memory) = std::env::args().nth(1).and_then(|bytes| bytes.parse().ok()) else {
        eprintln!("{PROGRAM} is started by weirgate. To see what a file parses to, use `weirgate try`.");
        return ExitCode::FAILURE;
    };
    match confine(memory).and_then(|()| serve()) {
        Err(error) if error.kind() != io::ErrorKind::UnexpectedEof => {
            eprintln!("{error}");
            ExitCode::FAILURE
        }
        _ => ExitCode::SUCCESS,
    }
}

fn confine(memory: u64) -> io::Result<()> {
    let limit = |resource, most| setrlimit(resource, Rlimit { current: Some(most), maximum: Some(most) });
    limit(Resource::Core, 0)?;
    #[cfg(target_os = "linux")]
    {
        limit(Resource::Data, memory)?;
        // A worker in the middle of a file would not notice that its runner was killed.
        rustix::process::set_parent_process_death_signal(Some(rustix::process::Signal::KILL))?;
        // Should the pod run out of memory all the same, the kernel ends a worker and not the runner.
        let _ = std::fs::write("/proc/self/oom_score_adj", "1000");
    }
    Ok(())
}

fn serve() -> io::Result<()> {
    let mut requests = BufReader::new(io::stdin().lock());
    // Standard output itself would flush at each line.
    let mut replies =
        BufWriter::with_capacity(1 << 16, std::fs::File::from(io::stdout().as_fd().try_clone_to_owned()?));
    loop {
        let mut unlimited = u64::MAX;
        let options: Options = read_json(&mut requests, &mut unlimited)?;
        let parsed = parse(&read_frame(&mut requests, &mut unlimited)?, &options);
        write_json(&mut replies, &parsed.as_ref().map(Vec::len))?;
        for document in parsed.unwrap_or_default() {
            write_json(&mut replies, &document.fields)?;
            write_frame(&mut replies, document.text.as_bytes())?;
            write_frame(&mut replies, &document.unparsed)?;
        }
        replies.flush()?;
    }
}

/// What comes before the `length` bytes of a file.
pub fn request_header(options: &Options, length: u64) -> Vec<u8> {
    let mut header = Vec::new();
    write_json(&mut header, options).expect("a Vec takes any write");
    header.extend(length.to_le_bytes());
    header
}

/// Reads a reply. One of more than `most` bytes is an error of the kind `FileTooLarge`.
pub fn read_reply(worker: &mut impl Read, mut most: u64) -> io::Result<Result<Vec<Document>, Exceeded>> {
    let count = match read_json::<Result<usize, Exceeded>>(worker, &mut most)? {
        Ok(count) => count,
        Err(limit) => return Ok(Err(limit)),
    };
    let document = |_| {
        most = most.saturating_sub(COST_OF_A_DOCUMENT);
        let fields = read_json(worker, &mut most)?;
        let text = String::from_utf8(read_frame(worker, &mut most)?).map_err(io::Error::other)?;
        Ok(Document { fields, text, unparsed: read_frame(worker, &mut most)? })
    };
    (0..count).map(document).collect::<io::Result<_>>().map(Ok)
}

fn write_frame(to: &mut impl Write, bytes: &[u8]) -> io::Result<()> {
    to.write_all(&(bytes.len() as u64).to_le_bytes())?;
    to.write_all(bytes)
}

fn write_json(to: &mut impl Write, value: &impl Serialize) -> io::Result<()> {
    write_frame(to, &serde_json::to_vec(value)?)
}

fn read_frame(from: &mut impl Read, allowance: &mut u64) -> io::Result<Vec<u8>> {
    let mut length = [0; 8];
    from.read_exact(&mut length)?;
    let length = u64::from_le_bytes(length);
    *allowance = allowance.checked_sub(length).ok_or(io::ErrorKind::FileTooLarge)?;
    let mut bytes = vec![0; length as usize];
    from.read_exact(&mut bytes)?;
    Ok(bytes)
}

fn read_json<T: DeserializeOwned>(from: &mut impl Read, allowance: &mut u64) -> io::Result<T> {
    Ok(serde_json::from_slice(&read_frame(from, allowance)?)?)
}

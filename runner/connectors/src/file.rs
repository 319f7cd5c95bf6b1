//! Appends documents to a file, or to standard output, one per line.

use std::fs::{File, OpenOptions};
use std::io::{self, Write};
use std::os::unix::fs::FileExt;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, PoisonError};

use tokio::sync::Notify;
use weirgate_crds::report::{Reason, Stall};
use weirgate_crds::spec;
use weirgate_engine::{Attempt, BoxFuture, Document, Outcome, Request, Sink};

pub struct FileSink {
    target: Arc<Target>,
    reader_left: Notify,
}

struct Target {
    path: PathBuf,
    /// A pipe stays open, since closing it would tell its reader that all is said. A regular file
    /// is opened for each write, so that rotating or deleting it loses nothing that follows.
    pipe: Mutex<Option<File>>,
}

impl FileSink {
    pub fn new(spec: &spec::FileSink) -> Self {
        Self {
            target: Arc::new(Target { path: spec.path.clone(), pipe: Mutex::new(None) }),
            reader_left: Notify::new(),
        }
    }

    fn stall(&self, error: &io::Error) -> Stall {
        let reason = match error.kind() {
            io::ErrorKind::PermissionDenied | io::ErrorKind::ReadOnlyFilesystem => Reason::SinkAccessDenied,
            _ => Reason::SinkError,
        };
        Stall::new(reason, format!("cannot write to {}: {error}; check sink.file.path", self.target.path.display()))
    }
}

impl Sink for FileSink {
    fn concurrency(&self) -> usize {
        1
    }

    fn check(&self) -> BoxFuture<'_, Result<(), Stall>> {
        Box::pin(async { self.target.check().map_err(|error| self.stall(&error)) })
    }

    fn destination(&self, _: Document<'_>) -> Result<String, String> {
        Ok(self.target.path.display().to_string())
    }

    fn write<'a>(&'a self, request: &'a Request) -> BoxFuture<'a, Attempt> {
        let mut lines = Vec::with_capacity(request.size());
        for body in request.documents().filter_map(|document| document.body) {
            lines.extend_from_slice(body);
            lines.push(b'\n');
        }
        let target = self.target.clone();
        Box::pin(async move {
            match tokio::task::spawn_blocking(move || target.append(&lines))
                .await
                .unwrap_or_else(|error| Err(error.into()))
            {
                Ok(()) => Attempt::Answered(vec![Outcome::Written; request.count()]),
                Err(error) => {
                    if error.kind() == io::ErrorKind::BrokenPipe && self.target.is_standard_output() {
                        self.reader_left.notify_one();
                    }
                    Attempt::Failed(self.stall(&error))
                }
            }
        })
    }

    fn gone(&self) -> BoxFuture<'_, ()> {
        Box::pin(self.reader_left.notified())
    }
}

impl Target {
    fn is_standard_output(&self) -> bool {
        self.path == Path::new("-")
    }

    fn check(&self) -> io::Result<()> {
        match self.path.metadata() {
            _ if self.is_standard_output() => Ok(()),
            Ok(found) if found.is_file() || found.is_dir() => {
                OpenOptions::new().append(true).open(&self.path).map(drop)
            }
            Ok(_) => Ok(()),
            Err(_) => Path::new(".").join(&self.path).parent().map_or(Ok(()), |folder| folder.read_dir().map(drop)),
        }
    }

    fn append(&self, lines: &[u8]) -> io::Result<()> {
        if self.is_standard_output() {
            let mut output = io::stdout().lock();
            return output.write_all(lines).and_then(|()| output.flush());
        }
        if self.path.metadata().is_ok_and(|found| !found.is_file()) {
            let mut kept = self.pipe.lock().unwrap_or_else(PoisonError::into_inner);
            let mut pipe = kept.take().map_or_else(|| OpenOptions::new().append(true).open(&self.path), Ok)?;
            pipe.write_all(lines)?;
            *kept = Some(pipe);
            return Ok(());
        }
        let mut file = OpenOptions::new().read(true).append(true).create(true).open(&self.path)?;
        // Other runners may share the file.
        file.lock()?;
        let length = file.metadata()?.len();
        let written =
            end_torn_line(&mut file, length).and_then(|()| file.write_all(lines)).and_then(|()| file.sync_data());
        if written.is_err() {
            // The retry brings all of these lines again.
            file.set_len(length)?;
        }
        written
    }
}

/// A kill can leave half a line, which must not swallow the next document.
fn end_torn_line(file: &mut File, length: u64) -> io::Result<()> {
    let mut last = [b'\n'];
    if length > 0 {
        file.read_exact_at(&mut last, length - 1)?;
    }
    if last == [b'\n'] { Ok(()) } else { file.write_all(b"\n") }
}

//! Opens the file that a record names, in a folder or a bucket.

use std::io::Read;
use std::path::PathBuf;
use std::time::SystemTime;

use jiff::Timestamp;
use weirgate_connectors::s3::{Bucket, Download, Object};
use weirgate_crds::spec;
use weirgate_engine::{RecordError, Setback};
use weirgate_parsers::fields::{self, Fields};
use weirgate_transform::steps::fault;

use crate::blocking::{Waiter, stalled};
use crate::folder::{self, Refusal};

pub struct Fetcher {
    store: Store,
    wants_times: bool,
}

enum Store {
    Folder(PathBuf),
    Bucket(Box<Bucket>),
}

/// A file that is ready to be read once.
pub struct Input<'a> {
    pub length: u64,
    /// What the store says of it.
    pub fields: Fields,
    contents: Contents<'a>,
}

enum Contents<'a> {
    Value(&'a [u8]),
    File(std::fs::File, &'a PathBuf),
    Object(Box<Download>),
}

impl Fetcher {
    pub fn new(spec: &spec::Fetch) -> Self {
        let store = match &spec.s3 {
            Some(s3) => Store::Bucket(Box::new(Bucket::new(s3))),
            None => Store::Folder(spec.base_path.clone().unwrap_or_default()),
        };
        Self { store, wants_times: spec.file_system_metadata }
    }

    pub fn open(&self, name: &str, waiter: &mut Waiter) -> Result<Input<'_>, Setback> {
        let refused = |reason| {
            Setback::Bad(RecordError {
                detail: Some(name.to_owned()),
                ..fault(format!("the file cannot be fetched: {reason}"))
            })
        };
        let (length, [created, modified, accessed], contents) = match &self.store {
            Store::Folder(base) => {
                let file = folder::open(base, name).map_err(|refusal| match refusal {
                    Refusal::File(reason) => refused(reason),
                    Refusal::Store(stall) => stalled(stall),
                })?;
                let facts = file.metadata().map_err(|error| stalled(folder::unavailable(base, &error)))?;
                let time = |time: std::io::Result<SystemTime>| Timestamp::try_from(time.ok()?).ok();
                (
                    facts.len(),
                    [facts.created(), facts.modified(), facts.accessed()].map(time),
                    Contents::File(file, base),
                )
            }
            Store::Bucket(bucket) => match waiter.wait(bucket.get(name))? {
                Object::Found(object) => {
                    (object.length, [None, object.modified, None], Contents::Object(Box::new(object)))
                }
                Object::Unavailable(reason) => return Err(refused(reason)),
            },
        };
        let mut fields = Fields::default();
        fields.set(fields::SOURCE_PATH, name);
        fields.set(fields::RESOURCE_NAME, name.rsplit('/').next().unwrap_or(name));
        for (field, time) in [("fs:created", created), ("fs:modified", modified), ("fs:accessed", accessed)] {
            time.filter(|_| self.wants_times).into_iter().for_each(|time| fields.set(field, format!("{time:.0}")));
        }
        Ok(Input { length, fields, contents })
    }
}

impl<'a> Input<'a> {
    pub fn of_value(value: &'a [u8]) -> Self {
        Self { length: value.len() as u64, fields: Fields::default(), contents: Contents::Value(value) }
    }

    /// Gives `take` exactly `length` bytes, piece by piece.
    pub fn stream(
        &mut self,
        waiter: &mut Waiter,
        mut take: impl FnMut(&[u8]) -> Result<(), Setback>,
    ) -> Result<(), Setback> {
        const PIECE: u64 = 128 * 1024;
        match &mut self.contents {
            Contents::Value(value) => take(value),
            Contents::File(file, base) => {
                let (mut buffer, mut left) = (vec![0; self.length.min(PIECE) as usize], self.length);
                while left > 0 {
                    let piece = &mut buffer[..left.min(PIECE) as usize];
                    // A file that has shrunk meanwhile is opened anew, like one on a volume that failed.
                    file.read_exact(piece).map_err(|error| stalled(folder::unavailable(base, &error)))?;
                    take(piece)?;
                    left -= piece.len() as u64;
                }
                Ok(())
            }
            Contents::Object(object) => {
                while let Some(piece) = waiter.wait(object.next_piece())? {
                    take(piece.as_ref())?;
                }
                Ok(())
            }
        }
    }
}

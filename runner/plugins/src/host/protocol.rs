//! What crosses the socket between the runner and the host.
//!
//! Everything is framed by its length, and numbers are big-endian. The runner sends [`Order`]s as JSON.
//! The host sends a byte for the kind, and then a [`Message`] as JSON or [`Records`].

use std::collections::BTreeMap;
use std::io::{self, Read, Write};
use std::path::PathBuf;
use std::sync::Arc;

use serde::{Deserialize, Serialize};
use weirgate_crds::report::PluginMetric;
use weirgate_engine::{Batch, BatchBuilder, Claim, ClaimId, RecordError, Remark, Stage};

/// Above any record that a runner has the memory for.
const LARGEST_FRAME: u32 = 1 << 30;

pub type TaskConfig = BTreeMap<String, String>;

/// A source partition and its offset, each as the JSON text that Connect stores. No offset erases it.
#[derive(Clone, Debug, Deserialize, Serialize)]
pub struct Position {
    pub partition: String,
    pub offset: Option<String>,
}

/// No `Debug`, since configs hold secrets.
#[derive(Serialize)]
#[serde(tag = "type", rename_all = "camelCase", rename_all_fields = "camelCase")]
pub enum Order {
    /// Comes first, and is answered by `Ready` or `Invalid`.
    Load {
        class_path: Vec<PathBuf>,
        config: BTreeMap<String, String>,
        runs_converters: bool,
        call_timeout_ms: u64,
    },
    /// These are stored, and so the plugin may read them.
    Offsets {
        offsets: Vec<Position>,
    },
    AlterOffsets {
        offsets: Vec<Position>,
    },
    StartConnector,
    StopConnector,
    StartTask {
        claim: u64,
        task: usize,
        config: TaskConfig,
    },
    /// A frame of records is used up, so another may come.
    More,
    /// The sink has acknowledged every record below the position.
    Acknowledge {
        claim: u64,
        position: i64,
    },
    PauseTask {
        claim: u64,
    },
    StopTask {
        claim: u64,
    },
}

#[derive(Deserialize)]
#[serde(tag = "type", rename_all = "camelCase")]
pub enum Message {
    Ready,
    /// The cause starts with the field of the spec that is at fault.
    Invalid {
        cause: String,
    },
    /// The host's last words.
    Failed {
        cause: String,
    },
    Alive {
        metrics: Vec<PluginMetric>,
    },
    Altered {
        offsets: Vec<Position>,
    },
    /// When the connector has started, and whenever it asks for a reconfiguration.
    Planned {
        configs: Vec<TaskConfig>,
    },
    ConnectorStopped,
    Started {
        claim: u64,
    },
    /// Without a cause, the task has got past its trouble.
    Retrying {
        claim: u64,
        cause: Option<String>,
    },
    /// The last offset of each source partition, among the records since the last such message.
    Acknowledged {
        claim: u64,
        position: i64,
        offsets: Vec<Position>,
    },
    Stopped {
        claim: u64,
    },
}

pub enum Frame {
    Message(Message),
    Records(Records),
}

pub fn send(socket: &mut impl Write, order: &Order) -> io::Result<()> {
    let json = serde_json::to_vec(order)?;
    socket.write_all(&[&(json.len() as u32).to_be_bytes(), &json[..]].concat())
}

pub fn receive(socket: &mut impl Read) -> io::Result<Frame> {
    let mut head = [0; 5];
    socket.read_exact(&mut head)?;
    let [length @ .., kind] = head;
    let length = u32::from_be_bytes(length).checked_sub(1).filter(|it| *it <= LARGEST_FRAME).ok_or_else(garbled)?;
    let mut bytes = Vec::with_capacity(length as usize);
    if socket.take(length.into()).read_to_end(&mut bytes)? < length as usize {
        return Err(io::ErrorKind::UnexpectedEof.into());
    }
    Ok(match kind {
        0 => Frame::Message(serde_json::from_slice(&bytes).map_err(|_| garbled())?),
        _ => Frame::Records(Records { claim: ClaimId(Cursor(&bytes).long().ok_or_else(garbled)? as u64), bytes }),
    })
}

pub fn garbled() -> io::Error {
    io::Error::new(io::ErrorKind::InvalidData, "the host has sent a frame that cannot be read")
}

/// A claim's id, and then entries that each start with a byte for their kind:
///
/// - a destination, for the records that follow: the topic, and the partition or -1;
/// - a good record: its number, timestamp, key, value, the count of headers, and their names and values;
/// - a bad record: the same, then a summary and a detail;
/// - the end: the number at which the next frame goes on. A number that is left out was filtered.
///
/// Bytes and texts follow their length, which is -1 for null.
pub struct Records {
    pub claim: ClaimId,
    bytes: Vec<u8>,
}

impl Records {
    /// The first `most` records, in batches of which the last may be empty. `None` if the frame is garbled.
    pub fn batches(&self, task: usize, mut most: u64, builder: &mut BatchBuilder) -> Option<Vec<Batch>> {
        const DESTINATION: u8 = 0;
        const BAD: u8 = 2;
        const END: u8 = 3;

        let mut cursor = Cursor(self.bytes.get(size_of::<u64>()..)?);
        let mut batches = Vec::new();
        let mut destination: (Arc<str>, i32) = ("".into(), -1);
        // What the records in the builder have in common.
        let mut open: Option<(Arc<str>, Option<Remark>)> = None;
        let mut finish = |builder: &mut BatchBuilder, (topic, remark), resume_at| {
            let mut batch =
                builder.finish(Claim { id: self.claim, topic, partition: task as i32, redrive: false }, resume_at);
            batch.remark = remark;
            batches.push(batch);
        };
        let (mut headers, mut has_moved) = (Vec::new(), false);
        loop {
            let [kind] = cursor.array()?;
            if kind == DESTINATION {
                destination = (cursor.text()?.into(), i32::from_be_bytes(cursor.array()?));
                has_moved = true;
                continue;
            }
            let number = cursor.long()?;
            if kind == END || most == 0 {
                finish(builder, open.unwrap_or((destination.0, None)), number);
                return Some(batches);
            }
            most -= 1;
            let (timestamp, key, value) = (cursor.long()?, cursor.bytes()?, cursor.bytes()?);
            for _ in 0..u32::from_be_bytes(cursor.array()?) {
                headers.push((cursor.bytes()??, cursor.bytes()?));
            }
            if has_moved || kind == BAD {
                let remark = match kind {
                    BAD => Some(Remark::Bad(cursor.error()?)),
                    _ => (destination.1 >= 0).then_some(Remark::Partition(destination.1)),
                };
                open.replace((destination.0.clone(), remark)).into_iter().for_each(|it| finish(builder, it, number));
                has_moved = kind == BAD;
            }
            builder.push(number, timestamp, key, value, headers.drain(..));
        }
    }
}

struct Cursor<'a>(&'a [u8]);

impl<'a> Cursor<'a> {
    fn array<const N: usize>(&mut self) -> Option<[u8; N]> {
        self.0.split_off(..N)?.try_into().ok()
    }

    fn long(&mut self) -> Option<i64> {
        self.array().map(i64::from_be_bytes)
    }

    fn bytes(&mut self) -> Option<Option<&'a [u8]>> {
        match usize::try_from(i32::from_be_bytes(self.array()?)) {
            Ok(length) => self.0.split_off(..length).map(Some),
            Err(_) => Some(None),
        }
    }

    fn text(&mut self) -> Option<&'a str> {
        str::from_utf8(self.bytes()??).ok()
    }

    fn error(&mut self) -> Option<RecordError> {
        Some(RecordError {
            stage: Stage::Format,
            summary: self.text()?.to_owned(),
            detail: Some(self.text()?.to_owned()),
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn text(text: &str) -> Vec<u8> {
        [&(text.len() as i32).to_be_bytes(), text.as_bytes()].concat()
    }

    fn record(kind: u8, number: i64) -> Vec<u8> {
        let error = if kind == 2 { [text("summary"), text("detail")].concat() } else { Vec::new() };
        [&[kind][..], &number.to_be_bytes(), &[0; 8], &[255; 4], &text("1"), &[0; 4], &error].concat()
    }

    /// Records 1 and 6 are filtered, 3 is bad, and 5 names a partition.
    fn frame() -> Vec<u8> {
        let to = |topic, partition: i32| [&[0][..], &text(topic), &partition.to_be_bytes()].concat();
        let end = [&[3][..], &7i64.to_be_bytes()].concat();
        [vec![0; 8], to("a", -1), record(1, 0), record(1, 2), record(2, 3), record(1, 4), to("b", 9), record(1, 5), end]
            .concat()
    }

    fn read(bytes: Vec<u8>, most: u64) -> Option<Vec<String>> {
        let batches = Records { claim: ClaimId(0), bytes }.batches(0, most, &mut BatchBuilder::default())?;
        let describe = |batch: &Batch| {
            let remark = match &batch.remark {
                Some(Remark::Bad(error)) => error.summary.clone(),
                Some(Remark::Partition(partition)) => partition.to_string(),
                None => "-".to_owned(),
            };
            format!("{} of {} {remark} to {}", batch.len(), batch.claim.topic, batch.resume_at)
        };
        Some(batches.iter().map(describe).collect())
    }

    #[test]
    fn a_batch_never_resumes_past_a_record_that_it_does_not_hold() {
        let all = ["2 of a - to 3", "1 of a summary to 4", "1 of a - to 5", "1 of b 9 to 7"];
        assert_eq!(read(frame(), u64::MAX).unwrap(), all);
        assert_eq!(read(frame(), 1).unwrap(), ["1 of a - to 2"]);
    }

    #[test]
    fn a_garbled_frame_is_refused_without_a_panic() {
        let mut random = fastrand::Rng::with_seed(3);
        for length in 0..frame().len() {
            assert_eq!(read(frame()[..length].to_vec(), u64::MAX), None);
            let mut bytes = frame();
            bytes[length] = random.u8(..);
            read(bytes, u64::MAX);
        }
    }
}

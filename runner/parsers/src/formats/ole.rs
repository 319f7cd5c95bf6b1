//! Microsoft's compound files: the old office formats, and the wrapping of embedded objects.

use std::io::{Cursor, Read};
use std::path::Path;

use cfb::CompoundFile;
use encoding_rs::{UTF_16LE, WINDOWS_1252};
use jiff::Timestamp;

use super::{unparsed, xls};
use crate::bytes::Bytes;
use crate::charset;
use crate::detect::{self, Kind};
use crate::extraction::{Entry, Extraction, Parsed, Stop};
use crate::fields::{self, Fields};

struct Compound<'a>(CompoundFile<Cursor<&'a [u8]>>);

impl<'a> Compound<'a> {
    fn open(bytes: &'a [u8]) -> Parsed<Self> {
        Ok(Self(CompoundFile::open(Cursor::new(bytes))?))
    }

    fn stream(&mut self, path: impl AsRef<Path>) -> Option<Vec<u8>> {
        let mut bytes = Vec::new();
        self.0.open_stream(path).ok()?.read_to_end(&mut bytes).ok().map(|_| bytes)
    }

    /// The name and contents of the file that a storage only wraps.
    fn wrapped(&mut self, storage: &Path) -> Option<(Option<String>, Vec<u8>)> {
        if let Some(native) = self.stream(storage.join("\u{1}Ole10Native")) {
            return packaged_file(native.get(4..)?).map(|(name, contents)| (Some(name), contents.to_vec()));
        }
        Some((None, self.stream(storage.join("Package")).or_else(|| self.stream(storage.join("CONTENTS")))?))
    }
}

pub(super) fn read(bytes: &[u8], out: &mut Extraction) -> Parsed {
    const KNOWN: [(&str, &str); 4] = [
        ("WordDocument", "application/msword"),
        ("PowerPoint Document", "application/vnd.ms-powerpoint"),
        ("__properties_version1.0", "application/vnd.ms-outlook"),
        ("VisioDocument", "application/vnd.visio"),
    ];
    const UNKNOWN: &str = "application/x-tika-msoffice";
    out.fields().set(fields::CONTENT_TYPE, UNKNOWN);
    let mut file = Compound::open(bytes)?;
    if file.0.exists("EncryptedPackage") {
        out.fields().set(fields::CONTENT_TYPE, "application/x-tika-ooxml-protected");
        return Err(Stop::encrypted());
    }
    if let Some(summary) = file.stream("\u{5}SummaryInformation") {
        describe(&summary, out.fields());
    }
    let Some(workbook) = file.stream("Workbook").or_else(|| file.stream("Book")) else {
        return unparsed(KNOWN.iter().find(|(stream, _)| file.0.exists(stream)).map_or(UNKNOWN, |known| known.1), out);
    };
    xls::read(&workbook, out)?;
    let objects: Vec<_> = file.0.read_root_storage().filter(|entry| entry.name().starts_with("MBD")).collect();
    for object in objects {
        if let Some((name, contents)) = file.wrapped(object.path()) {
            out.embed(Entry::named(name.as_deref().unwrap_or(object.name())), Ok(contents))?;
        }
    }
    Ok(())
}

/// Embeds an object of an office document, without its wrapping if it has one.
pub(super) fn embed(entry: Entry<'_>, contents: Parsed<Vec<u8>>, out: &mut Extraction) -> Parsed {
    let compound = contents.as_ref().ok().filter(|bytes| detect::kind(bytes) == Kind::Ole);
    match compound.and_then(|bytes| Compound::open(bytes).ok()?.wrapped(Path::new("/"))) {
        Some((Some(name), inner)) => {
            out.write_line(&name);
            out.embed(Entry::named(&name), Ok(inner))
        }
        Some((None, inner)) => out.embed(entry, Ok(inner)),
        None => out.embed(entry, contents),
    }
}

/// The name and contents of a file that was dropped into a document.
pub(super) fn packaged_file(package: &[u8]) -> Option<(String, &[u8])> {
    let mut package = Bytes::at(package, 2);
    let label = WINDOWS_1252.decode(package.until_zero()?).0.into_owned();
    let _source_path = package.until_zero()?;
    let _kind = package.u32()?;
    let _temporary_path = package.counted()?;
    let contents = package.counted()?;
    // Newer programs go on to repeat the temporary path and the label in Unicode.
    let [_, unicode_label] = [(); 2].map(|()| wide_text(&mut package));
    Some((unicode_label.filter(|label| !label.is_empty()).unwrap_or(label), contents))
}

/// Text in UTF-16 that follows its length.
fn wide_text(bytes: &mut Bytes<'_>) -> Option<String> {
    let units = bytes.u32()? as usize;
    Some(UTF_16LE.decode(bytes.take(units * 2)?).0.into_owned())
}

/// Reads the first property set of a summary stream.
fn describe(summary: &[u8], known: &mut Fields) -> Option<()> {
    const SECONDS_FROM_1601_TO_1970: i64 = 11_644_473_600;
    let set = summary.get(Bytes::at(summary, 44).u32()? as usize..)?;
    let mut index = Bytes::at(set, 4);
    let mut encoding = WINDOWS_1252;
    for _ in 0..index.u32()? {
        let (id, mut value) = (index.u32()?, Bytes::at(set, index.u32()? as usize));
        let text = match (id, value.u32()?) {
            (1, _) => {
                encoding = charset::of_codepage(value.u16()?);
                continue;
            }
            (_, 3) => value.u32()?.to_string(),
            (_, 30) => encoding.decode(value.counted()?).0.into_owned(),
            (_, 31) => wide_text(&mut value)?,
            (_, 64) => match i64::from_le_bytes(value.array()?) / 10_000_000 {
                0 => continue,
                seconds => Timestamp::from_second(seconds - SECONDS_FROM_1601_TO_1970).ok()?.to_string(),
            },
            _ => continue,
        };
        let names: &[&str] = match id {
            2 => &[fields::TITLE],
            3 => &[fields::SUBJECT],
            4 => &[fields::CREATOR],
            5 => &[fields::KEYWORD, fields::SUBJECT],
            6 => &[fields::DESCRIPTION],
            8 => &[fields::LAST_AUTHOR],
            12 => &[fields::CREATED],
            13 => &[fields::MODIFIED],
            14 => &[fields::PAGE_COUNT, fields::PAGES],
            15 => &[fields::WORD_COUNT],
            18 => &[fields::APPLICATION],
            _ => &[],
        };
        names.iter().for_each(|name| known.add(name, text.split('\0').next().unwrap_or_default()));
    }
    Some(())
}

//! A tar archive.

use jiff::Timestamp;

use crate::extraction::{Entry, Extraction, Parsed, Stop};
use crate::{charset, fields};

pub(super) fn read(bytes: &[u8], out: &mut Extraction) -> Parsed {
    out.fields().set(fields::CONTENT_TYPE, "application/x-tar");
    for entry in tar::Archive::new(std::io::Cursor::new(bytes)).entries_with_seek()? {
        let entry = entry?;
        let header = entry.header();
        if !header.entry_type().is_file() && !header.entry_type().is_gnu_sparse() {
            continue;
        }
        let name = charset::decode(&entry.path_bytes(), None).0.into_owned();
        let modified = header.mtime().ok().and_then(|seconds| Timestamp::from_second(seconds.try_into().ok()?).ok());
        let described = Entry { modified: modified.map(|time| time.to_string()), ..Entry::named(&name) };
        out.write_line(&name);
        if header.entry_type().is_gnu_sparse() {
            let contents = out.unpack(entry);
            out.embed(described, contents)?;
        } else {
            let contents =
                bytes.get(entry.raw_file_position() as usize..).and_then(|rest| rest.get(..entry.size() as usize));
            out.embed(described, Ok(contents.ok_or_else(|| Stop::malformed("the archive is cut short"))?))?;
        }
    }
    Ok(())
}

//! Takes the JARs out of a ZIP or a tarball.
//!
//! No name in an archive becomes a path and no link is made, so nothing can land outside the folder.

use std::fs::File;
use std::io::{self, Read};
use std::path::Path;

use flate2::read::{DeflateDecoder, MultiGzDecoder};
use rawzip::{CompressionMethod, RECOMMENDED_BUFFER_SIZE, ZipArchive};

const MAX_JARS: usize = 10_000;
const ZIP_MAGIC: &[u8] = b"PK";
const GZIP_MAGIC: &[u8] = b"\x1f\x8b";

/// A download has no name to go by, so a ZIP that holds classes is a JAR too.
pub fn is_jar(file: &Path) -> io::Result<bool> {
    let mut has_classes = false;
    if magic(file)? == ZIP_MAGIC {
        read_zip(file, b".class", |_| {
            has_classes = true;
            Ok(())
        })?;
    }
    Ok(has_classes || (file.extension().is_some_and(|ending| ending == "jar") && magic(file)? == ZIP_MAGIC))
}

pub fn unpack_jars(archive: &Path, folder: &Path, max_bytes: u64) -> io::Result<()> {
    let too_large = || io::Error::other(format!("it expands to over {} MiB or {MAX_JARS} JARs", max_bytes >> 20));
    let (mut jars, mut room) = (0, max_bytes);
    let mut keep = |jar: &mut dyn Read| {
        jars += 1;
        let size = io::copy(&mut jar.take(room + 1), &mut File::create(folder.join(format!("{jars:05}.jar")))?)?;
        room = room.checked_sub(size).filter(|_| jars <= MAX_JARS).ok_or_else(too_large)?;
        Ok(())
    };
    let unpacked: Box<dyn Read> = match &magic(archive)?[..] {
        ZIP_MAGIC => return read_zip(archive, b".jar", keep),
        GZIP_MAGIC => Box::new(MultiGzDecoder::new(File::open(archive)?)),
        _ => Box::new(File::open(archive)?),
    };
    // What is passed over must be bounded too, since it is inflated all the same.
    let mut tarball = tar::Archive::new(unpacked.take(max_bytes));
    let read = tarball.entries()?.try_for_each(|entry| {
        let mut entry = entry.map_err(|_| io::Error::other("it is not a whole JAR, ZIP, tarball or folder"))?;
        let is_wanted = entry.header().entry_type().is_file() && is_named(&entry.path_bytes(), b".jar");
        if is_wanted { keep(&mut entry) } else { Ok(()) }
    });
    if tarball.into_inner().limit() == 0 { Err(too_large()) } else { read }
}

fn magic(file: &Path) -> io::Result<Vec<u8>> {
    let mut magic = Vec::new();
    File::open(file)?.take(2).read_to_end(&mut magic)?;
    Ok(magic)
}

/// macOS adds a hidden twin of each file, which is no JAR.
fn is_named(path: &[u8], ending: &[u8]) -> bool {
    path.rsplit(|byte| *byte == b'/').next().is_some_and(|name| name.ends_with(ending) && !name.starts_with(b"."))
}

fn read_zip(file: &Path, ending: &[u8], mut visit: impl FnMut(&mut dyn Read) -> io::Result<()>) -> io::Result<()> {
    let broken = |error| io::Error::other(format!("it is not a whole ZIP or JAR: {error}"));
    let mut buffer = vec![0; RECOMMENDED_BUFFER_SIZE];
    let archive = ZipArchive::from_file(File::open(file)?, &mut buffer).map_err(broken)?;
    let mut entries = archive.entries(&mut buffer);
    while let Some(listed) = entries.next_entry().map_err(broken)? {
        if !is_named(listed.file_path().as_ref(), ending) {
            continue;
        }
        let entry = archive.get_entry(listed.wayfinder()).map_err(broken)?;
        let contents: Box<dyn Read> = match listed.compression_method() {
            CompressionMethod::STORE => Box::new(entry.reader()),
            CompressionMethod::DEFLATE => Box::new(DeflateDecoder::new(entry.reader())),
            _ => return Err(io::Error::other("the ZIP is not compressed with deflate; pack it again")),
        };
        visit(&mut entry.verifying_reader(contents))?;
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use std::fs;

    use flate2::write::GzEncoder;
    use tar::EntryType;

    use super::*;

    /// Unpacks a tarball of these entries, and returns the contents of every file that this made.
    fn unpack(entries: &[(&str, EntryType, &[u8])]) -> io::Result<Vec<String>> {
        let root = tempfile::tempdir().unwrap();
        let (archive, folder) = (root.path().join("plugin.tgz"), root.path().join("out"));
        let mut builder = tar::Builder::new(GzEncoder::new(File::create(&archive).unwrap(), Default::default()));
        for (name, kind, contents) in entries {
            let mut header = tar::Header::new_old();
            header.as_old_mut().name[..name.len()].copy_from_slice(name.as_bytes());
            header.set_entry_type(*kind);
            header.set_size(contents.len() as u64);
            header.set_cksum();
            builder.append(&header, *contents).unwrap();
        }
        builder.into_inner().unwrap().finish().unwrap();
        fs::create_dir(&folder).unwrap();
        unpack_jars(&archive, &folder, 1 << 20)?;
        assert_eq!(fs::read_dir(root.path()).unwrap().count(), 2);
        let files = crate::artifacts::files_below(&folder, 0)?;
        files.iter().map(fs::read_to_string).collect()
    }

    #[test]
    fn only_jars_come_out_and_never_outside_the_folder() {
        let found = unpack(&[
            ("../up.jar", EntryType::Regular, b"up"),
            ("link.jar", EntryType::Symlink, b""),
            ("lib/._a.jar", EntryType::Regular, b"twin"),
            ("lib/a.jar", EntryType::Regular, b"a"),
            ("README.md", EntryType::Regular, b"text"),
        ]);
        assert_eq!(found.unwrap(), ["up", "a"]);
    }

    #[test]
    fn an_archive_cannot_expand_without_bound() {
        for name in ["large.jar", "large.txt"] {
            let error = unpack(&[(name, EntryType::Regular, &vec![0; 2 << 20])]).unwrap_err();
            assert!(error.to_string().contains("expands to over 1 MiB"), "{error}");
        }
    }
}

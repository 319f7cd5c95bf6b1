//! Containers of files.

use std::io::{Cursor, Write};

use flate2::Compression;
use flate2::write::{DeflateEncoder, GzEncoder};

pub fn zip(files: &[(impl AsRef<str>, impl AsRef<[u8]>)]) -> Vec<u8> {
    let mut archive = rawzip::ZipArchiveWriter::new(Vec::new());
    for (name, contents) in files {
        let file = archive.new_file(name.as_ref()).compression_method(rawzip::CompressionMethod::DEFLATE);
        let (mut entry, counter) = file.start().unwrap();
        let mut writer = counter.wrap(DeflateEncoder::new(&mut entry, Compression::default()));
        writer.write_all(contents.as_ref()).unwrap();
        let (encoder, sizes) = writer.finish().unwrap();
        encoder.finish().unwrap();
        entry.finish(sizes).unwrap();
    }
    archive.finish().unwrap()
}

pub fn tar(files: &[(impl AsRef<str>, impl AsRef<[u8]>)]) -> Vec<u8> {
    let mut archive = tar::Builder::new(Vec::new());
    for (name, contents) in files {
        let mut header = tar::Header::new_gnu();
        header.set_size(contents.as_ref().len() as u64);
        header.set_mode(0o644);
        archive.append_data(&mut header, name.as_ref(), contents.as_ref()).unwrap();
    }
    archive.into_inner().unwrap()
}

pub fn gzip(contents: &[u8]) -> Vec<u8> {
    let mut encoder = GzEncoder::new(Vec::new(), Compression::default());
    encoder.write_all(contents).unwrap();
    encoder.finish().unwrap()
}

/// Microsoft's compound file. A name may have a storage before it, as in `storage/stream`.
pub fn compound(streams: &[(&str, &[u8])]) -> Vec<u8> {
    let mut file = cfb::CompoundFile::create_with_version(cfb::Version::V3, Cursor::new(Vec::new())).unwrap();
    for (name, contents) in streams {
        name.rsplit_once('/').into_iter().for_each(|(storage, _)| file.create_storage_all(storage).unwrap());
        file.create_stream(name).unwrap().write_all(contents).unwrap();
    }
    file.flush().unwrap();
    file.into_inner().into_inner()
}

/// A cpio archive of one file: a type that Tika reads and Weirgate does not.
pub fn cpio(name: &str, contents: &[u8]) -> Vec<u8> {
    let mut archive = Vec::new();
    for (name, contents) in [(name, contents), ("TRAILER!!!", b"")] {
        let numbers = [1, 0o100644, 0, 0, 1, 0, contents.len(), 0, 0, 0, 0, name.len() + 1, 0];
        archive.extend(format!("070701{}{name}\0", crate::each(numbers, |number| format!("{number:08x}"))).bytes());
        archive.resize(archive.len().next_multiple_of(4), 0);
        archive.extend(contents);
        archive.resize(archive.len().next_multiple_of(4), 0);
    }
    archive
}

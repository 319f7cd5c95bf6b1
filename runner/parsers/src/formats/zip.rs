//! A ZIP archive, and the way into the office formats that are one.

use std::collections::HashMap;
use std::io::Read;

use flate2::bufread::DeflateDecoder;
use rawzip::{CompressionMethod, ZipArchive, ZipFileHeaderRecord, ZipSliceArchive};

use super::{odf, ooxml};
use crate::extraction::{Entry, Extraction, Parsed, Stop, read_whole};
use crate::markup::{self, Node};
use crate::{charset, fields};

pub(super) fn read(bytes: &[u8], out: &mut Extraction) -> Parsed {
    out.fields().set(fields::CONTENT_TYPE, "application/zip");
    let directory = ZipArchive::from_slice(bytes)?;
    let archive = Archive::new(&directory)?;
    if let Some(package) = ooxml::Package::open(&archive, out)? {
        return package.read(out);
    }
    if let Some(media_type) = odf::media_type(&archive, out)? {
        return odf::read(&archive, &media_type, out);
    }
    let is_known = |file: &File<'_>| {
        matches!(file.header.compression_method(), CompressionMethod::STORE | CompressionMethod::DEFLATE)
    };
    if !archive.files.iter().all(|file| is_known(file) || file.header.flags().is_encrypted()) {
        out.mark_unparsed();
    }
    for file in &archive.files {
        out.write_line(&file.name);
        let entry = Entry { modified: Some(file.header.last_modified().to_string()), ..Entry::named(&file.name) };
        let contents = archive.unpack(file, out);
        out.embed(entry, contents)?;
    }
    Ok(())
}

pub(super) struct Archive<'a> {
    directory: &'a ZipSliceArchive<&'a [u8]>,
    pub files: Vec<File<'a>>,
    /// By name in lower case, since office packages ignore case.
    positions: HashMap<String, usize>,
}

pub(super) struct File<'a> {
    pub name: String,
    header: ZipFileHeaderRecord<'a>,
}

impl<'a> Archive<'a> {
    fn new(directory: &'a ZipSliceArchive<&'a [u8]>) -> Parsed<Self> {
        let (mut entries, mut files) = (directory.entries(), Vec::new());
        while let Some(header) = entries.next_entry()? {
            if !header.is_dir() {
                let name = charset::decode(header.file_path().as_bytes(), None).0.replace('\\', "/");
                files.push(File { name, header });
            }
        }
        let positions = files.iter().enumerate().map(|(at, file)| (file.name.to_ascii_lowercase(), at)).collect();
        Ok(Self { directory, files, positions })
    }

    pub fn find(&self, name: &str) -> Option<&File<'a>> {
        self.positions.get(&name.to_ascii_lowercase()).map(|at| &self.files[*at])
    }

    pub fn unpack(&self, file: &File<'a>, out: &mut Extraction) -> Parsed<Vec<u8>> {
        let mut bytes = Vec::new();
        let read = self.open(file, out)?.read_to_end(&mut bytes);
        read_whole(read, bytes)
    }

    /// Walks the XML in a file while it is unpacked. A file that is not there is as good as empty.
    pub fn walk(&self, name: &str, out: &mut Extraction, mut visit: impl FnMut(Node<'_>, &mut Extraction)) -> Parsed {
        let Some(file) = self.find(name) else { return Ok(()) };
        out.proceed()?;
        markup::walk_stream(self.open(file, out)?, |node| visit(node, out))
    }

    fn open(&self, file: &File<'a>, out: &mut Extraction) -> Parsed<impl Read + use<'a>> {
        if file.header.flags().is_encrypted() {
            return Err(Stop::encrypted());
        }
        let size = file.header.uncompressed_size_hint();
        out.expand(size)?;
        let entry = self.directory.get_entry(file.header.wayfinder())?;
        let stream: Box<dyn Read> = match file.header.compression_method() {
            CompressionMethod::STORE => Box::new(entry.data()),
            CompressionMethod::DEFLATE => Box::new(DeflateDecoder::new(entry.data())),
            other => return Err(Stop::Malformed(format!("compression method {} is not supported", other.as_u16()))),
        };
        // An entry gives no more than it said it would, which is what has been counted.
        Ok(entry.verifying_reader(stream.take(size)))
    }
}

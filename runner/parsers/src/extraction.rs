//! One file's parse: the documents found so far, and the limits that they share.

use std::io::Read;

use serde::{Deserialize, Serialize};

use crate::fields::{self, Fields};
use crate::{detect, formats};

/// In bytes. Even an empty entry becomes a document, and a small archive can list millions.
pub(crate) const COST_OF_A_DOCUMENT: u64 = 1024;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Options {
    /// How many characters of text all the documents of a file may have together.
    pub write_limit: Option<u64>,
    /// Reaching the write limit ends the parse. Otherwise it goes on for the metadata.
    pub stop_at_write_limit: bool,
    pub max_depth: u32,
    /// How many bytes may be unpacked, over all levels.
    pub max_expansion: u64,
    /// A document that no parser here reads keeps its bytes, for a server that can.
    pub keep_unparsed: bool,
}

#[derive(Debug, Default)]
pub struct Document {
    pub fields: Fields,
    pub text: String,
    /// See [`Options::keep_unparsed`].
    pub unparsed: Vec<u8>,
}

/// A limit that refuses the whole file.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Exceeded {
    Depth,
    Expansion,
}

/// Why a parser did not reach the end of its document.
#[derive(Debug)]
pub(crate) enum Stop {
    /// Costs the rest of this document only.
    Malformed(String),
    WriteLimit,
    Exceeded(Exceeded),
}

impl<E: std::error::Error> From<E> for Stop {
    fn from(error: E) -> Self {
        Self::Malformed(error.to_string())
    }
}

impl Stop {
    pub(crate) fn malformed(reason: &str) -> Self {
        Self::Malformed(reason.to_owned())
    }

    pub(crate) fn encrypted() -> Self {
        Self::malformed("the document is encrypted with a password")
    }
}

pub(crate) type Parsed<T = ()> = Result<T, Stop>;

/// Parses a file. The file itself comes first, then what it embeds, each before its own container.
pub fn parse(bytes: &[u8], options: &Options) -> Result<Vec<Document>, Exceeded> {
    let mut shared = Shared {
        options,
        embedded: Vec::new(),
        started: 0,
        characters_left: options.write_limit,
        truncated: false,
        expansion_left: options.max_expansion,
    };
    let mut file = Extraction { shared: &mut shared, document: Document::default(), depth: 0 };
    if let Err(Stop::Exceeded(limit)) = file.read(bytes, None) {
        return Err(limit);
    }
    let mut container = file.document;
    if shared.truncated {
        container.fields.set(fields::WRITE_LIMIT_REACHED, true);
    }
    shared.embedded.insert(0, container);
    Ok(shared.embedded)
}

/// Cuts `text` to the characters that are `left`, and takes them off.
pub fn within_limit<'t>(text: &'t str, left: &mut u64) -> &'t str {
    let end = text.char_indices().nth(usize::try_from(*left).unwrap_or(usize::MAX)).map_or(text.len(), |(at, _)| at);
    *left -= text[..end].chars().count() as u64;
    &text[..end]
}

struct Shared<'o> {
    options: &'o Options,
    embedded: Vec<Document>,
    started: u32,
    characters_left: Option<u64>,
    truncated: bool,
    expansion_left: u64,
}

/// A file inside another, as its container describes it.
#[derive(Default)]
pub(crate) struct Entry<'a> {
    pub name: &'a str,
    pub modified: Option<String>,
    /// The container's word on the encoding of text, as in a mail's part.
    pub charset: Option<&'a str>,
}

impl<'a> Entry<'a> {
    pub fn named(name: &'a str) -> Self {
        Self { name, ..Self::default() }
    }
}

/// Where a parser puts what it finds in one document.
pub(crate) struct Extraction<'s, 'o> {
    shared: &'s mut Shared<'o>,
    document: Document,
    depth: u32,
}

impl Extraction<'_, '_> {
    pub fn fields(&mut self) -> &mut Fields {
        &mut self.document.fields
    }

    pub fn write(&mut self, text: &str) {
        let kept = self.shared.characters_left.as_mut().map_or(text, |left| within_limit(text, left));
        self.document.text.push_str(kept);
        if kept.len() < text.len() && !text[kept.len()..].trim().is_empty() {
            self.shared.truncated = true;
            self.document.fields.set(fields::WRITE_LIMIT_REACHED, true);
        }
    }

    pub fn write_char(&mut self, letter: char) {
        self.write(letter.encode_utf8(&mut [0; 4]));
    }

    pub fn write_line(&mut self, text: &str) {
        self.end_line();
        self.write(text);
        self.end_line();
    }

    /// Tika's text begins with the title.
    pub fn write_title(&mut self) {
        let title = self.document.fields.first(fields::TITLE).unwrap_or_default().to_owned();
        self.write_line(&title);
    }

    pub fn end_word(&mut self) {
        self.separate(" ");
    }

    pub fn end_cell(&mut self) {
        self.separate("\t");
    }

    pub fn end_line(&mut self) {
        match self.document.text.as_bytes().last() {
            None | Some(b'\n') => {}
            Some(b' ' | b'\t') => {
                self.document.text.pop();
                self.document.text.push('\n');
            }
            Some(_) => self.write("\n"),
        }
    }

    fn separate(&mut self, separator: &str) {
        if self.document.text.as_bytes().last().is_some_and(|last| !last.is_ascii_whitespace()) {
            self.write(separator);
        }
    }

    /// To be asked between pages, parts and the like.
    pub fn proceed(&self) -> Parsed {
        if self.shared.truncated && self.shared.options.stop_at_write_limit { Err(Stop::WriteLimit) } else { Ok(()) }
    }

    /// Says that the document may hold text which no parser here can read.
    pub fn mark_unparsed(&mut self) {
        self.fields().set(fields::UNPARSED, true);
    }

    /// Counts bytes that are about to be unpacked.
    pub fn expand(&mut self, bytes: u64) -> Parsed {
        let left = self.shared.expansion_left.checked_sub(bytes);
        self.shared.expansion_left = left.ok_or(Stop::Exceeded(Exceeded::Expansion))?;
        Ok(())
    }

    /// Unpacks a stream whose size is not known beforehand.
    pub fn unpack(&mut self, stream: impl Read) -> Parsed<Vec<u8>> {
        let mut bytes = Vec::new();
        let read = stream.take(self.shared.expansion_left.saturating_add(1)).read_to_end(&mut bytes);
        self.expand(bytes.len() as u64)?;
        read_whole(read, bytes)
    }

    /// Parses an embedded file. If it is damaged, or could not be unpacked, its own document says so.
    pub fn embed(&mut self, entry: Entry<'_>, bytes: Parsed<impl AsRef<[u8]>>) -> Parsed {
        self.proceed()?;
        self.expand(COST_OF_A_DOCUMENT)?;
        if self.depth >= self.shared.options.max_depth {
            return Err(Stop::Exceeded(Exceeded::Depth));
        }
        self.shared.started += 1;
        let fields = self.fields_of(&entry, self.shared.started);
        let document = Document { fields, ..Document::default() };
        let mut inner = Extraction { shared: self.shared, document, depth: self.depth + 1 };
        let result = match bytes {
            Ok(bytes) => inner.read(bytes.as_ref(), entry.charset),
            Err(stop) => inner.note(Err(stop)),
        };
        let document = inner.document;
        self.shared.embedded.push(document);
        result
    }

    fn fields_of(&self, entry: &Entry<'_>, id: u32) -> Fields {
        let own = |name| self.document.fields.first(name).unwrap_or_default();
        let name = entry.name.rsplit(['/', '\\']).next().filter(|name| !name.is_empty());
        let name = name.map_or_else(|| format!("embedded-{id}"), str::to_owned);
        let mut fields = Fields::default();
        fields.set(fields::EMBEDDED_ID, id);
        fields.set(fields::EMBEDDED_ID_PATH, format!("{}/{id}", own(fields::EMBEDDED_ID_PATH)));
        fields.set(fields::EMBEDDED_PATH, format!("{}/{name}", own(fields::EMBEDDED_PATH)));
        fields.set(fields::RESOURCE_NAME, name);
        fields.add(fields::INTERNAL_PATH, entry.name);
        fields.add(fields::MODIFIED, entry.modified.as_deref().unwrap_or_default());
        fields
    }

    fn read(&mut self, bytes: &[u8], charset: Option<&str>) -> Parsed {
        // What a document says of itself outranks its entry in an archive.
        let listed_as_modified = self.fields().remove(fields::MODIFIED);
        self.fields().set(fields::CONTENT_LENGTH, bytes.len());
        let result = formats::read(detect::kind(bytes), bytes, charset, self);
        if let ([], [listed]) = (self.document.fields.all(fields::MODIFIED), &listed_as_modified[..]) {
            self.fields().add(fields::MODIFIED, listed);
        }
        if self.shared.options.keep_unparsed && self.document.fields.first(fields::UNPARSED).is_some() {
            self.document.unparsed = bytes.to_vec();
        }
        self.note(result)
    }

    /// Closes the document, and passes on only what ends the whole parse.
    fn note(&mut self, result: Parsed) -> Parsed {
        self.document.fields.set(fields::EMBEDDED_DEPTH, self.depth);
        match result {
            Err(Stop::Malformed(reason)) => {
                let field = if self.depth == 0 { fields::CONTAINER_EXCEPTION } else { fields::EMBEDDED_EXCEPTION };
                self.fields().set(field, reason);
                self.proceed()
            }
            other => other.and_then(|()| self.proceed()),
        }
    }
}

/// Running out of memory is no fault of the document's, so it must not pass for damage.
pub(crate) fn read_whole(read: std::io::Result<usize>, bytes: Vec<u8>) -> Parsed<Vec<u8>> {
    match read {
        Err(error) if error.kind() == std::io::ErrorKind::OutOfMemory => {
            std::alloc::handle_alloc_error(std::alloc::Layout::for_value(&bytes[..]))
        }
        Err(error) => Err(error.into()),
        Ok(_) => Ok(bytes),
    }
}

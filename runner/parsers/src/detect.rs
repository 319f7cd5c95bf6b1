//! Tells a file's type from its content. Its name is never asked.

use file_format::FileFormat;
use memchr::memmem;

use crate::charset;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Kind {
    Pdf,
    /// Also the office formats that are ZIP files.
    Zip,
    /// Microsoft's compound file, which holds the old office formats.
    Ole,
    Gzip,
    Tar,
    Rtf,
    Emf,
    Wmf,
    Html,
    Xml,
    Mail,
    Mailbox,
    Text,
    Other(FileFormat),
}

const SAMPLE: usize = 8192;

pub(crate) fn kind(bytes: &[u8]) -> Kind {
    let head = &bytes[..bytes.len().min(SAMPLE)];
    match head {
        [b'P', b'K', 3, 4, ..] | [b'P', b'K', 5, 6, ..] => Kind::Zip,
        [0xd0, 0xcf, 0x11, 0xe0, 0xa1, 0xb1, 0x1a, 0xe1, ..] => Kind::Ole,
        [0x1f, 0x8b, 8, ..] => Kind::Gzip,
        [1, 0, 0, 0, ..] if head.get(40..44) == Some(b" EMF") => Kind::Emf,
        [0xd7, 0xcd, 0xc6, 0x9a, ..] | [1, 0, 9, 0, 0, 3, ..] => Kind::Wmf,
        _ if is_tar(head) => Kind::Tar,
        _ if head.starts_with(b"%PDF-") => Kind::Pdf,
        _ if head.starts_with(b"{\\rtf") => Kind::Rtf,
        // PostScript is text that nobody wants to read.
        _ if head.starts_with(b"%!PS") => Kind::Other(FileFormat::from_bytes(head)),
        _ => match charset::sample_as_text(head).map(|text| kind_of_text(&text)) {
            None | Some(Kind::Text) if is_pdf_after_a_preamble(bytes) => Kind::Pdf,
            Some(kind) => kind,
            None => Kind::Other(FileFormat::from_bytes(bytes)),
        },
    }
}

fn is_pdf_after_a_preamble(bytes: &[u8]) -> bool {
    const REACH: usize = 1024;
    let (head, tail) = (&bytes[..bytes.len().min(REACH)], &bytes[bytes.len().saturating_sub(REACH)..]);
    memmem::find(head, b"%PDF-").is_some() && memmem::find(tail, b"startxref").is_some()
}

/// The oldest tar files have no signature, but every header has a checksum.
fn is_tar(head: &[u8]) -> bool {
    const CHECKSUM: std::ops::Range<usize> = 148..156;
    head.get(..512).is_some_and(|block| {
        let counted = |(at, byte): (usize, &u8)| u32::from(if CHECKSUM.contains(&at) { b' ' } else { *byte });
        let stated = tar::Header::from_byte_slice(block).cksum();
        stated.is_ok_and(|stated| stated == block.iter().enumerate().map(counted).sum::<u32>())
    })
}

fn kind_of_text(text: &str) -> Kind {
    let start = text.trim_start();
    if start.starts_with('<') {
        return kind_of_markup(start);
    }
    match text.strip_prefix("From ").and_then(|rest| rest.split_once('\n')) {
        Some((_, message)) if is_mail(message) => Kind::Mailbox,
        _ if is_mail(text) => Kind::Mail,
        _ if text.lines().take(3).any(opens_a_page) => Kind::Html,
        _ => Kind::Text,
    }
}

fn opens_a_page(line: &str) -> bool {
    let line = line.trim_start().to_ascii_lowercase();
    line.starts_with("<html") || line.starts_with("<!doctype html")
}

fn kind_of_markup(text: &str) -> Kind {
    const HTML: &str = "html head body title meta link script style div p h1 h2 h3 table a b br span ul ol img iframe \
                        font center form section article header nav main pre";
    let declared = text.starts_with("<?xml");
    let mut rest = text;
    while let Some(tag) = rest.strip_prefix('<') {
        let end = match tag.as_bytes() {
            _ if opens_a_page(rest.get(..16).unwrap_or(rest)) => return Kind::Html,
            [b'!', b'-', b'-', ..] => "-->",
            [b'!' | b'?', ..] => ">",
            _ => {
                let length = tag.find(|letter: char| letter.is_whitespace() || "/>".contains(letter));
                let name = &tag[..length.unwrap_or(tag.len())];
                let closed = text.contains(&format!("</{name}")) || tag.contains("/>") || text.len() > SAMPLE / 4;
                return match HTML.split(' ').any(|known| known.eq_ignore_ascii_case(name)) {
                    _ if declared => Kind::Xml,
                    true => Kind::Html,
                    false if closed && name.starts_with(char::is_alphabetic) && !name.contains('@') => Kind::Xml,
                    false => Kind::Text,
                };
            }
        };
        rest = tag.split_once(end).map_or("", |(_, after)| after.trim_start());
    }
    match declared {
        true => Kind::Xml,
        // Markdown often begins with a comment.
        false if !rest.is_empty() && !rest.contains("</") => Kind::Text,
        false => Kind::Html,
    }
}

/// A block of headers, of which at least two are those of mail. A memo or a YAML file may begin much like one, and
/// would lose its first lines, so it takes a header that only programs write, or a sender and nothing but headers.
fn is_mail(text: &str) -> bool {
    const BY_PROGRAMS: &str =
        "received return-path message-id mime-version delivered-to dkim-signature arc-seal x-mailer";
    const BY_ANYONE: &str = "from to cc subject date reply-to content-type";
    let block = text.lines().take_while(|line| !line.is_empty()).filter(|line| !line.starts_with([' ', '\t']));
    let names =
        block.clone().map_while(|line| line.split_once(':').map(|(name, _)| name).filter(|name| !name.contains(' ')));
    let count =
        |known: &str| names.clone().filter(|name| known.split(' ').any(|it| it.eq_ignore_ascii_case(name))).count();
    let is_plain_mail = names.clone().any(|name| name == "From") && names.clone().count() == block.count();
    count(BY_PROGRAMS) + count(BY_ANYONE) >= 2 && (count(BY_PROGRAMS) > 0 || is_plain_mail)
}

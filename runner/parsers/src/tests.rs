use weirgate_samples::archive::{compound, gzip, tar, zip};
use weirgate_samples::office::{self, Part, word_paragraph};
use weirgate_samples::{self as samples, excel97, pdf};

use crate::fields::*;
use crate::{Document, Exceeded, Options, parse};

const OPTIONS: Options =
    Options { write_limit: None, stop_at_write_limit: true, max_depth: 8, max_expansion: 1 << 22, keep_unparsed: true };

fn documents(file: &[u8]) -> Vec<Document> {
    parse(file, &OPTIONS).unwrap()
}

/// The file's own document, which must be whole and of a type whose name holds `kind`.
#[track_caller]
fn read(file: &[u8], kind: &str) -> Document {
    let document = documents(file).remove(0);
    assert!(document.fields.first(CONTENT_TYPE).unwrap().contains(kind), "{document:?}");
    assert_eq!(document.fields.first(CONTAINER_EXCEPTION), None);
    document
}

fn words(document: &Document) -> String {
    document.text.split_whitespace().collect::<Vec<_>>().join(" ")
}

fn paths(documents: &[Document]) -> Vec<&str> {
    documents.iter().map(|document| document.fields.first(EMBEDDED_PATH).unwrap_or("")).collect()
}

#[test]
fn a_pdfs_words_are_found_from_where_its_glyphs_lie() {
    let page = r"BT /F 10 Tf 50 700 Td [(ker) 30 (ned) -280 (apart)] TJ 200 0 Td (column) Tj 0 -12 Td (caf) Tj [(\264) 440 (e)] TJ ET
                 BT 0 1 -1 0 20 20 Tm (tur) Tj (ned) Tj ET /X0 Do";
    let form = "BT /F 10 Tf 50 100 Td /Span <</ActualText (meant)>> BDC (drawn) Tj EMC ET /X0 Do";
    let document = read(&pdf::drawn("Title", &[page.into()], &[form.into()]), "application/pdf");
    assert_eq!(document.text, "Title\nkerned apart column\ncafé\nturned\nmeant\n");
    assert_eq!(document.fields.first(CREATED), Some("2027-01-01T09:00:00Z"));
    assert_eq!(document.fields.first(UNPARSED), None);
}

#[test]
fn a_scan_and_an_old_word_file_keep_their_type_and_bytes_and_say_so() {
    let scan = pdf::drawn("Scan", &["BI /W 1 /H 1 /BPC 8 /CS /G ID x EI Q".into()], &[]);
    for (file, kind) in [(scan, "application/pdf"), (compound(&[("WordDocument", b"")]), "application/msword")] {
        let document = read(&file, kind);
        assert_eq!((document.fields.first(UNPARSED), document.unparsed), (Some("true"), file));
    }
}

#[test]
fn word_text_has_cells_boxes_labels_and_notes_once_and_nothing_deleted() {
    let [left, right, boxed] = ["left", "right", "boxed"].map(word_paragraph);
    let item = "<w:p><w:pPr><w:numPr><w:numId w:val='1'/></w:numPr></w:pPr><w:r><w:t>item</w:t></w:r></w:p>";
    let body = format!(
        "<w:p><w:r><w:t>R&amp;</w:t></w:r><w:del><w:r><w:delText>gone</w:delText></w:r></w:del><w:r><w:t>D</w:t>\
         <Choice><w:txbxContent>{boxed}</w:txbxContent></Choice><Fallback>{boxed}</Fallback></w:r></w:p>\
         <w:tbl><w:tr><w:tc>{left}</w:tc><w:tc>{right}</w:tc></w:tr></w:tbl>{item}{item}"
    );
    let numbering = "<w:abstractNum w:abstractNumId='7'><w:lvl w:ilvl='0'><w:start w:val='4'/><w:numFmt w:val='upperRoman'/>\
                     <w:lvlText w:val='%1.'/></w:lvl></w:abstractNum><w:num w:numId='1'><w:abstractNumId w:val='7'/></w:num>";
    let mut parts = Vec::from(["header", "footer", "footnotes"].map(|kind| Part::of_word(kind, &word_paragraph(kind))));
    parts.push(Part::of_word("numbering", numbering));
    let document = read(&office::docx(&body, parts), "wordprocessingml.document");
    assert_eq!(document.text, "R&D\nboxed\nleft\tright\nIV. item\nV. item\nheader\nfooter\nfootnotes\n");
}

#[test]
fn a_file_dropped_into_a_document_comes_out_under_its_own_name() {
    let package = b"\0\0\0\0\x02\0notes.txt\0C:\\notes.txt\0\0\0\x03\0\x01\0\0\0\0\x05\0\0\0inner";
    let object = Part::embedded_in_word("oleObject1.bin", compound(&[("\u{1}Ole10Native", package)]));
    let found = documents(&office::docx("", vec![object]));
    assert_eq!((paths(&found), &*found[1].text), (vec!["", "/notes.txt"], "inner"));

    let with_unicode_label = [&package[..], b"\x01\0\0\0t\0\x02\0\0\0\x34\x04\x30\x04"].concat();
    let object = Part::embedded_in_word("oleObject1.bin", compound(&[("\u{1}Ole10Native", &with_unicode_label)]));
    assert_eq!(paths(&documents(&office::docx("", vec![object]))), ["", "/да"]);
}

#[test]
fn spreadsheet_values_are_as_they_are_displayed() {
    let codes = ["General", "General", "#,##0.00", "0%", "yyyy-mm-dd"];
    let row = ("a_x000A_b".to_owned(), vec![196.0, 0.1 + 0.2, 1234.5, 0.25, 46388.0]);
    let document =
        read(&office::xlsx(&[row], &codes, "&amp;Lleft&amp;R&amp;\"Arial,Bold\"&amp;12right"), "spreadsheetml.sheet");
    assert_eq!(words(&document), "Prices a b 196 0.3 1,234.50 25% 2027-01-01 left right");

    let rows = [("Größe".to_owned(), 1234.5), ("値段".to_owned(), -2.0)];
    let document = read(&excel97::xls(&rows, "#,##0.00;(0)", "&Ctop"), "application/vnd.ms-excel");
    assert_eq!(document.text, "Prices\ntop\nGröße\t1,234.50\n値段\t(2)\t");
}

#[test]
fn slides_come_in_their_order_each_with_its_notes() {
    let slides = [("first".into(), "say".into()), ("second".into(), "add".into())];
    assert_eq!(words(&read(&office::pptx(&slides), "presentationml.presentation")), "first say second add");
}

#[test]
fn open_documents_have_their_cells_footers_and_every_keyword() {
    let body = "<text:p>one<text:s/>w<text:span>ord</text:span></text:p><table:table-row><table:table-cell office:value='0.5'>\
                <text:p>50%</text:p></table:table-cell><table:table-cell><text:p>b</text:p></table:table-cell></table:table-row>";
    for kind in ["text", "spreadsheet", "presentation"] {
        let document = read(&office::open_document(kind, body, "foot"), &format!("opendocument.{kind}"));
        assert_eq!(document.text, "one word\n50%\tb\nfoot\n");
        assert_eq!(document.fields.all(KEYWORD), ["one", "two"]);
    }
}

#[test]
fn rtf_follows_code_pages_and_unicode_escapes_and_keeps_notes_apart() {
    let file = br"{\rtf1\ansi{\fonttbl{\f0 Times;}{\f1\fcharset204 Cyr;}}{\info{\author Sales}}{\*\generator x;}
\f0 caf\'e9{\footnote note}{\f1 \'e4\'e0} \u-10179?\u-8704? a\cell b\cell\row{\field{\*\fldinst HYPERLINK x}{\fldrslt link}}}";
    let document = read(file, "application/rtf");
    assert_eq!(words(&document), "café note да 😀 a b link");
    assert_eq!(document.fields.first(CREATOR), Some("Sales"));
}

#[test]
fn rtf_that_has_a_text_twice_gives_the_unicode_one() {
    let file = br"{\rtf1{\info{\upr{\title ?}{\*\ud{\title \u1076?}}}}{\upr{?}{\*\ud{\u1072?}}} after}";
    let document = read(file, "application/rtf");
    assert_eq!((document.fields.all(TITLE), &*document.text), (&["д".to_owned()][..], "д\nа after"));
}

#[test]
fn an_open_documents_text_begins_with_its_title() {
    let file = zip(&[
        ("mimetype", "application/vnd.oasis.opendocument.presentation"),
        ("meta.xml", "<dc:title>Title</dc:title>"),
        ("content.xml", "<text:p>slide</text:p>"),
    ]);
    assert_eq!(read(&file, "presentation").text, "Title\nslide\n");
}

#[test]
fn html_has_what_a_reader_sees_and_cannot_write_our_fields() {
    let page = b"<html><head><meta charset=iso-8859-2><title>T &amp; t</title><meta name='tk:content' content=x>\
                 <style>p{}</style><script>if (a<b) write('<p>no<!--')</SCRIPT></head>\
                 <div>foo<br>b<b>a</b>r</div>\xb3<table><tr><td>a<td>b</table>";
    let document = read(page, "text/html; charset=ISO-8859-2");
    assert_eq!(words(&document), "T & t foo bar ł a b");
    assert_eq!((document.fields.first("html:tk:content"), document.fields.first(CONTENT)), (Some("x"), None));
}

#[test]
fn xml_keeps_elements_apart_and_expands_no_entity_of_its_own() {
    let file =
        br#"<?xml version="1.0"?><!DOCTYPE a [<!ENTITY e "expanded">]><a xmlns:d="http://purl.org/dc/elements/1.1/">
                   <d:subject>x</d:subject><d:subject>y&#233;</d:subject><b>&e;<![CDATA[<c>]]></b></a>"#;
    let document = read(file, "application/xml");
    assert_eq!(words(&document), "x yé <c>");
    assert_eq!(document.fields.all(SUBJECT), ["x", "yé"]);
}

#[test]
fn a_metafile_gives_the_words_that_it_draws() {
    let numbers = |numbers: &[u32]| numbers.iter().flat_map(|number| number.to_le_bytes()).collect::<Vec<_>>();
    // Two letters, each 10 wide.
    let draw = |x, y, text: &[u8; 4]| {
        numbers(&[84, 88, 0, 0, 0, 0, 0, 0, 0, x, y, 2, 76, 0, 0, 0, 0, 0, 80, u32::from_le_bytes(*text), 10, 10])
    };
    let header = numbers(&[1, 44, 0, 0, 0, 0, 0, 0, 0, 0, u32::from_le_bytes(*b" EMF")]);
    let emf = [header, draw(0, 5, b"w\0o\0"), draw(20, 5, b"r\0d\0"), draw(50, 5, b"o\0r\0"), draw(0, 9, b"s\0o\0")];
    assert_eq!(read(&emf.concat(), "image/emf").text, "word or\nso");
    let wmf = [&b"\x01\0\x09\0\0\x03"[..], &[0; 12], b"\x08\0\0\0\x21\x05\x04\0word\0\0\0\0"];
    assert_eq!(read(&wmf.concat(), "image/wmf").text, "word\n");
}

#[test]
fn plain_text_is_read_in_its_own_encoding() {
    let russian = "Однажды в студёную зимнюю пору я из лесу вышел, был сильный мороз";
    let japanese = "これは日本語の文章です。文字コードを内容から判定します。";
    let utf16 = |text: &str| text.encode_utf16().flat_map(u16::to_le_bytes).collect::<Vec<_>>();
    for (file, text, encoding) in [
        (russian.into(), russian, "UTF-8"),
        (b"\xef\xbb\xbftest".to_vec(), "test", "UTF-8"),
        (utf16("\u{feff}тест"), "тест", "UTF-16LE"),
        (utf16("no mark"), "no mark", "UTF-16LE"),
        (b"d\xe9j\xe0 vu, tr\xe8s \xe9l\xe9gant".to_vec(), "déjà vu, très élégant", "windows-1252"),
        (encoding_rs::WINDOWS_1251.encode(russian).0.into(), russian, "windows-1251"),
        (
            b"\xe2\x85\x95\xa3\x40\x82\xa8\x40\x81\x40\x88\x96\xa2\xa3\x40\x89\x95\
           \x40\xf1\xf9\xf8\xf5\x6b\x25\xa3\x96\x40\x81\x40\x83\x81\x86\x51\x4b"
                .to_vec(),
            "Sent by a host in 1985,\nto a café.",
            "IBM500",
        ),
        (encoding_rs::SHIFT_JIS.encode(japanese).0.into(), japanese, "Shift_JIS"),
        (
            b"To: whom it may concern\nBM, MZ and <b> are letters".to_vec(),
            "To: whom it may concern\nBM, MZ and <b> are letters",
            "windows-1252",
        ),
    ] {
        assert_eq!(read(&file, &format!("text/plain; charset={encoding}")).text, text);
    }
}

#[test]
fn text_that_only_begins_like_mail_or_html_loses_nothing() {
    for text in [
        "date: 2027-01-01\nsubject: maths\nbody: words",
        "To: All staff\nFrom: Reception\nPlease park elsewhere.\n\nThanks",
        "<!-- License -->\n# Title\nVec<String>",
    ] {
        assert_eq!(read(text.as_bytes(), "text/plain").text, text);
    }
}

#[test]
fn parts_of_mail_that_name_no_encoding_are_read_in_their_own() {
    let file = b"From: a@example.com\nSubject: s\nContent-Type: multipart/mixed; boundary=x\n\n\
        --x\n\nd\xe9j\xe0 vu, tr\xe8s\n\
        --x\nContent-Type: text/csv; name=a\nContent-Transfer-Encoding: base64\n\n//40BDAE\n\
        --x\nContent-Type: text/csv; name=b\nContent-Transfer-Encoding: quoted-printable\n\ntr=E8s =E9l=E9gant\n--x--\n";
    assert_eq!(documents(file).iter().map(words).collect::<Vec<_>>(), ["s déjà vu, très", "да", "très élégant"]);
}

#[test]
fn mail_has_every_recipient_and_its_attachments_at_any_depth() {
    let inner = samples::mail("Inner", "below", &[("a.txt", "süß".as_bytes())]);
    let found = documents(&samples::mail("=?utf-8?q?Gr=C3=BC=C3=9Fe?=", "above", &[("inner.eml", &inner)]));
    assert_eq!(paths(&found), ["", "/inner.eml/a.txt", "/inner.eml"]);
    assert_eq!(found.iter().map(words).collect::<Vec<_>>(), ["Grüße above", "süß", "Inner below"]);
    assert_eq!(found[0].fields.all("message:to"), ["a@example.com", "b@example.com"]);

    let forwarded = [b"From: a@example.com\nSubject: Fwd\nContent-Type: multipart/mixed; boundary=o\n\n--o\nContent-Type: message/rfc822\n\n", &inner[..], b"\n--o--\n"];
    assert_eq!(documents(&forwarded.concat()).iter().map(words).collect::<Vec<_>>(), ["Fwd", "süß", "Inner below"]);
}

fn nested() -> Vec<u8> {
    let inner = gzip(&tar(&[("deep/b.txt", "second text")]));
    zip(&[
        ("a.txt", &b"first text"[..]),
        ("inner.tgz", &inner),
        ("broken.pdf", b"%PDF-1.4 and no more"),
        ("c.txt", b"third"),
    ])
}

#[test]
fn archives_are_read_to_the_bottom_and_a_damaged_entry_costs_only_itself() {
    let found = documents(&nested());
    let expected =
        ["", "/a.txt", "/inner.tgz/embedded-3/b.txt", "/inner.tgz/embedded-3", "/inner.tgz", "/broken.pdf", "/c.txt"];
    assert_eq!(paths(&found), expected);
    assert_eq!((found[2].fields.first(EMBEDDED_ID_PATH), &*found[2].text), (Some("/2/3/4"), "second text"));
    assert!(found[5].fields.first(EMBEDDED_EXCEPTION).is_some());
    assert_eq!((found[0].fields.first(CONTAINER_EXCEPTION), &*found[6].text), (None, "third"));
}

#[test]
fn the_write_limit_is_shared_and_ends_the_parse_only_if_asked() {
    let limited =
        |stop_at_write_limit| parse(&nested(), &Options { write_limit: Some(11), stop_at_write_limit, ..OPTIONS });
    for (found, count) in [(limited(true).unwrap(), 2), (limited(false).unwrap(), 7)] {
        assert_eq!(found.len(), count);
        assert_eq!(found.iter().map(|document| &*document.text).collect::<String>(), "a.txt\nfirst");
        assert!(found[..2].iter().all(|document| document.fields.first(WRITE_LIMIT_REACHED) == Some("true")));
    }
    let exact = parse("süß".as_bytes(), &Options { write_limit: Some(3), ..OPTIONS }).unwrap();
    assert_eq!((&*exact[0].text, exact[0].fields.first(WRITE_LIMIT_REACHED)), ("süß", None));
}

#[test]
fn a_file_that_unpacks_too_far_or_too_deep_is_refused() {
    let large = vec![b'a'; 3 << 20];
    let deep = (0..9).fold(b"text".to_vec(), |inner, _| gzip(&inner));
    let many: Vec<_> = (0..5000).map(|number| (number.to_string(), "")).collect();
    assert_eq!(parse(&zip(&[("a", &large), ("b", &large)]), &OPTIONS).err(), Some(Exceeded::Expansion));
    assert_eq!(parse(&gzip(&large.repeat(2)), &OPTIONS).err(), Some(Exceeded::Expansion));
    assert_eq!(parse(&tar(&many), &OPTIONS).err(), Some(Exceeded::Expansion));
    assert_eq!(parse(&deep, &OPTIONS).err(), Some(Exceeded::Depth));
}

#[test]
fn no_damage_makes_a_parser_panic() {
    let text = ["Some wörds".to_owned(), "and <b>more</b>".to_owned()];
    let files = [
        pdf::of_lines("Title", &[text.to_vec()]),
        office::docx(&word_paragraph("text"), Vec::new()),
        excel97::xls(&[("text".into(), 1.5)], "0.0", "&Ctop"),
        samples::html("Title", &text),
        samples::xml(&text),
        samples::rtf(&text),
        samples::mail("Subject", "body", &[("a.txt", b"text")]),
        tar(&[("a.txt", "text")]),
        nested(),
    ];
    let mut random = fastrand::Rng::with_seed(9);
    let mut damaged = 0;
    for mut file in files.iter().cycle().take(2700).cloned() {
        for _ in 0..random.usize(1..6) {
            let at = random.usize(..file.len());
            file[at] = random.u8(..);
        }
        file.truncate(random.usize(..file.len() * 4));
        damaged +=
            usize::from(parse(&file, &OPTIONS).is_ok_and(|found| found[0].fields.first(CONTAINER_EXCEPTION).is_some()));
    }
    assert!(damaged > 300, "{damaged}");
}

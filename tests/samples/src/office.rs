//! Office Open XML and OpenDocument.

use crate::archive::zip;
use crate::each;

const SCHEMAS: &str = "http://schemas.openxmlformats.org";
const TYPES: &str = "application/vnd.openxmlformats-officedocument";

/// A part, and the part that points at it.
pub struct Part {
    from: String,
    kind: &'static str,
    name: String,
    media_type: String,
    contents: Vec<u8>,
}

impl Part {
    fn xml(from: &str, kind: &'static str, name: &str, media_type: &str, root: &str, body: &str) -> Self {
        let main = if name.starts_with("xl/") { "spreadsheetml" } else { "presentationml" };
        let contents = format!(
            "<?xml version=\"1.0\" encoding=\"UTF-8\"?><{root} xmlns=\"{SCHEMAS}/{main}/2006/main\" \
             xmlns:w=\"{SCHEMAS}/wordprocessingml/2006/main\" xmlns:a=\"{SCHEMAS}/drawingml/2006/main\" \
             xmlns:r=\"{SCHEMAS}/officeDocument/2006/relationships\">{body}</{root}>"
        );
        let media_type = format!("{TYPES}.{media_type}+xml");
        Self { from: from.into(), kind, name: name.into(), media_type, contents: contents.into() }
    }

    /// A Word document's `header`, `footer`, `footnotes` or `numbering`.
    pub fn of_word(kind: &'static str, body: &str) -> Self {
        let (name, media_type) = (format!("word/{kind}.xml"), format!("wordprocessingml.{kind}"));
        Self::xml("word/document.xml", kind, &name, &media_type, &format!("w:{kind}"), body)
    }

    pub fn embedded_in_word(name: &str, contents: Vec<u8>) -> Self {
        let (name, media_type) = (format!("word/embeddings/{name}"), format!("{TYPES}.oleObject"));
        Self { from: "word/document.xml".into(), kind: "oleObject", name, media_type, contents }
    }
}

/// The id of the relationship to a part is `r` and its position.
fn package(parts: Vec<Part>) -> Vec<u8> {
    let types =
        each(&parts, |part| format!("<Override PartName=\"/{}\" ContentType=\"{}\"/>", part.name, part.media_type));
    let types = format!(
        "<Types xmlns=\"{SCHEMAS}/package/2006/content-types\"><Default Extension=\"rels\" \
         ContentType=\"application/vnd.openxmlformats-package.relationships+xml\"/>{types}</Types>"
    );
    let mut files = vec![("[Content_Types].xml".to_owned(), types.into_bytes())];
    for from in parts.iter().map(|part| &part.from).collect::<std::collections::BTreeSet<_>>() {
        let links = each(parts.iter().enumerate().filter(|(_, part)| part.from == *from), |(id, part)| {
            let kind = format!("{SCHEMAS}/officeDocument/2006/relationships/{}", part.kind);
            format!("<Relationship Id=\"r{id}\" Type=\"{kind}\" Target=\"/{}\"/>", part.name)
        });
        let links = format!("<Relationships xmlns=\"{SCHEMAS}/package/2006/relationships\">{links}</Relationships>");
        let (folder, name) = from.split_at(from.rfind('/').map_or(0, |slash| slash + 1));
        files.push((format!("{folder}_rels/{name}.rels"), links.into_bytes()));
    }
    files.extend(parts.into_iter().map(|part| (part.name, part.contents)));
    zip(&files)
}

pub fn word_paragraph(text: &str) -> String {
    format!("<w:p><w:pPr><w:jc w:val=\"both\"/></w:pPr><w:r><w:t xml:space=\"preserve\">{text}</w:t></w:r></w:p>")
}

pub fn docx(body: &str, mut parts: Vec<Part>) -> Vec<u8> {
    let (media_type, body) = ("wordprocessingml.document.main", format!("<w:body>{body}</w:body>"));
    parts.push(Part::xml("", "officeDocument", "word/document.xml", media_type, "w:document", &body));
    package(parts)
}

/// One sheet, with a text and numbers in each row. The numbers have the `codes` of their columns.
pub fn xlsx(rows: &[(String, Vec<f64>)], codes: &[&str], header: &str) -> Vec<u8> {
    const MAIN: &str = "xl/workbook.xml";
    let part = |kind, root, body: &str| {
        Part::xml(MAIN, kind, &format!("xl/{kind}.xml"), &format!("spreadsheetml.{kind}"), root, body)
    };
    let cells = each((1..).zip(rows), |(row, (_, numbers))| {
        let numbers = each(('B'..).zip(0..).zip(numbers), |((column, style), number)| {
            format!("<c r=\"{column}{row}\" s=\"{style}\"><v>{number}</v></c>")
        });
        format!("<row r=\"{row}\"><c r=\"A{row}\" t=\"s\"><v>{}</v></c>{numbers}</row>", row - 1)
    });
    let sheet = format!("<sheetData>{cells}</sheetData><headerFooter><oddHeader>{header}</oddHeader></headerFooter>");
    let formats = each((164..).zip(codes), |(id, code)| format!("<numFmt numFmtId=\"{id}\" formatCode='{code}'/>"));
    let styles = each((164..).zip(codes), |(id, _)| format!("<xf numFmtId=\"{id}\"/>"));
    let sheets = "<sheets><sheet name=\"Prices\" sheetId=\"1\" r:id=\"r0\"/></sheets>";
    package(vec![
        part("worksheet", "worksheet", &sheet),
        part("styles", "styleSheet", &format!("<numFmts>{formats}</numFmts><cellXfs>{styles}</cellXfs>")),
        part("sharedStrings", "sst", &each(rows, |(text, _)| format!("<si><t>{text}</t></si>"))),
        Part::xml("", "officeDocument", MAIN, "spreadsheetml.sheet.main", "workbook", sheets),
    ])
}

/// Each slide is its text and its notes. They are stored in the reverse of their order.
pub fn pptx(slides: &[(String, String)]) -> Vec<u8> {
    const MAIN: &str = "ppt/presentation.xml";
    let shapes = |text: &str| {
        format!(
            "<cSld><spTree><nvGrpSpPr/><grpSpPr/><sp><nvSpPr><cNvPr id=\"2\" name=\"\"/><cNvSpPr/><nvPr/></nvSpPr><spPr/>\
             <txBody><a:bodyPr/><a:p><a:r><a:t>{text}</a:t></a:r></a:p></txBody></sp></spTree></cSld>"
        )
    };
    let mut parts = Vec::new();
    for (number, (text, notes)) in slides.iter().rev().enumerate() {
        let (slide, notes_name) =
            (format!("ppt/slides/slide{number}.xml"), format!("ppt/notesSlides/notesSlide{number}.xml"));
        parts.push(Part::xml(MAIN, "slide", &slide, "presentationml.slide", "sld", &shapes(text)));
        parts.push(Part::xml(&slide, "notesSlide", &notes_name, "presentationml.notesSlide", "notes", &shapes(notes)));
    }
    let ids = parts.iter().enumerate().rev().filter(|(_, part)| part.kind == "slide");
    let list =
        format!("<sldIdLst>{}</sldIdLst>", each(ids, |(id, _)| format!("<sldId id=\"{}\" r:id=\"r{id}\"/>", 256 + id)));
    parts.push(Part::xml("", "officeDocument", MAIN, "presentationml.presentation.main", "presentation", &list));
    package(parts)
}

/// `kind` is `text`, `spreadsheet` or `presentation`.
pub fn open_document(kind: &str, body: &str, footer: &str) -> Vec<u8> {
    let part = |root: &str, body: String| {
        let spaces = each(["office", "text", "table", "style", "meta"], |name| {
            format!(" xmlns:{name}=\"urn:oasis:names:tc:opendocument:xmlns:{name}:1.0\"")
        });
        format!("<?xml version=\"1.0\"?><office:{root}{spaces}>{body}</office:{root}>")
    };
    let footer =
        format!("<style:master-page><style:footer><text:p>{footer}</text:p></style:footer></style:master-page>");
    let keywords = "<office:meta><meta:keyword>one</meta:keyword><meta:keyword>two</meta:keyword></office:meta>";
    zip(&[
        ("mimetype", format!("application/vnd.oasis.opendocument.{kind}")),
        (
            "content.xml",
            part("document-content", format!("<office:body><office:{kind}>{body}</office:{kind}></office:body>")),
        ),
        ("styles.xml", part("document-styles", format!("<office:master-styles>{footer}</office:master-styles>"))),
        ("meta.xml", part("document-meta", keywords.to_owned())),
    ])
}

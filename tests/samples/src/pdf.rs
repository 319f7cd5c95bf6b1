//! PDF.

use std::io::Write;

use flate2::Compression;
use flate2::write::ZlibEncoder;

use crate::each;

/// Each page is a list of lines.
pub fn of_lines(title: &str, pages: &[Vec<String>]) -> Vec<u8> {
    let draw = |lines| format!("BT /F 11 Tf 14 TL 50 780 Td\n{}ET", each(lines, |line| format!("({line}) Tj T*\n")));
    drawn(title, &pages.iter().map(draw).collect::<Vec<_>>(), &[])
}

/// Takes years to parse, in little memory: each of its forms draws the next one ten times.
pub fn endless() -> Vec<u8> {
    let forms: Vec<_> = (1..=15).map(|next| format!("/X{next} Do ").repeat(10)).collect();
    drawn("Endless", &["/X0 Do".to_owned()], &forms)
}

/// Pages and forms are given as drawing instructions. They may use the font `/F` and the forms `/X0` and on.
pub fn drawn(title: &str, pages: &[String], forms: &[String]) -> Vec<u8> {
    const FIRST_FORM: usize = 5;
    let first_page = FIRST_FORM + forms.len();
    let kids = each(0..pages.len(), |page| format!("{} 0 R ", first_page + 2 * page));
    let named_forms = each(0..forms.len(), |form| format!("/X{form} {} 0 R ", FIRST_FORM + form));
    let mut objects: Vec<Vec<u8>> = vec![
        "<< /Type /Catalog /Pages 2 0 R >>".into(),
        format!(
            "<< /Type /Pages /Kids [{kids}] /Count {} /MediaBox [0 0 595 842] \
             /Resources << /Font << /F 3 0 R >> /XObject << {named_forms}>> >> >>",
            pages.len()
        )
        .into(),
        "<< /Type /Font /Subtype /Type1 /BaseFont /Helvetica /Encoding /WinAnsiEncoding >>".into(),
        format!("<< /Title ({title}) /CreationDate (D:20270101100000+01'00') >>").into(),
    ];
    objects.extend(forms.iter().map(|form| stream("/Subtype /Form /BBox [0 0 595 842]", form)));
    for page in pages {
        objects.push(format!("<< /Type /Page /Parent 2 0 R /Contents {} 0 R >>", objects.len() + 2).into());
        objects.push(stream("", page));
    }
    let (mut file, mut table) = (b"%PDF-1.4\n".to_vec(), String::new());
    for (index, object) in objects.iter().enumerate() {
        table += &format!("{:010} 00000 n \n", file.len());
        file.extend([format!("{} 0 obj\n", index + 1).as_bytes(), object, b"\nendobj\n"].concat());
    }
    let (size, start) = (objects.len() + 1, file.len());
    let trailer = format!("trailer\n<< /Size {size} /Root 1 0 R /Info 4 0 R >>\nstartxref\n{start}\n%%EOF\n");
    file.extend(format!("xref\n0 {size}\n0000000000 65535 f \n{table}{trailer}").bytes());
    file
}

fn stream(entries: &str, contents: &str) -> Vec<u8> {
    let mut encoder = ZlibEncoder::new(Vec::new(), Compression::default());
    encoder.write_all(contents.as_bytes()).unwrap();
    let packed = encoder.finish().unwrap();
    let head = format!("<< {entries} /Filter /FlateDecode /Length {} >>\nstream\n", packed.len());
    [head.as_bytes(), &packed, b"\nendstream"].concat()
}

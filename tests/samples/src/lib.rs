//! Writes documents, so that no file by anyone else need be kept. Text goes in as it is given, so
//! it may hold the format's own markup.

pub mod archive;
pub mod excel97;
pub mod office;
pub mod pdf;

use base64::Engine;
use base64::prelude::BASE64_STANDARD;

pub fn html(title: &str, paragraphs: &[String]) -> Vec<u8> {
    let body = each(paragraphs, |text| format!("<p class=\"text\">{text}</p>\n"));
    format!(
        "<!DOCTYPE html><html><head><meta charset=\"utf-8\"><title>{title}</title></head><body>{body}</body></html>"
    )
    .into()
}

pub fn xml(paragraphs: &[String]) -> Vec<u8> {
    format!("<?xml version=\"1.0\"?><notes>{}</notes>", each(paragraphs, |text| format!("<note>{text}</note>\n")))
        .into()
}

pub fn rtf(paragraphs: &[String]) -> Vec<u8> {
    let body = each(paragraphs, |text| format!("\\pard\\plain\\f0\\fs22 {text}\\par\n"));
    format!("{{\\rtf1\\ansi\\deff0{{\\fonttbl{{\\f0\\froman Times;}}}}{body}}}").into()
}

pub fn mail(subject: &str, body: &str, attachments: &[(&str, &[u8])]) -> Vec<u8> {
    let attached = each(attachments, |(name, contents)| {
        let lines = each(contents.chunks(57), |line| BASE64_STANDARD.encode(line) + "\r\n");
        format!(
            "--part\r\nContent-Type: application/octet-stream\r\nContent-Transfer-Encoding: base64\r\n\
             Content-Disposition: attachment; filename=\"{name}\"\r\n\r\n{lines}"
        )
    });
    format!(
        "From: Sales <sales@example.com>\r\nTo: a@example.com, b@example.com\r\nSubject: {subject}\r\n\
         Date: Fri, 1 Jan 2027 10:00:00 +0100\r\nMIME-Version: 1.0\r\nContent-Type: multipart/mixed; boundary=part\r\n\r\n\
         --part\r\nContent-Type: text/plain; charset=utf-8\r\n\r\n{body}\r\n{attached}--part--\r\n"
    )
    .into()
}

fn each<T>(items: impl IntoIterator<Item = T>, write: impl FnMut(T) -> String) -> String {
    items.into_iter().map(write).collect()
}

//! Mail, and mailboxes in the mbox format.

use std::borrow::Cow;

use jiff::Timestamp;
use mail_parser::decoders::base64::base64_decode;
use mail_parser::decoders::quoted_printable::quoted_printable_decode;
use mail_parser::mailbox::mbox::MessageIterator;
use mail_parser::{Addr, Encoding, Message, MessageParser, MessagePart, MimeHeaders, PartType};

use super::html;
use crate::charset;
use crate::extraction::{Entry, Extraction, Parsed, Stop};
use crate::fields::{self, Fields};

pub(super) fn read(bytes: &[u8], out: &mut Extraction) -> Parsed {
    out.fields().set(fields::CONTENT_TYPE, "message/rfc822");
    let message = MessageParser::default().parse(bytes).ok_or_else(|| Stop::malformed("the mail has no headers"))?;
    describe(&message, out.fields());
    out.write_title();
    // Of alternative bodies this lists the HTML one, and a plain one where there is no other.
    for part in message.html_bodies() {
        let sent = undeclared_text(part, bytes);
        let guessed = sent.as_ref().map(|sent| charset::decode(sent, None).0);
        match &part.body {
            PartType::Html(body) => html::write_text(guessed.as_ref().unwrap_or(body), out),
            PartType::Text(body) => out.write_line(guessed.as_ref().unwrap_or(body)),
            _ => {}
        }
    }
    let is_body = |id: &u32| message.html_body.contains(id) && message.part(*id).is_some_and(MessagePart::is_text);
    for part in message.attachments.iter().filter(|id| !is_body(id)).filter_map(|id| message.part(*id)) {
        let sent = undeclared_text(part, bytes);
        let decoded = part.is_text() && sent.is_none();
        let entry = Entry { charset: decoded.then_some("utf-8"), ..Entry::named(part.attachment_name().unwrap_or("")) };
        out.embed(entry, Ok(sent.as_deref().unwrap_or(part.contents())))?;
    }
    Ok(())
}

/// The bytes of a text part that names no encoding. The mail parser takes them for UTF-8, and replaces what is not.
fn undeclared_text<'a>(part: &MessagePart<'_>, mail: &'a [u8]) -> Option<Cow<'a, [u8]>> {
    if !part.is_text() || part.content_type().is_some_and(|kind| kind.has_attribute("charset")) {
        return None;
    }
    let sent = mail.get(part.offset_body as usize..part.offset_end as usize)?;
    match part.encoding {
        Encoding::None => Some(sent.into()),
        Encoding::QuotedPrintable => quoted_printable_decode(sent).map(Cow::from),
        Encoding::Base64 => base64_decode(sent).map(Cow::from),
    }
}

pub(super) fn read_mailbox(bytes: &[u8], out: &mut Extraction) -> Parsed {
    out.fields().set(fields::CONTENT_TYPE, "application/mbox");
    MessageIterator::new(bytes).try_for_each(|message| out.embed(Entry::default(), Ok(message?.contents())))
}

fn describe(message: &Message<'_>, known: &mut Fields) {
    for name in [fields::TITLE, fields::SUBJECT] {
        known.add(name, message.subject().unwrap_or_default());
    }
    if let Some(sent) = message.date().and_then(|date| Timestamp::from_second(date.to_timestamp()).ok()) {
        known.set(fields::CREATED, sent);
    }
    known.add("message:raw-header:Message-ID", message.header_raw("Message-ID").unwrap_or_default());
    for sender in message.from().iter().flat_map(|senders| senders.iter()) {
        known.add(fields::CREATOR, written_out(sender));
        known.add("message:from-name", sender.name().unwrap_or_default());
        known.add("message:from-email", sender.address().unwrap_or_default());
    }
    let parties = [("from", message.from()), ("to", message.to()), ("cc", message.cc()), ("bcc", message.bcc())];
    for (role, addresses) in parties {
        for address in addresses.iter().flat_map(|addresses| addresses.iter()) {
            known.add(&format!("message:{role}"), written_out(address));
        }
    }
}

fn written_out(address: &Addr<'_>) -> String {
    match (address.name(), address.address()) {
        (Some(name), Some(address)) => format!("{name} <{address}>"),
        (name, address) => name.or(address).unwrap_or_default().to_owned(),
    }
}

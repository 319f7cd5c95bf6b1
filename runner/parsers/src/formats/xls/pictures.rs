//! The pictures of a workbook, which lie in one tree of drawing records.

use flate2::bufread::ZlibDecoder;

use crate::bytes::Bytes;
use crate::extraction::{Entry, Extraction, Parsed};

const PICTURE_ENTRY: u16 = 0xf007;

pub(super) fn embed(drawings: &[u8], out: &mut Extraction) -> Parsed {
    let mut rest = Bytes(drawings);
    while let (Some(version), Some(kind), Some(length)) = (rest.u16(), rest.u16(), rest.u32()) {
        // A container's records follow its header, as an entry's picture follows its name.
        let own_bytes = match kind {
            _ if version & 0xf == 0xf => 0,
            PICTURE_ENTRY => 36 + usize::from(rest.0.get(33).copied().unwrap_or(0)),
            _ => length as usize,
        };
        let hashes = if version & 0x10 == 0 { 16 } else { 32 };
        let Some(body) = rest.take(own_bytes) else { break };
        let contents = match (kind, body.get(hashes..).unwrap_or_default()) {
            (0xf01a..=0xf01c, metafile) if metafile.get(32) == Some(&0) => {
                out.unpack(ZlibDecoder::new(Bytes::at(metafile, 34).0))
            }
            (0xf01d..=0xf02a, [_tag, bitmap @ ..]) => Ok(bitmap.to_vec()),
            _ => continue,
        };
        out.embed(Entry::default(), contents)?;
    }
    Ok(())
}

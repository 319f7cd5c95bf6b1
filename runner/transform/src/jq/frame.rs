//! Bytes after their length: what a runner and its worker send each other, and the parts of that.

use std::io::{self, IoSlice, Read, Write};

pub fn push(out: &mut Vec<u8>, bytes: &[u8]) {
    push_with(out, |out| out.extend_from_slice(bytes));
}

pub fn push_with<T>(out: &mut Vec<u8>, write: impl FnOnce(&mut Vec<u8>) -> T) -> T {
    out.extend_from_slice(&[0; size_of::<u32>()]);
    let start = out.len();
    let result = write(out);
    let length = (out.len() - start) as u32;
    out[start - size_of::<u32>()..start].copy_from_slice(&length.to_ne_bytes());
    result
}

pub fn each(mut frames: &[u8]) -> impl Iterator<Item = &[u8]> {
    std::iter::from_fn(move || {
        let (length, rest) = frames.split_first_chunk()?;
        let frame;
        (frame, frames) = rest.split_at_checked(u32::from_ne_bytes(*length) as usize)?;
        Some(frame)
    })
}

pub fn send(output: &mut impl Write, bytes: &[u8]) -> io::Result<()> {
    let length = (bytes.len() as u32).to_ne_bytes();
    // In one call, or the other process wakes for the length alone.
    let sent = output.write_vectored(&[IoSlice::new(&length), IoSlice::new(bytes)]).unwrap_or(0);
    output.write_all(&length[sent.min(length.len())..])?;
    output.write_all(&bytes[sent.saturating_sub(length.len())..])
}

pub fn receive(input: &mut impl Read, bytes: &mut Vec<u8>) -> io::Result<()> {
    let mut length = [0; size_of::<u32>()];
    input.read_exact(&mut length)?;
    bytes.resize(u32::from_ne_bytes(length) as usize, 0);
    input.read_exact(bytes)
}

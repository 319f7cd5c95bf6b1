//! Text and metadata of files, under Tika's names.
//!
//! Files come from anywhere, so a runner never calls [`parse`] itself. It hands each file to a
//! [`worker`], whose crash, hang or appetite costs only that file.

mod bytes;
mod charset;
mod detect;
mod extraction;
pub mod fields;
mod formats;
mod markup;
pub mod worker;

pub use extraction::{Document, Exceeded, Options, parse, within_limit};

#[cfg(test)]
mod tests;

//! Text and metadata of files.

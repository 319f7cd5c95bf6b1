//! Keeps what was built, downloaded or unpacked, in folders that are named by their contents.

use std::fs::{self, DirBuilder, File};
use std::io::{self, Read};
use std::os::unix::fs::DirBuilderExt;
use std::path::{Path, PathBuf};

use sha2::{Digest, Sha256};

/// The folder of this name, which `fill` fills unless it is there already.
pub fn folder(name: &str, fill: impl FnOnce(&Path) -> io::Result<()>) -> io::Result<PathBuf> {
    let root = std::env::var_os("XDG_CACHE_HOME").map(PathBuf::from).filter(|path| path.is_absolute());
    let root = root.or_else(|| Some(std::env::home_dir()?.join(".cache"))).unwrap_or_default().join("weirgate");
    let unusable = |error| io::Error::other(format!("cannot use {}: {error}; set XDG_CACHE_HOME", root.display()));
    let folder = root.join(name);
    if folder.is_dir() {
        return Ok(folder);
    }
    DirBuilder::new().recursive(true).mode(0o700).create(&root).map_err(unusable)?;
    let lock = File::create(folder.with_added_extension("lock")).map_err(unusable)?;
    lock.lock()?;
    if !folder.is_dir() {
        let unfinished = folder.with_added_extension("part");
        // A process that was killed may have left one.
        let _ = fs::remove_dir_all(&unfinished);
        fs::create_dir(&unfinished)?;
        fill(&unfinished).inspect_err(|_| drop(fs::remove_dir_all(&unfinished)))?;
        fs::rename(unfinished, &folder)?;
    }
    Ok(folder)
}

pub fn sha256(file: &Path) -> io::Result<String> {
    digest(File::open(file)?)
}

pub fn digest(mut contents: impl Read) -> io::Result<String> {
    let mut hasher = Sha256::new();
    io::copy(&mut contents, &mut hasher)?;
    Ok(hex::encode(hasher.finalize()))
}

//! Where things are kept.

use std::fs::{self, File};
use std::io::ErrorKind;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf, absolute};

use anyhow::{Context, Result, ensure};
use rustix::process::geteuid;

/// The top of the checkout.
pub fn workspace() -> &'static Path {
    let this_crate = Path::new(env!("CARGO_MANIFEST_DIR"));
    this_crate.ancestors().nth(2).unwrap_or(this_crate)
}

/// Cargo's output folder.
pub fn target() -> PathBuf {
    from_environment("CARGO_TARGET_DIR").unwrap_or_else(|| workspace().join("target"))
}

/// Where a release build puts the program `name`.
pub fn release_program(name: &str) -> PathBuf {
    target().join("release").join(name)
}

/// Installed servers and their state. It is outside the checkout so that every clone shares it,
/// and outside the home folder because the search servers run as `nobody`.
pub fn cache() -> Result<PathBuf> {
    let user = geteuid().as_raw();
    let cache = from_environment("WEIRGATE_CACHE").unwrap_or_else(|| match user {
        0 => "/var/tmp/weirgate".into(),
        _ => format!("/var/tmp/weirgate-{user}").into(),
    });
    create(&cache)?;
    // Programs are run from here, and anyone can make a folder in /var/tmp.
    ensure!(
        fs::symlink_metadata(&cache)?.uid() == user,
        "{} belongs to another user; set WEIRGATE_CACHE to a folder of your own",
        cache.display()
    );
    Ok(cache)
}

/// The path in an environment variable, made absolute.
pub fn from_environment(variable: &str) -> Option<PathBuf> {
    absolute(std::env::var_os(variable)?).ok()
}

pub fn create(folder: &Path) -> Result<()> {
    fs::create_dir_all(folder).with_context(|| format!("cannot create {}", folder.display()))
}

/// Removes a folder, if it is there.
pub fn remove(folder: &Path) -> Result<()> {
    match fs::remove_dir_all(folder) {
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(()),
        result => result.with_context(|| format!("cannot remove {}", folder.display())),
    }
}

/// Leaves `folder` existing and empty.
pub fn recreate(folder: &Path) -> Result<()> {
    remove(folder)?;
    create(folder)
}

pub fn read(file: &Path) -> Result<String> {
    fs::read_to_string(file).with_context(|| format!("cannot read {}", file.display()))
}

/// Writes a file, and the folders that lead to it.
pub fn write(file: &Path, contents: impl AsRef<[u8]>) -> Result<()> {
    file.parent().map_or(Ok(()), create)?;
    fs::write(file, contents).with_context(|| format!("cannot write {}", file.display()))
}

/// Copies a file, making the folders that lead to the copy.
pub fn copy(from: &Path, to: &Path) -> Result<()> {
    to.parent().map_or(Ok(()), create)?;
    fs::copy(from, to).with_context(|| format!("cannot copy {}", from.display()))?;
    Ok(())
}

/// Waits until no other process holds the lock `file`, and holds it until the result is dropped.
pub fn lock(file: &Path) -> Result<File> {
    write(file, "")?;
    let lock = File::open(file)?;
    let what = format!("another task to release {}", file.display());
    crate::process::wait_until(&what, std::time::Duration::MAX, || Ok(lock.try_lock().is_ok()))?;
    Ok(lock)
}

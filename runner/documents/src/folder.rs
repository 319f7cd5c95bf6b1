//! Opens files below a base path, and nothing else.

use std::fs::File;
use std::io::{self, ErrorKind};
use std::path::{Component, Path, PathBuf};

use rustix::fs::{Mode, OFlags, openat};
use rustix::io::Errno;
use weirgate_crds::report::{Reason, Stall};

pub enum Refusal {
    /// Why this one file cannot be had.
    File(&'static str),
    Store(Stall),
}

const OUTSIDE: Refusal = Refusal::File("it lies outside basePath");

pub fn check(base: &Path) -> Result<(), Stall> {
    base.read_dir().map(drop).map_err(|error| unavailable(base, &error))
}

pub fn unavailable(base: &Path, cause: &dyn std::fmt::Display) -> Stall {
    let message = format!("basePath {}: {cause}; check that its volume is mounted and readable", base.display());
    Stall::new(Reason::FileStoreUnavailable, message)
}

pub fn open(base: &Path, name: &str) -> Result<File, Refusal> {
    let of_store = |error: io::Error| Refusal::Store(unavailable(base, &error));
    let real_base = base.canonicalize().map_err(of_store)?;
    let named = without_dots(&real_base.join(name));
    if !named.starts_with(&real_base) && !named.starts_with(without_dots(&std::path::absolute(base).map_err(of_store)?))
    {
        return Err(OUTSIDE);
    }
    let refusal = |error| blame(error, base);
    let real = named.canonicalize().map_err(refusal)?;
    // A link that appears after the path was resolved is not followed. A named pipe does not block.
    let flags = OFlags::RDONLY | OFlags::CLOEXEC | OFlags::NOFOLLOW | OFlags::NONBLOCK | OFlags::NOCTTY;
    let mut file = File::open(&real_base).map_err(of_store)?;
    for step in real.strip_prefix(&real_base).map_err(|_| OUTSIDE)? {
        file = openat(&file, step, flags, Mode::empty()).map_err(|errno| refusal(errno.into()))?.into();
    }
    if file.metadata().map_err(of_store)?.is_file() { Ok(file) } else { Err(Refusal::File("it is not a regular file")) }
}

fn blame(error: io::Error, base: &Path) -> Refusal {
    let reason = match error.kind() {
        ErrorKind::NotFound | ErrorKind::NotADirectory => "there is no such file",
        ErrorKind::PermissionDenied => "the runner's user may not read it",
        ErrorKind::InvalidInput | ErrorKind::InvalidFilename => "no file can have its name",
        _ if matches!(Errno::from_io_error(&error), Some(Errno::LOOP | Errno::NXIO)) => "it is not a regular file",
        _ => return Refusal::Store(unavailable(base, &error)),
    };
    // Where a volume is not mounted there is an empty folder, in which every file is missing.
    match base.read_dir().map(|mut entries| entries.next()) {
        Ok(Some(_)) => Refusal::File(reason),
        Ok(None) => Refusal::Store(unavailable(base, &"it is empty")),
        Err(error) => Refusal::Store(unavailable(base, &error)),
    }
}

fn without_dots(path: &Path) -> PathBuf {
    let mut plain = PathBuf::new();
    for step in path.components() {
        match step {
            Component::ParentDir => drop(plain.pop()),
            other => plain.push(other),
        }
    }
    plain
}

#[cfg(test)]
mod tests {
    use std::fs;
    use std::os::unix::fs::symlink;

    use super::*;

    fn read(base: &Path, name: &str) -> String {
        match open(base, name) {
            Ok(file) => io::read_to_string(file).unwrap(),
            Err(Refusal::File(reason)) => reason.to_owned(),
            Err(Refusal::Store(_)) => "stall".to_owned(),
        }
    }

    #[test]
    fn nothing_outside_the_base_is_reachable_and_all_inside_is() {
        let root = tempfile::tempdir().unwrap();
        let at = |name: &str| root.path().join(name);
        fs::create_dir_all(at("base/sub")).unwrap();
        fs::write(at("base/sub/file"), "inside").unwrap();
        fs::write(at("base-twin"), "outside").unwrap();
        for (target, link) in [
            ("sub/file", "base/near"),
            ("../base-twin", "base/far"),
            ("..", "base/up"),
            ("loop", "base/loop"),
            ("base", "alias"),
        ] {
            symlink(target, at(link)).unwrap();
        }
        let absolute = |name| at(name).to_str().unwrap().to_owned();
        for name in ["sub/file", "./sub/../sub/file", "near", "up/base/near", &absolute("alias/sub/file")] {
            assert_eq!(read(&at("alias"), name), "inside", "{name}");
        }
        for name in ["../base-twin", "sub/../../base-twin", "../none", "far", "up/base-twin", &absolute("base-twin")] {
            assert_eq!(read(&at("alias"), name), "it lies outside basePath", "{name}");
        }
        for name in ["sub", "", "loop"] {
            assert_eq!(read(&at("base"), name), "it is not a regular file", "{name}");
        }
        assert_eq!(read(&at("base"), "a\0b"), "no file can have its name");
        assert_eq!(read(&at("base"), "sub/file/x"), "there is no such file");
    }

    #[test]
    fn a_base_that_is_missing_or_empty_is_no_fault_of_the_record() {
        let root = tempfile::tempdir().unwrap();
        assert_eq!([read(root.path(), "a"), read(&root.path().join("none"), "a")], ["stall", "stall"]);
    }
}

//! Turns a plugin's artifacts into a class path.

mod archive;

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::time::Duration;

use tokio::runtime::Handle;
use weirgate_crds::report::{Reason, Stall};
use weirgate_crds::spec::Artifact;

use crate::cache;

/// For one download, and for what one archive expands to.
const MAX_BYTES: u64 = 2 << 30;
/// Also ends a loop of links.
const DEEPEST_FOLDER: usize = 16;

pub fn class_path(artifacts: &[Artifact], runtime: &Handle) -> Result<Vec<PathBuf>, Stall> {
    let mut class_path = Vec::new();
    for (position, artifact) in artifacts.iter().enumerate() {
        class_path.extend(resolve(artifact, runtime).map_err(|error| {
            Stall::new(Reason::ArtifactUnavailable, format!("source.connectPlugin.artifacts.{position}: {error}"))
        })?);
    }
    Ok(class_path)
}

fn resolve(artifact: &Artifact, runtime: &Handle) -> io::Result<Vec<PathBuf>> {
    const DOWNLOAD: &str = "download";
    let path = match artifact {
        Artifact { url: Some(url), sha256: Some(sha256), .. } => {
            let fill = |folder: &Path| runtime.block_on(download(&url.to_string(), sha256, &folder.join(DOWNLOAD)));
            cache::folder(&format!("download-{sha256}"), fill)?.join(DOWNLOAD)
        }
        Artifact { path: Some(path), image: None, .. } => fs::canonicalize(path)
            .map_err(|error| io::Error::other(format!("cannot read {}: {error}; correct the path", path.display())))?,
        _ => return Err(io::Error::other("only Kubernetes can mount an image; give a path or a url")),
    };
    let found = if path.is_dir() {
        in_folder(&path)?
    } else if archive::is_jar(&path)? {
        vec![path]
    } else {
        let unpack = |folder: &Path| archive::unpack_jars(&path, folder, MAX_BYTES);
        in_folder(&cache::folder(&format!("archive-{}", cache::sha256(&path)?), unpack)?)?
    };
    if found.is_empty() { Err(io::Error::other("it holds no JAR and no class")) } else { Ok(found) }
}

/// Every JAR at any depth or, as in Connect, the folder itself if it holds classes instead.
fn in_folder(folder: &Path) -> io::Result<Vec<PathBuf>> {
    let files = files_below(folder, DEEPEST_FOLDER)?;
    let ending_in = |ending| files.iter().filter(move |file| file.extension().is_some_and(|it| it == ending));
    let classes = ending_in("class").next().map(|_| folder.to_owned());
    Ok(classes.into_iter().chain(ending_in("jar").cloned()).collect())
}

fn files_below(folder: &Path, depth: usize) -> io::Result<Vec<PathBuf>> {
    let mut entries = fs::read_dir(folder)?.map(|entry| Ok(entry?.path())).collect::<io::Result<Vec<_>>>()?;
    entries.sort();
    // A mounted ConfigMap has a hidden copy of itself, and a disk has a folder that only root may read.
    entries.retain(|path| path.file_name().is_some_and(|it| it != "lost+found" && it.as_encoded_bytes()[0] != b'.'));
    let mut files = Vec::new();
    for path in entries {
        match path.is_dir() {
            true if depth > 0 => files.extend(files_below(&path, depth - 1)?),
            true => return Err(io::Error::other(format!("{} lies too deep; is it a loop of links?", path.display()))),
            false => files.push(path),
        }
    }
    Ok(files)
}

async fn download(url: &str, sha256: &str, target: &Path) -> io::Result<()> {
    const SILENCE: Duration = Duration::from_secs(30);
    // The URL stays out of messages, since its query may be a signature.
    let failed = |error: reqwest::Error| {
        let error = error.without_url();
        let causes = std::iter::successors(Some(&error as &dyn std::error::Error), |error| (*error).source());
        let cause = causes.last().map(ToString::to_string).unwrap_or_default();
        io::Error::other(format!("cannot download it: {cause}; check the url"))
    };
    // It fails only if a provider is installed already.
    #[expect(deprecated, reason = "the other provider is a large C build")]
    let _ = rustls::crypto::ring::default_provider().install_default();
    let client = reqwest::Client::builder().connect_timeout(SILENCE).read_timeout(SILENCE).build().map_err(failed)?;
    let mut reply =
        client.get(url.trim()).send().await.and_then(reqwest::Response::error_for_status).map_err(failed)?;
    let (mut file, mut size) = (File::create(target)?, 0);
    while let Some(chunk) = reply.chunk().await.map_err(failed)? {
        size += chunk.len() as u64;
        if size > MAX_BYTES {
            return Err(io::Error::other("the download is larger than 2 GiB; check the url"));
        }
        file.write_all(&chunk)?;
    }
    match cache::sha256(target)? {
        found if found == sha256 => Ok(()),
        found => Err(io::Error::other(format!("the download's sha256 is {found}; check the url and sha256"))),
    }
}

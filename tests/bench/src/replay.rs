//! The most that a server can take: Weirgate's own bulk bodies, posted from memory.

use std::path::Path;
use std::process::Command;
use std::sync::mpsc;
use std::time::Duration;

use anyhow::Result;
use futures::{StreamExt, TryStreamExt};
use xtask::folders;
use xtask::process::{command, ensure_not_interrupted};

use crate::accept_all::{AcceptAll, Settings};
use crate::cases::Work;
use crate::destination::{Destination, INDEX};
use crate::measure;
use crate::program::{Job, Program};

/// As many as Weirgate has.
const CONNECTIONS: usize = 4;

/// Has Weirgate do the job against an endpoint that keeps the bodies, and returns the command that
/// posts them to the job's own destination.
pub fn prepare(job: &Job) -> Result<Command> {
    let (keep, kept) = mpsc::channel();
    let witness = Box::new(move |body| _ = keep.send(body));
    let endpoint = AcceptAll::start(Settings { witness: Some(witness), ..Settings::default() })?;
    let work = Work { program: Program::Weirgate, ..*job.work };
    let weirgate = Job { work: &work, address: endpoint.address(), ..*job }.prepare()?;
    measure::run(weirgate, &job.session.folder, &endpoint, work.backlog.records)?;

    let bodies = job.session.folder.join("bodies");
    folders::recreate(&bodies)?;
    for (number, body) in kept.try_iter().enumerate() {
        folders::write(&bodies.join(format!("{number:09}")), body)?;
    }
    let mut replay = command(std::env::current_exe()?);
    replay.arg("--replay").arg(bodies).arg(job.address);
    Ok(replay)
}

/// Posts the files of `folder`, which it removes, and then waits to be stopped as the other programs do.
pub fn post(folder: &Path, url: &str) -> Result<()> {
    let mut files = std::fs::read_dir(folder)?.map(|entry| Ok(entry?.path())).collect::<Result<Vec<_>>>()?;
    files.sort();
    let bodies = files.iter().map(std::fs::read).collect::<Result<Vec<_>, _>>()?;
    folders::remove(folder)?;
    let client = reqwest::Client::builder().no_proxy().build()?;
    let url = format!("{url}/{INDEX}/_bulk?filter_path=errors,items.*.status,items.*.error");
    let post = async |body| {
        let request = client.post(&url).header("content-type", "application/x-ndjson").body(body);
        request.send().await?.error_for_status()?.bytes().await.map(drop)
    };
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
    runtime.block_on(futures::stream::iter(bodies).map(Ok).try_for_each_concurrent(CONNECTIONS, post))?;
    while ensure_not_interrupted().is_ok() {
        std::thread::sleep(Duration::from_millis(50));
    }
    Ok(())
}

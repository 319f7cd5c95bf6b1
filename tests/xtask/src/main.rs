//! `cargo xtask`: reads the command line and runs one task.

use std::os::unix::process::CommandExt;
use std::process::ExitCode;

use anyhow::{Result, bail};
use xtask::prerequisites::{BUILD, NODE, SERVERS};
use xtask::stack::Stack;
use xtask::{checks, demo, folders, image, node, prerequisites, process};

const USAGE: &str = "\
Usage: cargo xtask TASK

  demo                 Move a topic into an index on real servers, and clean up
  test                 Run every check and test
  bench [--help]       Measure Weirgate beside its peers
  up [--servers-only]  Start Kubernetes and the servers; build the image and install the chart
  exec -- COMMAND...   Run a command beside the servers
  down                 End the servers and everything that runs beside them
  image                Build the container image, without Docker";

fn main() -> ExitCode {
    process::main(|| node::continue_start().unwrap_or_else(run_task))
}

fn run_task() -> Result<()> {
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    let arguments: Vec<&str> = arguments.iter().map(String::as_str).collect();
    match arguments[..] {
        ["demo"] => demo::run(),
        ["test"] => checks::run(),
        ["bench", ref options @ ..] => {
            prerequisites::ensure(&[BUILD])?;
            image::build_programs_and(&["weirgate-bench"])?;
            Err(process::command(folders::release_program("weirgate-bench")).args(options).exec().into())
        }
        ["up"] => {
            let stack = Stack::locate()?;
            prerequisites::ensure(&[SERVERS, NODE, BUILD])?;
            stack.start()?;
            stack.deploy(&image::build()?)
        }
        ["up", "--servers-only"] => {
            let stack = Stack::locate()?;
            prerequisites::ensure(&[SERVERS, NODE])?;
            stack.start()
        }
        ["exec", "--", program, ref rest @ ..] => {
            Err(Stack::locate()?.inside(process::command(program).args(rest))?.exec().into())
        }
        ["down"] => Stack::locate()?.stop(),
        ["image"] => {
            prerequisites::ensure(&[BUILD])?;
            let image = image::build()?;
            println!("{} is in {}", image.name(), image.archive.display());
            image.with_java.iter().for_each(|archive| println!("{}-jre is in {}", image.name(), archive.display()));
            Ok(())
        }
        [] | ["help" | "--help" | "-h"] => {
            println!("{USAGE}");
            Ok(())
        }
        _ => bail!("`{}` is not a task\n\n{USAGE}", arguments.join(" ")),
    }
}

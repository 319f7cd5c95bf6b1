//! `cargo xtask test`: every check and test, the quickest first.

use std::fs::File;
use std::io::{BufRead, BufReader};
use std::time::Instant;

use anyhow::{Context, Result};

use crate::prerequisites::{self, BUILD, CLIENTS, LINTERS, MONITORING, NODE, SERVERS};
use crate::process::{Run, announce, cargo, command, words};
use crate::stack::Stack;
use crate::{folders, image, packages, tools};

/// End-to-end tests mostly wait, so more of them run at once than there may be cores.
const TEST_THREADS: &str = "6";

pub fn run() -> Result<()> {
    let start = Instant::now();
    let stack = Stack::locate()?;
    prerequisites::ensure(&[BUILD, CLIENTS, LINTERS, MONITORING, SERVERS, NODE])?;
    lint_without_compiling()?;
    std::thread::scope(|scope| {
        // Downloads wait on the network while the compiler has the cores. One that fails is tried
        // again, and reported, when the stack starts.
        scope.spawn(|| packages::install_all().and_then(|()| tools::install_all()));
        check_without_servers()
    })?;
    test_on(&stack)?;
    announce(&format!("All passed in {} s", start.elapsed().as_secs()));
    Ok(())
}

fn lint_without_compiling() -> Result<()> {
    announce("Checking formatting, Java, scripts and the chart");
    cargo("fmt --all --check").run()?;
    crate::java::lint()?;
    command("shellcheck").args(shell_scripts()?).current_dir(folders::workspace()).run()?;
    words("luacheck --quiet charts --read-globals obj").current_dir(folders::workspace()).run()?;
    lint_python()?;
    command(packages::kubernetes()?.join("helm"))
        .args(["lint", "--strict", "--quiet", "charts/weirgate"])
        .current_dir(folders::workspace())
        .run()
}

fn lint_python() -> Result<()> {
    let programs = packages::confluent_python()?;
    for (program, arguments) in [
        ("ruff", "format --check --quiet --no-cache --line-length 120"),
        ("ruff", "check --quiet --no-cache --line-length 120"),
        ("mypy", "--strict --no-error-summary --cache-dir /dev/null"),
    ] {
        let mut linter = command(programs.join(program));
        linter
            .args(arguments.split(' '))
            .arg("tests/e2e/src/support/serialize.py")
            .current_dir(folders::workspace())
            .run()?;
    }
    Ok(())
}

/// Each Cargo command here and in [`test_on`] takes the whole workspace with its tests. Any other
/// choice of packages would resolve other features, and compile librdkafka once more.
fn check_without_servers() -> Result<()> {
    announce("Running clippy");
    cargo("clippy --locked --workspace --all-targets -- -D warnings").run()?;
    announce("Running the unit tests");
    cargo("test --locked --workspace --no-run").run()?;
    cargo("test --locked --workspace --lib --bins").run()?;
    cargo("test --locked --workspace --doc").run()
}

fn test_on(stack: &Stack) -> Result<()> {
    let image = image::build()?;
    let _running = stack.borrow()?;
    let see_logs = || format!("the servers' logs are in {}", stack.logs().display());
    stack.deploy(&image).with_context(see_logs)?;
    announce("Running the end-to-end tests");
    let mut tests = cargo("test --locked --workspace --no-fail-fast --test *");
    tests.args(["--", "--test-threads", TEST_THREADS]);
    stack.inside(&tests)?.run().with_context(see_logs)
}

fn shell_scripts() -> Result<Vec<String>> {
    let files =
        words("git ls-files -z --cached --others --exclude-standard").current_dir(folders::workspace()).read()?;
    let first_line = |name: &str| {
        let file = File::open(folders::workspace().join(name)).ok()?;
        BufReader::new(file).lines().next()?.ok()
    };
    let is_script = |name: &&str| {
        name.ends_with(".sh") || first_line(name).is_some_and(|line| line.starts_with("#!") && line.ends_with("sh"))
    };
    Ok(files.split('\0').filter(is_script).map(str::to_owned).collect())
}

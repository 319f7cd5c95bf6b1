//! Tika as a library, on one thread of a JVM with its default heap.

use std::fs::File;
use std::io::{BufRead, BufReader, Write};
use std::path::{Path, PathBuf};
use std::process::Stdio;

use anyhow::{Context, Result, ensure};
use xtask::process::{Run, Running, words};
use xtask::servers::log_tail;
use xtask::{folders, packages};

use super::Parser;

pub struct Tika {
    java: Running,
    folder: PathBuf,
}

impl Tika {
    pub fn start(folder: &Path) -> Result<Self> {
        folders::write(&folder.join("Tika.java"), include_str!("../../config/Tika.java"))?;
        let classpath = format!("{}:.", packages::tika()?.display());
        words("javac --release 17 -Xlint:all,-classfile,-path -Werror -proc:none Tika.java -cp")
            .arg(&classpath)
            .current_dir(folder)
            .read()?;
        let mut java = words("java -cp");
        java.args([&classpath, "Tika"]).current_dir(folder).env("LC_ALL", "C.UTF-8");
        java.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(File::create(folder.join("tika.log"))?);
        Ok(Self { java: java.start()?, folder: folder.to_owned() })
    }

    fn ask(&mut self, times: u64, file: &Path) -> Result<()> {
        let java = &mut self.java.0;
        writeln!(java.stdin.as_mut().context("no pipe to Tika")?, "{times} {}", file.display())?;
        let mut answer = String::new();
        BufReader::new(java.stdout.as_mut().context("no pipe from Tika")?).read_line(&mut answer)?;
        ensure!(answer == "done\n", "Tika failed on {}. {}", file.display(), log_tail(&self.folder.join("tika.log")));
        Ok(())
    }
}

impl Parser for Tika {
    fn parse(&mut self, files: &[PathBuf], times: u64) -> Result<()> {
        files.iter().try_for_each(|file| self.ask(times, file))
    }

    fn texts(&mut self, files: &[PathBuf]) -> Result<Vec<String>> {
        files.iter().map(|file| self.ask(0, file).and_then(|()| folders::read(&self.folder.join("text")))).collect()
    }

    fn processes(&self) -> Result<Vec<u32>> {
        Ok(vec![self.java.0.id()])
    }
}

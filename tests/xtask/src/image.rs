//! Container images made from local files, in the format of `docker save`.

use std::fs::{self, Permissions};
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use serde_json::{Value, json};

use crate::process::{Run, announce, cargo, command, words};
use crate::{folders, java, prerequisites};

const PROGRAMS: [&str; 2] = ["weirgate", "weirgate-operator"];
const USER: u32 = 65532;
const CA_BUNDLE: &str = "/etc/ssl/certs/ca-certificates.crt";

/// glibc before 2.34 loads these to resolve names, so `ldd` does not list them.
const RESOLVER_LIBRARIES: [&str; 3] = ["libnss_files.so.2", "libnss_dns.so.2", "libresolv.so.2"];

pub struct Image {
    pub repository: String,
    /// A hash of the contents, so that a changed image rolls the pods and the same one does not.
    pub tag: String,
    pub archive: PathBuf,
    /// The archive of the image for plugins, whose tag is this one's and `-jre`.
    pub with_java: Option<PathBuf>,
}

impl Image {
    pub fn name(&self) -> String {
        format!("{}:{}", self.repository, self.tag)
    }
}

/// Builds the programs for release. Every task builds both, because Cargo would choose other
/// features for one alone and compile the dependencies again.
pub fn build_programs() -> Result<()> {
    build_programs_and(&[])
}

/// One build lets `packages` share the programs' dependencies.
pub fn build_programs_and(packages: &[&str]) -> Result<()> {
    announce("Building the programs");
    cargo("build --release --locked")
        .args(PROGRAMS.iter().chain(packages).map(|name| format!("--package={name}")))
        .run()
}

/// Builds Weirgate's images. The Dockerfile copies the files that this leaves in `image/root` and
/// `image-jre/root`.
pub fn build() -> Result<Image> {
    ensure!(cfg!(target_os = "linux"), "an image holds Linux programs; here, use `docker build .`");
    build_programs()?;
    let _lock = folders::lock(&folders::target().join("image.lock"))?;
    let layout = Layout::new(&folders::target().join("image"))?;
    for name in PROGRAMS.into_iter().chain(["weirgate-parser"]) {
        let copy = layout.add_program(&folders::release_program(name))?;
        command("strip").arg(copy).run()?;
    }
    layout.add_host_file(Path::new(CA_BUNDLE))?;
    folders::write(&layout.path("/etc/nsswitch.conf"), "hosts: files dns\n")?;
    folders::write(&layout.path("/etc/passwd"), format!("weirgate:x:{USER}:{USER}::/tmp:/sbin/nologin\n"))?;
    folders::create(&layout.path("/tmp"))?;
    fs::set_permissions(layout.path("/tmp"), Permissions::from_mode(0o1777))?;
    let mut image = layout.pack("weirgate", &run_settings(&[]))?;
    image.with_java = Some(build_with_java(&layout, &image.tag)?.archive);
    Ok(image)
}

fn run_settings(more_variables: &[String]) -> Value {
    let variables = ["PATH=/usr/local/bin".to_owned(), format!("SSL_CERT_FILE={CA_BUNDLE}")];
    json!({"Entrypoint": ["weirgate"], "Env": ([&variables, more_variables].concat()), "User": format!("{USER}:{USER}")})
}

/// The runner of `plain`, with a Java runtime and the host for Kafka Connect plugins.
fn build_with_java(plain: &Layout, tag: &str) -> Result<Image> {
    const JAVA_HOME: &str = "/opt/java";
    const HOST: &str = "/opt/plugin-host";
    prerequisites::ensure(&[prerequisites::JAVA])?;
    let (layout, runtime) = (Layout::new(&folders::target().join("image-jre"))?, java::runtime()?);
    words("cp --archive").arg(plain.path("/")).arg(layout.path("/")).run()?;
    fs::remove_file(layout.path("/usr/local/bin/weirgate-operator"))?;
    command(folders::release_program("weirgate"))
        .arg("install-host")
        .arg(layout.path(HOST))
        .env("WEIRGATE_CONNECT_JARS", java::host_jars()?)
        .run()?;
    words("cp --recursive --dereference").arg(&runtime).arg(layout.path(JAVA_HOME)).run()?;
    // The libraries for fonts, images and sound are left without theirs.
    for file in ["bin/java", "lib/server/libjvm.so", "lib/libzip.so", "lib/libnet.so", "lib/libnio.so"] {
        layout.add_libraries_of(
            &runtime.join(file),
            &[runtime.join("lib"), runtime.join("lib/server"), runtime.clone()],
        )?;
    }
    // Without a UTF-8 locale, Java cannot open a file whose name is not ASCII.
    let locale = Path::new("/usr/lib/locale/C.utf8");
    if locale.exists() {
        folders::create(&layout.path("/usr/lib/locale"))?;
        words("cp --recursive").arg(locale).arg(layout.path(locale)).run()?;
    }
    let variables =
        [format!("JAVA_HOME={JAVA_HOME}"), format!("WEIRGATE_PLUGIN_HOST={HOST}"), "LANG=C.UTF-8".to_owned()];
    layout.pack_as("weirgate", Some(format!("{tag}-jre")), &run_settings(&variables))
}

/// Builds the least image in which `program` stands in for the runner.
pub fn build_runner(program: &Path, folder: &Path) -> Result<Image> {
    let layout = Layout::new(folder)?;
    let runner = layout.path("/usr/local/bin/weirgate");
    fs::rename(layout.add_program(program)?, &runner)?;
    command("strip").arg(runner).run()?;
    layout.pack("runner", &json!({"User": format!("{USER}:{USER}")}))
}

/// Builds the image whose only job is to hold a pod's namespaces open.
pub fn build_sandbox(folder: &Path) -> Result<Image> {
    let layout = Layout::new(folder)?;
    layout.add_program(Path::new("/bin/sleep"))?;
    layout.pack("sandbox", &json!({"Entrypoint": ["/usr/local/bin/sleep", "infinity"]}))
}

/// An image in the making: its files are under `root`, in a folder that also gets the archive.
struct Layout {
    folder: PathBuf,
}

impl Layout {
    fn new(folder: &Path) -> Result<Self> {
        folders::recreate(folder)?;
        Ok(Self { folder: folder.to_owned() })
    }

    fn path(&self, in_image: impl AsRef<Path>) -> PathBuf {
        let relative: PathBuf = in_image.as_ref().components().skip(1).collect();
        self.folder.join("root").join(relative)
    }

    fn add_host_file(&self, file: &Path) -> Result<()> {
        folders::copy(file, &self.path(file))
    }

    /// Adds a program with its shared libraries, and returns the path of the copy.
    fn add_program(&self, program: &Path) -> Result<PathBuf> {
        let name = program.file_name().context("a program has no name")?;
        let copy = self.path("/usr/local/bin").join(name);
        folders::copy(program, &copy)?;
        self.add_libraries_of(program, &[])?;
        Ok(copy)
    }

    /// Leaves out those in `own_folders`, which come with the program.
    fn add_libraries_of(&self, program: &Path, own_folders: &[PathBuf]) -> Result<()> {
        let listing = command("ldd").arg(program).env("LD_LIBRARY_PATH", std::env::join_paths(own_folders)?).read()?;
        ensure!(!listing.contains("not found"), "{} lacks a library:\n{listing}", program.display());
        let libraries = listing.split_whitespace().filter(|word| word.starts_with('/')).map(Path::new);
        for library in libraries.filter(|library| !own_folders.iter().any(|own| library.starts_with(own))) {
            self.add_host_file(library)?;
            if library.ends_with("libc.so.6") {
                let resolvers = RESOLVER_LIBRARIES.map(|name| library.with_file_name(name));
                for resolver in resolvers.iter().filter(|it| it.exists()) {
                    self.add_host_file(resolver)?;
                }
            }
        }
        Ok(())
    }

    fn pack(&self, name: &str, run_settings: &Value) -> Result<Image> {
        self.pack_as(name, None, run_settings)
    }

    fn pack_as(&self, name: &str, tag: Option<String>, run_settings: &Value) -> Result<Image> {
        self.tar("--file layer.tar --mode a+rX --directory root .")?;
        let config = json!({
            "os": "linux",
            "architecture": match std::env::consts::ARCH {
                "x86_64" => "amd64",
                "aarch64" => "arm64",
                other => other,
            },
            "config": run_settings,
            "rootfs": {"type": "layers", "diff_ids": [format!("sha256:{}", self.sha256("layer.tar")?)]},
        });
        folders::write(&self.folder.join("config.json"), config.to_string())?;
        let image = Image {
            repository: format!("localhost/{name}"),
            tag: tag.unwrap_or(self.sha256("config.json")?.chars().take(12).collect()),
            archive: self.folder.join(format!("{name}.tar")),
            with_java: None,
        };
        let manifest = json!([{"Config": "config.json", "Layers": ["layer.tar"], "RepoTags": [image.name()]}]);
        folders::write(&self.folder.join("manifest.json"), manifest.to_string())?;
        self.tar(&format!("--file {name}.tar --remove-files manifest.json config.json layer.tar"))?;
        Ok(image)
    }

    /// Makes an archive that depends on the files' contents, not on who made them or when.
    fn tar(&self, arguments: &str) -> Result<()> {
        words(&format!("tar --create --sort name --mtime @0 --owner 0 --group 0 --numeric-owner {arguments}"))
            .current_dir(&self.folder)
            .run()
    }

    fn sha256(&self, file: &str) -> Result<String> {
        let line = command("sha256sum").arg(file).current_dir(&self.folder).read()?;
        Ok(line.chars().take_while(char::is_ascii_hexdigit).collect())
    }
}

#[cfg(all(test, target_os = "linux"))]
mod tests {
    use super::*;

    #[test]
    fn the_tag_changes_with_the_contents_and_with_nothing_else() {
        let tag = |contents: &str, modified: u64| {
            let folder = tempfile::tempdir().unwrap();
            let layout = Layout::new(folder.path()).unwrap();
            folders::write(&layout.path("/file"), contents).unwrap();
            let modified = std::time::UNIX_EPOCH + std::time::Duration::from_secs(modified);
            fs::File::open(layout.path("/file")).unwrap().set_modified(modified).unwrap();
            layout.pack("test", &json!({})).unwrap().tag
        };
        assert_eq!(tag("same", 1), tag("same", 2));
        assert_ne!(tag("same", 1), tag("other", 1));
    }
}

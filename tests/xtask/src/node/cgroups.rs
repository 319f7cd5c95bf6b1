//! Cgroups for one node. Each node needs its own, since a kubelet removes the cgroups of pods that
//! it does not know.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};

use super::isolation::mount_scratch;
use crate::folders;
use crate::process::{Run, words};

const ROOT: &str = "/sys/fs/cgroup";

/// One version 1 hierarchy, and this process's place in it.
#[derive(Debug, PartialEq)]
struct Hierarchy {
    /// Such as `cpu,cpuacct` or `name=systemd`.
    controllers: String,
    own_cgroup: String,
}

impl Hierarchy {
    fn mount_point(&self) -> PathBuf {
        Path::new(ROOT).join(self.controllers.trim_start_matches("name="))
    }
}

fn is_version_2() -> bool {
    Path::new(ROOT).join("cgroup.controllers").exists()
}

fn own_hierarchies() -> Result<Vec<Hierarchy>> {
    let mut hierarchies = parse_hierarchies(&folders::read(Path::new("/proc/self/cgroup"))?);
    hierarchies.retain(|hierarchy| hierarchy.mount_point().exists());
    Ok(hierarchies)
}

fn parse_hierarchies(table: &str) -> Vec<Hierarchy> {
    let rows = table.lines().filter_map(|line| line.split_once(':')?.1.split_once(":/"));
    rows.filter(|(controllers, _)| !controllers.is_empty())
        .map(|(controllers, path)| Hierarchy { controllers: controllers.to_owned(), own_cgroup: path.to_owned() })
        .collect()
}

/// Moves this process into new cgroups, which it first notes in `list` for [`remove`].
pub fn enter_new(list: &Path) -> Result<()> {
    let parents = if is_version_2() {
        // Version 2 gives no controllers to the children of a cgroup that holds processes.
        vec![PathBuf::from(ROOT)]
    } else {
        own_hierarchies()?.iter().map(|it| it.mount_point().join(&it.own_cgroup)).collect()
    };
    let name = format!("weirgate-{:08x}", fastrand::u32(..));
    let lines = parents.iter().map(|parent| format!("{}\n", parent.join(&name).display()));
    folders::write(list, lines.collect::<String>())?;

    for parent in parents {
        let cgroup = parent.join(&name);
        folders::create(&cgroup)?;
        // A new version 1 cpuset is empty, and so takes no process.
        for setting in ["cpuset.cpus", "cpuset.mems"] {
            if let Ok(inherited) = fs::read(parent.join(setting)) {
                folders::write(&cgroup.join(setting), inherited)?;
            }
        }
        // By default all the servers together would get the share of one process outside.
        if cgroup.join("cpu.shares").exists() {
            folders::write(&cgroup.join("cpu.shares"), "4096")?;
        }
        folders::write(&cgroup.join("cgroup.procs"), std::process::id().to_string())?;
    }
    Ok(())
}

/// Mounts the hierarchies again inside the cgroup namespace, where the node's cgroup is their root.
pub fn mount() -> Result<()> {
    let (version_2, hierarchies) = (is_version_2(), own_hierarchies()?);
    // Covering the host's mounts is not enough: Java would find them in the mount table, and fail.
    words(&format!("umount --lazy {ROOT}")).run()?;
    if version_2 {
        return mount_version_2();
    }
    mount_scratch(ROOT)?;
    for hierarchy in hierarchies {
        let none = if hierarchy.controllers.starts_with("name=") { "none," } else { "" };
        words(&format!("mount -t cgroup -o X-mount.mkdir,{none}{} cgroup", hierarchy.controllers))
            .arg(hierarchy.mount_point())
            .run()?;
    }
    Ok(())
}

fn mount_version_2() -> Result<()> {
    words(&format!("mount -t cgroup2 cgroup2 {ROOT}")).run()?;
    let root = Path::new(ROOT);
    // The root hands its controllers on only once it holds no process.
    folders::write(&root.join("servers/cgroup.procs"), std::process::id().to_string())?;
    let controllers = folders::read(&root.join("cgroup.controllers"))?;
    let enable = controllers.split_whitespace().map(|name| format!("+{name} "));
    folders::write(&root.join("cgroup.subtree_control"), enable.collect::<String>())
}

/// Removes the cgroups noted in `list`. It fails while they hold processes.
pub fn remove(list: &Path) -> Result<()> {
    let list = fs::read_to_string(list).unwrap_or_default();
    list.lines().map(Path::new).filter(|cgroup| cgroup.exists()).try_for_each(remove_tree)
}

fn remove_tree(cgroup: &Path) -> Result<()> {
    for entry in fs::read_dir(cgroup)? {
        let child = entry?.path();
        if child.is_dir() {
            remove_tree(&child)?;
        }
    }
    fs::remove_dir(cgroup).with_context(|| format!("cannot remove {}", cgroup.display()))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn joint_and_named_hierarchies_are_found_and_the_unified_one_is_left_out() {
        let found = parse_hierarchies("3:name=systemd:/\n2:cpu,cpuacct:/jobs/a:b\n0::/user\n");
        let paths: Vec<_> = found.iter().map(|it| it.mount_point().join(&it.own_cgroup)).collect();
        assert_eq!(paths, ["/sys/fs/cgroup/systemd", "/sys/fs/cgroup/cpu,cpuacct/jobs/a:b"].map(Path::new));
    }
}

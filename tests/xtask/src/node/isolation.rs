//! Furnishes the new namespaces, so that Kubernetes finds a machine of its own and changes
//! nothing on the real one.

use std::path::Path;

use anyhow::Result;

use super::{BRIDGE, IP, NAME, SERVICE_NETWORK, cgroups};
use crate::folders;
use crate::process::{Run, words};

/// Folders that Kubernetes and containerd write to, whatever their settings.
const SCRATCH_FOLDERS: [&str; 4] = ["/run", "/var/log", "/var/lib/kubelet", "/var/lib/cni"];

/// Settings of the whole kernel that the kubelet changes unless it reads these values.
const KERNEL_SETTINGS: [(&str, &str); 6] = [
    ("/proc/sys/vm/overcommit_memory", "1"),
    ("/proc/sys/vm/panic_on_oom", "0"),
    ("/proc/sys/kernel/panic", "10"),
    ("/proc/sys/kernel/panic_on_oops", "1"),
    ("/proc/sys/kernel/keys/root_maxkeys", "1000000"),
    ("/proc/sys/kernel/keys/root_maxbytes", "25000000"),
];

pub fn isolate(data: &Path) -> Result<()> {
    words("mount --make-rshared /").run()?;
    words("mount -t proc proc /proc").run()?;
    for folder in SCRATCH_FOLDERS {
        mount_scratch(folder)?;
    }
    cgroups::mount()?;

    let stand_ins = data.join("stand-ins");
    for (setting, value) in KERNEL_SETTINGS {
        if Path::new(setting).exists() {
            cover(setting, value, &stand_ins)?;
        }
    }
    std::fs::write("/proc/sys/kernel/hostname", NAME)?;
    cover("/etc/hosts", &format!("127.0.0.1 localhost\n{IP} {NAME}\n"), &stand_ins)?;

    for step in [
        "link set lo up".to_owned(),
        format!("link add {BRIDGE} type bridge"),
        // A bridge would otherwise take its hardware address from its ports, which come and go.
        format!("link set {BRIDGE} address 02:00:00:00:00:01 up"),
        format!("address add {IP}/24 dev {BRIDGE}"),
        format!("route add {SERVICE_NETWORK} dev {BRIDGE}"),
    ] {
        words(&format!("ip {step}")).run()?;
    }
    Ok(())
}

pub fn mount_scratch(folder: &str) -> Result<()> {
    words(&format!("mount -o X-mount.mkdir -t tmpfs tmpfs {folder}")).run()
}

/// Shows `contents` in place of `file`.
fn cover(file: &str, contents: &str, stand_ins: &Path) -> Result<()> {
    let stand_in = stand_ins.join(file.trim_start_matches('/'));
    folders::write(&stand_in, contents)?;
    words("mount --bind").arg(stand_in).arg(file).run()
}

//! A real one-node Kubernetes, its parts run as plain processes.

use std::fs::File;
use std::net::{Ipv4Addr, TcpStream};
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::Result;
use serde_json::json;

use super::{BRIDGE, IP, NAME, POD_NETWORK, SERVICE_NETWORK};
use crate::process::{Run, words};
use crate::servers::Server;
use crate::stack::Stack;
use crate::{folders, image, packages};

/// Starts Kubernetes and waits until it can run pods.
pub fn start(stack: &Stack) -> Result<Vec<Server>> {
    let cluster = Cluster { stack, folder: stack.data().join("kubernetes") };
    folders::create(&cluster.folder)?;
    cluster.make_credentials()?;
    let mut servers = Vec::from(cluster.start_api()?);
    servers.push(cluster.start_containerd()?);
    servers.extend(cluster.start_controllers()?);
    servers.extend(cluster.start_node()?);
    Ok(servers)
}

struct Cluster<'a> {
    stack: &'a Stack,
    folder: PathBuf,
}

impl Cluster<'_> {
    fn make_credentials(&self) -> Result<()> {
        let init = |phase: &str| {
            let version = packages::KUBERNETES;
            let mut kubeadm = self.command(&format!(
                "kubeadm init phase {phase} --kubernetes-version {version} --apiserver-advertise-address {IP}"
            ))?;
            kubeadm.arg("--cert-dir").arg(self.folder.join("pki"));
            anyhow::Ok(kubeadm)
        };
        init("certs all")?.args(["--service-cidr", SERVICE_NETWORK]).read()?;
        init("kubeconfig super-admin")?.arg("--kubeconfig-dir").arg(&self.folder).read()?;
        folders::copy(&self.folder.join("super-admin.conf"), &self.stack.kubeconfig())
    }

    fn start_api(&self) -> Result<[Server; 2]> {
        let mut etcd = self.start("etcd --data-dir etcd --logger zap --unsafe-no-fsync")?;
        etcd.wait_until(|| TcpStream::connect((Ipv4Addr::LOCALHOST, 2379)).is_ok())?;
        // The watch cache needs progress notifications, which etcd 3.4 does not send.
        let mut api = self.start(&format!(
            "kube-apiserver --etcd-servers http://127.0.0.1:2379 --watch-cache=false
             --advertise-address {IP} --service-cluster-ip-range {SERVICE_NETWORK}
             --tls-cert-file pki/apiserver.crt --tls-private-key-file pki/apiserver.key
             --client-ca-file pki/ca.crt --authorization-mode RBAC
             --service-account-issuer https://kubernetes.default.svc
             --service-account-key-file pki/sa.pub
             --service-account-signing-key-file pki/sa.key
             --kubelet-preferred-address-types InternalIP"
        ))?;
        self.wait_for(&mut api, "kubectl get --raw /readyz")?;
        Ok([etcd, api])
    }

    fn start_controllers(&self) -> Result<[Server; 2]> {
        let scheduler = self.start("kube-scheduler --kubeconfig super-admin.conf --leader-elect=false")?;
        let mut controllers = self.start(
            "kube-controller-manager --kubeconfig super-admin.conf --leader-elect=false
             --root-ca-file pki/ca.crt --service-account-private-key-file pki/sa.key",
        )?;
        self.wait_for(&mut controllers, "kubectl get serviceaccount default")?;
        Ok([scheduler, controllers])
    }

    fn start_containerd(&self) -> Result<Server> {
        let sandbox = image::build_sandbox(&self.folder.join("sandbox"))?;
        let config = include_str!("../../config/containerd.toml")
            .replace("{folder}", &self.folder.to_string_lossy())
            .replace("{sandbox_image}", &sandbox.name());
        folders::write(&self.folder.join("containerd.toml"), config)?;
        let network = json!({
            "cniVersion": "1.0.0",
            "name": BRIDGE,
            "plugins": [{
                "type": "bridge",
                "bridge": BRIDGE,
                "isGateway": true,
                "ipam": {"type": "host-local", "subnet": POD_NETWORK, "routes": [{"dst": SERVICE_NETWORK}]},
            }],
        });
        folders::write(&self.folder.join("cni/pods.conflist"), network.to_string())?;

        let mut containerd = self.start("containerd --config containerd.toml")?;
        self.wait_for(&mut containerd, "ctr version")?;
        import_image(words("ctr"), &sandbox.archive)?;
        Ok(containerd)
    }

    fn start_node(&self) -> Result<[Server; 2]> {
        folders::write(&self.folder.join("kubelet.yaml"), include_str!("../../config/kubelet.yaml"))?;
        // The zeros leave the kernel's connection tracking as it is.
        let proxy = self.start(
            "kube-proxy --kubeconfig super-admin.conf --proxy-mode iptables --oom-score-adj 0
             --conntrack-max-per-core 0 --conntrack-tcp-timeout-established 0
             --conntrack-tcp-timeout-close-wait 0",
        )?;
        let mut kubelet =
            self.start(&format!("kubelet --kubeconfig super-admin.conf --config kubelet.yaml --node-ip {IP}"))?;
        self.wait_for(&mut kubelet, &format!("kubectl wait node/{NAME} --for condition=Ready --timeout 5s"))?;
        Ok([proxy, kubelet])
    }

    fn command(&self, line: &str) -> Result<Command> {
        let mut command = words(line);
        command.current_dir(&self.folder).envs(self.stack.client_environment()?);
        Ok(command)
    }

    fn start(&self, line: &str) -> Result<Server> {
        let command = self.command(line)?;
        let log = self.stack.log(&command.get_program().to_string_lossy());
        Server::start(command, &log)
    }

    fn wait_for(&self, server: &mut Server, probe: &str) -> Result<()> {
        let mut probe = self.command(probe)?;
        server.wait_until(|| probe.succeeds())
    }
}

/// Gives the node an image, through a `ctr` that reaches the node's containerd.
pub fn import_image(mut ctr: Command, archive: &Path) -> Result<()> {
    ctr.args(["--namespace", "k8s.io", "images", "import", "-"]).stdin(File::open(archive)?).read()?;
    Ok(())
}

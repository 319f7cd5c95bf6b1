//! Blocking handles on the servers and on the runner. Each panics when its server fails, and
//! removes what it made when it is dropped.

mod connector;
mod endpoint;
mod group;
mod kafka;
mod keyed;
mod producer;
mod proxy;
mod registry;
mod runner;
mod search;
mod solr;
mod upstream;
mod wait;

use std::net::IpAddr;
use std::sync::LazyLock;
use std::time::Duration;

pub use connector::*;
pub use endpoint::*;
pub use group::*;
pub use kafka::*;
pub use keyed::*;
pub use producer::*;
pub use proxy::*;
pub use registry::*;
pub use runner::*;
pub use search::*;
pub use solr::*;
pub use upstream::*;
pub use wait::*;

pub static HTTP: LazyLock<reqwest::blocking::Client> = LazyLock::new(|| {
    #[expect(deprecated, reason = "the tests need no post-quantum key exchange")]
    let _ = rustls::crypto::ring::default_provider().install_default();
    reqwest::blocking::Client::builder().no_proxy().timeout(Duration::from_secs(120)).build().unwrap()
});

/// One of the variables that `cargo xtask exec` sets.
pub fn stack_variable(name: &str) -> String {
    std::env::var(name).unwrap_or_else(|_| panic!("{name} is not set; run this under `cargo xtask exec`"))
}

/// The address of this machine that pods reach too.
pub fn node_ip() -> IpAddr {
    stack_variable("NODE_IP").parse().unwrap()
}

/// A new name that suits a topic, a group, an index and a Kubernetes object.
pub fn unique(prefix: &str) -> String {
    format!("{prefix}-{:010x}", fastrand::u64(..1 << 40))
}

/// Runs `test` on every case at once, each in a thread whose name shows in a failure.
pub fn side_by_side<N: ToString, T: Send>(cases: impl IntoIterator<Item = (N, T)>, test: impl Fn(T) + Sync) {
    let parent = std::thread::current().name().unwrap_or_default().to_owned();
    std::thread::scope(|scope| {
        for (name, case) in cases {
            let thread = std::thread::Builder::new().name(format!("{parent} [{}]", name.to_string()));
            thread.spawn_scoped(scope, || test(case)).unwrap();
        }
    });
}

//! Where the programs deliver, and how the deliveries are counted.

use std::net::Ipv4Addr;
use std::path::Path;
use std::time::Duration;

use anyhow::Result;
use xtask::process::Run;
use xtask::servers::search::{self, Distribution, Search};
use xtask::servers::{Tuning, free_address};

use crate::accept_all::AcceptAll;

pub const INDEX: &str = "events";

#[derive(Clone, Copy)]
pub enum Kind {
    AcceptAll,
    Elasticsearch,
}

impl Kind {
    pub fn start(self, folder: &Path) -> Result<Box<dyn Destination>> {
        Ok(match self {
            Self::AcceptAll => Box::new(AcceptAll::start()?),
            Self::Elasticsearch => {
                let mut search = Distribution::elasticsearch()?.start(
                    &folder.join("elasticsearch"),
                    &folder.join("elasticsearch.log"),
                    free_address(Ipv4Addr::LOCALHOST.into())?,
                    Tuning::Throughput,
                )?;
                search.wait_ready()?;
                Box::new(search)
            }
        })
    }
}

pub trait Destination {
    fn url(&self) -> &str;
    /// Forgets all that was delivered.
    fn reset(&self) -> Result<()>;
    /// The writes so far.
    fn written(&self) -> Result<u64>;
    /// How often [`Self::written`] can be asked without taking much of the cores.
    fn poll_interval(&self) -> Duration;
    /// The documents that it holds, which are fewer than the writes if ids were repeated.
    fn stored(&self) -> Result<u64> {
        self.written()
    }
}

impl Destination for Search {
    fn url(&self) -> &str {
        &self.client.url
    }

    fn reset(&self) -> Result<()> {
        self.client.curl(&format!("/{INDEX}?ignore_unavailable=true")).arg("-XDELETE").read()?;
        self.client.curl(&format!("/{INDEX}")).arg("-XPUT").read()?;
        Ok(())
    }

    fn written(&self) -> Result<u64> {
        let reply = self.client.curl(&format!("/{INDEX}/_stats/indexing")).read()?;
        search::number_at("/_all/primaries/indexing/index_total", &reply)
    }

    fn poll_interval(&self) -> Duration {
        Duration::from_millis(200)
    }

    fn stored(&self) -> Result<u64> {
        search::count(INDEX, |path| self.client.curl(path).read())
    }
}

//! Turns other tools' configs into `KafkaConnector`s.
//!
//! `read` makes settings of each file. A module for each tool then fills in a draft, and settles
//! every key against that tool's table, so that none is lost unnoticed.

mod connect;
mod credentials;
mod draft;
mod java;
mod keys;
mod lucille;
#[cfg(test)]
mod manual;
mod read;
mod settings;
mod strimzi;
#[cfg(test)]
mod tests;
mod tika;
mod yaml;

use std::collections::BTreeSet;

use weirgate_crds::manifest::Reader;

use draft::Draft;
use read::Configs;

pub struct Input {
    /// What messages call it.
    pub name: String,
    pub text: String,
}

#[derive(Default)]
pub struct Options {
    /// Keys that are imported although the result behaves differently.
    pub accepted: Vec<String>,
    /// Keys and values that go over those of every Kafka Connect connector.
    pub overrides: Vec<(String, String)>,
    /// Where a source plugin's classes are.
    pub artifacts: Vec<String>,
}

#[derive(Debug)]
pub struct Imported {
    pub name: String,
    pub yaml: String,
    /// What has no effect here, what differs, and which Secrets to create.
    pub notes: Vec<String>,
}

#[derive(Debug, Default)]
pub struct Outcome {
    pub connectors: Vec<Imported>,
    /// Why a file or a connector is not among them.
    pub problems: Vec<String>,
}

/// Gives only connectors that `reader` accepts.
pub fn import(inputs: &[Input], options: &Options, reader: &Reader) -> Outcome {
    let mut outcome = Outcome::default();
    let mut configs = Configs::default();
    outcome.problems.extend(inputs.iter().filter_map(|input| configs.add(input).err()));
    if !outcome.problems.is_empty() {
        return outcome;
    }
    let drafts = match drafts(&configs, options) {
        Ok(drafts) => drafts,
        Err(problem) => return Outcome { problems: vec![problem], ..outcome },
    };
    let mut names = BTreeSet::new();
    for mut draft in drafts {
        if !names.insert((draft.namespace.clone(), draft.name.clone())) {
            draft.refuse("name", "an earlier connector gets the same name in Kubernetes; import this one by itself");
        }
        match draft.finish(&options.accepted, reader) {
            Ok(connector) => outcome.connectors.push(connector),
            Err(problems) => outcome.problems.extend(problems),
        }
    }
    outcome
}

fn drafts(configs: &Configs, options: &Options) -> Result<Vec<Draft>, String> {
    let mut drafts = connect::drafts(&configs.connectors, &configs.workers, options)?;
    drafts.extend(configs.hazelcast.iter().map(|job| connect::hazelcast_draft(job, options)));
    drafts.extend(strimzi::drafts(&configs.resources, configs.workers.first(), options));
    drafts.extend(configs.lucille.iter().flat_map(lucille::drafts));
    drafts.extend(configs.tika.iter().map(tika::draft));
    if drafts.is_empty() {
        return Err("found no connector; add the file that has connector.class, or Strimzi's KafkaConnector. For a \
                    distributed worker, add the URL of its REST API"
            .to_owned());
    }
    Ok(drafts)
}

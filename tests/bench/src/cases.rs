//! What is measured. A new case is a new row of [`CASES`].

use xtask::events::TYPICAL_BYTES;

use crate::destination::Kind;
use crate::program::Program;

pub struct Case {
    pub name: &'static str,
    pub records: u64,
    pub record_bytes: usize,
    pub destination: Kind,
    /// One more line of Weirgate's `spec`, such as `id: {from: none}`.
    pub spec: &'static str,
    pub programs: &'static [Program],
}

const ACCEPT_ALL: Case = Case {
    name: "accept-all",
    records: 6_000_000,
    record_bytes: TYPICAL_BYTES,
    destination: Kind::AcceptAll,
    spec: "",
    programs: &[Program::Weirgate, Program::Rsyslog],
};

const ELASTICSEARCH: Case =
    Case { name: "elasticsearch", records: 1_500_000, destination: Kind::Elasticsearch, ..ACCEPT_ALL };

pub const CASES: &[Case] = &[
    ACCEPT_ALL,
    ELASTICSEARCH,
    // rsyslog sends no ids, which spares the server a look-up for each document.
    Case { name: "elasticsearch-without-ids", spec: "id: {from: none}", ..ELASTICSEARCH },
];

//! The heart of a runner, with no client of any server in it.
//!
//! ```text
//! Source ─Batch─▶ Intake (Transform) ─Documents─▶ Delivery ─Request─▶ Sink
//!    ▲                                              │  ▲                │
//!    └────────── Commit: the settled prefix ────────┘  └──── Attempt ───┘
//! ```
//!
//! [`delivery`] makes every decision about order, retries and commits, free of I/O. [`deliver`]
//! carries those decisions out.

mod budget;
pub mod custom;
pub mod delivery;
mod document;
mod driver;
mod intake;
pub mod json;
mod monitor;
mod reader;
mod record;
mod schemas;
mod sink;
mod source;
pub mod template;

pub use budget::{Budget, MemoryPlan};
pub use document::{
    Body, Document, Documents, Envelope, Outputs, OwnedHeader, RecordError, Rest, Setback, Stage, Transform,
};
pub use driver::deliver;
pub use futures::future::BoxFuture;
pub use intake::{Intake, Overtaking, Watch};
pub use monitor::{Monitor, Part, Worker};
pub use reader::{Ending, Reader, SourceOptions};
pub use record::{Batch, BatchBuilder, Header, Origin, OwnedOrigin, Record, Remark, letter_header};
pub use schemas::{Schema, SchemaAnswer, SchemaId, Schemas};
pub use sink::{Attempt, DeadLetters, Letter, Outcome, Request, Sink};
pub use source::{Claim, ClaimId, Commit, Event, Progress, Source};

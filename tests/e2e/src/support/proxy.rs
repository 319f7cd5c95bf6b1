//! An HTTP server in front of a search server, which can misbehave on command.
//!
//! It is written on plain sockets, since it has to break the protocol.

mod bulk;
mod wire;

use std::collections::HashMap;
use std::hash::{DefaultHasher, Hasher};
use std::io::{self, BufReader};
use std::net::{Shutdown, TcpListener, TcpStream};
use std::sync::{Arc, Mutex, MutexGuard};
use std::time::Duration;

use serde_json::{Value, json};

use self::bulk::Action;
pub use self::wire::{Head, Reply, Request};
use super::{HTTP, Search, accept, body, eventually, node_ip};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Fault {
    /// Refuses connections, and resets those that are open.
    Down,
    /// Resets the connection and applies nothing.
    Reset,
    /// Applies the request, then resets the connection.
    ResetAfterApplying,
    /// Answers every request with this status.
    Status(u16),
    /// Answers the requests whose path starts so with this status.
    Path(&'static str, u16),
    /// Answers 413 to a body of more bytes than this.
    BodyLimit(usize),
    /// Fails the first item of a request and every `every`th after it, and applies the others.
    Items { status: u16, error: &'static str, every: usize },
    /// Applies nothing, and sends half of a reply that says all went well.
    Truncated,
    /// Applies nothing, and answers 200 with a web page.
    Html,
    /// Applies the first half of the items, and answers 200 for those alone.
    ShortOfItems,
    /// Keeps writes unanswered and unapplied, until [`FaultProxy::apply_held`].
    Hold,
    /// Applies each request after this long.
    Slow(Duration),
}

impl Fault {
    pub const fn overloaded_items(every: usize) -> Self {
        Self::Items { status: 429, error: "es_rejected_execution_exception", every }
    }
}

pub struct FaultProxy {
    pub url: String,
    shared: Arc<Shared>,
}

struct Shared {
    listener: TcpListener,
    /// Without one, every write is accepted and none is kept.
    upstream: Option<String>,
    state: Mutex<State>,
}

#[derive(Default)]
struct State {
    fault: Option<Fault>,
    requests: Vec<Head>,
    held: Vec<(Request, TcpStream)>,
    /// How often each write was let through, by the [`fingerprint`] of [`Action::identity`].
    writes: HashMap<u64, u32>,
}

impl FaultProxy {
    pub fn before(search: &Search) -> Self {
        Self::start(Some(search.url.clone()))
    }

    pub fn accept_all() -> Self {
        Self::start(None)
    }

    fn start(upstream: Option<String>) -> Self {
        // A socket keeps its port while it does not listen only if it asked for that very port.
        let listener = eventually("a free port", || {
            let address = TcpListener::bind((node_ip(), 0))?.local_addr()?;
            TcpListener::bind(address)
        });
        let url = format!("http://{}", listener.local_addr().unwrap());
        let shared = Arc::new(Shared { listener, upstream, state: Mutex::default() });
        Arc::clone(&shared).accept_in_background();
        Self { url, shared }
    }

    /// The `sink` of a spec that writes to [`Self::accept_all`].
    pub fn sink(&self) -> Value {
        json!({"elasticsearch": {"url": self.url, "index": "anything"}})
    }

    pub fn address(&self) -> &str {
        self.url.trim_start_matches("http://")
    }

    pub fn inject(&self, fault: Fault) {
        self.switch_to(Some(fault));
    }

    pub fn heal(&self) {
        self.switch_to(None);
    }

    fn switch_to(&self, fault: Option<Fault>) {
        let before = std::mem::replace(&mut self.shared.state().fault, fault);
        match (before == Some(Fault::Down), fault == Some(Fault::Down)) {
            (false, true) => rustix::net::shutdown(&self.shared.listener, rustix::net::Shutdown::Read).unwrap(),
            (true, false) => {
                rustix::net::listen(&self.shared.listener, 128).unwrap();
                Arc::clone(&self.shared).accept_in_background();
            }
            _ => {}
        }
    }

    /// Every request that came, whatever became of it.
    pub fn requests(&self) -> Vec<Head> {
        self.shared.state().requests.clone()
    }

    pub fn requests_seen(&self) -> usize {
        self.shared.state().requests.len()
    }

    /// How many writes and deletes were let through.
    pub fn writes(&self) -> u64 {
        self.shared.state().writes.values().map(|times| u64::from(*times)).sum()
    }

    /// How many of [`Self::writes`] carried the same document, or deleted the same id, as an earlier one.
    pub fn repeats(&self) -> u64 {
        self.shared.state().writes.values().map(|times| u64::from(*times - 1)).sum()
    }

    /// How often this document, or a delete of this id, was let through.
    pub fn times_written(&self, document_or_id: &[u8]) -> u32 {
        self.shared.state().writes.get(&fingerprint(document_or_id)).copied().unwrap_or(0)
    }

    /// Checks that these numbers' documents were let through once each, and nothing else.
    #[track_caller]
    pub fn assert_written_once(&self, numbers: std::ops::Range<u64>) {
        for number in numbers.clone() {
            assert_eq!(self.times_written(body(number).as_bytes()), 1, "writes of record {number}");
        }
        assert_eq!(self.writes(), numbers.count() as u64);
    }

    /// How many requests [`Fault::Hold`] keeps.
    pub fn held(&self) -> usize {
        self.shared.state().held.len()
    }

    #[track_caller]
    pub fn wait_until_holding(&self) {
        eventually("a request to hold", || accept(self.held(), |held| *held > 0));
    }

    /// Applies the requests that [`Fault::Hold`] kept, the newest first. Senders that still wait get the reply.
    pub fn apply_held(&self) {
        self.apply_held_as(|body| body);
    }

    /// The same, as a server that ignores versions would.
    pub fn apply_held_without_versions(&self) {
        self.apply_held_as(|body| bulk::without_versions(&body));
    }

    fn apply_held_as(&self, change: impl Fn(Vec<u8>) -> Vec<u8>) {
        let held = std::mem::take(&mut self.shared.state().held);
        for (Request { head, body, .. }, socket) in held.into_iter().rev() {
            let _ = self.shared.apply(&head, &bulk::actions(&change(body))).unwrap().write(&socket);
        }
    }
}

impl Drop for FaultProxy {
    fn drop(&mut self) {
        self.inject(Fault::Down);
    }
}

impl Shared {
    fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap()
    }

    fn accept_in_background(self: Arc<Self>) {
        std::thread::spawn(move || {
            while let Ok((socket, _)) = self.listener.accept() {
                let shared = Arc::clone(&self);
                std::thread::spawn(move || shared.serve(&socket));
            }
        });
    }

    fn serve(&self, socket: &TcpStream) -> io::Result<()> {
        socket.set_nodelay(true)?;
        let mut reader = BufReader::new(socket);
        while let Some(request) = Request::read(&mut reader)? {
            let fault = {
                let mut state = self.state();
                state.requests.push(request.head.clone());
                state.fault
            };
            let Request { head, body, .. } = &request;
            let actions = if head.path().ends_with("/_bulk") { bulk::actions(body) } else { Vec::new() };
            let pass =
                || if actions.is_empty() { self.forward(head, body.clone()) } else { self.apply(head, &actions) };
            let reply = match fault {
                Some(Fault::Down | Fault::Reset) => return wire::reset(socket),
                Some(Fault::ResetAfterApplying) => return pass().and_then(|_| wire::reset(socket)),
                Some(Fault::Status(status)) => Reply::error(status),
                Some(Fault::Path(start, status)) if head.path().starts_with(start) => Reply::error(status),
                Some(Fault::BodyLimit(limit)) if body.len() > limit => Reply::error(413),
                Some(Fault::Html) => Reply::html(),
                Some(Fault::Truncated) => {
                    bulk::accepted(&actions).write_half(socket)?;
                    return socket.shutdown(Shutdown::Both);
                }
                Some(Fault::Slow(delay)) => {
                    std::thread::sleep(delay);
                    pass()?
                }
                _ if actions.is_empty() => pass()?,
                Some(Fault::Items { status, error, every }) => {
                    let others: Vec<_> = actions.chunks(every).flat_map(|chunk| &chunk[1..]).copied().collect();
                    let failure = json!({"status": status, "error": {"type": error, "reason": "injected"}});
                    bulk::with_failures(self.apply(head, &others)?, &actions, every, &failure)
                }
                Some(Fault::ShortOfItems) => self.apply(head, &actions[..actions.len() / 2])?,
                Some(Fault::Hold) => {
                    self.state().held.push((request, socket.try_clone()?));
                    continue;
                }
                None | Some(Fault::BodyLimit(_) | Fault::Path(..)) => pass()?,
            };
            reply.write(socket)?;
        }
        Ok(())
    }

    fn apply(&self, head: &Head, actions: &[Action]) -> io::Result<Reply> {
        let hashes: Vec<_> = actions.iter().map(|action| fingerprint(&action.identity())).collect();
        let mut state = self.state();
        hashes.into_iter().for_each(|hash| *state.writes.entry(hash).or_default() += 1);
        drop(state);
        if self.upstream.is_none() || actions.is_empty() {
            return Ok(bulk::accepted(actions));
        }
        self.forward(head, bulk::body(actions))
    }

    fn forward(&self, head: &Head, body: Vec<u8>) -> io::Result<Reply> {
        let Some(upstream) = &self.upstream else { return Ok(bulk::accepted(&[])) };
        let mut request = HTTP.request(head.method.parse().unwrap(), format!("{upstream}{}", head.path_and_query()));
        for name in ["content-type", "authorization"] {
            if let Some(value) = head.headers.get(name) {
                request = request.header(name, value);
            }
        }
        let reply = request.body(body).send().map_err(io::Error::other)?;
        Ok(Reply::json(reply.status().as_u16(), reply.bytes().map_err(io::Error::other)?))
    }
}

/// Reads only a document's start, where the tests' documents differ, to keep large ones cheap.
fn fingerprint(identity: &[u8]) -> u64 {
    let mut hasher = DefaultHasher::new();
    hasher.write(&identity[..identity.len().min(256)]);
    hasher.finish()
}

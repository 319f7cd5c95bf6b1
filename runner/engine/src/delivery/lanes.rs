//! Forms requests. A lane has at most one in flight, and sends nothing new before its retries.
//!
//! When ids can repeat, each id belongs to one lane, which keeps its records in order. Otherwise all
//! lanes draw from one queue. In a sequence, a failure holds every lane until all have answered, and
//! retries then go in their first order.

use std::collections::VecDeque;
use std::sync::Arc;
use std::time::{Duration, Instant};

use weirgate_crds::report::{Reason, Stall};

use super::ledger::Ledger;
use super::retry::Retry;
use super::{Order, Settings};
use crate::sink::Part;
use crate::{Documents, Request};

pub struct Lanes {
    lanes: Vec<Lane>,
    queues: Vec<Queue>,
    /// Shrinks when the destination refuses a request, and creeps back.
    request_bytes: usize,
    most_request_bytes: usize,
    last_success: Option<Instant>,
    /// The destination has asked for no request before then.
    paused_until: Option<Instant>,
    linger: Duration,
    is_sequence: bool,
    requests: u64,
}

struct Lane {
    retries: VecDeque<Part>,
    retry: Retry,
    /// Its last request was a single document, and was refused.
    suspects_next: bool,
    /// Rises with each new request, of any lane.
    serial: u64,
}

#[derive(Default)]
struct Queue {
    parts: VecDeque<Part>,
    bytes: usize,
    /// Until then only a request that is half full goes. The first record after a quiet spell never waits.
    linger_until: Option<Instant>,
}

impl Lanes {
    /// A server's wrong clock or unit must not stop delivery for days.
    const LONGEST_PAUSE: Duration = Duration::from_secs(600);

    pub fn new(settings: &Settings, random: &mut fastrand::Rng) -> Self {
        let lane =
            |_| Lane { retries: VecDeque::new(), retry: Retry::new(random.fork()), suspects_next: false, serial: 0 };
        let queues = if settings.order == Order::ById { settings.lanes } else { 1 };
        Self {
            lanes: (0..settings.lanes).map(lane).collect(),
            queues: (0..queues).map(|_| Queue::default()).collect(),
            request_bytes: settings.request_bytes,
            most_request_bytes: settings.request_bytes,
            last_success: None,
            paused_until: None,
            linger: settings.linger,
            is_sequence: settings.order == Order::Sequence,
            requests: 0,
        }
    }

    /// Queues the documents of the batch's first `records` records.
    pub fn enqueue(&mut self, documents: &Arc<Documents>, records: u32) {
        let count = self.queues.len();
        let mut shares: Vec<_> = (0..count).map(|_| Vec::with_capacity(documents.indices().len() / count)).collect();
        for index in documents.indices().take_while(|index| documents.record_of(*index) < records) {
            let document = documents.get(index);
            let queue = if count == 1 { 0 } else { hash(document.id.unwrap_or_default()) % count };
            self.queues[queue].bytes += document.size();
            shares[queue].push(index);
        }
        for (queue, indices) in self.queues.iter_mut().zip(shares).filter(|(_, indices)| !indices.is_empty()) {
            queue.parts.push_back(Part { documents: documents.clone(), indices });
        }
    }

    pub fn is_busy(&self) -> bool {
        self.lanes.iter().any(|lane| lane.retry.is_in_flight())
    }

    /// In a `hurry`, no request waits to fill.
    pub fn next_request(&mut self, hurry: bool, now: Instant) -> Option<(usize, Request)> {
        if self.paused_until.is_some_and(|until| now < until) {
            return None;
        }
        let queues = self.queues.len();
        let failed = self.lanes.iter().filter(|lane| self.is_sequence && !lane.retries.is_empty());
        let first_failed = failed.map(|lane| lane.serial).min();
        if first_failed.is_some() && self.is_busy() {
            return None;
        }
        let may_send = |lane: &Lane| lane.retry.is_ready(now) && first_failed.is_none_or(|first| first == lane.serial);
        for (number, lane) in self.lanes.iter_mut().enumerate().filter(|(_, lane)| may_send(lane)) {
            let queue = &mut self.queues[number % queues];
            // A request reaches its full size only while every lane waits for a slow destination.
            let is_due =
                hurry || queue.bytes >= self.request_bytes / 2 || queue.linger_until.is_none_or(|until| now >= until);
            let request = if !lane.retries.is_empty() {
                take(&mut lane.retries, if lane.suspects_next { 0 } else { self.request_bytes })
            } else if !queue.parts.is_empty() && is_due {
                let request = take(&mut queue.parts, self.request_bytes);
                queue.bytes -= request.size;
                queue.linger_until = Some(now + self.linger);
                self.requests += 1;
                lane.serial = self.requests;
                request
            } else {
                continue;
            };
            lane.retry.start(now);
            return Some((number, request));
        }
        None
    }

    pub fn succeeded(&mut self, lane: usize, now: Instant) {
        self.last_success = Some(now);
        self.lanes[lane].retry.succeeded();
        self.lanes[lane].suspects_next = false;
        self.request_bytes = (self.request_bytes + self.request_bytes / 8 + 1).min(self.most_request_bytes);
    }

    pub fn failed(&mut self, lane: usize, again: Vec<Part>, cause: Stall, now: Instant) {
        let lane = &mut self.lanes[lane];
        lane.retry.failed(cause, now);
        lane.suspects_next = false;
        lane.put_back(again);
    }

    pub fn pause(&mut self, time: Duration, now: Instant) {
        self.paused_until = self.paused_until.max(Some(now + time.min(Self::LONGEST_PAUSE)));
    }

    /// Halves the request. Hands it back once it is a single document that was refused twice in a
    /// row: once could be the last moment of an outage.
    pub fn refused(&mut self, lane: usize, request: Request, now: Instant) -> Option<Request> {
        let lane = &mut self.lanes[lane];
        if request.count() > 1 {
            self.request_bytes = self.request_bytes.min(request.size / 2);
            lane.retry.interrupt();
        } else if lane.suspects_next {
            return Some(request);
        } else {
            lane.suspects_next = true;
            lane.retry.failed(Stall::new(Reason::SinkError, "the sink refuses even single documents"), now);
        }
        lane.put_back(request.parts);
        None
    }

    pub fn retain_wanted(&mut self, ledger: &Ledger) {
        for queue in &mut self.queues {
            queue.bytes -= retain_wanted(&mut queue.parts, ledger);
        }
        (0..self.lanes.len()).for_each(|lane| self.retain_wanted_retries(lane, ledger));
    }

    pub fn retain_wanted_retries(&mut self, lane: usize, ledger: &Ledger) {
        let lane = &mut self.lanes[lane];
        if retain_wanted(&mut lane.retries, ledger) > 0 {
            lane.suspects_next = false;
        }
        if lane.retries.is_empty() && !lane.retry.is_in_flight() {
            lane.retry.forget_failures();
        }
    }

    pub fn wakes(&self) -> impl Iterator<Item = Instant> {
        let lingering =
            self.queues.iter().filter(|queue| !queue.parts.is_empty()).filter_map(|queue| queue.linger_until);
        lingering.chain(self.lanes.iter().filter_map(|lane| lane.retry.not_before())).chain(self.paused_until)
    }

    /// How long the sink has refused everything.
    pub fn failing_for(&self, now: Instant) -> Duration {
        let longest = self.lanes.iter().map(|lane| lane.retry.failing_for(now)).max().unwrap_or_default();
        self.last_success.map_or(longest, |at| longest.min(now - at))
    }

    pub fn stall(&self, now: Instant) -> Option<Stall> {
        let stalls = self.lanes.iter().filter_map(|lane| lane.retry.stall(now, Reason::SinkTimeout, "the sink"));
        stalls.min_by_key(|stall| stall.reason)
    }
}

impl Lane {
    fn put_back(&mut self, parts: Vec<Part>) {
        parts.into_iter().rev().for_each(|part| self.retries.push_front(part));
    }
}

/// It only spreads ids over a few lanes, so it need not resist chosen collisions.
fn hash(id: &str) -> usize {
    let mix = |hash: u64, word: u64| (hash.rotate_left(26) ^ word).wrapping_mul(0x9e37_79b9_7f4a_7c15);
    let (words, rest) = id.as_bytes().as_chunks();
    let last = rest.iter().fold(0, |word, byte| word << 8 | u64::from(*byte));
    let hash = words.iter().map(|word| u64::from_le_bytes(*word)).chain([last]).fold(0, mix);
    (hash >> 48) as usize
}

/// Takes documents from the front while they fit in `limit`, and always the first.
fn take(from: &mut VecDeque<Part>, limit: usize) -> Request {
    let mut request = Request { version: None, parts: Vec::new(), size: 0 };
    while let Some(mut part) = from.pop_front() {
        let fits = |index: &&u32| {
            let size = part.documents.get(**index).size();
            let fits = request.size == 0 || request.size + size <= limit;
            request.size += if fits { size } else { 0 };
            fits
        };
        let fitting = part.indices.iter().take_while(fits).count();
        let is_full = fitting < part.indices.len();
        if is_full {
            from.push_front(Part { documents: part.documents.clone(), indices: part.indices.split_off(fitting) });
        }
        request.parts.extend((fitting > 0).then_some(part));
        if is_full {
            break;
        }
    }
    request
}

/// Returns the size of what it removed.
fn retain_wanted(parts: &mut VecDeque<Part>, ledger: &Ledger) -> usize {
    let mut removed = 0;
    parts.retain_mut(|Part { documents, indices }| {
        let wanted = ledger.wanted(documents);
        let keep = indices.partition_point(|index| documents.record_of(*index) < wanted);
        removed += indices.drain(keep..).map(|index| documents.get(index).size()).sum::<usize>();
        !indices.is_empty()
    });
    removed
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn ids_that_differ_little_spread_evenly_over_the_lanes() {
        let shapes: [fn(u32) -> String; 4] = [
            |n| n.to_string(),
            |n| format!("{n:08}"),
            |n| format!("order-{}", n * 1024),
            |n| format!("{n}@example.org"),
        ];
        for shape in shapes {
            let mut counts = [0; 4];
            (0..4000).for_each(|number| counts[hash(&shape(number)) % 4] += 1);
            assert!(counts.iter().all(|count| (850..1150).contains(count)), "{}: {counts:?}", shape(1));
        }
    }
}

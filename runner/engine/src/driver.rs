//! Carries out delivery's decisions against a real source and sink.

use std::task::Poll;
use std::time::{Duration, Instant};

use futures::stream::FuturesUnordered;
use futures::{FutureExt, StreamExt};
use tokio::sync::mpsc::UnboundedReceiver;
use weirgate_crds::report::{Reason, Stall};
use weirgate_crds::spec::ErrorAction;

use crate::delivery::{Action, Completion, Delivery, Now};
use crate::{Attempt, DeadLetters, Event, Letter, Monitor, Outcome, Part, Sink, Source, Worker};

const TICK: Duration = Duration::from_millis(250);

/// Runs until the source drops its [`crate::Intake`].
pub async fn deliver(
    mut delivery: Delivery,
    mut events: UnboundedReceiver<Event>,
    source: &dyn Source,
    sink: &dyn Sink,
    dead_letters: Option<&dyn DeadLetters>,
    monitor: &Monitor,
) {
    let mut running = FuturesUnordered::new();
    let mut next_tick = Instant::now();
    loop {
        let now = Now::read();
        while let Some(action) = delivery.next_action(now) {
            match action {
                Action::Write { lane, request } => {
                    let mut write = async move {
                        let attempt = sink.write(&request).await;
                        measure(monitor, &attempt, now.instant.elapsed());
                        Completion::Write { lane, request, attempt }
                    }
                    .boxed_local();
                    // Polled here, so that writes begin in the order in which they were decided.
                    match futures::poll!(&mut write) {
                        Poll::Ready(completion) => delivery.complete(completion, now),
                        Poll::Pending => running.push(write),
                    }
                }
                Action::DeadLetter(letters) => running.push(post(dead_letters, letters).boxed_local()),
                Action::Commit(commit) => running.push(source.commit(commit).map(Completion::Commit).boxed_local()),
                Action::Abort(claims) => running.push(source.abort(claims).map(|()| Completion::Abort).boxed_local()),
                Action::Recall => sink.recall(),
                Action::Halt { claim, offset, cause } => source.halt(claim, offset, cause),
                Action::Release(claims) => source.release(claims),
                Action::Note { letter, action } => note_bad_record(monitor, &letter, action),
            }
        }
        source.note_settled(&mut delivery.progress());
        monitor.update(|report| report.counts = delivery.counts());
        if now.instant >= next_tick {
            next_tick = now.instant + TICK;
            let explained = |stall: Stall| {
                (stall.reason == Reason::SinkTimeout).then(|| sink.explain_silence()).flatten().unwrap_or(stall)
            };
            monitor.set_stalls(Part::Delivery, delivery.stalls(now.instant).into_iter().map(explained));
            monitor.sample(now.instant);
            monitor.note_turn(Worker::Delivery);
        }
        let wake = delivery.next_wake(now.instant).map_or(next_tick, |wake| wake.min(next_tick));
        tokio::select! {
            biased;
            Some(completion) = running.next() => delivery.complete(completion, Now::read()),
            event = events.recv() => {
                let Some(event) = event else { return };
                delivery.handle(event, Now::read());
                while let Ok(event) = events.try_recv() {
                    delivery.handle(event, Now::read());
                }
            }
            () = tokio::time::sleep_until(wake.into()) => {}
        }
    }
}

async fn post(dead_letters: Option<&dyn DeadLetters>, letters: Vec<Letter>) -> Completion {
    let result = match dead_letters {
        Some(dead_letters) => dead_letters.write(&letters).await,
        None => Err(Stall::new(Reason::DeadLetterFailed, "there is no dead-letter topic; set onRecordError.topic")),
    };
    Completion::DeadLetter { letters, result }
}

fn measure(monitor: &Monitor, attempt: &Attempt, took: Duration) {
    monitor.request_seconds.observe(took.as_secs_f64());
    let reason = match attempt {
        Attempt::Failed(stall) | Attempt::Deferred(stall, _) => Some(stall.reason),
        Attempt::Refused(_) => Some(Reason::SinkError),
        Attempt::Answered(outcomes) => outcomes.iter().find_map(|outcome| match outcome {
            Outcome::Retry(stall) => Some(stall.reason),
            Outcome::Conflict(_) => Some(Reason::VersionConflict),
            Outcome::Written | Outcome::Bad(_) => None,
        }),
    };
    if let Some(reason) = reason {
        monitor.sink_errors.with_label_values(&[reason.to_string()]).inc();
    }
}

fn note_bad_record(monitor: &Monitor, letter: &Letter, action: ErrorAction) {
    let (at, stage) = (letter.record().coordinates(), letter.error.stage);
    monitor.record_errors.with_label_values(&[stage.to_string()]).inc();
    let deed = match action {
        ErrorAction::Halt => "halted at",
        ErrorAction::Skip => "skipped",
        ErrorAction::DeadLetter => "dead-lettering",
    };
    tracing::warn!(topic = at.topic, partition = at.partition, offset = at.offset, %stage, "{deed} a bad record: {}", letter.error.summary);
}

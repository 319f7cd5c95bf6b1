//! Rows in a compacted topic, whose partitions are also the seats that a group shares out.

use std::time::{Duration, Instant};

use tokio::runtime::Handle;
use weirgate_connectors::kafka::{Connection, KafkaSeats, KafkaTable, Row, Seating};
use weirgate_crds::report::{Reason, Stall};

use super::Backend;

/// Longer than a rebalance that waits out a dead member's session.
const EXPECT_SEATS_WITHIN: Duration = Duration::from_secs(25);
const REREAD_CREDENTIALS_EVERY: Duration = Duration::from_secs(5);

pub struct TopicBackend {
    connection: Connection,
    topic: String,
    group: String,
    table: KafkaTable,
    seats: Option<KafkaSeats>,
    seat_count: u32,
    waiting_since: Option<Instant>,
    credentials_read: Instant,
    /// The member must make way for one with the new credentials.
    is_outdated: bool,
}

impl TopicBackend {
    pub fn new(connection: Connection, topic: &str, group: &str, runtime: Handle) -> Self {
        Self {
            table: KafkaTable::new(connection.clone(), topic, runtime),
            connection,
            topic: topic.to_owned(),
            group: group.to_owned(),
            seats: None,
            seat_count: 1,
            waiting_since: None,
            credentials_read: Instant::now(),
            is_outdated: false,
        }
    }
}

impl Backend for TopicBackend {
    fn is_shared(&self) -> bool {
        true
    }

    fn check(&mut self) -> Result<(), Stall> {
        self.table.check()
    }

    fn read(&mut self, visit: &mut dyn FnMut(Row)) -> Result<(), Stall> {
        self.table.read(visit)
    }

    fn write(&mut self, rows: &[Row]) -> Result<(), Stall> {
        self.seats
            .as_ref()
            .ok_or_else(|| Stall::new(Reason::CommitFailed, "this runner is not in the group"))?
            .confirm()?;
        self.table.write(rows)
    }

    fn seating(&mut self) -> Result<Seating, Stall> {
        let seats = match &mut self.seats {
            Some(seats) => seats,
            empty => {
                self.seat_count = self.table.partitions()?;
                empty.insert(KafkaSeats::join(&self.connection, &self.topic, &self.group)?)
            }
        };
        if self.credentials_read.elapsed() > REREAD_CREDENTIALS_EVERY {
            self.credentials_read = Instant::now();
            self.is_outdated |= seats.is_outdated();
        }
        let seating = seats.seating();
        self.waiting_since = (seating == Seating::Waiting).then(|| self.waiting_since.unwrap_or_else(Instant::now));
        match seating {
            Seating::Held(_) | Seating::Waiting if self.is_outdated => Ok(Seating::Revoked),
            _ if self.waiting_since.is_some_and(|it| it.elapsed() > EXPECT_SEATS_WITHIN) => Err(seats.why_waiting()),
            seating => Ok(seating),
        }
    }

    fn seat_count(&self) -> u32 {
        self.seat_count
    }

    fn give_up_seats(&mut self) {
        if std::mem::take(&mut self.is_outdated) {
            self.leave();
        }
        self.seats.iter_mut().for_each(KafkaSeats::give_up);
    }

    fn leave(&mut self) {
        self.seats.take().into_iter().for_each(KafkaSeats::leave);
    }
}

use crate::support::Fault;

#[derive(Clone, Copy, Debug)]
pub enum Event {
    /// SIGKILL for a runner, and a new one in its place.
    Kill,
    /// SIGTERM for a runner, and a new one in its place.
    Restart,
    /// SIGSTOP for a runner, past its session timeout.
    Freeze,
    /// One runner more or fewer.
    Scale,
    RestartBroker,
    Sink(Fault),
    /// Holds requests back, and applies them when this comes again or at the very end.
    ApplyLate,
}

impl Event {
    pub fn kind(self) -> String {
        if matches!(self, Self::Sink(_)) { "Sink".to_owned() } else { format!("{self:?}") }
    }
}

pub struct Plan {
    pub seed: u64,
    pub records: usize,
    pub events: Vec<Event>,
}

impl Plan {
    pub fn of_every_fault() -> Self {
        const SINK_FAULTS: [Fault; 9] = [
            Fault::Down,
            Fault::Reset,
            Fault::Status(401),
            Fault::Status(413),
            Fault::Status(429),
            Fault::Status(503),
            Fault::Truncated,
            Fault::Html,
            Fault::ShortOfItems,
        ];
        Self::from_rounds(|random| {
            let mut round = vec![Event::Kill, Event::Freeze, Event::Scale, Event::Scale, Event::RestartBroker];
            round.extend([Event::ApplyLate, Event::Sink(Fault::ResetAfterApplying)]);
            round.push(Event::Sink(Fault::overloaded_items(random.usize(2..20))));
            round.extend(random.choose_multiple(SINK_FAULTS, 4).into_iter().map(Event::Sink));
            round
        })
    }

    pub fn of_faults_without_a_proxy() -> Self {
        Self::from_rounds(|_| {
            vec![Event::Kill, Event::Freeze, Event::Restart, Event::Scale, Event::Scale, Event::RestartBroker]
        })
    }

    pub fn of_clean_stops() -> Self {
        Self::from_rounds(|_| vec![Event::Restart, Event::Scale, Event::Scale])
    }

    /// Shuffles whole rounds, so that even a short run has every kind of event.
    fn from_rounds(round: impl Fn(&mut fastrand::Rng) -> Vec<Event>) -> Self {
        let seed = setting("CHAOS_SEED", 1) as u64;
        let mut random = fastrand::Rng::with_seed(seed);
        let shuffled = || {
            let mut events = round(&mut random);
            random.shuffle(&mut events);
            events
        };
        let events = std::iter::repeat_with(shuffled).flatten().take(setting("CHAOS_FAULTS", 12)).collect();
        Self { seed, records: setting("CHAOS_RECORDS", 48_000), events }
    }
}

fn setting(name: &str, default: usize) -> usize {
    std::env::var(name).map_or(default, |text| text.parse().unwrap_or_else(|_| panic!("{name} takes a number")))
}

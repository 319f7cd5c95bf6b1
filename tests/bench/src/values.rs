//! What the records of a backlog hold.

use xtask::events::{Events, TYPICAL_BYTES};

#[derive(Clone, Copy)]
pub struct Values {
    /// Stands for the series in the cache: a changed series needs a new name.
    pub name: &'static str,
    /// An endless series, which is the same each time.
    pub make: fn() -> Series,
}

pub type Series = Box<dyn Iterator<Item = Vec<u8>>>;

pub const EVENTS: Values = Values { name: "events", make: || text(Events::of_size(TYPICAL_BYTES)) };
pub const SMALL: Values = Values { name: "100-byte readings", make: || text(small_events()) };
pub const LARGE: Values = Values { name: "4 KiB events", make: || text(Events::of_size(4 << 10)) };
pub const HUGE: Values = Values { name: "1 MiB events", make: || text(Events::of_size(1 << 20)) };
pub const NOT_ASCII: Values =
    Values { name: "events in many scripts", make: || text(Events::of_size(TYPICAL_BYTES).in_words(MANY_SCRIPTS)) };

const MANY_SCRIPTS: &str = "запрос выполнен ошибка 请求 已完成 超时 リクエスト 失敗 요청 طلب अनुरोध größe délai 🙂 🚚";

impl Values {
    pub fn mean_bytes(self) -> f64 {
        const SAMPLE: usize = 20;
        (self.make)().take(SAMPLE).map(|value| value.len()).sum::<usize>() as f64 / SAMPLE as f64
    }
}

impl PartialEq for Values {
    fn eq(&self, other: &Self) -> bool {
        self.name == other.name
    }
}

fn text(values: impl Iterator<Item = String> + 'static) -> Series {
    Box::new(values.map(String::into_bytes))
}

fn small_events() -> impl Iterator<Item = String> {
    let mut random = fastrand::Rng::with_seed(1);
    (1_798_761_600_000u64..).map(move |time| {
        let (sensor, value, trace) = (random.u16(..10_000), random.u16(100..1000), random.u64(..));
        format!(
            r#"{{"time":{time},"sensor":"rack-{sensor:04}","value":{value}.5,"ok":true,"trace_id":"{trace:019x}"}}"#
        )
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn values_are_json_of_the_size_that_their_case_names() {
        for (values, bytes) in [(SMALL, 100), (NOT_ASCII, TYPICAL_BYTES), (LARGE, 4096)] {
            for value in (values.make)().take(100) {
                assert_eq!(value.len(), bytes, "{}", values.name);
                assert!(serde_json::from_slice::<serde_json::Value>(&value).unwrap().is_object());
            }
        }
    }
}

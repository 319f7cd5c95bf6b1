//! Dates and times that travel as integers, under Avro's, Kafka Connect's and Debezium's names.

use serde_json::Value;
use weirgate_crds::spec::Dates;

use super::wire::Fault;
use super::writer::{Unit, Writer};

pub const CONNECT_DECIMAL: &str = "org.apache.kafka.connect.data.Decimal";
/// A struct of `scale` and `value`.
pub const VARIABLE_DECIMAL: &str = "io.debezium.data.VariableScaleDecimal";

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Temporal {
    Date,
    Time(Unit),
    Timestamp(Unit),
    LocalTimestamp(Unit),
}

impl Temporal {
    pub fn named(name: &str) -> Option<Self> {
        let connect = || name.strip_prefix("org.apache.kafka.connect.data.");
        match name.strip_prefix("io.debezium.time.").or_else(connect)? {
            "Date" => Some(Self::Date),
            "Time" => Some(Self::Time(Unit::Millis)),
            "MicroTime" => Some(Self::Time(Unit::Micros)),
            "NanoTime" => Some(Self::Time(Unit::Nanos)),
            "Timestamp" => Some(Self::Timestamp(Unit::Millis)),
            "MicroTimestamp" => Some(Self::Timestamp(Unit::Micros)),
            "NanoTimestamp" => Some(Self::Timestamp(Unit::Nanos)),
            _ => None,
        }
    }

    pub fn of_avro(logical_type: &str) -> Option<Self> {
        match logical_type {
            "date" => Some(Self::Date),
            "time-millis" => Some(Self::Time(Unit::Millis)),
            "time-micros" => Some(Self::Time(Unit::Micros)),
            "timestamp-millis" => Some(Self::Timestamp(Unit::Millis)),
            "timestamp-micros" => Some(Self::Timestamp(Unit::Micros)),
            "timestamp-nanos" => Some(Self::Timestamp(Unit::Nanos)),
            "local-timestamp-millis" => Some(Self::LocalTimestamp(Unit::Millis)),
            "local-timestamp-micros" => Some(Self::LocalTimestamp(Unit::Micros)),
            "local-timestamp-nanos" => Some(Self::LocalTimestamp(Unit::Nanos)),
            _ => None,
        }
    }

    pub fn write(self, number: i64, out: &mut Writer<'_>) -> Result<(), Fault> {
        match self {
            _ if out.dates == Dates::Numbers => out.integer(number),
            Self::Date => out.date(number.try_into().map_err(|_| "a date in it has over 32 bits")?),
            Self::Time(unit) => out.time(number, unit),
            Self::Timestamp(unit) => out.timestamp(unit.split(number), true),
            Self::LocalTimestamp(unit) => out.timestamp(unit.split(number), false),
        }
        Ok(())
    }
}

/// The scale among the parameters of Kafka Connect's decimal.
pub fn connect_scale(parameters: &Value) -> Result<i32, String> {
    parameters["scale"].as_str().and_then(|scale| scale.parse().ok()).ok_or_else(|| "a decimal has no scale".to_owned())
}

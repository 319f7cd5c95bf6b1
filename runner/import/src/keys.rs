//! What becomes of each key. The tables also give `docs/import-keys.md`.

use serde_json::Value;

use crate::draft::Draft;
use crate::settings::{Setting, Settings};

/// Keys, separated by spaces, and their fate. A final `*` stands for any ending.
pub type Table = &'static [(&'static str, Fate)];

#[derive(Clone, Copy)]
pub enum Fate {
    /// Code reads it. The text is for the manual.
    Becomes(#[cfg_attr(not(test), expect(dead_code))] &'static str),
    /// Its text goes in this field.
    Field(&'static str),
    /// Its text goes in this mapping, under librdkafka's name.
    Property(&'static str, &'static str),
    NoEffect(&'static str),
    /// With any value but this, the result behaves differently.
    Only(&'static str, &'static str),
    /// The result behaves differently, so the import fails unless the user accepts that.
    Differs(&'static str),
}

pub const TUNING: Fate = Fate::NoEffect("the runner sizes its own batches, buffers and connections");
pub const RETRIES: Fate = Fate::NoEffect("a fault of a server is retried without limit");
pub const ALWAYS_VERIFIED: &str = "certificates and host names are always verified; set tls.ca";
const UNKNOWN: &str = "this key is unknown, and may change the documents; correct or remove it";

fn fate(table: &[(&str, Fate)], key: &str) -> Option<Fate> {
    let matches = |name: &str| name.strip_suffix('*').map_or(name == key, |start| key.starts_with(start));
    table.iter().find(|(names, _)| names.split(' ').any(matches)).map(|(_, fate)| *fate)
}

impl Draft {
    /// Deals with each unread key that `table` has.
    pub fn apply(&mut self, settings: &Settings, table: &[(&str, Fate)]) {
        for (key, setting) in settings.iter().filter(|(_, setting)| !setting.is_read()) {
            if let Some(fate) = fate(table, key) {
                setting.mark_read();
                self.meet(setting, fate);
            }
        }
    }

    /// The same, and objects to the others.
    pub fn settle(&mut self, settings: &Settings, table: &[(&str, Fate)]) {
        self.apply(settings, table);
        self.apply(settings, &[("*", Fate::Differs(UNKNOWN))]);
    }

    fn meet(&mut self, setting: &Setting, fate: Fate) {
        match fate {
            Fate::Becomes(_) => self.no_effect(setting, "the other settings leave it unused"),
            Fate::NoEffect(why) => self.no_effect(setting, why),
            Fate::Only(usual, _) if setting.text().eq_ignore_ascii_case(usual) => {}
            Fate::Differs(_) | Fate::Field(_) | Fate::Property(..) if setting.text().is_empty() => {}
            Fate::Only(_, why) | Fate::Differs(why) => self.differs(setting, why),
            Fate::Field(field) => {
                let text = self.plain(setting);
                self.set(field, text);
            }
            Fate::Property(mapping, name) => {
                let text = self.plain(setting);
                self.field(mapping)[name] = text.parse::<i32>().map_or(Value::from(text), Value::from);
            }
        }
    }
}

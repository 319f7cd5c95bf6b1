use std::str::FromStr;

use jiff::Timestamp;

use super::FieldPath;

/// Text with placeholders that each record fills in.
#[derive(Clone, Debug)]
pub struct Template(Vec<Piece>);

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Piece {
    Text(String),
    Topic,
    Key,
    /// The record's timestamp, in this `strftime` format.
    Date(String),
    Field(FieldPath),
}

impl Template {
    pub fn pieces(&self) -> &[Piece] {
        &self.0
    }

    /// The whole text, if there is no placeholder in it.
    pub fn as_fixed(&self) -> Option<&str> {
        match self.pieces() {
            [Piece::Text(text)] => Some(text),
            _ => None,
        }
    }

    /// `{topic}`
    pub fn topic() -> Self {
        Self(vec![Piece::Topic])
    }

    /// The text for every record of this topic, if it is the same for all.
    pub fn for_topic(&self, topic: &str) -> Option<String> {
        let fill = |piece: &Piece| match piece {
            Piece::Text(text) => Some(text.clone()),
            Piece::Topic => Some(topic.to_owned()),
            _ => None,
        };
        self.0.iter().map(fill).collect()
    }

    pub fn reads_fields(&self) -> bool {
        self.0.iter().any(|piece| matches!(piece, Piece::Field(_)))
    }

    pub fn reads_date(&self) -> bool {
        self.0.iter().any(|piece| matches!(piece, Piece::Date(_)))
    }

    /// A text that it could give.
    fn sample(&self) -> String {
        let fill = |piece: &Piece| match piece {
            Piece::Text(text) => text.clone(),
            Piece::Date(format) => sample_date(format).unwrap_or_default().to_lowercase(),
            _ => "x".to_owned(),
        };
        self.0.iter().map(fill).collect()
    }
}

impl FromStr for Template {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let mut pieces = Vec::new();
        let mut rest = text;
        while !rest.is_empty() {
            let (piece, after) = if let Some(inside) = rest.strip_prefix('{') {
                let (name, after) = inside.split_once('}').ok_or("a `{` is never closed; add its `}`")?;
                (placeholder(name)?, after)
            } else {
                let (plain, after) = rest.split_at(rest.find('{').unwrap_or(rest.len()));
                if plain.contains('}') || (plain.ends_with('$') && !after.is_empty()) {
                    return Err("write a placeholder as {topic}, with no `$` and one pair of braces".into());
                }
                (Piece::Text(plain.to_owned()), after)
            };
            pieces.push(piece);
            rest = after;
        }
        Ok(Self(pieces))
    }
}

fn placeholder(name: &str) -> Result<Piece, String> {
    match name.split_once(':') {
        None if name == "topic" => Ok(Piece::Topic),
        None if name == "key" => Ok(Piece::Key),
        Some(("field", path)) => path.parse().map(Piece::Field),
        Some(("date", format)) if format.contains('%') && sample_date(format).is_some() => {
            Ok(Piece::Date(format.to_owned()))
        }
        Some(("date", format)) => Err(format!("`{format}` is not a strftime format; for example, {{date:%Y.%m.%d}}")),
        _ => Err(format!("`{{{name}}}` is unknown; use {{topic}}, {{key}}, {{date:%Y.%m.%d}} or {{field:path}}")),
    }
}

fn sample_date(format: &str) -> Option<String> {
    jiff::fmt::strtime::format(format, Timestamp::UNIX_EPOCH).ok()
}

/// A template whose fixed parts can stand in the name of an index.
#[derive(Clone, Debug)]
pub struct IndexTemplate(pub Template);

impl FromStr for IndexTemplate {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let template: Template = text.parse()?;
        match index_name_fault(&template.sample()) {
            Some(fault) => Err(format!("`{text}` cannot name an index: {fault}")),
            None => Ok(Self(template)),
        }
    }
}

/// Why Elasticsearch would refuse `name` for an index, if it would.
pub fn index_name_fault(name: &str) -> Option<&'static str> {
    const FORBIDDEN: [char; 12] = ['\\', '/', '*', '?', '"', '<', '>', '|', ' ', ',', '#', ':'];
    if name.is_empty() || name.len() > 255 {
        Some("a name has 1 to 255 bytes")
    } else if name.starts_with(['-', '_', '+']) || name == "." || name == ".." {
        Some("a name does not start with -, _ or +, and is not . or ..")
    } else if name.contains(|letter: char| FORBIDDEN.contains(&letter) || letter.is_control()) {
        Some("a name holds no space, control character or any of \\ / * ? \" < > | , # :")
    } else if name.contains(char::is_uppercase) {
        Some("a name is in lower case")
    } else {
        None
    }
}

/// A template whose fixed parts can stand in the name of a Solr collection.
#[derive(Clone, Debug)]
pub struct CollectionTemplate(pub Template);

impl FromStr for CollectionTemplate {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let template: Template = text.parse()?;
        match collection_name_fault(&template.sample()) {
            Some(fault) => Err(format!("`{text}` cannot name a collection: {fault}")),
            None => Ok(Self(template)),
        }
    }
}

/// Why Solr would refuse `name` for a collection, if it would.
pub fn collection_name_fault(name: &str) -> Option<&'static str> {
    let is_valid = (1..=255).contains(&name.len())
        && name.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"._-".contains(&byte))
        && !(name.starts_with('-') || name == "." || name == "..");
    (!is_valid)
        .then_some("a name has 1 to 255 letters, digits, dots, _ and -, does not start with -, and is not . or ..")
}

/// A template whose fixed parts can stand in the name of a topic.
#[derive(Clone, Debug)]
pub struct TopicTemplate(pub Template);

impl FromStr for TopicTemplate {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let template: Template = text.parse()?;
        match topic_name_fault(&template.sample()) {
            Some(fault) => Err(format!("`{text}` cannot name a topic: {fault}")),
            None => Ok(Self(template)),
        }
    }
}

/// Why Kafka would refuse writes to a topic of this name, if it would.
pub fn topic_name_fault(name: &str) -> Option<&'static str> {
    const RESERVED: [&str; 6] =
        [".", "..", "__consumer_offsets", "__transaction_state", "__share_group_state", "__cluster_metadata"];
    if !(1..250).contains(&name.len())
        || !name.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"._-".contains(&byte))
    {
        Some("a name has 1 to 249 ASCII letters, digits, dots, hyphens and underscores")
    } else {
        RESERVED.contains(&name).then_some("Kafka keeps that name for itself")
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_template_is_split_into_text_and_placeholders() {
        let template: Template = "logs-{topic}-{date:%Y.%m}{field:a.b}".parse().unwrap();
        let text = |text: &str| Piece::Text(text.into());
        let field = Piece::Field("a.b".parse().unwrap());
        assert_eq!(template.0, [text("logs-"), Piece::Topic, text("-"), Piece::Date("%Y.%m".into()), field]);
    }

    #[test]
    fn a_template_that_can_never_name_an_index_is_refused() {
        for bad in ["Logs", "_logs", "a b", "{date:%H:%M}", "{date:yyyy}", "{tpoic}", "${topic}", "{topic", "a}"] {
            assert!(bad.parse::<IndexTemplate>().is_err(), "{bad}");
        }
    }
}

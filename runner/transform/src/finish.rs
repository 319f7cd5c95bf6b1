//! Makes documents of the drafts that passed the last step.

use std::collections::HashMap;
use std::fmt::Write;

use weirgate_crds::KafkaConnectorSpec;
use weirgate_crds::spec::{Format, IdFrom};
use weirgate_engine::{Body, Envelope, Outputs, Record, RecordError, Setback, Stage};

use crate::draft::{Draft, as_bytes};
use crate::format::Keys;
use crate::id::Ids;
use crate::job::Job;
use crate::tree::NodeId;

pub struct Finisher {
    ids: Ids,
    makes_ids: bool,
    ids_are_keys: bool,
    max_children: Option<usize>,
    passes_tombstones: bool,
    /// A value that no step changed goes out as it came, not as the JSON that steps saw.
    keeps_bytes: bool,
    /// For each id of one record, how many children it has and the envelope of its first document.
    families: HashMap<String, (usize, Envelope)>,
    child_id: String,
    body: Vec<u8>,
}

impl Finisher {
    pub fn new(spec: &KafkaConnectorSpec) -> Self {
        let is_plain = matches!(spec.source.value_format(), Format::Json | Format::String | Format::Bytes);
        Self {
            ids: Ids::new(&spec.id),
            makes_ids: !spec.sink.keeps_bytes(),
            ids_are_keys: spec.id.from == IdFrom::Key,
            max_children: spec.id.max_children.map(|count| count as usize),
            passes_tombstones: spec.deletes_on_tombstone(),
            keeps_bytes: spec.sink.keeps_bytes() && is_plain,
            families: HashMap::new(),
            child_id: String::new(),
            body: Vec::new(),
        }
    }

    pub fn finish(
        &mut self,
        job: &mut Job,
        record: Record<'_>,
        keys: &mut Keys,
        outputs: &mut Outputs,
    ) -> Result<(), Setback> {
        self.families.clear();
        let counts_children = job.drafts.len() > 1 || self.max_children.is_some();
        while let Some(mut draft) = job.drafts.pop_front() {
            if self.passes_tombstones || !draft.is_tombstone() {
                self.push(&mut draft, counts_children, record, keys, outputs)?;
            }
            job.recycle(draft);
        }
        self.max_children.map_or(Ok(()), |most| self.delete_former_children(most, outputs))
    }

    fn push(
        &mut self,
        draft: &mut Draft,
        counts_children: bool,
        record: Record<'_>,
        keys: &mut Keys,
        outputs: &mut Outputs,
    ) -> Result<(), Setback> {
        let is_delete = draft.is_delete || draft.is_tombstone();
        let Draft { tree, envelope, .. } = draft;
        let key = tree.is_changed(NodeId::KEY).then(|| tree.span(NodeId::KEY)).transpose()?;
        envelope.key = key.map(|key| as_bytes(tree.text(key)));
        let field = match self.ids.field_keys() {
            [] => None,
            path => tree.find(NodeId::VALUE, path)?.map(|node| tree.span(node)).transpose()?,
        };
        let mut id = match key.filter(|_| self.ids_are_keys) {
            _ if !self.makes_ids => None,
            Some(key) => Some(self.ids.of_new_key(tree.text(key))?),
            None => self.ids.make(record, field.map(|field| tree.text(field)), keys)?,
        };
        if let Some(parent) = id.filter(|_| counts_children) {
            match self.families.get_mut(parent) {
                Some((children, _)) => {
                    *children += 1;
                    id = Some(child_id(parent, *children, &mut self.child_id));
                }
                None => _ = self.families.insert(parent.to_owned(), (0, envelope.clone())),
            }
        }
        let body = if is_delete {
            Body::Delete
        } else if self.keeps_bytes && !tree.is_changed(NodeId::VALUE) {
            Body::Original
        } else {
            self.body.clear();
            tree.write(NodeId::VALUE, &mut self.body);
            if record.value() == Some(&self.body) { Body::Original } else { Body::Json(&self.body) }
        };
        outputs.push(id, body);
        if *envelope != Envelope::default() {
            outputs.wrap(std::mem::take(envelope));
        }
        Ok(())
    }

    /// An earlier record of the id may have had more children than this one.
    fn delete_former_children(&mut self, most: usize, outputs: &mut Outputs) -> Result<(), Setback> {
        for (parent, (children, envelope)) in self.families.drain() {
            if children > most {
                let summary = format!("it has {children} children, and id.maxChildren is {most}; raise that");
                return Err(RecordError::new(Stage::Id, summary).into());
            }
            for number in children + 1..=most {
                outputs.push(Some(child_id(&parent, number, &mut self.child_id)), Body::Delete);
                if envelope != Envelope::default() {
                    outputs.wrap(envelope.clone());
                }
            }
        }
        Ok(())
    }
}

fn child_id<'a>(parent: &str, number: usize, text: &'a mut String) -> &'a str {
    text.clear();
    write!(text, "{parent}#{number}").expect("a String takes any write");
    text
}

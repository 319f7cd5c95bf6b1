//! Finds out whether a filter needs only some of a record's fields.
//!
//! Most do, as `.total = .price * .quantity`. Only those fields are then parsed, and the others go
//! round the filter as text. Anything that is not recognised here gets the whole record.

use jaq_core::load::lex::StrPart;
use jaq_core::load::parse::{BinaryOp, Pattern, Term};
use jaq_core::path::{Part, Path};

pub struct Focus {
    /// The fields at the top that the filter reads or writes.
    pub names: Vec<String>,
    /// Each output is the record, changed only in those. Otherwise the other fields play no part.
    pub edits: bool,
}

/// What a term gives when its input is the record.
#[derive(Clone, Copy, PartialEq)]
enum Gives {
    Record,
    /// Values that depend only on the named fields.
    Other,
    Nothing,
}

type Node<'a> = Term<&'a str>;

impl Focus {
    pub fn of(code: &str) -> Option<Self> {
        let mut focus = Self { names: Vec::new(), edits: false };
        focus.edits = focus.gives(&jaq_core::load::parse(code, |parser| parser.term())?)? == Gives::Record;
        Some(focus)
    }

    fn gives(&mut self, term: &Node<'_>) -> Option<Gives> {
        match term {
            Term::Id => Some(Gives::Record),
            Term::BinOp(left, operator, right) => self.operation(left, operator, right),
            Term::IfThenElse(branches, otherwise) => {
                let last = otherwise.as_ref().map_or(Some(Gives::Record), |term| self.gives(term))?;
                branches
                    .iter()
                    .try_fold(last, |so_far, (test, then)| self.reads(test).and(either(so_far, self.gives(then)?)))
            }
            Term::Call(name, arguments) => match (*name, &arguments[..]) {
                ("select", [test]) => self.reads(test).map(|()| Gives::Record),
                ("del", [paths]) => self.paths(paths).map(|()| Gives::Record),
                ("empty", []) => Some(Gives::Nothing),
                ("null" | "true" | "false" | "now", []) => Some(Gives::Other),
                _ => None,
            },
            _ => self.value(term).map(|()| Gives::Other),
        }
    }

    fn operation(&mut self, left: &Node<'_>, operator: &BinaryOp<&str>, right: &Node<'_>) -> Option<Gives> {
        match operator {
            BinaryOp::Pipe(None) => match self.gives(left)? {
                Gives::Record => self.gives(right),
                other => Some(other),
            },
            BinaryOp::Pipe(Some(Pattern::Var(_))) => self.reads(left).and(self.gives(right)),
            BinaryOp::Pipe(Some(_)) => None,
            BinaryOp::Comma => either(self.gives(left)?, self.gives(right)?),
            // The right side sees only what the path leads to.
            BinaryOp::Update => self.paths(left).map(|()| Gives::Record),
            BinaryOp::Assign | BinaryOp::UpdateMath(_) | BinaryOp::UpdateAlt => {
                self.paths(left).and(self.reads(right)).map(|()| Gives::Record)
            }
            BinaryOp::Alt | BinaryOp::Or | BinaryOp::And | BinaryOp::Math(_) | BinaryOp::Cmp(_) => {
                self.reads(left).and(self.reads(right)).map(|()| Gives::Other)
            }
        }
    }

    fn value(&mut self, term: &Node<'_>) -> Option<()> {
        match term {
            Term::Num(_) | Term::Var(_) | Term::Arr(None) => Some(()),
            Term::Neg(inner) | Term::Arr(Some(inner)) => self.reads(inner),
            Term::Str(None, parts) => parts
                .iter()
                .try_for_each(|part| if let StrPart::Term(inner) = part { self.reads(inner) } else { Some(()) }),
            Term::Obj(members) => members.iter().try_for_each(|member| match member {
                (name, Some(value)) => self.reads(name).and(self.reads(value)),
                (Term::Var(_), None) => Some(()),
                (name, None) => self.name(name),
            }),
            Term::Path(start, _) if matches!(**start, Term::Id) => self.paths(term),
            Term::Path(start, path) => self.reads(start).and(self.indices(path)),
            _ => None,
        }
    }

    /// Succeeds if the record as a whole never comes out of `term`.
    fn reads(&mut self, term: &Node<'_>) -> Option<()> {
        (self.gives(term)? != Gives::Record).then_some(())
    }

    /// Succeeds for paths that start with a field's name.
    fn paths(&mut self, term: &Node<'_>) -> Option<()> {
        match term {
            Term::BinOp(left, BinaryOp::Comma, right) => self.paths(left).and(self.paths(right)),
            Term::Path(start, path) => match (&**start, path.0.first()?) {
                (Term::Id, (Part::Index(name), _)) => self.name(name).and(self.indices(path)),
                _ => None,
            },
            _ => None,
        }
    }

    fn indices(&mut self, path: &Path<Node<'_>>) -> Option<()> {
        path.0.iter().try_for_each(|(part, _)| match part {
            Part::Index(index) => self.reads(index),
            Part::Range(from, to) => from.iter().chain(to).try_for_each(|bound| self.reads(bound)),
        })
    }

    fn name(&mut self, term: &Node<'_>) -> Option<()> {
        let Term::Str(None, parts) = term else { return None };
        let [StrPart::Str(name)] = parts[..] else { return None };
        if !self.names.iter().any(|known| known == name) {
            self.names.push(name.to_owned());
        }
        Some(())
    }
}

fn either(one: Gives, other: Gives) -> Option<Gives> {
    match (one, other) {
        (Gives::Nothing, only) | (only, Gives::Nothing) => Some(only),
        _ => (one == other).then_some(one),
    }
}

//! Assignments and deletes as jq has them.
//!
//! jaq's own fail below a missing field, as in `.a.b = 1`, and give a missing field a null where
//! nothing is assigned, as in `.a[]? |= f`. So each assignment becomes a call of a function here.

use std::cell::Cell;
use std::collections::BTreeMap;

use jaq_core::data::JustLut;
use jaq_core::load::lex::StrPart;
use jaq_core::load::parse::{BinaryOp, Pattern, Term};
use jaq_core::native::{self, Fun};
use jaq_core::path::{Opt, Part};
use jaq_core::{Bind, ValT, ValX, ValXs};
use jaq_json::{Map, Rc, Val};

type Node<'a> = Term<&'a str>;

/// No filter can spell it.
const OPERAND: &str = "$!operand";

pub fn rewrite(term: &mut Node<'_>) {
    parts(term).into_iter().for_each(rewrite);
    let Term::BinOp(places, operator, right) = term else { return };
    let operand = || Term::Var(OPERAND);
    let with_operand = |operator| Term::BinOp(Term::Id.into(), operator, operand().into());
    let change = match operator {
        BinaryOp::Update => None,
        BinaryOp::Assign => Some(operand()),
        BinaryOp::UpdateMath(math) => Some(with_operand(BinaryOp::Math(*math))),
        BinaryOp::UpdateAlt => Some(with_operand(BinaryOp::Alt)),
        _ => return,
    };
    // These exist already, and jaq changes the inner values of `..` before the outer ones.
    if matches!(**places, Term::Recurse) || ends_in_slice(places) {
        return;
    }
    let name = only_name(places).filter(|_| matches!(operator, BinaryOp::Assign)).cloned();
    let (places, right) = (std::mem::take(&mut **places), std::mem::take(&mut **right));
    *term = match (name, change) {
        // The most common by far, so it does without a list of paths.
        (Some(name), _) => Term::Call("_set", vec![right, name]),
        (None, None) => Term::Call("_update", vec![places, right]),
        (None, Some(change)) => {
            let update = Term::Call("_update", vec![places, change]);
            Term::BinOp(right.into(), BinaryOp::Pipe(Some(Pattern::Var(OPERAND))), update.into())
        }
    };
}

fn parts<'a, 'b>(term: &'a mut Node<'b>) -> Vec<&'a mut Node<'b>> {
    match term {
        Term::Id | Term::Recurse | Term::Num(_) | Term::Break(_) | Term::Var(_) | Term::Arr(None) => Vec::new(),
        Term::Arr(Some(inner)) | Term::Neg(inner) | Term::Label(_, inner) => vec![&mut **inner],
        Term::BinOp(left, _, right) => vec![&mut **left, &mut **right],
        Term::Str(_, pieces) => {
            pieces.iter_mut().filter_map(|it| if let StrPart::Term(inner) = it { Some(inner) } else { None }).collect()
        }
        Term::Obj(members) => members.iter_mut().flat_map(|(name, value)| value.iter_mut().chain([name])).collect(),
        Term::Fold(_, items, _, arguments) => arguments.iter_mut().chain([&mut **items]).collect(),
        Term::TryCatch(body, handler) => handler.as_deref_mut().into_iter().chain([&mut **body]).collect(),
        Term::IfThenElse(branches, otherwise) => {
            branches.iter_mut().flat_map(|(test, then)| [test, then]).chain(otherwise.as_deref_mut()).collect()
        }
        Term::Def(definitions, body) => definitions.iter_mut().map(|it| &mut it.body).chain([&mut **body]).collect(),
        Term::Call(_, arguments) => arguments.iter_mut().collect(),
        Term::Path(start, path) => {
            let indices = path.0.iter_mut().flat_map(|(part, _)| match part {
                Part::Index(index) => [Some(index), None],
                Part::Range(from, to) => [from.as_mut(), to.as_mut()],
            });
            indices.flatten().chain([&mut **start]).collect()
        }
    }
}

fn ends_in_slice(places: &Node<'_>) -> bool {
    let Term::Path(_, path) = places else { return false };
    matches!(path.0.last(), Some((Part::Range(from, to), _)) if from.is_some() || to.is_some())
}

/// The name in `.name`.
fn only_name<'a, 'b>(places: &'a Node<'b>) -> Option<&'a Node<'b>> {
    let Term::Path(start, path) = places else { return None };
    let (Term::Id, [(Part::Index(name @ Term::Str(None, pieces)), Opt::Essential)]) = (&**start, &path.0[..]) else {
        return None;
    };
    matches!(pieces[..], [StrPart::Str(_)]).then_some(name)
}

pub fn functions() -> [Fun<JustLut<Val>>; 3] {
    [
        native::run::<JustLut<Val>>(("_set", native::v(2), |(mut context, value)| {
            let (name, new) = (context.pop_var(), context.pop_var());
            Box::new(std::iter::once(change_at(value, &[name], &|_| Ok(new.clone()))))
        })),
        native::run::<JustLut<Val>>(("_change", [Bind::Var(()), Bind::Fun(())].into(), |(mut context, value)| {
            let ((change, scope), paths) = (context.pop_fun(), context.pop_var());
            Box::new(std::iter::once(change_each(value, &paths, &|old| change.run((scope.clone(), old)))))
        })),
        native::run::<JustLut<Val>>(("_without", native::v(1), |arguments| {
            native::unary(arguments, |value, paths| Ok(without_paths(value, items(&paths).iter().map(items).collect())))
        })),
    ]
}

/// Where `change` gives nothing, the value is removed: at the end, so that positions in lists hold.
fn change_each<'a>(mut value: Val, paths: &Val, change: &dyn Fn(Val) -> ValXs<'a, Val>) -> ValX<'a, Val> {
    let mut removed = Vec::new();
    for path in items(paths).iter().map(items) {
        let is_removed = Cell::new(false);
        let first = |old| {
            let new = change(old).next();
            is_removed.set(new.is_none());
            new.unwrap_or(Ok(Val::Null))
        };
        let is_missing = matches!(path.iter().try_fold(value.clone(), Val::index)?, Val::Null);
        if is_missing {
            let new = first(Val::Null)?;
            if !is_removed.get() {
                value = change_at(value, path, &|_| Ok(new.clone()))?;
            }
        } else {
            value = change_at(value, path, &first)?;
        }
        removed.extend(is_removed.get().then_some(path));
    }
    Ok(if removed.is_empty() { value } else { without_paths(value, removed) })
}

/// Makes the objects and lists on the way.
fn change_at<'a>(value: Val, path: &[Val], change: &dyn Fn(Val) -> ValX<'a, Val>) -> ValX<'a, Val> {
    let Some((key, rest)) = path.split_first() else { return change(value) };
    let mut holder = match (value, key) {
        (Val::Null, Val::TStr(_)) => Val::obj(Map::default()),
        (Val::Null, _) => Val::Arr(Rc::default()),
        (value, _) => value,
    };
    if let Val::Arr(items) = &mut holder
        && let Some(position) = jaq_std::ValT::as_isize(key).and_then(|at| usize::try_from(at).ok())
        && position >= items.len()
    {
        Rc::make_mut(items).resize(position + 1, Val::Null);
    }
    holder.map_index(key, Opt::Essential, |child| std::iter::once(change_at(child, rest, change)))
}

fn items(list: &Val) -> &[Val] {
    if let Val::Arr(items) = list { items } else { &[] }
}

fn without_paths(mut value: Val, paths: Vec<&[Val]>) -> Val {
    let length = if let Val::Arr(items) = &value { Some(items.len() as isize) } else { None };
    let mut below: BTreeMap<Val, Vec<&[Val]>> = BTreeMap::new();
    for path in paths {
        let Some((key, rest)) = path.split_first() else { return Val::Null };
        match length {
            Some(length) => positions(key, length).for_each(|at| below.entry(at.into()).or_default().push(rest)),
            None => below.entry(key.clone()).or_default().push(rest),
        }
    }
    let mut stays = |key: &Val, child: &mut Val| match below.remove(key) {
        Some(paths) if paths.iter().any(|path| path.is_empty()) => false,
        Some(paths) => {
            *child = without_paths(std::mem::take(child), paths);
            true
        }
        None => true,
    };
    match &mut value {
        Val::Obj(members) => Rc::make_mut(members).retain(stays),
        Val::Arr(items) => {
            let mut positions = 0_isize..;
            Rc::make_mut(items).retain_mut(|item| positions.next().is_some_and(|at| stays(&at.into(), item)));
        }
        _ => {}
    }
    value
}

/// Those that an index or a slice names in a list.
fn positions(key: &Val, length: isize) -> std::ops::Range<isize> {
    let position = |index: &Val| jaq_std::ValT::as_isize(index).map(|at| if at < 0 { at + length } else { at });
    let (start, end) = match key {
        Val::Obj(slice) => {
            let bound = |name: &'static str| slice.get(&Val::utf8_str(name)).and_then(position);
            (bound("start").unwrap_or(0), bound("end").unwrap_or(length))
        }
        index => position(index).map_or((0, 0), |at| (at, at.saturating_add(1))),
    };
    start.max(0)..end.min(length)
}

//! Compiles and runs a filter with jaq.

use bytes::Bytes;
use jaq_core::compile::Undefined;
use jaq_core::data::JustLut;
use jaq_core::load::parse::Def;
use jaq_core::load::{self, Arena, File, Loader};
use jaq_core::{Compiler, Ctx, Vars};
use jaq_json::Val;
use weirgate_crds::spec::JqFilter;
use weirgate_engine::RecordError;

use super::focus::Focus;
use super::values::Values;
use super::{assign, frame};
use crate::steps::fault;
use crate::tree::{MOST_GROWTH, too_large};

/// They would show the pod's secrets, end the process or log records.
const WITHHELD: [&str; 7] = ["env", "halt", "halt_error", "debug", "debug_empty", "stderr", "stderr_empty"];

const DEFINITIONS: &str = include_str!("definitions.jq");
/// The name under which the filter is defined.
const FILTER: &str = "_filter";

/// What the runner needs for an output besides its text.
const OUTPUT_OVERHEAD: usize = 256;
const MOST_DETAIL_BYTES: usize = 400;
const NO_MODULES: &str = "a filter cannot import modules; define its functions in it";

pub struct Filter {
    compiled: jaq_core::Filter<JustLut<Val>>,
    focus: Option<Focus>,
}

/// Compiles it on a stack that the longest filter cannot overflow. Only what is used takes memory.
pub fn check(spec: &JqFilter) -> Result<(), String> {
    std::thread::scope(|scope| {
        let compiling =
            std::thread::Builder::new().stack_size(256 << 20).spawn_scoped(scope, || Filter::compile(spec).map(drop));
        compiling.map_err(|error| error.to_string())?.join().unwrap_or_else(|_| Err("jaq cannot compile it".into()))
    })
}

impl Filter {
    pub fn compile(spec: &JqFilter) -> Result<Self, String> {
        let code = spec.0.as_str();
        let arena = Arena::default();
        let load_with = |definitions: Vec<_>, main| {
            Loader::new(definitions)
                .load(&arena, File { code: main, path: () })
                .map_err(|errors| errors.first().map(|(_, error)| describe_syntax(code, error)).unwrap_or_default())
        };
        // Only the loader tells where a syntax error is, and only as a definition does it take a changed term.
        load_with(Vec::new(), code)?;
        let mut body = load::parse(code, |parser| parser.term()).ok_or(NO_MODULES)?;
        assign::rewrite(&mut body);
        let ours = load::parse(DEFINITIONS, |parser| parser.defs()).into_iter().flatten();
        let definitions = jaq_core::defs().chain(jaq_std::defs()).chain(jaq_json::defs()).chain(ours);
        let mut definitions: Vec<Def<&str>> = definitions.filter(|it| !WITHHELD.contains(&it.name)).collect();
        definitions.push(Def { name: FILTER, args: Vec::new(), body });
        let modules = load_with(definitions, FILTER)?;
        let functions = jaq_core::funs().chain(jaq_std::funs()).chain(jaq_json::funs()).chain(assign::functions());
        let variables: Vec<_> = spec.variables().iter().map(ToString::to_string).collect();
        let compiled = Compiler::default()
            .with_funs(functions.filter(|(name, ..)| !WITHHELD.contains(name)))
            .with_global_vars(variables.iter().map(String::as_str))
            .compile(modules);
        compiled.map(|compiled| Self { compiled, focus: Focus::of(code) }).map_err(|errors| {
            let mut undefined = errors.iter().flat_map(|(_, undefined)| undefined);
            undefined.next().map(|(name, kind)| describe_undefined(code, name, kind)).unwrap_or_default()
        })
    }

    /// Appends a frame for each output. `value` and `variables` are valid JSON within `request`.
    pub fn run<'a>(
        &self,
        request: &Bytes,
        value: &[u8],
        variables: impl Iterator<Item = &'a [u8]>,
        out: &mut Vec<u8>,
    ) -> Result<(), RecordError> {
        let mut values = Values::new(request);
        let variables = Vars::new(variables.map(|json| values.read(json)));
        let mut room = out.len() + value.len() + MOST_GROWTH;
        let (input, members) =
            match self.focus.as_ref().and_then(|focus| Some((focus, values.read_some(value, &focus.names)?))) {
                Some((focus, (some, members))) => (some, focus.edits.then_some(members)),
                None => (values.read(value), None),
            };
        for output in self.compiled.id.run((Ctx::<JustLut<Val>>::new(&self.compiled.lut, variables), input)) {
            let output = output.map_err(|exception| describe_failure(exception.get_err().ok()))?;
            room = room.saturating_sub(OUTPUT_OVERHEAD);
            frame::push_with(out, |out| match (&members, &output) {
                (Some(members), Val::Obj(edited)) => values.write_edited(members, edited, out, room),
                _ => values.write(&output, out, room),
            })?;
            if out.len() > room {
                return Err(too_large());
            }
        }
        Ok(())
    }
}

/// jaq's words quote the record, so they go only to the dead letter.
fn describe_failure(error: Option<jaq_json::Error>) -> RecordError {
    let mut detail = error.map(|error| error.to_string()).unwrap_or_default();
    detail.truncate(detail.floor_char_boundary(MOST_DETAIL_BYTES));
    let causes = [
        (
            "cannot calculate",
            "the filter calculates with a value of the wrong type, such as the null of a missing field",
        ),
        ("cannot index", "the filter looks into a value of the wrong type"),
        ("cannot use", "the filter meets a value of the wrong type, such as the null of a missing field"),
    ];
    let cause = causes.iter().find(|(start, _)| detail.starts_with(start)).map_or("the filter fails", |it| it.1);
    RecordError { detail: Some(detail), ..fault(format!("{cause}; `weirgate try` shows jq's own message")) }
}

fn describe_syntax(code: &str, error: &load::Error<&str>) -> String {
    let expected = match error {
        load::Error::Io(_) => None,
        load::Error::Lex(errors) => errors.first().map(|(expected, found)| (expected.as_str(), *found)),
        load::Error::Parse(errors) => errors.first().map(|(expected, found)| (expected.as_str(), *found)),
    };
    expected.map_or(NO_MODULES.to_owned(), |(expected, found)| format!("expected {expected} {}", position(code, found)))
}

fn describe_undefined(code: &str, name: &str, kind: &Undefined) -> String {
    let at = position(code, name);
    match kind {
        _ if WITHHELD.contains(&name) || name == "$ENV" => format!("`{name}` {at} is not available in a step"),
        Undefined::Var => {
            format!("`{name}` {at} is unknown; there are $key, $headers, $topic, $partition, $offset and $timestamp")
        }
        Undefined::Filter(arguments) => format!("jaq has no function `{name}/{arguments}`, {at}"),
        other => format!("the {} `{name}` {at} is not defined", other.as_str()),
    }
}

/// Where `part`, a slice of `code`, begins.
fn position(code: &str, part: &str) -> String {
    let offset = part.as_ptr().addr().checked_sub(code.as_ptr().addr()).filter(|offset| *offset < code.len());
    let Some(before) = offset.and_then(|offset| code.get(..offset)) else { return "at the end of the filter".into() };
    let column = before.chars().rev().take_while(|letter| *letter != '\n').count() + 1;
    format!("at line {} column {column} of the filter", before.matches('\n').count() + 1)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn outputs(filter: &Filter, value: &'static str) -> Option<Vec<serde_json::Value>> {
        let (request, mut out) = (Bytes::from(value), Vec::new());
        filter.run(&request, &request, std::iter::empty(), &mut out).ok()?;
        Some(frame::each(&out).map(|json| serde_json::from_slice(json).unwrap()).collect())
    }

    #[test]
    fn filters_give_what_jq_gives() {
        const VALUE: &str = r#"{"k":"x","n":[1,2,3],"z":null}"#;
        for (code, expected) in [
            (".a.b = 1 | .a", r#"{"b":1}"#),
            (".z.b += 1 | .z.c //= 2 | .z.d.e |= 3 | .z", r#"{"b":1,"c":2,"d":{"e":3}}"#),
            (".a[.k][1] = .k | .a", r#"{"x":[null,"x"]}"#),
            (".a |= (.b = 1) | .a", r#"{"b":1}"#),
            (r#"setpath(["a", 0]; 1) | .a"#, "[1]"),
            ("reduce .n[] as $n (null; .sum += $n)", r#"{"sum":6}"#),
            ("def put: .a.b = 1; [{c: (null | put)}]", r#"[{"c":{"a":{"b":1}}}]"#),
            ("[(.a = (1, 2), .a.b = (3, 4)) | .a]", r#"[1,2,{"b":3},{"b":4}]"#),
            (".a[]?.b |= 1 | (.c.d | strings) |= 1 | .e.f |= empty", VALUE),
            (".n[] |= select(. == 3) | .n", "[3]"),
            (".k |= empty | keys_unsorted", r#"["n","z"]"#),
            (".n[1:] = [9] | .n[-1] *= 2 | .n[1:][] += 1 | .n", "[1,19]"),
            ("(.. | numbers) += 1 | .n", "[2,3,4]"),
            (r#"try (.k.b = 1) catch "refused""#, r#""refused""#),
            (r#"[.k, .z, 1, false] | join("-")"#, r#""x--1-false""#),
            (r#"[{Key: "a", Value: 1}, {name: "b", value: false}] | from_entries"#, r#"{"a":1,"b":false}"#),
            (r#"[(.k | IN("x", "y")), IN(.n[]; 4, 5), (.n | INDEX(. % 2))]"#, r#"[true,false,{"1":3,"0":2}]"#),
            ("{a: {b: 1}} | [leaf_paths]", r#"[["a","b"]]"#),
        ] {
            let filter = Filter::compile(&JqFilter(code.to_owned())).unwrap();
            assert_eq!(outputs(&filter, VALUE), Some(vec![serde_json::from_str(expected).unwrap()]), "{code}");
        }
    }

    fn random_filter(random: &mut fastrand::Rng, depth: u8) -> String {
        const LEAVES: [&str; 14] = [
            ".",
            ".a",
            ".b",
            ".c.d",
            ".e[]",
            ".new",
            "1",
            "\"a\"",
            "empty",
            "length",
            "{a}",
            ".[]",
            "del(.a, .c.d)",
            ".b",
        ];
        const FORMS: [&str; 14] = [
            "_ | _",
            "_ | _",
            "_, _",
            ".a = _",
            ".new = _",
            ".c.d |= _",
            "_ + _",
            "_ // _",
            "select(_)",
            "[_]",
            "{x: _}",
            "if _ then _ end",
            ".c[_]",
            "_ as $v | .b = $v",
        ];
        if depth == 0 {
            return LEAVES[random.usize(..LEAVES.len())].to_owned();
        }
        let mut parts = FORMS[random.usize(..FORMS.len())].split('_');
        let first = parts.next().unwrap().to_owned();
        parts.fold(first, |text, part| {
            let depth = random.u8(..depth);
            format!("{text}({}){part}", random_filter(random, depth))
        })
    }

    #[test]
    fn a_filter_gives_the_same_whether_it_gets_some_fields_or_all() {
        let mut random = fastrand::Rng::with_seed(13);
        let mut focused = 0;
        for _ in 0..300 {
            let code = random_filter(&mut random, 3);
            let filter = Filter::compile(&JqFilter(code.clone())).unwrap();
            focused += usize::from(filter.focus.is_some());
            let values = [
                r#"{ "z":0, "a" : 1,"y":[],"b":"d","c":{"d":2},"e":[3,4],"x":5 }"#,
                r#"{"a":1,"\u0061":2}"#,
                "{}",
                "null",
            ];
            let found = values.map(|value| outputs(&filter, value));
            let whole = Filter { focus: None, ..filter };
            assert_eq!(found, values.map(|value| outputs(&whole, value)), "{code}");
        }
        assert!(focused > 100);
    }
}

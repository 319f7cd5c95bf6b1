//! What is wrong with a `fetch` or a `parse` step.

use super::Spec;
use super::credential::{PAIRED_KEY, has_whole_key};
use super::http::fault_of;
use super::steps::{Verdict, ensure};
use crate::spec::{Action, Format};
use crate::syntax::Place;

pub fn check(spec: &Spec, position: usize) -> Verdict {
    let (earlier, step, next) = (&spec.steps[..position], &spec.steps[position], spec.steps.get(position + 1));
    match &step.action {
        Action::Fetch(fetch) => {
            ensure(fetch.base_path.is_some() != fetch.s3.is_some(), "set exactly one of basePath and s3")?;
            let path = fetch.base_path.as_ref().map(|path| path.to_string_lossy());
            ensure(
                path.is_none_or(|path| !path.is_empty() && !path.contains("://") && !path.contains('\0')),
                "basePath is a folder; for a bucket, use s3",
            )?;
            if let Some(s3) = &fetch.s3 {
                ensure(s3.url.0.len() == 1, "s3.url: give one URL")?;
                ensure(s3.auth.iter().all(|auth| has_whole_key(&auth.aws)), &format!("s3.auth.aws: {PAIRED_KEY}"))?;
                fault_of(&s3.server(), "s3").map_or(Ok(()), Err)?;
            }
            ensure(next.is_some_and(|next| matches!(next.action, Action::Parse(_))), "follow it with a parse step")?;
            ensure(step.when.is_none(), "put when on the parse step, where it holds for both")
        }
        Action::Parse(parse) => {
            ensure(!earlier.iter().any(|step| matches!(step.action, Action::Parse(_))), "use one parse step at most")?;
            ensure(
                parse.max_memory.as_ref().is_none_or(|memory| memory.0 >= 8 << 20),
                "a worker needs a maxMemory of 8Mi or more",
            )?;
            parse.tika.as_ref().and_then(|server| fault_of(server, "tika")).map_or(Ok(()), Err)?;
            let changes_value =
                earlier.iter().flat_map(|step| step.reach().writes).any(|place| matches!(place, Place::Value(_)));
            ensure(
                spec.fetch().is_some()
                    || matches!(spec.source.value_format(), Format::Bytes | Format::String) && !changes_value,
                "without a fetch step it reads the record's value as it came; set valueFormat: bytes, and change the value only after it",
            )
        }
        _ => Ok(()),
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn steps_that_could_not_do_what_they_say_are_refused() {
        let (fetch, parse) = (json!({"fetch": {"basePath": "/in"}}), json!({"parse": {}}));
        let half_a_key = json!({"url": "http://s3/b", "auth": {"aws": {"region": "r", "accessKeyId": {"env": "ID"}}}});
        for (steps, advice) in [
            (json!([{"fetch": {}}, parse]), "exactly one of basePath and s3"),
            (json!([{"fetch": {"basePath": "s3://bucket"}}, parse]), "use s3"),
            (json!([{"fetch": {"s3": half_a_key}}, parse]), "secretAccessKey"),
            (json!([fetch]), "follow it with a parse step"),
            (json!([{"fetch": {"basePath": "/in"}, "when": {"tombstone": true}}, parse]), "put when on the parse step"),
            (json!([fetch, parse, parse]), "one parse step at most"),
            (json!([fetch, {"parse": {"tika": {"url": "http://tika", "tls": {}}}}]), "tika.url: tls is set"),
            (json!([parse]), "valueFormat: bytes"),
        ] {
            let spec = json!({"source": {"kafka": {"topics": ["t"]}}, "steps": steps, "sink": {"file": {"path": "-"}}});
            let spec: Spec = serde_json::from_value(spec).unwrap();
            let fault = (0..spec.steps.len()).try_for_each(|position| check(&spec, position)).unwrap_err();
            assert!(fault.contains(advice), "{fault}");
        }
    }
}

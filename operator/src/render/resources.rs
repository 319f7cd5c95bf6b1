//! A connector's requests and limits, laid over the operator's defaults.

use k8s_openapi::apimachinery::pkg::util::intstr::IntOrString;
use weirgate_crds::KafkaConnectorSpec;
use weirgate_crds::spec::{Parse, Resources};

/// The workers of a `parse` step need more memory than a runner's default limit.
pub fn defaults_for(spec: &KafkaConnectorSpec, usual: &Resources) -> Resources {
    let mut defaults = usual.clone();
    if let Some(needed) = spec.parse().map(Parse::default_memory_limit)
        && usual.limits.get("memory").and_then(amount).is_none_or(|usual| usual < needed.0 as f64)
    {
        defaults.limits.insert("memory".to_owned(), IntOrString::String(needed.to_string()));
    }
    defaults
}

/// A default gives way wherever it would put a request above its limit.
pub fn with_defaults(asked: Option<&Resources>, defaults: &Resources) -> Resources {
    let asked = asked.cloned().unwrap_or_default();
    let mut merged = defaults.clone();
    merged.requests.extend(asked.requests.clone());
    merged.limits.extend(asked.limits.clone());
    for (name, limit) in &mut merged.limits {
        let Some(request) = merged.requests.get_mut(name) else { continue };
        if amount(request).zip(amount(limit)).is_some_and(|(request, limit)| request > limit) {
            if !asked.requests.contains_key(name) {
                *request = limit.clone();
            } else if !asked.limits.contains_key(name) {
                *limit = request.clone();
            }
        }
    }
    merged
}

fn amount(quantity: &IntOrString) -> Option<f64> {
    let text = match quantity {
        IntOrString::Int(number) => return Some(f64::from(*number)),
        IntOrString::String(text) => text,
    };
    let number = text.trim_end_matches(char::is_alphabetic);
    let power = |units: [&str; 4]| units.iter().position(|unit| *unit == &text[number.len()..]).map(|at| at as i32 + 1);
    let unit = match &text[number.len()..] {
        "" => 1.0,
        "m" => 0.001,
        _ => power(["Ki", "Mi", "Gi", "Ti"])
            .map(|power| 1024f64.powi(power))
            .or(power(["k", "M", "G", "T"]).map(|power| 1000f64.powi(power)))?,
    };
    Some(number.parse::<f64>().ok()? * unit)
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn no_default_contradicts_what_was_asked_for() {
        let defaults = crate::fixtures::settings(&[]).runner_resources;
        for (asked, request, limit) in [
            (json!({"limits": {"memory": "256Mi"}}), "64Mi", "256Mi"),
            (json!({"limits": {"memory": "48M"}}), "48M", "48M"),
            (json!({"requests": {"memory": "32Mi"}}), "32Mi", "128Mi"),
            (json!({"requests": {"memory": "0.5Gi"}}), "0.5Gi", "0.5Gi"),
        ] {
            let merged = with_defaults(Some(&serde_json::from_value(asked).unwrap()), &defaults);
            assert_eq!(
                json!(merged),
                json!({"requests": {"cpu": "10m", "memory": request}, "limits": {"memory": limit}})
            );
        }
    }
}

use super::credential::{PAIRED_CERTIFICATE, PAIRED_KEY, has_whole_identity, has_whole_key};
use super::{Rule, Spec, rule, rule_beyond_cel};
use crate::spec::{ALLOWED_PROPERTIES, KafkaCluster, Mechanism};

pub(super) fn rules() -> Vec<Rule> {
    let mut rules = vec![rule(
        "kafka",
        "source.kafka needs a cluster; set kafka.bootstrapServers",
        "has(self.kafka) || !has(self.source.kafka)",
        |spec| spec.kafka.is_some() || spec.source.kafka().is_none(),
    )];
    rules.extend(cluster_rules("kafka", "!has(self.kafka)", |spec| spec.kafka.as_ref()));
    rules.extend(cluster_rules(
        "sink.kafka.cluster",
        "!has(self.sink.kafka) || !has(self.sink.kafka.cluster)",
        |spec| spec.sink.kafka()?.cluster.as_ref(),
    ));
    rules
}

/// `is_absent` says in CEL that the spec has no `field`.
fn cluster_rules(field: &str, is_absent: &str, find: fn(&Spec) -> Option<&KafkaCluster>) -> Vec<Rule> {
    let at = |below: &str, message: &str, cel: Option<&str>, holds: fn(&KafkaCluster) -> bool| Rule {
        cel: cel.map(|cel| format!("{is_absent} || [self.{field}].all(k, {cel})")),
        ..rule_beyond_cel(&format!("{field}.{below}"), message, move |spec| find(spec).is_none_or(holds))
    };
    vec![
        at(
            "properties",
            &format!("only these properties may be set: {}", ALLOWED_PROPERTIES.join(", ")),
            Some(&format!("!has(k.properties) || self.{field}.properties.all(name, name in {ALLOWED_PROPERTIES:?})")),
            |kafka| kafka.properties.keys().all(|name| ALLOWED_PROPERTIES.contains(&name.as_str())),
        ),
        at(
            "sasl",
            "PLAIN and SCRAM take username and password, OAUTHBEARER takes oauth, AWS_MSK_IAM takes aws, and none takes another's fields",
            Some(
                "!has(k.sasl) || [k.sasl].all(s, has(s.oauth) == (s.mechanism == 'OAUTHBEARER') \
                 && has(s.aws) == (s.mechanism == 'AWS_MSK_IAM') && has(s.username) == !(has(s.oauth) || has(s.aws)) \
                 && has(s.password) == has(s.username))",
            ),
            |kafka| {
                kafka.sasl.iter().all(|sasl| {
                    sasl.oauth.is_some() == (sasl.mechanism == Mechanism::OAuthBearer)
                        && sasl.aws.is_some() == (sasl.mechanism == Mechanism::AwsMskIam)
                        && sasl.username.is_some() != (sasl.oauth.is_some() || sasl.aws.is_some())
                        && sasl.password.is_some() == sasl.username.is_some()
                })
            },
        ),
        at(
            "sasl.mechanism",
            &format!("MSK takes IAM only over TLS; add {field}.tls: {{}}"),
            Some("!has(k.sasl) || !has(k.sasl.aws) || has(k.tls)"),
            |kafka| kafka.sasl.iter().all(|sasl| sasl.aws.is_none()) || kafka.tls.is_some(),
        ),
        at("tls", PAIRED_CERTIFICATE, None, |kafka| kafka.tls.iter().all(has_whole_identity)),
        at("sasl.aws", PAIRED_KEY, None, |kafka| kafka.sasl.iter().flat_map(|sasl| &sasl.aws).all(has_whole_key)),
        at("sasl.oauth", "give one URL, and a certificate together with its key", None, |kafka| {
            let mut oauth = kafka.sasl.iter().flat_map(|sasl| &sasl.oauth);
            oauth.all(|oauth| oauth.url.0.len() == 1 && oauth.tls.iter().all(has_whole_identity))
        }),
    ]
}

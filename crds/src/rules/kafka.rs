use super::credential::{PAIRED_CERTIFICATE, PAIRED_KEY, has_whole_identity, has_whole_key};
use super::{Rule, Spec, rule, rule_beyond_cel};
use crate::spec::{ALLOWED_PROPERTIES, KafkaCluster, Mechanism, Sasl};

pub(super) fn rules() -> Vec<Rule> {
    vec![
        rule(
            "kafka",
            "source.kafka needs a cluster; set kafka.bootstrapServers",
            "has(self.kafka) || !has(self.source.kafka)",
            |spec| spec.kafka.is_some() || spec.source.kafka().is_none(),
        ),
        rule(
            "kafka.properties",
            &format!("only these properties may be set: {}", ALLOWED_PROPERTIES.join(", ")),
            &format!(
                "!has(self.kafka) || !has(self.kafka.properties) || self.kafka.properties.all(name, name in {ALLOWED_PROPERTIES:?})"
            ),
            |spec| {
                if_cluster(spec, |kafka| {
                    kafka.properties.keys().all(|name| ALLOWED_PROPERTIES.contains(&name.as_str()))
                })
            },
        ),
        rule(
            "kafka.sasl",
            "PLAIN and SCRAM take username and password, OAUTHBEARER takes oauth, AWS_MSK_IAM takes aws, and none takes another's fields",
            "!has(self.kafka) || !has(self.kafka.sasl) || [self.kafka.sasl].all(s, has(s.oauth) == (s.mechanism == 'OAUTHBEARER') \
             && has(s.aws) == (s.mechanism == 'AWS_MSK_IAM') && has(s.username) == !(has(s.oauth) || has(s.aws)) \
             && has(s.password) == has(s.username))",
            |spec| {
                if_sasl(spec, |sasl| {
                    sasl.oauth.is_some() == (sasl.mechanism == Mechanism::OAuthBearer)
                        && sasl.aws.is_some() == (sasl.mechanism == Mechanism::AwsMskIam)
                        && sasl.username.is_some() != (sasl.oauth.is_some() || sasl.aws.is_some())
                        && sasl.password.is_some() == sasl.username.is_some()
                })
            },
        ),
        rule(
            "kafka.sasl.mechanism",
            "MSK takes IAM only over TLS; add kafka.tls: {}",
            "!has(self.kafka) || !has(self.kafka.sasl) || !has(self.kafka.sasl.aws) || has(self.kafka.tls)",
            |spec| if_sasl(spec, |sasl| sasl.aws.is_none()) || if_cluster(spec, |kafka| kafka.tls.is_some()),
        ),
        rule_beyond_cel("kafka.tls", PAIRED_CERTIFICATE, |spec| {
            if_cluster(spec, |kafka| kafka.tls.iter().all(has_whole_identity))
        }),
        rule_beyond_cel("kafka.sasl.aws", PAIRED_KEY, |spec| if_sasl(spec, |sasl| sasl.aws.iter().all(has_whole_key))),
        rule_beyond_cel("kafka.sasl.oauth", "give one URL, and a certificate together with its key", |spec| {
            if_sasl(spec, |sasl| {
                sasl.oauth.iter().all(|oauth| oauth.url.0.len() == 1 && oauth.tls.iter().all(has_whole_identity))
            })
        }),
    ]
}

fn if_sasl(spec: &Spec, holds: impl Fn(&Sasl) -> bool) -> bool {
    if_cluster(spec, |kafka| kafka.sasl.iter().all(&holds))
}

fn if_cluster(spec: &Spec, holds: impl Fn(&KafkaCluster) -> bool) -> bool {
    spec.kafka.as_ref().is_none_or(holds)
}

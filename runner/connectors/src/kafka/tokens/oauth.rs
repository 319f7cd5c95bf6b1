//! OAuth's client credentials grant (RFC 6749, section 4.4).

use std::time::{Duration, SystemTime, UNIX_EPOCH};

use base64::Engine;
use base64::prelude::{BASE64_STANDARD, BASE64_URL_SAFE_NO_PAD};
use reqwest::Method;
use reqwest::header::{ACCEPT, AUTHORIZATION, CONTENT_TYPE, HeaderMap, HeaderValue};
use serde_json::Value;
use url::form_urlencoded::{Serializer, byte_serialize};
use weirgate_crds::report::{Reason, Stall};
use weirgate_crds::spec::OAuth;

use super::Token;
use crate::credential::read;
use crate::http::{Errand, Reply};

/// For a token that does not tell.
const ASSUMED_LIFE_SECONDS: f64 = 300.0;
const LONGEST_LIFE_SECONDS: f64 = 86_400.0;

/// Nothing else of a refusal is shown, since an issuer may quote the request.
const STANDARD_ERRORS: &[&str] = &[
    "access_denied",
    "invalid_client",
    "invalid_grant",
    "invalid_request",
    "invalid_scope",
    "unauthorized_client",
    "unsupported_grant_type",
];

pub async fn fetch(spec: &OAuth) -> Result<Token, Stall> {
    let escaped = |credential| read(credential).map(|text| byte_serialize(text.as_bytes()).collect::<String>());
    let login = BASE64_STANDARD.encode(format!("{}:{}", escaped(&spec.client_id)?, escaped(&spec.client_secret)?));
    let mut login = HeaderValue::try_from(format!("Basic {login}")).expect("Base64 suits a header");
    login.set_sensitive(true);
    let form = Serializer::new(String::new())
        .append_pair("grant_type", "client_credentials")
        .extend_pairs(spec.scope.iter().map(|scope| ("scope", scope)))
        .finish();
    let errand = Errand {
        service: "the token endpoint",
        url: spec.url.0[0].as_str(),
        tls: spec.tls.as_ref(),
        method: Method::POST,
        headers: HeaderMap::from_iter([
            (AUTHORIZATION, login),
            (ACCEPT, HeaderValue::from_static("application/json")),
            (CONTENT_TYPE, HeaderValue::from_static("application/x-www-form-urlencoded")),
        ]),
        body: form.into_bytes(),
    };
    let asked_at = SystemTime::now();
    let reply = errand.run().await.map_err(|stall| match stall.reason {
        Reason::CredentialMissing | Reason::CredentialInvalid => failure(stall.reason, &stall.message),
        _ => failure(Reason::KafkaAuthenticationFailed, &stall.message),
    })?;
    token_in(&reply, asked_at)
        .map_err(|fault| failure(Reason::KafkaAuthenticationFailed, &format!("{} {fault}", reply.node)))
}

fn failure(reason: Reason, cause: &str) -> Stall {
    Stall::new(reason, format!("cannot get a token for kafka.sasl.oauth: {cause}"))
}

fn token_in(reply: &Reply, asked_at: SystemTime) -> Result<Token, String> {
    let body: Value = serde_json::from_slice(&reply.body).unwrap_or_default();
    if !reply.status.is_success() {
        let error = STANDARD_ERRORS.iter().find(|error| body["error"] == **error);
        let advice = match reply.status.as_u16() {
            400 | 401 | 403 => "check clientId, clientSecret and scope",
            _ => "check the url and the server",
        };
        let error = error.map(|error| format!(" ({error})")).unwrap_or_default();
        return Err(format!("answered {}{error}; {advice}", reply.status));
    }
    let is_token = |text: &&str| !text.is_empty() && text.bytes().all(|byte| byte.is_ascii_graphic());
    let text = body["access_token"].as_str().filter(is_token).ok_or("sent no access_token; check the url")?;
    let now = asked_at.duration_since(UNIX_EPOCH).unwrap_or_default().as_secs_f64();
    // `expires_in` comes first because it holds even if the clocks differ.
    let life = number(&body["expires_in"]).or_else(|| Some(expiry_claim(text)? - now)).unwrap_or(ASSUMED_LIFE_SECONDS);
    if life <= 0.0 {
        return Err("sent a token that has expired; check the clocks".to_owned());
    }
    Ok(Token { text: text.to_owned(), expiry: asked_at + Duration::from_secs_f64(life.min(LONGEST_LIFE_SECONDS)) })
}

/// Some issuers send numbers as strings.
fn number(value: &Value) -> Option<f64> {
    value.as_f64().or_else(|| value.as_str()?.parse().ok()).filter(|number| number.is_finite())
}

fn expiry_claim(jwt: &str) -> Option<f64> {
    let claims = BASE64_URL_SAFE_NO_PAD.decode(jwt.split('.').nth(1)?).ok()?;
    number(&serde_json::from_slice::<Value>(&claims).ok()?["exp"])
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn life(status: u16, body: Value) -> Result<u64, String> {
        let asked_at = UNIX_EPOCH + Duration::from_secs(1000);
        let reply = Reply {
            status: status.try_into().unwrap(),
            body: body.to_string().into(),
            node: String::new(),
            retry_after: None,
        };
        token_in(&reply, asked_at).map(|token| token.expiry.duration_since(asked_at).unwrap().as_secs())
    }

    #[test]
    fn a_tokens_life_is_read_from_the_reply_or_else_from_the_token() {
        let jwt = format!("e30.{}.", BASE64_URL_SAFE_NO_PAD.encode(r#"{"exp":1042}"#));
        assert_eq!(life(200, json!({"access_token": jwt, "expires_in": 60})), Ok(60));
        assert_eq!(life(200, json!({"access_token": jwt, "expires_in": "60"})), Ok(60));
        assert_eq!(life(200, json!({"access_token": jwt, "expires_in": "NaN"})), Ok(42));
        assert_eq!(life(200, json!({"access_token": jwt, "expires_in": 1e300})), Ok(86_400));
        assert_eq!(life(200, json!({"access_token": "opaque"})), Ok(300));
    }

    #[test]
    fn a_useless_reply_is_refused_and_not_quoted() {
        for (status, body) in [
            (200, json!("hunter2")),
            (200, json!({"access_token": "hunter2\u{1}"})),
            (200, json!({"access_token": "hunter2", "expires_in": -1})),
            (401, json!({"error": "hunter2", "error_description": "hunter2"})),
        ] {
            assert!(!life(status, body).unwrap_err().contains("hunter2"));
        }
    }
}

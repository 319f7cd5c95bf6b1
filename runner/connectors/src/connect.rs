//! The REST API of a running Kafka Connect cluster.

use reqwest::Method;
use serde_json::json;
use url::Url;
use weirgate_crds::spec::HttpServer;

use crate::http::{Call, HttpClient};

/// The JSON of every connector's config and state. `url` may hold a user and a password. No error does.
pub async fn connectors(url: &str) -> Result<String, String> {
    let mut url = Url::parse(url).map_err(|fault| format!("the URL is not valid: {fault}"))?;
    let decoded = |text: &str| {
        let query = format!("={}", text.replace('+', "%2B").replace('&', "%26"));
        url::form_urlencoded::parse(query.as_bytes()).map(|(_, text)| text).collect::<String>()
    };
    let auth = url.password().map(|password| {
        json!({"basic": {"username": {"value": decoded(url.username())}, "password": {"value": decoded(password)}}})
    });
    let _ = (url.set_username(""), url.set_password(None));
    url.set_query(None);
    let base = url.as_str().trim_end_matches('/').trim_end_matches("/connectors");
    let server: HttpServer =
        serde_json::from_value(json!({"url": base, "auth": auth})).map_err(|fault| fault.to_string())?;
    let query = [("expand", "info"), ("expand", "status")];
    let call = Call { method: Method::GET, path: &["connectors"], query: &query, body: None };
    let reply = HttpClient::new(&server).named("Kafka Connect").send(call).await.map_err(|stall| stall.message)?;
    if !reply.status.is_success() {
        return Err(format!(
            "{} answers {}; give the root of its REST API, and any USER:PASSWORD@",
            reply.node, reply.status
        ));
    }
    Ok(String::from_utf8_lossy(&reply.body).into_owned())
}

use std::collections::BTreeMap;
use std::sync::LazyLock;

use serde_json::{Map, Value, json};
use xtask::servers::credentials::APP;
use xtask::servers::solr::SolrCloud;

use super::{FaultProxy, HTTP, Search, unique};

/// Started by the first test that needs it.
static CLOUD: LazyLock<SolrCloud> = LazyLock::new(|| SolrCloud::start().unwrap());

/// A Solr collection with a shard on each of two nodes, so that half of all commands are forwarded.
///
/// `n` and `*_l` take a whole number, `*_ss` several strings, and any other field one string.
pub struct Collection {
    pub name: String,
}

impl Collection {
    pub fn new() -> Self {
        Self::create(&unique("collection"), "")
    }

    /// `settings` are further parameters of the request, such as `&property.key=sku`.
    pub fn create(name: &str, settings: &str) -> Self {
        get(&format!(
            "admin/collections?action=CREATE&collection.configName=documents&numShards=2&name={name}{settings}"
        ));
        Self { name: name.to_owned() }
    }

    /// The base URL of each node.
    pub fn nodes() -> &'static [String] {
        &CLOUD.urls
    }

    /// Stands before the first node. Its URL has no path.
    pub fn proxy() -> FaultProxy {
        FaultProxy::before(&Search { url: Self::nodes()[0].trim_end_matches("/solr").to_owned() })
    }

    /// The `sink` of a spec that writes here through both nodes.
    pub fn sink(&self) -> Value {
        self.sink_at(&Self::nodes().join(","))
    }

    pub fn sink_at(&self, url: &str) -> Value {
        json!({"solr": {"url": url, "collection": self.name}})
    }

    pub fn set_read_only(&self, is_read_only: bool) {
        get(&format!("admin/collections?action=MODIFYCOLLECTION&collection={}&readOnly={is_read_only}", self.name));
    }

    /// What a search finds now, with no commit. Each document is without its id and `_version_`.
    pub fn visible(&self) -> BTreeMap<String, Value> {
        let key = get(&format!("{}/schema/uniquekey", self.name))["uniqueKey"].take();
        let found = get(&format!("{}/select?q=*:*&rows=100000", self.name))["response"]["docs"].take();
        let split = |mut fields: Map<String, Value>| {
            fields.retain(|name, _| name != "_version_");
            let id = fields.remove(key.as_str().unwrap()).unwrap();
            (id.as_str().unwrap().to_owned(), Value::Object(fields))
        };
        serde_json::from_value::<Vec<_>>(found).unwrap().into_iter().map(split).collect()
    }

    /// Every document that was written, as [`Self::visible`] gives them.
    pub fn documents(&self) -> BTreeMap<String, Value> {
        get(&format!("{}/update?commit=true", self.name));
        self.visible()
    }

    /// [`Self::documents`], as text.
    pub fn by_id(&self) -> BTreeMap<String, String> {
        self.documents().into_iter().map(|(id, fields)| (id, fields.to_string())).collect()
    }
}

impl Drop for Collection {
    fn drop(&mut self) {
        let _ = HTTP.get(format!("{}/admin/collections?action=DELETE&name={}", Self::nodes()[0], self.name)).send();
    }
}

#[track_caller]
fn get(path: &str) -> Value {
    let request = HTTP.get(format!("{}/{path}", Collection::nodes()[0])).basic_auth(APP.name, Some(APP.password));
    let reply = request.send().unwrap();
    let (status, text) = (reply.status(), reply.text().unwrap());
    assert!(status.is_success(), "{path}: {status} {text}");
    serde_json::from_str(&text).unwrap()
}

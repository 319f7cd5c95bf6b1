use std::path::PathBuf;
use std::time::Duration;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Action, Aws, Compression, Credential, HttpServer, KafkaConnectorSpec, Proxy, Tls};
use crate::syntax::{Interval, Parsed, Place, Size, Urls};

#[derive(Clone, Debug, Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Fetch {
    /// The folder that holds the files. In a pod it lies on one of `pod.volumes`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub base_path: Option<PathBuf>,
    /// In place of `basePath`: S3, or storage that speaks its API.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub s3: Option<S3>,
    /// The path that holds the file's name. `$key` unless set.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub field: Option<Parsed<Place>>,
    /// Adds `fs:created`, `fs:modified` and `fs:accessed`, as far as the store knows them.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub file_system_metadata: bool,
}

#[derive(Clone, Debug, Deserialize, Serialize, JsonSchema)]
pub struct S3 {
    /// The bucket's URL, with any folder in it: `https://BUCKET.s3.REGION.amazonaws.com/FOLDER` or
    /// `http://HOST:PORT/BUCKET/FOLDER`.
    pub url: Parsed<Urls>,
    /// Certificates for `https`. Certificates and host names are always verified.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub tls: Option<Tls>,
    /// How to sign in. Unless set, requests are anonymous.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub auth: Option<S3Auth>,
    /// An HTTP proxy to go through.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub proxy: Option<Proxy>,
}

#[derive(Clone, Debug, Deserialize, Serialize, JsonSchema)]
pub struct S3Auth {
    /// AWS Signature Version 4.
    pub aws: Aws,
}

#[derive(Clone, Debug, Default, Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Parse {
    /// `rmeta` (the default) makes a record of the file and of each document in it. `concatenate`
    /// makes one, with all their text.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub mode: Option<ParseMode>,
    /// How many characters of text a file and its embedded documents may have together. -1, the
    /// default, is no limit.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[schemars(range(min = -1))]
    pub write_limit: Option<i64>,
    /// Whether parsing ends at `writeLimit`, as it does unless set. If not, it goes on for metadata.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub throw_on_write_limit_reached: Option<bool>,
    /// For a damaged or encrypted file: `emit` (the default) delivers what was read, with the reason.
    /// `skip` drops the record.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub on_parse_exception: Option<OnParseException>,
    /// How many files each pod parses at once, each in a process of its own. 4 unless set.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[schemars(range(min = 1, max = 64))]
    pub workers: Option<u32>,
    /// The longest that one file may take. `10m` unless set.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub timeout: Option<Parsed<Interval>>,
    /// The memory of each worker. Unless set, the workers share half of the memory limit.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub max_memory: Option<Parsed<Size>>,
    /// The largest file. `100Mi` unless set.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub max_file_size: Option<Parsed<Size>>,
    /// How much one file may unpack to, over all its levels. `1Gi` unless set.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub max_expansion: Option<Parsed<Size>>,
    /// How deep documents may be embedded in each other. 16 unless set.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[schemars(range(min = 1, max = 100))]
    pub max_depth: Option<u32>,
    /// A Tika server, for the types that Weirgate does not read itself. Its `timeout` is this step's
    /// unless set.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub tika: Option<HttpServer>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub enum ParseMode {
    Rmeta,
    Concatenate,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub enum OnParseException {
    Emit,
    Skip,
}

impl Fetch {
    pub fn name(&self) -> Place {
        self.field.as_deref().cloned().unwrap_or(Place::Key(Vec::new()))
    }
}

impl S3 {
    /// Without `auth`, which S3 does its own way.
    pub fn server(&self) -> HttpServer {
        HttpServer {
            url: self.url.clone(),
            tls: self.tls.clone(),
            auth: None,
            headers: Default::default(),
            secret_headers: Default::default(),
            proxy: self.proxy.clone(),
            compression: Compression::None,
            timeout: None,
        }
    }

    pub(super) fn credentials_mut(&mut self) -> Vec<&mut Credential> {
        let mut found: Vec<_> = self.tls.iter_mut().flat_map(Tls::credentials_mut).collect();
        found.extend(self.auth.iter_mut().flat_map(|auth| auth.aws.credentials_mut()));
        let logins = self.proxy.iter_mut().flat_map(|proxy| &mut proxy.basic);
        found.extend(logins.flat_map(|basic| [&mut basic.username, &mut basic.password]));
        found
    }
}

impl Parse {
    pub fn workers(&self) -> u32 {
        self.workers.unwrap_or(4)
    }

    pub fn timeout(&self) -> Duration {
        self.timeout.as_ref().map_or(Duration::from_secs(600), |timeout| timeout.0)
    }

    /// The memory limit of a connector that names none: its workers' memory, and as much again.
    pub fn default_memory_limit(&self) -> Size {
        let each = self.max_memory.as_ref().map_or(256 << 20, |memory| memory.0);
        Size(each.saturating_mul(2 * u64::from(self.workers())))
    }

    pub fn memory_of_a_worker(&self, memory_limit: Size) -> Size {
        let share = (memory_limit.0 / 2 / u64::from(self.workers())) >> 20;
        self.max_memory.as_deref().copied().unwrap_or(Size(share.max(1) << 20))
    }
}

impl KafkaConnectorSpec {
    pub fn fetch(&self) -> Option<&Fetch> {
        self.steps.iter().find_map(|step| if let Action::Fetch(fetch) = &step.action { Some(&**fetch) } else { None })
    }

    pub fn parse(&self) -> Option<&Parse> {
        self.steps.iter().find_map(|step| if let Action::Parse(parse) = &step.action { Some(&**parse) } else { None })
    }
}

impl Action {
    pub(super) fn credentials_mut(&mut self) -> Vec<&mut Credential> {
        match self {
            Self::Fetch(fetch) => fetch.s3.iter_mut().flat_map(S3::credentials_mut).collect(),
            Self::Parse(parse) => parse.tika.iter_mut().flat_map(HttpServer::credentials_mut).collect(),
            Self::Custom(custom) => custom.credentials_mut().collect(),
            _ => Vec::new(),
        }
    }
}

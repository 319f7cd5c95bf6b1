//! What the runner sends, signed again by AWS's own Python packages. No test reaches AWS.

use std::collections::BTreeMap;
use std::process::Command;
use std::sync::Arc;

use base64::Engine;
use base64::prelude::{BASE64_STANDARD, BASE64_URL_SAFE_NO_PAD};
use jiff::{SignedDuration, Timestamp};
use reqwest::Url;
use xtask::process::Run;

use super::servers::{LOOPBACK, Seen, accept_tls, read_frame, serve_http, write_frame};
use super::*;

const REGION: &str = "eu-west-1";

#[derive(Clone, Copy)]
struct Key {
    id: &'static str,
    secret: &'static str,
    /// Empty for a lasting key.
    session: &'static str,
}

const LASTING: Key = Key { id: "AKIDLASTING", secret: "lasting/secret+key", session: "" };
const TEMPORARY: Key = Key { id: "AKIDTEMPORARY", secret: "temporary/secret+key", session: "session/token+1==" };

impl Key {
    fn spec(self) -> Value {
        let session = (!self.session.is_empty()).then(|| json!({"value": self.session}));
        json!({"region": REGION, "accessKeyId": {"value": self.id}, "secretAccessKey": {"value": self.secret}, "sessionToken": session})
    }

    fn variables(self) -> [(&'static str, &'static str); 3] {
        [("AWS_ACCESS_KEY_ID", self.id), ("AWS_SECRET_ACCESS_KEY", self.secret), ("AWS_SESSION_TOKEN", self.session)]
    }

    /// What `program` prints, with this key in its environment and botocore's clock at `time`.
    fn python(self, time: &str, program: &str, input: &Value) -> String {
        const START: &str = "import base64, datetime, json, sys, botocore.auth as auth
auth.get_current_datetime = lambda *_, **__: datetime.datetime.strptime(sys.argv[1], '%Y%m%dT%H%M%SZ')
given = json.loads(sys.argv[2])";
        let mut python = Command::new(stack_variable("AWS_PYTHON"));
        python.env_clear().envs(self.variables()).env("AWS_EC2_METADATA_DISABLED", "true");
        python.args(["-c", &format!("{START}\n{program}"), time, &input.to_string()]).read().unwrap().trim().to_owned()
    }
}

/// A search server that takes every write.
struct Domain {
    url: String,
    requests: Arc<Seen<(Head, Vec<u8>)>>,
}

impl Domain {
    fn start() -> Self {
        let requests = Seen::new();
        let seen = requests.clone();
        let answer = move |request: Request| {
            let documents = request.body.iter().filter(|byte| **byte == b'\n').count() / 2;
            seen.add((request.head, request.compressed.unwrap_or(request.body)));
            (200, json!({"errors": false, "items": vec![json!({"index": {"status": 201}}); documents]}).to_string())
        };
        Self { url: format!("http://{}", listen(LOOPBACK, move |socket| serve_http(socket, &answer))), requests }
    }

    fn connector(&self, topic: &Topic, aws: Value) -> Connector {
        let sink = json!({"elasticsearch": {"url": self.url, "index": "logs"}});
        Connector::new(topic, sink).with_elasticsearch(json!({"auth": {"aws": aws}}))
    }

    /// Of the last request, which is a write.
    fn assert_signed_as_by_botocore(&self, key: Key, service: &str) {
        const SIGN: &str = "import hashlib, botocore.awsrequest, botocore.credentials
body = base64.b64decode(given['body'])
headers = given['headers'] | {'x-amz-content-sha256': hashlib.sha256(body).hexdigest()}
request = botocore.awsrequest.AWSRequest('POST', given['url'], headers, body, given['query'])
auth.SigV4Auth(botocore.credentials.EnvProvider().load(), given['service'], given['region']).add_auth(request)
print(request.headers['Authorization'])";
        let (head, body) = self.requests.all().pop().unwrap();
        assert!(head.path().ends_with("/_bulk") && body.len() > 30, "{head:?}");
        let url = format!("{}{}", self.url, head.path());
        let query = query_of(&format!("{}{}", self.url, head.target));
        let mut headers = head.headers.clone();
        headers.retain(|name, _| ["content-type", "content-encoding"].contains(&name.as_str()));
        let body = BASE64_STANDARD.encode(body);
        let input =
            json!({"url": url, "query": query, "headers": headers, "body": body, "service": service, "region": REGION});
        assert_eq!(head.headers["authorization"], key.python(&head.headers["x-amz-date"], SIGN, &input));
        assert_eq!(head.headers.get("x-amz-security-token").map_or("", String::as_str), key.session);
    }
}

fn query_of(url: &str) -> BTreeMap<String, String> {
    Url::parse(url).unwrap().query_pairs().into_owned().collect()
}

fn topic_with_records() -> Topic {
    let topic = Topic::new(1);
    topic.produce(numbered(0..10));
    topic
}

#[test]
fn requests_are_signed_as_botocore_signs_them() {
    let topic = topic_with_records();
    let awkward = json!({"compression": "gzip", "index": "día+logs@1", "pipeline": "a b+c/é*~"});
    side_by_side(
        [("es", ("es", LASTING, json!({}))), ("aoss", ("aoss", TEMPORARY, awkward))],
        |(service, key, fields)| {
            let (domain, mut aws) = (Domain::start(), key.spec());
            aws["service"] = service.into();
            catch_up_hiding(
                &domain.connector(&topic, aws).with_elasticsearch(fields),
                &[key.secret, TEMPORARY.session],
            );
            domain.assert_signed_as_by_botocore(key, service);
        },
    );
}

/// Answers as STS and as a container's agent do, to whoever shows `proof`. Keys last two seconds.
fn identity_service(proof: &'static str, asked: Arc<Seen<()>>) -> String {
    let answer = move |request: Request| {
        let Key { id, secret, session } = TEMPORARY;
        let expiry = Timestamp::now() + SignedDuration::from_secs(2);
        asked.add(());
        if request.head.headers.get("authorization").is_some_and(|shown| shown == proof) {
            let key = json!({"AccessKeyId": id, "SecretAccessKey": secret, "Token": session, "Expiration": expiry});
            (200, key.to_string())
        } else if String::from_utf8_lossy(&request.body).contains(&format!("WebIdentityToken={proof}&")) {
            let reply = format!(
                "<AssumeRoleWithWebIdentityResponse><AssumeRoleWithWebIdentityResult><Credentials>\
                 <AccessKeyId>{id}</AccessKeyId><SecretAccessKey>{secret}</SecretAccessKey>\
                 <SessionToken>{session}</SessionToken><Expiration>{expiry}</Expiration>\
                 </Credentials></AssumeRoleWithWebIdentityResult></AssumeRoleWithWebIdentityResponse>"
            );
            (200, reply)
        } else {
            (403, String::new())
        }
    };
    format!("http://{}", listen(LOOPBACK, move |socket| serve_http(socket, &answer)))
}

#[test]
fn without_a_key_the_pods_own_identity_signs_and_is_renewed() {
    const PROOF: &str = "service-account-token";
    side_by_side(["environment", "web identity", "container"].map(|kind| (kind, kind)), |kind| {
        let (topic, domain, asked) = (topic_with_records(), Domain::start(), Seen::new());
        let (service, proof) = (identity_service(PROOF, asked.clone()), SecretFile::new(WRONG_PASSWORD));
        let path = proof.path().display().to_string();
        let variables = match kind {
            "environment" => TEMPORARY.variables().to_vec(),
            "container" => {
                vec![
                    ("AWS_CONTAINER_CREDENTIALS_FULL_URI", &*service),
                    ("AWS_CONTAINER_AUTHORIZATION_TOKEN_FILE", &path),
                ]
            }
            _ => vec![
                ("AWS_ENDPOINT_URL_STS", &*service),
                ("AWS_ROLE_ARN", "arn:aws:iam::123456789012:role/weirgate"),
                ("AWS_WEB_IDENTITY_TOKEN_FILE", &path),
            ],
        };
        let connector = domain.connector(&topic, json!({"region": REGION}));
        let arguments = ["run", "--listen", "127.0.0.1:0", "--log-level", "debug"];
        let runner = Runner::spawn(&connector.manifest().to_string(), &arguments, &variables);
        if kind != "environment" {
            runner.wait_for_stall(Reason::CredentialMissing);
            proof.set(PROOF);
            while_producing(&topic, || {
                wait_for_progress(&runner);
                let before = asked.all().len();
                eventually("two renewals", || accept(asked.all().len(), |count| *count >= before + 2));
            });
        }
        connector.group(&topic).wait_caught_up();
        domain.assert_signed_as_by_botocore(TEMPORARY, "es");
        assert_runner_hides(&runner, &[PROOF, WRONG_PASSWORD, TEMPORARY.secret, TEMPORARY.session]);
    });
}

/// As much of a broker as it takes to be shown a token, which it then refuses.
fn token_collector(tokens: Arc<Seen<String>>) -> String {
    const API_VERSIONS: u8 = 18;
    const SASL_HANDSHAKE: u8 = 17;
    const SASL_AUTHENTICATE: u8 = 36;
    const SASL_AUTHENTICATION_FAILED: u8 = 58;
    let serve = move |socket| {
        let mut stream = accept_tls(socket);
        loop {
            let request = read_frame(&mut stream)?;
            let versions_up_to = |api, newest| [0, api, 0, 0, 0, newest, 0];
            let answer = match request[1] {
                API_VERSIONS => {
                    let apis = [(API_VERSIONS, 3), (SASL_HANDSHAKE, 1), (SASL_AUTHENTICATE, 1)];
                    [&[0, 0, 4][..], &apis.map(|(api, newest)| versions_up_to(api, newest)).concat(), &[0; 5]].concat()
                }
                SASL_HANDSHAKE => b"\0\0\0\0\0\x01\0\x0bOAUTHBEARER".to_vec(),
                _ => {
                    let text = String::from_utf8_lossy(&request);
                    tokens.add(text.split_once("auth=Bearer ").unwrap().1.trim_end_matches('\u{1}').to_owned());
                    [&[0, SASL_AUTHENTICATION_FAILED, 0, 13][..], b"Access denied", &[0; 12]].concat()
                }
            };
            write_frame(&mut stream, &[&request[4..8], &answer].concat())?;
        }
    };
    listen(node_ip(), serve).to_string()
}

#[test]
fn an_msk_token_is_the_one_that_aws_s_signer_makes() {
    const SIGN: &str = "from aws_msk_iam_sasl_signer import MSKAuthTokenProvider
print(MSKAuthTokenProvider.generate_auth_token(given)[0])";
    let decode = |token: &str| {
        let url = String::from_utf8(BASE64_URL_SAFE_NO_PAD.decode(token).unwrap()).unwrap();
        let mut query = query_of(&url);
        query.remove("User-Agent").expect("a token names its maker");
        (url.split('?').next().unwrap().to_owned(), query)
    };
    let topic = Kafka::shared().topic(&unique("topic"));
    side_by_side([("lasting", LASTING), ("temporary", TEMPORARY)], |key| {
        let tokens = Seen::new();
        let sasl = json!({"mechanism": "AWS_MSK_IAM", "aws": key.spec()});
        let kafka = json!({"bootstrapServers": token_collector(tokens.clone()), "tls": trusting("ca"), "sasl": sasl});
        let runner = start_talkative(&Connector::to_stdout(&topic).with(json!({"kafka": kafka})));
        assert!(runner.wait_for_stall(Reason::KafkaAuthenticationFailed).message.contains("Access denied"));
        let token = &tokens.all()[0];
        let ours = decode(token);
        assert_eq!(ours, decode(&key.python(&ours.1["X-Amz-Date"], SIGN, &json!(REGION))));
        assert_runner_hides(&runner, &[token, &ours.1["X-Amz-Signature"], key.secret]);
    });
}

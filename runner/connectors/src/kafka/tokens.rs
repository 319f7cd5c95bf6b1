//! Keeps a fresh OAUTHBEARER token in every open client of one connector.
//!
//! librdkafka asks for tokens only while it is polled, which admin clients and paused fetchers are
//! not. So one thread renews the token halfway through its life, and hands it to them all. A client
//! that has none yet waits for it before it connects.

mod oauth;

use std::sync::{Arc, Mutex, Once, Weak};
use std::time::{Duration, Instant, SystemTime};

use rdkafka::client::NativeClient;
use weirgate_crds::report::{Reason, Stall};
use weirgate_crds::spec::{Credential, OAuth, Sasl};

use super::{lock, sys};
use crate::aws::AwsSigner;
use crate::credential::read;

const TURN: Duration = Duration::from_millis(250);
const LONGEST_RETRY_DELAY: Duration = Duration::from_secs(5);

/// Any kind of Kafka client.
pub trait Native: Send + Sync + 'static {
    fn native_client(&self) -> &NativeClient;
}

pub struct Tokens {
    issuer: Issuer,
    /// What the issuer signs in with.
    credentials: Vec<Credential>,
    started: Once,
    state: Mutex<State>,
}

enum Issuer {
    OAuth(Box<OAuth>),
    Msk(Box<AwsSigner>),
}

/// A secret, so no `Debug`.
struct Token {
    text: String,
    expiry: SystemTime,
}

#[derive(Default)]
struct State {
    token: Option<Token>,
    /// Why the last renewal failed, if it did.
    failure: Option<Stall>,
    was_refused: bool,
    logins: u64,
    clients: Vec<Arc<dyn Native>>,
}

/// Keeps one client supplied until it is dropped.
pub struct Supply(Arc<Tokens>, Arc<dyn Native>);

impl Tokens {
    /// `None` for a mechanism without tokens. Asks for nothing until there is a client.
    pub fn new(sasl: &Sasl) -> Option<Arc<Self>> {
        let (issuer, credentials) = match (&sasl.oauth, &sasl.aws) {
            (Some(oauth), _) => {
                (Issuer::OAuth(Box::new(oauth.clone())), vec![oauth.client_id.clone(), oauth.client_secret.clone()])
            }
            (None, Some(aws)) => {
                let key = [&aws.access_key_id, &aws.secret_access_key, &aws.session_token];
                (Issuer::Msk(Box::new(AwsSigner::new(aws))), key.into_iter().flatten().cloned().collect())
            }
            (None, None) => return None,
        };
        Some(Arc::new(Self { issuer, credentials, started: Once::new(), state: Mutex::default() }))
    }

    pub fn supply(self: &Arc<Self>, client: Arc<dyn Native>) -> Supply {
        self.started.call_once(|| {
            let tokens = Arc::downgrade(self);
            std::thread::spawn(move || keep_fresh(&tokens));
        });
        let mut state = lock(&self.state);
        state.token.iter().for_each(|token| token.give_to(&*client));
        state.clients.push(client.clone());
        Supply(self.clone(), client)
    }

    /// Why there is no token to sign in with, if there is none.
    pub fn lack(&self) -> Option<Stall> {
        let state = lock(&self.state);
        let silence = || Stall::new(Reason::KafkaAuthenticationFailed, "the token's issuer has not answered yet");
        let has_token = state.token.as_ref().is_some_and(|token| !token.life().is_zero());
        (!has_token).then(|| state.failure.clone().unwrap_or_else(silence))
    }

    /// Has the token replaced early: it may have been revoked.
    pub fn note_refusal(&self) {
        lock(&self.state).was_refused = true;
    }

    /// Counts the changes of credentials. A broker lets no open connection change its user.
    pub fn logins(&self) -> u64 {
        lock(&self.state).logins
    }

    async fn issue(&self) -> Result<Token, Stall> {
        match &self.issuer {
            Issuer::OAuth(oauth) => oauth::fetch(oauth).await,
            Issuer::Msk(signer) => signer.msk_token().await.map(|(text, expiry)| Token { text, expiry }),
        }
    }

    fn note_failure(&self, failure: Stall) {
        let mut state = lock(&self.state);
        if state.failure.is_none() {
            tracing::warn!("trying again: {}", failure.message);
        }
        state.failure = Some(failure);
    }
}

impl Token {
    fn life(&self) -> Duration {
        self.expiry.duration_since(SystemTime::now()).unwrap_or_default()
    }

    fn give_to(&self, client: &dyn Native) {
        if let Err(fault) = sys::set_token(client.native_client(), &self.text, self.expiry) {
            // It has expired, which `lack` tells.
            tracing::debug!("a Kafka client did not take the token: {}", fault.text);
        }
    }
}

impl Drop for Supply {
    fn drop(&mut self) {
        lock(&self.0.state).clients.retain(|client| !Arc::ptr_eq(client, &self.1));
    }
}

/// On a runtime of its own, so that nothing which waits for Kafka can hold up a token.
fn keep_fresh(tokens: &Weak<Tokens>) {
    let mut renewal = Renewal { tried: None, retry_delay: TURN, signed_in_with: None };
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build();
    while let Some(tokens) = tokens.upgrade() {
        match &runtime {
            Ok(runtime) => runtime.block_on(renewal.take_turn(&tokens)),
            Err(error) => {
                tokens.note_failure(Stall::new(Reason::KafkaAuthenticationFailed, format!("no token: {error}")));
            }
        }
        std::thread::sleep(TURN);
    }
}

struct Renewal {
    tried: Option<Try>,
    retry_delay: Duration,
    signed_in_with: Option<Vec<String>>,
}

struct Try {
    at: Instant,
    /// `None` if they could not be read.
    credentials: Option<Vec<String>>,
    /// By the wall clock, as tokens expire.
    next_at: SystemTime,
}

impl Renewal {
    async fn take_turn(&mut self, tokens: &Tokens) {
        let credentials = tokens.credentials.iter().map(|credential| read(credential).ok()).collect();
        let is_due = |last: &Try| {
            SystemTime::now() >= last.next_at
                || last.credentials != credentials
                || (lock(&tokens.state).was_refused && last.at.elapsed() > LONGEST_RETRY_DELAY)
        };
        if !self.tried.as_ref().is_none_or(is_due) {
            return;
        }
        let delay = match tokens.issue().await {
            Ok(token) => {
                let (life, mut state) = (token.life(), lock(&tokens.state));
                let before = std::mem::replace(&mut self.signed_in_with, credentials.clone());
                state.logins += u64::from(before.is_some() && before != credentials);
                state.clients.iter().for_each(|client| token.give_to(&**client));
                (state.token, state.failure, state.was_refused) = (Some(token), None, false);
                self.retry_delay = TURN;
                life / 2
            }
            Err(failure) => {
                tokens.note_failure(failure);
                self.retry_delay = (self.retry_delay * 2).min(LONGEST_RETRY_DELAY);
                self.retry_delay
            }
        };
        self.tried = Some(Try { at: Instant::now(), credentials, next_at: SystemTime::now() + delay });
    }
}

//! What the sign-ins have in common: a service that hands out tokens, and keeping one fresh.

use std::sync::Arc;

use async_trait::async_trait;
use http::HeaderMap;
use jiff::{SignedDuration, Timestamp};
use serde_json::Value as Json;
use tokio::sync::Mutex;

use super::{Api, Endpoint, Http, Request, Vendor};
use crate::json::text;
use crate::operation::{ENGINE_VARIABLES, Error, ErrorKind, Operation, Result, redact};

/// A token is renewed this long before it expires, or half-way if it is short-lived.
const RENEWAL_MARGIN: SignedDuration = SignedDuration::from_mins(5);
const USUAL_LIFETIME_SECONDS: i64 = 3600;

/// A service that hands out tokens. Its requests get the retries and limits of any other API's.
pub struct TokenService {
    /// How errors name it.
    pub name: &'static str,
    /// What every request to it carries.
    pub headers: HeaderMap,
}

impl TokenService {
    pub fn named(name: &'static str) -> Self {
        Self { name, headers: HeaderMap::new() }
    }

    pub fn at(self, http: &Http, endpoint: Endpoint) -> Result<Api> {
        Api::new(http, endpoint, Arc::new(self))
    }
}

#[async_trait]
impl Vendor for TokenService {
    fn name(&self) -> &'static str {
        self.name
    }

    async fn authorize(&self, _: &Operation, _: bool) -> Result<HeaderMap> {
        Ok(self.headers.clone())
    }

    fn can_renew(&self) -> bool {
        false
    }

    fn message(&self, body: &Json) -> Option<String> {
        let description = body["error_description"].as_str()?;
        let on_one_line = description.split_whitespace().collect::<Vec<_>>().join(" ");
        Some(format!("{}: {on_one_line}", text(&body["error"])))
    }

    /// A machine's metadata service answers 410 while it restarts.
    fn is_busy(&self, status: u16, _: &Json) -> bool {
        status == 410
    }
}

pub struct Token {
    pub secret: String,
    pub expires_at: Timestamp,
}

impl Token {
    /// Sends a request that OAuth 2.0 answers with an access token.
    pub async fn granted(op: &Operation, request: Request<'_>) -> Result<Self> {
        let has_token = |answer: &Json| !text(&answer["access_token"]).is_empty();
        let answer = request.harmless().expecting("a token", has_token).fetch(op).await?;
        // Managed identities write numbers as text, and some give only the time of expiry.
        let number = |key: &str| answer[key].as_i64().or_else(|| text(&answer[key]).parse().ok());
        let now = Timestamp::now().as_second();
        let expiry = number("expires_on")
            .unwrap_or(now.saturating_add(number("expires_in").unwrap_or(USUAL_LIFETIME_SECONDS)));
        let expires_at = Timestamp::from_second(expiry).unwrap_or_default();
        Ok(Self { secret: text(&answer["access_token"]).to_owned(), expires_at })
    }
}

/// A token and when to renew it, by the wall clock, which runs on while a laptop sleeps.
#[derive(Default)]
pub struct TokenCache(Mutex<Option<(String, Timestamp)>>);

impl TokenCache {
    /// The kept token, or that of `sign_in` if it is due or was `refused`. Concurrent calls share
    /// one sign-in.
    pub async fn get(
        &self,
        op: &Operation,
        refused: bool,
        sign_in: impl Future<Output = Result<Token>>,
    ) -> Result<String> {
        let mut kept = op.interruptible(self.0.lock()).await?;
        if let Some((secret, _)) = kept.as_ref().filter(|it| !refused && Timestamp::now() < it.1) {
            return Ok(secret.clone());
        }
        let Token { secret, expires_at } = op.interruptible(sign_in).await??;
        redact::mask(&secret);
        let margin = RENEWAL_MARGIN.min(expires_at.duration_since(Timestamp::now()).abs() / 2);
        *kept = Some((secret.clone(), expires_at.checked_sub(margin).unwrap_or(expires_at)));
        Ok(secret)
    }
}

/// Turns a sign-in's error into an error of the request that needed the token. That request was
/// never sent, so it has no status and has had no effect.
pub fn sign_in_failure(error: Error, hint: &str) -> Error {
    match error.kind() {
        ErrorKind::TimedOut | ErrorKind::Cancelled => error,
        // An error from before any request, such as a missing file, needs no hint.
        ErrorKind::Final if error.status().is_none() => error,
        ErrorKind::Final => Error::new(error.message()).with_hint(hint),
        _ => Error::new(error.message()).with_kind(ErrorKind::Passing).with_hint(hint),
    }
}

/// A program that signs in for us. It sees no secret of the engine, and ends if we stop waiting.
pub fn sign_in_helper(program: &str) -> tokio::process::Command {
    let mut command = tokio::process::Command::new(program);
    for name in ENGINE_VARIABLES {
        command.env_remove(name);
    }
    command.stdin(std::process::Stdio::null()).kill_on_drop(true);
    command
}

//! The three places that an access token comes from: the user, Google's library, or impersonation.

use std::sync::{Arc, Mutex};
use std::time::Duration;

use async_trait::async_trait;
use google_cloud_auth::build_errors::Error as BuildError;
use google_cloud_auth::credentials::{CacheableResource, Credentials};
use http::HeaderMap;
use http::header::AUTHORIZATION;
use serde_json::json;
use tokio::time::Instant;

use super::Caller;
use crate::json::text;
use crate::net::{Api, Endpoint, Http, secret_header};
use crate::operation::{Error, ErrorKind, Operation, Result, lock, redact};

#[async_trait]
pub trait TokenSource: Send + Sync {
    /// The headers that sign a request. `renew` is set when the last ones were refused.
    async fn headers(&self, op: &Operation, renew: bool) -> Result<HeaderMap>;
}

#[derive(Clone)]
pub struct AccessToken(HeaderMap);

impl AccessToken {
    pub fn new(token: &str) -> Result<Self> {
        Ok(Self(HeaderMap::from_iter([(AUTHORIZATION, secret_header("Bearer ", token)?)])))
    }
}

#[async_trait]
impl TokenSource for AccessToken {
    async fn headers(&self, _: &Operation, _: bool) -> Result<HeaderMap> {
        Ok(self.0.clone())
    }
}

type Build = dyn Fn() -> Result<Credentials, BuildError> + Send + Sync;

/// Credentials of Google's library, which renews them in the background.
pub struct Library {
    /// Completes "signing in to Google Cloud with …".
    origin: String,
    build: Box<Build>,
    built: Mutex<Option<Credentials>>,
}

impl Library {
    /// `build` runs at the first request, because building starts a sign-in.
    pub fn boxed(
        origin: &str,
        build: impl Fn() -> Result<Credentials, BuildError> + Send + Sync + 'static,
    ) -> Box<dyn TokenSource> {
        Box::new(Self { origin: origin.into(), build: Box::new(build), built: Mutex::default() })
    }

    /// The library holds on to a refused token and to a failure, so both call for a fresh start.
    fn credentials(&self, afresh: bool) -> Result<Credentials> {
        let mut built = lock(&self.built);
        let credentials = match built.take().filter(|_| !afresh) {
            Some(kept) => kept,
            None => (self.build)().map_err(|error| self.failure(&error))?,
        };
        Ok(built.insert(credentials).clone())
    }

    fn failure(&self, cause: &(dyn std::error::Error + 'static)) -> Error {
        Error::from_cause(cause)
            .during(format!("signing in to Google Cloud with {}", self.origin))
            .with_hint(
                "Set `flotilla:google.credentials` or GOOGLE_CREDENTIALS to working credentials, \
                 or run `gcloud auth application-default login`.",
            )
    }
}

#[async_trait]
impl TokenSource for Library {
    async fn headers(&self, op: &Operation, renew: bool) -> Result<HeaderMap> {
        let credentials = self.credentials(renew)?;
        match op.interruptible(credentials.headers(http::Extensions::new())).await? {
            Ok(CacheableResource::New { data: headers, .. }) => {
                let bearer = headers.get(AUTHORIZATION).and_then(|value| value.to_str().ok());
                redact::remember(bearer.unwrap_or_default().trim_start_matches("Bearer "));
                Ok(headers)
            }
            Ok(CacheableResource::NotModified) => Err(Error::new("the sign-in gave no token")),
            Err(error) => {
                *lock(&self.built) = None;
                let kind = if error.is_transient() { ErrorKind::Passing } else { ErrorKind::Final };
                Err(self.failure(&error).with_kind(kind))
            }
        }
    }
}

/// Acts as a service account. The library can too, but only at Google's standard host.
pub struct Impersonation {
    generate_token: Api,
    delegates: Vec<String>,
    scopes: Vec<String>,
    cached: tokio::sync::Mutex<Option<(AccessToken, Instant)>>,
}

impl Impersonation {
    const LIFETIME: &str = "3600s";
    const RENEW_AFTER: Duration = Duration::from_secs(3000);

    /// `url` is that of the account's `generateAccessToken` call.
    pub fn boxed(
        source: Box<dyn TokenSource>,
        http: &Http,
        url: Endpoint,
        delegates: &[String],
        scopes: &[String],
    ) -> Result<Box<dyn TokenSource>> {
        let full_name = |account: &String| match account.contains('/') {
            true => account.clone(),
            false => format!("projects/-/serviceAccounts/{account}"),
        };
        let caller = Caller { tokens: source, quota_project: None };
        Ok(Box::new(Self {
            generate_token: Api::new(http, url, Arc::new(caller))?,
            delegates: delegates.iter().map(full_name).collect(),
            scopes: scopes.to_vec(),
            cached: tokio::sync::Mutex::default(),
        }))
    }
}

#[async_trait]
impl TokenSource for Impersonation {
    async fn headers(&self, op: &Operation, renew: bool) -> Result<HeaderMap> {
        let mut cached = op.interruptible(self.cached.lock()).await?;
        if let Some((token, issued)) = &*cached
            && !renew
            && issued.elapsed() < Self::RENEW_AFTER
        {
            return Ok(token.0.clone());
        }
        let ask =
            json!({"scope": self.scopes, "delegates": self.delegates, "lifetime": Self::LIFETIME});
        let request = self.generate_token.post(&[]).json(&ask).repeatable(true);
        // Not passed on as it is: its status would be taken for that of the request being signed.
        let answer = request.fetch(op).await.map_err(|error| {
            let kind = if error.may_pass() { ErrorKind::Passing } else { error.kind() };
            Error::new(error.message())
                .with_kind(kind)
                .during("impersonating a service account")
                .with_hint("The caller needs `roles/iam.serviceAccountTokenCreator` on it.")
        })?;
        let token = AccessToken::new(text(&answer["accessToken"]))?;
        Ok(cached.insert((token, Instant::now())).0.0.clone())
    }
}

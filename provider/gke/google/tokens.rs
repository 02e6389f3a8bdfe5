//! Where an access token comes from: the user, a key, or a service that grants one.

use std::sync::Arc;

use async_trait::async_trait;
use jiff::{SignedDuration, Timestamp};
use serde_json::{Value as Json, json};

use super::Caller;
use crate::json::text;
use crate::net::{Api, Endpoint, Http, Token, TokenCache, sign_in_failure};
use crate::operation::{Operation, Result};

pub const LIFETIME: SignedDuration = SignedDuration::from_hours(1);
const HINT: &str = "Set `flotilla:google.credentials` or GOOGLE_CREDENTIALS to working \
    credentials, or run `gcloud auth application-default login`.";

/// One way to sign in, with the token that it last gave.
pub struct Tokens {
    /// Whom the tokens stand for, as far as the credentials tell.
    pub principal: String,
    /// Completes "signing in to Google Cloud with …".
    pub origin: String,
    /// The project whose quota a user's own credentials name.
    pub quota_project: Option<String>,
    source: Box<dyn Source>,
    kept: TokenCache,
}

#[async_trait]
pub trait Source: Send + Sync + 'static {
    async fn token(&self, op: &Operation) -> Result<Token>;

    fn hint(&self) -> &'static str {
        HINT
    }
}

impl Tokens {
    pub fn new(principal: &str, origin: &str, source: impl Source) -> Self {
        Self {
            principal: principal.to_owned(),
            origin: origin.to_owned(),
            quota_project: None,
            source: Box::new(source),
            kept: TokenCache::default(),
        }
    }

    /// `renew` is set when the last token was refused.
    pub async fn get(&self, op: &Operation, renew: bool) -> Result<String> {
        self.kept.get(op, renew, self.source.token(op)).await.map_err(|error| {
            sign_in_failure(error, self.source.hint())
                .during(format!("signing in to Google Cloud with {}", self.origin))
        })
    }

    /// Uses these tokens to act as a service account. `url` is that of its `generateAccessToken`.
    pub fn impersonating(
        self,
        http: &Http,
        url: Endpoint,
        delegates: &[String],
        scopes: &[String],
    ) -> Result<Self> {
        let full_name = |account: &String| match account.contains('/') {
            true => account.clone(),
            false => format!("projects/-/serviceAccounts/{account}"),
        };
        let delegates: Vec<_> = delegates.iter().map(full_name).collect();
        let lifetime = format!("{}s", LIFETIME.as_secs());
        let ask = json!({ "scope": scopes, "delegates": delegates, "lifetime": lifetime });
        let call = url.url().path().rsplit('/').next().unwrap_or_default();
        let account = call.trim_end_matches(":generateAccessToken").replace("%40", "@");
        let origin = self.origin.clone();
        let caller = Caller { tokens: Arc::new(self), quota_project: None };
        let api = Api::new(http, url, Arc::new(caller))?;
        Ok(Self::new(&account, &origin, Impersonation { api, ask }))
    }
}

/// A token that the user gave. Its expiry is not known.
pub struct Given(pub String);

#[async_trait]
impl Source for Given {
    async fn token(&self, _: &Operation) -> Result<Token> {
        Ok(Token { secret: self.0.clone(), expires_at: Timestamp::MAX })
    }
}

struct Impersonation {
    api: Api,
    ask: Json,
}

#[async_trait]
impl Source for Impersonation {
    async fn token(&self, op: &Operation) -> Result<Token> {
        let request = self.api.post(&[]).json(&self.ask).harmless();
        let request = request.expecting("a token", |answer| answer["accessToken"].is_string());
        let answer =
            request.fetch(op).await.map_err(|it| it.during("impersonating a service account"))?;
        let secret = text(&answer["accessToken"]).to_owned();
        Ok(Token { secret, expires_at: Timestamp::now() + LIFETIME })
    }

    fn hint(&self) -> &'static str {
        "The caller needs `roles/iam.serviceAccountTokenCreator` on the service account."
    }
}

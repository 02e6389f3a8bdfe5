//! Signs requests to OKS. A one-time code works once, so it is traded for tokens, which are kept.

use std::sync::Mutex;

use http::HeaderMap;

use super::credentials::Credentials;
use super::settings::Target;
use crate::net::{Api, Http, TokenService, secret_header, sign_in_failure};
use crate::operation::{Operation, Result, lock};

pub const ASK_FOR_CODE: &str = "This account needs a one-time code. Set OKS_OTP_CODE to a fresh \
    one, or use a profile of oks-cli that has `--jwt true` and has signed in.";

/// An access token and its refresh token.
pub type Tokens = [String; 2];

pub struct Session {
    credentials: Credentials,
    tokens: Mutex<Option<Tokens>>,
    /// A client that sends the one-time code, until that has been accepted.
    with_code: tokio::sync::Mutex<Option<Api>>,
}

impl Session {
    pub fn new(http: &Http, target: &Target) -> Result<Self> {
        let with_code = target.code.as_ref().map(|code| {
            let mut service = TokenService { name: "OKS", headers: target.credentials.headers()? };
            service.headers.insert("x-otp-code", secret_header("", code)?);
            service.at(http, target.endpoint.clone())
        });
        Ok(Self {
            credentials: target.credentials.clone(),
            tokens: Mutex::new(target.saved_tokens.clone()),
            with_code: with_code.transpose()?.into(),
        })
    }

    /// `refused` is set when the last headers were answered with 401.
    pub async fn headers(&self, op: &Operation, refused: bool) -> Result<HeaderMap> {
        let mut with_code = op.interruptible(self.with_code.lock()).await?;
        if let Some(api) = with_code.as_ref().filter(|_| refused || lock(&self.tokens).is_none()) {
            let reply = api.get(&["quotas"]).send(op).await.map_err(|error| {
                sign_in_failure(error, ASK_FOR_CODE).during("signing in with the one-time code")
            })?;
            (*lock(&self.tokens), *with_code) = (tokens_in(&reply.headers), None);
        } else if refused {
            // The saved tokens are kept, because other requests may need them and a one-time code
            // works only once.
            return self.credentials.headers();
        }
        let Some([access, refresh]) = lock(&self.tokens).clone() else {
            return self.credentials.headers();
        };
        let mut headers = HeaderMap::new();
        headers.insert("accesstoken", secret_header("", &access)?);
        headers.insert("refreshtoken", secret_header("", &refresh)?);
        Ok(headers)
    }

    /// Keeps the renewed tokens of an answer, if tokens are in use.
    pub fn keep_renewed(&self, headers: &HeaderMap) {
        if let (Some(kept), Some(renewed)) = (lock(&self.tokens).as_mut(), tokens_in(headers)) {
            *kept = renewed;
        }
    }
}

fn tokens_in(headers: &HeaderMap) -> Option<Tokens> {
    let token = |name| Some(headers.get(name)?.to_str().ok()?.to_owned());
    Some([token("access-token")?, token("refresh-token")?])
}

//! Which account the credentials belong to. OKS answers 404 for another account's objects, so a
//! 404 means "gone" only to the account that made the object.

use std::sync::Arc;
use std::time::Duration;

use async_trait::async_trait;
use http::HeaderMap;
use jiff::Timestamp;
use serde_json::Value as Json;
use sha2::{Digest, Sha256};
use tokio::sync::OnceCell;
use url::Url;

use super::credentials::Credentials;
use super::settings::Target;
use crate::net::{Api, Http, Signer, Vendor, secret_header};
use crate::operation::{Error, Operation, Result};

const CALL: [&str; 1] = ["ReadAccounts"];
const BODY: &str = "{}";
/// The time-out is short, because a firewall may let OKS through and drop calls to the main API.
const PATIENCE: Duration = Duration::from_secs(15);
/// Marks a digest of the access key or login, which stands in for an ID that Outscale withholds.
const DIGEST: &str = "credentials:";

pub struct Account {
    /// Outscale's main API. OKS knows only the accounts that it makes for projects.
    api: Option<Api>,
    id: OnceCell<Option<String>>,
    digest: String,
    is_disputed: bool,
}

impl Account {
    pub fn new(http: &Http, target: &Target) -> Result<Self> {
        let api = target.main_endpoint.clone().map(|endpoint| {
            let (credentials, region) = (target.credentials.clone(), target.region.clone());
            let caller = Caller { credentials, region, url: endpoint.join(&CALL)? };
            Api::new(http, endpoint, Arc::new(caller))
        });
        let (Credentials::Keys { access: name, .. } | Credentials::Login { login: name, .. }) =
            &target.credentials;
        let digest = format!("{DIGEST}{}", hex::encode(&Sha256::digest(name)[..6]));
        let is_disputed = target.overrules_environment;
        Ok(Self { api: api.transpose()?, id: OnceCell::new(), digest, is_disputed })
    }

    /// The account's ID, or else a digest that tells these credentials from others.
    pub async fn name(&self, op: &Operation) -> Result<&str> {
        let id = op.interruptible(self.id.get_or_try_init(|| self.read_id(op))).await??;
        Ok(id.as_deref().unwrap_or(&self.digest))
    }

    /// The account to record for an object that this account has made or found. `recorded` is what
    /// state holds.
    pub async fn owner<'a>(&'a self, op: &Operation, recorded: Option<&'a str>) -> Result<&'a str> {
        match recorded.filter(|it| !it.is_empty() && !it.starts_with(DIGEST)) {
            Some(id) => Ok(id),
            None => self.name(op).await,
        }
    }

    /// Fails unless a 404 from this account proves that an object of the `recorded` account is
    /// gone.
    pub async fn confirm_absence(&self, op: &Operation, recorded: Option<&str>) -> Result<()> {
        let Some(recorded) = recorded.filter(|it| !it.is_empty()) else {
            if !self.is_disputed {
                return Ok(());
            }
            return Err(Error::new(
                "OKS does not show it to the named profile, but it may have been made with the \
                 other credentials that the environment holds",
            )
            .with_hint(
                "Keep only the credentials that made it: unset either the profile or the \
                OSC_* variables.",
            ));
        };
        if recorded == self.digest {
            return Ok(());
        }
        match self.name(op).await? {
            caller if caller == recorded => Ok(()),
            caller => Err(Error::new(format!(
                "OKS does not show it, but it was made by the account {recorded}, and the \
                 provider signs in as {caller}"
            ))
            .with_hint(
                "Sign in to the account that made it. If it is certainly gone, forget it with \
                 `pulumi state delete`.",
            )),
        }
    }

    /// `None` if the main API refuses or is out of reach, which must not stop work with OKS.
    async fn read_id(&self, op: &Operation) -> Result<Option<String>> {
        let Some(api) = &self.api else { return Ok(None) };
        let id_in = |answer: &Json| answer["Accounts"][0]["AccountId"].as_str().map(str::to_owned);
        let request = api.post(&CALL).body("application/json", BODY.to_owned()).harmless();
        let request = request.expecting("an account", move |answer| id_in(answer).is_some());
        match request.fetch(&op.limited_to(PATIENCE)).await {
            Ok(answer) => Ok(id_in(&answer)),
            Err(error) => {
                op.may_continue()?;
                tracing::info!("the account's ID is not known: {}", error.message());
                Ok(None)
            }
        }
    }
}

/// Signs the one call that is made to the main API.
struct Caller {
    credentials: Credentials,
    region: String,
    url: Url,
}

#[async_trait]
impl Vendor for Caller {
    fn name(&self) -> &'static str {
        "Outscale"
    }

    async fn authorize(&self, _: &Operation, _: bool) -> Result<HeaderMap> {
        let now = Timestamp::now();
        let Credentials::Keys { access: access_key, secret: secret_key } = &self.credentials else {
            let mut headers = self.credentials.headers()?;
            let date = now.strftime("%Y%m%dT%H%M%SZ").to_string();
            headers.insert("x-osc-date", date.parse().map_err(|_| Error::bug())?);
            return Ok(headers);
        };
        let signer = Signer { access_key, secret_key, region: &self.region, service: "oapi" };
        let signed = signer.sign_post(&self.url, &[], BODY, now)?;
        let mut headers = HeaderMap::new();
        headers.insert("x-amz-date", signed["x-amz-date"].parse().map_err(|_| Error::bug())?);
        headers.insert("authorization", secret_header("", &signed["authorization"])?);
        Ok(headers)
    }

    fn message(&self, body: &Json) -> Option<String> {
        body["Errors"][0]["Type"].as_str().map(str::to_owned)
    }
}

//! The OKS API: how it signs in, refuses, and says that something is gone.

use std::sync::Arc;

use async_trait::async_trait;
use http::HeaderMap;
use serde_json::Value as Json;

use super::access::Clients;
use super::account::Account;
use super::session::{ASK_FOR_CODE, Session};
use super::settings::Settings;
use crate::json::items;
use crate::machine::{in_home, variable};
use crate::net::{Api, Http, Vendor, resend_while_busy};
use crate::operation::{Error, Operation, Result};
use crate::resource::{Context, Identity, Platform};

/// A client for one account in one region.
pub struct Oks {
    pub api: Api,
    pub region: String,
    pub(super) account: Account,
    pub(super) clients: Clients,
    source: String,
}

#[async_trait]
impl Platform for Oks {
    const KEY: &'static str = "outscale";
    type Settings = Settings;

    fn connect(settings: Settings, http: &Http) -> Result<Self> {
        let target = settings.resolve(variable, |path| in_home(path))?;
        let (session, account) = (Session::new(http, &target)?, Account::new(http, &target)?);
        let api = Api::new(http, target.endpoint, Arc::new(session))?;
        let (region, source) = (target.region, target.source);
        Ok(Self { api, region, account, clients: Clients::default(), source })
    }

    async fn identity(&self, op: &Operation) -> Result<Identity> {
        self.api.get(&["quotas"]).fetch(op).await?;
        let principal = format!("the account {} in {}", self.account.name(op).await?, self.region);
        Ok(Identity { principal, source: self.source.clone() })
    }
}

impl Oks {
    /// Sets the output `accountId` of an object that this account makes or has found. `recorded`
    /// is what state holds so far.
    pub async fn record_account(&self, cx: &Context, recorded: Option<&str>) -> Result<()> {
        cx.record("accountId", self.account.owner(cx, recorded).await?);
        Ok(())
    }

    /// Fails unless this client calls `region`, where a resource was made, if that is known.
    /// Any other region would answer that the resource is gone.
    pub fn expect_region(&self, region: &str) -> Result<()> {
        if region.is_empty() || region == self.region {
            return Ok(());
        }
        let calls = &self.region;
        Err(Error::new(format!("it lives in the region {region}, but the provider calls {calls}"))
            .with_hint(format!("Give it a provider whose `outscale.region` is {region}.")))
    }
}

#[async_trait]
impl Vendor for Session {
    fn name(&self) -> &'static str {
        "OKS"
    }

    async fn authorize(&self, op: &Operation, renew: bool) -> Result<HeaderMap> {
        self.headers(op, renew).await
    }

    fn observe(&self, headers: &HeaderMap) {
        self.keep_renewed(headers);
    }

    fn message(&self, body: &Json) -> Option<String> {
        details(body).or_else(|| body["message"].as_str().map(str::to_owned))
    }

    /// Whether OKS says that the object is gone. Such a 404 names the project or cluster, unlike
    /// one for an unknown route.
    fn is_absence(&self, status: u16, body: &Json) -> bool {
        let said = details(body).unwrap_or_default().to_lowercase();
        let names_it = said.starts_with("project ") || said.starts_with("cluster ");
        match status {
            404 => names_it && said.contains("not found"),
            409 => said.contains("has been deleted"),
            _ => false,
        }
    }

    fn hint(&self, status: u16, body: &Json) -> Option<String> {
        let said = details(body);
        let says = |words| said.as_ref().is_some_and(|said| said.contains(words));
        let hint = match status {
            _ if !body["otp_required"].is_null() => ASK_FOR_CODE,
            401 | 403 if said.is_none() => {
                "Check the credentials and their region. OKS accepts the root account's keys only."
            }
            403 if says("disable_api_termination") => {
                "Deletion protection is on. Set `disableApiTermination: false`, run `pulumi up`, \
                 and then delete it."
            }
            403 if says("active cluster") => "Delete the project's clusters first.",
            403 if says("cannot have more than") => {
                "Delete one, or ask Outscale to raise the quota, which `getOksQuotas` shows."
            }
            404 if !self.is_absence(status, body) => {
                "Check the OKS endpoint: it must end in /api/v2."
            }
            422 if says("version of Kubernetes") => "`getOksQuotas` lists the versions on offer.",
            _ => return None,
        };
        Some(hint.to_owned())
    }

    fn is_busy(&self, status: u16, body: &Json) -> bool {
        is_busy(status, body)
    }
}

/// Whether OKS is under maintenance, or the project or cluster is not ready yet. A failed project
/// does not count.
fn is_busy(status: u16, body: &Json) -> bool {
    matches!(status, 423 | 503) && details(body).is_some_and(|said| !said.ends_with(": failed"))
}

/// The texts in OKS's error envelope. A gateway's errors have none.
fn details(body: &Json) -> Option<String> {
    let text = |json: &Json| json.as_str().map_or_else(|| json.to_string(), str::to_owned);
    let violation = |violation: &Json| {
        let place: Vec<_> = items(&violation["loc"]).iter().map(text).collect();
        format!("{}: {}", place.join("."), text(&violation["msg"]))
    };
    let texts = body["Errors"].as_array()?.iter().flat_map(|error| match &error["Details"] {
        Json::Array(violations) => violations.iter().map(violation).collect(),
        other => vec![text(other)],
    });
    Some(texts.collect::<Vec<_>>().join("; "))
}

/// Calls `send` until OKS is no longer too busy for it, which can take many minutes.
pub async fn when_free<T, Sent>(op: &Operation, send: impl FnMut() -> Sent) -> Result<T>
where
    Sent: Future<Output = Result<T>>,
{
    resend_while_busy(op, "OKS to accept the request", send, |error| {
        is_busy(error.status().unwrap_or(0), error.body())
            .then(|| details(error.body()).unwrap_or_default())
    })
    .await
}

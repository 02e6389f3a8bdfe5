//! Qovery's API, and the habits that all its resources share.
//!
//! A [`Collection`] creates, finds and deletes the objects of one [`ObjectType`]. A [`Watch`] starts an
//! action on an environment or a cluster and follows it to its end.

mod absence;
mod batch;
mod busy;
mod collection;
mod create;
mod home;
mod id;
mod json;
mod kind;
mod logs;
mod patience;
mod removal;
mod run;
mod shared;
mod status;
mod watch;

use std::collections::HashSet;
use std::ops::Deref;
use std::sync::{Arc, Mutex};
use std::time::{Duration, SystemTime, UNIX_EPOCH};

use async_trait::async_trait;
use http::HeaderMap;
use http::header::AUTHORIZATION;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value as Json;
use tokio::sync::RwLock;
use tokio::time::Instant;

pub use self::absence::{confirm_deleted, may_be_missing};
pub use self::batch::Batch;
use self::batch::Batches;
pub use self::busy::WhenBusy;
pub use self::collection::Collection;
use self::create::KnownObjects;
pub use self::home::Home;
pub use self::id::{id_parts, own_id, parent_id, uuid};
pub use self::json::{holding, ids_in, into_results, off_contract, only, references, results};
pub use self::kind::{
    CLUSTER, ENVIRONMENT, InEnvironment, InOrganization, InProject, ORGANIZATION, ObjectType,
    PROJECT,
};
pub use self::run::Action;
use self::shared::{Keyed, SharedReads};
pub use self::status::{State, Status};
pub use self::watch::{Participants, Watch};
use crate::json::text;
use crate::machine::{tidy, variable};
use crate::net::{Api, Budget, Endpoint, Http, Vendor, secret_header};
use crate::operation::{Error, Operation, Result};
use crate::resource::Flag::{Env, Secret, SelectsTarget};
use crate::resource::{Identity, Platform, flags};

const PUBLIC_API: &str = "https://api.qovery.com";
const SET_THE_TOKEN: &str = "Set it with `pulumi config set --secret --path \
                             flotilla:qovery.token`, or in the variable QOVERY_API_TOKEN.";
const CHECK_THE_ADDRESS: &str =
    "Check `flotilla:qovery.apiUrl` (or QOVERY_API_URL), and any proxy on the way.";

/// How to reach Qovery.
#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
#[schemars(rename = "QoverySettings")]
pub struct Settings {
    /// An API token of the organization, or the access token of a console sign-in.
    #[schemars(transform = flags([Secret, Env(&["QOVERY_API_TOKEN"])]))]
    token: Option<String>,
    /// The API's address, if it is not `https://api.qovery.com`.
    #[schemars(transform = flags([SelectsTarget, Env(&["QOVERY_API_URL"])]))]
    api_url: Option<String>,
}

/// The client. All calls share one, and through it their polls and lists.
pub struct Qovery {
    api: Api,
    /// Where the token came from.
    token_source: &'static str,
    connected_at: Instant,
    reads: SharedReads,
    batches: Batches,
    known_objects: KnownObjects,
    /// Qovery runs one action at a time on an environment or a cluster.
    turns: Keyed<()>,
    /// Every custom role has a row for each project and cluster, and Qovery fails when a role is
    /// written while rows come or go. Role writes hold this alone; the others share it.
    pub role_rows: RwLock<()>,
    /// The environments that a `Deployment` has been created or updated for in this run.
    pub deployed: Mutex<HashSet<String>>,
}

#[async_trait]
impl Platform for Qovery {
    const KEY: &'static str = "qovery";
    const SERVER_OWNED: &'static [&'static str] = super::server_owned::FIELDS;
    const RESHAPED: &'static [&'static str] = &["annotations", "features"];
    type Settings = Settings;

    fn connect(settings: Settings, http: &Http) -> Result<Self> {
        let token = settings.token.unwrap_or_default();
        let token = tidy(&token);
        if token.is_empty() {
            return Err(Error::new("no Qovery API token is set").with_hint(SET_THE_TOKEN));
        }
        let is_console_token = token.starts_with("eyJ") && token.split('.').count() == 3;
        let scheme = if is_console_token { "Bearer " } else { "Token " };
        let header = secret_header(scheme, token).map_err(|e| e.with_hint(SET_THE_TOKEN))?;
        let vendor = Authorization(HeaderMap::from_iter([(AUTHORIZATION, header)]));

        let is_from_variable = variable("QOVERY_API_TOKEN").is_some_and(|it| tidy(&it) == token);

        let url = settings.api_url.filter(|url| !url.trim().is_empty());
        let setting = "`flotilla:qovery.apiUrl` (or QOVERY_API_URL)";
        let endpoint = Endpoint::parse(url.as_deref().unwrap_or(PUBLIC_API), setting)?;
        Ok(Self {
            api: Api::new(http, endpoint, Arc::new(vendor))?,
            token_source: if is_from_variable {
                "QOVERY_API_TOKEN"
            } else {
                "flotilla:qovery.token"
            },
            connected_at: Instant::now(),
            reads: SharedReads::default(),
            batches: Batches::default(),
            known_objects: KnownObjects::default(),
            turns: Keyed::default(),
            role_rows: RwLock::default(),
            deployed: Mutex::default(),
        })
    }

    /// An API token has no account of its own, so it is known by its organization.
    async fn identity(&self, op: &Operation) -> Result<Identity> {
        let answer = self.get(&["organization"]).fetch(op).await?;
        let principal = match results(&answer)? {
            [only] => format!("a token of the organization `{}`", text(&only["name"])),
            all => format!("a token that sees {} organizations", all.len()),
        };
        Ok(Identity { principal, source: self.token_source.to_owned() })
    }
}

impl Deref for Qovery {
    type Target = Api;

    fn deref(&self) -> &Api {
        &self.api
    }
}

/// Holds the headers that sign every request.
struct Authorization(HeaderMap);

#[async_trait]
impl Vendor for Authorization {
    fn name(&self) -> &'static str {
        "Qovery"
    }

    async fn authorize(&self, _: &Operation, _renew: bool) -> Result<HeaderMap> {
        Ok(self.0.clone())
    }

    fn message(&self, body: &Json) -> Option<String> {
        let texts = ["detail", "message", "error"].map(|key| text(&body[key]));
        texts.into_iter().find(|text| !text.is_empty()).map(str::to_owned)
    }

    fn is_absence(&self, status: u16, body: &Json) -> bool {
        absence::is_not_found(status, body)
    }

    fn hint(&self, status: u16, body: &Json) -> Option<String> {
        match status {
            404 if !self.is_absence(status, body) => Some(CHECK_THE_ADDRESS.to_owned()),
            401 => Some(format!("The API token is wrong or has been revoked. {SET_THE_TOKEN}")),
            403 => Some(
                "Check the IDs, and that the token (`flotilla:qovery.token` or QOVERY_API_TOKEN) \
                 belongs to this organization and has a role that allows this."
                    .to_owned(),
            ),
            _ => None,
        }
    }

    fn budget(&self, headers: &HeaderMap) -> Option<Budget> {
        let number = |name: &str| headers.get(name)?.to_str().ok()?.trim().parse::<u64>().ok();
        let count = |name| number(name).and_then(|count| u32::try_from(count).ok()).unwrap_or(0);
        let now = SystemTime::now().duration_since(UNIX_EPOCH).ok()?;
        Some(Budget {
            limit: count("x-ratelimit-limit"),
            remaining: count("x-ratelimit-remaining"),
            resets_in: Duration::from_secs(number("x-ratelimit-reset")?).saturating_sub(now),
        })
    }
}

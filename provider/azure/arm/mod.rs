//! The one client of Azure Resource Manager.

mod aks;
mod id;
mod operation;
mod pace;
mod vendor;
mod write;

use std::collections::HashSet;
use std::sync::Arc;

use async_trait::async_trait;
use http::Method;
use serde_json::Value as Json;
use tokio::sync::OnceCell;

pub use self::aks::{AksId, Upgrades};
pub use self::id::{ArmId, Collection, fleets_path};
pub use self::operation::readiness;
pub use self::vendor::describe;
use super::settings::Settings;
use super::sign_in::SignIn;
use crate::json::{items, text};
use crate::machine::variable;
use crate::net::{Api, Http, Request};
use crate::operation::{During, Error, Operation, Result, absent_if};
use crate::resource::{Identity, Listed, Platform};

const API_VERSION: &str = "2026-06-01";
const RESOURCE_GROUPS_API_VERSION: &str = "2021-04-01";

pub struct Arm {
    api: Api,
    sign_in: Arc<SignIn>,
    subscription: OnceCell<String>,
    pace: pace::Pace,
}

#[async_trait]
impl Platform for Arm {
    const KEY: &'static str = "azure";
    const SERVER_OWNED: &'static [&'static str] = super::server_owned::FIELDS;
    const RESHAPED: &'static [&'static str] = &["identity.userAssignedIdentities"];
    type Settings = Settings;

    fn connect(settings: Settings, http: &Http) -> Result<Self> {
        // Ignoring this variable would send a private cloud's credentials to the public cloud.
        if variable("ARM_METADATA_HOSTNAME").is_some() && settings.endpoint.is_none() {
            return Err(Error::new("ARM_METADATA_HOSTNAME is set, but clouds are not discovered")
                .with_hint("Set `endpoint` and `authorityHost` in `flotilla:azure`."));
        }
        let cloud = settings.cloud()?;
        let sign_in = Arc::new(SignIn::new(settings, cloud.clone(), http)?);
        let api = Api::new(http, cloud.resource_manager, sign_in.clone())?;
        Ok(Self { api, sign_in, subscription: OnceCell::new(), pace: pace::Pace::default() })
    }

    async fn identity(&self, op: &Operation) -> Result<Identity> {
        self.sign_in.identity(op).await
    }
}

impl Arm {
    /// The subscription for new fleets. Everything else has its own in its ID.
    pub async fn subscription(&self, op: &Operation) -> Result<&str> {
        Ok(self.subscription.get_or_try_init(|| self.sign_in.subscription(op)).await?)
    }

    /// A new token of the same identity, for an application other than Resource Manager.
    pub async fn token_for(&self, op: &Operation, application: &str) -> Result<String> {
        Ok(self.sign_in.new_token(op, application).await?.secret)
    }

    /// The configured region, or else that of the fleet's resource group.
    pub async fn default_location(&self, op: &Operation, fleet: &ArmId) -> Result<String> {
        if let Some(location) = &self.sign_in.settings().location {
            return Ok(location.clone());
        }
        let path = ["subscriptions", &fleet.subscription, "resourceGroups", &fleet.resource_group];
        let request = self.api.get(&path).query("api-version", RESOURCE_GROUPS_API_VERSION);
        let request = request.expecting("a location", |group| group["location"].is_string());
        let group = request.fetch(op).await.map_err(|error| match error.status() {
            Some(403) => error.with_hint(
                "Set `location`. Fleet Manager's Contributor role cannot read a resource group.",
            ),
            _ => error,
        });
        let group = group.during("looking up the resource group's location")?;
        Ok(text(&group["location"]).to_owned())
    }

    /// The object, or `None` if it is certainly gone.
    pub async fn get(&self, op: &Operation, id: &ArmId) -> Result<Option<Json>> {
        let name = id.name().to_owned();
        let is_it = move |object: &Json| {
            let last_part = text(&object["id"]).rsplit('/').next();
            last_part.is_some_and(|part| part.eq_ignore_ascii_case(&name))
        };
        let request = self.request(Method::GET, &id.segments()).expecting("the object", is_it);
        absent_if(request.fetch(op).await, Error::is_absence)
    }

    /// An object that must be there.
    pub async fn get_existing(&self, op: &Operation, id: &ArmId) -> Result<Json> {
        self.get(op, id).await?.ok_or_else(|| Error::vanished(id))
    }

    /// The IDs and names in the collection at `path`.
    pub async fn list(
        &self,
        op: &Operation,
        path: &[&str],
        collection: Option<Collection>,
    ) -> Result<Vec<Listed>> {
        let items = self.items(op, path).await?;
        let ids = items.iter().filter_map(|item| ArmId::parse(item["id"].as_str()?, collection));
        Ok(ids.map(|id| Listed { id: id.to_string(), name: id.name().to_owned() }).collect())
    }

    /// Every item of the collection at `path`, across pages.
    pub async fn items(&self, op: &Operation, path: &[&str]) -> Result<Vec<Json>> {
        self.pages(op, self.request(Method::GET, path)).await
    }

    async fn pages<'a>(&'a self, op: &Operation, mut request: Request<'a>) -> Result<Vec<Json>> {
        let (mut found, mut followed) = (Vec::new(), HashSet::new());
        let is_page = |page: &Json| {
            page["value"].as_array().is_some_and(|all| all.iter().all(|it| it["id"].is_string()))
        };
        loop {
            let page = request.expecting("a list", is_page).fetch(op).await?;
            found.extend_from_slice(items(&page["value"]));
            let Some(link) = page["nextLink"].as_str().filter(|link| !link.is_empty()) else {
                return Ok(found);
            };
            if !followed.insert(link.to_owned()) {
                return Err(Error::new("Azure's list leads back to a page that it gave before"));
            }
            request = self.api.follow(link);
        }
    }

    /// A POST to the action `name` of an object.
    pub fn action(&self, id: &ArmId, name: &str) -> Request<'_> {
        self.request(Method::POST, &[id.segments(), vec![name]].concat())
    }

    pub fn request(&self, method: Method, path: &[&str]) -> Request<'_> {
        self.api.request(method, path).query("api-version", API_VERSION)
    }
}

/// The version of an object, quotes included. It is in the body, not in a header.
pub fn etag(object: &Json) -> &str {
    object["eTag"].as_str().unwrap_or("*")
}

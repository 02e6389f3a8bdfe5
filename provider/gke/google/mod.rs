//! The client for Google's APIs: where they are, who calls them, and how they refuse.

mod credentials_file;
mod grants;
mod key;
mod settings;
mod sign_in;
mod subject;
mod tokens;

use std::sync::Arc;

use async_trait::async_trait;
use http::{HeaderMap, HeaderValue};
use serde_json::Value as Json;

use self::settings::GoogleSettings;
use self::tokens::Tokens;
use super::address::{Place, is_number, project_in};
use crate::json::{items, text};
use crate::machine::given;
use crate::net::{Api, Http, Vendor, secret_header};
use crate::operation::{Error, Operation, Result};
use crate::resource::{Identity, Platform};

pub struct Google {
    settings: GoogleSettings,
    tokens: Arc<Tokens>,
    resource_manager: Api,
}

#[async_trait]
impl Platform for Google {
    const KEY: &'static str = "google";
    type Settings = GoogleSettings;

    fn connect(settings: GoogleSettings, http: &Http) -> Result<Self> {
        let tokens = Arc::new(sign_in::choose(&settings, http)?);
        let quota_project = settings.quota_project().or(tokens.quota_project.as_deref());
        let quota_project = quota_project.map(HeaderValue::try_from).transpose();
        let caller = Caller {
            tokens: tokens.clone(),
            quota_project: quota_project
                .map_err(|_| Error::new("`flotilla:google.billingProject` is not a project ID"))?,
        };
        let resource_manager = Api::new(http, settings.resource_manager()?, Arc::new(caller))?;
        Ok(Self { settings, tokens, resource_manager })
    }

    async fn identity(&self, op: &Operation) -> Result<Identity> {
        self.tokens.get(op, false).await?;
        Ok(Identity {
            principal: self.tokens.principal.clone(),
            source: self.tokens.origin.clone(),
        })
    }
}

impl Google {
    /// A project and region, each taken from the settings if it is not given.
    pub fn place(&self, project: Option<&str>, location: Option<&str>) -> Result<Place> {
        let missing = |input: &str, key: &str, variable: &str| {
            Error::new(format!("no Google Cloud {key} is set"))
                .with_hint(format!("Set `{input}`, `flotilla:google.{key}` or {variable}."))
        };
        let project = project.or(given(self.settings.project.as_deref()));
        let location = location.or(given(self.settings.region.as_deref()));
        Place::new(
            project.ok_or_else(|| missing("project", "project", "GOOGLE_PROJECT"))?,
            location.ok_or_else(|| missing("location", "region", "GOOGLE_REGION"))?,
        )
    }

    /// The Multi-Cloud API, which has a host in each region.
    pub fn api(&self, place: &Place) -> Result<Api> {
        Ok(self.resource_manager.at(self.settings.multi_cloud(place.location())?))
    }

    pub async fn server_config(&self, op: &Operation, place: &Place) -> Result<Json> {
        let api = self.api(place)?;
        let request = api.get(&place.path(&["azureServerConfig"]));
        request
            .expecting("any version", |config| config["validVersions"].is_array())
            .fetch(op)
            .await
    }

    /// References between resources are documented with the project's number, not its ID.
    pub async fn project_number(&self, op: &Operation, place: &Place) -> Result<String> {
        let project = place.project();
        if is_number(project) {
            return Ok(project.to_owned());
        }
        // The server config is asked first, because it needs no further API or permission.
        let config = match self.server_config(op, place).await {
            Err(refusal) if refusal.status() == Some(403) => Json::Null,
            other => other?,
        };
        let named = config["name"].as_str().and_then(project_in);
        if let Some(number) = named.filter(|named| is_number(named)) {
            return Ok(number.to_owned());
        }
        let found = self.resource_manager.get(&["projects", project]).fetch(op).await;
        let number = found.and_then(|found| {
            let number = found["projectNumber"].as_str().map(str::to_owned);
            number.ok_or_else(|| Error::new("the answer holds none"))
        });
        number.map_err(|error| {
            error
                .during(format!("finding the number of the project {project}"))
                .with_hint("Give the project's number in place of its ID.")
        })
    }
}

/// Google's name for a refusal, such as `NOT_FOUND`. An answer from anything but the API has none.
pub fn status_of(error: &Error) -> &str {
    text(&error.body()["error"]["status"])
}

struct Caller {
    tokens: Arc<Tokens>,
    quota_project: Option<HeaderValue>,
}

#[async_trait]
impl Vendor for Caller {
    fn name(&self) -> &'static str {
        "Google Cloud"
    }

    async fn authorize(&self, op: &Operation, renew: bool) -> Result<HeaderMap> {
        let bearer = secret_header("Bearer ", &self.tokens.get(op, renew).await?)?;
        let mut headers = HeaderMap::from_iter([(http::header::AUTHORIZATION, bearer)]);
        if let Some(project) = &self.quota_project {
            headers.insert("x-goog-user-project", project.clone());
        }
        Ok(headers)
    }

    fn message(&self, body: &Json) -> Option<String> {
        let message = body["error"]["message"].as_str()?;
        let status = body["error"]["status"].as_str();
        Some(status.map_or_else(|| message.to_owned(), |status| format!("{status}: {message}")))
    }

    /// Google also answers `NOT_FOUND` for a route that the API does not have.
    fn is_absence(&self, status: u16, body: &Json) -> bool {
        let said = text(&body["error"]["message"]).to_lowercase();
        let is_about_route =
            ["method not found", "requested url"].iter().any(|it| said.contains(it));
        status == 404 && body["error"]["status"] == "NOT_FOUND" && !is_about_route
    }

    fn hint(&self, status: u16, body: &Json) -> Option<String> {
        let mut details = items(&body["error"]["details"]).iter();
        let hint = match status {
            401 => "Check the Google credentials. An `accessToken` expires, and cannot be renewed.",
            403 if details.any(|detail| detail["reason"] == "SERVICE_DISABLED") => {
                "Enable the API in the project, as with \
                 `gcloud services enable gkemulticloud.googleapis.com`."
            }
            403 => "Check the project, and that the caller has `roles/gkemulticloud.admin` in it.",
            404 if !self.is_absence(status, body) => {
                "This answer is not about the object, so nothing is taken as deleted. Check \
                 `location` and any custom endpoint. GKE on Azure shuts down on 17 March 2027: \
                 after that, forget the resource with `pulumi state delete`."
            }
            _ => return None,
        };
        Some(hint.to_owned())
    }
}

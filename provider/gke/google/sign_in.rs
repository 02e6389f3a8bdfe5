//! Chooses how to sign in, in pulumi-gcp's order. Nothing here uses the network.

use serde_json::{Value as Json, json};

use super::credentials_file::{self, required};
use super::grants::{Exchange, Metadata, Refresh};
use super::key::Key;
use super::settings::{GoogleExternalCredentials, GoogleSettings};
use super::subject::Subject;
use super::tokens::{Given, Tokens};
use crate::json::{items, text};
use crate::machine::{given, variable};
use crate::net::{Endpoint, Http};
use crate::operation::{During, Error, Result};

const CLOUD_PLATFORM: &str = "https://www.googleapis.com/auth/cloud-platform";
const CREDENTIALS_VARIABLES: [&str; 4] = [
    "GOOGLE_CREDENTIALS",
    "GOOGLE_CLOUD_KEYFILE_JSON",
    "GCLOUD_KEYFILE_JSON",
    "GOOGLE_APPLICATION_CREDENTIALS",
];
const IMPERSONATION_URL: &str = "service_account_impersonation_url";

pub fn choose(settings: &GoogleSettings, http: &Http) -> Result<Tokens> {
    let scopes = if settings.scopes.is_empty() { any_api() } else { settings.scopes.clone() };
    let Some(account) = given(settings.impersonate_service_account.as_deref()) else {
        return SignIn { settings, http, scopes }.first_available();
    };
    let caller = SignIn { settings, http, scopes: any_api() }.first_available()?;
    let delegates = &settings.impersonate_service_account_delegates;
    caller.impersonating(http, impersonation_url(settings, account)?, delegates, &scopes)
}

struct SignIn<'a> {
    settings: &'a GoogleSettings,
    http: &'a Http,
    scopes: Vec<String>,
}

impl SignIn<'_> {
    fn first_available(&self) -> Result<Tokens> {
        let plain = |token: &str, origin| {
            Ok(Tokens::new("the access token's owner", origin, Given(token.to_owned())))
        };
        let load = |setting: &str, origin: &str| {
            self.with_file(credentials_file::load(setting, origin)?, origin)
                .during(format!("signing in to Google Cloud with {origin}"))
        };
        if let Some(external) = &self.settings.external_credentials {
            return self.with_identity_token(external);
        }
        if let Some(token) = given(self.settings.access_token.as_deref()) {
            return plain(token, "`flotilla:google.accessToken`");
        }
        if let Some(credentials) = given(self.settings.credentials.as_deref()) {
            return load(credentials, "`flotilla:google.credentials`");
        }
        if let Some(token) = variable("GOOGLE_OAUTH_ACCESS_TOKEN") {
            return plain(&token, "GOOGLE_OAUTH_ACCESS_TOKEN");
        }
        for name in CREDENTIALS_VARIABLES {
            if let Some(credentials) = variable(name) {
                return load(&credentials, name);
            }
        }
        if let Some(path) = credentials_file::saved_by_gcloud() {
            let path = path.to_string_lossy();
            return load(&path, &path);
        }
        let origin = "the metadata server, as no credentials are set";
        let machine = Metadata::new(self.http, &self.scopes)?;
        Ok(Tokens::new("this machine's service account", origin, machine))
    }

    fn with_identity_token(&self, external: &GoogleExternalCredentials) -> Result<Tokens> {
        let account = impersonation_url(self.settings, &external.service_account_email)?;
        let file = json!({
            "audience": external.audience,
            "subject_token_type": "urn:ietf:params:oauth:token-type:jwt",
            "token_url": self.settings.sts()?.join(&["token"])?.as_str(),
            IMPERSONATION_URL: account.url().as_str(),
        });
        let subject = Subject::Given(external.identity_token.clone());
        self.federated(file, subject, "`flotilla:google.externalCredentials`")
    }

    fn with_file(&self, file: Json, origin: &str) -> Result<Tokens> {
        let quota_project = file["quota_project_id"].as_str().map(str::to_owned);
        let user = given(file["account"].as_str()).unwrap_or("the user who logged in with gcloud");
        let mut tokens = match text(&file["type"]) {
            "service_account" => {
                let key = Key { file: file.clone(), scopes: self.scopes.clone() };
                Tokens::new(required(&file, "client_email")?, origin, key)
            }
            "authorized_user" => {
                Tokens::new(user, origin, Refresh::of_google_user(self.http, &file)?)
            }
            "external_account_authorized_user" => {
                Tokens::new(user, origin, Refresh::of_workforce_user(self.http, &file)?)
            }
            "impersonated_service_account" => {
                let url = Endpoint::parse(required(&file, IMPERSONATION_URL)?, IMPERSONATION_URL)?;
                let delegates = items(&file["delegates"]).iter().map(|it| text(it).to_owned());
                let caller = SignIn { scopes: any_api(), ..*self };
                let caller = caller.with_file(file["source_credentials"].clone(), origin)?;
                caller.impersonating(self.http, url, &Vec::from_iter(delegates), &self.scopes)?
            }
            "external_account" => {
                self.federated(file, Subject::Sourced(self.http.clone()), origin)?
            }
            _ => {
                return Err(Error::new("the credentials have no `type` that can sign in")
                    .with_hint(
                        "Use a service account key, a workload identity configuration, or the file \
                     that `gcloud auth application-default login` writes.",
                    ));
            }
        };
        tokens.quota_project = quota_project;
        Ok(tokens)
    }

    /// `file` has the keys of an `external_account` file.
    fn federated(&self, file: Json, subject: Subject, origin: &str) -> Result<Tokens> {
        let account = file[IMPERSONATION_URL].as_str();
        let account = account.map(|url| Endpoint::parse(url, IMPERSONATION_URL)).transpose()?;
        let scopes = if account.is_some() { any_api() } else { self.scopes.clone() };
        let principal = format!("an identity of {}", required(&file, "audience")?);
        let tokens =
            Tokens::new(&principal, origin, Exchange::new(self.http, file, subject, &scopes)?);
        match account {
            Some(url) => tokens.impersonating(self.http, url, &[], &self.scopes),
            None => Ok(tokens),
        }
    }
}

fn impersonation_url(settings: &GoogleSettings, account: &str) -> Result<Endpoint> {
    let url = settings.iam_credentials()?.join(&["projects", "-", "serviceAccounts", account])?;
    Endpoint::parse(&format!("{url}:generateAccessToken"), "the service account's URL")
}

fn any_api() -> Vec<String> {
    vec![CLOUD_PLATFORM.to_owned()]
}

//! Chooses how to sign in, in pulumi-gcp's order. Nothing here uses the network.

use std::sync::Arc;

use google_cloud_auth::credentials::external_account::ProgrammaticBuilder;
use google_cloud_auth::credentials::{
    external_account, external_account_authorized_user, impersonated, mds, service_account,
    user_account,
};
use serde_json::{Value as Json, json};

use super::credentials_file::{self, IdentityToken};
use super::settings::{GoogleExternalCredentials, GoogleSettings};
use super::tokens::{AccessToken, Impersonation, Library, TokenSource};
use crate::json::text;
use crate::machine::{given, variable};
use crate::net::{Endpoint, Http};
use crate::operation::{Error, Result};

const CLOUD_PLATFORM: &str = "https://www.googleapis.com/auth/cloud-platform";
const CREDENTIALS_VARIABLES: [&str; 4] = [
    "GOOGLE_CREDENTIALS",
    "GOOGLE_CLOUD_KEYFILE_JSON",
    "GCLOUD_KEYFILE_JSON",
    "GOOGLE_APPLICATION_CREDENTIALS",
];

type Chosen = Result<Box<dyn TokenSource>>;

pub fn choose(settings: &GoogleSettings, http: &Http) -> Chosen {
    let scopes = if settings.scopes.is_empty() { any_api() } else { settings.scopes.clone() };
    let Some(account) = given(settings.impersonate_service_account.as_deref()) else {
        return SignIn { settings, http, scopes }.first_available();
    };
    let source = SignIn { settings, http, scopes: any_api() }.first_available()?;
    let delegates = &settings.impersonate_service_account_delegates;
    Impersonation::boxed(source, http, impersonation_url(settings, account)?, delegates, &scopes)
}

struct SignIn<'a> {
    settings: &'a GoogleSettings,
    http: &'a Http,
    scopes: Vec<String>,
}

impl SignIn<'_> {
    fn first_available(self) -> Chosen {
        if let Some(external) = &self.settings.external_credentials {
            return self.with_identity_token(external);
        }
        if let Some(token) = given(self.settings.access_token.as_deref()) {
            return Ok(Box::new(AccessToken::new(token)?));
        }
        if let Some(credentials) = given(self.settings.credentials.as_deref()) {
            return self.with_file(credentials, "`flotilla:google.credentials`");
        }
        if let Some(token) = variable("GOOGLE_OAUTH_ACCESS_TOKEN") {
            return Ok(Box::new(AccessToken::new(&token)?));
        }
        for name in CREDENTIALS_VARIABLES {
            if let Some(credentials) = variable(name) {
                return self.with_file(&credentials, name);
            }
        }
        if let Some(path) = credentials_file::saved_by_gcloud() {
            let path = path.to_string_lossy();
            return self.with_file(&path, &path);
        }
        let scopes = self.scopes;
        Ok(Library::boxed("the metadata server, as no credentials are set", move || {
            mds::Builder::default().with_scopes(&scopes).build()
        }))
    }

    fn with_identity_token(self, external: &GoogleExternalCredentials) -> Chosen {
        let account = impersonation_url(self.settings, &external.service_account_email)?;
        let exchange = json!({
            "audience": external.audience,
            "subject_token_type": "urn:ietf:params:oauth:token-type:jwt",
            "token_url": self.settings.sts()?.join(&["token"])?.as_str(),
            "service_account_impersonation_url": account.url().as_str(),
        });
        let token = IdentityToken::Given(external.identity_token.clone());
        self.federated(exchange, token, "`flotilla:google.externalCredentials`")
    }

    fn with_file(self, setting: &str, origin: &str) -> Chosen {
        let file = credentials_file::load(setting, origin)?;
        let scopes = self.scopes.clone();
        macro_rules! library {
            ($flow:ident $(. $option:ident($value:expr))?) => {
                Library::boxed(origin, move || {
                    $flow::Builder::new(file.clone())$(.$option($value))?.build()
                })
            };
        }
        Ok(match text(&file["type"]) {
            "service_account" => {
                let access = service_account::AccessSpecifier::from_scopes(scopes);
                library!(service_account.with_access_specifier(access.clone()))
            }
            // A user's scopes were settled when they logged in.
            "authorized_user" => library!(user_account),
            "external_account_authorized_user" => library!(external_account_authorized_user),
            "impersonated_service_account" => library!(impersonated.with_scopes(&scopes)),
            "external_account" => match token_file(&file["credential_source"]) {
                Some(token) => self.federated(file, token, origin)?,
                None => library!(external_account.with_scopes(&scopes)),
            },
            _ => {
                return Err(Error::new(format!("{origin} has no `type` that can sign in"))
                    .with_hint(
                        "Use a service account key, a workload identity configuration, or the \
                         file that `gcloud auth application-default login` writes.",
                    ));
            }
        })
    }

    /// `exchange` has the keys of an `external_account` file.
    fn federated(self, exchange: Json, token: IdentityToken, origin: &str) -> Chosen {
        let account = exchange["service_account_impersonation_url"].as_str();
        let account = account.map(|url| Endpoint::parse(url, origin)).transpose()?;
        let scopes = if account.is_some() { any_api() } else { self.scopes.clone() };
        let token = Arc::new(token);
        let source = Library::boxed(origin, move || {
            type Setter = fn(ProgrammaticBuilder, String) -> ProgrammaticBuilder;
            let options: [(&str, Setter); 6] = [
                ("audience", ProgrammaticBuilder::with_audience),
                ("subject_token_type", ProgrammaticBuilder::with_subject_token_type),
                ("token_url", ProgrammaticBuilder::with_token_url),
                ("client_id", ProgrammaticBuilder::with_client_id),
                ("client_secret", ProgrammaticBuilder::with_client_secret),
                (
                    "workforce_pool_user_project",
                    ProgrammaticBuilder::with_workforce_pool_user_project,
                ),
            ];
            let mut builder = ProgrammaticBuilder::new(token.clone()).with_scopes(&scopes);
            for (key, set) in options {
                if let Some(value) = exchange[key].as_str() {
                    builder = set(builder, value.to_owned());
                }
            }
            builder.build()
        });
        match account {
            Some(url) => Impersonation::boxed(source, self.http, url, &[], &self.scopes),
            None => Ok(source),
        }
    }
}

fn token_file(source: &Json) -> Option<IdentityToken> {
    let format = &source["format"];
    let field = format["subject_token_field_name"].as_str().filter(|_| format["type"] == "json");
    let path = source["file"].as_str()?.into();
    Some(IdentityToken::File { path, field: field.map(str::to_owned) })
}

fn impersonation_url(settings: &GoogleSettings, account: &str) -> Result<Endpoint> {
    let url = settings.iam_credentials()?.join(&["projects", "-", "serviceAccounts", account])?;
    Endpoint::parse(&format!("{url}:generateAccessToken"), "the service account's URL")
}

fn any_api() -> Vec<String> {
    vec![CLOUD_PLATFORM.to_owned()]
}

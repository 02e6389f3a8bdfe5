//! The requests for which Google's token services grant an access token.

use async_trait::async_trait;
use base64::prelude::{BASE64_STANDARD, Engine as _};
use http::header::{AUTHORIZATION, HeaderValue};
use serde_json::{Value as Json, json};

use super::credentials_file::required;
use super::subject::Subject;
use super::tokens::Source;
use crate::machine::variable;
use crate::net::{Api, Endpoint, Http, Token, TokenService, secret_header};
use crate::operation::{Operation, Result, redact};

/// Renews the login of a person. Its scopes were settled when they logged in.
pub struct Refresh {
    api: Api,
    form: Vec<(&'static str, String)>,
}

impl Refresh {
    /// For an `authorized_user` file.
    pub fn of_google_user(http: &Http, file: &Json) -> Result<Self> {
        let url = file["token_uri"].as_str().unwrap_or("https://oauth2.googleapis.com/token");
        let api = TokenService::named("Google's token service");
        let api = api.at(http, Endpoint::parse(url, "`token_uri`")?)?;
        Self::sending(api, file, &["refresh_token", "client_id", "client_secret"])
    }

    /// For an `external_account_authorized_user` file.
    pub fn of_workforce_user(http: &Http, file: &Json) -> Result<Self> {
        let url = file["token_url"].as_str().unwrap_or("https://sts.googleapis.com/v1/oauthtoken");
        Self::sending(security_token_service(http, file, url)?, file, &["refresh_token"])
    }

    fn sending(api: Api, file: &Json, keys: &[&'static str]) -> Result<Self> {
        let form = keys.iter().map(|key| Ok((*key, required(file, key)?.to_owned())));
        Ok(Self { api, form: form.collect::<Result<_>>()? })
    }
}

#[async_trait]
impl Source for Refresh {
    async fn token(&self, op: &Operation) -> Result<Token> {
        let mut form = vec![("grant_type", "refresh_token")];
        form.extend(self.form.iter().map(|(key, value)| (*key, value.as_str())));
        Token::granted(op, self.api.post(&[]).form(&form)).await
    }
}

/// Exchanges another platform's token for one of Google's.
pub struct Exchange {
    api: Api,
    subject: Subject,
    file: Json,
    scope: String,
}

impl Exchange {
    /// `file` has the keys of an `external_account` file.
    pub fn new(http: &Http, file: Json, subject: Subject, scopes: &[String]) -> Result<Self> {
        let api = security_token_service(http, &file, required(&file, "token_url")?)?;
        Ok(Self { api, subject, file, scope: scopes.join(" ") })
    }
}

#[async_trait]
impl Source for Exchange {
    async fn token(&self, op: &Operation) -> Result<Token> {
        let subject = self.subject.token(op, &self.file).await?;
        redact::mask(&subject);
        let mut form = vec![
            ("grant_type", "urn:ietf:params:oauth:grant-type:token-exchange"),
            ("requested_token_type", "urn:ietf:params:oauth:token-type:access_token"),
            ("audience", required(&self.file, "audience")?),
            ("subject_token_type", required(&self.file, "subject_token_type")?),
            ("subject_token", &subject),
            ("scope", &self.scope),
        ];
        // With a client ID, Google already knows which project pays.
        let payer = self.file["workforce_pool_user_project"].as_str();
        let payer = payer.filter(|_| self.file["client_id"].is_null());
        let options = payer.map(|project| json!({ "userProject": project }).to_string());
        form.extend(options.as_deref().map(|options| ("options", options)));
        Token::granted(op, self.api.post(&[]).form(&form)).await
    }
}

fn security_token_service(http: &Http, file: &Json, url: &str) -> Result<Api> {
    let mut service = TokenService::named("Google's security token service");
    if let (Some(id), Some(secret)) = (file["client_id"].as_str(), file["client_secret"].as_str()) {
        let both = BASE64_STANDARD.encode(format!("{id}:{secret}"));
        service.headers.insert(AUTHORIZATION, secret_header("Basic ", &both)?);
    }
    service.at(http, Endpoint::parse(url, "`token_url`")?)
}

/// Asks for the token of the service account that the machine runs as.
pub struct Metadata {
    api: Api,
    scopes: String,
}

impl Metadata {
    pub fn new(http: &Http, scopes: &[String]) -> Result<Self> {
        const HOST: &str = "GCE_METADATA_HOST";
        let host = variable(HOST).unwrap_or("metadata.google.internal".to_owned());
        let endpoint = Endpoint::of_metadata(&format!("http://{host}/computeMetadata/v1"), HOST)?;
        let mut service = TokenService::named("the metadata server");
        service.headers.insert("metadata-flavor", HeaderValue::from_static("Google"));
        Ok(Self { api: service.at(&http.without_proxies(), endpoint)?, scopes: scopes.join(",") })
    }
}

#[async_trait]
impl Source for Metadata {
    async fn token(&self, op: &Operation) -> Result<Token> {
        let request = self.api.get(&["instance", "service-accounts", "default", "token"]);
        Token::granted(op, request.query("scopes", &self.scopes)).await
    }
}

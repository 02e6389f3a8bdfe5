//! Another platform's token, to be exchanged for one of Google's. It is fetched for each
//! exchange, because its issuer renews it.

mod aws;
mod executable;

use serde_json::Value as Json;

use crate::json::{entries, text};
use crate::machine::{in_home, read_text, tidy};
use crate::net::{Endpoint, Http, TokenService};
use crate::operation::{Error, Operation, Result, redact};

pub enum Subject {
    Given(String),
    /// From wherever the `credential_source` of an `external_account` file says.
    Sourced(Http),
}

impl Subject {
    pub async fn token(&self, op: &Operation, file: &Json) -> Result<String> {
        let http = match self {
            Self::Given(token) => return Ok(tidy(token).to_owned()),
            Self::Sourced(http) => http,
        };
        let source = &file["credential_source"];
        let content = if let Some(path) = source["file"].as_str() {
            read_text(in_home(path))
                .map_err(|error| Error::new(format!("{path} cannot be read: {error}")))?
        } else if text(&source["environment_id"]).starts_with("aws") {
            return aws::token(op, http, file).await;
        } else if source["executable"].is_object() {
            return executable::token(op, file).await;
        } else if let Some(url) = source["url"].as_str() {
            fetched(op, http, url, &source["headers"]).await?
        } else {
            return Err(Error::new("`credential_source` names no file, URL, executable or AWS"));
        };
        if source["format"]["type"] != "json" {
            return Ok(tidy(&content).to_owned());
        }
        let field = text(&source["format"]["subject_token_field_name"]);
        let content: Json = serde_json::from_str(tidy(&content)).unwrap_or_default();
        content[field].as_str().map(str::to_owned).ok_or_else(|| {
            Error::new(format!("`credential_source` gave no JSON with a text under `{field}`"))
        })
    }
}

async fn fetched(op: &Operation, http: &Http, url: &str, headers: &Json) -> Result<String> {
    let endpoint = Endpoint::of_metadata(url, "`credential_source.url`")?;
    let http = if endpoint.is_link_local() { &http.without_proxies() } else { http };
    let issuer = TokenService::named("the token's issuer").at(http, endpoint)?;
    let mut request = issuer.get(&[]);
    for (name, value) in entries(headers) {
        if name.eq_ignore_ascii_case("authorization") {
            redact::mask(text(value).rsplit(' ').next().unwrap_or_default());
        }
        request = request.header(name, text(value));
    }
    request.fetch_text(op).await
}

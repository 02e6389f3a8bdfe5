//! Finds and reads credential and token files.

use std::path::{Path, PathBuf};

use google_cloud_auth::credentials::subject_token::{self, SubjectToken, SubjectTokenProvider};
use google_cloud_auth::errors::CredentialsError;
use serde_json::Value as Json;

use crate::machine::{in_home, read_text, tidy};
use crate::net::Endpoint;
use crate::operation::{Error, Result, redact};

const SECRET_KEYS: [&str; 3] = ["private_key", "client_secret", "refresh_token"];
const URL_KEYS: [&str; 3] = ["token_uri", "token_url", "service_account_impersonation_url"];

/// The JSON that `setting` is, or whose path it is. No error quotes it: it may be a mangled key.
pub fn load(setting: &str, origin: &str) -> Result<Json> {
    let setting = tidy(setting);
    if setting.starts_with('{') {
        return parse(setting, origin);
    }
    let text = read_text(in_home(setting)).map_err(|error| {
        Error::new(format!("{origin} is neither JSON nor the path of a readable file: {error}"))
    })?;
    parse(tidy(&text), origin)
}

/// Where `gcloud auth application-default login` has saved credentials, if it has.
pub fn saved_by_gcloud() -> Option<PathBuf> {
    let folder = match std::env::var_os("CLOUDSDK_CONFIG").filter(|folder| !folder.is_empty()) {
        Some(folder) => PathBuf::from(folder),
        None if cfg!(windows) => PathBuf::from(std::env::var_os("APPDATA")?).join("gcloud"),
        None => std::env::home_dir()?.join(".config/gcloud"),
    };
    Some(folder.join("application_default_credentials.json")).filter(|path| path.exists())
}

fn parse(text: &str, origin: &str) -> Result<Json> {
    let file: Json = serde_json::from_str(text).map_err(|error| {
        Error::new(format!("{origin} is not valid JSON: {error}"))
            .with_hint("Use the file just as Google or gcloud wrote it.")
    })?;
    for part in [&file, &file["source_credentials"]] {
        SECRET_KEYS.iter().filter_map(|key| part[key].as_str()).for_each(redact::remember);
        for key in URL_KEYS {
            if let Some(url) = part[key].as_str() {
                Endpoint::parse(url, &format!("`{key}` in {origin}"))?;
            }
        }
    }
    Ok(file)
}

/// Another platform's token, to be exchanged for one of Google's. The library can read such a
/// file too, but would send its final line break as part of the token.
#[derive(Debug)]
pub enum IdentityToken {
    Given(String),
    /// Read at each exchange, because its issuer rewrites it. With a `field`, it holds JSON.
    File {
        path: PathBuf,
        field: Option<String>,
    },
}

impl SubjectTokenProvider for IdentityToken {
    type Error = CredentialsError;

    async fn subject_token(&self) -> Result<SubjectToken, CredentialsError> {
        let token = match self {
            Self::Given(token) => tidy(token).to_owned(),
            Self::File { path, field } => token_in(path, field.as_deref()).map_err(|why| {
                CredentialsError::from_msg(false, format!("{}: {why}", path.display()))
            })?,
        };
        redact::remember(&token);
        Ok(subject_token::Builder::new(token).build())
    }
}

fn token_in(path: &Path, field: Option<&str>) -> Result<String, String> {
    let text = read_text(path).map_err(|error| error.to_string())?;
    let Some(field) = field else { return Ok(tidy(&text).to_owned()) };
    let json: Json =
        serde_json::from_str(tidy(&text)).map_err(|error| format!("not JSON: {error}"))?;
    json[field].as_str().map(str::to_owned).ok_or_else(|| format!("no text under `{field}`"))
}

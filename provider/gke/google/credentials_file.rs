//! Finds and reads credential and token files.

use std::path::PathBuf;

use serde_json::Value as Json;

use crate::machine::{in_home, is_file_content, read_text, tidy};
use crate::net::Endpoint;
use crate::operation::{Error, Result, redact};

const SECRET_KEYS: [&str; 3] = ["private_key", "client_secret", "refresh_token"];
pub const AS_WRITTEN: &str = "Use the file just as Google or gcloud wrote it.";
const URL_KEYS: [&str; 3] = ["token_uri", "token_url", "service_account_impersonation_url"];

/// The JSON that `setting` is, or whose path it is. No error quotes it: it may be a mangled key.
pub fn load(setting: &str, origin: &str) -> Result<Json> {
    let setting = tidy(setting);
    if is_file_content(setting) {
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
        Error::new(format!("{origin} is not valid JSON: {error}")).with_hint(AS_WRITTEN)
    })?;
    for part in [&file, &file["source_credentials"]] {
        SECRET_KEYS.iter().filter_map(|key| part[key].as_str()).for_each(redact::mask);
        for key in URL_KEYS {
            if let Some(url) = part[key].as_str() {
                Endpoint::parse(url, &format!("`{key}` in {origin}"))?;
            }
        }
    }
    Ok(file)
}

/// A text that a credentials `file` must have.
pub fn required<'a>(file: &'a Json, key: &str) -> Result<&'a str> {
    file[key]
        .as_str()
        .ok_or_else(|| Error::new(format!("the credentials have no `{key}`")).with_hint(AS_WRITTEN))
}

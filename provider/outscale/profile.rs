//! The profiles that Outscale's own tools keep.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use serde_json::Value as Json;

use super::credentials::{Credentials, pair};
use super::session::Tokens;
use crate::json::at;
use crate::machine::{given, read_text};
use crate::operation::{Error, Result};

/// The file of Outscale's SDKs and osc-cli.
const SHARED_FILE: &str = "~/.osc/config.json";
const OKS_CLI_FILE: &str = "~/.oks_cli/config.json";

#[derive(Default)]
pub struct Profile {
    name: String,
    file: PathBuf,
    values: Json,
}

impl Profile {
    /// A missing file or profile is an error only if the user named one.
    pub fn load(
        name: Option<&str>,
        file: Option<&str>,
        locate: impl Fn(&str) -> PathBuf,
    ) -> Result<Self> {
        let files = file.map_or(vec![SHARED_FILE, OKS_CLI_FILE], |file| vec![file]);
        let mut first_miss = None;
        for path in files {
            match Self::find(name, &locate(path))? {
                Ok(profile) => return Ok(profile),
                Err(miss) => first_miss = first_miss.or(Some(miss)),
            }
        }
        first_miss.filter(|_| name.is_some() || file.is_some()).map_or(Ok(Self::default()), Err)
    }

    /// The inner error says that the file or the profile is not there.
    fn find(name: Option<&str>, path: &Path) -> Result<Result<Self>> {
        let unusable = |why: String| Error::new(format!("{} {why}", path.display()));
        let text = match read_text(path) {
            Ok(text) => text,
            Err(cause) => {
                let error = unusable(format!("cannot be read: {cause}"));
                return if cause.kind() == std::io::ErrorKind::NotFound {
                    Ok(Err(error))
                } else {
                    Err(error)
                };
            }
        };
        // The file is read as untyped JSON, because serde's type errors quote the value, which may
        // be a key.
        let json: Json = serde_json::from_str(&text)
            .map_err(|error| unusable(format!("is not valid JSON: {error}")))?;
        let Json::Object(entries) = json else {
            return Err(unusable("must hold an object from profile names to profiles".into()));
        };
        let mut profiles: BTreeMap<_, _> =
            entries.into_iter().filter(|(_, profile)| profile.is_object()).collect();

        let marked = profiles.iter().find(|(_, profile)| profile["default"] == true);
        let name = name.or(marked.map(|(name, _)| name.as_str())).unwrap_or("default").to_owned();
        Ok(match profiles.remove(&name) {
            Some(values) => Ok(Self { name, file: path.to_owned(), values }),
            None => {
                let names: Vec<_> = profiles.into_keys().collect();
                Err(unusable(format!("has no profile `{name}` (it has {names:?})"))
                    .with_hint("Choose one with `profile` in `flotilla:outscale`, or OSC_PROFILE."))
            }
        })
    }

    /// How messages name it.
    pub fn place(&self) -> String {
        format!("the profile `{}` in {}", self.name, self.file.display())
    }

    pub fn credentials(&self) -> Result<Option<Credentials>> {
        let login = if self.is_of_oks_cli() { "username" } else { "login" };
        let names = ["access_key", "secret_key", login, "password"];
        pair(&self.place(), names, names.map(|name| self.text(name)))
    }

    /// The SDKs and the two CLIs spell it differently.
    pub fn region(&self) -> Option<String> {
        self.text("region").or_else(|| self.text("region_name"))
    }

    pub fn endpoint(&self) -> Option<String> {
        self.text(if self.is_of_oks_cli() { "endpoint" } else { "endpoints.oks" })
    }

    /// The tokens that oks-cli has kept beside the file since its last one-time code.
    pub fn saved_tokens(&self) -> Option<Tokens> {
        let token = |kind: &str| {
            let text = read_text(self.file.with_file_name(format!("{}.{kind}", self.name))).ok()?;
            given(Some(&text)).map(str::to_owned)
        };
        (self.values["jwt"] == true)
            .then(|| Some([token("access_token")?, token("refresh_token")?]))?
    }

    pub fn text(&self, path: &str) -> Option<String> {
        given(at(&self.values, path).as_str()).map(str::to_owned)
    }

    fn is_of_oks_cli(&self) -> bool {
        self.values["type"].is_string()
    }
}

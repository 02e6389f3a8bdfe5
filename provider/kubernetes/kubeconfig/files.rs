//! Reads and merges kubeconfigs by kubectl's rules.

use std::collections::BTreeMap;
use std::path::Path;

use serde_json::Value as Json;

use crate::json::{at, items, put, text};
use crate::kubernetes::yaml;
use crate::machine::{in_home, is_file_content, read_text, variable, without_bom};
use crate::operation::{Error, Result};

/// A longer "path" is more likely a kubeconfig in some other encoding, and so a secret.
const LONGEST_QUOTED_PATH: usize = 200;
/// The settings that are paths, which are relative to the file that has them.
const PATHS: [&str; 5] =
    ["certificate-authority", "client-certificate", "client-key", "tokenFile", "exec.command"];
pub const MALFORMED_HINT: &str = "`kubectl config view` shows what is wrong with it.";

/// Several kubeconfig files as one. If they define the same name, the first file wins.
#[derive(Default)]
pub struct Merged {
    pub current_context: Option<String>,
    pub contexts: BTreeMap<String, Json>,
    pub clusters: BTreeMap<String, Json>,
    pub users: BTreeMap<String, Json>,
}

impl Merged {
    /// `source` is a kubeconfig's text, or paths as in `KUBECONFIG`.
    pub fn read(source: Option<&str>) -> Result<Self> {
        let source = source.filter(|source| !source.trim().is_empty()).map(str::to_owned);
        let source = source.or_else(|| variable("KUBECONFIG"));
        let source = without_bom(source.as_deref().unwrap_or("~/.kube/config"));
        let (trimmed, mut merged) = (source.trim(), Self::default());
        if is_file_content(source) {
            merged.add(source, Path::new(""))?;
            return Ok(merged);
        }

        let mut has_file = false;
        for path in std::env::split_paths(trimmed).map(in_home).filter(|path| path.exists()) {
            let folder =
                std::path::absolute(&path).ok().and_then(|it| Some(it.parent()?.to_owned()));
            let added = match read_text(&path) {
                Ok(text) => merged.add(&text, &folder.unwrap_or_default()),
                Err(error) => Err(Error::from_cause(&error)),
            };
            added.map_err(|error| error.during(format!("reading {}", path.display())))?;
            has_file = true;
        }
        has_file.then_some(merged).ok_or_else(|| {
            let path = if trimmed.len() <= LONGEST_QUOTED_PATH { trimmed } else { "that path" };
            Error::new(format!("there is no kubeconfig file at {path}"))
                .with_hint("Give a kubeconfig's YAML text or its path, or set KUBECONFIG.")
        })
    }

    fn add(&mut self, text: &str, folder: &Path) -> Result<()> {
        let documents = yaml::read(text).map_err(|why| {
            Error::new(format!("the kubeconfig is malformed at {why}")).with_hint(MALFORMED_HINT)
        })?;
        for file in documents.iter().map(|document| document.value.unpack()) {
            self.current_context = self.current_context.take().or(name(&file["current-context"]));
            let sections = [
                (&mut self.contexts, "contexts", "context"),
                (&mut self.clusters, "clusters", "cluster"),
                (&mut self.users, "users", "user"),
            ];
            for (known, list, key) in sections {
                for entry in items(&file[list]) {
                    let name = name(&entry["name"]).unwrap_or_default();
                    known.entry(name).or_insert_with(|| anchored(entry[key].clone(), folder));
                }
            }
        }
        Ok(())
    }
}

/// Reads a name, which may be an unquoted number such as `2024`. An empty name counts as unset.
pub fn name(value: &Json) -> Option<String> {
    let name = if value.is_number() || value.is_boolean() {
        value.to_string()
    } else {
        text(value).into()
    };
    Some(name).filter(|name| !name.is_empty())
}

fn anchored(mut settings: Json, folder: &Path) -> Json {
    for key in PATHS {
        let path = text(at(&settings, key));
        // A bare command is looked for on the PATH.
        let is_path = key != "exec.command" || path.contains(std::path::is_separator);
        if is_path && !path.is_empty() {
            let path = folder.join(path).to_string_lossy().into_owned();
            put(&mut settings, key, path.into());
        }
    }
    settings
}

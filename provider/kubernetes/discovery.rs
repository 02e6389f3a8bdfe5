//! Finds the URL under which a cluster serves a kind.

use std::collections::HashMap;
use std::fmt;
use std::sync::Mutex;

use super::client::Client;
use crate::json::{items, text};
use crate::net::encode_segment;
use crate::operation::{Operation, Result, lock};

/// A kind of object, as one API version serves it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Kind {
    pub api_version: String,
    pub name: String,
    pub plural: String,
    pub is_namespaced: bool,
}

/// Where one object is, or would be.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Address {
    pub kind: Kind,
    /// `None` exactly when the kind is cluster-scoped.
    pub namespace: Option<String>,
    pub name: String,
}

/// By API version and kind. A miss is never kept: the kind's definition may be on its way.
pub(super) type KnownKinds = Mutex<HashMap<(String, String), Kind>>;

/// `apps` for `apps/v1`, and nothing for `v1`.
pub fn group_of(api_version: &str) -> &str {
    api_version.split_once('/').map_or("", |(group, _)| group)
}

fn version_path(api_version: &str) -> Result<String> {
    Ok(match api_version.split_once('/') {
        Some((group, version)) => {
            format!("/apis/{}/{}", encode_segment(group)?, encode_segment(version)?)
        }
        None => format!("/api/{}", encode_segment(api_version)?),
    })
}

impl Kind {
    /// A namespaced kind that needs no discovery.
    pub fn namespaced(api_version: &str, name: &str, plural: &str) -> Self {
        Self { is_namespaced: true, ..Self::cluster_scoped(api_version, name, plural) }
    }

    pub fn cluster_scoped(api_version: &str, name: &str, plural: &str) -> Self {
        let [api_version, name, plural] = [api_version, name, plural].map(str::to_owned);
        Self { api_version, name, plural, is_namespaced: false }
    }

    /// An empty `namespace` is `default`. A cluster-scoped kind ignores it.
    pub fn at(&self, namespace: &str, name: &str) -> Address {
        let namespace = if namespace.is_empty() { "default" } else { namespace };
        let namespace = self.is_namespaced.then(|| namespace.to_owned());
        Address { kind: self.clone(), namespace, name: name.to_owned() }
    }

    pub(super) fn path(&self, namespace: Option<&str>) -> Result<String> {
        let mut path = version_path(&self.api_version)?;
        if let Some(namespace) = namespace.filter(|_| self.is_namespaced) {
            path = format!("{path}/namespaces/{}", encode_segment(namespace)?);
        }
        Ok(format!("{path}/{}", encode_segment(&self.plural)?))
    }
}

impl Address {
    pub(super) fn path(&self) -> Result<String> {
        Ok(format!(
            "{}/{}",
            self.kind.path(self.namespace.as_deref())?,
            encode_segment(&self.name)?
        ))
    }
}

impl fmt::Display for Address {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.namespace {
            Some(namespace) => write!(f, "{} {namespace}/{}", self.kind.name, self.name),
            None => write!(f, "{} {}", self.kind.name, self.name),
        }
    }
}

impl Client {
    /// `None` if the cluster does not serve `kind` in this API version.
    pub async fn discover(
        &self,
        op: &Operation,
        api_version: &str,
        kind: &str,
    ) -> Result<Option<Kind>> {
        let key = (api_version.to_owned(), kind.to_owned());
        if let Some(known) = lock(&self.kinds).get(&key) {
            return Ok(Some(known.clone()));
        }
        let served = self.fetch(op, version_path(api_version)?).await?.unwrap_or_default();
        let mut kinds = lock(&self.kinds);
        for resource in items(&served["resources"]) {
            let (name, plural) = (text(&resource["kind"]), text(&resource["name"]));
            // Subresources, such as `plans/status`, repeat their parent's kind.
            if !plural.contains('/') {
                let mut found = Kind::cluster_scoped(api_version, name, plural);
                found.is_namespaced = resource["namespaced"] == true;
                kinds.insert((api_version.to_owned(), name.to_owned()), found);
            }
        }
        Ok(kinds.get(&key).cloned())
    }

    /// Falls back on the group's other versions, because objects outlive the one they were made in.
    pub async fn discover_in_any_version(
        &self,
        op: &Operation,
        api_version: &str,
        kind: &str,
    ) -> Result<Option<Kind>> {
        let (found, group) = (self.discover(op, api_version, kind).await?, group_of(api_version));
        if found.is_some() || group.is_empty() {
            return Ok(found);
        }
        let group = self.fetch(op, format!("/apis/{}", encode_segment(group)?)).await?;
        for version in items(&group.unwrap_or_default()["versions"]) {
            if let Some(found) = self.discover(op, text(&version["groupVersion"]), kind).await? {
                return Ok(Some(found));
            }
        }
        Ok(None)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn names_stay_inside_their_path_segment() {
        let secrets = Kind::namespaced("v1", "Secret", "secrets");
        let path = secrets.at("a/b", "../c?d").path().unwrap();
        assert_eq!(path, "/api/v1/namespaces/a%2Fb/secrets/..%2Fc%3Fd");
        assert!(secrets.at("default", "").path().is_err(), "that would be the whole collection");
    }
}

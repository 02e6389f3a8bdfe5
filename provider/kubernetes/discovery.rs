//! Finds the URL under which a cluster serves a kind.

use std::collections::HashMap;
use std::fmt;
use std::sync::Mutex;

use super::call::Call;
use super::client::Client;
use crate::json::{items, text};
use crate::net::encode_segment;
use crate::operation::{Error, Operation, Result, absent_if, lock};

/// Asks for the kinds of all groups in one document.
const AGGREGATED: &str = "application/json;g=apidiscovery.k8s.io;v=v2;as=APIGroupDiscoveryList,\
                          application/json;g=apidiscovery.k8s.io;v=v2beta1;as=APIGroupDiscoveryList";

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

/// An API version, or one kind in it.
pub(super) struct Route {
    api_version: String,
    kind: Option<String>,
}

impl Route {
    pub fn of(kind: &Kind) -> Self {
        Self { api_version: kind.api_version.clone(), kind: Some(kind.name.clone()) }
    }
}

/// Kinds by API version and name. A miss is not cached, because the kind's definition may be about
/// to be installed.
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
        let route = Route { api_version: api_version.to_owned(), kind: None };
        let call = Call::discovering(version_path(api_version)?, Some(route), "resources");
        let served = absent_if(self.send(op, call).await, Error::is_absence)?.unwrap_or_default();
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
        if let Some(found) = self.discover(op, api_version, kind).await? {
            return Ok(Some(found));
        }
        for version in self.versions(op, group_of(api_version)).await? {
            if let Some(found) = self.discover(op, &version, kind).await? {
                return Ok(Some(found));
            }
        }
        Ok(None)
    }

    /// The API versions that the cluster serves of `group`.
    async fn versions(&self, op: &Operation, group: &str) -> Result<Vec<String>> {
        if group.is_empty() {
            let core = self.send(op, Call::discovering("/api".into(), None, "versions")).await?;
            return Ok(items(&core["versions"]).iter().map(|it| text(it).to_owned()).collect());
        }
        let mut all = self.group_versions(op).await?;
        all.retain(|version| group_of(version) == group);
        Ok(all)
    }

    /// The API versions of every named group, the preferred one of each first.
    pub async fn group_versions(&self, op: &Operation) -> Result<Vec<String>> {
        let all = self.send(op, Call::discovering("/apis".into(), None, "groups")).await?;
        let versions = items(&all["groups"]).iter().flat_map(|group| items(&group["versions"]));
        Ok(versions.map(|version| text(&version["groupVersion"]).to_owned()).collect())
    }

    /// Asks anew whether the cluster has `route`. A kind counts in any version, as its objects do.
    pub(super) async fn serves(&self, op: &Operation, route: &Route) -> Result<bool> {
        let (api_version, group) = (&route.api_version, group_of(&route.api_version));
        let Some(kind) = &route.kind else {
            return Ok(self.versions(op, group).await?.contains(api_version));
        };
        lock(&self.kinds).retain(|(version, name), _| group_of(version) != group || name != kind);
        Ok(self.discover_in_any_version(op, api_version, kind).await?.is_some())
    }

    /// The kinds whose objects are deleted with their namespace, each in its preferred version.
    /// Those of an aggregated API that does not answer are left out.
    pub async fn namespaced_kinds(&self, op: &Operation) -> Result<Vec<Kind>> {
        let mut kinds: Vec<Kind> = Vec::new();
        for root in ["/api", "/apis"] {
            let call = Call::discovering(root.into(), None, "items").accepting(AGGREGATED);
            for group in items(&self.send(op, call).await?["items"]) {
                let (name, first) = (text(&group["metadata"]["name"]), kinds.len());
                for version in
                    items(&group["versions"]).iter().filter(|it| it["freshness"] != "Stale")
                {
                    let api_version = format!("{name}/{}", text(&version["version"]));
                    for resource in items(&version["resources"]) {
                        let can = |verb| items(&resource["verbs"]).iter().any(|it| it == verb);
                        let plural = text(&resource["resource"]);
                        let is_new = kinds[first..].iter().all(|kind| kind.plural != plural);
                        if resource["scope"] == "Namespaced"
                            && can("list")
                            && can("delete")
                            && is_new
                        {
                            let kind = text(&resource["responseKind"]["kind"]);
                            kinds.push(Kind::namespaced(
                                api_version.trim_start_matches('/'),
                                kind,
                                plural,
                            ));
                        }
                    }
                }
            }
        }
        Ok(kinds)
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

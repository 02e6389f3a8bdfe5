//! One object that a resource owns, as its state and its ID name it.

use std::fmt;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::documents::{DEFINITION, Identity};
use crate::kubernetes::{Address, group_of};

/// An object that an `OksManifest` owns.
#[derive(Clone, Default, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct ManifestObject {
    /// The API version that it was last applied in.
    pub api_version: String,
    /// Its kind.
    pub kind: String,
    /// Its namespace, unless it is cluster-scoped.
    pub namespace: Option<String>,
    /// Its name.
    pub name: String,
    /// The cluster's ID for it. An object made later under the same name has another.
    pub uid: String,
}

/// Its part of an ID.
impl fmt::Display for ManifestObject {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let namespace = self.namespace.as_ref().map(|name| format!("{name}/")).unwrap_or_default();
        write!(f, "{}/{}/{namespace}{}", self.api_version, self.kind, self.name)
    }
}

impl ManifestObject {
    pub fn new(address: &Address, uid: &str) -> Self {
        let Address { kind, namespace, name } = address.clone();
        let uid = uid.to_owned();
        Self { api_version: kind.api_version, kind: kind.name, namespace, name, uid }
    }

    /// The objects in an ID, with a comma before each but the first.
    pub fn parse_all(id: &str) -> Option<Vec<Self>> {
        id.trim().split(',').map(Self::parse).collect()
    }

    /// An API version has one or two segments; the kind is known by its capital.
    fn parse(text: &str) -> Option<Self> {
        let segments: Vec<_> = text.split('/').collect();
        let is_kind = |segment: &&str| segment.starts_with(|c: char| c.is_ascii_uppercase());
        let at = segments.iter().position(is_kind).filter(|at| (1..=2).contains(at))?;
        let (kind, namespace, name) = match segments[at..] {
            _ if segments.contains(&"") => return None,
            [kind, name] => (kind.into(), None, name.into()),
            [kind, namespace, name] => (kind.into(), Some(namespace.into()), name.into()),
            _ => return None,
        };
        Some(Self {
            api_version: segments[..at].join("/"),
            kind,
            namespace,
            name,
            ..Self::default()
        })
    }

    pub fn identity(&self) -> Identity {
        let Self { api_version, kind, namespace, name, .. } = self.clone();
        Identity { group: group_of(&api_version).to_owned(), kind, namespace, name }
    }

    /// Whether the cluster deletes the object at `address` along with this one.
    pub fn holds(&self, Address { kind, namespace, .. }: &Address) -> bool {
        match (group_of(&self.api_version), self.kind.as_str()) {
            ("", "Namespace") => namespace.as_ref() == Some(&self.name),
            (_, DEFINITION) => {
                self.name == format!("{}.{}", kind.plural, group_of(&kind.api_version))
            }
            _ => false,
        }
    }

    /// [`Self::holds`], as far as can be told without asking the cluster about the kind.
    pub fn may_hold(&self, Identity { group, namespace, .. }: &Identity) -> bool {
        match (group_of(&self.api_version), self.kind.as_str()) {
            ("", "Namespace") => namespace.as_ref() == Some(&self.name),
            (_, DEFINITION) => self.name.split_once('.').is_some_and(|(_, of)| of == group),
            _ => false,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn ids_read_back() {
        for id in ["v1/Namespace/a", "v1/Secret/a/b", "a.io/v1/A/B,apps/v1/Deployment/a/b"] {
            let objects = ManifestObject::parse_all(id).unwrap();
            assert_eq!(Vec::from_iter(objects.iter().map(ToString::to_string)).join(","), id);
        }
        for id in ["", "/v1/A/b", "A/b", "v1/a/b", "v1/A", "v1/A//b", "v1/A/b/c/d"] {
            assert!(ManifestObject::parse_all(id).is_none(), "{id}");
        }
    }
}

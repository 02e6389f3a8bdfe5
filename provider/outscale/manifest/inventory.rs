//! Which objects a resource owns. A name is not enough, so each is known by its `uid`.

use std::collections::{BTreeMap, HashSet};
use std::fmt;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::OksManifest;
use super::access::Cluster;
use super::documents::{DEFINITION, Document, Documents, Identity};
use super::found::Found;
use crate::kubernetes::{Address, group_of};
use crate::operation::{Error, Result};
use crate::resource::Saved;

/// An object that an `OksManifest` owns.
#[derive(Clone, Default, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct OksManifestObject {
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

/// The part of an ID that follows the cluster's.
impl fmt::Display for OksManifestObject {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let namespace = self.namespace.as_ref().map(|name| format!("{name}/")).unwrap_or_default();
        write!(f, "{}/{}/{namespace}{}", self.api_version, self.kind, self.name)
    }
}

impl OksManifestObject {
    pub fn new(address: &Address, uid: &str) -> Self {
        let Address { kind, namespace, name } = address.clone();
        let uid = uid.to_owned();
        Self { api_version: kind.api_version, kind: kind.name, namespace, name, uid }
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
    fn may_hold(&self, Identity { group, namespace, .. }: &Identity) -> bool {
        match (group_of(&self.api_version), self.kind.as_str()) {
            ("", "Namespace") => namespace.as_ref() == Some(&self.name),
            (_, DEFINITION) => self.name.split_once('.').is_some_and(|(_, of)| of == group),
            _ => false,
        }
    }

    /// `None` if the cluster no longer serves its kind.
    pub async fn address(&self, cluster: &Cluster<'_>) -> Result<Option<Address>> {
        let kind =
            cluster.client.discover_in_any_version(cluster.cx, &self.api_version, &self.kind);
        let namespace = self.namespace.as_deref().unwrap_or_default();
        Ok(kind.await?.map(|kind| kind.at(namespace, &self.name)))
    }
}

/// `CLUSTER_ID/OBJECT`, with a comma before each further object.
pub fn format_id(cluster_id: &str, objects: &[OksManifestObject]) -> String {
    format!(
        "{cluster_id}/{}",
        objects.iter().map(ToString::to_string).collect::<Vec<_>>().join(",")
    )
}

pub fn parse_id(id: &str) -> Option<(&str, Vec<OksManifestObject>)> {
    let (cluster_id, objects) = id.trim().split_once('/').filter(|(id, _)| !id.is_empty())?;
    Some((cluster_id, objects.split(',').map(OksManifestObject::parse).collect::<Option<_>>()?))
}

#[derive(Default)]
pub struct Inventory(BTreeMap<Identity, OksManifestObject>);

impl Inventory {
    pub fn new(objects: impl IntoIterator<Item = OksManifestObject>) -> Self {
        Self(objects.into_iter().map(|object| (object.identity(), object)).collect())
    }

    pub fn of(saved: &Saved<OksManifest>) -> Self {
        if !saved.outputs.api_region.is_empty() {
            return Self::new(saved.outputs.objects.iter().cloned());
        }
        // The `outscale` package applied the first document only, and made its uid the ID.
        let documents = Documents::parse(&saved.last_seen.manifest).unwrap_or_default();
        Self::new(documents.0.first().map(|first| OksManifestObject {
            api_version: first.api_version.clone(),
            kind: first.identity.kind.clone(),
            namespace: first.identity.namespace.clone(),
            name: first.identity.name.clone(),
            uid: saved.id.clone(),
        }))
    }

    pub fn objects(&self) -> Vec<OksManifestObject> {
        self.0.values().cloned().collect()
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn add(&mut self, object: OksManifestObject) {
        self.0.insert(object.identity(), object);
    }

    pub fn forget(&mut self, object: &OksManifestObject) {
        self.0.remove(&object.identity());
    }

    pub fn find(&self, document: &Document) -> Option<&OksManifestObject> {
        let cluster_scoped = Identity { namespace: None, ..document.identity.clone() };
        self.0.get(&document.identity).or_else(|| self.0.get(&cluster_scoped))
    }

    /// The objects that no document stands for, in the order in which to delete them.
    pub fn except(&self, documents: &Documents) -> Vec<OksManifestObject> {
        let kept = documents.0.iter().filter_map(|document| self.find(document));
        let kept: HashSet<_> = kept.map(OksManifestObject::identity).collect();
        let mut others: Vec<_> = self.0.iter().filter(|(each, _)| !kept.contains(each)).collect();
        others.sort_by_key(|(identity, _)| std::cmp::Reverse(identity.rank()));
        others.into_iter().map(|(_, object)| object.clone()).collect()
    }

    /// Whether one object gives way to one other. Not to one that it may hold: a replacement
    /// would delete both, where an update is refused before it starts.
    pub fn is_superseded_by(&self, documents: &Documents) -> bool {
        match (&self.objects()[..], &documents.0[..]) {
            ([old], [new]) => self.find(new).is_none() && !old.may_hold(&new.identity),
            _ => false,
        }
    }

    /// The live object, if it is somebody else's.
    pub fn stranger(&self, document: &Document, found: &Found) -> Option<OksManifestObject> {
        let live = found
            .lasting()
            .filter(|live| !(document.identity.is_provided() && live.is_unclaimed))?;
        let is_ours = self.find(document).is_some_and(|ours| ours.uid == live.uid);
        (!is_ours).then(|| OksManifestObject::new(&found.address, &live.uid))
    }

    /// Refuses to adopt `strangers`, if there are any.
    pub fn refuse_strangers(
        &self,
        cluster_id: &str,
        strangers: &[OksManifestObject],
    ) -> Result<()> {
        let (first, others) = match strangers {
            [] => return Ok(()),
            [first] => (first, String::new()),
            [first, others @ ..] => {
                (first, format!(", and so do {} more of the objects", others.len()))
            }
        };
        // An import makes a resource of its own, so it has to take in what this one owns too.
        let is_intact =
            |ours: &OksManifestObject| strangers.iter().all(|it| it.identity() != ours.identity());
        let all = self.objects().into_iter().filter(is_intact).chain(strangers.iter().cloned());
        let id = format_id(cluster_id, &all.collect::<Vec<_>>());
        let import = format!("`pulumi import flotilla:outscale:OksManifest NAME {id}`");
        let hint = match self.is_empty() {
            true => format!("To manage what is there, run {import}."),
            false => format!(
                "Delete it with kubectl, and the next `pulumi up` creates it. To keep it instead, \
                 run `pulumi state delete` on this resource, and then {import} with its name."
            ),
        };
        Err(Error::new(format!("{} {} already exists{others}", first.kind, first.name))
            .with_import_hint(hint))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn ids_read_back() {
        for id in ["c/v1/Namespace/a", "c/v1/Secret/a/b", "c/a.io/v1/A/B,apps/v1/Deployment/a/b"] {
            let (cluster_id, objects) = parse_id(id).unwrap();
            assert_eq!(format_id(cluster_id, &objects), id);
        }
        for id in ["", "c", "/v1/A/b", "c/A/b", "c/v1/a/b", "c/v1/A", "c/v1/A//b", "c/v1/A/b/c/d"] {
            assert!(parse_id(id).is_none(), "{id}");
        }
    }
}

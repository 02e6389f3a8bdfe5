//! Finds what a cluster deletes along with an object.

use std::collections::{BTreeSet, HashMap};

use serde_json::Value as Json;

use super::cluster::Cluster;
use super::documents::DEFINITION;
use super::object::ManifestObject;
use crate::json::{items, text};
use crate::kubernetes::{Address, Kind, group_of, is_terminating, uid};
use crate::net::in_parallel;
use crate::operation::Result;

/// Any kind can name an owner, but a search of them all would cost some fifty requests for each
/// deletion. These hold what cannot be made again.
const SEARCHED_FOR_OWNERS: [(&str, &str); 3] = [
    ("Secret", "secrets"),
    ("ConfigMap", "configmaps"),
    ("PersistentVolumeClaim", "persistentvolumeclaims"),
];

pub struct Dependent<'a> {
    pub on: &'a ManifestObject,
    pub address: Address,
    /// At least its metadata.
    pub object: Json,
}

type Filter<'a> = &'a (dyn Fn(&Dependent) -> bool + Sync);

/// Those dependents of `leaving` that pass `filter`, and are not on their way out already.
pub async fn of<'a>(
    cluster: &Cluster<'_>,
    leaving: &'a [ManifestObject],
    filter: Filter<'_>,
) -> Result<Vec<Dependent<'a>>> {
    let search = Search { cluster, filter };
    let mut found = Vec::new();
    for object in leaving {
        found.extend(search.within(object).await?);
    }
    found.extend(search.owned_by(leaving).await?);
    let mut seen = BTreeSet::new();
    found.retain(|each| seen.insert(uid(&each.object).to_owned()));
    Ok(found)
}

struct Search<'a> {
    cluster: &'a Cluster<'a>,
    filter: Filter<'a>,
}

impl Search<'_> {
    /// What the API server or a controller removes with `object`, though it names no owner.
    async fn within<'a>(&self, object: &'a ManifestObject) -> Result<Vec<Dependent<'a>>> {
        let Cluster { cx, client, .. } = self.cluster;
        let kind = (group_of(&object.api_version), object.kind.as_str());
        if !matches!(
            kind,
            ("", "Namespace" | "PersistentVolumeClaim" | "Service")
                | ("apiextensions.k8s.io", DEFINITION)
        ) {
            return Ok(Vec::new());
        }
        let Some(address) = self.cluster.address_of(object).await? else { return Ok(Vec::new()) };
        let live = client.get(cx, &address).await?;
        let live = live.filter(|live| uid(live) == object.uid && !is_terminating(live));
        let Some(live) = live else { return Ok(Vec::new()) };
        let (spec, namespace) = (&live["spec"], object.namespace.as_deref().unwrap_or_default());

        match kind.1 {
            "Namespace" => {
                let kinds = client.namespaced_kinds(cx).await?;
                let scans =
                    kinds.iter().map(|kind| self.scan(kind, Some(&object.name), |_| Some(object)));
                Ok(in_parallel(scans.collect()).await?.into_iter().flatten().collect())
            }
            "Service" => {
                let endpoints = Kind::namespaced("v1", "Endpoints", "endpoints");
                self.one(object, endpoints.at(namespace, &object.name), |_| true).await
            }
            "PersistentVolumeClaim" => {
                let Some(name) = spec["volumeName"].as_str().filter(|it| !it.is_empty()) else {
                    return Ok(Vec::new());
                };
                let volumes = Kind::cluster_scoped("v1", "PersistentVolume", "persistentvolumes");
                // A volume that was provisioned for the claim counts as the claim's own data.
                let is_lost = |volume: &Json| {
                    volume["spec"]["persistentVolumeReclaimPolicy"] == "Delete"
                        && volume["spec"]["claimRef"]["uid"] == object.uid
                        && *name != format!("pvc-{}", object.uid)
                };
                self.one(object, volumes.at("", name), is_lost).await
            }
            _ => {
                let served = items(&spec["versions"]).iter().find(|it| it["served"] == true);
                let Some(version) = served else { return Ok(Vec::new()) };
                let api_version = format!("{}/{}", text(&spec["group"]), text(&version["name"]));
                let [kind, plural] = ["kind", "plural"].map(|key| text(&spec["names"][key]));
                let mut kind = Kind::cluster_scoped(&api_version, kind, plural);
                kind.is_namespaced = spec["scope"] == "Namespaced";
                self.scan(&kind, None, |_| Some(object)).await
            }
        }
    }

    /// What names one of `owners` as its owner, or holds the token of one.
    async fn owned_by<'a>(&self, owners: &'a [ManifestObject]) -> Result<Vec<Dependent<'a>>> {
        let by_uid: HashMap<_, _> =
            owners.iter().map(|owner| (owner.uid.as_str(), owner)).collect();
        let owner_of = |object: &Json| {
            let metadata = &object["metadata"];
            let account =
                by_uid.get(text(&metadata["annotations"]["kubernetes.io/service-account.uid"]));
            // The garbage collector waits until the last owner is gone.
            let owners =
                items(&metadata["ownerReferences"]).iter().map(|it| by_uid.get(text(&it["uid"])));
            account
                .or(owners.collect::<Option<Vec<_>>>().and_then(|all| all.first().copied()))
                .copied()
        };
        // A cluster-scoped object can own objects in any namespace.
        let mut namespaces: BTreeSet<_> = owners.iter().map(|it| it.namespace.as_deref()).collect();
        if namespaces.contains(&None) {
            namespaces = [None].into();
        }
        let kinds = SEARCHED_FOR_OWNERS.map(|(kind, plural)| Kind::namespaced("v1", kind, plural));
        let mut scans = Vec::new();
        for namespace in namespaces {
            scans.extend(kinds.iter().map(|kind| self.scan(kind, namespace, &owner_of)));
        }
        Ok(in_parallel(scans).await?.into_iter().flatten().collect())
    }

    async fn scan<'a>(
        &self,
        kind: &Kind,
        namespace: Option<&str>,
        depends_on: impl Fn(&Json) -> Option<&'a ManifestObject>,
    ) -> Result<Vec<Dependent<'a>>> {
        let pick = |object: Json| {
            let metadata = &object["metadata"];
            let address = kind.at(text(&metadata["namespace"]), text(&metadata["name"]));
            self.picked(Dependent { on: depends_on(&object)?, address, object })
        };
        self.cluster.client.scan(self.cluster.cx, kind, namespace, pick).await
    }

    async fn one<'a>(
        &self,
        on: &'a ManifestObject,
        address: Address,
        depends: impl Fn(&Json) -> bool,
    ) -> Result<Vec<Dependent<'a>>> {
        let object = self.cluster.client.get(self.cluster.cx, &address).await?.filter(depends);
        Ok(object
            .and_then(|object| self.picked(Dependent { on, address, object }))
            .into_iter()
            .collect())
    }

    fn picked<'a>(&self, each: Dependent<'a>) -> Option<Dependent<'a>> {
        (!is_terminating(&each.object) && (self.filter)(&each)).then_some(each)
    }
}

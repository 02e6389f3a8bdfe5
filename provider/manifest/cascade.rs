//! Refuses a deletion that would take along an object that is meant to stay.

use std::collections::{BTreeMap, HashSet};
use std::time::Duration;

use serde_json::Value as Json;
use tokio::time::Instant;

use super::cluster::{Cluster, kept_uids};
use super::dependents::{self, Dependent};
use super::found::{Found, is_managed_by_pulumi};
use super::object::ManifestObject;
use crate::json::{items, text};
use crate::kubernetes::{Address, Kind, fields, is_terminating, uid};
use crate::net::{Progress, wait};
use crate::operation::{Error, Result};

/// How long resources that Pulumi deletes at the same time may take to remove one more object.
const SIBLINGS_LAG: Duration = Duration::from_secs(5);
const MOST_NAMED: usize = 3;
const CONTROL_PLANE: [&str; 2] = ["kube-apiserver", "kube-controller-manager"];
/// Kinds that only record what runs in a cluster.
const RECORDS: [&str; 2] = ["Event", "Lease"];

/// Refuses to delete objects that have left a manifest if others would go with them. `staying` are
/// the manifest's remaining objects, which need not exist yet.
pub async fn check_pruning(
    cluster: &Cluster<'_>,
    leaving: &[ManifestObject],
    staying: &[Option<Found>],
) -> Result<()> {
    for object in leaving {
        let mut staying = staying.iter().flatten().map(|found| &found.address);
        if let Some(address) = staying.find(|address| object.holds(address)) {
            let (kind, name) = (&object.kind, &object.name);
            return Err(Error::new(format!(
                "{kind} {name} has left the manifest, and deleting it would delete {address} too"
            ))
            .with_hint(
                "Take those objects out of the manifest too. To leave it in the cluster \
                instead, set `skipDelete: true`.",
            ));
        }
    }
    // An import leaves no mark on its object, and may come later in this run. So any object without
    // an owner may belong to some program.
    let endangered = AtRisk::of(cluster, leaving, &stands_alone).await?;
    endangered.refuse(
        "To take it out of the manifest and leave it in the cluster, set `skipDelete: true`. \
         Otherwise remove what it holds first.",
    )
}

pub async fn check_recreating(cluster: &Cluster<'_>, object: ManifestObject) -> Result<()> {
    let endangered = AtRisk::of(cluster, &[object], &stands_alone).await?;
    endangered.refuse("Undo the change, or remove what depends on the object first.")
}

/// The volumes that would go with `leaving`, if that is one Namespace.
pub async fn claims_within(
    cluster: &Cluster<'_>,
    leaving: &[ManifestObject],
) -> Result<Vec<String>> {
    let [ManifestObject { kind, name, .. }] = leaving else { return Ok(Vec::new()) };
    if kind != "Namespace" {
        return Ok(Vec::new());
    }
    let claims = Kind::namespaced("v1", "PersistentVolumeClaim", "persistentvolumeclaims");
    let all = cluster.client.list(cluster.cx, &claims, Some(name), "").await?;
    let staying = all.iter().filter(|claim| !is_terminating(claim));
    let names = staying.map(|claim| text(&claim["metadata"]["name"]));
    Ok(names.map(|claim| format!("the PersistentVolumeClaim `{name}/{claim}`")).collect())
}

/// Refuses to delete a whole resource if another resource's objects would go with it. Deletes come
/// last, so this run has seen every resource that stays.
pub async fn check_deleting(cluster: &Cluster<'_>, leaving: &[ManifestObject]) -> Result<()> {
    let (mut fewest, mut since) = (usize::MAX, Instant::now());
    let judge = |endangered: AtRisk| {
        if endangered.count() < fewest {
            (fewest, since) = (endangered.count(), Instant::now());
        }
        match endangered.count() {
            left @ 1.. if since.elapsed() < SIBLINGS_LAG => {
                Progress::Waiting(format!("{left} left"))
            }
            _ => Progress::Done(endangered),
        }
    };
    let goal = "other resources' objects to go first";
    let endangered =
        wait(cluster.cx, goal, || AtRisk::of(cluster, leaving, &is_only_a_name), judge).await?;
    endangered.refuse(
        "Remove those first. If this program is deleting them too, add this resource to their \
         `dependsOn`.",
    )
}

/// Whether the object has only a name, and so does not show who made it. ServiceAccounts do not
/// count, because most of them have only a name.
fn is_only_a_name(each: &Dependent) -> bool {
    fields::may_be_ours(&each.object)
        && each.address.kind.name != "ServiceAccount"
        && stands_alone(each)
}

/// Whether it has no owner, and was not made by the control plane.
fn stands_alone(Dependent { address, object, .. }: &Dependent) -> bool {
    let mut managers = fields::managers(object).peekable();
    let is_the_clusters = match managers.peek() {
        Some(_) => managers.all(|manager| CONTROL_PLANE.contains(&manager)),
        None => ManifestObject::new(address, "").identity().is_provided(),
    };
    let has_owner = !items(&object["metadata"]["ownerReferences"]).is_empty();
    !is_the_clusters && !has_owner && !RECORDS.contains(&address.kind.name.as_str())
}

/// The objects that must stay, by the object whose deletion would take them along.
struct AtRisk(BTreeMap<String, Vec<Address>>);

impl AtRisk {
    /// Finds the dependents that belong to other resources, or that pass `may_matter`.
    async fn of(
        cluster: &Cluster<'_>,
        leaving: &[ManifestObject],
        may_matter: &(dyn Fn(&Dependent) -> bool + Sync),
    ) -> Result<Self> {
        let (kept, ours): (_, HashSet<_>) =
            (kept_uids(cluster.cx), leaving.iter().map(|it| &*it.uid).collect());
        let is_a_resources =
            |object: &Json| is_managed_by_pulumi(object) || kept.contains(uid(object));
        let matters = |each: &Dependent| {
            !ours.contains(uid(&each.object)) && (is_a_resources(&each.object) || may_matter(each))
        };
        let mut endangered = BTreeMap::<_, Vec<_>>::new();
        for Dependent { on, address, .. } in dependents::of(cluster, leaving, &matters).await? {
            endangered.entry(format!("{} {}", on.kind, on.name)).or_default().push(address);
        }
        Ok(Self(endangered))
    }

    fn count(&self) -> usize {
        self.0.values().map(Vec::len).sum()
    }

    fn refuse(&self, hint: &str) -> Result<()> {
        let Some((holder, endangered)) = self.0.first_key_value() else { return Ok(()) };
        let mut named: Vec<_> =
            endangered.iter().take(MOST_NAMED).map(Address::to_string).collect();
        if endangered.len() > MOST_NAMED {
            named.push(format!("and {} more", endangered.len() - MOST_NAMED));
        }
        let named = named.join(", ");
        Err(Error::new(format!("{holder} is kept: deleting it would delete {named} too"))
            .with_hint(hint))
    }
}

//! Refuses a deletion that would take along an object that is meant to stay.

use std::collections::{BTreeMap, HashSet};
use std::time::Duration;

use serde_json::Value as Json;
use tokio::time::Instant;

use super::cluster::{Cluster, kept_uids};
use super::dependents::{self, Dependent};
use super::found::{Found, is_a_programs};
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

/// For objects that have left a manifest. `staying` are that manifest's, which need not exist yet.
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
            .with_hint("Put it back, take its objects out as well, or set `skipDelete: true`."));
        }
    }
    // An import leaves no mark, and the resource that made it may come later in this run. So
    // whatever stands on its own may be some program's.
    let victims = Victims::of(cluster, leaving, &stands_alone).await?;
    victims.refuse(
        "To take it out of the manifest and leave it in the cluster, set `skipDelete: true`. \
         Otherwise remove what it holds first.",
    )
}

pub async fn check_recreating(cluster: &Cluster<'_>, object: ManifestObject) -> Result<()> {
    let victims = Victims::of(cluster, &[object], &stands_alone).await?;
    victims.refuse("Undo the change, or remove what depends on the object first.")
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

/// For all the objects of a resource. By now this run has seen every resource that stays.
pub async fn check_deleting(cluster: &Cluster<'_>, leaving: &[ManifestObject]) -> Result<()> {
    let (mut fewest, mut since) = (usize::MAX, Instant::now());
    let judge = |victims: Victims| {
        if victims.count() < fewest {
            (fewest, since) = (victims.count(), Instant::now());
        }
        match victims.count() {
            left @ 1.. if since.elapsed() < SIBLINGS_LAG => {
                Progress::Waiting(format!("{left} left"))
            }
            _ => Progress::Done(victims),
        }
    };
    let goal = "other resources' objects to go first";
    let victims =
        wait(cluster.cx, goal, || Victims::of(cluster, leaving, &is_only_a_name), judge).await?;
    victims.refuse(
        "Remove those first. If this program is deleting them too, add this resource to their \
         `dependsOn`.",
    )
}

/// Such an object does not show who made it. Accounts are left out, as most of them are so.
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
struct Victims(BTreeMap<String, Vec<Address>>);

impl Victims {
    /// Those of other resources, and those that pass `may_matter`.
    async fn of(
        cluster: &Cluster<'_>,
        leaving: &[ManifestObject],
        may_matter: &(dyn Fn(&Dependent) -> bool + Sync),
    ) -> Result<Self> {
        let (kept, ours): (_, HashSet<_>) =
            (kept_uids(cluster.cx), leaving.iter().map(|it| &*it.uid).collect());
        let is_a_resources = |object: &Json| is_a_programs(object) || kept.contains(uid(object));
        let matters = |each: &Dependent| {
            !ours.contains(uid(&each.object)) && (is_a_resources(&each.object) || may_matter(each))
        };
        let mut victims = BTreeMap::<_, Vec<_>>::new();
        for Dependent { on, address, .. } in dependents::of(cluster, leaving, &matters).await? {
            victims.entry(format!("{} {}", on.kind, on.name)).or_default().push(address);
        }
        Ok(Self(victims))
    }

    fn count(&self) -> usize {
        self.0.values().map(Vec::len).sum()
    }

    fn refuse(&self, hint: &str) -> Result<()> {
        let Some((holder, victims)) = self.0.first_key_value() else { return Ok(()) };
        let mut named: Vec<_> = victims.iter().take(MOST_NAMED).map(Address::to_string).collect();
        if victims.len() > MOST_NAMED {
            named.push(format!("and {} more", victims.len() - MOST_NAMED));
        }
        let named = named.join(", ");
        Err(Error::new(format!("{holder} is kept: deleting it would delete {named} too"))
            .with_hint(hint))
    }
}

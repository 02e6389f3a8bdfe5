//! Finds the objects that a killed run had applied.

use jiff::Timestamp;
use serde_json::json;

use super::cluster::Cluster;
use super::documents::Documents;
use super::found::Found;
use super::inventory::Inventory;
use super::object::ManifestObject;
use super::spec::Spec;
use crate::operation::Result;
use crate::resource::Leftovers;

/// One ID that imports every object of the manifest that Flotilla has applied.
///
/// A create writes nothing while any of its objects exists. So if the oldest of these is the
/// killed run's, which `recover` checks, then all of them are.
pub async fn leftovers(cluster: &Cluster<'_>, inputs: &Spec) -> Result<Leftovers> {
    let applied = applied_since(cluster, inputs, Timestamp::MIN).await?;
    let id = (!applied.is_empty()).then(|| cluster.id_of(&applied));
    Ok(Leftovers::Among(id.into_iter().collect()))
}

/// Adds to `inventory` the objects that a killed update to `inputs` has created, and records it.
pub async fn reclaim(
    cluster: &Cluster<'_>,
    inputs: &Spec,
    mut inventory: Inventory,
    since: Timestamp,
) -> Result<()> {
    applied_since(cluster, inputs, since).await?.into_iter().for_each(|each| inventory.add(each));
    cluster.cx.record("objects", json!(inventory.objects()));
    Ok(())
}

async fn applied_since(
    cluster: &Cluster<'_>,
    inputs: &Spec,
    since: Timestamp,
) -> Result<Vec<ManifestObject>> {
    let documents = Documents::load(&inputs.manifest)?;
    let ordered = documents.in_apply_order();
    let found = Found::look_up_all(cluster, &ordered).await?;
    let applied = ordered.iter().zip(&found).filter_map(|(document, found)| {
        let found = found.as_ref()?;
        // Kubernetes keeps whole seconds.
        let is_new = |made: Timestamp| made.as_second() >= since.as_second();
        let leaves_no_mark = document.is_bare() && !document.identity.is_provided();
        let live = found.lasting().filter(|live| live.has_ours || leaves_no_mark)?;
        live.made_at.filter(|made| is_new(*made))?;
        Some(ManifestObject::new(&found.address, &live.uid))
    });
    Ok(applied.collect())
}

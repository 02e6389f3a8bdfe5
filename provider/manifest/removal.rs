//! Deleting: all of a resource's objects, or those that have left its manifest.

use serde_json::json;

use super::cascade;
use super::cluster::{Cluster, kept_uids};
use super::documents::Documents;
use super::inventory::Inventory;
use super::object::ManifestObject;
use super::refused::undeletable;
use super::spec::Spec;
use crate::kubernetes::{Address, Mode, Ownership, fields, uid};
use crate::operation::{During, Result};

/// Deletes the resource, but no object that another resource of this run has taken in.
pub async fn remove_all(
    cluster: &Cluster<'_>,
    inputs: &Spec,
    mut inventory: Inventory,
) -> Result<()> {
    let (mut objects, kept) = (inventory.except(&Documents::default()), kept_uids(cluster.cx));
    objects.retain(|object| !kept.contains(&object.uid));
    cascade::check_deleting(cluster, &objects).await?;
    remove(cluster, inputs, &mut inventory, objects).await
}

/// Removes `objects` from the inventory, and deletes them from the cluster unless `skipDelete` is
/// set.
///
/// With `wait`, each kind is gone before the next is touched, so an operator outlives its objects.
pub async fn remove(
    cluster: &Cluster<'_>,
    inputs: &Spec,
    inventory: &mut Inventory,
    objects: Vec<ManifestObject>,
) -> Result<()> {
    let Cluster { cx, client, .. } = cluster;
    for tier in objects.chunk_by(|one, other| one.identity().rank() == other.identity().rank()) {
        let mut lingering = Vec::new();
        for object in tier {
            if !inputs.skip_delete
                && let Some(address) = cluster.address_of(object).await?
            {
                cx.status(format!("deleting {address}"));
                if object.identity().is_provided() && !objects.iter().any(|it| it.holds(&address)) {
                    release(cluster, &address, &object.uid)
                        .await
                        .during(format!("releasing {address}"))?;
                } else {
                    let is_gone = client.delete(cx, &address, &object.uid).await;
                    if !is_gone.map_err(|error| undeletable(error, &address))? && inputs.wait {
                        lingering.push((object, address));
                        continue;
                    }
                }
            }
            inventory.forget(object);
        }
        for (object, address) in lingering {
            client.wait_until_gone(cx, &address, &object.uid).await?;
            inventory.forget(object);
        }
    }
    Ok(())
}

/// Removes only our fields from an object that the cluster provides. Deleting the `default`
/// account would void the tokens of the pods that run under it.
async fn release(cluster: &Cluster<'_>, address: &Address, ours: &str) -> Result<()> {
    let (Cluster { cx, client, .. }, Address { kind, name, .. }) = (cluster, address);
    let live = client.get(cx, address).await?;
    let Some(live) = live.filter(|live| uid(live) == ours && fields::has_ours(live)) else {
        return Ok(());
    };
    let blank =
        json!({ "apiVersion": kind.api_version, "kind": kind.name, "metadata": { "name": name } });
    client.update(cx, address, &live, &blank, &Ownership::FORCED, Mode::Real).await.map(drop)
}

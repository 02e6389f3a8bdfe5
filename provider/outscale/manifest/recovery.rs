//! Finds the objects that a killed run had applied.

use super::OksManifest;
use super::access::{Cluster, in_parallel};
use super::documents::Documents;
use super::inventory::{Found, OksManifestObject, format_id};
use crate::kubernetes::fields;
use crate::operation::Result;
use crate::resource::Leftovers;

/// One ID that imports every object of the manifest that Flotilla has applied.
///
/// A create writes nothing while any of its objects exists. So if the oldest of these is the
/// killed run's, which `recover` checks, then all of them are.
pub async fn leftovers(cluster: &Cluster<'_>, inputs: &OksManifest) -> Result<Leftovers> {
    let documents = Documents::load(&inputs.manifest)?;
    let reads = documents.in_apply_order().into_iter().map(|each| Found::look_up(cluster, each));
    let found = cluster.unless_gone(in_parallel(reads.collect()).await.map(Some)).await?;
    let applied = found.iter().flatten().flatten().filter_map(|found| {
        let live = found.lasting().filter(|live| fields::has_ours(live))?;
        Some(OksManifestObject::new(&found.address, live))
    });
    let applied: Vec<_> = applied.collect();
    let id = (!applied.is_empty()).then(|| format_id(cluster.id, &applied));
    Ok(Leftovers::Among(id.into_iter().collect()))
}

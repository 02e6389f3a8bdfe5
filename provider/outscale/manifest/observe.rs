//! Refresh, import and List.

use serde_json::Value as Json;

use super::access::{Cluster, in_parallel};
use super::documents::{Document, Documents};
use super::inventory::{Inventory, OksManifestObject, format_id, parse_id};
use super::{OksManifest, Outputs, Query};
use crate::json::text;
use crate::kubernetes::{Address, drift, fields, is_terminating, uid, yaml};
use crate::operation::{During, Error, Result};
use crate::resource::{Context, Listed, Live, Readiness, Saved};

/// An object as the cluster holds it, and as a document would describe that.
struct Sighting {
    entry: OksManifestObject,
    live: Json,
    /// `None` for an object that is waiting to be pruned.
    described: Option<Json>,
}

pub async fn refresh(
    cluster: &Cluster<'_>,
    saved: &Saved<OksManifest>,
) -> Result<Option<Live<OksManifest>>> {
    let (inventory, documents) = (Inventory::of(saved), Documents::load(&saved.inputs.manifest)?);
    let leftovers = inventory.except(&documents);
    let described = documents.0.iter().filter_map(|each| Some((inventory.find(each)?, Some(each))));
    let owned = described.chain(leftovers.iter().map(|entry| (entry, None)));
    let reads: Vec<_> = owned.map(|(entry, document)| sight(cluster, entry, document)).collect();

    // With nothing owned, an update stopped between deleting an object and creating it again.
    let owns_nothing = reads.is_empty();
    let sightings: Vec<_> = in_parallel(reads).await?.into_iter().flatten().collect();
    if sightings.is_empty() && !owns_nothing {
        return Ok(None);
    }
    let described = || sightings.iter().filter_map(|each| each.described.as_ref());
    let manifest = match described().eq(documents.0.iter().map(|each| &each.object)) {
        true => saved.inputs.manifest.clone(),
        // Never empty, which would read as an input that is not set.
        false if described().next().is_none() => "# No object of this manifest exists.\n".into(),
        false => yaml::write(described()),
    };
    Ok(Some(report(cluster, OksManifest { manifest, ..saved.inputs.clone() }, sightings)))
}

async fn sight(
    cluster: &Cluster<'_>,
    entry: &OksManifestObject,
    document: Option<&Document>,
) -> Result<Option<Sighting>> {
    let Cluster { cx, client, .. } = cluster;
    let api_version = document.map_or(entry.api_version.as_str(), Document::api_version).to_owned();
    let entry = OksManifestObject { api_version, ..entry.clone() };
    let found = fetch(cluster, &entry).await?;
    let Some((address, live)) = found.filter(|(_, live)| uid(live) == entry.uid) else {
        return Ok(None);
    };
    let described = match document {
        Some(document) if address.kind.api_version == entry.api_version => {
            let observed = drift::observed(client, cx, &address, &live, &document.object);
            Some(observed.await.during(format!("comparing {address}"))?)
        }
        // The cluster does not serve the document's version, so the two cannot be compared.
        Some(_) => Some(fields::authored(&live)),
        None => None,
    };
    Ok(Some(Sighting { entry: OksManifestObject::new(&address, &live), live, described }))
}

async fn fetch(
    cluster: &Cluster<'_>,
    entry: &OksManifestObject,
) -> Result<Option<(Address, Json)>> {
    let Some(address) = entry.address(cluster).await? else { return Ok(None) };
    let live = cluster.client.get(cluster.cx, &address).await?;
    Ok(live.filter(|live| !is_terminating(live)).map(|live| (address, live)))
}

fn report(cluster: &Cluster, inputs: OksManifest, sightings: Vec<Sighting>) -> Live<OksManifest> {
    let (entries, mut objects): (Vec<_>, Vec<_>) =
        sightings.into_iter().map(|each| (each.entry, each.live)).unzip();
    for metadata in objects.iter_mut().filter_map(|live| live["metadata"].as_object_mut()) {
        metadata.remove("managedFields");
    }
    let times = objects.iter().map(|live| &live["metadata"]["creationTimestamp"]);
    let oldest = times.min_by_key(|time| text(time)).cloned().unwrap_or_default();
    let (object, objects) = (yaml::write(&objects), Inventory::new(entries).objects());
    Live::new(
        inputs,
        Outputs { object, objects, api_region: cluster.region().to_owned() },
        Readiness::Ready,
    )
    .with_created_at(&oldest)
}

pub async fn import(cx: &Context, saved: &Saved<OksManifest>) -> Result<Option<Live<OksManifest>>> {
    let (cluster_id, entries) = parse_id(&saved.id).ok_or_else(|| cx.malformed_id())?;
    let cluster = Cluster::open(cx, cluster_id, "")?;
    let found = in_parallel(entries.iter().map(|entry| fetch(&cluster, entry)).collect()).await;
    let Some(found) = cluster.unless_gone(found.map(Some)).await? else { return Ok(None) };

    let mut sightings = Vec::new();
    for (entry, found) in entries.iter().zip(found) {
        let (address, live) = match found {
            Some(found) => found,
            None if entries.len() == 1 => return Ok(None),
            None => return Err(Error::new(format!("the cluster has no {entry}"))),
        };
        let described = Some(fields::authored(&live));
        sightings.push(Sighting {
            entry: OksManifestObject::new(&address, &live),
            live,
            described,
        });
    }
    let entries: Vec<_> = sightings.iter().map(|each| each.entry.clone()).collect();
    let manifest = yaml::write(sightings.iter().filter_map(|each| each.described.as_ref()));
    let inputs = OksManifest { cluster_id: cluster_id.into(), manifest, ..saved.inputs.clone() };
    Ok(Some(report(&cluster, inputs, sightings).with_id(format_id(cluster_id, &entries))))
}

pub async fn list(cluster: &Cluster<'_>, query: &Query) -> Result<Vec<Listed>> {
    let (Cluster { cx, client, .. }, Query { api_version, kind, .. }) = (cluster, query);
    let kind = client.discover(cx, api_version, kind).await?.ok_or_else(|| {
        Error::new(format!("the cluster serves no kind `{kind}` in `{api_version}`"))
    })?;
    let namespace = query.namespace.as_deref().filter(|name| !name.is_empty());
    let selector = query.label_selector.as_deref().unwrap_or_default();
    let objects = client.list(cx, &kind, namespace, selector).await?;
    let listed = objects.iter().filter(|live| !is_terminating(live)).map(|live| {
        let address =
            kind.at(text(&live["metadata"]["namespace"]), text(&live["metadata"]["name"]));
        let id = format_id(cluster.id, &[OksManifestObject::new(&address, live)]);
        Listed { id, name: address.name }
    });
    Ok(listed.collect())
}

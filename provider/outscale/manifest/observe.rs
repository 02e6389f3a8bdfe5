//! Refresh, import and List.

use jiff::Timestamp;
use serde_json::Value as Json;

use super::access::{Cluster, in_parallel, in_parallel_on};
use super::documents::{DEFINITION, Document, Documents};
use super::found::made_at;
use super::inventory::{Inventory, OksManifestObject, format_id, parse_id};
use super::wait_for::OksManifestWaitFor;
use super::{OksManifest, Outputs, Query, definitions};
use crate::json::{take, text};
use crate::kubernetes::{Address, Packed, drift, fields, is_terminating, uid, yaml};
use crate::operation::{During, Error, Result};
use crate::resource::{Context, Listed, Live, Readiness, Saved};

/// An object as the cluster holds it, and as a document would describe that.
struct Sighting {
    entry: OksManifestObject,
    yaml: String,
    described: Described,
    readiness: Readiness,
    made_at: Option<Timestamp>,
}

enum Described {
    AsWritten,
    Otherwise(Packed),
    /// It is on its way out of the cluster.
    NotAtAll,
}

impl Sighting {
    fn new(address: &Address, mut live: Json, described: Described, readiness: Readiness) -> Self {
        let (entry, made_at) =
            (OksManifestObject::new(address, uid(&live)), made_at(address, &live));
        take(&mut live, "metadata.managedFields");
        Self { entry, yaml: yaml::write([&live]), described, readiness, made_at }
    }
}

pub async fn refresh(
    cluster: &Cluster<'_>,
    saved: &Saved<OksManifest>,
) -> Result<Option<Live<OksManifest>>> {
    let inputs = &saved.inputs;
    let (inventory, documents) = (Inventory::of(saved), Documents::load(&inputs.manifest)?);
    let leftovers = inventory.except(&documents);
    let described = documents.0.iter().filter_map(|each| Some((inventory.find(each)?, Some(each))));
    let owned: Vec<_> = described.chain(leftovers.iter().map(|entry| (entry, None))).collect();
    let watched = inputs.watched(&documents);
    let reads = owned.iter().map(|&(entry, document)| {
        let is_watched = watched.zip(document).is_some_and(|(a, b)| a.identity == b.identity);
        Box::pin(sight(
            cluster,
            inputs,
            entry,
            document,
            inputs.wait_for.as_ref().filter(|_| is_watched),
        ))
    });
    let sightings = in_parallel_on(&documents, reads.collect()).await?;

    // With nothing owned, an update stopped between deleting an object and creating it again.
    if !owned.is_empty() && sightings.iter().all(Option::is_none) {
        return Ok(None);
    }
    let described = sightings.iter().zip(&owned).filter_map(|(sighting, (_, document))| {
        match &sighting.as_ref()?.described {
            Described::AsWritten => document.map(|document| &document.packed),
            Described::Otherwise(packed) => Some(packed),
            Described::NotAtAll => None,
        }
    });
    let described: Vec<_> = described.collect();
    let manifest = match described.iter().copied().eq(documents.0.iter().map(|it| &it.packed)) {
        true => inputs.manifest.clone(),
        // Never empty, which would read as an input that is not set.
        false if described.is_empty() => "# No object of this manifest exists.\n".into(),
        false => as_yaml(described),
    };
    let sightings = sightings.into_iter().flatten().collect();
    report(cluster, inputs.with_manifest(manifest), sightings).await.map(Some)
}

fn as_yaml<'a>(objects: impl IntoIterator<Item = &'a Packed>) -> String {
    yaml::joined(objects.into_iter().map(|object| yaml::write([&object.unpack()])))
}

async fn sight(
    cluster: &Cluster<'_>,
    inputs: &OksManifest,
    entry: &OksManifestObject,
    document: Option<&Document>,
    wait_for: Option<&OksManifestWaitFor>,
) -> Result<Option<Sighting>> {
    let Cluster { cx, client, .. } = cluster;
    let api_version = document.map_or(&entry.api_version, |it| &it.api_version).clone();
    let entry = OksManifestObject { api_version, ..entry.clone() };
    let found = fetch(cluster, &entry).await?;
    let Some((address, live)) = found.filter(|(_, live)| uid(live) == entry.uid) else {
        return Ok(None);
    };
    // It is as good as gone, unless the program waits for finalizers.
    if is_terminating(&live) {
        let leaving = Readiness::Working(format!("{address} is being deleted"));
        return Ok(inputs
            .wait
            .then(|| Sighting::new(&address, live, Described::NotAtAll, leaving)));
    }
    let described = match document {
        Some(document) if address.kind.api_version == entry.api_version => {
            let object = document.object();
            let observed = drift::observed(client, cx, &address, &live, &object).await;
            let observed = observed.during(format!("comparing {address}"))?;
            observed.map_or(Described::AsWritten, |seen| Described::Otherwise(Packed::from(&seen)))
        }
        // The cluster does not serve the document's version, so the two cannot be compared.
        Some(_) => Described::Otherwise(Packed::from(&fields::authored(&live))),
        None => {
            return Ok(Some(Sighting::new(&address, live, Described::NotAtAll, Readiness::Ready)));
        }
    };
    let readiness = readiness(cluster, &address, &live, wait_for)?;
    Ok(Some(Sighting::new(&address, live, described, readiness)))
}

/// Whether all is over that a write of this object would wait for.
fn readiness(
    cluster: &Cluster,
    address: &Address,
    live: &Json,
    wait_for: Option<&OksManifestWaitFor>,
) -> Result<Readiness> {
    let established =
        (address.kind.name == DEFINITION).then(|| definitions::readiness(address, live));
    if let Some(unready) = established.filter(|it| *it != Readiness::Ready) {
        return Ok(unready);
    }
    let unmet = wait_for.map(|it| it.unmet(cluster, live, false)).transpose()?.flatten();
    Ok(unmet.map_or(Readiness::Ready, |facts| Readiness::Working(format!("{address}: {facts}"))))
}

async fn fetch(
    cluster: &Cluster<'_>,
    entry: &OksManifestObject,
) -> Result<Option<(Address, Json)>> {
    let Some(address) = entry.address(cluster).await? else { return Ok(None) };
    Ok(cluster.client.get(cluster.cx, &address).await?.map(|live| (address, live)))
}

async fn report(
    cluster: &Cluster<'_>,
    inputs: OksManifest,
    sightings: Vec<Sighting>,
) -> Result<Live<OksManifest>> {
    cluster.record_account().await?;
    let gravest = sightings.iter().map(|each| &each.readiness).min_by_key(|it| match it {
        Readiness::Failed(_) => 0,
        Readiness::Working(_) => 1,
        Readiness::Ready => 2,
    });
    let readiness = gravest.cloned().unwrap_or_default();
    let created_at = sightings.iter().map(|each| each.made_at).min().flatten();
    let objects = Inventory::new(sightings.iter().map(|each| each.entry.clone())).objects();
    let object = yaml::joined(sightings.into_iter().map(|each| each.yaml));
    let outputs =
        Outputs { object, objects, api_region: cluster.region().to_owned(), account_id: None };
    Ok(Live { created_at, ..Live::new(inputs, outputs, readiness) })
}

pub async fn import(cx: &Context, saved: &Saved<OksManifest>) -> Result<Option<Live<OksManifest>>> {
    let (cluster_id, entries) = parse_id(&saved.id).ok_or_else(|| cx.malformed_id())?;
    let cluster = Cluster::open(cx, cluster_id, "")?;
    let reads = entries.iter().map(|entry| sight_unowned(&cluster, entry));
    let found = in_parallel(reads.collect()).await;
    let Some(found) = cluster.unless_gone(found.map(Some)).await? else { return Ok(None) };

    let mut sightings = Vec::new();
    for (entry, found) in entries.iter().zip(found) {
        match found {
            Some(found) => sightings.push(found),
            None if entries.len() == 1 => return Ok(None),
            None => return Err(Error::new(format!("the cluster has no {entry}"))),
        }
    }
    let entries: Vec<_> = sightings.iter().map(|each| each.entry.clone()).collect();
    let manifest = as_yaml(sightings.iter().filter_map(|each| match &each.described {
        Described::Otherwise(authored) => Some(authored),
        _ => None,
    }));
    let inputs =
        OksManifest { cluster_id: cluster_id.into(), ..saved.inputs.with_manifest(manifest) };
    Ok(Some(report(&cluster, inputs, sightings).await?.with_id(format_id(cluster_id, &entries))))
}

async fn sight_unowned(
    cluster: &Cluster<'_>,
    entry: &OksManifestObject,
) -> Result<Option<Sighting>> {
    let found = fetch(cluster, entry).await?.filter(|(_, live)| !is_terminating(live));
    let Some((address, live)) = found else { return Ok(None) };
    let authored = Described::Otherwise(Packed::from(&fields::authored(&live)));
    let readiness = readiness(cluster, &address, &live, None)?;
    Ok(Some(Sighting::new(&address, live, authored, readiness)))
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
        let id = format_id(cluster.id, &[OksManifestObject::new(&address, uid(live))]);
        Listed { id, name: address.name }
    });
    Ok(listed.collect())
}

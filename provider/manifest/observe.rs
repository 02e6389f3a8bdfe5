//! Refresh, import and List.

use jiff::Timestamp;
use serde_json::Value as Json;

use super::cluster::{Cluster, in_parallel_on};
use super::definitions;
use super::documents::{DEFINITION, Document, Documents};
use super::found::made_at;
use super::inventory::Inventory;
use super::object::ManifestObject;
use super::spec::{Contents, Spec};
use super::wait_for::ManifestWaitFor;
use crate::json::take;
use crate::kubernetes::{Address, Packed, address_of, drift, fields, is_terminating, uid, yaml};
use crate::net::in_parallel;
use crate::operation::{During, Error, Result};
use crate::resource::{Listed, Live, Readiness, Resource};

/// What a refresh or an import has found.
pub struct Observed {
    spec: Spec,
    contents: Contents,
    readiness: Readiness,
    created_at: Option<Timestamp>,
    id: Option<String>,
}

impl Observed {
    /// `complete` adds the inputs and outputs that say which cluster it is on.
    pub fn into_live<R: Resource>(
        self,
        complete: impl FnOnce(Spec, Contents) -> (R, R::Outputs),
    ) -> Live<R> {
        let (inputs, outputs) = complete(self.spec, self.contents);
        Live {
            created_at: self.created_at,
            id: self.id,
            ..Live::new(inputs, outputs, self.readiness)
        }
    }
}

/// An object as the cluster holds it, and as a document would describe that.
struct Observation {
    entry: ManifestObject,
    yaml: String,
    described: Described,
    readiness: Readiness,
    made_at: Option<Timestamp>,
}

enum Described {
    AsWritten,
    Otherwise(Packed),
    /// The object is terminating, so no document describes it.
    NotAtAll,
}

impl Observation {
    fn new(address: &Address, mut live: Json, described: Described, readiness: Readiness) -> Self {
        let (entry, made_at) = (ManifestObject::new(address, uid(&live)), made_at(address, &live));
        take(&mut live, "metadata.managedFields");
        Self { entry, yaml: yaml::write([&live]), described, readiness, made_at }
    }
}

pub async fn refresh(
    cluster: &Cluster<'_>,
    inputs: &Spec,
    inventory: Inventory,
) -> Result<Option<Observed>> {
    let documents = Documents::load(&inputs.manifest)?;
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
    let observations = in_parallel_on(&documents, reads.collect()).await?;

    // A resource that owns nothing is not gone: an update stopped between deleting an object and
    // creating it again.
    if !owned.is_empty() && observations.iter().all(Option::is_none) {
        return Ok(None);
    }
    let described =
        observations.iter().zip(&owned).filter_map(
            |(observation, (_, document))| match &observation.as_ref()?.described {
                Described::AsWritten => document.map(|document| &document.packed),
                Described::Otherwise(packed) => Some(packed),
                Described::NotAtAll => None,
            },
        );
    let described: Vec<_> = described.collect();
    let manifest = match described.iter().copied().eq(documents.0.iter().map(|it| &it.packed)) {
        true => inputs.manifest.clone(),
        // The text must not be empty, because that would read as an input that is not set.
        false if described.is_empty() => "# No object of this manifest exists.\n".into(),
        false => as_yaml(described),
    };
    let observations = observations.into_iter().flatten().collect();
    Ok(Some(report(inputs.with_manifest(manifest), observations)))
}

fn as_yaml<'a>(objects: impl IntoIterator<Item = &'a Packed>) -> String {
    yaml::joined(objects.into_iter().map(|object| yaml::write([&object.unpack()])))
}

async fn sight(
    cluster: &Cluster<'_>,
    inputs: &Spec,
    entry: &ManifestObject,
    document: Option<&Document>,
    wait_for: Option<&ManifestWaitFor>,
) -> Result<Option<Observation>> {
    let Cluster { cx, client, .. } = cluster;
    let api_version = document.map_or(&entry.api_version, |it| &it.api_version).clone();
    let entry = ManifestObject { api_version, ..entry.clone() };
    let found = fetch(cluster, &entry).await?;
    let Some((address, live)) = found.filter(|(_, live)| uid(live) == entry.uid) else {
        return Ok(None);
    };
    // A terminating object counts as gone, unless the program waits for finalizers.
    if is_terminating(&live) {
        let leaving = Readiness::Working(format!("{address} is being deleted"));
        return Ok(inputs
            .wait
            .then(|| Observation::new(&address, live, Described::NotAtAll, leaving)));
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
            return Ok(Some(Observation::new(
                &address,
                live,
                Described::NotAtAll,
                Readiness::Ready,
            )));
        }
    };
    let readiness = readiness(cluster, &address, &live, wait_for)?;
    Ok(Some(Observation::new(&address, live, described, readiness)))
}

/// Whether everything that a write of this object would wait for has happened.
fn readiness(
    cluster: &Cluster,
    address: &Address,
    live: &Json,
    wait_for: Option<&ManifestWaitFor>,
) -> Result<Readiness> {
    let established =
        (address.kind.name == DEFINITION).then(|| definitions::readiness(address, live));
    if let Some(unready) = established.filter(|it| *it != Readiness::Ready) {
        return Ok(unready);
    }
    let unmet = wait_for.map(|it| it.unmet(cluster, live, false)).transpose()?.flatten();
    Ok(unmet.map_or(Readiness::Ready, |facts| Readiness::Working(format!("{address}: {facts}"))))
}

async fn fetch(cluster: &Cluster<'_>, entry: &ManifestObject) -> Result<Option<(Address, Json)>> {
    let Some(address) = cluster.address_of(entry).await? else { return Ok(None) };
    Ok(cluster.client.get(cluster.cx, &address).await?.map(|live| (address, live)))
}

fn report(spec: Spec, observations: Vec<Observation>) -> Observed {
    let gravest = observations.iter().map(|each| &each.readiness).min_by_key(|it| match it {
        Readiness::Failed(_) => 0,
        Readiness::Working(_) => 1,
        Readiness::Ready => 2,
    });
    let readiness = gravest.cloned().unwrap_or_default();
    let created_at = observations.iter().map(|each| each.made_at).min().flatten();
    let objects = Inventory::new(observations.iter().map(|each| each.entry.clone())).objects();
    let object = yaml::joined(observations.into_iter().map(|each| each.yaml));
    Observed { spec, contents: Contents { object, objects }, readiness, created_at, id: None }
}

/// Reads the objects that an ID names. `given` holds the inputs that no read can tell.
pub async fn import(
    cluster: &Cluster<'_>,
    entries: &[ManifestObject],
    given: &Spec,
) -> Result<Option<Observed>> {
    let found = in_parallel(entries.iter().map(|it| sight_unowned(cluster, it)).collect()).await?;
    let mut observations = Vec::new();
    for (entry, found) in entries.iter().zip(found) {
        match found {
            Some(found) => observations.push(found),
            None if entries.len() == 1 => return Ok(None),
            None => return Err(Error::new(format!("the cluster has no {entry}"))),
        }
    }
    let entries: Vec<_> = observations.iter().map(|each| each.entry.clone()).collect();
    let manifest = as_yaml(observations.iter().filter_map(|each| match &each.described {
        Described::Otherwise(authored) => Some(authored),
        _ => None,
    }));
    let id = Some(cluster.id_of(&entries));
    Ok(Some(Observed { id, ..report(given.with_manifest(manifest), observations) }))
}

async fn sight_unowned(
    cluster: &Cluster<'_>,
    entry: &ManifestObject,
) -> Result<Option<Observation>> {
    let found = fetch(cluster, entry).await?.filter(|(_, live)| !is_terminating(live));
    let Some((address, live)) = found else { return Ok(None) };
    let authored = Described::Otherwise(Packed::from(&fields::authored(&live)));
    let readiness = readiness(cluster, &address, &live, None)?;
    Ok(Some(Observation::new(&address, live, authored, readiness)))
}

pub async fn list(
    cluster: &Cluster<'_>,
    [api_version, kind]: [&str; 2],
    namespace: &Option<String>,
    label_selector: &Option<String>,
) -> Result<Vec<Listed>> {
    let Cluster { cx, client, .. } = cluster;
    let kind = client.discover(cx, api_version, kind).await?.ok_or_else(|| {
        Error::new(format!("the cluster serves no kind `{kind}` in `{api_version}`"))
    })?;
    let namespace = namespace.as_deref().filter(|name| !name.is_empty());
    let selector = label_selector.as_deref().unwrap_or_default();
    let objects = client.list(cx, &kind, namespace, selector).await?;
    let listed = objects.iter().filter(|live| !is_terminating(live)).map(|live| {
        let address = address_of(&kind, live);
        let id = cluster.id_of(&[ManifestObject::new(&address, uid(live))]);
        Listed { id, name: address.name }
    });
    Ok(listed.collect())
}

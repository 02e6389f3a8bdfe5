//! Create, update and delete: the writes that take a cluster to a manifest.

use std::collections::HashMap;
use std::time::Duration;

use serde_json::{Value as Json, json};
use tokio::time::Instant;

use super::OksManifest;
use super::access::{Cluster, in_parallel};
use super::documents::{DEFINITION, Document, Documents, Identity};
use super::inventory::{Found, Inventory, OksManifestObject, format_id};
use super::wait_for::Applied;
use crate::json::{items, text};
use crate::kubernetes::{Address, Mode, keeps_dropped, refusal, uid};
use crate::net::{Progress, wait};
use crate::operation::{During, Error, Result};
use crate::resource::Change;

/// How long a kind may take to be served after its definition or operator was installed.
const DISCOVERY_LAG: Duration = Duration::from_secs(15);

pub struct Rollout<'a> {
    cluster: &'a Cluster<'a>,
    inputs: &'a OksManifest,
    inventory: Inventory,
    /// The objects in the program's terms: as they are now, and in each earlier manifest.
    present: HashMap<Identity, Json>,
    earlier: Vec<HashMap<Identity, Json>>,
    needs_id: bool,
}

impl<'a> Rollout<'a> {
    pub fn of_create(cluster: &'a Cluster, inputs: &'a OksManifest) -> Self {
        let (inventory, present, earlier) = Default::default();
        Self { cluster, inputs, inventory, present, earlier, needs_id: true }
    }

    pub fn of_update(
        cluster: &'a Cluster,
        inputs: &'a OksManifest,
        change: &Change<OksManifest>,
    ) -> Self {
        let objects =
            |it: &OksManifest| Documents::parse(&it.manifest).unwrap_or_default().meanings();
        let (present, earlier) =
            (objects(&change.live), change.earlier.iter().map(objects).collect());
        let inventory = Inventory::new(change.outputs.objects.iter().cloned());
        Self { cluster, inputs, inventory, present, earlier, needs_id: false }
    }

    /// However it ends, state learns which objects are ours.
    pub async fn run(mut self) -> Result<()> {
        let outcome = self.converge().await;
        self.cluster.cx.record("objects", json!(self.inventory.objects()));
        self.cluster.cx.record("apiRegion", self.cluster.region());
        outcome
    }

    async fn converge(&mut self) -> Result<()> {
        let (cluster, inputs) = (self.cluster, self.inputs);
        let documents = Documents::load(&inputs.manifest)?;
        let watched = inputs.wait_for.as_ref().and_then(|it| it.target_in(&documents).ok());

        let ordered = documents.in_apply_order();
        let found = in_parallel(ordered.iter().map(|each| Found::look_up(cluster, each)).collect());
        let found = found.await?;
        let strangers = ordered.iter().zip(&found);
        let strangers =
            strangers.filter_map(|(each, it)| self.inventory.stranger(each, it.as_ref()?));
        self.inventory.refuse_strangers(cluster.id, &strangers.collect::<Vec<_>>())?;
        if !inputs.skip_delete {
            self.inventory.refuse_cascades(&documents, &found)?;
        }

        let mut target = None;
        for (document, found) in ordered.into_iter().zip(found) {
            let found = match found {
                Some(found) => found,
                None => self.look_up_once_served(document).await?,
            };
            let applied = self.apply(document, found).await?;
            if document.identity.kind == DEFINITION {
                wait_until_established(cluster, &applied.address).await?;
            }
            if watched.is_some_and(|watched| watched.identity == document.identity) {
                target = Some(applied);
            }
        }

        // What is being replaced stays until its successor is ready.
        if let (Some(wait_for), Some(target)) = (&inputs.wait_for, target) {
            wait_for.wait(cluster, &target).await?;
        }
        let leftovers = self.inventory.except(&documents);
        remove(cluster, inputs, &mut self.inventory, leftovers).await
    }

    async fn look_up_once_served(&self, document: &Document) -> Result<Found> {
        let (cluster, start) = (self.cluster, Instant::now());
        let judge = |found| match found {
            Some(found) => Progress::Done(found),
            None if start.elapsed() > DISCOVERY_LAG => Progress::Failed(unserved(document)),
            None => Progress::Waiting(unserved(document).message().to_owned()),
        };
        let goal = format!("the definition of {}", document.identity.kind);
        let found = wait(cluster.cx, &goal, || Found::look_up(cluster, document), judge).await?;
        let stranger = self.inventory.stranger(document, &found);
        self.inventory.refuse_strangers(cluster.id, stranger.as_slice())?;
        Ok(found)
    }

    async fn apply(&mut self, document: &Document, found: Found) -> Result<Applied> {
        let (Cluster { cx, client, .. }, address) = (self.cluster, &found.address);
        let Some(live) = found.lasting() else {
            return self.create(document, address, found.live.as_ref()).await;
        };
        let (identity, meaning) = (&document.identity, document.meaning());
        let agrees = |objects: &HashMap<_, _>| objects.get(identity) == Some(&meaning);
        let looks_applied = agrees(&self.present);
        if looks_applied && self.earlier.iter().all(agrees) {
            return Ok(Applied::new(address, live, false));
        }

        cx.status(format!("updating {address}"));
        // Not a failed attempt too: what that listed and did not get to apply was never ours.
        let saved = self.earlier.first().and_then(|objects| objects.get(identity));
        let ownership = self.inputs.ownership(saved);
        match client.update(cx, address, live, &document.object, &ownership, Mode::Real).await {
            Ok(updated) => {
                self.inventory.add(OksManifestObject::new(address, &updated));
                let mut earlier = self.earlier.iter().filter_map(|objects| objects.get(identity));
                if earlier.any(|old| keeps_dropped(&updated, old, &meaning)) {
                    cx.warn(format!(
                        "{address} keeps values that the manifest does not have, because kubectl \
                         set them. If they are to go, remove them with kubectl"
                    ));
                }
                let [old, new] = [live, &updated].map(|it| &it["metadata"]);
                // Then an interrupted run made the change, perhaps only a moment ago.
                let was_applied = looks_applied && old["resourceVersion"] == new["resourceVersion"];
                let has_new_spec = was_applied || old["generation"] != new["generation"];
                Ok(Applied::new(address, &updated, has_new_spec))
            }
            Err(error)
                if recreates(self.inputs, address)
                    && refusal::immutable_fields(&error).is_some() =>
            {
                check_successor(self.cluster, address, document).await?;
                cx.status(format!("deleting {address} to create it again"));
                client.delete(cx, address, uid(live)).await.map_err(|e| undeletable(e, address))?;
                self.inventory.forget(&OksManifestObject::new(address, live));
                self.create(document, address, Some(live)).await
            }
            Err(error) => Err(explained(error, address)),
        }
    }

    /// `leaving` is an object that still holds the name.
    async fn create(
        &mut self,
        document: &Document,
        address: &Address,
        leaving: Option<&Json>,
    ) -> Result<Applied> {
        let Cluster { cx, client, id, .. } = self.cluster;
        if let Some(leaving) = leaving {
            client.wait_until_gone(cx, address, uid(leaving)).await?;
        }
        cx.status(format!("creating {address}"));
        let created = match client.create(cx, address, &document.object, Mode::Real).await {
            Ok(created) => created,
            Err(error) if error.status() == Some(409) => {
                let stranger = client.get(cx, address).await?;
                let stranger = stranger.map(|live| OksManifestObject::new(address, &live));
                return self
                    .inventory
                    .refuse_strangers(id, stranger.as_slice())
                    .and(Err(explained(error, address)));
            }
            Err(error) => return Err(explained(error, address)),
        };
        let entry = OksManifestObject::new(address, &created);
        if std::mem::take(&mut self.needs_id) {
            cx.created(format_id(id, std::slice::from_ref(&entry)));
        }
        self.inventory.add(entry);
        Ok(Applied::new(address, &created, false))
    }
}

/// Whether an immutable change may delete the object. A definition would take others with it.
pub fn recreates(inputs: &OksManifest, address: &Address) -> bool {
    inputs.recreate && address.kind.name != DEFINITION
}

/// The API server reports an immutable field before it asks its policies about the new object.
pub async fn check_successor(
    cluster: &Cluster<'_>,
    address: &Address,
    document: &Document,
) -> Result<()> {
    let admitted = cluster.client.check_admission(cluster.cx, address, &document.object).await;
    admitted.during(format!("{address} is kept, as it could not be created again"))
}

async fn wait_until_established(cluster: &Cluster<'_>, address: &Address) -> Result<()> {
    let judge = |definition: Option<Json>| {
        let definition = definition.unwrap_or_default();
        let conditions = items(&definition["status"]["conditions"]);
        let find =
            |name, status| conditions.iter().find(|c| c["type"] == name && c["status"] == status);
        match (find("NamesAccepted", "False"), find("Established", "True")) {
            (Some(clash), _) => {
                Progress::Failed(Error::new(format!("{address}: {}", text(&clash["message"]))))
            }
            (_, Some(_)) => Progress::Done(()),
            _ => Progress::Waiting("not established".to_owned()),
        }
    };
    let Cluster { cx, client, .. } = cluster;
    wait(cx, &address.to_string(), || client.get(cx, address), judge).await
}

/// Takes `objects` out of the inventory and, but for `skipDelete`, out of the cluster.
///
/// With `wait`, each kind is gone before the next is touched, so an operator outlives its objects.
pub async fn remove(
    cluster: &Cluster<'_>,
    inputs: &OksManifest,
    inventory: &mut Inventory,
    objects: Vec<OksManifestObject>,
) -> Result<()> {
    let Cluster { cx, client, .. } = cluster;
    for tier in objects.chunk_by(|one, other| one.identity().rank() == other.identity().rank()) {
        let mut lingering = Vec::new();
        for object in tier {
            if !inputs.skip_delete
                && let Some(address) = object.address(cluster).await?
            {
                cx.status(format!("deleting {address}"));
                let is_gone = client.delete(cx, &address, &object.uid).await;
                if !is_gone.map_err(|error| undeletable(error, &address))? && inputs.wait {
                    lingering.push((object, address));
                    continue;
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

pub fn unserved(document: &Document) -> Error {
    let (kind, api_version) = (&document.identity.kind, document.api_version());
    Error::new(format!("the cluster serves no kind `{kind}` in `{api_version}`")).with_hint(
        "Check the spelling. If this program installs its definition, add that to `dependsOn`.",
    )
}

/// A refused apply, with the input that would get it through.
pub fn explained(error: Error, address: &Address) -> Error {
    let error = error.during(format!("applying {address}"));
    let is_immutable = refusal::immutable_fields(&error).is_some();
    if is_immutable && address.kind.name == DEFINITION {
        error.with_hint(
            "Deleting a definition deletes every object of its kind, so `recreate` never does. To \
             do that on purpose, deploy the program without it and its objects first.",
        )
    } else if is_immutable {
        error.with_hint("Set `recreate: true` to have this one object deleted and created again.")
    } else if !refusal::conflicts(&error).is_empty() {
        error.with_hint("Drop the field from the manifest, or set `force: true` to take it.")
    } else {
        error
    }
}

fn undeletable(error: Error, address: &Address) -> Error {
    let error = error.during(format!("deleting {address}"));
    match address.kind.name == "NodePool" && refusal::is_rejection(&error) {
        true => error.with_hint(
            "OKS keeps a cluster's last node pool. To let it go with its cluster, set \
             `skipDelete: true` and run `pulumi up` first.",
        ),
        false => error,
    }
}

//! Create and update: the writes that take a cluster to a manifest.

use std::collections::HashMap;
use std::time::Duration;

use serde_json::{Value as Json, json};
use tokio::time::Instant;

use super::cluster::Cluster;
use super::documents::{DEFINITION, Document, Documents, Identity};
use super::found::Found;
use super::inventory::Inventory;
use super::object::ManifestObject;
use super::refused::{Refused, explained, undeletable, unserved};
use super::spec::Spec;
use super::wait_for::Applied;
use super::{cascade, definitions, removal};
use crate::kubernetes::{Address, Mode, Packed, has_edits, is_terminating, keeps_dropped, uid};
use crate::net::{Progress, wait};
use crate::operation::Result;

/// How long a kind may take to be served after its definition or operator was installed.
const DISCOVERY_LAG: Duration = Duration::from_secs(15);

pub struct Rollout<'a> {
    cluster: &'a Cluster<'a>,
    inputs: &'a Spec,
    inventory: Inventory,
    /// The objects in the program's terms: as they are now, and in each earlier manifest.
    present: HashMap<Identity, Packed>,
    earlier: Vec<HashMap<Identity, Packed>>,
    needs_id: bool,
}

impl<'a> Rollout<'a> {
    pub fn of_create(cluster: &'a Cluster, inputs: &'a Spec) -> Self {
        let (inventory, present, earlier) = Default::default();
        Self { cluster, inputs, inventory, present, earlier, needs_id: true }
    }

    /// `live` and `earlier` are as in a [`crate::resource::Change`].
    pub fn of_update<'b>(
        cluster: &'a Cluster,
        inputs: &'a Spec,
        inventory: Inventory,
        live: &Spec,
        earlier: impl Iterator<Item = &'b Spec>,
    ) -> Self {
        let objects =
            |it: &Spec| Documents::parse(&it.manifest).unwrap_or_default().into_meanings();
        let (present, earlier) = (objects(live), earlier.map(objects).collect());
        Self { cluster, inputs, inventory, present, earlier, needs_id: false }
    }

    /// Applies the manifest. Whether or not that succeeds, state records which objects are ours.
    pub async fn run(mut self) -> Result<()> {
        let outcome = self.converge().await;
        self.cluster.cx.record("objects", json!(self.inventory.objects()));
        outcome
    }

    async fn converge(&mut self) -> Result<()> {
        let (cluster, inputs) = (self.cluster, self.inputs);
        let documents = Documents::load(&inputs.manifest)?;
        let watched = inputs.watched(&documents);

        let ordered = documents.in_apply_order();
        let found = Found::look_up_all(cluster, &ordered).await?;
        let foreign_objects = ordered.iter().zip(&found);
        let foreign_objects = foreign_objects
            .filter_map(|(each, it)| self.inventory.foreign_object(each, it.as_ref()?));
        self.inventory.refuse_foreign(cluster, &foreign_objects.collect::<Vec<_>>())?;
        if !inputs.skip_delete {
            cascade::check_pruning(cluster, &self.inventory.except(&documents), &found).await?;
        }

        let mut target = None;
        for (document, found) in ordered.into_iter().zip(found) {
            let found = match found {
                Some(found) => found,
                None => self.look_up_once_served(document).await?,
            };
            let applied = self.apply(document, found).await?;
            if document.identity.kind == DEFINITION {
                definitions::wait_until_established(cluster, &applied.address).await?;
            }
            if watched.is_some_and(|watched| watched.identity == document.identity) {
                target = Some(applied);
            }
        }

        // The wait comes before pruning, so that an old object stays until its successor is ready.
        if let (Some(wait_for), Some(target)) = (&inputs.wait_for, target) {
            wait_for.wait(cluster, &target).await?;
        }
        let leftovers = self.inventory.except(&documents);
        // Cascades are checked again, because other resources may have changed during the wait.
        if !inputs.skip_delete {
            cascade::check_pruning(cluster, &leftovers, &[]).await?;
        }
        removal::remove(cluster, inputs, &mut self.inventory, leftovers).await?;

        // Controllers may rightly have changed fields during the wait, so that is no mismatch.
        for object in self.inventory.objects().iter().filter(|_| watched.is_some()) {
            cluster.client.receipts.excuse_once(&object.uid);
        }
        Ok(())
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
        let foreign_object = self.inventory.foreign_object(document, &found);
        self.inventory.refuse_foreign(cluster, foreign_object.as_slice())?;
        Ok(found)
    }

    async fn apply(&mut self, document: &Document, found: Found) -> Result<Applied> {
        let Found { address, live } = &found;
        let Some(live) = found.lasting() else {
            return self.create(document, address, live.as_ref().map(|it| &*it.uid)).await;
        };
        self.update(document, address, live.object.unpack()).await
    }

    async fn update(
        &mut self,
        document: &Document,
        address: &Address,
        live: Json,
    ) -> Result<Applied> {
        let Cluster { cx, client, .. } = self.cluster;
        let (identity, meaning) = (&document.identity, document.meaning());
        let agrees = |objects: &HashMap<_, _>| objects.get(identity) == Some(&meaning);
        let looks_applied = agrees(&self.present);
        if looks_applied && self.earlier.iter().all(agrees) {
            return Ok(Applied::new(address, &live, false));
        }

        cx.status(format!("updating {address}"));
        // Only the last successful inputs count. A failed attempt may list fields that it never
        // applied.
        let saved = self.earlier.first().and_then(|objects| objects.get(identity));
        let saved = saved.filter(|_| has_edits(&live)).map(Packed::unpack);
        let (object, ownership) = (document.object(), self.inputs.ownership(saved.as_ref()));
        let updated = match client.update(cx, address, &live, &object, &ownership, Mode::Real).await
        {
            Ok(updated) => updated,
            Err(error) => {
                let refused = Refused::examine(self.cluster, address, &object, error).await?;
                refused.allow_recreation(self.inputs, uid(&live)).await?;
                return Box::pin(self.recreate(document, address, uid(&live))).await;
            }
        };
        self.own(address, &updated);
        let mut earlier = self.earlier.iter().filter_map(|objects| objects.get(identity));
        if has_edits(&updated)
            && earlier.any(|old| keeps_dropped(&updated, &old.unpack(), &meaning.unpack()))
        {
            cx.warn(format!(
                "{address} keeps values that the manifest does not have, because kubectl set \
                 them. If they are to go, remove them with kubectl"
            ));
        }
        let [old, new] = [&live, &updated].map(|it| &it["metadata"]);
        // If this apply changed nothing, an interrupted run made the change, perhaps only a moment
        // ago.
        let was_applied = looks_applied && old["resourceVersion"] == new["resourceVersion"];
        let has_new_spec = was_applied || old["generation"] != new["generation"];
        Ok(Applied::new(address, &updated, has_new_spec))
    }

    async fn recreate(
        &mut self,
        document: &Document,
        address: &Address,
        uid: &str,
    ) -> Result<Applied> {
        let Cluster { cx, client, .. } = self.cluster;
        cx.status(format!("deleting {address} to create it again"));
        client.delete(cx, address, uid).await.map_err(|error| undeletable(error, address))?;
        self.inventory.forget(&ManifestObject::new(address, uid));
        self.create(document, address, Some(uid)).await
    }

    /// `leaving` is the `uid` of an object that still holds the name.
    async fn create(
        &mut self,
        document: &Document,
        address: &Address,
        leaving: Option<&str>,
    ) -> Result<Applied> {
        let Cluster { cx, client, .. } = self.cluster;
        if let Some(leaving) = leaving {
            client.wait_until_gone(cx, address, leaving).await?;
        }
        cx.status(format!("creating {address}"));
        let error = match client.create(cx, address, &document.object(), Mode::Real).await {
            Ok(created) => {
                self.own(address, &created);
                return Ok(Applied::new(address, &created, false));
            }
            Err(error) => error,
        };
        if error.status() == Some(409)
            && let Some(live) = client.get(cx, address).await?.filter(|it| !is_terminating(it))
        {
            let foreign_object =
                self.inventory.foreign_object(document, &Found::new(address.clone(), Some(&live)));
            self.inventory.refuse_foreign(self.cluster, foreign_object.as_slice())?;
            // The cluster has just created this object itself, for a namespace that this run has
            // made.
            return Box::pin(self.update(document, address, live)).await;
        }
        Err(explained(error, address))
    }

    fn own(&mut self, address: &Address, live: &Json) {
        let entry = ManifestObject::new(address, uid(live));
        if std::mem::take(&mut self.needs_id) {
            self.cluster.cx.created(self.cluster.id_of(std::slice::from_ref(&entry)));
        }
        self.inventory.add(entry);
    }
}

//! The preview: a dry run of each document.

use std::collections::HashSet;

use super::cascade;
use super::cluster::{Cluster, in_parallel_on};
use super::documents::{DEFINITION, Document, Documents, Identity};
use super::found::Found;
use super::inventory::Inventory;
use super::refused::{Refused, unserved};
use super::spec::Spec;
use crate::json::text;
use crate::kubernetes::{Mode, refusal};
use crate::operation::Result;

struct Trial<'a> {
    cluster: &'a Cluster<'a>,
    inputs: &'a Spec,
    /// The group and kind of each definition in the manifest, which its objects may need first.
    defined: HashSet<(String, String)>,
    has_several: bool,
}

pub async fn run(cluster: &Cluster<'_>, inputs: &Spec, inventory: &Inventory) -> Result<()> {
    let documents = Documents::load(&inputs.manifest)?;
    let found = Found::look_up_all(cluster, &Vec::from_iter(&documents.0)).await?;

    let mut foreign_objects = Vec::new();
    for (document, found) in documents.0.iter().zip(&found) {
        let Some(found) = found else { continue };
        let Some(foreign_object) = inventory.foreign_object(document, found) else { continue };
        // This may be the preview of a replacement that deletes first.
        if inventory.is_empty() && found.lasting().is_some_and(|live| live.may_be_ours) {
            let address = &found.address;
            cluster.cx.warn(format!(
                "{address} already exists, and is refused unless it is deleted first"
            ));
        } else {
            foreign_objects.push(foreign_object);
        }
    }
    inventory.refuse_foreign(cluster, &foreign_objects)?;
    if !inputs.skip_delete {
        cascade::check_pruning(cluster, &inventory.except(&documents), &found).await?;
    }

    let definitions = documents.0.iter().filter(|each| each.identity.kind == DEFINITION);
    let defined = definitions.map(Document::object).map(|definition| {
        let spec = &definition["spec"];
        (text(&spec["group"]).to_owned(), text(&spec["names"]["kind"]).to_owned())
    });
    let defined = defined.collect();
    let trial = Trial { cluster, inputs, defined, has_several: documents.0.len() > 1 };
    let owned = documents.0.iter().zip(&found).filter(|(document, found)| {
        found.as_ref().is_none_or(|found| inventory.foreign_object(document, found).is_none())
    });
    let trials = owned.map(|(each, found)| Box::pin(trial.dry_run(each, found.as_ref())));
    in_parallel_on(&documents, trials.collect()).await?;

    // The diff of a long or secret manifest hides what it deletes.
    for object in inventory.except(&documents).iter().filter(|_| !inputs.skip_delete) {
        cluster.cx.warn(format!("{object} has left the manifest and will be deleted"));
    }
    Ok(())
}

impl Trial<'_> {
    async fn dry_run(&self, document: &Document, found: Option<&Found>) -> Result<()> {
        let (Cluster { cx, client, .. }, object) = (self.cluster, &document.object());
        let Identity { group, kind, .. } = document.identity.clone();
        let is_defined_here = self.defined.contains(&(group, kind));
        let Some(Found { address, live }) = found else {
            if !is_defined_here {
                cx.warn(format!("{document} was not tried: {}", unserved(document).message()));
            }
            return Ok(());
        };
        let outcome = match (live, found.and_then(Found::lasting)) {
            (None, _) => client.create(cx, address, object, Mode::DryRun).await,
            (_, Some(live)) => {
                let (live, ownership) = (live.object.unpack(), self.inputs.ownership(None));
                client.update(cx, address, &live, object, &ownership, Mode::DryRun).await
            }
            // The name is still taken, so a create cannot be tried.
            (Some(_), None) => return Ok(()),
        };
        let Err(error) = outcome else { return Ok(()) };
        if refusal::lacks_dependency(&error) && self.has_several {
            return Ok(());
        }
        // This run may be the one that mends the webhook.
        if refusal::lacks_dependency(&error) || refusal::is_webhook_down(&error) {
            cx.warn(format!("{address} was not tried: {}", error.message()));
            return Ok(());
        }
        let refused = Refused::examine(self.cluster, address, object, error).await?;
        let is_settled = refused.is_immutable() || refused.error.status() == Some(409);
        if is_defined_here && refusal::is_rejection(&refused.error) && !is_settled {
            cx.warn(format!(
                "{address} is refused unless this run changes its definition: {}",
                refused.error.message()
            ));
            return Ok(());
        }
        let uid = live.as_ref().map_or("", |live| &live.uid);
        let fields = refused.allow_recreation(self.inputs, uid).await?.join("`, `");
        cx.warn(format!(
            "{address} will be deleted and created again, as `{fields}` cannot change"
        ));
        Ok(())
    }
}

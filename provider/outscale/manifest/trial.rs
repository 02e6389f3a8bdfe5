//! The preview: a dry run of each document.

use std::collections::HashSet;

use super::OksManifest;
use super::access::{Cluster, in_parallel};
use super::documents::{DEFINITION, Document, Documents};
use super::inventory::{Found, Inventory};
use super::rollout::{check_successor, explained, recreates, unserved};
use crate::json::text;
use crate::kubernetes::{Mode, fields, refusal};
use crate::operation::Result;

struct Trial<'a> {
    cluster: &'a Cluster<'a>,
    inputs: &'a OksManifest,
    /// The group and kind of each definition in the manifest, which its objects may need first.
    defined: HashSet<(&'a str, &'a str)>,
    has_several: bool,
}

pub async fn run(cluster: &Cluster<'_>, inputs: &OksManifest, inventory: &Inventory) -> Result<()> {
    let documents = Documents::load(&inputs.manifest)?;
    let found = in_parallel(documents.0.iter().map(|each| Found::look_up(cluster, each)).collect());
    let found = found.await?;

    let mut strangers = Vec::new();
    for (document, found) in documents.0.iter().zip(&found) {
        let Some(found) = found else { continue };
        let Some(stranger) = inventory.stranger(document, found) else { continue };
        // This may be the preview of a replacement that deletes first.
        if inventory.is_empty() && found.lasting().is_some_and(fields::has_ours) {
            let address = &found.address;
            cluster.cx.warn(format!(
                "{address} already exists, and is refused unless it is deleted first"
            ));
        } else {
            strangers.push(stranger);
        }
    }
    inventory.refuse_strangers(cluster.id, &strangers)?;
    if !inputs.skip_delete {
        inventory.refuse_cascades(&documents, &found)?;
    }

    let definitions = documents.0.iter().filter(|each| each.identity.kind == DEFINITION);
    let specs = definitions.map(|definition| &definition.object["spec"]);
    let defined = specs.map(|spec| (text(&spec["group"]), text(&spec["names"]["kind"]))).collect();
    let trial = Trial { cluster, inputs, defined, has_several: documents.0.len() > 1 };
    let owned = documents.0.iter().zip(&found).filter(|(document, found)| {
        found.as_ref().is_none_or(|found| inventory.stranger(document, found).is_none())
    });
    in_parallel(owned.map(|(each, found)| trial.dry_run(each, found.as_ref())).collect()).await?;

    // The diff of a long or secret manifest hides what it deletes.
    for object in inventory.except(&documents).iter().filter(|_| !inputs.skip_delete) {
        cluster.cx.warn(format!("{object} has left the manifest and will be deleted"));
    }
    Ok(())
}

impl Trial<'_> {
    async fn dry_run(&self, document: &Document, found: Option<&Found>) -> Result<()> {
        let (Cluster { cx, client, .. }, object) = (self.cluster, &document.object);
        let is_defined_here =
            self.defined.contains(&(&document.identity.group, &document.identity.kind));
        let Some(Found { address, live }) = found else {
            if !is_defined_here {
                cx.warn(format!("{document} was not tried: {}", unserved(document).message()));
            }
            return Ok(());
        };
        let outcome = match (live, found.and_then(Found::lasting)) {
            (None, _) => client.create(cx, address, object, Mode::DryRun).await,
            (_, Some(live)) => {
                client
                    .update(cx, address, live, object, &self.inputs.ownership(None), Mode::DryRun)
                    .await
            }
            // The name is not free yet.
            (Some(_), None) => return Ok(()),
        };
        let Err(error) = outcome else { return Ok(()) };
        let is_settled = refusal::immutable_fields(&error).is_some() || error.status() == Some(409);
        match refusal::immutable_fields(&error) {
            Some(fields) if recreates(self.inputs, address) => {
                check_successor(self.cluster, address, document).await?;
                cx.warn(format!(
                    "{address} will be deleted and created again, as `{}` cannot change",
                    fields.join("`, `")
                ));
            }
            _ if refusal::lacks_dependency(&error) && self.has_several => {}
            // This run may be the one that mends the webhook.
            _ if refusal::lacks_dependency(&error) || refusal::is_webhook_down(&error) => {
                cx.warn(format!("{address} was not tried: {}", error.message()));
            }
            _ if is_defined_here && refusal::is_rejection(&error) && !is_settled => {
                cx.warn(format!(
                    "{address} is refused unless this run changes its definition: {}",
                    error.message()
                ))
            }
            _ => return Err(explained(error, address)),
        }
        Ok(())
    }
}

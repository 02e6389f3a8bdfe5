//! What to do about a write that the cluster refuses, or what to tell the user to do.

use serde_json::Value as Json;

use super::cascade;
use super::cluster::Cluster;
use super::documents::{DEFINITION, Document};
use super::object::ManifestObject;
use super::spec::Spec;
use crate::kubernetes::{Address, Immutable, refusal};
use crate::operation::{During, Error, Result};

/// Deleting one of these loses data, so it is recreated only if the API server itself says
/// "immutable". A claim that is asked to shrink, say, must fail instead.
const HOLD_DATA: [&str; 5] = [
    "Namespace",
    "PersistentVolume",
    "PersistentVolumeClaim",
    "VolumeSnapshot",
    "VolumeSnapshotContent",
];

/// An apply that the cluster has refused.
pub struct Refused<'a> {
    cluster: &'a Cluster<'a>,
    address: &'a Address,
    pub error: Error,
    immutable: Option<Immutable>,
}

impl<'a> Refused<'a> {
    pub async fn examine(
        cluster: &'a Cluster<'a>,
        address: &'a Address,
        object: &Json,
        error: Error,
    ) -> Result<Self> {
        let mut immutable = None;
        if !HOLD_DATA.contains(&address.kind.name.as_str()) || refusal::says_immutable(&error) {
            let examined = cluster.client.immutability(cluster.cx, address, object, &error).await;
            immutable =
                examined.during(format!("applying {address}: {}; then", error.message()))?;
        }
        Ok(Self { cluster, address, error, immutable })
    }

    pub fn is_immutable(&self) -> bool {
        self.immutable.is_some()
    }

    /// Fails unless the object with this `uid` is to be deleted and created again. Returns the
    /// fields that call for it.
    pub async fn allow_recreation(self, inputs: &Spec, uid: &str) -> Result<Vec<String>> {
        let Self { cluster, address, error, immutable } = self;
        let error = explained(error, address);
        match immutable {
            Some(_) if address.kind.name == DEFINITION => Err(error.with_hint(
                "Deleting a definition deletes every object of its kind, so `recreate` never does. \
                 To do that on purpose, deploy the program without it and its objects first.",
            )),
            Some(Immutable { obstacle: Some(obstacle), .. }) if inputs.recreate => {
                Err(obstacle.during(format!("{address} is kept, as it could not be created again")))
            }
            Some(Immutable { fields, .. }) if inputs.recreate => {
                cascade::check_recreating(cluster, ManifestObject::new(address, uid)).await?;
                Ok(fields)
            }
            Some(_) => Err(error.with_hint(
                "Set `recreate: true` to have this one object deleted and created again.",
            )),
            None => Err(error),
        }
    }
}

/// A refused apply, with the input that would settle a conflict.
pub fn explained(error: Error, address: &Address) -> Error {
    let error = error.during(format!("applying {address}"));
    match refusal::conflicts(&error).is_empty() {
        true => error,
        false => {
            error.with_hint("Drop the field from the manifest, or set `force: true` to take it.")
        }
    }
}

pub fn unserved(document: &Document) -> Error {
    let (kind, api_version) = (&document.identity.kind, &document.api_version);
    Error::new(format!("the cluster serves no kind `{kind}` in `{api_version}`")).with_hint(
        "Check the spelling. If this program installs its definition, add that to `dependsOn`.",
    )
}

pub fn undeletable(error: Error, address: &Address) -> Error {
    let error = error.during(format!("deleting {address}"));
    match address.kind.name == "NodePool" && refusal::is_rejection(&error) {
        true => error.with_hint(
            "OKS keeps a cluster's last node pool. To let it go with its cluster, set \
             `skipDelete: true` and run `pulumi up` first.",
        ),
        false => error,
    }
}

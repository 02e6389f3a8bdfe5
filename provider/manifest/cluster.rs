//! One call's way to the cluster that a manifest is on.

use std::collections::HashSet;

use futures::{StreamExt, TryStreamExt};

use super::documents::Documents;
use super::object::ManifestObject;
use crate::json::{items, text};
use crate::kubernetes::{Address, Client};
use crate::net::READS_AT_ONCE;
use crate::operation::{Result, redact};
use crate::resource::Context;

/// How much of a manifest may be unpacked at once.
const PARALLEL_BYTES: usize = 128 << 10;

pub struct Cluster<'a> {
    pub cx: &'a Context,
    pub client: Client,
    /// Whether any value of the manifest, and so of its live objects, may be secret.
    pub is_secret: bool,
    /// The type of the resource.
    pub token: &'static str,
    /// What comes before the objects in the resource's ID.
    id_prefix: String,
}

impl<'a> Cluster<'a> {
    pub fn new(cx: &'a Context, client: Client, token: &'static str, id_prefix: String) -> Self {
        Self { cx, client, is_secret: false, token, id_prefix }
    }

    /// The same, for work on the objects of `manifest`.
    pub fn holding(self, manifest: &str) -> Self {
        match redact::is_secret(manifest) {
            true => Self { client: self.client.for_secrets(), is_secret: true, ..self },
            false => self,
        }
    }

    /// The ID that imports `objects` as one resource.
    pub fn id_of(&self, objects: &[ManifestObject]) -> String {
        let objects: Vec<_> = objects.iter().map(ToString::to_string).collect();
        format!("{}{}", self.id_prefix, objects.join(","))
    }

    /// `None` if the cluster no longer serves the object's kind.
    pub async fn address_of(&self, object: &ManifestObject) -> Result<Option<Address>> {
        let kind = self.client.discover_in_any_version(self.cx, &object.api_version, &object.kind);
        let namespace = object.namespace.as_deref().unwrap_or_default();
        Ok(kind.await?.map(|kind| kind.at(namespace, &object.name)))
    }
}

/// The `uid` of each object that a resource of any type has imported, made or left as it is in
/// this run.
pub fn kept_uids(cx: &Context) -> HashSet<String> {
    let kept = cx.kept();
    let uids = kept.iter().flat_map(|resource| {
        let listed = items(&resource["objects"]).iter().map(|object| &object["uid"]);
        listed.chain([&resource["uid"], &resource["metadata.uid"]])
    });
    uids.map(text).filter(|uid| !uid.is_empty()).map(str::to_owned).collect()
}

/// Runs reads that each unpack one of `documents`: the larger those are, the fewer at a time.
pub async fn in_parallel_on<T>(
    documents: &Documents,
    reads: Vec<impl Future<Output = Result<T>>>,
) -> Result<Vec<T>> {
    let width = (PARALLEL_BYTES / documents.largest().max(1)).clamp(1, READS_AT_ONCE);
    futures::stream::iter(reads).buffered(width).try_collect().await
}

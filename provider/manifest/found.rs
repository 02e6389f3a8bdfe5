//! What a cluster holds under a document's name.

use jiff::Timestamp;
use serde_json::Value as Json;

use super::cluster::Cluster;
use super::documents::Document;
use super::object::ManifestObject;
use crate::json::text;
use crate::kubernetes::{Address, Packed, fields, is_terminating, uid};
use crate::net::in_parallel;
use crate::operation::Result;

/// The field manager of the `outscale` package.
pub const PREDECESSOR: &str = "terraform-provider-outscale";

pub struct Found {
    pub address: Address,
    pub live: Option<Present>,
}

/// A live object, with the facts about it that are needed before it is unpacked.
pub struct Present {
    pub object: Packed,
    pub uid: String,
    pub made_at: Option<Timestamp>,
    /// Flotilla has applied it, from any stack.
    pub has_ours: bool,
    /// Flotilla has applied it, or it does not show who made it.
    pub may_be_ours: bool,
    /// Neither a Pulumi program nor kubectl has written it.
    pub is_unclaimed: bool,
    is_terminating: bool,
}

impl Found {
    pub fn new(address: Address, live: Option<&Json>) -> Self {
        let live = live.map(|live| Present {
            object: live.into(),
            uid: uid(live).to_owned(),
            made_at: made_at(&address, live),
            has_ours: fields::has_ours(live),
            may_be_ours: fields::may_be_ours(live),
            is_unclaimed: !is_managed_by_pulumi(live)
                && !fields::managers(live).any(fields::is_kubectl),
            is_terminating: is_terminating(live),
        });
        Self { address, live }
    }

    /// `None` if the cluster does not serve the document's kind in its API version.
    pub async fn look_up(cluster: &Cluster<'_>, document: &Document) -> Result<Option<Self>> {
        let (Cluster { cx, client, .. }, identity) = (cluster, &document.identity);
        let Some(kind) = client.discover(cx, &document.api_version, &identity.kind).await? else {
            return Ok(None);
        };
        let address = kind.at(identity.namespace.as_deref().unwrap_or_default(), &identity.name);
        let live = client.get(cx, &address).await?;
        Ok(Some(Self::new(address, live.as_ref())))
    }

    pub async fn look_up_all(
        cluster: &Cluster<'_>,
        documents: &[&Document],
    ) -> Result<Vec<Option<Self>>> {
        in_parallel(documents.iter().map(|each| Self::look_up(cluster, each)).collect()).await
    }

    /// The live object, unless it is terminating.
    pub fn lasting(&self) -> Option<&Present> {
        self.live.as_ref().filter(|live| !live.is_terminating)
    }
}

/// Whether a resource of any stack has written `live`, with Flotilla or with its predecessor.
pub fn is_managed_by_pulumi(live: &Json) -> bool {
    fields::has_ours(live) || fields::managers(live).any(|manager| manager == PREDECESSOR)
}

/// When `live` was created; for an object that the cluster provides, when Flotilla took it on.
pub fn made_at(address: &Address, live: &Json) -> Option<Timestamp> {
    let is_taken_on =
        ManifestObject::new(address, "").identity().is_provided() && fields::has_ours(live);
    let time = if is_taken_on {
        fields::time_of_ours(live)
    } else {
        &live["metadata"]["creationTimestamp"]
    };
    text(time).parse().ok()
}

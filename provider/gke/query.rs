//! Where a List or a function looks.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::address::{
    Address, CLUSTER, CollectionType, Id, Place, is_name, is_project, is_reference,
};
use super::google::Google;
use super::object::Object;
use crate::operation::Result;
use crate::resource::Flag::{CheckedBy, SelectsTarget};
use crate::resource::{Context, Listed, flags};

/// A project and region to look in.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct PlaceQuery {
    /// The ID or number of the Google Cloud project, if not the provider's.
    #[schemars(transform = flags([SelectsTarget, CheckedBy(is_project)]))]
    pub project: Option<String>,
    /// The Google Cloud region, such as `us-west1`, if not the provider's.
    #[schemars(transform = flags([SelectsTarget, CheckedBy(is_name)]))]
    pub location: Option<String>,
}

impl PlaceQuery {
    pub fn place(&self, cx: &Context) -> Result<Place> {
        cx.platform::<Google>()?.place(self.project.as_deref(), self.location.as_deref())
    }

    pub async fn list(&self, cx: &Context, kind: CollectionType) -> Result<Vec<Listed>> {
        Object::at(cx, Address::new(self.place(cx)?, kind, ""))?.list(cx).await
    }

    /// The cluster with this name, or with this ID, which says itself where it is.
    pub fn cluster(&self, cx: &Context, reference: &str) -> Result<Address> {
        let Some(id) = Id::parse(reference, CLUSTER) else {
            return Ok(Address::new(self.place(cx)?, CLUSTER, reference));
        };
        let project = id.project.or(self.project.as_deref());
        let place = cx.platform::<Google>()?.place(project, Some(id.location))?;
        Ok(Address::new(place, CLUSTER, id.name))
    }
}

pub fn is_cluster(text: &str) -> Result<(), String> {
    is_reference(text, CLUSTER)
}

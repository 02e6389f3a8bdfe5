//! Settings that a cluster has at most one of, at `/cluster/{id}/…`. They take the cluster's ID.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value as Json;

use crate::operation::Result;
use crate::qovery::client::{CLUSTER, Collection, Qovery, is_missing, own_id};
use crate::resource::Flag::Stable;
use crate::resource::{Context, Live, Resource, Saved};

#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct PartOutputs {
    /// The ID of the organization that the cluster belongs to.
    #[schemars(transform = Stable)]
    organization_id: String,
}

pub struct ClusterPart {
    pub cluster_id: String,
    pub answer: Json,
    organization_id: String,
}

impl ClusterPart {
    /// The part at `call`, or `None` if it or its cluster is certainly gone.
    pub async fn find<R: Resource<Outputs = PartOutputs>>(
        cx: &Context,
        saved: &Saved<R>,
        call: &str,
    ) -> Result<Option<Self>> {
        let cluster_id = own_id(cx, saved)?;
        let clusters = Collection::new(cx, &CLUSTER, &saved.outputs.organization_id)?;
        let Some(clusters) = clusters.narrowed_to(cx, &cluster_id).await? else { return Ok(None) };
        let organization_id = clusters.parent().to_owned();
        match cx.platform::<Qovery>()?.get(&["cluster", &cluster_id, call]).fetch(cx).await {
            Ok(answer) => Ok(Some(Self { cluster_id, answer, organization_id })),
            Err(error) => clusters.confirm_gone(cx, &cluster_id, error).await.map(|()| None),
        }
    }

    /// Whether the cluster has the part at `call`.
    pub async fn exists(cx: &Context, cluster_id: &str, call: &str) -> Result<bool> {
        match cx.platform::<Qovery>()?.get(&["cluster", cluster_id, call]).fetch(cx).await {
            Ok(_) => Ok(true),
            Err(error) if is_missing(&error) => Ok(false),
            Err(error) => Err(error),
        }
    }

    pub fn into_live<R: Resource<Outputs = PartOutputs>>(self, inputs: R) -> Live<R> {
        let outputs = PartOutputs { organization_id: self.organization_id };
        Live::new(inputs, outputs).with_id(self.cluster_id)
    }
}

//! Settings that a cluster has at most one of, at `/cluster/{id}/…`. They take the cluster's ID.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value as Json;

use crate::operation::Result;
use crate::qovery::client::{CLUSTER, Collection, Qovery, holding, own_id};
use crate::resource::Flag::Stable;
use crate::resource::{Context, Live, Readiness, Resource, Saved};

#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct PartOutputs {
    /// The ID of the organization that the cluster belongs to.
    #[schemars(transform = Stable)]
    organization_id: String,
}

/// The cluster that a part belongs to.
pub struct Host {
    clusters: Collection,
    pub id: String,
}

impl Host {
    /// `organization` is empty if it is not known. `None` if no organization has the cluster.
    pub async fn locate(cx: &Context, organization: &str, id: &str) -> Result<Option<Self>> {
        let clusters = Collection::new(cx, &CLUSTER, organization)?.narrowed_to(cx, id).await?;
        Ok(clusters.map(|clusters| Self { clusters, id: id.to_owned() }))
    }

    pub async fn of<R: Resource<Outputs = PartOutputs>>(
        cx: &Context,
        saved: &Saved<R>,
    ) -> Result<Option<Self>> {
        Self::locate(cx, &saved.outputs.organization_id, &own_id(cx, saved)?).await
    }

    pub fn organization(&self) -> &str {
        self.clusters.parent()
    }

    /// The part at `call`, whose answer has `field`, or `None` if the cluster is certainly gone.
    pub async fn part(&self, cx: &Context, call: &str, field: &str) -> Result<Option<Json>> {
        match cx.platform::<Qovery>()?.get(&["cluster", &self.id, call]).fetch(cx).await {
            Ok(answer) => holding(answer, field).map(Some),
            Err(error) => self.clusters.confirm_gone(cx, &self.id, error).await.map(|()| None),
        }
    }

    pub fn live<R: Resource<Outputs = PartOutputs>>(&self, inputs: R) -> Live<R> {
        let outputs = PartOutputs { organization_id: self.organization().to_owned() };
        Live::new(inputs, outputs, Readiness::Ready).with_id(&self.id)
    }
}

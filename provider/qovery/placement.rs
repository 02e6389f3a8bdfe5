//! Which deployment stage a service is in, and whether deployments skip it.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Value as Json, json};
use tokio::time::Instant;

use super::client::{Batch, Qovery, holding};
use crate::json::{items, text};
use crate::operation::{During, Result};
use crate::resource::Flag::{AlwaysSet, NotSent, ServerFilled};
use crate::resource::{Context, flags};

/// The default is that of a new service: wherever Qovery put it, and not skipped.
#[derive(Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Placement {
    /// The ID of its deployment stage. Qovery picks one for a new service when it is unset.
    #[schemars(transform = flags([ServerFilled, NotSent]))]
    #[schemars(transform = AlwaysSet)]
    deployment_stage_id: Option<String>,
    /// Whether deploying and stopping the environment leave this service out.
    #[schemars(transform = NotSent)]
    is_skipped: Option<bool>,
}

fn entry_in<'a>(stage: &'a Json, service_id: &str) -> Option<&'a Json> {
    items(&stage["services"]).iter().find(|each| each["service_id"] == service_id)
}

impl Placement {
    pub async fn read(cx: &Context, service_id: &str) -> Result<Self> {
        let qovery = cx.platform::<Qovery>()?;
        let stage = qovery.get(&["service", service_id, "deploymentStage"]).fetch(cx).await;
        let stage =
            stage.and_then(|stage| holding(stage, "id")).during("reading the deployment stage")?;
        Ok(Self::in_stage(&stage, service_id))
    }

    /// The same from the environment's list of stages, if the `batch` has gathered `since`.
    pub async fn read_with(
        cx: &Context,
        service_id: &str,
        batch: &Batch,
        since: Option<Instant>,
    ) -> Result<Self> {
        let holds_it = |stage: &Json| entry_in(stage, service_id).is_some();
        match batch.find(cx, "deploymentStage", since, holds_it).await? {
            Some(stage) => Ok(Self::in_stage(&stage, service_id)),
            None => Self::read(cx, service_id).await,
        }
    }

    fn in_stage(stage: &Json, service_id: &str) -> Self {
        let entry = entry_in(stage, service_id);
        Self {
            deployment_stage_id: Some(text(&stage["id"]).to_owned()),
            is_skipped: Some(entry.is_some_and(|entry| entry["is_skipped"] == true)),
        }
    }

    /// Puts the service here, unless `live` says that it is.
    pub async fn write(&self, cx: &Context, service_id: &str, live: &Self) -> Result<()> {
        let is_skipped = self.is_skipped == Some(true);
        let stays = self.deployment_stage_id == live.deployment_stage_id;
        if stays && is_skipped == (live.is_skipped == Some(true)) {
            return Ok(());
        }
        // Qovery sets `isSkipped` together with the stage, so the current stage is needed.
        let stage_id = match &self.deployment_stage_id {
            Some(id) => id.clone(),
            None => Self::read(cx, service_id).await?.deployment_stage_id.unwrap_or_default(),
        };
        let qovery = cx.platform::<Qovery>()?;
        let request = qovery.put(&["deploymentStage", &stage_id, "service", service_id]);
        let placed = request.json(&json!({ "is_skipped": is_skipped })).send(cx).await;
        placed.map(drop).during("placing the service in its deployment stage")
    }
}

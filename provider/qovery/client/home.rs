//! The organization of an object whose inputs do not name it.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value as Json;

use super::Qovery;
use crate::operation::{During, Result};
use crate::resource::Flag::{AlwaysSet, ReadFrom, Stable};
use crate::resource::{Context, flags};

// State keeps the organization's ID, because only its lists tell a deleted environment from a
// forbidden one. Once the environment is gone, Qovery no longer says which organization it was in.
#[derive(Clone, Default, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Home {
    /// The ID of the organization that it belongs to.
    #[schemars(transform = flags([Stable, ReadFrom("organization.id")]))]
    #[schemars(transform = AlwaysSet)]
    organization_id: Option<String>,
}

impl Home {
    pub fn of(environment: &Json) -> Self {
        Self { organization_id: environment["organization"]["id"].as_str().map(str::to_owned) }
    }

    /// Returns this if it is known, and otherwise the environment's, which is fetched once in a
    /// run.
    pub async fn or_that_of(&self, cx: &Context, environment_id: &str) -> Result<Self> {
        if self.is_known() {
            return Ok(self.clone());
        }
        let (qovery, path) = (cx.platform::<Qovery>()?, ["environment", environment_id]);
        let reading = qovery.reads.get(&qovery, cx, &path, qovery.connected_at).await;
        Ok(Self::of(&reading.during("reading its environment")?.answer))
    }

    pub fn is_known(&self) -> bool {
        !self.organization().is_empty()
    }

    pub(super) fn organization(&self) -> &str {
        self.organization_id.as_deref().unwrap_or_default()
    }
}

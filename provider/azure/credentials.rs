//! The kubeconfig of a fleet's hub.

use async_trait::async_trait;
use base64::prelude::{BASE64_STANDARD, Engine as _};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::arm::Arm;
use super::fields::{fleet_id, is_fleet_id};
use crate::operation::{Error, Result};
use crate::resource::Flag::{CheckedBy, Secret};
use crate::resource::{Context, Function};

/// Gets a kubeconfig for the hub cluster of a fleet that has one.
#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct GetFleetCredentials {
    /// The ID of the fleet.
    #[schemars(transform = CheckedBy(is_fleet_id))]
    kubernetes_fleet_manager_id: String,
}

/// What it takes to reach a hub.
#[derive(Serialize, Deserialize, JsonSchema)]
pub struct FleetCredentials {
    /// The kubeconfig, as YAML.
    #[schemars(transform = Secret)]
    kubeconfig: String,
}

#[async_trait]
impl Function for GetFleetCredentials {
    const MODULE: &'static str = super::MODULE;
    const NAME: &'static str = "getFleetCredentials";
    type Output = FleetCredentials;

    async fn call(&self, cx: &Context) -> Result<FleetCredentials> {
        let (arm, id) = (cx.platform::<Arm>()?, fleet_id(&self.kubernetes_fleet_manager_id)?);
        let answer = arm.action(&id, "listCredentials").repeatable(true).fetch(cx).await?;
        let kubeconfig = answer["kubeconfigs"][0]["value"]
            .as_str()
            .and_then(|encoded| String::from_utf8(BASE64_STANDARD.decode(encoded).ok()?).ok())
            .ok_or_else(|| {
                Error::new(format!("Azure gave no kubeconfig for the fleet {}", id.name()))
                    .with_hint("Only a fleet with a `hubProfile` has one.")
            })?;
        Ok(FleetCredentials { kubeconfig })
    }
}

//! The kubeconfig of a fleet's hub.

use async_trait::async_trait;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::arm::Arm;
use super::fields::{fleet_id, is_fleet_id};
use super::kubelogin::{FleetHubLogin, kubeconfig_in, with_login};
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
    /// How the kubeconfig signs in. When unset it is as Azure gives it, and has `kubelogin` ask a
    /// person for a device code.
    login: Option<FleetHubLogin>,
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
        let kubeconfig = kubeconfig_in(&answer).ok_or_else(|| {
            Error::new(format!("Azure gave no kubeconfig for the fleet {}", id.name()))
                .with_hint("Only a fleet with a `hubProfile` has one.")
        })?;
        let kubeconfig = match &self.login {
            None if kubeconfig.contains("devicecode") => {
                cx.warn("The hub's kubeconfig asks a person for a device code. Set `login` to avoid that.");
                kubeconfig
            }
            None | Some(FleetHubLogin::DeviceCode) => kubeconfig,
            Some(login) => with_login(cx, &arm, &kubeconfig, login).await?,
        };
        Ok(FleetCredentials { kubeconfig })
    }
}

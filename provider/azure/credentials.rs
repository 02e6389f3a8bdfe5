//! The kubeconfig of a fleet's hub.

use async_trait::async_trait;
use base64::prelude::{BASE64_STANDARD, Engine as _};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Value as Json, json};

use super::arm::Arm;
use super::fields::{fleet_id, is_fleet_id};
use crate::json::{items, items_mut, put, remove_nulls, text};
use crate::kubernetes::yaml;
use crate::operation::{Error, Result, redact};
use crate::resource::Flag::{CheckedBy, Secret};
use crate::resource::{Context, Function, choices};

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

choices! {
    /// How a hub's kubeconfig signs in.
    enum FleetHubLogin {
        /// With a token of the provider's own identity, which lasts about an hour.
        Token = "token",
        /// With `kubelogin`, as whoever has run `az login`.
        AzureCli = "azurecli",
        /// With `kubelogin`, as the application in `AZURE_CLIENT_ID` and `AZURE_CLIENT_SECRET`.
        ServicePrincipal = "spn",
        /// With `kubelogin`, as the machine's managed identity.
        ManagedIdentity = "msi",
        /// With `kubelogin`, as the pod's workload identity.
        WorkloadIdentity = "workloadidentity",
        /// With `kubelogin`, which asks a person for a device code.
        DeviceCode = "devicecode",
    }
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

/// Does what `kubelogin convert-kubeconfig` would, or puts a token in the place of `kubelogin`.
async fn with_login(
    cx: &Context,
    arm: &Arm,
    kubeconfig: &str,
    login: &FleetHubLogin,
) -> Result<String> {
    // The parser's error would quote the file.
    let config = kube::config::Kubeconfig::from_yaml(kubeconfig).ok();
    let mut config = config
        .and_then(|config| serde_json::to_value(config).ok())
        .ok_or_else(|| Error::new("Azure answered with something other than a kubeconfig"))?;
    remove_nulls(&mut config);
    for user in items_mut(&mut config, "users") {
        let given: Vec<Json> = items(&user["user"]["exec"]["args"]).to_vec();
        let option = |name: &str| given.windows(2).find(|pair| pair[0] == name);
        let Some(server) = option("--server-id") else { continue };
        if *login == FleetHubLogin::Token {
            let token = arm.token_for(cx, text(&server[1])).await?;
            redact::remember(&token);
            put(user, "user", json!({ "token": token }));
            continue;
        }
        let mut arguments = vec![json!("get-token"), json!("--login"), json!(login)];
        arguments.extend_from_slice(server);
        if *login == FleetHubLogin::ServicePrincipal {
            let place = ["--environment", "--tenant-id"].into_iter().filter_map(option);
            arguments.extend(place.flatten().cloned());
        }
        put(user, "user.exec.args", arguments.into());
    }
    Ok(yaml::write([&config]))
}

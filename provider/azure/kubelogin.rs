//! The kubeconfigs that Azure hands out, which sign in through the program `kubelogin`.

use base64::prelude::{BASE64_STANDARD, Engine as _};
use serde_json::{Value as Json, json};

use super::arm::Arm;
use crate::json::{items, items_mut, put, remove_nulls, text};
use crate::kubernetes::{Kubeconfig, yaml};
use crate::operation::{Error, Operation, Result, redact};
use crate::resource::choices;

choices! {
    /// How a hub's kubeconfig signs in.
    pub enum FleetHubLogin {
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

pub fn kubeconfig_in(answer: &Json) -> Option<String> {
    let encoded = answer["kubeconfigs"][0]["value"].as_str()?;
    String::from_utf8(BASE64_STANDARD.decode(encoded).ok()?).ok()
}

/// Does what `kubelogin convert-kubeconfig` would, or puts a token in the place of `kubelogin`.
pub async fn with_login(
    op: &Operation,
    arm: &Arm,
    kubeconfig: &str,
    login: &FleetHubLogin,
) -> Result<String> {
    let mut config = Kubeconfig::parse(kubeconfig)
        .ok_or_else(|| Error::new("Azure answered with something other than a kubeconfig"))?;
    remove_nulls(&mut config);
    for user in items_mut(&mut config, "users") {
        let given: Vec<Json> = items(&user["user"]["exec"]["args"]).to_vec();
        let option = |name: &str| given.windows(2).find(|pair| pair[0] == name);
        let Some(server) = option("--server-id") else { continue };
        if *login == FleetHubLogin::Token {
            let token = arm.token_for(op, text(&server[1])).await?;
            redact::mask(&token);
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

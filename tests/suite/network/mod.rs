//! What the clients of Azure, Google and Outscale have in common.

mod authorities;
mod limits;
mod off_contract;
mod targets;

use harness::{Plugin, Resource, Sandbox};
use serde_json::{Value as Json, json};

/// A cloud's simplest resource.
struct Cloud {
    module: &'static str,
    token: &'static str,
    /// The variable that holds its API's URL.
    endpoint: &'static str,
    inputs: fn() -> Json,
}

const CLOUDS: [Cloud; 3] = [
    Cloud {
        module: "azure",
        token: "azure:Fleet",
        endpoint: "ARM_ENDPOINT",
        inputs: || json!({ "name": "it", "resourceGroupName": "platform" }),
    },
    Cloud {
        module: "gke",
        token: "gke:AzureClient",
        endpoint: "GOOGLE_CONTAINER_AZURE_CUSTOM_ENDPOINT",
        inputs: || json!({ "name": "it", "location": "us-west1", "tenantId": "t", "applicationId": "a" }),
    },
    Cloud {
        module: "outscale",
        token: "outscale:OksProject",
        endpoint: "OSC_ENDPOINT_OKS",
        inputs: || json!({ "name": "it", "cidr": "10.50.0.0/18", "region": "eu-west-2" }),
    },
];

impl Cloud {
    /// A sandbox that holds one object, and the resource for it.
    fn start(&self) -> (Sandbox, Resource) {
        let sandbox = Sandbox::without_kubernetes(&[self.module]);
        let token = json!({ "accessToken": "any-token", "expires_on": 4_000_000_000_u64, "tokenType": "Bearer" });
        sandbox.save_script("az", &format!("echo '{token}'"));
        let resource = Plugin::start(&sandbox).resource(self.token, "it").created((self.inputs)());
        (sandbox, resource)
    }

    /// A plugin whose API is at `origin`.
    fn plugin_at(&self, sandbox: &Sandbox, origin: &str) -> Plugin {
        let mut command = sandbox.plugin_command();
        // Entra ID knows only the sandbox's own API, so the token comes from the stand-in for `az`.
        command.env_remove("ARM_CLIENT_SECRET").env("PATH", sandbox.home());
        Plugin::launch(command.env(self.endpoint, origin), json!({}))
    }
}

/// Runs `test` on each item at once, as these tests mostly sleep between retries.
fn at_once<T: Send>(items: impl IntoIterator<Item = T>, test: impl Fn(T) + Sync) {
    let test = &test;
    std::thread::scope(|scope| {
        for item in items {
            scope.spawn(move || test(item));
        }
    });
}

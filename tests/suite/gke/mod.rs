//! GKE on Azure.

mod contract;
mod failures;
mod lookups;
mod preflight;
mod sign_in;
mod simulator;
mod stories;
mod updates;

use harness::values::merged;
use harness::{Plugin, Resource, Sandbox, eventually};
use serde_json::{Value as Json, json};

const PLACE: &str = "projects/sandbox-project/locations/us-west1";
const PROJECT_NUMBER: &str = "123456789012";
const OLD: &str = "1.33.10-gke.200";
const NEW: &str = "1.34.6-gke.200";
const GROUP: &str = "/subscriptions/0/resourceGroups/Shop";
const NETWORK: &str =
    "/subscriptions/0/resourceGroups/Shop/providers/Microsoft.Network/virtualNetworks/n";
const SSH_KEY: &str = "ssh-rsa AAAAB3NzaC1yc2E admin@example.com";

/// A sandbox, and a plugin that talks to it.
struct Gke {
    plugin: Plugin,
    sandbox: Sandbox,
}

impl Gke {
    fn start() -> Self {
        let sandbox = Sandbox::start(&["gke"]);
        // The harsher reading. The conformance tests run with the default.
        sandbox.behave("gke", json!({ "respellsAnswers": true }));
        Self { plugin: Plugin::start(&sandbox), sandbox }
    }

    fn behaving(behaviour: Json) -> Self {
        let gke = Self::start();
        gke.behave(behaviour);
        gke
    }

    fn behave(&self, behaviour: Json) {
        self.sandbox.behave("gke", behaviour);
    }

    fn client(&self) -> Resource {
        self.plugin.resource("gke:AzureClient", "login")
    }

    fn cluster(&self) -> Resource {
        self.plugin.resource("gke:AzureCluster", "shop")
    }

    fn pool(&self) -> Resource {
        self.plugin.resource("gke:AzureNodePool", "workers")
    }

    /// The one object of this kind, as the service holds it.
    #[track_caller]
    fn live(&self, kind: &str) -> Json {
        let mut objects = self.sandbox.objects();
        objects.retain(|object| object.kind == kind);
        assert_eq!(objects.len(), 1, "{objects:?}");
        objects.remove(0).state
    }

    /// Starts an update behind Pulumi's back.
    fn patch(&self, resource: &Resource, mask: &str, body: Json) {
        let path = format!("/v1/{}?updateMask={mask}", resource.id());
        self.sandbox.vendor("gke", "PATCH", &path, body).ok();
    }

    fn settle(&self) {
        eventually("every operation to end", || {
            let objects = self.sandbox.objects();
            objects.iter().all(|object| object.state["reconciling"].is_null()).then_some(())
        });
    }
}

fn fail_next(sandbox: &Sandbox, verb: &str, message: &str) {
    sandbox.control("POST", "/platforms/gke/failures", json!({ "verb": verb, "message": message }));
}

/// The mask of each update since `mark`.
fn masks_since(sandbox: &Sandbox, mark: usize) -> Vec<String> {
    let requests = sandbox.requests_since(mark).into_iter();
    requests.filter_map(|mut request| request.query.remove("updateMask")).collect()
}

fn client(patch: Json) -> Json {
    let base =
        json!({ "name": "login", "location": "us-west1", "tenantId": "t", "applicationId": "a" });
    merged(&base, &patch)
}

fn cluster(patch: Json) -> Json {
    let base = json!({
        "name": "shop", "location": "us-west1", "azureRegion": "westus2", "resourceGroupId": GROUP,
        "azureServicesAuthentication": { "tenantId": "t", "applicationId": "a" },
        "authorization": { "adminUsers": [{ "username": "admin@example.com" }] },
        "networking": {
            "virtualNetworkId": NETWORK,
            "podAddressCidrBlocks": ["10.200.0.0/16"],
            "serviceAddressCidrBlocks": ["10.32.0.0/24"],
        },
        "controlPlane": {
            "version": OLD,
            "subnetId": format!("{NETWORK}/subnets/default"),
            "sshConfig": { "authorizedKey": SSH_KEY },
        },
    });
    merged(&base, &patch)
}

fn cluster_at(version: &str) -> Json {
    cluster(json!({ "controlPlane": { "version": version } }))
}

/// A cluster that signs in to Azure with `client`.
fn cluster_using(client: &str) -> Json {
    cluster(json!({ "client": client, "azureServicesAuthentication": null }))
}

fn pool(patch: Json) -> Json {
    let base = json!({
        "name": "workers", "location": "us-west1", "cluster": "shop", "version": OLD,
        "subnetId": format!("{NETWORK}/subnets/default"),
        "autoscaling": { "minNodeCount": 1, "maxNodeCount": 3 },
        "maxPodsConstraint": { "maxPodsPerNode": 110 },
        "config": { "sshConfig": { "authorizedKey": SSH_KEY } },
    });
    merged(&base, &patch)
}

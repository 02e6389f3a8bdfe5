//! Outscale OKS.

mod accounts;
mod clusters;
mod contract;
mod credentials;
mod lookups;
mod node_pools;
mod preflight;
mod take_over;
mod upgrades;
mod vendor_clients;
mod volumes;

use harness::values::merged;
use harness::{Plugin, Resource, Sandbox};
use serde_json::{Value as Json, json};

/// A sandbox and a plugin, with one project that is ready.
struct Account {
    project: Resource,
    plugin: Plugin,
    sandbox: Sandbox,
}

impl Account {
    /// `behaviour` chooses among the simulator's variants, which here start from the harsher
    /// readings. The conformance tests run with the defaults.
    fn behaving(behaviour: Json) -> Self {
        Self::within(Sandbox::without_kubernetes(&["outscale"]), behaviour)
    }

    fn with_kubernetes() -> Self {
        Self::within(Sandbox::start(&["outscale", "upgrade"]), json!({}))
    }

    fn within(sandbox: Sandbox, behaviour: Json) -> Self {
        let plugin = Plugin::start(&sandbox);
        let mut account =
            Self { project: plugin.resource("outscale:OksProject", "shop"), plugin, sandbox };
        let harsh = json!({ "statusLags": true, "keepsDeleted": true, "looseNames": true, "largestPage": 2 });
        account.behave(merged(&harsh, &behaviour));
        account.project.up(&project(json!({}))).unwrap();
        account
    }

    fn new() -> Self {
        Self::behaving(json!({}))
    }

    fn behave(&self, behaviour: Json) {
        self.sandbox.behave("outscale", behaviour);
    }

    /// The inputs of a small cluster, with `patch` laid over them.
    fn inputs(&self, patch: Json) -> Json {
        let inputs = json!({
            "projectId": self.project.id(), "name": "web", "version": "1.31",
            "controlPlanes": "cp.mono.master", "adminWhitelists": ["203.0.113.7"],
            "cidrPods": "10.91.0.0/16", "cidrService": "10.92.0.0/16",
        });
        merged(&inputs, &patch)
    }

    fn new_cluster(&self) -> Resource {
        self.plugin.resource("outscale:OksCluster", "web")
    }

    fn cluster(&self, patch: Json) -> Resource {
        self.new_cluster().created(self.inputs(patch))
    }

    /// What OKS holds, write-only fields included.
    fn stored(&self, resource: &Resource) -> Json {
        self.sandbox.objects().into_iter().find(|each| each.id == resource.id()).unwrap().state
    }

    /// Calls OKS behind the provider's back.
    fn patch_cluster(&self, cluster: &Resource, suffix: &str, body: Json) {
        let path = format!("/api/v2/clusters/{}{suffix}", cluster.id());
        self.sandbox.vendor("outscale", "PATCH", &path, body).ok();
    }
}

fn project(patch: Json) -> Json {
    merged(&json!({ "name": "shop", "cidr": "10.50.0.0/18", "region": "eu-west-2" }), &patch)
}

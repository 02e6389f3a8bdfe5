//! Upgrade Plans. An API server is costly to start, so the stories that need one share a few.

mod check;
mod cli;
mod contract;
mod ownership;
mod rollouts;

use harness::values::merged;
use harness::{Plugin, Resource, Sandbox};
use serde_json::{Value as Json, json};

const DEFINITION: &str =
    "/apis/apiextensions.k8s.io/v1/customresourcedefinitions/plans.upgrade.cattle.io";
const PLANS: &str = "/apis/upgrade.cattle.io/v1/namespaces/system-upgrade/plans";

/// A sandbox with a running API server, and a plugin.
struct Cluster {
    plugin: Plugin,
    sandbox: Sandbox,
}

impl Cluster {
    fn start() -> Self {
        let sandbox = Sandbox::start(&["upgrade", "outscale"]);
        Self { plugin: Plugin::start(&sandbox), sandbox }
    }

    fn plan(&self, name: &str) -> Resource {
        self.plugin.resource("upgrade:Plan", name)
    }

    fn script(&self, script: Json) {
        self.sandbox.control("PUT", "/platforms/kubernetes/upgrade-controller", script);
    }

    /// Calls the API server behind the provider's back.
    #[track_caller]
    fn call(&self, method: &str, path: &str, body: Json) -> Json {
        self.sandbox.vendor("kubernetes", method, path, body).ok()
    }

    fn live(&self, plan: &str) -> Json {
        self.call("GET", &format!("{PLANS}/{plan}"), Json::Null)
    }

    /// The numbers of the nodes that carry the hash in the Plan's status.
    fn upgraded(&self, plan: &str) -> Vec<u32> {
        let hash = self.live(plan)["status"]["latestHash"].take();
        let path = format!(
            "/api/v1/nodes?labelSelector=plan.upgrade.cattle.io/{plan}={}",
            hash.as_str().unwrap()
        );
        let nodes = self.call("GET", &path, Json::Null);
        let number =
            |node: &Json| node["metadata"]["name"].as_str()?.strip_prefix("node-")?.parse().ok();
        nodes["items"].as_array().unwrap().iter().filter_map(number).collect()
    }

    /// Creates a Plan with server-side apply, as another tool would.
    fn apply_as(&self, manager: &str, inputs: &Json) -> Json {
        let object =
            merged(inputs, &json!({ "apiVersion": "upgrade.cattle.io/v1", "kind": "Plan" }));
        let name = object["metadata"]["name"].as_str().unwrap();
        let path = format!("/vendor/kubernetes{PLANS}/{name}?fieldManager={manager}");
        self.sandbox
            .call("PATCH", &path, &[("content-type", "application/apply-patch+yaml")], object)
            .ok()
    }
}

/// The inputs of a Plan for `node-2` alone, with `spec` laid over its spec.
fn plan(name: &str, spec: Json) -> Json {
    let base = json!({
        "version": "v1", "concurrency": 1, "upgrade": { "image": "example.com/upgrade" },
        "nodeSelector": { "matchLabels": { "kubernetes.io/hostname": "node-2" } },
    });
    json!({ "metadata": { "name": name }, "spec": merged(&base, &spec) })
}

#[test]
fn plans_on_a_real_api_server() {
    let cluster = Cluster::start();
    let stories: [fn(&Cluster); 13] = [
        rollouts::a_stale_status_is_never_taken_for_the_end,
        rollouts::a_wider_selector_is_waited_for_and_disabled_nodes_are_not,
        rollouts::a_channel_is_followed,
        rollouts::each_standstill_is_named,
        rollouts::a_failed_node_is_tried_again_after_its_job_has_expired,
        rollouts::a_node_that_a_rollback_leaves_cordoned_is_named,
        ownership::others_fields_survive_and_dropped_ones_go,
        ownership::new_credentials_write_nothing,
        ownership::another_cluster_or_plan_is_never_written_to,
        ownership::discover_reads_from_the_cluster_that_it_lists,
        ownership::the_providers_settings_and_an_exec_plugin_sign_in,
        rollouts::a_hash_that_cannot_be_predicted_is_waited_for,
        // Last, because it removes the CRD.
        rollouts::a_missing_crd_is_named,
    ];
    for story in stories {
        cluster.script(json!({}));
        story(&cluster);
    }
}

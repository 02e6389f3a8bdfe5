//! Upgrade Plans. An API server is costly to start, so the stories that need one share a few.
//! Each story runs on the sandbox's stand-ins and on the real controllers, so the two cannot drift.

mod check;
mod cli;
mod confinement;
mod contract;
mod jobs;
mod ownership;
mod reads;
mod rollouts;
mod standstills;

use std::panic::{AssertUnwindSafe, catch_unwind};

use harness::values::merged;
use harness::{Plugin, Resource, Sandbox, eventually};
use serde_json::{Value as Json, json};

const DEFINITION: &str =
    "/apis/apiextensions.k8s.io/v1/customresourcedefinitions/plans.upgrade.cattle.io";
const JOBS: &str = "/apis/batch/v1/namespaces/system-upgrade/jobs";
const MODULES: &[&str] = &["upgrade", "outscale"];
const PLANS: &str = "/apis/upgrade.cattle.io/v1/namespaces/system-upgrade/plans";

/// A sandbox with a running API server, and a plugin.
struct Cluster {
    plugin: Plugin,
    sandbox: Sandbox,
}

impl Cluster {
    fn with_stand_ins() -> Self {
        Self::around(Sandbox::start(MODULES))
    }

    fn with_real_controllers() -> Self {
        Self::around(Sandbox::with_real_controllers(MODULES))
    }

    fn around(sandbox: Sandbox) -> Self {
        Self { plugin: Plugin::start(&sandbox), sandbox }
    }

    /// Runs every story with a new plugin and the default script, even if an earlier one fails.
    fn tell(mut self, stories: &[fn(&Self)]) {
        let mut failures = 0;
        for story in stories {
            self.script(json!({}));
            self.plugin = Plugin::start(&self.sandbox);
            failures += usize::from(catch_unwind(AssertUnwindSafe(|| story(&self))).is_err());
        }
        assert_eq!(failures, 0, "stories have failed");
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

    fn node(&self, name: &str) -> Json {
        self.call("GET", &format!("/api/v1/nodes/{name}"), Json::Null)
    }

    fn label_node(&self, name: &str, labels: Json) {
        let patch = json!({ "metadata": { "labels": labels } });
        self.call("PATCH", &format!("/api/v1/nodes/{name}"), patch);
    }

    /// Every pod that the kubelets have started for a Plan, as in `node-2 v1 succeeded`.
    fn pods(&self, plan: &str) -> Vec<String> {
        let runs = self.sandbox.control("GET", "/platforms/kubernetes/upgrade-pods", Json::Null);
        let own = runs.as_array().unwrap().iter().filter(|run| run["plan"] == plan);
        own.map(|run| ["node", "version", "outcome"].map(|it| run[it].as_str().unwrap()).join(" "))
            .collect()
    }

    /// Waits until a Job of the Plan on `node` has a pod running.
    #[track_caller]
    fn wait_until_running(&self, plan: &str, node: &str) {
        let path = format!(
            "{JOBS}?labelSelector=upgrade.cattle.io/plan={plan},upgrade.cattle.io/node={node}"
        );
        eventually(&format!("a Job of {plan} on {node} to run"), || {
            let jobs = self.call("GET", &path, Json::Null);
            jobs["items"].as_array()?.iter().any(|job| job["status"]["ready"] == 1).then_some(())
        });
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

/// A `nodeSelector` for the nodes with these numbers.
fn on_nodes(numbers: &[u32]) -> Json {
    let names: Vec<_> = numbers.iter().map(|number| format!("node-{number}")).collect();
    let among = json!({ "key": "kubernetes.io/hostname", "operator": "In", "values": names });
    json!({ "matchLabels": null, "matchExpressions": [among] })
}

const STORIES: &[fn(&Cluster)] = &[
    rollouts::a_stale_status_is_never_taken_for_the_end,
    rollouts::a_wider_selector_is_waited_for_and_disabled_nodes_are_not,
    rollouts::a_channel_is_followed,
    rollouts::a_failed_node_is_tried_again_after_its_job_has_expired,
    rollouts::a_node_is_uncordoned_before_the_delay_and_labelled_after_it,
    rollouts::a_hash_that_cannot_be_predicted_is_waited_for,
    jobs::resuming_and_retrying_disturb_no_running_job,
    jobs::an_edit_that_would_kill_a_job_is_announced_and_held_back,
    jobs::an_earlier_version_runs_again,
    jobs::going_back_in_mid_upgrade_ends_on_the_old_version,
    jobs::going_back_after_a_failure_runs_the_node_again,
    jobs::a_node_that_leaves_the_selector_is_waited_for,
    jobs::destroy_lets_the_node_under_way_finish,
    standstills::each_is_named,
    standstills::a_node_that_the_controller_cannot_upgrade_is_named,
    standstills::a_job_that_the_api_server_refuses_leaves_the_old_status,
    reads::an_unfinished_rollout_is_left_for_the_next_up,
    reads::a_secret_that_was_moved_and_changed_stays_secret,
    ownership::others_fields_survive_and_dropped_ones_go,
    ownership::new_credentials_write_nothing,
    ownership::another_cluster_or_plan_is_never_written_to,
    ownership::a_run_spares_only_the_very_plan_that_it_keeps,
    ownership::discover_reads_from_the_cluster_that_it_lists,
    ownership::the_providers_settings_and_an_exec_plugin_sign_in,
    // Last, because it removes the CRD.
    standstills::a_missing_crd_is_named,
];

#[test]
fn plans_on_the_stand_ins() {
    Cluster::with_stand_ins().tell(STORIES);
}

#[test]
fn plans_on_the_real_controllers() {
    Cluster::with_real_controllers().tell(STORIES);
}

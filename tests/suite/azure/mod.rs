//! Azure Fleet.

mod arm;
mod contract;
mod hubs;
mod preflight;
mod recorded;
mod resources;
mod runs;
mod sign_in;
mod stories;

use harness::values::merged;
use harness::{Exchange, Plugin, Resource, Sandbox};
use serde_json::{Value as Json, json};

const SUBSCRIPTION: &str = "00000000-0000-0000-0000-000000000000";
const VERSION: &str = "?api-version=2026-06-01";

/// The ID of something in the resource group `platform`, such as `fleets/main`.
fn id_of(path: &str) -> String {
    format!(
        "/subscriptions/{SUBSCRIPTION}/resourceGroups/platform/providers/Microsoft.ContainerService/{path}"
    )
}

fn cluster(name: &str) -> String {
    id_of(&format!("managedClusters/{name}"))
}

fn behave(sandbox: &Sandbox, choices: Json) {
    sandbox.behave("azure", choices);
}

/// A call to Azure behind Pulumi's back, seen through to its end.
fn outside(sandbox: &Sandbox, method: &str, id: &str, body: Json) -> Json {
    let answer = sandbox.vendor("azure", method, &format!("{id}{VERSION}"), body).ok();
    if method != "GET" && !id.contains("/updateRuns/") {
        sandbox.advance(1.0);
    }
    answer
}

fn live(sandbox: &Sandbox, id: &str) -> Json {
    outside(sandbox, "GET", id, Json::Null)
}

/// Makes a fleet with `(name, group)` members, and gives its ID.
fn existing_fleet(sandbox: &Sandbox, id: &str, members: &[(&str, &str)]) -> String {
    outside(sandbox, "PUT", id, json!({ "location": "westus" }));
    for (name, group) in members {
        let properties = json!({ "clusterResourceId": cluster(name), "group": group });
        outside(
            sandbox,
            "PUT",
            &format!("{id}/members/{name}"),
            json!({ "properties": properties }),
        );
    }
    id.to_owned()
}

/// The writes since `mark`, each as its method and the last part of its path.
fn writes(sandbox: &Sandbox, mark: usize) -> Vec<String> {
    let requests = sandbox.requests_since(mark).into_iter().filter(Exchange::is_write);
    requests
        .map(|each| format!("{} {}", each.method, each.path.rsplit('/').next().unwrap()))
        .collect()
}

/// A plugin, and the fleet `main` with the members `a`, `b` and `c` in groups of the same names.
struct World {
    sandbox: Sandbox,
    plugin: Plugin,
    fleet: String,
}

impl World {
    fn new() -> Self {
        Self::within(Sandbox::start(&["azure"]))
    }

    fn within(sandbox: Sandbox) -> Self {
        let fleet =
            existing_fleet(&sandbox, &id_of("fleets/main"), &[("a", "a"), ("b", "b"), ("c", "c")]);
        Self { plugin: Plugin::start(&sandbox), sandbox, fleet }
    }

    fn resource(&self, name: &str) -> Resource {
        self.plugin.resource(&format!("azure:{name}"), "it")
    }

    /// The inputs of the run `up@1.32.6`, which upgrades `a`, and then `b` and `c`.
    fn run(&self, patch: Json) -> Json {
        let base = json!({
            "name": "up",
            "kubernetesFleetManagerId": self.fleet,
            "managedClusterUpdate": { "upgrade": { "type": "Full", "kubernetesVersion": "1.32.6" } },
            "stages": [
                { "name": "one", "groups": [{ "name": "a" }] },
                { "name": "two", "groups": [{ "name": "b" }, { "name": "c" }] },
            ],
        });
        merged(&base, &patch)
    }

    /// The inputs of the member `d`.
    fn member(&self, patch: Json) -> Json {
        let base = json!({ "name": "d", "kubernetesFleetId": self.fleet, "kubernetesClusterId": cluster("d") });
        merged(&base, &patch)
    }
}

/// The inputs of the fleet `new`.
fn new_fleet(patch: Json) -> Json {
    merged(&json!({ "name": "new", "resourceGroupName": "platform" }), &patch)
}

/// The states of a run's members, in order, from its outputs.
fn member_states(outputs: &Json) -> Vec<&str> {
    fn within<'a>(parent: &'a Json, key: &str) -> &'a Vec<Json> {
        parent[key].as_array().unwrap()
    }
    let groups = within(outputs, "stageStatuses").iter().flat_map(|stage| within(stage, "groups"));
    groups
        .flat_map(|group| within(group, "members"))
        .map(|member| member["state"].as_str().unwrap())
        .collect()
}

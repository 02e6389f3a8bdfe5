//! Projects, environments, their variables and the five kinds of service.

mod budgets;
mod environments;
mod helm;
mod jobs;
mod previews;
mod releases;
mod servers;
mod terraform;
mod variables;

use harness::values::merged;
use harness::{Plugin, Resource, Sandbox};
use serde_json::{Value as Json, json};

/// An environment on a cluster, made in the console.
struct Site {
    sandbox: Sandbox,
    plugin: Plugin,
    organization: String,
    cluster: Json,
    project: String,
    environment: String,
    registry: String,
}

impl Site {
    fn new() -> Self {
        let sandbox = Sandbox::start(&["qovery"]);
        let organization = sandbox.var("FLOTILLA_SANDBOX_QOVERY_ORG").to_owned();
        let post = |path: String, body| sandbox.vendor("qovery", "POST", &path, body).ok();
        let id = |object: Json| object["id"].as_str().unwrap().to_owned();
        let at = |list| format!("/organization/{organization}/{list}");
        let cluster = post(
            at("cluster"),
            json!({
                "name": "main", "cloud_provider": "AWS", "region": "eu-west-3",
                "keda": { "enabled": true },
                "secret_manager_accesses": [{
                    "name": "vault",
                    "endpoint": { "mode": "AWS_SECRET_MANAGER", "region": "eu-west-3" },
                    "authentication": { "mode": "AUTOMATICALLY_CONFIGURED" },
                }],
            }),
        );
        let hub = json!({ "name": "hub", "kind": "DOCKER_HUB", "config": {} });
        let registry = id(post(at("containerRegistry"), hub));
        let project = id(post(at("project"), json!({ "name": "shop" })));
        let staging = json!({ "name": "staging", "cluster": cluster["id"] });
        let environment = id(post(format!("/project/{project}/environment"), staging));
        let plugin = Plugin::start(&sandbox);
        Self { sandbox, plugin, organization, cluster, project, environment, registry }
    }

    /// Chooses variants of Qovery's behaviour.
    fn set_options(&self, options: Json) {
        self.sandbox.behave("qovery", options);
    }

    fn with_options(self, options: Json) -> Self {
        self.set_options(options);
        self
    }

    /// Sets fields that only Qovery itself can.
    fn overwrite(&self, id: &str, fields: Json) {
        self.sandbox.control("POST", &format!("/platforms/qovery/objects/{id}"), fields);
    }

    /// A call that Pulumi does not know of.
    #[track_caller]
    fn console(&self, method: &str, path: &str, body: Json) -> Json {
        self.sandbox.vendor("qovery", method, path, body).ok()
    }

    #[track_caller]
    fn get(&self, path: &str) -> Json {
        self.console("GET", path, Json::Null)
    }

    /// A small valid program for a resource of this kind, with `patch` laid over it.
    fn inputs(&self, kind: &str, patch: Json) -> Json {
        let git = json!({ "url": "https://github.com/example/shop.git" });
        let own = match kind {
            "Project" => json!({ "environmentId": null, "organizationId": self.organization }),
            "Environment" => json!({
                "environmentId": null, "projectId": self.project, "clusterId": self.cluster["id"],
            }),
            "Container" => json!({
                "registryId": self.registry, "imageName": "nginx", "tag": "1", "healthchecks": {},
            }),
            "Application" => json!({ "gitRepository": git, "healthchecks": {} }),
            "Job" => json!({
                "source": { "image": { "registryId": self.registry, "name": "task", "tag": "1" } },
                "schedule": { "onStart": {} }, "healthchecks": {},
            }),
            "Helm" => json!({
                "source": { "gitRepository": git }, "valuesOverride": {},
                "allowClusterWideResources": false,
            }),
            _ => json!({
                "gitRepository": git, "engine": "TERRAFORM", "autoDeploy": false,
                "engineVersion": { "explicitVersion": "1.9.8" },
                "backend": { "kubernetes": {} }, "jobResources": {},
            }),
        };
        merged(&merged(&json!({ "environmentId": self.environment }), &own), &patch)
    }

    /// A program that has not run yet.
    fn declare(&self, kind: &str, patch: Json) -> Program<'_> {
        let name = format!("it{}", self.sandbox.mark());
        let resource = self.plugin.resource(&format!("qovery:{kind}"), &name);
        let path = kind.trim_end_matches("Service").to_lowercase();
        Program { site: self, resource, path, inputs: self.inputs(kind, patch) }
    }

    #[track_caller]
    fn create(&self, kind: &str, patch: Json) -> Program<'_> {
        let mut program = self.declare(kind, patch);
        program.resource.up(&program.inputs).unwrap();
        program
    }
}

/// A program of one resource.
struct Program<'a> {
    site: &'a Site,
    resource: Resource,
    path: String,
    inputs: Json,
}

impl Program<'_> {
    fn path(&self, below: &str) -> String {
        format!("/{}/{}{below}", self.path, self.resource.id())
    }

    /// The object as Qovery has it.
    fn live(&self) -> Json {
        self.site.get(&self.path(""))
    }

    /// Edits the program and runs it. Gives the writes, with `ID` for the resource's own.
    #[track_caller]
    fn edit(&mut self, patch: Json) -> Vec<String> {
        self.inputs = merged(&self.inputs, &patch);
        let mark = self.site.sandbox.mark();
        self.resource.up(&self.inputs).unwrap();
        let writes = self.site.sandbox.writes_since(mark);
        writes.iter().map(|write| write.replace(&self.resource.id(), "ID")).collect()
    }

    /// Asserts that a preview of this edit fails, and says all of `phrases`.
    #[track_caller]
    fn refuses(&self, patch: Json, phrases: &[&str]) {
        self.resource.preview(&merged(&self.inputs, &patch)).unwrap_err().mentions(phrases);
    }

    /// Asserts that running this edit fails, and says all of `phrases`.
    #[track_caller]
    fn fails(&mut self, patch: Json, phrases: &[&str]) {
        self.resource.up(&merged(&self.inputs, &patch)).unwrap_err().mentions(phrases);
    }

    /// The paths that a refresh shows as changed.
    #[track_caller]
    fn drift(&mut self) -> Vec<String> {
        self.resource.refresh().unwrap().unwrap().kinds.into_keys().collect()
    }

    /// Asserts that neither a refresh nor a preview after it shows a change.
    #[track_caller]
    fn assert_settled(&mut self) {
        self.resource.assert_settled(&self.inputs);
    }

    /// Saves the request that made the object once more, with `patch` laid over it.
    fn edit_in_console(&self, patch: Json) {
        let requests = self.site.sandbox.requests();
        let made_it =
            requests.iter().find(|it| it.is_write() && it.answer["id"] == self.resource.id());
        self.site.console("PUT", &self.path(""), merged(&made_it.unwrap().body, &patch));
    }

    /// A second program, as `pulumi import` would write it for the same object.
    fn imported(&self) -> Self {
        let mut resource = self.resource.clone();
        let inputs = resource.import(&self.resource.id()).unwrap();
        Self { site: self.site, resource, path: self.path.clone(), inputs }
    }
}

/// The item of `list` whose `field` has this value.
#[track_caller]
fn item<'a>(list: &'a Json, field: &str, value: impl Into<Json>) -> &'a Json {
    let value = value.into();
    let found = list.as_array().unwrap().iter().find(|item| item[field] == value);
    found.unwrap_or_else(|| panic!("no {field} is {value} in {list}"))
}

//! A sandbox and a plugin, with the objects that most tests stand on.

use harness::values::merged;
use harness::{Exchange, Plugin, Resource, Sandbox};
use serde_json::{Value as Json, json};

pub struct Account {
    pub plugin: Plugin,
    pub sandbox: Sandbox,
    pub organization: String,
}

impl Account {
    pub fn new() -> Self {
        let sandbox = Sandbox::start(&["qovery"]);
        let organization = sandbox.var("FLOTILLA_SANDBOX_QOVERY_ORG").to_owned();
        Self { plugin: Plugin::start(&sandbox), sandbox, organization }
    }

    pub fn set(&self, options: Json) {
        self.sandbox.behave("qovery", options);
    }

    /// `kind` is a resource's name, such as `Cluster`.
    pub fn resource(&self, kind: &str) -> Resource {
        let mut resource = self.plugin.resource(&format!("qovery:{kind}"), &kind.to_lowercase());
        // A wait that never ends fails the test, and soon.
        resource.timeout = 60.0;
        resource
    }

    pub fn create(&self, kind: &str, inputs: &Json) -> Resource {
        self.resource(kind).created(inputs.clone())
    }

    /// `inputs` with this account's `organizationId`.
    pub fn own(&self, inputs: Json) -> Json {
        merged(&json!({ "organizationId": self.organization }), &inputs)
    }

    /// A call behind Pulumi's back. `{org}` in `path` stands for the organization's.
    #[track_caller]
    pub fn console(&self, method: &str, path: &str, body: Json) -> Json {
        let path = path.replace("{org}", &format!("/organization/{}", self.organization));
        self.sandbox.vendor("qovery", method, &path, body).ok()
    }

    #[track_caller]
    pub fn get(&self, path: &str) -> Json {
        self.console("GET", path, Json::Null)
    }

    #[track_caller]
    pub fn list(&self, path: &str) -> Vec<Json> {
        self.get(path)["results"].as_array().cloned().unwrap_or_default()
    }

    /// The requests since `mark` whose method and path, as in `POST /deploy`, start and end so.
    pub fn calls(&self, mark: usize, call: &str) -> Vec<Exchange> {
        let (method, ending) = call.split_once(' ').unwrap();
        let mut requests = self.sandbox.requests_since(mark);
        requests.retain(|request| request.method == method && request.path.ends_with(ending));
        requests
    }

    fn post(&self, path: &str, body: Json) -> String {
        self.console("POST", path, body)["id"].as_str().unwrap().to_owned()
    }

    pub fn credentials(&self) -> String {
        let role = "arn:aws:iam::123456789012:role/qovery";
        self.post(
            "{org}/aws/credentials",
            json!({ "type": "AWS_ROLE", "name": "aws", "role_arn": role }),
        )
    }

    /// The inputs of a small cluster, with `patch` laid over them.
    pub fn cluster_inputs(&self, patch: Json) -> Json {
        let inputs = json!({
            "credentialsId": self.credentials(), "cloudProvider": "AWS", "region": "eu-west-3",
            "instanceType": "t3a.large",
        });
        merged(&self.own(inputs), &patch)
    }

    /// The ID of a new cluster, which is saved and not deployed.
    pub fn cluster(&self) -> String {
        self.post(
            "{org}/cluster",
            json!({ "name": "base", "cloud_provider": "AWS", "region": "eu-west-3" }),
        )
    }

    pub fn project(&self, name: &str) -> String {
        self.post("{org}/project", json!({ "name": name }))
    }

    /// The ID of a new, empty environment, in a project of the same name.
    pub fn environment(&self, name: &str) -> String {
        let body = json!({ "name": name, "cluster": self.cluster() });
        self.post(&format!("/project/{}/environment", self.project(name)), body)
    }

    pub fn environment_state(&self, id: &str) -> Json {
        self.get(&format!("/environment/{id}/status"))["state"].take()
    }
}

pub fn database_inputs(environment: &str, patch: Json) -> Json {
    let inputs = json!({
        "environmentId": environment, "name": "orders", "type": "POSTGRESQL", "version": "16",
        "mode": "CONTAINER",
    });
    merged(&inputs, &patch)
}

/// Makes a cluster named `main`, and gives its ID.
pub fn deployed_cluster(plugin: &Plugin, organization: &str) -> String {
    let credentials = plugin.resource("qovery:AwsCredentials", "aws").created(json!({
        "organizationId": organization,
        "name": "aws",
        "accessKeyId": "AKIAEXAMPLE",
        "secretAccessKey": "hush-aws-key",
    }));
    let cluster = plugin.resource("qovery:Cluster", "main").created(json!({
        "organizationId": organization,
        "credentialsId": credentials.id(),
        "name": "main",
        "cloudProvider": "AWS",
        "region": "eu-west-3",
        "instanceType": "T3A_MEDIUM",
    }));
    cluster.id()
}

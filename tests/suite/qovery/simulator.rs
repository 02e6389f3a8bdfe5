//! The simulator is as awkward as its page says. A lenient one would let the provider pass unearned.

use harness::{Plugin, Sandbox};
use serde_json::{Value as Json, json};

/// An environment that holds one container, made through the API alone.
struct Account {
    sandbox: Sandbox,
    project: String,
    environment: String,
    container: String,
    request: Json,
}

impl Account {
    fn new() -> Self {
        let sandbox = Sandbox::start(&["qovery"]);
        sandbox.hold();
        let create = |path: String, body: &Json| {
            let created = sandbox.vendor("qovery", "POST", &path, body.clone()).ok();
            created["id"].as_str().unwrap().to_owned()
        };
        let organization = format!("/organization/{}", sandbox.var("FLOTILLA_SANDBOX_QOVERY_ORG"));
        let cluster = json!({ "name": "main", "cloud_provider": "SCW", "region": "fr-par" });
        let cluster = create(format!("{organization}/cluster"), &cluster);
        let registry = json!({ "name": "hub", "kind": "DOCKER_HUB", "config": {} });
        let registry = create(format!("{organization}/containerRegistry"), &registry);
        let project = create(format!("{organization}/project"), &json!({ "name": "shop" }));
        let environment = json!({ "name": "live", "cluster": cluster });
        let environment = create(format!("/project/{project}/environment"), &environment);
        let request = json!({
            "name": "web", "registry_id": registry, "image_name": "shop", "tag": "1", "healthchecks": {},
            "storage": [{ "type": "FAST_SSD", "size": 4, "mount_point": "/data" }],
            "ports": [
                { "internal_port": 80, "publicly_accessible": true, "is_default": false },
                { "internal_port": 81, "publicly_accessible": false, "external_port": 81 },
            ],
        });
        let container = create(format!("/environment/{environment}/container"), &request);
        Self { sandbox, project, environment, container, request }
    }

    fn call(&self, method: &str, path: &str, body: Json) -> harness::Answer {
        let path = path.replace("PROJECT_ID", &self.project);
        let path = path.replace("ENVIRONMENT_ID", &self.environment);
        self.sandbox.vendor("qovery", method, &path.replace("CONTAINER_ID", &self.container), body)
    }

    fn get(&self, path: &str) -> Json {
        self.call("GET", path, Json::Null).ok()
    }

    fn set_options(&self, options: Json) {
        self.sandbox.behave("qovery", options);
    }
}

#[test]
fn routes_that_no_resource_calls_are_served_for_users_own_programs() {
    let account = Account::new();
    let organization = account.sandbox.var("FLOTILLA_SANDBOX_QOVERY_ORG");
    let services = account.get(&format!("/organization/{organization}/services"));
    assert_eq!(services["results"][0]["project_name"], "shop");
    let engines = account.get("/environment/ENVIRONMENT_ID/databaseConfiguration");
    assert!(engines.to_string().contains("POSTGRESQL"), "{engines}");

    let act =
        |verb| account.call("POST", &format!("/environment/ENVIRONMENT_ID/{verb}"), Json::Null);
    assert_eq!(act("cancelDeployment").status, 409);
    let cluster = account.get("/environment/ENVIRONMENT_ID")["cluster_id"].take();
    let cluster = format!("/organization/{organization}/cluster/{}", cluster.as_str().unwrap());
    account.call("POST", &format!("{cluster}/deploy"), Json::Null).ok();
    account.sandbox.advance(60.0);
    act("deploy").ok();
    assert_eq!(act("cancelDeployment").ok()["state"], "CANCELED");
}

#[test]
fn a_put_resets_what_it_omits_and_ports_are_rewritten() {
    let account = Account::new();
    let path = "/container/CONTAINER_ID";
    let mut described = account.request.clone();
    described["description"] = "by hand".into();
    let before = account.call("PUT", path, described).ok();
    let after = account.call("PUT", path, account.request.clone()).ok();
    assert_eq!([&before["description"], &after["description"]], ["by hand", ""]);
    assert_ne!(before["storage"][0]["id"], after["storage"][0]["id"]);

    let [private, public] = [&after["ports"][0], &after["ports"][1]];
    assert_eq!((&private["name"], &private["external_port"]), (&json!("p81"), &Json::Null));
    assert_eq!((&public["is_default"], &public["external_port"]), (&json!(true), &json!(443)));

    let mut twin = account.request.clone();
    twin["name"] = "WEB".into();
    assert_eq!(account.call("POST", "/environment/ENVIRONMENT_ID/container", twin).status, 409);
}

#[test]
fn a_run_starts_stale_refuses_others_and_ends_as_scripted() {
    let account = Account::new();
    let deploy = || account.call("POST", "/environment/ENVIRONMENT_ID/deploy", Json::Null).status;
    let state_after = |seconds: f64| {
        account.sandbox.advance(seconds);
        account.get("/environment/ENVIRONMENT_ID/status")["state"].take()
    };
    account.set_options(json!({ "queueWhenBusy": false }));
    assert_eq!([deploy(), deploy()], [202, 409]);
    let states = [0.1, 0.2, 0.25, 0.25, 0.25].map(state_after);
    assert_eq!(states, ["READY", "QUEUED", "BUILDING", "DEPLOYING", "DEPLOYED"]);

    account.set_options(json!({ "outcomes": { "web": "BUILD_ERROR" }, "staleReads": 1 }));
    deploy();
    assert_eq!([2.0, 0.0].map(state_after), ["DEPLOYED", "BUILD_ERROR"]);
    let statuses = account.get("/environment/ENVIRONMENT_ID/statuses");
    assert_eq!(statuses["containers"][0]["state"], "BUILD_ERROR");
}

#[test]
fn an_action_during_another_is_queued_and_merged_with_its_like() {
    let account = Account::new();
    let [first, second, merged] = [(); 3].map(|()| {
        let answer = account.call("POST", "/environment/ENVIRONMENT_ID/deploy", Json::Null).ok();
        answer["deployment_request_id"].as_str().unwrap().to_owned()
    });
    assert!(first != second && second == merged);
    account.sandbox.advance(1.1);
    let state = |id| {
        account.get(&format!("/environment/deploymentStatus?deploymentRequestId={id}"))["status"]
            .take()
    };
    assert_eq!([&first, &second].map(state), ["DEPLOYED", "QUEUED"]);
    let queue = account.get("/environment/ENVIRONMENT_ID/deploymentQueue");
    assert_eq!(queue["results"][0]["identifier"]["deployment_request_id"], second);
}

#[test]
fn a_secret_is_hidden_and_takes_its_aliases_with_it() {
    let account = Account::new();
    let secret = json!({
        "key": "LICENCE", "value": "hush", "is_secret": true,
        "variable_scope": "PROJECT", "variable_parent_id": account.project,
    });
    let id = account.call("POST", "/variable", secret).ok()["id"].as_str().unwrap().to_owned();
    let alias =
        json!({ "key": "KEY", "alias_scope": "CONTAINER", "alias_parent_id": account.container });
    account.call("POST", &format!("/variable/{id}/alias"), alias).ok();
    let secrets = || account.get("/variable?parent_id=CONTAINER_ID&scope=CONTAINER&is_secret=true");
    let values: Vec<_> =
        secrets()["results"].as_array().unwrap().iter().map(|it| it["value"].clone()).collect();
    assert_eq!(values, [Json::Null, Json::Null]);

    account.call("DELETE", &format!("/variable/{id}"), Json::Null).ok();
    assert_eq!(secrets()["results"], json!([]));
}

#[test]
fn a_deleted_project_takes_its_services_which_go_missing_in_three_ways() {
    let account = Account::new();
    account.call("DELETE", "/project/PROJECT_ID", Json::Null).ok();
    let statuses = ["notFound", "forbidden", "badRequest"].map(|missing| {
        account.set_options(json!({ "missing": missing }));
        account.call("GET", "/container/CONTAINER_ID", Json::Null).status
    });
    assert_eq!(statuses, [404, 403, 400]);
}

#[test]
fn an_added_organization_needs_an_id_and_issues_tokens_that_work() {
    let sandbox = Sandbox::start(&["qovery"]);
    let add =
        |id| sandbox.call("PUT", &format!("/platforms/qovery/organizations/{id}"), &[], Json::Null);
    assert_eq!(add("").status, 400);
    let id = "7c0e4b1a-52d3-4f6e-8a97-1b3c5d7e9f20";
    add(id).ok();

    let path = format!("/organization/{id}");
    let roles = sandbox.vendor("qovery", "GET", &format!("{path}/availableRole"), Json::Null).ok();
    let request = json!({ "name": "pipeline", "role_id": roles["results"][0]["id"] });
    let issued = sandbox.vendor("qovery", "POST", &format!("{path}/apiToken"), request).ok();
    let settings = json!({ "qovery": { "token": issued["token"] } });
    let plugin = Plugin::launch(&mut sandbox.plugin_command(), settings);
    assert_eq!(plugin.list("qovery:Project", json!({ "organizationId": id })), Ok(vec![]));
}

#[test]
fn every_option_is_documented_and_a_misspelt_one_is_refused() {
    let sandbox = Sandbox::start(&["qovery"]);
    let page = harness::read("docs/sandbox/qovery.md");
    let options = sandbox.control("GET", "/platforms/qovery/options", Json::Null);
    for name in options.as_object().unwrap().keys() {
        assert!(page.contains(&format!("| `{name}` |")), "{name}");
    }
    let misspelt = sandbox.call("POST", "/platforms/qovery/options", &[], json!({ "mising": 1 }));
    assert_eq!(misspelt.status, 400);
}

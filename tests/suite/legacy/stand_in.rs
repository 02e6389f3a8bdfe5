//! What differs when the binary is named `pulumi-resource-qovery`.

use harness::values::{is_secret, merged};
use harness::{Plugin, Sandbox, State, secret};
use serde_json::{Value as Json, json};

use super::{old_token, stand_in};

#[test]
fn the_token_is_the_old_setting() {
    let sandbox = Sandbox::start(&["qovery"]);
    let arguments = json!({ "id": sandbox.var("FLOTILLA_SANDBOX_QOVERY_ORG") });
    let plugin = stand_in(&sandbox, json!({}));
    let look_up = || plugin.invoke(&old_token("getOrganization"), arguments.clone());
    look_up().unwrap_err().mentions(&["`pulumi config set --secret qovery:token`"]);

    let config = json!({ "token": sandbox.var("QOVERY_API_TOKEN"), "version": "0.41.0" });
    let checked = plugin.check_config(&config).accepted().unwrap();
    assert!(is_secret(&checked["token"]) && checked["version"] == "0.41.0", "{checked}");
    plugin.configure(&checked);
    assert_eq!(look_up().unwrap()["name"], "Sandbox");

    assert!(!plugin.diff_config(&config, &checked).changes());
    let rotated =
        plugin.diff_config(&checked, &merged(&checked, &json!({ "token": secret("new") })));
    assert_eq!((rotated.paths(), rotated.replaces()), (vec!["token"], false));
    assert!(
        !Plugin::start(&sandbox).diff_config(&checked, &json!({ "version": "0.1.0" })).replaces()
    );
}

#[test]
fn the_old_defaults_hold_under_the_old_tokens_only() {
    let sandbox = Sandbox::start(&["qovery"]);
    let (old, ours) = (stand_in(&sandbox, json!({})), Plugin::start(&sandbox));
    let both = |name: &str, program: &Json, key: &str| {
        [old.resource(&old_token(name), "it"), ours.resource(&format!("qovery:{name}"), "it")]
            .map(|resource| resource.check(program).unwrap().accepted().unwrap()[key].clone())
    };
    let environment = json!({ "projectId": "p", "clusterId": "c" });
    assert_eq!(both("Environment", &environment, "redeployOnChange"), [json!(true), Json::Null]);

    let mut database =
        json!({ "environmentId": "e", "type": "REDIS", "version": "7", "mode": "CONTAINER" });
    assert_eq!(both("Database", &database, "accessibility"), [json!("PUBLIC"), Json::Null]);
    database["accessibility"] = "PRIVATE".into();
    assert_eq!(both("Database", &database, "accessibility"), ["PRIVATE", "PRIVATE"]);
}

#[test]
fn only_a_new_domain_goes_without_a_certificate() {
    let sandbox = Sandbox::start(&["qovery"]);
    let program = |domains: Json| {
        json!({
            "environmentId": "e", "name": "web", "registryId": "r", "imageName": "shop", "tag": "1",
            "healthchecks": {}, "customDomains": domains,
        })
    };
    let mut container = stand_in(&sandbox, json!({})).resource(&old_token("Container"), "web");
    let inputs = program(json!([{ "domain": "old.example" }]));
    container.state =
        Some(State { id: "id".into(), outputs: inputs.clone(), inputs, init_errors: Vec::new() });
    let domains = json!([
        { "domain": "old.example" }, { "domain": "new.example" },
        { "domain": "asked.example", "generateCertificate": true },
    ]);
    let checked = container.check(&program(domains)).unwrap().accepted().unwrap();
    let flags = [0, 1, 2].map(|at| checked["customDomains"][at]["generateCertificate"].as_bool());
    assert_eq!(flags, [None, Some(false), Some(true)]);
}

//! A week of shipping, and what a large environment costs in requests, both under the real CLI.

use harness::{Sandbox, Stack};
use serde_json::{Value as Json, json};

const COMMITS: [&str; 3] = [
    "aaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaa",
    "bbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbb",
    "cccccccccccccccccccccccccccccccccccccccc",
];

fn set(stack: &Stack, key: &str, value: &str) {
    stack.pulumi(&["config", "set", "--plaintext", key, value]).succeeds();
}

#[test]
fn a_commit_is_released_promoted_previewed_and_rolled_back() {
    let sandbox = Sandbox::start(&["qovery"]);
    let [first, broken, mended] = COMMITS;
    let logs = json!({ "shop": ["error[E0425]: cannot find value `basket`"] });
    sandbox.behave("qovery", json!({ "outcomes": { broken: "BUILD_ERROR" }, "logs": logs }));
    let organization = sandbox.var("FLOTILLA_SANDBOX_QOVERY_ORG");
    let cluster = json!({ "name": "main", "cloud_provider": "AWS", "region": "eu-west-3" });
    let cluster = sandbox
        .vendor("qovery", "POST", &format!("/organization/{organization}/cluster"), cluster)
        .ok();
    let stack = Stack::example(&sandbox, "qovery-release-yaml");
    set(&stack, "organizationId", organization);
    set(&stack, "clusterId", cluster["id"].as_str().unwrap());
    let release = |commit| {
        set(&stack, "commit", commit);
        stack.up()
    };
    let running = || ["staging", "production"].map(|it| stack.outputs()[it]["shop"].clone());

    release(first).succeeds();
    assert_eq!(running(), [first; 2]);
    let mark = sandbox.mark();
    release(broken).fails_with(&["failed at the build step", "cannot find value `basket`"]);
    assert_eq!(sandbox.writes_since(mark).len(), 1, "production is not touched");
    release(mended).succeeds();
    assert_eq!(running(), [mended; 2]);
    release(first).succeeds();
    assert_eq!(running(), [first; 2]);

    let before = sandbox.objects().len();
    let preview = Stack::example(&sandbox, "qovery-preview-yaml");
    set(&preview, "stagingId", stack.outputs()["stagingId"].as_str().unwrap());
    set(&preview, "pullRequest", "128");
    set(&preview, "commit", mended);
    preview.up().succeeds();
    assert!(preview.outputs()["url"].as_str().unwrap().ends_with(".qovery.example"));
    assert_eq!(preview.resources()["release"]["outputs"]["deployedVersions"]["shop"], mended);
    preview.expect_no_changes();
    preview.destroy().succeeds();
    assert_eq!(sandbox.objects().len(), before);
    stack.pulumi(&["preview", "--refresh", "--expect-no-changes"]).succeeds();
}

fn twenty_containers(organization: &str, tag: &str) -> Json {
    let resource = |kind: &str, properties| json!({ "type": format!("flotilla:qovery:{kind}"), "properties": properties });
    let entries = |prefix: &str, count| -> Json {
        (0..count)
            .map(|it| json!({ "key": format!("{prefix}{it}"), "value": "some-value" }))
            .collect()
    };
    let triggers: Json = (0..20).map(|it| format!("${{web{it}.revision}}")).collect();
    let mut resources = json!({
        "credentials": resource("AwsCredentials", json!({
            "organizationId": organization, "roleArn": "arn:aws:iam::123456789012:role/qovery",
        })),
        "cluster": resource("Cluster", json!({
            "organizationId": organization, "credentialsId": "${credentials.id}", "cloudProvider": "AWS",
            "region": "eu-west-3", "instanceType": "T3A_MEDIUM",
        })),
        "project": resource("Project", json!({ "organizationId": organization })),
        "registry": resource("ContainerRegistry", json!({
            "organizationId": organization, "kind": "DOCKER_HUB", "url": "https://docker.io",
        })),
        "environment": resource("Environment", json!({ "projectId": "${project.id}", "clusterId": "${cluster.id}" })),
        "deployment": resource("Deployment", json!({
            "environmentId": "${environment.id}", "desiredState": "RUNNING", "triggers": triggers,
        })),
    });
    for number in 0..20 {
        resources[format!("web{number}")] = resource(
            "Container",
            json!({
                "environmentId": "${environment.id}", "registryId": "${registry.id}", "imageName": "web",
                "tag": tag, "healthchecks": {}, "environmentVariables": entries("V", 10), "secrets": entries("S", 2),
            }),
        );
    }
    json!({ "resources": resources })
}

#[test]
fn the_life_of_twenty_containers_takes_at_most_415_requests() {
    let sandbox = Sandbox::start(&["qovery"]);
    sandbox.control("POST", "/clock", json!({ "speed": 1 }));
    let organization = sandbox.var("FLOTILLA_SANDBOX_QOVERY_ORG");
    let stack = Stack::new(&sandbox, twenty_containers(organization, "v1"));
    let mut marks = vec![sandbox.mark()];
    stack.up().succeeds();
    marks.push(sandbox.mark());
    stack.refresh().succeeds();
    marks.push(sandbox.mark());
    stack.set_program(twenty_containers(organization, "v2"));
    stack.up().succeeds();
    marks.push(sandbox.mark());
    stack.destroy().succeeds();
    marks.push(sandbox.mark());
    println!("requests after each step: {marks:?}");
    assert!(sandbox.mark() <= 415, "{marks:?}");
    assert!(sandbox.objects().is_empty());
}

//! `discover`, then `pulumi import`, on accounts that Pulumi has never seen.

use std::collections::BTreeSet;

use harness::values::merged;
use harness::{Finished, Plugin, Sandbox, Stack};
use regex::Regex;
use serde_json::{Value as Json, json};

use crate::qovery::deployed_cluster;

fn discover(sandbox: &Sandbox, arguments: &[&str]) -> Finished {
    Finished::of(sandbox.plugin_command().arg("discover").args(arguments))
}

fn column<'a>(import_file: &'a Json, key: &str) -> Vec<&'a str> {
    let resources = import_file["resources"].as_array().unwrap();
    resources.iter().map(|each| each[key].as_str().unwrap()).collect()
}

/// A stack whose program is the one that the import generated, and previews with no change.
fn imported<'a>(sandbox: &'a Sandbox, import_file: &Json) -> Stack<'a> {
    let stack = Stack::new(sandbox, "{}");
    stack.write("import.json", &import_file.to_string());
    let import = ["import", "--yes", "--skip-preview", "--file=import.json", "--out=imported.yaml"];
    let said = stack.pulumi(&import).succeeds();
    assert!(!said.contains("warning"), "{said}");
    stack.set_program(std::fs::read_to_string(stack.dir().join("imported.yaml")).unwrap());
    stack.expect_no_changes();
    stack
}

/// Three projects of three environments, each with ten services. Gives the last project's ID.
pub fn fill_organization(sandbox: &Sandbox) -> String {
    let (plugin, organization) =
        (Plugin::start(sandbox), sandbox.var("FLOTILLA_SANDBOX_QOVERY_ORG"));
    let make = |kind: &str, name: &str, mut inputs: Json| {
        inputs["name"] = name.into();
        plugin.resource(&format!("qovery:{kind}"), name).created(inputs).id()
    };
    let cluster = deployed_cluster(&plugin, organization);
    let registry =
        json!({ "organizationId": organization, "kind": "DOCKER_HUB", "url": "https://docker.io" });
    let registry = make("ContainerRegistry", "hub", registry);
    let projects = ["shop", "blog", "intranet"].map(|project| {
        let project = make("Project", project, json!({ "organizationId": organization }));
        for environment in ["dev", "staging", "production"] {
            let inputs = json!({ "projectId": project, "clusterId": cluster });
            let environment = make("Environment", environment, inputs);
            let services = [
                ("Container", 4, json!({
                    "registryId": registry, "imageName": "example/web", "tag": "1", "healthchecks": {},
                    "ports": [{ "internalPort": 80, "publiclyAccessible": true }],
                    "environmentVariables": [{ "key": "COLOUR", "value": "green" }],
                    "secrets": [{ "key": "API_KEY", "value": "hush-api-key" }],
                })),
                ("Application", 2, json!({
                    "gitRepository": { "url": "https://github.com/example/api.git", "branch": "main" },
                    "dockerfilePath": "Dockerfile", "healthchecks": {},
                })),
                ("Job", 2, json!({
                    "source": { "image": { "registryId": registry, "name": "example/job", "tag": "1" } },
                    "schedule": { "cronjob": { "schedule": "0 * * * *", "command": {} } },
                    "healthchecks": {},
                })),
                ("Database", 2, json!({ "type": "POSTGRESQL", "version": "16", "mode": "CONTAINER" })),
            ];
            for (kind, count, mut inputs) in services {
                inputs["environmentId"] = environment.as_str().into();
                for number in 1..=count {
                    make(kind, &format!("{}-{number}", &kind[..3]), inputs.clone());
                }
            }
        }
        project
    });
    projects[2].clone()
}

#[test]
fn a_qovery_organization_imports_whole_and_keeps_its_secrets() {
    let sandbox = Sandbox::start(&["qovery"]);
    sandbox.instant();
    let project = fill_organization(&sandbox);
    let mark = sandbox.mark();

    let found = discover(&sandbox, &["qovery"]);
    let import_file = found.json();
    let names = column(&import_file, "name");
    assert!(names.len() > 100, "{names:?}");
    assert_eq!(BTreeSet::from_iter(&names).len(), names.len());
    for name in ["mainCluster", "shopProject", "blogDevEnvironment", "shopDevDat2Database"] {
        assert!(names.contains(&name), "{name} is not among {names:?}");
    }
    assert!(found.stderr.contains("shopDevCon1Container: secrets[0].value"), "{}", found.stderr);
    assert!(found.stderr.contains("secretAccessKey"), "{}", found.stderr);

    let stack = imported(&sandbox, &import_file);
    assert_eq!(stack.resources().len(), names.len());
    assert_eq!(sandbox.writes_since(mark), [""; 0]);

    // An edit before the secrets are filled in writes the edit and nothing else.
    stack.edit("fn::secret: green", "fn::secret: blue");
    stack.up().succeeds();
    let writes = sandbox.requests_since(mark).into_iter().filter(|each| each.is_write());
    let keys: Vec<_> = writes.map(|write| write.body["key"].clone()).collect();
    assert_eq!(keys, ["COLOUR"; 36]);

    let filter = format!("projectId={project}");
    let narrowed = discover(&sandbox, &["qovery", &filter, "--type", "Project,Database"]).json();
    assert_eq!(column(&narrowed, "name")[0], "intranetProject");
    assert_eq!(column(&narrowed, "type")[1..], ["flotilla:qovery:Database"; 6]);
}

/// Deploys an example, and imports what it made into another stack.
fn round_trip(sandbox: &Sandbox, module: &str) {
    let original = Stack::example(sandbox, &format!("{module}-yaml"));
    original.up().succeeds();
    let import_file = discover(sandbox, &[module]).json();
    let made: BTreeSet<_> = original.resources().values().map(|r| r["id"].to_string()).collect();
    let copy = imported(sandbox, &import_file).resources();
    assert_eq!(copy.values().map(|r| r["id"].to_string()).collect::<BTreeSet<_>>(), made);
}

#[test]
fn two_imports_as_advised_give_a_program_that_can_be_destroyed() {
    let sandbox = Sandbox::start(&["qovery"]);
    let original = Stack::example(&sandbox, "qovery-yaml");
    let organization = sandbox.var("FLOTILLA_SANDBOX_QOVERY_ORG");
    original.pulumi(&["config", "set", "organizationId", organization]).succeeds();
    original.up().succeeds();
    let advice = discover(&sandbox, &["qovery"]).stderr;
    let types = &Regex::new(r"import with --skip (\S+)").unwrap().captures(&advice).unwrap()[1];
    assert_eq!(types, "ClusterDnsProvider,Deployment");

    let stack = Stack::new(&sandbox, "{}");
    let mut program = json!({});
    for flags in [["--skip", &format!("{types},OrganizationMember")], ["--type", types]] {
        let file = discover(&sandbox, &["qovery", flags[0], flags[1]]).json();
        let [tokens, names, ids] = ["type", "name", "id"].map(|key| column(&file, key));
        let entries: Vec<_> = (0..ids.len()).map(|at| (tokens[at], names[at], ids[at])).collect();
        program = merged(&program, &serde_norway::from_str(&stack.import(&entries)).unwrap());
    }
    stack.set_program(program);
    stack.up().succeeds();
    stack.destroy().succeeds();
    assert_eq!(sandbox.objects(), []);
}

#[test]
fn an_oks_account_imports_whole() {
    round_trip(&Sandbox::start(&["outscale"]), "outscale");
}

#[test]
fn an_azure_subscription_imports_whole() {
    round_trip(&Sandbox::start(&["azure"]), "azure");
}

#[test]
fn mistakes_and_refusals_are_named() {
    let sandbox = Sandbox::start(&["qovery"]);
    discover(&sandbox, &["qovry"]).fails_with(&["did you mean `qovery`"]);
    discover(&sandbox, &["qovery", "projectID=1"]).fails_with(&["did you mean `projectId`"]);
    discover(&sandbox, &["qovery", "--skip", "Databse"]).fails_with(&["did you mean `Database`"]);

    let refusal = json!({ "path": "/member$", "times": 0, "effect": "failBefore", "status": 403 });
    sandbox.fault(refusal);
    let partial = discover(&sandbox, &["qovery"]);
    partial.fails_with(&["OrganizationMember", "403", "incomplete"]);
    assert!(partial.stdout.contains("flotilla:qovery:Organization"));
    discover(&sandbox, &["qovery", "--skip", "OrganizationMember"]).succeeds();
}

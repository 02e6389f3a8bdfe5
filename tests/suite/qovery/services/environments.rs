//! Projects and environments.

use harness::eventually;
use serde_json::{Value as Json, json};

use super::{Program, Site};

const DEPLOY: &str = "POST /environment/ID/deploy";

fn colour(value: &str) -> Json {
    json!({ "environmentVariables": [{ "key": "COLOUR", "value": value }] })
}

impl Program<'_> {
    fn state(&self) -> Json {
        self.site.get(&self.path("/status"))["state"].clone()
    }

    fn run_in_console(&self, action: &str, end: &str) {
        self.site.console("POST", &self.path(action), Json::Null);
        eventually(end, || (self.state() == end).then_some(()));
    }

    /// Whether a new value of a variable leads to a deployment.
    fn deploys_for(&mut self, value: &str) -> bool {
        self.edit(colour(value)).contains(&DEPLOY.to_owned())
    }
}

#[test]
fn only_a_running_environment_that_asks_for_it_is_redeployed() {
    let site = Site::new();
    let mut environment = site.create("Environment", json!({ "redeployOnChange": true }));
    site.create("Container", json!({ "environmentId": environment.resource.id() }));
    assert!(!environment.deploys_for("never deployed"));

    environment.run_in_console("/deploy", "DEPLOYED");
    assert!(environment.deploys_for("running"));
    assert_eq!(environment.state(), "DEPLOYED");
    assert_eq!(environment.edit(json!({ "mode": "STAGING" })), ["PUT /environment/ID"]);

    environment.edit(json!({ "redeployOnChange": null }));
    assert!(!environment.deploys_for("not asked"));

    environment.edit(json!({ "redeployOnChange": true }));
    environment.run_in_console("/stop", "STOPPED");
    assert!(!environment.deploys_for("stopped"));
}

#[test]
fn a_failed_redeploy_is_finished_by_the_next_up() {
    let site = Site::new();
    let mut environment = site.create("Environment", json!({ "redeployOnChange": true }));
    site.create("Container", json!({ "environmentId": environment.resource.id(), "name": "web" }));
    environment.run_in_console("/deploy", "DEPLOYED");

    site.set_options(json!({ "outcomes": { "web": "DEPLOYMENT_ERROR" } }));
    environment.fails(colour("red"), &["`web`", "DEPLOYMENT_ERROR"]);
    site.set_options(json!({ "outcomes": { "web": "DEPLOYED" } }));
    assert_eq!(environment.edit(colour("red")), [DEPLOY]);
    assert_eq!(environment.state(), "DEPLOYED");
}

#[test]
fn variables_that_a_killed_run_saved_are_deployed_by_the_next_up() {
    let site = Site::new();
    let mut environment = site.create("Environment", json!({ "redeployOnChange": true }));
    site.create("Container", json!({ "environmentId": environment.resource.id() }));
    environment.edit(colour("red"));
    environment.run_in_console("/deploy", "DEPLOYED");

    let saved = environment.resource.state.clone();
    site.sandbox.refusing_after_one_write(|| environment.fails(colour("blue"), &["400"]));
    environment.resource.state = saved;
    assert_eq!(environment.edit(colour("blue")), [DEPLOY]);
}

#[test]
fn what_holds_services_is_deleted_only_when_forced() {
    let site = Site::new();
    for doomed in ["Project", "Environment"] {
        let project = site.create("Project", json!({}));
        let environment = site.create("Environment", json!({ "projectId": project.resource.id() }));
        let place = json!({ "environmentId": environment.resource.id(), "name": "web" });
        let mut web = site.create("Container", place);
        let mut doomed = if doomed == "Project" { project } else { environment };

        doomed.resource.destroy().unwrap_err().mentions(&["`web`", "forceDestroy: true"]);
        web.assert_settled();
        doomed.edit(json!({ "forceDestroy": true }));
        doomed.resource.destroy().unwrap();
        assert_eq!(web.resource.refresh(), Ok(None));
    }
}

#[test]
fn moving_an_environment_or_a_project_is_refused_unless_forced() {
    let site = Site::new();
    let project = site.create("Project", json!({}));
    project.refuses(json!({ "organizationId": site.project }), &["forceDestroy: true"]);

    let mut environment = site.create("Environment", json!({}));
    let old_id = environment.resource.id();
    environment.refuses(json!({ "clusterId": site.project }), &["clusterId", "forceDestroy: true"]);
    environment.edit(json!({ "projectId": project.resource.id(), "forceDestroy": true }));
    assert_eq!(environment.live()["project"]["id"], project.resource.id());
    let old = site.sandbox.vendor("qovery", "GET", &format!("/environment/{old_id}"), Json::Null);
    assert_eq!(old.status, 404);
}

#[test]
fn a_preview_environment_can_be_imported_and_renamed_but_not_made() {
    let site = Site::new();
    site.declare("Environment", json!({})).refuses(json!({ "mode": "PREVIEW" }), &["`mode`"]);
    let environment = site.create("Environment", json!({}));
    environment.refuses(json!({ "mode": "PREVIEW" }), &["`mode`"]);

    site.overwrite(&environment.resource.id(), json!({ "mode": "PREVIEW" }));
    let mut imported = environment.imported();
    imported.edit(json!({ "name": "renamed" }));
    let live = imported.live();
    assert_eq!([&live["name"], &live["mode"]], ["renamed", "PREVIEW"]);
}

#[test]
fn each_way_of_saying_missing_means_gone_but_a_weak_token_does_not() {
    for missing in ["notFound", "forbidden", "badRequest"] {
        let site = Site::new().with_options(json!({ "missing": missing }));
        for kind in ["Project", "Environment", "Application", "TerraformService"] {
            let mut program = site.create(kind, json!({}));
            site.set_options(json!({ "weakToken": "objects" }));
            program.resource.refresh().unwrap_err().mentions(&["403"]);
            site.set_options(json!({ "weakToken": "off" }));

            program.resource.clone().destroy().unwrap();
            program.resource.clone().destroy().unwrap();
            assert_eq!(program.resource.refresh(), Ok(None), "{kind} with {missing}");
        }
    }
}

#[test]
fn a_whole_account_is_listed_and_a_name_is_looked_up() {
    let site = Site::new();
    let environment = site.create("Environment", json!({})).resource.id();
    let here = site.create("Job", json!({ "name": "backup" })).resource.id();
    let there = site.create("Job", json!({ "name": "backup", "environmentId": environment }));
    assert_eq!(site.plugin.list("qovery:Job", json!({})).unwrap().len(), 2);
    assert_eq!(
        site.plugin.list("qovery:Job", json!({ "environmentId": site.environment })),
        Ok(vec![here])
    );

    let found = site
        .plugin
        .invoke("qovery:getJob", json!({ "name": "backup", "environmentId": environment }));
    assert_eq!(found.unwrap()["id"], there.resource.id());
}

#[test]
fn a_redeploy_that_keeps_failing_says_how_to_reach_the_service() {
    let site = Site::new();
    let mut environment = site.create("Environment", json!({ "redeployOnChange": true }));
    site.create("Container", json!({ "environmentId": environment.resource.id(), "name": "web" }));
    environment.run_in_console("/deploy", "DEPLOYED");

    site.set_options(json!({ "outcomes": { "web": "DEPLOYMENT_ERROR" } }));
    environment.fails(colour("red"), &["`redeployOnChange: false`", "pulumi up --target"]);
    environment.inputs["redeployOnChange"] = false.into();
    assert_eq!(environment.edit(colour("red")), [""; 0]);
}

#[test]
fn a_replacement_that_meets_a_foreign_service_warns_and_says_the_way_out() {
    let site = Site::new();
    let mut environment = site.create("Environment", json!({ "name": "live" }));
    site.create("Container", json!({ "environmentId": environment.resource.id(), "name": "web" }));
    let cluster = json!({ "name": "other", "cloud_provider": "AWS", "region": "eu-west-3" });
    let clusters = format!("/organization/{}/cluster", site.organization);
    let cluster = site.console("POST", &clusters, cluster)["id"].take();
    let moved = json!({ "clusterId": cluster, "forceDestroy": true });

    environment.fails(moved.clone(), &["`web`", "undo the edit that replaces it"]);
    assert!(site.plugin.warnings()[0].contains("`forceDestroy` is not saved yet"));
    environment.edit(json!({ "forceDestroy": true }));
    environment.edit(moved);
    assert_eq!(environment.live()["cluster_id"], cluster);
}

#[test]
fn dropping_an_inherited_variable_warns_in_preview() {
    for kind in ["Project", "Environment"] {
        let site = Site::new();
        let mut owner = site.create(kind, colour("red"));
        owner.edit(colour("blue"));
        assert_eq!(site.plugin.warnings(), [""; 0]);
        owner.resource.preview(&site.inputs(kind, json!({}))).unwrap();
        let warning = site.plugin.warnings().remove(0);
        assert!(warning.contains("`COLOUR`") && warning.contains("--refresh"), "{warning}");
    }
}

//! Pinned commits, deploying only what has changed, and the cause of a failure.

use harness::values::merged;
use harness::{Resource, Step, eventually, secret};
use serde_json::{Value as Json, json};

use super::{Program, Site};

const FIRST: &str = "0123456789abcdef0123456789abcdef01234567";
const GOOD: &str = "aaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaa";
const BAD: &str = "bbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbb";

impl Site {
    fn push(&self, commit: &str) {
        self.sandbox.control("POST", "/platforms/qovery/commits", json!({ "commit": commit }));
    }

    fn release(&self, patch: Json) -> Json {
        merged(&json!({ "environmentId": self.environment, "desiredState": "RUNNING" }), &patch)
    }

    fn deployment(&self) -> Resource {
        self.plugin.resource("qovery:Deployment", "release")
    }

    /// The bodies of the requests since `mark` that deploy chosen services.
    fn deploys_since(&self, mark: usize) -> Vec<Json> {
        let requests = self.sandbox.requests_since(mark).into_iter();
        requests.filter(|it| it.path.ends_with("/service/deploy")).map(|it| it.body).collect()
    }

    fn reaches(&self, state: &str) {
        let path = format!("/environment/{}/status", self.environment);
        eventually(state, || (self.get(&path)["state"] == state).then_some(()));
    }
}

fn pinned(services: &[&Program], commit: &str) -> Json {
    let pins = services.iter().map(|it| json!({ "serviceId": it.resource.id(), "commit": commit }));
    json!({ "versions": pins.collect::<Json>() })
}

#[test]
fn every_kind_of_service_runs_its_pin_and_the_others_their_newest() {
    let site = Site::new();
    let git = json!({ "gitRepository": { "url": "https://github.com/example/shop.git" } });
    let api = site.create("Application", json!({ "name": "api", "autoDeploy": false }));
    let job =
        site.create("Job", json!({ "name": "job", "source": { "image": null, "docker": git } }));
    let chart = site.create("Helm", json!({ "name": "chart" }));
    let infra = site.create("TerraformService", json!({ "name": "infra" }));
    site.create("Application", json!({ "name": "free" }));
    let web = site.create("Container", json!({ "name": "web" }));
    site.push(GOOD);
    site.push(BAD);

    let inputs = site.release(pinned(&[&api, &job, &chart, &infra], &GOOD[..7]));
    let mut release = site.deployment().created(inputs.clone());
    let expected =
        json!({ "api": GOOD, "job": GOOD, "chart": GOOD, "infra": GOOD, "free": BAD, "web": "1" });
    assert_eq!(release.outputs()["deployedVersions"], expected);
    let warnings = site.plugin.warnings().join("\n");
    assert!(warnings.contains("`job` is pinned") && !warnings.contains("`api`"), "{warnings}");
    release.assert_settled(&inputs);

    let mark = site.sandbox.mark();
    let wrong = site.release(pinned(&[&web], GOOD));
    release.up(&wrong).unwrap_err().mentions(&["`web`, which does not come from Git"]);
    assert_eq!(site.sandbox.writes_since(mark), [""; 0]);
}

#[test]
fn a_push_over_a_pin_is_drift() {
    let site = Site::new();
    let api = site.create("Application", json!({ "name": "api" }));
    let inputs = site.release(pinned(&[&api], FIRST));
    let mut release = site.deployment().created(inputs.clone());
    site.push(GOOD);
    eventually("the push", || {
        (api.live()["git_repository"]["deployed_commit_id"] == GOOD).then_some(())
    });
    assert!(release.refresh().unwrap().unwrap().changes());
    assert_eq!(release.up(&inputs), Ok(Step::Update));
    assert_eq!(release.outputs()["deployedVersions"]["api"], FIRST);
}

#[test]
fn only_what_is_out_of_date_is_deployed_and_at_the_commit_that_it_runs() {
    let site = Site::new();
    let api = site.create("Application", json!({ "name": "api", "autoDeploy": false }));
    let mut web = site.create("Container", json!({ "name": "web" }));
    site.create("Job", json!({ "name": "migrate" }));
    site.create("Container", json!({ "name": "idle", "isSkipped": true }));
    let at = |version: &str| site.release(json!({ "onlyChanged": true, "version": version }));
    let mut release = site.deployment().created(at("1"));

    site.push(GOOD);
    web.edit(json!({ "tag": "2" }));
    release.refresh().unwrap();
    assert_eq!(release.outputs()["deployedVersions"]["web"], "1", "the new tag is only saved");
    let mark = site.sandbox.mark();
    release.up(&at("2")).unwrap();
    let container = json!({ "id": web.resource.id(), "image_tag": "2" });
    assert_eq!(site.deploys_since(mark), [json!({ "containers": [container] })]);

    api.edit_in_console(json!({ "cpu": 100 }));
    release.refresh().unwrap();
    assert!(site.plugin.wait_for_warning("not live: `api`.").contains("The next `pulumi up`"));
    let mark = site.sandbox.mark();
    assert_eq!(release.up(&at("2")), Ok(Step::Update));
    let application = json!({ "application_id": api.resource.id(), "git_commit_id": FIRST });
    assert_eq!(site.deploys_since(mark), [json!({ "applications": [application] })]);

    let mark = site.sandbox.mark();
    release.up(&at("3")).unwrap();
    assert_eq!(site.sandbox.writes_since(mark), [""; 0]);
    release.assert_settled(&at("3"));
}

#[test]
fn a_change_that_no_deployment_ships_is_never_silent() {
    let site = Site::new();
    let rotated = |value: &str| json!({ "secrets": [{ "key": "KEY", "value": value }] });
    let mut environment = site.create("Environment", rotated("first-secret"));
    let within = json!({ "environmentId": environment.resource.id() });
    let mut web = site.create("Container", merged(&within, &json!({ "name": "web" })));
    let inputs = site.release(within);
    let mut release = site.deployment().created(inputs.clone());
    let count = |text: &str| site.plugin.warnings().iter().filter(|it| it.contains(text)).count();

    environment.edit(rotated("second-secret"));
    assert_eq!(release.up(&inputs), Ok(Step::Same));
    assert_eq!(count("`web`. This run does not deploy"), 1);

    site.plugin.configure(&json!({}));
    assert_eq!(release.up(&inputs), Ok(Step::Same));
    web.edit(json!({ "tag": "2" }));
    assert_eq!(count("`web`. This run does not deploy"), 2, "in the other order too");

    release.refresh().unwrap();
    assert_eq!((count("set `onlyChanged: true`"), release.up(&inputs)), (1, Ok(Step::Same)));
}

#[test]
fn a_failure_quotes_its_log_and_what_ran_before_still_counts() {
    let site = Site::new().with_options(json!({ "showsCommitEarly": true }));
    let secrets = json!([{ "key": "KEY", "value": secret("hush-database") }]);
    let api = site.create("Application", json!({ "name": "api", "secrets": secrets }));
    site.create("Container", json!({ "name": "web" }));
    let mut release = site.deployment().created(site.release(pinned(&[&api], GOOD)));
    let bad = site.release(pinned(&[&api], BAD));

    let mut lines: Vec<_> = (1..=40).map(|number| format!("line {number}.")).collect();
    lines.push("\u{1b}[31mcannot sign in with hush-\u{1b}[0mdatabase".into());
    for (state, last, step) in [
        ("BUILD_ERROR", "exit 1", "build"),
        ("DEPLOYMENT_ERROR", "exit 1", "deploy"),
        ("DEPLOYMENT_ERROR", "Readiness probe failed", "probe"),
    ] {
        let log = [&lines[..], &[last.to_owned()]].concat();
        site.set_options(json!({ "outcomes": { BAD: state }, "logs": { "api": log } }));
        let failure = release.up(&bad).unwrap_err();
        let link = format!("/service/{}/deployments/logs/", api.resource.id());
        let at_step = format!("`api` failed at the {step} step");
        failure.mentions(&[&at_step, "line 40.", "sign in with [secret]", "Qovery's hint", &link]);
        assert!(!failure.message.contains("line 1.") && !failure.message.contains("on web"));
    }
    assert_eq!(release.outputs()["deployedVersions"]["api"], GOOD);

    site.sandbox.fault(json!({ "path": "/logs$", "effect": "failBefore", "status": 403 }));
    release.up(&bad).unwrap_err().mentions(&["`api` is DEPLOYMENT_ERROR", "could not be read"]);
    release.up(&site.release(pinned(&[&api], GOOD))).unwrap();
    assert_eq!(release.outputs()["status"], "DEPLOYED");
}

#[test]
fn a_clusters_failure_quotes_its_log_too() {
    let site = Site::new();
    let logs = json!({ "edge": ["the quota of addresses is used up"] });
    site.set_options(json!({ "outcomes": { "edge": "DEPLOYMENT_ERROR" }, "logs": logs }));
    let organization = json!({ "organizationId": site.organization });
    let role =
        merged(&organization, &json!({ "roleArn": "arn:aws:iam::123456789012:role/qovery" }));
    let credentials = site.plugin.resource("qovery:AwsCredentials", "aws").created(role);
    let cluster = json!({
        "name": "edge", "credentialsId": credentials.id(), "cloudProvider": "AWS",
        "region": "eu-west-3", "instanceType": "T3A_MEDIUM",
    });
    let failure =
        site.plugin.resource("qovery:Cluster", "edge").up(&merged(&organization, &cluster));
    failure.unwrap_err().mentions(&["the step CreateError", "quota of addresses", "/cluster-logs"]);
}

#[test]
fn a_rollback_can_cancel_the_run_in_its_way() {
    let site = Site::new().with_options(json!({ "outcomes": { BAD: "DEPLOYING" } }));
    let api = site.create("Application", json!({ "name": "api" }));
    let mut release = site.deployment().created(site.release(pinned(&[&api], FIRST)));
    site.push(BAD);
    site.reaches("DEPLOYING");
    site.console("POST", &format!("/environment/{}/deploy", site.environment), Json::Null);

    let rollback = site.release(pinned(&[&api], GOOD));
    release.timeout = 2.0;
    release.up(&rollback).unwrap_err().mentions(&["DEPLOYING api (1 of 1", "whenBusy: CANCEL"]);
    release.timeout = 0.0;
    release.up(&merged(&rollback, &json!({ "whenBusy": "CANCEL" }))).unwrap();
    assert_eq!(release.outputs()["deployedVersions"]["api"], GOOD);
    site.plugin.wait_for_warning("A queued run has been cancelled");
}

#[test]
fn a_stop_by_the_schedule_is_no_drift_and_any_other_is() {
    let site = Site::new();
    site.create("Container", json!({}));
    let inputs = site.release(json!({}));
    let mut release = site.deployment().created(inputs.clone());
    let mut rule = site.plugin.resource("qovery:EnvironmentRule", "nights");
    let never_on =
        json!({ "environmentId": site.environment, "startTime": "08:00", "stopTime": "08:00" });
    rule.up(&merged(&never_on, &json!({ "autoStop": true }))).unwrap();
    site.console("POST", &format!("/environment/{}/stop", site.environment), Json::Null);
    site.reaches("STOPPED");
    release.assert_settled(&inputs);

    rule.destroy().unwrap();
    assert!(release.refresh().unwrap().unwrap().changes());
}

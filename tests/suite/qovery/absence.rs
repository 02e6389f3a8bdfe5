//! "Gone" is Qovery's own word, and an answer that is not Qovery's proves nothing.

use harness::{Resource, Stub};
use serde_json::{Value as Json, json};

use super::account::{Account, database_inputs};

/// An environment, and one resource of each kind that lives in it.
fn family(account: &Account) -> Vec<Resource> {
    let place = json!({ "projectId": account.project("shop"), "clusterId": account.cluster() });
    let environment = account.create("Environment", &place);
    let id = environment.id();
    let application = json!({
        "environmentId": id, "gitRepository": { "url": "https://github.com/example/shop.git" },
        "healthchecks": {},
    });
    let deployment = json!({ "environmentId": id, "desiredState": "STOPPED", "onDelete": "STOP" });
    vec![
        environment,
        account.create("Database", &database_inputs(&id, json!({}))),
        account.create("Application", &application),
        account.create("DeploymentStage", &json!({ "environmentId": id })),
        account.create("Deployment", &deployment),
    ]
}

#[test]
fn what_went_with_an_ancestor_is_gone_however_qovery_says_so() {
    for (missing, ancestor) in [
        ("forbidden", "environment"),
        ("forbidden", "project"),
        ("notFound", "project"),
        ("badRequest", "environment"),
    ] {
        let account = Account::new();
        account.sandbox.instant();
        let family = family(&account);
        let ids =
            json!({ "environment": family[0].id(), "project": family[0].outputs()["projectId"] });
        account.console(
            "DELETE",
            &format!("/{ancestor}/{}", ids[ancestor].as_str().unwrap()),
            Json::Null,
        );
        account.set(json!({ "missing": missing }));
        for mut resource in family {
            resource.clone().destroy().unwrap();
            assert_eq!(resource.refresh(), Ok(None), "{missing}: {}", resource.urn);
        }
    }
}

#[test]
fn a_token_of_another_organization_drops_nothing() {
    let account = Account::new();
    let family = family(&account);
    let elsewhere = Stub::start(|_, _, path| match path {
        "/organization" => json!({ "status": 200, "body": { "results": [{ "id": "other" }] } }),
        "/organization/other/project" => json!({ "status": 200, "body": { "results": [] } }),
        _ => json!({ "status": 403, "body": { "status": 403, "detail": "Access is denied" } }),
    });
    account.plugin.configure(&json!({ "qovery": { "apiUrl": elsewhere.origin } }));
    for mut resource in family {
        resource.refresh().unwrap_err().mentions(&["403"]);
        resource.destroy().unwrap_err().mentions(&["403"]);
    }
}

#[test]
fn an_answer_that_is_not_qoverys_is_never_gone() {
    let account = Account::new();
    let mut resources = family(&account);
    resources.push(account.create("Cluster", &account.cluster_inputs(json!({ "state": "READY" }))));
    resources.push(account.create("LabelsGroup", &account.own(json!({ "labels": [] }))));
    let answers = [
        json!({ "status": 404 }),
        json!({ "status": 404, "body": { "message": "no Route matched" } }),
        json!({ "status": 404, "body": { "status": 404, "detail": "Not Found" } }),
        json!({ "status": 200, "body": {} }),
        json!({ "status": 200, "body": [] }),
    ];
    let gateways = answers.map(|answer| Stub::start(move |_, _, _| answer.clone()));
    let wrong_path = format!("{}/v1", account.sandbox.var("QOVERY_API_URL"));
    for url in gateways.iter().map(|it| &it.origin).chain([&wrong_path]) {
        account.plugin.configure(&json!({ "qovery": { "apiUrl": url } }));
        for resource in &mut resources {
            assert!(resource.refresh().is_err(), "{url}: {}", resource.urn);
            assert!(resource.destroy().is_err(), "{url}: {}", resource.urn);
        }
    }
}

#[test]
fn a_404_for_an_object_that_is_still_listed_is_an_error() {
    let account = Account::new();
    let mut labels = account.create("LabelsGroup", &account.own(json!({ "labels": [] })));
    account
        .sandbox
        .fault(json!({ "path": labels.id(), "effect": "failBefore", "status": 404, "times": 0 }));
    labels.refresh().unwrap_err().mentions(&["404"]);
    labels.destroy().unwrap_err().mentions(&["404"]);
}

#[test]
fn a_delete_that_leaves_the_object_fails() {
    let account = Account::new();
    let mut labels = account.create("LabelsGroup", &account.own(json!({ "labels": [] })));
    let object = account.list("{org}/labelsGroups").remove(0);
    let proxy = Stub::start(move |_, _, _| json!({ "status": 200, "body": object }));
    account.plugin.configure(&json!({ "qovery": { "apiUrl": proxy.origin } }));
    labels.destroy().unwrap_err().mentions(&["still there"]);
}

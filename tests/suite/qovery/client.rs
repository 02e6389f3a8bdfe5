//! What every Qovery resource inherits: signing in, "gone", creating once, and the rate limit.

use std::thread::scope;

use harness::Plugin;
use serde_json::{Value as Json, json};

use super::account::{Account, database_inputs};

fn group(account: &Account, name: &str) -> Json {
    account.own(json!({ "name": name, "labels": [] }))
}

#[test]
fn a_token_is_sent_as_its_kind_asks_however_it_was_pasted() {
    let account = Account::new();
    let token = account.sandbox.var("QOVERY_API_TOKEN");
    let cases = [
        (format!("\u{feff}{token}\r\n"), format!("Token {token}")),
        ("eyJhbGciOi.eyJzdWIi.c2ln".to_owned(), "Bearer eyJhbGciOi.eyJzdWIi.c2ln".to_owned()),
    ];
    for (typed, header) in cases {
        account.plugin.configure(&json!({ "qovery": { "token": typed } }));
        let mark = account.sandbox.mark();
        let _ = account.plugin.list("qovery:Organization", json!({}));
        assert_eq!(account.sandbox.requests_since(mark)[0].headers["authorization"], header);
    }
}

#[test]
fn an_unusable_address_names_its_setting() {
    let account = Account::new();
    account.plugin.configure(&json!({ "qovery": { "apiUrl": "ftp://127.0.0.1" } }));
    let failure = account.plugin.list("qovery:Organization", json!({})).unwrap_err();
    failure.mentions(&["flotilla:qovery.apiUrl", "https://"]);
}

#[test]
fn each_way_of_saying_missing_means_gone() {
    let account = Account::new();
    let environment = account.environment("shop");
    for missing in ["notFound", "forbidden", "badRequest"] {
        account.set(json!({ "missing": missing }));
        let argocd = json!({
            "clusterId": account.cluster(), "argocdUrl": "https://argocd.example.com",
            "argocdToken": "argocd-token",
        });
        let resources = [
            account.create("LabelsGroup", &group(&account, "team")),
            account.create("Database", &database_inputs(&environment, json!({}))),
            account.create("DeploymentStage", &json!({ "environmentId": environment })),
            account.create("Cluster", &account.cluster_inputs(json!({ "state": "READY" }))),
            account.create("ArgocdCredentials", &argocd),
        ];
        for mut resource in resources {
            resource.clone().destroy().unwrap();
            resource.clone().destroy().unwrap();
            assert_eq!(resource.refresh().unwrap(), None, "{missing}: {}", resource.urn);
        }
    }
}

#[test]
fn a_403_for_a_weak_token_drops_nothing() {
    let account = Account::new();
    let environment = account.environment("shop");
    let mut resources = [
        account.create("LabelsGroup", &group(&account, "team")),
        account.create("Database", &database_inputs(&environment, json!({}))),
        account.create(
            "Deployment",
            &json!({
                "environmentId": environment, "desiredState": "STOPPED", "onDelete": "STOP",
            }),
        ),
        account.create("Cluster", &account.cluster_inputs(json!({ "state": "READY" }))),
    ];
    for weakness in ["objects", "everything"] {
        account.set(json!({ "weakToken": weakness }));
        for resource in &mut resources {
            resource.refresh().unwrap_err().mentions(&["403", "flotilla:qovery.token"]);
            resource.destroy().unwrap_err().mentions(&["403"]);
        }
    }
}

#[test]
fn a_refusal_to_delete_that_says_exist_is_not_gone() {
    let account = Account::new();
    let mut labels = account.create("LabelsGroup", &group(&account, "team"));
    let message = "Services that use it still exist";
    account.sandbox.fault(json!({
        "method": "DELETE", "effect": "failBefore", "status": 400, "message": message,
    }));
    labels.destroy().unwrap_err().mentions(&[message]);
}

#[test]
fn the_older_form_of_an_error_is_quoted_too() {
    let account = Account::new();
    account.set(json!({ "errorTextInMessage": true }));
    let inputs = database_inputs(&account.environment("shop"), json!({ "version": "9" }));
    let failure = account.resource("Database").up(&inputs).unwrap_err();
    failure.mentions(&["database: POSTGRESQL 9 is not on offer"]);
}

#[test]
fn a_lost_answer_neither_duplicates_nor_adopts_a_namesake() {
    let account = Account::new();
    let mut ids = vec![account.create("LabelsGroup", &group(&account, "team")).id()];
    for effect in ["dropBefore", "dropAfter"] {
        account.sandbox.fault(json!({ "method": "POST", "effect": effect }));
        let id = account.create("LabelsGroup", &group(&account, "team")).id();
        assert!(!ids.contains(&id), "{effect} adopted an older group");
        ids.push(id);
        assert_eq!(account.list("{org}/labelsGroups").len(), ids.len());
    }
}

#[test]
fn a_lost_conflict_does_not_adopt_what_was_there() {
    let account = Account::new();
    let inputs = database_inputs(&account.environment("shop"), json!({}));
    account.create("Database", &inputs);
    account.sandbox.fault(json!({ "method": "POST", "effect": "dropAfter" }));
    let failure = account.resource("Database").up(&inputs).unwrap_err();
    failure.mentions(&["409", "pulumi import"]);
    assert!(failure.partial.is_none());
}

#[test]
fn creates_beside_many_objects_share_a_list() {
    let account = Account::new();
    for number in 0..300 {
        let body = json!({ "name": format!("old-{number}"), "labels": [] });
        account.console("POST", "{org}/labelsGroups", body);
    }
    let mark = account.sandbox.mark();
    for number in 0..10 {
        account.create("LabelsGroup", &group(&account, &format!("new-{number}")));
    }
    assert_eq!(account.calls(mark, "GET /labelsGroups").len(), 1);
}

#[test]
fn resources_that_wait_on_one_environment_share_one_poll() {
    const WAITERS: usize = 8;
    let account = Account::new();
    let environment = account.environment("shop");
    let inputs = |number| database_inputs(&environment, json!({ "name": format!("db-{number}") }));
    let databases: Vec<_> = (0..WAITERS).map(|n| account.create("Database", &inputs(n))).collect();
    account.sandbox.hold();
    let start = account.sandbox.mark();
    scope(|threads| {
        for mut database in databases {
            threads.spawn(move || database.destroy().unwrap());
        }
        let deletes = || account.calls(start, "DELETE ").len();
        harness::eventually("every DELETE", || (deletes() == WAITERS).then_some(()));
        // Each waiter is past its quick first polls, and then polls about once a second.
        std::thread::sleep(std::time::Duration::from_secs(2));
        let (mark, began) = (account.sandbox.mark(), std::time::Instant::now());
        std::thread::sleep(std::time::Duration::from_secs(2));
        let polls = account.sandbox.requests_since(mark).len();
        let one_waiters_share = began.elapsed().as_secs() as usize + 3;
        account.sandbox.resume();
        assert!(polls <= one_waiters_share, "{polls} requests for {WAITERS} waiters");
    });
    assert_eq!(account.list(&format!("/environment/{environment}/database")), [] as [Json; 0]);
}

#[test]
fn a_429_is_sat_out_until_its_reset_header() {
    let account = Account::new();
    let mut labels = account.create("LabelsGroup", &group(&account, "team"));
    account.set(json!({ "rateLimit": { "requests": 2, "seconds": 3 } }));
    let mark = account.sandbox.mark();
    let is_refused = |request: &harness::Exchange| request.status == Some(429);
    while !account.sandbox.requests_since(mark).iter().any(is_refused) {
        labels.refresh().unwrap().unwrap();
    }
    let requests = account.sandbox.requests_since(mark);
    assert!(!requests.iter().any(|request| request.answer_headers.contains_key("retry-after")));
    assert_eq!(requests.iter().filter(|request| is_refused(request)).count(), 1);
    account.plugin.wait_for_status("rate limit is used up");
}

#[test]
fn an_object_is_found_without_its_parent() {
    let account = Account::new();
    let labels = account.create("LabelsGroup", &group(&account, "team"));
    let database = database_inputs(&account.environment("shop"), json!({}));
    let database = account.create("Database", &database);
    account.console("POST", "/organization", json!({ "name": "Another", "plan": "FREE" }));

    let plugin = Plugin::start(&account.sandbox);
    let by_id = plugin.invoke("qovery:getLabelsGroup", json!({ "id": labels.id() })).unwrap();
    assert_eq!(by_id["organizationId"], *account.organization);
    let by_name = plugin.invoke("qovery:getDatabase", json!({ "name": "orders" })).unwrap();
    assert_eq!(by_name["id"], *database.id());
}

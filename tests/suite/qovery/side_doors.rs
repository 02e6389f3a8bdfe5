//! Ways in which the real CLI could be led to destroy or reveal what nobody gave up.

use harness::Stack;
use serde_json::{Value as Json, json};

use super::account::{Account, database_inputs};

fn declared(kind: &str, properties: Json, options: Json) -> Json {
    json!({ "type": format!("flotilla:qovery:{kind}"), "properties": properties, "options": options })
}

fn application(environment: &str) -> Json {
    json!({
        "environmentId": environment, "name": "api", "healthchecks": {},
        "gitRepository": { "url": "https://github.com/example/shop.git" },
    })
}

#[test]
fn replacing_an_environment_takes_only_a_database_that_has_agreed() {
    let account = Account::new();
    let project = account.project("shop");
    let program = |cluster: &str, has_agreed: bool| {
        let place = json!({ "projectId": project, "clusterId": cluster, "forceDestroy": true });
        let database = database_inputs("${shop.id}", json!({ "forceDestroy": has_agreed }));
        json!({ "resources": {
            "shop": declared("Environment", place, json!({})),
            "orders": declared("Database", database, json!({ "protect": !has_agreed })),
        } })
    };
    let (first, second) = (account.cluster(), account.cluster());
    let stack = Stack::new(&account.sandbox, program(&first, false));
    stack.up().succeeds();
    let (mark, urn) = (account.sandbox.mark(), stack.resources()["shop"]["urn"].clone());
    stack.set_program(program(&second, false));
    stack
        .pulumi(&["up", "--yes", "--skip-preview", "--target", urn.as_str().unwrap()])
        .fails_with(&["orders"]);
    stack.up().fails_with(&["orders"]);
    assert_eq!(account.sandbox.writes_since(mark), [""; 0]);

    for cluster in [&first, &second] {
        stack.set_program(program(cluster, true));
        stack.up().succeeds();
    }
    let environments = account.list(&format!("/project/{project}/environment"));
    let [moved] = &environments[..] else { panic!("{environments:?}") };
    assert_eq!(moved["cluster_id"], second);
    assert_eq!(
        account.list(&format!("/environment/{}/database", moved["id"].as_str().unwrap())).len(),
        1
    );
}

#[test]
fn the_import_option_with_an_update_deletes_nothing_then_or_later() {
    let account = Account::new();
    let environment = account.environment("shop");
    let mut with_secret = application(&environment);
    with_secret["secrets"] = json!([{ "key": "LICENCE", "value": "licence-key" }]);
    let token = account.own(json!({ "name": "git", "type": "GITHUB", "token": "git-token" }));
    let cluster = account.cluster_inputs(json!({ "name": "main", "state": "READY" }));
    let in_organization =
        |kind, inputs| format!("{},{}", account.organization, account.create(kind, inputs).id());
    let imports = [
        ("GitToken", in_organization("GitToken", &token), token.clone()),
        ("Cluster", in_organization("Cluster", &cluster), cluster.clone()),
        (
            "Application",
            account.create("Application", &with_secret).id(),
            application(&environment),
        ),
    ];
    let resources = imports.map(|(kind, id, mut inputs)| {
        inputs["description"] = "Imported".into();
        (kind.to_lowercase(), declared(kind, inputs, json!({ "import": id })))
    });
    let ids = || Vec::from_iter(account.sandbox.objects().into_iter().map(|object| object.id));
    let before = ids();
    let stack = Stack::new(&account.sandbox, json!({ "resources": Json::from_iter(resources) }));
    for _ in 0..3 {
        stack.up().succeeds();
        assert_eq!(ids(), before);
    }
    assert_eq!(account.list("{org}/gitToken")[0]["description"], "Imported");
}

#[test]
fn refreshing_one_service_keeps_its_environments_secret_name_secret() {
    let account = Account::new();
    let place = json!({
        "projectId": account.project("shop"), "clusterId": account.cluster(),
        "name": { "fn::secret": "unannounced-product" },
    });
    let resources = json!({
        "shop": declared("Environment", place, json!({})),
        "api": declared("Application", application("${shop.id}"), json!({})),
    });
    let stack = Stack::new(&account.sandbox, json!({ "resources": resources }));
    stack.up().succeeds();
    let urn = stack.resources()["api"]["urn"].clone();
    let shown =
        stack.pulumi(&["refresh", "--yes", "--diff", "--target", urn.as_str().unwrap()]).succeeds();
    assert!(!format!("{shown}{}", stack.export()).contains("unannounced-product"));
}

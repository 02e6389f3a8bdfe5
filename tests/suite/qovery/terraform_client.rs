//! What Qovery's own Terraform provider expects of the API, and so of the sandbox.

use serde_json::{Value as Json, json};

use super::account::Account;
use super::deployment::Shop;

fn id(object: &Json) -> &str {
    object["id"].as_str().unwrap()
}

fn with_key(list: Vec<Json>, ending: &str) -> Json {
    let found = list.into_iter().find(|it| it["key"].as_str().unwrap().ends_with(ending));
    found.unwrap_or_else(|| panic!("no key ends in {ending}"))
}

#[test]
fn the_variables_below_an_owner_are_views_of_the_unified_ones() {
    let shop = Shop::new();
    let (account, container) = (&shop.account, shop.container("web"));
    for (list, noun, value) in
        [("environmentVariable", "variable", Some(&json!("two"))), ("secret", "secret", None)]
    {
        let (key, own) = (noun.to_uppercase(), format!("/container/{container}/{list}"));
        let wider = format!("/environment/{}/{list}", shop.environment);
        let target = account.console("POST", &wider, json!({ "key": key, "value": "one" }));
        let link =
            |kind, body| account.console("POST", &format!("{own}/{}/{kind}", id(&target)), body);
        let alias = link("alias", json!({ "key": format!("{key}_ALIAS") }));
        assert_eq!(alias[format!("aliased_{noun}")]["key"], key);
        let path = format!("{own}/{}", id(&link("override", json!({ "value": "one" }))));
        let edited = account.console("PUT", &path, json!({ "key": key, "value": "two" }));
        assert_eq!(
            (edited.get("value"), &edited[format!("overridden_{noun}")]["id"]),
            (value, &target["id"])
        );

        let unified = format!("/variable?scope=CONTAINER&parent_id={container}");
        assert_eq!(with_key(account.list(&unified), "_ALIAS")["id"], alias["id"]);
        account.console("DELETE", &format!("{own}/{}", id(&alias)), Json::Null);
        assert!(account.list(&own).iter().all(|it| it["id"] != alias["id"]));
    }
}

#[test]
fn answers_have_the_fields_that_it_reads() {
    let shop = Shop::new();
    let (account, container) = (&shop.account, shop.container("web"));
    let built_in = |ending: &str| {
        with_key(account.list(&format!("/container/{container}/environmentVariable")), ending)["value"].take()
    };
    let host = built_in(&format!("Z{}_HOST_INTERNAL", container[..8].to_uppercase()));
    assert_eq!(host, format!("app-z{container:.8}"));
    assert_eq!(built_in("_DEFAULT_DATABASE_NAME"), "postgres");

    let create = |kind, body| {
        account.console("POST", &format!("/environment/{}/{kind}", shop.environment), body)
    };
    let registry = account.get(&format!("/container/{container}"))["registry"]["id"].take();
    let job = create(
        "job",
        json!({
            "name": "task", "healthchecks": {}, "schedule": { "on_start": {} },
            "source": { "image": { "registry_id": registry, "image_name": "task", "tag": "1" } },
        }),
    );
    assert_eq!(job["source"]["image"]["registry_id"], registry);
    let managed = create(
        "database",
        json!({
            "name": "managed", "type": "POSTGRESQL", "version": "16", "mode": "MANAGED",
            "instance_type": "db.t4g.small", "cpu": 300, "memory": 256,
        }),
    );
    assert_eq!([&managed["cpu"], &managed["memory"]], [300, 256]);

    let role = account.list("{org}/availableRole")[0]["id"].clone();
    let token = account.console("POST", "{org}/apiToken", json!({ "name": "ci", "role_id": role }));
    assert_eq!(token.get("description"), None);

    let features = account.list("{org}/cluster")[0]["features"].clone();
    let static_ip = features.as_array().unwrap().iter().find(|it| it["id"] == "STATIC_IP").unwrap();
    assert_eq!(static_ip["value_object"]["value"], false);
}

#[test]
fn a_clusters_status_shows_an_action_at_once() {
    let account = Account::new();
    let path = format!("{{org}}/cluster/{}", account.cluster());
    account.sandbox.hold();
    account.console("POST", &format!("{path}/deploy"), Json::Null);
    assert_eq!(account.get(&format!("{path}/status"))["status"], "DEPLOYMENT_QUEUED");
}

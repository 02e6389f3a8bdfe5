//! Databases.

use harness::Step;
use harness::values::{is_secret, merged};
use serde_json::json;

use super::account::{Account, database_inputs};

#[test]
fn a_new_database_is_private_and_tells_how_to_connect() {
    let account = Account::new();
    let environment = account.environment("shop");
    account.create("Database", &database_inputs(&environment, json!({ "name": "other" })));
    let database = account.create("Database", &database_inputs(&environment, json!({})));
    let outputs = database.outputs();
    assert_eq!((&outputs["accessibility"], &outputs["port"]), (&json!("PRIVATE"), &json!(5432)));
    assert_eq!(outputs["internalHost"], format!("z{:.8}-postgresql", database.id()));
    let credentials = account.get(&format!("/database/{}/masterCredentials", database.id()));
    assert_eq!(outputs["password"], credentials["password"]);
    assert!(is_secret(&database.saved().outputs["password"]));
}

#[test]
fn what_the_console_set_survives_an_update() {
    let account = Account::new();
    let inputs = database_inputs(&account.environment("shop"), json!({}));
    let mut database = account.create("Database", &inputs);
    let path = format!("/database/{}", database.id());
    let console = json!({ "description": "Kept", "accessibility": "PUBLIC", "disk_type": "gp3" });
    let body = json!({ "name": "orders", "version": "16", "memory": 256 });
    account.console("PUT", &path, merged(&body, &console));

    let (mark, revision) = (account.sandbox.mark(), database.outputs()["revision"].take());
    database.up(&merged(&inputs, &json!({ "storage": 20 }))).unwrap();
    assert_eq!(account.sandbox.writes_since(mark), [format!("PUT {path}")]);
    let live = account.get(&path);
    assert_eq!(merged(&live, &console), live);
    assert_ne!(database.outputs()["revision"], revision);
}

#[test]
fn growth_or_an_upgrade_in_the_console_is_not_undone_unseen() {
    let account = Account::new();
    let mut inputs = database_inputs(&account.environment("shop"), json!({}));
    let mut database = account.create("Database", &inputs);
    let path = format!("/database/{}", database.id());
    account.console("PUT", &path, json!({ "name": "orders", "version": "17", "storage": 100 }));

    let mark = account.sandbox.mark();
    inputs["description"] = "Orders".into();
    database.up(&inputs).unwrap_err().mentions(&["`storage` cannot shrink", "100"]);
    inputs["storage"] = 100.into();
    database.up(&inputs).unwrap_err().mentions(&["`version`", "17"]);
    inputs["version"] = "15".into();
    database.up(&inputs).unwrap_err().mentions(&["`version`", "17"]);
    assert_eq!(account.sandbox.writes_since(mark), [""; 0]);
    inputs["version"] = "17".into();
    database.up(&inputs).unwrap();
    database.assert_settled(&inputs);
}

#[test]
fn sizes_that_mean_nothing_in_a_mode_give_no_drift() {
    let account = Account::new();
    account.set(json!({ "managedDatabaseForgetsSizes": true }));
    let environment = account.environment("shop");
    let managed =
        json!({ "name": "a", "mode": "MANAGED", "instanceType": "db.t4g.small", "cpu": 500 });
    for patch in [managed, json!({ "name": "b", "instanceType": "db.t4g.small" })] {
        let inputs = database_inputs(&environment, patch);
        account.create("Database", &inputs).assert_settled(&inputs);
    }
}

#[test]
fn changes_that_would_lose_data_fail_in_preview() {
    let account = Account::new();
    let inputs = database_inputs(&account.environment("shop"), json!({ "storage": 20 }));
    let database = account.create("Database", &inputs);
    let preview = |patch| database.preview(&merged(&inputs, &patch));
    preview(json!({ "type": "MYSQL" })).unwrap_err().mentions(&["`type`", "forceDestroy"]);
    preview(json!({ "storage": 10 })).unwrap_err().mentions(&["`storage` cannot shrink", "20"]);
    preview(json!({ "mode": "MANAGED" })).unwrap_err().mentions(&["`instanceType` is required"]);
    let on_purpose = json!({ "type": "MYSQL", "storage": 10, "forceDestroy": true });
    assert_eq!(preview(on_purpose).unwrap().0, Step::Replace);
}

#[test]
fn a_version_never_goes_down() {
    let account = Account::new();
    let inputs = database_inputs(&account.environment("shop"), json!({ "forceDestroy": true }));
    let mut database = account.create("Database", &inputs);
    let at = |version| merged(&inputs, &json!({ "version": version }));
    database.preview(&at("13")).unwrap_err().mentions(&["`version` cannot go down", "16"]);

    let path = format!("/database/{}", database.id());
    account.console("PUT", &path, json!({ "name": "orders", "version": "17", "memory": 256 }));
    database.refresh().unwrap();
    database.preview(&inputs).unwrap_err().mentions(&["`version` cannot go down", "17"]);
    let another = merged(&inputs, &json!({ "type": "REDIS", "version": "7" }));
    assert_eq!(database.preview(&another).unwrap().0, Step::Replace);
}

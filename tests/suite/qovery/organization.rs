//! An organization, its people, and the credentials and registries that it keeps.

use harness::Step;
use harness::values::merged;
use serde_json::{Value as Json, json};

use super::account::Account;

fn role_id(account: &Account, name: &str) -> Json {
    let roles = account.list("{org}/availableRole");
    roles.iter().find(|role| role["name"] == name).unwrap()["id"].clone()
}

#[test]
fn an_organization_is_only_imported_and_only_forgotten() {
    let account = Account::new();
    let mut organization = account.resource("Organization");
    let new = json!({ "name": "Shop", "plan": "TEAM_2025" });
    organization.preview(&new).unwrap_err().mentions(&["pulumi import"]);

    account.console(
        "PUT",
        "{org}",
        json!({ "name": "Shop", "website_url": "https://example.com" }),
    );
    let inputs = organization.import(&account.organization).unwrap();
    organization.preview(&new).unwrap_err().mentions(&["`plan`", "console"]);
    organization.up(&merged(&inputs, &json!({ "description": "Ours" }))).unwrap();
    organization.destroy().unwrap();
    let live = account.get("{org}");
    assert_eq!([&live["description"], &live["website_url"]], ["Ours", "https://example.com"]);
}

#[test]
fn credentials_switch_between_a_key_and_a_role() {
    let account = Account::new();
    let key = account.own(json!({ "accessKeyId": "AKIAEXAMPLE", "secretAccessKey": "key-secret" }));
    let role = account.own(json!({ "roleArn": "arn:aws:iam::123456789012:role/qovery" }));
    let mut credentials = account.create("AwsCredentials", &key);
    for (inputs, kind) in [(&role, "AWS_ROLE"), (&key, "AWS")] {
        assert_eq!(credentials.up(inputs).unwrap(), Step::Update);
        assert_eq!(account.list("{org}/aws/credentials")[0]["object_type"], kind);
    }
    credentials.preview(&merged(&key, &role)).unwrap_err().mentions(&["cannot be set together"]);

    let vsphere =
        merged(&role, &json!({ "vsphereUser": "qovery", "vspherePassword": "vsphere-secret" }));
    let vsphere = account.create("EksAnywhereVsphereCredentials", &vsphere);
    let listed = |token| account.plugin.list(token, account.own(json!({}))).unwrap();
    assert_eq!(listed("qovery:AwsCredentials"), [credentials.id()]);
    assert_eq!(listed("qovery:EksAnywhereVsphereCredentials"), [vsphere.id()]);
}

#[test]
fn an_imported_registry_is_not_saved_without_its_password() {
    let account = Account::new();
    let config = json!({ "username": "shop", "password": "registry-secret" });
    let inputs =
        account.own(json!({ "kind": "DOCKER_HUB", "url": "https://docker.io", "config": config }));
    let id = account.create("ContainerRegistry", &inputs).id();
    account.cluster();
    assert_eq!(account.plugin.list("qovery:ContainerRegistry", json!({})).unwrap(), [id.as_str()]);

    let mut registry = account.resource("ContainerRegistry");
    let imported = registry.import(&format!("{},{id}", account.organization)).unwrap();
    let mark = account.sandbox.mark();
    let failure = registry.up(&merged(&imported, &json!({ "description": "Ours" }))).unwrap_err();
    failure.mentions(&["`config.password` is required"]);
    assert_eq!(account.sandbox.writes_since(mark), [""; 0]);
}

#[test]
fn registries_that_qovery_has_changed_say_what_is_missing() {
    let account = Account::new();
    let url = "https://registry.example.com";
    for (kind, docr, scaleway) in [
        ("ContainerRegistry", "DOCR", "SCALEWAY_CR"),
        ("HelmRepository", "OCI_DOCR", "OCI_SCALEWAY_CR"),
    ] {
        let mut registry = account.resource(kind);
        let inputs = account.own(json!({ "kind": docr, "url": url }));
        registry.preview(&inputs).unwrap_err().mentions(&["no longer supports"]);
        let config = json!({ "region": "fr-par", "scalewayAccessKey": "SCW1", "scalewaySecretKey": "scw-secret" });
        let inputs = merged(&inputs, &json!({ "kind": scaleway, "config": config }));
        registry.up(&inputs).unwrap_err().mentions(&["`config.scalewayProjectId` is required"]);
    }
}

#[test]
fn a_git_token_for_another_service_leaves_the_old_address_behind() {
    let account = Account::new();
    let mut inputs = account.own(json!({ "type": "GITHUB", "token": "git-secret" }));
    let mut token = account.create("GitToken", &inputs);
    let github = token.outputs()["gitApiUrl"].take();
    inputs["type"] = "GITLAB".into();
    token.up(&inputs).unwrap();
    assert_ne!(token.outputs()["gitApiUrl"], github);
}

#[test]
fn an_api_token_whose_answer_was_lost_is_issued_again() {
    let account = Account::new();
    let inputs = account.own(json!({ "roleId": role_id(&account, "Viewer") }));
    account.sandbox.fault(json!({ "method": "POST", "effect": "dropAfter" }));
    let mut token = account.create("ApiToken", &inputs);
    token.assert_settled(&inputs);
    let issued = account.calls(0, "POST /apiToken").pop().unwrap().answer;
    assert_eq!([&token.outputs()["token"], &json!(token.id())], [&issued["token"], &issued["id"]]);
    assert_eq!(account.list("{org}/apiToken").len(), 1);
}

#[test]
fn a_role_fills_in_the_rows_that_the_program_leaves_out() {
    let account = Account::new();
    let (cluster, shop) = (account.cluster(), account.project("shop"));
    account.project("blog");
    let mut inputs = account.own(json!({
        "clusterPermissions": [{ "clusterId": cluster, "permission": "ADMIN" }],
        "projectPermissions": [{ "projectId": shop, "isAdmin": true }],
    }));
    let mut role = account.create("CustomRole", &inputs);
    account.project("wiki");
    role.assert_settled(&inputs);
    let imported = account.resource("CustomRole").import(&role.id()).unwrap();
    assert_eq!(imported["projectPermissions"], inputs["projectPermissions"]);

    inputs = merged(&inputs, &json!({ "clusterPermissions": null }));
    role.up(&inputs).unwrap();
    let live = account.get(&format!("{{org}}/customRole/{}", role.id()));
    assert_eq!(live["cluster_permissions"][0]["permission"], "VIEWER");

    let wrong = json!({ "name": "Admin", "projectPermissions": [{ "projectId": shop }] });
    role.preview(&merged(&inputs, &wrong)).unwrap_err().mentions(&["built-in role", "must list"]);
}

#[test]
fn reverting_a_failed_update_revokes_what_it_granted() {
    let account = Account::new();
    let [shop, blog] = ["shop", "blog"].map(|name| account.project(name));
    let admin_of = |project| json!({ "projectId": project, "isAdmin": true });
    let inputs = account.own(json!({ "projectPermissions": [admin_of(&shop)] }));
    let mut role = account.create("CustomRole", &inputs);

    let wider = json!({ "projectPermissions": [admin_of(&shop), admin_of(&blog)] });
    let outcome = account.sandbox.refusing_after_one_write(|| role.up(&merged(&inputs, &wider)));
    outcome.unwrap_err().mentions(&["reading it back"]);

    role.up(&inputs).unwrap();
    let live = account.resource("CustomRole").import(&role.id()).unwrap();
    assert_eq!(live["projectPermissions"], inputs["projectPermissions"]);
}

#[test]
fn a_role_is_saved_although_a_project_appears_meanwhile() {
    let account = Account::new();
    let rows = json!([{ "projectId": account.project("shop"), "isAdmin": true }]);
    let inputs = account.own(json!({ "projectPermissions": rows }));
    account.sandbox.fault(json!({ "method": "PUT", "effect": "hangBefore" }));
    std::thread::scope(|threads| {
        threads.spawn(|| account.create("CustomRole", &inputs));
        account.sandbox.wait_for_request(0, |request| request.method == "PUT");
        account.project("blog");
        account.sandbox.clear_faults();
    });
    let statuses: Vec<_> = account.calls(0, "PUT ").iter().map(|put| put.status).collect();
    assert_eq!(statuses, [Some(400), Some(200)]);
}

#[test]
fn a_person_keeps_one_id_from_invitation_to_membership() {
    let account = Account::new();
    let with_role = |role| account.own(json!({ "email": "Dev@Example.com", "roleId": role }));
    let mut member = account.create("OrganizationMember", &with_role(role_id(&account, "Viewer")));
    let id = format!("{},dev@example.com", account.organization);

    let unknown = json!("00000000-0000-4000-8000-000000000000");
    member.up(&with_role(unknown)).unwrap_err().mentions(&["does not exist"]);
    assert_eq!(member.outputs()["invitationStatus"], "WITHDRAWN");
    member.up(&with_role(role_id(&account, "Admin"))).unwrap();
    assert_eq!(account.list("{org}/inviteMember")[0]["role_name"], "Admin");

    account.set(json!({ "invitations": "accepted" }));
    assert!(!member.refresh().unwrap().unwrap().changes());
    account.sandbox.set_speed(2.0);
    let inputs = with_role(role_id(&account, "DevOps"));
    member.up(&inputs).unwrap();
    let outputs = member.outputs();
    assert_eq!(
        [&outputs["invitationStatus"], &outputs["roleId"]],
        [&json!("ACCEPTED"), &inputs["roleId"]]
    );
    assert_eq!(member.id(), id);

    account.sandbox.hold();
    let promotion = with_role(role_id(&account, "Admin"));
    member.timeout = 2.0;
    member.up(&promotion).unwrap_err().mentions(&["the old one is still shown"]);
    member.timeout = 0.0;
    let (sandbox, mark) = (&account.sandbox, account.sandbox.mark());
    let has_written = || !sandbox.writes_since(mark).is_empty();
    harness::midway(|| member.up(&inputs), has_written, || sandbox.resume()).0.unwrap();
    sandbox.advance(10.0);
    member.assert_settled(&inputs);
    member.destroy().unwrap();
    assert_eq!(account.list("{org}/member").len(), 1, "only the owner is left");
}

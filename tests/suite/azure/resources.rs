//! What is particular to fleets, members and strategies.

use harness::Step;
use harness::values::{is_secret, peek};

use super::*;

#[test]
fn a_hub_is_added_in_place_but_changing_or_removing_it_replaces() {
    let world = World::new();
    let mut fleet = world.resource("Fleet").created(new_fleet(json!({})));
    let credentials = json!({ "kubernetesFleetManagerId": fleet.id() });
    world
        .plugin
        .invoke("azure:getFleetCredentials", credentials.clone())
        .unwrap_err()
        .mentions(&["no hub"]);

    let with_hub = new_fleet(json!({ "hubProfile": {} }));
    assert_eq!(fleet.up(&with_hub), Ok(Step::Update));
    assert!(!fleet.refresh().unwrap().unwrap().changes());
    let kubeconfig =
        &world.plugin.invoke("azure:getFleetCredentials", credentials).unwrap()["kubeconfig"];
    let host = fleet.outputs()["hubProfile"]["fqdn"].as_str().unwrap().to_owned();
    assert!(is_secret(kubeconfig) && peek(kubeconfig).as_str().unwrap().contains(&host));

    for hub in [json!({ "dnsPrefix": "other" }), Json::Null] {
        let diff = fleet.changes(&new_fleet(json!({ "hubProfile": hub }))).unwrap();
        assert!(diff.replaces() && diff.deletes_first(), "{diff:?}");
    }
}

#[test]
fn a_hub_that_failed_can_be_dropped_from_the_program() {
    let world = World::new();
    let mut fleet = world.resource("Fleet").created(new_fleet(json!({})));
    behave(&world.sandbox, json!({ "failingOperations": { "new": "no quota" } }));
    fleet.up(&new_fleet(json!({ "hubProfile": {} }))).unwrap_err().mentions(&["no quota"]);
    behave(&world.sandbox, json!({ "failingOperations": {} }));
    assert_eq!(fleet.up(&new_fleet(json!({}))), Ok(Step::Update));
    assert_eq!(fleet.outputs()["provisioningState"], "Succeeded");
}

#[test]
fn a_fleet_goes_where_the_provider_or_else_its_resource_group_is() {
    let world = World::new();
    assert_eq!(
        world.resource("Fleet").created(new_fleet(json!({}))).outputs()["location"],
        "westeurope"
    );
    world.plugin.configure(&json!({ "azure": { "location": "UK South" } }));
    let fleet = world.resource("Fleet").created(new_fleet(json!({ "name": "second" })));
    assert_eq!(fleet.outputs()["location"], "uksouth");
    let spelt_out =
        json!({ "name": "second", "location": "UK South", "resourceGroupName": "PLATFORM" });
    assert!(!fleet.changes(&new_fleet(spelt_out)).unwrap().changes());
}

#[test]
fn tags_are_patched_and_those_of_a_policy_are_kept() {
    let world = World::new();
    let mut fleet = world.resource("Fleet").created(new_fleet(json!({ "tags": { "old": "1" } })));
    outside(
        &world.sandbox,
        "PATCH",
        &fleet.id(),
        json!({ "tags": { "old": "1", "policy": "yes" } }),
    );
    assert!(!fleet.refresh().unwrap().unwrap().changes());
    let mark = world.sandbox.mark();
    fleet.up(&new_fleet(json!({ "tags": { "new": "2" } }))).unwrap();
    assert_eq!(writes(&world.sandbox, mark), ["PATCH new"]);
    assert_eq!(live(&world.sandbox, &fleet.id())["tags"], json!({ "new": "2", "policy": "yes" }));
}

#[test]
fn an_identity_keeps_its_principal_until_its_type_is_none() {
    let world = World::new();
    let with = |kind: &str, tag: &str| {
        new_fleet(json!({ "identity": { "type": kind }, "tags": { "t": tag } }))
    };
    let mut fleet = world.resource("Fleet").created(with("SystemAssigned", "1"));
    // A role assignment that uses the principal must not show as replaced by a new tag.
    let principal = |inputs| fleet.preview(&inputs).unwrap().1["identity"]["principalId"].take();
    assert_eq!(principal(with("SystemAssigned", "2")), fleet.outputs()["identity"]["principalId"]);
    assert_eq!(principal(with("None", "1")), harness::unknown());
    // The second answer leaves the identity out.
    for tag in ["1", "2"] {
        fleet.up(&with("None", tag)).unwrap();
        assert!(live(&world.sandbox, &fleet.id())["identity"]["principalId"].is_null());
        assert!(!fleet.refresh().unwrap().unwrap().changes());
    }
}

#[test]
fn a_fleet_that_azure_will_not_delete_says_why() {
    let world = World::new();
    behave(&world.sandbox, json!({ "membersBlockDeletion": true }));
    let mut fleet = world.resource("Fleet");
    fleet.import(&world.fleet).unwrap();
    fleet.destroy().unwrap_err().mentions(&["still has members"]);
}

#[test]
fn a_members_group_and_labels_can_be_dropped_and_azures_own_are_no_drift() {
    let world = World::new();
    let inputs = world.member(json!({ "group": "g", "labels": { "team": "web" } }));
    let mut member = world.resource("FleetMember").created(inputs);
    assert!(!member.refresh().unwrap().unwrap().changes());
    assert_eq!(member.outputs()["labels"], json!({ "team": "web" }));

    member.up(&world.member(json!({}))).unwrap();
    let properties = &live(&world.sandbox, &member.id())["properties"];
    assert!(
        properties["group"].is_null() && properties["labels"]["team"].is_null(),
        "{properties}"
    );
    assert_eq!(properties["labels"].as_object().unwrap().len(), 5);
}

#[test]
fn a_gate_added_in_the_portal_is_drift_but_a_filled_in_default_is_not() {
    let world = World::new();
    let inputs = world.run(json!({ "managedClusterUpdate": null }));
    let mut strategy = world.resource("FleetUpdateStrategy").created(inputs);
    assert!(!strategy.refresh().unwrap().unwrap().changes());

    let mut edited = live(&world.sandbox, &strategy.id());
    edited["properties"]["strategy"]["stages"][1]["beforeGates"] = json!([{ "type": "Approval" }]);
    outside(&world.sandbox, "PUT", &strategy.id(), edited);
    assert_eq!(strategy.refresh().unwrap().unwrap().paths(), ["stages[1].beforeGates"]);
}

#[test]
fn an_imported_member_that_has_failed_is_repaired_by_the_next_up() {
    let world = World::new();
    behave(&world.sandbox, json!({ "failingOperations": { "d": "the agent did not start" } }));
    existing_fleet(&world.sandbox, &world.fleet, &[("d", "d")]);
    let mut member = world.resource("FleetMember");
    let inputs = member.import(&format!("{}/members/d", world.fleet)).unwrap();
    behave(&world.sandbox, json!({ "failingOperations": {} }));
    assert_eq!(member.up(&inputs), Ok(Step::Update));
    assert_eq!(member.outputs()["provisioningState"], "Succeeded");
    assert_eq!(writes(&world.sandbox, 0), ["PUT d"]);
}

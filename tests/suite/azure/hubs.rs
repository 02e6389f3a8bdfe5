//! What a hub needs, what it does to the members, and its kubeconfig.

use harness::{Step, reveal};

use super::*;

#[test]
fn the_members_join_a_new_hub_even_if_the_first_attempt_fails() {
    let world = World::new();
    let mut fleet = world.resource("Fleet");
    let inputs = merged(&fleet.import(&world.fleet).unwrap(), &json!({ "hubProfile": {} }));
    let refusal =
        json!({ "method": "PUT", "path": "/members/b$", "effect": "failBefore", "status": 400 });
    world.sandbox.fault(refusal);
    fleet.up(&inputs).unwrap_err().mentions(&["joining the member b to the hub"]);
    fleet.refresh().unwrap();
    assert_eq!(fleet.up(&inputs), Ok(Step::Update));

    let members = world.sandbox.objects().into_iter().filter(|object| object.kind == "members");
    let joined = members.filter(|it| it.state["hasJoinedHub"] == true);
    assert_eq!(
        joined.map(|it| it.state["properties"]["group"].clone()).collect::<Vec<_>>(),
        ["a", "b", "c"]
    );
    let mut puts = world.sandbox.requests().into_iter().filter(Exchange::is_write);
    assert!(puts.all(|put| put.headers["if-match"].starts_with('"')));

    let mark = world.sandbox.mark();
    fleet.up(&merged(&inputs, &json!({ "tags": { "team": "web" } }))).unwrap();
    assert_eq!(writes(&world.sandbox, mark), ["PATCH main"]);
}

#[test]
fn a_new_private_hub_must_have_what_azure_asks_for() {
    let world = World::new();
    let access = json!({ "enablePrivateCluster": true, "enableVnetIntegration": true });
    let bare = new_fleet(json!({ "hubProfile": { "apiServerAccessProfile": access } }));
    let refusal = world.resource("Fleet").up(&bare).unwrap_err();
    refusal.mentions(&["agentProfile.subnetId` is required", "needs a user-assigned `identity`"]);

    let complete = json!({
        "hubProfile": { "agentProfile": { "subnetId": "/subnets/nodes" } },
        "identity": { "type": "UserAssigned", "userAssignedIdentities": ["/identities/hub"] },
    });
    let mut fleet = world.resource("Fleet").created(merged(&bare, &complete));
    world.plugin.wait_for_warning("Network Contributor");

    // A hub that exists is left alone, whatever it was made with.
    let saved = fleet.state.as_mut().unwrap();
    saved.inputs.as_object_mut().unwrap().remove("identity");
    let unchanged = saved.inputs.clone();
    fleet.check(&unchanged).unwrap().accepted().unwrap();
}

#[test]
fn a_hubs_kubeconfig_can_sign_in_without_a_person() {
    let world = World::new();
    let fleet = world.resource("Fleet").created(new_fleet(json!({ "hubProfile": {} })));
    let user = |login: Option<&str>| {
        let arguments = json!({ "kubernetesFleetManagerId": fleet.id(), "login": login });
        let answer = reveal(&world.plugin.invoke("azure:getFleetCredentials", arguments).unwrap());
        let config: Json = serde_norway::from_str(answer["kubeconfig"].as_str().unwrap()).unwrap();
        config["users"][0]["user"].clone()
    };
    assert!(user(None)["exec"]["args"].as_array().unwrap().contains(&json!("devicecode")));
    world.plugin.wait_for_warning("Set `login`");

    let server = "6dae42f8-4368-4678-94ff-3960e28e3630";
    let arguments = json!(["get-token", "--login", "azurecli", "--server-id", server]);
    assert_eq!(user(Some("azurecli"))["exec"]["args"], arguments);

    let with_token = user(Some("token"));
    let granted = world.sandbox.requests().pop().unwrap();
    assert!(granted.body.as_str().unwrap().contains(server));
    assert_eq!(with_token, json!({ "token": granted.answer["access_token"] }));
}

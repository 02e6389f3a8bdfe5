//! The client of Resource Manager: long operations, versions, pages and errors.

use harness::Step;

use super::*;

const FORMS: [&str; 4] = ["asyncOperation", "location", "provisioningState", "forbidden"];

#[test]
fn every_form_of_long_operation_is_followed_to_success_and_to_failure() {
    let world = World::new();
    let (sandbox, inputs) = (&world.sandbox, world.member(json!({})));
    for form in FORMS {
        behave(
            sandbox,
            json!({ "operations": form, "failingOperations": { "d": "the agent did not start" } }),
        );
        let mut member = world.resource("FleetMember");
        member.up(&inputs).unwrap_err().mentions(&["the agent did not start"]);
        assert_eq!(member.outputs()["provisioningState"], "Failed", "{form}");
        member.destroy().unwrap_err().mentions(&["the agent did not start"]);

        behave(sandbox, json!({ "failingOperations": {} }));
        assert_eq!(member.up(&inputs), Ok(Step::Update), "{form}");
        assert_eq!(member.outputs()["provisioningState"], "Succeeded", "{form}");
        member.destroy().unwrap();
        assert!(sandbox.objects().iter().all(|object| !object.id.ends_with("/d")), "{form}");
    }
}

#[test]
fn a_run_completes_when_every_write_is_long() {
    for form in &FORMS[..3] {
        let world = World::new();
        behave(
            &world.sandbox,
            json!({ "operations": form, "allWritesAreLong": true, "fillsDefaults": false }),
        );
        let mut run = world.resource("FleetUpdateRun").created(world.run(json!({
            "desiredState": "Completed",
            "stages": [{ "name": "one", "groups": [{ "name": "a" }, { "name": "b" }], "beforeGates": [{}] }],
            "skips": [{ "run": "up@1.32.6", "type": "Member", "name": "b" }],
            "approvedGates": [{ "run": "up@1.32.6", "stage": "one", "timing": "Before" }],
        })));
        assert_eq!(member_states(&run.outputs()), ["Completed", "Skipped"], "{form}");
        run.destroy().unwrap();
        assert!(world.sandbox.objects().iter().all(|object| object.kind != "updateRuns"), "{form}");
    }
}

#[test]
fn polls_keep_to_retry_after_and_their_signature_stays_out_of_errors() {
    let world = World::new();
    behave(&world.sandbox, json!({ "retryAfter": 1 }));
    world.sandbox.fault(json!({ "path": "/operations/", "effect": "failBefore", "status": 400 }));
    let failure = world.resource("FleetMember").up(&world.member(json!({}))).unwrap_err();
    assert!(
        failure.message.contains("/operations/") && !failure.message.contains("MIIH"),
        "{failure:?}"
    );
    let requests = world.sandbox.requests();
    let put = requests.iter().position(Exchange::is_write).unwrap();
    assert!(requests[put + 1].received_at - requests[put].received_at >= 1.0);
}

#[test]
fn a_create_overwrites_nothing_even_in_a_race() {
    let world = World::new();
    let (sandbox, inputs) = (&world.sandbox, world.member(json!({ "name": "a" })));
    let before = sandbox.objects();
    // The first look misses it, as if it had been made just after.
    sandbox.fault(
        json!({ "method": "GET", "path": "/members/a$", "effect": "failBefore", "status": 404 }),
    );
    for honoured in [true, false] {
        behave(sandbox, json!({ "honoursIfNoneMatch": honoured }));
        let failure = world.resource("FleetMember").up(&inputs).unwrap_err();
        failure.mentions(&["already exists"]);
        assert_eq!((failure.partial, &sandbox.objects()), (None, &before));
    }
    assert_eq!(writes(sandbox, 0), ["PUT a"]);
}

#[test]
fn an_update_keeps_a_change_made_since_it_read() {
    let world = World::new();
    let (sandbox, inputs) = (&world.sandbox, world.member(json!({ "group": "ours" })));
    let mut member = world.resource("FleetMember").created(world.member(json!({})));
    let (id, mark) = (member.id(), sandbox.mark());
    sandbox.fault(json!({ "method": "PUT", "effect": "hangBefore" }));
    std::thread::scope(|scope| {
        let up = scope.spawn(|| member.up(&inputs));
        sandbox.wait_for_request(mark, Exchange::is_write);
        outside(sandbox, "PATCH", &id, json!({ "properties": { "labels": { "theirs": "yes" } } }));
        sandbox.clear_faults();
        up.join().unwrap().unwrap_err().mentions(&["Someone else changed it"]);
    });
    member.up(&inputs).unwrap();
    let properties = &live(sandbox, &id)["properties"];
    assert_eq!([&properties["group"], &properties["labels"]["theirs"]], ["ours", "yes"]);
}

#[test]
fn a_member_waits_for_a_busy_cluster_but_not_for_one_in_another_fleet() {
    let world = World::new();
    let taken = world.member(json!({ "kubernetesClusterId": cluster("a") }));
    world
        .resource("FleetMember")
        .up(&taken)
        .unwrap_err()
        .mentions(&["ClusterAlreadyJoinedAnotherFleet"]);

    behave(&world.sandbox, json!({ "clusters": { "d": "busy" } }));
    let up = || world.resource("FleetMember").up(&world.member(json!({})));
    let free = || behave(&world.sandbox, json!({ "clusters": {} }));
    assert_eq!(world.plugin.when_showing("another operation to end", up, free), Ok(Step::Create));
}

#[test]
fn an_unknown_subscription_is_an_error_but_a_deleted_fleet_takes_its_members() {
    let world = World::new();
    let mut member = world.resource("FleetMember").created(world.member(json!({})));
    let mut elsewhere = member.clone();
    elsewhere.state.as_mut().unwrap().id = member.id().replace(SUBSCRIPTION, "another");
    elsewhere.refresh().unwrap_err().mentions(&["SubscriptionNotFound", "`tenantId`"]);
    elsewhere.destroy().unwrap_err().mentions(&["SubscriptionNotFound"]);

    outside(&world.sandbox, "DELETE", &world.fleet, Json::Null);
    member.clone().destroy().unwrap();
    assert_eq!(member.refresh(), Ok(None));
}

#[test]
fn a_subscriptions_fleets_are_listed_past_empty_pages() {
    let world = World::new();
    let mut fleets = vec![world.fleet.clone()];
    for number in 0..8 {
        let id = id_of("fleets/f").replace("platform", &format!("group-{number}"));
        fleets.push(existing_fleet(&world.sandbox, &id, &[]));
    }
    fleets.sort();
    assert_eq!(world.plugin.list("azure:Fleet", json!({})), Ok(fleets));
    assert!(world.sandbox.requests().iter().any(|each| each.answer["value"] == json!([])));
    let in_group = world.plugin.list("azure:Fleet", json!({ "resourceGroupName": "platform" }));
    assert_eq!(in_group, Ok(vec![world.fleet]));
}

#[test]
fn a_403_names_what_the_fleet_contributor_role_lacks() {
    let world = World::new();
    behave(&world.sandbox, json!({ "onlyFleetContributor": true }));
    world.resource("Fleet").up(&new_fleet(json!({}))).unwrap_err().mentions(&["Set `location`"]);
    world.resource("Fleet").created(new_fleet(json!({ "location": "westus" })));
    let refusal = world.resource("FleetMember").up(&world.member(json!({}))).unwrap_err();
    refusal.mentions(&["listClusterUserCredential"]);
}

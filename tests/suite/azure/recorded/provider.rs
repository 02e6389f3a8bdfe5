//! The provider understands Azure's recorded answers.

use std::collections::HashMap;
use std::sync::{Arc, Mutex};

use harness::values::merged;
use harness::{Plugin, Resource, Sandbox, Stub, midway, reveal};
use serde_json::{Value as Json, json};

use super::{FLEET, ORIGIN, Recorded, recording};
use crate::azure::member_states;

/// Answers each write with the next such one of the recording, and each read with what Azure said
/// before the write after that.
#[derive(Default)]
struct Tape {
    ahead: Vec<Recorded>,
    /// The last answer that showed each path.
    known: HashMap<String, Json>,
}

impl Tape {
    fn answer(&mut self, method: &str, path: &str) -> Json {
        if path.ends_with("/token") {
            return json!({ "status": 200, "body": { "access_token": "recorded-token", "expires_in": 3599 } });
        }
        let reads = self.ahead.iter().take_while(|each| each.method == "GET").count();
        let reach = if method == "GET" { reads } else { self.ahead.len() };
        let Some(at) =
            self.ahead[..reach].iter().position(|each| each.method == method && each.path == path)
        else {
            return match self.known.get(path).filter(|_| method == "GET") {
                Some(body) => json!({ "status": 200, "body": body }),
                None => {
                    json!({ "status": 404, "body": { "error": { "code": "ResourceNotFound" } } })
                }
            };
        };
        let response = self.ahead.remove(at).response;
        if method != "GET" {
            self.ahead.drain(..at);
        }
        if method == "DELETE" {
            self.known.remove(path);
        } else if let Some(id) = response["body"]["id"].as_str() {
            self.known.insert(id.to_owned(), response["body"].clone());
        }
        response
    }
}

struct Replay {
    plugin: Plugin,
    recording: Vec<Recorded>,
    tape: Arc<Mutex<Tape>>,
    _azure: Stub,
    _home: Sandbox,
}

impl Replay {
    fn of(name: &str) -> Self {
        let recording = recording(name);
        let tape = Arc::new(Mutex::new(Tape { ahead: recording.clone(), ..Tape::default() }));
        let playing = tape.clone();
        let azure = Stub::start(move |origin, method, path| {
            let mut recorded = playing.lock().unwrap().answer(method, path);
            let headers = recorded["headers"].to_string().replace(ORIGIN, origin);
            recorded["headers"] = serde_json::from_str(&headers).unwrap();
            recorded
        });
        let config =
            json!({ "azure": { "endpoint": azure.origin, "authorityHost": azure.origin } });
        let home = Sandbox::start(&["azure"]);
        let plugin = Plugin::launch(&mut home.plugin_command(), config);
        Self { plugin, recording, tape, _azure: azure, _home: home }
    }

    /// The inputs that say what the recorded PUT `number` said, and `more`.
    fn inputs(&self, number: usize, more: Json) -> Json {
        let Recorded { path, request, .. } = &self.recording[number];
        let mut inputs = merged(
            &request["body"],
            &request["body"].get("properties").cloned().unwrap_or(json!({})),
        );
        let place = match path.split('/').nth(9) {
            None => json!({ "resourceGroupName": "cli-000001" }),
            Some("members") => {
                json!({ "kubernetesFleetId": FLEET, "kubernetesClusterId": inputs["clusterResourceId"].take() })
            }
            Some("autoUpgradeProfiles") => json!({ "kubernetesFleetManagerId": FLEET }),
            Some(_) => json!({
                "kubernetesFleetManagerId": FLEET,
                "stages": inputs["strategy"].take()["stages"],
                "fleetUpdateStrategyId": inputs["updateStrategyId"].take(),
            }),
        };
        inputs
            .as_object_mut()
            .unwrap()
            .retain(|key, value| key != "properties" && !value.is_null());
        inputs["name"] = path.rsplit('/').next().into();
        merged(&merged(&inputs, &place), &more)
    }

    /// Creates what the PUT `number` did, and sees that a refresh finds no drift.
    #[track_caller]
    fn create(&self, name: &str, number: usize, more: Json) -> Resource {
        let mut resource =
            self.plugin.resource(&format!("azure:{name}"), "it").created(self.inputs(number, more));
        assert_eq!(resource.id(), self.recording[number].path);
        assert_eq!(resource.refresh().unwrap().unwrap().paths(), [""; 0]);
        resource
    }

    fn has_played(&self, number: usize) -> bool {
        self.tape.lock().unwrap().ahead.len() < self.recording.len() - number
    }
}

fn skipping_group2(key: &str) -> Json {
    json!({ "skips": [{ "run": key, "type": "Group", "name": "group2" }] })
}

#[test]
#[cfg_attr(not(specs), ignore = "FLOTILLA_SPECS is not set")]
fn a_fleet_with_a_hub() {
    let replay = Replay::of("hub-2025-04-01-preview");
    let mut fleet = replay.create("Fleet", 0, json!({}));
    assert_eq!(fleet.outputs()["hubProfile"]["kubernetesVersion"], "1.33.2");
    let credentials = replay
        .plugin
        .invoke("azure:getFleetCredentials", json!({ "kubernetesFleetManagerId": FLEET }));
    assert_eq!(reveal(&credentials.unwrap())["kubeconfig"], "REDACTED");
    replay.create("FleetMember", 5, json!({})).destroy().unwrap();
    fleet.destroy().unwrap();
    assert!(replay.has_played(16));
}

#[test]
#[cfg_attr(not(specs), ignore = "FLOTILLA_SPECS is not set")]
fn a_hubless_fleet_with_gates() {
    let replay = Replay::of("hubless-2025-04-01-preview");
    let mut fleet = replay.create("Fleet", 0, json!({}));
    fleet.up(&replay.inputs(0, json!({ "tags": { "foo": "doo" } }))).unwrap();
    assert!(!fleet.refresh().unwrap().unwrap().changes());
    let mut member = replay.create("FleetMember", 10, json!({}));
    member.up(&replay.inputs(10, json!({ "group": "group2" }))).unwrap();
    assert_eq!(member.outputs()["labels"], json!({ "team": "fleet" }));
    assert_eq!(
        replay.plugin.list("azure:FleetMember", json!({ "kubernetesFleetId": FLEET })),
        Ok(vec![member.id()])
    );
    replay.create("FleetUpdateRun", 22, skipping_group2("uprn-000004@1.33.0")).destroy().unwrap();
    replay.create("FleetUpdateStrategy", 25, json!({}));

    let mut run = replay.create("FleetUpdateRun", 28, json!({ "desiredState": "Running" }));
    assert_eq!(run.outputs()["state"], "Pending");
    let approval = json!([{ "run": "uprn-000004@1.33.0", "stage": "stage1", "timing": "Before" }]);
    let approved =
        replay.inputs(28, json!({ "desiredState": "Running", "approvedGates": approval }));
    // The recording does not see the run through.
    let (outcome, _) =
        midway(|| run.up(&approved), || replay.has_played(35), || replay.plugin.cancel());
    outcome.unwrap_err().mentions(&["cancelled"]);
}

#[test]
#[cfg_attr(not(specs), ignore = "FLOTILLA_SPECS is not set")]
fn auto_upgrade_profiles() {
    let replay = Replay::of("hubless-2025-04-01-preview");
    let mut rapid = replay.create("FleetAutoUpgradeProfile", 37, json!({}));
    assert_eq!(
        replay.create("FleetAutoUpgradeProfile", 38, json!({})).outputs()["longTermSupport"],
        true
    );
    rapid.destroy().unwrap();
    assert!(replay.has_played(43));
}

#[test]
#[cfg_attr(not(specs), ignore = "FLOTILLA_SPECS is not set")]
fn a_run_that_is_skipped_and_one_that_is_started() {
    let replay = Replay::of("run-2025-03-01");
    let mut skipped = replay.create("FleetUpdateRun", 0, skipping_group2("uprn-000004@1.29.2"));
    assert_eq!(member_states(&skipped.outputs()), ["Skipped"]);
    skipped.destroy().unwrap();
    let started = replay.create("FleetUpdateRun", 6, json!({ "desiredState": "Running" }));
    assert_eq!(started.outputs()["state"], "Running");
}

#[test]
#[cfg_attr(not(specs), ignore = "FLOTILLA_SPECS is not set")]
fn a_run_that_is_stopped() {
    let replay = Replay::of("run-stop-2023-03-15-preview");
    let mut run = replay.create("FleetUpdateRun", 0, json!({ "desiredState": "Running" }));
    let stopped = replay.inputs(0, json!({ "desiredState": "Stopped" }));
    replay.plugin.cancelled_at("upgrading flmc-000003, stopping", || run.up(&stopped));
    assert_eq!(run.outputs()["state"], "Stopping");
}

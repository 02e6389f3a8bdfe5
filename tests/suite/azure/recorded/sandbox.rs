//! The sandbox answers the recorded requests as Azure did.

use std::collections::{BTreeMap, BTreeSet};

use harness::Sandbox;
use harness::contract::assert_conforms;
use serde_json::{Value as Json, json};

use super::{FLEET, recording};
use crate::azure::{VERSION, behave, existing_fleet, live, outside};

const LINKS: [&str; 2] = ["azure-asyncoperation", "location"];

const KNOWN_DIFFERENCES: &[(&str, &str)] = &[
    (r"only the sandbox has \S+/status/stages\S+/maxConcurrency", "newer than every recording"),
    (
        r"^run-stop.* only the sandbox has \S*/(systemData|nodeImageSelection|status/status/startTime)",
        "newer than 2023",
    ),
    (
        r"^run-2025-03-01 #8 ",
        "caught in the moment between the start of the run and that of its stage",
    ),
];

/// Every path in `json` with its type, and the values of states, which are part of the protocol.
fn shape(json: &Json, path: &str) -> BTreeSet<String> {
    match json {
        Json::Object(entries) if !entries.is_empty() => {
            entries.iter().flat_map(|(key, value)| shape(value, &format!("{path}/{key}"))).collect()
        }
        Json::Array(items) => items
            .iter()
            .enumerate()
            .flat_map(|(at, item)| shape(item, &format!("{path}/{at}")))
            .collect(),
        Json::String(_)
            if !["/state", "State", "/status", "/type"].iter().any(|end| path.ends_with(end)) =>
        {
            [format!("{path}: text")].into()
        }
        other => [format!("{path}: {other}")].into(),
    }
}

/// Replays a recording. `group` is that of the member which it takes to exist, if it does.
fn replay(name: &str, group: Option<&str>) {
    let recording = recording(name);
    let sandbox = Sandbox::start(&["azure"]);
    behave(&sandbox, json!({ "fillsDefaults": false }));
    sandbox.hold();
    if let Some(group) = group {
        existing_fleet(&sandbox, FLEET, &[("flmc-000003", group)]);
        let profile = json!({ "properties": { "channel": "Rapid" } });
        outside(&sandbox, "PUT", &format!("{FLEET}/autoUpgradeProfiles/aup-000006"), profile);
    }
    let (mut links, mut gate) = (BTreeMap::<String, String>::new(), String::new());
    let mut differences = BTreeSet::new();
    for (number, recorded) in recording.iter().enumerate() {
        let (path, real) = (&recorded.path, &recorded.response);
        if real["body"]["status"] == "Succeeded" {
            sandbox.advance(1.0);
        }
        // What Azure made up is replaced by what the sandbox did.
        let target = match path.rsplit('/').nth(1) {
            Some("operations") => links["azure-asyncoperation"].clone(),
            Some("operationresults") => links["location"].clone(),
            Some("gates") => format!("{gate}{VERSION}"),
            _ => format!("{path}{VERSION}"),
        };
        let version = recorded.request["headers"]
            .get("if-match")
            .map(|_| live(&sandbox, path)["eTag"].take());
        let headers = version.as_ref().map(|version| ("if-match", version.as_str().unwrap()));
        let body = recorded.request["body"].clone();
        let answer = sandbox.call(
            &recorded.method,
            &format!("/vendor/azure{target}"),
            headers.as_slice(),
            body,
        );
        if path.ends_with("/gates") {
            gate = answer.body["value"][0]["id"].as_str().unwrap().to_owned();
        }

        let mut ours = shape(&json!({ "code": answer.status, "body": answer.body }), "");
        let mut theirs = shape(&json!({ "code": real["status"], "body": real["body"] }), "");
        for header in LINKS {
            if let Some(link) = answer.headers.get(header) {
                links.insert(header.to_owned(), link.replace(sandbox.var("ARM_ENDPOINT"), ""));
                ours.insert(header.to_owned());
            }
            theirs.extend(real["headers"].get(header).map(|_| header.to_owned()));
        }
        differences.extend(
            ours.difference(&theirs)
                .map(|it| format!("{name} #{number} only the sandbox has {it}")),
        );
        differences.extend(
            theirs.difference(&ours).map(|it| format!("{name} #{number} only Azure has {it}")),
        );
    }
    assert_conforms(&differences, KNOWN_DIFFERENCES);
}

#[test]
#[cfg_attr(not(specs), ignore = "FLOTILLA_SPECS is not set")]
fn a_fleet_with_a_hub() {
    replay("hub-2025-04-01-preview", None);
}

#[test]
#[cfg_attr(not(specs), ignore = "FLOTILLA_SPECS is not set")]
fn a_hubless_fleet_with_gates_and_profiles() {
    replay("hubless-2025-04-01-preview", None);
}

#[test]
#[cfg_attr(not(specs), ignore = "FLOTILLA_SPECS is not set")]
fn a_run_that_is_skipped_and_one_that_is_started() {
    replay("run-2025-03-01", Some("group2"));
}

#[test]
#[cfg_attr(not(specs), ignore = "FLOTILLA_SPECS is not set")]
fn a_run_that_is_stopped() {
    replay("run-stop-2023-03-15-preview", Some("any"));
}

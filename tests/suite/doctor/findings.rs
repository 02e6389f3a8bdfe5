//! Each kind of problem that `doctor` reports, and what its report leaves out.

use std::collections::BTreeMap;

use harness::values::merged;
use harness::{Finished, Plugin, Sandbox, Stack, Stub};
use serde_json::{Value as Json, json};

use super::doctor;
use crate::cases::{Case, Site};

/// Runs it against a copy of the sandbox's answers, in which the resource's object has `patch` laid
/// over it. `endpoint` is the variable that names the API.
fn doctor_with(path: &str, endpoint: &str, patch: Json) -> Finished {
    let site = Site::new(Case::load(path));
    let instance = site.created();
    let arguments = [&site.case.module, "--type", &site.case.name];
    let mark = site.sandbox.mark();
    doctor(&site.sandbox, &arguments).succeeds();
    let answers = site.sandbox.requests_since(mark).into_iter();
    let mut answers: BTreeMap<_, _> = answers.map(|each| (each.path, each.answer)).collect();
    let id = instance.id().rsplit('/').next().unwrap().to_owned();
    let (_, object) = answers.iter_mut().find(|(path, _)| path.ends_with(&id)).unwrap();
    *object = merged(object, &patch);

    let stub = Stub::start(move |_, method, path| match (method, answers.get(path)) {
        ("GET", Some(answer)) => json!({ "status": 200, "body": answer }),
        ("POST", _) if path.ends_with("/token") => {
            let token = json!({ "access_token": "any", "token_type": "Bearer", "expires_in": 600 });
            json!({ "status": 200, "body": token })
        }
        _ => json!({ "status": 400 }),
    });
    let real = url::Url::parse(site.sandbox.var(endpoint)).unwrap();
    let mut command = site.sandbox.plugin_command();
    command.env(endpoint, format!("{}{}", stub.origin, real.path()));
    // The sandbox's Entra ID gives no token for another Resource Manager than its own.
    command.env("AZURE_AUTHORITY_HOST", &stub.origin);
    Finished::of(command.arg("doctor").args(arguments))
}

#[track_caller]
fn assert_reports(finished: &Finished, lines: &[&str]) {
    let said = finished.fails_with(&[]);
    assert_eq!(finished.status.code(), Some(1));
    let found: Vec<_> = finished.stdout.lines().filter_map(|it| it.strip_prefix("  ")).collect();
    assert_eq!(found, lines, "{said}");
    assert!(!said.contains("hush") && !said.contains("case"), "{said}");
}

#[test]
fn a_type_or_value_that_is_not_understood_is_named_by_its_path() {
    let patch = json!({ "accessibility": "hush-vpn", "description": { "text": "hush" } });
    let finished = doctor_with("qovery/Database", "QOVERY_API_URL", patch);
    finished.fails_with(&[
        "not understood: `accessibility` has a value that we do not know",
        "not understood: `description` is an object, where we expect a string",
    ]);
    assert!(!finished.text().contains("hush"), "{}", finished.text());
}

#[test]
fn a_live_field_that_an_update_would_leave_out_is_named() {
    let patch = json!({ "backup_window": "hush", "unset_yet": null, "is_off": false });
    let finished = doctor_with("qovery/Database", "QOVERY_API_URL", patch);
    assert_reports(&finished, &["an update would reset: `backup_window`, a string, is left out"]);
}

#[test]
fn the_keys_of_a_map_are_names_too() {
    let patch = json!({ "properties": { "labels": { "hush": ["hush"] }, "tier": 3 } });
    let finished = doctor_with("azure/FleetMember", "ARM_ENDPOINT", patch);
    assert_reports(
        &finished,
        &[
            "an update would reset: `properties.labels.*`, a list, is changed",
            "an update would reset: `properties.tier`, an integer, is left out",
            "not understood: `properties.labels.*` is a list, where we expect a string",
        ],
    );
}

#[test]
fn each_missing_permission_is_reported_without_the_vendor_s_words() {
    let site = Site::new(Case::load("qovery/Database"));
    let _database = site.created();
    for path in ["/gitToken$", "/masterCredentials$"] {
        let refusal = json!({ "path": path, "times": 0, "effect": "failBefore", "status": 403 });
        site.sandbox.fault(merged(&refusal, &json!({ "message": "hush may not do that" })));
    }
    let finished = doctor(&site.sandbox, &["qovery"]);
    site.sandbox.clear_faults();
    assert_reports(
        &finished,
        &[
            "missing permission: reading is refused with 403 (GET …/masterCredentials)",
            "missing permission: listing is refused with 403 (GET …/gitToken)",
        ],
    );
}

#[test]
fn the_sample_is_bounded() {
    let sandbox = Sandbox::start(&["qovery"]);
    let (plugin, organization) =
        (Plugin::start(&sandbox), sandbox.var("FLOTILLA_SANDBOX_QOVERY_ORG"));
    let mut made = 0;
    let mut requests_with = |count: usize| {
        for number in made..count {
            let inputs = json!({ "organizationId": organization, "name": format!("p{number}") });
            plugin.resource("qovery:Project", &format!("p{number}")).created(inputs);
        }
        made = count;
        let mark = sandbox.mark();
        let said = doctor(&sandbox, &["qovery", "--sample", "3"]).succeeds();
        assert!(said.contains(&format!("Project: read 3 of {count}")), "{said}");
        sandbox.mark() - mark
    };
    // Reads that overlap share an answer, so the count varies a little. Each project costs several.
    let (few, many) = (requests_with(4), requests_with(20));
    assert!(many < few + 8, "{few} requests for 4 projects, and {many} for 20");
}

#[test]
fn it_says_where_the_credentials_came_from() {
    let sandbox = Sandbox::start(&["qovery"]);
    let token = sandbox.var("QOVERY_API_TOKEN");
    let said = doctor(&sandbox, &["qovery"]).succeeds();
    assert!(said.contains("QOVERY_API_TOKEN") && !said.contains(token), "{said}");

    let mut stack = Stack::new(&sandbox, "{}");
    stack.set_env("QOVERY_API_TOKEN", Some("qov_revoked"));
    let run = || {
        let mut command = stack.command(harness::plugin_binary());
        Finished::of(command.args(["doctor", "qovery", "--stack", "test"]))
    };
    let refused = run();
    refused.fails_with(&["signing in", "401"]);
    assert_eq!(refused.status.code(), Some(1));
    stack
        .pulumi(&["config", "set", "--secret", "--path", "flotilla:qovery.token", token])
        .succeeds();
    assert!(run().succeeds().contains("flotilla:qovery.token"));
}

#[test]
fn a_mistake_in_the_arguments_is_named() {
    let sandbox = Sandbox::start(&["qovery"]);
    doctor(&sandbox, &["qovry"]).fails_with(&["did you mean `qovery`"]);
    doctor(&sandbox, &["qovery", "projectID=1"]).fails_with(&["did you mean `projectId`"]);
    doctor(&sandbox, &["qovery", "--sample", "0"]).fails_with(&["--sample"]);
}

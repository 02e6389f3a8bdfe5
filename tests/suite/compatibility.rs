//! State that an earlier release wrote must preview without a change, refresh, update and resume.
//!
//! Each file in `tests/state` holds a program and the state that it gave. `FLOTILLA_RECORD_STATE=1`
//! records this version's, and never overwrites one.

use std::collections::BTreeSet;
use std::fs::File;
use std::io::{ErrorKind, Write};
use std::path::{Path, PathBuf};

use harness::contract::load;
use harness::{Sandbox, Stack};
use serde_json::{Value as Json, json};

use crate::cases::{Case, Program};

fn folder(name: &str) -> PathBuf {
    harness::root().join("tests/state").join(name)
}

fn fixtures(name: &str) -> impl Iterator<Item = Json> {
    folder(name).read_dir().unwrap().map(|file| load(file.unwrap().path()))
}

fn cases_in(module: &str) -> impl Iterator<Item = Case> {
    let paths = Case::paths().into_iter();
    paths.filter(move |path| path.starts_with(&format!("{module}/"))).map(|path| Case::load(&path))
}

fn is_recording() -> bool {
    std::env::var_os("FLOTILLA_RECORD_STATE").is_some()
}

fn save(folder: &Path, fixture: &Json) -> std::io::Result<()> {
    let file = folder.join(concat!(env!("CARGO_PKG_VERSION"), ".json"));
    writeln!(File::create_new(file)?, "{fixture}")
}

fn record(name: &str, fixture: &Json) {
    save(&folder(name), fixture).expect("this version's state is recorded: raise the version");
}

/// A sandbox that is ready for every resource of `module`, and a program that has them all.
fn prepared(module: &str) -> (Sandbox, Program) {
    let sandbox = Sandbox::start(&[module]);
    sandbox.instant();
    let mut program = Program::default();
    cases_in(module).for_each(|case| program.add(&sandbox, case));
    (sandbox, program)
}

/// A cluster has one set of Argo CD credentials, but two cases ask for them on the same cluster.
/// 0.1.0 let the second overwrite the first, which is now refused, so one moves to another cluster.
fn without_clash(program: &Json) -> Json {
    let mut program = program.clone();
    if let Some(credentials) = program["resources"].get_mut("argocd") {
        credentials["properties"]["clusterId"] = "${otherCluster.id}".into();
    }
    program
}

/// The `old` state, about the objects that `stack` has just made from the same program. It keeps
/// its own keys, and takes the values that differ between sandboxes, such as IDs.
fn about_objects_of(stack: &Stack, old: &Json) -> Json {
    let (mut state, now) = (old.clone(), stack.export());
    let resources = |state: &Json| state["deployment"]["resources"].as_array().unwrap().clone();
    let now = resources(&now);
    for resource in state["deployment"]["resources"].as_array_mut().unwrap() {
        let twin = now.iter().find(|twin| twin["urn"] == resource["urn"]).unwrap();
        if !resource["type"].as_str().unwrap().starts_with("pulumi:") {
            for part in ["id", "inputs", "outputs"] {
                take_values(&mut resource[part], &twin[part]);
            }
        }
    }
    state
}

fn take_values(old: &mut Json, new: &Json) {
    match (old, new) {
        (_, Json::Null) => {}
        (Json::Object(old), Json::Object(new)) => {
            old.iter_mut()
                .for_each(|(key, old)| take_values(old, new.get(key).unwrap_or_default()));
        }
        (Json::Array(old), Json::Array(new)) if old.len() == new.len() => {
            old.iter_mut().zip(new).for_each(|(old, new)| take_values(old, new));
        }
        (old, new) => *old = new.clone(),
    }
}

fn previews_without_change(module: &str) {
    if is_recording() {
        let (sandbox, program) = prepared(module);
        let program = without_clash(&program.to_json());
        let stack = Stack::new(&sandbox, &program);
        stack.up().succeeds();
        record(module, &json!({ "program": program, "state": stack.export() }));
    }
    // An unchanged resource needs no request, so none of the objects has to exist.
    let sandbox = Sandbox::without_kubernetes(&[module]);
    let mut covered = BTreeSet::new();
    for fixture in fixtures(module) {
        let stack = Stack::new(&sandbox, &fixture["program"]);
        stack.load_state(&fixture["state"]);
        stack.expect_no_changes();
        covered.extend(stack.resources().values().map(|each| each["type"].to_string()));
    }
    assert_eq!(sandbox.writes_since(0), [""; 0]);
    for token in cases_in(module).map(|case| json!(case.token()).to_string()) {
        assert!(covered.contains(&token), "no state holds {token}: set FLOTILLA_RECORD_STATE=1");
    }
}

fn refreshes_and_updates(module: &str) {
    for fixture in fixtures(module) {
        let (sandbox, _) = prepared(module);
        let program = without_clash(&fixture["program"]);
        let stack = Stack::new(&sandbox, &program);
        stack.up().succeeds();
        let old = about_objects_of(&stack, &fixture["state"]);

        let mark = sandbox.mark();
        stack.load_state(&old);
        stack.expect_no_drift();
        stack.expect_no_changes();
        assert_eq!(sandbox.writes_since(mark), [""; 0]);

        let mut program = Program::from_json(&program);
        cases_in(module).for_each(|case| program.change(&sandbox, &case));
        stack.load_state(&old);
        stack.set_program(program.to_json());
        stack.up().succeeds();
        assert_ne!(sandbox.writes_since(mark), [""; 0], "nothing was updated");
        stack.pulumi(&["preview", "--diff", "--refresh", "--expect-no-changes"]).succeeds();
    }
}

macro_rules! for_each_module {
    ($($module:ident),+) => {$(
        mod $module {
            #[test]
            fn state_previews_without_change() {
                super::previews_without_change(stringify!($module));
            }

            #[test]
            fn state_refreshes_and_updates() {
                super::refreshes_and_updates(stringify!($module));
            }
        }
    )+};
}

for_each_module!(qovery, outscale, azure, gke, upgrade, kubernetes);

fn projects(sandbox: &Sandbox, variables_by_name: &[(&str, &[&str])]) -> Json {
    let projects = variables_by_name.iter().map(|(name, keys)| {
        let variables: Json = keys.iter().map(|key| json!({ "key": key, "value": "1" })).collect();
        let properties = json!({
            "organizationId": sandbox.var("FLOTILLA_SANDBOX_QOVERY_ORG"),
            "name": name,
            "environmentVariables": variables,
        });
        (name.to_string(), json!({ "type": "flotilla:qovery:Project", "properties": properties }))
    });
    json!({ "resources": projects.collect::<Json>() })
}

/// A stack in which one update has failed after adding `B`, and one create before adding `C`.
fn failed_twice(sandbox: &Sandbox) -> Stack<'_> {
    let stack = Stack::new(sandbox, projects(sandbox, &[("updated", &["A"])]));
    stack.up().succeeds();
    stack.set_program(projects(sandbox, &[("updated", &["A", "B"]), ("created", &["C"])]));
    for (name, effect) in [("updated", "failAfter"), ("created", "failBefore")] {
        sandbox.fault(
            json!({ "method": "POST", "path": "/variable", "effect": effect, "status": 400 }),
        );
        let urn = format!("urn:pulumi:test::test::flotilla:qovery:Project::{name}");
        stack.pulumi(&["up", "--yes", "--skip-preview", "--target", &urn]).fails_with(&["400"]);
    }
    stack
}

#[test]
fn unfinished_state_resumes() {
    if is_recording() {
        record(
            "unfinished",
            &json!({ "state": failed_twice(&Sandbox::start(&["qovery"])).export() }),
        );
    }
    for fixture in fixtures("unfinished") {
        let sandbox = Sandbox::start(&["qovery"]);
        let stack = failed_twice(&sandbox);
        stack.load_state(&about_objects_of(&stack, &fixture["state"]));
        // The update is reverted, so only the record of its attempt says that `B` is to go.
        stack.set_program(projects(&sandbox, &[("updated", &["A"]), ("created", &["C"])]));
        let created = "urn:pulumi:test::test::flotilla:qovery:Project::created";
        stack.pulumi(&["refresh", "--yes", "--skip-preview", "--target", created]).succeeds();
        assert!(stack.resources().values().all(|each| each["initErrors"].is_array()));
        stack.up().succeeds();
        let objects = sandbox.objects();
        let keys = objects.iter().filter_map(|object| object.state["key"].as_str());
        assert_eq!(Vec::from_iter(keys.collect::<BTreeSet<_>>()), ["A", "C"]);
        stack.expect_no_drift();
    }
}

#[test]
fn a_recorded_fixture_is_never_overwritten() {
    let folder = tempfile::tempdir().unwrap();
    save(folder.path(), &json!("released")).unwrap();
    assert_eq!(save(folder.path(), &json!("other")).unwrap_err().kind(), ErrorKind::AlreadyExists);
    assert_eq!(load(folder.path().read_dir().unwrap().next().unwrap().unwrap().path()), "released");
}

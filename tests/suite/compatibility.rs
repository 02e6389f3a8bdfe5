//! State that an earlier build wrote must preview without a change.
//!
//! Each file in `tests/state` holds a program and the state that it gave. `FLOTILLA_RECORD_STATE=1`
//! records this version's; a released version's are never recorded again.

use std::collections::BTreeSet;
use std::path::PathBuf;

use harness::contract::load;
use harness::{Sandbox, Stack};
use serde_json::json;

use crate::cases::{Case, Program};

fn folder(module: &str) -> PathBuf {
    harness::root().join("tests/state").join(module)
}

fn paths_in(module: &str) -> Vec<String> {
    Case::paths().into_iter().filter(|path| path.starts_with(&format!("{module}/"))).collect()
}

fn record(module: &str) {
    let sandbox = Sandbox::start(&[module]);
    sandbox.instant();
    let mut program = Program::default();
    for path in paths_in(module) {
        program.add(&sandbox, Case::load(&path));
    }
    let stack = Stack::new(&sandbox, program.to_json());
    stack.up().succeeds();
    let fixture = json!({ "program": program.to_json(), "state": stack.export() });
    std::fs::create_dir_all(folder(module)).unwrap();
    let file = folder(module).join(concat!(env!("CARGO_PKG_VERSION"), ".json"));
    std::fs::write(file, format!("{fixture}\n")).unwrap();
}

fn previews_without_change(module: &str) {
    if std::env::var_os("FLOTILLA_RECORD_STATE").is_some() {
        record(module);
    }
    // An unchanged resource needs no request, so none of the objects has to exist.
    let sandbox = Sandbox::without_kubernetes(&[module]);
    let mut covered = BTreeSet::new();
    for file in folder(module).read_dir().unwrap() {
        let fixture = load(file.unwrap().path());
        let stack = Stack::new(&sandbox, &fixture["program"]);
        stack.load_state(&fixture["state"]);
        stack.expect_no_changes();
        covered.extend(stack.resources().values().map(|each| each["type"].to_string()));
    }
    assert_eq!(sandbox.writes_since(0), [""; 0]);
    for path in paths_in(module) {
        let token = json!(Case::load(&path).token()).to_string();
        assert!(covered.contains(&token), "no state holds {token}: set FLOTILLA_RECORD_STATE=1");
    }
}

#[test]
fn qovery_state() {
    previews_without_change("qovery");
}

#[test]
fn outscale_state() {
    previews_without_change("outscale");
}

#[test]
fn azure_state() {
    previews_without_change("azure");
}

#[test]
fn gke_state() {
    previews_without_change("gke");
}

#[test]
fn upgrade_state() {
    previews_without_change("upgrade");
}

//! For every resource: a killed create's object is found, and an older one is never taken.

use harness::Stack;
use serde_json::json;

use super::{
    changing_nothing, edit, is_undated, kill_at_first, load, lock_files, pending, recover,
};
use crate::cases::{Case, Site};

include!(concat!(env!("OUT_DIR"), "/cases.rs"));

fn run(path: &str) {
    let site = Site::new(Case::load(path));
    if site.case.existing.is_some() {
        let mut instance = site.planned();
        let inputs = instance.inputs.clone();
        return assert!(instance.up(&inputs).is_err(), "it can be created, and so be killed");
    }
    let (with_one, without) = (site.census_with_one(), site.census());
    let resource = json!({ "type": site.case.token(), "properties": site.planned().inputs });
    let stack = Stack::new(&site.sandbox, json!({ "resources": { "subject": resource } }));
    let role = if site.case.objectless.is_some() { "read" } else { "write" };
    kill_at_first(role, &site.sandbox, &stack);
    assert_eq!(pending(&stack).len(), 1);

    // To a run that began later, the same object is someone else's.
    let (lock, has_object) = (&lock_files(&stack)[0], site.census() != without);
    let as_it_was = load(lock);
    if has_object {
        edit(lock, |lock| lock["timestamp"] = "2200-01-01T00:00:00Z".into());
        let refused = changing_nothing(&stack, || recover(&stack, &["--yes"]));
        refused.fails_with(&["cannot tell whether the run made", "nothing was changed"]);
        edit(lock, |lock| *lock = as_it_was);
    }

    let said = if is_undated(path) && has_object {
        let doubt = changing_nothing(&stack, || recover(&stack, &["--yes"])).fails_with(&[]);
        let candidate = doubt.lines().find_map(|it| it.split_once(", made at an unknown time"));
        let choice = format!("subject={}", candidate.expect(&doubt).0.trim());
        recover(&stack, &["--yes", "--take", &choice]).succeeds()
    } else {
        recover(&stack, &["--yes"]).succeeds()
    };
    let taken = stack.resources().remove("subject");
    match &taken {
        Some(entry) => assert!(entry["initErrors"].is_array(), "{entry}"),
        None => assert_eq!(site.census(), without, "its object was left behind:\n{said}"),
    }
    stack.up().succeeds();
    assert!(taken.is_none_or(|entry| entry["id"] == stack.resources()["subject"]["id"]));
    assert_eq!(site.census(), with_one);
}

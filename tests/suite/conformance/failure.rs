//! Rules 32 to 35, 37 and 43: nothing is lost when a call fails.

use harness::{Step, midway};
use serde_json::json;

use super::write::is_waiting;
use crate::cases::{Instance, Site, Verb};

fn fail_part_way(site: &Site, it: &mut Instance, verb: Verb) {
    let outcome = site.sandbox.refusing_after_one_write(|| it.perform(verb));
    let failure = outcome.expect_err("it succeeded with nothing but errors from the API");
    assert!(failure.partial.is_some(), "after a write, this must be partial: {failure:?}");
}

pub fn a_lost_answer_leaves_one_object(site: &Site) {
    let (before, with_one) = (site.census(), site.census_with_one());
    let mut it = site.planned();
    site.sandbox.fault(json!({ "role": "write", "effect": "dropAfter" }));
    it.perform(Verb::Create).or_else(|_| it.perform(Verb::Create)).unwrap();
    assert_eq!(site.census(), with_one);
    drop(it);
    assert!(site.case.is_exempt(37) || site.census() == before, "a destroy left something");
}

pub fn an_interruption_is_a_partial_failure(site: &Site) {
    fail_part_way(site, &mut site.planned(), Verb::Create);
    if !site.case.waits.contains(&Verb::Create) {
        return;
    }
    let mut it = site.planned();
    let (urn, first) = (it.urn.clone(), site.plugin.logs().len());
    site.sandbox.hold();
    let has_begun = || is_waiting(site, &urn, first);
    let (outcome, _) = midway(|| it.perform(Verb::Create), has_begun, || site.plugin.cancel());
    site.plugin.configure(&json!({}));
    let failure = outcome.expect_err("Cancel did not end the wait");
    assert!(failure.partial.is_some(), "after Cancel, this must be partial: {failure:?}");

    it.timeout = 0.2;
    it.perform(Verb::Create).expect_err("it is not ready").mentions(&["timed out"]);
    assert!(!it.saved().init_errors.is_empty());
    it.timeout = 0.0;
    site.sandbox.instant();
    it.perform(Verb::Create).unwrap();
    it.resource.assert_settled(&it.inputs);
}

pub fn the_next_up_finishes(site: &Site) {
    let with_one = site.census_with_one();
    let mut it = site.planned();
    fail_part_way(site, &mut it, Verb::Create);
    let (id, program) = (it.id(), it.inputs.clone());
    assert_eq!((it.apply(&program).unwrap(), it.id()), (Step::Update, id));
    it.assert_settled(&program);
    assert_eq!(site.census(), with_one);
}

pub fn reverting_undoes_a_partial_update(site: &Site) {
    let mut it = site.created();
    if site.case.change.is_none() {
        return;
    }
    let (before, program) = (it.held_by_vendor(&it.inputs), it.inputs.clone());
    fail_part_way(site, &mut it, Verb::Update);
    it.apply(&program).unwrap();
    it.assert_settled(&program);
    assert_eq!(
        it.held_by_vendor(&program),
        before,
        "the vendor no longer holds all of these inputs"
    );
}

pub fn delete_leaves_nothing(site: &Site) {
    let before = site.census();
    let mut it = site.created();
    let mut again = it.resource.clone();
    it.destroy().unwrap();
    assert_eq!(site.census(), before);
    again.destroy().expect("deleting what is gone must succeed");

    let mut unfinished = site.planned();
    fail_part_way(site, &mut unfinished, Verb::Create);
    unfinished.destroy().unwrap();
    assert_eq!(site.census(), before, "after deleting an unfinished object");
}

pub fn a_refresh_keeps_the_retry(site: &Site) {
    let mut it = site.planned();
    fail_part_way(site, &mut it, Verb::Create);
    it.refresh().unwrap().expect("the unfinished object left state");
    assert!(!it.saved().init_errors.is_empty(), "the refresh cleared the failure");
    let program = it.inputs.clone();
    assert_eq!(it.apply(&program).unwrap(), Step::Update);
    it.assert_settled(&program);
}

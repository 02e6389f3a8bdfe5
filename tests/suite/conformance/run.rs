//! Rules 57 to 59: calls that mean something else because of what came before them.

use harness::Step;
use serde_json::json;

use super::check::checked;
use crate::cases::{Site, without};

pub fn an_object_that_the_run_keeps_is_not_deleted(site: &Site) {
    let mut it = site.created();
    let (program, census) = (it.inputs.clone(), site.census());
    let mark = site.sandbox.mark();

    site.reset();
    assert_eq!(it.apply(&program).unwrap(), Step::Same);
    it.resource.clone().delete().unwrap();
    assert_eq!(site.sandbox.writes_since(mark), [""; 0], "after it was found unchanged");

    site.reset();
    let mut importer = it.stranger();
    importer.urn += "-imported";
    importer.import(&it.import_id()).unwrap();
    it.resource.clone().delete().unwrap();
    assert_eq!(site.sandbox.writes_since(mark), [""; 0], "after it was imported");

    // `destroy --refresh` reads and compares too, and must still delete.
    site.reset();
    it.refresh().unwrap();
    it.delete().unwrap();
    assert!(site.case.is_exempt(41) || site.census() != census, "a refresh has spared it");
}

/// An `onError` hook that retries sends the same Create again.
pub fn a_repeated_create_resumes(site: &Site) {
    let with_one = site.census_with_one();
    let mut it = site.planned();
    let inputs = checked(&it, &it.inputs);
    let first = site.sandbox.refusing_after_one_write(|| it.create(&inputs, false));
    let id = first.expect_err("it succeeded").partial.expect("it is not partial").id;

    site.sandbox.fault(json!({ "times": 0, "effect": "failBefore", "status": 400 }));
    let second = it.create(&inputs, false).expect_err("it succeeded");
    site.sandbox.clear_faults();
    assert_eq!(second.partial.map(|state| state.id), Some(id.clone()), "the object is forgotten");

    it.state = Some(it.create(&inputs, false).unwrap());
    assert_eq!((it.id(), site.census()), (id, with_one));
    it.resource.assert_settled(&it.inputs);
}

pub fn an_import_makes_nothing_managed(site: &Site) {
    let mut it = site.created();
    let mut importer = it.stranger();
    importer.import(&it.import_id()).unwrap();
    importer.refresh().unwrap();
    let mut program = it.inputs.clone();
    for place in it.optional_inputs() {
        // An input is unmanaged if a program that never set it sees no drift in it.
        let mut modest = it.resource.clone();
        modest.state.as_mut().unwrap().inputs = without(&it.saved().inputs, &place.path);
        let smaller = without(&program, &place.path);
        let is_valid = importer.check(&smaller).unwrap().accepted();
        if is_valid.is_ok_and(|checked| checked[&place.path].is_null())
            && modest.refresh().is_ok_and(|drift| drift.is_some_and(|drift| !drift.changes()))
        {
            let diff = importer.changes(&smaller).unwrap();
            let is_reset = super::diff::roots(&diff).contains(&*place.path);
            assert!(!is_reset, "the program never set `{}`, yet it changes", place.path);
            program = smaller;
        }
    }
    importer.up(&program).unwrap();
    it.resource.assert_settled(&it.inputs);
}

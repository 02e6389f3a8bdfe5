//! Rules 22 to 31 and 38: Create, Update and Delete when nothing goes wrong.

use harness::values::{is_unknown, merged};
use harness::{Step, midway, reveal};
use serde_json::Value as Json;

use super::check::{checked, programs};
use super::diff::roots;
use crate::cases::shape::{Place, join};
use crate::cases::{Instance, Site, Stripped, Verb, without};

pub fn a_replacement_does_not_collide(site: &Site) {
    let mut it = site.created();
    let census = site.census();
    // The option `replaceOnChanges` makes a replacement of an update.
    let may_coexist = |changed: &Json| !it.changes(changed).unwrap().deletes_first();
    if let Some(changed) = it.changed().filter(may_coexist).filter(|_| !site.case.is_exempt(31)) {
        let mut twin = it.stranger();
        twin.up(&changed).expect("Diff does not set deleteBeforeReplace, yet the two collide");
        twin.destroy().unwrap();
    }
    let Some(replaced) = it.replaced() else { return };
    let mut old = it.resource.clone();
    assert_eq!(it.apply(&replaced).unwrap(), Step::Replace, "`replace` is no replacement");
    it.assert_settled(&replaced);
    assert_eq!(site.census().values().sum::<i64>(), census.values().sum::<i64>());
    if old.id() != it.id() && !site.case.is_exempt(41) {
        assert_eq!(old.refresh(), Ok(None), "the old object is still there");
    }
}

pub fn a_preview_writes_nothing(site: &Site, it: &Instance) {
    let mark = site.sandbox.mark();
    for program in programs(it) {
        it.preview(&program).unwrap();
    }
    if site.case.existing.is_none() {
        let new = site.planned();
        new.preview(&new.inputs).unwrap();
    }
    assert_eq!(site.sandbox.writes_since(mark), [""; 0]);
}

pub fn a_preview_predicts_the_outputs(site: &Site) {
    let mut it = site.ready_for(site.verbs().first().copied().unwrap_or(Verb::Update));
    for program in [Some(it.inputs.clone()), it.changed()].into_iter().flatten() {
        let (_, predicted) = it.preview(&program).unwrap();
        it.apply(&program).unwrap();
        // The engine takes a missing top-level output for an unknown one.
        for (name, predicted) in reveal(&predicted).as_object().unwrap() {
            assert_predicted(name, predicted, &it.outputs()[name]);
        }
        it.assert_settled(&program);
    }
}

fn assert_predicted(path: &str, predicted: &Json, real: &Json) {
    match (predicted, real) {
        _ if is_unknown(predicted) => {}
        (Json::Object(first), Json::Object(second)) => {
            for key in first.keys().chain(second.keys()) {
                let [predicted, real] = [predicted, real].map(|side| &side[key]);
                assert_predicted(&join(path, key), predicted, real);
            }
        }
        (Json::Array(first), Json::Array(second)) if first.len() == second.len() => {
            for (at, (predicted, real)) in first.iter().zip(second).enumerate() {
                assert_predicted(&format!("{path}[{at}]"), predicted, real);
            }
        }
        _ => assert_eq!(predicted, real, "the preview (left) is wrong about `{path}`"),
    }
}

/// The schema does not say which outputs are fixed, so this takes those that identify the object.
pub fn a_preview_keeps_stable_outputs(site: &Site) {
    let mut it = site.created();
    let Some(changed) = it.changed() else { return };
    let (before, predicted) = (it.outputs(), reveal(&it.preview(&changed).unwrap().1));
    it.apply(&changed).unwrap();
    for (name, value) in before.as_object().unwrap() {
        let identifies = ["uid", "createdAt", "createTime"].contains(&&**name)
            || site.case.schema()["inputProperties"][name]["willReplaceOnChanges"] == true
            || value.as_str().is_some_and(|text| text.len() > 8 && it.id().ends_with(text));
        if identifies && it.outputs()[name] == *value {
            assert_eq!(predicted[name], *value, "the preview loses `{name}`");
        }
    }
}

/// Whether the plugin has shown a wait on the row of `urn` since its `first` message.
pub fn is_waiting(site: &Site, urn: &str, first: usize) -> bool {
    let mut logs = site.plugin.logs().into_iter().skip(first);
    logs.any(|log| log.urn == urn && log.ephemeral && log.message.contains("waiting"))
}

pub fn returns_when_ready(site: &Site) {
    let mut it = site.ready_for(site.verbs().first().copied().unwrap_or(Verb::Update));
    for verb in site.verbs() {
        if site.case.waits.contains(&verb) {
            let (urn, first) = (it.urn.clone(), site.plugin.logs().len());
            site.sandbox.hold();
            let has_begun = || is_waiting(site, &urn, first);
            let (outcome, waited) =
                midway(|| it.perform(verb), has_begun, || site.sandbox.instant());
            outcome.unwrap();
            assert!(waited, "{verb:?} returned while the vendor was still at work");
        } else {
            it.perform(verb).unwrap();
        }
        if verb == Verb::Create {
            let ready = merged(&it.outputs(), &it.resolve(&site.case.outputs));
            assert_eq!(it.outputs(), ready, "the outputs are not those of a ready object");
        }
    }
}

pub fn removing_an_input_resets_it(site: &Site) {
    let mut it = site.created();
    let Stripped { program, kept, .. } = it.drop_optional_inputs();
    // A value that stayed is right if it is what a new object gets, too.
    if !kept.is_empty() {
        it.destroy().unwrap();
        it.apply(&program).unwrap();
    }
    for (name, value) in kept {
        assert_eq!(value, it.outputs()[&name], "removing `{name}` kept its value, left");
    }
}

pub fn an_update_spares_what_is_not_managed(site: &Site) {
    let mut it = site.created();
    let Some(changed) = it.changed() else { return };
    let (mut modest, mut program) = (it.resource.clone(), changed.clone());
    for Place { path: name, .. } in it.optional_inputs() {
        let mut without_it = modest.clone();
        without_it.state.as_mut().unwrap().inputs = without(&modest.saved().inputs, &name);
        let smaller = without(&program, &name);
        let is_unmanaged = changed[&name] == it.inputs[&name]
            && without_it.changes(&smaller).is_ok_and(|diff| !roots(&diff).contains(&*name))
            && checked(&without_it, &smaller)[&name].is_null()
            && without_it.clone().refresh().unwrap().is_some_and(|drift| !drift.changes());
        if is_unmanaged {
            (modest, program) = (without_it, smaller);
        }
    }
    assert_eq!(modest.up(&program).unwrap(), Step::Update);
    let inputs = checked(&it, &changed);
    it.state = Some(harness::State { inputs, ..modest.saved().clone() });
    it.assert_settled(&changed);
}

pub fn create_adopts_nothing(site: &Site) {
    let mut it = site.created();
    let census = site.census();
    let mut twin = it.stranger();
    match twin.up(&it.saved().inputs) {
        Ok(_) => assert_ne!(twin.id(), it.id(), "Create adopted an existing object"),
        Err(failure) => assert_eq!(failure.partial, None, "the failure claims the object"),
    }
    twin.destroy().unwrap();
    assert_eq!(site.census(), census);
    it.resource.assert_settled(&it.inputs);
}

pub fn concurrent_operations_all_take_effect(site: &Site) {
    let before = site.census();
    let mut all = [(); 3].map(|()| site.planned());
    for verb in site.verbs() {
        std::thread::scope(|scope| {
            let threads = all.each_mut().map(|it| scope.spawn(move || it.perform(verb)));
            threads.into_iter().for_each(|thread| thread.join().unwrap().unwrap());
        });
        for it in all.iter_mut().filter(|it| it.state.is_some()) {
            it.resource.assert_settled(&it.saved().inputs.clone());
        }
    }
    assert_eq!(site.census(), before);
}

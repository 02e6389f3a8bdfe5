//! Rules 10 to 15: Check.

use harness::protocol::check_request::AutonamingOptions;
use harness::protocol::check_request::autonaming_options::Mode;
use harness::values::{UNKNOWNS, map_children, merged, without_record};
use harness::{Resource, reveal, secret};
use regex::Regex;
use serde_json::{Value as Json, json};

use crate::cases::shape::{Place, is_auto_named, misfit, names, places};
use crate::cases::{Instance, Site};

/// The file's program, then that with `change` and with `replace`.
pub fn programs(it: &Instance) -> Vec<Json> {
    [Some(it.inputs.clone()), it.changed(), it.replaced()].into_iter().flatten().collect()
}

#[track_caller]
pub fn checked(resource: &Resource, program: &Json) -> Json {
    resource.check(program).unwrap().accepted().unwrap()
}

pub fn is_pure(site: &Site, it: &Instance) {
    let holds_others = matches!(site.case.name.as_str(), "Project" | "Environment");
    for program in programs(it) {
        let mark = site.sandbox.mark();
        assert_eq!(it.check(&program), it.check(&program));
        assert_eq!(site.sandbox.mark(), mark, "Check called the API");
        assert_eq!(it.changes(&program), it.changes(&program));
        // The Diff of a replacement looks for the data that would go with the old half.
        if holds_others && it.replaced().as_ref() == Some(&program) {
            assert_eq!(site.sandbox.writes_since(mark), [""; 0]);
        } else {
            assert_eq!(site.sandbox.mark(), mark, "Diff called the API");
        }
    }
}

pub fn is_idempotent(_: &Site, it: &Instance) {
    for program in programs(it) {
        let once = checked(&it.stranger(), &program);
        assert_eq!(checked(&it.stranger(), &once), once);
    }
}

pub fn reports_every_mistake(site: &Site, it: &Instance) {
    let missing = names(&site.case.schema()["requiredInputs"]).next();
    let mut program = it.inputs.clone();
    let mut expected: Vec<_> =
        missing.into_iter().chain(["noSuchInput"]).map(String::from).collect();
    let scalars =
        it.places().into_iter().filter(|at| !at.value.is_object() && !at.value.is_array());
    for place in scalars.filter(|place| Some(place.root()) != missing) {
        if let Some(wrong) = out_of_range(&place).or_else(|| misfit(place.spec)) {
            program = place.set(&program, wrong);
            expected.push(place.path);
        }
    }
    let program = merged(&program, &json!({ missing.unwrap_or_default(): null, "noSuchInput": 1 }));
    let failures = it.stranger().check(&program).unwrap().failures;
    for path in expected {
        let is_named = failures.iter().any(|failure| failure.reason.contains(&format!("`{path}`")));
        assert!(is_named, "no failure names `{path}`: {failures:?}");
    }
}

fn out_of_range(place: &Place) -> Option<Json> {
    let least = Regex::new(r"(?:From|At least) (-?[0-9]+)(?: to [0-9]+)?\.").unwrap();
    let text = place.spec["description"].as_str().filter(|_| place.value.is_number())?;
    Some((least.captures(text)?[1].parse::<i64>().ok()? - 1).into())
}

pub fn accepts_unknowns_and_secrets(site: &Site) {
    let it = site.created();
    let stranger = it.stranger();
    checked(&stranger, &map_children(&it.inputs, secret_throughout));
    // One at a time, so that a rule that spans inputs sees the others.
    let forms = UNKNOWNS.iter().flat_map(|sentinel| [json!(sentinel), secret(*sentinel)]);
    for (place, form) in it.places().iter().zip(forms.cycle()) {
        let checked = stranger.check(&place.set(&it.inputs, form)).unwrap().accepted();
        let outcome = checked.and_then(|checked| match place.is_top_level() {
            true => it.update(&checked, true).map(drop),
            false => Ok(()),
        });
        outcome.unwrap_or_else(|failure| panic!("with `{}` unknown: {failure:?}", place.path));
    }
}

fn secret_throughout(value: &Json) -> Json {
    secret(map_children(value, secret_throughout))
}

pub fn treats_null_as_absent(site: &Site, it: &Instance) {
    let mut program = it.inputs.clone();
    let nested = it.places().into_iter();
    let nested =
        nested.filter_map(|at| Some((at.pointer.clone(), &at.object_type()?["properties"])));
    for (pointer, properties) in
        nested.chain([(String::new(), &site.case.schema()["inputProperties"])])
    {
        let object = program.pointer_mut(&pointer).unwrap().as_object_mut().unwrap();
        for name in properties.as_object().unwrap().keys() {
            object.entry(name).or_insert(Json::Null);
        }
    }
    assert_eq!(checked(it, &program), checked(it, &it.inputs));
    assert!(!it.changes(&program).unwrap().changes());
}

pub fn generates_names(site: &Site) {
    let mut it = site.planned();
    let all = places(&site.case.schema()["inputProperties"], &reveal(&checked(&it, &it.inputs)));
    let Some(name) = all.iter().find(|place| is_auto_named(place.spec)) else { return };
    let (parent, key) = name.pointer.rsplit_once('/').unwrap();
    if let Some(Json::Object(parent)) = it.inputs.pointer_mut(parent) {
        parent.remove(key);
    }
    let program = it.inputs.clone();
    let name_for =
        |resource: &Resource| checked(resource, &program).pointer(&name.pointer).cloned();
    assert_eq!(name_for(&it), name_for(&it), "the name does not follow the seed");
    assert_ne!(name_for(&it), name_for(&it.stranger()), "the name does not follow the seed");

    let under = |mode: Mode| {
        let options = AutonamingOptions { proposed_name: "proposed".into(), mode: mode.into() };
        Resource { autonaming: Some(options), ..it.stranger() }
    };
    assert_eq!(name_for(&under(Mode::Propose)), Some("proposed".into()));
    assert_eq!(name_for(&under(Mode::Enforce)), Some("proposed".into()));
    under(Mode::Disable).check(&program).unwrap().accepted().unwrap_err().mentions(&[&name.path]);

    it.urn += "-With_Capitals-and-a-name-that-is-longer-than-most-vendors-would-ever-allow";
    it.apply(&program).expect("the vendor refuses a generated name");
    it.seed += 1;
    assert_eq!(name_for(&it).as_ref(), it.saved().inputs.pointer(&name.pointer));

    // Whether a replacement would collide follows who gave the name, and not how it looks.
    let Some(replaced) = it.replaced().filter(|it| it.pointer(&name.pointer).is_none()) else {
        return;
    };
    let deletes_first = |it: &Resource, program| it.changes(program).unwrap().deletes_first();
    let renamed = Resource { urn: it.urn.clone() + "-renamed", ..it.resource.clone() };
    assert_eq!(deletes_first(&renamed, &replaced), deletes_first(&it, &replaced), "after a rename");
    let pinned = without_record(&checked(&it, &replaced));
    assert_eq!(deletes_first(&it, &pinned), deletes_first(&renamed, &pinned), "with a fixed name");
}

//! Rules 16 to 21: Diff.

use std::collections::BTreeSet;

use harness::protocol::diff_response::DiffChanges;
use harness::values::{map_children, merged};
use harness::{Diff, Step, reveal, secret, unknown};
use serde_json::{Value as Json, json};

use super::check::{checked, programs};
use crate::cases::shape::{anywhere, join, places, root_of, says};
use crate::cases::{Instance, Site};

pub fn roots(diff: &Diff) -> BTreeSet<&str> {
    diff.kinds.keys().map(|path| root_of(path)).collect()
}

pub fn agrees_with_itself(_: &Site, it: &Instance) {
    for program in programs(it) {
        let diff = it.changes(&program).unwrap();
        let Diff { response, kinds } = &diff;
        let expected = if kinds.is_empty() { DiffChanges::DiffNone } else { DiffChanges::DiffSome };
        assert_eq!((response.changes(), response.has_detailed_diff), (expected, true));
        let sorted = |keys: &[String]| keys.iter().cloned().collect::<BTreeSet<_>>();
        assert_eq!(Vec::from_iter(sorted(&response.diffs)), Vec::from_iter(roots(&diff)));
        assert_eq!(response.diffs.len(), roots(&diff).len(), "a key is listed twice");
        let replacing = kinds.iter().filter(|(_, kind)| kind.ends_with("_REPLACE"));
        let replacing = replacing.map(|(path, _)| root_of(path).to_owned());
        assert_eq!(sorted(&response.replaces), replacing.collect());
    }
}

pub fn names_what_changed(site: &Site, it: &Instance) {
    match it.changed() {
        Some(changed) => {
            let diff = it.changes(&changed).unwrap();
            assert!(diff.changes() && !diff.replaces(), "`change` is no update: {:?}", diff.kinds);
            let untouched = roots(&diff).into_iter().find(|root| changed[root] == it.inputs[root]);
            assert_eq!(untouched, None, "it reports an input that did not change");
        }
        None => {
            let mut inputs = site.case.schema()["inputProperties"].as_object().unwrap().iter();
            let mutable = inputs.find(|(name, spec)| {
                !anywhere(spec, &will_replace) && *name != "timeouts" && *name != "forceDestroy"
            });
            assert_eq!(mutable.map(|input| input.0), None, "the file needs a `change`");
        }
    }
    for (place, diff) in it.single_edits() {
        // An edit inside a set is told as the set's change, or as one item going and one coming.
        let outside_lists = |path: &str| path.split('[').next().unwrap().to_owned();
        let (edited, paths) = (outside_lists(&place.path), diff.paths());
        let is_there = |path: &&str| outside_lists(path).starts_with(&edited);
        assert!(paths.iter().all(is_there), "editing `{}` reports {paths:?}", place.path);
    }
    let awkward = r#"example.com/a"b"#;
    for map in it.places().iter().filter(|at| at.spec["additionalProperties"]["type"] == "string") {
        let grown = map.set(&it.inputs, merged(&map.value, &json!({ awkward: "1" })));
        if let (Ok(diff), false) = (it.changes(&grown), map.path.contains('[')) {
            assert_eq!(diff.paths(), [join(&map.path, awkward)]);
        }
    }
}

fn will_replace(spec: &Json) -> bool {
    spec["willReplaceOnChanges"] == true
}

pub fn replaces_as_the_schema_says(site: &Site, it: &Instance) {
    let mut inputs = site.case.schema()["inputProperties"].as_object().unwrap().values();
    let can_replace = inputs.any(|spec| anywhere(spec, &will_replace));
    let has_example = site.case.replace.is_some() || site.case.existing.is_some();
    assert!(has_example || !can_replace, "the file needs a `replace`");
    for (place, diff) in it.single_edits().iter().filter(|(_, diff)| diff.changes()) {
        assert_eq!(diff.replaces(), place.replaces, "editing `{}`: {:?}", place.path, diff.kinds);
    }
}

pub fn counts_an_unknown_as_a_change(site: &Site, it: &Instance) {
    for place in it.places().iter().filter(|place| place.is_top_level()) {
        let (name, may_replace) = (&place.path, anywhere(place.spec, &will_replace));
        match it.diff(&place.set(&checked(it, &it.inputs), unknown())) {
            Ok(diff) => {
                assert!(roots(&diff).contains(&**name), "an unknown `{name}` is no change");
                assert!(diff.replaces() || !place.replaces, "an unknown `{name}` does not replace");
                let allowed = may_replace || site.case.is_exempt(18);
                assert!(allowed || !diff.replaces(), "an unknown `{name}` replaces");
            }
            Err(refusal) => assert!(may_replace, "an unknown `{name}` is refused: {refusal:?}"),
        }
    }
}

/// A guard that took an unknown for `""` or 0 would refuse a program that turns out unchanged.
pub fn an_unknown_is_not_refused(_: &Site, it: &Instance) {
    let inputs = checked(it, &it.inputs);
    for place in it.places().iter().filter(|at| !at.replaces && !anywhere(at.spec, &will_replace)) {
        let outcome = it.changes(&place.set(&inputs, unknown()));
        outcome.unwrap_or_else(|refusal| panic!("with `{}` unknown: {refusal:?}", place.path));
    }
}

pub fn an_equivalent_program_writes_nothing(site: &Site) {
    let mut it = site.created();
    let mut program = reveal(&it.saved().inputs);
    // Innermost first, so that no list has moved before its turn.
    for place in places(&site.case.schema()["inputProperties"], &program).iter().rev() {
        let Some(Json::Array(items)) = program.pointer(&place.pointer) else { continue };
        let reordered = place.set(&program, items.iter().rev().cloned().collect());
        if it.changes(&reordered).is_ok_and(|diff| !diff.changes()) {
            program = reordered;
        } else {
            let is_a_set = says(place.spec, "any order") || place.path.ends_with("Variables");
            assert!(!is_a_set, "the order of `{}` matters", place.path);
        }
    }
    let mark = site.sandbox.mark();
    for program in [program.clone(), map_children(&program, |input| secret(input.clone()))] {
        assert_ne!(it.apply(&program).unwrap(), Step::Replace);
        assert_eq!(site.sandbox.writes_since(mark), [""; 0]);
    }
}

pub fn honours_ignore_changes(site: &Site) {
    let mut it = site.created();
    let Some(changed) = it.changed() else { return };
    let diff = it.changes(&changed).unwrap();
    let mut unaware = it.resource.clone();
    let index = regex::Regex::new(r"\[[0-9]+\]").unwrap();
    let wildcards = diff.kinds.keys().map(|path| index.replace_all(path, "[*]").into_owned());
    let by_root = roots(&diff).into_iter().map(String::from);
    for ignored in [vec!["*".to_owned()], wildcards.collect(), by_root.collect()] {
        unaware.ignore_changes = ignored;
        let left = unaware.changes(&changed).unwrap();
        assert_eq!(left.paths(), [""; 0], "while ignoring {:?}", unaware.ignore_changes);
    }
    it.apply(&changed).unwrap();
    unaware.update(&checked(&unaware, &it.inputs), false).unwrap();
    it.assert_settled(&changed);
}

//! What holds for all values, tried on the shape of every real resource.

use std::time::Duration;

use proptest::prelude::*;
use proptest::test_runner::TestRunner;

use super::arbitrary::{config, inputs, text, value};
use crate::operation::Operation;
use crate::resource::lifecycle::ResourceType;
use crate::resource::path::Path;
use crate::resource::shape::Shape;
use crate::resource::walk::compare::same;
use crate::resource::walk::diff::{Sides, diff};
use crate::resource::walk::overlay::overlay;
use crate::resource::walk::view::{View, satisfies};
use crate::resource::{Autonaming, Differences, Existing, Naming, Value, Wanted, parse_duration};

const CASES_PER_RESOURCE: u32 = 24;

fn for_every_resource(noise: bool, test: impl Fn(&ResourceType, Value, Value)) {
    for (token, resource) in &crate::package().resources {
        let pair = (inputs(resource.inputs(), noise), inputs(resource.inputs(), noise));
        let outcome = TestRunner::new(config(CASES_PER_RESOURCE)).run(&pair, |(a, b)| {
            test(resource, a, b);
            Ok(())
        });
        outcome.unwrap_or_else(|failure| panic!("{token}: {failure}"));
    }
}

fn checked(resource: &ResourceType, inputs: Value) -> Value {
    let naming = Naming { seed: vec![1], mode: Autonaming::Random };
    let op = Operation::unattended(Duration::from_secs(1));
    resource.check(&op, "it", &Value::empty_object(), inputs, &naming).inputs
}

fn differences(shape: &Shape, old: &Value, new: &Value) -> Differences {
    diff(shape, Sides { old: Some(old), new: Some(new), seen: Some(old) }, &[])
}

fn with_sets_reversed(shape: &Shape, value: &Value) -> Value {
    let mut value = shape.map_children(value, &mut |s, child| Some(with_sets_reversed(s, child)));
    if let (true, Value::List(items)) = (shape.is_set(), value.peek_mut()) {
        items.reverse();
    }
    value
}

#[test]
fn check_is_idempotent_on_any_input() {
    for_every_resource(true, |resource, given, _| {
        let once = checked(resource, given);
        assert_eq!(checked(resource, once.clone()), once);
    });
}

#[test]
fn diff_of_any_two_values_gives_paths_that_the_engine_can_read() {
    for_every_resource(true, |resource, old, new| {
        let existing = Existing { id: "id".into(), inputs: old.clone(), outputs: old };
        let found = resource.diff(&existing, &Wanted::new(new, Vec::new()));
        let Ok(found) = found else { return };
        for path in found.by_path.keys() {
            assert_eq!(Path::parse(&path.to_string()), *path);
            assert!(resource.state().field(path.root()).is_some(), "{path}");
        }
    });
}

#[test]
fn diff_is_blind_to_set_order_and_secret_marks() {
    for_every_resource(false, |resource, given, _| {
        let shape = resource.inputs();
        let reordered = Value::from(with_sets_reversed(shape, &given).to_json());
        assert_eq!(differences(shape, &given, &given).by_path, [].into());
        assert_eq!(differences(shape, &given, &reordered).by_path, [].into());
    });
}

#[test]
fn a_refresh_of_an_unchanged_object_keeps_the_programs_spelling() {
    for_every_resource(false, |resource, given, _| {
        let (shape, saved) = (resource.inputs(), checked(resource, given));
        let live = Value::from(with_sets_reversed(shape, &saved).to_json());
        assert_eq!(View::Inputs.of(shape, &saved, &live), saved);
    });
}

#[test]
fn an_update_reaches_what_is_wanted_and_then_has_nothing_to_write() {
    for_every_resource(false, |resource, old, new| {
        let (shape, old, new) = (resource.inputs(), checked(resource, old), checked(resource, new));
        let target = overlay(shape, Some(&old), Some(&new), &[&old]);
        assert!(satisfies(shape, target.as_ref(), &new), "{target:?}");
        let again = overlay(shape, target.as_ref(), Some(&new), &[&new]);
        assert!(same(shape, again.as_ref(), target.as_ref()), "{again:?}");
    });
}

proptest! {
    #![proptest_config(config(512))]

    #[test]
    fn a_path_survives_being_spelt(root in "[a-z]{1,4}", keys in prop::collection::vec((text(), any::<Option<u8>>()), 0..4)) {
        let path = keys.iter().fold(Path::default().key(&root), |path, (key, index)| match index {
            Some(index) => path.key(key).index((*index).into()),
            None => path.key(key),
        });
        prop_assert_eq!(Path::parse(&path.spellable().to_string()), path.spellable());
    }

    #[test]
    fn any_text_is_some_path(text in r#"[a\[\]"\\.*0é]{0,10}"#) {
        prop_assert!(!Path::parse(&text).steps().is_empty());
    }

    #[test]
    fn debug_output_shows_nothing_of_a_secret(value in value()) {
        prop_assert_eq!(format!("{:?}", Value::List(vec![value.into_secret()])), "[[secret]]");
    }

    #[test]
    fn a_duration_is_the_sum_of_its_parts(hours in 0..10_000_u64, minutes in 0..100_u64, seconds in 0..100_u64) {
        let sum = Duration::from_secs(hours * 3600 + minutes * 60 + seconds);
        prop_assert_eq!(parse_duration(&format!("{hours}h{minutes}m{seconds}s")), Some(sum));
    }

    #[test]
    fn any_duration_that_parses_can_be_a_deadline(text in "([0-9]{1,20}(\\.[0-9])?(ns|ms|s|m|h|d|y| )){1,3}") {
        let limit = parse_duration(&text).filter(|limit| limit.as_secs() > 60);
        prop_assert!(limit.is_none_or(|limit| Operation::unattended(limit).may_continue().is_ok()));
    }
}

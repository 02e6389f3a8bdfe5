//! The inputs that a program can do without.

use harness::values::merged;
use serde_json::{Value as Json, json};

use super::Instance;
use super::shape::{Place, anywhere, is_auto_named, is_write_only, says};

pub fn without(program: &Json, name: &str) -> Json {
    merged(program, &json!({ name: null }))
}

/// What dropping the optional inputs came to.
pub struct Stripped {
    pub program: Json,
    pub dropped: Vec<String>,
    /// Each dropped input whose output stayed, at a value other than its default.
    pub kept: Vec<(String, Json)>,
}

impl Instance<'_> {
    /// The top-level inputs that a program could do without, and that a refresh would show.
    pub fn optional_inputs(&self) -> Vec<Place> {
        let is_optional = |place: &Place| {
            place.is_top_level()
                && place.path != "forceDestroy"
                && !anywhere(place.spec, &|spec| {
                    is_auto_named(spec) || says(spec, "Required to create")
                })
                && !is_write_only(place.spec)
        };
        self.places().into_iter().filter(is_optional).collect()
    }

    /// Removes, one update each, those that should then reset in place.
    pub fn drop_optional_inputs(&mut self) -> Stripped {
        let (mut program, mut dropped, mut kept) = (self.inputs.clone(), Vec::new(), Vec::new());
        for Place { path: name, spec, .. } in self.optional_inputs() {
            let smaller = without(&program, &name);
            if says(spec, "Removing it keeps")
                || !self.changes(&smaller).is_ok_and(|diff| !diff.replaces())
            {
                continue;
            }
            let before = self.outputs()[&name].take();
            // Other inputs may depend on it in ways that only the vendor knows.
            if let Err(failure) = self.apply(&smaller) {
                assert!(!failure.message.contains("onMismatch"), "without `{name}`: {failure:?}");
                self.apply(&program).unwrap();
                continue;
            }
            program = smaller;
            self.assert_settled(&program);
            if !before.is_null() && self.outputs()[&name] == before && before != spec["default"] {
                kept.push((name.clone(), before));
            }
            dropped.push(name);
        }
        Stripped { program, dropped, kept }
    }
}

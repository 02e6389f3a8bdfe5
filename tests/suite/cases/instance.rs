//! One object of the resource that a data file describes.

use std::ops::{Deref, DerefMut};
use std::sync::OnceLock;

use harness::values::merged;
use harness::{Diff, Failure, Resource, Step};
use serde_json::{Value as Json, json};

use super::shape::{Place, assert_valid, places};
use super::{Site, Verb};

/// The resource under test. It is destroyed when dropped.
pub struct Instance<'a> {
    site: &'a Site,
    pub resource: Resource,
    /// The file's `inputs`, as they are for this instance.
    pub inputs: Json,
    number: u32,
    single_edits: OnceLock<Vec<(Place, Diff)>>,
}

impl<'a> Instance<'a> {
    pub(super) fn new(site: &'a Site, number: u32) -> Self {
        let resource = site.plugin.resource(&site.case.token(), &format!("subject{number}"));
        let inputs = site.resolve(&site.case.inputs, number, None);
        Self { site, resource, inputs, number, single_edits: OnceLock::new() }
    }

    pub fn resolve(&self, template: &Json) -> Json {
        self.site.resolve(template, self.number, Some(&self.resource))
    }

    fn patched(&self, patch: &Option<Json>) -> Option<Json> {
        patch.as_ref().map(|patch| merged(&self.inputs, &self.resolve(patch)))
    }

    /// The program with the file's `change`.
    pub fn changed(&self) -> Option<Json> {
        self.patched(&self.site.case.change)
    }

    /// The program with the file's `replace`.
    pub fn replaced(&self) -> Option<Json> {
        self.patched(&self.site.case.replace)
    }

    pub fn import_id(&self) -> String {
        let id = self.site.case.import_id.as_ref().map(|id| self.resolve(id));
        id.map_or_else(|| self.id(), |id| id.as_str().unwrap().to_owned())
    }

    /// Every value in the inputs.
    pub fn places(&self) -> Vec<Place> {
        places(&self.site.case.schema()["inputProperties"], &self.inputs)
    }

    /// The paths of the texts in `program` that the sandbox has, which shows write-only ones too.
    pub fn held_by_vendor(&self, program: &Json) -> Vec<String> {
        let objects = format!("{:?}", self.site.sandbox.objects());
        let places = places(&self.site.case.schema()["inputProperties"], program).into_iter();
        let is_held =
            |it: &Place| it.is_free_text() && objects.contains(&format!("{:?}", it.value));
        places.filter(is_held).map(|place| place.path).collect()
    }

    /// For each scalar input that can take another value, the diff of that one edit.
    pub fn single_edits(&self) -> &[(Place, Diff)] {
        let edited = |place: Place| {
            let others = match &place.value {
                Json::Bool(flag) => vec![json!(!flag)],
                Json::Number(number) => {
                    [1.0, -1.0].map(|by| json!(number.as_f64().unwrap() + by)).into()
                }
                Json::String(text) if place.is_free_text() => {
                    vec![json!(format!("{text}1")), json!(text.replace(['0', '1'], "2"))]
                }
                _ => place.choices().into_iter().cloned().collect(),
            };
            let mut others = others.into_iter().filter(|other| *other != place.value);
            let diff =
                others.find_map(|other| self.changes(&place.set(&self.inputs, other)).ok())?;
            Some((place, diff))
        };
        self.single_edits.get_or_init(|| self.places().into_iter().filter_map(edited).collect())
    }

    /// The same resource in a stack that does not hold it.
    pub fn stranger(&self) -> Resource {
        Resource { state: None, seed: self.seed + 100, ..self.resource.clone() }
    }

    pub fn perform(&mut self, verb: Verb) -> Result<(), Failure> {
        match verb {
            Verb::Create => self.apply(&self.inputs.clone()).map(drop),
            Verb::Update => self.apply(&self.changed().unwrap()).map(drop),
            Verb::Delete => self.destroy(),
        }
    }

    /// `up`, with whatever it saves held against the schema.
    #[track_caller]
    pub fn apply(&mut self, program: &Json) -> Result<Step, Failure> {
        if let (None, Some(id)) = (&self.state, &self.site.case.existing) {
            let id = self.resolve(id);
            self.import(id.as_str().unwrap())?;
        }
        let outcome = self.up(program);
        if let Some(state) = &self.state {
            assert_valid(self.site.case.schema(), &state.outputs);
        }
        outcome
    }
}

impl Deref for Instance<'_> {
    type Target = Resource;

    fn deref(&self) -> &Resource {
        &self.resource
    }
}

impl DerefMut for Instance<'_> {
    fn deref_mut(&mut self) -> &mut Resource {
        &mut self.resource
    }
}

impl Drop for Instance<'_> {
    fn drop(&mut self) {
        let was_failing = std::thread::panicking();
        if was_failing {
            self.site.reset();
        }
        self.timeout = 0.0;
        // An object that outlives its resource must not carry one rule's values into the next.
        if self.site.case.existing.is_some() && self.state.is_some() {
            let original = self.resolve(&self.site.case.inputs);
            let restored = self.up(&original);
            assert!(was_failing || restored.is_ok(), "restoring it: {restored:?}");
        }
        let destroyed = self.destroy();
        assert!(was_failing || destroyed.is_ok(), "cleaning up: {destroyed:?}");
    }
}

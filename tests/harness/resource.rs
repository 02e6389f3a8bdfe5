//! One resource, taken through the calls that the engine would make and keeping the state that
//! the engine would keep.

use std::hash::{DefaultHasher, Hash, Hasher};

use serde_json::{Value as Json, json};

use crate::protocol::check_request::AutonamingOptions;
use crate::protocol::*;
use crate::values::{from_struct, holds_unknown, reveal, to_struct, without_record};
use crate::{Checked, Diff, Failure, Plugin, State};

/// A clone is a second stack that holds the same object.
#[derive(Clone)]
pub struct Resource {
    pub plugin: Plugin,
    pub urn: String,
    /// `None` until it is created or imported, and once it is destroyed or found gone.
    pub state: Option<State>,
    /// The option `customTimeouts`, in seconds. Zero is unset.
    pub timeout: f64,
    /// The option `ignoreChanges`. Unlike the engine, this copies no old value into the inputs.
    pub ignore_changes: Vec<String>,
    pub autonaming: Option<AutonamingOptions>,
    /// With the URN, gives Check's `randomSeed`. It moves on at each replacement.
    pub seed: u64,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Step {
    Same,
    Create,
    Update,
    Replace,
}

struct Plan {
    step: Step,
    inputs: Json,
    deletes_first: bool,
}

impl Resource {
    pub(crate) fn new(plugin: Plugin, token: &str, name: &str) -> Self {
        Self {
            plugin,
            urn: format!("urn:pulumi:test::test::{token}::{name}"),
            state: None,
            timeout: 0.0,
            ignore_changes: Vec::new(),
            autonaming: None,
            seed: 0,
        }
    }

    #[track_caller]
    pub fn saved(&self) -> &State {
        self.state.as_ref().unwrap_or_else(|| panic!("{} is not in state", self.urn))
    }

    #[track_caller]
    pub fn id(&self) -> String {
        self.saved().id.clone()
    }

    /// Without secret marks and the private record, which [`Self::saved`] has.
    #[track_caller]
    pub fn outputs(&self) -> Json {
        without_record(&reveal(&self.saved().outputs))
    }

    /// `self` after an [`Self::up`] that must succeed.
    #[track_caller]
    pub fn created(mut self, inputs: Json) -> Self {
        self.up(&inputs).unwrap();
        self
    }

    /// `pulumi up`. A partial failure is kept in state.
    pub fn up(&mut self, inputs: &Json) -> Result<Step, Failure> {
        let Plan { step, inputs, deletes_first } = self.plan(inputs)?;
        match step {
            Step::Same => self.state.as_mut().unwrap().inputs = inputs,
            Step::Create => self.keep(self.create(&inputs, false), inputs)?,
            Step::Update => self.keep(self.update(&inputs, false), self.saved().inputs.clone())?,
            Step::Replace => {
                self.seed += 1;
                if deletes_first {
                    self.delete()?;
                }
                let mut old = self.clone();
                self.keep(self.create(&inputs, false), inputs)?;
                old.delete()?;
            }
        }
        Ok(step)
    }

    /// `pulumi preview`: the step, and the outputs that it predicts.
    pub fn preview(&self, inputs: &Json) -> Result<(Step, Json), Failure> {
        let Plan { step, inputs, .. } = self.plan(inputs)?;
        let predicted = match step {
            Step::Same => self.saved().clone(),
            Step::Create | Step::Replace => self.create(&inputs, true)?,
            Step::Update => self.update(&inputs, true)?,
        };
        Ok((step, predicted.outputs))
    }

    /// Check and Diff against the saved state.
    pub fn changes(&self, inputs: &Json) -> Result<Diff, Failure> {
        self.diff(&self.check(inputs)?.accepted()?)
    }

    /// `pulumi refresh`: the drift that it would show, or `None` if the object is gone.
    pub fn refresh(&mut self) -> Result<Option<Diff>, Failure> {
        let before = self.saved().clone();
        self.state = self.read(&before)?;
        self.state.is_some().then(|| self.diff(&before.inputs)).transpose()
    }

    /// `pulumi import`: the inputs that it would write into a program.
    pub fn import(&mut self, id: &str) -> Result<Json, Failure> {
        self.plugin.note_step();
        self.state = self.read(&State { id: id.to_owned(), ..State::default() })?;
        let state = self.state.as_ref().ok_or_else(|| Failure::plain("it does not exist"))?;
        Ok(without_record(&state.inputs))
    }

    /// `pulumi destroy`. It is a run of its own, since a run spares the objects that it has kept.
    pub fn destroy(&mut self) -> Result<(), Failure> {
        self.plugin.start_deleting();
        self.delete()
    }

    /// Delete, within the run that is under way.
    pub fn delete(&mut self) -> Result<(), Failure> {
        let Some(State { id, inputs, outputs, .. }) = &self.state else { return Ok(()) };
        let request = DeleteRequest {
            id: id.clone(),
            urn: self.urn.clone(),
            properties: to_struct(outputs),
            timeout: self.timeout,
            old_inputs: to_struct(inputs),
        };
        self.plugin.call(async |client| client.delete(request).await)?;
        self.state = None;
        Ok(())
    }

    /// Asserts that the object is finished, and is just as `program` asks.
    #[track_caller]
    pub fn assert_settled(&mut self, program: &Json) {
        let drift = self.refresh().unwrap().expect("the object in state does not exist");
        assert_eq!(self.saved().init_errors, [""; 0], "the object is unfinished");
        assert_eq!(drift.paths(), [""; 0], "a refresh finds drift");
        assert_eq!(self.changes(program).unwrap().paths(), [""; 0], "a preview finds changes");
    }

    fn plan(&self, program: &Json) -> Result<Plan, Failure> {
        let inputs = self.check(program)?.accepted()?;
        let Some(state) = &self.state else {
            return Ok(Plan { step: Step::Create, inputs, deletes_first: false });
        };
        let diff = self.diff(&inputs)?;
        if diff.replaces() {
            let successor = Self { state: None, seed: self.seed + 1, ..self.clone() };
            let inputs = successor.check(program)?.accepted()?;
            return Ok(Plan { step: Step::Replace, inputs, deletes_first: diff.deletes_first() });
        }
        let updates = diff.changes() || !state.init_errors.is_empty();
        Ok(Plan {
            step: if updates { Step::Update } else { Step::Same },
            inputs,
            deletes_first: false,
        })
    }

    /// Saves an outcome. A partial failure is saved with `inputs_if_partial`.
    fn keep(
        &mut self,
        outcome: Result<State, Failure>,
        inputs_if_partial: Json,
    ) -> Result<(), Failure> {
        let state = match &outcome {
            Ok(state) => state.clone(),
            Err(Failure { partial: Some(state), .. }) => {
                State { inputs: inputs_if_partial, ..*state.clone() }
            }
            Err(plain) => return Err(plain.clone()),
        };
        let is_lost = state.id.is_empty() || holds_unknown(&state.outputs);
        assert!(!is_lost, "the engine would refuse this state and lose the object: {state:?}");
        self.state = Some(state);
        outcome.map(drop)
    }
}

/// The single calls. None of them changes `state`.
impl Resource {
    pub fn check(&self, inputs: &Json) -> Result<Checked, Failure> {
        self.plugin.note_step();
        let mut hasher = DefaultHasher::new();
        (&self.urn, self.seed).hash(&mut hasher);
        let request = CheckRequest {
            urn: self.urn.clone(),
            olds: to_struct(self.state.as_ref().map_or(&json!({}), |state| &state.inputs)),
            news: to_struct(inputs),
            random_seed: hasher.finish().to_le_bytes().repeat(4),
            autonaming: self.autonaming.clone(),
        };
        Ok(self.plugin.call(async |client| client.check(request).await)?.into())
    }

    pub fn diff(&self, checked: &Json) -> Result<Diff, Failure> {
        self.plugin.note_step();
        let saved = self.saved();
        let request = DiffRequest {
            id: saved.id.clone(),
            urn: self.urn.clone(),
            olds: to_struct(&saved.outputs),
            news: to_struct(checked),
            ignore_changes: self.ignore_changes.clone(),
            old_inputs: to_struct(&saved.inputs),
        };
        Ok(self.plugin.call(async |client| client.diff(request).await)?.into())
    }

    pub fn create(&self, checked: &Json, preview: bool) -> Result<State, Failure> {
        self.plugin.note_step();
        let (urn, properties) = (self.urn.clone(), to_struct(checked));
        let request = CreateRequest { urn, properties, timeout: self.timeout, preview };
        let CreateResponse { id, properties } =
            self.plugin.call(async |client| client.create(request).await)?;
        let (inputs, outputs) = (checked.clone(), from_struct(properties));
        Ok(State { id, inputs, outputs, init_errors: Vec::new() })
    }

    pub fn update(&self, checked: &Json, preview: bool) -> Result<State, Failure> {
        self.plugin.note_step();
        let saved = self.saved();
        let request = UpdateRequest {
            id: saved.id.clone(),
            urn: self.urn.clone(),
            olds: to_struct(&saved.outputs),
            news: to_struct(checked),
            timeout: self.timeout,
            ignore_changes: self.ignore_changes.clone(),
            preview,
            old_inputs: to_struct(&saved.inputs),
        };
        let response = self.plugin.call(async |client| client.update(request).await)?;
        let (inputs, outputs) = (checked.clone(), from_struct(response.properties));
        Ok(State { id: saved.id.clone(), inputs, outputs, init_errors: Vec::new() })
    }

    /// Reads the object of `known`. An unfinished one is a success, with its `init_errors`.
    pub fn read(&self, known: &State) -> Result<Option<State>, Failure> {
        let request = ReadRequest {
            id: known.id.clone(),
            urn: self.urn.clone(),
            properties: to_struct(&known.outputs),
            inputs: to_struct(&known.inputs),
            timeout: self.timeout,
        };
        match self.plugin.call(async |client| client.read(request).await) {
            Ok(gone) if gone == ReadResponse::default() => Ok(None),
            Ok(ReadResponse { id, properties, inputs }) => {
                let whole = !id.is_empty() && properties.is_some() && inputs.is_some();
                assert!(whole, "Read's answer for {} is neither whole nor empty", self.urn);
                let (inputs, outputs) = (from_struct(inputs), from_struct(properties));
                Ok(Some(State { id, inputs, outputs, init_errors: Vec::new() }))
            }
            Err(Failure { partial: Some(state), .. }) => Ok(Some(*state)),
            Err(plain) => Err(plain),
        }
    }
}

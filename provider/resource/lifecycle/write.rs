//! Create and Update. Once an object may have changed, every way out leads through `conclude`.

use std::time::Duration;

use super::unfinished::Unfinished;
use super::{Existing, Failure, ResourceType, State};
use crate::operation::{During, Error, Result};
use crate::resource::codec::with_required;
use crate::resource::context::missing_write_only;
use crate::resource::erased::{Found, Start};
use crate::resource::path::Path;
use crate::resource::shape::{Kind, Shape, has};
use crate::resource::value::Value;
use crate::resource::walk::ignored::{Sources, keep_ignored};
use crate::resource::walk::overlay::{overlay, without_foreign, without_unconfirmed};
use crate::resource::walk::predict::{Before, predict};
use crate::resource::walk::secrets::{mark_declared, protect, with_secrets_of};
use crate::resource::walk::view::View;
use crate::resource::{Context, Effect, Wanted};

/// How long to spend, after a failure, on finding out what is there.
const LAST_LOOK: Duration = Duration::from_secs(4);
/// Milliseconds between reads while an object just written does not show yet.
const READ_BACK_PAUSES: [u64; 5] = [100, 300, 600, 1000, 2000];

impl ResourceType {
    pub async fn create(
        &self,
        cx: &Context,
        step: &str,
        inputs: Value,
        preview: bool,
    ) -> Result<State, Failure> {
        if let Some(path) = missing_to_create(self.inputs(), &inputs, &Path::default()) {
            return Err(missing_write_only(&path.to_string()).during(step).into());
        }
        if preview {
            if !inputs.holds_unknown() {
                self.handler.preview(cx, &inputs, None).await.during(step)?;
            }
            return Ok(self.predicted(String::new(), inputs, Before::default()));
        }
        let outcome = self.handler.create(cx, &inputs).await.during(step);
        let Some(id) = cx.created_id() else {
            outcome?;
            return Err(Error::new("the API gave the new object no ID").during(step).into());
        };
        let outputs = protect(self.state(), with_required(self.state(), &inputs), &inputs, &[]);
        let if_failed = Unfinished { creating: true, ..Unfinished::default() };
        self.conclude(cx, step, State { id, inputs, outputs }, &[], outcome, if_failed).await
    }

    pub async fn update(
        &self,
        cx: &Context,
        step: &str,
        existing: Existing,
        wanted: Wanted,
        preview: bool,
    ) -> Result<State, Failure> {
        let unfinished = Unfinished::in_outputs(&existing.outputs);
        let resumed = unfinished.is_some();
        let state_only =
            !resumed && self.differences(&existing, &wanted).effect() == Some(Effect::StateOnly);
        if preview {
            if !state_only && !wanted.inputs.holds_unknown() {
                self.handler.preview(cx, &wanted.inputs, Some(&existing)).await.during(step)?;
            }
            let Existing { id, inputs, outputs } = &existing;
            let before = Before { inputs: Some(inputs), outputs: Some(outputs), state_only };
            return Ok(self.predicted(id.clone(), wanted.inputs, before));
        }

        let Existing { id, inputs: saved, outputs } = existing;
        let Unfinished { attempted, creating, .. } = unfinished.unwrap_or_default();
        let earlier: Vec<_> = [&saved].into_iter().chain(&attempted).collect();
        let state = State { id, inputs: wanted.inputs, outputs };
        let mut found = self.read_before_update(cx, &state).await.during(step)?;
        let (raw, found_inputs) = (found.raw.take(), found.inputs.clone());
        let readiness = found.readiness.clone();
        let outputs = self.outputs_of(cx, &state, found, &earlier);
        if state_only {
            return Ok(State { outputs, ..state });
        }

        let shape = self.inputs();
        // A create that has not finished has yet to write what later updates are to leave alone.
        let ignored = if creating { &[][..] } else { &wanted.ignored };
        let as_saved = View::Everything.of(shape, &saved, &found_inputs);
        let sources = Sources { live: &as_saved, program: &state.inputs };
        let mut live = as_saved.clone();
        if resumed {
            live = View::Everything.of(shape, &without_unconfirmed(shape, &saved), &found_inputs);
            keep_ignored(shape, &mut live, sources, ignored);
        }
        let target = overlay(shape, Some(&live), Some(&state.inputs), &earlier);
        let mut target = target.unwrap_or_else(Value::empty_object);
        keep_ignored(shape, &mut target, sources, ignored);
        let attempted = self.attempts(&state.inputs, &live, &earlier);
        let if_failed = Unfinished { attempted, creating, ..Unfinished::default() };

        let (id, program) = (state.id.as_str(), &state.inputs);
        let (live, outputs, earlier) = (&live, &outputs, &earlier[..]);
        let start = Start { id, live, outputs, raw, program, earlier, resumed, readiness };
        let outcome = self.handler.update(cx, &target, start).await.during(step);
        self.conclude(cx, step, state, earlier, outcome, if_failed).await
    }

    /// What to remember if this update fails. The engine itself keeps the first of `earlier`.
    fn attempts(&self, inputs: &Value, live: &Value, earlier: &[&Value]) -> Vec<Value> {
        let inputs = mark_declared(self.inputs(), inputs.clone());
        let mut attempt = without_foreign(self.inputs(), &inputs, live, earlier);
        if attempt != inputs {
            attempt = with_secrets_of(attempt, &inputs);
        }
        let is_new = !earlier.contains(&&attempt);
        earlier.iter().skip(1).copied().cloned().chain(is_new.then_some(attempt)).collect()
    }

    fn predicted(&self, id: String, inputs: Value, before: Before) -> State {
        let outputs = protect(self.state(), predict(self.state(), &inputs, before), &inputs, &[]);
        State { id, inputs, outputs }
    }

    async fn read_before_update(&self, cx: &Context, state: &State) -> Result<Found> {
        self.handler.read(cx, state, false).await?.ok_or_else(|| Error::vanished("it"))
    }

    /// Reads what a write has left. `state` holds the outputs to fall back on, and `earlier` the
    /// inputs before this write, of which a create has none.
    async fn conclude(
        &self,
        cx: &Context,
        step: &str,
        mut state: State,
        earlier: &[&Value],
        outcome: Result<()>,
        if_failed: Unfinished,
    ) -> Result<State, Failure> {
        for (name, value) in
            mark_declared(self.state(), Value::Object(cx.recorded())).into_entries()
        {
            state.outputs.set(&name, Some(value));
        }
        let found = match outcome {
            Ok(()) => self.read_back(cx, &state).await.during("reading it back").during(step),
            Err(error) => Err(error),
        };
        let error = match found {
            Ok(found) => {
                return Ok(State { outputs: self.outputs_of(cx, &state, found, earlier), ..state });
            }
            Err(error) => error,
        };

        let last_look = cx.with_operation(cx.grace(LAST_LOOK));
        if let Ok(Some(found)) = self.handler.read(&last_look, &state, false).await {
            state.outputs = self.outputs_of(cx, &state, found, earlier);
        }
        Unfinished { reasons: vec![error.to_string()], ..if_failed }.save(&mut state.outputs);
        state.unless_unfinished()
    }

    async fn read_back(&self, cx: &Context, state: &State) -> Result<Found> {
        let mut pauses = READ_BACK_PAUSES.into_iter().map(Duration::from_millis);
        loop {
            if let Some(found) = self.handler.read(cx, state, false).await? {
                return Ok(found);
            }
            cx.sleep(pauses.next().ok_or_else(|| Error::new("the API does not show it"))?).await?;
        }
    }
}

/// The first input with the flag `NeededToCreate` that `value` lacks.
fn missing_to_create(shape: &Shape, value: &Value, path: &Path) -> Option<Path> {
    match (&shape.kind, value.peek()) {
        (Kind::Object(object), Value::Object(entries)) => object.fields.iter().find_map(|field| {
            let path = path.key(&field.name);
            match entries.get(&field.name) {
                Some(child) => missing_to_create(&field.shape, child, &path),
                None => has!(field.shape, NeededToCreate).then_some(path),
            }
        }),
        (Kind::List { item, .. }, Value::List(items)) => {
            let mut items = items.iter().enumerate();
            items.find_map(|(at, each)| missing_to_create(item, each, &path.index(at)))
        }
        _ => None,
    }
}

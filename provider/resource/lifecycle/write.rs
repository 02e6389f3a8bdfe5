//! Create and Update. Once an object may have changed, every way out leads through `conclude`.

use super::conclude::Write;
use super::record::{Record, Unfinished};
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
use crate::resource::{Context, Effect, Moment, Wanted};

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
        self.preflight(cx, &inputs, None, moment(preview)).await.during(step)?;
        if preview {
            self.preview(cx, &inputs, None).await.during(step)?;
            return Ok(self.predicted(String::new(), inputs, Before::default()));
        }
        let outcome = self.handler.create(cx, &inputs).await.during(step);
        let Some(id) = cx.created_id() else {
            outcome?;
            return Err(Error::new("the API gave the new object no ID").during(step).into());
        };
        let mut outputs = protect(self.state(), with_required(self.state(), &inputs), &inputs, &[]);
        // The inputs' part of the record does not belong among the outputs.
        Record::default().save(&mut outputs);
        let if_failed = Some(Unfinished { creating: true, ..Unfinished::default() });
        let write = Write { step, earlier: &[], ignored: &[], if_failed };
        self.conclude(cx, State { id, inputs, outputs }, write, outcome).await
    }

    pub async fn update(
        &self,
        cx: &Context,
        step: &str,
        existing: Existing,
        wanted: Wanted,
        preview: bool,
    ) -> Result<State, Failure> {
        let Record { unfinished, unready, .. } = Record::of(&existing.outputs);
        let effect = self.differences(&existing, &wanted).during(step)?.effect();
        let resumed = unfinished.is_some();
        // The program asks for nothing new, and a read has found the object unready.
        let only_repairs = unready.is_some() && !resumed && effect <= Some(Effect::StateOnly);
        let state_only = match only_repairs {
            true => cx.warns_of_mismatch()?,
            false => !resumed && effect == Some(Effect::StateOnly),
        };
        if !state_only {
            self.preflight(cx, &wanted.inputs, Some(&existing), moment(preview))
                .await
                .during(step)?;
        }
        if preview {
            return Ok(self
                .preview_update(cx, &existing, wanted, state_only)
                .await
                .during(step)?);
        }

        let saved = self.asked_before(&existing, &wanted.inputs).into_owned();
        let Unfinished { attempted, creating, deleting, .. } = unfinished.unwrap_or_default();
        let earlier: Vec<_> = [&saved].into_iter().chain(&attempted).collect();
        let state = State { id: existing.id, inputs: wanted.inputs, outputs: existing.outputs };
        let mut found = self.read_before_update(cx, &state).await.during(step)?;
        if state_only {
            if let Some(reason) = found.readiness.reason().filter(|_| only_repairs) {
                cx.warn(format!("The object is not ready: {reason}"));
            }
            return Ok(State { outputs: self.outputs_of(cx, &state, found, &earlier), ..state });
        }

        // A create that has not finished has yet to write what later updates are to leave alone.
        let ignored = if creating { &[][..] } else { &wanted.ignored };
        let (live, target) =
            self.live_and_target(&found.inputs, &state.inputs, &earlier, ignored, resumed);
        let if_failed = (!only_repairs).then(|| {
            let attempted = self.attempts(&state.inputs, &live, &earlier);
            Unfinished { attempted, creating, deleting, ..Unfinished::default() }
        });
        let (raw, readiness) = (found.raw.take(), found.readiness.clone());
        let outputs = &self.outputs_of(cx, &state, found, &earlier);
        let (id, live, program, earlier) = (state.id.as_str(), &live, &state.inputs, &earlier[..]);
        let start = Start { id, live, outputs, raw, program, earlier, resumed, readiness };
        let outcome = self.handler.update(cx, &target, start).await.during(step);
        self.conclude(cx, state, Write { step, earlier, ignored, if_failed }, outcome).await
    }

    async fn preview_update(
        &self,
        cx: &Context,
        existing: &Existing,
        wanted: Wanted,
        state_only: bool,
    ) -> Result<State> {
        if !state_only {
            self.preview(cx, &wanted.inputs, Some(existing)).await?;
        }
        let inputs = self.asked_before(existing, &wanted.inputs);
        let before = Before { inputs: Some(&inputs), outputs: Some(&existing.outputs), state_only };
        Ok(self.predicted(existing.id.clone(), wanted.inputs, before))
    }

    /// The object as it was `found`, in the program's terms, and as the update should leave it.
    fn live_and_target(
        &self,
        found: &Value,
        program: &Value,
        earlier: &[&Value],
        ignored: &[Path],
        resumed: bool,
    ) -> (Value, Value) {
        let (shape, saved) = (self.inputs(), earlier.first().copied().unwrap_or(program));
        let as_saved = View::Everything.of(shape, saved, found);
        let sources = Sources { live: &as_saved, program };
        let mut live = as_saved.clone();
        if resumed {
            live = View::Everything.of(shape, &without_unconfirmed(shape, saved), found);
            keep_ignored(shape, &mut live, sources, ignored);
        }
        let target = overlay(shape, Some(&live), Some(program), earlier);
        let mut target = target.unwrap_or_else(Value::empty_object);
        keep_ignored(shape, &mut target, sources, ignored);
        (live, target)
    }

    /// What to remember if this update fails. The engine itself keeps the first of `earlier`.
    pub(in crate::resource) fn attempts(
        &self,
        inputs: &Value,
        live: &Value,
        earlier: &[&Value],
    ) -> Vec<Value> {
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
        self.read_saved(cx, state).await?.ok_or_else(|| Error::vanished("it"))
    }
}

fn moment(preview: bool) -> Moment {
    if preview { Moment::Preview } else { Moment::BeforeWrite }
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

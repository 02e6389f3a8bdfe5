//! Create and Update. Once an object may have changed, every way out leads through `conclude`.

use super::conclude::Write;
use super::record::{Record, Unfinished};
use super::{Existing, Failure, ResourceType, State};
use crate::operation::{During, Error, Result};
use crate::resource::codec::with_required;
use crate::resource::context::missing_write_only;
use crate::resource::erased::{Found, Start};
use crate::resource::path::Path;
use crate::resource::shape::{Shape, ValueType, has};
use crate::resource::value::Value;
use crate::resource::walk::ignored::{Sources, keep_ignored};
use crate::resource::walk::overlay::{overlay, without_foreign, without_unconfirmed};
use crate::resource::walk::predict::{Before, predict};
use crate::resource::walk::secrets::{mark_declared, mark_secrets, with_secrets_of};
use crate::resource::walk::view::View;
use crate::resource::{Context, Effect, Leftovers, Moment, Wanted};

/// Why the engine has asked for an update.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Purpose {
    /// The program has changed an input that the platform holds.
    Change,
    /// An earlier write failed or was killed.
    Resume,
    /// The program asks for nothing new, but a read has found the object unready.
    Repair,
    /// As `Repair`, but `onMismatch: warn` asks for a warning and no more.
    AcceptUnready,
    /// Only an input that is never sent has changed, or the form of the state.
    RewriteState,
}

impl Purpose {
    fn writes(self) -> bool {
        matches!(self, Self::Change | Self::Resume | Self::Repair)
    }
}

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
        let mut outputs =
            mark_secrets(self.state(), with_required(self.state(), &inputs), &inputs, &[]);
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
        let purpose = self.purpose(cx, &existing, &wanted).during(step)?;
        let state_only = !purpose.writes();
        if purpose.writes() {
            let preflight = self.preflight(cx, &wanted.inputs, Some(&existing), moment(preview));
            preflight.await.during(step)?;
        }
        if preview {
            return Ok(self
                .preview_update(cx, &existing, wanted, state_only)
                .await
                .during(step)?);
        }

        let unfinished = Record::of(&existing.outputs).unfinished.unwrap_or_default();
        let saved = self.asked_before(&existing, &wanted.inputs).into_owned();
        let earlier: Vec<_> = [&saved].into_iter().chain(&unfinished.attempted).collect();
        let state = State { id: existing.id, inputs: wanted.inputs, outputs: existing.outputs };
        let Some(found) = self.read_saved(cx, &state).await.during(step)? else {
            return self.create_again(cx, step, state, unfinished.creating).await;
        };
        if state_only {
            return Ok(self.rewrite_state(cx, state, found, &earlier, purpose));
        }
        // `ignoreChanges` does not apply to an unfinished create, which has yet to write those
        // values.
        let ignored = if unfinished.creating { &[][..] } else { &wanted.ignored };
        let Unfinished { creating, deleting, .. } = unfinished;
        let if_failed = (purpose != Purpose::Repair).then(|| Unfinished {
            creating,
            deleting,
            ..Unfinished::default()
        });
        let write = Write { step, earlier: &earlier, ignored, if_failed };
        self.write_object(cx, state, found, write, purpose == Purpose::Resume).await
    }

    fn purpose(&self, cx: &Context, existing: &Existing, wanted: &Wanted) -> Result<Purpose> {
        let Record { unfinished, unready, .. } = Record::of(&existing.outputs);
        let effect = self.differences(existing, wanted)?.effect();
        Ok(if unfinished.is_some() {
            Purpose::Resume
        } else if unready.is_some() && effect <= Some(Effect::StateOnly) {
            if cx.warns_of_mismatch()? { Purpose::AcceptUnready } else { Purpose::Repair }
        } else if effect == Some(Effect::StateOnly) {
            Purpose::RewriteState
        } else {
            Purpose::Change
        })
    }

    /// Makes the object that an unfinished create did not, unless it would get another ID, which an
    /// update cannot report.
    async fn create_again(
        &self,
        cx: &Context,
        step: &str,
        state: State,
        is_unfinished_create: bool,
    ) -> Result<State, Failure> {
        if is_unfinished_create
            && let Leftovers::Among(ids) =
                self.handler.leftovers(cx, &state.inputs).await.during(step)?
            && ids.contains(&state.id)
        {
            return self.create(cx, step, state.inputs, false).await;
        }
        Err(Error::vanished("it").during(step).into())
    }

    fn rewrite_state(
        &self,
        cx: &Context,
        state: State,
        found: Found,
        earlier: &[&Value],
        purpose: Purpose,
    ) -> State {
        if let Some(reason) = found.readiness.reason().filter(|_| purpose == Purpose::AcceptUnready)
        {
            cx.warn(format!("The object is not ready: {reason}"));
        }
        State { outputs: self.outputs_of(cx, &state, found, earlier), ..state }
    }

    /// Has the resource bring the object from what was `found` to what the program asks for.
    async fn write_object(
        &self,
        cx: &Context,
        state: State,
        mut found: Found,
        mut write: Write<'_>,
        resumed: bool,
    ) -> Result<State, Failure> {
        let (id, program, earlier) = (state.id.as_str(), &state.inputs, write.earlier);
        let (live, target) =
            self.live_and_target(&found.inputs, program, earlier, write.ignored, resumed);
        if let Some(unfinished) = &mut write.if_failed {
            unfinished.attempted = self.attempts(program, &live, earlier);
        }
        let (raw, readiness) = (found.raw.take(), found.readiness.clone());
        let outputs = &self.outputs_of(cx, &state, found, earlier);
        let start = Start { id, live: &live, outputs, raw, program, earlier, resumed, readiness };
        let outcome = self.handler.update(cx, &target, start).await.during(write.step);
        self.conclude(cx, state, write, outcome).await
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
        let outputs =
            mark_secrets(self.state(), predict(self.state(), &inputs, before), &inputs, &[]);
        State { id, inputs, outputs }
    }
}

fn moment(preview: bool) -> Moment {
    if preview { Moment::Preview } else { Moment::BeforeWrite }
}

/// The first input with the flag `NeededToCreate` that `value` lacks.
fn missing_to_create(shape: &Shape, value: &Value, path: &Path) -> Option<Path> {
    match (&shape.kind, value.peek()) {
        (ValueType::Object(object), Value::Object(entries)) => {
            object.fields.iter().find_map(|field| {
                let path = path.key(&field.name);
                match entries.get(&field.name) {
                    Some(child) => missing_to_create(&field.shape, child, &path),
                    None => has!(field.shape, NeededToCreate).then_some(path),
                }
            })
        }
        (ValueType::List { item, .. }, Value::List(items)) => {
            let mut items = items.iter().enumerate();
            items.find_map(|(at, each)| missing_to_create(item, each, &path.index(at)))
        }
        _ => None,
    }
}

//! Read, for a refresh, an import and `.get`; and the outputs that any reading gives.

use super::record::Record;
use super::{Existing, ResourceType, State};
use crate::net::{Progress, wait};
use crate::operation::{Error, Result};
use crate::resource::erased::Found;
use crate::resource::shape::has;
use crate::resource::value::Value;
use crate::resource::walk::inherited::sync_inherited;
use crate::resource::walk::secrets::{mark_imported, mark_secrets};
use crate::resource::walk::view::{View, as_inputs};
use crate::resource::{Context, Readiness};

impl Existing {
    /// An import sends no state at all. Recent engines send none for a `.get` without arguments either.
    pub fn is_import(&self) -> bool {
        self.inputs == Value::Null && self.outputs.entries().is_empty()
    }
}

impl ResourceType {
    pub async fn read(&self, cx: &Context, existing: &Existing) -> Result<Option<State>> {
        if existing.is_import() {
            let Some((mut state, readiness)) = self.read_by_id(cx, existing).await? else {
                return Ok(None);
            };
            state.inputs = mark_imported(self.inputs(), &state.inputs);
            state.outputs = mark_imported(self.state(), &state.outputs);
            Record::amend(&mut state.inputs, |record| record.imported = true);
            let unready = left_for_next_up(cx, &readiness)?;
            Record::amend(&mut state.outputs, |record| record.unready = unready);
            return Ok(Some(state));
        }
        if self.is_get(existing) {
            return Ok(self.read_by_id(cx, existing).await?.map(|(state, _)| state));
        }
        if self.was_looked_up(existing) {
            let found = self.read_by_id(cx, existing).await?;
            return Ok(found.map(|(state, _)| State { inputs: existing.inputs.clone(), ..state }));
        }
        self.refresh(cx, existing).await
    }

    async fn refresh(&self, cx: &Context, existing: &Existing) -> Result<Option<State>> {
        let Some(found) = self.read_saved(cx, existing).await? else { return Ok(None) };
        found.warn(cx);
        let unfinished = Record::of(&existing.outputs).unfinished;
        let unready = left_for_next_up(cx, &found.readiness)?;
        let earlier: Vec<_> = unfinished.iter().flat_map(|each| &each.attempted).collect();
        let inputs = View::Inputs.of(self.inputs(), &existing.inputs, &found.inputs);
        let mut state = State {
            id: found.id.clone().unwrap_or_else(|| existing.id.clone()),
            inputs: mark_secrets(self.inputs(), inputs, &existing.inputs, &earlier),
            outputs: self.outputs_of(cx, existing, found, &earlier),
        };
        if unfinished.is_some() {
            // The engine drops a failed update's inputs, so its `Local` values are saved only in
            // the outputs.
            for field in self.inputs().fields().iter().filter(|field| has!(field.shape, Local)) {
                state.outputs.set(&field.name, existing.outputs.get(&field.name).cloned());
            }
        }
        Record::of(&existing.inputs).save(&mut state.inputs);
        Record::amend(&mut state.outputs, |it| (it.unfinished, it.unready) = (unfinished, unready));
        Ok(Some(state))
    }

    /// Reads an object in state. After a killed delete, it waits for any work under way, which
    /// tells whether the object stays.
    pub(super) async fn read_saved(&self, cx: &Context, saved: &Existing) -> Result<Option<Found>> {
        let found = self.handler.read(cx, saved, false).await?;
        match Record::of(&saved.outputs).unfinished.is_some_and(|it| it.deleting) {
            true => self.until_idle(cx, "an earlier delete to end", saved, found).await,
            false => Ok(found),
        }
    }

    /// Reads again for as long as the object that was `found` is still working.
    pub(super) async fn until_idle(
        &self,
        cx: &Context,
        goal: &str,
        saved: &Existing,
        found: Option<Found>,
    ) -> Result<Option<Found>> {
        let judge = |found: Option<Found>| match found.as_ref().map(|found| &found.readiness) {
            Some(Readiness::Working(seen)) => Progress::Waiting(seen.clone()),
            _ => Progress::Done(found),
        };
        match judge(found) {
            Progress::Done(found) => Ok(found),
            _ => wait(cx, goal, || self.handler.read(cx, saved, false), judge).await,
        }
    }

    /// `.get` sends its arguments as both inputs and outputs.
    fn is_get(&self, Existing { inputs, outputs, .. }: &Existing) -> bool {
        let mut required = self.state().fields().iter().filter(|field| field.required);
        inputs == outputs
            && (inputs.entries().is_empty() || required.any(|f| inputs.get(&f.name).is_none()))
    }

    /// For a resource from `.get`, the engine saves the arguments as its inputs.
    fn was_looked_up(&self, Existing { inputs, outputs, .. }: &Existing) -> bool {
        let mut required = self.inputs().fields().iter().filter(|field| field.is_required_input());
        required
            .any(|field| inputs.get(&field.name).is_none() && outputs.get(&field.name).is_some())
    }

    /// Reads an object of which little but the ID is known.
    pub(in crate::resource) async fn read_by_id(
        &self,
        cx: &Context,
        given: &Existing,
    ) -> Result<Option<(State, Readiness)>> {
        let Some(found) = self.handler.read(cx, given, true).await? else { return Ok(None) };
        found.warn(cx);
        let inputs = as_inputs(self.inputs(), &found.inputs);
        let mut state = State {
            id: found.id.clone().unwrap_or_else(|| given.id.clone()),
            inputs: mark_secrets(self.inputs(), inputs, &given.inputs, &[]),
            outputs: Value::empty_object(),
        };
        let readiness = found.readiness.clone();
        // The secret marks of a resource from `.get` are in its last outputs.
        self.inherited_secrets(&given.outputs).save(&mut state.outputs);
        state.outputs = self.outputs_of(cx, &state, found, &[]);
        Ok(Some((state, readiness)))
    }

    /// State of format 1 has the marks, but no record of them.
    fn inherited_secrets(&self, outputs: &Value) -> Record {
        let mut inherited_secrets = Record::of(outputs).inherited_secrets;
        let ours = self.outputs().fields().iter();
        let marked = ours.filter_map(|field| {
            let value = outputs.get(&field.name).filter(|value| value.holds_secret())?;
            Some((field.name.clone(), value.clone()))
        });
        sync_inherited(self.outputs(), &mut Value::object(marked), &mut inherited_secrets);
        Record { inherited_secrets, ..Record::default() }
    }

    /// What to save of `found`. The object may still hold secrets from `earlier` inputs.
    pub(in crate::resource) fn outputs_of(
        &self,
        cx: &Context,
        saved: &Existing,
        found: Found,
        earlier: &[&Value],
    ) -> Value {
        let mut live = found.inputs.into_entries();
        live.extend(found.outputs.into_entries());
        for field in self.outputs().fields().iter().filter(|field| has!(field.shape, Recorded)) {
            let kept = saved.outputs.get(&field.name).filter(|kept| kept.text() != Some(""));
            live.extend(kept.map(|kept| (field.name.clone(), kept.clone())));
        }
        live.extend(cx.recorded());
        let seen = View::Outputs.of(self.state(), &saved.inputs, &Value::Object(live));
        let mut outputs = mark_secrets(self.state(), seen, &saved.inputs, earlier);
        // An output that has not changed keeps its marks, even if their source has left the inputs.
        let mut has_kept_marks = false;
        for (name, before) in saved.outputs.entries() {
            if before.holds_secret()
                && saved.inputs.get(name).is_none()
                && outputs.get(name).is_some_and(|now| now.to_json() == before.to_json())
            {
                outputs.set(name, Some(before.clone()));
                has_kept_marks = true;
            }
        }
        // A mark that an earlier release saved may cover less than the declaration now asks for.
        if has_kept_marks {
            outputs = mark_secrets(self.state(), outputs, &saved.inputs, &[]);
        }
        let mut record = self.inherited_secrets(&saved.outputs);
        sync_inherited(self.outputs(), &mut outputs, &mut record.inherited_secrets);
        record.save(&mut outputs);
        self.mask_secrets(&outputs);
        outputs
    }
}

/// What to record of an object that is not ready, so that the next `up` calls Update.
fn left_for_next_up(cx: &Context, readiness: &Readiness) -> Result<Option<String>> {
    let Some(reason) = readiness.reason() else { return Ok(None) };
    if cx.warns_of_mismatch()? {
        cx.warn(format!("The object is not ready: {reason}"));
        return Ok(None);
    }
    let next =
        if matches!(readiness, Readiness::Failed(_)) { "tries to repair" } else { "waits for" };
    let error = Error::new(format!("the object is not ready: {reason}")).with_hint(format!(
        "The next `pulumi up` {next} it. To accept it as it is, run \
         `pulumi config set flotilla:onMismatch warn`."
    ));
    Ok(Some(error.to_string()))
}

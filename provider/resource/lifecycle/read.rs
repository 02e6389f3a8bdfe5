//! Read, for a refresh, an import and `.get`; and the outputs that any reading gives.

use super::unfinished::Unfinished;
use super::{Existing, ResourceType, State};
use crate::operation::Result;
use crate::resource::Context;
use crate::resource::erased::Found;
use crate::resource::shape::has;
use crate::resource::value::Value;
use crate::resource::walk::secrets::protect;
use crate::resource::walk::view::{View, as_inputs};

impl ResourceType {
    pub async fn read(&self, cx: &Context, existing: &Existing) -> Result<Option<State>> {
        if self.is_import(existing) {
            return self.import(cx, existing).await;
        }
        if self.was_looked_up(existing) {
            let state = self.import(cx, existing).await?;
            return Ok(state.map(|state| State { inputs: existing.inputs.clone(), ..state }));
        }
        let Some(found) = self.handler.read(cx, existing, false).await? else { return Ok(None) };
        let unfinished = Unfinished::in_outputs(&existing.outputs);
        let earlier: Vec<_> = unfinished.iter().flat_map(|each| &each.attempted).collect();
        let inputs = View::Inputs.of(self.inputs(), &existing.inputs, &found.inputs);
        let mut state = State {
            id: found.id.clone().unwrap_or_else(|| existing.id.clone()),
            inputs: protect(self.inputs(), inputs, &existing.inputs, &earlier),
            outputs: self.outputs_of(cx, existing, found, &earlier),
        };
        if let Some(unfinished) = unfinished {
            // The engine dropped the failed update's inputs, so these are saved nowhere else.
            for field in self.inputs().fields().iter().filter(|field| has!(field.shape, Local)) {
                state.outputs.set(&field.name, existing.outputs.get(&field.name).cloned());
            }
            unfinished.save(&mut state.outputs);
        }
        Ok(Some(state))
    }

    /// An import sends no state at all, and `.get` sends its arguments as both inputs and outputs.
    fn is_import(&self, Existing { inputs, outputs, .. }: &Existing) -> bool {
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

    pub(super) async fn import(&self, cx: &Context, given: &Existing) -> Result<Option<State>> {
        let Some(found) = self.handler.read(cx, given, true).await? else { return Ok(None) };
        let imported = Existing {
            id: found.id.clone().unwrap_or_else(|| given.id.clone()),
            inputs: protect(
                self.inputs(),
                as_inputs(self.inputs(), &found.inputs),
                &given.inputs,
                &[],
            ),
            outputs: Value::empty_object(),
        };
        Ok(Some(State { outputs: self.outputs_of(cx, &imported, found, &[]), ..imported }))
    }

    /// What to save of `found`. The object may still hold secrets from `earlier` inputs.
    pub(super) fn outputs_of(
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
        let mut outputs = protect(self.state(), seen, &saved.inputs, earlier);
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
        // Those may have covered less than the shape now asks.
        if has_kept_marks {
            outputs = protect(self.state(), outputs, &saved.inputs, &[]);
        }
        self.conceal(&outputs);
        outputs
    }
}

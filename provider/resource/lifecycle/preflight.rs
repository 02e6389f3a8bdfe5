//! Calls a resource's `preflight` for a new value of the input that it guards, and only then.

use super::{Existing, ResourceType};
use crate::operation::Result;
use crate::resource::path::Path;
use crate::resource::value::Value;
use crate::resource::{Context, Moment};

impl ResourceType {
    pub(in crate::resource) async fn preflight(
        &self,
        cx: &Context,
        wanted: &Value,
        existing: Option<&Existing>,
        moment: Moment,
    ) -> Result<()> {
        let Some(guarded) = self.description.preflight else { return Ok(()) };
        let trigger = Path::parse(guarded.trigger);
        if is_unknown(&trigger, wanted) {
            cx.announce_unknown();
            if existing.is_some() {
                cx.warn(format!("`{trigger}` is not known yet, so its change is unchecked."));
            }
            return Ok(());
        }
        // A write that has failed after its request left the new value among the outputs.
        let Some(new) = trigger.find(wanted).map(Value::to_json) else { return Ok(()) };
        let sides = existing.into_iter().flat_map(|it| [&it.inputs, &it.outputs]);
        if sides.filter_map(|side| trigger.find(side)).any(|old| old.to_json() == new) {
            return Ok(());
        }

        let inputs = known_or_saved(wanted, existing.map(|it| &it.inputs));
        match guarded.needed.iter().find(|path| is_unknown(&Path::parse(path), &inputs)) {
            None => return self.handler.preflight(cx, &inputs, existing, moment).await,
            Some(path) if existing.is_some() => {
                cx.warn(format!("`{path}` is not known yet, so the new `{trigger}` is unchecked."));
            }
            // The new object's parent has yet to be made, so there is nothing to ask.
            Some(_) => {}
        }
        Ok(())
    }
}

fn is_unknown(path: &Path, inputs: &Value) -> bool {
    Path::unknowns(inputs).iter().any(|unknown| unknown.overlaps(path))
}

fn known_or_saved(wanted: &Value, saved: Option<&Value>) -> Value {
    match (wanted.peek(), saved) {
        (Value::Object(entries), Some(saved)) => {
            let entries = entries.iter();
            let entries =
                entries.map(|(key, it)| (key.clone(), known_or_saved(it, saved.get(key))));
            Value::Object(entries.collect())
        }
        (_, Some(saved)) if wanted.holds_unknown() => saved.clone(),
        _ => wanted.clone(),
    }
}

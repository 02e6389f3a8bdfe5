//! Decides when a resource's read-only trials run: its `preflight` and its `preview`.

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
        // An update that failed after its request has left the new value in the outputs, but not in
        // the inputs.
        let is_new = |path: &Path| {
            let sides = existing.into_iter().flat_map(|it| [&it.inputs, &it.outputs]);
            let mut old = sides.filter_map(|side| path.find(side)).map(Value::to_json);
            path.find(wanted).map(Value::to_json).is_some_and(|new| !old.any(|old| old == new))
        };
        if !is_new(&trigger) && !guarded.other_trigger.is_some_and(|it| is_new(&Path::parse(it))) {
            return Ok(());
        }
        let inputs = known_or_saved(wanted, existing.map(|it| &it.inputs));
        match guarded.needed.iter().find(|path| is_unknown(&Path::parse(path), &inputs)) {
            None => return self.handler.preflight(cx, &inputs, existing, moment).await,
            Some(path) if existing.is_some() => {
                cx.warn(format!("`{path}` is not known yet, so the new `{trigger}` is unchecked."));
            }
            // The new object's parent does not exist yet, so there is nothing to check.
            Some(_) => {}
        }
        Ok(())
    }

    pub(super) async fn preview(
        &self,
        cx: &Context,
        wanted: &Value,
        existing: Option<&Existing>,
    ) -> Result<()> {
        if !wanted.holds_unknown() {
            return self.handler.preview(cx, wanted, existing).await;
        }
        if self.description.previews_unknowns {
            let inputs = known_or_saved(wanted, existing.map(|it| &it.inputs));
            self.handler.preview(cx, &inputs, existing).await?;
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
            Value::object(entries)
        }
        (_, Some(saved)) if wanted.holds_unknown() => saved.clone(),
        _ => wanted.clone(),
    }
}

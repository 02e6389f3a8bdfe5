//! Diff: what changes, in which order a replacement goes, and whether it may go ahead.

use super::{Existing, ResourceType};
use crate::operation::{Error, Result};
use crate::resource::path::Path;
use crate::resource::shape::has;
use crate::resource::value::Value;
use crate::resource::walk::diff::{Sides, diff};
use crate::resource::walk::secrets::{exposes, protect};
use crate::resource::walk::view::View;
use crate::resource::{Differences, Edit, Effect, Wanted};

impl ResourceType {
    pub fn diff(&self, logical_name: &str, existing: &Existing, wanted: &Wanted) -> Differences {
        let mut differences = self.differences(existing, wanted);
        differences.delete_first |= self.would_collide(logical_name, &wanted.inputs, &differences);
        differences
    }

    pub(super) fn differences(&self, existing: &Existing, wanted: &Wanted) -> Differences {
        let Existing { inputs: old, outputs: seen, .. } = existing;
        let sides = Sides { old: Some(old), new: Some(&wanted.inputs), seen: Some(seen) };
        let mut differences = diff(self.inputs(), sides, &wanted.ignored);
        self.handler.diff(&wanted.inputs, existing, &mut differences);
        if differences.effect().is_none() {
            for name in self.outdated_outputs(seen, &wanted.inputs) {
                differences.add(&Path::default().key(name), Edit::Update, Effect::StateOnly);
            }
        }
        differences
    }

    /// Outputs that only an update can mend, as an unchanged resource keeps its old ones: secrets
    /// saved in plain text, and what another package or an earlier release did not save.
    fn outdated_outputs(&self, saved: &Value, inputs: &Value) -> Vec<&str> {
        let seen = View::Outputs.of(self.state(), inputs, saved);
        let marked = protect(self.state(), seen, inputs, &[]);
        let outdated = self.state().fields().iter().filter(|field| {
            match (saved.get(&field.name), marked.get(&field.name)) {
                (Some(saved), Some(marked)) => exposes(saved, marked),
                (None, _) => {
                    let ours = self.outputs().field(&field.name);
                    ours.is_some_and(|output| output.required) && !saved.entries().is_empty()
                }
                _ => false,
            }
        });
        outdated.map(|field| field.name.as_str()).collect()
    }

    /// Whether a replacement would keep all of some key that must be unique. Also asked of a plain
    /// update, which the resource option `replaceOnChanges` can promote.
    fn would_collide(&self, logical_name: &str, inputs: &Value, found: &Differences) -> bool {
        let renewed = self.name_field().filter(|f| f.is_generated(inputs, logical_name));
        let stays = |path: &&str| {
            !found.changes(path) && renewed.as_ref().is_none_or(|f| f.path != Path::parse(path))
        };
        self.description.unique_keys.iter().any(|key| key.iter().all(stays))
    }

    /// Fails a change that would destroy data unasked, or that the resource has refused.
    pub fn allow(&self, differences: &Differences, inputs: &Value) -> Result<()> {
        if !differences.refusals.is_empty() {
            return Err(Error::new(differences.refusals.join("\n")));
        }
        let fields = self.inputs().fields();
        let Some(consent) = fields.iter().find(|field| has!(field.shape, AllowsReplacement)) else {
            return Ok(());
        };
        let given = inputs.get(&consent.name).map(Value::peek);
        if !differences.replaces() || matches!(given, Some(Value::Bool(true) | Value::Unknown)) {
            return Ok(());
        }
        let causes = differences.by_path.iter().filter(|(_, each)| each.effect == Effect::Replace);
        let causes: Vec<_> = causes.map(|(path, _)| format!("`{path}`")).collect();
        let message = format!("a new {} would replace it and destroy its data", causes.join(", "));
        let hint = format!("To do that on purpose, set `{}: true` on it.", consent.name);
        Err(Error::new(message).with_hint(hint))
    }
}

//! Diff: what changes, in which order a replacement goes, and whether it may go ahead.

use std::borrow::Cow;

use super::record::Record;
use super::{Existing, ResourceType};
use crate::operation::{Error, Result, redact};
use crate::resource::path::Path;
use crate::resource::shape::has;
use crate::resource::value::Value;
use crate::resource::walk::diff::{Sides, diff};
use crate::resource::walk::ignored::misplaced_copies;
use crate::resource::walk::overlay::only_managed_by;
use crate::resource::walk::secrets::{exposes, mark_secrets};
use crate::resource::walk::stand_ins::guesses;
use crate::resource::walk::view::View;
use crate::resource::{Differences, Edit, Effect, Wanted};

impl ResourceType {
    pub fn diff(&self, existing: &Existing, wanted: &Wanted) -> Result<Differences> {
        let mut differences = self.differences(existing, wanted)?;
        differences.delete_first |= self.would_collide(&wanted.inputs, &differences);
        for pattern in &wanted.ignored {
            if misplaced_copies(self.inputs(), &existing.inputs, &wanted.inputs, pattern.steps()) {
                differences.refusals.push(format!(
                    "`ignoreChanges` has `{pattern}`, and the items of that list have moved. Pulumi \
                     copies ignored values by position, so one item would get another's value. Keep \
                     each item in its place and add new ones at the end, or run this change once \
                     without `ignoreChanges`."
                ));
            }
        }
        hide_newly_secret(&mut differences, &existing.inputs, &wanted.inputs);
        Ok(differences)
    }

    pub(super) fn differences(&self, existing: &Existing, wanted: &Wanted) -> Result<Differences> {
        let (old, new, seen) =
            (self.asked_before(existing, &wanted.inputs), &wanted.inputs, &existing.outputs);
        let sides = Sides { old: Some(&old), new: Some(new), seen: Some(seen) };
        let by_flags = diff(self.inputs(), sides, &wanted.ignored);
        let guesses = guesses(self.inputs(), new, Some(&old));
        let amended = [new].into_iter().chain(&guesses).map(|inputs| {
            let mut amended = by_flags.clone();
            self.handler.diff(inputs, existing, &mut amended).map(|()| amended)
        });
        let amended = amended.collect::<Result<_>>()?;
        let mut differences = by_flags.with_agreed(amended);
        if differences.effect().is_none() {
            let to_record = wanted.to_record.iter().map(String::as_str);
            for name in self.outdated_outputs(seen, new).into_iter().chain(to_record) {
                differences.add(&Path::default().key(name), Edit::Update, Effect::StateOnly);
            }
        }
        Ok(differences)
    }

    /// The saved inputs, as far as a program asked for them. An import saves all that it finds,
    /// and a `program` that lacks some of it has not dropped it.
    pub(super) fn asked_before<'a>(&self, saved: &'a Existing, program: &Value) -> Cow<'a, Value> {
        match Record::of(&saved.inputs).imported {
            true => Cow::Owned(only_managed_by(self.inputs(), &saved.inputs, program)),
            false => Cow::Borrowed(&saved.inputs),
        }
    }

    /// The outputs that need an update to be corrected: secrets that were saved in plain text, and
    /// outputs that another package or an earlier release did not save.
    fn outdated_outputs(&self, saved: &Value, inputs: &Value) -> Vec<&str> {
        let seen = View::Outputs.of(self.state(), inputs, saved);
        let marked = mark_secrets(self.state(), seen, inputs, &[]);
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
    fn would_collide(&self, inputs: &Value, found: &Differences) -> bool {
        let renewed = self.name_field().filter(|_| Record::of(inputs).generated_name.is_some());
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
        let causes: Vec<_> = causes.map(|(path, _)| self.inputs().mention(path)).collect();
        let message = format!("a new {} would replace it and destroy its data", causes.join(", "));
        let hint = format!("To do that on purpose, set `{}: true` on it.", consent.name);
        redact::own_words(&hint);
        Err(Error::new(message).with_hint(hint))
    }
}

/// The engine displays an updated value's old text, but not an added one's. After an import, that
/// text can be the very secret that the program now marks.
fn hide_newly_secret(differences: &mut Differences, old: &Value, new: &Value) {
    for (path, difference) in &mut differences.by_path {
        if let (Some(old), Some(new)) = (path.find_marked(old), path.find_marked(new))
            && exposes(&old, &new)
        {
            difference.edit = Edit::Add;
        }
    }
}

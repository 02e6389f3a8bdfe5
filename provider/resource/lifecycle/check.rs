//! Check: names the resource, fills in defaults, and reports everything wrong at once.

use super::ResourceType;
use super::record::Record;
use crate::operation::{Operation, redact};
use crate::resource::path::Path;
use crate::resource::shape::{Field, Shape, flag_value, has};
use crate::resource::value::Value;
use crate::resource::walk::check::{check, closest};
use crate::resource::walk::findings::Finding;
use crate::resource::walk::secrets::mark_declared;
use crate::resource::walk::stand_ins::guesses;
use crate::resource::{Findings, Naming};

pub struct Checked {
    pub inputs: Value,
    pub rejections: Vec<Rejection>,
}

#[derive(Debug)]
pub struct Rejection {
    /// The property's name. It is empty if the value is secret, because the engine prints a named
    /// property's value.
    pub property: String,
    /// Starts with the path.
    pub reason: String,
}

impl ResourceType {
    pub fn check(
        &self,
        op: &Operation,
        logical_name: &str,
        old: &Value,
        mut given: Value,
        naming: &Naming,
    ) -> Checked {
        let shape = self.inputs();
        let unnamed = self
            .name_field()
            .and_then(|name| name.fill(&mut given, old, logical_name, &naming.seed, &naming.mode));
        pick_defaults(shape, old, &mut given);
        let (mut inputs, mut found) = check(shape, &given);
        found.extend(unnamed);

        let old_inputs = (!old.entries().is_empty()).then_some(old);
        found.extend(self.own_findings(&inputs, old_inputs, &found));
        found.extend(self.hidden_replacements(old, &inputs));

        let (failures, warnings): (Vec<_>, _) = found.into_iter().partition(|each| each.is_failure);
        for warning in warnings {
            op.warn(sentence(shape, &warning));
        }
        let generated_name = Record::of(&given).generated_name;
        Record { generated_name, ..Record::default() }.save(&mut inputs);
        Checked {
            inputs: mark_declared(shape, inputs),
            rejections: failures.iter().map(|each| Rejection::new(shape, &given, each)).collect(),
        }
    }

    /// What the resource's own rules find, whatever the unknowns turn out to be.
    fn own_findings(
        &self,
        inputs: &Value,
        old: Option<&Value>,
        so_far: &[Finding],
    ) -> Vec<Finding> {
        let invalid: Vec<_> = so_far.iter().filter(|each| each.is_failure).collect();
        let mut doubtful = Path::unknowns(inputs);
        doubtful.extend(invalid.iter().map(|each| each.path.clone()));
        let run = |guess: &Value| {
            let mut findings = Findings::new(self.inputs(), inputs, &doubtful);
            self.handler.check(guess, old, &mut findings).map(|()| findings.into_certain())
        };
        let mut found = match run(inputs) {
            Ok(found) => found,
            // The failures so far say why the inputs cannot be decoded.
            Err(_) if !invalid.is_empty() => return Vec::new(),
            Err(error) => return vec![Finding::new(Path::default(), error.to_string(), true)],
        };
        if !found.is_empty() {
            for others in guesses(self.inputs(), inputs, old).iter().filter_map(|it| run(it).ok()) {
                found.retain(|finding| others.iter().any(|other| other.says_the_same(finding)));
            }
        }
        found
    }

    /// The unknown blocks that may turn out to need a replacement. Diff calls them updates, because
    /// on "replace" the engine may delete at once.
    fn hidden_replacements(&self, old: &Value, inputs: &Value) -> impl Iterator<Item = Finding> {
        let may_replace = self.inputs().fields().iter().filter(|Field { name, shape, .. }| {
            old.get(name).is_some()
                && inputs.get(name).is_some_and(Value::is_unknown)
                && !has!(shape, Replaces)
                && shape.any(&|inner| has!(inner, Replaces))
        });
        let reason = "is not known yet, and may turn out to replace the resource";
        may_replace
            .map(|field| Finding::new(Path::default().key(&field.name), reason.into(), false))
    }
}

impl Checked {
    /// The arguments of a function or a List, with their defaults. No Check precedes those.
    pub(in crate::resource) fn arguments(
        shape: &Shape,
        given: &Value,
    ) -> Result<Value, Vec<Rejection>> {
        let (arguments, found) = check(shape, given);
        let failures = found.iter().filter(|each| each.is_failure);
        let rejections: Vec<_> = failures.map(|each| Rejection::new(shape, given, each)).collect();
        if rejections.is_empty() { Ok(mark_declared(shape, arguments)) } else { Err(rejections) }
    }
}

impl Rejection {
    fn new(shape: &Shape, given: &Value, failure: &Finding) -> Self {
        let root = failure.path.root();
        // A misspelt `pasword` is as secret as `password`.
        let names = shape.fields().iter().map(|field| field.name.as_str());
        let meant = shape.field(root).or_else(|| shape.field(closest(root, names)?));
        let is_secret = |shape: &Shape| has!(shape, Secret | SecretWhen(_));
        let would_show_secret = failure.path.steps().len() == 1
            && given.get(root).is_some_and(|value| {
                value.holds_secret() || meant.is_some_and(|field| field.shape.any(&is_secret))
            });
        let reason = sentence(shape, failure);
        let property = if would_show_secret { String::new() } else { failure.path.to_string() };
        let is_ours = shape.declares(&failure.path);
        Self { property: if is_ours { property } else { redact::masked(&property) }, reason }
    }
}

/// Fills in the inputs with the flag `DefaultedBy`.
fn pick_defaults(shape: &Shape, old: &Value, given: &mut Value) {
    for field in shape.fields() {
        if let (Some(pick), None) = (flag_value!(field.shape, DefaultedBy), given.get(&field.name))
        {
            let old = (!old.entries().is_empty()).then(|| old.to_json());
            let picked = pick(&given.to_json(), old.as_ref());
            given.set(&field.name, Some(picked.into()));
        }
    }
}

fn sentence(shape: &Shape, Finding { path, reason, .. }: &Finding) -> String {
    if path.steps().is_empty() {
        return redact::masked(reason);
    }
    redact::masked(&format!("{} {reason}", shape.mention(path)))
}

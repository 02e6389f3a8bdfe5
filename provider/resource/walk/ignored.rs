//! Keeps an update away from the paths that the resource option `ignoreChanges` names.

use std::collections::BTreeSet;

use super::compare::{Members, identity, is_unidentified};
use crate::resource::path::{Path, Step};
use crate::resource::shape::{Shape, ValueType};
use crate::resource::value::Value;

/// Where the values come from.
#[derive(Clone, Copy)]
pub struct Sources<'a> {
    pub live: &'a Value,
    /// An index into a set counts in the program's order.
    pub program: &'a Value,
}

/// Puts the live values back into `target` at the `ignored` paths.
pub fn keep_ignored(shape: &Shape, target: &mut Value, from: Sources, ignored: &[Path]) {
    for pattern in ignored {
        restore(shape, target, from, pattern.steps());
    }
}

fn restore(shape: &Shape, target: &mut Value, from: Sources, pattern: &[Step]) {
    let Some((step, rest)) = pattern.split_first() else { return *target = from.live.clone() };
    let item = match &shape.kind {
        ValueType::List { item, .. } | ValueType::Map(item) => item,
        _ => shape,
    };
    match target.peek_mut() {
        Value::Object(entries) => {
            let keys: BTreeSet<_> =
                entries.keys().chain(from.live.entries().keys()).cloned().collect();
            for key in keys {
                if *step != Step::Any && *step != Step::Key(key.clone()) {
                    continue;
                }
                let shape = shape.field(&key).map_or(item, |field| &field.shape);
                let [live, program] = [from.live, from.program].map(|side| side.get(&key));
                match (live, entries.get_mut(&key)) {
                    (Some(live), None) if rest.is_empty() => {
                        drop(entries.insert(key, live.clone()))
                    }
                    (None, Some(_)) if rest.is_empty() => drop(entries.remove(&key)),
                    (_, Some(entry)) => {
                        let [live, program] = [live, program].map(|v| v.unwrap_or(&Value::Null));
                        restore(shape, entry, Sources { live, program }, rest);
                    }
                    _ => {}
                }
            }
        }
        Value::List(items) if pattern == [Step::Any] => *items = from.live.items().to_vec(),
        Value::List(items) => {
            let live_members = Members::of(shape, Some(from.live));
            let listed = Members::of(shape, Some(from.program));
            for (at, each) in items.iter_mut().enumerate() {
                // A set's items may have moved, so they are paired by identity.
                let (live, listed) = match shape.is_set() {
                    true => (live_members.find(each), listed.locate(each)),
                    false => {
                        (from.live.items().get(at), from.program.items().get(at).map(|v| (at, v)))
                    }
                };
                if let (Some(live), Some((at, program))) = (live, listed)
                    && (*step == Step::Any || *step == Step::Index(at))
                {
                    restore(item, each, Sources { live, program }, rest);
                }
            }
        }
        _ => {}
    }
}

/// Whether the engine, which copies ignored values from `old` to `new` by position, may have given an
/// item of a set the value of another item.
pub fn misplaced_copies(shape: &Shape, old: &Value, new: &Value, pattern: &[Step]) -> bool {
    let Some((step, rest)) = pattern.split_first() else { return false };
    let pairs = old.items().iter().zip(new.items()).enumerate();
    let mut items = pairs.filter(|(at, _)| *step == Step::Any || *step == Step::Index(*at));
    let mut entries = old.entries().iter().filter(|(key, _)| match step {
        Step::Key(named) => named == *key,
        _ => *step == Step::Any,
    });
    items.any(|(_, (old, new))| {
        let is_another = shape.is_set()
            && !rest.is_empty()
            && !is_unidentified(shape, new)
            && identity(shape, old) != identity(shape, new);
        (is_another && has_any(old, rest)) || misplaced_copies(shape.item(), old, new, rest)
    }) || entries.any(|(key, old)| {
        new.get(key).is_some_and(|new| misplaced_copies(shape.entry(key), old, new, rest))
    })
}

/// Whether `value` has something that `pattern` matches.
fn has_any(value: &Value, pattern: &[Step]) -> bool {
    match pattern.split_first() {
        None => true,
        Some((Step::Key(key), rest)) => value.get(key).is_some_and(|it| has_any(it, rest)),
        Some((Step::Index(at), rest)) => value.items().get(*at).is_some_and(|it| has_any(it, rest)),
        Some((Step::Any, rest)) => {
            value.items().iter().chain(value.entries().values()).any(|it| has_any(it, rest))
        }
    }
}

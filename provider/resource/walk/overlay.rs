//! Works out what an update should leave behind: a three-way merge of the live object, what the
//! program asks for, and what it asked for earlier.

use std::collections::BTreeSet;

use super::compare::{Members, is_blank, same};
use super::view::satisfies;
use crate::resource::shape::{Shape, ValueType, has};
use crate::resource::value::Value;

/// `live` with `wanted` laid over it, less whatever `earlier` inputs had and `wanted` has dropped.
/// Parts that need no write come out exactly as they are in `live`.
pub fn overlay(
    shape: &Shape,
    live: Option<&Value>,
    wanted: Option<&Value>,
    earlier: &[&Value],
) -> Option<Value> {
    let unmanaged = wanted.is_none()
        && (has!(shape, ServerFilled) || (earlier.is_empty() && !has!(shape, AlwaysManaged)));
    if unmanaged || has!(shape, Output) {
        return live.cloned();
    }
    let as_a_whole = shape.is_unreadable() || (wanted.is_none() && has!(shape, AlwaysManaged));
    let target = match &shape.kind {
        _ if as_a_whole => wanted.cloned(),
        ValueType::Object(_) => Some(object(shape, live, wanted?, earlier)),
        ValueType::Map(item) => Some(map(item, live, wanted, earlier)),
        ValueType::List { item, .. } if shape.is_set() => {
            Some(set(shape, item, live, wanted, earlier))
        }
        // Items have no identity here, so the list is kept or written whole.
        ValueType::List { .. } => wanted.and_then(|wanted| {
            let as_before = earlier.iter().all(|each| same(shape, Some(each), Some(wanted)));
            let readable = !shape.any(&Shape::is_unreadable) || same(shape, live, Some(wanted));
            let keep = as_before && readable && satisfies(shape, live, wanted);
            if keep { live.cloned() } else { Some(wanted.clone()) }
        }),
        _ => wanted.cloned(),
    };
    let is_scalar =
        !matches!(shape.kind, ValueType::Object(_) | ValueType::Map(_) | ValueType::List { .. });
    let unchanged = (is_blank(shape, live) && is_blank(shape, target.as_ref()))
        || ((is_scalar || as_a_whole) && same(shape, live, target.as_ref()));
    if unchanged { live.cloned() } else { target }
}

fn object(shape: &Shape, live: Option<&Value>, wanted: &Value, earlier: &[&Value]) -> Value {
    let fields = shape.fields().iter().filter_map(|field| {
        let name = &field.name;
        let earlier: Vec<_> = earlier.iter().filter_map(|each| each.get(name)).collect();
        let live = live.and_then(|live| live.get(name));
        Some((name.clone(), overlay(&field.shape, live, field.value_in(Some(wanted)), &earlier)?))
    });
    Value::object(fields)
}

fn map(item: &Shape, live: Option<&Value>, wanted: Option<&Value>, earlier: &[&Value]) -> Value {
    let keys: BTreeSet<_> = live.iter().chain(&wanted).flat_map(|v| v.entries().keys()).collect();
    let entries = keys.into_iter().filter_map(|key| {
        let earlier: Vec<_> = earlier.iter().filter_map(|each| each.get(key)).collect();
        let [live, wanted] = [live, wanted].map(|side| side?.get(key));
        if wanted.is_none() && !earlier.is_empty() {
            return None;
        }
        // An entry with an empty value is still an entry.
        let target = overlay(item, live, wanted, &earlier).or_else(|| wanted.cloned())?;
        Some((key.clone(), target))
    });
    Value::object(entries)
}

fn set(
    shape: &Shape,
    item: &Shape,
    live: Option<&Value>,
    wanted: Option<&Value>,
    earlier: &[&Value],
) -> Value {
    let (live_members, wanted_members) = (Members::of(shape, live), Members::of(shape, wanted));
    let earlier: Vec<_> = earlier.iter().map(|each| Members::of(shape, Some(each))).collect();
    let kept = live.into_iter().flat_map(Value::items).filter_map(|live| {
        let earlier: Vec<_> = earlier.iter().filter_map(|members| members.find(live)).collect();
        match wanted_members.find(live) {
            Some(wanted) => overlay(item, Some(live), Some(wanted), &earlier),
            // An item that the program never listed was in no preview, so it stays.
            None => earlier.is_empty().then(|| live.clone()),
        }
    });
    let added = wanted.into_iter().flat_map(Value::items).enumerate().filter(|(at, each)| {
        let is_first = wanted_members.locate(each).is_some_and(|(first, _)| first == *at);
        is_first && live_members.find(each).is_none()
    });
    Value::List(kept.chain(added.map(|(_, each)| each.clone())).collect())
}

/// `imported` without the optional inputs that `program` does not set, and without others' entries
/// in `Shared` collections.
pub fn only_managed_by(shape: &Shape, imported: &Value, program: &Value) -> Value {
    let kept = match imported.peek() {
        _ if program.is_unknown() => return imported.clone(),
        Value::Object(entries) => {
            let kept = entries.iter().filter_map(|(key, entry)| {
                let is_managed_unset = match shape.field(key) {
                    Some(field) => field.default.is_some() || has!(field.shape, AlwaysManaged),
                    None => !has!(shape, Shared),
                };
                let entry = match program.get(key) {
                    Some(asked) => only_managed_by(shape.entry(key), entry, asked),
                    None => is_managed_unset.then(|| entry.clone())?,
                };
                Some((key.clone(), entry))
            });
            Value::object(kept)
        }
        Value::List(items) => {
            let members = Members::of(shape, shape.is_set().then_some(program));
            let kept = items.iter().enumerate().filter_map(|(at, item)| {
                match if shape.is_set() { members.find(item) } else { program.items().get(at) } {
                    Some(asked) => Some(only_managed_by(shape.item(), item, asked)),
                    None => (!has!(shape, Shared)).then(|| item.clone()),
                }
            });
            Value::List(kept.collect())
        }
        scalar => scalar.clone(),
    };
    kept.secret_if(imported.is_secret())
}

/// `inputs` without the values that an unfinished write may or may not have sent.
pub fn without_unconfirmed(shape: &Shape, inputs: &Value) -> Value {
    shape.map_children(inputs, &mut |shape, child| {
        (!has!(shape, WriteOnly | Trigger)).then(|| without_unconfirmed(shape, child))
    })
}

/// `attempt` without the items and entries that were live before any `earlier` inputs had them.
/// They are someone else's, so reverting a failed attempt must not delete them.
pub fn without_foreign(shape: &Shape, attempt: &Value, live: &Value, earlier: &[&Value]) -> Value {
    let kept = match (&shape.kind, attempt.peek()) {
        (ValueType::List { .. }, Value::List(items)) if shape.is_set() => {
            let live = Members::of(shape, Some(live));
            let earlier: Vec<_> = earlier.iter().map(|v| Members::of(shape, Some(v))).collect();
            let is_ours = |item: &&Value| {
                live.find(item).is_none() || earlier.iter().any(|each| each.find(item).is_some())
            };
            Value::List(items.iter().filter(is_ours).cloned().collect())
        }
        (ValueType::Map(_) | ValueType::Object(_), Value::Object(entries)) => {
            let kept = entries.iter().filter_map(|(key, entry)| {
                let earlier: Vec<_> = earlier.iter().filter_map(|each| each.get(key)).collect();
                let entry = match (shape.field(key), live.get(key)) {
                    (Some(field), Some(live)) => {
                        without_foreign(&field.shape, entry, live, &earlier)
                    }
                    (None, Some(_)) if earlier.is_empty() => return None,
                    _ => entry.clone(),
                };
                Some((key.clone(), entry))
            });
            Value::object(kept)
        }
        (_, other) => other.clone(),
    };
    kept.secret_if(attempt.is_secret())
}

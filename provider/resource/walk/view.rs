//! A live object in the program's terms: its spelling, order, secret marks and write-only values.

use super::compare::{Members, is_blank, same};
use crate::resource::shape::{Field, Shape, ValueType, has};
use crate::resource::value::Value;

/// How much of the live object shows.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum View {
    /// What the program manages. Where this differs from the saved inputs, there is drift.
    Inputs,
    /// All of it, but for others' entries in `Shared` collections.
    Outputs,
    Everything,
}

/// Whether `live` is as `wanted` asks, whatever else it holds.
pub fn satisfies(shape: &Shape, live: Option<&Value>, wanted: &Value) -> bool {
    same(shape, View::Inputs.value(shape, wanted, live).as_ref(), Some(wanted))
}

/// The inputs that would give `live`, for an import. Defaults and empty values are left out.
pub fn as_inputs(shape: &Shape, live: &Value) -> Value {
    let mut inputs = shape.map_children(live, &mut |shape, child| Some(as_inputs(shape, child)));
    for field in shape.fields() {
        let implied = same(&field.shape, inputs.get(&field.name), field.default.as_ref());
        if has!(field.shape, Output | Deprecated(_))
            || field.shape.is_unreadable()
            || (implied && !field.is_required_input())
        {
            inputs.set(&field.name, None);
        }
    }
    inputs
}

impl View {
    pub fn of(self, shape: &Shape, saved: &Value, live: &Value) -> Value {
        self.value(shape, saved, Some(live)).unwrap_or_else(Value::empty_object)
    }

    fn value(self, shape: &Shape, saved: &Value, live: Option<&Value>) -> Option<Value> {
        if shape.is_unreadable() {
            return Some(saved.clone());
        }
        let seen = match (&shape.kind, saved.peek()) {
            (ValueType::Object(_), Value::Object(_)) => self.object(shape, saved, live)?,
            (ValueType::List { item, .. }, Value::List(_)) if shape.is_set() => {
                self.set(shape, item, saved, live)
            }
            (ValueType::List { item, .. }, Value::List(_)) => self.list(shape, item, saved, live),
            (ValueType::Map(item), Value::Object(_)) => self.map(shape, item, saved, live),
            _ if same(shape, Some(saved), live) => saved.clone(),
            _ => live?.clone(),
        };
        Some(seen.secret_if(saved.is_secret()))
    }

    fn object(self, shape: &Shape, saved: &Value, live: Option<&Value>) -> Option<Value> {
        let fields = shape.fields().iter().filter_map(|field| {
            let live = live.and_then(|live| live.get(&field.name));
            let seen = match saved.get(&field.name).filter(|_| !has!(field.shape, Output)) {
                Some(saved) => self.value(&field.shape, saved, live),
                None => self.unset_field(field, live),
            };
            Some((field.name.clone(), seen?))
        });
        let seen = Value::object(fields);
        // The API never returns a block that has only write-only values, so its absence is no
        // drift.
        let all_unreadable = !saved.entries().is_empty() && same(shape, Some(&seen), Some(saved));
        (live.is_some() || all_unreadable).then_some(seen)
    }

    fn unset_field(self, field: &Field, live: Option<&Value>) -> Option<Value> {
        let shape = &field.shape;
        if shape.is_unreadable() {
            return field.default.clone().filter(|_| self != Self::Inputs);
        }
        let live = live.filter(|_| field.required || !is_blank(shape, live))?;
        if self != Self::Inputs {
            return Some(self.unmanaged(shape, live));
        }
        let managed = field.default.is_some() || has!(shape, AlwaysManaged);
        let drifted = match &field.default {
            Some(default) => !satisfies(shape, Some(live), default),
            None => !is_blank(shape, Some(live)),
        };
        (managed && drifted && !has!(shape, Output)).then(|| as_inputs(shape, live))
    }

    /// A part of the live object that the program says nothing about.
    fn unmanaged(self, shape: &Shape, live: &Value) -> Value {
        match (self, &shape.kind) {
            (Self::Inputs, _) => as_inputs(shape, live),
            (_, ValueType::Object(_)) => self.of(shape, &Value::empty_object(), live),
            _ => {
                let mut seen = shape.map_children(live, &mut |s, v| Some(self.unmanaged(s, v)));
                // The server's order would show as a change at every refresh.
                if let (true, Value::List(items)) = (shape.is_set(), &mut seen) {
                    items.sort_by_cached_key(|item| super::compare::identity(shape, item));
                }
                seen
            }
        }
    }

    fn shows_extras(self, collection: &Shape) -> bool {
        self == Self::Everything || !has!(collection, Shared)
    }

    fn set(self, shape: &Shape, item: &Shape, saved: &Value, live: Option<&Value>) -> Value {
        let (live_members, saved_members) =
            (Members::of(shape, live), Members::of(shape, Some(saved)));
        let kept = saved
            .items()
            .iter()
            .filter_map(|saved| self.value(item, saved, Some(live_members.find(saved)?)));
        let live_items = live.filter(|_| self.shows_extras(shape)).map(Value::items);
        let extras = live_items.into_iter().flatten().filter(|v| saved_members.find(v).is_none());
        let extras = self.unmanaged(shape, &Value::List(extras.cloned().collect()));
        // A secret whose item has gone may be in a new one, under another key.
        let has_lost_secret =
            saved.items().iter().any(|it| it.holds_secret() && live_members.find(it).is_none());
        let extras = extras.items().iter().map(|extra| extra.clone().secret_if(has_lost_secret));
        Value::List(kept.chain(extras).collect())
    }

    fn list(self, shape: &Shape, item: &Shape, saved: &Value, live: Option<&Value>) -> Value {
        let live_items = live.map(Value::items).unwrap_or_default().iter().enumerate();
        let is_intact = |at: usize| {
            let pair = saved.items().get(at).zip(live.and_then(|live| live.items().get(at)));
            pair.is_some_and(|(saved, live)| satisfies(item, Some(live), saved))
        };
        let secrets = saved.items().iter().enumerate().filter(|(_, each)| each.holds_secret());
        let displaced: Vec<_> = secrets.map(|(at, _)| at).filter(|at| !is_intact(*at)).collect();
        let items = live_items.filter_map(|(at, live)| {
            let seen = match saved.items().get(at) {
                Some(saved) => self.value(item, saved, Some(live))?,
                None => self.unmanaged(item, live),
            };
            // A secret that has moved could be in any other item that has changed. Its text cannot
            // identify it, because that may have changed too.
            Some(seen.secret_if(displaced.iter().any(|from| *from != at) && !is_intact(at)))
        });
        let seen = Value::List(items.collect());
        // Secret marks are matched by position, so a secret that has moved would lose its mark.
        let may_have_moved = saved.holds_secret()
            && (seen.items().len() != saved.items().len()
                || (item.fields().is_empty() && !same(shape, Some(&seen), Some(saved))));
        seen.secret_if(may_have_moved)
    }

    fn map(self, shape: &Shape, item: &Shape, saved: &Value, live: Option<&Value>) -> Value {
        let is_gone = |key: &str| live.and_then(|live| live.get(key)).is_none();
        let has_lost_secret =
            saved.entries().iter().any(|(key, it)| it.holds_secret() && is_gone(key));
        let entries = live.into_iter().flat_map(Value::entries).filter_map(|(key, live)| {
            let seen = match saved.get(key) {
                Some(saved) => self.value(item, saved, Some(live)),
                None => self
                    .shows_extras(shape)
                    .then(|| self.unmanaged(item, live).secret_if(has_lost_secret)),
            };
            Some((key.clone(), seen?))
        });
        Value::object(entries)
    }
}

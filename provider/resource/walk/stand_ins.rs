//! Values that an unknown input might turn out to have.
//!
//! Resource code sees no unknowns. So that it cannot mistake one for `""` or 0, the hooks `check`
//! and `diff` run once for each of these guesses, and only what they all agree on counts.

use super::compare::Members;
use crate::resource::shape::{Shape, ValueType, has};
use crate::resource::value::Value;

const LARGE: f64 = 1_000_000.0;

/// `inputs` with every unknown as it was in `old`, and then filled in, once for each variant of
/// the longest unknown choice. Nothing if all is known. Decoding `inputs` itself gives the empty guess.
pub fn guesses(shape: &Shape, inputs: &Value, old: Option<&Value>) -> Vec<Value> {
    if !inputs.holds_unknown() {
        return Vec::new();
    }
    let mut variants = 1;
    let mut guesses = Vec::new();
    while guesses.len() < variants {
        let nth = guesses.len();
        guesses.push(replaced(shape, inputs, None, &mut |shape, _| {
            if let ValueType::Choice(choice) = &shape.kind {
                variants = variants.max(choice.variants.len());
            }
            Some(filled(shape, nth))
        }));
    }
    guesses.extend(old.map(|old| replaced(shape, inputs, Some(old), &mut |_, old| old.cloned())));
    guesses
}

type Guess<'a> = dyn FnMut(&Shape, Option<&Value>) -> Option<Value> + 'a;

/// `value` with each unknown replaced by a guess, which is given the old value at its place.
fn replaced(shape: &Shape, value: &Value, old: Option<&Value>, guess: &mut Guess) -> Value {
    let mut child = |shape, value: &Value, old| match value.is_unknown() {
        true => guess(shape, old),
        false => Some(replaced(shape, value, old, guess)),
    };
    match value.peek() {
        Value::List(items) if value.holds_unknown() => {
            let members = Members::of(shape, old.filter(|_| shape.is_set()));
            let items = items.iter().enumerate().map(|(at, item)| {
                let old = members.find(item).or_else(|| old?.items().get(at));
                child(shape.item(), item, old).unwrap_or(Value::Unknown)
            });
            Value::List(items.collect())
        }
        Value::Object(entries) if value.holds_unknown() => {
            let entries = entries.iter().filter_map(|(key, entry)| {
                Some((key.clone(), child(shape.entry(key), entry, old.and_then(|it| it.get(key)))?))
            });
            Value::object(entries)
        }
        known => known.clone(),
    }
}

/// A value of this shape that is as far from empty as it can be.
fn filled(shape: &Shape, nth: usize) -> Value {
    match &shape.kind {
        ValueType::Bool => Value::Bool(true),
        ValueType::Integer(range) | ValueType::Number(range) => {
            Value::Number(range.max.unwrap_or(LARGE).min(LARGE))
        }
        ValueType::Choice(choice) => {
            let variant = choice.variants.iter().cycle().nth(nth);
            Value::Text(variant.map(|variant| variant.text.clone()).unwrap_or_default())
        }
        ValueType::List { item, .. } => Value::List(vec![filled(item, nth)]),
        ValueType::Map(item) => Value::Object([("unknown".to_owned(), filled(item, nth))].into()),
        ValueType::Object(object) => {
            let inputs = object.fields.iter().filter(|field| !has!(field.shape, Output));
            Value::object(inputs.map(|it| (it.name.clone(), filled(&it.shape, nth))))
        }
        ValueType::Either(shapes) => shapes.first().map_or(Value::Null, |shape| filled(shape, nth)),
        ValueType::Text { .. } | ValueType::Any => Value::Text("unknown".to_owned()),
    }
}

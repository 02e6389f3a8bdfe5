//! Seeded random values, with and without regard to a shape.

use proptest::collection::{btree_map, vec};
use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::{Config, RngSeed};

use crate::resource::shape::{Shape, ValueType, has};
use crate::resource::value::Value;

pub fn config(cases: u32) -> Config {
    Config { cases, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() }
}

pub fn text() -> BoxedStrategy<String> {
    let awkward =
        ["", " ", "*", "a.b", "a\\", "\"", "[0]", "..", "/", "{", "é", "\n", "1h", "0", "{}"];
    prop_oneof!["[a-cA-C]{1,3}", select(awkward.to_vec()).prop_map(String::from), ".{0,8}"].boxed()
}

/// Any value that the engine can send.
pub fn value() -> BoxedStrategy<Value> {
    let number = prop_oneof![(-3..70_000).prop_map(f64::from), prop::num::f64::NORMAL];
    let leaf = prop_oneof![
        any::<bool>().prop_map(Value::Bool),
        number.prop_map(Value::Number),
        text().prop_map(Value::Text),
        Just(Value::Unknown),
    ];
    let nested = |inner: BoxedStrategy<Value>| {
        prop_oneof![
            vec(prop_oneof![9 => inner.clone(), 1 => Just(Value::Null)], 0..3)
                .prop_map(Value::List),
            btree_map(text(), inner.clone(), 0..3).prop_map(Value::Object),
            inner.prop_map(Value::into_secret),
        ]
    };
    leaf.prop_recursive(3, 12, 3, nested).boxed()
}

/// Values of the shape's types, some of them secret. With `noise`, any part may be anything.
pub fn inputs(shape: &Shape, noise: bool) -> BoxedStrategy<Value> {
    let fields = shape.fields().iter().filter(|field| !has!(field.shape, Output)).map(|field| {
        let (name, value) = (field.name.clone(), part(&field.shape, noise));
        let present = if field.required && !noise { 0.999_999 } else { 0.5 };
        prop::option::weighted(present, value).prop_map(move |value| Some((name.clone(), value?)))
    });
    let fields: Vec<_> = fields.collect();
    fields.prop_map(|fields| Value::object(fields.into_iter().flatten())).boxed()
}

fn part(shape: &Shape, noise: bool) -> BoxedStrategy<Value> {
    let typed = match &shape.kind {
        ValueType::Bool => any::<bool>().prop_map(Value::Bool).boxed(),
        ValueType::Integer(_) | ValueType::Number(_) => {
            (0..9_u8).prop_map(|n| Value::Number(n.into())).boxed()
        }
        ValueType::Text { .. } | ValueType::Any => text().prop_map(Value::Text).boxed(),
        ValueType::Choice(choice) => {
            select(Vec::from_iter(choice.variants.iter().map(|v| Value::Text(v.text.clone()))))
                .boxed()
        }
        ValueType::List { item, .. } => {
            let list = shape.clone();
            vec(part(item, noise), 0..4).prop_map(move |items| distinct(&list, items)).boxed()
        }
        ValueType::Map(item) => {
            btree_map(text(), part(item, noise), 0..3).prop_map(Value::Object).boxed()
        }
        ValueType::Object(_) => inputs(shape, noise),
        ValueType::Either(shapes) => part(&shapes[0], noise),
    };
    let typed = (typed, prop::bool::weighted(0.1)).prop_map(|(v, secret)| v.secret_if(secret));
    if noise { prop_oneof![12 => typed, 1 => value()].boxed() } else { typed.boxed() }
}

/// Check refuses a set that holds one item twice.
fn distinct(list: &Shape, mut items: Vec<Value>) -> Value {
    let mut seen = std::collections::HashSet::new();
    let identity = |item: &Value| crate::resource::walk::compare::identity(list, item);
    items.retain(|item| !list.is_set() || seen.insert(identity(item)));
    Value::List(items)
}

//! Collects what is not understood in a vendor's answers, for `doctor`. A run reads leniently, and
//! pays nothing for this.

use std::cell::RefCell;
use std::collections::BTreeSet;

use serde_json::Value as Json;

use super::codec::fits;
use super::shape::{Shape, ValueType};

tokio::task_local! {
    static NOTICED: RefCell<BTreeSet<String>>;
    static RESHAPED: &'static [&'static str];
}

/// Runs `work`, and returns a sentence for each unexpected type or value in the vendor's answers.
/// The sentences quote no value.
pub async fn noticing<T>(
    reshaped: &'static [&'static str],
    work: impl Future<Output = T>,
) -> (T, BTreeSet<String>) {
    let work = async { (RESHAPED.scope(reshaped, work).await, NOTICED.with(RefCell::take)) };
    NOTICED.scope(RefCell::default(), work).await
}

pub fn are_wanted() -> bool {
    NOTICED.try_with(|_| ()).is_ok()
}

/// For code that judges a vendor's word by hand, and meets one that it does not know at `path`.
pub fn not_understood(path: &str) {
    note(format!("`{path}` has a value that we do not know"));
}

pub fn mistyped(path: &str, found: &Json, expected: &str) {
    note(format!("`{path}` is {}, where we expect {expected}", type_of(found)));
}

fn note(sentence: String) {
    let _nobody_asks = NOTICED.try_with(|noticed| noticed.borrow_mut().insert(sentence));
}

/// Notes how `found` differs from what the shape says. Its children are not looked at.
pub fn inspect(shape: &Shape, found: &Json, path: &str) {
    match (&shape.kind, found) {
        (_, Json::Null) => {}
        (ValueType::Choice(choice), Json::String(text))
            if !text.is_empty() && choice.variants.iter().all(|known| known.text != *text) =>
        {
            not_understood(path);
        }
        (ValueType::Choice(_), Json::String(_)) => {}
        (_, Json::Array(_) | Json::Object(_))
            if RESHAPED.try_with(|all| all.contains(&path)).unwrap_or(false) => {}
        // Proto3 JSON spells 64-bit integers as text.
        (ValueType::Integer(_), Json::String(text)) if text.parse::<i64>().is_ok() => {}
        _ if !fits(shape, &found.clone().into()) => mistyped(path, found, expected(shape)),
        _ => {}
    }
}

pub fn type_of(json: &Json) -> &'static str {
    match json {
        Json::Null => "null",
        Json::Bool(_) => "a boolean",
        Json::Number(number) if number.is_f64() => "a number",
        Json::Number(_) => "an integer",
        Json::String(_) => "a string",
        Json::Array(_) => "a list",
        Json::Object(_) => "an object",
    }
}

fn expected(shape: &Shape) -> &'static str {
    match shape.kind {
        ValueType::Bool => "a boolean",
        ValueType::Integer(_) => "an integer",
        ValueType::Number(_) => "a number",
        ValueType::Text { .. } | ValueType::Choice(_) => "a string",
        ValueType::List { .. } => "a list",
        ValueType::Map(_) | ValueType::Object(_) => "an object",
        ValueType::Either(_) | ValueType::Any => "a scalar",
    }
}

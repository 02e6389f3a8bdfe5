//! The default sizes of a database. One that was made with a smaller default keeps that.

use serde_json::Value as Json;

pub const LEAST_MANAGED_STORAGE: u32 = 20;

pub fn storage(inputs: &Json, old: Option<&Json>) -> Json {
    let is_managed = |inputs: &Json| inputs["mode"] == "MANAGED";
    let is_older = old.is_some_and(|old| is_managed(old) && has_default(old, "storage", 10));
    if is_managed(inputs) && !is_older { LEAST_MANAGED_STORAGE } else { 10 }.into()
}

pub fn memory(inputs: &Json, old: Option<&Json>) -> Json {
    let is_mysql = |inputs: &Json| inputs["type"] == "MYSQL";
    let is_older = old.is_some_and(|old| is_mysql(old) && has_default(old, "memory", 256));
    if is_mysql(inputs) && !is_older { 512 } else { 256 }.into()
}

/// An import, and pulumi-qovery, leave a default out of the inputs.
fn has_default(inputs: &Json, field: &str, default: u32) -> bool {
    inputs[field].as_f64().is_none_or(|size| size == f64::from(default))
}

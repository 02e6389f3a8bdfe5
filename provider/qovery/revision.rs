//! The `revision` output, which lets a `Deployment` follow writes to what it deploys.
//!
//! Declare it as a `String` with the flag `Recorded`. It is ours and not Qovery's, whose
//! `updated_at` misses writes to variables, domains and settings. It starts with the object's ID,
//! so that an object's replacement has another.

use serde_json::Value as Json;

use crate::json::text;
use crate::resource::Context;

/// Call it first in `update`, so that a write which fails halfway counts too.
pub fn renew(cx: &Context, id: &str) {
    cx.record("revision", format!("{}-{}", stem(id), uuid::Uuid::new_v4().simple()));
}

/// For `read`: the revision of an object that we have never updated.
pub fn initial(object: &Json) -> String {
    stem(text(&object["id"]))
}

fn stem(id: &str) -> String {
    id.replace('-', "")
}

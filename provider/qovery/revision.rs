//! The `revision` output, which lets a `Deployment` follow writes to what it deploys.
//!
//! Declare it as a `String` with the flag `Recorded`. It is ours and not Qovery's, whose
//! `updated_at` misses writes to variables, domains and settings.

use serde_json::Value as Json;

use crate::json::text;
use crate::resource::Context;

/// Call it first in `create` and `update`, so that a write which fails halfway counts too.
pub fn renew(cx: &Context) {
    cx.record("revision", uuid::Uuid::new_v4().simple().to_string());
}

/// For `read`: the revision of an object that we have never written.
pub fn initial(object: &Json) -> String {
    text(&object["id"]).replace('-', "")
}

//! The JSON key file of a Google service account.

use base64::prelude::{BASE64_STANDARD, Engine as _};
use serde_json::Value as Json;

use super::cluster::plain_text;
use crate::operation::redact;

/// Puts the key file at `pointer`, if there is one, into the base64 that Qovery takes it in.
pub fn encode(body: &mut Json, pointer: &str) {
    let Some(Json::String(key)) = body.pointer_mut(pointer) else { return };
    *key = plain_text(key);
    if key.trim_start().starts_with('{') {
        redact::mask(key);
        *key = BASE64_STANDARD.encode(key.as_bytes());
    }
}

//! The IDs that users type, and the parents that state remembers.

use crate::operation::Result;
use crate::resource::{Context, Resource, Saved};

/// `text` as Qovery spells it, if it is a UUID.
pub fn uuid(cx: &Context, text: &str) -> Result<String> {
    let id = ::uuid::Uuid::try_parse(text.trim()).map_err(|_| cx.malformed_id())?;
    Ok(id.to_string())
}

/// The ID of an object that is imported by its bare UUID.
pub fn own_id<R: Resource>(cx: &Context, saved: &Saved<R>) -> Result<String> {
    if saved.is_import { uuid(cx, &saved.id) } else { Ok(saved.id.clone()) }
}

/// The `N` parts of an ID joined by commas. The last may hold commas of its own.
pub fn id_parts<'a, const N: usize>(cx: &Context, id: &'a str) -> Result<[&'a str; N]> {
    let parts: Vec<_> = id.splitn(N, ',').map(str::trim).filter(|part| !part.is_empty()).collect();
    parts.try_into().map_err(|_| cx.malformed_id())
}

/// The parent that the object was last seen in; empty on an import. The input cannot be trusted,
/// because pulumi-qovery saved new parents that never took effect.
pub fn parent_id<R: Resource>(saved: &Saved<R>, field: impl Fn(&R) -> &str) -> &str {
    let seen = field(&saved.last_seen);
    if seen.is_empty() { field(&saved.inputs) } else { seen }
}

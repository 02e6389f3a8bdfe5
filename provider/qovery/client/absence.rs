//! Whether an object is gone.
//!
//! Qovery says so with a 404, a 400 or a 403, each of which a gateway, a wrong address or a weak
//! token can cause too. So the proof is a well-formed list that lacks the object or an ancestor.

use std::time::Duration;

use futures::future::BoxFuture;
use serde_json::Value as Json;

use super::kind::Access;
use super::{CHECK_THE_ADDRESS, Collection, holding};
use crate::json::text;
use crate::operation::{During, Error, ErrorKind, Operation, Result};

/// How Qovery's web framework words a path that it does not serve.
const UNKNOWN_ROUTE: [&str; 4] =
    ["no static resource", "no endpoint", "no handler", "no message available"];
/// Milliseconds between reads of a deleted object that still shows.
const PAUSES_AFTER_A_DELETE: [u64; 6] = [100, 300, 600, 1000, 2000, 4000];

/// Whether an answer is Qovery's own error for a missing object. Qovery repeats the status in the
/// body.
pub(super) fn is_not_found(status: u16, body: &Json) -> bool {
    let words = body["detail"].as_str().unwrap_or(text(&body["message"])).to_lowercase();
    let is_own = body["status"] == status && !words.is_empty();
    match status {
        404 => is_own && !UNKNOWN_ROUTE.iter().any(|start| words.starts_with(start)),
        400 => is_own && words.contains("exist"),
        _ => false,
    }
}

/// Whether the error may mean a missing object. Qovery gives the same statuses for other reasons
/// too.
pub fn may_be_missing(error: &Error) -> bool {
    error.is_absence() || matches!(error.status(), Some(400 | 403))
}

/// Fails unless an object whose DELETE was accepted is gone within a few seconds.
pub async fn confirm_deleted<Look: Future<Output = Result<bool>>>(
    op: &Operation,
    noun: &str,
    is_there: impl Fn() -> Look,
) -> Result<()> {
    let mut pauses = PAUSES_AFTER_A_DELETE.into_iter();
    while is_there().await? {
        let pause = pauses.next().ok_or_else(|| not_deleted(noun))?;
        op.sleep(Duration::from_millis(pause)).await?;
    }
    Ok(())
}

pub(super) fn not_deleted(noun: &str) -> Error {
    Error::new(format!("Qovery accepted the request to delete the {noun}, but it is still there"))
        .with_hint(CHECK_THE_ADDRESS)
}

impl Collection {
    /// The object, or `None` if it is certainly gone.
    pub async fn find(&self, op: &Operation, id: &str) -> Result<Option<Json>> {
        if self.kind.access == Access::ListOnly {
            return self.search(op, id).await;
        }
        match self.qovery.get(&self.path(id, &[])).fetch(op).await {
            Ok(object) => holding(object, "id")
                .map(Some)
                .during(format_args!("reading the {}", self.kind.noun)),
            Err(error) => self.confirm_gone(op, id, error).await.map(|()| None),
        }
    }

    /// Succeeds if `error`, the answer to a GET of the object or of a part that it always has,
    /// means that the object is gone.
    pub async fn confirm_gone(&self, op: &Operation, id: &str, error: Error) -> Result<()> {
        // A token of another organization neither reads nor lists this one, so the list would prove
        // nothing.
        let is_top = self.kind.parent.is_none();
        if !may_be_missing(&error) || (is_top && !error.is_absence()) {
            return Err(error);
        }
        match self.search(op, id).await {
            Ok(None) => Ok(()),
            // The list may lag behind a deletion, so a wait may retry this error.
            Ok(Some(_)) if error.is_absence() => Err(error.with_kind(ErrorKind::Passing)),
            Ok(Some(_)) => Err(error),
            Err(look) if look.status() != Some(403) => Err(look),
            Err(_) if error.is_absence() => Ok(()),
            Err(_) => Err(error.with_hint(format!(
                "Either the token (`flotilla:qovery.token` or QOVERY_API_TOKEN) may not see this \
                 {}, or it was deleted together with its parent. In that case only, remove it \
                 with `pulumi state delete`.",
                self.kind.noun
            ))),
        }
    }

    pub(super) async fn search(&self, op: &Operation, id: &str) -> Result<Option<Json>> {
        Ok(self.list_unless_gone(op).await?.into_iter().find(|object| object["id"] == id))
    }

    /// Lists the objects. If their parent is certainly gone, the list is empty.
    pub fn list_unless_gone<'a>(&'a self, op: &'a Operation) -> BoxFuture<'a, Result<Vec<Json>>> {
        Box::pin(async move {
            let error = match self.list(op).await {
                Ok(objects) => return Ok(objects),
                Err(error) => error,
            };
            let Some(kind) = self.kind.parent.filter(|_| !self.parent.is_empty()) else {
                return Err(error);
            };
            // An object's absence from the token's lists proves nothing, unless the token sees its
            // organization.
            if self.organization.is_empty() && !error.is_absence() {
                return Err(error);
            }
            self.at(kind, "").confirm_gone(op, &self.parent, error).await.map(|()| Vec::new())
        })
    }

    /// Fails with `error` if the object is still there. The error's text cannot decide that:
    /// "environments still exist" is a refusal.
    pub(super) async fn unless_gone(&self, op: &Operation, id: &str, error: Error) -> Result<()> {
        if may_be_missing(&error) && self.find(op, id).await?.is_none() {
            return Ok(());
        }
        Err(error)
    }
}

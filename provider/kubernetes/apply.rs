//! Server-side apply, split into a create that never adopts and an update that never creates.

use std::borrow::Cow;
use std::collections::BTreeMap;

use http::Method;
use serde::Serialize;
use serde_json::{Value as Json, json};

use super::call::Call;
use super::client::Client;
use super::discovery::Address;
use super::objects::uid;
use super::{claims, fields, refusal};
use crate::json::{entries, put, text};
use crate::net::write_once;
use crate::operation::{Error, Operation, Result, redact};

/// The name under which the API server records the fields that we set.
pub const FIELD_MANAGER: &str = "pulumi-flotilla";
/// How often a controller may write between our read and our rewrite of `managedFields`.
const TAKE_OVER_TRIES: u32 = 5;
const LONGEST_FIELD: usize = 500;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Mode {
    Real,
    DryRun,
}

/// Says whose fields an update may take over. Fields that were edited with kubectl are always taken
/// back.
#[derive(Clone, Copy)]
pub struct Ownership<'a> {
    /// Take them from any manager.
    pub force: bool,
    /// The object as state has it. A field that the program has dropped since is removed even if
    /// kubectl has edited it, unless it is within a list.
    pub saved: Option<&'a Json>,
    /// Recognises the tool that managed the object before us. Our first update inherits its
    /// fields, so that dropping one from the program removes it.
    pub is_predecessor: fn(&str) -> bool,
}

impl Ownership<'_> {
    pub const FORCED: Self = Self { force: true, saved: None, is_predecessor: |_| false };

    pub(super) fn may_take_from(&self, manager: &str) -> bool {
        // The API server credits `before-first-apply` with fields that nobody had claimed.
        self.force
            || fields::is_kubectl(manager)
            || [FIELD_MANAGER, "before-first-apply"].contains(&manager)
            || (self.is_predecessor)(manager)
    }
}

fn apply(address: &Address, body: &impl Serialize, mode: Mode) -> Result<Call> {
    let call = Call::on(Method::PATCH, address)?
        .query("fieldManager", FIELD_MANAGER)
        .body("application/apply-patch+yaml", body);
    Ok(if mode == Mode::DryRun { call.dry_run() } else { call })
}

/// `object` with the metadata field that makes a write conditional. Only the metadata is copied.
pub(super) fn pinned<'a>(
    object: &'a Json,
    field: &str,
    value: &str,
) -> BTreeMap<&'a str, Cow<'a, Json>> {
    let mut metadata = object["metadata"].clone();
    put(&mut metadata, field, value.into());
    let fields = entries(object).map(|(key, field)| (key.as_str(), Cow::Borrowed(field)));
    fields.chain([("metadata", Cow::Owned(metadata))]).collect()
}

impl Client {
    /// Fails with 409 if the object exists. Look for it first: after a lost answer, an object
    /// that bears our field manager is taken for the one that we sent.
    pub async fn create(
        &self,
        op: &Operation,
        address: &Address,
        object: &Json,
        mode: Mode,
    ) -> Result<Json> {
        // This `resourceVersion` makes the apply create-only: no stored object has it, and a new
        // object ignores it. A POST would record our fields in a way that conflicts with our later
        // applies.
        let body = &pinned(object, "resourceVersion", "1");
        if mode == Mode::DryRun {
            return self.send(op, apply(address, body, mode)?).await;
        }
        let send = || async move { self.send(op, apply(address, body, mode)?.once()).await };
        let find =
            |op| async move { Ok(self.get(&op, address).await?.filter(fields::may_be_ours)) };
        let created = write_once(op, send, find).await?;
        self.receipts.keep(object, None, &created);
        Ok(created)
    }

    /// Applies `object` over `live`. Fails if that is gone, or another object has taken its name.
    /// For a conflict that `ownership` does not settle, see [`refusal::conflicts`].
    pub async fn update(
        &self,
        op: &Operation,
        address: &Address,
        live: &Json,
        object: &Json,
        ownership: &Ownership<'_>,
        mode: Mode,
    ) -> Result<Json> {
        let update = Update { client: self, op, address, uid: uid(live), ownership, mode };
        let inherit = |live: &Json| claims::before_applying(object, live, ownership);
        let inherited = match mode {
            Mode::Real => update.rewrite_claims(live, inherit).await?,
            Mode::DryRun => None,
        };
        let live = inherited.as_ref().unwrap_or(live);
        let updated = match update.settle(object, mode).await {
            Err(error) if error.status() == Some(422) => {
                update.with_removals(live, object, error).await?
            }
            outcome => outcome?,
        };
        if mode == Mode::Real {
            self.receipts.keep(object, Some(live), &updated);
        }
        Ok(updated)
    }
}

/// What the steps of one update share.
pub(super) struct Update<'a> {
    pub client: &'a Client,
    pub op: &'a Operation,
    pub address: &'a Address,
    pub uid: &'a str,
    pub ownership: &'a Ownership<'a>,
    pub mode: Mode,
}

impl Update<'_> {
    /// Applies `object`, with force only if every conflict is with a manager that we may overrule.
    pub async fn settle(&self, object: &Json, mode: Mode) -> Result<Json> {
        let Self { client, op, address, ownership, .. } = self;
        let body = pinned(object, "uid", self.uid);
        if !ownership.force {
            let error = match client.send(op, apply(address, &body, mode)?).await {
                Err(error) if !refusal::conflicts(&error).is_empty() => error,
                outcome => return outcome,
            };
            let contested: Vec<_> = refusal::conflicts(&error)
                .into_iter()
                .filter(|(_, manager)| !ownership.may_take_from(manager))
                .map(|(field, manager)| {
                    let field = redact::quote(&client.masked(field, object), LONGEST_FIELD);
                    format!("`{field}` belongs to the field manager {manager:?}")
                })
                .collect();
            if !contested.is_empty() {
                return Err(Error::new(contested.join("; ")).with_answer(409, error.body().clone()));
            }
        }
        client.send(op, apply(address, &body, mode)?.query("force", "true")).await
    }

    /// Replaces the `managedFields` of `live` with what `claims` returns, as kubectl does when it
    /// moves an object to server-side apply. Returns the object if it changed.
    pub async fn rewrite_claims(
        &self,
        live: &Json,
        claims: impl Fn(&Json) -> Option<Vec<Json>>,
    ) -> Result<Option<Json>> {
        let Self { client, op, address, uid, .. } = self;
        let (mut latest, mut tries) = (None, 0);
        loop {
            let seen = latest.as_ref().unwrap_or(live);
            let Some(entries) = claims(seen) else { return Ok(latest) };
            let version = text(&seen["metadata"]["resourceVersion"]);
            let patch = json!({ "metadata": {
                "uid": uid, "resourceVersion": version, "managedFields": entries,
            }});
            tries += 1;
            match client.merge_patch(op, address, &patch).await {
                Err(error) if error.status() == Some(409) && tries < TAKE_OVER_TRIES => {
                    latest = Some(client.get(op, address).await?.ok_or(error)?);
                }
                outcome => return outcome.map(Some),
            }
        }
    }
}

//! Server-side apply, split into a create that never adopts and an update that never creates.

use http::Method;
use serde_json::{Value as Json, json};

use super::client::{Call, Client};
use super::discovery::Address;
use super::objects::uid;
use super::{claims, fields, refusal};
use crate::json::{merge, text};
use crate::net::write_once;
use crate::operation::{Error, Operation, Result};

/// The name under which the API server records the fields that we set.
pub const FIELD_MANAGER: &str = "pulumi-flotilla";
/// How often a controller may write between our read and our rewrite of `managedFields`.
const TAKE_OVER_TRIES: u32 = 5;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Mode {
    Real,
    DryRun,
}

/// Whose fields an update may take. Those edited with kubectl are always taken back.
#[derive(Clone, Copy)]
pub struct Ownership<'a> {
    /// Take them from any manager.
    pub force: bool,
    /// The object as state has it. What the program has dropped from that is removed, even if an
    /// edit with kubectl has taken it from us, unless it is within a list.
    pub saved: Option<&'a Json>,
    /// Recognises the tool that managed the object before us. Our first update inherits its
    /// fields, so that dropping one from the program removes it.
    pub is_predecessor: fn(&str) -> bool,
}

impl Ownership<'_> {
    pub const FORCED: Self = Self { force: true, saved: None, is_predecessor: |_| false };

    fn may_take_from(&self, manager: &str) -> bool {
        // The API server credits `before-first-apply` with fields that nobody had claimed.
        self.force
            || fields::is_kubectl(manager)
            || [FIELD_MANAGER, "before-first-apply"].contains(&manager)
            || (self.is_predecessor)(manager)
    }
}

fn apply(address: &Address, body: &Json, mode: Mode) -> Result<Call> {
    let call = Call::new(Method::PATCH, address.path()?)
        .query("fieldManager", FIELD_MANAGER)
        .body("application/apply-patch+yaml", body);
    Ok(if mode == Mode::DryRun { call.dry_run() } else { call })
}

/// `object` with the metadata field that makes an apply conditional.
fn pinned(object: &Json, field: &str, value: &str) -> Json {
    let mut body = object.clone();
    merge(&mut body, &json!({ "metadata": { field: value } }));
    body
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
        // No stored object has this version, and a new one ignores it. A POST would record our
        // fields in a way that conflicts with our own later applies.
        let body = &pinned(object, "resourceVersion", "1");
        if mode == Mode::DryRun {
            return self.send(op, apply(address, body, mode)?).await;
        }
        let send = || async move { self.send(op, apply(address, body, mode)?.once()).await };
        let find = |op| async move { Ok(self.get(&op, address).await?.filter(fields::has_ours)) };
        write_once(op, send, find).await
    }

    /// Fails if the cluster's policies would not let `object` be created once its name is free.
    pub async fn check_admission(
        &self,
        op: &Operation,
        address: &Address,
        object: &Json,
    ) -> Result<()> {
        // A POST passes through admission before the name is found to be taken. Any other
        // rejection may be the present object's doing, as with a node port or a quota.
        let call = Call::new(Method::POST, address.kind.path(address.namespace.as_deref())?);
        match self.send(op, call.body("application/json", object).dry_run()).await {
            Err(error) if refusal::is_denial(&error) || !refusal::is_rejection(&error) => {
                Err(error)
            }
            _ => Ok(()),
        }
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
        let body = pinned(object, "uid", uid(live));
        let inherited = match mode {
            Mode::Real => self.take_over(op, address, live, object, ownership).await?,
            Mode::DryRun => None,
        };
        let live = inherited.as_ref().unwrap_or(live);
        let error = match self.settle(op, address, &body, ownership, mode).await {
            Err(error) if error.status() == Some(422) => error,
            outcome => return outcome,
        };

        // A custom resource's map cannot be emptied by an apply: the server turns it into null.
        let ours = fields::owned(live, |entry| entry["manager"] == FIELD_MANAGER);
        let Some(kept) = fields::emptied(&body, &ours, &Json::clone) else { return Err(error) };
        let mut trial = body.clone();
        merge(&mut trial, &kept);
        let tried = self.settle(op, address, &trial, ownership, Mode::DryRun).await?;
        if mode == Mode::DryRun {
            return Ok(tried);
        }
        let removal = fields::emptied(&body, &ours, &|_| Json::Null).unwrap_or_default();
        self.merge_patch(op, address, &pinned(&removal, "uid", uid(live))).await?;
        self.settle(op, address, &body, ownership, mode).await
    }

    /// Applies `body`, with force only if every conflict is with a manager that we may overrule.
    async fn settle(
        &self,
        op: &Operation,
        address: &Address,
        body: &Json,
        ownership: &Ownership<'_>,
        mode: Mode,
    ) -> Result<Json> {
        if !ownership.force {
            let error = match self.send(op, apply(address, body, mode)?).await {
                Err(error) if !refusal::conflicts(&error).is_empty() => error,
                outcome => return outcome,
            };
            let contested: Vec<_> = refusal::conflicts(&error)
                .into_iter()
                .filter(|(_, manager)| !ownership.may_take_from(manager))
                .map(|(field, manager)| {
                    format!("`{field}` belongs to the field manager {manager:?}")
                })
                .collect();
            if !contested.is_empty() {
                return Err(Error::new(contested.join("; ")).with_answer(409, error.body().clone()));
            }
        }
        self.send(op, apply(address, body, mode)?.query("force", "true")).await
    }

    /// Rewrites `managedFields` so that applying `object` removes what it should, as kubectl does
    /// when it moves an object to server-side apply. Returns the object if that changed it.
    async fn take_over(
        &self,
        op: &Operation,
        address: &Address,
        live: &Json,
        object: &Json,
        ownership: &Ownership<'_>,
    ) -> Result<Option<Json>> {
        let (mut latest, mut tries) = (None, 0);
        loop {
            let seen = latest.as_ref().unwrap_or(live);
            let Some(entries) = claims::before_applying(object, seen, ownership) else {
                return Ok(latest);
            };
            let version = text(&seen["metadata"]["resourceVersion"]);
            let patch = json!({ "metadata": {
                "uid": uid(live), "resourceVersion": version, "managedFields": entries,
            }});
            tries += 1;
            match self.merge_patch(op, address, &patch).await {
                Err(error) if error.status() == Some(409) && tries < TAKE_OVER_TRIES => {
                    latest = Some(self.get(op, address).await?.ok_or(error)?);
                }
                outcome => return outcome.map(Some),
            }
        }
    }
}

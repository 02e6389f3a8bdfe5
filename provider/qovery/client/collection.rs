//! The objects of one kind below one parent, and the question of whether one of them is gone.

use std::sync::Arc;

use futures::future::{BoxFuture, try_join_all};
use serde_json::Value as Json;
use tokio::sync::RwLockReadGuard;
use tokio::time::Instant;

use super::kind::{Access, CLUSTER, Kind, PROJECT};
use super::{Qovery, own_id, results, uuid};
use crate::json::text;
use crate::operation::{Error, Operation, Result, absent_if};
use crate::resource::{Context, Listed, Resource, Saved};

/// Whether a GET was refused because there is no such object.
pub fn is_missing(error: &Error) -> bool {
    match error.status() {
        Some(404) => true,
        Some(400) => error.body().to_string().to_lowercase().contains("exist"),
        _ => false,
    }
}

/// Whether Qovery may answer so for a missing object, though also for other reasons.
pub fn may_be_missing(error: &Error) -> bool {
    matches!(error.status(), Some(400 | 403 | 404))
}

pub struct Collection {
    pub(super) qovery: Arc<Qovery>,
    pub(super) kind: &'static Kind,
    /// Empty when it is not known, as on an import.
    pub(super) parent: String,
}

impl Collection {
    /// With an empty `parent`, lists cover everything that the token sees.
    pub fn new(cx: &Context, kind: &'static Kind, parent: &str) -> Result<Self> {
        Ok(Self { qovery: cx.platform()?, kind, parent: parent.to_owned() })
    }

    /// The collection and bare ID of an organization's object, which is imported as
    /// `ORGANIZATION_ID,ID` or `ID`. `None` if no organization has it.
    pub async fn holding<R: Resource>(
        cx: &Context,
        kind: &'static Kind,
        saved: &Saved<R>,
        organization: &str,
    ) -> Result<Option<(Self, String)>> {
        let (organization, id) = match saved.id.split_once(',') {
            Some((organization, id)) => (uuid(cx, organization)?, uuid(cx, id)?),
            None => (organization.to_owned(), own_id(cx, saved)?),
        };
        let found = Self::new(cx, kind, &organization)?.narrowed_to(cx, &id).await?;
        Ok(found.map(|collection| (collection, id)))
    }

    /// This collection if its parent is known, or else the one that lists `id`.
    pub async fn narrowed_to(self, op: &Operation, id: &str) -> Result<Option<Self>> {
        if !self.parent.is_empty() {
            return Ok(Some(self));
        }
        for collection in self.by_parent(op).await? {
            if collection.search(op, id).await?.is_some() {
                return Ok(Some(collection));
            }
        }
        Ok(None)
    }

    pub fn parent(&self) -> &str {
        &self.parent
    }

    /// The path of one object, with `below` appended.
    pub fn path<'a>(&'a self, id: &'a str, below: &[&'a str]) -> Vec<&'a str> {
        let start = match self.kind.access {
            Access::Direct => self.kind.path.to_vec(),
            Access::Nested | Access::ListOnly => self.list_path(),
        };
        [&start, &[id][..], below].concat()
    }

    pub(super) fn list_path(&self) -> Vec<&str> {
        let parent = self.kind.parent.map(|parent| [parent.path[0], self.parent.as_str()]);
        parent.into_iter().flatten().chain(self.kind.path.iter().copied()).collect()
    }

    /// One collection for each parent that this one covers.
    pub async fn by_parent(&self, op: &Operation) -> Result<Vec<Self>> {
        let at = |kind, parent: &str| Self {
            qovery: self.qovery.clone(),
            kind,
            parent: parent.to_owned(),
        };
        let Some(kind) = self.kind.parent.filter(|_| self.parent.is_empty()) else {
            return Ok(vec![at(self.kind, &self.parent)]);
        };
        let parents = at(kind, "").list(op).await?;
        Ok(parents.iter().map(|parent| at(self.kind, text(&parent["id"]))).collect())
    }

    /// Every object. Calls that ask at the same moment share one request.
    pub fn list<'a>(&'a self, op: &'a Operation) -> BoxFuture<'a, Result<Vec<Json>>> {
        Box::pin(async move {
            let collections = self.by_parent(op).await?;
            let (qovery, since) = (&self.qovery, Instant::now());
            let paths: Vec<_> = collections.iter().map(Self::list_path).collect();
            let reads: Vec<_> =
                paths.iter().map(|path| qovery.reads.get(qovery, op, path, since)).collect();
            let readings = try_join_all(reads).await?;
            Ok(readings.iter().flat_map(|reading| results(&reading.answer)).cloned().collect())
        })
    }

    /// The answer to List: the objects that pass `is_ours`.
    pub async fn listed(&self, op: &Operation, is_ours: fn(&Json) -> bool) -> Result<Vec<Listed>> {
        let listed = self.list(op).await?.into_iter().filter(is_ours).map(|object| Listed {
            id: text(&object["id"]).to_owned(),
            name: text(&object[self.kind.name_field]).to_owned(),
        });
        Ok(listed.collect())
    }

    /// Makes the object once, tells `cx` its ID, and returns it.
    pub async fn create(&self, cx: &Context, body: &Json) -> Result<Json> {
        let object = self.create_once(cx, body).await?;
        cx.created(text(&object["id"]));
        Ok(object)
    }

    /// The object, or `None` if it is certainly gone.
    pub async fn find(&self, op: &Operation, id: &str) -> Result<Option<Json>> {
        if self.kind.access == Access::ListOnly {
            return self.search(op, id).await;
        }
        match self.qovery.get(&self.path(id, &[])).fetch(op).await {
            Ok(object) => Ok(Some(object)),
            Err(error) => self.confirm_gone(op, id, error).await.map(|()| None),
        }
    }

    /// Succeeds if `error`, the answer to a GET of the object or a part of it, means that it is
    /// gone. A weak token gets the same 403 as a missing ID, so the parent's list must agree.
    pub async fn confirm_gone(&self, op: &Operation, id: &str, error: Error) -> Result<()> {
        if is_missing(&error) {
            return Ok(());
        }
        if error.status() != Some(403) || self.kind.parent.is_none() {
            return Err(error);
        }
        match self.search(op, id).await {
            Ok(None) => Ok(()),
            Ok(Some(_)) => Err(error),
            Err(look) if look.status() == Some(403) => Err(error.with_hint(format!(
                "Either the token (`flotilla:qovery.token` or QOVERY_API_TOKEN) may not see this \
                 {}, or it was deleted together with its parent. In that case only, remove it \
                 with `pulumi state delete`.",
                self.kind.noun
            ))),
            Err(look) => Err(look),
        }
    }

    async fn search(&self, op: &Operation, id: &str) -> Result<Option<Json>> {
        let objects = absent_if(self.list(op).await, is_missing)?.unwrap_or_default();
        Ok(objects.into_iter().find(|object| object["id"] == id))
    }

    /// Replaces the whole object: whatever `body` omits is reset.
    pub async fn put(&self, op: &Operation, id: &str, body: &Json) -> Result<Json> {
        Ok(self.qovery.put(&self.path(id, &[])).json(body).send(op).await?.json)
    }

    /// Deletes an object that goes at once. One that is gone already is a success.
    pub async fn delete(&self, op: &Operation, id: &str) -> Result<()> {
        let _rows = self.role_rows(op).await?;
        match self.qovery.delete(&self.path(id, &[])).send(op).await {
            Ok(_) => Ok(()),
            Err(error) => self.unless_gone(op, id, error).await,
        }
    }

    /// Fails with `error` if the object is still there. The text is no guide after a write:
    /// "environments still exist" is a refusal.
    pub(super) async fn unless_gone(&self, op: &Operation, id: &str, error: Error) -> Result<()> {
        if may_be_missing(&error) && self.find(op, id).await?.is_none() {
            return Ok(());
        }
        Err(error)
    }

    /// Keeps role writes away while a project or a cluster comes or goes.
    pub(super) async fn role_rows(
        &self,
        op: &Operation,
    ) -> Result<Option<RwLockReadGuard<'_, ()>>> {
        if ![&PROJECT, &CLUSTER].contains(&self.kind) {
            return Ok(None);
        }
        op.interruptible(self.qovery.role_rows.read()).await.map(Some)
    }
}

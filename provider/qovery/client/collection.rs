//! The objects of one kind below one parent.

use std::sync::Arc;

use futures::future::{BoxFuture, try_join_all};
use serde_json::Value as Json;
use tokio::sync::RwLockReadGuard;
use tokio::time::Instant;

use super::kind::{Access, CLUSTER, ORGANIZATION, ObjectType, PROJECT};
use super::{Home, Qovery, confirm_deleted, own_id, results, uuid};
use crate::json::text;
use crate::operation::{During, Operation, Result};
use crate::resource::{Context, Listed, Resource, Saved};

pub struct Collection {
    pub(super) qovery: Arc<Qovery>,
    pub(super) kind: &'static ObjectType,
    /// Empty when it is not known, as on an import.
    pub(super) parent: String,
    /// The organization that the parent is in, if that is known.
    pub(super) organization: String,
}

impl Collection {
    /// With an empty `parent`, lists cover everything that the token sees.
    pub fn new(cx: &Context, kind: &'static ObjectType, parent: &str) -> Result<Self> {
        let (parent, organization) = (parent.to_owned(), String::new());
        Ok(Self { qovery: cx.platform()?, kind, parent, organization })
    }

    /// Tells where to look for the parent, should Qovery refuse its list.
    pub fn within(self, home: &Home) -> Self {
        Self { organization: home.organization().to_owned(), ..self }
    }

    /// Another collection in the same organization.
    pub(super) fn at(&self, kind: &'static ObjectType, parent: &str) -> Self {
        let is_implied = parent.is_empty() && kind.parent == Some(&ORGANIZATION);
        let parent = if is_implied { &self.organization } else { parent }.to_owned();
        Self { qovery: self.qovery.clone(), kind, parent, organization: self.organization.clone() }
    }

    /// The collection and bare ID of an object that is imported as `PARENT_ID,ID` or `ID`. `None`
    /// if no parent has it.
    pub async fn holding<R: Resource>(
        cx: &Context,
        kind: &'static ObjectType,
        saved: &Saved<R>,
        parent: &str,
    ) -> Result<Option<(Self, String)>> {
        let (parent, id) = match saved.id.split_once(',') {
            Some((parent, id)) => (uuid(cx, parent)?, uuid(cx, id)?),
            None => (parent.to_owned(), own_id(cx, saved)?),
        };
        let found = Self::new(cx, kind, &parent)?.narrowed_to(cx, &id).await?;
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
            Access::Direct | Access::Top => self.kind.path.to_vec(),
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
        let Some(kind) = self.kind.parent.filter(|_| self.parent.is_empty()) else {
            return Ok(vec![self.at(self.kind, &self.parent)]);
        };
        let parents = self.at(kind, "").list(op).await?;
        Ok(parents.iter().map(|parent| self.at(self.kind, text(&parent["id"]))).collect())
    }

    /// Every object. Calls that ask at the same moment share one request.
    pub fn list<'a>(&'a self, op: &'a Operation) -> BoxFuture<'a, Result<Vec<Json>>> {
        Box::pin(async move {
            let collections = self.by_parent(op).await?;
            let (qovery, since) = (&self.qovery, Instant::now());
            let paths: Vec<_> = collections.iter().map(Self::list_path).collect();
            let reads: Vec<_> =
                paths.iter().map(|path| qovery.reads.get(qovery, op, path, since)).collect();
            let mut objects = Vec::new();
            for reading in try_join_all(reads).await? {
                let listed = results(&reading.answer);
                objects.extend_from_slice(
                    listed.during(format_args!("listing each {}", self.kind.noun))?,
                );
            }
            Ok(objects)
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

    /// Replaces the whole object: whatever `body` omits is reset.
    pub async fn put(&self, op: &Operation, id: &str, body: &Json) -> Result<Json> {
        Ok(self.qovery.put(&self.path(id, &[])).json(body).send(op).await?.json)
    }

    /// Deletes an object that goes at once. One that is gone already is a success.
    pub async fn delete(&self, op: &Operation, id: &str) -> Result<()> {
        self.ask_to_delete(op, id).await?;
        confirm_deleted(op, self.kind.noun, || async { Ok(self.find(op, id).await?.is_some()) })
            .await
    }

    /// Sends the DELETE, and does not look at what becomes of the object.
    pub async fn ask_to_delete(&self, op: &Operation, id: &str) -> Result<()> {
        let _rows = self.role_rows(op).await?;
        match self.qovery.delete(&self.path(id, &[])).send(op).await {
            Ok(_) => Ok(()),
            Err(error) => self.unless_gone(op, id, error).await,
        }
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

//! Creates an object exactly once. Qovery has no idempotency keys and often allows equal names,
//! so the one whose answer was lost can only be told by having been absent before.

use std::collections::HashMap;
use std::time::Duration;

use serde_json::Value as Json;
use tokio::time::Instant;

use super::kind::Access;
use super::shared::Keyed;
use super::{Collection, holding};
use crate::json::{put, text};
use crate::net::write_once;
use crate::operation::{Error, Operation, Result};

/// A list is reused for this long per object in it, so that many creates do not each list all the
/// others.
const LIFE_PER_OBJECT: Duration = Duration::from_millis(100);
const LONGEST_LIFE: Duration = Duration::from_secs(60);

#[derive(Default)]
pub struct KnownObjects {
    by_collection: Keyed<KnownIds>,
    /// Creates of one name take turns, so that neither takes the other's object for its own.
    names: Keyed<()>,
}

/// The objects of one collection: those last listed, and those made since.
#[derive(Default)]
struct KnownIds {
    ids_by_name: HashMap<String, Vec<String>>,
    good_until: Option<Instant>,
}

impl Collection {
    /// Posts `body` and returns the new object. An object that was there before is never returned.
    pub async fn create_once(&self, op: &Operation, body: &Json) -> Result<Json> {
        if self.kind.access != Access::Top {
            return self.create_through(op, &self.list_path(), body).await;
        }
        let mut body = body.clone();
        put(&mut body, "organization_id", self.parent.as_str().into());
        self.create_through(op, self.kind.path, &body).await
    }

    /// The same, by a POST to `path`.
    pub async fn create_through(&self, op: &Operation, path: &[&str], body: &Json) -> Result<Json> {
        let known_objects = &self.qovery.known_objects;
        let (key, name) = (self.list_path().join("/"), self.folded_name(body));
        let _turn = known_objects.names.lock(op, format!("{key}/{name}")).await?;
        let before = self.ids_named(op, &name).await?;

        let _rows = self.role_rows(op).await?;
        let send = || async { holding(self.qovery.post(path).json(body).fetch(op).await?, "id") };
        let find = |op: Operation| {
            let (name, before) = (&name, &before);
            async move {
                let is_new = |object: &Json| !before.iter().any(|id| object["id"] == **id);
                let mut listed = self.list(&op).await?.into_iter();
                Ok(listed.find(|object| self.folded_name(object) == *name && is_new(object)))
            }
        };
        let object = write_once(op, send, find).await.map_err(|error| self.explained(error))?;

        // Nothing may fail from here on, or the ID would be lost.
        if let Ok(mut known) = known_objects.by_collection.lock(op, key).await {
            known.ids_by_name.entry(name).or_default().push(text(&object["id"]).to_owned());
        }
        Ok(object)
    }

    /// The IDs of the objects that have this name already.
    async fn ids_named(&self, op: &Operation, name: &str) -> Result<Vec<String>> {
        let now = Instant::now();
        let key = self.list_path().join("/");
        let mut known = self.qovery.known_objects.by_collection.lock(op, key).await?;
        if known.good_until.is_none_or(|until| until < now) {
            let listed = self.list(op).await?;
            let life = LIFE_PER_OBJECT * u32::try_from(listed.len()).unwrap_or(u32::MAX);
            *known = KnownIds::default();
            known.good_until = Some(Instant::now() + life.min(LONGEST_LIFE));
            for object in &listed {
                let ids = known.ids_by_name.entry(self.folded_name(object)).or_default();
                ids.push(text(&object["id"]).to_owned());
            }
        }
        Ok(known.ids_by_name.get(name).cloned().unwrap_or_default())
    }

    fn folded_name(&self, object: &Json) -> String {
        text(&object[self.kind.name_field]).trim().to_lowercase()
    }

    fn explained(&self, error: Error) -> Error {
        if error.status() != Some(409) {
            return error;
        }
        let (noun, field) = (self.kind.noun, self.kind.name_field);
        error.with_import_hint(format!(
            "If that {noun} exists already, bring it in with `pulumi import`, or choose another \
             `{field}`."
        ))
    }
}

//! The objects of an organization that are one JSON document each, and take effect when saved.
//!
//! A [`Record`] declares what is particular to one. [`Stored`] adds `organizationId`, `name` and
//! the whole lifecycle.

use async_trait::async_trait;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value as Json;

use super::client::{Collection, InOrganization, ObjectType, parent_id};
use crate::json::{put, remove};
use crate::operation::Result;
use crate::resource::Case::Snake;
use crate::resource::Flag::{AutoNamed, NotSent, Replaces, SelectsTarget};
use crate::resource::{
    Change, Context, Description, Findings, Listed, Live, Model, NameStyle, Readiness, Resource,
    Saved, flags,
};

/// How every object of an organization is imported.
pub const ID_FORMS: &[&str] = &["ORGANIZATION_ID,ID", "ID"];

/// The two inputs that all objects of an organization have.
#[derive(Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Identity {
    /// The ID of the organization that it belongs to.
    #[schemars(transform = flags([Replaces, NotSent, SelectsTarget]))]
    pub organization_id: String,
    /// Its name in Qovery.
    #[schemars(length(min = 1), transform = AutoNamed(NameStyle::Free))]
    pub name: String,
}

impl Identity {
    pub fn read(collection: &Collection, object: &Json) -> Result<Self> {
        Ok(Self { organization_id: collection.parent().to_owned(), ..Snake.read(object)? })
    }
}

/// An object of an organization, as found.
pub struct Found {
    pub collection: Collection,
    pub id: String,
    pub object: Json,
}

impl Found {
    /// Looks for `saved`, under any of the [`ID_FORMS`].
    pub async fn of<R: Resource>(
        cx: &Context,
        kind: &'static ObjectType,
        saved: &Saved<R>,
        organization: fn(&R) -> &str,
    ) -> Result<Option<Self>> {
        let organization = parent_id(saved, organization);
        let Some((collection, id)) = Collection::holding(cx, kind, saved, organization).await?
        else {
            return Ok(None);
        };
        Ok(collection.find(cx, &id).await?.map(|object| Self { collection, id, object }))
    }
}

pub trait Record: Model + PartialEq {
    const KIND: &'static ObjectType;
    /// The fields of [`Self::body`] that an update does not take.
    const ONLY_TO_CREATE: &'static [&'static str] = &[];
    type Outputs: Model;

    fn describe() -> Description;

    fn check(&self, _old: Option<&Self>, _findings: &mut Findings) {}

    /// The request, but for the name. Fails if it needs a write-only input that is not set.
    fn body(&self) -> Result<Json> {
        Ok(Snake.body(self))
    }

    /// The fields in an answer. `asked` is what the program has.
    fn seen(answer: &Json, _asked: &Self) -> Result<Self> {
        Snake.read(answer)
    }

    /// What to tell the user about an answer.
    fn warning(_answer: &Json) -> Option<&'static str> {
        None
    }

    /// Whether an object in the list is of this resource.
    fn is_ours(_object: &Json) -> bool {
        true
    }
}

// This struct has no doc comment, so that the doc comment of `T` describes the resource.
#[derive(PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Stored<T> {
    #[serde(flatten)]
    record: T,
    #[serde(flatten)]
    identity: Identity,
}

impl<T: Record> Stored<T> {
    fn collection(&self, cx: &Context) -> Result<Collection> {
        Collection::new(cx, T::KIND, &self.identity.organization_id)
    }

    fn body(&self) -> Result<Json> {
        let mut body = self.record.body()?;
        put(&mut body, "name", self.identity.name.as_str().into());
        Ok(body)
    }
}

#[async_trait]
impl<T: Record> Resource for Stored<T> {
    type Outputs = T::Outputs;
    type Query = InOrganization;

    fn describe() -> Description {
        T::describe().imported_by(ID_FORMS)
    }

    fn check(&self, old: Option<&Self>, findings: &mut Findings) {
        self.record.check(old.map(|old| &old.record), findings);
    }

    async fn create(&self, cx: &Context) -> Result<()> {
        self.collection(cx)?.create(cx, &self.body()?).await.map(drop)
    }

    async fn read(cx: &Context, saved: &Saved<Self>) -> Result<Option<Live<Self>>> {
        let found = Found::of(cx, T::KIND, saved, |each| &each.identity.organization_id).await?;
        let found = found.filter(|found| !saved.is_import || T::is_ours(&found.object));
        let Some(Found { collection, id, object }) = found else { return Ok(None) };
        let inputs = Self {
            record: T::seen(&object, &saved.inputs.record)?,
            identity: Identity::read(&collection, &object)?,
        };
        let live = Live::new(inputs, Snake.read(&object)?, Readiness::Ready)
            .with_warning(T::warning(&object));
        Ok(Some(live.with_id(id).with_created_at(&object["created_at"])))
    }

    async fn update(&self, cx: &Context, change: &Change<Self>) -> Result<()> {
        if *self != change.live {
            let mut body = self.body()?;
            remove(&mut body, T::ONLY_TO_CREATE);
            change.live.collection(cx)?.put(cx, &change.id, &body).await?;
        }
        Ok(())
    }

    async fn delete(cx: &Context, saved: &Saved<Self>) -> Result<()> {
        let organization = parent_id(saved, |each| &each.identity.organization_id);
        Collection::new(cx, T::KIND, organization)?.delete(cx, &saved.id).await
    }

    async fn list(cx: &Context, query: &InOrganization) -> Result<Vec<Listed>> {
        Collection::new(cx, T::KIND, query.parent())?.listed(cx, T::is_ours).await
    }
}

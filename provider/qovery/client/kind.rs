//! Where each kind of object lives in the API.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::resource::Flag::{Parent, SelectsTarget};
use crate::resource::flags;

#[derive(Debug, PartialEq, Eq)]
pub struct ObjectType {
    /// How messages name it.
    pub noun: &'static str,
    pub(super) parent: Option<&'static ObjectType>,
    /// Its list, below the parent.
    pub(super) path: &'static [&'static str],
    pub(super) access: Access,
    /// The field that users know an object by.
    pub(super) name_field: &'static str,
}

/// How one object is reached.
#[derive(Debug, PartialEq, Eq)]
pub(super) enum Access {
    /// At the top, as `/database/{id}` is.
    Direct,
    /// At the top, where it is also created, with its organization's ID in the body.
    Top,
    /// Below its list.
    Nested,
    /// Below its list for writes; reads must search the list.
    ListOnly,
}

pub const ORGANIZATION: ObjectType = ObjectType::direct("organization", None, &["organization"]);
pub const PROJECT: ObjectType = ObjectType::direct("project", Some(&ORGANIZATION), &["project"]);
pub const ENVIRONMENT: ObjectType =
    ObjectType::direct("environment", Some(&PROJECT), &["environment"]);
pub const CLUSTER: ObjectType = ObjectType::in_organization("cluster", &["cluster"]).list_only();

impl ObjectType {
    const fn direct(
        noun: &'static str,
        parent: Option<&'static ObjectType>,
        path: &'static [&'static str],
    ) -> Self {
        Self { noun, parent, path, access: Access::Direct, name_field: "name" }
    }

    /// Listed at `/environment/{id}/{path}`, and reached at `/{path}/{id}`.
    pub const fn in_environment(noun: &'static str, path: &'static [&'static str; 1]) -> Self {
        Self::direct(noun, Some(&ENVIRONMENT), path)
    }

    /// Listed at `/organization/{id}/{path}`, and reached below that.
    pub const fn in_organization(noun: &'static str, path: &'static [&'static str]) -> Self {
        Self { access: Access::Nested, ..Self::direct(noun, Some(&ORGANIZATION), path) }
    }

    /// Listed at `/organization/{id}/{path}`, but created and reached at `/{path}`.
    pub const fn at_top(noun: &'static str, path: &'static [&'static str]) -> Self {
        Self { access: Access::Top, ..Self::direct(noun, Some(&ORGANIZATION), path) }
    }

    /// Listed at `/project/{id}/{path}`, and reached below that.
    pub const fn in_project(noun: &'static str, path: &'static [&'static str]) -> Self {
        Self { access: Access::Nested, ..Self::direct(noun, Some(&PROJECT), path) }
    }

    /// The API has no call that reads one of these.
    pub const fn list_only(self) -> Self {
        Self { access: Access::ListOnly, ..self }
    }

    pub const fn named_by(self, name_field: &'static str) -> Self {
        Self { name_field, ..self }
    }
}

/// Declares the query of a List whose objects live in a `$parent`.
macro_rules! query {
    ($name:ident, $field:ident, $parent:literal, $doc:literal) => {
        /// Where to look.
        #[derive(Serialize, Deserialize, JsonSchema)]
        #[serde(rename_all = "camelCase")]
        pub struct $name {
            #[doc = $doc]
            #[doc = "Unset, all that the token sees are searched."]
            #[schemars(transform = flags([Parent($parent), SelectsTarget]))]
            pub $field: Option<String>,
        }

        impl $name {
            /// The parent's ID for a [`super::Collection`].
            pub fn parent(&self) -> &str {
                self.$field.as_deref().unwrap_or_default()
            }
        }
    };
}

query!(InOrganization, organization_id, "flotilla:qovery:Organization", "The organization's ID.");
query!(InProject, project_id, "flotilla:qovery:Project", "The project's ID.");
query!(InEnvironment, environment_id, "flotilla:qovery:Environment", "The environment's ID.");

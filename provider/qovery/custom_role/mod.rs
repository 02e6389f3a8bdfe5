//! A role of the organization's own making.

mod rows;

use async_trait::async_trait;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value as Json;

use self::rows::{
    CustomRoleClusterPermission, CustomRoleProjectPermission, add_default_rows, drop_default_rows,
};
use super::client::{Collection, InOrganization, ObjectType, Qovery, holding, only};
use super::record::{Found, ID_FORMS, Identity};
use crate::json::{items_mut, remove, text};
use crate::operation::{During, Error, Result};
use crate::resource::Case::Snake;
use crate::resource::Flag::KeyedBy;
use crate::resource::{
    Change, Context, Description, Findings, Listed, Live, Nothing, Readiness, Resource, Saved,
};

const KIND: ObjectType = ObjectType::in_organization("role", &["customRole"]);
const BUILT_IN_NAMES: [&str; 5] = ["owner", "admin", "devops", "billing", "viewer"];
const MOST_TRIES: u32 = 3;

/// A role that gives members and API tokens chosen rights on each cluster and project.
#[derive(Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct CustomRole {
    #[serde(flatten)]
    identity: Identity,
    /// Who the role is for.
    description: Option<String>,
    /// The rights on clusters. A cluster that is not listed can be viewed.
    #[serde(default)]
    #[schemars(transform = KeyedBy(&["clusterId"]))]
    cluster_permissions: Vec<CustomRoleClusterPermission>,
    /// The rights on projects. A project that is not listed is hidden.
    #[serde(default)]
    #[schemars(transform = KeyedBy(&["projectId"]))]
    project_permissions: Vec<CustomRoleProjectPermission>,
}

impl CustomRole {
    fn roles(&self, cx: &Context) -> Result<Collection> {
        Collection::new(cx, &KIND, &self.identity.organization_id)
    }

    /// The request: our rows, and the default for each other row that `live` has.
    fn body(&self, live: Self) -> Json {
        let mut whole = self.clone();
        add_default_rows(&mut whole.cluster_permissions, live.cluster_permissions);
        add_default_rows(&mut whole.project_permissions, live.project_permissions);
        let mut body = Snake.body(&whole);
        let rows = items_mut(&mut body, "project_permissions").iter_mut();
        rows.filter(|row| row["is_admin"] == true).for_each(|row| remove(row, &["permissions"]));
        body
    }

    fn drop_admins_permissions(&mut self) {
        let admins = self.project_permissions.iter_mut().filter(|row| row.is_admin);
        admins.for_each(|row| row.permissions.clear());
    }

    async fn write(&self, cx: &Context, id: &str) -> Result<()> {
        let (roles, qovery) = (self.roles(cx)?, cx.platform::<Qovery>()?);
        let _alone = cx.interruptible(qovery.role_rows.write()).await?;
        let mut refused: Option<(Json, Error)> = None;
        for _ in 0..MOST_TRIES {
            let live = holding(qovery.get(&roles.path(id, &[])).fetch(cx).await?, "id")?;
            let body = self.body(Snake.read(&live)?);
            // Another try helps only if somebody else has added or removed a row meanwhile.
            if refused.as_ref().is_some_and(|(sent, _)| *sent == body) {
                break;
            }
            refused = roles.put(cx, id, &body).await.err().map(|error| (body, error));
            if refused.is_none() {
                break;
            }
        }
        refused.map_or(Ok(()), |(_, error)| Err(error)).during("saving the role's permissions")
    }
}

#[async_trait]
impl Resource for CustomRole {
    type Outputs = Nothing;
    type Query = InOrganization;

    fn describe() -> Description {
        Description::new("qovery", "CustomRole")
            .imported_by(ID_FORMS)
            .unique_by(&["organizationId", "name"])
            .example(
                "organizationId: 5f1c7a52-8e0b-4d6a-9c3e-2b7d4f8a1e60\n\
                 projectPermissions:\n  \
                   - {projectId: 2c8f4e19-6a7d-4b35-9e02-8d1b5a3c7f46, isAdmin: true}",
            )
    }

    fn check(&self, _: Option<&Self>, findings: &mut Findings) {
        let name = &self.identity.name;
        if name.trim() != name {
            findings.fail("name", "must not start or end with a space");
        } else if BUILT_IN_NAMES.contains(&name.to_lowercase().as_str()) {
            findings.fail("name", "is that of a built-in role");
        }
        for (at, row) in self.project_permissions.iter().enumerate() {
            let reason = match (row.is_admin, row.permissions.len()) {
                (true, 1..) => "cannot be set together with `isAdmin`",
                (false, ..4) => "must list DEVELOPMENT, PREVIEW, STAGING and PRODUCTION",
                _ => continue,
            };
            let path = |field| format!("projectPermissions[{at}].{field}");
            findings.fail(&path("permissions"), reason).given(&[&path("isAdmin")]);
        }
    }

    async fn create(&self, cx: &Context) -> Result<()> {
        let qovery = cx.platform::<Qovery>()?;
        let alone = cx.interruptible(qovery.role_rows.write()).await?;
        let body = only(&Snake.body(self), &["name", "description"]);
        let role = self.roles(cx)?.create(cx, &body).await?;
        drop(alone);
        if self.cluster_permissions.is_empty() && self.project_permissions.is_empty() {
            return Ok(());
        }
        self.write(cx, text(&role["id"])).await
    }

    async fn read(cx: &Context, saved: &Saved<Self>) -> Result<Option<Live<Self>>> {
        let found = Found::of(cx, &KIND, saved, |each| &each.identity.organization_id).await?;
        let Some(Found { collection, id, object }) = found else { return Ok(None) };
        let identity = Identity::read(&collection, &object)?;
        let mut live = Self { identity, ..Snake.read(&object)? };
        live.drop_admins_permissions();
        let (asked, seen) = (&saved.inputs, &saved.last_seen);
        let Self { cluster_permissions: clusters, project_permissions: projects, .. } = &mut live;
        drop_default_rows(clusters, &asked.cluster_permissions, &seen.cluster_permissions);
        drop_default_rows(projects, &asked.project_permissions, &seen.project_permissions);
        Ok(Some(Live::new(live, Nothing {}, Readiness::Ready).with_id(id)))
    }

    async fn update(&self, cx: &Context, change: &Change<Self>) -> Result<()> {
        if *self == change.live { Ok(()) } else { self.write(cx, &change.id).await }
    }

    async fn delete(cx: &Context, saved: &Saved<Self>) -> Result<()> {
        saved.inputs.roles(cx)?.delete(cx, &saved.id).await
    }

    async fn list(cx: &Context, query: &InOrganization) -> Result<Vec<Listed>> {
        Collection::new(cx, &KIND, query.parent())?.listed(cx, |_| true).await
    }
}

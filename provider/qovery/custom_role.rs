//! Qovery keeps a row for every cluster and project in each role. A program lists only the rows
//! that grant something, and the rest are filled in on each write.

use async_trait::async_trait;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value as Json;

use super::client::{Collection, InOrganization, Kind, Qovery, only};
use super::record::{Found, ID_FORMS, Identity};
use crate::json::text;
use crate::operation::{During, Error, Result};
use crate::resource::Case::Snake;
use crate::resource::Flag::KeyedBy;
use crate::resource::{
    Change, Context, Description, Findings, Listed, Live, Nothing, Resource, Saved, choices,
};

const KIND: Kind = Kind::in_organization("role", &["customRole"]);
const BUILT_IN_NAMES: [&str; 5] = ["owner", "admin", "devops", "billing", "viewer"];
const ENVIRONMENT_TYPES: [CustomRoleEnvironmentType; 4] = {
    use CustomRoleEnvironmentType::*;
    [Development, Preview, Staging, Production]
};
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

/// A role's rights on one cluster.
#[derive(Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct CustomRoleClusterPermission {
    /// The ID of the cluster.
    cluster_id: String,
    /// What the role may do there.
    permission: CustomRoleClusterAccess,
}

/// A role's rights on one project.
#[derive(Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct CustomRoleProjectPermission {
    /// The ID of the project.
    project_id: String,
    /// Whether the role may do everything in the project. Then set no `permissions`.
    #[schemars(extend("default" = false))]
    is_admin: bool,
    /// Unless `isAdmin`: one entry for each of the four types of environment.
    #[serde(default)]
    #[schemars(transform = KeyedBy(&["environmentType"]))]
    permissions: Vec<CustomRoleEnvironmentPermission>,
}

/// A role's rights on a project's environments of one type.
#[derive(Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct CustomRoleEnvironmentPermission {
    /// The type of environment.
    environment_type: CustomRoleEnvironmentType,
    /// What the role may do in those.
    permission: CustomRoleEnvironmentAccess,
}

choices! {
    /// What a role may do with a cluster.
    enum CustomRoleClusterAccess {
        /// See it.
        Viewer = "VIEWER",
        /// See it, and create environments on it.
        EnvCreator = "ENV_CREATOR",
        /// Everything.
        Admin = "ADMIN",
    }
}

choices! {
    /// The types of environment that rights are given on.
    enum CustomRoleEnvironmentType {
        /// Development environments.
        Development = "DEVELOPMENT",
        /// The environments that Qovery makes for pull requests.
        Preview = "PREVIEW",
        /// Staging environments.
        Staging = "STAGING",
        /// Production environments.
        Production = "PRODUCTION",
    }
}

choices! {
    /// What a role may do with an environment.
    enum CustomRoleEnvironmentAccess {
        /// Nothing.
        NoAccess = "NO_ACCESS",
        /// See it.
        Viewer = "VIEWER",
        /// See it and deploy it.
        Deployer = "DEPLOYER",
        /// Everything.
        Manager = "MANAGER",
    }
}

impl CustomRole {
    fn roles(&self, cx: &Context) -> Result<Collection> {
        Collection::new(cx, &KIND, &self.identity.organization_id)
    }

    fn lists_cluster(&self, id: &str) -> bool {
        self.cluster_permissions.iter().any(|row| row.cluster_id == id)
    }

    fn lists_project(&self, id: &str) -> bool {
        self.project_permissions.iter().any(|row| row.project_id == id)
    }

    /// The request: our rows, and the default for each other row that `live` has.
    fn body(&self, live: Self) -> Json {
        let mut whole = self.clone();
        for mut row in live.cluster_permissions {
            if !self.lists_cluster(&row.cluster_id) {
                row.permission = CustomRoleClusterAccess::Viewer;
                whole.cluster_permissions.push(row);
            }
        }
        let hidden = ENVIRONMENT_TYPES.map(|environment_type| CustomRoleEnvironmentPermission {
            environment_type,
            permission: CustomRoleEnvironmentAccess::NoAccess,
        });
        for mut row in live.project_permissions {
            if !self.lists_project(&row.project_id) {
                (row.is_admin, row.permissions) = (false, hidden.to_vec());
                whole.project_permissions.push(row);
            }
        }
        whole.drop_admins_permissions();
        Snake.body(&whole)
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
            let live = qovery.get(&roles.path(id, &[])).fetch(cx).await?;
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
        live.cluster_permissions.retain(|row| {
            row.permission != CustomRoleClusterAccess::Viewer
                || saved.inputs.lists_cluster(&row.cluster_id)
        });
        live.project_permissions.retain(|row| {
            let mut rights = row.permissions.iter().map(|each| &each.permission);
            row.is_admin
                || rights.any(|right| *right != CustomRoleEnvironmentAccess::NoAccess)
                || saved.inputs.lists_project(&row.project_id)
        });
        Ok(Some(Live::new(live, Nothing {}).with_id(id)))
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

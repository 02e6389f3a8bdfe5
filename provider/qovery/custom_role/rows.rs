//! Qovery keeps a row for every cluster and project in each role. A program lists only the rows
//! that grant something, and the rest are filled in on each write.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::resource::Flag::KeyedBy;
use crate::resource::choices;

/// A role's rights on one cluster.
#[derive(Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct CustomRoleClusterPermission {
    /// The ID of the cluster.
    cluster_id: String,
    /// What the role may do there.
    permission: CustomRoleClusterAccess,
}

/// A role's rights on one project.
#[derive(Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct CustomRoleProjectPermission {
    /// The ID of the project.
    project_id: String,
    /// Whether the role may do everything in the project. Then set no `permissions`.
    #[schemars(extend("default" = false))]
    pub is_admin: bool,
    /// Unless `isAdmin`: one entry for each of the four types of environment.
    #[serde(default)]
    #[schemars(transform = KeyedBy(&["environmentType"]))]
    pub permissions: Vec<CustomRoleEnvironmentPermission>,
}

/// A role's rights on a project's environments of one type.
#[derive(Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct CustomRoleEnvironmentPermission {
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

pub trait Row: Sized {
    /// The ID of its cluster or project.
    fn subject(&self) -> &str;

    /// Whether it gives more than a row that the program does not list.
    fn grants(&self) -> bool;

    fn revoke(&mut self);

    fn among<'a>(&self, rows: &'a [Self]) -> Option<&'a Self> {
        rows.iter().find(|row| row.subject() == self.subject())
    }
}

impl Row for CustomRoleClusterPermission {
    fn subject(&self) -> &str {
        &self.cluster_id
    }

    fn grants(&self) -> bool {
        self.permission != CustomRoleClusterAccess::Viewer
    }

    fn revoke(&mut self) {
        self.permission = CustomRoleClusterAccess::Viewer;
    }
}

impl Row for CustomRoleProjectPermission {
    fn subject(&self) -> &str {
        &self.project_id
    }

    fn grants(&self) -> bool {
        let mut rights = self.permissions.iter().map(|each| &each.permission);
        self.is_admin || rights.any(|right| *right != CustomRoleEnvironmentAccess::NoAccess)
    }

    fn revoke(&mut self) {
        use CustomRoleEnvironmentType::*;
        let hidden = |environment_type| CustomRoleEnvironmentPermission {
            environment_type,
            permission: CustomRoleEnvironmentAccess::NoAccess,
        };
        self.is_admin = false;
        self.permissions = [Development, Preview, Staging, Production].map(hidden).into();
    }
}

/// Adds a row that grants nothing for each cluster or project that `live` has and `ours` lacks.
pub fn add_default_rows<R: Row>(ours: &mut Vec<R>, mut live: Vec<R>) {
    live.retain(|row| row.among(ours).is_none());
    live.iter_mut().for_each(R::revoke);
    ours.extend(live);
}

/// Drops the rows that grant nothing, even where a grant is about to be made. Such a row would pass
/// for somebody else's, and reverting a failed update would then not revoke the grant.
pub fn drop_default_rows<R: Row>(live: &mut Vec<R>, asked: &[R], last_seen: &[R]) {
    live.retain(|row| {
        let is_settled = |ours: &R| !ours.grants() || row.among(last_seen).is_some();
        row.grants() || row.among(asked).is_some_and(is_settled)
    });
}

//! Built-in roles, and custom roles with their matrix of one row for every cluster and project.

use std::collections::BTreeSet;

use serde_json::{Value, json};

use super::form::{accept, choice, description, filled, flag, object};
use super::reply::{Result, refusal, require};
use super::store::{Kind, Object};
use super::world::{Draft, World};
use crate::platforms::json::Fields;

pub const OWNER: &str = "5a4db0c5-0000-4000-8000-0000000000a1";
pub const VIEWER: &str = "5a4db0c5-0000-4000-8000-0000000000a5";
const BUILT_IN: [(&str, &str); 5] = [
    (OWNER, "Owner"),
    ("5a4db0c5-0000-4000-8000-0000000000a2", "Admin"),
    ("5a4db0c5-0000-4000-8000-0000000000a3", "DevOps"),
    ("5a4db0c5-0000-4000-8000-0000000000a4", "Billing"),
    (VIEWER, "Viewer"),
];
const MODES: &str = "DEVELOPMENT PREVIEW STAGING PRODUCTION";

impl World {
    pub fn available_roles(&self, organization: &str) -> impl Iterator<Item = Value> {
        let custom = self
            .store
            .children(organization, Kind::CustomRole)
            .map(|role| role.fields.only("id name"));
        BUILT_IN.into_iter().map(|(id, name)| json!({"id": id, "name": name})).chain(custom)
    }
}

/// The fields that give a role to a token or a person.
pub fn assignment(world: &World, organization: &str, id: &str) -> Result<Value> {
    let role = world.available_roles(organization).find(|role| role["id"] == id);
    let role =
        role.ok_or_else(|| refusal(400, format!("The referenced role {id} does not exist")))?;
    Ok(json!({"role_id": id, "role_name": role["name"]}))
}

pub fn custom_role(draft: &Draft) -> Result<Value> {
    let fields = accept(draft.body, [filled("name"), description()])?;
    let name = fields.text("name");
    require(name == name.trim(), "A role's name cannot start or end with a space")?;
    require(
        !BUILT_IN.iter().any(|(_, taken)| taken.eq_ignore_ascii_case(name)),
        format!("{name} is a reserved name"),
    )?;
    if draft.is_new() { Ok(fields) } else { Ok(fields.with(matrix(draft)?)) }
}

fn matrix(draft: &Draft) -> Result<Value> {
    let cluster_row =
        [filled("cluster_id"), choice("permission", "VIEWER ENV_CREATOR ADMIN").required()];
    let permission = [
        choice("environment_type", MODES).required(),
        choice("permission", "NO_ACCESS VIEWER DEPLOYER MANAGER").required(),
    ];
    let project_row = [
        filled("project_id"),
        flag("is_admin").or(false),
        object("permissions", permission).list(),
    ];
    let matrix = accept(
        draft.body,
        [
            object("cluster_permissions", cluster_row).list().required(),
            object("project_permissions", project_row).list().required(),
        ],
    )?;
    for kind in [Kind::Cluster, Kind::Project] {
        let noun = kind.lower();
        let rows = matrix.items(&format!("{noun}_permissions"));
        let sent: BTreeSet<_> = rows.iter().map(|row| row.text(&format!("{noun}_id"))).collect();
        let live: BTreeSet<_> =
            draft.world.store.children(draft.parent, kind).map(|it| it.id.as_str()).collect();
        require(
            sent == live,
            format!("{noun}_permissions must have one row for each {noun} of the organization"),
        )?;
    }
    for row in matrix.items("project_permissions") {
        let modes: BTreeSet<_> =
            row.items("permissions").iter().map(|it| it.text("environment_type")).collect();
        // An admin has no permissions from Terraform, and four as manager from the console.
        let is_manager = row.items("permissions").iter().all(|it| it["permission"] == "MANAGER");
        require(
            if row.flag("is_admin") {
                is_manager && matches!(modes.len(), 0 | 4)
            } else {
                modes.len() == 4
            },
            "A project row needs is_admin, or else a permission per environment type",
        )?;
    }
    Ok(matrix)
}

pub fn view(world: &World, role: &Object) -> Value {
    let rows = |kind: Kind, default: Value| -> Value {
        let noun = kind.lower();
        let (id, saved) = (format!("{noun}_id"), role.fields.items(&format!("{noun}_permissions")));
        let row = |subject: &Object| {
            let row = saved.iter().find(|row| row[&id] == subject.id).unwrap_or(&default);
            row.clone().with(json!({&id: subject.id, format!("{noun}_name"): subject.name()}))
        };
        world.store.children(&role.parent, kind).map(row).collect()
    };
    let no_access: Value = MODES
        .split(' ')
        .map(|mode| json!({"environment_type": mode, "permission": "NO_ACCESS"}))
        .collect();
    role.fields.only("id name description").with(json!({
        "cluster_permissions": rows(Kind::Cluster, json!({"permission": "VIEWER"})),
        "project_permissions": rows(Kind::Project, json!({"is_admin": false, "permissions": no_access})),
    }))
}

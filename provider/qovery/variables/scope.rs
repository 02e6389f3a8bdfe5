//! The kinds of object that a variable can belong to.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::json::text;
use crate::operation::Result;
use crate::qovery::client::{Collection, ENVIRONMENT, ObjectType, PROJECT};
use crate::qovery::contents::services_in;
use crate::resource::Flag::{Parent, SelectsTarget};
use crate::resource::{Context, choices, flags};

choices! {
    /// What a variable belongs to.
    pub enum VariableScope {
        Project = "PROJECT",
        Environment = "ENVIRONMENT",
        Application = "APPLICATION",
        Container = "CONTAINER",
        Job = "JOB",
        Helm = "HELM",
        Terraform = "TERRAFORM",
    }
}

static SCOPES: [(VariableScope, &str, ObjectType); 7] = [
    (VariableScope::Project, "PROJECT", PROJECT),
    (VariableScope::Environment, "ENVIRONMENT", ENVIRONMENT),
    (
        VariableScope::Application,
        "APPLICATION",
        ObjectType::in_environment("service", &["application"]),
    ),
    (VariableScope::Container, "CONTAINER", ObjectType::in_environment("service", &["container"])),
    (VariableScope::Job, "JOB", ObjectType::in_environment("service", &["job"])),
    (VariableScope::Helm, "HELM", ObjectType::in_environment("service", &["helm"])),
    (VariableScope::Terraform, "TERRAFORM", ObjectType::in_environment("service", &["terraform"])),
];

impl VariableScope {
    pub fn named(name: &str) -> Option<Self> {
        SCOPES.iter().find(|it| it.1.eq_ignore_ascii_case(name)).map(|it| it.0.clone())
    }

    fn row(&self) -> &'static (Self, &'static str, ObjectType) {
        SCOPES.iter().find(|it| it.0 == *self).unwrap_or(&SCOPES[1])
    }

    pub fn name(&self) -> &'static str {
        self.row().1
    }

    pub fn collection(&self, cx: &Context) -> Result<Collection> {
        Collection::new(cx, &self.row().2, "")
    }

    /// The ID of the project or environment whose deployment ships a variable of this `parent`.
    pub async fn deployed_with(&self, cx: &Context, parent: &str) -> Result<Option<String>> {
        if matches!(self, Self::Project | Self::Environment) {
            return Ok(Some(parent.to_owned()));
        }
        let service = self.collection(cx)?.find(cx, parent).await?;
        Ok(service.map(|it| text(&it["environment"]["id"]).to_owned()))
    }
}

/// Whose variables to find. With no argument, those of all that the token sees.
#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Query {
    /// The ID of an environment, for its own variables and those of its services.
    #[schemars(transform = flags([Parent("flotilla:qovery:Environment"), SelectsTarget]))]
    environment_id: Option<String>,
    /// The ID of one project, environment or service, for its own variables alone.
    #[schemars(transform = SelectsTarget)]
    parent_id: Option<String>,
    /// What kind of object the variables belong to. With `parentId`, it is `ENVIRONMENT` if unset.
    scope: Option<VariableScope>,
}

impl Query {
    pub async fn parents(&self, cx: &Context) -> Result<Vec<(VariableScope, String)>> {
        if let Some(parent) = &self.parent_id {
            let scope = self.scope.clone().unwrap_or(VariableScope::Environment);
            return Ok(vec![(scope, parent.clone())]);
        }
        let mut parents = Vec::new();
        let environments = match &self.environment_id {
            Some(id) => vec![serde_json::json!({ "id": id })],
            None => {
                let projects = Collection::new(cx, &PROJECT, "")?.listed(cx, |_| true).await?;
                parents.extend(projects.into_iter().map(|it| (VariableScope::Project, it.id)));
                Collection::new(cx, &ENVIRONMENT, "")?.list(cx).await?
            }
        };
        for environment in &environments {
            parents.push((VariableScope::Environment, text(&environment["id"]).to_owned()));
            parents.extend(services_in(cx, environment).await?.iter().filter_map(|service| {
                let scope = VariableScope::named(text(&service["service_type"]))?;
                Some((scope, text(&service["id"]).to_owned()))
            }));
        }
        parents.retain(|(scope, _)| self.scope.as_ref().is_none_or(|wanted| wanted == scope));
        Ok(parents)
    }
}

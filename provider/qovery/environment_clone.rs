use std::collections::BTreeMap;

use async_trait::async_trait;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Value as Json, json};

use super::client::{Collection, ENVIRONMENT, Home, InProject, ObjectType, own_id, parent_id};
use super::contents::{by_name, data_among, refuse_unless_empty, services_in};
use super::environment::{self, EnvironmentMode};
use super::variables::Owner;
use crate::json::text;
use crate::operation::{During, Error, Result};
use crate::resource::Case::Snake;
use crate::resource::Flag::*;
use crate::resource::{
    Change, Context, Description, Differences, Findings, Leftovers, Listed, Live, NameStyle,
    Readiness, Resource, Saved, flags, needed,
};

const TERRAFORM: ObjectType = ObjectType::in_environment("Terraform service", &["terraform"]);

/// A copy of an environment and its services, such as the preview of a pull request.
///
/// Databases are copied without their data, and nothing runs until a `Deployment` deploys it.
/// Deleting it removes the copy with all that it holds. That never touches the source, nor what a
/// Terraform service in the copy points at.
#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct EnvironmentClone {
    /// The ID of the environment to copy. Later changes to that one are not followed.
    #[schemars(transform = flags([Replaces, WriteOnly, NeededToCreate, NotSent, SelectsTarget]))]
    source_environment_id: Option<String>,
    /// Its name, which is unique in the project.
    #[schemars(length(min = 1, max = 255), transform = AutoNamed(NameStyle::Free))]
    name: String,
    /// The ID of its project, if that is not the source's.
    #[schemars(transform = flags([Replaces, ServerFilled, SelectsTarget, ReadFrom("project.id")]))]
    #[schemars(transform = AlwaysSet)]
    project_id: Option<String>,
    /// The ID of the cluster that it runs on, if that is not the source's.
    #[schemars(transform = flags([Replaces, ServerFilled, SelectsTarget]))]
    #[schemars(transform = AlwaysSet)]
    cluster_id: Option<String>,
    /// What it is used for. Only a new copy can be given `PREVIEW`.
    #[schemars(extend("default" = "DEVELOPMENT"))]
    mode: EnvironmentMode,
    /// Whether the project's rules apply to a new copy.
    #[schemars(transform = Local)]
    apply_deployment_rule: Option<bool>,
    /// For one that was imported, and so may be no copy: allows replacing it, and deleting it while
    /// it holds services.
    #[schemars(transform = Local)]
    force_destroy: Option<bool>,
}

#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Outputs {
    /// The ID of each of its services, by name.
    service_ids: BTreeMap<String, String>,
    /// Each service's host inside the cluster, by name.
    internal_hosts: BTreeMap<String, String>,
    /// The public host of each service that has one, by name.
    external_hosts: BTreeMap<String, String>,
    /// The IDs of the services that were copied into it. One that was imported has none.
    #[schemars(transform = flags([Recorded, Stable]))]
    copied_service_ids: Vec<String>,
    /// Whether it was imported, and so is guarded as an `Environment` is.
    #[schemars(transform = flags([Recorded, Stable]))]
    is_imported: bool,
    #[serde(flatten)]
    home: Home,
}

fn siblings(cx: &Context, saved: &Saved<EnvironmentClone>) -> Result<Collection> {
    let project = parent_id(saved, |it| it.project_id.as_deref().unwrap_or_default());
    Ok(Collection::new(cx, &ENVIRONMENT, project)?.within(&saved.outputs.home))
}

impl EnvironmentClone {
    /// The source's ID, and the environments among which the copy is made.
    async fn origin(&self, cx: &Context) -> Result<(&str, Collection)> {
        let id = needed(&self.source_environment_id, "sourceEnvironmentId")?;
        let source = Collection::new(cx, &ENVIRONMENT, "")?.find(cx, id).await?;
        let source = source.ok_or_else(|| Error::new(format!("there is no environment {id}")))?;
        let project = self.project_id.as_deref().unwrap_or(text(&source["project"]["id"]));
        Ok((id, Collection::new(cx, &ENVIRONMENT, project)?))
    }
}

/// Qovery tells hosts only through built-in variables, whose keys hold the start of a service's ID.
fn hosts(services: &[Json], variables: &[Json], endings: &[&str]) -> BTreeMap<String, String> {
    by_name(services, |service| {
        let short_id = text(&service["id"]).get(..8)?.to_uppercase();
        let keys: Vec<_> = endings.iter().map(|it| format!("_Z{short_id}_{it}")).collect();
        let is_host = |it: &&Json| keys.iter().any(|key| text(&it["key"]).ends_with(key));
        let mut built_ins = variables.iter().filter(|it| it["scope"] == "BUILT_IN");
        built_ins.find(is_host)?["value"].as_str().map(str::to_owned)
    })
}

#[async_trait]
impl Resource for EnvironmentClone {
    type Outputs = Outputs;
    type Query = InProject;

    fn describe() -> Description {
        Description::new("qovery", "EnvironmentClone")
            .unique_by(&["name"])
            .timeout_minutes(60)
            .without_list()
            .example("sourceEnvironmentId: 8b6d3f20-1e9c-4a74-b3d5-7f0a2c4e6d81\nname: pr-128")
    }

    fn check(&self, old: Option<&Self>, findings: &mut Findings) {
        if old.is_none() && self.source_environment_id.is_none() {
            findings.fail("sourceEnvironmentId", "is required");
        }
    }

    fn diff(&self, saved: &Saved<Self>, differences: &mut Differences) {
        if saved.outputs.is_imported && self.force_destroy != Some(true) {
            differences.refuse_replacement(
                "it was imported, so it may be no mere copy, and replacing it would destroy its \
                 data. To allow that, set `forceDestroy: true`.",
            );
        }
        if self.mode == EnvironmentMode::Preview && !differences.replaces() {
            differences
                .refuse("mode", "cannot become PREVIEW: Qovery allows that for a new copy only.");
        }
    }

    async fn create(&self, cx: &Context) -> Result<()> {
        let (source, environments) = self.origin(cx).await?;
        let mut body = Snake.body(self);
        body["apply_deployment_rule"] = json!(self.apply_deployment_rule == Some(true));
        let path = ["environment", source, "clone"];
        let copy = environments.create_through(cx, &path, &body).await?;
        if copy["id"] == source {
            return Err(Error::new("Qovery answered with the source in place of a copy"));
        }
        cx.created(text(&copy["id"]));
        Ok(())
    }

    async fn read(cx: &Context, saved: &Saved<Self>) -> Result<Option<Live<Self>>> {
        let id = own_id(cx, saved)?;
        let Some(copy) = siblings(cx, saved)?.find(cx, &id).await? else { return Ok(None) };
        let owner = Owner::new(cx, environment::SCOPE, &id)?;
        let (services, variables) = tokio::try_join!(services_in(cx, &copy), owner.visible(cx))?;
        // `recover` reads as an import does, but knows what the killed run was copying.
        let is_imported = saved.is_import && saved.inputs.source_environment_id.is_none();
        let service_ids = by_name(&services, |it| it["id"].as_str().map(str::to_owned));
        let outputs = Outputs {
            copied_service_ids: service_ids.values().filter(|_| !is_imported).cloned().collect(),
            service_ids,
            internal_hosts: hosts(&services, &variables, &["HOST_INTERNAL"]),
            external_hosts: hosts(&services, &variables, &["HOST_EXTERNAL"]),
            is_imported,
            home: Home::of(&copy),
        };
        let live = Live::new(Snake.read(&copy)?, outputs, Readiness::Ready);
        Ok(Some(live.with_id(id).with_created_at(&copy["created_at"])))
    }

    async fn update(&self, cx: &Context, change: &Change<Self>) -> Result<()> {
        if (&self.name, &self.mode) == (&change.live.name, &change.live.mode) {
            return Ok(());
        }
        environment::save(cx, &change.id, &self.name, &self.mode).await
    }

    async fn delete(cx: &Context, saved: &Saved<Self>) -> Result<()> {
        let environments = siblings(cx, saved)?;
        let Some(copy) = environments.find(cx, &saved.id).await? else { return Ok(()) };
        if saved.outputs.is_imported && saved.inputs.force_destroy != Some(true) {
            refuse_unless_empty(cx, &copy, ENVIRONMENT.noun).await?;
        }
        // Deleting the environment would run `terraform destroy` for each Terraform service, on
        // state that the source environment may share.
        let terraforms = Collection::new(cx, &TERRAFORM, &saved.id)?.within(&saved.outputs.home);
        for service in terraforms.list(cx).await? {
            let query = [("force_terraform_action", "SKIP_DESTROY")];
            let deleted = terraforms.delete_and_wait(cx, text(&service["id"]), &query).await;
            deleted
                .during(format!("deleting the Terraform service `{}`", text(&service["name"])))?;
        }
        environments.delete_and_wait(cx, &saved.id, &[]).await
    }

    /// What was copied is part of the copy. What has been added since is not.
    async fn data_within(cx: &Context, saved: &Saved<Self>) -> Result<Vec<String>> {
        let Some(copy) = siblings(cx, saved)?.find(cx, &saved.id).await? else {
            return Ok(Vec::new());
        };
        let mut services = services_in(cx, &copy).await?;
        services.retain(|it| !saved.outputs.copied_service_ids.iter().any(|id| it["id"] == *id));
        Ok(data_among(&services))
    }

    async fn leftovers(&self, cx: &Context) -> Result<Leftovers> {
        let all = self.origin(cx).await?.1.listed(cx, |_| true).await?.into_iter();
        Ok(Leftovers::Among(all.filter(|it| it.name == self.name).map(|it| it.id).collect()))
    }

    async fn is_being_deleted(cx: &Context, saved: &Saved<Self>) -> Result<bool> {
        siblings(cx, saved)?.is_being_deleted(cx, &saved.id).await
    }

    /// Qovery records no source, so any environment may be a copy. Only the look-up calls this.
    async fn list(cx: &Context, query: &InProject) -> Result<Vec<Listed>> {
        Collection::new(cx, &ENVIRONMENT, query.parent())?.listed(cx, |_| true).await
    }
}

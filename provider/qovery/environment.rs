use async_trait::async_trait;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::json;

use super::client::{
    Action, Collection, ENVIRONMENT, Home, InProject, Status, Watch, own_id, parent_id,
};
use super::contents::{data_in, refuse_unless_empty, warn_of_unsaved_consent};
use super::variables::{self, ExternalSecrets, Overrides, Owner, OwnerOutputs, Plan, Variables};
use super::{revision, unshipped};
use crate::json::{items, text};
use crate::operation::{During, Result};
use crate::resource::Flag::*;
use crate::resource::{
    Case, Change, Context, Description, Findings, Listed, Live, NameStyle, Resource, Saved,
    choices, flags,
};

pub const SCOPE: &str = "ENVIRONMENT";
const SERVICES_COME_LATER: &str = "Services are updated after their environment. If the fix is an \
    edit to one, set `redeployOnChange: false` for one `up`, or run `pulumi up --target URN` with \
    that service's URN first.";

/// A set of services that are deployed together, in one namespace of a cluster.
#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Environment {
    /// The ID of the project.
    #[schemars(length(min = 1), transform = flags([Replaces, ReadFrom("project.id"), NotSent]))]
    project_id: String,
    /// The ID of the cluster that it runs on.
    #[schemars(length(min = 1))]
    #[schemars(transform = flags([Replaces, Wire("cluster"), ReadFrom("cluster_id")]))]
    cluster_id: String,
    /// Its name, which is unique in the project.
    #[schemars(length(min = 1, max = 255))]
    #[schemars(transform = flags([AutoNamed(NameStyle::Free), HandedDown]))]
    name: String,
    /// What it is used for, which decides what each role may do in it.
    #[schemars(extend("default" = "DEVELOPMENT"))]
    mode: EnvironmentMode,
    /// Deploys the environment again when its variables change, if it is running.
    #[schemars(transform = Local)]
    redeploy_on_change: Option<bool>,
    /// Allows replacing the environment, and deleting it while it holds services. Either deletes
    /// them and their data.
    #[schemars(transform = flags([Local, AllowsReplacement]))]
    force_destroy: Option<bool>,
    #[serde(flatten)]
    variables: Variables,
    #[serde(flatten)]
    overrides: Overrides,
    #[serde(flatten)]
    external_secrets: ExternalSecrets,
}

choices! {
    /// What an environment is used for.
    pub enum EnvironmentMode {
        Development = "DEVELOPMENT",
        Staging = "STAGING",
        Production = "PRODUCTION",
        /// For a pull request. An `Environment` with this mode can only be imported.
        Preview = "PREVIEW",
    }
}

#[derive(Serialize, Deserialize, JsonSchema)]
pub struct Outputs {
    #[serde(flatten)]
    owner: OwnerOutputs,
    #[serde(flatten)]
    home: Home,
}

fn siblings(cx: &Context, saved: &Saved<Environment>) -> Result<Collection> {
    let project = parent_id(saved, |environment| &environment.project_id);
    Ok(Collection::new(cx, &ENVIRONMENT, project)?.within(&saved.outputs.home))
}

/// Qovery takes no edit to the mode PREVIEW, and keeps it when none is sent.
pub async fn save(cx: &Context, id: &str, name: &str, mode: &EnvironmentMode) -> Result<()> {
    let mut body = json!({ "name": name });
    if *mode != EnvironmentMode::Preview {
        body["mode"] = mode.as_str().into();
    }
    let saved = Collection::new(cx, &ENVIRONMENT, "")?.put(cx, id, &body).await;
    saved.map(drop).during("saving the environment")
}

#[async_trait]
impl Resource for Environment {
    type Outputs = Outputs;
    type Query = InProject;

    fn describe() -> Description {
        Description::new("qovery", "Environment")
            .alias("qovery:index/environment:Environment")
            .unique_by(&["projectId", "name"])
            .timeout_minutes(60)
            .lookup_ignores(&[
                "environmentVariableAliases",
                "environmentVariableOverrides",
                "environmentVariables",
                "mode",
                "secretAliases",
                "secretOverrides",
                "secrets",
            ])
            .example(
                "projectId: 9a6b2c84-1d5f-4e37-b0a8-7c6d5e4f3a21
clusterId: 4c1d8e63-7a29-4f50-9b3e-2d1c0b9a8f76
name: production
mode: PRODUCTION
environmentVariables:
  - key: LOG_LEVEL
    value: warn",
            )
    }

    fn check(&self, old: Option<&Self>, findings: &mut Findings) {
        variables::check(self, old, findings);
        if let Some(old) = old {
            variables::warn_of_lost_dependents(self, old, findings);
            if (&self.project_id, &self.cluster_id) != (&old.project_id, &old.cluster_id) {
                warn_of_unsaved_consent(self.force_destroy, old.force_destroy, findings);
            }
        }
        if self.mode == EnvironmentMode::Preview && old.is_none_or(|old| old.mode != self.mode) {
            findings.fail("mode", "cannot be PREVIEW: only Qovery makes preview environments");
        }
    }

    async fn create(&self, cx: &Context) -> Result<()> {
        let variables = Plan::new(self, None, &[])?;
        let environments = Collection::new(cx, &ENVIRONMENT, &self.project_id)?;
        let environment = environments.create(cx, &Case::Snake.body(self)).await?;
        variables.apply(cx, &Owner::new(cx, SCOPE, text(&environment["id"]))?).await
    }

    async fn read(cx: &Context, saved: &Saved<Self>) -> Result<Option<Live<Self>>> {
        Owner::new(cx, SCOPE, &own_id(cx, saved)?)?.read(cx, &siblings(cx, saved)?).await
    }

    async fn update(&self, cx: &Context, change: &Change<Self>) -> Result<()> {
        let Change { id, live, raw, program, earlier, resumed, .. } = change;
        let variables = Plan::new(self, Some(live), items(raw))?;
        revision::renew(cx, id);
        if (&self.name, &self.mode) != (&live.name, &live.mode) {
            save(cx, id, &self.name, &self.mode).await?;
        }
        variables.apply(cx, &Owner::new(cx, SCOPE, id)?).await?;

        // A run that failed or was killed may have saved the variables and not deployed them.
        let is_edited = || earlier.iter().any(|old| !variables::are_same(old, program));
        let is_due = || *resumed || !variables.is_empty() || is_edited();
        if self.redeploy_on_change != Some(true) || !is_due() {
            unshipped::after_write(cx, id).await;
            return Ok(());
        }
        let watch = Watch::environment(cx, id)?.with_failure_hint(SERVICES_COME_LATER);
        if *resumed {
            watch.catch_up(cx).await?;
        }
        watch.run(cx, |status| is_meant_to_run(status, *resumed).then_some(Action::Deploy)).await?;
        Ok(())
    }

    async fn delete(cx: &Context, saved: &Saved<Self>) -> Result<()> {
        let environments = siblings(cx, saved)?;
        if saved.inputs.force_destroy != Some(true)
            && let Some(environment) = environments.find(cx, &saved.id).await?
        {
            refuse_unless_empty(cx, &environment, ENVIRONMENT.noun).await?;
        }
        environments.delete_and_wait(cx, &saved.id, &[]).await
    }

    async fn data_within(cx: &Context, saved: &Saved<Self>) -> Result<Vec<String>> {
        data_in(cx, siblings(cx, saved)?.find(cx, &saved.id).await?.as_slice()).await
    }

    async fn is_being_deleted(cx: &Context, saved: &Saved<Self>) -> Result<bool> {
        siblings(cx, saved)?.is_being_deleted(cx, &saved.id).await
    }

    async fn list(cx: &Context, query: &InProject) -> Result<Vec<Listed>> {
        Collection::new(cx, &ENVIRONMENT, query.parent())?.listed(cx, |_| true).await
    }
}

/// Whether the environment was last asked to run. A stopped one is not started by a change to its
/// variables.
fn is_meant_to_run(status: &Status, resumed: bool) -> bool {
    match status.state.as_str() {
        "BUILD_ERROR" | "DEPLOYMENT_ERROR" | "RESTART_ERROR" => true,
        "CANCELED" => resumed,
        _ => status.state.is_running(),
    }
}

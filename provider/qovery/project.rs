use async_trait::async_trait;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::client::{Collection, ENVIRONMENT, InOrganization, PROJECT, own_id, parent_id};
use super::contents::{data_in, refuse_unless_empty, warn_of_unsaved_consent};
use super::variables::{self, Owner, OwnerOutputs, Plan, Variables};
use super::{revision, unshipped};
use crate::json::{items, text};
use crate::operation::{During, Result};
use crate::resource::Flag::*;
use crate::resource::{
    Case, Change, Context, Description, Findings, Listed, Live, NameStyle, Resource, Saved, flags,
};

const SCOPE: &str = "PROJECT";

/// A group of environments, with variables that they all inherit.
#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Project {
    /// The ID of the organization.
    #[schemars(length(min = 1))]
    #[schemars(transform = flags([Replaces, ReadFrom("organization.id"), NotSent]))]
    organization_id: String,
    /// Its name, which is unique in the organization.
    #[schemars(length(min = 1, max = 255), transform = AutoNamed(NameStyle::Free))]
    name: String,
    /// What it is for.
    description: Option<String>,
    /// Allows replacing the project, and deleting it while it holds services. Either deletes its
    /// environments and their data.
    #[schemars(transform = flags([Local, AllowsReplacement]))]
    force_destroy: Option<bool>,
    #[serde(flatten)]
    variables: Variables,
}

#[async_trait]
impl Resource for Project {
    type Outputs = OwnerOutputs;
    type Query = InOrganization;

    fn describe() -> Description {
        Description::new("qovery", "Project")
            .alias("qovery:index/project:Project")
            .unique_by(&["organizationId", "name"])
            .timeout_minutes(60)
            .lookup_ignores(&[
                "description",
                "environmentVariableAliases",
                "environmentVariables",
                "secretAliases",
                "secrets",
            ])
            .example(
                "organizationId: 0f4c9a52-3e71-4b8d-a6c0-5d2e1f7b8c93
name: shop
environmentVariables:
  - key: CURRENCY
    value: EUR",
            )
    }

    fn check(&self, old: Option<&Self>, findings: &mut Findings) {
        variables::check(self, old, findings);
        if let Some(old) = old {
            variables::warn_of_lost_dependents(self, old, findings);
            if self.organization_id != old.organization_id {
                warn_of_unsaved_consent(self.force_destroy, old.force_destroy, findings);
            }
        }
    }

    async fn create(&self, cx: &Context) -> Result<()> {
        let variables = Plan::new(self, None, &[])?;
        let projects = Collection::new(cx, &PROJECT, &self.organization_id)?;
        let project = projects.create(cx, &Case::Snake.body(self)).await?;
        variables.apply(cx, &Owner::new(cx, SCOPE, text(&project["id"]))?).await
    }

    async fn read(cx: &Context, saved: &Saved<Self>) -> Result<Option<Live<Self>>> {
        let projects = Collection::new(cx, &PROJECT, parent_id(saved, |it| &it.organization_id))?;
        Owner::new(cx, SCOPE, &own_id(cx, saved)?)?.read(cx, &projects).await
    }

    async fn update(&self, cx: &Context, change: &Change<Self>) -> Result<()> {
        let Change { id, live, raw, .. } = change;
        let variables = Plan::new(self, Some(live), items(raw))?;
        revision::renew(cx, id);
        let body = Case::Snake.body(self);
        if body != Case::Snake.body(live) {
            let projects = Collection::new(cx, &PROJECT, &live.organization_id)?;
            projects.put(cx, id, &body).await.during("saving the project")?;
        }
        variables.apply(cx, &Owner::new(cx, SCOPE, id)?).await?;
        unshipped::after_write(cx, id).await;
        Ok(())
    }

    async fn delete(cx: &Context, saved: &Saved<Self>) -> Result<()> {
        let id = &saved.id;
        let projects = Collection::new(cx, &PROJECT, parent_id(saved, |it| &it.organization_id))?;
        if projects.find(cx, id).await?.is_none() {
            return Ok(());
        }
        let environments = Collection::new(cx, &ENVIRONMENT, id)?.list(cx).await?;
        if environments.is_empty() {
            return projects.delete(cx, id).await;
        }
        if saved.inputs.force_destroy != Some(true) {
            for environment in &environments {
                refuse_unless_empty(cx, environment, PROJECT.noun).await?;
            }
        }
        projects.ask_to_delete(cx, id).await?;
        // Qovery deletes the project's environments first, which takes time.
        projects.wait_until_gone(cx, id).await
    }

    async fn data_within(cx: &Context, saved: &Saved<Self>) -> Result<Vec<String>> {
        let projects = Collection::new(cx, &PROJECT, parent_id(saved, |it| &it.organization_id))?;
        if projects.find(cx, &saved.id).await?.is_none() {
            return Ok(Vec::new());
        }
        data_in(cx, &Collection::new(cx, &ENVIRONMENT, &saved.id)?.list(cx).await?).await
    }

    async fn list(cx: &Context, query: &InOrganization) -> Result<Vec<Listed>> {
        Collection::new(cx, &PROJECT, query.parent())?.listed(cx, |_| true).await
    }
}

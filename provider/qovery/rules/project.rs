use async_trait::async_trait;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::schedule::Schedule;
use crate::operation::Result;
use crate::qovery::client::{Collection, InProject, ObjectType, parent_id};
use crate::qovery::environment::EnvironmentMode;
use crate::resource::Case::Snake;
use crate::resource::Flag::*;
use crate::resource::{
    Change, Context, Description, Findings, Listed, Live, NameStyle, Readiness, Resource, Saved,
    flags,
};

const RULE: ObjectType = ObjectType::in_project("deployment rule", &["deploymentRule"]);

/// Gives a mode, a cluster and a schedule to a project's new environments whose names match.
///
/// Qovery applies the first rule that matches, and only when an environment is made. A new rule
/// comes last, so give it `dependsOn` for those that go before it.
#[derive(PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct ProjectRule {
    /// The ID of the project.
    #[schemars(transform = flags([Replaces, NotSent, SelectsTarget]))]
    project_id: String,
    /// Its name in Qovery.
    #[schemars(length(min = 1), transform = AutoNamed(NameStyle::Free))]
    name: String,
    /// What it is for.
    description: Option<String>,
    /// The names that it matches, in which `*` stands for any text and `?` for one character.
    #[schemars(length(min = 1))]
    wildcard: String,
    /// What those environments are used for.
    #[schemars(extend("default" = "DEVELOPMENT"))]
    mode: EnvironmentMode,
    /// The ID of the cluster that they run on.
    #[schemars(transform = SelectsTarget)]
    cluster_id: String,
    #[serde(flatten)]
    schedule: Schedule,
}

#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Outputs {
    /// Its place among the project's rules. The lowest that matches applies.
    priority_index: Option<u32>,
}

#[async_trait]
impl Resource for ProjectRule {
    type Outputs = Outputs;
    type Query = InProject;

    fn describe() -> Description {
        Description::new("qovery", "ProjectRule").imported_by(&["PROJECT_ID,ID", "ID"]).example(
            "projectId: 9a6b2c84-1d5f-4e37-b0a8-7c6d5e4f3a21\n\
             clusterId: 4c1d8e63-7a29-4f50-9b3e-2d1c0b9a8f76\n\
             wildcard: pr-*\n\
             autoStop: true",
        )
    }

    fn check(&self, old: Option<&Self>, findings: &mut Findings) {
        self.schedule.check(old.map(|old| &old.schedule), findings);
    }

    async fn create(&self, cx: &Context) -> Result<()> {
        let rules = Collection::new(cx, &RULE, &self.project_id)?;
        rules.create(cx, &Schedule::body(self)).await.map(drop)
    }

    async fn read(cx: &Context, saved: &Saved<Self>) -> Result<Option<Live<Self>>> {
        let project = parent_id(saved, |it| &it.project_id);
        let Some((rules, id)) = Collection::holding(cx, &RULE, saved, project).await? else {
            return Ok(None);
        };
        let Some(rule) = rules.find(cx, &id).await? else { return Ok(None) };
        let inputs = Self { project_id: rules.parent().to_owned(), ..Schedule::read(&rule)? };
        let live = Live::new(inputs, Snake.read(&rule)?, Readiness::Ready);
        Ok(Some(live.with_id(id).with_created_at(&rule["created_at"])))
    }

    async fn update(&self, cx: &Context, change: &Change<Self>) -> Result<()> {
        if *self != change.live {
            let rules = Collection::new(cx, &RULE, &change.live.project_id)?;
            rules.put(cx, &change.id, &Schedule::body(self)).await?;
        }
        Ok(())
    }

    async fn delete(cx: &Context, saved: &Saved<Self>) -> Result<()> {
        let rules = Collection::new(cx, &RULE, parent_id(saved, |it| &it.project_id))?;
        rules.delete(cx, &saved.id).await
    }

    async fn list(cx: &Context, query: &InProject) -> Result<Vec<Listed>> {
        Collection::new(cx, &RULE, query.parent())?.listed(cx, |_| true).await
    }
}

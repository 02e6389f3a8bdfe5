use async_trait::async_trait;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value as Json;

use super::schedule::Schedule;
use crate::json::text;
use crate::net::in_parallel;
use crate::operation::{During, Result};
use crate::qovery::client::{
    Collection, ENVIRONMENT, Home, InProject, Qovery, confirm_deleted, holding, own_id,
};
use crate::resource::Flag::*;
use crate::resource::{
    Change, Context, Description, Findings, Leftovers, Listed, Live, Readiness, Resource, Saved,
    flags,
};

/// When an environment runs, and whether pull requests get a preview of it.
///
/// Every environment has one rule, which this sets. Deleting it turns the schedule and the previews
/// off. A `Deployment` takes a stop by this schedule for no drift.
#[derive(Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct EnvironmentRule {
    /// The ID of the environment.
    #[schemars(transform = flags([Replaces, InId, NotSent, SelectsTarget]))]
    environment_id: String,
    /// Whether Qovery makes a preview environment from this one for each pull request.
    #[schemars(extend("default" = false))]
    auto_preview: bool,
    /// With `autoPreview`: whether it waits until a comment on the pull request asks for one.
    #[schemars(extend("default" = false))]
    on_demand_preview: bool,
    #[serde(flatten)]
    schedule: Schedule,
}

impl EnvironmentRule {
    fn has_effect(&self) -> bool {
        self.auto_preview || self.on_demand_preview || self.schedule.auto_stop
    }

    /// `live` is the rule as Qovery has it.
    async fn save(&self, cx: &Context, live: &Json) -> Result<()> {
        let qovery = cx.platform::<Qovery>()?;
        let path = ["environment", &self.environment_id, "deploymentRule", text(&live["id"])];
        qovery.put(&path).json(&Schedule::body(self)).send(cx).await.map(drop)
    }
}

async fn fetch(cx: &Context, environment: &str) -> Result<Json> {
    let qovery = cx.platform::<Qovery>()?;
    let rule = qovery.get(&["environment", environment, "deploymentRule"]).fetch(cx).await;
    rule.and_then(|rule| holding(rule, "id")).during("reading the environment's rule")
}

async fn has_effect(cx: &Context, environment: &str) -> Result<bool> {
    Ok(Schedule::read::<EnvironmentRule>(&fetch(cx, environment).await?)?.has_effect())
}

/// Whether the environment's rule has it stopped now.
pub async fn is_off_by_schedule(cx: &Context, environment: &str) -> Result<bool> {
    let schedule: Schedule = Schedule::read(&fetch(cx, environment).await?)?;
    Ok(schedule.is_off_at(jiff::Timestamp::now()))
}

#[async_trait]
impl Resource for EnvironmentRule {
    type Outputs = Home;
    type Query = InProject;

    fn describe() -> Description {
        Description::new("qovery", "EnvironmentRule")
            .imported_by(&["ENVIRONMENT_ID"])
            .unique_by(&["environmentId"])
            .example(
                "environmentId: 8b6d3f20-1e9c-4a74-b3d5-7f0a2c4e6d81\n\
                 autoStop: true\n\
                 startTime: \"07:30\"\n\
                 stopTime: \"20:00\"\n\
                 timezone: Europe/Paris",
            )
    }

    fn check(&self, old: Option<&Self>, findings: &mut Findings) {
        self.schedule.check(old.map(|old| &old.schedule), findings);
    }

    async fn create(&self, cx: &Context) -> Result<()> {
        let live = fetch(cx, &self.environment_id).await?;
        cx.created(&self.environment_id);
        self.save(cx, &live).await
    }

    async fn read(cx: &Context, saved: &Saved<Self>) -> Result<Option<Live<Self>>> {
        let environments = Collection::new(cx, &ENVIRONMENT, "")?.within(&saved.outputs);
        let id = own_id(cx, saved)?;
        let Some(environment) = environments.find(cx, &id).await? else { return Ok(None) };
        let rule = fetch(cx, &id).await?;
        let inputs = Self { environment_id: id.clone(), ..Schedule::read(&rule)? };
        let live = Live::new(inputs, Home::of(&environment), Readiness::Ready);
        Ok(Some(live.with_id(id).with_raw(rule)))
    }

    async fn update(&self, cx: &Context, change: &Change<Self>) -> Result<()> {
        if *self == change.live { Ok(()) } else { self.save(cx, &change.raw).await }
    }

    async fn delete(cx: &Context, saved: &Saved<Self>) -> Result<()> {
        let live = Self::read(cx, saved).await?.filter(|live| live.inputs.has_effect());
        let Some(Live { inputs: mut rule, raw, .. }) = live else { return Ok(()) };
        (rule.auto_preview, rule.on_demand_preview, rule.schedule.auto_stop) = Default::default();
        rule.save(cx, &raw).await?;
        confirm_deleted(cx, "rule", || has_effect(cx, &saved.id)).await
    }

    async fn leftovers(&self, _: &Context) -> Result<Leftovers> {
        Ok(Leftovers::Repeatable)
    }

    /// A rule that does nothing is every environment's default, and not worth a resource.
    async fn list(cx: &Context, query: &InProject) -> Result<Vec<Listed>> {
        let all = Collection::new(cx, &ENVIRONMENT, query.parent())?.listed(cx, |_| true).await?;
        let looks = all
            .into_iter()
            .map(|it| async move { Ok(has_effect(cx, &it.id).await?.then_some(it)) });
        Ok(in_parallel(looks.collect()).await?.into_iter().flatten().collect())
    }
}

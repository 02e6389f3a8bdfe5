use std::time::Duration;

use async_trait::async_trait;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value as Json;

use super::client::{
    Collection, Home, InEnvironment, ObjectType, Qovery, Watch, id_parts, own_id, parent_id, uuid,
};
use crate::json::text;
use crate::operation::{During, Result};
use crate::resource::Case::Snake;
use crate::resource::Flag::{AutoNamed, NotSent, ReadFrom, Replaces, SelectsTarget};
use crate::resource::{
    Change, Context, Description, Listed, Live, NameStyle, Readiness, Resource, Saved, flags,
};

const KIND: ObjectType = ObjectType::in_environment("deployment stage", &["deploymentStage"]);
/// A stage goes on counting a service for a moment after it was deleted or moved.
const PAUSES_FOR_LEAVING_SERVICES: [u64; 6] = [250, 500, 1000, 2000, 4000, 8000];

/// A step in an environment's deployment. Stages deploy one after another, and the services of one
/// stage deploy together.
#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct DeploymentStage {
    /// The ID of the environment.
    #[schemars(transform = flags([Replaces, NotSent, SelectsTarget, ReadFrom("environment.id")]))]
    environment_id: String,
    /// The stage's name.
    #[schemars(length(min = 1), transform = AutoNamed(NameStyle::Free))]
    name: String,
    /// What the stage is for.
    description: Option<String>,
    /// The ID of a stage that this one is put right after. With no position, a new stage is last.
    #[schemars(transform = NotSent)]
    is_after: Option<String>,
    /// The ID of a stage that this one is put right before.
    #[schemars(transform = NotSent)]
    is_before: Option<String>,
}

impl DeploymentStage {
    fn stages(&self, cx: &Context) -> Result<Collection> {
        Collection::new(cx, &KIND, &self.environment_id)
    }

    fn position(&self) -> [Option<&str>; 2] {
        [&self.is_after, &self.is_before].map(|id| id.as_deref().filter(|id| !id.is_empty()))
    }

    async fn take_position(&self, cx: &Context, id: &str) -> Result<()> {
        let qovery = cx.platform::<Qovery>()?;
        for (call, other) in ["moveAfter", "moveBefore"].into_iter().zip(self.position()) {
            let Some(other) = other else { continue };
            let moved = qovery.put(&["deploymentStage", id, call, other]).send(cx).await;
            moved.during("putting the stage in its position")?;
        }
        Ok(())
    }

    /// Copies `isAfter` and `isBefore` from `asked`, each only if the live order agrees with it.
    async fn confirm_position(&mut self, cx: &Context, id: &str, asked: &Self) -> Result<()> {
        if asked.position() == [None, None] {
            return Ok(());
        }
        let stages = self.stages(cx)?.list(cx).await?;
        let order =
            |id: &str| stages.iter().find(|stage| stage["id"] == id)?["deployment_order"].as_i64();
        let is_reversed =
            |first, second| order(first).zip(order(second)).is_some_and(|(a, b)| a > b);
        self.is_after = asked.is_after.as_deref().filter(|it| !is_reversed(it, id)).map(Into::into);
        self.is_before =
            asked.is_before.as_deref().filter(|it| !is_reversed(id, it)).map(Into::into);
        Ok(())
    }
}

async fn find(cx: &Context, saved: &Saved<DeploymentStage>) -> Result<Option<Json>> {
    if saved.is_import && saved.id.contains(',') {
        let [environment, name] = id_parts(cx, &saved.id)?;
        let stages = Collection::new(cx, &KIND, &uuid(cx, environment)?)?.list(cx).await?;
        return Ok(stages
            .into_iter()
            .find(|stage| text(&stage["name"]).eq_ignore_ascii_case(name)));
    }
    let stages = Collection::new(cx, &KIND, parent_id(saved, |stage| &stage.environment_id))?;
    stages.within(&saved.outputs).find(cx, &own_id(cx, saved)?).await
}

#[async_trait]
impl Resource for DeploymentStage {
    type Outputs = Home;
    type Query = InEnvironment;

    fn describe() -> Description {
        Description::new("qovery", "DeploymentStage")
            .alias("qovery:index/deploymentStage:DeploymentStage")
            .imported_by(&["ID", "ENVIRONMENT_ID,NAME"])
            .timeout_minutes(60)
            .lookup_ignores(&["description", "isAfter", "isBefore"])
            .example("environmentId: 8b6d3f20-1e9c-4a74-b3d5-7f0a2c4e6d81\nname: Migrations")
    }

    async fn create(&self, cx: &Context) -> Result<()> {
        let stage = self.stages(cx)?.create(cx, &Snake.body(self)).await?;
        self.take_position(cx, text(&stage["id"])).await
    }

    async fn read(cx: &Context, saved: &Saved<Self>) -> Result<Option<Live<Self>>> {
        let Some(object) = find(cx, saved).await? else { return Ok(None) };
        let (id, mut stage) = (text(&object["id"]), Snake.read::<Self>(&object)?);
        stage.confirm_position(cx, id, &saved.inputs).await?;
        let home = saved.outputs.or_that_of(cx, &stage.environment_id).await?;
        let live = Live::new(stage, home, Readiness::Ready);
        Ok(Some(live.with_id(id).with_created_at(&object["created_at"])))
    }

    async fn update(&self, cx: &Context, change: &Change<Self>) -> Result<()> {
        let body = Snake.body(self);
        if body != Snake.body(&change.live) {
            self.stages(cx)?.put(cx, &change.id, &body).await?;
        }
        let mut known = change.earlier.iter().chain([&change.live]);
        if change.resumed || known.any(|other| other.position() != self.position()) {
            self.take_position(cx, &change.id).await?;
        }
        Ok(())
    }

    async fn delete(cx: &Context, saved: &Saved<Self>) -> Result<()> {
        let Some(stage) = find(cx, saved).await? else { return Ok(()) };
        let (id, environment) = (&saved.id, text(&stage["environment"]["id"]));
        let stages = Collection::new(cx, &KIND, environment)?;
        Watch::environment(cx, environment)?.settled(cx).await?;

        let mut pauses = PAUSES_FOR_LEAVING_SERVICES.into_iter();
        while let Err(error) = stages.delete(cx, id).await {
            if !error.message().contains("empty of service") {
                return Err(error);
            }
            let hint = "Give its services another `deploymentStageId`, or delete them first.";
            let pause = pauses.next().ok_or_else(|| error.with_hint(hint))?;
            cx.status("waiting for the stage's services to leave it");
            cx.sleep(Duration::from_millis(pause)).await?;
        }
        Ok(())
    }

    async fn list(cx: &Context, query: &InEnvironment) -> Result<Vec<Listed>> {
        Collection::new(cx, &KIND, query.parent())?.listed(cx, |_| true).await
    }
}

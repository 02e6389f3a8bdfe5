use std::time::Duration;

use async_trait::async_trait;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value as Json;

use super::client::{
    Action, Collection, ENVIRONMENT, Home, InProject, Qovery, State, Status, Watch, holding, own_id,
};
use super::revision;
use crate::json::text;
use crate::operation::{Result, lock};
use crate::resource::Flag::{InId, Local, Replaces, SelectsTarget, Stable, Trigger};
use crate::resource::{
    Change, Context, Description, Differences, Leftovers, Listed, Live, Readiness, Resource, Saved,
    choices, flags,
};

const DELETES_COME_LATER: &str = "If you have removed a failed service from the program, delete \
    it first with `pulumi destroy --target URN`: `up` deletes only after everything else succeeds.";

/// Deploys or stops all the services of an environment, and waits for the outcome.
///
/// Saving a service only stores its configuration. List each service's `revision` in `triggers`,
/// and every change rolls out in the same `pulumi up`. A deploy also ships the newest commit of
/// each service that is built from Git. Deleting a deployment never deletes the environment.
#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Deployment {
    /// The ID of the environment.
    #[schemars(transform = flags([Replaces, InId, SelectsTarget]))]
    environment_id: String,
    /// What the environment should be doing.
    desired_state: DeploymentDesiredState,
    /// Any values. A change to one of them deploys again.
    #[serde(default)]
    #[schemars(transform = Trigger)]
    triggers: Vec<Json>,
    /// Any text. A change to it deploys again.
    #[schemars(transform = Trigger)]
    version: Option<String>,
    /// What deleting this resource does to the environment. Unset, nothing.
    #[schemars(transform = Local)]
    on_delete: Option<DeploymentOnDelete>,
    /// The seconds that an application or container may take to become healthy, if not an hour.
    /// After that the deployment is cancelled, and fails.
    #[schemars(range(min = 1), transform = Local)]
    rollout_timeout_seconds: Option<u32>,
    /// A label of your own, kept for programs written for pulumi-qovery. It has no effect.
    #[schemars(transform = Local)]
    deployment_id: Option<String>,
}

choices! {
    /// What an environment should be doing.
    pub enum DeploymentDesiredState {
        /// Its services are deployed.
        Running = "RUNNING",
        /// Its services are stopped, or have never been deployed.
        Stopped = "STOPPED",
        /// Like `RUNNING`, but each run also restarts the unchanged applications and containers.
        Restarted = "RESTARTED",
    }
}

choices! {
    /// What deleting a deployment does to its environment.
    pub enum DeploymentOnDelete {
        /// Nothing: the services go on as they are.
        Keep = "KEEP",
        /// Stops the services. Their data stays.
        Stop = "STOP",
    }
}

#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Outputs {
    /// The environment's state when it was last read, such as `DEPLOYED` or `DEPLOYMENT_ERROR`.
    status: String,
    /// The ID of the project that holds the environment.
    #[schemars(transform = Stable)]
    project_id: String,
    #[serde(flatten)]
    home: Home,
}

impl DeploymentDesiredState {
    fn action(&self, state: &State) -> Option<Action> {
        match self {
            Self::Stopped => (!state.is_stopped() && !state.is_new()).then_some(Action::Stop),
            Self::Restarted if state.is_running() => Some(Action::Redeploy),
            _ => Some(Action::Deploy),
        }
    }

    async fn reach(&self, cx: &Context, watch: &Watch) -> Result<()> {
        match watch.run(cx, |status| self.action(&status.state)).await? {
            Some(before) if *self == Self::Restarted => watch.restart_unchanged(cx, &before).await,
            _ => Ok(()),
        }
    }

    /// What a program would have to ask for to get `state`. That is `self` wherever it fits.
    fn seen_in(&self, state: &State) -> Self {
        match self {
            _ if state.is_stopped() || state.is_new() => Self::Stopped,
            Self::Stopped if !state.is_running() => Self::Stopped,
            Self::Restarted => Self::Restarted,
            _ => Self::Running,
        }
    }
}

impl Deployment {
    fn watch(&self, cx: &Context) -> Result<Watch> {
        let limit = self.rollout_timeout_seconds.map(|seconds| Duration::from_secs(seconds.into()));
        let watch = Watch::environment(cx, &self.environment_id)?;
        Ok(watch.with_way_out(DELETES_COME_LATER).with_rollout_limit(limit))
    }

    async fn apply(&self, cx: &Context) -> Result<()> {
        let qovery = cx.platform::<Qovery>()?;
        lock(&qovery.deployed).insert(self.environment_id.clone());
        self.desired_state.reach(cx, &self.watch(cx)?).await
    }

    fn asks_the_same_as(&self, other: &Self) -> bool {
        (&self.desired_state, &self.triggers, &self.version)
            == (&other.desired_state, &other.triggers, &other.version)
    }

    /// A service that is not among the triggers may be saved at any time, and is no concern here.
    fn readiness(&self, status: &Status) -> Readiness {
        let readiness = status.state.readiness(ENVIRONMENT.noun);
        let triggers = Json::from(self.triggers.clone()).to_string();
        match status.out_of_date().find(|id| revision::is_among(id, &triggers)) {
            Some(id) if status.state.is_running() => Readiness::Failed(format!(
                "the service {id} has a saved change that is not deployed"
            )),
            _ => readiness,
        }
    }
}

/// The environment's ID. A deployment made by pulumi-qovery has a random ID of its own.
fn environment_id(cx: &Context, saved: &Saved<Deployment>) -> Result<String> {
    if saved.is_import { own_id(cx, saved) } else { Ok(saved.inputs.environment_id.clone()) }
}

async fn environment(cx: &Context, saved: &Saved<Deployment>) -> Result<Option<Json>> {
    let environments = Collection::new(cx, &ENVIRONMENT, &saved.outputs.project_id)?;
    environments.within(&saved.outputs.home).find(cx, &environment_id(cx, saved)?).await
}

#[async_trait]
impl Resource for Deployment {
    type Outputs = Outputs;
    type Query = InProject;

    fn describe() -> Description {
        Description::new("qovery", "Deployment")
            .alias("qovery:index/deployment:Deployment")
            .imported_by(&["ENVIRONMENT_ID"])
            // Deleted after its successor, one with `onDelete: STOP` would undo that one's work.
            .unique_by(&["environmentId"])
            .timeout_minutes(240)
            .lookup_ignores(&["version"])
            .example(
                "environmentId: 8b6d3f20-1e9c-4a74-b3d5-7f0a2c4e6d81\n\
                 desiredState: RUNNING\n\
                 version: \"1\"",
            )
    }

    fn diff(&self, saved: &Saved<Self>, differences: &mut Differences) {
        // State from before readiness was recorded shows a failure only in `status`.
        if State::new(&saved.outputs.status).is_failed() && !saved.outputs.home.is_known() {
            differences.force_update("desiredState");
        }
    }

    async fn create(&self, cx: &Context) -> Result<()> {
        let qovery = cx.platform::<Qovery>()?;
        holding(qovery.get(&["environment", &self.environment_id]).fetch(cx).await?, "id")?;
        cx.created(&self.environment_id);
        self.apply(cx).await
    }

    async fn read(cx: &Context, saved: &Saved<Self>) -> Result<Option<Live<Self>>> {
        let Some(environment) = environment(cx, saved).await? else { return Ok(None) };
        let id = text(&environment["id"]);
        // The queue comes first, so that an action which leaves it meanwhile shows in the status.
        let is_queued = Watch::environment(cx, id)?.has_queued_action(cx).await?;
        let watch = Watch::environment(cx, id)?;
        let (status, cast) = tokio::try_join!(watch.status(cx), watch.cast(cx))?;
        let status = cast.view(status);
        let asked = &saved.inputs.desired_state;
        let mut desired_state = asked.seen_in(&status.state);
        if (is_queued || !cast.has_work) && !saved.is_import {
            desired_state = asked.clone();
        }
        let readiness = match (cast.has_work, is_queued) {
            (false, _) => Readiness::Ready,
            (true, true) => Readiness::Working("the environment has a queued action".to_owned()),
            (true, false) => saved.inputs.readiness(&status),
        };
        let inputs = Self {
            environment_id: id.to_owned(),
            desired_state,
            triggers: Vec::new(),
            version: None,
            on_delete: None,
            rollout_timeout_seconds: None,
            deployment_id: None,
        };
        let project_id = text(&environment["project"]["id"]).to_owned();
        let outputs =
            Outputs { status: status.state.to_string(), project_id, home: Home::of(&environment) };
        let live = Live::new(inputs, outputs, readiness);
        Ok(Some(if saved.is_import { live.with_id(id) } else { live }))
    }

    async fn update(&self, cx: &Context, change: &Change<Self>) -> Result<()> {
        let is_as_before = change.earlier.iter().all(|old| old.asks_the_same_as(&change.program));
        let is_drift = change.live.desired_state != self.desired_state;
        if change.resumed {
            self.watch(cx)?.catch_up(cx).await?;
        } else if is_as_before && !is_drift && !matches!(change.readiness, Readiness::Failed(_)) {
            // A refresh found an action under way, which needs only to be waited for.
            return Ok(());
        }
        self.apply(cx).await
    }

    async fn delete(cx: &Context, saved: &Saved<Self>) -> Result<()> {
        let stops = saved.inputs.on_delete == Some(DeploymentOnDelete::Stop);
        if !stops || environment(cx, saved).await?.is_none() {
            return Ok(());
        }
        // A new name or `--replace` creates the successor first, without asking for a diff.
        let (qovery, id) = (cx.platform::<Qovery>()?, &saved.inputs.environment_id);
        let has_successor = lock(&qovery.deployed).contains(id);
        if !has_successor {
            DeploymentDesiredState::Stopped.reach(cx, &saved.inputs.watch(cx)?).await?;
        }
        Ok(())
    }

    async fn leftovers(&self, _: &Context) -> Result<Leftovers> {
        Ok(Leftovers::Repeatable)
    }

    async fn list(cx: &Context, query: &InProject) -> Result<Vec<Listed>> {
        Collection::new(cx, &ENVIRONMENT, query.parent())?.listed(cx, |_| true).await
    }
}

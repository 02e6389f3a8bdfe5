use async_trait::async_trait;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value as Json;

use super::client::{Action, Collection, ENVIRONMENT, InProject, Qovery, State, Watch, own_id};
use crate::json::text;
use crate::operation::{Result, lock};
use crate::resource::Flag::{InId, Local, Replaces, Stable, Trigger};
use crate::resource::{
    Change, Context, Description, Differences, Leftovers, Listed, Live, Readiness, Resource, Saved,
    choices, flags,
};

const DELETES_COME_LATER: &str = "If you have removed a failed service from the program, delete \
    it first with `pulumi destroy --target URN`: `up` deletes only after everything else succeeds.";

/// Deploys or stops all the services of an environment, and waits for the outcome.
///
/// Saving a service only stores its configuration. List each service's `revision` in `triggers`,
/// and every change rolls out in the same `pulumi up`. Deleting a deployment never deletes the
/// environment.
#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Deployment {
    /// The ID of the environment.
    #[schemars(transform = flags([Replaces, InId]))]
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
        /// Like `RUNNING`, but each run also restarts the services that have not changed.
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
}

impl DeploymentDesiredState {
    fn action(&self, state: &State) -> Option<Action> {
        match self {
            Self::Stopped => (!state.is_stopped() && !state.is_new()).then_some(Action::Stop),
            Self::Restarted if state.is_running() => Some(Action::Redeploy),
            _ => Some(Action::Deploy),
        }
    }

    async fn reach(&self, cx: &Context, environment_id: &str) -> Result<()> {
        let watch = Watch::environment(cx, environment_id)?.with_way_out(DELETES_COME_LATER);
        watch.run(cx, |status| self.action(&status.state)).await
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
    async fn apply(&self, cx: &Context) -> Result<()> {
        let qovery = cx.platform::<Qovery>()?;
        lock(&qovery.deployed).insert(self.environment_id.clone());
        self.desired_state.reach(cx, &self.environment_id).await
    }
}

/// The environment's ID. A deployment made by pulumi-qovery has a random ID of its own.
fn environment_id(cx: &Context, saved: &Saved<Deployment>) -> Result<String> {
    if saved.is_import { own_id(cx, saved) } else { Ok(saved.inputs.environment_id.clone()) }
}

async fn environment(cx: &Context, saved: &Saved<Deployment>) -> Result<Option<Json>> {
    let environments = Collection::new(cx, &ENVIRONMENT, &saved.outputs.project_id)?;
    environments.find(cx, &environment_id(cx, saved)?).await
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
        if State::new(&saved.outputs.status).is_failed() {
            differences.force_update("desiredState");
        }
    }

    async fn create(&self, cx: &Context) -> Result<()> {
        let qovery = cx.platform::<Qovery>()?;
        qovery.get(&["environment", &self.environment_id]).fetch(cx).await?;
        cx.created(&self.environment_id);
        self.apply(cx).await
    }

    async fn read(cx: &Context, saved: &Saved<Self>) -> Result<Option<Live<Self>>> {
        let Some(environment) = environment(cx, saved).await? else { return Ok(None) };
        let id = text(&environment["id"]);
        let watch = Watch::environment(cx, id)?;
        let status = watch.status(cx).await?;
        let asked = &saved.inputs.desired_state;
        let mut desired_state = asked.seen_in(&status.state);
        if desired_state != *asked && !saved.is_import && !watch.has_work(cx).await? {
            desired_state = asked.clone();
        }
        let inputs = Self {
            environment_id: id.to_owned(),
            desired_state,
            triggers: Vec::new(),
            version: None,
            on_delete: None,
            deployment_id: None,
        };
        let project_id = text(&environment["project"]["id"]).to_owned();
        let live = Live::new(
            inputs,
            Outputs { status: status.state.to_string(), project_id },
            Readiness::Ready,
        );
        Ok(Some(if saved.is_import { live.with_id(id) } else { live }))
    }

    async fn update(&self, cx: &Context, change: &Change<Self>) -> Result<()> {
        if change.resumed {
            Watch::environment(cx, &self.environment_id)?.catch_up(cx).await?;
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
            DeploymentDesiredState::Stopped.reach(cx, id).await?;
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

//! The life cycle of a `Deployment`.

mod release;
mod versions;

use std::collections::BTreeMap;
use std::time::Duration;

use async_trait::async_trait;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value as Json;

use self::versions::{Running, is_pinned_commit};
use super::client::{
    Action, Collection, ENVIRONMENT, Home, InProject, Qovery, State, Status, Watch, WhenBusy,
    holding, own_id,
};
use super::{rules, unshipped};
use crate::json::text;
use crate::operation::{Result, lock};
use crate::resource::Flag::{
    AlwaysSet, CheckedBy, InId, KeyedBy, Local, Replaces, SelectsTarget, Stable, Trigger,
};
use crate::resource::{
    Change, Context, Description, Differences, Leftovers, Listed, Live, Readiness, Resource, Saved,
    choices, flags, rule,
};

const DELETES_COME_LATER: &str = "If you have removed a failed service from the program, delete \
    it first with `pulumi destroy --target URN`: `up` deletes only after everything else succeeds.";

/// Deploys or stops all the services of an environment, and waits for the outcome.
///
/// Saving a service only stores its configuration. List each service's `revision` in `triggers`,
/// and every change rolls out in the same `pulumi up`. A service that is built from Git gets
/// its newest commit, unless `versions` or `onlyChanged` says otherwise. Deleting a deployment never deletes the environment.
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
    /// The commits to run, for services that come from Git. A push that Qovery deploys over one is
    /// drift.
    #[serde(default)]
    #[schemars(transform = KeyedBy(&["serviceId"]))]
    versions: Vec<DeploymentVersion>,
    /// Deploys only the services that are out of date, not running, or not at their commit in
    /// `versions`. Each keeps the commit that it runs. One that is out of date is then drift.
    #[schemars(transform = Local)]
    only_changed: Option<bool>,
    /// What to do about another run that is in the way. Unset, it is waited for.
    #[schemars(transform = Local)]
    when_busy: Option<DeploymentWhenBusy>,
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

/// The commit that a service is to run.
#[derive(Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct DeploymentVersion {
    /// The ID of an application, or of a job, chart or Terraform service that comes from Git.
    #[schemars(length(min = 1))]
    service_id: String,
    /// The commit's ID. That of one of the branch's last 100 commits can be abbreviated.
    #[schemars(transform = CheckedBy(is_commit))]
    commit: String,
}

fn is_commit(text: &str) -> Result<(), String> {
    let is_word = !text.trim().is_empty() && !text.trim().contains(char::is_whitespace);
    rule(is_word, "must be the ID of a commit")
}

impl DeploymentVersion {
    fn is_for(&self, service_id: &str) -> bool {
        self.service_id.trim().eq_ignore_ascii_case(service_id)
    }

    /// The same pin, with the commit that runs in its place.
    fn as_seen(&self, running: &Running) -> Self {
        let commit = running.get(&self.service_id.trim().to_lowercase());
        let other = commit.filter(|commit| !is_pinned_commit(commit, &self.commit));
        Self { commit: other.unwrap_or(&self.commit).to_owned(), ..self.clone() }
    }
}

choices! {
    /// What a deployment does about another run that is in its way.
    pub enum DeploymentWhenBusy {
        /// Waits until it has ended.
        Wait = "WAIT",
        /// Cancels it, and any that is queued. A deletion is still waited for.
        Cancel = "CANCEL",
    }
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
    /// The commit, image tag or chart version that each service runs, by the service's name.
    #[schemars(transform = AlwaysSet)]
    deployed_versions: Option<BTreeMap<String, String>>,
    /// The names of the services with changes that are saved but not live.
    #[schemars(transform = AlwaysSet)]
    outdated_services: Option<Vec<String>>,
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

    /// The desired state that matches `state`. It is `self` whenever that matches.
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
        let watch = watch.when_busy(match self.when_busy {
            Some(DeploymentWhenBusy::Cancel) => WhenBusy::Cancel,
            _ => WhenBusy::WaitAndAdvise,
        });
        Ok(watch.with_failure_hint(DELETES_COME_LATER).with_rollout_limit(limit))
    }

    async fn apply(&self, cx: &Context) -> Result<()> {
        let qovery = cx.platform::<Qovery>()?;
        lock(&qovery.deployed).insert(self.environment_id.clone());
        unshipped::before_deploy(cx, &self.environment_id);
        let watch = &self.watch(cx)?;
        let chooses = self.only_changed == Some(true) || !self.versions.is_empty();
        if !chooses || !self.should_run() {
            return self.desired_state.reach(cx, watch).await;
        }
        let untouched = release::run(cx, self, watch).await?;
        match self.desired_state {
            DeploymentDesiredState::Restarted => watch.restart_unchanged(cx, &untouched).await,
            _ => Ok(()),
        }
    }

    fn should_run(&self) -> bool {
        self.desired_state != DeploymentDesiredState::Stopped
    }

    /// Whether `onlyChanged` has something to ship.
    fn is_behind(&self, outputs: &Outputs) -> bool {
        let has_outdated = outputs.outdated_services.as_ref().is_some_and(|it| !it.is_empty());
        has_outdated && self.should_run() && self.only_changed == Some(true)
    }

    fn asks_the_same_as(&self, other: &Self) -> bool {
        let has_same_pins = self.versions.len() == other.versions.len()
            && self.versions.iter().all(|pin| other.versions.contains(pin));
        has_same_pins
            && (&self.desired_state, &self.triggers, &self.version)
                == (&other.desired_state, &other.triggers, &other.version)
    }

    fn warning(&self, outdated: &[String]) -> Option<String> {
        let remedy = match self.only_changed {
            Some(true) => "The next `pulumi up` deploys them.",
            _ => "To have the next `pulumi up` deploy them, set `onlyChanged: true`.",
        };
        (!outdated.is_empty()).then(|| format!("{} {remedy}", unshipped::sentence(outdated)))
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

async fn is_stopped_by_rule(cx: &Context, environment: &str, status: &Status) -> Result<bool> {
    Ok(status.state.is_stopped()
        && (status.is_automatic || rules::is_off_by_schedule(cx, environment).await?))
}

#[async_trait]
impl Resource for Deployment {
    type Outputs = Outputs;
    type Query = InProject;

    fn describe() -> Description {
        Description::new("qovery", "Deployment")
            .alias("qovery:index/deployment:Deployment")
            .imported_by(&["ENVIRONMENT_ID"])
            // The old Deployment goes first. Otherwise its `onDelete: STOP` would stop what the new
            // one started.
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
        if self.is_behind(&saved.outputs) {
            differences.force_update("onlyChanged");
        }
    }

    async fn unchanged(cx: &Context, saved: &Saved<Self>) {
        if saved.inputs.should_run() {
            let (environment, project) = (&saved.inputs.environment_id, &saved.outputs.project_id);
            unshipped::without_deploy(cx, environment, project).await;
        }
    }

    /// Only warnings, because the same run may yet change the services.
    async fn preview(&self, cx: &Context, _: Option<&Saved<Self>>) -> Result<()> {
        if !self.versions.is_empty()
            && let Ok(participants) = self.watch(cx)?.participants(cx).await
        {
            release::check_pins(cx, &self.versions, &participants)
                .iter()
                .for_each(|it| cx.warn(it));
        }
        Ok(())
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
        // The queue is read first, so that an action which leaves it meanwhile shows in the status.
        let is_queued = Watch::environment(cx, id)?.has_queued_action(cx).await?;
        let watch = Watch::environment(cx, id)?;
        let (status, participants) = tokio::try_join!(watch.status(cx), watch.participants(cx))?;
        let status = participants.view(status);
        let asked = &saved.inputs.desired_state;
        let mut desired_state = asked.seen_in(&status.state);
        if desired_state != *asked
            && !saved.is_import
            && (is_queued || !participants.has_work || is_stopped_by_rule(cx, id, &status).await?)
        {
            desired_state = asked.clone();
        }
        let recorded = saved.outputs.deployed_versions.as_ref();
        let running = Running::of(cx, id, &participants, &status, recorded).await?;
        let pins = saved.inputs.versions.iter();
        let versions = match saved.inputs.should_run() {
            true => pins.map(|pin| pin.as_seen(&running)).collect(),
            false => pins.cloned().collect(),
        };
        let readiness = match (participants.has_work, is_queued) {
            (false, _) => Readiness::Ready,
            (true, true) => Readiness::Working("the environment has a queued action".to_owned()),
            (true, false) => status.state.readiness(ENVIRONMENT.noun),
        };
        let inputs = Self {
            environment_id: id.to_owned(),
            desired_state,
            triggers: Vec::new(),
            version: None,
            versions,
            only_changed: None,
            when_busy: None,
            on_delete: None,
            rollout_timeout_seconds: None,
            deployment_id: None,
        };
        let outdated = unshipped::names(&participants, &status);
        let warning = saved.inputs.warning(&outdated);
        let outputs = Outputs {
            status: status.state.to_string(),
            deployed_versions: Some(running.by_name(&participants)),
            outdated_services: Some(outdated),
            project_id: text(&environment["project"]["id"]).to_owned(),
            home: Home::of(&environment),
        };
        let live = Live::new(inputs, outputs, readiness).with_warning(warning);
        Ok(Some(if saved.is_import { live.with_id(id) } else { live }))
    }

    async fn update(&self, cx: &Context, change: &Change<Self>) -> Result<()> {
        let is_as_before = change.earlier.iter().all(|old| old.asks_the_same_as(&change.program));
        let is_drift = change.live.desired_state != self.desired_state
            || self.versions.iter().any(|pin| !change.live.versions.contains(pin))
            || self.is_behind(&change.outputs);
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

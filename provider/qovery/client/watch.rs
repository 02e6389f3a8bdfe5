//! Starts an action on an environment or a cluster, and follows it to its end.

use std::sync::{Arc, Mutex};
use std::time::Duration;

use futures::future::join_all;
use tokio::time::Instant;

use super::{CLUSTER, ENVIRONMENT, Qovery, State, Status, results};
use crate::json::{items, text};
use crate::net::{Progress, Request, wait};
use crate::operation::{Error, Operation, Result, lock};
use crate::resource::Context;

const FIRST_PAUSE: Duration = Duration::from_millis(200);
const LONGEST_PAUSE: Duration = Duration::from_secs(10);
/// How long Qovery's own Terraform provider gives an action to show in the status.
const STATUS_LAG: Duration = Duration::from_secs(5);
const MOST_CULPRITS_NAMED: usize = 5;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Action {
    Deploy,
    /// For environments only.
    Redeploy,
    Stop,
}

impl Action {
    fn verb(self) -> &'static str {
        match self {
            Self::Deploy => "deploy",
            Self::Redeploy => "redeploy",
            Self::Stop => "stop",
        }
    }

    fn has_succeeded(self, state: &State) -> bool {
        if self == Self::Stop { state.is_stopped() } else { state.is_running() }
    }
}

/// One call's view of an environment or a cluster. All who watch the same one share their polls.
pub struct Watch {
    qovery: Arc<Qovery>,
    noun: &'static str,
    path: Vec<String>,
    status_call: &'static str,
    /// Only what was asked for after this is news to us.
    seen_until: Mutex<Instant>,
    way_out: &'static str,
}

impl Watch {
    pub fn environment(cx: &Context, id: &str) -> Result<Self> {
        Self::new(cx, ENVIRONMENT.noun, &["environment", id], "statuses")
    }

    pub fn cluster(cx: &Context, organization: &str, id: &str) -> Result<Self> {
        Self::new(cx, CLUSTER.noun, &["organization", organization, "cluster", id], "status")
    }

    fn new(
        cx: &Context,
        noun: &'static str,
        path: &[&str],
        status_call: &'static str,
    ) -> Result<Self> {
        let path = path.iter().map(|segment| (*segment).to_owned()).collect();
        let seen_until = Mutex::new(Instant::now());
        Ok(Self { qovery: cx.platform()?, noun, path, status_call, seen_until, way_out: "" })
    }

    /// Advice for when a service fails, and this action keeps `up` from reaching the cure.
    pub fn with_way_out(self, way_out: &'static str) -> Self {
        Self { way_out, ..self }
    }

    fn path<'a>(&'a self, call: &'a str) -> Vec<&'a str> {
        self.path.iter().map(String::as_str).chain([call]).collect()
    }

    /// A status that this watch has not seen yet.
    pub async fn status(&self, op: &Operation) -> Result<Status> {
        let since = *lock(&self.seen_until);
        let path = self.path(self.status_call);
        let reading = self.qovery.reads.get(&self.qovery, op, &path, since).await?;
        *lock(&self.seen_until) = reading.asked_at;
        Ok(Status::new(&reading.answer))
    }

    /// For after an unfinished run: gives its action time to show, unless it has been seen to fail.
    pub async fn catch_up(&self, op: &Operation) -> Result<()> {
        let state = self.status(op).await?.state;
        if state.is_settled() && !state.is_failed() {
            op.status("waiting to see if the last run has left an action under way");
            op.sleep(STATUS_LAG).await?;
        }
        Ok(())
    }

    /// Waits until no action is under way.
    pub async fn settled(&self, op: &Operation) -> Result<Status> {
        let goal = format!("the {} to finish what it is doing", self.noun);
        let judge = |status: Status| match status.state.is_settled() {
            true => Progress::Done(status),
            false => Progress::Waiting(status.to_string()),
        };
        wait(op, &goal, || self.status(op), judge).await
    }

    /// Whether an action has anything to act on. If not, Qovery accepts it and never starts.
    pub async fn has_work(&self, op: &Operation) -> Result<bool> {
        if self.noun != ENVIRONMENT.noun {
            return Ok(true);
        }
        let path = self.path("deploymentStage");
        let stages = self.qovery.reads.get(&self.qovery, op, &path, Instant::now()).await?.answer;
        let mut services = results(&stages).iter().flat_map(|stage| items(&stage["services"]));
        Ok(services.any(|service| service["is_skipped"] != true))
    }

    /// Once settled, runs the action that `choose` picks for that status, if any, to its end.
    pub async fn run(
        &self,
        op: &Operation,
        choose: impl Fn(&Status) -> Option<Action> + Send + Sync,
    ) -> Result<()> {
        let has_work = self.has_work(op).await?;
        let request = |status: &Status| {
            let action = choose(status)?;
            if !has_work {
                op.warn(format!(
                    "there is nothing to {}: the environment has no services, or skips them all. \
                     A `Deployment` waits for the services whose `revision` is in its `triggers`",
                    action.verb()
                ));
                return None;
            }
            // Running an action twice does no harm.
            Some((action, self.qovery.post(&self.path(action.verb())).repeatable(true)))
        };
        let Some((action, before)) = self.start(op, request).await? else { return Ok(()) };

        let mut has_begun = false;
        let judge = |status: Status| {
            has_begun |= status.has_moved_on_from(&before);
            match &status.state {
                _ if !has_begun => Progress::Waiting("not started yet".to_owned()),
                state if state.is_settled() && !state.is_new() => Progress::Done(status),
                _ => Progress::Waiting(status.to_string()),
            }
        };
        let goal = format!("the {} to {}", self.noun, action.verb());
        let outcome = wait(op, &goal, || self.status(op), judge).await?;
        if action.has_succeeded(&outcome.state) {
            return Ok(());
        }
        Err(self.failure(op, action, &outcome).await)
    }

    /// Once settled, sends what `request` gives for that status, and returns the status too.
    pub(super) async fn start<'a, T: Send>(
        &self,
        op: &Operation,
        request: impl Fn(&Status) -> Option<(T, Request<'a>)> + Send + Sync,
    ) -> Result<Option<(T, Status)>> {
        let _turn = self.qovery.turns.lock(op, self.path.join("/")).await?;
        let mut pause = FIRST_PAUSE;
        loop {
            *lock(&self.seen_until) = Instant::now();
            let before = self.settled(op).await?;
            let Some((chosen, request)) = request(&before) else { return Ok(None) };
            match request.send(op).await {
                Ok(_) => {
                    *lock(&self.seen_until) = Instant::now();
                    return Ok(Some((chosen, before)));
                }
                // Somebody else's action had begun, and the status did not show it yet.
                Err(busy) if busy.status() == Some(409) => {
                    let step = format!("waiting for the {}: {}", self.noun, busy.message());
                    op.status(&step);
                    op.sleep(pause).await.map_err(|interruption| interruption.during(step))?;
                    pause = (pause * 2).min(LONGEST_PAUSE);
                }
                Err(error) => return Err(error),
            }
        }
    }

    async fn failure(&self, op: &Operation, action: Action, outcome: &Status) -> Error {
        let culprits = outcome.services.iter();
        let culprits = culprits.filter(|each| each.status.state.is_failed() && each.in_last_run);
        let culprits: Vec<_> = culprits.take(MOST_CULPRITS_NAMED).collect();
        let mut lookups = Vec::new();
        for service in &culprits {
            lookups.push(self.qovery.get(&[service.kind, &service.id]).fetch(op));
        }
        let named = culprits.iter().zip(join_all(lookups).await).map(|(service, object)| {
            let name = object.as_ref().map_or(service.id.as_str(), |object| text(&object["name"]));
            format!("; the {} `{name}` is {}", service.kind, service.status.state)
        });
        let (noun, verb, state) = (self.noun, action.verb(), &outcome.state);
        let culprits: String = named.collect();
        let way_out = if culprits.is_empty() { "" } else { self.way_out };
        let hint = format!(
            "The deployment logs in the Qovery console give the cause. Once it is fixed, \
             `pulumi up` tries again. {way_out}"
        );
        Error::new(format!("the {noun} did not {verb}: it is {state}{culprits}"))
            .with_hint(hint.trim_end())
    }
}

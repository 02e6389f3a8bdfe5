//! Starts an action on an environment or a cluster, and follows it to its end.
//!
//! Qovery queues an environment's actions, so its status may be about somebody else's. The outcome
//! is therefore that of our own request, wherever Qovery gives that an ID.

use std::collections::HashMap;
use std::sync::Mutex;

use serde_json::{Value as Json, json};

use super::patience::{Patience, TIME_TO_BEGIN};
use super::watch::{Participants, Started, is_rolling_out};
use super::{CHECK_THE_ADDRESS, State, Status, Watch, holding, may_be_missing};
use crate::json::text;
use crate::net::{Progress, wait};
use crate::operation::{During, Error, Operation, Result, absent_if, lock};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Action {
    Deploy,
    /// For environments only. It applies what has changed, and restarts nothing else.
    Redeploy,
    Stop,
    /// For clusters only. It goes to the next Kubernetes version.
    Upgrade,
}

impl Action {
    fn verb(self) -> &'static str {
        match self {
            Self::Deploy => "deploy",
            Self::Redeploy => "redeploy",
            Self::Stop => "stop",
            Self::Upgrade => "upgrade",
        }
    }

    fn has_succeeded(self, state: &State) -> bool {
        if self == Self::Stop { state.is_stopped() } else { state.is_running() }
    }
}

/// One look at an action that is being followed.
struct Look {
    status: Status,
    /// The state of our own request, if it was asked for and Qovery knows it.
    own: Option<State>,
    /// The IDs of the services that have been rolling out for too long.
    overdue: Vec<String>,
}

impl Watch {
    /// Waits until nothing is under way, then runs the action that `choose` picks, if any, to its
    /// end. Returns the status from before the action.
    pub async fn run(
        &self,
        op: &Operation,
        choose: impl Fn(&Status) -> Option<Action> + Send + Sync,
    ) -> Result<Option<Status>> {
        let participants = self.participants(op).await?;
        let request = |status: &Status| {
            let action = choose(&participants.view(status.clone()))?;
            if !participants.has_work {
                op.warn(format!(
                    "there is nothing to {}: the environment has no services, or skips them all. \
                     A `Deployment` waits for the services whose `revision` is in its `triggers`",
                    action.verb()
                ));
                return None;
            }
            if action == Action::Upgrade {
                // An upgrade is never repeated, because sending it twice would go up two versions.
                let id = self.path(&[]).pop().unwrap_or_default();
                return Some((action, self.qovery.post(&["cluster", id, action.verb()])));
            }
            // Running any other action twice does no harm.
            Some((action, self.qovery.post(&self.path(&[action.verb()])).repeatable(true)))
        };
        let Some(started) = self.start(op, request).await? else { return Ok(None) };
        self.follow(op, started.chosen.verb(), &started, &participants).await?;
        Ok(Some(participants.view(started.before)))
    }

    /// Deploys the services that `lists` names, in the order of their stages.
    pub async fn deploy_services(
        &self,
        op: &Operation,
        lists: &Json,
        participants: &Participants,
    ) -> Result<()> {
        let path = self.path(&["service", "deploy"]);
        let request = |_: &Status| {
            Some((Action::Deploy, self.qovery.post(&path).json(lists).repeatable(true)))
        };
        let Some(started) = self.start(op, request).await? else { return Ok(()) };
        self.follow(op, "deploy", &started, participants).await
    }

    /// Restarts the applications and containers that a deploy has left alone, because they were
    /// up to date `before` it. Qovery cannot restart a chart or a job.
    pub async fn restart_unchanged(&self, op: &Operation, before: &Status) -> Result<()> {
        let ids = |kind| -> Vec<_> {
            let unchanged = before.services.iter().filter(|service| {
                let Status { state, is_out_of_date, .. } = &service.status;
                let has_pods = state.is_running() || state.as_str() == "RESTART_ERROR";
                service.kind == kind && has_pods && !is_out_of_date
            });
            unchanged.map(|service| service.id.as_str()).collect()
        };
        let (applications, containers) = (ids("application"), ids("container"));
        if applications.is_empty() && containers.is_empty() {
            return Ok(());
        }
        let body = json!({ "application_ids": applications, "container_ids": containers });
        let (participants, path) =
            (self.participants(op).await?, self.path(&["service", "restart-service"]));
        let request = |_: &Status| {
            Some((Action::Redeploy, self.qovery.post(&path).json(&body).repeatable(true)))
        };
        let Some(started) = self.start(op, request).await? else { return Ok(()) };
        self.follow(op, "restart", &started, &participants).await
    }

    async fn follow(
        &self,
        op: &Operation,
        verb: &str,
        Started { chosen, before, answer }: &Started<Action>,
        participants: &Participants,
    ) -> Result<()> {
        let (noun, request_id) = (self.noun, answer["deployment_request_id"].as_str());
        let (mut has_begun, mut idle) = (false, Patience::new(TIME_TO_BEGIN));
        let mut last_seen = None;
        let judge = |Look { status, own, overdue }| {
            let status = last_seen.insert(status);
            has_begun |= status.has_new_action_since(before);
            let is_lost = idle.runs_out(own.is_none() && !has_begun);
            let is_over = |state: &State| state.is_settled() && !state.is_new();
            let outcome = own
                .or_else(|| (has_begun && is_over(&status.state)).then(|| status.outcome.clone()));
            match outcome {
                Some(outcome) if is_over(&outcome) => Progress::Done((outcome, Vec::new())),
                Some(own) if is_under_way(&own) && !overdue.is_empty() => {
                    Progress::Done((own, overdue))
                }
                _ if is_lost => Progress::Failed(
                    Error::new(format!("Qovery accepted the request to {verb}, but never began"))
                        .with_hint(CHECK_THE_ADDRESS),
                ),
                _ if status.state.is_settled() => Progress::Waiting("not started yet".to_owned()),
                _ => Progress::Waiting(status.to_string()),
            }
        };
        let rollouts = Mutex::default();
        let look = || self.look(op, request_id, &rollouts);
        let waited = wait(op, &format!("the {noun} to {verb}"), look, judge).await;
        let (outcome, overdue) = match waited {
            Ok(end) => end,
            Err(error) => return Err(self.explain(op, error, last_seen).await),
        };
        let status = participants.view(last_seen.unwrap_or_else(|| before.clone()));
        if !overdue.is_empty() {
            return Err(self.give_up(op, &status, &overdue).await);
        }
        if chosen.has_succeeded(&outcome) {
            return Ok(());
        }
        Err(self.failure(op, verb, &outcome, &status).await)
    }

    /// Polls the shared status, and asks about our own request only when the status cannot tell.
    async fn look(
        &self,
        op: &Operation,
        request_id: Option<&str>,
        rollouts: &Mutex<HashMap<String, Patience>>,
    ) -> Result<Look> {
        let status = self.status(op).await?;
        let overdue = status.services.iter().filter(|service| {
            let mut rollouts = lock(rollouts);
            let patience = rollouts.entry(service.id.clone());
            let patience = patience.or_insert_with(|| Patience::new(self.rollout_limit));
            patience.runs_out(is_rolling_out(service))
        });
        let overdue: Vec<_> = overdue.map(|service| service.id.clone()).collect();
        let mut own = None;
        if let Some(id) = request_id.filter(|_| status.state.is_settled() || !overdue.is_empty()) {
            own = self.state_of_request(op, id).await?;
        }
        // The request may have begun and failed since the status was read, so that is read again.
        let has_failed = own.as_ref().is_some_and(State::is_failed);
        let status = if has_failed { self.status(op).await? } else { status };
        Ok(Look { status, own, overdue })
    }

    /// The state of a request. `None` if Qovery does not know it, as can happen once it is merged
    /// with another.
    async fn state_of_request(&self, op: &Operation, id: &str) -> Result<Option<State>> {
        let request = self.qovery.get(&["environment", "deploymentStatus"]);
        let answer = request.query("deploymentRequestId", id).fetch(op).await;
        let state = |answer: Json| Ok(State::new(text(&holding(answer, "status")?["status"])));
        absent_if(answer, may_be_missing)?.map(state).transpose()
    }

    /// Cancels our own deployment, which would hold up the next one for ever.
    async fn give_up(&self, op: &Operation, status: &Status, overdue: &[String]) -> Error {
        let stuck: Vec<_> = status.services.iter().filter(|it| overdue.contains(&it.id)).collect();
        let limit = humantime::format_duration(self.rollout_limit);
        let problem = format!("after {limit} {}", self.named(op, &stuck).await);
        let evidence = self.evidence(op, status, &stuck).await;
        let cancelled = self.qovery.post(&self.path(&["cancelDeployment"])).send(op).await;
        match cancelled.during(format_args!("{problem}; cancelling the deployment")) {
            Err(error) => error,
            Ok(_) => Error::new(format!("{problem}, so the deployment was cancelled{evidence}")).with_hint(
                "It has not become healthy. If it only needs longer, set `rolloutTimeoutSeconds`.",
            ),
        }
    }

    async fn failure(&self, op: &Operation, verb: &str, outcome: &State, status: &Status) -> Error {
        let culprits = status.services.iter();
        let culprits = culprits.filter(|each| each.status.state.is_failed() && each.in_last_run);
        let culprits: Vec<_> = culprits.collect();
        let evidence = match outcome.is_failed() {
            true => self.evidence(op, status, &culprits).await,
            false => String::new(),
        };
        let culprits = self.named(op, &culprits).await;
        let (separator, failure_hint) =
            if culprits.is_empty() { ("", "") } else { ("; ", self.failure_hint) };
        let hint = format!("Once the cause is fixed, `pulumi up` tries again. {failure_hint}");
        Error::new(format!(
            "the {} did not {verb}: it is {outcome}{separator}{culprits}{evidence}",
            self.noun
        ))
        .with_hint(hint.trim_end())
    }
}

/// Whether a request has left the queue, so that what is running is its doing.
fn is_under_way(request: &State) -> bool {
    request.is_busy() && !request.as_str().ends_with("QUEUED")
}

//! Takes a run from wherever it is to where the program wants it.
//!
//! Every step starts from the run's live state, so an interrupted `up` is simply run again.

use std::collections::HashSet;

use http::Method;
use serde_json::{Value as Json, json};

use super::FleetDesiredState as Desired;
use super::decisions::{Decisions, Gate};
use super::outcome::{failure, shortfall};
use super::status::{FleetUpdateState as State, RunStatus};
use super::warnings;
use crate::azure::arm::{Arm, ArmId, Collection, etag};
use crate::azure::fields;
use crate::net::{Progress, wait, write_once};
use crate::operation::{During, Error, ErrorKind, Operation, Result};

#[derive(Clone, Copy)]
pub struct Run<'a> {
    pub op: &'a Operation,
    pub arm: &'a Arm,
    pub id: &'a ArmId,
}

/// A run's status, and the version of the run that it was read from.
struct Seen {
    status: RunStatus,
    version: String,
}

impl Run<'_> {
    /// Returns the status from before any start, which already lists every member.
    pub async fn steer(
        self,
        desired: Option<&Desired>,
        decisions: &Decisions<'_>,
    ) -> Result<RunStatus> {
        let mut seen = self.look().await?;
        warnings::warn_of_mismatches(self.op, &seen.status, decisions);
        let wants_progress = desired.is_some_and(Desired::wants_progress);
        if desired == Some(&Desired::Stopped) {
            self.stop(seen.status).await?;
            seen = self.look().await?;
        }
        // Azure takes no request for a run that is stopping.
        let has_skips = !decisions.targets_to_skip(&seen.status)?.is_empty();
        if seen.status.state == State::Stopping && (wants_progress || has_skips) {
            seen = self.halted().await?;
        }
        if has_skips {
            seen = self.skip(seen, decisions).await.during("skipping")?;
        }
        let is_idle =
            matches!(seen.status.state, State::NotStarted | State::Stopped | State::Failed);
        if wants_progress && is_idle {
            let has_moved = |now: &Seen| now.version != seen.version;
            self.act("start", None, has_moved).await.during("starting the run")?;
            self.follow(desired, decisions, Some(&seen.version)).await?;
        } else if wants_progress || !decisions.gates_to_approve(&seen.status).is_empty() {
            self.follow(desired, decisions, None).await?;
        }
        Ok(seen.status)
    }

    /// Stops the run if it is under way, and waits for the upgrades in flight.
    pub async fn stop(self, status: RunStatus) -> Result<()> {
        let goes_on = |status: &RunStatus| matches!(status.state, State::Running | State::Pending);
        if goes_on(&status) {
            self.act("stop", None, |now| !goes_on(&now.status)).await.during("stopping the run")?;
        }
        if status.state.is_under_way() {
            self.halted().await?;
        }
        Ok(())
    }

    async fn look(self) -> Result<Seen> {
        let raw = self.arm.get_existing(self.op, self.id).await?;
        Ok(Seen { status: fields::outputs(&raw)?, version: etag(&raw).to_owned() })
    }

    async fn halted(self) -> Result<Seen> {
        let judge = |seen: Seen| match seen.status.state.is_under_way() {
            true => Progress::Waiting(seen.status.progress()),
            false => Progress::Done(seen),
        };
        wait(self.op, "the run to stop", || self.look(), judge).await
    }

    async fn skip(self, seen: Seen, decisions: &Decisions<'_>) -> Result<Seen> {
        let targets = decisions.targets_to_skip(&seen.status)?;
        if targets.is_empty() {
            return Ok(seen);
        }
        let none_left =
            |now: &Seen| decisions.targets_to_skip(&now.status).is_ok_and(|t| t.is_empty());
        self.act("skip", Some(json!({ "targets": targets })), none_left).await?;
        self.look().await
    }

    /// Posts an action. If the answer is lost or is a refusal, `is_done` tells from the run's state
    /// whether the action is still needed. Azure documents no error codes for this.
    async fn act(
        self,
        action: &str,
        body: Option<Json>,
        is_done: impl Fn(&Seen) -> bool,
    ) -> Result<()> {
        let send = || async {
            let request = self.arm.action(self.id, action);
            let request = match &body {
                Some(body) => request.json(body),
                None => request,
            };
            request.send(self.op).await.map(Some)
        };
        let is_done = &is_done;
        let find = |op: Operation| async move {
            Ok(is_done(&Run { op: &op, ..self }.look().await?).then_some(None))
        };
        match write_once(self.op, send, find).await {
            Ok(Some(reply)) => {
                self.arm.follow(self.op, &format!("Azure to {action} the run"), &reply).await
            }
            Ok(None) => Ok(()),
            Err(error) if is_refusal(&error) && is_done(&self.look().await?) => Ok(()),
            Err(error) => Err(error),
        }
    }

    /// Watches the run and approves the listed gates. Just after a start, Azure still shows the
    /// run as it was, at version `before_start`, so an old failure is not taken for a new one.
    async fn follow(
        self,
        desired: Option<&Desired>,
        decisions: &Decisions<'_>,
        before_start: Option<&str>,
    ) -> Result<()> {
        let observe = || async {
            let seen = self.look().await?;
            for gate in decisions.gates_to_approve(&seen.status) {
                self.approve(&gate).await.during(format!("approving {gate}"))?;
            }
            Ok(seen)
        };
        let mut announced = HashSet::new();
        let judge = |Seen { status, version }| {
            let mut progress = status.progress();
            for gate in decisions.unapproved_gates(&status) {
                // A narrow terminal cuts off the end of the row.
                progress = format!("held by {gate}; {progress}");
                let advice = format!(
                    "The run is held by {gate}. Approve it in Azure, or add this to \
                     `approvedGates` and run `pulumi up` again: {}",
                    decisions.approval_entry(&gate)
                );
                if announced.insert(advice.clone()) {
                    self.op.warn(advice);
                }
            }
            let is_stale = before_start == Some(&version) && !status.state.is_under_way();
            match &status.state {
                _ if is_stale => Progress::Waiting("starting".to_owned()),
                _ if !decisions.gates_to_approve(&status).is_empty() => Progress::Waiting(progress),
                state if state.is_done() && desired == Some(&Desired::Completed) => {
                    shortfall(&status, decisions).map_or(Progress::Done(()), Progress::Failed)
                }
                state if desired.is_none_or(|desired| desired.is_met_by(state)) => {
                    Progress::Done(())
                }
                State::Failed => Progress::Failed(failure(&status, decisions)),
                State::Stopped => Progress::Failed(
                    Error::new(format!("someone stopped the run at {progress}")).with_hint(
                        "`pulumi up` resumes it, unless you set `desiredState: Stopped`.",
                    ),
                ),
                _ => Progress::Waiting(progress),
            }
        };
        wait(self.op, "the update run", observe, judge).await.map_err(|error| match error.kind() {
            ErrorKind::TimedOut | ErrorKind::Cancelled => error.with_hint(
                "The run goes on in Azure, and the next `pulumi up` rejoins it. To wait longer, \
                 set `timeouts`.",
            ),
            _ => error,
        })
    }

    async fn approve(self, gate: &Gate<'_>) -> Result<()> {
        // A gate has no ID until Azure has made it.
        let id = gate.status.gate_id.as_deref();
        let Some(id) = id.and_then(|id| ArmId::parse(id, Some(Collection::Gates))) else {
            return Ok(());
        };
        let is_open = || async {
            let gate = self.arm.get(self.op, &id).await?;
            Ok::<_, Error>(gate.is_some_and(|gate| gate["properties"]["state"] == "Pending"))
        };
        // The run's status lags behind its gates.
        if !is_open().await? {
            return Ok(());
        }
        let approval = json!({ "properties": { "state": "Completed" } });
        match self.arm.request(Method::PATCH, &id.segments()).json(&approval).send(self.op).await {
            Ok(reply) => self.arm.follow(self.op, "the approval", &reply).await,
            Err(error) if is_refusal(&error) && !is_open().await? => Ok(()),
            Err(error) => Err(error),
        }
    }
}

fn is_refusal(error: &Error) -> bool {
    matches!(error.status(), Some(400 | 409))
}

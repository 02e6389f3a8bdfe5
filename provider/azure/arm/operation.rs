//! Follows a long-running operation in any of Resource Manager's three forms.

use std::sync::Mutex;
use std::sync::atomic::{AtomicU32, Ordering};
use std::time::Duration;

use serde_json::Value as Json;
use tokio::time::Instant;

use super::{Arm, ArmId, describe};
use crate::net::{Progress, Reply, retry_after, wait};
use crate::operation::{Error, Operation, Result, lock};
use crate::resource::{Readiness, not_understood};

const LONGEST_PAUSE: Duration = Duration::from_secs(60);

/// Where an operation, or the provisioning of an object, stands.
#[derive(Debug, PartialEq, Eq)]
pub enum Phase<'a> {
    Succeeded,
    Failed(&'a str),
    Busy(&'a str),
}

impl<'a> Phase<'a> {
    fn named(name: &'a str) -> Self {
        match name.to_lowercase().as_str() {
            "succeeded" => Self::Succeeded,
            "failed" | "canceled" | "cancelled" => Self::Failed(name),
            _ => Self::Busy(name),
        }
    }

    pub fn of(object: &'a Json) -> Self {
        object["properties"]["provisioningState"].as_str().map_or(Self::Succeeded, Self::named)
    }
}

/// A PUT repairs an object whose last operation failed.
pub fn readiness(object: &Json) -> Readiness {
    match Phase::of(object) {
        Phase::Succeeded => Readiness::Ready,
        Phase::Busy(state) => {
            if !["Creating", "Updating", "Deleting", "Joining", "Leaving"].contains(&state) {
                not_understood("properties.provisioningState");
            }
            Readiness::Working(format!("it is {state}"))
        }
        Phase::Failed(state) => {
            Readiness::Failed(provisioning_failure(state, object).message().to_owned())
        }
    }
}

impl Arm {
    /// Waits for the operation that `reply` points to, if any. An operation that we may not read is
    /// no error, because the object itself is read afterwards.
    pub async fn follow(&self, op: &Operation, goal: &str, reply: &Reply) -> Result<()> {
        let (link, judge): (_, fn(&Reply) -> Progress<()>) =
            match (reply.header("azure-asyncoperation"), reply.header("location")) {
                (Some(link), _) => (link, judge_status),
                (None, Some(link)) if reply.status == 202 => (link, judge_result),
                _ => return Ok(()),
            };
        let (pause, polls) = (Mutex::new(pause_after(reply)), AtomicU32::new(0));
        let observe = || async {
            let asked_for = *lock(&pause);
            op.sleep(asked_for.max(self.pace.book(polls.fetch_add(1, Ordering::Relaxed)))).await?;
            match self.api.follow(link).send(op).await {
                Ok(reply) => {
                    *lock(&pause) = pause_after(&reply);
                    Ok(Some(reply))
                }
                Err(error) if matches!(error.status(), Some(403 | 404)) => Ok(None),
                Err(error) => Err(error),
            }
        };
        wait(op, goal, observe, |seen| seen.as_ref().map_or(Progress::Done(()), judge)).await
    }

    /// The object, once no operation is under way on it.
    pub(super) async fn at_rest(&self, op: &Operation, id: &ArmId) -> Result<Json> {
        self.at_rest_or_gone(op, id).await?.ok_or_else(|| Error::vanished(id))
    }

    pub async fn at_rest_or_gone(&self, op: &Operation, id: &ArmId) -> Result<Option<Json>> {
        let judge = |seen: Option<Json>| match seen.as_ref().map(Phase::of) {
            Some(Phase::Busy(state)) => Progress::Waiting(state.to_owned()),
            _ => Progress::Done(seen),
        };
        wait(op, &ready(id), || self.get(op, id), judge).await
    }

    /// Waits until a PUT or PATCH has finished. `reply` is `None` if the answer was lost.
    pub(super) async fn provisioned(
        &self,
        op: &Operation,
        id: &ArmId,
        reply: Option<Reply>,
    ) -> Result<()> {
        if let Some(reply) = reply {
            self.follow(op, &ready(id), &reply).await?;
            if reply.json.is_object()
                && reply.status != 202
                && Phase::of(&reply.json) == Phase::Succeeded
            {
                return Ok(());
            }
        }
        let object = self.at_rest(op, id).await?;
        match Phase::of(&object) {
            Phase::Failed(state) => Err(provisioning_failure(state, &object)),
            _ => Ok(()),
        }
    }

    /// Waits until a DELETE has finished.
    pub(super) async fn deleted(&self, op: &Operation, id: &ArmId, reply: &Reply) -> Result<()> {
        let goal = format!("{} to be deleted", id.name());
        self.follow(op, &goal, reply).await?;
        // This first read is outside the wait, which would retry an answer that is not from Azure.
        if self.get(op, id).await?.is_none() {
            return Ok(());
        }
        let accepted = Instant::now();
        let judge =
            |seen: Option<Json>| match seen.as_ref().map(|object| (Phase::of(object), object)) {
                None => Progress::Done(()),
                Some((Phase::Failed(state), object)) => {
                    Progress::Failed(provisioning_failure(state, object))
                }
                Some((Phase::Busy(state), _)) => Progress::Waiting(state.to_owned()),
                Some((Phase::Succeeded, _)) => Progress::not_being_deleted(accepted, "there"),
            };
        wait(op, &goal, || self.get(op, id), judge).await
    }
}

fn ready(id: &ArmId) -> String {
    format!("{} to be ready", id.name())
}

/// An `Azure-AsyncOperation` URL answers 200 even for a failure.
fn judge_status(reply: &Reply) -> Progress<()> {
    match Phase::named(reply.json["status"].as_str().unwrap_or("no status yet")) {
        Phase::Succeeded => Progress::Done(()),
        Phase::Failed(state) => Progress::Failed(failure(state, &reply.json["error"])),
        Phase::Busy(state) => Progress::Waiting(state.to_owned()),
    }
}

/// A `Location` URL tells by its HTTP status alone.
fn judge_result(reply: &Reply) -> Progress<()> {
    if reply.status == 202 {
        Progress::Waiting("InProgress".to_owned())
    } else {
        Progress::Done(())
    }
}

fn provisioning_failure(state: &str, object: &Json) -> Error {
    failure(state, &object["properties"]["status"]["lastOperationError"])
}

fn failure(state: &str, cause: &Json) -> Error {
    let cause = describe(cause).unwrap_or_else(|| "no cause was given".to_owned());
    Error::new(format!("Azure's operation ended as {state}: {cause}"))
        .with_hint("Once the cause is fixed, run the same command again.")
}

fn pause_after(reply: &Reply) -> Duration {
    retry_after(&reply.headers).unwrap_or_default().min(LONGEST_PAUSE)
}

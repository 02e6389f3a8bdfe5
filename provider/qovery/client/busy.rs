//! Waits for the run that is in the way of ours, or cancels it.

use std::collections::HashSet;
use std::sync::Mutex;

use super::{Status, Watch, results};
use crate::json::{at, text};
use crate::net::{Progress, Request, wait};
use crate::operation::{During, Operation, Result, absent_if, lock};

pub(super) const COULD_CANCEL: &str =
    "To cancel such a run instead of waiting, set `whenBusy: CANCEL` on the `Deployment`.";

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum WhenBusy {
    /// For a resource that has no such setting.
    Wait,
    WaitAndAdvise,
    Cancel,
}

impl Watch {
    /// Returns when no action is under way.
    pub async fn settled(&self, op: &Operation) -> Result<Status> {
        if self.when_busy == WhenBusy::Cancel {
            self.cancel_queued(op).await?;
        }
        let (goal, handled) =
            (format!("the {} to finish what it is doing", self.noun), Mutex::default());
        let look = || async {
            let status = self.status(op).await?;
            if !status.state.is_settled() {
                self.handle_run(op, &status, &handled).await?;
            }
            Ok(status)
        };
        let mut last_seen = None;
        let judge = |status: Status| match status.state.is_settled() {
            true => Progress::Done(status),
            false => Progress::Waiting(last_seen.insert(status).to_string()),
        };
        match wait(op, &goal, look, judge).await {
            Ok(status) => Ok(status),
            Err(error) => Err(self.explain(op, error, last_seen).await),
        }
    }

    /// Acts once for each run. A deletion is never cancelled, as that would leave it half done.
    async fn handle_run(
        &self,
        op: &Operation,
        status: &Status,
        handled: &Mutex<HashSet<String>>,
    ) -> Result<()> {
        let is_ending = status.state.is_about_deleting() || status.state.as_str() == "CANCELING";
        if self.when_busy == WhenBusy::Wait || is_ending || lock(handled).contains(&status.run) {
            return Ok(());
        }
        if self.when_busy == WhenBusy::WaitAndAdvise {
            op.inform(format!("Another run is under way in the environment. {COULD_CANCEL}"));
            // Listing the services lets the progress line name them.
            self.participants(op).await?;
        } else if cancel(op, self.qovery.post(&self.path(&["cancelDeployment"]))).await? {
            op.warn("The run that was under way has been cancelled, as `whenBusy` asks.");
        } else {
            return Ok(());
        }
        lock(handled).insert(status.run.clone());
        Ok(())
    }

    /// Cancels the queued requests, which would begin as soon as the run before them is cancelled.
    async fn cancel_queued(&self, op: &Operation) -> Result<()> {
        let queue = self.qovery.get(&self.path(&["deploymentQueue"])).fetch(op).await?;
        for queued in results(&queue)? {
            let id = text(at(queued, "identifier.deployment_request_id"));
            let request = self.qovery.post(&["deploymentQueue", id, "cancelDeployment"]);
            if !text(&queued["trigger_action"]).contains("DELETE") && cancel(op, request).await? {
                op.warn("A queued run has been cancelled, as `whenBusy` asks.");
            }
        }
        Ok(())
    }
}

/// Whether there was still something to cancel.
async fn cancel(op: &Operation, request: Request<'_>) -> Result<bool> {
    let sent = request.json(&serde_json::json!({})).repeatable(true).send(op).await;
    let sent = absent_if(sent, |it| it.is_absence() || matches!(it.status(), Some(400 | 409)));
    Ok(sent.during("cancelling the run that is in the way")?.is_some())
}

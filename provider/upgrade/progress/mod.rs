//! Judges how far a rollout has come: by one look for a read, and over time for a wait.

mod activity;
mod standing;

use std::time::Duration;

use serde_json::Value as Json;
use tokio::time::Instant;

pub use self::activity::{Activity, warnings_since_write};
use self::standing::{Stall, Standing};
use super::digest::expected_hash;
use super::snapshot::{Site, Snapshot};
use crate::net::Progress;
use crate::operation::{Error, Result};
use crate::resource::Readiness;

/// A running controller reacts within this time, even if it has just been restarted.
pub const SILENCE: Duration = Duration::from_secs(60);
/// Where a status cannot be proved to be new, it is believed once it has stood for this long.
const SETTLING: Duration = Duration::from_secs(10);
/// Polls come more often than this, so a longer gap was an outage.
const LONGEST_GAP: Duration = Duration::from_secs(15);
pub const INSTALL_HINT: &str = "Install system-upgrade-controller or see why it is not running, then \
    run `pulumi up` again. It watches only its own namespace, usually `system-upgrade`.";

pub async fn readiness(site: Site<'_>, plan: &Json) -> Result<Readiness> {
    let seen = match site.look_at(plan.clone()).await {
        Err(error) if error.status() == Some(403) => return by_status(site, plan).await,
        // A Plan can hold a selector that the API server refuses, and a read must still show that
        // Plan.
        Err(error) if error.status() == Some(400) => {
            return Ok(Readiness::Failed(format!(
                "its nodes cannot be listed: {}",
                error.message()
            )));
        }
        seen => seen?,
    };
    Ok(match Standing::of(&seen) {
        Standing::Done => Readiness::Ready,
        Standing::Working(seen) => Readiness::Working(seen),
        Standing::Stalled(stall) if stall.needs_repair => Readiness::Failed(stall.cause),
        Standing::Stalled(stall) => Readiness::Working(stall.meanwhile.unwrap_or(stall.cause)),
        Standing::Failed(error) => Readiness::Failed(error.message().to_owned()),
    })
}

/// All that can be told without the right to list Nodes and Jobs.
async fn by_status(site: Site<'_>, plan: &Json) -> Result<Readiness> {
    let expected = expected_hash(site.op, site.client, plan).await?;
    let seen = Snapshot { plan: plan.clone(), expected, ..Snapshot::default() };
    let is_complete = super::job::condition(seen.status(), "Complete")["status"] != "False";
    Ok(match seen.is_current() && is_complete && seen.applying().next().is_none() {
        true => Readiness::Ready,
        false => Readiness::Working("its status does not say that it is complete".to_owned()),
    })
}

pub struct Judge {
    /// The status's hash from before our write.
    hash_before: Json,
    is_rewritten: bool,
    /// Since when the same status and the same kind of stall have been seen without a break.
    unchanged: (Instant, (Json, Option<Duration>)),
    last_look: Instant,
}

impl Judge {
    /// `is_rewritten` says that the hash in the status of `plan` may be out of date.
    pub fn new(plan: &Json, is_rewritten: bool) -> Self {
        let (status, now) = (plan["status"].clone(), Instant::now());
        let hash_before = status["latestHash"].clone();
        Self { hash_before, is_rewritten, unchanged: (now, (status, None)), last_look: now }
    }

    pub fn verdict(&mut self, seen: &Snapshot) -> Progress<()> {
        let is_doubtful = self.is_rewritten
            && !seen.is_provable()
            && seen.status()["latestHash"] == self.hash_before;
        let refusal = warnings_since_write(seen).find(|event| event["reason"] == "ValidateFailed");
        let standing = match (Standing::of(seen), refusal) {
            // The controller keeps the old status when a Secret that we may not read is missing.
            (Standing::Done, Some(event)) if is_doubtful => {
                Standing::Stalled(Stall::refused_by_controller(event))
            }
            (standing, _) => standing,
        };
        let stood_for = self.time(seen.status(), &standing);

        match standing {
            Standing::Done if is_doubtful && stood_for < SETTLING => {
                Progress::Waiting("giving the controller time to see the change".to_owned())
            }
            Standing::Done => Progress::Done(()),
            Standing::Working(seen) => Progress::Waiting(seen),
            Standing::Failed(error) => Progress::Failed(error),
            Standing::Stalled(Stall { cause, hint, patience, meanwhile, .. }) => {
                if stood_for > patience {
                    return Progress::Failed(Error::new(cause).with_hint(hint));
                }
                // A suspected cause is shown only once the wait has lasted longer than a healthy
                // one would.
                let healthy = patience.saturating_sub(SILENCE - SETTLING);
                Progress::Waiting(meanwhile.filter(|_| stood_for < healthy).unwrap_or(cause))
            }
        }
    }

    /// For how long things have stood as they do now.
    fn time(&mut self, status: &Json, standing: &Standing) -> Duration {
        let patience = match standing {
            Standing::Stalled(stall) => Some(stall.patience),
            _ => None,
        };
        let state = (status.clone(), patience);
        if self.unchanged.1 != state || self.last_look.elapsed() > LONGEST_GAP {
            self.unchanged = (Instant::now(), state);
        }
        self.last_look = Instant::now();
        self.unchanged.0.elapsed()
    }
}

#[cfg(test)]
mod tests;

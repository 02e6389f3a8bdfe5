//! Follows the controller's work on a Plan to its end.

use std::collections::BTreeSet;
use std::sync::Mutex;

use serde_json::Value as Json;
use tokio::time::Instant;

use super::job::{Job, name_of};
use super::progress::{Judge, SILENCE};
use super::snapshot::{Site, Snapshot};
use crate::net::wait;
use crate::operation::{ErrorKind, Result, lock};

pub struct Rollout<'a> {
    pub site: Site<'a>,
    /// As our write left it, so still with the status from before.
    pub plan: &'a Json,
    /// The Plan's Jobs from before that write.
    pub earlier_jobs: &'a [Json],
    /// Whether that write may have changed the hash.
    pub is_rewritten: bool,
    /// Whether the run before this one failed or was interrupted.
    pub is_resumed: bool,
}

/// An API server that has just restarted refuses everybody until it has loaded its access rules.
#[derive(Default)]
struct Access {
    was_granted: bool,
    refused_since: Option<Instant>,
}

impl Access {
    /// Lets a refusal pass for a while, if the same look has been allowed before.
    fn excuse<T>(&mut self, look: Result<T>) -> Result<T> {
        match look {
            Ok(seen) => {
                *self = Self { was_granted: true, refused_since: None };
                Ok(seen)
            }
            Err(error) if self.was_granted && matches!(error.status(), Some(401 | 403)) => {
                let is_brief =
                    self.refused_since.get_or_insert_with(Instant::now).elapsed() < SILENCE;
                Err(if is_brief { error.with_kind(ErrorKind::Passing) } else { error })
            }
            Err(error) => Err(error),
        }
    }
}

impl Rollout<'_> {
    /// Returns when every selected node is upgraded, and no Job of the Plan is left running.
    pub async fn follow(&self) -> Result<()> {
        let site = self.site;
        let mut judge = Judge::new(self.plan, self.is_rewritten || self.is_resumed);
        let access = Mutex::new(Access::default());
        let observe = || async {
            let look = async { site.look_at(site.refetch(self.plan).await?).await }.await;
            lock(&access).excuse(look)
        };
        let (mut last, mut worked_on) = (Snapshot::default(), BTreeSet::new());
        let outcome = wait(site.op, "the upgrade", observe, |seen| {
            let new_jobs = seen.current_jobs().filter(|job| !self.had_finished(*job));
            worked_on.extend(new_jobs.map(|job| job.node().to_owned()));
            let verdict = judge.verdict(&seen);
            last = seen;
            verdict
        });
        outcome.await.map_err(|error| match error.status() {
            Some(403) => error.with_hint("Allow listing Nodes and Jobs, or set `wait: false`."),
            _ => error,
        })?;
        self.report(&last, worked_on);
        Ok(())
    }

    fn had_finished(&self, job: Job<'_>) -> bool {
        self.earlier_jobs.iter().map(Job).any(|it| it.uid() == job.uid() && it.is_finished())
    }

    /// An upgrade can take its node out of the selector, so the nodes `worked_on` count too.
    fn report(&self, last: &Snapshot, mut worked_on: BTreeSet<String>) {
        let op = self.site.op;
        worked_on.retain(|name| last.nodes.iter().all(|node| name_of(node) != name));
        match last.nodes.len() + worked_on.len() {
            0 => op.warn("the Plan selects no node, so nothing was upgraded"),
            count => op.status(format!("{count}/{count} nodes")),
        }
        for name in worked_on {
            if !last.current_jobs().any(|job| job.node() == name && job.is_complete()) {
                op.warn(format!(
                    "{name} left the selector, and the controller then removed its Job without \
                     recording an outcome. If the node is well but cordoned, run `kubectl uncordon {name}`"
                ));
            }
        }
        // The controller uncordons a node only while the Plan has `cordon` or `drain`.
        let cordoned = last.nodes.iter().filter(|node| node["spec"]["unschedulable"] == true);
        for name in cordoned.map(name_of).filter(|_| self.is_resumed) {
            op.warn(format!(
                "{name} is cordoned. If the unfinished upgrade did that, run `kubectl uncordon {name}`"
            ));
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::operation::Error;

    #[tokio::test(start_paused = true)]
    async fn a_refusal_passes_only_after_a_good_look_and_not_for_long() {
        let passes = |access: &mut Access| {
            let refusal = Error::new("forbidden").with_answer(403, Json::Null);
            access.excuse::<()>(Err(refusal)).unwrap_err().may_pass()
        };
        let mut access = Access::default();
        assert!(!passes(&mut access));
        access.excuse(Ok(())).unwrap();
        tokio::time::sleep(SILENCE * 2).await;
        assert!(passes(&mut access), "the outage before it does not count");
        tokio::time::sleep(SILENCE).await;
        assert!(!passes(&mut access));
    }
}

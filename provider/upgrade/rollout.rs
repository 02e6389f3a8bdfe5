//! Follows the controller's work on a Plan, and makes it try failed nodes again.

use std::sync::Mutex;

use serde_json::{Value as Json, json};
use tokio::time::Instant;

use super::digest::expected_hash;
use super::model::{PlanLabelSelector, SelectorOperator};
use super::progress::{Judge, SILENCE, Snapshot, awaits_channel, failure_of, progress_label};
use crate::json::text;
use crate::kubernetes::{Address, Client, Kind, uid};
use crate::net::wait;
use crate::operation::{During, Error, ErrorKind, Operation, Result, lock};
use crate::resource::Case;

/// The controller looks at a failed node again only when its Plan is written.
pub const RETRY_ANNOTATION: &str = "pulumi-flotilla/retried-at";

pub struct Rollout<'a> {
    pub op: &'a Operation,
    pub client: &'a Client,
    pub address: &'a Address,
    /// As our write left it, so still with the status from before.
    pub plan: &'a Json,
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

fn jobs() -> Kind {
    Kind::namespaced("batch/v1", "Job", "jobs")
}

impl Rollout<'_> {
    /// Returns when every selected node is upgraded. `is_rewritten` says that the hash may be old.
    pub async fn follow(&self, is_rewritten: bool) -> Result<()> {
        let mut judge = Judge::new(self.plan, is_rewritten || self.is_resumed);
        let mut nodes = Vec::new();
        let access = Mutex::new(Access::default());
        let observe = || async {
            let look = self.observe().await;
            lock(&access).excuse(look)
        };
        let outcome = wait(self.op, "the upgrade", observe, |seen| {
            let verdict = judge.verdict(&seen);
            nodes = seen.nodes;
            verdict
        });
        let upgraded = outcome.await.map_err(|error| match error.status() {
            Some(403) => error.with_hint("Allow listing Nodes and Jobs, or set `wait: false`."),
            _ => error,
        })?;
        match upgraded {
            0 => self.op.warn("the Plan selects no node, so nothing was upgraded"),
            count => self.op.status(format!("{count}/{count} nodes")),
        }
        // After a rollback, the node that failed has the right hash, so no Job uncordons it.
        for node in nodes.iter().filter(|it| self.is_resumed && it["spec"]["unschedulable"] == true)
        {
            let name = text(&node["metadata"]["name"]);
            self.op.warn(format!(
                "{name} is cordoned. If the unfinished upgrade did that, run `kubectl uncordon {name}`"
            ));
        }
        Ok(())
    }

    /// In a resumed run the failed Job may have expired, with its node still held up.
    pub async fn retry_failed_nodes(&self) -> Result<()> {
        let Self { op, client, address, plan, is_resumed } = *self;
        let expected = expected_hash(op, client, plan).await?;
        let hash = expected.as_deref().unwrap_or(text(&plan["status"]["latestHash"]));
        let mut failed = match self.jobs(hash).await {
            // With `wait: false`, the right to write Plans is all that is needed.
            Err(error) if error.status() == Some(403) => Vec::new(),
            jobs => jobs?,
        };
        failed.retain(|job| failure_of(job).is_some());
        for job in &failed {
            let [namespace, name] = ["namespace", "name"].map(|key| text(&job["metadata"][key]));
            let deleted = client.delete(op, &jobs().at(namespace, name), uid(job)).await;
            deleted.during(format!("removing the failed Job {name}"))?;
        }
        if is_resumed || !failed.is_empty() {
            let annotations = json!({ RETRY_ANNOTATION: jiff::Timestamp::now().to_string() });
            let patch = json!({ "metadata": { "uid": uid(plan), "annotations": annotations } });
            client.merge_patch(op, address, &patch).await?;
        }
        Ok(())
    }

    async fn observe(&self) -> Result<Snapshot> {
        let Self { op, client, address, .. } = *self;
        let plan = client.get(op, address).await?.filter(|plan| uid(plan) == uid(self.plan));
        let plan = plan.ok_or_else(|| Error::vanished(address))?;
        let (expected_hash, jobs, nodes, events) = tokio::try_join!(
            expected_hash(op, client, &plan),
            self.jobs(text(&plan["status"]["latestHash"])),
            self.nodes(&plan),
            self.events_if_unresolved(&plan),
        )?;
        Ok(Snapshot { plan, expected_hash, jobs, nodes, events })
    }

    async fn jobs(&self, hash: &str) -> Result<Vec<Json>> {
        let selector = format!("{}={hash}", progress_label(&self.address.name));
        self.client.list(self.op, &jobs(), self.address.namespace.as_deref(), &selector).await
    }

    /// The nodes that the controller will upgrade.
    async fn nodes(&self, plan: &Json) -> Result<Vec<Json>> {
        let selector = &plan["spec"]["nodeSelector"];
        if selector.is_null() {
            return Ok(Vec::new());
        }
        let mut terms = terms(&Case::Camel.read(selector)?);
        terms.push("kubernetes.io/hostname".to_owned());
        terms.push(format!("{}!=disabled", progress_label(&self.address.name)));
        let nodes = Kind::cluster_scoped("v1", "Node", "nodes");
        self.client.list(self.op, &nodes, None, &terms.join(",")).await
    }

    /// A channel that cannot be reached shows in events only. They are a help, not a need.
    async fn events_if_unresolved(&self, plan: &Json) -> Result<Vec<Json>> {
        if !awaits_channel(plan) {
            return Ok(Vec::new());
        }
        let (events, namespace) =
            (Kind::namespaced("v1", "Event", "events"), &self.address.namespace);
        Ok(self.client.list(self.op, &events, namespace.as_deref(), "").await.unwrap_or_default())
    }
}

/// The requirements of `selector`, as the API server takes them in a query.
fn terms(selector: &PlanLabelSelector) -> Vec<String> {
    let labels =
        selector.match_labels.iter().flatten().map(|(key, value)| format!("{key}={value}"));
    let expressions = selector.match_expressions.iter().flatten().map(|requirement| {
        let (key, values) = (&requirement.key, requirement.values.as_deref().unwrap_or_default());
        match &requirement.operator {
            SelectorOperator::Exists => key.clone(),
            SelectorOperator::DoesNotExist => format!("!{key}"),
            operator => {
                format!("{key} {} ({})", operator.as_str().to_lowercase(), values.join(","))
            }
        }
    });
    labels.chain(expressions).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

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

//! One look at a Plan and at all that the controller makes of it.

use serde_json::Value as Json;

use super::digest::{Expected, expected_hash, expected_version};
use super::job::{Job, PLAN_LABEL, condition, jobs, label, progress_label};
use crate::json::{items, text};
use crate::kubernetes::{Address, Client, Kind, Node, is_terminating, selector, uid};
use crate::operation::{Error, Operation, Result};

pub const HOSTNAME: &str = "kubernetes.io/hostname";

#[derive(Default)]
pub struct Snapshot {
    pub plan: Json,
    pub expected: Expected,
    /// Those that the Plan selects.
    pub nodes: Vec<Json>,
    /// All of the Plan's, whatever their hash.
    pub jobs: Vec<Json>,
    /// Pods and events only explain a standstill, so they are empty when there is none to explain,
    /// or when they may not be listed.
    pub pods: Vec<Json>,
    pub events: Vec<Json>,
}

impl Snapshot {
    pub fn status(&self) -> &Json {
        &self.plan["status"]
    }

    pub fn hash(&self) -> &str {
        text(&self.status()["latestHash"])
    }

    pub fn jobs(&self) -> impl Iterator<Item = Job<'_>> + Clone {
        self.jobs.iter().filter(|job| !is_terminating(job)).map(Job)
    }

    pub fn unfinished_jobs(&self) -> impl Iterator<Item = Job<'_>> {
        self.jobs().filter(|job| !job.is_finished())
    }

    /// The Jobs for the hash in the Plan's status.
    pub fn current_jobs(&self) -> impl Iterator<Item = Job<'_>> + Clone {
        self.jobs().filter(|job| job.hash() == self.hash())
    }

    /// The host names of the nodes whose turn it is.
    pub fn applying(&self) -> impl Iterator<Item = &str> {
        items(&self.status()["applying"]).iter().map(text)
    }

    /// The selected nodes that lack the hash in the Plan's status.
    pub fn pending_nodes(&self) -> impl Iterator<Item = &Json> {
        let key = progress_label(text(&self.plan["metadata"]["name"]));
        self.nodes.iter().filter(move |node| label(node, &key) != self.hash())
    }

    pub fn is_on_a_channel(&self) -> bool {
        text(&self.plan["spec"]["version"]).is_empty()
    }

    /// Whether the Plan is on a channel, and its status is empty or left over from a fixed version.
    pub fn awaits_channel(&self) -> bool {
        let is_left_over = condition(self.status(), "LatestResolved")["reason"] == "Version";
        self.is_on_a_channel() && (is_left_over || self.hash().is_empty())
    }

    /// Whether nothing shows that the status is that of an earlier spec.
    pub fn is_current(&self) -> bool {
        !self.hash().is_empty()
            && !self.awaits_channel()
            && self.status()["latestVersion"] == expected_version(&self.plan)
            && match &self.expected {
                Expected::Hash(expected) => expected == self.hash(),
                Expected::Unknown => true,
                Expected::MissingSecret(_) => false,
            }
    }

    /// Whether [`Self::is_current`] amounts to a proof.
    pub fn is_provable(&self) -> bool {
        matches!(self.expected, Expected::Hash(_)) && !self.is_on_a_channel()
    }

    fn needs_explaining(&self) -> bool {
        match self.unfinished_jobs().next() {
            Some(_) => self.unfinished_jobs().any(|job| job.pods("ready") == 0),
            None => {
                !(self.is_provable() && self.is_current()) || self.pending_nodes().next().is_some()
            }
        }
    }
}

/// Where a Plan is, or will be.
#[derive(Clone, Copy)]
pub struct Site<'a> {
    pub op: &'a Operation,
    pub client: &'a Client,
    pub address: &'a Address,
}

impl Site<'_> {
    /// Reads `plan` anew. Fails if it is gone, or another has taken its name.
    pub async fn refetch(&self, plan: &Json) -> Result<Json> {
        let found = self.client.get(self.op, self.address).await?;
        found.filter(|found| uid(found) == uid(plan)).ok_or_else(|| Error::vanished(self.address))
    }

    pub async fn look_at(&self, plan: Json) -> Result<Snapshot> {
        // Nodes are listed before Jobs. A node leaves the selector only once its Job exists, so one
        // of the two lists shows it.
        let (expected, nodes) = tokio::try_join!(
            expected_hash(self.op, self.client, &plan),
            self.selected_nodes(&plan)
        )?;
        let jobs = self.jobs().await?;
        let mut seen = Snapshot { plan, expected, nodes, jobs, ..Snapshot::default() };
        if seen.needs_explaining() {
            self.explain(&mut seen).await;
        }
        Ok(seen)
    }

    /// Adds the pods and events. They only explain a standstill, so a failure to list them is
    /// ignored.
    pub async fn explain(&self, seen: &mut Snapshot) {
        let has_pods = seen.unfinished_jobs().any(|job| job.pods("active") > 0);
        if has_pods {
            let pods = Kind::namespaced("v1", "Pod", "pods");
            seen.pods = self.list(&pods, &self.own_objects()).await.unwrap_or_default();
        }
        let events = Kind::namespaced("v1", "Event", "events");
        seen.events = self.list(&events, "").await.unwrap_or_default();
    }

    pub async fn jobs(&self) -> Result<Vec<Json>> {
        self.list(&jobs(), &self.own_objects()).await
    }

    /// A snapshot of only `plan` and its Jobs. Without the permission to list Jobs, it has none.
    pub async fn snapshot_of_jobs(&self, plan: &Json) -> Result<Snapshot> {
        let jobs = match self.jobs().await {
            Err(error) if error.status() == Some(403) => Vec::new(),
            jobs => jobs?,
        };
        Ok(Snapshot { plan: plan.clone(), jobs, ..Snapshot::default() })
    }

    /// The nodes that the controller will upgrade.
    pub async fn selected_nodes(&self, plan: &Json) -> Result<Vec<Json>> {
        match self.node_selector(plan) {
            Some(labels) => self.client.list(self.op, &Node::kind(), None, &labels).await,
            None => Ok(Vec::new()),
        }
    }

    /// The same as a label selector. `None` if `plan` selects no node.
    pub fn node_selector(&self, plan: &Json) -> Option<String> {
        let given = Some(&plan["spec"]["nodeSelector"]).filter(|given| !given.is_null())?;
        let mut terms = selector::terms(given);
        terms.push(HOSTNAME.to_owned());
        terms.push(format!("{}!=disabled", progress_label(&self.address.name)));
        Some(terms.join(","))
    }

    fn own_objects(&self) -> String {
        format!("{PLAN_LABEL}={}", self.address.name)
    }

    async fn list(&self, kind: &Kind, selector: &str) -> Result<Vec<Json>> {
        self.client.list(self.op, kind, self.address.namespace.as_deref(), selector).await
    }
}

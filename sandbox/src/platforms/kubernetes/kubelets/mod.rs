//! Plays every node's kubelet, and puts pods on nodes. No container runs.
//!
//! A Job's pod ends as the script says, and any other runs until it is deleted. An upgrade pod
//! cordons its node if it was built to, and on success moves the node's `kubeletVersion`.

mod placement;

use std::collections::HashMap;
use std::sync::{Arc, Mutex};

use async_trait::async_trait;
use serde::Serialize;
use serde_json::{Value as Json, json};

use self::placement::place;
use super::control_loop::{Controller, Round};
use super::objects::{
    CORE, NODES, PLAN_LABEL, has_pod_ended, is_terminating, label, name_of, timestamp, uid_of,
};
use crate::platform::Result;
use crate::platforms::json::Fields;

/// What became of one upgrade pod.
#[derive(Clone, Serialize)]
pub struct Run {
    #[serde(skip)]
    pod_uid: String,
    plan: String,
    node: String,
    version: String,
    outcome: Outcome,
}

#[derive(Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "camelCase")]
enum Outcome {
    Running,
    Succeeded,
    Failed,
    Killed,
}

/// Every upgrade pod that has started, oldest first.
pub type Runs = Arc<Mutex<Vec<Run>>>;

pub struct Kubelets {
    /// The path that lists the pods to run.
    pods: String,
    /// When each running pod started, by UID.
    started: HashMap<String, f64>,
    runs: Runs,
}

impl Kubelets {
    pub fn for_all_pods(runs: Runs) -> Self {
        Self { pods: "/api/v1/pods".to_owned(), started: HashMap::new(), runs }
    }

    pub fn for_upgrade_pods(runs: Runs) -> Self {
        Self { pods: format!("{CORE}/pods?labelSelector={PLAN_LABEL}"), ..Self::for_all_pods(runs) }
    }

    async fn tend(&mut self, round: &mut Round<'_>, pod: &Json) -> Result<()> {
        if is_terminating(pod) {
            return round.api.delete(&format!("{}?gracePeriodSeconds=0", path_of(pod))).await;
        }
        match pod["status"].text("phase") {
            "Pending" => self.start(round, pod).await,
            "Running" if pod["metadata"]["ownerReferences"][0]["kind"] == "Job" => {
                let started = *self.started.entry(uid_of(pod).to_owned()).or_insert(round.now);
                let is_held = round.script.held_nodes.iter().any(|held| held == node_of(pod));
                if !is_held && round.has_come(started + round.script.job_seconds) {
                    self.end(round, pod).await?;
                }
                Ok(())
            }
            _ => Ok(()),
        }
    }

    async fn start(&mut self, round: &Round<'_>, pod: &Json) -> Result<()> {
        let node = node_of(pod);
        let cordons = |container: &Json| matches!(container.text("name"), "cordon" | "drain");
        if is_upgrade(pod) && pod["spec"].items("initContainers").iter().any(cordons) {
            let cordon = json!({ "spec": { "unschedulable": true } });
            round.api.patch(&format!("{NODES}/{node}"), cordon).await?;
        }
        set_phase(round, pod, "Running").await?;
        self.started.insert(uid_of(pod).to_owned(), round.now);
        if is_upgrade(pod) {
            self.runs.lock().unwrap().push(Run {
                pod_uid: uid_of(pod).to_owned(),
                plan: label(pod, PLAN_LABEL).to_owned(),
                node: node.to_owned(),
                version: version_of(pod).to_owned(),
                outcome: Outcome::Running,
            });
        }
        Ok(())
    }

    async fn end(&mut self, round: &Round<'_>, pod: &Json) -> Result<()> {
        let node = node_of(pod);
        let fails = round.script.failing_nodes.iter().any(|failing| failing == node);
        if is_upgrade(pod) && !fails {
            let status = json!({ "status": { "nodeInfo": { "kubeletVersion": version_of(pod) } } });
            round.api.patch(&format!("{NODES}/{node}/status"), status).await?;
        }
        let outcome = if fails { Outcome::Failed } else { Outcome::Succeeded };
        self.conclude(outcome, |uid| uid == uid_of(pod));
        set_phase(round, pod, if fails { "Failed" } else { "Succeeded" }).await
    }

    fn conclude(&self, outcome: Outcome, is_meant: impl Fn(&str) -> bool) {
        for run in self.runs.lock().unwrap().iter_mut() {
            if run.outcome == Outcome::Running && is_meant(&run.pod_uid) {
                run.outcome = outcome;
            }
        }
    }
}

#[async_trait]
impl Controller for Kubelets {
    const WATCHES: &[&str] = &["/pods", NODES];

    async fn reconcile(&mut self, round: &mut Round<'_>) -> Result<()> {
        let mut pods = round.api.list(&self.pods).await?;
        let is_alive =
            |uid: &str| pods.iter().any(|pod| uid_of(pod) == uid && !is_terminating(pod));
        self.conclude(Outcome::Killed, |uid| !is_alive(uid));
        self.started.retain(|uid, _| is_alive(uid));

        // One pod that a policy holds back must not hold up the others.
        let mut outcome = Ok(());
        for at in 0..pods.len() {
            let step = match node_of(&pods[at]).is_empty() {
                true => schedule(round, &mut pods, at).await,
                false => self.tend(round, &pods[at]).await,
            };
            outcome = outcome.and(step);
        }
        outcome
    }
}

async fn schedule(round: &Round<'_>, pods: &mut [Json], at: usize) -> Result<()> {
    let pod = &pods[at];
    if is_terminating(pod) || has_pod_ended(pod) {
        return Ok(());
    }
    match place(pod, &round.api.list(NODES).await?, pods) {
        Ok(node) => {
            let target = json!({ "kind": "Node", "name": node });
            let binding = json!({ "metadata": { "name": name_of(pod) }, "target": target });
            round.api.post(&format!("{}/binding", path_of(pod)), binding).await?;
            pods[at]["spec"]["nodeName"] = node.into();
        }
        Err(objection) if pod["status"]["conditions"][0]["message"] == objection => {}
        Err(objection) => {
            let condition = json!({
                "type": "PodScheduled", "status": "False", "reason": "Unschedulable", "message": objection,
            });
            let status = json!({ "status": { "conditions": [condition] } });
            round.api.patch(&format!("{}/status", path_of(pod)), status).await?;
        }
    }
    Ok(())
}

async fn set_phase(round: &Round<'_>, pod: &Json, phase: &str) -> Result<()> {
    let is_ready = if phase == "Running" { "True" } else { "False" };
    let ready = json!({ "type": "Ready", "status": is_ready, "lastTransitionTime": timestamp() });
    let status = json!({ "status": { "phase": phase, "conditions": [ready] } });
    round.api.patch(&format!("{}/status", path_of(pod)), status).await.map(drop)
}

fn path_of(pod: &Json) -> String {
    format!("/api/v1/namespaces/{}/pods/{}", pod["metadata"].text("namespace"), name_of(pod))
}

fn node_of(pod: &Json) -> &str {
    pod["spec"].text("nodeName")
}

fn is_upgrade(pod: &Json) -> bool {
    !label(pod, PLAN_LABEL).is_empty()
}

fn version_of(pod: &Json) -> &str {
    label(pod, "upgrade.cattle.io/version")
}

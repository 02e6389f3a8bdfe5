//! What the controller does with a Plan's Jobs: it writes them when the Plan has changed, and
//! looks at one only when that Job has.

use serde_json::{Value as Json, json};

use super::job::{NODE_LABEL, TEMPLATE_DIGEST, VERSION_LABEL};
use super::pass::Pass;
use super::plan::{progress_label, set_condition};
use crate::platform::Result;
use crate::platforms::json::Fields;
use crate::platforms::kubernetes::objects::{JOBS, NODES, holds, label, name_of, uid_of};

impl Pass<'_, '_> {
    /// A Job whose template differs is replaced, which kills its pod. A finished one of the same
    /// name and template is kept, and so counts again.
    pub async fn apply(&mut self, wanted: Json) -> Result<()> {
        let api = self.round.api;
        let digest = |job: &Json| job["metadata"]["annotations"][TEMPLATE_DIGEST].clone();
        match self.jobs.iter().position(|job| name_of(job) == name_of(&wanted)) {
            Some(at) if digest(self.jobs[at]) == digest(&wanted) => {
                let (job, parallelism) = (self.jobs[at], &wanted["spec"]["parallelism"]);
                if job["spec"]["parallelism"] != *parallelism {
                    let patch = json!({ "spec": { "parallelism": parallelism } });
                    api.patch(&format!("{JOBS}/{}", name_of(job)), patch).await?;
                }
                self.memory.seen.remove(uid_of(job));
                return Ok(());
            }
            Some(at) => {
                let outdated = self.jobs.remove(at);
                self.delete(outdated).await?;
            }
            None => {}
        }
        api.post(JOBS, wanted).await.map(drop)
    }

    pub async fn handle_changed_jobs(&mut self) -> Result<()> {
        for job in self.jobs.clone() {
            let version = job["metadata"].text("resourceVersion");
            if self.memory.seen.get(uid_of(job)).is_none_or(|seen| seen != version)
                && self.handle(job).await?
            {
                self.memory.seen.insert(uid_of(job).to_owned(), version.to_owned());
            }
        }
        Ok(())
    }

    /// Returns whether there is nothing more to do until the Job changes again.
    async fn handle(&mut self, job: &Json) -> Result<bool> {
        let node_name = label(job, NODE_LABEL);
        let node = self.nodes.iter().find(|node| name_of(node) == node_name);
        let is_current = self.status["latestVersion"] == label(job, VERSION_LABEL);
        match node.filter(|_| is_current) {
            Some(_) if holds(&job["status"], "Failed") => {
                let message =
                    format!("Job system-upgrade/{} failed on Node {node_name}", name_of(job));
                set_condition(&mut self.status, "Complete", false, "JobFailed", &message);
            }
            Some(node) if holds(&job["status"], "Complete") => return self.finish(job, node).await,
            // `applying` holds host names, so a node that is called otherwise never gets its turn.
            Some(_) if self.status.items("applying").contains(&node_name.into()) => {}
            _ => self.delete(job).await?,
        }
        Ok(true)
    }

    /// Uncordons the node at once, and labels it after the delay. Returns whether that is over.
    async fn finish(&mut self, job: &Json, node: &Json) -> Result<bool> {
        let spec = &self.plan["spec"];
        let ended = *self.memory.ended.entry(uid_of(job).to_owned()).or_insert(self.round.now);
        let delay = humantime::parse_duration(spec.text("postCompleteDelay")).unwrap_or_default();
        let is_over = self.round.has_come(ended + delay.as_secs_f64());

        let mut patch = json!({});
        if node["spec"].flag("unschedulable") && (spec.flag("cordon") || spec.has("drain")) {
            patch["spec"] = json!({ "unschedulable": null });
        }
        if is_over {
            let (labels, key) = (&mut patch["metadata"]["labels"], progress_label(self.plan));
            for (key, value) in spec["postCompleteLabels"].as_object().into_iter().flatten() {
                let value = (value.as_str().unwrap_or_default())
                    .replace("$(LATEST_VERSION)", self.status.text("latestVersion"))
                    .replace("$(LATEST_HASH)", self.status.text("latestHash"));
                labels[key] = value.into();
            }
            labels[&key] = label(job, &key).into();
        }
        if patch != json!({}) {
            self.round.api.patch(&format!("{NODES}/{}", name_of(node)), patch).await?;
        }
        Ok(is_over)
    }

    async fn delete(&self, job: &Json) -> Result<()> {
        self.round
            .api
            .delete(&format!("{JOBS}/{}?propagationPolicy=Background", name_of(job)))
            .await
    }
}

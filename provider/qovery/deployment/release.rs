//! Deploys chosen services at chosen commits, which a deploy of the whole environment cannot.

use std::collections::BTreeMap;

use serde_json::{Value as Json, json};

use super::versions::{self, Running, is_pinned_commit, repository};
use super::{Deployment, DeploymentVersion};
use crate::json::{at, remove_nulls, text};
use crate::operation::{During, Error, Result};
use crate::qovery::client::{Participants, Qovery, Status, Watch, results};
use crate::resource::Context;

const WHOLE_COMMIT_ID: usize = 40;

/// Gives the status from before the run.
pub async fn run(cx: &Context, deployment: &Deployment, watch: &Watch) -> Result<Status> {
    // Which services need deploying depends on how the run before ours ends.
    let status = watch.settled(cx).await?;
    let participants = watch.participants(cx).await?;
    if let Some(problem) = check_pins(cx, &deployment.versions, &participants).into_iter().next() {
        return Err(Error::new(problem));
    }
    let running = Running::of(cx, &deployment.environment_id, &participants, &status, None).await?;
    let only_changed = deployment.only_changed == Some(true);
    let release = Release { cx, running, only_changed };

    let (mut lists, mut untouched) = (BTreeMap::<_, Vec<_>>::new(), status.clone());
    for service in
        participants.services.iter().filter(|it| !participants.is_skipped(text(&it["id"])))
    {
        let id = text(&service["id"]);
        let pin = deployment.versions.iter().find(|pin| pin.is_for(id)).map(|it| it.commit.trim());
        if !only_changed || release.is_due(id, status.of_service(id), pin) {
            let entry = release.entry(service, pin).await;
            let entry = entry.during(format!("preparing `{}`", text(&service["name"])))?;
            entry.into_iter().for_each(|(list, it)| lists.entry(list).or_default().push(it));
            untouched.forget_service(id);
        }
    }
    if !lists.is_empty() {
        watch.deploy_services(cx, &json!(lists), &participants).await?;
    } else if !participants.has_work {
        cx.warn("there is nothing to deploy: the environment has no services, or skips them all");
    }
    Ok(participants.view(untouched))
}

/// Warns of the pins that a push would undo, and gives what is wrong with the others.
pub fn check_pins(
    cx: &Context,
    pins: &[DeploymentVersion],
    participants: &Participants,
) -> Vec<String> {
    let problem = |pin: &DeploymentVersion| {
        let Some(service) = participants.services.iter().find(|it| pin.is_for(text(&it["id"])))
        else {
            let id = &pin.service_id;
            return Some(format!("`versions` names {id}, which is no service of this environment"));
        };
        let name = text(&service["name"]);
        if repository(service).is_none() {
            return Some(format!(
                "`versions` names `{name}`, which does not come from Git. Set the tag or the \
                 version on that service instead"
            ));
        }
        if participants.is_skipped(text(&service["id"])) {
            cx.warn(format!(
                "`{name}` has `isSkipped`, so its commit in `versions` has no effect."
            ));
        } else if service["auto_deploy"] == true {
            cx.warn(format!(
                "`{name}` is pinned in `versions`, but Qovery deploys each push over that. Set \
                 `autoDeploy: false` on it."
            ));
        }
        None
    };
    pins.iter().filter_map(problem).collect()
}

struct Release<'a> {
    cx: &'a Context,
    running: Running,
    only_changed: bool,
}

impl Release<'_> {
    fn is_due(&self, id: &str, status: Option<&Status>, pin: Option<&str>) -> bool {
        let is_live = status.is_some_and(|it| it.state.is_running() && !it.has_unshipped_change());
        let is_at = |pin| self.running.get(id).is_some_and(|it| is_pinned_commit(it, pin));
        !is_live || !pin.is_none_or(is_at)
    }

    /// The request's list for this kind of service, and its entry there. Every version is spelt
    /// out, because Qovery would otherwise keep the one that was last deployed.
    async fn entry(
        &self,
        service: &Json,
        pin: Option<&str>,
    ) -> Result<Option<(&'static str, Json)>> {
        let (id, tag) = (&service["id"], versions::tag(service));
        let commit = match repository(service) {
            Some(repository) => Some(self.commit(service, repository, pin).await?),
            None => None,
        };
        let (list, mut entry) = match text(&service["service_type"]) {
            "APPLICATION" => {
                ("applications", json!({ "application_id": id, "git_commit_id": commit }))
            }
            "CONTAINER" => ("containers", json!({ "id": id, "image_tag": tag })),
            "DATABASE" => ("databases", id.clone()),
            "JOB" => ("jobs", json!({ "id": id, "image_tag": tag, "git_commit_id": commit })),
            "TERRAFORM" => ("terraforms", json!({ "id": id, "git_commit_id": commit })),
            "HELM" => {
                let values = self.values_commit(service).await?;
                let entry = json!({
                    "id": id, "chart_version": tag, "git_commit_id": commit,
                    "values_override_git_commit_id": values,
                });
                ("helms", entry)
            }
            _ => {
                let name = text(&service["name"]);
                self.cx.warn(format!(
                    "`{name}` is left out: Qovery deploys its kind only with the whole environment."
                ));
                return Ok(None);
            }
        };
        remove_nulls(&mut entry);
        Ok(Some((list, entry)))
    }

    async fn commit(&self, service: &Json, repository: &Json, pin: Option<&str>) -> Result<String> {
        let kept = self.running.get(text(&service["id"])).or(versions::commit(repository));
        match (pin, kept.filter(|_| self.only_changed)) {
            (Some(pin), _) if pin.len() >= WHOLE_COMMIT_ID => Ok(pin.to_owned()),
            (Some(pin), _) => {
                let mut recent = self.recent_commits(service, None).await?;
                recent.retain(|commit| is_pinned_commit(commit, pin));
                Ok(if recent.len() == 1 { recent.remove(0) } else { pin.to_owned() })
            }
            (None, Some(kept)) => Ok(kept.to_owned()),
            (None, None) => self.newest_commit(service, None).await,
        }
    }

    /// For a chart whose values are in a repository of their own.
    async fn values_commit(&self, chart: &Json) -> Result<Option<String>> {
        let repository = at(chart, "values_override.file.git.git_repository");
        match versions::commit(repository).filter(|_| self.only_changed) {
            _ if !repository.is_object() => Ok(None),
            Some(kept) => Ok(Some(kept.to_owned())),
            None => self.newest_commit(chart, Some("values")).await.map(Some),
        }
    }

    async fn newest_commit(&self, service: &Json, of: Option<&str>) -> Result<String> {
        let newest = self.recent_commits(service, of).await?.into_iter().next();
        newest.ok_or_else(|| Error::new("Qovery lists no commit for its branch"))
    }

    /// Newest first, as the Git host lists a branch.
    async fn recent_commits(&self, service: &Json, of: Option<&str>) -> Result<Vec<String>> {
        let (qovery, kind) =
            (self.cx.platform::<Qovery>()?, text(&service["service_type"]).to_lowercase());
        let mut request = qovery.get(&[&kind, text(&service["id"]), "commit"]);
        if let Some(of) = of.or((kind == "helm").then_some("chart")) {
            request = request.query("of", of);
        }
        let answer = request.fetch(self.cx).await.during("listing its commits")?;
        Ok(results(&answer)?.iter().map(|it| text(&it["git_commit_id"]).to_owned()).collect())
    }
}

//! Which commit, tag or chart version each service of an environment runs.

use std::collections::{BTreeMap, HashMap};

use serde_json::Value as Json;

use crate::json::{at, items, text};
use crate::operation::Result;
use crate::qovery::client::{Participants, Qovery, Status, results};
use crate::qovery::contents::by_name;
use crate::resource::Context;

/// Where each kind of service has its repository.
const REPOSITORIES: [&str; 4] = [
    "git_repository",
    "source.docker.git_repository",
    "source.git.git_repository",
    "terraform_files_source.git.git_repository",
];
const TAGS: [&str; 3] = ["tag", "source.image.tag", "source.repository.chart_version"];
const IN_HISTORY: [&str; 3] = ["commit.git_commit_id", "repository.chart_version", "tag"];

fn first_text<'a>(json: &'a Json, paths: &[&str]) -> Option<&'a str> {
    paths.iter().map(|path| text(at(json, path))).find(|it| !it.is_empty())
}

pub fn repository(service: &Json) -> Option<&Json> {
    REPOSITORIES.iter().map(|path| at(service, path)).find(|it| it.is_object())
}

/// The image's tag or the chart's version, as it is saved.
pub fn tag(service: &Json) -> Option<&str> {
    first_text(service, &TAGS)
}

pub fn commit(repository: &Json) -> Option<&str> {
    first_text(repository, &["deployed_commit_id"])
}

/// A pin may be the start of a commit's ID.
pub fn is_pinned_commit(commit: &str, pin: &str) -> bool {
    commit.to_lowercase().starts_with(&pin.trim().to_lowercase())
}

/// The version that each service runs, by the service's ID. One that has never been deployed has
/// none.
pub struct Running(HashMap<String, String>);

impl Running {
    /// `recorded` holds the versions in state, by name. It is the last resort for a service whose
    /// saved tag is no longer the one that runs.
    pub async fn of(
        cx: &Context,
        environment: &str,
        participants: &Participants,
        status: &Status,
        recorded: Option<&BTreeMap<String, String>>,
    ) -> Result<Self> {
        let deployed = participants.services.iter().filter_map(|service| {
            let own = status.of_service(text(&service["id"])).filter(|it| !it.is_never_deployed)?;
            let is_as_saved =
                !own.is_out_of_date && (own.state.is_running() || own.state.is_stopped());
            let has_version = repository(service).is_some() || tag(service).is_some();
            has_version.then_some((service, is_as_saved))
        });
        let deployed: Vec<_> = deployed.collect();
        let history = match deployed.iter().all(|(_, is_as_saved)| *is_as_saved) {
            true => Json::Null,
            false => history(cx, environment).await?,
        };
        let versions = deployed.into_iter().filter_map(|(service, is_as_saved)| {
            let (id, commit) = (text(&service["id"]), repository(service).and_then(commit));
            let version = match is_as_saved {
                true => commit.or(tag(service)),
                false => last_success(&history, id)
                    .or(commit)
                    .or_else(|| Some(recorded?.get(text(&service["name"]))?.as_str())),
            };
            Some((id.to_owned(), version?.to_owned()))
        });
        Ok(Self(versions.collect()))
    }

    pub fn get(&self, id: &str) -> Option<&str> {
        self.0.get(id).map(String::as_str)
    }

    pub fn by_name(&self, participants: &Participants) -> BTreeMap<String, String> {
        by_name(&participants.services, |service| self.get(text(&service["id"])).map(str::to_owned))
    }
}

/// The environment's past deployments. A service shows only the version that is saved or was last
/// tried, which may not be the one that runs.
async fn history(cx: &Context, environment: &str) -> Result<Json> {
    let qovery = cx.platform::<Qovery>()?;
    match qovery.get(&["environment", environment, "deploymentHistoryV2"]).fetch(cx).await {
        Err(error) if matches!(error.status(), Some(403 | 404)) => Ok(Json::Null),
        answer => answer,
    }
}

fn last_success<'a>(history: &'a Json, id: &str) -> Option<&'a str> {
    let runs = results(history).ok()?.iter().rev();
    let stages = runs.flat_map(|run| items(&run["stages"]));
    let successes = stages.flat_map(|stage| items(&stage["services"])).filter(|service| {
        at(service, "identifier.service_id") == id && service["status"] == "DEPLOYED"
    });
    let began = |it: &&Json| text(at(it, "auditing_data.created_at")).parse::<jiff::Timestamp>();
    first_text(&successes.max_by_key(|it| began(it).ok())?["details"], &IN_HISTORY)
}

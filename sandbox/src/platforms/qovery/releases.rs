//! Commits in Git, and deployments of chosen services at chosen versions.

use std::collections::HashMap;

use serde::Deserialize;
use serde_json::{Value, json};

use super::form::{accept, filled, object, text};
use super::reply::{Reply, Result, ok, require};
use super::runs::Action;
use super::store::{Kind, Object};
use super::world::World;
use crate::platforms::json::Fields;

/// What every branch starts with.
pub const FIRST_COMMIT: &str = "0123456789abcdef0123456789abcdef01234567";
const REPOSITORIES: [&str; 4] = [
    "/git_repository",
    "/source/docker/git_repository",
    "/source/git/git_repository",
    "/terraform_files_source/git/git_repository",
];
const VALUES: &str = "/values_override/file/git/git_repository";
pub const TAGS: [&str; 3] = ["/tag", "/source/image/tag", "/source/repository/chart_version"];

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Push {
    commit: String,
    /// Without it, the commit goes to every repository.
    url: Option<String>,
}

impl Push {
    fn is_to(&self, repository: &Value) -> bool {
        let bare = |url: &str| url.trim_end_matches(".git").to_owned();
        self.url.as_deref().is_none_or(|url| bare(url) == bare(repository.text("url")))
    }
}

fn repository(service: &Object) -> Option<&Value> {
    REPOSITORIES.iter().find_map(|path| service.fields.pointer(path))
}

impl World {
    /// Newest first.
    fn branch(&self, repository: &Value) -> Vec<String> {
        let pushed = self.pushes.iter().rev().filter(|push| push.is_to(repository));
        pushed.map(|push| push.commit.clone()).chain([FIRST_COMMIT.to_owned()]).collect()
    }

    pub fn newest_commit(&self, service: &Object) -> Option<String> {
        self.branch(repository(service)?).into_iter().next()
    }

    pub fn present_commit(&self, service: &Object) -> Option<String> {
        repository(service)
            .and(service.status.commit.clone())
            .or_else(|| self.newest_commit(service))
    }

    pub fn show_commit(&self, service: &Object, shown: &mut Value) {
        let path = REPOSITORIES.iter().find(|path| shown.pointer(path).is_some());
        if let Some(repository) = path.and_then(|path| shown.pointer_mut(path)) {
            repository["deployed_commit_id"] = self.present_commit(service).into();
        }
    }

    pub fn commits(&self, service: &Object, of_values: bool) -> Result {
        let repository =
            if of_values { service.fields.pointer(VALUES) } else { repository(service) };
        require(repository.is_some(), "The service has no such repository")?;
        let all = repository.map(|it| self.branch(it)).unwrap_or_default();
        let commits = all.iter().zip(0..).map(|(id, age)| {
            let made = jiff::Timestamp::now() - jiff::SignedDuration::from_mins(age);
            json!({"git_commit_id": id, "created_at": made.to_string(), "author_name": "Sandbox", "message": "A change", "tag": ""})
        });
        ok(json!({"results": commits.collect::<Value>()}))
    }

    /// Deploys the running services that follow the repository by themselves.
    pub fn push(&mut self, push: Push) {
        let mut followers = HashMap::<String, HashMap<_, _>>::new();
        for service in self.store.all().filter(|it| it.kind.is_service()) {
            let follows = service.fields.flag("auto_deploy") && service.status.state == "DEPLOYED";
            if follows && repository(service).is_some_and(|it| push.is_to(it)) {
                let commits = followers.entry(service.parent.clone()).or_default();
                commits.insert(service.id.clone(), push.commit.clone());
            }
        }
        self.pushes.push(push);
        self.caller = "git".to_owned();
        for (environment, commits) in followers {
            let services = commits.keys().cloned().collect();
            // An environment that refuses to queue the run misses this push.
            _ = self.enqueue(Kind::Environment, &environment, Action::Deploy, services, commits);
        }
    }

    pub fn deploy_services(&mut self, environment: &str, body: &Value) -> Result {
        let lists = [
            ("applications", Kind::Application, "application_id"),
            ("containers", Kind::Container, "id"),
            ("jobs", Kind::Job, "id"),
            ("helms", Kind::Helm, "id"),
            ("terraforms", Kind::Terraform, "id"),
        ];
        let form = lists.map(|(list, _, id)| {
            let versions = ["git_commit_id", "image_tag", "chart_version"].map(text);
            object(list, versions.into_iter().chain([filled(id)])).list()
        });
        let request = accept(body, form.into_iter().chain([text("databases").list()]))?;
        let (mut services, mut commits, mut tags) = (Vec::new(), HashMap::new(), Vec::new());
        for id in request.items("databases").iter().filter_map(Value::as_str) {
            services.push(self.find_in(environment, Kind::Database, id)?.id.clone());
        }
        for (list, kind, id) in lists {
            for entry in request.items(list) {
                let service = self.find_in(environment, kind, entry.text(id))?;
                let tag = entry["image_tag"].as_str().or(entry["chart_version"].as_str());
                let commit = entry["git_commit_id"].as_str();
                let from_git = repository(service).is_some();
                let (version, stray) = if from_git { (commit, tag) } else { (tag, commit) };
                require(stray.is_none(), "The version does not suit the service's source")?;
                require(
                    version.is_some() || service.status.deployed,
                    "A first deployment needs a version",
                )?;
                let commit = commit.map(str::to_owned).or_else(|| self.present_commit(service));
                commits.extend(commit.map(|commit| (service.id.clone(), commit)));
                tags.extend(tag.map(|tag| (service.id.clone(), tag)));
                services.push(service.id.clone());
            }
        }
        require(!services.is_empty(), "The request names no service")?;
        let request =
            self.enqueue(Kind::Environment, environment, Action::Deploy, services, commits)?;
        for (id, tag) in tags {
            self.store.edit(&id, |Object { fields, .. }| {
                let path = TAGS.iter().find(|path| fields.pointer(path).is_some());
                path.and_then(|path| fields.pointer_mut(path))
                    .into_iter()
                    .for_each(|it| *it = tag.into());
            });
        }
        let status = self.status_of(self.find(Kind::Environment, environment)?);
        let request = request.filter(|_| !self.options.no_request_ids);
        Ok(Reply::Json(202, status.with(json!({"deployment_request_id": request}))))
    }
}

//! What is kept of runs that have ended: their history and their logs.

use serde_json::{Value, json};

use super::releases::TAGS;
use super::reply::{Result, ok};
use super::runs::{Action, Run};
use super::statuses::service_status;
use super::store::{Kind, Object, now};
use super::world::World;
use crate::platforms::json::Fields;

/// The most runs that the history lists.
const PAGE: usize = 20;
const HINT: &str = "Look at the lines before this one.";

pub struct Ended {
    environment: String,
    /// As the history lists it.
    entry: Value,
    log: Vec<Value>,
}

impl World {
    pub fn note_end(&mut self, run: &Run) {
        let Ok(environment) = self.find(Kind::Environment, &run.subject) else { return };
        let services: Vec<_> = run.services.iter().filter_map(|id| self.store.get(id)).collect();
        let audit = json!({"created_at": now(), "updated_at": now(), "triggered_by": "sandbox"});
        let entries = services.iter().map(|service| {
            json!({
                "identifier": {"name": service.name(), "service_id": service.id, "service_type": service.kind.upper()},
                "status": service.status.state, "auditing_data": audit, "icon_uri": "app://qovery-console/service",
                "status_details": service_status(service)["status_details"],
                "details": details(service, run.commits.get(&service.id)),
            })
        });
        let (state, execution) = (&environment.status.state, &environment.status.execution);
        let action = if run.action == Action::Redeploy { Action::Deploy } else { run.action };
        let stage = json!({"name": "All", "status": "DONE", "duration": "PT1S", "services": entries.collect::<Value>()});
        let entry = json!({
            "identifier": {"execution_id": execution.as_deref().unwrap_or_default(), "environment_id": environment.id},
            "auditing_data": audit, "status": state, "total_duration": "PT1S", "stages": [stage],
            "trigger_action": format!("{action:?}").to_uppercase(),
            "action_status": service_status(environment)["status_details"]["status"],
        });
        let log = services.iter().flat_map(|service| {
            let step = match service.status.state.as_str() {
                "BUILD_ERROR" => "BuiltError",
                state if state.ends_with("_ERROR") => "DeployedError",
                _ => "Deploy",
            };
            let transmitter = json!({"id": service.id, "name": service.name(), "type": format!("{:?}", service.kind)});
            let details = json!({"execution_id": execution, "transmitter": transmitter, "stage": {"step": step}});
            self.log_of(service).into_iter().map(move |line| line.with(json!({"details": details})))
        });
        let ended = Ended { environment: environment.id.clone(), entry, log: log.collect() };
        self.runs.history.push(ended);
    }

    /// The entries of a service's or a cluster's last run.
    fn log_of(&self, object: &Object) -> Vec<Value> {
        let (name, state) = (object.name(), &object.status.state);
        let line = |text: &str| json!({"type": "info", "timestamp": now(), "message": {"safe_message": text}});
        let mut log = vec![line(&format!("Starting on {name}"))];
        if state.ends_with("_ERROR") || state == "INVALID_CREDENTIALS" {
            log.extend(self.options.logs.get(name).into_iter().flatten().map(|text| line(text)));
            let error = json!({"tag": state, "user_log_message": format!("{name} has failed"), "hint_message": HINT});
            log.push(json!({"type": "error", "timestamp": now(), "error": error}));
        }
        log
    }

    /// Newest first.
    fn ended_in<'a>(&'a self, environment: &'a str) -> impl Iterator<Item = &'a Ended> {
        self.runs.history.iter().rev().filter(move |run| run.environment == environment)
    }

    pub fn history(&self, environment: &str) -> Result {
        let entries: Value =
            self.ended_in(environment).take(PAGE).map(|it| it.entry.clone()).collect();
        ok(json!({"page": 1, "page_size": PAGE, "results": entries}))
    }

    pub fn environment_logs(&self, environment: &str, execution: Option<&String>) -> Result {
        let is_it = |run: &&Ended| {
            execution.is_none_or(|id| run.entry["identifier"]["execution_id"] == *id)
        };
        ok(self
            .ended_in(environment)
            .find(is_it)
            .map(|run| run.log.clone())
            .unwrap_or_default()
            .into())
    }

    pub fn cluster_logs(&self, cluster: &Object) -> Result {
        let with_step = |line: Value| {
            let step = if line.has("error") { "CreateError" } else { "Create" };
            line.with(json!({"step": step}))
        };
        ok(json!({"results": self.log_of(cluster).into_iter().map(with_step).collect::<Value>()}))
    }
}

fn details(service: &Object, commit: Option<&String>) -> Value {
    let tag = TAGS.iter().find_map(|path| service.fields.pointer(path));
    match (commit, tag) {
        (Some(id), _) => json!({
            "commit": {"git_commit_id": id, "created_at": now(), "author_name": "Sandbox", "message": "A change", "tag": ""},
            "build_pod_name": "build-0",
        }),
        (None, Some(version)) if service.kind == Kind::Helm => {
            json!({"repository": {"chart_version": version}})
        }
        (None, Some(tag)) => {
            json!({"image_name": service.fields.text("image_name"), "tag": tag, "arguments": []})
        }
        (None, None) => json!({}),
    }
}

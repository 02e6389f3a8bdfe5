//! Requests for runs. An environment takes one at a time, and queues the others.

use std::collections::HashMap;

use serde_json::{Value, json};

use super::form::{accept, text};
use super::reply::{Reply, Result, ok, refusal, require};
use super::runs::{Action, Run};
use super::statuses::service_status;
use super::store::{Kind, Object};
use super::world::World;
use crate::platforms::json::Fields;
use crate::platforms::new_id;

const RESTARTABLE: [(&str, Kind); 3] = [
    ("application_ids", Kind::Application),
    ("container_ids", Kind::Container),
    ("database_ids", Kind::Database),
];

impl World {
    /// Asks for a run on a whole cluster, environment or service, and gives the request's ID.
    pub fn start(&mut self, kind: Kind, id: &str, action: Action) -> Result<Option<String>> {
        let takes_part =
            |service: &&Object| action == Action::Delete || !service.extras.flag("is_skipped");
        let services: Vec<_> = self.store.services(id).filter(takes_part).collect();
        let commits = services.iter().filter_map(|service| {
            let commit = match action {
                Action::Deploy => self.newest_commit(service),
                Action::Redeploy => self.present_commit(service),
                _ => None,
            };
            Some((service.id.clone(), commit?))
        });
        let (commits, ids) = (commits.collect(), services.iter().map(|it| it.id.clone()).collect());
        self.enqueue(kind, id, action, ids, commits)
    }

    pub fn enqueue(
        &mut self,
        kind: Kind,
        id: &str,
        action: Action,
        services: Vec<String>,
        commits: HashMap<String, String>,
    ) -> Result<Option<String>> {
        let subject = self.find(kind, id)?;
        let (parent, is_stopped) = (subject.parent.clone(), subject.status.state == "STOPPED");
        let mut ahead: Vec<_> =
            self.runs.queue.iter_mut().filter(|run| run.holds_up(id, &parent)).collect();
        if !ahead.is_empty() && (kind == Kind::Cluster || !self.options.queue_when_busy.0) {
            return Err(refusal(409, "An operation is already in progress"));
        }
        if action == Action::Stop && is_stopped && ahead.is_empty() {
            return Err(refusal(409, format!("{kind:?} is already stopped")));
        }
        let is_idle = kind == Kind::Environment && services.is_empty() && action != Action::Delete;
        if is_idle && !self.options.deploy_empty_environments {
            return Ok(None);
        }
        if let [_, .., last] = &mut ahead[..]
            && (&last.author, last.action, &*last.subject, last.step)
                == (&self.caller, action, id, 0)
        {
            let more: Vec<_> =
                services.into_iter().filter(|it| !last.services.contains(it)).collect();
            last.services.extend(more);
            last.commits.extend(commits);
            return Ok(Some(last.id.clone()));
        }
        let request = new_id();
        self.runs.requests.insert(request.clone(), (id.to_owned(), "QUEUED".to_owned()));
        self.runs.queue.push(Run {
            id: request.clone(),
            action,
            author: self.caller.clone(),
            subject: id.to_owned(),
            parent,
            services,
            commits,
            started: self.now,
            step: 0,
            stale_reads: self.options.stale_reads,
        });
        Ok(Some(request))
    }

    pub fn act_on_cluster(&mut self, id: &str, action: Action, status: u16) -> Result {
        self.check_run_by_qovery(self.find(Kind::Cluster, id)?)?;
        self.start(Kind::Cluster, id, action)?;
        Ok(Reply::Json(status, self.status_of(self.find(Kind::Cluster, id)?)))
    }

    pub fn act_on_environment(&mut self, id: &str, action: Action) -> Result {
        let request = self.start(Kind::Environment, id, action)?;
        self.accepted(id, action, request)
    }

    pub fn restart(&mut self, id: &str, body: &Value) -> Result {
        let named = accept(body, RESTARTABLE.map(|(list, _)| text(list).list()))?;
        let mut services = Vec::new();
        for (list, kind) in RESTARTABLE {
            for service in named.items(list).iter().filter_map(Value::as_str) {
                let state = &self.find_in(id, kind, service)?.status.state;
                let has_pods = state == "DEPLOYED" || state.starts_with("RESTART");
                require(has_pods, format!("A service that is {state} cannot be restarted"))?;
                services.push(service.to_owned());
            }
        }
        require(!services.is_empty(), "The request names no service")?;
        let request =
            self.enqueue(Kind::Environment, id, Action::Restart, services, HashMap::new())?;
        self.accepted(id, Action::Restart, request)
    }

    /// The status from before the run, which for a deploy or a restart has a service's form.
    fn accepted(&self, id: &str, action: Action, request: Option<String>) -> Result {
        let environment = self.find(Kind::Environment, id)?;
        let status = match action {
            Action::Deploy | Action::Restart => service_status(environment),
            _ => self.status_of(environment),
        };
        let request = request.filter(|_| !self.options.no_request_ids);
        Ok(Reply::Json(202, status.with(json!({"deployment_request_id": request}))))
    }

    pub fn request_status(&self, id: &str) -> Result {
        let request = self.runs.requests.get(id);
        let (environment, state) =
            request.ok_or_else(|| refusal(404, format!("Request {id} was not found")))?;
        ok(json!({"deployment_request_id": id, "environment_id": environment, "status": state}))
    }

    /// The requests whose runs have not begun.
    pub fn queue(&self, id: &str) -> Result {
        let waiting = self
            .runs
            .queue
            .iter()
            .filter(|run| run.step == 0 && (run.subject == id || run.parent == id));
        self.results(waiting.map(|run| {
            let action = if run.action == Action::Redeploy { Action::Deploy } else { run.action };
            let alone = (run.parent == id).then_some(&run.subject);
            let services = run.services.iter().chain(alone).filter_map(|id| self.store.get(id));
            let services = services.map(|it| {
                let identifier =
                    json!({"service_id": it.id, "service_type": it.kind.upper(), "name": it.name()});
                json!({"identifier": identifier, "status": "QUEUED"})
            });
            let stage =
                json!({"name": "DEFAULT", "status": "QUEUED", "services": Value::from_iter(services)});
            json!({
                "identifier": {"deployment_request_id": run.id, "environment_id": id},
                "auditing_data": {"triggered_by": "sandbox", "origin": "API"},
                "trigger_action": format!("{action:?}").to_uppercase(), "stages": [stage],
            })
        }))
    }

    pub fn cancel_queued(&mut self, request: &str) -> Result {
        let place = self.runs.queue.iter().position(|run| run.id == request && run.step == 0);
        let run = self.runs.queue.remove(place.ok_or_else(|| refusal(409, "It is not queued"))?);
        self.runs.requests.insert(run.id, (run.subject, "CANCELED".to_owned()));
        Ok(Reply::Empty(202))
    }

    /// Ends the run that is under way. Those that are queued behind it go ahead.
    pub fn cancel(&mut self, id: &str) -> Result {
        let place = self.runs.queue.iter().position(|run| run.subject == id);
        let run = self
            .runs
            .queue
            .remove(place.ok_or_else(|| refusal(409, "No operation is in progress"))?);
        for id in run.services.iter().map(String::as_str).chain([id]) {
            self.store.edit(id, |object| object.status.state = "CANCELED".into());
        }
        self.note_end(&run);
        self.runs.requests.insert(run.id, (id.to_owned(), "CANCELED".to_owned()));
        Ok(Reply::Json(202, self.status_of(self.find(Kind::Environment, id)?)))
    }
}

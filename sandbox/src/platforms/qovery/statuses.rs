//! What the status routes say of clusters, environments and services.

use serde_json::{Value, json};

use super::options::Missing;
use super::reply::{Result, ok, refusal};
use super::runs::{Status, is_settled};
use super::store::{Kind, Object};
use super::world::World;
use crate::platforms::json::Fields;

impl World {
    pub fn status(&mut self, kind: Kind, id: &str) -> Result {
        self.count_status_read(id);
        match self.runs.deleted.get(id) {
            Some(status) if self.options.report_deleted => ok(status.clone()),
            Some(_) if kind == Kind::Cluster && self.options.missing == Missing::BadRequest => {
                Err(refusal(400, "Cannot compute the cluster's status"))
            }
            _ => ok(self.status_of(self.find(kind, id)?)),
        }
    }

    pub fn statuses(&mut self, id: &str) -> Result {
        self.count_status_read(id);
        let environment = self.find(Kind::Environment, id)?;
        let mut statuses = json!({"environment": self.status_of(environment)});
        let status = |it: &Object| {
            let Status { execution, .. } = &it.status;
            let took_part = execution.is_some() && *execution == environment.status.execution;
            let took_part = took_part || (execution.is_some() && self.options.same_deployment_id);
            service_status(it).with(json!({"is_part_last_deployment": took_part}))
        };
        for kind in Kind::SERVICES {
            statuses[format!("{}s", kind.lower())] =
                self.store.children(id, kind).map(status).collect();
        }
        ok(statuses.with(json!({"agentic_workflows": []})))
    }

    /// Between runs, any service that is in error keeps its environment so.
    fn sum_of<'a>(&'a self, environment: &'a Object) -> &'a str {
        let own = &environment.status.state;
        let mut states = self.store.services(&environment.id).map(|it| &it.status.state);
        states.find(|state| state.ends_with("_ERROR")).filter(|_| is_settled(own)).unwrap_or(own)
    }

    pub fn status_of(&self, object: &Object) -> Value {
        let Status { state, deployed, execution, date, .. } = &object.status;
        match object.kind {
            Kind::Cluster => json!({
                "cluster_id": object.id, "status": state, "is_deployed": deployed, "reason": "UNSPECIFIED",
                "last_execution_id": execution, "last_deployment_date": date,
                "next_k8s_available_version": super::cluster::next_version(object),
            }),
            Kind::Environment => json!({
                "id": object.id, "state": self.sum_of(object), "last_deployment_state": state,
                "last_deployment_id": execution, "last_deployment_date": date,
                "deployment_status": object.status.freshness(),
            }),
            _ => service_status(object),
        }
    }
}

pub fn service_status(object: &Object) -> Value {
    let Status { state, execution, date, .. } = &object.status;
    let progress = match state.as_str() {
        "READY" => "NEVER",
        "CANCELED" => "CANCELED",
        state if state.ends_with("_ERROR") => "ERROR",
        state if is_settled(state) => "SUCCESS",
        _ => "ONGOING",
    };
    let action = [("STOP", "STOP"), ("RESTART", "RESTART"), ("DELET", "DELETE")]
        .into_iter()
        .find(|(stem, _)| state.contains(stem));
    json!({
        "id": object.id, "state": state, "service_deployment_status": object.status.freshness(),
        "is_part_last_deployment": execution.is_some(), "deployment_request_id": null, "deployment_requests_count": 0,
        "status_details": {"action": action.map_or("DEPLOY", |(_, action)| action), "status": progress, "sub_action": "NONE"},
    })
    .with(json!({"execution_id": execution, "last_deployment_date": date}))
}

//! Long-running operations, in each of the forms that Resource Manager's contract allows.

use serde_json::{Value as Json, json};

use super::SUBSCRIPTION;
use super::behaviour::OperationForm;
use super::documents;
use super::reply::{Answer, Refusal, sparse, timestamp};
use super::store::{Address, Kind, Store};
use crate::clock::LONG_OPERATION;
use crate::message::{Request, Response};
use crate::platforms::new_id;

/// Real URLs carry kilobytes of signature, which must come back untouched.
const SIGNED_QUERY: &str = "api-version=2016-03-30&t=638922&c=MIIH%2Bsandbox&s=a-b_c&h=h%3D";

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Work {
    Create,
    Update,
    Delete,
    /// Has had its effect already, and only takes time.
    Action,
}

pub struct Operation {
    target: Address,
    work: Work,
    ends_at: f64,
    started: String,
    /// When it ended, and why if it failed.
    outcome: Option<(String, Option<Refusal>)>,
}

impl Store {
    /// Starts an operation on an object. `status` is the answer's, in the form that Azure uses.
    pub fn begin(&mut self, request: &Request, at: &Address, work: Work, status: u16) -> Answer {
        let (id, form) = (new_id(), self.behaviour.operations);
        let object = self.existing(&at.id)?;
        if work != Work::Action {
            let properties = &mut object.document["properties"];
            properties["provisioningState"] = busy_state(at.kind, work).into();
            if matches!(at.kind, Kind::Fleet | Kind::Member) {
                properties["status"] = json!({ "lastOperationId": id });
            }
            object.operation = Some(id.clone());
        }
        let body = object.show();
        let (target, ends_at) = (at.clone(), self.now + LONG_OPERATION);
        let operation = Operation { target, work, ends_at, started: timestamp(), outcome: None };
        self.operations.insert(id.clone(), operation);

        let url = |route| {
            let provider = "providers/Microsoft.ContainerService/locations/westus";
            format!(
                "{}/subscriptions/{SUBSCRIPTION}/{provider}/{route}/{id}?{SIGNED_QUERY}",
                request.origin
            )
        };
        let response = match form {
            OperationForm::ProvisioningState => Response::json(status, body),
            OperationForm::Location => Response::empty(202),
            _ => {
                Response::json(status, body).with_header("azure-asyncoperation", url("operations"))
            }
        };
        let has_location = response.status == 202 && form != OperationForm::ProvisioningState;
        let response = if has_location {
            response.with_header("location", url("operationresults"))
        } else {
            response
        };
        Ok(self.paced(response))
    }

    pub fn end_due_operations(&mut self) {
        let is_due =
            |operation: &Operation| operation.outcome.is_none() && operation.ends_at <= self.now;
        let due = self.operations.iter().filter(|(_, operation)| is_due(operation));
        let due: Vec<_> = due.map(|(id, o)| (id.clone(), o.target.clone(), o.work)).collect();
        for (id, target, work) in due {
            let cause = self
                .behaviour
                .failing_operations
                .get(target.name())
                .filter(|_| work != Work::Action);
            let failure = cause.map(|cause| Refusal::new(400, "OperationFailed", cause));
            self.conclude(&id, &target, work, failure.as_ref());
            if let Some(operation) = self.operations.get_mut(&id) {
                operation.outcome = Some((timestamp(), failure));
            }
        }
    }

    fn conclude(&mut self, id: &str, target: &Address, work: Work, failure: Option<&Refusal>) {
        let Ok(object) = self.existing(&target.id) else { return };
        if object.operation.take_if(|current| current == id).is_none() {
            return;
        }
        object.touch();
        let properties = &mut object.document["properties"];
        match failure {
            None if work == Work::Delete => self.remove(&target.id),
            None => {
                properties["provisioningState"] = "Succeeded".into();
                documents::finish_hub(properties, target.name());
            }
            Some(failure) => {
                properties["provisioningState"] = "Failed".into();
                if let Some(status) = properties.get_mut("status") {
                    status["lastOperationError"] = failure.detail();
                }
            }
        }
    }

    /// Answers a poll of `…/operations/ID` or `…/operationresults/ID`.
    pub fn poll(&self, request: &Request, route: &str, id: &str) -> Answer {
        if self.behaviour.operations == OperationForm::Forbidden {
            return Err(Refusal::new(
                403,
                "AuthorizationFailed",
                "The caller cannot read operations.",
            ));
        }
        if request.uri.query() != Some(SIGNED_QUERY) {
            return Err(Refusal::new(400, "InvalidSignature", "The operation's URL was altered."));
        }
        let unknown = || Refusal::new(404, "NotFound", "There is no such operation.");
        let operation = self.operations.get(id).ok_or_else(unknown)?;
        let (ended, failure) = operation.outcome.clone().unzip();
        let response = match (route, failure) {
            ("operations", failure) => {
                let status = match &failure {
                    None => "InProgress",
                    Some(None) => "Succeeded",
                    Some(Some(_)) => "Failed",
                };
                let error: Json = failure.flatten().map(|failure| failure.detail()).into();
                let body = json!({
                    "name": id, "status": status, "startTime": operation.started, "endTime": ended, "error": error,
                });
                Response::json(200, sparse(body))
            }
            (_, Some(Some(failure))) => return Err(failure),
            (_, over) => Response::empty(if over.is_some() { 204 } else { 202 })
                .with_header("location", format!("{}{}", request.origin, request.uri)),
        };
        Ok(self.paced(response))
    }

    fn paced(&self, response: Response) -> Response {
        match self.behaviour.retry_after {
            Some(seconds) => response.with_header("retry-after", seconds),
            None => response,
        }
    }
}

fn busy_state(kind: Kind, work: Work) -> &'static str {
    match (kind, work) {
        (Kind::Member, Work::Create) => "Joining",
        (Kind::Member, Work::Delete) => "Leaving",
        (_, Work::Create) => "Creating",
        (_, Work::Delete) => "Deleting",
        _ => "Updating",
    }
}

//! Follows a long-running operation, and judges the object that it leaves.

use serde_json::{Value as Json, json};

use super::{Object, is_busy, state_of};
use crate::json::{items, text};
use crate::net::{Progress, Request, wait};
use crate::operation::{Error, ErrorKind, Operation, Result};
use crate::resource::{Readiness, not_understood};

/// Stands in for an operation that was not needed, or whose name was lost with its answer.
pub fn nothing_to_follow() -> Json {
    json!({"done": true})
}

/// Sends a request whose answer is a long-running operation.
pub async fn operation_of(op: &Operation, request: Request<'_>) -> Result<Json> {
    let is_one =
        |answer: &Json| text(&answer["name"]).contains("operations/") || answer["done"] == true;
    request.expecting("an operation", is_one).fetch(op).await
}

pub fn readiness(noun: &str, object: &Json) -> Readiness {
    match failure_of(noun, object) {
        _ if is_busy(object) => Readiness::Working(format!("it is {}", state_of(object))),
        Some(failure) => Readiness::Failed(failure.message().to_owned()),
        None => {
            if object["state"].as_str().is_some_and(|state| state != "RUNNING") {
                not_understood("state");
            }
            Readiness::Ready
        }
    }
}

impl Object {
    /// Waits for a create or update, and fails unless it leaves the object healthy.
    pub(super) async fn finish(&self, op: &Operation, what: &str, operation: Json) -> Result<()> {
        if let Err(error) = self.follow(op, what, operation).await {
            let failed = error.kind() == ErrorKind::Final;
            let object = if failed { self.get(op).await.ok().flatten() } else { None };
            let explained = object.and_then(|object| failure_of(self.address.kind.noun, &object));
            return Err(match explained {
                Some(failure) => failure.during(error.message()),
                None => error,
            });
        }
        failure_of(self.address.kind.noun, &self.idle(op).await?).map_or(Ok(()), Err)
    }

    pub(super) async fn follow(&self, op: &Operation, what: &str, operation: Json) -> Result<()> {
        let subject = format!("the {}'s {what}", self.address.kind.noun);
        let judge = |operation: Json| match (operation["done"] == true, operation.get("error")) {
            (false, _) => {
                let detail = operation["metadata"]["statusDetail"].as_str();
                Progress::Waiting(detail.unwrap_or("under way").to_owned())
            }
            (true, None) => Progress::Done(()),
            (true, Some(error)) => {
                let said =
                    error["message"].as_str().or(operation["metadata"]["errorDetail"].as_str());
                let said = said.unwrap_or("no reason was given").trim_end_matches('.');
                Progress::Failed(
                    Error::new(format!("{subject} failed with code {}: {said}", error["code"]))
                        .with_hint("Remove the cause, then run the command again."),
                )
            }
        };
        let name = text(&operation["name"]).to_owned();
        let path: Vec<_> = name.split('/').collect();
        // An operation that is done at once may never have been stored, so it is not polled.
        match judge(operation) {
            Progress::Done(()) => Ok(()),
            Progress::Failed(error) => Err(error),
            Progress::Waiting(_) => {
                wait(op, &subject, || operation_of(op, self.api.get(&path)), judge).await
            }
        }
    }
}

fn failure_of(noun: &str, object: &Json) -> Option<Error> {
    let state = state_of(object);
    let hint = match state {
        "DEGRADED" => "Remove the cause, then run `pulumi up` again.",
        "ERROR" => {
            "It cannot recover. If it never ran, the next `pulumi up` replaces it; otherwise \
                 use `pulumi up --replace`."
        }
        _ => return None,
    };
    let errors = items(&object["errors"]).iter();
    let errors: Vec<_> = errors.filter_map(|error| error["message"].as_str()).collect();
    let why = if errors.is_empty() { String::new() } else { format!(": {}", errors.join(" ")) };
    Some(Error::new(format!("the {noun} is in state {state}{why}")).with_hint(hint))
}

//! A long-running operation, and what it does to its target when it ends.

use serde::{Deserialize, Serialize};
use serde_json::{Value as Json, json};
use uuid::Uuid;

use super::paths::{set, text};
use super::rules::Kind;
use super::status::Status;
use crate::clock::{LONG_OPERATION, Timer};

const PACKAGE: &str = "type.googleapis.com/google.cloud.gkemulticloud.v1";

#[derive(Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum Verb {
    Create,
    Update,
    Delete,
}

pub struct Operation {
    pub name: String,
    pub verb: Verb,
    pub target: String,
    /// The target as it is to be on success.
    pub outcome: Json,
    pub failure: Option<Status>,
    pub timer: Timer,
    pub cancelled: bool,
    began: String,
    pub ended: Option<String>,
}

impl Operation {
    pub fn new(verb: Verb, outcome: Json, timer: Timer) -> Self {
        let target = text(&outcome, "name").to_owned();
        let place: Vec<_> = target.split('/').take(4).collect();
        let name = format!("{}/operations/{}", place.join("/"), Uuid::new_v4());
        let (failure, cancelled, began, ended) = (None, false, now(), None);
        Self { name, verb, target, outcome, failure, timer, cancelled, began, ended }
    }

    /// One that had nothing to wait for. It is never stored.
    pub fn instant(mut self) -> Json {
        self.ended = Some(now());
        self.show()
    }

    pub fn show(&self) -> Json {
        let metadata = json!({
            "@type": format!("{PACKAGE}.OperationMetadata"),
            "createTime": self.began, "target": self.target, "verb": self.verb,
        });
        let mut shown = json!({ "name": self.name, "metadata": metadata });
        set(&mut shown, "metadata.requestedCancellation", self.cancelled.then_some(true).into());
        let Some(ended) = &self.ended else {
            shown["metadata"]["statusDetail"] = self.progress().into();
            return shown;
        };
        shown["done"] = true.into();
        shown["metadata"]["endTime"] = ended.as_str().into();
        if let Some(failure) = &self.failure {
            shown["error"] = failure.numeric();
            shown["metadata"]["errorDetail"] = failure.message.as_str().into();
        } else if let (Verb::Create | Verb::Update, Some(kind)) =
            (self.verb, Kind::of(&self.target))
        {
            shown["response"] = self.outcome.clone();
            shown["response"]["@type"] = format!("{PACKAGE}.{}", kind.message_name()).into();
        } else {
            shown["response"] = json!({ "@type": "type.googleapis.com/google.protobuf.Empty" });
        }
        shown
    }

    fn progress(&self) -> String {
        let doing = match self.verb {
            Verb::Create => "Creating",
            Verb::Update => "Updating",
            Verb::Delete => "Deleting",
        };
        let step = (self.timer.elapsed() / LONG_OPERATION * 3.0).min(2.0) as u8 + 1;
        format!("{doing} Azure resources (step {step} of 3)")
    }
}

/// Moves an object to `state`, with a new etag. A client has neither.
pub fn enter(object: &mut Json, state: &str) {
    let busy = matches!(state, "PROVISIONING" | "RECONCILING" | "STOPPING");
    set(object, "reconciling", busy.then_some(true).into());
    object["updateTime"] = now().into();
    if Kind::of(text(object, "name")) != Some(Kind::Client) {
        object["state"] = state.into();
        object["etag"] = Uuid::new_v4().simple().to_string().into();
    }
}

pub fn now() -> String {
    jiff::Timestamp::now().to_string()
}

//! Reading, listing, patching and deleting.

use http::Method;
use serde_json::{Value as Json, json};

use super::apply::FIELD_MANAGER;
use super::client::{Call, Client};
use super::discovery::{Address, Kind};
use super::refusal;
use crate::json::{items, text};
use crate::net::{Progress, wait};
use crate::operation::{Operation, Result, absent_if};

pub fn uid(object: &Json) -> &str {
    text(&object["metadata"]["uid"])
}

/// Such an object still accepts writes, and disappears all the same.
pub fn is_terminating(object: &Json) -> bool {
    !object["metadata"]["deletionTimestamp"].is_null()
}

impl Client {
    /// `None` if the object, its namespace or its kind does not exist.
    pub async fn get(&self, op: &Operation, address: &Address) -> Result<Option<Json>> {
        self.fetch(op, address.path()?).await
    }

    pub(super) async fn fetch(&self, op: &Operation, path: String) -> Result<Option<Json>> {
        absent_if(self.send(op, Call::new(Method::GET, path)).await, refusal::is_absent)
    }

    /// Every page. No `namespace` means all of them, and an empty `label_selector` every object.
    pub async fn list(
        &self,
        op: &Operation,
        kind: &Kind,
        namespace: Option<&str>,
        label_selector: &str,
    ) -> Result<Vec<Json>> {
        let (mut objects, mut position) = (Vec::new(), String::new());
        loop {
            let call = Call::new(Method::GET, kind.path(namespace)?)
                .query("limit", "500")
                .query("labelSelector", label_selector)
                .query("continue", &position);
            let mut page = self.send(op, call).await?;
            if let Json::Array(items) = page["items"].take() {
                objects.extend(items);
            }
            position = text(&page["metadata"]["continue"]).to_owned();
            if position.is_empty() {
                return Ok(objects);
            }
        }
    }

    /// Sends a JSON merge patch. A field that it sets is not removed by a later apply.
    pub async fn merge_patch(
        &self,
        op: &Operation,
        address: &Address,
        patch: &Json,
    ) -> Result<Json> {
        let call = Call::new(Method::PATCH, address.path()?).query("fieldManager", FIELD_MANAGER);
        self.send(op, call.body("application/merge-patch+json", patch)).await
    }

    /// Deletes the object with this `uid`, and no successor of the same name.
    /// Returns whether it is gone already; finalizers can hold it for longer.
    pub async fn delete(&self, op: &Operation, address: &Address, uid: &str) -> Result<bool> {
        // Without a policy, a Job would leave its Pods behind.
        let options = json!({ "propagationPolicy": "Background", "preconditions": { "uid": uid } });
        let call = Call::new(Method::DELETE, address.path()?).body("application/json", &options);
        match self.send(op, call).await {
            Ok(answer) => Ok(answer["kind"] == "Status"),
            Err(error) if refusal::is_absent(&error) => Ok(true),
            Err(error) if error.status() == Some(409) => match self.get(op, address).await? {
                Some(live) if self::uid(&live) == uid && !is_terminating(&live) => Err(error),
                live => Ok(live.is_none_or(|live| self::uid(&live) != uid)),
            },
            Err(error) => Err(error),
        }
    }

    pub async fn wait_until_gone(
        &self,
        op: &Operation,
        address: &Address,
        uid: &str,
    ) -> Result<()> {
        let judge = |live: Option<Json>| match live.filter(|live| self::uid(live) == uid) {
            None => Progress::Done(()),
            Some(live) => {
                let finalizers = [&live["metadata"]["finalizers"], &live["spec"]["finalizers"]];
                let names: Vec<_> = finalizers.into_iter().flat_map(items).map(text).collect();
                Progress::Waiting(match names.is_empty() {
                    true => "terminating".to_owned(),
                    false => format!("held by the finalizer {}", names.join(", ")),
                })
            }
        };
        wait(op, &format!("{address} to be deleted"), || self.get(op, address), judge).await
    }
}

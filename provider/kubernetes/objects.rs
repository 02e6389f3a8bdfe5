//! Reading, listing, patching and deleting.

use http::Method;
use serde_json::{Value as Json, json};

use super::apply::FIELD_MANAGER;
use super::call::Call;
use super::client::Client;
use super::discovery::{Address, Kind};
use crate::json::{items, text};
use crate::net::{Progress, wait};
use crate::operation::{Error, Operation, Result, absent_if};

const METADATA_ONLY: &str =
    "application/json;g=meta.k8s.io;v=v1;as=PartialObjectMetadataList,application/json";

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
        absent_if(self.send(op, Call::on(Method::GET, address)?).await, Error::is_absence)
    }

    /// Every page. No `namespace` means all of them, and an empty `label_selector` every object.
    pub async fn list(
        &self,
        op: &Operation,
        kind: &Kind,
        namespace: Option<&str>,
        label_selector: &str,
    ) -> Result<Vec<Json>> {
        let all = || Call::on_all(Method::GET, kind, namespace);
        self.pages(op, || Ok(all()?.query("labelSelector", label_selector)), Some).await
    }

    /// What `pick` takes from each object, of which it gets only the metadata.
    pub async fn scan<T>(
        &self,
        op: &Operation,
        kind: &Kind,
        namespace: Option<&str>,
        pick: impl Fn(Json) -> Option<T>,
    ) -> Result<Vec<T>> {
        let call = || Ok(Call::on_all(Method::GET, kind, namespace)?.accepting(METADATA_ONLY));
        Ok(absent_if(self.pages(op, call, pick).await, Error::is_absence)?.unwrap_or_default())
    }

    async fn pages<T>(
        &self,
        op: &Operation,
        call: impl Fn() -> Result<Call>,
        pick: impl Fn(Json) -> Option<T>,
    ) -> Result<Vec<T>> {
        let (mut picked, mut position) = (Vec::new(), String::new());
        loop {
            let call = call()?.query("limit", "500").query("continue", &position);
            let mut page = self.send(op, call).await?;
            if let Json::Array(items) = page["items"].take() {
                picked.extend(items.into_iter().filter_map(&pick));
            }
            position = text(&page["metadata"]["continue"]).to_owned();
            if position.is_empty() {
                return Ok(picked);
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
        let call = Call::on(Method::PATCH, address)?.query("fieldManager", FIELD_MANAGER);
        self.send(op, call.body("application/merge-patch+json", patch)).await
    }

    /// Deletes the object with this `uid`, and no successor of the same name.
    /// Returns whether it is gone already; finalizers can hold it for longer.
    pub async fn delete(&self, op: &Operation, address: &Address, uid: &str) -> Result<bool> {
        // Without a policy, a Job would leave its Pods behind.
        let options = json!({ "propagationPolicy": "Background", "preconditions": { "uid": uid } });
        let call = Call::on(Method::DELETE, address)?.body("application/json", &options);
        let if_it_stays = match self.send(op, call).await {
            Ok(_) => Error::new("the request succeeded, but the object is still there")
                .with_hint("Check any proxy on the way to the API server."),
            Err(error) if error.is_absence() => return Ok(true),
            Err(error) if error.status() == Some(409) => error,
            Err(error) => return Err(error),
        };
        match self.get(op, address).await?.filter(|live| self::uid(live) == uid) {
            None => Ok(true),
            Some(live) if is_terminating(&live) => Ok(false),
            Some(_) => Err(if_it_stays),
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

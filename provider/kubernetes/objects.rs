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

/// Which objects of a kind to list, and how much of each. An empty selector takes them all.
#[derive(Clone, Copy)]
pub struct Selection<'a> {
    pub namespace: Option<&'a str>,
    pub labels: &'a str,
    pub fields: &'a str,
    pub only_metadata: bool,
    pub page_size: u32,
}

impl Selection<'_> {
    pub const WHOLE: Self =
        Self { namespace: None, labels: "", fields: "", only_metadata: false, page_size: 500 };
    pub const METADATA: Self = Self { only_metadata: true, ..Self::WHOLE };

    fn call(self, kind: &Kind) -> Result<Call> {
        let mut call = Call::on_all(Method::GET, kind, self.namespace)?;
        for (name, selector) in [("labelSelector", self.labels), ("fieldSelector", self.fields)] {
            if !selector.is_empty() {
                call = call.query(name, selector);
            }
        }
        let call = call.query("limit", &self.page_size.to_string());
        Ok(if self.only_metadata { call.accepting(METADATA_ONLY) } else { call })
    }
}

/// Where the listed `object` of this kind is.
pub fn address_of(kind: &Kind, object: &Json) -> Address {
    kind.at(text(&object["metadata"]["namespace"]), text(&object["metadata"]["name"]))
}

/// The condition `name` in an object's status, or null.
pub fn condition_of<'a>(object: &'a Json, name: &str) -> &'a Json {
    let mut conditions = items(&object["status"]["conditions"]).iter();
    conditions.find(|each| each["type"] == name).unwrap_or(&Json::Null)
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
        let selection = Selection { namespace, labels: label_selector, ..Selection::WHOLE };
        self.select(op, kind, selection, Some).await
    }

    /// What `pick` takes from each object, of which it gets only the metadata.
    pub async fn scan<T>(
        &self,
        op: &Operation,
        kind: &Kind,
        namespace: Option<&str>,
        pick: impl Fn(Json) -> Option<T>,
    ) -> Result<Vec<T>> {
        let picked = self.select(op, kind, Selection { namespace, ..Selection::METADATA }, pick);
        Ok(absent_if(picked.await, Error::is_absence)?.unwrap_or_default())
    }

    /// What `pick` takes from each selected object. Only one page is held at a time.
    pub async fn select<T>(
        &self,
        op: &Operation,
        kind: &Kind,
        selection: Selection<'_>,
        pick: impl Fn(Json) -> Option<T>,
    ) -> Result<Vec<T>> {
        let (mut picked, mut position) = (Vec::new(), String::new());
        loop {
            let call = selection.call(kind)?.query("continue", &position);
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

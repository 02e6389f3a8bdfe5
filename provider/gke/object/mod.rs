//! The life of a client, cluster or node pool. Every write is a long-running operation.

mod operation;

use std::collections::HashSet;
use std::sync::atomic::{AtomicU32, Ordering};

use serde_json::Value as Json;
use tokio::time::Instant;

pub use self::operation::readiness;
use self::operation::{nothing_to_follow, operation_of};
use super::address::{Address, CollectionType, Id, last_segment};
use super::blocks::normalized;
use super::google::{Google, status_of};
use super::mask::Revision;
use crate::json::{items, text};
use crate::net::{Api, Progress, resend_while_busy, wait, write_once};
use crate::operation::{Error, Operation, Result, absent_if};
use crate::resource::{Context, Listed};

/// How often a write is sent although nothing was found to be in its way.
const MOST_UNEXPLAINED_CONFLICTS: u32 = 3;

pub struct Object {
    api: Api,
    pub address: Address,
}

impl Object {
    pub fn at(cx: &Context, address: Address) -> Result<Self> {
        Ok(Self { api: cx.platform::<Google>()?.api(&address.place)?, address })
    }

    pub fn with_id(cx: &Context, kind: CollectionType, id: &str) -> Result<Self> {
        let id = Id::parse(id, kind).ok_or_else(|| cx.malformed_id())?;
        let place = cx.platform::<Google>()?.place(id.project, Some(id.location))?;
        let cluster = id.cluster.map(str::to_owned);
        Self::at(cx, Address { cluster, ..Address::new(place, kind, id.name) })
    }

    /// `None` only if the API itself says so: a 403 or a gateway's 404 is an error.
    pub async fn get(&self, op: &Operation) -> Result<Option<Json>> {
        let is_it = |object: &Json| name_of(object) == self.address.name;
        let request = self.api.get(&self.address.path()).expecting("the object", is_it);
        absent_if(request.fetch(op).await, Error::is_absence)
    }

    pub async fn access_token(&self, op: &Operation) -> Result<Json> {
        let request = self.api.get(&self.address.path()).verb("generateAzureAccessToken").issuing();
        request.expecting("a token", |answer| answer["accessToken"].is_string()).fetch(op).await
    }

    /// Everything in the collection that this object would be in.
    pub async fn list(&self, op: &Operation) -> Result<Vec<Listed>> {
        let listed = |object: &Json| {
            let name = name_of(object);
            // The ID is built from our address, because the API's name holds the project's number.
            Listed { id: Address { name: name.clone(), ..self.address.clone() }.to_string(), name }
        };
        Ok(self.collection(op).await?.iter().map(listed).collect())
    }

    pub async fn create(&self, cx: &Context, body: Json) -> Result<()> {
        let Address { kind, name, .. } = &self.address;
        // Checking first means that an object which is found after a lost answer must be ours.
        if self.get(cx).await?.is_some() {
            let hint = format!("Choose another name, or import it with the ID {}.", self.address);
            let error = Error::new(format!("the {} {name} already exists", kind.noun));
            return Err(error.with_import_hint(hint));
        }
        let body = normalized(body);
        let send = || {
            let request = self.api.post(&self.address.collection());
            operation_of(cx, request.query(kind.id_parameter, name).json(&body))
        };
        let find =
            |op: Operation| async move { Ok(self.get(&op).await?.map(|_| nothing_to_follow())) };
        let operation = self.in_turn(cx, || write_once(cx, send, find)).await?;
        cx.created(self.address.to_string());
        let finished = self.finish(cx, "creation", operation).await;
        if finished.is_err() && matches!(self.get(cx).await, Ok(None)) {
            cx.rolled_back();
        }
        finished
    }

    pub async fn update(&self, cx: &Context, revision: &Revision) -> Result<()> {
        // The etag makes a repeated PATCH a conflict, after which there is nothing left to send.
        let attempt = || async {
            let live = normalized(self.idle(cx).await?);
            // An object in `ERROR` accepts no write, and its own errors explain more than a
            // refusal.
            let Some(patch) = revision.patch(&live).filter(|_| live["state"] != "ERROR") else {
                return Ok(nothing_to_follow());
            };
            let request = self.api.patch(&self.address.path()).query("updateMask", &patch.mask);
            operation_of(cx, request.json(&patch.body)).await
        };
        let operation = self.in_turn(cx, attempt).await?;
        self.finish(cx, "update", operation).await
    }

    pub async fn delete(&self, cx: &Context, ignore_errors: bool) -> Result<()> {
        let attempt = || {
            let request = self.api.delete(&self.address.path()).query("allowMissing", "true");
            let request =
                if ignore_errors { request.query("ignoreErrors", "true") } else { request };
            operation_of(cx, request)
        };
        let Some(operation) = absent_if(self.in_turn(cx, attempt).await, Error::is_absence)? else {
            return Ok(());
        };
        self.follow(cx, "deletion", operation).await?;
        let goal = format!("the {} to disappear", self.address.kind.noun);
        let accepted = Instant::now();
        let judge = |seen: Option<Json>| match seen {
            Some(object) if is_busy(&object) => Progress::Waiting(state_of(&object).to_owned()),
            Some(_) => Progress::not_being_deleted(accepted, "there"),
            None => Progress::Done(()),
        };
        wait(cx, &goal, || self.get(cx), judge).await
    }

    /// The object, once no operation is running on it.
    pub async fn idle(&self, op: &Operation) -> Result<Json> {
        let noun = self.address.kind.noun;
        let judge = |seen: Option<Json>| match seen {
            Some(object) if is_busy(&object) => Progress::Waiting(state_of(&object).to_owned()),
            Some(object) => Progress::Done(object),
            None => Progress::Failed(Error::vanished(format!("the {noun}"))),
        };
        wait(op, &format!("the {noun} to be ready"), || self.get(op), judge).await
    }

    pub async fn collection(&self, op: &Operation) -> Result<Vec<Json>> {
        let (key, mut objects, mut tokens) =
            (self.address.kind.collection, Vec::new(), HashSet::new());
        // The API leaves out an empty list, so `{}` is a page.
        let is_page = move |page: &Json| match page[key].as_array() {
            Some(all) => all.iter().all(|object| object["name"].is_string()),
            None => {
                page.as_object().is_some_and(|page| page.keys().all(|it| it == "nextPageToken"))
            }
        };
        let mut request = self.api.get(&self.address.collection());
        loop {
            let page =
                request.query("pageSize", "200").expecting("a list", is_page).fetch(op).await?;
            objects.extend_from_slice(items(&page[key]));
            // A short or empty page need not be the last.
            let Some(token) = page["nextPageToken"].as_str().filter(|token| !token.is_empty())
            else {
                return Ok(objects);
            };
            if !tokens.insert(token.to_owned()) {
                return Err(Error::new("Google's list leads back to a page that it gave before"));
            }
            request = self.api.get(&self.address.collection()).query("pageToken", token);
        }
    }

    /// Sends a write, and sends it again after whatever operation was in its way has ended.
    async fn in_turn<Sent>(&self, op: &Operation, mut send: impl FnMut() -> Sent) -> Result<Json>
    where
        Sent: Future<Output = Result<Json>>,
    {
        let is_conflict = |it: &Error| matches!(status_of(it), "ABORTED" | "FAILED_PRECONDITION");
        // Google words a permanent refusal like a busy one, so refusals are counted while nothing
        // is busy.
        let unexplained = &AtomicU32::new(0);
        let judge = |family: Vec<Json>| match family.iter().find(|each| is_busy(each)) {
            Some(busy) => {
                unexplained.store(0, Ordering::Relaxed);
                Progress::Waiting(format!("{} is {}", name_of(busy), state_of(busy)))
            }
            None => Progress::Done(()),
        };
        let goal = "another operation to end";
        let attempt = || {
            let sent = send();
            async move {
                let outcome = sent.await;
                if outcome.as_ref().is_err_and(is_conflict) {
                    unexplained.fetch_add(1, Ordering::Relaxed);
                    wait(op, goal, || self.family(op), judge).await?;
                }
                outcome
            }
        };
        resend_while_busy(op, goal, attempt, |error| {
            let may_pass = unexplained.load(Ordering::Relaxed) < MOST_UNEXPLAINED_CONFLICTS;
            (is_conflict(error) && may_pass).then(|| error.message().to_owned())
        })
        .await
    }

    /// The objects whose operations can hold up this one's: a cluster and its pools.
    async fn family(&self, op: &Operation) -> Result<Vec<Json>> {
        let Some(cluster) = self.address.whole_cluster() else {
            return Ok(Vec::from_iter(self.get(op).await?));
        };
        let [pools, cluster] =
            [cluster.node_pool(""), cluster].map(|address| Self { api: self.api.clone(), address });
        let pools = absent_if(pools.collection(op).await, Error::is_absence)?.unwrap_or_default();
        Ok(cluster.get(op).await?.into_iter().chain(pools).collect())
    }
}

fn is_busy(object: &Json) -> bool {
    object["reconciling"] == true
        || matches!(object["state"].as_str(), Some("PROVISIONING" | "RECONCILING" | "STOPPING"))
}

fn state_of(object: &Json) -> &str {
    object["state"].as_str().unwrap_or("changing")
}

fn name_of(object: &Json) -> String {
    last_segment(text(&object["name"]))
}

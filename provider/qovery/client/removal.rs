//! Deletes what takes time to tear down: a cluster, an environment or a service.

use serde_json::Value as Json;

use super::absence::not_deleted;
use super::kind::{CLUSTER, ENVIRONMENT};
use super::patience::{Patience, TIME_TO_BEGIN};
use super::{Batch, Collection, Status, Watch, may_be_missing, results};
use crate::json::{items, text};
use crate::net::{Progress, wait};
use crate::operation::{Error, Operation, Result};
use crate::resource::Context;

impl Collection {
    /// Waits until nothing else is going on, deletes the object with the parameters in `query`,
    /// and returns when it is gone. One that is gone already is a success.
    pub async fn delete_and_wait(
        &self,
        cx: &Context,
        id: &str,
        query: &[(&str, &str)],
    ) -> Result<()> {
        let is_service = self.kind.parent == Some(&ENVIRONMENT);
        let batch = Batch::join(cx, if is_service { &self.parent } else { "" })?;
        let watch = match self.kind {
            kind if *kind == CLUSTER => Watch::cluster(cx, &self.parent, id)?,
            kind if *kind == ENVIRONMENT => Watch::environment(cx, id)?,
            _ => Watch::environment(cx, &self.parent)?,
        };
        if batch.service(cx, self, id, batch.gather(cx).await?).await?.is_none() {
            return Ok(());
        }
        let request = |status: &Status| {
            let mut request = self.qovery.delete(&self.path(id, &[]));
            for (name, value) in query {
                request = request.query(name, value);
            }
            let is_deleted = self.own_status(status, id).is_some_and(|own| own.state.is_deleted());
            (!is_deleted).then_some(((), request))
        };
        let started = match is_service {
            true => watch.start_at_once(cx, request).await,
            false => watch.start(cx, request).await,
        };
        let before = match started {
            Ok(Some(started)) => started.before,
            Ok(None) => return Ok(()),
            Err(error) => return self.unless_gone(cx, id, error).await,
        };

        let noun = self.kind.noun;
        let before = self.own_status(&before, id);
        // Where actions are queued, a run that ends meanwhile may be somebody else's.
        let is_queued = *self.kind != CLUSTER;
        let (mut has_begun, mut idle) = (false, Patience::new(TIME_TO_BEGIN));
        let judge = |status: Option<Status>| {
            let Some(status) = status else { return Progress::Done(()) };
            let Some(own) = self.own_status(&status, id) else {
                return Progress::Waiting("still there".to_owned());
            };
            has_begun |= before.is_none_or(|before| own.has_new_action_since(before))
                && (own.state.is_about_deleting() || !is_queued);
            match &own.state {
                state if state.is_deleted() => Progress::Done(()),
                state if has_begun && (state.is_failed() || state.is_cancelled()) => {
                    let error = Error::new(format!("the {noun} was not deleted: it is {state}"));
                    Progress::Failed(error.with_hint(
                        "The deployment logs in the Qovery console give the cause. Once it is \
                         fixed, run the same command again.",
                    ))
                }
                state if idle.runs_out(state.is_settled() && status.state.is_settled()) => {
                    Progress::Failed(not_deleted(noun))
                }
                state => Progress::Waiting(state.to_string()),
            }
        };
        let look = || async {
            batch.gather(cx).await?;
            self.status_unless_gone(cx, &watch, id).await
        };
        wait(cx, &format!("the {noun} to be deleted"), look, judge).await
    }

    /// For an update that follows a run which was killed, perhaps while it deleted this service.
    pub async fn refuse_if_being_deleted(&self, cx: &Context, id: &str) -> Result<()> {
        let status = Watch::environment(cx, &self.parent)?.status(cx).await?;
        match self.own_status(&status, id).map(|own| &own.state) {
            Some(state) if state.is_about_deleting() && state.is_busy() => {
                Err(Error::new(format!("the {} is being deleted: it is {state}", self.kind.noun))
                    .with_hint("Once it is gone, `pulumi up --refresh` creates it again."))
            }
            _ => Ok(()),
        }
    }

    /// For an object that has no status, but may linger after its DELETE.
    pub async fn wait_until_gone(&self, op: &Operation, id: &str) -> Result<()> {
        let judge = |object: Option<_>| match object {
            Some(_) => Progress::Waiting("still there".to_owned()),
            None => Progress::Done(()),
        };
        let goal = format!("the {} to be deleted", self.kind.noun);
        wait(op, &goal, || self.find(op, id), judge).await
    }

    async fn status_unless_gone(
        &self,
        op: &Operation,
        watch: &Watch,
        id: &str,
    ) -> Result<Option<Status>> {
        match watch.status(op).await {
            Ok(status) if self.own_status(&status, id).is_some() => Ok(Some(status)),
            // Any list that was asked for after the last poll is fresh enough, so deletions share
            // one.
            Ok(status) => {
                let (qovery, path) = (&self.qovery, self.list_path());
                let listed = qovery.reads.get(qovery, op, &path, watch.seen_until()).await;
                let is_there = match listed {
                    Ok(listed) => results(&listed.answer)?.iter().any(|it| it["id"] == id),
                    Err(_) => self.find(op, id).await?.is_some(),
                };
                Ok(is_there.then_some(status))
            }
            Err(error) if may_be_missing(&error) => match self.find(op, id).await? {
                Some(object) if object["status"] != "DELETED" => Err(error),
                _ => Ok(None),
            },
            Err(error) => Err(error),
        }
    }

    /// Whether Qovery is deleting this environment or service, or is about to.
    pub async fn is_being_deleted(&self, cx: &Context, id: &str) -> Result<bool> {
        let environment = if *self.kind == ENVIRONMENT { id } else { self.parent() };
        let watch = Watch::environment(cx, environment)?;
        // The queue is read first, because a request leaves it at the moment that it shows in the
        // status.
        let queue = match watch.queue(cx).await {
            Err(error) if may_be_missing(&error) => Vec::new(),
            queue => queue?,
        };
        if queue.iter().any(|request| deletes(request, id)) {
            return Ok(true);
        }
        let status = self.status_unless_gone(cx, &watch, id).await?;
        let own = status.as_ref().and_then(|status| self.own_status(status, id));
        Ok(own.is_some_and(|own| own.state.is_about_deleting() && !own.state.is_failed()))
    }

    /// The object's own part of what its watch shows.
    fn own_status<'a>(&self, status: &'a Status, id: &str) -> Option<&'a Status> {
        if self.kind.parent != Some(&ENVIRONMENT) {
            return Some(status);
        }
        status.of_service(id)
    }
}

/// Whether a queued request may delete the service or environment `id`. A request for an
/// environment cannot be told from one for its services, so both count until they begin.
fn deletes(request: &Json, id: &str) -> bool {
    let mut services = items(&request["stages"]).iter().flat_map(|stage| items(&stage["services"]));
    text(&request["trigger_action"]).starts_with("DELETE")
        && (request["identifier"]["environment_id"] == id
            || services.any(|service| service["identifier"]["service_id"] == id))
}

//! Looks at an environment or a cluster, and sends it a request once it is idle.

use std::collections::{HashMap, HashSet};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use futures::future::join_all;
use serde_json::Value as Json;
use tokio::time::Instant;

use super::busy::{COULD_CANCEL, WhenBusy};
use super::status::{MOST_SERVICES_NAMED, ServiceStatus};
use super::{CLUSTER, ENVIRONMENT, Qovery, Status, results};
use crate::json::{items, text};
use crate::net::{Request, resend_while_busy};
use crate::operation::{During, Error, ErrorKind, Operation, Result, lock};
use crate::resource::Context;

/// How long Qovery's own Terraform provider gives an action to show in the status.
const STATUS_LAG: Duration = Duration::from_secs(5);
const LAST_LOOK: Duration = Duration::from_secs(2);
const ROLLOUT_LIMIT: Duration = Duration::from_secs(3600);

/// Which services take part in an environment's actions.
pub struct Participants {
    /// Whether any service takes part. If none does, Qovery accepts an action and never starts it.
    pub has_work: bool,
    /// All of them, as Qovery describes them.
    pub services: Vec<Json>,
    skipped: HashSet<String>,
}

impl Participants {
    pub fn is_skipped(&self, id: &str) -> bool {
        self.skipped.contains(id)
    }

    /// `status` without the services that take no part.
    pub fn view(&self, status: Status) -> Status {
        status.without(&self.skipped)
    }
}

/// A request that Qovery has accepted.
pub(super) struct Started<T> {
    pub chosen: T,
    pub before: Status,
    pub answer: Json,
}

/// One call's view of an environment or a cluster. All who watch the same one share their polls.
pub struct Watch {
    pub(super) qovery: Arc<Qovery>,
    pub(super) noun: &'static str,
    path: Vec<String>,
    status_call: &'static str,
    /// A status is new to this watch only if it was asked for after this time.
    seen_until: Mutex<Instant>,
    /// The services' names by ID, once they have been listed.
    names: Mutex<HashMap<String, String>>,
    pub(super) when_busy: WhenBusy,
    pub(super) failure_hint: &'static str,
    pub(super) rollout_limit: Duration,
}

impl Watch {
    pub fn environment(cx: &Context, id: &str) -> Result<Self> {
        Self::new(cx, ENVIRONMENT.noun, &["environment", id], "statuses")
    }

    pub fn cluster(cx: &Context, organization: &str, id: &str) -> Result<Self> {
        Self::new(cx, CLUSTER.noun, &["organization", organization, "cluster", id], "status")
    }

    fn new(
        cx: &Context,
        noun: &'static str,
        path: &[&str],
        status_call: &'static str,
    ) -> Result<Self> {
        let path = path.iter().map(|segment| (*segment).to_owned()).collect();
        let seen_until = Mutex::new(Instant::now());
        Ok(Self {
            qovery: cx.platform()?,
            noun,
            path,
            status_call,
            seen_until,
            names: Mutex::default(),
            when_busy: WhenBusy::Wait,
            failure_hint: "",
            rollout_limit: ROLLOUT_LIMIT,
        })
    }

    /// Adds advice to the error for a failed service, for when that failure keeps `up` from
    /// reaching the fix.
    pub fn with_failure_hint(self, failure_hint: &'static str) -> Self {
        Self { failure_hint, ..self }
    }

    pub fn when_busy(self, when_busy: WhenBusy) -> Self {
        Self { when_busy, ..self }
    }

    /// How long an application or container may take to become healthy, if not an hour.
    pub fn with_rollout_limit(self, limit: Option<Duration>) -> Self {
        Self { rollout_limit: limit.unwrap_or(ROLLOUT_LIMIT), ..self }
    }

    pub(super) fn path<'a>(&'a self, call: &[&'a str]) -> Vec<&'a str> {
        self.path.iter().map(String::as_str).chain(call.iter().copied()).collect()
    }

    /// When the last status that it has seen was asked for.
    pub(super) fn seen_until(&self) -> Instant {
        *lock(&self.seen_until)
    }

    /// A status that this watch has not seen yet.
    pub async fn status(&self, op: &Operation) -> Result<Status> {
        let since = self.seen_until();
        let path = self.path(&[self.status_call]);
        let reading = self.qovery.reads.get(&self.qovery, op, &path, since).await?;
        *lock(&self.seen_until) = reading.asked_at;
        let status = Status::new(&reading.answer);
        let mut status = status.during(format_args!("reading the {}'s status", self.noun))?;
        for service in &mut status.services {
            service.name = lock(&self.names).get(&service.id).cloned().unwrap_or_default();
        }
        Ok(status)
    }

    /// After an unfinished run, gives that run's action time to show, unless it has been seen to
    /// fail.
    pub async fn catch_up(&self, op: &Operation) -> Result<()> {
        let state = self.status(op).await?.state;
        if state.is_settled() && !state.is_failed() {
            op.status("waiting to see if the last run has left an action under way");
            op.sleep(STATUS_LAG).await?;
        }
        Ok(())
    }

    /// Whether an environment has an action that has not begun, which its status does not show.
    pub async fn has_queued_action(&self, op: &Operation) -> Result<bool> {
        Ok(!self.queue(op).await?.is_empty())
    }

    /// An environment's requests that have not begun.
    pub(super) async fn queue(&self, op: &Operation) -> Result<Vec<Json>> {
        let queue = self.qovery.get(&self.path(&["deploymentQueue"])).fetch(op).await;
        queue.and_then(|it| Ok(results(&it)?.to_vec())).during("reading the deployment queue")
    }

    /// The services of an environment, by whether its actions leave them out.
    pub async fn participants(&self, op: &Operation) -> Result<Participants> {
        if self.noun != ENVIRONMENT.noun {
            return Ok(Participants {
                has_work: true,
                services: Vec::new(),
                skipped: HashSet::new(),
            });
        }
        let (qovery, since) = (&self.qovery, Instant::now());
        let [stages, all] = ["deploymentStage", "services"].map(|list| self.path(&[list]));
        let [stages, all] = [&stages, &all].map(|path| qovery.reads.get(qovery, op, path, since));
        let (stages, all) = tokio::try_join!(stages, all)?;
        let stages = results(&stages.answer).during("reading the deployment stages")?;
        let all = results(&all.answer).during("listing the services")?.to_vec();
        let names = all.iter().map(|it| [&it["id"], &it["name"]].map(|it| text(it).to_owned()));
        *lock(&self.names) = names.map(<(_, _)>::from).collect();
        let services = stages.iter().flat_map(|stage| items(&stage["services"]));
        let (skipped, active): (Vec<_>, _) = services.partition(|it| it["is_skipped"] == true);
        let skipped = skipped.iter().map(|it| text(&it["service_id"]).to_owned()).collect();
        Ok(Participants { has_work: !active.is_empty(), services: all, skipped })
    }

    /// Waits until nothing is under way, then sends what `request` returns for that status.
    pub(super) async fn start<'a, T: Send>(
        &self,
        op: &Operation,
        request: impl Fn(&Status) -> Option<(T, Request<'a>)> + Send + Sync,
    ) -> Result<Option<Started<T>>> {
        let _turn = self.qovery.turns.lock(op, self.path.join("/")).await?;
        *lock(&self.seen_until) = Instant::now();
        self.start_at_once(op, request).await
    }

    /// The same for a request about one service, which need not wait for its turn. The first status
    /// may be one that another call has asked for since this watch began.
    pub(super) async fn start_at_once<'a, T: Send>(
        &self,
        op: &Operation,
        request: impl Fn(&Status) -> Option<(T, Request<'a>)> + Send + Sync,
    ) -> Result<Option<Started<T>>> {
        let send = || async {
            let before = self.settled(op).await?;
            let Some((chosen, request)) = request(&before) else { return Ok(None) };
            let reply = request.send(op).await;
            *lock(&self.seen_until) = Instant::now();
            Ok(Some(Started { chosen, before, answer: reply?.json }))
        };
        // Qovery answers 409 if somebody else's action has just begun and ours cannot be queued.
        let obstacle =
            |error: &Error| (error.status() == Some(409)).then(|| error.message().into());
        resend_while_busy(op, &format!("the {}", self.noun), send, obstacle).await
    }

    /// The services as a message names them, as in "the container `web` is DEPLOYING".
    pub(super) async fn named(&self, op: &Operation, services: &[&ServiceStatus]) -> String {
        let services = &services[..services.len().min(MOST_SERVICES_NAMED)];
        let names = services.iter().map(|service| async {
            if !service.name.is_empty() {
                return service.name.clone();
            }
            let object = self.qovery.get(&[service.kind, &service.id]).fetch(op).await;
            object.map_or(service.id.clone(), |object| text(&object["name"]).to_owned())
        });
        let names = join_all(Vec::from_iter(names)).await;
        let named = services.iter().zip(names).map(|(service, name)| {
            format!("the {} `{name}` is {}", service.kind, service.status.state)
        });
        named.collect::<Vec<_>>().join("; ")
    }

    /// Adds to a time-out the services that `last_seen` shows rolling out, which may never end.
    pub(super) async fn explain(
        &self,
        op: &Operation,
        error: Error,
        last_seen: Option<Status>,
    ) -> Error {
        let Some(status) = last_seen.filter(|_| error.kind() == ErrorKind::TimedOut) else {
            return error;
        };
        let stuck: Vec<_> = status.services.iter().filter(|it| is_rolling_out(it)).collect();
        if stuck.is_empty() {
            return error;
        }
        let stuck = self.named(&op.grace(LAST_LOOK), &stuck).await;
        let remedy = match self.when_busy {
            WhenBusy::WaitAndAdvise => COULD_CANCEL,
            _ => "If its logs show that, cancel the deployment in the Qovery console.",
        };
        let error = Error::new(format!("{}; {stuck}", error.message())).with_kind(error.kind());
        error.with_hint(format!(
            "A service that never becomes healthy stays DEPLOYING, and holds up every later \
             action. {remedy} To allow longer, set the resource option `customTimeouts`."
        ))
    }
}

/// Whether it is waiting for its new pods to pass their probes.
pub(super) fn is_rolling_out(service: &ServiceStatus) -> bool {
    service.is_server() && service.status.state.as_str() == "DEPLOYING"
}

//! Asks the platforms what has become of one provider's pending operations.
//!
//! Each provider gets a process of its own, as in a run, because it can have a working folder and
//! environment variables of its own.

use std::convert::identity;
use std::sync::Arc;
use std::time::Duration;

use futures::{StreamExt, stream};
use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use serde_json::Value as Json;
use tokio_util::sync::CancellationToken;

use super::checkpoint::{Checkpoint, Entry, Pending, decode, encode};
use super::verdict::{REASON, Verdict};
use crate::net::{Progress, wait};
use crate::operation::{During, Error, ErrorKind, Result};
use crate::resource::cli::parse;
use crate::resource::lifecycle::record::{Record, Unfinished};
use crate::resource::lifecycle::{ResourceType, Verb};
use crate::resource::walk::secrets::mark_secrets;
use crate::resource::{Call, Context, Existing, Provider, Readiness, Service, Value};

const AT_ONCE: usize = 8;

#[derive(Serialize, Deserialize)]
pub struct Request {
    pub settings: Json,
    pub checkpoint: Checkpoint,
    pub tasks: Vec<Task>,
    pub run_began: String,
    /// How long to wait for a deletion that is under way.
    pub patience: Duration,
}

#[derive(Clone, Serialize, Deserialize)]
pub enum Task {
    /// `chosen` is the ID of the object that the user says a create made.
    Judge {
        pending: Pending,
        chosen: Option<String>,
    },
    Delete(Entry),
}

/// Takes a [`Request`] as JSON, and gives a verdict for each task. Only `Task::Delete` writes.
pub async fn examine(provider: &Provider, request: &str) -> Result<Json> {
    let request: Request = parse(request)?;
    provider.configure(decode(request.settings.clone()), None);
    let run_began = request.run_began.parse().map_err(|error| Error::from_cause(&error))?;
    let examiner = Examiner { provider, request: &request, run_began };
    // A secret of one resource can show in another's object.
    let pending = request.checkpoint.pending.iter().map(|each| &each.resource);
    for entry in request.checkpoint.resources.iter().chain(pending) {
        if let Ok((_, resource)) = examiner.type_of(entry) {
            let Existing { inputs, outputs, .. } = entry.existing();
            for properties in [&inputs, &outputs] {
                resource.mask_secrets(properties);
                Record::expect_known_format(properties)
                    .during(format!("opening `{}`", entry.name()))?;
            }
        }
    }
    let outcomes = stream::iter(&request.tasks).map(|task| examiner.run(task)).buffered(AT_ONCE);
    let verdicts = outcomes.map(|it| it.unwrap_or_else(|error| Verdict::Failed(error.to_string())));
    serde_json::to_value(verdicts.collect::<Vec<_>>().await).map_err(|it| Error::from_cause(&it))
}

pub(super) struct Examiner<'a> {
    provider: &'a Provider,
    pub request: &'a Request,
    pub run_began: Timestamp,
}

impl Examiner<'_> {
    async fn run(&self, task: &Task) -> Result<Verdict> {
        match task {
            Task::Judge { pending, chosen } => {
                let (resource, cx) = self.begin(&pending.resource, Verb::Read)?;
                let checkpoint = &self.request.checkpoint;
                let saved = checkpoint.subject_of(pending).map(|at| &checkpoint.resources[at]);
                match (pending.step.as_str(), saved) {
                    ("creating", _) => self.create(resource, &cx, pending, chosen.as_deref()).await,
                    ("updating", Some(saved)) => self.update(resource, &cx, pending, saved).await,
                    ("deleting", Some(saved)) => self.delete(resource, &cx, saved).await,
                    _ => Ok(Verdict::Nothing("its resource has left the state".into())),
                }
            }
            Task::Delete(entry) => {
                let (resource, cx) = self.begin(entry, Verb::Delete)?;
                resource.handler.delete(&cx, &entry.existing()).await.map(|()| Verdict::Gone)
            }
        }
    }

    /// The entry's token and type. When we stand in for another package, its tokens are our
    /// aliases.
    fn type_of(&self, entry: &Entry) -> Result<(String, &ResourceType)> {
        let (package, token) = (self.provider.package(), entry.text("type"));
        let mut all = package.resources.iter();
        let aliased = all.find(|(_, each)| each.description.aliases.contains(&token.as_str()));
        let token = aliased.map_or(token, |(ours, _)| ours.clone());
        package.find_resource(&token).map(|resource| (token, resource))
    }

    pub fn is_of_type(&self, entry: &Entry, resource: &ResourceType) -> bool {
        self.type_of(entry).is_ok_and(|(_, its_type)| std::ptr::eq(its_type, resource))
    }

    pub fn begin(&self, entry: &Entry, verb: Verb) -> Result<(&ResourceType, Context)> {
        let name = entry.name();
        let call = Call {
            token: self.type_of(entry)?.0,
            urn: entry.urn(),
            name: name.clone(),
            timeout: None,
            cancel: CancellationToken::new(),
            reporter: Arc::new(move |_, message| eprintln!("{name}: {message}")),
        };
        self.provider.begin(&call, verb, &entry.existing().inputs)
    }

    /// Remembers what was asked for, so that the next run can finish it or undo it.
    async fn update(
        &self,
        resource: &ResourceType,
        cx: &Context,
        pending: &Pending,
        saved: &Entry,
    ) -> Result<Verdict> {
        let (asked, mut saved) = (pending.resource.existing().inputs, saved.existing());
        let before = Record::of(&saved.outputs).unfinished.unwrap_or_default();
        let earlier: Vec<_> = [&saved.inputs].into_iter().chain(&before.attempted).collect();
        let attempted = resource.attempts(&asked, &saved.outputs, &earlier);
        // Kubernetes gives whole seconds only.
        let since = Timestamp::from_second(self.run_began.as_second()).unwrap_or(self.run_began);
        resource.handler.reclaim(cx, &asked, &saved, since).await?;
        let reclaimed =
            mark_secrets(resource.state(), Value::Object(cx.recorded()), &asked, &earlier);
        for (name, value) in reclaimed.into_entries() {
            saved.outputs.set(&name, Some(value));
        }
        Unfinished { reasons: vec![REASON.into()], attempted, ..before }.save(&mut saved.outputs);
        Ok(Verdict::Mark(encode(&saved.outputs)))
    }

    async fn delete(
        &self,
        resource: &ResourceType,
        cx: &Context,
        entry: &Entry,
    ) -> Result<Verdict> {
        let mut saved = entry.existing();
        // The next run deletes the old half of a replacement in any case, and waits then.
        let patience = if entry.is("delete") { Duration::ZERO } else { self.request.patience };
        let limited = cx.with_operation(cx.limited_to(patience));
        // The first read gets a read's full time-out, however short `--wait` is.
        let outcome = match deletion(resource, cx, &saved).await? {
            Progress::Done(is_gone) => Ok(is_gone),
            _ => {
                wait(&limited, "its deletion", || deletion(resource, &limited, &saved), identity)
                    .await
            }
        };
        match outcome {
            Ok(true) => return Ok(Verdict::Gone),
            Err(error) if error.kind() != ErrorKind::TimedOut => return Err(error),
            _ => {}
        }
        let before = Record::of(&saved.outputs).unfinished.unwrap_or_default();
        let reasons = vec![REASON.to_owned()];
        Unfinished { reasons, deleting: true, ..before }.save(&mut saved.outputs);
        Ok(Verdict::Mark(encode(&saved.outputs)))
    }
}

/// Done once nothing is under way any more, with whether the object is gone.
async fn deletion(
    resource: &ResourceType,
    cx: &Context,
    saved: &Existing,
) -> Result<Progress<bool>> {
    // The object is read second, so that a deletion which ends between the two calls is seen to
    // have ended.
    let is_being_deleted = resource.handler.is_being_deleted(cx, saved).await?;
    Ok(match resource.handler.read(cx, saved, false).await?.map(|found| found.readiness) {
        None => Progress::Done(true),
        Some(Readiness::Working(seen)) => Progress::Waiting(seen),
        Some(_) if is_being_deleted => Progress::Waiting("it is being deleted".to_owned()),
        Some(_) => Progress::Done(false),
    })
}

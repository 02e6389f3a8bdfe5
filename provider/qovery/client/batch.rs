//! Lets the calls for an environment's services read its lists once, in place of one object each.
//!
//! No answer is kept for later: each call is served by a request that went out after it had asked.

use std::collections::HashMap;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use serde_json::Value as Json;
use tokio::time::Instant;

use super::{Collection, Qovery, may_be_missing, results};
use crate::operation::{Operation, Result, absent_if, lock};
use crate::resource::Context;

/// How long a call waits for others to join its request.
const GATHERING: Duration = Duration::from_millis(250);
/// After two calls have overlapped, more are expected for this long.
const BURST_WINDOW: Duration = Duration::from_secs(1);

/// The recent activity in each environment, by its ID.
#[derive(Default)]
pub struct Batches(Mutex<HashMap<String, Activity>>);

#[derive(Default)]
struct Activity {
    calls: usize,
    overlapped_at: Option<Instant>,
}

/// One call's part in the work on an environment's services. A call that is alone waits for nobody.
pub struct Batch {
    qovery: Arc<Qovery>,
    environment: String,
}

impl Batch {
    pub fn join(cx: &Context, environment: &str) -> Result<Self> {
        let (qovery, environment) = (cx.platform::<Qovery>()?, environment.to_owned());
        lock(&qovery.batches.0).entry(environment.clone()).or_default().calls += 1;
        Ok(Self { qovery, environment })
    }

    /// If other calls are running, waits for them to ask too. Returns the time from which an answer
    /// is fresh enough.
    pub async fn gather(&self, op: &Operation) -> Result<Option<Instant>> {
        let is_busy = |it: &Activity| {
            it.calls > 1 || it.overlapped_at.is_some_and(|at| at.elapsed() < BURST_WINDOW)
        };
        let has_company = lock(&self.qovery.batches.0).get(&self.environment).is_some_and(is_busy);
        if !has_company || self.environment.is_empty() {
            return Ok(None);
        }
        let since = Instant::now();
        op.sleep(GATHERING).await?;
        Ok(Some(since))
    }

    /// The entry that passes `is_it` in the environment's `list`, fetched after `since`. If there
    /// is none, the caller makes a request of its own, which can tell why.
    pub async fn find(
        &self,
        op: &Operation,
        list: &str,
        since: Option<Instant>,
        is_it: impl Fn(&Json) -> bool,
    ) -> Result<Option<Json>> {
        let Some(since) = since else { return Ok(None) };
        let path = ["environment", &self.environment, list];
        let reading = self.qovery.reads.get(&self.qovery, op, &path, since).await;
        let Some(reading) = absent_if(reading, may_be_missing)? else { return Ok(None) };
        Ok(results(&reading.answer)?.iter().find(|entry| is_it(entry)).cloned())
    }

    /// As [`Collection::find`], for one of the environment's `services`.
    pub async fn service(
        &self,
        op: &Operation,
        services: &Collection,
        id: &str,
        since: Option<Instant>,
    ) -> Result<Option<Json>> {
        let list = services.kind.path.first().copied().unwrap_or_default();
        match self.find(op, list, since, |service| service["id"] == id).await? {
            Some(service) => Ok(Some(service)),
            None => services.find(op, id).await,
        }
    }
}

impl Drop for Batch {
    fn drop(&mut self) {
        if let Some(activity) = lock(&self.qovery.batches.0).get_mut(&self.environment) {
            activity.calls -= 1;
            if activity.calls > 0 {
                activity.overlapped_at = Some(Instant::now());
            }
        }
    }
}

//! The loop that runs each played part of an upgrade: look at everything, act, and wait.

use std::sync::Arc;
use std::time::Duration;

use async_trait::async_trait;
use serde_json::{Value as Json, json};
use tokio::sync::watch;

use super::api_server::{ApiServer, refused_with};
use super::objects::{CORE, name_of, timestamp};
use super::script::Script;
use crate::clock::Clock;
use crate::platform::Result;

const PAUSE_AFTER_ERROR: Duration = Duration::from_millis(200);
/// Keeps a fast clock from turning a retry into a busy loop.
const SHORTEST_SLEEP: Duration = Duration::from_millis(20);

#[async_trait]
pub trait Controller: Send + 'static {
    /// A write whose path holds one of these calls for another round.
    const WATCHES: &[&str];

    async fn reconcile(&mut self, round: &mut Round<'_>) -> Result<()>;
}

/// One call of [`Controller::reconcile`]. Times are simulated.
pub struct Round<'a> {
    pub api: &'a ApiServer,
    pub script: &'a Script,
    pub now: f64,
    due: f64,
}

impl Round<'_> {
    /// Whether `time` has come. If not, there will be another round then.
    pub fn has_come(&mut self, time: f64) -> bool {
        if self.now < time {
            self.due = self.due.min(time);
        }
        self.now >= time
    }

    /// Records a Warning event on an object of the namespace `system-upgrade`.
    pub async fn warn(&self, kind: &str, object: &Json, reason: &str, message: &str) -> Result<()> {
        let (name, uid) = (name_of(object), &object["metadata"]["uid"]);
        let event = json!({
            "metadata": { "generateName": format!("{name}-") },
            "involvedObject": { "kind": kind, "namespace": "system-upgrade", "name": name, "uid": uid },
            "type": "Warning", "reason": reason, "message": message, "lastTimestamp": timestamp(),
        });
        self.api.post(&format!("{CORE}/events"), event).await.map(drop)
    }
}

pub fn start<C: Controller>(
    mut controller: C,
    api: Arc<ApiServer>,
    clock: Clock,
    mut scripts: watch::Receiver<Script>,
) {
    let changed = api.watch(C::WATCHES);
    tokio::spawn(async move {
        let mut due = f64::INFINITY;
        loop {
            let timer = async {
                tokio::join!(clock.sleep(due - clock.now()), tokio::time::sleep(SHORTEST_SLEEP))
            };
            tokio::select! {
                () = changed.notified() => {}
                Ok(()) = scripts.changed() => {}
                _ = timer, if due.is_finite() => {}
            }
            if api.ready().await.is_err() {
                return;
            }
            let (script, now) = (scripts.borrow_and_update().clone(), clock.now());
            let mut round = Round { api: &api, script: &script, now, due: f64::INFINITY };
            let outcome = controller.reconcile(&mut round).await;
            due = round.due;
            // What is gone was deleted by a write, which brings another round.
            if outcome.is_err_and(|error| refused_with(&error) != Some(404)) {
                tokio::time::sleep(PAUSE_AFTER_ERROR).await;
                changed.notify_one();
            }
        }
    });
}

//! Tells when a NodePool has its nodes. Its status does not say which spec it describes.

use std::time::Duration;

use serde_json::Value as Json;
use tokio::time::Instant;

use crate::json::text;
use crate::kubernetes::{Address, Client, Kind, is_terminating, uid};
use crate::net::{Progress, wait};
use crate::operation::{Error, Operation, Result, redact};

/// If the status has not changed this long after an edit, we assume that it is current.
const STATUS_LAG: Duration = Duration::from_secs(10);
const LONGEST_QUOTE: usize = 1000;

pub fn kind() -> Kind {
    Kind::cluster_scoped("oks.dev/v1beta2", "NodePool", "nodepools")
}

pub fn address(name: &str) -> Address {
    kind().at("", name)
}

pub fn ready_nodes(pool: &Json) -> u32 {
    pool["status"]["progress"]["ready"]
        .as_u64()
        .and_then(|it| it.try_into().ok())
        .unwrap_or_default()
}

pub fn state(pool: &Json) -> &str {
    text(&pool["status"]["state"]["name"])
}

/// Why `pool` is not ready, if it is not.
pub fn shortfall(pool: &Json) -> Option<String> {
    let (ready, desired) =
        (ready_nodes(pool), pool["spec"]["desiredNodes"].as_u64().unwrap_or_default());
    if state(pool) == "idle" && u64::from(ready) == desired {
        return None;
    }
    let state = Some(state(pool)).filter(|it| !it.is_empty()).unwrap_or("no status yet");
    let trouble = redact::quote(text(&pool["status"]["last_error"]["message"]), LONGEST_QUOTE);
    let trouble =
        if trouble.is_empty() { trouble } else { format!("; its last error is: {trouble}") };
    Some(format!("{ready}/{desired} nodes ready, {state}{trouble}"))
}

/// Waits until the pool that was last seen as `before` is ready. After an edit that may replace
/// nodes, an unchanged status is not trusted at first.
pub async fn until_ready(
    op: &Operation,
    client: &Client,
    before: &Json,
    replaced_from: Option<Instant>,
) -> Result<()> {
    let address = &address(text(&before["metadata"]["name"]));
    let mut trusted_from = replaced_from.map(|start| start + STATUS_LAG);
    let judge = |pool: Option<Json>| {
        let Some(pool) = pool.filter(|it| uid(it) == uid(before) && !is_terminating(it)) else {
            return Progress::Failed(Error::vanished(address));
        };
        trusted_from =
            trusted_from.filter(|it| pool["status"] == before["status"] && Instant::now() < *it);
        match shortfall(&pool) {
            Some(seen) => Progress::Waiting(seen),
            None if trusted_from.is_some() => {
                Progress::Waiting("its status predates the change".into())
            }
            None => Progress::Done(()),
        }
    };
    wait(op, &address.to_string(), || client.get(op, address), judge).await
}

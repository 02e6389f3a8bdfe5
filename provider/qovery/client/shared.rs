//! What concurrent calls share, to stay within as few as 1,000 requests an hour.

use std::collections::HashMap;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use serde_json::Value as Json;
use tokio::sync::OwnedMutexGuard;
use tokio::time::Instant;

use crate::net::Api;
use crate::operation::{Operation, Result, lock};

/// One lock for each key.
#[derive(Default)]
pub struct Keyed<T>(Mutex<HashMap<String, Arc<tokio::sync::Mutex<T>>>>);

impl<T: Default> Keyed<T> {
    /// Takes the lock for `key`. Its holder may be waiting out the rate limit, so a long wait
    /// counts as throttled time.
    pub async fn lock(&self, op: &Operation, key: String) -> Result<OwnedMutexGuard<T>> {
        const TICK: Duration = Duration::from_secs(1);
        let slot = lock(&self.0).entry(key).or_default().clone();
        let interrupted = async {
            op.sleep(TICK).await?;
            loop {
                op.sleep_throttled(TICK).await?;
            }
        };
        tokio::select! {
            biased;
            guard = slot.lock_owned() => Ok(guard),
            reason = interrupted => reason,
        }
    }
}

#[derive(Clone)]
pub struct Reading {
    /// When the request went out. The answer shows every write that was finished by then.
    pub asked_at: Instant,
    pub answer: Arc<Json>,
}

/// GETs whose answer serves everyone for whom it is recent enough.
#[derive(Default)]
pub struct SharedReads(Keyed<Option<Reading>>);

impl SharedReads {
    /// An answer that was asked for after `since`.
    pub async fn get(
        &self,
        api: &Api,
        op: &Operation,
        path: &[&str],
        since: Instant,
    ) -> Result<Reading> {
        let mut latest = self.0.lock(op, path.join("/")).await?;
        if let Some(reading) = latest.as_ref().filter(|reading| reading.asked_at > since) {
            return Ok(reading.clone());
        }
        let asked_at = Instant::now();
        let answer = Arc::new(api.get(path).fetch(op).await?);
        Ok(latest.insert(Reading { asked_at, answer }).clone())
    }
}

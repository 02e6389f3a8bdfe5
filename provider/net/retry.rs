//! When to send a request again. The cloud APIs' client and Kubernetes' both go by this.

use std::time::Duration;

use backon::{BackoffBuilder, ExponentialBackoff, ExponentialBuilder};
use http::HeaderMap;

use crate::operation::{Error, ErrorKind};

/// The tries that one request has left.
pub struct Retries(ExponentialBackoff);

impl Default for Retries {
    fn default() -> Self {
        let first = ExponentialBuilder::new().with_min_delay(Duration::from_millis(150));
        Self(first.with_max_times(4).with_jitter().build())
    }
}

impl Retries {
    /// How long to pause before the next try; `None` if there is to be none. Only a `repeatable`
    /// request is sent again when it may have taken effect.
    pub fn after(&mut self, error: &Error, repeatable: bool) -> Option<Duration> {
        match error.kind() {
            ErrorKind::Passing => self.0.next(),
            ErrorKind::Uncertain if repeatable => self.0.next(),
            _ => None,
        }
    }
}

/// What a refusal's HTTP status says about trying again.
pub fn kind_of_status(status: u16) -> ErrorKind {
    match status {
        429 => ErrorKind::Passing,
        408 | 500 | 502.. => ErrorKind::Uncertain,
        _ => ErrorKind::Final,
    }
}

pub fn retry_after(headers: &HeaderMap) -> Option<Duration> {
    let seconds = headers.get(http::header::RETRY_AFTER)?.to_str().ok()?.trim().parse().ok()?;
    Some(Duration::from_secs(seconds))
}

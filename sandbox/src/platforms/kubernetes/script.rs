//! How upgrades go, as the control API sets it.

use std::collections::BTreeMap;

use serde::Deserialize;

use crate::clock::LONG_OPERATION;

/// Seconds are simulated.
#[derive(Clone, Deserialize)]
#[serde(default, rename_all = "camelCase", deny_unknown_fields)]
pub struct Script {
    /// The upgrade controller is not running. Jobs that it has started carry on.
    pub absent: bool,
    /// How long each Job's pod runs.
    pub job_seconds: f64,
    /// Jobs' pods on these nodes fail.
    pub failing_nodes: Vec<String>,
    /// Jobs' pods on these nodes keep running, whatever the clock says.
    pub held_nodes: Vec<String>,
    /// How often a new upgrade Job replaces a failed pod.
    pub pod_retries: u32,
    /// The version that a channel redirects to, or null if it cannot be reached. Any other
    /// channel's version is its last path segment.
    pub channels: BTreeMap<String, Option<String>>,
    /// How long the stand-in leaves the old status after a Plan is written.
    pub stale_seconds: f64,
    /// For how long after polling a channel the stand-in neither polls nor hashes again.
    pub poll_seconds: f64,
}

impl Default for Script {
    fn default() -> Self {
        Self {
            absent: false,
            job_seconds: 0.4 * LONG_OPERATION,
            failing_nodes: Vec::new(),
            held_nodes: Vec::new(),
            pod_retries: 0,
            channels: BTreeMap::new(),
            stale_seconds: 0.2 * LONG_OPERATION,
            poll_seconds: LONG_OPERATION,
        }
    }
}

impl Script {
    /// The version that `channel` names, if it can be reached.
    pub fn version_at(&self, channel: &str) -> Option<String> {
        let last_segment = || channel.rsplit('/').next().map(str::to_owned);
        self.channels.get(channel).cloned().unwrap_or_else(last_segment)
    }
}

//! What a test can choose: how Azure behaves where that is not known, and what goes wrong.
//! `docs/sandbox/azure.md` describes each choice.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct Behaviour {
    pub operations: OperationForm,
    pub all_writes_are_long: bool,
    pub retry_after: Option<u32>,
    pub honours_if_none_match: bool,
    pub fills_defaults: bool,
    pub members_block_deletion: bool,
    pub idle_runs_end_skipped: bool,
    /// Stands in for `maxAllowedFailures`, which only preview versions of the API can set.
    pub allowed_failures: usize,
    /// The caller has no role but Fleet Manager's Contributor.
    pub only_fleet_contributor: bool,
    pub token_seconds: u64,
    pub exchange_audience: String,
    /// By the name of a fleet or member: why its operations fail.
    pub failing_operations: BTreeMap<String, String>,
    /// By the name of a cluster.
    pub clusters: BTreeMap<String, Trouble>,
}

/// How a client is to learn that an operation has ended.
#[derive(Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum OperationForm {
    AsyncOperation,
    Location,
    ProvisioningState,
    /// As `AsyncOperation`, to a caller whose role does not reach the operation's URL.
    Forbidden,
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum Trouble {
    /// Its upgrade fails with this message.
    Fails(String),
    /// Its upgrade is pending with this message.
    Pending(String),
    /// Its upgrade begins and does not end.
    Slow,
    /// No consistent node image is found for it, so runs skip it.
    NoImage,
    /// It cannot join or leave a fleet.
    Busy,
}

impl Default for Behaviour {
    fn default() -> Self {
        Self {
            operations: OperationForm::AsyncOperation,
            all_writes_are_long: false,
            retry_after: None,
            honours_if_none_match: true,
            fills_defaults: true,
            members_block_deletion: false,
            idle_runs_end_skipped: false,
            allowed_failures: 0,
            only_fleet_contributor: false,
            token_seconds: 3599,
            exchange_audience: "api://AzureADTokenExchange".to_owned(),
            failing_operations: BTreeMap::new(),
            clusters: BTreeMap::new(),
        }
    }
}

impl Behaviour {
    pub fn trouble_of(&self, cluster_id: &str) -> Option<&Trouble> {
        self.clusters.get(cluster_id.rsplit('/').next()?)
    }
}

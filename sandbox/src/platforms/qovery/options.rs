//! The points on which Qovery's behaviour is unrecorded or varies. `docs/sandbox/qovery.md` describes each.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

#[derive(Clone, Default, Deserialize, Serialize)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
pub struct Options {
    pub missing: Missing,
    pub weak_token: WeakToken,
    pub empty: Empty,
    pub error_text_in_message: bool,
    pub rotate_lists: bool,
    pub rate_limit: RateLimit,

    /// By commit, by name of service or cluster, or `*` for all: the state that its runs end in, or hang in if it is a busy one.
    pub outcomes: BTreeMap<String, String>,
    /// By name of service or cluster: the last lines of its log in a run that fails.
    pub logs: BTreeMap<String, Vec<String>>,
    pub shows_commit_early: bool,
    pub stale_reads: u32,
    pub queue_when_busy: On,
    pub no_request_ids: bool,
    pub pass_through: Option<String>,
    pub same_deployment_id: bool,
    pub redeploy_ends_restarted: bool,
    pub deploy_empty_environments: bool,
    pub report_deleted: bool,

    pub duplicate_key_is_bad_request: bool,
    pub allow_inherited_key: bool,
    pub alias_shows_value: bool,
    pub settings_as_text: bool,
    pub names_unique_across_kinds: bool,
    pub refuse_job_kind_change: bool,
    pub require_dockerfile_path: bool,
    pub require_external_port: bool,
    pub managed_database_forgets_sizes: bool,
    pub rewrite_git_urls: bool,
    pub default_branch: Option<String>,

    pub enforce_minimums: bool,
    pub key_files_in_base64: bool,
    pub strict_self_managed: bool,
    pub enforce_karpenter: bool,
    pub reject_cloud_credentials: bool,
    pub invitations: Invitations,
    pub argocd_failure: Option<String>,
    pub argocd_not_indexed: bool,
}

/// A flag that is on by default.
#[derive(Clone, Copy, Deserialize, Serialize)]
pub struct On(pub bool);

impl Default for On {
    fn default() -> Self {
        Self(true)
    }
}

#[derive(Clone, Copy, Default, PartialEq, Deserialize, Serialize)]
#[serde(rename_all = "camelCase")]
pub enum Missing {
    #[default]
    NotFound,
    Forbidden,
    BadRequest,
}

/// What a token with too weak a role is refused.
#[derive(Clone, Copy, Default, PartialEq, Deserialize, Serialize)]
#[serde(rename_all = "camelCase")]
pub enum WeakToken {
    #[default]
    Off,
    Writes,
    /// Everything but the lists of a parent's children.
    Objects,
    Everything,
}

/// How an empty description or list is written.
#[derive(Clone, Copy, Default, PartialEq, Deserialize, Serialize)]
#[serde(rename_all = "camelCase")]
pub enum Empty {
    #[default]
    Blank,
    Null,
    Absent,
}

#[derive(Clone, Copy, Default, PartialEq, Deserialize, Serialize)]
#[serde(rename_all = "camelCase")]
pub enum Invitations {
    #[default]
    Pending,
    Expired,
    Accepted,
}

#[derive(Clone, Copy, PartialEq, Deserialize, Serialize)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
pub struct RateLimit {
    pub requests: u32,
    pub seconds: u32,
}

impl Default for RateLimit {
    fn default() -> Self {
        Self { requests: 1_000_000, seconds: 3600 }
    }
}

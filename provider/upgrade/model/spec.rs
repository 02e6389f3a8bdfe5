//! A Plan's `spec`. Nothing has a default, because an older controller refuses newer fields.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::NumberOrText;
use super::container::PlanContainer;
use crate::resource::Flag::*;
use crate::resource::choices;
use crate::upgrade::check::{is_day, is_delay};

/// Which nodes a Plan upgrades, to what, and how.
#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct PlanSpec {
    /// The version to upgrade to. A new one runs the Plan again on every node.
    #[schemars(transform = AlwaysManaged)]
    pub version: Option<String>,
    /// In place of `version`: a URL that redirects to the latest one. The controller polls it, and
    /// upgrades the nodes whenever it changes.
    #[schemars(transform = AlwaysManaged)]
    pub channel: Option<String>,
    /// How many nodes to upgrade at a time. Without it, none is.
    pub concurrency: Option<i64>,
    /// The nodes to upgrade. `{}` selects all of them; without it, none is selected.
    pub node_selector: Option<PlanLabelSelector>,
    /// The container that upgrades a node. It is privileged, and has the node's root at `/host`.
    pub upgrade: PlanContainer,
    /// A container that runs first, before the node is cordoned or drained.
    pub prepare: Option<PlanContainer>,
    /// Whether to keep new pods off a node during its upgrade.
    cordon: Option<bool>,
    /// Moves the pods off a node before its upgrade, and cordons it. `{}` does so with defaults.
    pub drain: Option<PlanDrain>,
    /// The service account that the Jobs run as. A new one runs the Plan again on every node.
    pub service_account_name: Option<String>,
    /// Secrets to mount in the containers.
    pub secrets: Option<Vec<PlanSecret>>,
    /// Secrets with credentials for the images' registries.
    image_pull_secrets: Option<Vec<PlanImagePullSecret>>,
    /// Taints that the Jobs put up with, besides that of a cordoned node.
    pub tolerations: Option<Vec<PlanToleration>>,
    /// Whether to keep its Jobs off a node on which another exclusive Plan is running.
    exclusive: Option<bool>,
    /// The priority class of the Jobs' pods.
    pub priority_class_name: Option<String>,
    /// The seconds after which a node's Job fails. 0 is no limit; unset is the controller's own.
    job_active_deadline_secs: Option<i64>,
    /// When a rollout may begin. One that has begun carries on past the window's end.
    pub window: Option<PlanWindow>,
    /// A pause after each node's Job, before the node counts as done, such as `90s`.
    #[schemars(transform = CheckedBy(is_delay))]
    post_complete_delay: Option<String>,
    /// Labels to put on each node once it is done.
    pub post_complete_labels: Option<BTreeMap<String, String>>,
}

/// Selects the objects whose labels meet every requirement.
#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct PlanLabelSelector {
    /// Labels that must have exactly these values.
    #[schemars(transform = AlwaysManaged)]
    pub match_labels: Option<BTreeMap<String, String>>,
    /// Other requirements.
    #[schemars(transform = AlwaysManaged)]
    pub match_expressions: Option<Vec<PlanLabelRequirement>>,
}

/// A requirement on one label.
#[derive(Serialize, Deserialize, JsonSchema)]
pub struct PlanLabelRequirement {
    /// The label's key.
    pub key: String,
    /// How it is tested.
    pub operator: SelectorOperator,
    /// The values for `In` and `NotIn`.
    pub values: Option<Vec<String>>,
}

choices! {
    /// A test of a label.
    pub enum SelectorOperator {
        /// It has one of the values.
        In = "In",
        /// It is missing, or has none of the values.
        NotIn = "NotIn",
        /// It is there, with any value.
        Exists = "Exists",
        /// It is missing.
        DoesNotExist = "DoesNotExist",
    }
}

/// Options for `kubectl drain`.
#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct PlanDrain {
    /// How long to try, such as `90s`. A number counts nanoseconds.
    pub timeout: Option<NumberOrText>,
    /// The seconds that each pod gets to stop, in place of its own setting.
    grace_period: Option<i32>,
    /// Whether to remove pods that no controller would bring back.
    force: Option<bool>,
    /// Whether to carry on despite the pods of DaemonSets. It does unless this is false.
    ignore_daemon_sets: Option<bool>,
    /// Whether to remove pods with `emptyDir` data, which is lost. It does unless this is false.
    delete_emptydir_data: Option<bool>,
    /// The older name of `deleteEmptydirData`.
    delete_local_data: Option<bool>,
    /// Whether to delete pods outright, whatever their disruption budgets say.
    disable_eviction: Option<bool>,
    /// Stops waiting for a pod that has been terminating for this many seconds.
    skip_wait_for_delete_timeout: Option<i64>,
    /// Limits the drain to these pods.
    pub pod_selector: Option<PlanLabelSelector>,
}

/// A Secret in the Plan's namespace, mounted as files.
#[derive(PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct PlanSecret {
    /// The Secret's name.
    #[schemars(length(min = 1))]
    pub name: String,
    /// Where to mount it. Unless this is absolute, it goes under `/run/system-upgrade/secrets`.
    path: Option<String>,
    /// Whether a change to it is ignored. Otherwise a change runs the Plan again on every node.
    ignore_updates: Option<bool>,
    /// The files' permission bits, as a decimal number: 256 for `0400`.
    default_mode: Option<i32>,
}

/// A Secret in the Plan's namespace that signs in to a registry.
#[derive(Serialize, Deserialize, JsonSchema)]
struct PlanImagePullSecret {
    /// The Secret's name.
    name: Option<String>,
}

/// Lets the Jobs run on nodes with a matching taint.
#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct PlanToleration {
    /// The taint's key. With the operator `Exists`, none matches every taint.
    pub key: Option<String>,
    /// `Equal`, as when unset, or `Exists`.
    pub operator: Option<String>,
    /// The taint's value, for `Equal`.
    pub value: Option<String>,
    /// `NoSchedule`, `PreferNoSchedule` or `NoExecute`. None matches all three.
    pub effect: Option<String>,
    /// For how many seconds a `NoExecute` taint is put up with, if not for ever.
    pub toleration_seconds: Option<i64>,
}

/// A weekly period.
#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct PlanWindow {
    /// Its days in lower case, such as `mo`, `mon` or `monday`, or from `0` for Sunday to `6`.
    #[schemars(length(min = 1), transform = CheckedBy(is_day))]
    pub days: Option<Vec<String>>,
    /// When it opens, as `HH:MM`.
    pub start_time: Option<String>,
    /// When it closes, as `HH:MM`.
    pub end_time: Option<String>,
    /// The time zone, such as `Europe/Paris`, if not UTC.
    time_zone: Option<String>,
}

//! The fields of `Plan`, which follow the `upgrade.cattle.io/v1` custom resource.

mod container;
mod spec;

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

pub use self::container::PlanContainer;
pub use self::spec::{PlanLabelSelector, PlanSpec, PlanToleration, SelectorOperator};
use crate::clusters::{Home, is_kubeconfig_text};
use crate::readiness::Preflight;
use crate::resource::Flag::*;
use crate::resource::{NameStyle, flags};

/// A Plan of Rancher's system-upgrade-controller, which runs an upgrade container on each selected
/// node in turn. The controller must be running in the Plan's namespace.
///
/// `pulumi up` returns once every selected node is upgraded. If a node fails, the error names it
/// and its Job, and the next `pulumi up` tries that node again.
#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Plan {
    /// Always `upgrade.cattle.io/v1`.
    #[schemars(pattern(r"^upgrade\.cattle\.io/v1$"), extend("default" = "upgrade.cattle.io/v1"))]
    pub api_version: String,
    /// Always `Plan`.
    #[schemars(pattern("^Plan$"), extend("default" = "Plan"))]
    pub kind: String,
    /// Its name, namespace and labels.
    #[schemars(extend("default" = {}))]
    pub metadata: PlanMetadata,
    /// Which nodes to upgrade, to what, and how.
    pub spec: PlanSpec,
    /// What the controller reports.
    #[schemars(transform = flags([Output, DerivedFrom("spec.version")]))]
    pub status: Option<PlanStatus>,
    /// The cluster's kubeconfig, as text or a path, in place of the provider's. It can change as
    /// long as it leads to the same cluster.
    #[schemars(transform = flags([Local, SelectsTarget, SecretWhen(is_kubeconfig_text)]))]
    pub kubeconfig: Option<String>,
    /// The kubeconfig's context to use, in place of its current one.
    #[schemars(transform = flags([Local, SelectsTarget]))]
    pub context: Option<String>,
    /// Whether to wait until every selected node is upgraded, and to hold back a change that would
    /// kill a running upgrade until that has ended.
    #[schemars(extend("default" = true), transform = Local)]
    pub wait: bool,
    /// How the cluster is checked before a new `spec.version` is rolled out.
    #[schemars(transform = Local)]
    pub preflight: Option<Preflight>,
}

#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Outputs {
    #[serde(flatten)]
    pub home: Home,
    /// The kubelet version that each selected node runs, by the node's name.
    #[schemars(transform = DerivedFrom("spec.version"))]
    pub node_versions: Option<BTreeMap<String, String>>,
}

/// A Plan's identity, and the data that others attach to it.
#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct PlanMetadata {
    /// The name. Nodes record their progress under it, so a new name upgrades them all again.
    #[schemars(length(max = 63), pattern(r"^[a-z0-9]([a-z0-9.-]*[a-z0-9])?$"))]
    #[schemars(transform = flags([Replaces, InId, AutoNamed(NameStyle::Label)]))]
    pub name: String,
    /// The namespace that the controller runs in. It sees no Plans in any other.
    #[schemars(length(max = 63), pattern("^[a-z0-9]([a-z0-9-]*[a-z0-9])?$"))]
    #[schemars(extend("default" = "system-upgrade"), transform = flags([Replaces, InId]))]
    pub namespace: String,
    /// Labels. Those that others add are left alone.
    #[schemars(transform = Shared)]
    pub labels: Option<BTreeMap<String, String>>,
    /// Annotations. Those that others add are left alone.
    #[schemars(transform = Shared)]
    pub annotations: Option<BTreeMap<String, String>>,
    /// Names that hold back its deletion until their owners remove them.
    #[schemars(transform = flags([Set, Shared]))]
    finalizers: Option<Vec<String>>,
    /// Objects that Kubernetes deletes it along with.
    #[schemars(transform = flags([KeyedBy(&["uid"]), Shared]))]
    owner_references: Option<Vec<PlanOwnerReference>>,
    /// What tells it from an earlier or later Plan of the same name.
    #[schemars(transform = flags([Output, Stable, Identifies]))]
    pub uid: Option<String>,
    /// Changes at every write, the controller's included.
    #[schemars(transform = Output)]
    resource_version: Option<String>,
    /// Counts the changes to `spec`.
    #[schemars(transform = Output)]
    generation: Option<i64>,
    /// When it was created, in RFC 3339.
    #[schemars(transform = flags([Output, Stable]))]
    creation_timestamp: Option<String>,
}

/// An object that owns a Plan.
#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct PlanOwnerReference {
    /// The owner's API version.
    api_version: String,
    /// The owner's kind.
    kind: String,
    /// The owner's name.
    name: String,
    /// The owner's UID.
    uid: String,
    /// Whether this owner is the one that manages the Plan.
    controller: Option<bool>,
    /// Whether a foreground deletion of the owner waits for the Plan to go.
    block_owner_deletion: Option<bool>,
}

/// The controller's view of a Plan.
#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct PlanStatus {
    /// The version being rolled out, with `-` for each `+`.
    latest_version: Option<String>,
    /// What an upgraded node has in its label `plan.upgrade.cattle.io/NAME`.
    latest_hash: Option<String>,
    /// The host names of the nodes that are being upgraded, or have failed.
    applying: Option<Vec<String>>,
    /// `Validated`, `LatestResolved` and `Complete`, as far as the controller has them.
    conditions: Option<Vec<PlanCondition>>,
}

/// One aspect of a Plan's state.
#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct PlanCondition {
    /// Which aspect.
    r#type: String,
    /// `True`, `False` or `Unknown`.
    status: String,
    /// Why, in one word.
    reason: Option<String>,
    /// Why, in full.
    message: Option<String>,
    /// When it last changed, in RFC 3339.
    last_update_time: Option<String>,
    /// When `status` last changed. Today's controller leaves it unset.
    last_transition_time: Option<String>,
}

/// Which Plans to find.
#[derive(Serialize, Deserialize, JsonSchema)]
pub struct Query {
    /// The namespace to look in. Without it, all are searched.
    pub namespace: Option<String>,
    /// The cluster's kubeconfig, as text or a path, in place of the provider's.
    #[schemars(transform = flags([SelectsTarget, SecretWhen(is_kubeconfig_text)]))]
    pub kubeconfig: Option<String>,
    /// The kubeconfig's context to use, in place of its current one.
    #[schemars(transform = SelectsTarget)]
    pub context: Option<String>,
}

/// A Kubernetes value that may be given either way.
#[derive(PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(untagged)]
pub enum NumberOrText {
    Number(i64),
    Text(String),
}

//! The metrics that Qovery collects on a cluster.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::resource::Flag::ServerFilled;
use crate::resource::choices;

/// The metrics that Qovery collects on a cluster.
#[derive(Serialize, Deserialize, JsonSchema)]
pub struct ClusterMetricsParameters {
    /// Whether any are collected.
    #[schemars(extend("default" = false))]
    enabled: bool,
    /// How they are collected.
    #[schemars(transform = ServerFilled)]
    configuration: Option<ClusterMetricsConfiguration>,
}

impl ClusterMetricsParameters {
    /// Whether the block sets nothing.
    pub fn is_blank(&self) -> bool {
        !self.enabled && self.configuration.is_none()
    }
}

/// How a cluster's metrics are collected.
#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct ClusterMetricsConfiguration {
    /// Who runs the collectors. Only `MANAGED_BY_QOVERY` exists.
    #[schemars(pattern("^MANAGED_BY_QOVERY$"), extend("default" = "MANAGED_BY_QOVERY"))]
    kind: String,
    /// How much CPU and memory the collectors get.
    #[schemars(transform = ServerFilled)]
    resource_profile: Option<ClusterMetricsProfile>,
    /// Whether the collectors run in more than one copy.
    #[schemars(transform = ServerFilled)]
    high_availability: Option<bool>,
    /// On AWS: the collection of metrics from CloudWatch.
    #[schemars(transform = ServerFilled)]
    cloud_watch_export_config: Option<ClusterMetricsSource>,
    /// The collection of metrics on the traffic between services.
    #[schemars(transform = ServerFilled)]
    internal_network_monitoring: Option<ClusterMetricsSource>,
    /// Alerts on the metrics.
    #[schemars(transform = ServerFilled)]
    alerting: Option<ClusterAlerting>,
}

/// A further source of a cluster's metrics.
#[derive(Serialize, Deserialize, JsonSchema)]
struct ClusterMetricsSource {
    /// Whether it is in use.
    enabled: bool,
}

/// Alerts on a cluster's metrics.
#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct ClusterAlerting {
    /// Whether they are in use.
    enabled: bool,
    /// The labels that every alert rule gets.
    #[serde(default)]
    default_rule_labels: BTreeMap<String, String>,
}

choices! {
    /// How much CPU and memory a cluster's metrics collectors get.
    open enum ClusterMetricsProfile {
        Low = "LOW",
        Normal = "NORMAL",
        High = "HIGH",
    }
}

//! Turns a cluster's inputs into its request, and Qovery's answer back into inputs.

use serde_json::{Value as Json, json};

use super::inputs::{Cluster, ClusterKeda, ClusterKubernetesMode};
use super::{features, secret_managers, upgrade};
use crate::json::{remove, text};
use crate::operation::Result;
use crate::qovery::client::{State, ids_in, only, references};
use crate::resource::Case::Snake;

/// What a PUT starts from, because it would reset the parts of these that we do not declare.
const KEPT: &[&str] = &["ssh_keys", "metrics_parameters", "infrastructure_charts_parameters"];
const NODE_FIELDS: [&str; 4] =
    ["min_running_nodes", "max_running_nodes", "instance_type", "disk_size"];
const DEFAULT_NODES: (u32, u32) = (3, 10);

impl Cluster {
    pub(super) fn is_self_managed(&self) -> bool {
        self.kubernetes_mode == ClusterKubernetesMode::SelfManaged
    }

    pub(super) fn is_partially_managed(&self) -> bool {
        self.kubernetes_mode == ClusterKubernetesMode::PartiallyManaged
    }

    pub(super) fn has_karpenter(&self) -> bool {
        self.features.as_ref().is_some_and(|features| features.karpenter.is_some())
    }

    /// Whether node counts mean anything. Where they do not, Qovery reports filler that changes.
    pub(super) fn counts_nodes(&self) -> bool {
        let kind = self.instance_type.as_deref().unwrap_or_default();
        !(self.has_karpenter()
            || self.is_partially_managed()
            || self.is_self_managed()
            || kind.eq_ignore_ascii_case("AUTO_PILOT"))
    }

    pub(super) fn credentials(&self) -> Json {
        json!({
            "cloud_provider": self.cloud_provider,
            "region": self.region,
            "credentials": { "id": self.credentials_id, "name": self.identity.name },
        })
    }

    /// The request. `live` is null for a new cluster.
    pub(super) fn body(&self, live: &Json) -> Json {
        let mut body = Snake.overlay(self, only(live, KEPT));
        body["labels_groups"] = references(&self.labels_group_ids);
        body["production"] = self.production.unwrap_or_default().into();
        secret_managers::encode_key_files(&mut body);
        if self.is_self_managed() {
            body["features"] = features::unchanged(live);
        } else if !self.is_partially_managed() {
            body["features"] = features::request(self, live);
        }
        if self.counts_nodes() {
            let (min, max) = (self.min_running_nodes, self.max_running_nodes);
            let min = min.unwrap_or(DEFAULT_NODES.0.min(max.unwrap_or(u32::MAX)));
            body["min_running_nodes"] = min.into();
            body["max_running_nodes"] = max.unwrap_or(DEFAULT_NODES.1.max(min)).into();
        } else {
            let unused = if self.has_karpenter() { &NODE_FIELDS[..] } else { &NODE_FIELDS[..2] };
            remove(&mut body, unused);
        }
        if self.is_self_managed() {
            // These fields have no effect on this kind of cluster, but a PUT without them would
            // reset them.
            for field in NODE_FIELDS.into_iter().filter(|it| !live[*it].is_null()) {
                body[field] = live[field].clone();
            }
        }
        body
    }

    /// Reads the fields in Qovery's answer. Those for which it returns filler are taken from
    /// `asked`.
    pub(super) fn seen(object: &Json, asked: &Self) -> Result<Self> {
        let mut live: Self = Snake.read(object)?;
        live.labels_group_ids = ids_in(&object["labels_groups"]);
        live.state = asked.state.seen_in(&State::new(text(&object["status"])));
        live.features = None;
        live.kubernetes_version =
            upgrade::seen(asked.kubernetes_version.as_deref(), text(&object["version"]));
        if live.is_self_managed() {
            // Qovery neither runs this cluster nor makes its network, so it reports no state and no
            // features.
            live.features.clone_from(&asked.features);
            live.state = asked.state.clone();
        } else if !live.is_partially_managed() {
            live.features = Some(features::seen(&object["features"], asked)?);
        }
        let switched_off = asked.keda.as_ref().map(|_| ClusterKeda { enabled: false });
        live.keda = live.keda.filter(|keda| keda.enabled).or(switched_off);
        if asked.metrics_parameters.is_none() {
            live.metrics_parameters.take_if(|metrics| metrics.is_blank());
        } else if live.metrics_parameters.is_none() {
            live.metrics_parameters = Some(Snake.read(&Json::Null)?);
        }
        if !live.counts_nodes() {
            live.min_running_nodes = asked.min_running_nodes;
            live.max_running_nodes = asked.max_running_nodes;
        }
        if live.has_karpenter() || live.is_partially_managed() || live.is_self_managed() {
            live.instance_type.clone_from(&asked.instance_type);
            live.disk_size = asked.disk_size;
        }
        Ok(live)
    }
}

//! The few facts about a Node that an upgrade depends on.

use serde_json::Value as Json;

use super::client::Client;
use super::discovery::Kind;
use super::objects::{Selection, condition_of};
use crate::json::text;
use crate::operation::{Operation, Result};

const CONTROL_PLANE_LABELS: [&str; 2] =
    ["node-role.kubernetes.io/control-plane", "node-role.kubernetes.io/master"];
/// A Node lists its images, which makes it large.
const PAGE_SIZE: u32 = 100;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Node {
    pub name: String,
    pub kubelet_version: String,
    /// `None` if its kubelet has never reported.
    pub is_ready: Option<bool>,
    pub is_cordoned: bool,
    pub is_control_plane: bool,
}

impl Node {
    pub fn kind() -> Kind {
        Kind::cluster_scoped("v1", "Node", "nodes")
    }

    pub fn of(node: &Json) -> Self {
        let labels = &node["metadata"]["labels"];
        Self {
            name: text(&node["metadata"]["name"]).to_owned(),
            kubelet_version: text(&node["status"]["nodeInfo"]["kubeletVersion"]).to_owned(),
            is_ready: condition_of(node, "Ready")["status"].as_str().map(|it| it == "True"),
            is_cordoned: node["spec"]["unschedulable"] == true,
            is_control_plane: CONTROL_PLANE_LABELS.iter().any(|key| labels[key].is_string()),
        }
    }
}

impl Client {
    /// The nodes that a label selector takes. An empty one takes them all.
    pub async fn nodes(&self, op: &Operation, labels: &str) -> Result<Vec<Node>> {
        let selection = Selection { labels, page_size: PAGE_SIZE, ..Selection::WHOLE };
        self.select(op, &Node::kind(), selection, |node| Some(Node::of(&node))).await
    }
}

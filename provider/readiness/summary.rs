//! One cluster, as the command `inventory` lists it.

use serde::Serialize;

use super::checks::FIRST_CONTACT;
use super::version::Version;
use crate::kubernetes::Client;
use crate::operation::Operation;

#[derive(Default, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Summary {
    pub platform: &'static str,
    pub name: String,
    pub id: String,
    pub version: Option<String>,
    /// The lowest version on any of its nodes.
    pub oldest_node: Option<String>,
    pub next_version: Option<String>,
    pub end_of_life: Option<String>,
}

pub fn oldest<'a>(versions: impl IntoIterator<Item = &'a str>) -> Option<String> {
    let known = versions.into_iter().filter_map(|text| Some((Version::parse(text)?, text)));
    known.min().map(|(_, text)| text.to_owned())
}

/// For a platform that tells nothing of nodes itself. A cluster out of reach gives a warning.
pub async fn oldest_node(op: &Operation, cluster: &str, client: &Client) -> Option<String> {
    let nodes = async {
        client.version(&op.limited_to(FIRST_CONTACT)).await?;
        client.nodes(op, "").await
    };
    match nodes.await {
        Ok(nodes) => oldest(nodes.iter().map(|node| node.kubelet_version.as_str())),
        Err(error) => {
            op.warn(format!("the nodes of {cluster} were not read: {}", error.message()));
            None
        }
    }
}

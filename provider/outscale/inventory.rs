//! The account's clusters, for the command `inventory`.

use super::access::client_of;
use super::records::CLUSTERS;
use crate::json::text;
use crate::net::in_parallel;
use crate::operation::Result;
use crate::readiness::{Summary, oldest_node};
use crate::resource::Context;

pub async fn inventory(cx: &Context) -> Result<Vec<Summary>> {
    let clusters = &CLUSTERS.open(cx, "")?;
    let summaries = clusters.all(cx, &[]).await?.into_iter().map(|(id, cluster)| async move {
        let name = text(&cluster["name"]).to_owned();
        let next = cluster["statuses"]["available_upgrade"].as_str().filter(|it| !it.is_empty());
        Ok(Summary {
            platform: "outscale",
            version: cluster["version"].as_str().map(str::to_owned),
            oldest_node: oldest_node(cx, &name, &client_of(&clusters.oks, &id)).await,
            next_version: next.map(str::to_owned),
            end_of_life: None,
            name,
            id,
        })
    });
    in_parallel(summaries.collect()).await
}

//! The clusters of every organization that the token sees, for the command `inventory`.

use super::access;
use super::calls::Calls;
use crate::json::text;
use crate::net::in_parallel;
use crate::operation::Result;
use crate::qovery::client::{CLUSTER, Collection};
use crate::readiness::{Summary, oldest_node};
use crate::resource::Context;

pub async fn inventory(cx: &Context) -> Result<Vec<Summary>> {
    let mut all = Vec::new();
    for clusters in &Collection::new(cx, &CLUSTER, "")?.by_parent(cx).await? {
        let listed = clusters.list(cx).await?.into_iter().filter(|it| it["status"] != "DELETED");
        let summaries = listed.map(|cluster| async move {
            let (id, name) = (text(&cluster["id"]), text(&cluster["name"]));
            let calls = Calls { cx, clusters, id };
            let oldest_node = match access::client(&calls).await {
                Ok(client) => oldest_node(cx, name, &client).await,
                Err(error) => {
                    cx.warn(format!("the nodes of {name} were not read: {}", error.message()));
                    None
                }
            };
            Ok(Summary {
                platform: "qovery",
                name: name.to_owned(),
                id: id.to_owned(),
                version: cluster["version"].as_str().map(str::to_owned),
                oldest_node,
                next_version: calls.next_version(cx).await?,
                end_of_life: None,
            })
        });
        all.extend(in_parallel(summaries.collect()).await?);
    }
    Ok(all)
}

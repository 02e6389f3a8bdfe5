//! Takes a cluster to its version, one minor version at a time, and each time with its node pools.

use std::time::Duration;

use serde_json::Value as Json;

use super::followers::Followers;
use super::{OksCluster, upgrade};
use crate::json::text;
use crate::operation::Result;
use crate::outscale::access::client_of;
use crate::outscale::records::Records;
use crate::readiness::{Preflight, Upgrade, Version};
use crate::resource::{Change, Context};

const AWAITS_NODE_POOLS: &str = "awaitsNodePools";
const TIME_PER_STEP: Duration = Duration::from_secs(3600);

/// `cluster` is at rest. Each step starts from the live record, so any run can carry on.
pub async fn run(
    cx: &Context,
    clusters: &Records,
    mut cluster: Json,
    wanted: &OksCluster,
    change: &Change<OksCluster>,
) -> Result<Json> {
    let client = client_of(&clusters.oks, &change.id);
    let version_of = |cluster: &Json| Version::parse(text(&cluster["version"]));
    // A killed run has recorded nothing, but has left the old version in state.
    let before = change.earlier.first().and_then(|old| Version::parse(&old.version));
    let was_raised = change.resumed && before < version_of(&cluster);
    if was_raised || change.outputs.awaits_node_pools == Some(true) {
        cx.record(AWAITS_NODE_POOLS, true);
        Followers::of(cx, &client).await?.until_ready(cx).await?;
        cx.record(AWAITS_NODE_POOLS, Json::Null);
    }

    let mut is_first = true;
    loop {
        let upgrade_stepwise = version_of(&cluster).zip(Version::parse(&wanted.version));
        let Some((running, target)) =
            upgrade_stepwise.filter(|(running, target)| running.is_below(*target))
        else {
            return match is_first {
                true => {
                    upgrade::run(cx, clusters, cluster, &wanted.version, wanted, &change.earlier)
                        .await
                }
                false => Ok(cluster),
            };
        };
        let step = if wanted.is_stepwise() { Version::of_minor(running.minor + 1) } else { target };
        if !std::mem::take(&mut is_first) {
            cx.extend_default(TIME_PER_STEP);
            if let Some(preflight) = Preflight::between_steps(&wanted.preflight) {
                let (name, next) =
                    (format!("the cluster on {running}"), Upgrade::managed(running, step));
                preflight.check(cx, &name, async { Ok(client.clone()) }, &next).await?;
            }
        }
        let followers = Followers::of(cx, &client).await?;
        let step = step.to_string();
        let upgraded = upgrade::run(cx, clusters, cluster, &step, wanted, &change.earlier).await;
        if followers.exist() {
            cx.record(AWAITS_NODE_POOLS, true);
        }
        cluster = upgraded?;
        followers.until_ready(cx).await?;
        cx.record(AWAITS_NODE_POOLS, Json::Null);
    }
}

//! What the subscription's AKS clusters run, and can be upgraded to.

use async_trait::async_trait;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::arm::{AksId, Arm, Upgrades};
use crate::json::{items, text};
use crate::net::in_parallel;
use crate::operation::{Error, Result};
use crate::readiness::{Summary, oldest};
use crate::resource::Flag::CheckedBy;
use crate::resource::{Context, Function, rule};

/// Tells which Kubernetes version an AKS cluster runs, and which it can be upgraded to.
#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct GetClusterUpgrades {
    /// The cluster's ID, as a `FleetMember` takes it.
    #[schemars(transform = CheckedBy(is_aks_id))]
    kubernetes_cluster_id: String,
}

#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct ClusterUpgrades {
    /// The version of its control plane.
    running_version: String,
    /// The generally available versions that it can go to, oldest first.
    available_versions: Vec<String>,
    /// The versions in preview that it can go to, oldest first.
    preview_versions: Vec<String>,
}

#[async_trait]
impl Function for GetClusterUpgrades {
    const MODULE: &'static str = super::MODULE;
    const NAME: &'static str = "getClusterUpgrades";
    type Output = ClusterUpgrades;

    async fn call(&self, cx: &Context) -> Result<ClusterUpgrades> {
        let id = AksId::parse(&self.kubernetes_cluster_id).ok_or_else(Error::bug)?;
        let Upgrades { running, offered } = cx.platform::<Arm>()?.aks_upgrades(cx, &id).await?;
        let those = |in_preview| {
            offered.iter().filter(|it| it.1 == in_preview).map(|it| it.0.clone()).collect()
        };
        Ok(ClusterUpgrades {
            running_version: running,
            available_versions: those(false),
            preview_versions: those(true),
        })
    }
}

fn is_aks_id(text: &str) -> Result<(), String> {
    rule(
        AksId::parse(text).is_some(),
        "must be the ID of an AKS cluster, as `az aks show --query id` prints it",
    )
}

pub async fn inventory(cx: &Context) -> Result<Vec<Summary>> {
    let arm = &cx.platform::<Arm>()?;
    let clusters = arm.aks_clusters(cx).await?.into_iter();
    let clusters =
        clusters.filter_map(|cluster| Some((AksId::parse(text(&cluster["id"]))?, cluster)));
    let summaries = clusters.map(|(id, cluster)| async move {
        let (name, properties) = (text(&cluster["name"]).to_owned(), &cluster["properties"]);
        let upgrades = arm.aks_upgrades(cx, &id).await;
        let upgrades = upgrades.inspect_err(|it| {
            cx.warn(format!("the upgrades of {name} were not read: {}", it.message()))
        });
        let next = upgrades
            .ok()
            .and_then(|it| it.offered.into_iter().rfind(|(_, is_preview)| !is_preview));
        let pools = items(&properties["agentPoolProfiles"]).iter();
        Ok(Summary {
            platform: "azure",
            id: id.as_str().to_owned(),
            version: properties["currentKubernetesVersion"].as_str().map(str::to_owned),
            oldest_node: oldest(pools.map(|pool| text(&pool["currentOrchestratorVersion"]))),
            next_version: next.map(|(version, _)| version),
            end_of_life: None,
            name,
        })
    });
    in_parallel(summaries.collect()).await
}

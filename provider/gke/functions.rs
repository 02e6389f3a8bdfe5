//! The functions that describe a region, and give access to a cluster.

use async_trait::async_trait;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::access::{self, AzureKubeconfig};
use super::object::Object;
use super::offer::{AzureVersion, Offer};
use super::query::{PlaceQuery, is_cluster};
use crate::operation::Result;
use crate::resource::Flag::*;
use crate::resource::{Context, Function};

/// Lists the GKE versions and Azure regions that a Google Cloud region offers.
#[derive(Serialize, Deserialize, JsonSchema)]
pub struct GetAzureVersions {
    #[serde(flatten)]
    place: PlaceQuery,
}

#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct AzureVersions {
    /// The project that was asked.
    project: String,
    /// The Google Cloud region that was asked.
    location: String,
    /// Every version, newest first. Retired ones serve only as steps of an upgrade.
    valid_versions: Vec<String>,
    /// The versions that a new cluster may have, newest first.
    enabled_versions: Vec<String>,
    /// The support status of each of `validVersions`.
    versions: Vec<AzureVersion>,
    /// The Azure regions that clusters can run in.
    supported_regions: Vec<String>,
}

#[async_trait]
impl Function for GetAzureVersions {
    const MODULE: &'static str = "gke";
    const NAME: &'static str = "getAzureVersions";
    type Output = AzureVersions;

    async fn call(&self, cx: &Context) -> Result<AzureVersions> {
        let place = self.place.place(cx)?;
        let Offer { versions, azure_regions } = Offer::of(cx, cx, &place).await?;
        let enabled = versions.iter().filter(|each| each.enabled);
        Ok(AzureVersions {
            project: place.project().to_owned(),
            location: place.location().to_owned(),
            valid_versions: versions.iter().map(|each| each.version.clone()).collect(),
            enabled_versions: enabled.map(|each| each.version.clone()).collect(),
            supported_regions: azure_regions,
            versions,
        })
    }
}

/// Makes a kubeconfig for a cluster, with a short-lived token for the caller's Google identity.
/// The cluster's address can be reached only from inside its virtual network.
#[derive(Serialize, Deserialize, JsonSchema)]
pub struct GetAzureKubeconfig {
    /// The cluster's name or ID.
    #[schemars(transform = CheckedBy(is_cluster))]
    name: String,
    #[serde(flatten)]
    place: PlaceQuery,
}

#[async_trait]
impl Function for GetAzureKubeconfig {
    const MODULE: &'static str = "gke";
    const NAME: &'static str = "getAzureKubeconfig";
    type Output = AzureKubeconfig;

    async fn call(&self, cx: &Context) -> Result<AzureKubeconfig> {
        let cluster = Object::at(cx, self.place.cluster(cx, &self.name)?)?;
        access::issue(cx, &cluster).await
    }
}

use std::cmp::Reverse;

use async_trait::async_trait;
use base64::prelude::{BASE64_STANDARD, Engine as _};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Value as Json, json};

use super::google::Google;
use super::object::Object;
use super::query::{PlaceQuery, is_cluster};
use super::version::Version;
use crate::json::{items, text};
use crate::operation::{Error, Result};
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

/// A GKE version and its support status.
#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct AzureVersion {
    /// The version, such as `1.34.6-gke.200`.
    version: String,
    /// Whether a new cluster may have it.
    enabled: bool,
    /// Whether its support has ended.
    end_of_life: bool,
    /// When it came out, as `YYYY-MM-DD`.
    release_date: Option<String>,
    /// When its support ends, as `YYYY-MM-DD`, or `YYYY-MM` while the day is open.
    end_of_life_date: Option<String>,
}

#[async_trait]
impl Function for GetAzureVersions {
    const MODULE: &'static str = "gke";
    const NAME: &'static str = "getAzureVersions";
    type Output = AzureVersions;

    async fn call(&self, cx: &Context) -> Result<AzureVersions> {
        let place = self.place.place(cx)?;
        let config = cx.platform::<Google>()?.server_config(cx, &place).await?;

        let mut versions: Vec<_> = items(&config["validVersions"])
            .iter()
            .map(|each| AzureVersion {
                version: text(&each["version"]).to_owned(),
                enabled: each["enabled"] == true,
                end_of_life: each["endOfLife"] == true,
                release_date: date(&each["releaseDate"]),
                end_of_life_date: date(&each["endOfLifeDate"]),
            })
            .collect();
        versions.sort_by_cached_key(|each| Reverse(Version::parse(&each.version)));
        let enabled = versions.iter().filter(|each| each.enabled);
        Ok(AzureVersions {
            project: place.project().to_owned(),
            location: place.location().to_owned(),
            valid_versions: versions.iter().map(|each| each.version.clone()).collect(),
            enabled_versions: enabled.map(|each| each.version.clone()).collect(),
            supported_regions: items(&config["supportedAzureRegions"])
                .iter()
                .map(|it| text(it).into())
                .collect(),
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

#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct AzureKubeconfig {
    /// The kubeconfig, with the token in it.
    #[schemars(transform = Secret)]
    kubeconfig: String,
    /// The URL of the Kubernetes API.
    server: String,
    /// The certificate of the cluster's authority, in PEM form.
    cluster_ca_certificate: String,
    /// The token alone.
    #[schemars(transform = Secret)]
    access_token: String,
    /// When the token expires, in RFC 3339 form.
    expiration_time: String,
}

#[async_trait]
impl Function for GetAzureKubeconfig {
    const MODULE: &'static str = "gke";
    const NAME: &'static str = "getAzureKubeconfig";
    type Output = AzureKubeconfig;

    async fn call(&self, cx: &Context) -> Result<AzureKubeconfig> {
        let cluster = Object::at(cx, self.place.cluster(cx, &self.name)?)?;
        let address = &cluster.address;
        let live = cluster.get(cx).await?;
        let live = live.ok_or_else(|| Error::new(format!("there is no cluster {address}")))?;
        let Some(endpoint) = live["endpoint"].as_str() else {
            return Err(Error::new(format!("the cluster {address} has no endpoint yet"))
                .with_hint("Ask again once it is RUNNING."));
        };
        let token = cluster.access_token(cx).await?;
        let (server, access_token) =
            (format!("https://{endpoint}"), text(&token["accessToken"]).to_owned());
        let authority = text(&live["clusterCaCertificate"]).to_owned();
        let name = &address.name;
        // JSON is YAML too, and needs no care over quoting.
        let kubeconfig = json!({
            "apiVersion": "v1",
            "kind": "Config",
            "current-context": name,
            "contexts": [{"name": name, "context": {"cluster": name, "user": name}}],
            "users": [{"name": name, "user": {"token": access_token}}],
            "clusters": [{"name": name, "cluster": {
                "server": server,
                "certificate-authority-data": BASE64_STANDARD.encode(&authority),
            }}],
        });
        Ok(AzureKubeconfig {
            kubeconfig: format!("{kubeconfig:#}\n"),
            server,
            cluster_ca_certificate: authority,
            access_token,
            expiration_time: text(&token["expirationTime"]).to_owned(),
        })
    }
}

fn date(date: &Json) -> Option<String> {
    let parts = ["year", "month", "day"].into_iter().map_while(|part| date[part].as_u64());
    let parts: Vec<_> = parts.map(|number| format!("{number:02}")).collect();
    (!parts.is_empty()).then(|| parts.join("-"))
}

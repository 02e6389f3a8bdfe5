//! Reads the AKS clusters behind a fleet's members.

use http::Method;
use serde_json::Value as Json;

use super::Arm;
use crate::json::{items, text};
use crate::net::Request;
use crate::operation::{Operation, Result};
use crate::readiness::Version;

const API_VERSION: &str = "2025-10-01";

pub struct AksId(String);

/// What a cluster's control plane runs, and may go to.
pub struct Upgrades {
    pub running: String,
    /// The versions on offer, oldest first, each with whether it is a preview.
    pub offered: Vec<(String, bool)>,
}

impl AksId {
    /// Parses an AKS cluster's ID. Returns `None` for any other, such as an Arc-enabled cluster's.
    pub fn parse(text: &str) -> Option<Self> {
        let lower = text.trim().to_lowercase();
        let is_one = matches!(
            lower.split('/').collect::<Vec<_>>()[..],
            [
                "",
                "subscriptions",
                _,
                "resourcegroups",
                _,
                "providers",
                "microsoft.containerservice",
                "managedclusters",
                _
            ]
        );
        is_one.then(|| Self(text.trim().to_owned()))
    }

    pub fn as_str(&self) -> &str {
        &self.0
    }
}

impl Arm {
    pub async fn aks_clusters(&self, op: &Operation) -> Result<Vec<Json>> {
        let subscription = self.subscription(op).await?;
        let path = [
            "subscriptions",
            subscription,
            "providers",
            "Microsoft.ContainerService",
            "managedClusters",
        ];
        self.pages(op, self.api.get(&path).query("api-version", API_VERSION)).await
    }

    pub async fn aks_upgrades(&self, op: &Operation, id: &AksId) -> Result<Upgrades> {
        let request = self.below(Method::GET, id, &["upgradeProfiles", "default"]);
        let has_version =
            |it: &Json| it["properties"]["controlPlaneProfile"]["kubernetesVersion"].is_string();
        let answer = request.expecting("an upgrade profile", has_version).fetch(op).await?;
        let profile = &answer["properties"]["controlPlaneProfile"];
        let offered = items(&profile["upgrades"]).iter();
        let offered =
            offered.map(|it| (text(&it["kubernetesVersion"]).to_owned(), it["isPreview"] == true));
        let mut offered: Vec<_> = offered.collect();
        offered.sort_by_key(|(version, _)| Version::parse(version));
        Ok(Upgrades { running: text(&profile["kubernetesVersion"]).to_owned(), offered })
    }

    /// The answer that holds a user's kubeconfig.
    pub async fn aks_credentials(&self, op: &Operation, id: &AksId) -> Result<Json> {
        self.below(Method::POST, id, &["listClusterUserCredential"])
            .repeatable(true)
            .fetch(op)
            .await
    }

    fn below(&self, method: Method, id: &AksId, rest: &[&str]) -> Request<'_> {
        let path: Vec<_> = id.0.split('/').skip(1).chain(rest.iter().copied()).collect();
        self.api.request(method, &path).query("api-version", API_VERSION)
    }
}

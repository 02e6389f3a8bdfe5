//! The functions that describe the account and the service.

use async_trait::async_trait;
use futures::future::try_join_all;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::client::Oks;
use crate::kubernetes::yaml;
use crate::operation::Result;
use crate::resource::Flag::Wire;
use crate::resource::{Case, Context, Function};

/// Tells how many projects and clusters the account may have, and what is on offer.
#[derive(Serialize, Deserialize, JsonSchema)]
pub struct GetOksQuotas {}

/// The account's OKS quotas.
#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Quotas {
    /// How many projects the account may have.
    #[schemars(transform = Wire("Projects"))]
    projects: i32,
    /// How many clusters each project may have.
    #[schemars(transform = Wire("ClustersPerProject"))]
    clusters_per_project: i32,
    /// The Kubernetes versions on offer.
    #[schemars(transform = Wire("KubeVersions"))]
    kube_versions: Vec<String>,
    /// The subregions that a control plane can run in.
    #[schemars(transform = Wire("CPSubregions"))]
    cp_subregions: Vec<String>,
}

#[async_trait]
impl Function for GetOksQuotas {
    const MODULE: &'static str = "outscale";
    const NAME: &'static str = "getOksQuotas";
    type Output = Quotas;

    async fn call(&self, cx: &Context) -> Result<Quotas> {
        let oks = cx.platform::<Oks>()?;
        let request = oks.api.get(&["quotas"]).expecting("quotas", |it| it["Quotas"].is_object());
        Case::Snake.read(&request.fetch(cx).await?["Quotas"])
    }
}

/// Fetches Outscale's sample objects, as a starting point for an `OksManifest`.
#[derive(Serialize, Deserialize, JsonSchema)]
pub struct GetOksCrdTemplates {}

/// Outscale's sample objects.
#[derive(Serialize, Deserialize, JsonSchema)]
pub struct Templates {
    /// A NodePool, a NetPeeringRequest and a NetPeeringAcceptance, as YAML and as OKS gives them.
    manifests: Vec<String>,
}

#[async_trait]
impl Function for GetOksCrdTemplates {
    const MODULE: &'static str = "outscale";
    const NAME: &'static str = "getOksCrdTemplates";
    type Output = Templates;

    async fn call(&self, cx: &Context) -> Result<Templates> {
        let oks = cx.platform::<Oks>()?;
        let kinds = ["nodepool", "netpeeringrequest", "netpeeringacceptance"];
        let answers = kinds.map(|kind| {
            let request = oks.api.get(&["templates", kind]);
            request.expecting("a template", |answer| answer["Template"].is_object()).fetch(cx)
        });
        let answers = try_join_all(answers).await?;
        Ok(Templates {
            manifests: answers.iter().map(|it| yaml::write([&it["Template"]])).collect(),
        })
    }
}

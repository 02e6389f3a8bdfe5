//! Gives access to a cluster's API server.

use async_trait::async_trait;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::calls::Calls;
use crate::kubernetes::{Client, Kubeconfig};
use crate::operation::{Error, Result};
use crate::qovery::client::{CLUSTER, Collection, Qovery};
use crate::resource::Flag::{Secret, SelectsTarget};
use crate::resource::{Context, Function};

/// Gets the kubeconfig of a cluster that has been deployed.
#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct GetClusterKubeconfig {
    /// The cluster's ID.
    #[schemars(transform = SelectsTarget)]
    cluster_id: String,
    /// The ID of its organization. Without it, all are searched.
    #[schemars(transform = SelectsTarget)]
    organization_id: Option<String>,
    /// Whether it signs in through the `qovery` CLI, in place of the cloud's own.
    #[schemars(extend("default" = false))]
    with_token_from_cli: bool,
    /// With `withTokenFromCli`: whether that asks for a token that can only read.
    #[schemars(extend("default" = false))]
    read_only: bool,
}

#[derive(Serialize, Deserialize, JsonSchema)]
pub struct ClusterKubeconfig {
    /// The kubeconfig, as YAML.
    #[schemars(transform = Secret)]
    kubeconfig: String,
}

#[async_trait]
impl Function for GetClusterKubeconfig {
    const MODULE: &'static str = "qovery";
    const NAME: &'static str = "getClusterKubeconfig";
    type Output = ClusterKubeconfig;

    async fn call(&self, cx: &Context) -> Result<ClusterKubeconfig> {
        let (id, organization) =
            (&self.cluster_id, self.organization_id.as_deref().unwrap_or_default());
        let clusters = Collection::new(cx, &CLUSTER, organization)?.narrowed_to(cx, id).await?;
        let clusters = clusters.ok_or_else(|| Error::new(format!("there is no cluster {id}")))?;
        let qovery = cx.platform::<Qovery>()?;
        let mut request = qovery.get(&clusters.path(id, &["kubeconfig"]));
        for (name, is_set) in
            [("with_token_from_cli", self.with_token_from_cli), ("read_only", self.read_only)]
        {
            if is_set {
                request = request.query(name, "true");
            }
        }
        let kubeconfig = Kubeconfig::issued_by("Qovery", request.fetch_text(cx).await?)?;
        Ok(ClusterKubeconfig { kubeconfig: kubeconfig.source.unwrap_or_default() })
    }
}

pub async fn client(calls: &Calls<'_>) -> Result<Client> {
    let kubeconfig = calls.kubeconfig().await?;
    let kubeconfig = kubeconfig.ok_or_else(|| Error::new("Qovery has no kubeconfig for it"))?;
    Kubeconfig::issued_by("Qovery", kubeconfig).map(Client::new)
}

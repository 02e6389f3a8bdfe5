//! Reaches a cluster's API server with a short-lived token from Google.

use base64::prelude::{BASE64_STANDARD, Engine as _};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::json;

use super::object::Object;
use crate::json::text;
use crate::kubernetes::{Client, Kubeconfig};
use crate::operation::{Error, Operation, Result};
use crate::resource::Flag::Secret;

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

pub async fn issue(op: &Operation, cluster: &Object) -> Result<AzureKubeconfig> {
    let address = &cluster.address;
    let live = cluster.get(op).await?;
    let live = live.ok_or_else(|| Error::new(format!("there is no cluster {address}")))?;
    let Some(endpoint) = live["endpoint"].as_str() else {
        return Err(Error::new(format!("the cluster {address} has no endpoint yet"))
            .with_hint("Ask again once it is RUNNING."));
    };
    let token = cluster.access_token(op).await?;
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

pub async fn client(op: &Operation, cluster: &Object) -> Result<Client> {
    Kubeconfig::issued_by("Google", issue(op, cluster).await?.kubeconfig).map(Client::new)
}

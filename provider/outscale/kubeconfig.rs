//! Kubeconfigs. OKS issues a new client certificate for each one that is asked for.

use async_trait::async_trait;
use base64::prelude::{BASE64_STANDARD, Engine as _};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value as Json;

use super::client::{Oks, when_free};
use crate::kubernetes::Kubeconfig;
use crate::operation::{Error, Operation, Result, absent_if, redact};
use crate::resource::Flag::{CheckedBy, Secret, SelectsTarget};
use crate::resource::{Context, Function, flags, rule};

/// Issues a kubeconfig for an OKS cluster, with a new client certificate at every call.
#[derive(Default, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct GetOksKubeconfig {
    /// The cluster's ID.
    cluster_id: String,
    /// The Kubernetes user that the certificate names.
    #[schemars(transform = flags([SelectsTarget, CheckedBy(is_unreserved)]))]
    user: Option<String>,
    /// The Kubernetes group that the certificate names.
    #[schemars(transform = flags([SelectsTarget, CheckedBy(is_unreserved)]))]
    group: Option<String>,
    /// How long the certificate lasts, such as `5h`, `1d` or `1w`.
    ttl: Option<String>,
    /// An X25519 public key in base64. OKS then encrypts the kubeconfig to it.
    x_encrypt_nacl: Option<String>,
}

/// A newly issued kubeconfig.
#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Issued {
    /// The cluster's ID.
    cluster_id: String,
    /// The kubeconfig as YAML, or with `xEncryptNacl` as a libsodium sealed box in base64.
    #[schemars(transform = Secret)]
    kubeconfig: String,
    /// The kubeconfig's parts. Absent when it is encrypted.
    #[schemars(transform = Secret)]
    kubeconfig_attributes: Option<OksKubeconfigAttributes>,
}

/// What a Kubernetes client needs from a kubeconfig.
#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct OksKubeconfigAttributes {
    /// The API server's URL.
    host: String,
    /// The certificate that the API server's is signed with, as PEM.
    cluster_ca_certificate: String,
    /// The client's certificate, as PEM.
    client_certificate: String,
    /// The client's private key, as PEM.
    client_key: String,
}

#[async_trait]
impl Function for GetOksKubeconfig {
    const MODULE: &'static str = "outscale";
    const NAME: &'static str = "getOksKubeconfig";
    type Output = Issued;

    async fn call(&self, cx: &Context) -> Result<Issued> {
        let cluster_id = self.cluster_id.clone();
        let kubeconfig = self.issue(&*cx.platform()?, cx).await?;
        let kubeconfig =
            kubeconfig.ok_or_else(|| Error::new(format!("OKS has no cluster {cluster_id}")))?;
        Ok(Issued { cluster_id, kubeconfig_attributes: attributes(&kubeconfig), kubeconfig })
    }
}

/// Asks for a kubeconfig with OKS's own choice of user, group and lifetime.
pub fn default_request(cluster_id: &str) -> GetOksKubeconfig {
    GetOksKubeconfig { cluster_id: cluster_id.to_owned(), ..GetOksKubeconfig::default() }
}

impl GetOksKubeconfig {
    pub fn lasting(self, ttl: &str) -> Self {
        Self { ttl: Some(ttl.to_owned()), ..self }
    }

    pub async fn issue(&self, oks: &Oks, op: &Operation) -> Result<Option<String>> {
        let path = ["clusters", &self.cluster_id, "kubeconfig"];
        let send = || {
            let mut request = match &self.x_encrypt_nacl {
                Some(key) => oks.api.post(&path).header("x-encrypt-nacl", key.trim()),
                None => oks.api.get(&path),
            };
            for (name, value) in [("user", &self.user), ("group", &self.group), ("ttl", &self.ttl)]
            {
                if let Some(value) = value {
                    request = request.query(name, value);
                }
            }
            request.issuing().repeatable(true).fetch(op)
        };
        let Some(answer) = absent_if(when_free(op, send).await, Error::is_absence)? else {
            return Ok(None);
        };
        let text = answer["Cluster"]["data"]["kubeconfig"].as_str();
        let text = text.ok_or_else(|| Error::new("OKS answered without a kubeconfig"))?;
        if let Some(parts) = attributes(text) {
            redact::mask(&parts.client_key);
        }
        Ok(Some(text.to_owned()))
    }
}

/// Whether the client certificate is in the first half of its life.
pub fn is_fresh(kubeconfig: &str) -> bool {
    let half_time = attributes(kubeconfig).and_then(|parts| {
        let (_, pem) =
            x509_parser::pem::parse_x509_pem(parts.client_certificate.as_bytes()).ok()?;
        let validity = pem.parse_x509().ok()?.validity().clone();
        Some(validity.not_before.timestamp().midpoint(validity.not_after.timestamp()))
    });
    half_time.is_some_and(|half_time| jiff::Timestamp::now().as_second() < half_time)
}

fn attributes(kubeconfig: &str) -> Option<OksKubeconfigAttributes> {
    let config = Kubeconfig::parse(kubeconfig)?;
    let entry = |kind: &str, name: &Json| {
        let entries = config[format!("{kind}s")].as_array()?;
        Some(&entries.iter().find(|entry| entry["name"] == *name)?[kind])
    };
    let context = entry("context", &config["current-context"])?;
    let (cluster, user) =
        (entry("cluster", &context["cluster"])?, entry("user", &context["user"])?);
    let pem = |data: &Json| String::from_utf8(BASE64_STANDARD.decode(data.as_str()?).ok()?).ok();
    Some(OksKubeconfigAttributes {
        host: cluster["server"].as_str()?.to_owned(),
        cluster_ca_certificate: pem(&cluster["certificate-authority-data"])?,
        client_certificate: pem(&user["client-certificate-data"])?,
        client_key: pem(&user["client-key-data"])?,
    })
}

fn is_unreserved(name: &str) -> Result<(), String> {
    let is_reserved = name.starts_with("system:") || name.starts_with("oks:");
    rule(!is_reserved, "must not start with `system:` or `oks:`, which OKS reserves")
}

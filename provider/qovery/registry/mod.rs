//! Where images and charts come from, and the ways to sign in there that both have.

mod container;
mod helm;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Value as Json, json};

pub use self::container::ContainerRegistry;
pub use self::helm::HelmRepository;
use crate::operation::{Error, Result};
use crate::resource::Flag::{Secret, WriteOnly};
use crate::resource::{Findings, flags, needed};

/// The part of `config` that registries and repositories share.
#[derive(Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct SignIn {
    /// The user name, for a private registry that takes one.
    username: Option<String>,
    /// That user's password or access token.
    #[schemars(transform = flags([Secret, WriteOnly]))]
    password: Option<String>,
    /// The cloud region of the registry, on AWS, Scaleway or Google Cloud.
    region: Option<String>,
    /// For ECR: the ID of an access key.
    #[schemars(transform = Secret)]
    access_key_id: Option<String>,
    /// For ECR: the secret half of the access key.
    #[schemars(transform = flags([Secret, WriteOnly]))]
    secret_access_key: Option<String>,
    /// For ECR: an IAM role that Qovery assumes, in place of an access key.
    role_arn: Option<String>,
    /// For Scaleway: the public half of an API key.
    scaleway_access_key: Option<String>,
    /// For Scaleway: the secret half of the API key.
    #[schemars(transform = flags([Secret, WriteOnly]))]
    scaleway_secret_key: Option<String>,
    /// For Scaleway: the ID of the project that holds the registry.
    scaleway_project_id: Option<String>,
    /// For Azure: the ID of the Microsoft Entra tenant.
    azure_tenant_id: Option<String>,
    /// For Azure: the ID of the subscription that holds the registry.
    azure_subscription_id: Option<String>,
}

impl SignIn {
    /// Fails if a write would lack a value that Qovery needs. Check cannot require these: an import
    /// has no secrets and older programs have no project, yet both are fine while nothing changes.
    fn require_complete(&self, is_scaleway: bool) -> Result<()> {
        let halves = [
            (&self.username, &self.password, "config.password"),
            (&self.access_key_id, &self.secret_access_key, "config.secretAccessKey"),
            (&self.scaleway_access_key, &self.scaleway_secret_key, "config.scalewaySecretKey"),
        ];
        for (public, secret, path) in halves {
            if public.as_ref().is_some_and(|public| !public.is_empty()) {
                needed(secret, path)?;
            }
        }
        if is_scaleway && self.scaleway_project_id.is_none() {
            return Err(Error::new("`config.scalewayProjectId` is required for this change"));
        }
        Ok(())
    }
}

/// Qovery wants a `config` even when there is nothing in it.
fn with_config(mut body: Json) -> Json {
    if body["config"].is_null() {
        body["config"] = json!({});
    }
    body
}

/// A `config` that holds nothing readable is there only if the program has one.
fn config_seen<T: Default + PartialEq>(live: Option<T>, asked: &Option<T>) -> Option<T> {
    live.filter(|live| *live != T::default()).or_else(|| asked.as_ref().map(|_| T::default()))
}

fn refuse_digital_ocean(findings: &mut Findings) {
    findings.fail("kind", "names DigitalOcean's registry, which Qovery no longer supports");
}

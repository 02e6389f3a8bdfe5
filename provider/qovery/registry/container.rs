use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value as Json;

use super::{SignIn, config_seen, refuse_digital_ocean, with_config};
use crate::operation::Result;
use crate::qovery::client::ObjectType;
use crate::qovery::key_file;
use crate::qovery::record::Record;
use crate::resource::Case::Snake;
use crate::resource::Flag::{ReadFrom, Secret, ServerFilled, WriteOnly};
use crate::resource::{Description, Findings, choices, flags, needed};

/// A registry that containers and jobs pull their images from.
#[derive(PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct ContainerRegistry {
    /// Who runs the registry, which decides what `config` needs.
    kind: ContainerRegistryKind,
    /// The registry's address, starting with `https://`.
    #[schemars(pattern("^https://"))]
    url: String,
    /// A note for the people who use it.
    description: Option<String>,
    /// How Qovery signs in. A public registry needs none.
    config: Option<ContainerRegistryConfig>,
}

choices! {
    /// Who runs a container registry.
    pub open enum ContainerRegistryKind {
        /// Amazon ECR. Needs `region`, and an access key or `roleArn`.
        Ecr = "ECR",
        /// Amazon's public gallery. Needs no `config`.
        PublicEcr = "PUBLIC_ECR",
        /// Scaleway. Needs `region` and the three `scaleway…` settings.
        ScalewayCr = "SCALEWAY_CR",
        /// Google Artifact Registry. Needs `region`, and a key or federation.
        GcpArtifactRegistry = "GCP_ARTIFACT_REGISTRY",
        /// Azure Container Registry. Needs the two `azure…` settings.
        AzureCr = "AZURE_CR",
        /// Docker Hub, at `https://docker.io`.
        DockerHub = "DOCKER_HUB",
        /// GitHub, at `https://ghcr.io`.
        GithubCr = "GITHUB_CR",
        /// A GitHub Enterprise server.
        GithubEnterpriseCr = "GITHUB_ENTERPRISE_CR",
        /// GitLab, at `https://registry.gitlab.com`.
        GitlabCr = "GITLAB_CR",
        /// Any other registry.
        GenericCr = "GENERIC_CR",
        /// DigitalOcean. Existing ones are kept, but none can be created.
        Docr = "DOCR",
    }
}

/// How Qovery signs in to a container registry.
#[derive(Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct ContainerRegistryConfig {
    #[serde(flatten)]
    sign_in: SignIn,
    /// For Google: the contents of a service account's JSON key file, as they are or in base64.
    #[schemars(transform = flags([Secret, WriteOnly]))]
    json_credentials: Option<String>,
    /// For Google: `workload_identity_federation`, to sign in without a key.
    #[schemars(pattern("^workload_identity_federation$"))]
    gcp_credentials_type: Option<String>,
    /// For Google federation: the ID of the project that holds the registry.
    project_id: Option<String>,
    /// For Google federation: the service account that Qovery impersonates.
    service_account_email: Option<String>,
    /// For Google federation: the full name of the workload identity provider.
    workload_identity_provider_resource: Option<String>,
    /// For Google federation: how long each access token lasts, in seconds.
    #[schemars(range(min = 1), transform = ServerFilled)]
    token_lifetime_seconds: Option<u32>,
}

#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Outputs {
    /// For `AZURE_CR`: the client ID of the application that needs the right to pull.
    #[schemars(transform = ReadFrom("config.azure_application_id"))]
    azure_application_id: Option<String>,
}

impl Record for ContainerRegistry {
    const KIND: &'static ObjectType =
        &ObjectType::in_organization("container registry", &["containerRegistry"]);
    type Outputs = Outputs;

    fn describe() -> Description {
        Description::new("qovery", "ContainerRegistry")
            .alias("qovery:index/containerRegistry:ContainerRegistry")
            .lookup_ignores(&["description"])
            .example(
                "organizationId: 5f1c7a52-8e0b-4d6a-9c3e-2b7d4f8a1e60\n\
                 kind: DOCKER_HUB\n\
                 url: https://docker.io",
            )
    }

    fn check(&self, old: Option<&Self>, findings: &mut Findings) {
        if self.kind == ContainerRegistryKind::Docr && old.is_none_or(|old| old.kind != self.kind) {
            refuse_digital_ocean(findings);
        }
    }

    fn body(&self) -> Result<Json> {
        let unset = ContainerRegistryConfig::default();
        let config = self.config.as_ref().unwrap_or(&unset);
        config.sign_in.require_complete(self.kind == ContainerRegistryKind::ScalewayCr)?;
        if self.kind == ContainerRegistryKind::GcpArtifactRegistry
            && config.gcp_credentials_type.is_none()
        {
            needed(&config.json_credentials, "config.jsonCredentials")?;
        }
        let mut body = with_config(Snake.body(self));
        key_file::encode(&mut body, "/config/json_credentials");
        Ok(body)
    }

    fn seen(answer: &Json, asked: &Self) -> Result<Self> {
        let live: Self = Snake.read(answer)?;
        Ok(Self { config: config_seen(live.config, &asked.config), ..live })
    }

    /// Qovery makes a registry for each cluster, and manages that one itself.
    fn is_ours(object: &Json) -> bool {
        object["cluster"].is_null()
    }
}

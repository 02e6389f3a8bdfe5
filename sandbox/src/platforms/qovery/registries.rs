//! Container registries and Helm repositories.

use serde_json::{Value, json};

use super::form::{Field, accept, choice, description, filled, flag, integer, object, text};
use super::reply::{Result, require};
use super::store::Kind;
use super::world::Draft;
use crate::platforms::json::Fields;

const REGISTRY_KINDS: &str = "ECR SCALEWAY_CR DOCKER_HUB GITHUB_CR GITHUB_ENTERPRISE_CR GITLAB_CR PUBLIC_ECR \
                              GENERIC_CR GCP_ARTIFACT_REGISTRY AZURE_CR";
const HELM_KINDS: &str = "HTTPS OCI_ECR OCI_SCALEWAY_CR OCI_DOCKER_HUB OCI_PUBLIC_ECR OCI_GENERIC_CR OCI_GITHUB_CR OCI_GITLAB_CR";
const CONFIG: &str = "username password region access_key_id secret_access_key role_arn scaleway_access_key \
                      scaleway_secret_key scaleway_project_id azure_tenant_id azure_subscription_id";
const GCP_CONFIG: &str = "json_credentials gcp_credentials_type project_id service_account_email workload_identity_provider_resource";

pub fn container_registry(draft: &Draft) -> Result<Value> {
    let config = CONFIG
        .split(' ')
        .chain(GCP_CONFIG.split(' '))
        .map(text)
        .chain([integer("token_lifetime_seconds", 1)]);
    let mut fields = repository(draft, REGISTRY_KINDS, config, [text("url")])?;
    let fixed_url = match fields.text("kind") {
        "DOCKER_HUB" => "https://docker.io",
        "GITHUB_CR" => "https://ghcr.io",
        "GITLAB_CR" => "https://registry.gitlab.com",
        _ => {
            return require(
                fields.text("url").starts_with("https://"),
                "url must start with https://",
            )
            .map(|()| fields);
        }
    };
    require(
        !fields.has("url") || fields["url"] == fixed_url,
        format!("url must be {fixed_url} for this kind"),
    )?;
    fields["url"] = fixed_url.into();
    Ok(fields)
}

pub fn helm_repository(draft: &Draft) -> Result<Value> {
    repository(
        draft,
        HELM_KINDS,
        CONFIG.split(' ').map(text),
        [filled("url"), flag("skip_tls_verification").required()],
    )
}

fn repository(
    draft: &Draft,
    kinds: &'static str,
    config: impl Iterator<Item = Field>,
    own: impl IntoIterator<Item = Field>,
) -> Result<Value> {
    let common = [
        filled("name"),
        description(),
        choice("kind", kinds).required(),
        object("config", config).required(),
    ];
    let fields = accept(draft.body, common.into_iter().chain(own))?;
    let (kind, config) = (fields.text("kind"), &fields["config"]);
    let needed = match kind.trim_start_matches("OCI_") {
        "ECR" if config.has("role_arn") => "region",
        "ECR" => "region access_key_id secret_access_key",
        "SCALEWAY_CR" => "region scaleway_access_key scaleway_secret_key scaleway_project_id",
        "GCP_ARTIFACT_REGISTRY" if config.has("gcp_credentials_type") => {
            "region project_id service_account_email workload_identity_provider_resource"
        }
        "GCP_ARTIFACT_REGISTRY" => "region json_credentials",
        "AZURE_CR" => "azure_tenant_id azure_subscription_id",
        _ if config.has("username") => "password",
        _ => "",
    };
    draft.world.check_key_file(config.text("json_credentials"))?;
    for key in needed.split_whitespace() {
        require(config.has(key), format!("config.{key} is required for {kind}"))?;
    }
    Ok(fields)
}

pub fn view(mut fields: Value) -> Value {
    if let Some(config) = fields.get_mut("config") {
        for secret in ["password", "secret_access_key", "scaleway_secret_key", "json_credentials"] {
            config.remove(secret);
        }
    }
    fields
}

/// The fields of a service's image, as it is shown.
pub fn image(draft: &Draft, request: &Value) -> Result<Value> {
    let image = accept(request, ["registry_id", "image_name", "tag"].map(filled))?;
    let registry = draft.referenced(Kind::ContainerRegistry, image.text("registry_id"))?;
    Ok(image
        .only("image_name tag")
        .with(json!({"registry": registry.fields.only("id name url kind")})))
}

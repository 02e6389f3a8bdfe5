//! The `azure` object of the provider's configuration.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::net::Endpoint;
use crate::operation::{Error, Result};
use crate::resource::Flag::{Env, IgnoresCase, Secret, SelectsTarget};
use crate::resource::{choices, flags};

/// How to reach Azure and sign in. The first method that is configured is used: a certificate, a
/// client secret, OIDC, workload identity, managed identity, then the `az` CLI.
#[derive(Clone, Default, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
#[schemars(rename = "AzureSettings")]
pub struct Settings {
    /// The subscription that new fleets go into. With the `az` CLI, its current one by default.
    #[schemars(transform = flags([SelectsTarget, Env(&["ARM_SUBSCRIPTION_ID"])]))]
    pub subscription_id: Option<String>,
    /// The region of fleets that name none.
    #[schemars(transform = flags([SelectsTarget, Env(&["ARM_LOCATION"])]))]
    pub location: Option<String>,
    /// The Azure cloud. `public` by default.
    #[schemars(transform = flags([SelectsTarget, IgnoresCase, Env(&["ARM_ENVIRONMENT", "AZURE_ENVIRONMENT"])]))]
    pub environment: Option<AzureEnvironment>,
    /// The URL of Azure Resource Manager, in place of the environment's.
    #[schemars(transform = flags([SelectsTarget, Env(&["ARM_ENDPOINT"])]))]
    pub endpoint: Option<String>,
    /// The URL of Microsoft Entra ID, in place of the environment's.
    #[schemars(transform = flags([SelectsTarget, Env(&["AZURE_AUTHORITY_HOST"])]))]
    pub authority_host: Option<String>,

    /// The Entra tenant to sign in to.
    #[schemars(transform = flags([SelectsTarget, Env(&["ARM_TENANT_ID"])]))]
    pub tenant_id: Option<String>,
    /// The application or user-assigned identity to sign in as.
    #[schemars(transform = flags([SelectsTarget, Env(&["ARM_CLIENT_ID"])]))]
    pub client_id: Option<String>,
    /// A file that holds the client ID.
    #[schemars(transform = flags([SelectsTarget, Env(&["ARM_CLIENT_ID_FILE_PATH"])]))]
    pub client_id_file_path: Option<String>,

    /// The application's certificate and RSA key, as PKCS#12 in base64.
    #[schemars(transform = flags([SelectsTarget, Secret, Env(&["ARM_CLIENT_CERTIFICATE"])]))]
    pub client_certificate: Option<String>,
    /// A PKCS#12 or PEM file with the application's certificate and RSA key.
    #[schemars(transform = flags([SelectsTarget, Env(&["ARM_CLIENT_CERTIFICATE_PATH"])]))]
    pub client_certificate_path: Option<String>,
    /// The password of the PKCS#12 data.
    #[schemars(transform = flags([Secret, Env(&["ARM_CLIENT_CERTIFICATE_PASSWORD"])]))]
    pub client_certificate_password: Option<String>,

    /// The application's client secret.
    #[schemars(transform = flags([SelectsTarget, Secret, Env(&["ARM_CLIENT_SECRET"])]))]
    pub client_secret: Option<String>,
    /// A file that holds the client secret.
    #[schemars(transform = flags([SelectsTarget, Env(&["ARM_CLIENT_SECRET_FILE_PATH"])]))]
    pub client_secret_file_path: Option<String>,

    /// Signs in with a federated token: given, in a file, or from GitHub Actions or Azure Pipelines.
    #[schemars(transform = Env(&["ARM_USE_OIDC"]))]
    pub use_oidc: Option<bool>,
    /// The federated token. It cannot be renewed, so prefer another source for long runs.
    #[schemars(transform = flags([Secret, Env(&["ARM_OIDC_TOKEN"])]))]
    pub oidc_token: Option<String>,
    /// A file that holds the federated token. It is read again at every renewal.
    #[schemars(transform = Env(&["ARM_OIDC_TOKEN_FILE_PATH"]))]
    pub oidc_token_file_path: Option<String>,
    /// Where GitHub Actions hands out federated tokens.
    #[schemars(transform = Env(&["ARM_OIDC_REQUEST_URL", "ACTIONS_ID_TOKEN_REQUEST_URL"]))]
    pub oidc_request_url: Option<String>,
    /// The job's own token, with which GitHub Actions or Azure Pipelines is asked for one.
    #[schemars(transform = flags([
        Secret,
        Env(&["ARM_OIDC_REQUEST_TOKEN", "ACTIONS_ID_TOKEN_REQUEST_TOKEN", "SYSTEM_ACCESSTOKEN"]),
    ]))]
    pub oidc_request_token: Option<String>,
    /// The Azure Pipelines service connection to get a federated token for.
    #[schemars(transform = Env(&[
        "ARM_ADO_PIPELINE_SERVICE_CONNECTION_ID", "ARM_OIDC_AZURE_SERVICE_CONNECTION_ID",
    ]))]
    pub ado_pipeline_service_connection_id: Option<String>,

    /// Signs in with the identity that AKS gives the pod in `AZURE_CLIENT_ID`, `AZURE_TENANT_ID`
    /// and `AZURE_FEDERATED_TOKEN_FILE`.
    #[schemars(transform = Env(&["ARM_USE_AKS_WORKLOAD_IDENTITY"]))]
    pub use_aks_workload_identity: Option<bool>,
    /// Signs in with the machine's managed identity, which is never tried otherwise.
    #[schemars(transform = Env(&["ARM_USE_MSI"]))]
    pub use_msi: Option<bool>,
    /// The URL that hands out managed identity tokens, in place of the machine's own.
    #[schemars(transform = flags([SelectsTarget, Env(&["ARM_MSI_ENDPOINT"])]))]
    pub msi_endpoint: Option<String>,
    /// Whether the `az` CLI's sign-in is used when no other is configured. True by default.
    #[schemars(transform = Env(&["ARM_USE_CLI"]))]
    pub use_cli: Option<bool>,
}

choices! {
    /// One of Azure's separate clouds.
    pub open enum AzureEnvironment {
        /// The global cloud.
        Public = "public",
        /// Azure Government.
        UsGovernment = "usgovernment",
        /// Azure in China.
        China = "china",
    }
}

/// Where one Azure cloud is.
#[derive(Clone)]
pub struct Cloud {
    pub authority: Endpoint,
    pub resource_manager: Endpoint,
    /// Whom a federated token must be issued for.
    pub exchange_audience: &'static str,
}

impl Settings {
    pub fn cloud(&self) -> Result<Cloud> {
        let name = self.environment.as_ref().map_or("public", AzureEnvironment::as_str);
        // The long names are those of the `az` CLI and the Go SDK.
        let (authority, resource_manager, exchange_audience) = match name.to_lowercase().as_str() {
            "public" | "azurecloud" | "azurepubliccloud" => (
                "https://login.microsoftonline.com",
                "https://management.azure.com",
                "api://AzureADTokenExchange",
            ),
            "usgovernment" | "azureusgovernment" | "azureusgovernmentcloud" => (
                "https://login.microsoftonline.us",
                "https://management.usgovcloudapi.net",
                "api://AzureADTokenExchangeUSGov",
            ),
            "china" | "azurechinacloud" => (
                "https://login.chinacloudapi.cn",
                "https://management.chinacloudapi.cn",
                "api://AzureADTokenExchangeChina",
            ),
            _ => {
                return Err(Error::new(
                    "`azure.environment` must be public, usgovernment or china",
                ));
            }
        };
        let chosen = |setting: &Option<String>, default, name| {
            Endpoint::parse(setting.as_deref().unwrap_or(default), name)
        };
        Ok(Cloud {
            authority: chosen(&self.authority_host, authority, "`azure.authorityHost`")?,
            resource_manager: chosen(&self.endpoint, resource_manager, "`azure.endpoint`")?,
            exchange_audience,
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn hosts(environment: &str) -> Result<[String; 2]> {
        let environment = Some(environment.to_owned().into());
        let cloud = Settings { environment, ..Settings::default() }.cloud()?;
        Ok([cloud.authority, cloud.resource_manager].map(|at| at.url().authority().to_owned()))
    }

    #[test]
    fn a_sovereign_cloud_has_its_own_hosts() {
        assert_eq!(
            hosts("China").unwrap(),
            ["login.chinacloudapi.cn", "management.chinacloudapi.cn"]
        );
        assert_eq!(
            hosts("AzureUSGovernment").unwrap(),
            ["login.microsoftonline.us", "management.usgovcloudapi.net"]
        );
        assert!(hosts("german").is_err());
    }
}

//! The `google` block of the provider's configuration. Its keys are those of pulumi-gcp.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::machine::given;
use crate::net::Endpoint;
use crate::operation::Result;
use crate::resource::Flag::*;
use crate::resource::flags;

/// How to reach Google Cloud. With no credentials here or in the environment, Application Default
/// Credentials are used.
#[derive(Clone, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct GoogleSettings {
    /// The project of resources that name none.
    #[schemars(transform = Env(&[
        "GOOGLE_PROJECT", "GOOGLE_CLOUD_PROJECT", "GCLOUD_PROJECT", "CLOUDSDK_CORE_PROJECT",
    ]))]
    #[schemars(transform = SelectsTarget)]
    pub project: Option<String>,
    /// The Google Cloud region of functions and listings that name no `location`.
    #[schemars(transform = flags([
        SelectsTarget, Env(&["GOOGLE_REGION", "GCLOUD_REGION", "CLOUDSDK_COMPUTE_REGION"]),
    ]))]
    pub region: Option<String>,
    // These two have no `Env` flag: a token in the environment must not outrank configured
    // credentials, so `sign_in` reads the variables itself.
    /// An OAuth access token. It cannot be renewed, so it must outlast the run. With no configured
    /// credentials of any kind, `GOOGLE_OAUTH_ACCESS_TOKEN` stands in for it.
    #[schemars(transform = flags([SelectsTarget, Secret]))]
    pub access_token: Option<String>,
    /// A credentials file, as its JSON text or its path. With no configured credentials of any
    /// kind, `GOOGLE_CREDENTIALS`, `GOOGLE_CLOUD_KEYFILE_JSON` or `GCLOUD_KEYFILE_JSON` stands in.
    #[schemars(transform = flags([SelectsTarget, Secret]))]
    pub credentials: Option<String>,
    /// Signs in with another platform's identity token, by workload identity federation.
    pub external_credentials: Option<GoogleExternalCredentials>,
    /// The email address of a service account to act as.
    #[schemars(transform = flags([SelectsTarget, Env(&["GOOGLE_IMPERSONATE_SERVICE_ACCOUNT"])]))]
    pub impersonate_service_account: Option<String>,
    /// The service accounts through which the impersonated one is reached, in order.
    #[serde(default)]
    pub impersonate_service_account_delegates: Vec<String>,
    /// The OAuth scopes to ask for, if not `https://www.googleapis.com/auth/cloud-platform`.
    #[serde(default)]
    pub scopes: Vec<String>,
    /// Whether requests count against the quota of `billingProject`, or else of `project`.
    #[schemars(transform = Env(&["USER_PROJECT_OVERRIDE"]))]
    pub user_project_override: Option<bool>,
    /// The project whose quota is used when `userProjectOverride` is set.
    #[schemars(transform = flags([SelectsTarget, Env(&["GOOGLE_BILLING_PROJECT"])]))]
    pub billing_project: Option<String>,
    /// The domain of Google's APIs, if not `googleapis.com`.
    #[schemars(pattern("^[a-z0-9.-]+$"))]
    #[schemars(transform = SelectsTarget)]
    pub universe_domain: Option<String>,
    /// The base URL of the GKE Multi-Cloud API, with `/v1/`. `{{location}}` stands for the region.
    #[schemars(transform = flags([SelectsTarget, Env(&["GOOGLE_CONTAINER_AZURE_CUSTOM_ENDPOINT"])]))]
    pub container_azure_custom_endpoint: Option<String>,
    /// The base URL, with `/v1/`, of the API that impersonates service accounts.
    #[schemars(transform = flags([SelectsTarget, Env(&["GOOGLE_IAM_CREDENTIALS_CUSTOM_ENDPOINT"])]))]
    pub iam_credentials_custom_endpoint: Option<String>,
    /// The base URL, with `/v1/`, of the API that tells a project's number.
    #[schemars(transform = flags([SelectsTarget, Env(&["GOOGLE_RESOURCE_MANAGER_CUSTOM_ENDPOINT"])]))]
    pub resource_manager_custom_endpoint: Option<String>,
    /// The base URL, with `/v1/`, of the token service that `externalCredentials` uses.
    #[schemars(transform = flags([SelectsTarget, Env(&["GOOGLE_STS_CUSTOM_ENDPOINT"])]))]
    pub sts_custom_endpoint: Option<String>,
}

/// An identity token, and the service account that it may act as.
#[derive(Clone, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct GoogleExternalCredentials {
    /// The full name of the workload identity pool's provider, from `//iam.googleapis.com/` on.
    pub audience: String,
    /// The service account to act as.
    pub service_account_email: String,
    /// The JWT that the other platform issued.
    #[schemars(transform = Secret)]
    pub identity_token: String,
}

impl GoogleSettings {
    pub fn multi_cloud(&self, location: &str) -> Result<Endpoint> {
        let custom = self.container_azure_custom_endpoint.as_deref();
        let custom = custom.map(|url| url.replace("{{location}}", location));
        self.endpoint(&format!("{location}-gkemulticloud"), "containerAzure", &custom)
    }

    pub fn iam_credentials(&self) -> Result<Endpoint> {
        self.endpoint("iamcredentials", "iamCredentials", &self.iam_credentials_custom_endpoint)
    }

    pub fn resource_manager(&self) -> Result<Endpoint> {
        let custom = &self.resource_manager_custom_endpoint;
        self.endpoint("cloudresourcemanager", "resourceManager", custom)
    }

    pub fn sts(&self) -> Result<Endpoint> {
        self.endpoint("sts", "sts", &self.sts_custom_endpoint)
    }

    /// The project to name in `x-goog-user-project`.
    pub fn quota_project(&self) -> Option<&str> {
        let project = given(self.billing_project.as_deref()).or(given(self.project.as_deref()));
        project.filter(|_| self.user_project_override == Some(true))
    }

    fn endpoint(&self, service: &str, key: &str, custom: &Option<String>) -> Result<Endpoint> {
        let domain = given(self.universe_domain.as_deref()).unwrap_or("googleapis.com");
        let standard = format!("https://{service}.{domain}/v1/");
        let setting = format!("`flotilla:google.{key}CustomEndpoint`");
        Endpoint::parse(given(custom.as_deref()).unwrap_or(&standard), &setting)
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn each_region_has_a_host_of_its_own() {
        let url = |settings| {
            let settings: GoogleSettings = serde_json::from_value(settings).unwrap();
            settings.multi_cloud("us-west1").unwrap().url().to_string()
        };
        assert_eq!(url(json!({})), "https://us-west1-gkemulticloud.googleapis.com/v1/");
        let custom = json!({"containerAzureCustomEndpoint": "https://{{location}}.example/v1/"});
        assert_eq!(url(custom), "https://us-west1.example/v1/");
    }
}

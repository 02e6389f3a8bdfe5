//! The secret managers that a cluster can read.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value as Json;

use crate::json::items_mut;
use crate::qovery::key_file;
use crate::resource::Flag::{AlwaysManaged, Output, Secret, Stable, Wire, WriteOnly};
use crate::resource::{Findings, choices, flags};

/// A cluster's access to a secret manager.
#[derive(Serialize, Deserialize, JsonSchema)]
pub struct ClusterSecretManagerAccess {
    /// The ID that `externalSecrets` refer to. It lasts as long as the name.
    #[schemars(transform = flags([Output, Stable]))]
    id: Option<String>,
    /// The name that identifies it in the cluster.
    #[schemars(length(min = 1))]
    name: String,
    /// Where the secrets are.
    endpoint: ClusterSecretManagerEndpoint,
    /// How the cluster signs in.
    authentication: ClusterSecretManagerAuthentication,
}

/// Where a secret manager is.
#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct ClusterSecretManagerEndpoint {
    /// The service.
    #[schemars(transform = Wire("mode"))]
    r#type: ClusterSecretManagerType,
    /// Its region.
    region: String,
    /// For `GCP_SECRET_MANAGER`: the project that holds the secrets.
    #[schemars(transform = AlwaysManaged)]
    project_id: Option<String>,
}

/// How a cluster signs in to a secret manager.
#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct ClusterSecretManagerAuthentication {
    /// The way of signing in, which decides what else is needed.
    #[schemars(transform = Wire("mode"))]
    r#type: ClusterSecretManagerSignIn,
    /// For `AWS_ROLE_ARN`: the role to assume.
    #[schemars(transform = AlwaysManaged)]
    role_arn: Option<String>,
    /// For `AWS_STATIC_CREDENTIALS`: the region to sign in to.
    #[schemars(transform = AlwaysManaged)]
    region: Option<String>,
    /// For `AWS_STATIC_CREDENTIALS`: the ID of an access key.
    #[schemars(transform = AlwaysManaged)]
    access_key: Option<String>,
    /// For `AWS_STATIC_CREDENTIALS`: the secret half of the access key.
    #[schemars(transform = flags([Secret, WriteOnly]))]
    secret_key: Option<String>,
    /// For `GCP_JSON_CREDENTIALS`: the contents of a service account's JSON key file, as they are
    /// or in base64.
    #[schemars(transform = flags([Secret, WriteOnly]))]
    json_credentials: Option<String>,
}

choices! {
    /// A service that keeps secrets.
    open enum ClusterSecretManagerType {
        /// AWS Systems Manager Parameter Store.
        AwsParameterStore = "AWS_PARAMETER_STORE",
        /// AWS Secrets Manager.
        AwsSecretManager = "AWS_SECRET_MANAGER",
        /// Google Cloud Secret Manager.
        GcpSecretManager = "GCP_SECRET_MANAGER",
    }
}

choices! {
    /// A way of signing in to a secret manager.
    open enum ClusterSecretManagerSignIn {
        /// With an identity that Qovery sets up for the cluster.
        AutomaticallyConfigured = "AUTOMATICALLY_CONFIGURED",
        /// With an IAM role.
        AwsRoleArn = "AWS_ROLE_ARN",
        /// With an access key.
        AwsStaticCredentials = "AWS_STATIC_CREDENTIALS",
        /// With a service account's key.
        GcpJsonCredentials = "GCP_JSON_CREDENTIALS",
    }
}

impl ClusterSecretManagerAccess {
    /// Checks the item at position `at`. Secrets are required only for a new cluster, since an
    /// existing one may have them already.
    pub fn check(&self, at: usize, is_new: bool, findings: &mut Findings) {
        use ClusterSecretManagerSignIn::{AwsRoleArn, AwsStaticCredentials, GcpJsonCredentials};
        let mut require = |block: &str, field: &str, value: &Option<String>| {
            let path = |field| format!("secretManagerAccesses[{at}].{block}.{field}");
            if value.is_none() {
                findings.fail(&path(field), "is required for this `type`").given(&[&path("type")]);
            }
        };
        if self.endpoint.r#type == ClusterSecretManagerType::GcpSecretManager {
            require("endpoint", "projectId", &self.endpoint.project_id);
        }
        let (sign_in, block) = (&self.authentication, "authentication");
        match sign_in.r#type {
            AwsRoleArn => require(block, "roleArn", &sign_in.role_arn),
            AwsStaticCredentials => {
                require(block, "region", &sign_in.region);
                require(block, "accessKey", &sign_in.access_key);
                if is_new {
                    require(block, "secretKey", &sign_in.secret_key);
                }
            }
            GcpJsonCredentials if is_new => {
                require(block, "jsonCredentials", &sign_in.json_credentials);
            }
            _ => {}
        }
    }
}

/// `body` is a cluster's request.
pub fn encode_key_files(body: &mut Json) {
    for access in items_mut(body, "secret_manager_accesses") {
        key_file::encode(access, "/authentication/json_credentials");
    }
}

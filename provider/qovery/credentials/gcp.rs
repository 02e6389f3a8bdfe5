use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value as Json;

use crate::operation::Result;
use crate::qovery::client::ObjectType;
use crate::qovery::key_file;
use crate::qovery::record::Record;
use crate::resource::Case::Snake;
use crate::resource::Flag::{AlwaysManaged, Secret, WriteOnly};
use crate::resource::{Description, Findings, Nothing, flags, needed};

/// The credentials with which Qovery runs clusters in a Google Cloud project: a service account's
/// key, or workload identity federation.
#[derive(PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct GcpCredentials {
    /// The contents of a service account's JSON key file, as they are or in base64. Set either
    /// this or the next two.
    #[schemars(transform = flags([Secret, WriteOnly]))]
    gcp_credentials: Option<String>,
    /// The service account that Qovery impersonates through federation.
    #[schemars(transform = AlwaysManaged)]
    service_account_email: Option<String>,
    /// The full name of the workload identity provider, starting with `projects/`.
    #[schemars(transform = AlwaysManaged)]
    workload_identity_provider_resource: Option<String>,
}

impl Record for GcpCredentials {
    const KIND: &'static ObjectType =
        &ObjectType::in_organization("set of credentials", &["gcp", "credentials"]);
    type Outputs = Nothing;

    fn describe() -> Description {
        Description::new("qovery", "GcpCredentials").example(
            "organizationId: 5f1c7a52-8e0b-4d6a-9c3e-2b7d4f8a1e60\n\
             serviceAccountEmail: qovery@shop.iam.gserviceaccount.com\n\
             workloadIdentityProviderResource: \
             projects/123456/locations/global/workloadIdentityPools/qovery/providers/qovery",
        )
    }

    fn check(&self, _: Option<&Self>, findings: &mut Findings) {
        let (account, provider) = ("serviceAccountEmail", "workloadIdentityProviderResource");
        findings.at_most_one(&["gcpCredentials", account]);
        let (missing, set) =
            match (&self.service_account_email, &self.workload_identity_provider_resource) {
                (Some(_), None) => (provider, account),
                (None, Some(_)) => (account, provider),
                _ => return,
            };
        findings.fail(missing, format!("is required with `{set}`")).given(&[set]);
    }

    fn body(&self) -> Result<Json> {
        let mut body = Snake.body(self);
        body["credential_type"] = if self.service_account_email.is_some() {
            "WORKLOAD_IDENTITY_FEDERATION".into()
        } else {
            needed(&self.gcp_credentials, "gcpCredentials")?;
            key_file::encode(&mut body, "/gcp_credentials");
            "SERVICE_ACCOUNT_KEY".into()
        };
        Ok(body)
    }
}

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::qovery::client::ObjectType;
use crate::qovery::record::Record;
use crate::resource::Description;

/// The credentials with which Qovery runs clusters in an Azure subscription.
///
/// Qovery signs in as an application of its own. Give `azureApplicationId` a role in the
/// subscription before a cluster uses them.
#[derive(PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct AzureCredentials {
    /// The ID of the subscription that clusters are created in.
    azure_subscription_id: String,
    /// The ID of the subscription's Microsoft Entra tenant.
    azure_tenant_id: String,
}

#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Outputs {
    /// The client ID of the application that Qovery signs in as.
    azure_application_id: String,
    /// The object ID of that application.
    azure_application_object_id: String,
}

impl Record for AzureCredentials {
    const KIND: &'static ObjectType =
        &ObjectType::in_organization("set of credentials", &["azure", "credentials"]);
    type Outputs = Outputs;

    fn describe() -> Description {
        Description::new("qovery", "AzureCredentials").example(
            "organizationId: 5f1c7a52-8e0b-4d6a-9c3e-2b7d4f8a1e60\n\
             azureSubscriptionId: 0b1f6471-1bf0-4dda-aec3-cb9272f09590\n\
             azureTenantId: 8c3d2e1f-4a5b-4c6d-8e7f-9a0b1c2d3e4f",
        )
    }
}

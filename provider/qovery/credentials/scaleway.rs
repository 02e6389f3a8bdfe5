use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value as Json;

use crate::operation::Result;
use crate::qovery::client::ObjectType;
use crate::qovery::record::Record;
use crate::resource::Case::Snake;
use crate::resource::Flag::{NeededToCreate, Secret, WriteOnly};
use crate::resource::{Description, Nothing, flags, needed};

/// The API key with which Qovery runs clusters in a Scaleway project.
#[derive(PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct ScalewayCredentials {
    /// The public half of the API key.
    scaleway_access_key: String,
    /// The secret half of the API key.
    #[schemars(transform = flags([Secret, WriteOnly, NeededToCreate]))]
    scaleway_secret_key: Option<String>,
    /// The ID of the Scaleway project that clusters are created in.
    scaleway_project_id: String,
    /// The ID of the Scaleway organization that owns the project.
    scaleway_organization_id: String,
}

impl Record for ScalewayCredentials {
    const KIND: &'static ObjectType =
        &ObjectType::in_organization("set of credentials", &["scaleway", "credentials"]);
    type Outputs = Nothing;

    fn describe() -> Description {
        Description::new("qovery", "ScalewayCredentials")
            .alias("qovery:index/scalewayCredentials:ScalewayCredentials")
            .example(
                "organizationId: 5f1c7a52-8e0b-4d6a-9c3e-2b7d4f8a1e60\n\
                 scalewayAccessKey: SCWEXAMPLEACCESSKEY0\n\
                 scalewaySecretKey: example-secret-key\n\
                 scalewayProjectId: 3a9e6c10-7b2d-4f58-8a41-6d0c5e9b7f23\n\
                 scalewayOrganizationId: 9d4b1e77-2c6a-4a03-b5f8-1e7a3c9d0b64",
            )
    }

    fn body(&self) -> Result<Json> {
        needed(&self.scaleway_secret_key, "scalewaySecretKey")?;
        Ok(Snake.body(self))
    }
}

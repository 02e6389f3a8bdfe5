use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::qovery::client::ObjectType;
use crate::qovery::record::Record;
use crate::resource::{Description, Nothing};

/// The credentials of a cluster on machines of your own. They hold nothing but a name: Qovery
/// wants some for every cluster, and signs in to no cloud for these.
#[derive(PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct OnPremiseCredentials {}

impl Record for OnPremiseCredentials {
    const KIND: &'static ObjectType =
        &ObjectType::in_organization("set of credentials", &["onPremise", "credentials"]);
    type Outputs = Nothing;

    fn describe() -> Description {
        Description::new("qovery", "OnPremiseCredentials")
            .example("organizationId: 5f1c7a52-8e0b-4d6a-9c3e-2b7d4f8a1e60\nname: data-centre")
    }
}

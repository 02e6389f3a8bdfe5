//! The two kinds of credentials that share the AWS calls.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value as Json;

use crate::operation::Result;
use crate::qovery::client::ObjectType;
use crate::qovery::record::Record;
use crate::resource::Case::Snake;
use crate::resource::Flag::{AlwaysManaged, NeededToCreate, Secret, WriteOnly};
use crate::resource::{Description, Findings, Nothing, flags, needed};

const KIND: ObjectType = ObjectType::in_organization("set of credentials", &["aws", "credentials"]);

/// The credentials with which Qovery runs clusters in an AWS account: an access key or an IAM role.
#[derive(PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct AwsCredentials {
    /// The ID of an access key. Set either this and `secretAccessKey`, or `roleArn`.
    #[schemars(transform = flags([Secret, AlwaysManaged]))]
    access_key_id: Option<String>,
    /// The secret half of the access key.
    #[schemars(transform = flags([Secret, WriteOnly]))]
    secret_access_key: Option<String>,
    /// The ARN of an IAM role that Qovery assumes, in place of an access key.
    #[schemars(transform = AlwaysManaged)]
    role_arn: Option<String>,
}

impl AwsCredentials {
    /// `body` with the request's `type`, which starts with `family`.
    fn typed(&self, family: &str, mut body: Json) -> Result<Json> {
        let by_role = self.role_arn.as_ref().is_some_and(|arn| !arn.is_empty());
        if !by_role {
            needed(&self.secret_access_key, "secretAccessKey")?;
        }
        body["type"] = format!("{family}_{}", if by_role { "ROLE" } else { "STATIC" }).into();
        Ok(body)
    }
}

impl Record for AwsCredentials {
    const KIND: &'static ObjectType = &KIND;
    type Outputs = Nothing;

    fn describe() -> Description {
        Description::new("qovery", "AwsCredentials")
            .alias("qovery:index/awsCredentials:AwsCredentials")
            .example(
                "organizationId: 5f1c7a52-8e0b-4d6a-9c3e-2b7d4f8a1e60\n\
                 roleArn: arn:aws:iam::123456789012:role/qovery",
            )
    }

    fn check(&self, _: Option<&Self>, findings: &mut Findings) {
        findings.exactly_one(&["accessKeyId", "roleArn"]);
        findings.at_most_one(&["roleArn", "secretAccessKey"]);
    }

    fn body(&self) -> Result<Json> {
        self.typed("AWS", Snake.body(self))
    }

    fn is_ours(object: &Json) -> bool {
        !EksAnywhereVsphereCredentials::is_ours(object)
    }
}

/// The credentials for an EKS Anywhere cluster on vSphere: a vSphere user, and an AWS access key or
/// IAM role.
#[derive(PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct EksAnywhereVsphereCredentials {
    /// The user that signs in to vSphere.
    vsphere_user: String,
    /// That user's password.
    #[schemars(transform = flags([Secret, WriteOnly, NeededToCreate]))]
    vsphere_password: Option<String>,
    #[serde(flatten)]
    aws: AwsCredentials,
}

impl Record for EksAnywhereVsphereCredentials {
    const KIND: &'static ObjectType = &KIND;
    type Outputs = Nothing;

    fn describe() -> Description {
        Description::new("qovery", "EksAnywhereVsphereCredentials").example(
            "organizationId: 5f1c7a52-8e0b-4d6a-9c3e-2b7d4f8a1e60\n\
             vsphereUser: qovery@vsphere.local\n\
             vspherePassword: example-password\n\
             roleArn: arn:aws:iam::123456789012:role/qovery",
        )
    }

    fn check(&self, _: Option<&Self>, findings: &mut Findings) {
        self.aws.check(None, findings);
    }

    fn body(&self) -> Result<Json> {
        needed(&self.vsphere_password, "vspherePassword")?;
        self.aws.typed("EKS_ANYWHERE_VSPHERE", Snake.body(self))
    }

    fn is_ours(object: &Json) -> bool {
        object["object_type"] == "EKS_ANYWHERE_VSPHERE"
    }
}

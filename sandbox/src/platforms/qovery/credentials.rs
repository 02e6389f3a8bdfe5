//! Cloud credentials. One kind of object, served under one path per cloud.

use serde_json::{Value, json};

use super::form::{accept, filled};
use super::reply::{Reply, Result, require};
use super::routes::Call;
use super::store::{Kind, Object};
use super::world::World;
use crate::platforms::json::Fields;
use crate::platforms::new_id;

impl World {
    pub fn credentials_route(
        &mut self,
        call: &Call,
        organization: &str,
        cloud: &str,
        rest: &[&str],
    ) -> Result {
        let kind = Kind::Credentials;
        let of_cloud = |credentials: &&Object| credentials.fields["cloud"] == cloud;
        match (call.method, rest) {
            ("GET", []) => self.results(
                self.store.children(organization, kind).filter(of_cloud).map(|it| view(&it.fields)),
            ),
            ("POST", []) => {
                let fields = self.credentials(cloud, call.body, &Value::Null)?;
                Ok(Reply::Json(
                    201,
                    view(&self.store.insert(kind, organization, &new_id(), fields).fields),
                ))
            }
            (method, [id]) => {
                let saved = Some(self.find_in(organization, kind, id)?).filter(of_cloud);
                let old = &saved.ok_or_else(|| self.missing(kind, id))?.fields;
                match method {
                    "GET" => self.read(kind, id),
                    "PUT" => {
                        let fields = self.credentials(cloud, call.body, old)?;
                        self.store.replace(id, fields);
                        self.read(kind, id)
                    }
                    "DELETE" => self.delete(kind, id),
                    _ => call.unknown(),
                }
            }
            _ => call.unknown(),
        }
    }

    /// The console sends a Google key file in base64, and Terraform as it is.
    pub fn check_key_file(&self, key: &str) -> Result<()> {
        let is_raw = key.trim_start().starts_with('{');
        require(!(is_raw && self.options.key_files_in_base64), "The key file must be in base64")
    }

    fn credentials(&self, cloud: &str, body: &Value, old: &Value) -> Result<Value> {
        // Qovery's own Terraform provider sends an empty `type`, so the fields decide when it is.
        let aws_type = |word: &str, field: &str| {
            if body.has("type") { body.text("type").contains(word) } else { body.has(field) }
        };
        let (vsphere, role) = (aws_type("VSPHERE", "vsphere_user"), aws_type("ROLE", "role_arn"));
        let (object_type, required) = match cloud {
            "aws" if vsphere && role => {
                ("EKS_ANYWHERE_VSPHERE", "vsphere_user vsphere_password role_arn")
            }
            "aws" if vsphere => (
                "EKS_ANYWHERE_VSPHERE",
                "vsphere_user vsphere_password access_key_id secret_access_key",
            ),
            "aws" if role => ("AWS_ROLE", "role_arn"),
            "aws" => ("AWS", "access_key_id secret_access_key"),
            "gcp" if body.has("service_account_email") => (
                "GCP_WORKLOAD_IDENTITY_FEDERATION",
                "service_account_email workload_identity_provider_resource",
            ),
            "gcp" => ("GCP", "gcp_credentials"),
            "scaleway" => (
                "SCW",
                "scaleway_access_key scaleway_secret_key scaleway_project_id scaleway_organization_id",
            ),
            "onPremise" => ("OTHER", "name"),
            _ => ("AZURE", "azure_subscription_id azure_tenant_id"),
        };
        let fields = accept(body, required.split(' ').chain(["name"]).map(filled))?;
        require(
            !self.options.reject_cloud_credentials,
            "The cloud provider rejected these credentials",
        )?;
        self.check_key_file(fields.text("gcp_credentials"))?;
        let filled_in = match object_type {
            "AZURE" => {
                json!({"azure_application_id": new_id(), "azure_application_object_id": new_id()})
                    .with(old.only("azure_application_id azure_application_object_id"))
            }
            "GCP_WORKLOAD_IDENTITY_FEDERATION" => {
                let project = fields
                    .text("service_account_email")
                    .split(['@', '.'])
                    .nth(1)
                    .unwrap_or_default();
                json!({"project_id": project, "token_lifetime_seconds": 14400})
            }
            _ => Value::Null,
        };
        Ok(fields.with(filled_in).with(json!({"cloud": cloud, "object_type": object_type})))
    }
}

pub fn view(fields: &Value) -> Value {
    let mut shown = fields.clone();
    let secrets =
        ["secret_access_key", "vsphere_password", "gcp_credentials", "scaleway_secret_key"];
    for key in secrets.into_iter().chain(["cloud", "created_at", "updated_at"]) {
        shown.remove(key);
    }
    shown
}

fn clusters_using<'a>(
    world: &'a World,
    credentials: &'a Object,
) -> impl Iterator<Item = &'a Object> {
    let clusters = world.store.children(&credentials.parent, Kind::Cluster);
    clusters.filter(|cluster| {
        cluster.fields["cloud_provider_credentials"]["credentials"]["id"] == credentials.id
    })
}

pub fn check_unused(world: &World, credentials: &Object) -> Result<()> {
    let users: Vec<_> = clusters_using(world, credentials).map(Object::name).collect();
    require(users.is_empty(), format!("These credentials are used by cluster {}", users.join(", ")))
}

pub fn list_with_clusters(world: &World, organization: &str) -> Result {
    world.results(world.store.children(organization, Kind::Credentials).map(|credentials| {
        let clusters: Value = clusters_using(world, credentials)
            .map(|it| it.fields.only("id name cloud_provider"))
            .collect();
        json!({"credential": view(&credentials.fields), "clusters": clusters})
    }))
}

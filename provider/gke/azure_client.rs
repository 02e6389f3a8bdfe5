use async_trait::async_trait;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::address::{Address, CLIENT};
use super::blocks::{Labels, check_annotations};
use super::common::{Common, Record};
use super::google::status_of;
use super::lifecycle;
use super::object::Object;
use super::query::PlaceQuery;
use super::removal::Removal;
use crate::operation::Result;
use crate::resource::Flag::*;
use crate::resource::{
    Case, Change, Context, Description, Differences, Findings, Leftovers, Listed, Live, Resource,
    Saved, flags,
};

/// A key pair with which Google signs in to an Entra application, to manage clusters in Azure.
/// Add its `certificate` to the application before a cluster uses it.
///
/// GKE on Azure shuts down on 17 March 2027.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct AzureClient {
    #[serde(flatten)]
    common: Common,
    /// The ID of the Entra tenant.
    #[schemars(length(min = 1), transform = flags([Replaces, IgnoresCase]))]
    tenant_id: String,
    /// The ID of the Entra application.
    #[schemars(length(min = 1), transform = flags([Replaces, IgnoresCase]))]
    application_id: String,
    /// Notes to keep on the client.
    #[serde(default)]
    #[schemars(transform = flags([Replaces, Shared]))]
    annotations: Labels,
}

#[derive(Serialize, Deserialize, JsonSchema)]
pub struct AzureClientOutputs {
    #[serde(flatten)]
    record: Record,
    /// The public certificate, in PEM form.
    #[schemars(transform = flags([Stable, ReadFrom("pemCertificate")]))]
    certificate: String,
}

#[async_trait]
impl Resource for AzureClient {
    type Outputs = AzureClientOutputs;
    type Query = PlaceQuery;

    fn describe() -> Description {
        Description::new("gke", "AzureClient")
            .imported_by(&[
                "projects/PROJECT/locations/LOCATION/azureClients/NAME",
                "PROJECT/LOCATION/NAME",
                "LOCATION/NAME",
            ])
            .alias("gcp:container/azureClient:AzureClient")
            .unique_by(&["project", "location", "name"])
            .without_lookup()
            .example(
                "\
location: us-west1
tenantId: 11111111-1111-1111-1111-111111111111
applicationId: 22222222-2222-2222-2222-222222222222
",
            )
    }

    fn check(&self, _old: Option<&Self>, findings: &mut Findings) {
        check_annotations(&self.annotations, findings);
    }

    fn diff(&self, saved: &Saved<Self>, differences: &mut Differences) {
        self.common.diff(&saved.id, &saved.outputs.record, differences);
        Removal::of(saved).amend(None, differences);
    }

    async fn create(&self, cx: &Context) -> Result<()> {
        let address = Address::new(self.common.place(cx)?, CLIENT, &self.common.name);
        Object::at(cx, address)?.create(cx, Case::Camel.body(self)).await
    }

    async fn read(cx: &Context, saved: &Saved<Self>) -> Result<Option<Live<Self>>> {
        lifecycle::read(cx, CLIENT, saved, |_| ()).await
    }

    /// The API has no update, so this only rejoins a creation that was interrupted.
    async fn update(&self, cx: &Context, change: &Change<Self>) -> Result<()> {
        Object::with_id(cx, CLIENT, &change.id)?.idle(cx).await.map(drop)
    }

    async fn delete(cx: &Context, saved: &Saved<Self>) -> Result<()> {
        let deleted = Removal::of(saved).delete(cx, CLIENT, &saved.id).await;
        deleted.map_err(|error| match status_of(&error) {
            "FAILED_PRECONDITION" => error.with_hint(
                "A client cannot be deleted while a cluster uses it. To replace one, give the \
                 new client another name, or none, so that the cluster can move to it first.",
            ),
            _ => error,
        })
    }

    async fn leftovers(&self, cx: &Context) -> Result<Leftovers> {
        let address = Address::new(self.common.place(cx)?, CLIENT, &self.common.name);
        Ok(Leftovers::Among(vec![address.to_string()]))
    }

    async fn list(cx: &Context, query: &PlaceQuery) -> Result<Vec<Listed>> {
        query.list(cx, CLIENT).await
    }
}

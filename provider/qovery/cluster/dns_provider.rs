use async_trait::async_trait;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Value as Json, json};

use super::{Cluster, Host, PartOutputs};
use crate::operation::Result;
use crate::qovery::client::{InOrganization, Qovery};
use crate::resource::Case::Snake;
use crate::resource::Flag::{
    AlwaysManaged, InId, NeededToCreate, NotSent, Replaces, Secret, SelectsTarget, Wire, WriteOnly,
};
use crate::resource::{
    Change, Context, Description, Findings, Leftovers, Listed, Live, Resource, Saved, choices,
    flags, needed,
};

const CALL: &str = "dnsProvider";

/// The DNS service that holds the host names of a cluster's services.
///
/// Every cluster has one, so creating this resource changes it and deleting it leaves it as it is.
/// A change takes effect at the cluster's next deploy.
#[derive(PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct ClusterDnsProvider {
    /// The ID of the cluster.
    #[schemars(transform = flags([Replaces, InId, NotSent, SelectsTarget]))]
    cluster_id: String,
    /// The service.
    #[schemars(transform = Wire("provider"))]
    provider_type: ClusterDnsProviderType,
    /// The domain that host names are made under.
    #[schemars(length(min = 1))]
    domain: String,
    /// Required for `CLOUDFLARE`, and for nothing else.
    #[schemars(transform = flags([AlwaysManaged, NotSent]))]
    cloudflare: Option<ClusterDnsProviderCloudflare>,
    /// Required for `ROUTE53`, and for nothing else.
    #[schemars(transform = flags([AlwaysManaged, NotSent]))]
    route53: Option<ClusterDnsProviderRoute53>,
}

choices! {
    /// A DNS service.
    pub enum ClusterDnsProviderType {
        /// Qovery's own.
        Qovery = "QOVERY",
        /// Cloudflare.
        Cloudflare = "CLOUDFLARE",
        /// Amazon Route 53.
        Route53 = "ROUTE53",
    }
}

/// A cluster's access to Cloudflare.
#[derive(PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct ClusterDnsProviderCloudflare {
    /// The email address of the Cloudflare account.
    email: String,
    /// An API token that may edit the domain's records.
    #[schemars(transform = flags([Secret, WriteOnly, NeededToCreate]))]
    api_token: Option<String>,
    /// Whether traffic goes through Cloudflare's proxy.
    #[schemars(extend("default" = false))]
    proxied: bool,
}

/// A cluster's access to Route 53.
#[derive(PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct ClusterDnsProviderRoute53 {
    /// How the cluster signs in.
    credentials: ClusterDnsProviderRoute53Credentials,
    /// The region to sign in to.
    aws_region: String,
    /// The ID of the hosted zone, if several have the domain's name.
    hosted_zone_id: Option<String>,
}

/// An access key that may edit a hosted zone.
#[derive(PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct ClusterDnsProviderRoute53Credentials {
    /// The way of signing in. Only `STATIC` exists.
    #[schemars(pattern("^STATIC$"), extend("default" = "STATIC"))]
    r#type: String,
    /// The ID of the access key.
    aws_access_key_id: String,
    /// The secret half of the access key.
    #[schemars(transform = flags([Secret, WriteOnly, NeededToCreate]))]
    aws_secret_access_key: Option<String>,
}

impl ClusterDnsProvider {
    /// The block of the chosen service lies flat beside the other fields.
    fn body(&self) -> Result<Json> {
        let mut provider = Snake.body(self);
        if let Some(cloudflare) = &self.cloudflare {
            needed(&cloudflare.api_token, "cloudflare.apiToken")?;
            provider = Snake.overlay(cloudflare, provider);
        }
        if let Some(route53) = &self.route53 {
            let path = "route53.credentials.awsSecretAccessKey";
            needed(&route53.credentials.aws_secret_access_key, path)?;
            provider = Snake.overlay(route53, provider);
        }
        Ok(json!({ "dns_provider": provider }))
    }

    async fn write(&self, cx: &Context) -> Result<()> {
        let (qovery, body) = (cx.platform::<Qovery>()?, self.body()?);
        qovery.put(&["cluster", &self.cluster_id, CALL]).json(&body).send(cx).await.map(drop)
    }
}

#[async_trait]
impl Resource for ClusterDnsProvider {
    type Outputs = PartOutputs;
    type Query = InOrganization;

    fn describe() -> Description {
        Description::new("qovery", "ClusterDnsProvider")
            .imported_by(&["CLUSTER_ID"])
            .looked_up_by("clusterName")
            .example(
                "clusterId: 1e5b8d62-3f7a-4c09-9d24-7b6e0c8a5f13\n\
                 providerType: CLOUDFLARE\n\
                 domain: apps.example.com\n\
                 cloudflare: {email: dns@example.com, apiToken: example-api-token}",
            )
    }

    fn check(&self, _: Option<&Self>, findings: &mut Findings) {
        let blocks = [
            ("cloudflare", self.cloudflare.is_some(), ClusterDnsProviderType::Cloudflare),
            ("route53", self.route53.is_some(), ClusterDnsProviderType::Route53),
        ];
        for (path, is_set, service) in blocks {
            let reason = match (is_set, self.provider_type == service) {
                (false, true) => format!("is required for {service}"),
                (true, false) => format!("is for {service} only"),
                _ => continue,
            };
            findings.fail(path, reason).given(&["providerType"]);
        }
    }

    async fn create(&self, cx: &Context) -> Result<()> {
        self.write(cx).await?;
        cx.created(&self.cluster_id);
        Ok(())
    }

    async fn read(cx: &Context, saved: &Saved<Self>) -> Result<Option<Live<Self>>> {
        let Some(host) = Host::of(cx, saved).await? else { return Ok(None) };
        let Some(answer) = host.part(cx, CALL, "dns_provider").await? else { return Ok(None) };
        let provider = &answer["dns_provider"];
        let mut live = Self { cluster_id: host.id.clone(), ..Snake.read(provider)? };
        match live.provider_type {
            ClusterDnsProviderType::Cloudflare => live.cloudflare = Some(Snake.read(provider)?),
            ClusterDnsProviderType::Route53 => live.route53 = Some(Snake.read(provider)?),
            _ => {}
        }
        Ok(Some(host.live(live)))
    }

    async fn update(&self, cx: &Context, change: &Change<Self>) -> Result<()> {
        if *self == change.live { Ok(()) } else { self.write(cx).await }
    }

    async fn delete(_: &Context, _: &Saved<Self>) -> Result<()> {
        Ok(())
    }

    async fn leftovers(&self, _: &Context) -> Result<Leftovers> {
        Ok(Leftovers::Repeatable)
    }

    async fn list(cx: &Context, query: &InOrganization) -> Result<Vec<Listed>> {
        Cluster::list(cx, query).await
    }
}

use async_trait::async_trait;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value as Json;

use super::{exists_already, instance};
use crate::json::text;
use crate::net::write_once;
use crate::operation::{Error, Result};
use crate::qovery::client::{CLUSTER, Collection, InOrganization, Qovery, confirm_deleted};
use crate::qovery::cluster::{Host, PartOutputs};
use crate::resource::Case::Snake;
use crate::resource::Flag::{
    InId, NeededToCreate, NotSent, Replaces, Secret, SelectsTarget, WriteOnly,
};
use crate::resource::{
    Change, Context, Description, Leftovers, Listed, Live, Resource, Saved, flags, needed,
};

const CALL: &str = "argoCdConfig";

/// The token with which Qovery reads the Argo CD on a cluster. Qovery tries it before it is saved.
#[derive(PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct ArgocdCredentials {
    /// The ID of the cluster that Argo CD runs on.
    #[schemars(transform = flags([Replaces, InId, NotSent, SelectsTarget]))]
    cluster_id: String,
    /// The address of Argo CD's API.
    #[schemars(length(min = 1))]
    argocd_url: String,
    /// An Argo CD API token.
    #[schemars(transform = flags([Secret, WriteOnly, NeededToCreate]))]
    argocd_token: Option<String>,
}

impl ArgocdCredentials {
    /// Has Qovery test the connection. It reports a failure inside a successful answer.
    async fn try_out(&self, cx: &Context) -> Result<()> {
        needed(&self.argocd_token, "argocdToken")?;
        let qovery = cx.platform::<Qovery>()?;
        let trial = qovery.post(&["cluster", &self.cluster_id, CALL, "check"]).repeatable(true);
        let trial = trial.json(&Snake.body(self)).fetch(cx).await?;
        if trial["status"] == "connected" {
            return Ok(());
        }
        Err(Error::new(format!("Qovery cannot use Argo CD: {}", text(&trial["reason"])))
            .with_hint("Check `argocdUrl` and `argocdToken`."))
    }

    async fn save(&self, cx: &Context) -> Result<()> {
        let qovery = cx.platform::<Qovery>()?;
        let request = qovery.post(&["cluster", &self.cluster_id, CALL]).json(&Snake.body(self));
        request.repeatable(true).send(cx).await.map(drop)
    }
}

/// The cluster's saved credentials. After a 403, the list of Argo CD instances tells whether they
/// are gone.
///
/// That list also lacks what Qovery has not indexed yet. So before credentials `in_state` count as
/// gone, the token must show that it can read a part that every cluster has.
async fn find(cx: &Context, host: &Host, in_state: bool) -> Result<Option<Json>> {
    match host.part(cx, CALL, "argocd_url").await {
        Err(error) if error.is_absence() => Ok(None),
        Err(error) if error.status() == Some(403) => {
            let is_refusal = instance(cx, host.organization(), &host.id).await?.is_some()
                || (in_state && host.part(cx, "dnsProvider", "dns_provider").await.is_err());
            if is_refusal { Err(error) } else { Ok(None) }
        }
        found => found,
    }
}

#[async_trait]
impl Resource for ArgocdCredentials {
    type Outputs = PartOutputs;
    type Query = InOrganization;

    fn describe() -> Description {
        Description::new("qovery", "ArgocdCredentials")
            .imported_by(&["CLUSTER_ID"])
            .unique_by(&["clusterId"])
            .looked_up_by("clusterName")
            .example(
                "clusterId: 1e5b8d62-3f7a-4c09-9d24-7b6e0c8a5f13\n\
                 argocdUrl: https://argocd.example.com\n\
                 argocdToken: example-api-token",
            )
    }

    async fn create(&self, cx: &Context) -> Result<()> {
        let unknown = || Error::new(format!("no cluster has the ID `{}`", self.cluster_id));
        let host = &Host::locate(cx, "", &self.cluster_id).await?.ok_or_else(unknown)?;
        if find(cx, host, false).await?.is_some() {
            return Err(exists_already("the cluster has Argo CD credentials", &self.cluster_id));
        }
        self.try_out(cx).await?;
        let look =
            |op| async move { Ok(find(&cx.with_operation(op), host, false).await?.map(drop)) };
        write_once(cx, || self.save(cx), look).await?;
        cx.created(&self.cluster_id);
        Ok(())
    }

    async fn read(cx: &Context, saved: &Saved<Self>) -> Result<Option<Live<Self>>> {
        let Some(host) = Host::of(cx, saved).await? else { return Ok(None) };
        let Some(answer) = find(cx, &host, !saved.is_import).await? else { return Ok(None) };
        Ok(Some(host.live(Snake.read(&answer)?).with_created_at(&answer["created_at"])))
    }

    async fn update(&self, cx: &Context, change: &Change<Self>) -> Result<()> {
        if *self == change.live {
            return Ok(());
        }
        self.try_out(cx).await?;
        self.save(cx).await
    }

    async fn delete(cx: &Context, saved: &Saved<Self>) -> Result<()> {
        let is_there = || async { Ok(Self::read(cx, saved).await?.is_some()) };
        match cx.platform::<Qovery>()?.delete(&["cluster", &saved.id, CALL]).send(cx).await {
            Ok(_) => confirm_deleted(cx, "set of credentials", is_there).await,
            Err(error) if is_there().await? => Err(error),
            Err(_) => Ok(()),
        }
    }

    async fn leftovers(&self, _: &Context) -> Result<Leftovers> {
        Ok(Leftovers::Among(vec![self.cluster_id.clone()]))
    }

    async fn list(cx: &Context, query: &InOrganization) -> Result<Vec<Listed>> {
        let mut listed = Vec::new();
        for clusters in Collection::new(cx, &CLUSTER, query.parent())?.by_parent(cx).await? {
            for cluster in clusters.listed(cx, |_| true).await? {
                if let Some(host) = Host::locate(cx, clusters.parent(), &cluster.id).await?
                    && find(cx, &host, false).await?.is_some()
                {
                    listed.push(cluster);
                }
            }
        }
        Ok(listed)
    }
}

use std::time::Duration;

use async_trait::async_trait;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value as Json;

use super::{INSTANCES, MAPPINGS, exists_already, instance};
use crate::json::{items, text};
use crate::net::write_once;
use crate::operation::{Error, Result};
use crate::qovery::client::{
    CLUSTER, Collection, InOrganization, Qovery, confirm_deleted, id_parts, uuid,
};
use crate::resource::Case::Snake;
use crate::resource::Flag::{InId, NotSent, Replaces, SelectsTarget};
use crate::resource::{
    Change, Context, Description, Leftovers, Listed, Live, Nothing, Readiness, Resource, Saved,
    flags,
};

const TIME_TO_SHOW: Duration = Duration::from_secs(4);

/// Tells Qovery which of its clusters is meant by a destination of Argo CD.
#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct ArgocdDestinationClusterMapping {
    /// The ID of the organization.
    #[schemars(transform = flags([Replaces, InId, NotSent, SelectsTarget]))]
    organization_id: String,
    /// The ID of the cluster that Argo CD runs on. It needs `ArgocdCredentials`.
    #[schemars(transform = flags([Replaces, InId]))]
    agent_cluster_id: String,
    /// The destination as Argo CD knows it, such as `https://kubernetes.default.svc`.
    #[schemars(length(min = 1), transform = flags([Replaces, InId]))]
    argocd_cluster_url: String,
    /// The ID of the Qovery cluster that the destination is.
    cluster_id: String,
}

enum Link {
    /// Qovery does not list this Argo CD, perhaps because it has not read it yet.
    Unknown,
    Absent,
    To(String),
}

fn links(instance: &Json) -> &[Json] {
    items(&instance["linked_clusters"])
}

impl ArgocdDestinationClusterMapping {
    fn id(&self) -> String {
        format!("{},{},{}", self.organization_id, self.agent_cluster_id, self.argocd_cluster_url)
    }

    async fn link(&self, cx: &Context) -> Result<Link> {
        let ours = instance(cx, &self.organization_id, &self.agent_cluster_id).await?;
        let Some(instance) = ours else { return Ok(Link::Unknown) };
        let url = self.argocd_cluster_url.as_str();
        let link = links(&instance).iter().find(|link| link["argocd_cluster_url"] == url);
        Ok(link.map_or(Link::Absent, |link| Link::To(text(&link["qovery_cluster_id"]).to_owned())))
    }

    async fn agent_exists(&self, cx: &Context) -> Result<bool> {
        let clusters = Collection::new(cx, &CLUSTER, &self.organization_id)?;
        Ok(clusters.find(cx, &self.agent_cluster_id).await?.is_some())
    }

    async fn stays_absent(&self, cx: &Context) -> Result<bool> {
        if !matches!(self.link(cx).await?, Link::Absent) {
            return Ok(false);
        }
        cx.sleep(TIME_TO_SHOW).await?;
        Ok(matches!(self.link(cx).await?, Link::Absent))
    }

    async fn save(&self, cx: &Context) -> Result<()> {
        let qovery = cx.platform::<Qovery>()?;
        let request =
            qovery.post(&["organization", &self.organization_id, MAPPINGS]).repeatable(true);
        request.json(&Snake.body(self)).fetch(cx).await.map(drop)
    }
}

#[async_trait]
impl Resource for ArgocdDestinationClusterMapping {
    type Outputs = Nothing;
    type Query = InOrganization;

    fn describe() -> Description {
        Description::new("qovery", "ArgocdDestinationClusterMapping")
            .imported_by(&["ORGANIZATION_ID,AGENT_CLUSTER_ID,ARGOCD_CLUSTER_URL"])
            .unique_by(&["agentClusterId", "argocdClusterUrl"])
            .looked_up_by("argocdClusterUrl")
            .example(
                "organizationId: 5f1c7a52-8e0b-4d6a-9c3e-2b7d4f8a1e60\n\
                 agentClusterId: 1e5b8d62-3f7a-4c09-9d24-7b6e0c8a5f13\n\
                 argocdClusterUrl: https://kubernetes.default.svc\n\
                 clusterId: 1e5b8d62-3f7a-4c09-9d24-7b6e0c8a5f13",
            )
    }

    async fn create(&self, cx: &Context) -> Result<()> {
        if let Link::To(_) = self.link(cx).await? {
            return Err(exists_already("that destination is mapped", &self.id()));
        }
        let find = |op| async move {
            Ok(matches!(self.link(&cx.with_operation(op)).await?, Link::To(_)).then_some(()))
        };
        write_once(cx, || self.save(cx), find).await?;
        // State must not hold a mapping that was never made. If this read fails, the framework
        // reads again.
        if self.stays_absent(cx).await.unwrap_or(false) {
            return Err(Error::new("Qovery accepted the mapping, but does not show it"));
        }
        cx.created(self.id());
        Ok(())
    }

    async fn read(cx: &Context, saved: &Saved<Self>) -> Result<Option<Live<Self>>> {
        let [organization, agent, url] = id_parts(cx, &saved.id)?;
        let mut live = Self {
            organization_id: uuid(cx, organization)?,
            agent_cluster_id: uuid(cx, agent)?,
            argocd_cluster_url: url.to_owned(),
            cluster_id: saved.inputs.cluster_id.clone(),
        };
        match live.link(cx).await? {
            Link::To(cluster_id) => live.cluster_id = cluster_id,
            Link::Unknown if !saved.is_import && live.agent_exists(cx).await? => {}
            Link::Unknown | Link::Absent => return Ok(None),
        }
        let id = live.id();
        Ok(Some(Live::new(live, Nothing {}, Readiness::Ready).with_id(id)))
    }

    /// While the link is unknown, `change.live` only repeats the program, so `earlier` counts too.
    async fn update(&self, cx: &Context, change: &Change<Self>) -> Result<()> {
        let mut known = change.earlier.iter().chain([&change.live]);
        let differs = known.any(|other| other.cluster_id != self.cluster_id);
        if differs { self.save(cx).await } else { Ok(()) }
    }

    async fn delete(cx: &Context, saved: &Saved<Self>) -> Result<()> {
        let (mapping, qovery) = (&saved.inputs, cx.platform::<Qovery>()?);
        let request = qovery
            .delete(&["organization", &mapping.organization_id, MAPPINGS])
            .query("agentClusterId", &mapping.agent_cluster_id)
            .query("argocdClusterUrl", &mapping.argocd_cluster_url);
        let is_linked = || async { Ok(matches!(mapping.link(cx).await?, Link::To(_))) };
        let Err(error) = request.send(cx).await else {
            return confirm_deleted(cx, "mapping", is_linked).await;
        };
        // Qovery can word a refusal like a missing mapping, so the list decides.
        let is_there = match error.is_absence() {
            true => is_linked().await?,
            false => Self::read(cx, saved).await?.is_some(),
        };
        if is_there { Err(error) } else { Ok(()) }
    }

    async fn leftovers(&self, _: &Context) -> Result<Leftovers> {
        Ok(Leftovers::Among(vec![self.id()]))
    }

    async fn list(cx: &Context, query: &InOrganization) -> Result<Vec<Listed>> {
        let mut listed = Vec::new();
        for instances in Collection::new(cx, &INSTANCES, query.parent())?.by_parent(cx).await? {
            for instance in instances.list(cx).await? {
                let (organization, agent) =
                    (instances.parent(), text(&instance["agent_cluster_id"]));
                let urls = links(&instance).iter().map(|link| text(&link["argocd_cluster_url"]));
                listed.extend(urls.map(|url| Listed {
                    id: format!("{organization},{agent},{url}"),
                    name: url.to_owned(),
                }));
            }
        }
        Ok(listed)
    }
}

//! The calls below one cluster's path.

use serde_json::{Value as Json, json};

use super::inputs::{Cluster, ClusterDesiredState, plain_text};
use crate::json::text;
use crate::operation::{During, Error, Operation, Result, absent_if};
use crate::qovery::advanced_settings::AdvancedSettings;
use crate::qovery::client::{Action, Collection, ENVIRONMENT, PROJECT, Qovery, Status, Watch};
use crate::resource::{Change, Context};

pub const DELETE_ENVIRONMENTS: &str = "Delete the environments that run on it first.";

pub struct Calls<'a> {
    pub cx: &'a Context,
    pub clusters: &'a Collection,
    pub id: &'a str,
}

impl Calls<'_> {
    pub async fn get(&self, part: &str) -> Result<Json> {
        let qovery = self.cx.platform::<Qovery>()?;
        qovery.get(&self.clusters.path(self.id, &[part])).fetch(self.cx).await
    }

    pub async fn kubeconfig(&self) -> Result<Option<String>> {
        let qovery = self.cx.platform::<Qovery>()?;
        let request = qovery.get(&self.clusters.path(self.id, &["kubeconfig"]));
        absent_if(request.fetch_text(self.cx).await, |error| {
            // Qovery may also answer 400 for a cluster that does not have this part yet.
            error.is_absence() || error.body()["status"] == 400
        })
    }

    /// The version that one upgrade would bring. A cluster that is being deleted has no status.
    pub async fn next_version(&self, op: &Operation) -> Result<Option<String>> {
        let status = self.watch()?.status(op).await;
        let status =
            absent_if(status, |error| error.is_absence() || error.body()["status"] == 400)?;
        Ok(status.and_then(|status| status.next_version))
    }

    pub fn advanced_settings(&self) -> AdvancedSettings<'_> {
        AdvancedSettings::of(self.cx, self.clusters, self.id, "defaultClusterAdvancedSettings")
    }

    /// Writes the parts of `wanted` that have calls of their own. Returns whether any differed.
    pub async fn write_parts(
        &self,
        wanted: &Cluster,
        change: Option<&Change<Cluster>>,
    ) -> Result<bool> {
        let (cx, qovery) = (self.cx, self.cx.platform::<Qovery>()?);
        let path = |part| self.clusters.path(self.id, &[part]);
        let live = change.map(|change| &change.live);
        let mut written = false;
        if live.is_none_or(|live| live.credentials_id != wanted.credentials_id) {
            let request = qovery.post(&path("cloudProviderInfo")).json(&wanted.credentials());
            request.repeatable(true).send(cx).await.during("setting the credentials")?;
            written = true;
        }
        if wanted.routing_tables != live.map_or(&[][..], |live| &live.routing_tables) {
            let request = qovery.put(&path("routingTable"));
            let routes = json!({ "routes": wanted.routing_tables });
            request.json(&routes).send(cx).await.during("saving the routing table")?;
            written = true;
        }
        let live_kubeconfig = live.and_then(|live| live.kubeconfig.as_ref());
        if let Some(kubeconfig) = wanted.kubeconfig.as_ref().filter(|k| Some(*k) != live_kubeconfig)
        {
            let request = qovery.put(&path("kubeconfig"));
            let request = request.body("application/x-yaml", plain_text(kubeconfig) + "\n");
            request.send(cx).await.during("saving the kubeconfig")?;
            written = true;
        }
        let earlier = change.into_iter().flat_map(|change| &change.earlier);
        let earlier: Vec<_> = earlier.map(Cluster::settings).collect();
        let (settings, live) = (self.advanced_settings(), live.and_then(Cluster::settings));
        Ok(settings.write(wanted.settings(), live, &earlier).await? || written)
    }

    /// Deploys or stops the cluster, if `state` or configuration that is `pending` calls for it.
    pub async fn reach(&self, state: &ClusterDesiredState, pending: bool) -> Result<()> {
        let choose = |status: &Status| match (state, &status.state) {
            (ClusterDesiredState::Stopped, now) if now.is_stopped() || now.is_new() => None,
            (ClusterDesiredState::Stopped, _) => Some(Action::Stop),
            (_, now) => (pending || !now.is_running()).then_some(Action::Deploy),
        };
        if *state == ClusterDesiredState::Ready {
            return Ok(());
        }
        self.watch()?.run(self.cx, choose).await.map(drop)
    }

    /// Deletes a cluster that Qovery does not run. That call would silently erase the cluster's
    /// environments too, so it must have none.
    pub async fn forget(&self) -> Result<()> {
        let Self { cx, clusters, id } = *self;
        if clusters.find(cx, id).await?.is_none() {
            return Ok(());
        }
        for project in Collection::new(cx, &PROJECT, clusters.parent())?.list(cx).await? {
            let environments = Collection::new(cx, &ENVIRONMENT, text(&project["id"]))?;
            let environments = environments.list_unless_gone(cx).await?;
            if let Some(environment) = environments.iter().find(|it| it["cluster_id"] == id) {
                let name = text(&environment["name"]);
                return Err(Error::new(format!("the cluster still has the environment `{name}`"))
                    .with_hint(DELETE_ENVIRONMENTS));
            }
        }
        clusters.delete_and_wait(cx, id, &[("deleteMode", "DELETE_QOVERY_CONFIG")]).await
    }

    pub fn watch(&self) -> Result<Watch> {
        Watch::cluster(self.cx, self.clusters.parent(), self.id)
    }
}

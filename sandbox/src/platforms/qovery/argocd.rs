//! A cluster's ArgoCD credentials, and the mappings of its destinations.

use serde_json::{Value, json};

use super::form::{accept, filled};
use super::reply::{Reply, Result, ok, require};
use super::routes::Call;
use super::store::{Kind, Object};
use super::world::World;
use crate::platforms::json::Fields;
use crate::platforms::new_id;

impl World {
    pub fn argocd_route(&mut self, call: &Call, id: &str, rest: &[&str]) -> Result {
        self.find(Kind::Cluster, id)?;
        let kind = Kind::ArgocdCredentials;
        let argocd = self.store.children(id, kind).next().map(|saved| saved.id.clone());
        let sent = || accept(call.body, [filled("argocd_url"), filled("argocd_token")]);
        match (call.method, rest) {
            ("POST", ["check"]) => sent().and_then(|_| match &self.options.argocd_failure {
                Some(reason) => ok(json!({"status": "error", "reason": reason})),
                None => ok(json!({"status": "connected", "app_count": 0})),
            }),
            ("POST", []) => {
                let fields = sent()?.with(json!({"cluster_id": id}));
                let saved = argocd.unwrap_or_else(|| {
                    self.store.insert(kind, id, &new_id(), json!({})).id.clone()
                });
                self.store.replace(&saved, fields);
                self.read(kind, &saved)
            }
            ("GET", []) => self.read(kind, &argocd.ok_or_else(|| self.missing(kind, id))?),
            ("DELETE", []) => self.delete(kind, &argocd.ok_or_else(|| self.missing(kind, id))?),
            _ => call.unknown(),
        }
    }

    pub fn mapping_route(&mut self, call: &Call, organization: &str) -> Result {
        let kind = Kind::ArgocdMapping;
        let saved = |agent: &str, url: &str| {
            let mapping = self
                .store
                .children(agent, kind)
                .find(|mapping| mapping.fields["argocd_cluster_url"] == url);
            mapping.map(|mapping| mapping.id.clone())
        };
        match call.method {
            "GET" => self.results(
                self.store
                    .children(organization, Kind::Cluster)
                    .filter_map(|it| self.argocd_instance(it)),
            ),
            "POST" => {
                let fields = accept(
                    call.body,
                    ["agent_cluster_id", "argocd_cluster_url", "cluster_id"].map(filled),
                )?;
                for key in ["agent_cluster_id", "cluster_id"] {
                    let known = self.find_in(organization, Kind::Cluster, fields.text(key)).is_ok();
                    require(known, format!("The cluster in {key} does not exist"))?;
                }
                let agent = fields.text("agent_cluster_id");
                match saved(agent, fields.text("argocd_cluster_url")) {
                    Some(id) => self.store.replace(&id, fields.clone()),
                    None => _ = self.store.insert(kind, agent, &new_id(), fields.clone()),
                }
                ok(fields)
            }
            "DELETE" => {
                let url = call.parameter("argocdClusterUrl")?;
                let id = saved(call.parameter("agentClusterId")?, url)
                    .ok_or_else(|| self.missing(kind, url))?;
                self.store.remove(&id);
                Ok(Reply::Empty(204))
            }
            _ => call.unknown(),
        }
    }

    /// A cluster's entry in the list of mappings, which only a cluster with ArgoCD credentials has.
    fn argocd_instance(&self, agent: &Object) -> Option<Value> {
        let argocd = self.store.children(&agent.id, Kind::ArgocdCredentials).next();
        let argocd = argocd.filter(|_| !self.options.argocd_not_indexed)?;
        let link = |mapping: &Object| {
            let cluster = &self.store.get(mapping.fields.text("cluster_id"))?.fields;
            Some(mapping.fields.only("argocd_cluster_url").with(json!({
                "argocd_cluster_name": cluster["name"], "applications_count": 0,
                "qovery_cluster_id": cluster["id"], "qovery_cluster_name": cluster["name"],
                "qovery_cluster_cloud_provider": cluster["cloud_provider"], "qovery_cluster_type": cluster["kubernetes"],
            })))
        };
        Some(json!({
            "agent_cluster_id": agent.id, "agent_cluster_name": agent.name(),
            "agent_cluster_cloud_provider": agent.fields["cloud_provider"],
            "credentials_id": argocd.id, "argocd_url": argocd.fields["argocd_url"],
            "status": "connected", "last_checked_at": argocd.fields["updated_at"], "unlinked_clusters": [],
            "linked_clusters": self.store.children(&agent.id, Kind::ArgocdMapping).filter_map(link).collect::<Value>(),
        }))
    }
}

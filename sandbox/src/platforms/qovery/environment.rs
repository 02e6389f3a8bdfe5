//! Projects and environments.

use serde_json::{Value, json};

use super::form::{accept, choice, description, filled};
use super::reply::Result;
use super::routes::Call;
use super::store::{Kind, Object};
use super::world::{Draft, World};
use crate::platforms::json::Fields;

pub fn project(draft: &Draft) -> Result<Value> {
    Ok(accept(draft.body, [filled("name"), description()])?
        .with(json!({"organization": {"id": draft.parent}})))
}

pub fn environment(draft: &Draft) -> Result<Value> {
    let mode = choice("mode", "DEVELOPMENT STAGING PRODUCTION");
    if !draft.is_new() {
        return Ok(draft.old.clone().with(accept(draft.body, [filled("name"), mode])?));
    }
    let mut fields =
        accept(draft.body, [filled("name"), filled("cluster"), mode.or("DEVELOPMENT")])?;
    let cluster = draft.referenced(Kind::Cluster, fields.text("cluster"))?;
    fields.remove("cluster");
    Ok(fields.with(json!({
        "organization": {"id": cluster.parent}, "project": {"id": draft.parent},
        "cluster_id": cluster.id, "cluster_name": cluster.name(),
        "cloud_provider": {"provider": cluster.fields["cloud_provider"], "cluster": cluster.fields["region"]},
    })))
}

impl World {
    pub fn organization_services(&self, call: &Call, organization: &str) -> Result {
        let mut services = Vec::new();
        for project in self.store.children(organization, Kind::Project) {
            for environment in self.store.children(&project.id, Kind::Environment) {
                let place = json!({
                    "project_id": project.id, "project_name": project.name(), "environment_id": environment.id,
                    "environment_name": environment.name(), "cluster_id": environment.fields["cluster_id"],
                });
                if call.query.iter().all(|(filter, id)| place[filter] == *id) {
                    let summary = |it: &Object| {
                        it.fields.only("id name description icon_uri service_type job_type")
                    };
                    services.extend(
                        self.store
                            .services(&environment.id)
                            .map(|it| summary(it).with(place.clone())),
                    );
                }
            }
        }
        self.results(services)
    }
}

//! Projects and environments.

use serde_json::{Value, json};

use super::form::{accept, choice, description, filled};
use super::reply::Result;
use super::store::Kind;
use super::world::Draft;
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

//! Qovery's view of an Argo CD that runs on one of its clusters.

mod credentials;
mod mapping;

pub use credentials::ArgocdCredentials;
pub use mapping::ArgocdDestinationClusterMapping;

use serde_json::Value as Json;

use super::client::{Collection, ObjectType};
use crate::operation::{Error, Result};
use crate::resource::Context;

const MAPPINGS: &str = "argoCdDestinationClusterMapping";
/// The list of mappings has an entry for each Argo CD that Qovery has read.
const INSTANCES: ObjectType = ObjectType::in_organization("Argo CD", &[MAPPINGS]);

async fn instance(cx: &Context, organization: &str, cluster_id: &str) -> Result<Option<Json>> {
    let instances = Collection::new(cx, &INSTANCES, organization)?.list_unless_gone(cx).await?;
    Ok(instances.into_iter().find(|instance| instance["agent_cluster_id"] == cluster_id))
}

/// The error for a create whose object exists. Qovery's own call would silently overwrite it.
fn exists_already(what: &str, id: &str) -> Error {
    Error::new(format!("{what} already")).with_import_hint(format!(
        "To manage what is there, run `pulumi import` with the ID `{id}`."
    ))
}

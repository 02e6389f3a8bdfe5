//! The volumes that would go with a cluster, though manifests have made them.

use std::time::Duration;

use serde_json::Value as Json;

use crate::json::text;
use crate::kubernetes::{Kind, fields, is_terminating};
use crate::operation::Result;
use crate::outscale::access::client_of;
use crate::outscale::records::CLUSTERS;
use crate::resource::Context;

const PATIENCE: Duration = Duration::from_secs(15);

/// The claims that an `OksManifest` has applied to the cluster `id`.
pub async fn claims_on(cx: &Context, id: &str, region: &str) -> Result<Vec<String>> {
    let client = client_of(&CLUSTERS.open(cx, region)?.oks, id);
    let kind = Kind::namespaced("v1", "PersistentVolumeClaim", "persistentvolumeclaims");
    let claims = match client.list(&cx.limited_to(PATIENCE), &kind, None, "").await {
        Ok(claims) => claims,
        Err(error) if error.status() == Some(403) => {
            return Err(error.with_hint(
                "Its volumes would go with it. To give them up, run `pulumi destroy --target URN \
                 --target-dependents` on the cluster first.",
            ));
        }
        // A cluster that is broken, or closed to this machine, must stay replaceable.
        Err(error) => {
            cx.may_continue()?;
            cx.warn(format!(
                "Its volumes go with it, and could not be listed: {}",
                error.message()
            ));
            Vec::new()
        }
    };
    let describe = |claim: &Json| {
        let [namespace, name] = ["namespace", "name"].map(|key| text(&claim["metadata"][key]));
        format!("the PersistentVolumeClaim `{namespace}/{name}`")
    };
    Ok(claims
        .iter()
        .filter(|it| fields::has_ours(it) && !is_terminating(it))
        .map(describe)
        .collect())
}

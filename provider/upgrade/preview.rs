//! What the cluster can tell about a change before it is made.

use std::time::Duration;

use super::edit::Edit;
use super::job::{Job, label, name_of, nodes_of};
use super::snapshot::{HOSTNAME, Site};
use crate::operation::{Error, Result};

/// A preview goes on without a cluster that is out of reach, or has yet to be made.
const LONGEST_LOOK: Duration = Duration::from_secs(10);
pub const RENAME_HINT: &str = "Leave that node out with `spec.nodeSelector`.";

pub async fn preview(site: Site<'_>, edit: &Edit, waits: bool) -> Result<()> {
    let op = &site.op.limited_to(LONGEST_LOOK);
    let site = Site { op, ..site };
    let may_start_nodes = edit.may_rehash() || edit.reselects();
    if may_start_nodes {
        let Ok(nodes) = site.selected_nodes(&edit.to).await else { return Ok(()) };
        match nodes.iter().find_map(misnamed) {
            Some(fault) if waits => return Err(Error::new(fault).with_hint(RENAME_HINT)),
            Some(fault) => op.warn(fault),
            None => {}
        }
    }
    let is_update = !edit.from.is_null();
    if is_update && (may_start_nodes || edit.disturbs_every_job()) {
        let jobs = site.jobs().await.unwrap_or_default();
        let disturbed = edit.disturbed(site, &jobs).await.unwrap_or_default();
        if !disturbed.is_empty() {
            op.warn(interruption(&disturbed, waits));
        }
    }
    Ok(())
}

/// Why the controller cannot upgrade `node`, if that is for its name.
pub fn misnamed(node: &serde_json::Value) -> Option<String> {
    let (name, host) = (name_of(node), label(node, HOSTNAME));
    (name != host).then(|| {
        format!(
            "the controller never upgrades the node {name}, because its label `{HOSTNAME}` is \
             {host} and not its name"
        )
    })
}

pub fn interruption(disturbed: &[Job<'_>], waits: bool) -> String {
    let nodes = nodes_of(disturbed.iter().copied());
    match waits {
        true => format!(
            "this change would make the controller kill the running upgrade of {nodes}, so \
             `pulumi up` lets that Job end first"
        ),
        false => format!(
            "this change can make the controller kill the running upgrade of {nodes}. Set \
             `wait: true` to let that Job end first."
        ),
    }
}

//! Warns where a run would succeed and yet do less than the program seems to mean.

use std::collections::HashSet;

use super::decisions::Decisions;
use super::status::{RunStatus, some_of};
use super::steering::Run;
use crate::azure::arm::Collection::Members;
use crate::operation::Operation;

const REMEDY: &str = "A run keeps the members that it was created with: give it `dependsOn` for \
    them, and replace it with `pulumi up --replace`.";

pub fn warn_of_mismatches(op: &Operation, status: &RunStatus, decisions: &Decisions) {
    for group in status.groups().filter(|group| group.members.is_empty()) {
        op.warn(format!(
            "The group {} has no members, so it upgrades nothing. Check the members' `group`. \
             {REMEDY}",
            group.name
        ));
    }
    for at in decisions.stray_approvals(status) {
        op.warn(format!("`approvedGates[{at}]` matches none of this run's gates."));
    }
}

/// Names the members that the run would cover if it were created now, but does not.
pub async fn warn_of_uncovered_members(run: Run<'_>, status: &RunStatus, is_for_all: bool) {
    // A warning is not worth failing an upgrade for, as when the role cannot list members.
    let Ok(members) = run.arm.items(run.op, &run.id.path_of(Members)).await else { return };
    let covered: HashSet<_> = status.members().map(|member| member.name.to_lowercase()).collect();
    let selected = members.iter().filter(|member| {
        is_for_all || status.groups().any(|group| member["properties"]["group"] == group.name)
    });
    let names = selected.filter_map(|member| member["name"].as_str()).map(str::to_lowercase);
    let latecomers = names.filter(|name| !covered.contains(name));
    if let Some(missed) = some_of("The run does not upgrade", latecomers) {
        run.op.warn(format!("{missed}, which joined after it was created. {REMEDY}"));
    }
}

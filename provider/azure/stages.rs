//! The order of an upgrade, as both a strategy and a run declare it.

use std::collections::HashSet;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::fields::is_name;
use crate::resource::Flag::*;
use crate::resource::{Findings, choices, flags, rule};

/// Azure's limit on concurrency, which is also a stage's default.
const MOST_AT_ONCE: u32 = 50;

/// One step of an upgrade. Stages run one after the other, and the groups of a stage together.
#[derive(Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct FleetStage {
    /// The stage's name, which no other stage has.
    #[schemars(length(max = 50), transform = CheckedBy(is_name))]
    name: String,
    /// The groups to upgrade. A group can be in one stage only.
    #[schemars(length(min = 1, max = 50))]
    groups: Vec<FleetGroup>,
    /// How long to wait after the stage before the next begins.
    #[schemars(range(min = 0), extend("default" = 0))]
    after_stage_wait_in_seconds: i32,
    /// How many of the stage's members may upgrade at once: a count such as `"5"`, or a share such
    /// as `"25%"`. 50 by default, and at most.
    #[schemars(transform = flags([AlwaysManaged, CheckedBy(is_concurrency), ComparedBy(unless::<MOST_AT_ONCE>)]))]
    max_concurrency: Option<String>,
    /// Approvals that the stage needs before it begins.
    #[serde(default)]
    #[schemars(transform = AlwaysManaged)]
    before_gates: Vec<FleetGate>,
    /// Approvals that the run needs after the stage.
    #[serde(default)]
    #[schemars(transform = AlwaysManaged)]
    after_gates: Vec<FleetGate>,
}

/// The members whose `group` is this name.
#[derive(Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct FleetGroup {
    /// The group's name.
    #[schemars(length(max = 50), transform = CheckedBy(is_name))]
    name: String,
    /// How many of the group's members may upgrade at once: a count such as `"2"`, or a share such
    /// as `"25%"`. 1 by default.
    #[schemars(transform = flags([AlwaysManaged, CheckedBy(is_concurrency), ComparedBy(unless::<1>)]))]
    max_concurrency: Option<String>,
    /// Approvals that the group needs before it begins.
    #[serde(default)]
    #[schemars(transform = AlwaysManaged)]
    before_gates: Vec<FleetGate>,
    /// Approvals that the stage needs after the group.
    #[serde(default)]
    #[schemars(transform = AlwaysManaged)]
    after_gates: Vec<FleetGate>,
}

/// A point where a run waits for someone's approval.
#[derive(Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct FleetGate {
    /// What opens the gate.
    #[schemars(extend("default" = "Approval"))]
    r#type: FleetGateType,
    /// What the approver is shown.
    #[schemars(length(min = 1, max = 100))]
    display_name: Option<String>,
}

choices! {
    /// What opens a gate.
    open enum FleetGateType {
        /// An approval: in `approvedGates`, the portal or the `az` CLI.
        Approval = "Approval",
    }
}

/// Unsets the limits that only spell out Azure's defaults.
pub fn drop_defaults(stages: &mut [FleetStage]) {
    for stage in stages {
        stage.max_concurrency.take_if(|text| unless::<MOST_AT_ONCE>(text).is_empty());
        for group in &mut stage.groups {
            group.max_concurrency.take_if(|text| unless::<1>(text).is_empty());
        }
    }
}

pub fn same(a: &[FleetStage], b: &[FleetStage]) -> bool {
    let (mut a, mut b) = (a.to_vec(), b.to_vec());
    drop_defaults(&mut a);
    drop_defaults(&mut b);
    a == b
}

/// The rules that span the items of `stages`.
pub fn check(stages: &[FleetStage], findings: &mut Findings) {
    let (mut stage_names, mut group_names) = (HashSet::new(), HashSet::new());
    let count = |limit: &Option<String>| limit.as_ref().and_then(|text| text.parse::<u32>().ok());
    for (at, stage) in stages.iter().enumerate() {
        if !stage_names.insert(&stage.name) {
            findings.fail(&format!("stages[{at}].name"), "is the name of an earlier stage");
        }
        for (within, group) in stage.groups.iter().enumerate() {
            let path = format!("stages[{at}].groups[{within}]");
            if !group_names.insert(&group.name) {
                findings.fail(&format!("{path}.name"), "names a group that is listed earlier");
            }
            if count(&group.max_concurrency) > count(&stage.max_concurrency).or(Some(MOST_AT_ONCE))
            {
                findings
                    .fail(&format!("{path}.maxConcurrency"), "must not exceed that of its stage");
            }
        }
    }
}

fn is_concurrency(text: &str) -> Result<(), String> {
    let (digits, most) = text.strip_suffix('%').map_or((text, MOST_AT_ONCE), |share| (share, 100));
    let valid = !digits.starts_with(['0', '+']) && digits.parse().is_ok_and(|n: u32| n <= most);
    rule(valid, "must be a count from 1 to 50, or a share from 1% to 100%")
}

/// Compares a value that equals Azure's default as if it were unset.
fn unless<const DEFAULT: u32>(text: &str) -> String {
    if text.parse() == Ok(DEFAULT) { String::new() } else { text.to_owned() }
}

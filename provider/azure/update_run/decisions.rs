//! Skips and approvals: which of them are for this run, and what they ask of it now.

use std::fmt;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Value as Json, json};

use super::status::{FleetGateStatus, FleetMemberStatus, FleetUpdateState as State, RunStatus};
use crate::azure::fields::is_name;
use crate::operation::{Error, Result};
use crate::resource::Flag::CheckedBy;
use crate::resource::{Findings, choices};

/// A part of one run to leave out.
#[derive(Serialize, Deserialize, JsonSchema)]
pub struct FleetSkip {
    /// The `runKey` of the run that this is for, such as `prod@1.36.1`. Other runs ignore it.
    run: String,
    /// What kind of part it is.
    r#type: FleetSkipType,
    /// The part's name. A wait goes by the name of its stage.
    #[schemars(transform = CheckedBy(is_name))]
    name: String,
}

choices! {
    /// The parts of a run that can be skipped.
    enum FleetSkipType {
        /// One member.
        Member = "Member",
        /// A group, with its gates.
        Group = "Group",
        /// A stage, with its gates.
        Stage = "Stage",
        /// The wait after a stage.
        AfterStageWait = "AfterStageWait",
    }
}

/// The approval of one gate of one run.
#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct FleetGateApproval {
    /// The `runKey` of the run that this is for, such as `prod@1.36.1`. Other runs ignore it.
    run: String,
    /// The stage that the gate is in.
    #[schemars(transform = CheckedBy(is_name))]
    stage: String,
    /// The group, if the gate is a group's.
    #[schemars(transform = CheckedBy(is_name))]
    group: Option<String>,
    /// On which side of its stage or group the gate is.
    timing: FleetGateTiming,
    /// The gate's display name. Needed only where several gates stand together.
    display_name: Option<String>,
}

choices! {
    /// On which side of its stage or group a gate is.
    enum FleetGateTiming {
        /// One of `beforeGates`.
        Before = "Before",
        /// One of `afterGates`.
        After = "After",
    }
}

/// A gate, and where in the run it is.
pub struct Gate<'a> {
    stage: &'a str,
    group: Option<&'a str>,
    timing: FleetGateTiming,
    stands_alone: bool,
    pub status: &'a FleetGateStatus,
}

impl fmt::Display for Gate<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let name = self.status.display_name.as_ref().map(|name| format!("\"{name}\" "));
        let (kind, owner) = self.group.map_or(("stage", self.stage), |group| ("group", group));
        let timing = self.timing.as_str().to_lowercase();
        write!(f, "the gate {}{timing} {kind} {owner}", name.unwrap_or_default())
    }
}

fn gates(run: &RunStatus) -> Vec<Gate<'_>> {
    let mut found = Vec::new();
    for stage in &run.stage_statuses {
        let groups =
            stage.groups.iter().map(|g| (Some(g.name.as_str()), &g.before_gates, &g.after_gates));
        for (group, before, after) in
            groups.chain([(None, &stage.before_gates, &stage.after_gates)])
        {
            for (timing, together) in
                [(FleetGateTiming::Before, before), (FleetGateTiming::After, after)]
            {
                found.extend(together.iter().map(|status| Gate {
                    stage: &stage.name,
                    group,
                    timing: timing.clone(),
                    stands_alone: together.len() == 1,
                    status,
                }));
            }
        }
    }
    found
}

impl FleetGateApproval {
    fn is_for(&self, gate: &Gate) -> bool {
        (self.stage.as_str(), self.group.as_deref(), &self.timing)
            == (gate.stage, gate.group, &gate.timing)
            && (self.display_name == gate.status.display_name
                || (self.display_name.is_none() && gate.stands_alone))
    }
}

/// The program's entries, and the key of the run that they are held against.
pub struct Decisions<'a> {
    pub key: String,
    pub skips: &'a [FleetSkip],
    pub approvals: &'a [FleetGateApproval],
}

impl Decisions<'_> {
    pub fn check(&self, run_name: &str, findings: &mut Findings) {
        let skips = self.skips.iter().enumerate().map(|(at, skip)| ("skips", at, &skip.run));
        let approvals =
            self.approvals.iter().enumerate().map(|(at, a)| ("approvedGates", at, &a.run));
        for (list, at, run) in skips.chain(approvals).filter(|(.., run)| **run != self.key) {
            let (path, key) = (format!("{list}[{at}].run"), &self.key);
            let finding = if run == run_name {
                findings.fail(&path, format!("must name the upgrade as well: `{key}`"))
            } else {
                findings.warn(&path, format!("is not this run, `{key}`, so the entry is ignored"))
            };
            finding.given(&["name", "managedClusterUpdate"]);
        }
    }

    /// The skips that `run` has yet to take, as Azure's targets. One that matches nothing is an
    /// error: carrying on would upgrade what it was meant to spare.
    pub fn targets_to_skip(&self, run: &RunStatus) -> Result<Vec<Json>> {
        let mut targets = Vec::new();
        for FleetSkip { r#type, name, .. } in self.skips.iter().filter(|skip| skip.run == self.key)
        {
            let stage = || run.stage_statuses.iter().find(|stage| stage.name == *name);
            let state = match r#type {
                FleetSkipType::Member => run.members().find(|m| m.name == *name).map(|m| &m.state),
                FleetSkipType::Group => run.groups().find(|g| g.name == *name).map(|g| &g.state),
                FleetSkipType::Stage => stage().map(|stage| &stage.state),
                _ => stage().and_then(|stage| stage.after_stage_wait_state.as_ref()),
            };
            let state = state.ok_or_else(|| {
                Error::new(format!("`skips` names the {type} {name}, which this run does not have"))
                    .with_hint(
                        "Correct the entry. The output `stageStatuses` lists what the run has.",
                    )
            })?;
            if !state.is_done() && !run.state.is_done() {
                targets.push(json!({ "type": r#type, "name": name }));
            }
        }
        Ok(targets)
    }

    /// The members of `run` that no skip covers.
    pub fn members_not_skipped<'a>(&self, run: &'a RunStatus) -> Vec<&'a FleetMemberStatus> {
        let keeps = |kind: FleetSkipType, name: &str| {
            !self.skips.iter().any(|it| it.run == self.key && it.r#type == kind && it.name == name)
        };
        let stages = run.stage_statuses.iter().filter(|it| keeps(FleetSkipType::Stage, &it.name));
        stages
            .flat_map(|stage| &stage.groups)
            .filter(|group| keeps(FleetSkipType::Group, &group.name))
            .flat_map(|group| &group.members)
            .filter(|member| keeps(FleetSkipType::Member, &member.name))
            .collect()
    }

    /// Whether the member of this name, in this stage and group, is to be left out.
    pub fn leave_out(&self, [member, group, stage]: [&str; 3]) -> bool {
        self.skips.iter().filter(|skip| skip.run == self.key).any(|skip| match skip.r#type {
            FleetSkipType::Member => skip.name.eq_ignore_ascii_case(member),
            FleetSkipType::Group => skip.name == group,
            FleetSkipType::Stage => skip.name == stage,
            _ => false,
        })
    }

    pub fn gates_to_approve<'a>(&self, run: &'a RunStatus) -> Vec<Gate<'a>> {
        self.pending(run, true)
    }

    pub fn unapproved_gates<'a>(&self, run: &'a RunStatus) -> Vec<Gate<'a>> {
        self.pending(run, false)
    }

    /// The positions in `approvedGates` of this run's entries that match none of its gates.
    pub fn stray_approvals(&self, run: &RunStatus) -> Vec<usize> {
        let gates = gates(run);
        let is_stray =
            |a: &FleetGateApproval| a.run == self.key && !gates.iter().any(|g| a.is_for(g));
        (0..self.approvals.len()).filter(|at| is_stray(&self.approvals[*at])).collect()
    }

    /// The entry that would approve `gate`, to paste into YAML or TypeScript.
    pub fn approval_entry(&self, gate: &Gate) -> String {
        let display_name = gate.status.display_name.as_deref().filter(|_| !gate.stands_alone);
        self.entry(&[
            ("stage", Some(gate.stage)),
            ("group", gate.group),
            ("timing", Some(gate.timing.as_str())),
            ("displayName", display_name),
        ])
    }

    pub fn skip_entry(&self, member: &str) -> String {
        self.entry(&[("type", Some("Member")), ("name", Some(member))])
    }

    fn entry(&self, fields: &[(&str, Option<&str>)]) -> String {
        let set = fields
            .iter()
            .filter_map(|(name, value)| Some(format!(", {name}: {}", json!((*value)?))));
        format!("{{ run: {}{} }}", json!(self.key), set.collect::<String>())
    }

    fn pending<'a>(&self, run: &'a RunStatus, approved: bool) -> Vec<Gate<'a>> {
        let is_approved =
            |gate: &Gate| self.approvals.iter().any(|a| a.run == self.key && a.is_for(gate));
        let holds = |gate: &Gate| {
            gate.status.state == State::Pending
                && matches!(run.state, State::Running | State::Pending)
        };
        gates(run).into_iter().filter(|gate| holds(gate) && is_approved(gate) == approved).collect()
    }
}

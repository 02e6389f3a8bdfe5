//! The stages of a strategy or a run, and the rules that they obey.

use std::collections::HashSet;

use serde::{Deserialize, Serialize};
use serde_json::Value as Json;

use super::reply::{Answer, Refusal, require, valid};
use crate::platforms::is_label;

pub const STAGE_CONCURRENCY: usize = 50;
pub const GROUP_CONCURRENCY: usize = 1;

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Strategy {
    pub stages: Vec<Step>,
}

/// A stage or a group, which have most of their fields in common.
#[derive(Default, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase", deny_unknown_fields)]
pub struct Step {
    pub name: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    max_concurrency: Option<String>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub before_gates: Vec<Gate>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub after_gates: Vec<Gate>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub groups: Vec<Step>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub after_stage_wait_in_seconds: Option<i32>,
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct Gate {
    r#type: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub display_name: Option<String>,
}

pub fn parse(json: &Json) -> Answer<Strategy> {
    let strategy = Strategy::deserialize(json)
        .map_err(|error| Refusal::new(400, "InvalidRequestContent", error.to_string()))?;
    valid(!strategy.stages.is_empty(), "A strategy needs a stage.")?;
    let (mut stages, mut groups) = (HashSet::new(), HashSet::new());
    for stage in &strategy.stages {
        require(!stage.groups.is_empty(), "RequiredPropertyMissing", "A stage needs groups.")?;
        valid(stage.groups.len() <= 50, "A stage has at most 50 groups.")?;
        valid(stages.insert(&stage.name), "Stage names must be unique.")?;
        let most = stage.check(STAGE_CONCURRENCY)?;
        for group in &stage.groups {
            valid(groups.insert(&group.name), "A group can appear once only.")?;
            valid(
                group.groups.is_empty() && group.after_stage_wait_in_seconds.is_none(),
                "A group is not a stage.",
            )?;
            group.check(most)?;
        }
    }
    Ok(strategy)
}

impl Strategy {
    /// What a run with no stages follows.
    pub fn one_by_one() -> Self {
        let step = |groups| Step { name: "default".to_owned(), groups, ..Step::default() };
        Self { stages: vec![step(vec![step(Vec::new())])] }
    }

    pub fn fill_defaults(&mut self) {
        for stage in &mut self.stages {
            stage.max_concurrency.get_or_insert(STAGE_CONCURRENCY.to_string());
            for group in &mut stage.groups {
                group.max_concurrency.get_or_insert(GROUP_CONCURRENCY.to_string());
            }
        }
    }
}

impl Step {
    /// Gives the highest count that the steps within may have.
    fn check(&self, most: usize) -> Answer<usize> {
        valid(is_label(&self.name, 50), "A stage's or group's name is not valid.")?;
        for gate in self.before_gates.iter().chain(&self.after_gates) {
            let is_named_well =
                gate.display_name.as_ref().is_none_or(|n| (1..=100).contains(&n.chars().count()));
            valid(gate.r#type == "Approval" && is_named_well, "A gate is not valid.")?;
        }
        let Some(text) = &self.max_concurrency else { return Ok(most) };
        let is_share = text.ends_with('%');
        let number = text.strip_suffix('%').unwrap_or(text).parse().unwrap_or(0);
        valid(
            (1..=if is_share { 100 } else { most }).contains(&number),
            "A maxConcurrency is not valid.",
        )?;
        Ok(if is_share { most } else { number })
    }

    /// How many of its `size` members may upgrade at once.
    pub fn concurrency(&self, default: usize, size: usize) -> usize {
        let text = self.max_concurrency.as_deref().unwrap_or_default();
        let share = text.strip_suffix('%').and_then(|share| share.parse::<usize>().ok());
        let count = share.map(|share| size * share / 100).or(text.parse().ok()).unwrap_or(default);
        count.min(size).clamp(1, STAGE_CONCURRENCY)
    }
}

//! The input `preflight`, and what a resource does with a report.

use std::fmt::Display;
use std::time::Duration;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::checks::{FIRST_CONTACT, check};
use super::report::CHECKS;
use super::report::Report;
use super::upgrade::Upgrade;
use crate::kubernetes::Client;
use crate::operation::{Error, Operation, Result};
use crate::resource::{Moment, choices};

/// The time-out for asking a platform which versions it runs and offers.
pub const LONGEST_LOOK_UP: Duration = Duration::from_secs(15);
const LONGEST_CHECK: Duration = Duration::from_secs(120);
const MOST_SHOWN: usize = 20;

/// How a new Kubernetes version is checked before it is rolled out.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[schemars(rename = "index:Preflight")]
pub struct Preflight {
    /// What a finding does.
    #[schemars(extend("default" = "Warn"))]
    mode: PreflightMode,
    /// The keys of findings to pass over. The part before a key's colon stands for all of its kind.
    #[serde(default)]
    ignore: Vec<String>,
}

choices! {
    /// What the check of a new Kubernetes version does.
    pub enum PreflightMode {
        /// A preview shows findings as warnings, and fails only for what the platform would refuse.
        Warn = "Warn",
        /// A blocker fails the preview too, and is looked for again just before the write.
        Enforce = "Enforce",
        /// Nothing is checked.
        Off = "Off",
    }
}

impl Preflight {
    /// The settings to go by, if anything is to be checked at this `moment`.
    pub fn at(given: &Option<Self>, moment: Moment) -> Option<Self> {
        let settings =
            given.clone().unwrap_or(Self { mode: PreflightMode::Warn, ignore: Vec::new() });
        let applies = match settings.mode {
            PreflightMode::Off => false,
            PreflightMode::Enforce => true,
            _ => moment == Moment::Preview,
        };
        applies.then_some(settings)
    }

    /// The same between the steps of a stepwise upgrade, where no preview has seen the cluster.
    pub fn between_steps(given: &Option<Self>) -> Option<Self> {
        Self::at(given, Moment::Preview)
    }

    /// Checks the cluster that `connect` leads to, and warns or fails. `cluster` is what to call it.
    pub async fn check(
        &self,
        op: &Operation,
        cluster: &str,
        connect: impl Future<Output = Result<Client>>,
        upgrade: &Upgrade,
    ) -> Result<()> {
        let report = match op.limited_to(FIRST_CONTACT).interruptible(connect).await.flatten() {
            Ok(client) => {
                let limited = op.limited_to(LONGEST_CHECK);
                op.interruptible(Box::pin(check(&limited, &client, upgrade))).await?
            }
            Err(error) => Report::unreachable(&error),
        };
        op.may_continue()?;
        self.act_on(op, cluster, report)
    }

    fn act_on(&self, op: &Operation, cluster: &str, mut report: Report) -> Result<()> {
        let names_a_check =
            |it: &&String| CHECKS.iter().any(|check| it.trim().split(':').next() == Some(check));
        for entry in self.ignore.iter().filter(|it| !names_a_check(it)) {
            op.warn(format!(
                "`preflight.ignore` holds `{entry}`, which no finding's key starts with."
            ));
        }
        report.findings.retain(|it| !self.ignore.iter().any(|entry| it.is_named_by(entry.trim())));
        let enforces = self.mode == PreflightMode::Enforce;
        let (blockers, others): (Vec<_>, Vec<_>) =
            report.findings.iter().partition(|it| enforces && it.is_blocker());
        for line in shown(&others).into_iter().chain(shown(&report.unchecked)) {
            op.warn(format!("Preflight of {cluster}: {line}"));
        }
        if blockers.is_empty() {
            return Ok(());
        }
        let lines = shown(&blockers).join("\n");
        Err(Error::new(format!("{cluster} is not ready for the upgrade:\n{lines}"))
            .with_hint("To accept a blocker, add the key in its brackets to `preflight.ignore`."))
    }
}

fn shown(all: &[impl Display]) -> Vec<String> {
    let mut lines: Vec<_> = all.iter().take(MOST_SHOWN).map(ToString::to_string).collect();
    if all.len() > MOST_SHOWN {
        let more = all.len() - MOST_SHOWN;
        lines.push(format!("{more} more, which `pulumi-resource-flotilla readiness` lists"));
    }
    lines
}

/// Returns a look-up's result, or warns that `subject` is unchecked. A preview must work without
/// the permission for that look-up.
pub fn unless_unreadable<T>(
    op: &Operation,
    subject: &str,
    outcome: Result<T>,
) -> Result<Option<T>> {
    op.may_continue()?;
    let warn =
        |error: &Error| op.warn(format!("Preflight: unchecked: {subject}: {}", error.message()));
    Ok(outcome.inspect_err(warn).ok())
}

/// Tells the versions that a stepwise upgrade passes through, the running one first.
pub fn show_path(op: &Operation, path: &[String]) {
    if path.len() > 2 {
        op.inform(format!("The upgrade goes in {} steps: {}.", path.len() - 1, path.join(" → ")));
    }
}

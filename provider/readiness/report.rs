//! What a check of one cluster has found, and what it could not look at.

use std::fmt;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::kubernetes::Address;
use crate::operation::{Error, Result, redact};
use crate::resource::choices;

/// What the keys of findings start with.
pub(super) const CHECKS: [&str; 15] = [
    "aggregated-api",
    "bare-pod",
    "deprecated-call",
    "disruption-budget",
    "downgrade",
    "helm-release",
    "kubelet-ahead",
    "kubelet-behind",
    "node-cordoned",
    "node-not-ready",
    "overlapping-budgets",
    "removed-api",
    "removed-kind",
    "skipped-minor",
    "webhook",
];

/// Whether a cluster is ready for a version.
#[derive(Default, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Report {
    /// Whether there is no blocker, and nothing is unchecked.
    pub ready: bool,
    /// The version of the API server, if it could be reached.
    pub server_version: Option<String>,
    /// What would break, blockers first.
    pub findings: Vec<Finding>,
    /// What could not be looked at.
    pub unchecked: Vec<Unchecked>,
}

/// Something that an upgrade would break, or be held up by.
#[derive(Serialize, Deserialize, JsonSchema)]
#[schemars(rename = "ReadinessFinding")]
pub struct Finding {
    /// `blocker` or `warning`.
    pub severity: ReadinessSeverity,
    /// `CHECK:SUBJECT`. It is the same in every run, and `preflight.ignore` takes it.
    pub key: String,
    /// The object that it is about.
    pub object: String,
    /// What is wrong.
    pub cause: String,
    /// What to do about it.
    pub remedy: String,
}

choices! {
    /// How grave a finding is.
    pub enum ReadinessSeverity {
        /// The upgrade would fail, hang or break something.
        Blocker = "blocker",
        /// It may do harm, and is worth a look.
        Warning = "warning",
    }
}

/// A part of the check that could not be made.
#[derive(Serialize, Deserialize, JsonSchema)]
#[schemars(rename = "ReadinessUnchecked")]
pub struct Unchecked {
    /// What was not looked at.
    pub subject: String,
    /// Why not.
    pub reason: String,
}

impl Finding {
    /// A blocker of the kind `check`. `object` is a kind and a name, as in `Pod shop/web`.
    pub fn new(check: &str, object: impl fmt::Display, cause: String, remedy: &str) -> Self {
        debug_assert!(CHECKS.contains(&check));
        let object = object.to_string();
        let key = format!("{check}:{}", object.replace(' ', "/"));
        Self { severity: ReadinessSeverity::Blocker, key, object, cause, remedy: remedy.to_owned() }
    }

    pub fn warning(self) -> Self {
        self.blocking_if(false)
    }

    pub fn blocking_if(self, blocks: bool) -> Self {
        let severity = if blocks { ReadinessSeverity::Blocker } else { ReadinessSeverity::Warning };
        Self { severity, ..self }
    }

    pub fn is_blocker(&self) -> bool {
        self.severity == ReadinessSeverity::Blocker
    }

    /// Whether `entry` is its key, or the name of its check.
    pub fn is_named_by(&self, entry: &str) -> bool {
        self.key == entry || self.key.split_once(':').is_some_and(|(check, _)| check == entry)
    }
}

impl fmt::Display for Finding {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { severity, key, object, cause, remedy } = self;
        write!(f, "{severity}: {object}: {cause}. {remedy} [{key}]")
    }
}

impl fmt::Display for Unchecked {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "unchecked: {}: {}", self.subject, self.reason)
    }
}

impl Report {
    pub(super) fn of_server(version: String) -> Self {
        Self { server_version: Some(version), ..Self::default() }
    }

    pub fn unreachable(error: &Error) -> Self {
        let mut report = Self::default();
        report.leave_unchecked("the whole cluster", error.message());
        report
    }

    pub fn has_blocker(&self) -> bool {
        self.findings.iter().any(Finding::is_blocker)
    }

    pub(super) fn leave_unchecked(&mut self, subject: impl Into<String>, reason: &str) {
        self.unchecked.push(Unchecked { subject: subject.into(), reason: redact::masked(reason) });
    }

    pub(super) fn extend(&mut self, findings: impl IntoIterator<Item = Finding>) {
        self.findings.extend(findings);
    }

    /// Takes in the outcome of the check of `subject`.
    pub(super) fn add(&mut self, subject: &str, outcome: Result<Vec<Finding>>) {
        self.merge(subject, outcome.map(|findings| Self { findings, ..Self::default() }));
    }

    /// As [`Self::add`], for a check that can itself leave parts unchecked.
    pub(super) fn merge(&mut self, subject: &str, outcome: Result<Self>) {
        match outcome {
            Ok(part) => {
                self.findings.extend(part.findings);
                self.unchecked.extend(part.unchecked);
            }
            Err(error) => self.leave_unchecked(subject, error.message()),
        }
    }

    pub(super) fn sorted(mut self) -> Self {
        self.findings.sort_by(|a, b| (!a.is_blocker(), &a.key).cmp(&(!b.is_blocker(), &b.key)));
        self.ready = !self.has_blocker() && self.unchecked.is_empty();
        self
    }
}

/// The flag with which kubectl finds the object at `address`.
pub(super) fn namespace_flag(address: &Address) -> String {
    address.namespace.as_ref().map(|name| format!(" -n {name}")).unwrap_or_default()
}

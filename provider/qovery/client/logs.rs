//! Quotes the cause of a failed run from Qovery's deployment logs.

use std::fmt::Write;
use std::sync::LazyLock;
use std::time::Duration;

use regex::Regex;
use serde_json::Value as Json;

use super::status::ServiceStatus;
use super::{ENVIRONMENT, Status, Watch, off_contract};
use crate::json::{at, text};
use crate::operation::{Operation, Result, redact};

const CONSOLE: &str = "https://console.qovery.com";
const LONGEST_READ: Duration = Duration::from_secs(10);
const MOST_SERVICES_QUOTED: usize = 3;
const MOST_LINES: usize = 20;
const LONGEST_ENTRY: usize = 4000;
const LONGEST_LINE: usize = 300;

impl Watch {
    /// What the logs say of the `culprits`, or of the whole run if there is none. Logs that cannot
    /// be read give a line that says so, since the failure is what matters.
    pub(super) async fn evidence(
        &self,
        op: &Operation,
        status: &Status,
        culprits: &[&ServiceStatus],
    ) -> String {
        let op = &op.limited_to(LONGEST_READ);
        let execution = culprits.iter().map(|it| &it.status).chain([status]);
        let execution = execution.filter_map(|it| it.execution.as_deref()).next();
        let (entries, page) = tokio::join!(self.log_entries(op, execution), self.console_page(op));
        let mut said = String::new();
        let subjects = culprits.iter().take(MOST_SERVICES_QUOTED).copied().map(Some);
        for subject in subjects.chain(culprits.is_empty().then_some(None)) {
            if let Ok(entries) = &entries {
                let is_its = |entry: &&Json| {
                    subject.is_none_or(|it| at(entry, "details.transmitter.id") == &it.id)
                };
                let own: Vec<_> = entries.iter().filter(is_its).collect();
                said += &self.excerpt(subject, &own);
            }
            let tail = match subject.zip(execution) {
                Some((it, execution)) => format!("service/{}/deployments/logs/{execution}", it.id),
                None if self.noun == ENVIRONMENT.noun => "deployments".to_owned(),
                None => "cluster-logs".to_owned(),
            };
            if let Some(page) = &page {
                _ = write!(said, "\nThe whole log is at {page}/{tail}");
            }
        }
        if let Err(error) = entries {
            _ = write!(said, "\nThe log could not be read: {}", error.message());
        }
        said
    }

    /// Oldest first.
    async fn log_entries(&self, op: &Operation, execution: Option<&str>) -> Result<Vec<Json>> {
        let mut request = self.qovery.get(&self.path(&["logs"]));
        if let Some(execution) = execution.filter(|_| self.noun == ENVIRONMENT.noun) {
            request = request.query("version", execution);
        }
        let answer = request.fetch(op).await?;
        // An environment's log is a bare list, and a cluster's is not.
        let entries = answer.as_array().or(answer["results"].as_array());
        let mut entries = entries.ok_or_else(|| off_contract("log"))?.clone();
        entries.sort_by_cached_key(|it| text(&it["timestamp"]).parse::<jiff::Timestamp>().ok());
        Ok(entries)
    }

    async fn console_page(&self, op: &Operation) -> Option<String> {
        let path = self.path(&[]);
        if self.noun != ENVIRONMENT.noun {
            return Some(format!("{CONSOLE}/{}", path.join("/")));
        }
        let environment = self.qovery.get(&path).fetch(op).await.ok()?;
        let [organization, project] =
            ["organization.id", "project.id"].map(|it| at(&environment, it).as_str());
        let (organization, project, rest) = (organization?, project?, path.join("/"));
        Some(format!("{CONSOLE}/organization/{organization}/project/{project}/{rest}"))
    }

    fn excerpt(&self, service: Option<&ServiceStatus>, entries: &[&Json]) -> String {
        let error = entries.iter().rev().map(|it| &it["error"]).find(|it| it.is_object());
        let lines = entries.iter().flat_map(|entry| {
            let texts = ["message.safe_message", "error.user_log_message"];
            let mut texts = texts.map(|path| text(at(entry, path))).to_vec();
            texts.dedup();
            texts.into_iter().flat_map(plain_lines)
        });
        let lines: Vec<_> = lines.collect();
        if lines.is_empty() {
            return String::new();
        }
        let mut said = match (service, entries.iter().rev().find_map(|it| it["step"].as_str())) {
            (Some(it), _) => format!("\n`{}` failed at the {} step.", it.name, step(it, entries)),
            (None, Some(step)) => format!("\nThe {} stopped at the step {step}.", self.noun),
            (None, None) => format!("\nThe {} has not reached its services.", self.noun),
        };
        said += " Its log ends with:";
        for line in &lines[lines.len().saturating_sub(MOST_LINES)..] {
            _ = write!(said, "\n  | {line}");
        }
        let notes = [("Cause", "underlying_error.message"), ("Qovery's hint", "hint_message")];
        for (label, path) in notes {
            let note = error.map(|error| plain_lines(text(at(error, path)))).unwrap_or_default();
            if !note.is_empty() {
                _ = write!(said, "\n{label}: {}", note.join(" "));
            }
        }
        said
    }
}

/// The step at which a service failed. Qovery has no step for probes, so the error's words and the
/// last lines tell that.
fn step(service: &ServiceStatus, entries: &[&Json]) -> &'static str {
    let recent = || entries.iter().rev().take(MOST_LINES);
    let is_build = |entry: &&Json| text(at(entry, "details.stage.step")) == "BuiltError";
    let names_a_probe = |entry: &&Json| {
        let paths = ["message.safe_message", "error.user_log_message", "error.tag"];
        let texts = paths.map(|path| text(at(entry, path)).to_lowercase());
        texts.iter().any(|it| it.contains("probe failed") || it.contains("probe_"))
    };
    match service.status.state.as_str() {
        state if state == "BUILD_ERROR" || recent().any(is_build) => "build",
        _ if recent().any(names_a_probe) => "probe",
        _ => "deploy",
    }
}

/// Splits a log entry into lines. Colour codes are removed before masking, since one could stand in
/// the middle of a secret.
fn plain_lines(entry: &str) -> Vec<String> {
    static COLOURS: LazyLock<Option<Regex>> =
        LazyLock::new(|| Regex::new("\u{1b}\\[[0-9;?]*[A-Za-z]").ok());
    let plain = COLOURS.as_ref().map_or(entry.into(), |colours| colours.replace_all(entry, ""));
    let masked = redact::quote(&plain, usize::MAX);
    let start = masked.ceil_char_boundary(masked.len().saturating_sub(LONGEST_ENTRY));
    let lines = masked[start..].lines().filter(|line| !line.trim().is_empty());
    let printable = |line: &str| line.replace(char::is_control, " ");
    lines.map(|line| printable(line).chars().take(LONGEST_LINE).collect()).collect()
}

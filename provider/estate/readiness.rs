//! The command `readiness`: the check of one version against the clusters of a kubeconfig.

use std::time::Duration;

use futures::{StreamExt, stream};
use serde::Serialize;
use serde_json::json;

use super::table::{Format, render};
use crate::kubernetes::{Client, Kubeconfig};
use crate::net::read_only;
use crate::operation::{Error, Operation, Result};
use crate::readiness::{Report, Scope, Upgrade, Version, check};

const CLUSTERS_AT_ONCE: usize = 4;
const LONGEST_CHECK: Duration = Duration::from_secs(600);

pub enum Contexts {
    Current,
    Named(Vec<String>),
    All,
}

/// The verdicts, from least to most severe.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Verdict {
    Ready,
    Unchecked,
    Blocked,
}

#[derive(Serialize)]
struct Checked {
    context: String,
    #[serde(flatten)]
    report: Report,
}

/// Returns the most severe verdict, and the text to print.
pub async fn readiness(
    target: &str,
    contexts: Contexts,
    format: Format,
) -> Result<(Verdict, String)> {
    read_only::enter();
    let target = Version::parse(target)
        .ok_or_else(|| Error::new("--target must be a Kubernetes version, such as 1.35"))?;
    let (all, current) = Kubeconfig::default().contexts()?;
    let contexts = match contexts {
        Contexts::Current => Vec::from_iter(current),
        Contexts::Named(names) => names,
        Contexts::All => all,
    };
    if contexts.is_empty() || contexts.iter().any(|name| name.trim().is_empty()) {
        return Err(Error::new("no context is chosen").with_hint("Name one with --context."));
    }
    let upgrade = &Upgrade { target: Some(target), scope: Scope::Cluster };
    let checks = stream::iter(contexts).map(|context| async move {
        let client = Client::new(Kubeconfig { source: None, context: Some(context.clone()) });
        let report = check(&Operation::unattended(LONGEST_CHECK), &client, upgrade).await;
        Checked { context, report }
    });
    let clusters: Vec<_> = checks.buffered(CLUSTERS_AT_ONCE).collect().await;

    let verdict = clusters.iter().map(Checked::verdict).max().unwrap_or(Verdict::Unchecked);
    let text = match format {
        Format::Json => {
            let (target, ready) = (target.to_string(), verdict == Verdict::Ready);
            format!("{:#}", json!({ "target": target, "ready": ready, "clusters": clusters }))
        }
        _ => Vec::from_iter(clusters.iter().map(|it| it.section(target, format))).join("\n\n"),
    };
    Ok((verdict, text))
}

impl Checked {
    fn verdict(&self) -> Verdict {
        match self.report.ready {
            true => Verdict::Ready,
            false if self.report.has_blocker() => Verdict::Blocked,
            false => Verdict::Unchecked,
        }
    }

    fn section(&self, target: Version, format: Format) -> String {
        let Report { server_version, findings, unchecked, .. } = &self.report;
        let verdict = match self.verdict() {
            Verdict::Ready => "is ready for",
            Verdict::Unchecked => "could not be wholly checked for",
            Verdict::Blocked => "is not ready for",
        };
        let marker = if format == Format::Markdown { "### " } else { "" };
        let running = server_version.as_ref().map(|it| format!(", on {it},")).unwrap_or_default();
        let title = format!("{marker}{}{running} {verdict} {target}", self.context);
        let title = title.replace(char::is_control, " ");

        let findings = findings.iter().map(|it| {
            [it.severity.as_str(), &it.object, &it.cause, &it.remedy, &it.key].map(str::to_owned)
        });
        let unchecked = unchecked.iter();
        let unchecked =
            unchecked.map(|it| ["unchecked", &it.subject, &it.reason, "", ""].map(str::to_owned));
        let rows: Vec<_> = findings.chain(unchecked).collect();
        if rows.is_empty() {
            return title;
        }
        format!(
            "{title}\n\n{}",
            render(format, ["Severity", "Object", "Cause", "Remedy", "Key"], &rows)
        )
    }
}

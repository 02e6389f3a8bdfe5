//! `waitFor`: polls one object until its fields match, and does not trust a status that is stale.

use std::collections::BTreeMap;
use std::time::Duration;

use regex::Regex;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value as Json;
use tokio::time::Instant;

use super::cluster::Cluster;
use super::documents::{Document, Documents, Identity};
use super::secrets::SECRET;
use crate::json::{items, text};
use crate::kubernetes::jsonpath::Template;
use crate::kubernetes::{Address, is_terminating, uid};
use crate::net::{Progress, wait};
use crate::operation::{Error, ErrorKind, Result, redact};
use crate::resource::Flag::CheckedBy;
use crate::resource::{Findings, is_duration, parse_duration};

/// If the status has not changed this long after an edit, we assume that it is current.
const STATUS_LAG: Duration = Duration::from_secs(10);
const LONGEST_QUOTE: usize = 200;
const LONGEST_TROUBLE: usize = 1000;

/// The condition that ends a create or update.
#[derive(Clone, Serialize, Deserialize, JsonSchema)]
pub struct ManifestWaitFor {
    /// From a kubectl JSONPath, whose braces and first dot are optional, to a regular expression
    /// that its whole value must match. All must match at once, and an empty value never does.
    fields: BTreeMap<String, String>,
    /// How long to wait, such as `30s` or `2h45m`, in place of the operation's own limit.
    #[schemars(transform = CheckedBy(is_duration))]
    timeout: Option<String>,
    /// Which of several objects to watch, as `Kind/name` or `Kind/namespace/name`.
    target: Option<String>,
}

/// An object, as a write has left it.
pub struct Applied {
    pub address: Address,
    uid: String,
    /// The status from before the write, if that changed the spec.
    stale_status: Option<Json>,
}

impl Applied {
    pub fn new(address: &Address, now: &Json, has_new_spec: bool) -> Self {
        let stale_status = now.get("status").filter(|_| has_new_spec).cloned();
        Self { address: address.clone(), uid: uid(now).to_owned(), stale_status }
    }
}

struct Expectation<'a> {
    path: &'a str,
    pattern: &'a str,
    template: Template,
    whole: Regex,
}

impl<'a> Expectation<'a> {
    fn new((path, pattern): (&'a String, &'a String)) -> Result<Self, String> {
        let template =
            Template::parse(path).map_err(|why| format!("has a bad JSONPath `{path}`: {why}"))?;
        // The pattern is first compiled alone, because `a)|(b` would otherwise escape the anchors.
        let whole = Regex::new(pattern).and_then(|_| Regex::new(&format!("^(?:{pattern})$")));
        let whole = whole.map_err(|error| {
            let why = error.to_string();
            let why = why.lines().last().unwrap_or_default().trim_start_matches("error: ");
            format!("has a bad regular expression for `{path}`: {why}")
        })?;
        Ok(Self { path: path.trim(), pattern, template, whole })
    }

    /// Whether it is met, and what the field holds.
    fn judge(&self, live: &Json, is_secret: bool) -> (bool, String) {
        let (is_met, seen) = match self.template.render(live) {
            Ok(value) if value.is_empty() => (false, "not set".to_owned()),
            Ok(value) if is_secret => (self.whole.is_match(&value), "[secret]".to_owned()),
            Ok(value) => {
                let quote = redact::quote(&value, LONGEST_QUOTE);
                (self.whole.is_match(&value), format!("{quote:?}"))
            }
            // The path may index a list that is still too short.
            Err(why) => (false, format!("not set ({why})")),
        };
        // The expected value is often the secret itself, so it is not shown.
        let wanted = match is_met {
            true => String::new(),
            false if is_secret && !self.path.contains("status") => {
                ", which does not match".to_owned()
            }
            false => format!(", wanted `{}`", redact::quote(self.pattern, LONGEST_QUOTE)),
        };
        (is_met, format!("{} is {seen}{wanted}", self.path))
    }
}

impl ManifestWaitFor {
    pub fn check(&self, manifest: &str, findings: &mut Findings) {
        for reason in self.fields.iter().filter_map(|field| Expectation::new(field).err()) {
            findings.fail("waitFor.fields", reason);
        }
        if let Ok(Err(reason)) = Documents::parse(manifest).map(|it| self.target_in(&it).map(drop))
        {
            findings.fail("waitFor.target", reason).given(&["manifest"]);
        }
    }

    pub fn target_in<'a>(&self, documents: &'a Documents) -> Result<&'a Document, &'static str> {
        let target = self.target.as_deref().map(str::trim).filter(|target| !target.is_empty());
        let is_named = |document: &&Document| {
            let Identity { kind, namespace, name, .. } = &document.identity;
            match target.map(|target| target.split('/').collect::<Vec<_>>()).as_deref() {
                None => true,
                Some([k, n]) => kind.eq_ignore_ascii_case(k) && n == name,
                Some([k, ns, n]) => {
                    kind.eq_ignore_ascii_case(k) && namespace.as_deref() == Some(ns) && n == name
                }
                Some(_) => false,
            }
        };
        match (&documents.0.iter().filter(is_named).collect::<Vec<_>>()[..], target) {
            ([only], _) => Ok(only),
            (_, None) => Err("is required with several objects: name one as `Kind/name`"),
            ([], _) => Err("must name an object of the manifest, as `Kind/name`"),
            _ => Err("fits several objects: name one as `Kind/namespace/name`"),
        }
    }

    fn expectations(&self) -> Result<Vec<Expectation<'_>>> {
        let expectations: Result<_, _> = self.fields.iter().map(Expectation::new).collect();
        expectations.map_err(|why| Error::new(format!("`waitFor.fields` {why}")))
    }

    /// Why `live` does not meet the conditions yet, if it does not. `is_known_stale` matters for a
    /// status that does not say which spec it describes.
    pub fn unmet(
        &self,
        cluster: &Cluster,
        live: &Json,
        is_known_stale: bool,
    ) -> Result<Option<String>> {
        let reads_status = self.fields.keys().any(|path| path.contains("status"));
        let is_stale = reads_status && lags(live).unwrap_or(is_known_stale);
        let is_secret = cluster.is_secret || live["kind"] == SECRET;
        let (met, mut facts): (Vec<_>, Vec<_>) =
            self.expectations()?.iter().map(|each| each.judge(live, is_secret)).unzip();
        if !met.contains(&false) && !is_stale {
            return Ok(None);
        }
        facts.extend(is_stale.then(|| "the status predates the change".to_owned()));
        // An OKS node pool says in this field why it is stuck.
        let trouble =
            cluster.client.masked(text(&live["status"]["last_error"]["message"]), &live["spec"]);
        let trouble = redact::quote(&trouble, LONGEST_TROUBLE);
        facts.extend((!trouble.is_empty()).then(|| format!("its last error is: {trouble}")));
        Ok(Some(facts.join("; ")))
    }

    pub async fn wait(&self, cluster: &Cluster<'_>, target: &Applied) -> Result<()> {
        if self.fields.is_empty() {
            return Ok(());
        }
        let limit = self.timeout.as_deref().and_then(parse_duration).filter(|it| !it.is_zero());
        let limited = limit.map(|limit| cluster.cx.limited_to(limit));
        let op = limited.as_ref().unwrap_or(cluster.cx);
        let start = Instant::now();
        let trusted_from = start + limit.map_or(STATUS_LAG, |it| STATUS_LAG.min(it / 2));
        let mut stale_status = target.stale_status.as_ref();

        let Applied { address, .. } = target;
        let judge = |live: Option<Json>| {
            let Some(live) = live.filter(|it| uid(it) == target.uid && !is_terminating(it)) else {
                return Progress::Failed(Error::vanished(address));
            };
            stale_status = stale_status.filter(|stale| live["status"] == **stale);
            let is_known_stale = stale_status.is_some() && Instant::now() < trusted_from;
            match self.unmet(cluster, &live, is_known_stale) {
                Ok(unmet) => unmet.map_or(Progress::Done(()), Progress::Waiting),
                Err(error) => Progress::Failed(error),
            }
        };
        let outcome =
            wait(op, &address.to_string(), || cluster.client.get(op, address), judge).await;
        if limit.is_some() {
            cluster.cx.postpone(start.elapsed());
        }
        outcome.map_err(|error| match error.kind() {
            ErrorKind::TimedOut if limit.is_some() => error.with_hint(
                "The next `pulumi up` waits again. To allow longer, raise `waitFor.timeout`.",
            ),
            _ => error,
        })
    }
}

/// Whether the status describes an earlier spec. `None` if it does not say which it describes.
fn lags(live: &Json) -> Option<bool> {
    let status = &live["status"];
    let by_condition = items(&status["conditions"]).iter().map(|each| &each["observedGeneration"]);
    let observed = status["observedGeneration"].as_i64();
    let observed = observed.or_else(|| by_condition.filter_map(Json::as_i64).max())?;
    Some(observed < live["metadata"]["generation"].as_i64()?)
}

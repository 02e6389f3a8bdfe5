//! Holds a gate until its checks have passed for long enough.

use std::time::Duration;

use futures::FutureExt;
use futures::future::{BoxFuture, join_all};
use jiff::Timestamp;
use serde_json::{Value as Json, json};
use sha2::{Digest, Sha256};

use super::health::Health;
use super::model::{Gate, GateExpectation, Outputs};
use super::{cluster, web};
use crate::clusters::{Clusters, client};
use crate::net::{Progress, wait};
use crate::operation::{Error, ErrorKind, Operation, Result, redact};
use crate::resource::{Context, parse_duration};

/// A check that takes longer has failed.
const LONGEST_LOOK: Duration = Duration::from_secs(20);
const LONGEST_QUOTE: usize = 200;

impl Gate {
    /// Returns once the gate has passed. `saved` is what earlier runs have recorded.
    pub(super) async fn hold(&self, cx: &Context, saved: Option<&Outputs>) -> Result<()> {
        let (passed_digest, soak_digest) = (digest(&self.pass_key()), digest(&self.soaked()));
        if saved.is_some_and(|saved| self.has_passed(saved)) {
            Soak::new(cx, Duration::ZERO, soak_digest, None).restart();
            return Ok(());
        }
        let since = saved.filter(|it| it.soak_digest.as_ref() == Some(&soak_digest));
        let since = since.and_then(|it| it.healthy_since.as_ref()?.parse().ok());
        let length = self.soak.as_deref().and_then(parse_duration).unwrap_or_default();
        let mut soak = Soak::new(cx, length, soak_digest, since);

        if let Some(refusal) = self.missing_approval() {
            // The soak can run while the approver makes up their mind.
            return Err(match soak.judge(self.look(cx).await?) {
                Progress::Done(()) => refusal,
                Progress::Failed(error) => error,
                Progress::Waiting(seen) => refusal.during(seen),
            });
        }
        if self.wait {
            cx.extend_default(length);
            let outcome = wait(cx, "the gate", || self.look(cx), |health| soak.judge(health)).await;
            outcome.map_err(|error| match error.kind() {
                ErrorKind::TimedOut | ErrorKind::Cancelled => error.with_hint(soak.advice()),
                _ => error,
            })?;
        } else {
            match soak.judge(self.look(cx).await?) {
                Progress::Done(()) => {}
                Progress::Failed(error) => return Err(error),
                Progress::Waiting(why) => {
                    return Err(
                        Error::new(format!("the gate is closed: {why}")).with_hint(soak.advice())
                    );
                }
            }
        }
        soak.restart();
        cx.record("passedVersion", self.version.as_str());
        cx.record("passedAt", format!("{:.0}", Timestamp::now()));
        cx.record("passedDigest", passed_digest);
        Ok(())
    }

    pub(super) fn has_passed(&self, saved: &Outputs) -> bool {
        saved.passed_digest == Some(digest(&self.pass_key()))
    }

    pub(super) fn missing_approval(&self) -> Option<Error> {
        let version = &self.version;
        (self.require_approval && self.approved_version.as_ref() != Some(version)).then(|| {
            Error::new(format!("the gate needs an approval of {version}")).with_hint(format!(
                "To approve, set `approvedVersion: {}` on the gate, and run `pulumi up` again.",
                json!(version)
            ))
        })
    }

    /// The `version` and `triggers`. The gate passes once for each value of these.
    fn pass_key(&self) -> Json {
        json!([self.version, self.triggers])
    }

    /// The checks that a soak has run. Credentials are left out, as they can be new at every run.
    fn soaked(&self) -> Json {
        let pages = self.http.iter().map(|it| json!([it.url, it.status, it.body_matches]));
        let queries = self.prometheus.iter().map(|it| json!([it.url, it.query, it.min, it.max]));
        let web: Vec<_> = pages.chain(queries).collect();
        let expected: Vec<_> = self.expect.iter().map(|it| &it.equals).collect();
        json!([self.pass_key(), self.context, self.nodes, self.workloads, web, expected])
    }

    /// The gravest finding of all the checks, which run side by side.
    async fn look(&self, cx: &Context) -> Result<Health> {
        if let Some(mismatch) = self.expect.iter().find_map(GateExpectation::mismatch) {
            return Ok(Health::Broken(mismatch));
        }
        let (clusters, client) =
            (cx.platform::<Clusters>()?, client(cx, &self.kubeconfig, &self.context)?);
        let op: &Operation = &cx.limited_to(LONGEST_LOOK);
        let mut looks: Vec<(String, BoxFuture<Result<Health>>)> = Vec::new();
        if let Some(check) = &self.nodes {
            looks.push(("nodes".to_owned(), cluster::nodes(op, &client, check).boxed()));
        }
        for (at, check) in self.workloads.iter().enumerate() {
            looks
                .push((format!("workloads[{at}]"), cluster::workloads(op, &client, check).boxed()));
        }
        for (at, check) in self.http.iter().enumerate() {
            looks.push((format!("http[{at}]"), web::page(op, &clusters.http, check).boxed()));
        }
        for (at, check) in self.prometheus.iter().enumerate() {
            looks
                .push((format!("prometheus[{at}]"), web::query(op, &clusters.http, check).boxed()));
        }
        let (names, looks): (Vec<_>, Vec<_>) = looks.into_iter().unzip();
        let outcomes = cx.interruptible(join_all(looks)).await?;
        cx.may_continue()?;
        let healths = names.iter().zip(outcomes).map(|(name, outcome)| Health::of(name, outcome));
        Ok(healths.rev().max_by_key(Health::gravity).unwrap_or(Health::Healthy))
    }
}

impl GateExpectation {
    /// The error for a failed `expect`. Its values are inputs, so no wait within this run could
    /// change them.
    fn mismatch(&self) -> Option<Error> {
        let spelt = |value: &Json| value.as_str().map_or_else(|| value.to_string(), str::to_owned);
        let actual = self.actual.as_ref().map_or("not set".to_owned(), spelt);
        (self.actual.is_none() || actual != spelt(&self.equals)).then(|| {
            let [actual, expected] =
                [actual, spelt(&self.equals)].map(|it| redact::quote(&it, LONGEST_QUOTE));
            Error::new(format!("expect: {} is {actual}, not {expected}", self.name))
                .with_hint("Mend the resource that it comes from, and run `pulumi up --refresh`.")
        })
    }
}

fn digest(value: &Json) -> String {
    hex::encode(Sha256::digest(value.to_string()))
}

/// The time for which the checks have held. Its start is recorded, so that it outlives the run.
struct Soak<'a> {
    cx: &'a Context,
    length: Duration,
    digest: String,
    since: Option<Timestamp>,
    has_looked: bool,
}

impl<'a> Soak<'a> {
    fn new(cx: &'a Context, length: Duration, digest: String, since: Option<Timestamp>) -> Self {
        Self { cx, length, digest, since, has_looked: false }
    }

    fn judge(&mut self, health: Health) -> Progress<()> {
        let is_first = !std::mem::replace(&mut self.has_looked, true);
        let verdict = match health {
            Health::Healthy => return self.go_on(),
            Health::NoMatch(why) if is_first => Progress::Failed(
                Error::new(why)
                    .with_hint("Check the selector, and which cluster the gate looks at."),
            ),
            Health::Unhealthy(why) | Health::NoMatch(why) => Progress::Waiting(why),
            Health::Broken(error) => Progress::Failed(error),
        };
        self.restart();
        verdict
    }

    fn go_on(&mut self) -> Progress<()> {
        let since = *self.since.get_or_insert_with(Timestamp::now);
        self.cx.record("healthySince", since.to_string());
        self.cx.record("soakDigest", self.digest.as_str());
        match self.end().filter(|end| *end > Timestamp::now()) {
            Some(end) => Progress::Waiting(format!("healthy, soaking until {end:.0}")),
            None => Progress::Done(()),
        }
    }

    fn end(&self) -> Option<Timestamp> {
        Some(self.since?.checked_add(self.length).unwrap_or(Timestamp::MAX))
    }

    fn restart(&mut self) {
        self.since = None;
        self.cx.record("healthySince", Json::Null);
        self.cx.record("soakDigest", Json::Null);
    }

    fn advice(&self) -> String {
        let Some(end) = self.end() else {
            return "Mend that, and run `pulumi up` again. What depends on the gate has not changed.".into();
        };
        let seconds = end.duration_since(Timestamp::now()).as_secs().max(0).unsigned_abs() + 1;
        let left = humantime::format_duration(Duration::from_secs(seconds));
        format!("The soak goes on. Run `pulumi up` again after {end:.0}, which is in {left}.")
    }
}

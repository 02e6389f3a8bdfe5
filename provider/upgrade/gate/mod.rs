//! The life cycle of a `Gate`. All that it has is its own state, so a read asks nobody.

mod cluster;
mod health;
mod hold;
mod model;
mod web;

use async_trait::async_trait;
use http::HeaderName;

pub use self::model::Gate;
use self::model::Outputs;
use crate::operation::{Error, Result};
use crate::resource::{
    Change, Context, Description, Findings, Leftovers, Listed, Live, Nothing, Readiness, Resource,
    Saved,
};

const EXAMPLE: &str = "\
version: 1.35.3
nodes: {kubeletVersion: 1.35.3}
workloads:
  - {namespace: shop, selector: app=checkout}
http:
  - url: https://staging.example.com/healthz
soak: 2h
";

#[async_trait]
impl Resource for Gate {
    type Outputs = Outputs;
    type Query = Nothing;

    fn describe() -> Description {
        Description::new("upgrade", "Gate")
            .imported_by(&[])
            .without_lookup()
            .without_list()
            .previewed_with_unknowns()
            .timeout_minutes(30)
            .example(EXAMPLE)
    }

    fn check(&self, _: Option<&Self>, findings: &mut Findings) {
        if self.approved_version.is_some() && !self.require_approval {
            let reason = "has no effect without `requireApproval: true`";
            findings.warn("approvedVersion", reason).given(&["requireApproval"]);
        }
        for (at, query) in self.prometheus.iter().enumerate() {
            if query.min.zip(query.max).is_some_and(|(min, max)| min > max) {
                findings
                    .fail(&format!("prometheus[{at}].max"), "must be at least `min`")
                    .given(&["prometheus[*].min"]);
            }
        }
        let pages = self.http.iter().map(|it| &it.headers).enumerate().map(|it| ("http", it));
        let queries =
            self.prometheus.iter().map(|it| &it.headers).enumerate().map(|it| ("prometheus", it));
        for (list, (at, headers)) in pages.chain(queries) {
            if headers.iter().flatten().any(|(name, _)| HeaderName::try_from(name).is_err()) {
                findings
                    .fail(&format!("{list}[{at}].headers"), "has a name that no header can have");
            }
        }
    }

    /// Only a warning, so that the waves before the gate can go ahead.
    async fn preview(&self, cx: &Context, saved: Option<&Saved<Self>>) -> Result<()> {
        let is_open = saved.is_some_and(|saved| self.has_passed(&saved.outputs));
        if let Some(refusal) =
            self.missing_approval().filter(|_| !is_open && !self.version.is_empty())
        {
            cx.warn(format!("`pulumi up` will stop here, because {refusal}"));
        }
        Ok(())
    }

    async fn create(&self, cx: &Context) -> Result<()> {
        cx.created(uuid::Uuid::new_v4().to_string());
        self.hold(cx, None).await
    }

    async fn read(_: &Context, saved: &Saved<Self>) -> Result<Option<Live<Self>>> {
        if saved.is_import {
            return Err(Error::new(
                "a Gate exists only in its own stack, so it cannot be imported",
            ));
        }
        Ok(Some(Live::new(saved.inputs.clone(), saved.outputs.clone(), Readiness::Ready)))
    }

    async fn update(&self, cx: &Context, change: &Change<Self>) -> Result<()> {
        change.program.hold(cx, Some(&change.outputs)).await
    }

    async fn delete(_: &Context, _: &Saved<Self>) -> Result<()> {
        Ok(())
    }

    async fn leftovers(&self, _: &Context) -> Result<Leftovers> {
        Ok(Leftovers::Repeatable)
    }

    async fn list(_: &Context, _: &Nothing) -> Result<Vec<Listed>> {
        Ok(Vec::new())
    }
}

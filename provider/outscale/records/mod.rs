//! What projects and clusters have in common: their routes, statuses and way of being written.

mod listing;
mod waiting;

use std::sync::Arc;

use serde_json::Value as Json;

use super::changes::Changes;
use super::client::{Oks, when_free};
use crate::json::{take, text};
use crate::net::{Request, write_once};
use crate::operation::{Error, Operation, Result, absent_if};
use crate::resource::{Context, Readiness, not_understood};

/// How OKS spells one kind of record.
pub struct RecordType {
    noun: &'static str,
    route: &'static str,
    key: &'static str,
    /// The JSON pointer of the object that holds `status` and the times.
    statuses: &'static str,
}

pub const PROJECTS: RecordType =
    RecordType { noun: "project", route: "projects", key: "Project", statuses: "" };
pub const CLUSTERS: RecordType =
    RecordType { noun: "cluster", route: "clusters", key: "Cluster", statuses: "/statuses" };

impl RecordType {
    /// `region` is where the resource was made, or empty if that is not known.
    pub fn open(&'static self, cx: &Context, region: &str) -> Result<Records> {
        let oks = cx.platform::<Oks>()?;
        oks.expect_region(region)?;
        Ok(Records { oks, kind: self })
    }
}

/// The account's projects, or its clusters.
pub struct Records {
    pub oks: Arc<Oks>,
    kind: &'static RecordType,
}

impl Records {
    /// Creates a record and waits until it is ready. Its name must be unique among the records that
    /// `scope` selects.
    pub async fn create(&self, cx: &Context, body: &Json, scope: &[(&str, &str)]) -> Result<()> {
        let RecordType { noun, route, key, .. } = *self.kind;
        let name = text(&body["name"]);
        let filters = &[scope, &[("name", name)]].concat();
        let find = |op: Operation| async move { self.named(&op, name, filters).await };
        if let Some(existing) = self.named(cx, name, filters).await? {
            let id = text(&existing["id"]);
            let error = Error::new(format!("a {noun} called `{name}` already exists"));
            return Err(error.with_import_hint(format!(
                "Choose another name, or run `pulumi import flotilla:outscale:Oks{key} NAME {id}`."
            )));
        }

        self.oks.record_account(cx, None).await?;
        let send = || self.record_from(cx, self.oks.api.post(&[route]).json(body));
        let created = when_free(cx, || write_once(cx, send, find)).await?;
        cx.created(text(&created["id"]));
        cx.record("apiRegion", self.oks.region.as_str());
        self.ready_after(cx, &created).await.map(drop)
    }

    /// `None` if it is gone. OKS may keep the record of a deleted object.
    pub async fn get(&self, op: &Operation, id: &str) -> Result<Option<Json>> {
        let answer = self.record_from(op, self.oks.api.get(&[self.kind.route, id])).await;
        let record = absent_if(answer, Error::is_absence)?;
        Ok(record.filter(|record| self.status(record) != "deleted"))
    }

    /// As [`Self::get`], for an object in state, which the account `recorded` has made.
    pub async fn get_saved(
        &self,
        op: &Operation,
        id: &str,
        recorded: Option<&str>,
    ) -> Result<Option<Json>> {
        let record = self.get(op, id).await?;
        if record.is_none() {
            self.oks.account.confirm_absence(op, recorded).await?;
        }
        Ok(record)
    }

    /// Sends `changes`, if there are any, and returns the record once they have been applied.
    pub async fn patch(&self, op: &Operation, record: Json, changes: Changes) -> Result<Json> {
        if changes.is_empty() {
            return Ok(record);
        }
        let (path, body) = ([self.kind.route, text(&record["id"])], Json::Object(changes));
        let send = || self.record_from(op, self.oks.api.patch(&path).json(&body));
        self.ready_after(op, &when_free(op, send).await?).await
    }

    /// Deletes it and waits until it is gone.
    pub async fn delete(&self, op: &Operation, id: &str, account: Option<&str>) -> Result<()> {
        let Some(record) = self.get_saved(op, id, account).await? else { return Ok(()) };
        if self.status(&record) != "deleting" {
            let path = [self.kind.route, id];
            let answer = when_free(op, || self.oks.api.delete(&path).fetch(op)).await;
            absent_if(answer, Error::is_absence)?;
        }
        self.gone(op, id).await
    }

    pub fn status<'a>(&self, record: &'a Json) -> &'a str {
        self.field(record, "status").unwrap_or("no status")
    }

    pub fn readiness(&self, record: &Json) -> Readiness {
        match self.status(record) {
            "ready" => Readiness::Ready,
            "failed" => Readiness::Failed(self.failure().message().to_owned()),
            status => {
                if !["pending", "deploying", "updating", "upgrading", "deleting"].contains(&status)
                {
                    not_understood("status");
                }
                Readiness::Working(format!("it is {status}"))
            }
        }
    }

    /// Sends `request`, and takes the record out of its answer's envelope.
    pub async fn record_from(&self, op: &Operation, request: Request<'_>) -> Result<Json> {
        let key = self.kind.key;
        let request = request.expecting("the record", move |answer| answer[key]["id"].is_string());
        Ok(take(&mut request.fetch(op).await?, key))
    }

    fn field<'a>(&self, record: &'a Json, name: &str) -> Option<&'a str> {
        record.pointer(self.kind.statuses)?[name].as_str()
    }
}

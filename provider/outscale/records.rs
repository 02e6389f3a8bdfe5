//! What projects and clusters have in common: their routes, statuses and way of being written.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Duration;

use serde_json::{Map, Value as Json};
use tokio::time::Instant;

use super::client::{Oks, patiently, unless_gone};
use crate::json::{items, text};
use crate::net::{Progress, wait, write_once};
use crate::operation::{During, Error, Operation, Result};
use crate::resource::{Context, Differences, Listed};

/// For this long after a write, an unchanged status may still be the one from before it.
const STATUS_LAG: Duration = Duration::from_secs(5);
/// For this long after a write, work that has neither shown nor taken effect may still be queued.
const QUEUE_LAG: Duration = Duration::from_secs(300);
const PAGE_SIZE: &str = "100";

/// How OKS spells one kind of record.
pub struct Kind {
    noun: &'static str,
    route: &'static str,
    key: &'static str,
    /// The JSON pointer of the object that holds `status` and the times.
    statuses: &'static str,
}

pub const PROJECTS: Kind =
    Kind { noun: "project", route: "projects", key: "Project", statuses: "" };
pub const CLUSTERS: Kind =
    Kind { noun: "cluster", route: "clusters", key: "Cluster", statuses: "/statuses" };

impl Kind {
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
    kind: &'static Kind,
}

impl Records {
    /// Creates a record and waits until it is ready. `scope` selects those it cannot share a name with.
    pub async fn create(&self, cx: &Context, body: &Json, scope: &[(&str, &str)]) -> Result<()> {
        let Kind { noun, route, key, .. } = *self.kind;
        let name = text(&body["name"]);
        let filters = &[scope, &[("name", name)]].concat();
        let find = |op: Operation| async move { self.named(&op, name, filters).await };
        if let Some(existing) = self.named(cx, name, filters).await? {
            let id = text(&existing["id"]);
            return Err(Error::new(format!("a {noun} called `{name}` already exists")).with_hint(
                format!("Choose another name, or run `pulumi import flotilla:outscale:Oks{key} NAME {id}`."),
            ));
        }

        let send =
            || async { self.opened(self.oks.api.post(&[route]).json(body).fetch(cx).await?) };
        let created = patiently(cx, || write_once(cx, send, find)).await?;
        cx.created(text(&created["id"]));
        cx.record("apiRegion", self.oks.region.as_str());
        self.ready_after(cx, &created).await.map(drop)
    }

    /// `None` if it is gone. OKS may keep the record of a deleted object.
    pub async fn get(&self, op: &Operation, id: &str) -> Result<Option<Json>> {
        let answer = unless_gone(self.oks.api.get(&[self.kind.route, id]).fetch(op).await)?;
        let record = answer.map(|answer| self.opened(answer)).transpose()?;
        Ok(record.filter(|record| self.status(record) != "deleted"))
    }

    /// Sends `changes`, if there are any, and returns the record once they have been applied.
    pub async fn patch(&self, op: &Operation, record: Json, changes: Changes) -> Result<Json> {
        if changes.is_empty() {
            return Ok(record);
        }
        let (path, body) = ([self.kind.route, text(&record["id"])], Json::Object(changes));
        let answer = patiently(op, || self.oks.api.patch(&path).json(&body).fetch(op)).await?;
        self.ready_after(op, &self.opened(answer)?).await
    }

    /// Waits for the work that a write began. `written` is the record in that write's answer.
    pub async fn ready_after(&self, op: &Operation, written: &Json) -> Result<Json> {
        self.ready_with(op, written, |_| true).await
    }

    /// As [`Self::ready_after`], for work that may be slow to start and whose effect can be seen.
    pub async fn ready_with(
        &self,
        op: &Operation,
        written: &Json,
        has_taken_effect: impl Fn(&Json) -> bool,
    ) -> Result<Json> {
        let (start, mut has_moved, mut was_busy) = (Instant::now(), false, false);
        let record = self.rest(op, text(&written["id"]), |record| {
            has_moved |= self.has_moved(written, record);
            was_busy |= !self.is_at_rest(record);
            let is_queued =
                !was_busy && self.status(record) == "ready" && !has_taken_effect(record);
            match is_queued {
                true => start.elapsed() > QUEUE_LAG,
                false => has_moved || start.elapsed() > STATUS_LAG,
            }
        });
        self.healthy(record.await?)
    }

    /// Whether OKS has begun to change a record since it was as in `before`.
    pub async fn moves_on(&self, op: &Operation, before: &Json) -> Result<bool> {
        let start = Instant::now();
        let judge = |now: Option<Json>| match now.is_none_or(|now| self.has_moved(before, &now)) {
            false if start.elapsed() < STATUS_LAG => Progress::Waiting("not begun".to_owned()),
            has_moved => Progress::Done(has_moved),
        };
        wait(op, "a sign of the request", || self.get(op, text(&before["id"])), judge).await
    }

    /// `record`, once whatever OKS is doing to it is over.
    pub async fn at_rest(&self, op: &Operation, record: &Json) -> Result<Json> {
        match self.is_at_rest(record) {
            true => Ok(record.clone()),
            false => self.rest(op, text(&record["id"]), |_| true).await,
        }
    }

    pub fn healthy(&self, record: Json) -> Result<Json> {
        if self.status(&record) != "failed" {
            return Ok(record);
        }
        Err(Error::new(format!("OKS reports that the {} has failed", self.kind.noun)).with_hint(
            "OKS gives no cause: Outscale's support can tell. Run `pulumi up` to try again, or \
             `pulumi up --replace URN` to start afresh.",
        ))
    }

    /// Deletes it and waits until it is gone.
    pub async fn delete(&self, op: &Operation, id: &str) -> Result<()> {
        let Some(record) = self.get(op, id).await? else { return Ok(()) };
        if self.status(&record) != "deleting" {
            let path = [self.kind.route, id];
            unless_gone(patiently(op, || self.oks.api.delete(&path).fetch(op)).await)?;
        }
        let (start, mut has_begun) = (Instant::now(), false);
        let judge = |record: Option<Json>| {
            let Some(record) = record else { return Progress::Done(()) };
            has_begun |= !self.is_at_rest(&record) || start.elapsed() > STATUS_LAG;
            match self.status(&record) {
                "failed" if has_begun => Progress::Failed(
                    Error::new(format!("OKS failed to delete the {}", self.kind.noun))
                        .with_hint("Try again. OKS gives no cause: Outscale's support can tell."),
                ),
                status => Progress::Waiting(status.to_owned()),
            }
        };
        wait(op, &format!("the {} to be deleted", self.kind.noun), || self.get(op, id), judge).await
    }

    pub async fn list(&self, op: &Operation, filters: &[(&str, &str)]) -> Result<Vec<Listed>> {
        let listed =
            |(id, record): (String, Json)| Listed { id, name: text(&record["name"]).into() };
        Ok(self.all(op, filters).await?.into_iter().map(listed).collect())
    }

    pub fn status<'a>(&self, record: &'a Json) -> &'a str {
        self.field(record, "status").unwrap_or("no status")
    }

    /// The record in an answer's envelope.
    pub fn opened(&self, mut answer: Json) -> Result<Json> {
        let record = answer.get_mut(self.kind.key).map(Json::take);
        record.filter(|record| record["id"].is_string()).ok_or_else(|| {
            Error::new(format!("OKS answered without a {}", self.kind.noun))
                .with_hint("Check the OKS endpoint: it must end in /api/v2.")
        })
    }

    /// Polls until the record is ready or failed, and `is_current` trusts that.
    async fn rest(
        &self,
        op: &Operation,
        id: &str,
        mut is_current: impl FnMut(&Json) -> bool,
    ) -> Result<Json> {
        let noun = self.kind.noun;
        let judge = |record: Option<Json>| match record {
            None => Progress::Failed(Error::vanished(format!("the {noun}"))),
            Some(record) if is_current(&record) && self.is_at_rest(&record) => {
                Progress::Done(record)
            }
            Some(record) if self.is_at_rest(&record) => Progress::Waiting("not begun".to_owned()),
            Some(record) => Progress::Waiting(self.status(&record).to_owned()),
        };
        wait(op, &format!("the {noun} to be ready"), || self.get(op, id), judge).await
    }

    fn has_moved(&self, before: &Json, now: &Json) -> bool {
        let updated = |record| self.field(record, "updated_at")?.parse::<jiff::Timestamp>().ok();
        !self.is_at_rest(now) || updated(now) > updated(before)
    }

    fn is_at_rest(&self, record: &Json) -> bool {
        matches!(self.status(record), "ready" | "failed")
    }

    fn field<'a>(&self, record: &'a Json, name: &str) -> Option<&'a str> {
        record.pointer(self.kind.statuses)?[name].as_str()
    }

    /// The `name` filter may match loosely.
    async fn named(
        &self,
        op: &Operation,
        name: &str,
        filters: &[(&str, &str)],
    ) -> Result<Option<Json>> {
        let all = self.all(op, filters).await.during(format!("looking for `{name}`"))?;
        Ok(all.into_values().find(|record| record["name"] == name))
    }

    /// Every live record that passes `filters`, by ID. OKS pages by cursor or by number.
    async fn all(
        &self,
        op: &Operation,
        filters: &[(&str, &str)],
    ) -> Result<BTreeMap<String, Json>> {
        let in_a_project = filters.iter().any(|(name, _)| *name == "project_id");
        let path: &[&str] = match self.kind.route {
            "clusters" if !in_a_project => &["clusters", "all"],
            route => &[route],
        };
        let mut found = BTreeMap::new();
        let mut position: Option<(&str, String)> = None;
        loop {
            let mut request =
                self.oks.api.get(path).query("limit", PAGE_SIZE).query("deleted", "false");
            let position_in_query = position.as_ref().map(|(name, value)| (*name, value.as_str()));
            for (name, value) in filters.iter().copied().chain(position_in_query) {
                request = request.query(name, value);
            }
            let answer = request.fetch(op).await?;
            let known = found.len();
            let page = items(&answer[format!("{}s", self.kind.key)]).iter();
            found.extend(page.map(|record| (text(&record["id"]).to_owned(), record.clone())));
            position = next_page(&answer["Pagination"], found.len());
            if position.is_none() || found.len() == known {
                found.retain(|_, record| self.status(record) != "deleted");
                return Ok(found);
            }
        }
    }
}

fn next_page(pagination: &Json, seen: usize) -> Option<(&'static str, String)> {
    if let Some(cursor) = pagination["cursor"]["next_cursor"].as_str() {
        return Some(("cursor", cursor.to_owned()));
    }
    let (page, total) =
        (pagination["offset"]["page"].as_u64()?, pagination["offset"]["total"].as_u64()?);
    (total > seen as u64).then(|| ("page", page.saturating_add(1).to_string()))
}

/// The body of a PATCH, which leaves alone whatever it omits.
pub type Changes = Map<String, Json>;

/// The fields of the body `wanted` that differ in `live`, with a blank for each that is dropped.
pub fn changes(wanted: Json, live: Json) -> Changes {
    let fields = |body| if let Json::Object(fields) = body { fields } else { Map::new() };
    let mut changes = fields(wanted);
    for (name, old) in fields(live) {
        let blank = match old {
            Json::String(_) => "".into(),
            Json::Array(_) => Json::Array(Vec::new()),
            _ => Json::Null,
        };
        if *changes.entry(&name).or_insert(blank) == old {
            changes.remove(&name);
        }
    }
    changes
}

/// Makes an unfinished update clear the quirks that it may have left, which no read would show.
pub fn clear_unconfirmed_quirks(changes: &mut Changes, may_remain: bool) {
    if may_remain {
        changes.entry("quirks").or_insert(Json::Array(Vec::new()));
    }
}

/// Fails the preview of a replacement whose deletion OKS would refuse.
pub fn refuse_replacing_protected(differences: &mut Differences, immutable: &[&str]) {
    let changed: Vec<_> = immutable.iter().copied().filter(|it| differences.changes(it)).collect();
    differences.refuse_replacement(format!(
        "`{}` cannot change in place, and deletion protection forbids a replacement. To replace \
         it on purpose, first deploy `disableApiTermination: false` on its own.",
        changed.join("`, `")
    ));
}

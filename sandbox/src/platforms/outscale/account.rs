//! The account's records, and the slow work that is done on them.

use serde::{Deserialize, Serialize};
use serde_json::{Value as Json, json};

use super::behaviour::{Behaviour, Paging};
use super::refusal::{Answer, Refusal, refuse_if};
use crate::clock::{Clock, LONG_OPERATION, Timer};
use crate::message::Request;
use crate::platform::Object;
use crate::platforms::json::Fields;
use crate::platforms::new_id;

#[derive(Clone, Copy, PartialEq)]
pub enum Kind {
    Project,
    Cluster,
}

impl Kind {
    fn key(self) -> &'static str {
        if self == Self::Project { "Project" } else { "Cluster" }
    }
}

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum Work {
    Deploying,
    Updating,
    Upgrading,
    Deleting,
}

impl Work {
    fn status(self) -> &'static str {
        match self {
            Self::Deploying => "deploying",
            Self::Updating => "updating",
            Self::Upgrading => "upgrading",
            Self::Deleting => "deleting",
        }
    }
}

pub struct Record {
    kind: Kind,
    /// As the API spells them, with the write-only ones and without the statuses.
    pub fields: Json,
    /// The version and control plane that the next upgrade brings.
    pub requested: serde_json::Map<String, Json>,
    pub status: &'static str,
    created_at: String,
    updated_at: String,
    job: Option<Job>,
    /// The status and time that the next read shows in place of the true ones.
    stale: Option<(&'static str, String)>,
}

struct Job {
    work: Work,
    timer: Timer,
    fails: bool,
}

pub struct Account {
    /// Twelve digits, which differ from one sandbox to the next.
    pub id: String,
    pub behaviour: Behaviour,
    clock: Clock,
    records: Vec<Record>,
}

fn now() -> String {
    format!("{:.6}", jiff::Timestamp::now())
}

impl Record {
    pub fn is_deploying(&self) -> bool {
        self.job.as_ref().is_some_and(|job| job.work == Work::Deploying)
    }

    fn is_deleted(&self) -> bool {
        self.status == "deleted"
    }

    fn catch_up(&mut self) {
        let Some(job) = &self.job else { return };
        let status = match job.work {
            _ if job.timer.elapsed() < LONG_OPERATION / 4.0 => "pending",
            work if !job.timer.is_done() => work.status(),
            _ if job.fails => "failed",
            Work::Deleting => "deleted",
            Work::Upgrading => {
                self.fields = self.fields.take().with(std::mem::take(&mut self.requested).into());
                "ready"
            }
            _ => "ready",
        };
        if self.status != status {
            (self.status, self.updated_at) = (status, now());
        }
        if matches!(status, "ready" | "failed" | "deleted") {
            self.job = None;
        }
    }

    fn shown(&self, behaviour: &Behaviour, stale: Option<(&'static str, String)>) -> Json {
        let (status, updated_at) = stale.unwrap_or((self.status, self.updated_at.clone()));
        let is_upgrading = self.job.as_ref().is_some_and(|job| job.work == Work::Upgrading);
        let is_queued = behaviour.queues_upgrades && is_upgrading && status == "pending";
        let status = if is_queued { "ready" } else { status };
        let mut statuses = json!({
            "deleted_at": (status == "deleted").then_some(&updated_at),
            "status": status, "created_at": self.created_at, "updated_at": updated_at,
        });
        let mut shown = self.fields.clone();
        shown.remove("quirks");
        if self.kind == Kind::Project {
            shown["deleted_at"] = statuses.remove("deleted_at");
            return shown.with(statuses);
        }
        let next = super::catalog::version_after(shown.text("version"));
        statuses["available_upgrade"] = next.unwrap_or_default().into();
        shown["statuses"] = statuses;
        for field in ["version", "control_planes"] {
            let expected = self.requested.get(field).filter(|_| behaviour.reports_expected);
            shown[format!("expected_{field}")] = json!(expected);
        }
        shown
    }
}

impl Account {
    pub fn new(clock: Clock) -> Self {
        let id = format!("{:012}", uuid::Uuid::new_v4().as_u128() % 1_000_000_000_000);
        Self { id, behaviour: Behaviour::default(), clock, records: Vec::new() }
    }

    pub fn catch_up(&mut self) {
        self.records.iter_mut().for_each(Record::catch_up);
        self.records.retain(|record| self.behaviour.keeps_deleted || !record.is_deleted());
    }

    pub fn live(&self, kind: Kind) -> impl Iterator<Item = &Record> {
        self.records.iter().filter(move |record| record.kind == kind && !record.is_deleted())
    }

    pub fn objects(&self) -> Vec<Object> {
        let live = self.live(Kind::Project).chain(self.live(Kind::Cluster));
        let object = |record: &Record| {
            let mut state = record.shown(&self.behaviour, None);
            state["quirks"] = record.fields["quirks"].clone();
            Object::new(record.kind.key().to_lowercase(), record.fields.text("id"), state)
        };
        live.map(object).collect()
    }

    fn position(&self, kind: Kind, id: &str) -> Result<usize, Refusal> {
        let found = self.records.iter().position(|it| it.kind == kind && it.fields["id"] == id);
        found.ok_or_else(|| Refusal::new(404, format!("{} {id} not found.", kind.key())))
    }

    /// A record to act on, which a deleted one is not.
    pub fn find(&mut self, kind: Kind, id: &str) -> Result<&mut Record, Refusal> {
        let (at, noun) = (self.position(kind, id)?, kind.key().to_lowercase());
        let details = format!(
            "The requested action cannot be performed because the {noun} has been deleted."
        );
        refuse_if(self.records[at].is_deleted(), 409, details)?;
        Ok(&mut self.records[at])
    }

    pub fn read(&mut self, kind: Kind, id: &str) -> Answer {
        let at = self.position(kind, id)?;
        let stale = self.records[at].stale.take();
        Ok(json!({ kind.key(): self.records[at].shown(&self.behaviour, stale) }))
    }

    pub fn add(&mut self, kind: Kind, mut fields: Json) -> Answer {
        let id = new_id();
        fields["id"] = id.clone().into();
        self.records.push(Record {
            kind,
            fields,
            requested: serde_json::Map::new(),
            status: "pending",
            created_at: now(),
            updated_at: now(),
            job: None,
            stale: None,
        });
        self.begin(kind, &id, Work::Deploying)
    }

    /// Sets `work` going, in place of any under way, and answers the write that asked for it.
    pub fn begin(&mut self, kind: Kind, id: &str, work: Work) -> Answer {
        let fails = self.behaviour.fail_next.take_if(|next| *next == work).is_some();
        let at = self.position(kind, id)?;
        let record = &mut self.records[at];
        record.job = Some(Job { work, timer: self.clock.timer(LONG_OPERATION), fails });
        let status = std::mem::replace(&mut record.status, "pending");
        let updated_at = std::mem::replace(&mut record.updated_at, now());
        record.stale = self.behaviour.status_lags.then_some((status, updated_at));
        Ok(match work {
            Work::Deleting => json!({ "detail": format!("{} {id} is being deleted", kind.key()) }),
            _ => json!({ kind.key(): record.shown(&self.behaviour, None) }),
        })
    }

    pub fn list(&self, kind: Kind, request: &Request) -> Answer {
        let number = |name| {
            let parsed = request.query(name).map(|text| text.parse::<usize>()).transpose();
            parsed.map_err(|_| Refusal::malformed(&["query", name], "not a valid integer"))
        };
        let limit = number("limit")?.unwrap_or(100);
        if !(1..=100).contains(&limit) {
            return Err(Refusal::malformed(&["query", "limit"], "must be from 1 to 100"));
        }
        if let Some(project) = request.query("project_id") {
            self.position(Kind::Project, &project)?;
        }

        let filters = request.query_pairs();
        let passes = |record: &&Record| {
            filters.iter().all(|(name, wanted)| match name.as_str() {
                "name" if self.behaviour.loose_names => record.fields.text(name).contains(wanted),
                "name" | "cidr" | "version" | "project_id" => record.fields[name] == *wanted,
                "status" => record.status == *wanted,
                "deleted" => record.is_deleted().to_string() == *wanted,
                _ => true,
            })
        };
        let all: Vec<_> = self.records.iter().filter(|it| it.kind == kind).filter(passes).collect();
        let limit = limit.min(self.behaviour.largest_page.get());
        let (skip, pagination) = match self.behaviour.paging {
            Paging::Cursor => {
                let skip = number("cursor")?.unwrap_or(0).min(all.len());
                let next = (skip + limit < all.len()).then(|| (skip + limit).to_string());
                (skip, json!({ "cursor": { "next_cursor": next }, "offset": null }))
            }
            numbered => {
                let first = usize::from(matches!(numbered, Paging::FromOne));
                let page = number("page")?.unwrap_or(first).max(first);
                let offset = json!({ "page": page, "limit": limit, "total": all.len() });
                ((page - first).saturating_mul(limit), json!({ "cursor": null, "offset": offset }))
            }
        };
        let page = all.iter().skip(skip).take(limit).map(|it| it.shown(&self.behaviour, None));
        Ok(json!({ format!("{}s", kind.key()): page.collect::<Json>(), "Pagination": pagination }))
    }
}

//! Waits for a record. Its status lags behind a write, and nothing else tells of the work.

use std::time::Duration;

use serde_json::Value as Json;
use tokio::time::Instant;

use super::Records;
use crate::json::text;
use crate::net::{Progress, wait};
use crate::operation::{Error, Operation, Result};

/// For this long after a write, an unchanged status may still be the one from before it.
const STATUS_LAG: Duration = Duration::from_secs(5);
/// For this long after a write, work that has neither shown nor taken effect may still be queued.
const QUEUE_LAG: Duration = Duration::from_secs(300);

impl Records {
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
        if self.status(&record) == "failed" { Err(self.failure()) } else { Ok(record) }
    }

    pub(super) fn failure(&self) -> Error {
        Error::new(format!("OKS reports that the {} has failed", self.kind.noun)).with_hint(
            "OKS gives no cause, so ask Outscale's support. `pulumi up` tries again. If it keeps \
             failing, replace it with `pulumi up --replace URN`.",
        )
    }

    /// Waits until a deletion has finished.
    pub(super) async fn gone(&self, op: &Operation, id: &str) -> Result<()> {
        let (start, mut has_begun) = (Instant::now(), false);
        let judge = |record: Option<Json>| {
            let Some(record) = record else { return Progress::Done(()) };
            has_begun |= !self.is_at_rest(&record) || start.elapsed() > STATUS_LAG;
            match self.status(&record) {
                "failed" if has_begun => Progress::Failed(
                    Error::new(format!("OKS failed to delete the {}", self.kind.noun)).with_hint(
                        "Try again. OKS gives no cause, so ask Outscale's support if \
                            it keeps failing.",
                    ),
                ),
                "ready" => Progress::not_being_deleted(start, "ready"),
                status => Progress::Waiting(status.to_owned()),
            }
        };
        wait(op, &format!("the {} to be deleted", self.kind.noun), || self.get(op, id), judge).await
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
}

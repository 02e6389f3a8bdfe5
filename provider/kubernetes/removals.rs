//! The two removals that the API server refuses from an apply alone.

use http::Method;
use serde_json::Value as Json;

use super::apply::{FIELD_MANAGER, Mode, Update, pinned};
use super::call::Call;
use super::{claims, fields, refusal};
use crate::json::{at, merge, put};
use crate::operation::{Error, Result};

impl Update<'_> {
    /// Applies `object` in another way, if it was `refused` only because of a field that an apply
    /// cannot remove.
    pub(super) async fn with_removals(
        &self,
        live: &Json,
        object: &Json,
        refused: Error,
    ) -> Result<Json> {
        match self.dropping_leftovers(live, object, &refused).await? {
            Some(updated) => Ok(updated),
            None => self.emptying_maps(live, object).await?.ok_or(refused),
        }
    }

    /// A field that the manifest never had can contradict it, as a Deployment's default
    /// `rollingUpdate` does the strategy `Recreate`. An apply removes it only once it is ours.
    async fn dropping_leftovers(
        &self,
        live: &Json,
        object: &Json,
        refused: &Error,
    ) -> Result<Option<Json>> {
        let paths = refusal::invalid_fields(refused);
        let is_leftover = |path: &&str| at(object, path).is_null() && !at(live, path).is_null();
        let claimed = |live: &Json| claims::taking(&paths, live, self.ownership);
        if paths.is_empty() || !paths.iter().all(is_leftover) || claimed(live).is_none() {
            return Ok(None);
        }

        // A dry run cannot see that we would first claim these fields, so a merge patch is tried
        // instead.
        let mut patch = object.clone();
        paths.iter().for_each(|path| put(&mut patch, path, Json::Null));
        let trial = Call::on(Method::PATCH, self.address)?
            .body("application/merge-patch+json", &pinned(&patch, "uid", self.uid));
        match self.client.send(self.op, trial.dry_run()).await {
            Err(error) if error.status() == Some(422) => Ok(None),
            outcome if self.mode == Mode::DryRun || outcome.is_err() => outcome.map(Some),
            _ => {
                self.rewrite_claims(live, claimed).await?;
                self.settle(object, self.mode).await.map(Some)
            }
        }
    }

    /// A custom resource's map cannot be emptied by an apply: the server turns it into null.
    async fn emptying_maps(&self, live: &Json, object: &Json) -> Result<Option<Json>> {
        let ours = fields::owned(live, |entry| entry["manager"] == FIELD_MANAGER);
        let Some(kept) = fields::emptied(object, &ours, &Json::clone) else { return Ok(None) };
        let mut trial = object.clone();
        merge(&mut trial, &kept);
        let tried = self.settle(&trial, Mode::DryRun).await?;
        if self.mode == Mode::DryRun {
            return Ok(Some(tried));
        }
        let mut removal = fields::emptied(object, &ours, &|_| Json::Null).unwrap_or_default();
        put(&mut removal, "metadata.uid", self.uid.into());
        self.client.merge_patch(self.op, self.address, &removal).await?;
        self.settle(object, self.mode).await.map(Some)
    }
}

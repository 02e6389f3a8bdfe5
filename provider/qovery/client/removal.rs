//! Deletes what takes time to tear down: a cluster, an environment or a service.

use super::kind::{CLUSTER, ENVIRONMENT};
use super::{Collection, State, Status, Watch, may_be_missing};
use crate::net::{Progress, wait};
use crate::operation::{Error, Operation, Result};
use crate::resource::Context;

impl Collection {
    /// Waits until nothing else is going on, deletes the object with the parameters in `query`,
    /// and returns when it is gone. One that is gone already is a success.
    pub async fn delete_and_wait(
        &self,
        cx: &Context,
        id: &str,
        query: &[(&str, &str)],
    ) -> Result<()> {
        if self.find(cx, id).await?.is_none() {
            return Ok(());
        }
        let watch = match self.kind {
            kind if *kind == CLUSTER => Watch::cluster(cx, &self.parent, id)?,
            kind if *kind == ENVIRONMENT => Watch::environment(cx, id)?,
            _ => Watch::environment(cx, &self.parent)?,
        };
        let request = |status: &Status| {
            let mut request = self.qovery.delete(&self.path(id, &[]));
            for (name, value) in query {
                request = request.query(name, value);
            }
            let is_deleted = self.state_in(status, id).is_some_and(|state| state.is_deleted());
            (!is_deleted).then_some(((), request))
        };
        let before = match watch.start(cx, request).await {
            Ok(Some(((), before))) => before,
            Ok(None) => return Ok(()),
            Err(error) => return self.unless_gone(cx, id, error).await,
        };

        let noun = self.kind.noun;
        let state_before = self.state_in(&before, id);
        let mut has_begun = false;
        let judge = |status: Option<Status>| {
            let Some(status) = status else { return Progress::Done(()) };
            let Some(state) = self.state_in(&status, id) else {
                return Progress::Waiting("still there".to_owned());
            };
            // A service's environment also moves on when a sibling is deleted.
            let is_over = !self.is_service() || status.state.is_settled();
            has_begun |= Some(&state) != state_before.as_ref()
                || (is_over && status.has_moved_on_from(&before));
            match state.as_str() {
                "DELETED" => Progress::Done(()),
                "DELETE_ERROR" | "INVALID_CREDENTIALS" | "CANCELED" if has_begun => {
                    let error = Error::new(format!("the {noun} was not deleted: it is {state}"));
                    Progress::Failed(error.with_hint(
                        "The deployment logs in the Qovery console give the cause. Once it is \
                         fixed, run the same command again.",
                    ))
                }
                _ => Progress::Waiting(state.to_string()),
            }
        };
        let goal = format!("the {noun} to be deleted");
        wait(cx, &goal, || self.status_unless_gone(cx, &watch, id), judge).await
    }

    async fn status_unless_gone(
        &self,
        op: &Operation,
        watch: &Watch,
        id: &str,
    ) -> Result<Option<Status>> {
        match watch.status(op).await {
            Ok(status) if self.state_in(&status, id).is_some() => Ok(Some(status)),
            Ok(status) => Ok(self.find(op, id).await?.map(|_| status)),
            Err(error) if may_be_missing(&error) => match self.find(op, id).await? {
                Some(object) if object["status"] != "DELETED" => Err(error),
                _ => Ok(None),
            },
            Err(error) => Err(error),
        }
    }

    fn is_service(&self) -> bool {
        self.kind.parent == Some(&ENVIRONMENT)
    }

    fn state_in(&self, status: &Status, id: &str) -> Option<State> {
        if !self.is_service() {
            return Some(status.state.clone());
        }
        status.services().into_iter().find(|service| service.id == id).map(|service| service.state)
    }
}

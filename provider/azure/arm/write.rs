//! Writes that overwrite nothing unseen, and return when Azure is done.

use std::time::Duration;

use http::Method;
use serde_json::Value as Json;
use tokio::time::Instant;

use super::operation::Phase;
use super::{Arm, ArmId, Collection, etag, vendor};
use crate::net::{Reply, Request, resend_while_busy, write_once};
use crate::operation::{Error, ErrorKind, Operation, Result, absent_if};
use crate::resource::Context;

/// How long a write waits for other operations, such as an upgrade of a member's cluster.
const PATIENCE: Duration = Duration::from_secs(10 * 60);
const MOST_LOST_ANSWERS: u32 = 3;

impl Arm {
    /// PUT is an upsert, so this looks first and asks Azure to refuse an overwrite as well.
    pub async fn create(&self, cx: &Context, id: &ArmId, body: &Json) -> Result<()> {
        let taken = || {
            Error::new(format!("{id} already exists, and was left as it is")).with_import_hint(
                "Bring it under Pulumi with `pulumi import`, or choose another name.",
            )
        };
        if self.get(cx, id).await?.is_some() {
            return Err(taken());
        }
        let put = || self.write(Method::PUT, id, body).header("if-none-match", "*");
        let send = || async { send_when_free(cx, id, put).await.map(Some) };
        let find = |op: Operation| async move { Ok(self.get(&op, id).await?.map(|_| None)) };
        let reply = match write_once(cx, send, find).await {
            Err(error) if error.status() == Some(412) => return Err(taken()),
            outcome => outcome?,
        };
        cx.created(id.to_string());
        self.provisioned(cx, id, reply).await
    }

    /// PUTs `body` over the object `seen` if it `differs`, or if its last operation failed.
    pub async fn update(
        &self,
        op: &Operation,
        id: &ArmId,
        seen: &Json,
        body: &Json,
        differs: bool,
    ) -> Result<()> {
        let seen = match Phase::of(seen) {
            Phase::Busy(_) => &self.at_rest(op, id).await?,
            _ => seen,
        };
        if differs || Phase::of(seen) != Phase::Succeeded {
            self.overwrite(op, Method::PUT, id, seen, body).await?;
        }
        Ok(())
    }

    /// As [`Self::update`] for a change that `patch` expresses, which Azure applies at once.
    /// Returns false, having sent nothing, if the object needs the PUT.
    pub async fn patch(
        &self,
        op: &Operation,
        id: &ArmId,
        seen: &Json,
        patch: &Json,
    ) -> Result<bool> {
        let is_sound = Phase::of(seen) == Phase::Succeeded;
        if is_sound {
            self.overwrite(op, Method::PATCH, id, seen, patch).await?;
        }
        Ok(is_sound)
    }

    pub async fn delete(&self, op: &Operation, id: &ArmId) -> Result<()> {
        let request = || self.request(Method::DELETE, &id.segments());
        let mut outcome = send_when_free(op, id, request).await;
        // A fleet may still be busy with what an interrupted `up` or `destroy` began.
        if id.child.is_none() && outcome.as_ref().is_err_and(vendor::is_clash) {
            self.at_rest_or_gone(op, id).await?;
            outcome = request().send(op).await;
        }
        match absent_if(outcome, Error::is_absence)? {
            Some(reply) => self.deleted(op, id, &reply).await,
            None => Ok(()),
        }
    }

    async fn overwrite(
        &self,
        op: &Operation,
        method: Method,
        id: &ArmId,
        seen: &Json,
        body: &Json,
    ) -> Result<()> {
        let (mut version, mut lost_answers) = (etag(seen).to_owned(), 0);
        loop {
            let request = || self.write(method.clone(), id, body).header("if-match", &version);
            match send_when_free(op, id, request).await {
                Ok(reply) => return self.provisioned(op, id, Some(reply)).await,
                // If the lost write arrived, the ETag has changed. Sending the same write again is
                // harmless.
                Err(error)
                    if error.kind() == ErrorKind::Uncertain && lost_answers < MOST_LOST_ANSWERS =>
                {
                    lost_answers += 1;
                    version = etag(&self.at_rest(op, id).await?).to_owned();
                }
                Err(error) if error.status() == Some(412) => {
                    return Err(error.with_hint(
                        "Someone else changed it just now, and that change was kept. Run \
                         `pulumi up --refresh`.",
                    ));
                }
                Err(error) => return Err(error),
            }
        }
    }

    fn write(&self, method: Method, id: &ArmId, body: &Json) -> Request<'_> {
        self.request(method, &id.segments()).json(body).repeatable(false)
    }
}

/// Sends a write. A member's is sent again, for a while, if it runs into another operation.
async fn send_when_free<'a>(
    op: &Operation,
    id: &ArmId,
    request: impl Fn() -> Request<'a>,
) -> Result<Reply> {
    // Adding or removing a member also writes to its cluster, whose operations we cannot see.
    let can_clash = matches!(id.child, Some((Collection::Members, _)));
    let start = Instant::now();
    let obstacle = |error: &Error| {
        (can_clash && vendor::is_clash(error) && start.elapsed() < PATIENCE)
            .then(|| vendor::describe(&error.body()["error"]).unwrap_or_default())
    };
    resend_while_busy(op, "another operation to end", || request().send(op), obstacle).await
}

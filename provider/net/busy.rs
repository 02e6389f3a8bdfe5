//! Sends a write again while the platform is busy with another operation on the same object.

use futures::FutureExt;

use super::{Progress, wait};
use crate::operation::{Error, Operation, Result};

/// Calls `send` until it succeeds, or fails with an error for which `obstacle` gives nothing.
///
/// `obstacle` describes what is in the way, for the resource's row. `goal` completes "waiting for …".
pub async fn resend_while_busy<T, Sent>(
    op: &Operation,
    goal: &str,
    mut send: impl FnMut() -> Sent,
    obstacle: impl Fn(&Error) -> Option<String>,
) -> Result<T>
where
    Sent: Future<Output = Result<T>>,
{
    // The first attempt is no poll, so a rate limit that runs low does not delay it.
    match send().await {
        Err(error) if obstacle(&error).is_some() => {}
        outcome => return outcome,
    }
    let judge = |outcome| match outcome {
        Ok(answer) => Progress::Done(answer),
        Err(error) => obstacle(&error).map_or(Progress::Failed(error), Progress::Waiting),
    };
    wait(op, goal, || send().map(Ok), judge).await
}

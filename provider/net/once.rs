//! Makes a write take effect once, on APIs that have no idempotency keys.

use std::time::Duration;

use super::Retries;
use crate::operation::{ErrorKind, Operation, Result};

const QUICK_RETRIES: u32 = 2;
const PAUSE: Duration = Duration::from_millis(300);
/// How long to look for a lost write's effect. It is long enough to outlast a short outage.
const LOOK: Duration = Duration::from_secs(90);
const LAST_LOOK: Duration = Duration::from_secs(5);
const ADVICE: &str = "If the object exists, import it or delete it before the next `pulumi up`.";

/// Calls `send`. If its answer is lost, asks `find` whether it took effect before sending again.
///
/// `find` must not report an object that was there beforehand, or it would be adopted. It gets
/// the operation to use, because it also runs after Cancel or a time-out.
pub async fn write_once<T, Sent, Found>(
    op: &Operation,
    mut send: impl FnMut() -> Sent,
    mut find: impl FnMut(Operation) -> Found,
) -> Result<T>
where
    Sent: Future<Output = Result<T>>,
    Found: Future<Output = Result<Option<T>>>,
{
    op.may_continue()?;
    let (mut tries, mut retries) = (0, Retries::at_least(QUICK_RETRIES));
    loop {
        tries += 1;
        let error = match send().await {
            Ok(written) => return Ok(written),
            Err(error) => error,
        };
        // Only a refusal of the first try is final. A later try may be refused because the first
        // one worked.
        if tries == 1 && matches!(error.kind(), ErrorKind::Final | ErrorKind::Passing) {
            return Err(error);
        }
        let pause = retries.after(&error, true);
        let look = async {
            tokio::time::sleep(pause.unwrap_or_default().max(PAUSE * tries.min(3))).await;
            find(op.limited_to(LOOK)).await
        };
        let found = match op.interruptible(look).await {
            Ok(found) if op.may_continue().is_ok() => found,
            _ => find(op.grace(LAST_LOOK)).await,
        };
        match found {
            Ok(Some(written)) => return Ok(written),
            Ok(None) if error.kind() == ErrorKind::Uncertain && pause.is_some() => {
                op.may_continue()?
            }
            Ok(None) if error.kind() == ErrorKind::Final => return Err(error),
            Ok(None) => return Err(error.with_hint(format!("It may yet take effect. {ADVICE}"))),
            Err(look) => {
                return Err(error.with_hint(format!(
                    "It may have taken effect, and looking for it failed too ({}). {ADVICE}",
                    look.message()
                )));
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use std::cell::Cell;

    use super::*;
    use crate::operation::Error;

    /// Fails the first send with `kind`; returns the outcome and the number of sends.
    async fn run(kind: ErrorKind, took_effect: bool) -> (Option<&'static str>, u32) {
        let sends = Cell::new(0);
        let send = || async {
            match sends.replace(sends.get() + 1) {
                0 => Err(Error::new("no").with_kind(kind)),
                _ => Ok("sent again"),
            }
        };
        let find = |_| async move { Ok(took_effect.then_some("found")) };
        let op = Operation::unattended(Duration::from_secs(60));
        (write_once(&op, send, find).await.ok(), sends.get())
    }

    #[tokio::test(start_paused = true)]
    async fn a_lost_answer_is_looked_for_before_it_is_sent_again() {
        assert_eq!(run(ErrorKind::Uncertain, true).await, (Some("found"), 1));
        assert_eq!(run(ErrorKind::Uncertain, false).await, (Some("sent again"), 2));
    }

    #[tokio::test(start_paused = true)]
    async fn a_write_sits_out_an_outage_of_most_of_a_minute() {
        let start = tokio::time::Instant::now();
        let outage = Error::new("no").with_kind(ErrorKind::Uncertain).with_answer(503, ().into());
        let send = || async {
            if start.elapsed().as_secs() < 50 { Err(outage.clone()) } else { Ok("written") }
        };
        let op = Operation::unattended(Duration::from_secs(600));
        assert_eq!(write_once(&op, send, |_| async { Ok(None) }).await.ok(), Some("written"));
    }

    #[tokio::test(start_paused = true)]
    async fn a_plain_refusal_adopts_nothing() {
        assert_eq!(run(ErrorKind::Final, true).await, (None, 1));
    }
}

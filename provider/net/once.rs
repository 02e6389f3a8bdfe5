//! Makes a write take effect once, on APIs that have no idempotency keys.

use std::time::Duration;

use crate::operation::{ErrorKind, Operation, Result};

const TRIES: u32 = 3;
const PAUSE: Duration = Duration::from_millis(300);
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
    let mut tries = 0;
    loop {
        tries += 1;
        let error = match send().await {
            Ok(written) => return Ok(written),
            Err(error) => error,
        };
        // A refusal of a second try may be the first try's doing.
        if tries == 1 && matches!(error.kind(), ErrorKind::Final | ErrorKind::Passing) {
            return Err(error);
        }
        let interrupted = op.sleep(PAUSE * tries).await.is_err();
        let patience = if interrupted { LAST_LOOK } else { LAST_LOOK * 4 };
        match find(op.grace(patience)).await {
            Ok(Some(written)) => return Ok(written),
            Ok(None) if error.kind() == ErrorKind::Uncertain && tries < TRIES => {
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
    async fn a_plain_refusal_adopts_nothing() {
        assert_eq!(run(ErrorKind::Final, true).await, (None, 1));
    }
}

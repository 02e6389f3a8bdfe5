//! The one waiter.

use std::time::Duration;

use tokio::time::Instant;

use crate::operation::{Error, ErrorKind, Operation, Result};

const FIRST_GAP: Duration = Duration::from_millis(100);
const EARLY_GAP: Duration = Duration::from_millis(900);
const LONGEST_GAP: Duration = Duration::from_millis(9900);
/// How long an object may look untouched after its deletion was accepted.
const DELETION_LAG: Duration = Duration::from_secs(15);

tokio::task_local! {
    static POLLING: ();
}

/// Whether the current request is a wait's poll, which the throttle may delay.
pub(super) fn is_polling() -> bool {
    POLLING.try_with(|()| ()).is_ok()
}

/// A verdict on one observation.
#[derive(Debug)]
pub enum Progress<T> {
    Done(T),
    /// Not yet. The text is shown on the resource's row, and in the error if time runs out.
    Waiting(String),
    Failed(Error),
}

impl<T> Progress<T> {
    /// For an object that shows no sign of the deletion that was `accepted` at that time.
    pub fn not_being_deleted(accepted: Instant, state: &str) -> Self {
        if accepted.elapsed() < DELETION_LAG {
            return Self::Waiting(format!("still {state}"));
        }
        let error = Error::new(format!("the deletion was accepted, but it is still {state}"));
        Self::Failed(error.with_hint("Check any proxy on the way, and run the same command again."))
    }
}

/// Polls `observe` until `judge`, a pure function of what was seen, says that it is over.
///
/// `goal` completes "waiting for …". Errors that may pass do not end the wait.
pub async fn wait<Seen, T, Observed>(
    op: &Operation,
    goal: &str,
    mut observe: impl FnMut() -> Observed,
    mut judge: impl FnMut(Seen) -> Progress<T>,
) -> Result<T>
where
    Observed: Future<Output = Result<Seen>>,
{
    let mut polls = Polls { op, goal, start: Instant::now(), last_seen: None, last_error: None };
    loop {
        let unfinished = match POLLING.scope((), Box::pin(observe())).await.map(&mut judge) {
            Ok(Progress::Done(done)) => return Ok(done),
            Ok(Progress::Failed(error)) => return Err(error),
            Ok(Progress::Waiting(seen)) => Ok(seen),
            Err(error) => Err(error),
        };
        polls.pause_after(unfinished).await?;
    }
}

/// The part of a wait that does not depend on what is watched, so that it is compiled once.
struct Polls<'a> {
    op: &'a Operation,
    goal: &'a str,
    start: Instant,
    last_seen: Option<String>,
    last_error: Option<Error>,
}

impl Polls<'_> {
    /// Shows what a poll found and sleeps until the next one, or fails if the wait must end.
    async fn pause_after(&mut self, poll: Result<String>) -> Result<()> {
        let (op, goal) = (self.op, self.goal);
        match poll {
            Ok(seen) => {
                op.status(format!("waiting for {goal}: {seen}"));
                (self.last_seen, self.last_error) = (Some(seen), None);
            }
            Err(error) if error.may_pass() => {
                op.status(format!("waiting for {goal}: retrying after {}", error.message()));
                self.last_error = Some(error);
            }
            Err(error) if matches!(error.kind(), ErrorKind::Final) => {
                return Err(error.during(format!("waiting for {goal}")));
            }
            Err(interruption) => return Err(self.explain(interruption)),
        }
        op.sleep(gap(self.start.elapsed())).await.map_err(|error| self.explain(error))
    }

    fn explain(&self, interruption: Error) -> Error {
        let seen = self.last_seen.iter().map(|seen| format!("last seen: {seen}"));
        let failed = self.last_error.iter().map(|error| format!("last error: {}", error.message()));
        let facts: Vec<_> = seen.chain(failed).collect();
        let facts = if facts.is_empty() { "nothing seen yet".to_owned() } else { facts.join("; ") };
        interruption.during(format!("waiting for {} ({facts})", self.goal))
    }
}

/// The pause between polls. It lets an ending be noticed within a second or a tenth of the wait so
/// far, and always within 10 s.
fn gap(waited: Duration) -> Duration {
    (waited / 2).clamp(FIRST_GAP, EARLY_GAP).max(waited / 11).min(LONGEST_GAP)
}

#[cfg(test)]
mod tests {
    use super::*;

    const HOUR: Duration = Duration::from_secs(3600);

    #[tokio::test(start_paused = true)]
    async fn an_ending_is_noticed_promptly() {
        for seconds in [0.05, 1.0, 7.0, 30.0, 99.0, 1800.0] {
            let (start, takes) = (Instant::now(), Duration::from_secs_f64(seconds));
            let judge = |over| if over { Progress::Done(()) } else { Progress::Waiting("".into()) };
            let observe = || async { Ok(start.elapsed() >= takes) };
            wait(&Operation::unattended(HOUR), "it", observe, judge).await.unwrap();
            let late = (start.elapsed() - takes).as_secs_f64();
            assert!(late <= (seconds / 10.0).clamp(1.0, 10.0), "{late} s late after {seconds} s");
        }
    }

    #[tokio::test(start_paused = true)]
    async fn passing_errors_are_survived_and_a_timeout_says_what_was_seen() {
        let mut polls = 0;
        let observe = || {
            polls += 1;
            let outage = Error::new("bad gateway").with_kind(ErrorKind::Uncertain);
            std::future::ready(if polls == 2 { Ok("BUILDING") } else { Err(outage) })
        };
        let judge = |state: &str| Progress::<()>::Waiting(state.to_owned());
        let error =
            wait(&Operation::unattended(HOUR), "the job", observe, judge).await.unwrap_err();
        assert_eq!(
            error.message(),
            "waiting for the job (last seen: BUILDING; last error: bad gateway): timed out after 1h"
        );
    }
}

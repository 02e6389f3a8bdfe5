//! When to send a request again. The cloud APIs, the sign-ins and Kubernetes all go by this.

use std::time::Duration;

use backon::{BackoffBuilder, ExponentialBackoff, ExponentialBuilder};
use http::HeaderMap;
use tokio::time::Instant;

use crate::machine::variable;
use crate::operation::{Error, ErrorKind, Operation, Result};

/// Anything that may pass is tried again this often, which takes about three seconds.
const QUICK_RETRIES: u32 = 4;
/// A request that gets a 408 or 5xx is retried for this long, as Azure's own SDK does.
const PATIENCE: Duration = Duration::from_secs(60);
const PATIENCE_VARIABLE: &str = "FLOTILLA_RETRY_SECONDS";
const LONGEST_RETRY_AFTER: Duration = Duration::from_secs(60);

/// The tries that one request has left.
pub struct Retries {
    pauses: ExponentialBackoff,
    quick_retries: u32,
    first_failure: Option<Instant>,
}

impl Default for Retries {
    fn default() -> Self {
        Self::at_least(QUICK_RETRIES)
    }
}

impl Retries {
    pub(super) fn at_least(quick_retries: u32) -> Self {
        let pauses = ExponentialBuilder::new()
            .with_min_delay(Duration::from_millis(150))
            .with_max_delay(Duration::from_secs(5))
            .without_max_times()
            .with_jitter();
        Self { pauses: pauses.build(), quick_retries, first_failure: None }
    }

    /// Sleeps until the next try, or fails with `error` if there is to be none. Only a
    /// `repeatable` request is sent again when it may have taken effect. `asked` is the answer's
    /// [`retry_after`].
    pub async fn pause(
        &mut self,
        op: &Operation,
        error: Error,
        repeatable: bool,
        asked: Option<Duration>,
    ) -> Result<()> {
        let asked = asked.map(|asked| asked.min(LONGEST_RETRY_AFTER));
        let Some(pause) = self.after(&error, repeatable) else {
            // The caller will look for the write's effect, and may then send it again.
            if let Some(asked) = asked.filter(|_| !repeatable && error.may_pass()) {
                op.sleep(asked).await.ok();
            }
            return Err(error);
        };
        let step = format!("retrying after {}", error.message());
        op.status(&step);
        op.sleep(pause.max(asked.unwrap_or_default())).await.map_err(|reason| reason.during(step))
    }

    /// How long to pause before the next try; `None` if there is to be none.
    pub fn after(&mut self, error: &Error, repeatable: bool) -> Option<Duration> {
        let is_safe = match error.kind() {
            ErrorKind::Passing => true,
            ErrorKind::Uncertain => repeatable,
            _ => false,
        };
        let failing_for = self.first_failure.get_or_insert_with(Instant::now).elapsed();
        // No answer at all is more often a wrong address than an outage, so it is reported soon.
        let is_outage = matches!(error.status(), Some(408 | 429 | 500..));
        let may_go_on = self.quick_retries > 0 || (is_outage && failing_for < patience());
        self.quick_retries = self.quick_retries.saturating_sub(1);
        self.pauses.next().filter(|_| is_safe && may_go_on)
    }
}

fn patience() -> Duration {
    let seconds = variable(PATIENCE_VARIABLE).and_then(|text| text.trim().parse().ok());
    seconds.map_or(PATIENCE, Duration::from_secs)
}

/// What a refusal's HTTP status says about trying again.
pub fn kind_of_status(status: u16) -> ErrorKind {
    match status {
        429 => ErrorKind::Passing,
        408 | 500 | 502.. => ErrorKind::Uncertain,
        _ => ErrorKind::Final,
    }
}

/// The pause that an answer asks for, in seconds or as a date.
pub fn retry_after(headers: &HeaderMap) -> Option<Duration> {
    let text = headers.get(http::header::RETRY_AFTER)?.to_str().ok()?.trim();
    text.parse().map(Duration::from_secs).ok().or_else(|| {
        let date = jiff::fmt::rfc2822::DateTimeParser::new().parse_timestamp(text).ok()?;
        date.duration_since(jiff::Timestamp::now()).try_into().ok()
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn refusal(status: u16) -> Error {
        Error::new("no").with_kind(kind_of_status(status)).with_answer(status, ().into())
    }

    /// How many retries an error that never ends gets, and how many seconds they take.
    async fn retried(error: Error, repeatable: bool, asked: Option<u64>) -> (u32, u64) {
        let op = Operation::unattended(Duration::from_secs(3600));
        let (start, mut retries, mut count) = (Instant::now(), Retries::default(), 0);
        let asked = asked.map(Duration::from_secs);
        while retries.pause(&op, error.clone(), repeatable, asked).await.is_ok() {
            count += 1;
        }
        (count, start.elapsed().as_secs())
    }

    #[tokio::test(start_paused = true)]
    async fn a_server_in_trouble_gets_a_minute_and_a_silent_one_seconds() {
        let (_, seconds) = retried(refusal(502), true, None).await;
        assert!((60..=70).contains(&seconds), "{seconds} s");
        let unreachable = Error::new("refused").with_kind(ErrorKind::Passing);
        assert!(matches!(retried(unreachable, true, None).await, (4, ..=5)));
        assert_eq!(retried(refusal(400), true, Some(9)).await, (0, 0));
    }

    #[tokio::test(start_paused = true)]
    async fn retry_after_is_honoured_even_for_a_write_that_the_caller_repeats() {
        assert_eq!(retried(refusal(503), true, Some(12)).await, (5, 60));
        assert_eq!(retried(refusal(503), false, Some(12)).await, (0, 12));
    }

    #[test]
    fn retry_after_can_be_a_date() {
        let soon = jiff::Timestamp::now() + Duration::from_secs(600);
        let date = soon.strftime("%a, %d %b %Y %H:%M:%S GMT").to_string();
        let headers = HeaderMap::from_iter([(http::header::RETRY_AFTER, date.parse().unwrap())]);
        assert!((500..=600).contains(&retry_after(&headers).unwrap().as_secs()));
    }
}

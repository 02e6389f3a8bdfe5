//! Tells a wait that is getting nowhere from one that is only slow.

use std::time::Duration;

use tokio::time::Instant;

/// How long a request that Qovery has accepted may take to show while nothing else is going on.
pub const TIME_TO_BEGIN: Duration = Duration::from_secs(120);

/// A timer that expires when a condition has held, without a break, for longer than a limit.
pub struct Patience {
    limit: Duration,
    since: Option<Instant>,
}

impl Patience {
    pub fn new(limit: Duration) -> Self {
        Self { limit, since: None }
    }

    pub fn runs_out(&mut self, holds: bool) -> bool {
        self.since = holds.then(|| self.since.unwrap_or_else(Instant::now));
        self.since.is_some_and(|since| since.elapsed() > self.limit)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[tokio::test(start_paused = true)]
    async fn a_break_in_the_condition_starts_the_count_anew() {
        let mut patience = Patience::new(Duration::from_secs(3));
        let mut verdicts = Vec::new();
        for holds in [true, true, false, true, true, true] {
            verdicts.push(patience.runs_out(holds));
            tokio::time::sleep(Duration::from_secs(2)).await;
        }
        assert_eq!(verdicts, [false, false, false, false, false, true]);
    }
}

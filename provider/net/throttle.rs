//! Shares one rate limit between all the calls to an API.

use std::sync::Mutex;
use std::time::Duration;

use http::HeaderMap;
use tokio::time::Instant;

use super::retry_after;
use super::wait::is_polling;
use crate::operation::{Operation, Result, lock};

/// The first pause after a 429 that names none. It doubles while the 429s go on.
const FIRST_PAUSE: Duration = Duration::from_millis(500);
const LONGEST_GUESS: Duration = Duration::from_secs(30);
const LONGEST_PAUSE: Duration = Duration::from_secs(3600);

/// What an answer said about the rate limit.
#[derive(Clone, Copy, Debug)]
pub struct Budget {
    pub limit: u32,
    pub remaining: u32,
    pub resets_in: Duration,
}

#[derive(Default)]
pub(super) struct Throttle(Mutex<State>);

#[derive(Default)]
struct State {
    paused_until: Option<Instant>,
    guessed_pause: Duration,
    rationing: Option<Rationing>,
}

/// While the budget is low, polls take turns, which leaves room for the calls that do work.
#[derive(Clone, Copy)]
struct Rationing {
    gap: Duration,
    next_turn: Instant,
    until: Instant,
}

impl Throttle {
    /// Waits until a request may go out.
    pub(super) async fn admit(&self, op: &Operation, vendor: &str) -> Result<()> {
        let (paused, rationed) = self.delays(is_polling());
        if !paused.is_zero() {
            let seconds = paused.as_secs_f64().ceil();
            op.status(format!("{vendor}'s rate limit is used up: waiting {seconds} s"));
        } else if !rationed.is_zero() {
            op.status(format!("{vendor}'s rate limit is running low: checking less often"));
        } else {
            return Ok(());
        }
        op.sleep_throttled(paused.max(rationed)).await
    }

    fn delays(&self, polling: bool) -> (Duration, Duration) {
        let now = Instant::now();
        let mut state = lock(&self.0);
        let paused = state.paused_until.map_or(Duration::ZERO, |until| until - now);
        let Some(rationing) = state.rationing.as_mut().filter(|_| polling) else {
            return (paused, Duration::ZERO);
        };
        let turn = rationing.next_turn.min(rationing.until).max(now);
        rationing.next_turn = turn + rationing.gap;
        (paused, turn - now)
    }

    pub(super) fn observe(&self, status: u16, headers: &HeaderMap, budget: Option<Budget>) {
        let now = Instant::now();
        let mut state = lock(&self.0);
        let resets_in = budget.map(|budget| budget.resets_in.min(LONGEST_PAUSE));
        if status == 429 {
            state.guessed_pause = (state.guessed_pause * 2).clamp(FIRST_PAUSE, LONGEST_GUESS);
            let asked = retry_after(headers).or(resets_in).filter(|pause| !pause.is_zero());
            let pause = asked.unwrap_or(state.guessed_pause).min(LONGEST_PAUSE);
            state.paused_until = state.paused_until.max(Some(now + pause));
        } else {
            state.guessed_pause = Duration::ZERO;
        }
        if let (Some(budget), Some(resets_in)) = (budget, resets_in) {
            let next_turn = state.rationing.map_or(now, |rationing| rationing.next_turn);
            // Polls may use half of the requests that are left.
            state.rationing = (budget.remaining < budget.limit / 5).then(|| Rationing {
                gap: resets_in / (budget.remaining / 2).max(1),
                next_turn,
                until: now + resets_in,
            });
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn budget(remaining: u32) -> Option<Budget> {
        Some(Budget { limit: 1000, remaining, resets_in: Duration::from_secs(600) })
    }

    #[tokio::test(start_paused = true)]
    async fn a_low_budget_spaces_out_polls_and_nothing_else() {
        let throttle = Throttle::default();
        throttle.observe(200, &HeaderMap::new(), budget(40));
        let turns = [true, true, false, true].map(|polling| throttle.delays(polling).1.as_secs());
        assert_eq!(turns, [0, 30, 0, 60]);

        throttle.observe(200, &HeaderMap::new(), budget(999));
        assert_eq!(throttle.delays(true).1, Duration::ZERO);
    }

    #[tokio::test(start_paused = true)]
    async fn time_spent_throttled_counts_only_against_a_chosen_timeout() {
        let throttle = Throttle::default();
        let by_default = Operation::unattended(Duration::from_secs(60));
        throttle.observe(429, &HeaderMap::new(), budget(0));
        let start = Instant::now();
        throttle.admit(&by_default, "The API").await.unwrap();
        assert_eq!(start.elapsed().as_secs(), 600);

        throttle.observe(429, &HeaderMap::new(), budget(0));
        let chosen = by_default.limited_to(Duration::from_secs(60));
        assert!(throttle.admit(&chosen, "The API").await.is_err());
    }
}

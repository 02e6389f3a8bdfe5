//! Keeps the polls of all operations within AKS's allowance: 200 at once, and then 2 a second.

use std::sync::Mutex;
use std::time::Duration;

use tokio::time::Instant;

use crate::operation::lock;

const REFILL: Duration = Duration::from_millis(500);
/// We use at most this much of the poll allowance, and leave the rest to the subscription's other
/// users.
const MOST_OWED: u32 = 180;
/// Once this much of the allowance is used, slow operations poll as seldom as the `az` CLI does.
const COMFORTABLE: u32 = 40;
const QUICK_POLLS: u32 = 3;
const SLOW_GAP: Duration = Duration::from_secs(5);

/// When the allowance will be whole again.
#[derive(Default)]
pub struct Pace(Mutex<Option<Instant>>);

impl Pace {
    /// Books a poll of an operation that has had `earlier` ones, and says how long to wait first.
    pub fn book(&self, earlier: u32) -> Duration {
        let (now, mut whole_at) = (Instant::now(), lock(&self.0));
        let owed = whole_at.map_or(Duration::ZERO, |at| at - now);
        *whole_at = Some(now + owed + REFILL);
        let courtesy = match earlier < QUICK_POLLS {
            true => Duration::ZERO,
            false => owed.saturating_sub(REFILL * COMFORTABLE).min(SLOW_GAP),
        };
        courtesy.max(owed.saturating_sub(REFILL * MOST_OWED))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// How many polls go out in that time, if each operation would like ten a second.
    async fn polls(operations: usize, seconds: u64) -> u32 {
        let (pace, end) = (Pace::default(), Instant::now() + Duration::from_secs(seconds));
        let follow = || async {
            let mut sent = 0;
            loop {
                tokio::time::sleep(pace.book(sent) + Duration::from_millis(100)).await;
                if Instant::now() > end {
                    return sent;
                }
                sent += 1;
            }
        };
        futures::future::join_all((0..operations).map(|_| follow())).await.into_iter().sum()
    }

    #[tokio::test(start_paused = true)]
    async fn any_number_of_operations_stays_within_the_allowance() {
        assert!(polls(16, 10).await <= 80);
        for operations in [1, 16, 500] {
            let sent = polls(operations, 600).await;
            assert!((1000..=200 + 2 * 600).contains(&sent), "{operations}: {sent}");
        }
    }
}

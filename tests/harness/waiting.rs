//! Waiting for something to happen, never for a length of time.

use std::time::{Duration, Instant};

/// Long enough for a heavily loaded machine. Nothing that works comes near it.
pub(crate) const PATIENCE: Duration = Duration::from_secs(180);

/// Polls until `probe` gives something. `what` completes "waiting for …".
#[track_caller]
pub fn eventually<T>(what: &str, probe: impl FnMut() -> Option<T>) -> T {
    within(PATIENCE, what, probe)
}

#[track_caller]
pub(crate) fn within<T>(limit: Duration, what: &str, mut probe: impl FnMut() -> Option<T>) -> T {
    let start = Instant::now();
    loop {
        if let Some(found) = probe() {
            return found;
        }
        assert!(start.elapsed() < limit, "gave up waiting for {what}");
        std::thread::sleep((start.elapsed() / 8).clamp(Duration::from_millis(3), PATIENCE / 1000));
    }
}

/// Runs `work`, and calls `then` once `has_begun`. Gives whether the work was still going then.
pub fn midway<T: Send>(
    work: impl FnOnce() -> T + Send,
    has_begun: impl Fn() -> bool,
    then: impl FnOnce(),
) -> (T, bool) {
    std::thread::scope(|scope| {
        let working = scope.spawn(work);
        eventually("the operation", || (working.is_finished() || has_begun()).then_some(()));
        let was_going = !working.is_finished();
        then();
        (working.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)), was_going)
    })
}

//! Simulated time, which tests speed up, slow down or hold.

use std::sync::Arc;
use std::time::{Duration, Instant};

use tokio::sync::watch;

/// Simulated seconds a long operation takes.
pub const LONG_OPERATION: f64 = 1.0;
const FASTEST: f64 = 1e6;

/// Counts simulated seconds. It paces operations; timestamps and expiries use the real time.
#[derive(Clone)]
pub struct Clock(Arc<watch::Sender<Pace>>);

#[derive(Clone, Copy)]
struct Pace {
    since: Instant,
    seconds_then: f64,
    speed: f64,
}

impl Pace {
    fn now(&self) -> f64 {
        self.seconds_then + self.since.elapsed().as_secs_f64() * self.speed
    }
}

impl Clock {
    pub fn new(speed: f64) -> Self {
        let pace = Pace { since: Instant::now(), seconds_then: 0.0, speed };
        Self(Arc::new(watch::Sender::new(pace)))
    }

    /// Simulated seconds since the sandbox started.
    pub fn now(&self) -> f64 {
        self.0.borrow().now()
    }

    pub fn speed(&self) -> f64 {
        self.0.borrow().speed
    }

    /// Jumps `advance` seconds ahead, and runs at `speed` from there.
    pub fn adjust(&self, speed: f64, advance: f64) {
        self.0.send_modify(|pace| {
            *pace = Pace { since: Instant::now(), seconds_then: pace.now() + advance, speed };
        });
    }

    pub fn timer(&self, seconds: f64) -> Timer {
        Timer { clock: self.clone(), start: self.now(), seconds }
    }

    pub async fn sleep(&self, seconds: f64) {
        let end = self.now() + seconds;
        let mut pace = self.0.subscribe();
        while self.now() < end {
            let left = ((end - self.now()) / self.speed()).max(0.0);
            let left = Duration::try_from_secs_f64(left).unwrap_or(Duration::MAX);
            let _elapsed_or_adjusted = tokio::time::timeout(left, pace.changed()).await;
        }
    }
}

/// A span of simulated time that has begun.
#[derive(Clone)]
pub struct Timer {
    clock: Clock,
    start: f64,
    seconds: f64,
}

impl Timer {
    pub fn elapsed(&self) -> f64 {
        self.clock.now() - self.start
    }

    pub fn is_done(&self) -> bool {
        self.elapsed() >= self.seconds
    }
}

pub fn parse_speed(text: &str) -> Result<f64, String> {
    checked_speed(text.parse().unwrap_or(f64::NAN))
}

pub fn checked_speed(speed: f64) -> Result<f64, String> {
    let allowed = (0.0..=FASTEST).contains(&speed);
    allowed.then_some(speed).ok_or_else(|| format!("a speed is a number from 0 to {FASTEST}"))
}

//! Resource Manager's rate limit.

use std::time::Instant;

use super::reply::Refusal;
use crate::message::Response;

/// A token bucket. It fills faster when the clock is fast, but never slower than Azure's.
pub struct Bucket {
    name: &'static str,
    size: f64,
    per_second: f64,
    left: f64,
    filled_at: Instant,
}

impl Bucket {
    pub fn new(name: &'static str, size: f64, per_second: f64) -> Self {
        Self { name, size, per_second, left: size, filled_at: Instant::now() }
    }

    pub fn admit(&mut self, speed: f64, answer: impl FnOnce() -> Response) -> Response {
        let elapsed =
            std::mem::replace(&mut self.filled_at, Instant::now()).elapsed().as_secs_f64();
        self.left = self.size.min(self.left + elapsed * self.per_second * speed.max(1.0));
        if self.left < 1.0 {
            let refusal = Refusal::new(429, "TooManyRequests", "The request limit is used up.");
            return Response::from(refusal).with_header("retry-after", 1);
        }
        self.left -= 1.0;
        let header = format!("x-ms-ratelimit-remaining-subscription-{}", self.name);
        answer().with_header(&header, self.left.floor())
    }
}

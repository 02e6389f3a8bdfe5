//! One HTTP client and one waiter for every platform.
//!
//! A platform describes its API as a [`Vendor`] and gets retries, throttling, redaction and safe
//! URLs from [`Api`].

mod answer;
mod api;
mod busy;
mod endpoint;
mod http;
mod once;
mod parallel;
pub mod read_only;
mod request;
mod retry;
mod signature;
mod throttle;
mod tokens;
mod wait;

pub use answer::{LARGEST_ANSWER, read_answer};
pub use api::{Api, Reply, Vendor, secret_header};
pub use busy::resend_while_busy;
pub use endpoint::{Endpoint, encode_segment};
pub use http::{Http, USER_AGENT};
pub use once::write_once;
pub use parallel::{READS_AT_ONCE, in_parallel};
pub use request::Request;
pub use retry::{Retries, kind_of_status, retry_after};
pub use signature::Signer;
pub use throttle::Budget;
pub use tokens::{Token, TokenCache, TokenService, sign_in_failure, sign_in_helper};
pub use wait::{Progress, wait};

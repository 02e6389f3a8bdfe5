//! One HTTP client and one waiter for every platform.
//!
//! A platform describes its API as a [`Vendor`] and gets retries, throttling, redaction and safe
//! URLs from [`Api`].

mod api;
mod endpoint;
mod http;
mod once;
mod request;
mod throttle;
mod wait;

pub use api::{Api, Reply, Vendor, secret_header};
pub use endpoint::{Endpoint, encode_segment};
pub use http::Http;
pub use once::write_once;
pub use request::Request;
pub use throttle::Budget;
pub use wait::{Progress, wait};

//! A vendor's HTTP API: what is particular to it, and the answers it gives.

use std::sync::Arc;

use async_trait::async_trait;
use http::{HeaderMap, HeaderValue, Method};
use serde_json::Value as Json;

use super::throttle::{Budget, Throttle};
use super::{Endpoint, Http, Request};
use crate::operation::{Error, Operation, Result, redact};

/// What differs between APIs.
#[async_trait]
pub trait Vendor: Send + Sync + 'static {
    /// How errors name the API.
    fn name(&self) -> &'static str;

    /// The headers that sign a request. `renew` is set when the last ones were refused with 401.
    async fn authorize(&self, op: &Operation, renew: bool) -> Result<HeaderMap>;

    /// Whether a request that was refused with 401 is worth sending once more.
    fn can_renew(&self) -> bool {
        true
    }

    /// Sees the headers of every answer, in which some APIs hand out new credentials.
    fn observe(&self, _headers: &HeaderMap) {}

    /// The vendor's own words in an error's body.
    fn message(&self, body: &Json) -> Option<String>;

    /// Whether a refusal is the vendor's own word that the object does not exist.
    fn is_absence(&self, _status: u16, _body: &Json) -> bool {
        false
    }

    /// What the user can do about a refusal.
    fn hint(&self, _status: u16, _body: &Json) -> Option<String> {
        None
    }

    /// Whether a refusal had no effect and will pass by itself. A 429 always counts as such.
    fn is_busy(&self, _status: u16, _body: &Json) -> bool {
        false
    }

    /// What is left of the rate limit, if the answer says.
    fn budget(&self, _headers: &HeaderMap) -> Option<Budget> {
        None
    }
}

/// A client for one endpoint. Clones share the rate limit.
#[derive(Clone)]
pub struct Api {
    pub(super) http: Http,
    pub(super) endpoint: Endpoint,
    pub(super) vendor: Arc<dyn Vendor>,
    pub(super) throttle: Arc<Throttle>,
}

impl Api {
    pub fn new(http: &Http, endpoint: Endpoint, vendor: Arc<dyn Vendor>) -> Result<Self> {
        // A bad CA bundle is a fault of the configuration, and not of the first request.
        http.client()?;
        Ok(Self { http: http.clone(), endpoint, vendor, throttle: Arc::default() })
    }

    /// The same client for another of the vendor's hosts, such as a regional one.
    pub fn at(&self, endpoint: Endpoint) -> Self {
        Self { endpoint, ..self.clone() }
    }

    pub fn endpoint(&self) -> &Endpoint {
        &self.endpoint
    }

    /// A request to `path` below the endpoint. Each item is one segment, whatever it holds.
    pub fn request(&self, method: Method, path: &[&str]) -> Request<'_> {
        Request::new(self, method, self.endpoint.join(path))
    }

    pub fn get(&self, path: &[&str]) -> Request<'_> {
        self.request(Method::GET, path)
    }

    pub fn post(&self, path: &[&str]) -> Request<'_> {
        self.request(Method::POST, path)
    }

    pub fn put(&self, path: &[&str]) -> Request<'_> {
        self.request(Method::PUT, path)
    }

    pub fn patch(&self, path: &[&str]) -> Request<'_> {
        self.request(Method::PATCH, path)
    }

    pub fn delete(&self, path: &[&str]) -> Request<'_> {
        self.request(Method::DELETE, path)
    }

    /// A GET of a URL that the vendor handed out. Fails if it leaves the endpoint's origin.
    pub fn follow(&self, link: &str) -> Request<'_> {
        Request::new(self, Method::GET, self.endpoint.follow(link))
    }
}

/// A 2xx answer.
pub struct Reply {
    pub status: u16,
    pub headers: HeaderMap,
    pub text: String,
    /// Null when the body is empty, or was asked for as text.
    pub json: Json,
}

impl Reply {
    pub fn header(&self, name: &str) -> Option<&str> {
        self.headers.get(name)?.to_str().ok()
    }
}

/// A header value of `prefix` and `secret`, which from now on is masked in errors and logs.
pub fn secret_header(prefix: &str, secret: &str) -> Result<HeaderValue> {
    redact::mask(secret);
    let mut value = HeaderValue::try_from(format!("{prefix}{}", secret.trim()))
        .map_err(|_| Error::new("a credential holds a line break or a control character"))?;
    value.set_sensitive(true);
    Ok(value)
}

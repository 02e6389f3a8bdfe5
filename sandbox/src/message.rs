//! Requests and responses as plain data.

use std::collections::BTreeMap;

use http::{HeaderMap, HeaderName, HeaderValue, Method, Uri};
use percent_encoding::percent_decode_str;
use reqwest::Body;
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::{Value as Json, json};

/// A whole request. Route it with `match (request.method(), &request.segments()[..])`.
#[derive(Clone)]
pub struct Request {
    pub method: Method,
    /// The listener that was called, such as `http://127.0.0.1:4000`.
    pub origin: String,
    /// The path and query, as sent.
    pub uri: Uri,
    pub headers: HeaderMap,
    pub body: Vec<u8>,
    /// The certificate from [`crate::authority::Authority`] that the client showed, as DER.
    pub client_certificate: Option<Vec<u8>>,
    segments: Vec<String>,
}

impl Request {
    pub fn new(origin: &str, method: Method, uri: Uri, headers: HeaderMap, body: Vec<u8>) -> Self {
        let decode = |segment| percent_decode_str(segment).decode_utf8_lossy().into_owned();
        let segments = uri.path().split('/').skip(1).map(decode).collect();
        let origin = origin.to_owned();
        Self { method, origin, uri, headers, body, client_certificate: None, segments }
    }

    pub fn method(&self) -> &str {
        self.method.as_str()
    }

    /// The path, still percent-encoded.
    pub fn path(&self) -> &str {
        self.uri.path()
    }

    /// The decoded segments of the path. A final slash gives an empty last one.
    pub fn segments(&self) -> Vec<&str> {
        self.segments.iter().map(String::as_str).collect()
    }

    pub fn query(&self, name: &str) -> Option<String> {
        self.query_pairs().remove(name)
    }

    pub fn query_is(&self, name: &str, value: &str) -> bool {
        self.query(name).is_some_and(|given| given == value)
    }

    pub fn query_pairs(&self) -> BTreeMap<String, String> {
        pairs(self.uri.query().unwrap_or_default().as_bytes())
    }

    pub fn header(&self, name: &str) -> Option<&str> {
        self.headers.get(name)?.to_str().ok()
    }

    pub fn bearer_token(&self) -> Option<&str> {
        self.header("authorization")?.strip_prefix("Bearer ")
    }

    /// The body as JSON, or null if it is not that.
    pub fn json(&self) -> Json {
        self.parse().unwrap_or_default()
    }

    pub fn parse<T: DeserializeOwned>(&self) -> serde_json::Result<T> {
        serde_json::from_slice(&self.body)
    }

    /// Sets the fields of `settings` that the body names, and gives all of them.
    pub fn amend<T: Serialize + DeserializeOwned>(
        &self,
        settings: &mut T,
    ) -> serde_json::Result<Json> {
        let mut all = json!(settings);
        for (name, value) in self.parse::<serde_json::Map<_, _>>()? {
            all[name] = value;
        }
        *settings = T::deserialize(&all)?;
        Ok(all)
    }

    /// The body as an HTML form.
    pub fn form(&self) -> BTreeMap<String, String> {
        pairs(&self.body)
    }

    /// This request as if sent to `origin`, without the first `count` segments of its path.
    pub fn rebased(&self, origin: &str, count: usize) -> Self {
        let target = self.uri.path_and_query().map_or("", |target| target.as_str());
        let prefix: usize = self.path().split('/').skip(1).take(count).map(|s| s.len() + 1).sum();
        let rest = &target[prefix..];
        let uri = format!("/{}", rest.strip_prefix('/').unwrap_or(rest)).parse();
        let (headers, body) = (self.headers.clone(), self.body.clone());
        Self::new(origin, self.method.clone(), uri.unwrap_or_default(), headers, body)
    }
}

fn pairs(encoded: &[u8]) -> BTreeMap<String, String> {
    url::form_urlencoded::parse(encoded).into_owned().collect()
}

pub struct Response {
    pub status: u16,
    pub headers: HeaderMap,
    pub body: Vec<u8>,
    /// Sent in place of `body`, and not logged: a Kubernetes watch.
    stream: Option<Body>,
}

impl Response {
    pub fn empty(status: u16) -> Self {
        Self { status, headers: HeaderMap::new(), body: Vec::new(), stream: None }
    }

    pub fn json(status: u16, body: Json) -> Self {
        Self::text(status, "application/json", body.to_string())
    }

    pub fn text(status: u16, content_type: &str, body: impl Into<Vec<u8>>) -> Self {
        Self { body: body.into(), ..Self::empty(status) }.with_header("content-type", content_type)
    }

    /// An error that is in no vendor's envelope.
    pub fn message(status: u16, text: impl ToString) -> Self {
        Self::json(status, json!({ "message": text.to_string() }))
    }

    pub fn no_route(request: &Request) -> Self {
        let message = format!("the sandbox has no route {} {}", request.method, request.path());
        Self::message(404, message)
    }

    /// Another server's answer, read whole.
    pub async fn buffered(upstream: reqwest::Response) -> reqwest::Result<Self> {
        let head = Self::head_of(&upstream);
        Ok(Self { body: upstream.bytes().await?.into(), ..head })
    }

    /// Another server's answer, passed on as it comes.
    pub fn streamed(upstream: reqwest::Response) -> Self {
        let head = Self::head_of(&upstream);
        Self { stream: Some(upstream.into()), ..head }
    }

    fn head_of(upstream: &reqwest::Response) -> Self {
        let mut headers = upstream.headers().clone();
        for framing in ["connection", "content-length", "transfer-encoding"] {
            headers.remove(framing);
        }
        Self { headers, ..Self::empty(upstream.status().as_u16()) }
    }

    pub fn with_header(mut self, name: &str, value: impl ToString) -> Self {
        set_header(&mut self.headers, name, &value.to_string());
        self
    }

    pub fn into_http(self) -> http::Response<Body> {
        let mut response = http::Response::new(self.stream.unwrap_or_else(|| self.body.into()));
        *response.status_mut() =
            self.status.try_into().unwrap_or(http::StatusCode::INTERNAL_SERVER_ERROR);
        *response.headers_mut() = self.headers;
        response
    }
}

/// Sets a header, unless HTTP cannot carry it.
pub fn set_header(headers: &mut HeaderMap, name: &str, value: &str) {
    if let (Ok(name), Ok(value)) = (HeaderName::try_from(name), HeaderValue::try_from(value)) {
        headers.insert(name, value);
    }
}

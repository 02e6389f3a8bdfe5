//! Sends one request, and sends it again when that is both safe and likely to help.

use std::time::Duration;

use http::{HeaderMap, Method};
use serde_json::Value as Json;
use url::{Position, Url};

use super::{Api, Reply, Retries, kind_of_status, read_answer, read_only, retry_after};
use crate::operation::{Error, ErrorKind, Operation, Result, redact};

/// The waits after a 429 are limited, because it can also mean a quota that no wait lifts.
const MOST_RATE_LIMIT_WAITS: u32 = 6;
const LONGEST_QUOTE: usize = 1000;

#[derive(Clone, Copy, PartialEq, Eq)]
enum Expect {
    Json,
    JsonOrNothing,
    Text,
}

/// What a good answer holds, and the test for that.
type Contract<'a> = (&'static str, Box<dyn Fn(&Json) -> bool + Send + Sync + 'a>);

/// A request being put together. Nothing happens until it is sent.
#[must_use]
pub struct Request<'a> {
    api: &'a Api,
    method: Method,
    url: Result<Url>,
    headers: Vec<(String, String)>,
    body: Option<(&'static str, String)>,
    repeatable: bool,
    /// It changes nothing at the vendor.
    is_harmless: bool,
    contract: Option<Contract<'a>>,
}

impl<'a> Request<'a> {
    pub(super) fn new(api: &'a Api, method: Method, url: Result<Url>) -> Self {
        let (repeatable, is_harmless) = (method != Method::POST, method == Method::GET);
        Self {
            api,
            method,
            url,
            headers: Vec::new(),
            body: None,
            repeatable,
            is_harmless,
            contract: None,
        }
    }

    pub fn query(mut self, name: &str, value: &str) -> Self {
        if let Ok(url) = &mut self.url {
            url.query_pairs_mut().append_pair(name, value);
        }
        self
    }

    /// Appends a custom verb, as in `clusters/web:start`.
    pub fn verb(mut self, verb: &'static str) -> Self {
        if let Ok(url) = &mut self.url {
            url.set_path(&format!("{}:{verb}", url.path()));
        }
        self
    }

    pub fn header(mut self, name: &str, value: &str) -> Self {
        self.headers.push((name.to_owned(), value.to_owned()));
        self
    }

    pub fn json(self, body: &Json) -> Self {
        self.body("application/json", body.to_string())
    }

    pub fn form(self, fields: &[(&str, &str)]) -> Self {
        let mut form = url::form_urlencoded::Serializer::new(String::new());
        self.body("application/x-www-form-urlencoded", form.extend_pairs(fields).finish())
    }

    pub fn body(mut self, content_type: &'static str, body: String) -> Self {
        self.body = Some((content_type, body));
        self
    }

    /// Sets whether the request is sent again after a lost answer. By default every method but POST
    /// is. Any other request fails with [`ErrorKind::Uncertain`]: see [`super::write_once`].
    pub fn repeatable(mut self, repeatable: bool) -> Self {
        self.repeatable = repeatable;
        self
    }

    /// For a request that changes nothing whatever its method, such as a sign-in. It is repeatable.
    pub fn harmless(self) -> Self {
        Self { is_harmless: true, repeatable: true, ..self }
    }

    /// For a GET that has an effect, such as issuing a certificate.
    pub fn issuing(self) -> Self {
        Self { is_harmless: false, ..self }
    }

    /// Makes a 2xx answer an error unless it `holds` `what`, such as "a list of clusters". A `{}`
    /// from a gateway would otherwise read as an empty object, or as an empty list.
    pub fn expecting(
        mut self,
        what: &'static str,
        holds: impl Fn(&Json) -> bool + Send + Sync + 'a,
    ) -> Self {
        self.contract = Some((what, Box::new(holds)));
        self
    }

    /// Sends it and returns the JSON answer.
    pub async fn fetch(self, op: &Operation) -> Result<Json> {
        Ok(self.run(op, Expect::Json).await?.json)
    }

    /// Sends it. The answer may be JSON or empty.
    pub async fn send(self, op: &Operation) -> Result<Reply> {
        self.run(op, Expect::JsonOrNothing).await
    }

    /// Sends it and returns an answer that is not JSON.
    pub async fn fetch_text(self, op: &Operation) -> Result<String> {
        Ok(self.run(op, Expect::Text).await?.text)
    }

    /// Boxed, so that the retry loop is not part of every caller's future.
    fn run<'b>(
        &'b self,
        op: &'b Operation,
        expect: Expect,
    ) -> futures::future::BoxFuture<'b, Result<Reply>> {
        Box::pin(async move {
            let url = self.url.clone()?;
            let target = &url[Position::BeforePath..];
            if !self.is_harmless {
                let body = self.body.as_ref().map_or("", |(_, body)| body);
                read_only::admit(&self.method, target, body.as_bytes())?;
            } else if self.method == Method::GET
                && let Some(json) = read_only::earlier_answer(target)
            {
                let (headers, text) = (HeaderMap::new(), json.to_string());
                return Ok(Reply { status: 200, headers, text, json });
            }
            let mut retries = Retries::default();
            let mut rate_limit_waits = 0;
            let (mut renew, mut renewed) = (false, false);
            loop {
                self.api.throttle.admit(op, self.api.vendor.name()).await?;
                // A sign-in has retries of its own.
                let credentials = self.api.vendor.authorize(op, std::mem::take(&mut renew)).await?;
                let mut asked = None;
                let attempt = self.attempt(&url, credentials, expect, &mut asked);
                let outcome = match self.is_harmless || self.method == Method::GET {
                    true => op.interruptible(attempt).await?,
                    false => op.finishing(attempt).await?,
                };
                let error = match outcome {
                    Ok(reply) if self.method == Method::GET && expect != Expect::Text => {
                        read_only::note_answer(target, &reply.json);
                        return Ok(reply);
                    }
                    Ok(reply) => return Ok(reply),
                    Err(error) => error,
                };
                tracing::debug!("{}", error.message());

                match error.status() {
                    Some(401) if !renewed && self.api.vendor.can_renew() => {
                        (renew, renewed) = (true, true)
                    }
                    // The throttle has recorded how long to pause, and delays the next attempt.
                    Some(429) if rate_limit_waits < MOST_RATE_LIMIT_WAITS => rate_limit_waits += 1,
                    Some(429) => return Err(error),
                    _ => retries.pause(op, error, self.repeatable, asked).await?,
                }
            }
        })
    }

    /// `asked` is set to the answer's `Retry-After`.
    async fn attempt(
        &self,
        url: &Url,
        credentials: HeaderMap,
        expect: Expect,
        asked: &mut Option<Duration>,
    ) -> Result<Reply> {
        // The query stays out of messages: it can hold a signature.
        let call = format!("{} {}", self.method, url.path());
        let vendor = self.api.vendor.name();
        let mut request = self.api.http.client()?.request(self.method.clone(), url.clone());
        for (name, value) in &self.headers {
            request = request.header(name, value);
        }
        if let Some((content_type, body)) = &self.body {
            request = request.header(http::header::CONTENT_TYPE, *content_type).body(body.clone());
        } else if self.method != Method::GET {
            // Gateways answer 411 to a write with no length.
            request = request.header(http::header::CONTENT_LENGTH, 0);
        }

        let lost = |error: reqwest::Error| {
            let kind = match () {
                () if error.is_builder() => ErrorKind::Final,
                () if error.is_connect() => ErrorKind::Passing,
                () => ErrorKind::Uncertain,
            };
            let origin = url.origin().ascii_serialization();
            Error::from_cause(&error.without_url())
                .with_kind(kind)
                .during(format!("{vendor} at {origin} did not answer {call}"))
        };
        let mut response = request.headers(credentials).send().await.map_err(lost)?;
        let status = response.status().as_u16();
        let headers = std::mem::take(response.headers_mut());
        tracing::debug!("{vendor}: {call} -> {status}");
        self.api.throttle.observe(status, &headers, self.api.vendor.budget(&headers));
        self.api.vendor.observe(&headers);
        *asked = retry_after(&headers);

        let bytes = read_answer(reqwest::Body::from(response)).await.map_err(|error| {
            // If this answer is unreadable, a write that cannot be repeated may still have taken
            // effect.
            let kind = if self.repeatable { error.kind() } else { ErrorKind::Uncertain };
            error.with_kind(kind).during(format!("reading {vendor}'s answer to {call}"))
        })?;
        let text = String::from_utf8_lossy(&bytes).into_owned();
        if !(200..300).contains(&status) {
            return Err(self.refusal(&call, status, &text));
        }
        let off_contract = |how: &str| {
            Error::new(format!("{vendor} answered {call} {how}"))
                .with_kind(ErrorKind::Uncertain)
                .with_hint("Check the endpoint setting, and any proxy on the way.")
        };
        let json = match expect {
            Expect::Text => Json::Null,
            Expect::JsonOrNothing if text.trim().is_empty() => Json::Null,
            _ => serde_json::from_str(&text)
                .map_err(|_| off_contract("with something other than JSON"))?,
        };
        if let Some((what, _)) = self.contract.as_ref().filter(|(_, holds)| !holds(&json)) {
            return Err(off_contract(&format!("without {what}")));
        }
        Ok(Reply { status, headers, text, json })
    }

    fn refusal(&self, call: &str, status: u16, text: &str) -> Error {
        let vendor = &self.api.vendor;
        let body = serde_json::from_str(text).unwrap_or(Json::Null);
        let kind =
            if vendor.is_busy(status, &body) { ErrorKind::Passing } else { kind_of_status(status) };
        let said =
            redact::quote(vendor.message(&body).as_deref().unwrap_or(text.trim()), LONGEST_QUOTE);
        let mut error =
            Error::new(format!("{} answered {status} to {call}: {said}", vendor.name()));
        if let Some(hint) = vendor.hint(status, &body) {
            error = error.with_hint(hint);
        }
        let is_absence = vendor.is_absence(status, &body);
        error.with_kind(kind).with_answer(status, body).absence_if(is_absence)
    }
}

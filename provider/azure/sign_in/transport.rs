//! Carries `azure_identity`'s requests over our HTTP client, with its roots and proxies.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use async_trait::async_trait;
use azure_core::cloud::CloudConfiguration;
use azure_core::error::ErrorKind;
use azure_core::http::headers::Headers;
use azure_core::http::{
    AsyncRawResponse, ClientOptions, ExponentialRetryOptions, HttpClient, Request, RetryOptions,
};
use azure_core::{Bytes, Error, Result};
use url::Url;

/// Where the crate believes Entra ID to be.
const PUBLIC_AUTHORITY: &str = "login.microsoftonline.com";

/// Where requests really go: the crate takes no loopback authority and no identity endpoint.
#[derive(Debug)]
pub enum Route {
    AsAsked,
    /// Those to Entra ID go to this token URL.
    Entra(Url),
    /// All go to this identity endpoint.
    Identity(Url),
}

#[derive(Debug)]
pub struct Transport {
    client: reqwest::Client,
    route: Route,
    met_outage: AtomicBool,
}

impl Transport {
    pub fn new(client: reqwest::Client, route: Route) -> Self {
        Self { client, route, met_outage: AtomicBool::new(false) }
    }

    pub fn client_options(self: &Arc<Self>) -> ClientOptions {
        let retries = ExponentialRetryOptions { max_retries: 3, ..Default::default() };
        ClientOptions {
            transport: Some(azure_core::http::Transport::new(self.clone())),
            retry: RetryOptions::exponential(retries),
            // Keeps the crate from judging AZURE_AUTHORITY_HOST: the route has decided.
            cloud: Some(Arc::new(CloudConfiguration::AzurePublic)),
            ..ClientOptions::default()
        }
    }

    /// Whether the last request failed for a reason that may pass.
    pub fn met_outage(&self) -> bool {
        self.met_outage.load(Relaxed)
    }

    fn destination(&self, asked: &Url) -> Url {
        let mut url = match &self.route {
            Route::Entra(url) if asked.host_str() == Some(PUBLIC_AUTHORITY) => url.clone(),
            Route::Identity(url) => url.clone(),
            _ => return asked.clone(),
        };
        url.set_query(asked.query());
        url
    }
}

#[async_trait]
impl HttpClient for Transport {
    async fn execute_request(&self, request: &Request) -> Result<AsyncRawResponse> {
        let url = self.destination(request.url());
        let origin = url.origin().ascii_serialization();
        let lost = |error: reqwest::Error| {
            Error::with_error(
                ErrorKind::Io,
                error.without_url(),
                format!("{origin} did not answer"),
            )
        };
        let mut outgoing = match request.method() {
            azure_core::http::Method::Get => self.client.get(url),
            _ => self.client.post(url).body(Bytes::from(request.body())),
        };
        for (name, value) in request.headers().iter() {
            outgoing = outgoing.header(name.as_str(), value.as_str());
        }
        self.met_outage.store(true, Relaxed);
        let response = outgoing.send().await.map_err(lost)?;
        let status = response.status();
        let mut headers = Headers::new();
        for (name, value) in response.headers() {
            headers.insert(name.to_string(), value.to_str().unwrap_or_default().to_owned());
        }
        let mut body = response.bytes().await.map_err(lost)?;
        self.met_outage.store(status.is_server_error() || status == 429, Relaxed);
        if !status.is_success() {
            body = on_one_line(&body, status).into();
        }
        Ok(AsyncRawResponse::from_bytes(status.as_u16().into(), headers, body))
    }
}

/// Entra's refusals hold escaped line breaks, which the crate cannot parse: it would report a JSON
/// error in place of the reason.
fn on_one_line(body: &[u8], status: http::StatusCode) -> String {
    let body: serde_json::Value = serde_json::from_slice(body).unwrap_or_default();
    let reason = body["error_description"].as_str().map_or(status.to_string(), str::to_owned);
    let words = reason.split(|c: char| c.is_control() || c == '"' || c == '\\');
    let reason = words.filter(|word| !word.is_empty()).collect::<Vec<_>>().join(" ");
    serde_json::json!({ "error_description": reason }).to_string()
}

//! The proof that is exchanged for a token when there is no client secret.

use std::fmt;
use std::sync::Arc;

use async_trait::async_trait;
use azure_core::error::ErrorKind;
use azure_core::http::{ClientMethodOptions, HttpClient, Method, Request};
use azure_identity::ClientAssertion;

use super::transport::Transport;
use crate::azure::settings::Settings;
use crate::net::Endpoint;
use crate::operation::{Error, Result, redact};

pub enum Assertion {
    Known(String),
    /// Fetched at each renewal, because it lasts only minutes.
    FromGitHub(Box<Request>, Arc<Transport>),
}

impl Assertion {
    pub fn known(assertion: String) -> Self {
        redact::remember(&assertion);
        Self::Known(assertion)
    }

    pub fn from_github(settings: &Settings, transport: Arc<Transport>) -> Result<Self> {
        let (Some(url), Some(job_token)) =
            (&settings.oidc_request_url, &settings.oidc_request_token)
        else {
            return Err(Error::new("`useOidc` is set, but no federated token is to be had").with_hint(
                "In GitHub Actions, give the job the permission `id-token: write`. Elsewhere, set \
                 `oidcToken`, `oidcTokenFilePath` or `adoPipelineServiceConnectionId`.",
            ));
        };
        let mut url = Endpoint::parse(url, "`azure.oidcRequestUrl`")?.url().clone();
        if !url.query_pairs().any(|(name, _)| name == "audience") {
            url.query_pairs_mut().append_pair("audience", "api://AzureADTokenExchange");
        }
        let mut request = Request::new(url, Method::Get);
        request.insert_header("authorization", format!("Bearer {}", job_token.trim()));
        Ok(Self::FromGitHub(Box::new(request), transport))
    }
}

#[async_trait]
impl ClientAssertion for Assertion {
    async fn secret(&self, _: Option<ClientMethodOptions<'_>>) -> azure_core::Result<String> {
        let answer = match self {
            Self::Known(assertion) => return Ok(assertion.clone()),
            Self::FromGitHub(request, transport) => transport.execute_request(request).await?,
        };
        let status = answer.status();
        let body = answer.into_body().collect().await?;
        let body: serde_json::Value = serde_json::from_slice(&body).unwrap_or_default();
        let token = body["value"].as_str().inspect(|token| redact::remember(token));
        token.map(str::to_owned).ok_or_else(|| {
            let message = format!("GitHub Actions answered {status}, with no federated token");
            azure_core::Error::with_message(ErrorKind::Credential, message)
        })
    }
}

impl fmt::Debug for Assertion {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("Assertion")
    }
}

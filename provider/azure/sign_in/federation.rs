//! The federated token of an OIDC sign-in: given, in a file, or from the CI system.

use http::header::AUTHORIZATION;
use serde_json::Value as Json;

use super::sources::{given_or_read, required};
use crate::azure::settings::Settings;
use crate::json::text;
use crate::machine::variable;
use crate::net::{Api, Endpoint, Http, Request, TokenService, secret_header};
use crate::operation::{Error, Operation, Result};

/// A CI system is asked at each renewal, because its tokens last only minutes.
pub async fn token(op: &Operation, http: &Http, s: &Settings, audience: &str) -> Result<String> {
    if let Some(token) = given_or_read(&s.oidc_token, &s.oidc_token_file_path)? {
        return Ok(token);
    }
    if let Some(connection) = &s.ado_pipeline_service_connection_id {
        const URL: &str = "SYSTEM_OIDCREQUESTURI";
        let url = required(variable(URL).or(s.oidc_request_url.clone()), URL)?;
        let job_token = required(s.oidc_request_token.clone(), "SYSTEM_ACCESSTOKEN")?;
        let pipelines =
            ci_system("Azure Pipelines", http, Endpoint::parse(&url, URL)?, &job_token)?;
        let request = pipelines.post(&[]).query("api-version", "7.1");
        // Without the header, a refusal comes as a redirect to a sign-in page.
        let request = request.header("x-tfs-fedauthredirect", "Suppress");
        return token_under("oidcToken", op, request.query("serviceConnectionId", connection))
            .await;
    }
    let (Some(url), Some(job_token)) = (&s.oidc_request_url, &s.oidc_request_token) else {
        return Err(Error::new("`useOidc` is set, but no federated token is to be had").with_hint(
            "In GitHub Actions, give the job the permission `id-token: write`. Elsewhere, set \
             `oidcToken`, `oidcTokenFilePath` or `adoPipelineServiceConnectionId`.",
        ));
    };
    let endpoint = Endpoint::parse(url, "`azure.oidcRequestUrl`")?;
    let names_audience = endpoint.url().query_pairs().any(|(name, _)| name == "audience");
    let github = ci_system("GitHub Actions", http, endpoint, job_token)?;
    let request = github.get(&[]);
    let request = if names_audience { request } else { request.query("audience", audience) };
    token_under("value", op, request).await
}

fn ci_system(name: &'static str, http: &Http, url: Endpoint, job_token: &str) -> Result<Api> {
    let mut service = TokenService::named(name);
    service.headers.insert(AUTHORIZATION, secret_header("Bearer ", job_token)?);
    service.at(http, url)
}

async fn token_under(key: &'static str, op: &Operation, request: Request<'_>) -> Result<String> {
    let has_token = move |answer: &Json| answer[key].is_string();
    let request = request.harmless().expecting("a federated token", has_token);
    Ok(text(&request.fetch(op).await?[key]).to_owned())
}

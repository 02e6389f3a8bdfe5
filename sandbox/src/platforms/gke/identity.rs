//! Google's token routes: OAuth, the security token service, impersonation and instance metadata.

use std::collections::HashSet;

use base64::prelude::{BASE64_STANDARD, Engine as _};
use jiff::{SignedDuration, Timestamp};
use jsonwebtoken::{Algorithm, DecodingKey, Validation};
use rcgen::{KeyPair, PKCS_RSA_SHA256};
use serde_json::{Value as Json, json};
use uuid::Uuid;

use super::catalog::PROJECT;
use super::status::Code;
use crate::message::{Request, Response};
use crate::platform::Result;

/// The one token that never expires.
pub const ACCESS_TOKEN: &str = "ya29.sandbox-google-access-token";
const ACCOUNT_DOMAIN: &str = "sandbox-project.iam.gserviceaccount.com";
const AUDIENCE: &str = "//iam.googleapis.com/projects/123456789012/locations/global\
                        /workloadIdentityPools/sandbox/providers/ci";
const CLIENT_SECRET: &str = "sandbox-google-client-secret";
const REFRESH_TOKEN: &str = "1//sandbox-google-refresh-token";
const IDENTITY_TOKEN: &str = "sandbox.identity.token";
const LIFETIME_SECONDS: i64 = 3600;

#[derive(Default)]
pub struct Identity {
    issued: HashSet<String>,
    /// Made on demand, because an RSA key takes a while.
    account_key: Option<KeyPair>,
}

impl Identity {
    pub fn is_token_route(request: &Request) -> bool {
        let path = request.path();
        !path.starts_with("/v1/")
            && (path.ends_with("/token") || path.ends_with(":generateAccessToken"))
    }

    pub fn answer(&mut self, request: &Request) -> Response {
        match (request.method(), &request.segments()[..]) {
            ("POST", ["token"]) => self.refresh(request),
            ("POST", ["sts", "v1", "token"]) => self.exchange(request),
            ("POST", ["iam", "v1", "projects", "-", "serviceAccounts", call]) => {
                self.impersonate(request, call)
            }
            ("GET", ["computeMetadata", "v1", "instance", "service-accounts", "default", _]) => {
                match request.header("metadata-flavor") {
                    Some("Google") => self.grant(),
                    _ => {
                        Response::text(403, "text/plain", "Missing Metadata-Flavor:Google header.")
                    }
                }
            }
            // Stands in for a CI system, which hands its jobs an identity token.
            ("GET", ["issuer", "token"]) => Response::text(200, "text/plain", IDENTITY_TOKEN),
            _ => Response::no_route(request),
        }
    }

    pub fn is_signed(&self, request: &Request) -> bool {
        request.bearer_token().is_some_and(|token| {
            token == ACCESS_TOKEN || self.issued.contains(token) || self.is_self_signed(token)
        })
    }

    pub fn expire_tokens(&mut self) {
        self.issued.clear();
    }

    /// A credentials file of this `kind` that signs in at `origin`.
    pub fn credentials_file(&mut self, kind: &str, origin: &str) -> Result<Json> {
        let account = format!("deployer@{ACCOUNT_DOMAIN}");
        let mut file = match kind {
            "service_account" => {
                let key = self.account_key.take();
                let key = key.map_or_else(|| KeyPair::generate_for(&PKCS_RSA_SHA256), Ok)?;
                json!({
                    "project_id": PROJECT, "client_email": account, "private_key_id": "1",
                    "private_key": self.account_key.insert(key).serialize_pem(),
                })
            }
            "authorized_user" => json!({
                "client_id": "sandbox", "client_secret": CLIENT_SECRET,
                "refresh_token": REFRESH_TOKEN, "token_uri": format!("{origin}/token"),
            }),
            "external_account_authorized_user" => json!({
                "client_id": "sandbox", "client_secret": CLIENT_SECRET,
                "refresh_token": REFRESH_TOKEN, "token_url": format!("{origin}/token"),
            }),
            "external_account" => json!({
                "audience": AUDIENCE,
                "subject_token_type": "urn:ietf:params:oauth:token-type:jwt",
                "token_url": format!("{origin}/sts/v1/token"),
                "credential_source": { "url": format!("{origin}/issuer/token") },
            }),
            "impersonated_service_account" => json!({
                "source_credentials": self.credentials_file("authorized_user", origin)?,
                "service_account_impersonation_url":
                    format!("{origin}/iam/v1/projects/-/serviceAccounts/{account}:generateAccessToken"),
            }),
            _ => return Err(format!("there are no credentials of type {kind:?}").into()),
        };
        file["type"] = kind.into();
        Ok(file)
    }

    /// Google's APIs take a JWT that a service account has signed, in place of an access token.
    fn is_self_signed(&self, token: &str) -> bool {
        self.account_key.as_ref().is_some_and(|key| {
            let key = DecodingKey::from_rsa_der(key.public_key_raw());
            let jwt = jsonwebtoken::decode::<Json>(token, &key, &Validation::new(Algorithm::RS256));
            jwt.is_ok_and(|jwt| jwt.claims["scope"].is_string())
        })
    }

    fn refresh(&mut self, request: &Request) -> Response {
        let asked = request.parse().unwrap_or_else(|_| json!(request.form()));
        let basic = format!("Basic {}", BASE64_STANDARD.encode(format!("sandbox:{CLIENT_SECRET}")));
        let is_known = asked["grant_type"] == "refresh_token"
            && (asked["client_secret"] == CLIENT_SECRET
                || request.header("authorization") == Some(&basic))
            && asked["refresh_token"] == REFRESH_TOKEN;
        if is_known { self.grant() } else { invalid_grant("Token has been expired or revoked.") }
    }

    fn exchange(&mut self, request: &Request) -> Response {
        let asked = json!(request.form());
        let is_known = asked["grant_type"] == "urn:ietf:params:oauth:grant-type:token-exchange"
            && asked["audience"] == AUDIENCE
            && asked["subject_token"] == IDENTITY_TOKEN;
        if is_known { self.grant() } else { invalid_grant("The subject token is not valid.") }
    }

    fn impersonate(&mut self, request: &Request, call: &str) -> Response {
        let asked = request.json();
        let mut delegates = asked["delegates"].as_array().into_iter().flatten();
        let is_full_name = |delegate: &Json| {
            delegate.as_str().is_some_and(|name| name.starts_with("projects/-/serviceAccounts/"))
        };
        let refusal = if !self.is_signed(request) {
            Code::Unauthenticated.saying("The request has no valid credentials.")
        } else if !asked["scope"][0].is_string() || !delegates.all(is_full_name) {
            Code::InvalidArgument.saying("The scope or the delegates are not valid.")
        } else if !call.ends_with(&format!("@{ACCOUNT_DOMAIN}:generateAccessToken")) {
            Code::NotFound.saying("There is no such service account.")
        } else {
            let expiry = Timestamp::now() + SignedDuration::from_secs(LIFETIME_SECONDS);
            let token = json!({ "accessToken": self.issue(), "expireTime": expiry.to_string() });
            return Response::json(200, token);
        };
        refusal.response()
    }

    fn grant(&mut self) -> Response {
        let granted = json!({
            "access_token": self.issue(), "token_type": "Bearer", "expires_in": LIFETIME_SECONDS,
            "issued_token_type": "urn:ietf:params:oauth:token-type:access_token",
        });
        Response::json(200, granted)
    }

    fn issue(&mut self) -> String {
        let token = format!("ya29.{}", Uuid::new_v4().simple());
        self.issued.insert(token.clone());
        token
    }
}

fn invalid_grant(description: &str) -> Response {
    Response::json(400, json!({ "error": "invalid_grant", "error_description": description }))
}

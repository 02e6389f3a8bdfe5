//! Everything that hands out tokens: Entra ID, managed identity, GitHub Actions, Azure Pipelines.

use std::collections::{HashMap, HashSet};
use std::time::{Duration, Instant};

use jsonwebtoken::{Algorithm, DecodingKey, Validation};
use serde_json::{Value as Json, json};

use super::TENANT;
use super::behaviour::Behaviour;
use super::reply::{Answer, Refusal};
use crate::message::{Request, Response};
use crate::platform::Result;
use crate::platforms::new_id;

pub const CLIENT_ID: &str = "22222222-2222-2222-2222-222222222222";
pub const CLIENT_SECRET: &str = "sandbox~client+secret";
/// The application that stands for every AKS API server, and so for a hub's.
pub const AKS_APPLICATION: &str = "6dae42f8-4368-4678-94ff-3960e28e3630";
/// What a CI job shows to get a federated token.
pub const JOB_TOKEN: &str = "sandbox-job-token";
const JWT_BEARER: &str = "urn:ietf:params:oauth:client-assertion-type:jwt-bearer";
const FEDERATED_LIFETIME: Duration = Duration::from_secs(300);

/// An AADSTS number and its reason.
type Denial = (u32, &'static str);

pub struct Entra {
    audience: String,
    /// Tokens by when they expire.
    access_tokens: HashMap<String, Instant>,
    federated_tokens: HashMap<String, Instant>,
    /// Public keys by their certificates' thumbprints.
    certificates: HashMap<String, DecodingKey>,
    used_assertions: HashSet<String>,
}

impl Entra {
    pub fn new(audience: &str) -> Self {
        Self {
            audience: audience.to_owned(),
            access_tokens: HashMap::new(),
            federated_tokens: HashMap::new(),
            certificates: HashMap::new(),
            used_assertions: HashSet::new(),
        }
    }

    pub fn issue_token(&mut self, seconds: u64) -> String {
        issue(&mut self.access_tokens, "access", Duration::from_secs(seconds.min(86_400)))
    }

    pub fn issue_federated_token(&mut self) -> String {
        issue(&mut self.federated_tokens, "federated", FEDERATED_LIFETIME)
    }

    pub fn expire_tokens(&mut self) {
        let expiries = self.access_tokens.values_mut().chain(self.federated_tokens.values_mut());
        expiries.for_each(|expiry| *expiry = Instant::now());
    }

    /// Gives the application a certificate.
    pub fn register(&mut self, body: &Json) -> Result<()> {
        let text = |name| body[name].as_str().ok_or("give `thumbprint` and `publicKey`");
        let key = DecodingKey::from_rsa_pem(text("publicKey")?.as_bytes())?;
        self.certificates.insert(text("thumbprint")?.to_owned(), key);
        Ok(())
    }

    /// Resource Manager's look at a request's token.
    pub fn verify(&self, request: &Request) -> Answer<()> {
        let expiry = request.bearer_token().and_then(|token| self.access_tokens.get(token));
        let (code, message) = match expiry {
            Some(expiry) if Instant::now() < *expiry => return Ok(()),
            Some(_) => ("ExpiredAuthenticationToken", "The access token has expired."),
            None => ("InvalidAuthenticationToken", "The access token is missing or invalid."),
        };
        Err(Refusal::new(401, code, message))
    }

    pub fn handle(&mut self, request: &Request, behaviour: &Behaviour) -> Response {
        let lifetime = behaviour.token_seconds;
        let is_job = request.bearer_token() == Some(JOB_TOKEN);
        let (allowed, key) = match (request.method(), &request.segments()[..]) {
            ("POST", [tenant, "oauth2", "v2.0", "token"]) => {
                return self.token(request, tenant, lifetime);
            }
            // The second is Cloud Shell's.
            ("GET", ["metadata", "identity", "oauth2", "token"])
            | ("POST", ["oauth2", "token"]) => {
                return self.managed_identity(request, lifetime);
            }
            ("GET", ["github", "idtoken"]) => {
                (request.query_is("audience", &behaviour.exchange_audience), "value")
            }
            ("POST", ["pipelines", "oidctoken"]) => (
                request.query_is("api-version", "7.1")
                    && request.query("serviceConnectionId").is_some(),
                "oidcToken",
            ),
            _ => {
                let message = "The request did not have a subscription or a valid provider.";
                return Refusal::new(404, "MissingSubscription", message).into();
            }
        };
        match (is_job, allowed) {
            (true, true) => Response::json(200, json!({ key: self.issue_federated_token() })),
            (true, false) => Response::message(400, "A parameter is missing."),
            (false, _) => Response::message(401, "That is not this job's token."),
        }
    }

    fn token(&mut self, request: &Request, tenant: &str, lifetime: u64) -> Response {
        let Err((number, reason)) = self.authenticate(request, tenant) else {
            let token = self.issue_token(lifetime);
            let body = json!({
                "token_type": "Bearer", "access_token": token,
                "expires_in": lifetime, "ext_expires_in": lifetime,
            });
            return Response::json(200, body);
        };
        let description = format!("AADSTS{number}: {reason}\r\nTrace ID: {}", new_id());
        let (status, error) =
            if number > 700_000 { (401, "invalid_client") } else { (400, "invalid_request") };
        Response::json(
            status,
            json!({ "error": error, "error_description": description, "error_codes": [number] }),
        )
    }

    fn authenticate(&mut self, request: &Request, tenant: &str) -> std::result::Result<(), Denial> {
        let form = request.form();
        let field = |name: &str| form.get(name).map_or("", String::as_str);
        let assertion = field("client_assertion");
        let is_asserted = field("client_assertion_type") == JWT_BEARER;
        Err(match () {
            () if tenant != TENANT => (90002, "No such tenant."),
            () if field("grant_type") != "client_credentials" => (70003, "Unsupported grant."),
            () if !field("scope").strip_suffix("/.default").is_some_and(|it| self.serves(it)) => {
                (70011, "Invalid scope.")
            }
            () if field("client_id") != CLIENT_ID => (700016, "No such application."),
            () if !is_asserted && field("client_secret") == CLIENT_SECRET => return Ok(()),
            () if !is_asserted => (7000215, "The client secret is wrong."),
            () => match self.federated_tokens.get(assertion).copied() {
                Some(expiry) if Instant::now() < expiry => return Ok(()),
                Some(_) => (700024, "The assertion has expired."),
                None if self.redeem_signed(assertion, request).is_some() => return Ok(()),
                None => (700027, "The assertion matches no certificate or federated credential."),
            },
        })
    }

    fn serves(&self, resource: &str) -> bool {
        resource == self.audience || resource == AKS_APPLICATION
    }

    /// Accepts an assertion that a registered certificate has signed, once only.
    fn redeem_signed(&mut self, assertion: &str, request: &Request) -> Option<()> {
        let header = jsonwebtoken::decode_header(assertion).ok()?;
        let key = self.certificates.get(&header.x5t.or(header.kid)?)?;
        let mut rules = Validation::new(Algorithm::RS256);
        rules.set_required_spec_claims(&["aud", "exp", "iss", "nbf", "sub"]);
        rules.set_audience(&[format!("{}{}", request.origin, request.path())]);
        rules.set_issuer(&[CLIENT_ID]);
        rules.sub = Some(CLIENT_ID.to_owned());
        rules.validate_nbf = true;
        let claims = jsonwebtoken::decode::<Json>(assertion, key, &rules).ok()?.claims;
        self.used_assertions.insert(claims["jti"].as_str()?.to_owned()).then_some(())
    }

    fn managed_identity(&mut self, request: &Request, lifetime: u64) -> Response {
        let resource = match request.method() {
            "POST" => request.form().remove("resource"),
            _ => request.query("api-version").and(request.query("resource")),
        };
        let resource = resource.unwrap_or_default();
        if request.header("metadata") != Some("true")
            || !self.serves(resource.trim_end_matches('/'))
            || request.query("client_id").is_some_and(|id| id != CLIENT_ID)
        {
            let body =
                json!({ "error": "invalid_request", "error_description": "No such identity." });
            return Response::json(400, body);
        }
        let expires_on = jiff::Timestamp::now().as_second().saturating_add_unsigned(lifetime);
        Response::json(
            200,
            json!({
                "token_type": "Bearer", "access_token": self.issue_token(lifetime), "resource": resource,
                "expires_in": lifetime.to_string(), "expires_on": expires_on.to_string(),
            }),
        )
    }
}

fn issue(tokens: &mut HashMap<String, Instant>, kind: &str, lifetime: Duration) -> String {
    let token = format!("sandbox-{kind}-token-{}", new_id());
    tokens.insert(token.clone(), Instant::now() + lifetime);
    token
}

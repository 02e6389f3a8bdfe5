//! What every request goes through: sign-in, the rate limit, permissions, and the form of bodies.

use serde_json::{Value, json};

use super::options::{Empty, RateLimit, WeakToken};
use super::reply::{Refusal, Reply, Result, refusal};
use super::roles;
use super::routes::Call;
use super::store::Kind;
use super::world::World;
use crate::message::{Request, Response};
use crate::platform::Role;
use crate::platforms::json::Fields;

pub const TOKEN: &str = "qov_sandbox_7c1e9b52d04f48a6";
/// A console sign-in, which neither a weak token nor the token's rate limit affects.
pub const CONSOLE_SESSION: &str = "eyJhbGciOiJub25lIn0.eyJzdWIiOiJzYW5kYm94In0.c2FuZGJveA";

/// The requests counted against the rate limit. It runs on real time, as its headers do.
#[derive(Default)]
pub struct Window {
    limit: RateLimit,
    used: u32,
    /// In Unix seconds.
    reset: i64,
}

impl Window {
    /// Counts a request, and tells whether it is within the limit.
    fn admit(&mut self, limit: RateLimit) -> bool {
        let now = jiff::Timestamp::now().as_second();
        if now >= self.reset || limit != self.limit {
            *self = Self { limit, used: 0, reset: now + i64::from(limit.seconds) };
        }
        self.used = self.used.saturating_add(1);
        self.used <= limit.requests
    }

    fn describe(&self, response: Response) -> Response {
        response
            .with_header("x-ratelimit-limit", self.limit.requests)
            .with_header("x-ratelimit-remaining", self.limit.requests.saturating_sub(self.used))
            .with_header("x-ratelimit-reset", self.reset)
    }
}

impl World {
    pub fn serve(&mut self, request: &Request, role: Role) -> Response {
        self.requests += 1;
        self.caller = request.header("authorization").unwrap_or_default().to_owned();
        let weakness =
            match request.header("authorization").and_then(|header| header.split_once(' ')) {
                Some(("Bearer", CONSOLE_SESSION)) => {
                    let outcome = self.call(request, role, WeakToken::Off);
                    return self.respond(request, outcome);
                }
                Some(("Token", TOKEN)) => Some(self.options.weak_token),
                Some(("Token", token)) => self.weakness_of(token),
                _ => None,
            };
        let Some(weakness) = weakness else {
            return self.respond(request, Err(refusal(401, "The token is missing or invalid")));
        };
        let outcome = if self.window.admit(self.options.rate_limit) {
            self.call(request, role, weakness)
        } else {
            Err(refusal(429, "Too many requests"))
        };
        self.window.describe(self.respond(request, outcome))
    }

    /// What a token made through the API is refused, if there is such a token.
    fn weakness_of(&self, token: &str) -> Option<WeakToken> {
        let token =
            self.store.all().find(|it| it.kind == Kind::ApiToken && it.fields["token"] == token)?;
        Some(if token.fields["role_id"] == roles::VIEWER {
            WeakToken::Writes
        } else {
            WeakToken::Off
        })
    }

    fn call(&mut self, request: &Request, role: Role, weakness: WeakToken) -> Result {
        let (path, query, body) = (request.segments(), request.query_pairs(), body_of(request)?);
        let call = Call { method: request.method(), path: &path, query: &query, body: &body };
        let refused = match weakness {
            WeakToken::Off => false,
            WeakToken::Writes => role == Role::Write,
            WeakToken::Objects => !call.is_listing(),
            WeakToken::Everything => true,
        };
        if refused { Err(refusal(403, "Access is denied")) } else { self.route(&call) }
    }

    fn respond(&self, request: &Request, outcome: Result) -> Response {
        match outcome {
            Ok(Reply::Empty(status)) => Response::empty(status),
            Ok(Reply::Yaml(document)) => Response::text(200, "application/x-yaml", document),
            Ok(Reply::Json(status, mut document)) => {
                if self.options.empty != Empty::Blank {
                    write_empties(&mut document, self.options.empty);
                }
                Response::json(status, document)
            }
            Err(Refusal { status, detail }) => {
                let title = http::StatusCode::from_u16(status)
                    .ok()
                    .and_then(|code| code.canonical_reason());
                let body = if self.options.error_text_in_message {
                    json!({"error": title, "message": detail})
                } else {
                    json!({"type": "about:blank", "title": title, "detail": detail, "instance": request.path()})
                };
                Response::json(status, body.with(json!({"status": status})))
            }
        }
    }
}

fn body_of(request: &Request) -> Result<Value> {
    if request.body.is_empty() {
        return Ok(Value::Null);
    }
    let yaml = request.path().ends_with("/kubeconfig");
    let expected = if yaml { "application/x-yaml" } else { "application/json" };
    let stated = request.header("content-type").is_some_and(|stated| stated.starts_with(expected));
    if !stated || request.headers.get_all("content-type").iter().count() > 1 {
        return Err(refusal(415, format!("Content-Type must be {expected}, once")));
    }
    if yaml {
        return Ok(String::from_utf8_lossy(&request.body).into());
    }
    request.parse().map_err(|_| refusal(400, "The body is not JSON"))
}

fn write_empties(document: &mut Value, form: Empty) {
    match document {
        Value::Array(items) => items.iter_mut().for_each(|item| write_empties(item, form)),
        Value::Object(fields) => fields.retain(|key, value| {
            // Advanced settings and a scaler's configuration are the user's own JSON.
            if key.contains('.') || key == "config_json" {
                return true;
            }
            let empty = value.as_array().is_some_and(Vec::is_empty)
                || (key == "description" && value == "");
            if empty {
                *value = Value::Null;
            }
            write_empties(value, form);
            // Without `results`, nothing would tell an empty list from a proxy's `{}`.
            !empty || form == Empty::Null || key == "results"
        }),
        _ => {}
    }
}

//! Outscale's OKS API. Every cluster's kubeconfig leads to the sandbox's one Kubernetes API server.

mod access;
mod account;
mod behaviour;
mod catalog;
mod clusters;
mod kubeconfig;
mod projects;
mod refusal;
mod validation;

use std::sync::Mutex;

use async_trait::async_trait;
use serde_json::{Value as Json, json};

use self::access::{Sessions, USERS};
use self::account::{Account, Kind};
use self::kubeconfig::Issuer;
use self::refusal::{Answer, Refusal};
use crate::host::Host;
use crate::message::{Request, Response};
use crate::platform::{Object, Platform, Result, Role};
use crate::platforms::new_id;

const REGION: &str = "eu-west-2";
/// The one call of Outscale's main API that is served.
const READ_ACCOUNTS: &str = "/api/v1/ReadAccounts";

pub struct Outscale {
    origin: String,
    /// Those of the [`USERS`]. The control API sees and steers the first.
    accounts: [Mutex<Account>; 2],
    sessions: Mutex<Sessions>,
    issuer: Issuer,
}

pub async fn start(host: &mut Host) -> Result<Outscale> {
    Ok(Outscale {
        origin: host.listen_http()?,
        accounts: USERS.map(|_| Mutex::new(Account::new(host.clock.clone()))),
        sessions: Mutex::default(),
        issuer: Issuer {
            authority: host.authority.clone(),
            server: host.origin_of("kubernetes")?,
            kubernetes: host.platform(),
        },
    })
}

#[async_trait]
impl Platform for Outscale {
    fn variables(&self) -> Vec<(&'static str, String)> {
        vec![
            ("OSC_ENDPOINT_OKS", format!("{}/api/v2", self.origin)),
            ("OSC_ENDPOINT_API", format!("{}/api/v1", self.origin)),
            ("OSC_REGION", REGION.into()),
            ("OSC_ACCESS_KEY", USERS[0].access_key.into()),
            ("OSC_SECRET_KEY", USERS[0].secret_key.into()),
        ]
    }

    fn credentials(&self) -> Vec<(&'static str, String)> {
        vec![("accesskey", USERS[0].access_key.into()), ("secretkey", USERS[0].secret_key.into())]
    }

    async fn handle(&self, request: &Request) -> Response {
        if (request.method(), request.path()) == ("POST", READ_ACCOUNTS) {
            return match access::signer(request) {
                Some(caller) => enveloped(
                    200,
                    json!({ "Accounts": [{ "AccountId": self.account(caller).id }] }),
                ),
                None => {
                    enveloped(401, json!({ "Errors": [{ "Type": "AccessDenied", "Code": "1" }] }))
                }
            };
        }
        let ["api", "v2", path @ ..] = &request.segments()[..] else {
            return Response::json(404, json!({ "detail": "Not Found" }));
        };
        let code = self.account(0).behaviour.otp_code.clone();
        let (caller, tokens) = match self.sessions.lock().unwrap().admit(request, code.as_deref()) {
            Ok(admitted) => admitted,
            Err(refusal) => return refusal,
        };
        let response = match self.route(caller, request, path) {
            Some(Ok(body)) => enveloped(200, body),
            Some(Err(refusal)) => enveloped(refusal.status, refusal.body()),
            None => self.error(404, "Not Found"),
        };
        match tokens {
            Some([access, refresh]) => {
                response.with_header("access-token", access).with_header("refresh-token", refresh)
            }
            None => response,
        }
    }

    async fn objects(&self) -> Vec<Object> {
        (0..USERS.len()).flat_map(|owner| self.account(owner).objects()).collect()
    }

    async fn control(&self, request: &Request) -> Result<Response> {
        Ok(match (request.method(), &request.segments()[..]) {
            ("PATCH", ["behaviour"]) => {
                Response::json(200, request.amend(&mut self.account(0).behaviour)?)
            }
            _ => Response::no_route(request),
        })
    }

    fn error(&self, status: u16, message: &str) -> Response {
        match status {
            401 => Response::message(status, message),
            _ => enveloped(status, Refusal::new(status, message).body()),
        }
    }

    fn role(&self, request: &Request) -> Role {
        match request.path() {
            READ_ACCOUNTS => Role::SignIn,
            path if path.ends_with("/kubeconfig") => Role::Read,
            _ => Role::of_method(request),
        }
    }
}

impl Outscale {
    /// An account, brought up to the present.
    fn account(&self, owner: usize) -> std::sync::MutexGuard<'_, Account> {
        let mut account = self.accounts[owner].lock().unwrap();
        account.catch_up();
        account
    }

    fn route(&self, caller: usize, request: &Request, path: &[&str]) -> Option<Answer> {
        let account = &mut *self.account(caller);
        Some(match (request.method(), path) {
            ("POST", ["projects"]) => projects::create(account, &request.json()),
            ("GET", ["projects"]) => account.list(Kind::Project, request),
            ("GET", ["projects", id]) => account.read(Kind::Project, id),
            ("PATCH", ["projects", id]) => projects::update(account, id, &request.json()),
            ("DELETE", ["projects", id]) => projects::delete(account, id),
            ("POST", ["clusters"]) => clusters::create(account, &request.json()),
            ("GET", ["clusters"] | ["clusters", "all"]) => account.list(Kind::Cluster, request),
            ("GET", ["clusters", id]) => account.read(Kind::Cluster, id),
            ("PATCH", ["clusters", id]) => clusters::update(account, id, &request.json()),
            ("DELETE", ["clusters", id]) => clusters::delete(account, id).inspect(|_| {
                self.issuer.kubernetes.iter().for_each(|server| server.remove_cluster(id));
            }),
            ("PATCH", ["clusters", id, "upgrade"]) => {
                clusters::upgrade(account, id).inspect(|_| {
                    self.issuer.kubernetes.iter().for_each(|server| server.upgrade_node_pools(id));
                })
            }
            ("GET" | "POST", ["clusters", id, "kubeconfig"]) => {
                self.issuer.issue(account, id, request)
            }
            ("GET", _) => Ok(catalog::look_up(path, &account.behaviour)?),
            _ => return None,
        })
    }
}

/// oks-cli takes the last key for the payload, so `Pagination` must come before it.
fn enveloped(status: u16, body: Json) -> Response {
    let mut entries = vec![("ResponseContext".to_owned(), json!({ "RequestId": new_id() }))];
    entries.extend(body.as_object().cloned().unwrap_or_default());
    entries[1..].sort_by_key(|(key, _)| key != "Pagination");
    let entries: Vec<_> =
        entries.iter().map(|(key, value)| format!("{}:{value}", json!(key))).collect();
    Response::text(status, "application/json", format!("{{{}}}", entries.join(",")))
}

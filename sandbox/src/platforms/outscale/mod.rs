//! Outscale's OKS API. Every cluster's kubeconfig leads to the sandbox's one Kubernetes API server.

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
use base64::prelude::{BASE64_STANDARD, Engine as _};
use serde_json::{Value as Json, json};

use self::account::{Account, Kind};
use self::kubeconfig::Issuer;
use self::refusal::{Answer, Refusal};
use crate::host::Host;
use crate::message::{Request, Response};
use crate::platform::{Object, Platform, Result, Role};
use crate::platforms::new_id;

const REGION: &str = "eu-west-2";
const ACCESS_KEY: &str = "SANDBOXOKSACCESSKEY1";
const SECRET_KEY: &str = "SANDBOXOKSSECRETKEY4D1F0B7C92E6A8350C7B1";
const LOGIN: &str = "sandbox@example.com:sandbox-oks-password";

pub struct Outscale {
    origin: String,
    account: Mutex<Account>,
    issuer: Issuer,
}

pub async fn start(host: &mut Host) -> Result<Outscale> {
    Ok(Outscale {
        origin: host.listen_http()?,
        account: Mutex::new(Account::new(host.clock.clone())),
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
            ("OSC_REGION", REGION.into()),
            ("OSC_ACCESS_KEY", ACCESS_KEY.into()),
            ("OSC_SECRET_KEY", SECRET_KEY.into()),
        ]
    }

    fn credentials(&self) -> Vec<(&'static str, String)> {
        vec![("accesskey", ACCESS_KEY.into()), ("secretkey", SECRET_KEY.into())]
    }

    async fn handle(&self, request: &Request) -> Response {
        let ["api", "v2", path @ ..] = &request.segments()[..] else {
            return Response::json(404, json!({ "detail": "Not Found" }));
        };
        if !is_signed(request) {
            return self.error(401, "Invalid credentials");
        }
        match self.route(request, path) {
            Some(Ok(body)) => enveloped(200, body),
            Some(Err(refusal)) => enveloped(refusal.status, refusal.body()),
            None => self.error(404, "Not Found"),
        }
    }

    async fn objects(&self) -> Vec<Object> {
        self.account().objects()
    }

    async fn control(&self, request: &Request) -> Result<Response> {
        Ok(match (request.method(), &request.segments()[..]) {
            ("PATCH", ["behaviour"]) => {
                Response::json(200, request.amend(&mut self.account().behaviour)?)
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
        if request.path().ends_with("/kubeconfig") { Role::Read } else { Role::of_method(request) }
    }
}

impl Outscale {
    /// The account, brought up to the present.
    fn account(&self) -> std::sync::MutexGuard<'_, Account> {
        let mut account = self.account.lock().unwrap();
        account.catch_up();
        account
    }

    fn route(&self, request: &Request, path: &[&str]) -> Option<Answer> {
        let account = &mut *self.account();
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
            ("PATCH", ["clusters", id, "upgrade"]) => clusters::upgrade(account, id),
            ("GET" | "POST", ["clusters", id, "kubeconfig"]) => {
                self.issuer.issue(account, id, request)
            }
            ("GET", _) => Ok(catalog::look_up(path, &account.behaviour)?),
            _ => return None,
        })
    }
}

fn is_signed(request: &Request) -> bool {
    let basic = format!("Basic {}", BASE64_STANDARD.encode(LOGIN));
    match (request.header("accesskey"), request.header("secretkey")) {
        (None, None) => request.header("authorization") == Some(&basic),
        keys => keys == (Some(ACCESS_KEY), Some(SECRET_KEY)),
    }
}

fn enveloped(status: u16, mut body: Json) -> Response {
    body["ResponseContext"] = json!({ "RequestId": new_id() });
    Response::json(status, body)
}

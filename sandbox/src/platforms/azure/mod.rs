//! Azure's sign-in and Fleet APIs.

mod aks;
mod behaviour;
mod documents;
mod entra;
mod operations;
mod rate_limit;
mod reply;
mod routes;
mod run;
mod store;
mod strategy;

use std::sync::Mutex;

use async_trait::async_trait;
use serde_json::json;

use self::entra::Entra;
use self::rate_limit::Bucket;
use self::reply::Refusal;
use self::store::Store;
use crate::clock::Clock;
use crate::host::Host;
use crate::message::{Request, Response};
use crate::platform::{Object, Platform, Result, Role};

const SUBSCRIPTION: &str = "00000000-0000-0000-0000-000000000000";
const TENANT: &str = "11111111-1111-1111-1111-111111111111";

pub struct Azure {
    resource_manager: String,
    authority: String,
    clock: Clock,
    state: Mutex<State>,
}

struct State {
    entra: Entra,
    store: Store,
    reads: Bucket,
    writes: Bucket,
    polls: Bucket,
}

pub async fn start(host: &mut Host) -> Result<Azure> {
    let (resource_manager, authority) = (host.listen_http()?, host.listen_https()?);
    let store =
        Store { kubeconfig: super::kubernetes::admin_kubeconfig(host)?, ..Store::default() };
    let state = State {
        entra: Entra::new(&resource_manager),
        store,
        reads: Bucket::new("reads", 250.0, 25.0),
        writes: Bucket::new("writes", 200.0, 10.0),
        polls: Bucket::new("operation-reads", 200.0, 2.0),
    };
    Ok(Azure { resource_manager, authority, clock: host.clock.clone(), state: Mutex::new(state) })
}

impl Azure {
    /// The state, with everything that was due by now having happened.
    fn state(&self) -> std::sync::MutexGuard<'_, State> {
        let mut state = self.state.lock().unwrap();
        state.store.advance_to(self.clock.now());
        state
    }
}

#[async_trait]
impl Platform for Azure {
    fn variables(&self) -> Vec<(&'static str, String)> {
        vec![
            ("ARM_ENDPOINT", self.resource_manager.clone()),
            ("AZURE_AUTHORITY_HOST", self.authority.clone()),
            // Other Azure providers find their endpoints through this, and so find none.
            ("ARM_METADATA_HOSTNAME", self.authority.replace("https://", "")),
            (
                "ARM_MSI_ENDPOINT",
                format!("{}/metadata/identity/oauth2/token", self.resource_manager),
            ),
            ("ARM_SUBSCRIPTION_ID", SUBSCRIPTION.to_owned()),
            ("ARM_TENANT_ID", TENANT.to_owned()),
            ("ARM_CLIENT_ID", entra::CLIENT_ID.to_owned()),
            ("ARM_CLIENT_SECRET", entra::CLIENT_SECRET.to_owned()),
        ]
    }

    fn credentials(&self) -> Vec<(&'static str, String)> {
        vec![("authorization", format!("Bearer {}", self.state().entra.issue_token(60)))]
    }

    async fn handle(&self, request: &Request) -> Response {
        let State { entra, store, reads, writes, polls } = &mut *self.state();
        if self.role(request) == Role::SignIn {
            return entra.handle(request, &store.behaviour);
        }
        let bucket = match (request.method(), &request.segments()[..]) {
            ("GET", [.., "operations" | "operationresults", _]) => polls,
            ("GET", _) => reads,
            _ => writes,
        };
        bucket.admit(self.clock.speed(), || {
            let answer = entra.verify(request).and_then(|()| routes::answer(store, request));
            answer.unwrap_or_else(Response::from)
        })
    }

    async fn objects(&self) -> Vec<Object> {
        let state = self.state();
        let objects = state.store.objects.values().map(|object| {
            let mut shown = object.show();
            if object.has_joined_hub {
                shown["hasJoinedHub"] = true.into();
            }
            Object::new(object.kind.name(), &object.id, shown)
        });
        objects.collect()
    }

    async fn control(&self, request: &Request) -> Result<Response> {
        let State { entra, store, .. } = &mut *self.state();
        let body = match (request.method(), &request.segments()[..]) {
            ("PATCH", ["behaviour"]) => request.amend(&mut store.behaviour)?,
            ("POST", ["tokens"]) => json!({
                "accessToken": entra.issue_token(store.behaviour.token_seconds),
                "federatedToken": entra.issue_federated_token(),
                "jobToken": entra::JOB_TOKEN,
            }),
            ("DELETE", ["tokens"]) => {
                entra.expire_tokens();
                json!({})
            }
            ("POST", ["certificates"]) => entra.register(&request.json()).map(|()| json!({}))?,
            _ => return Ok(Response::no_route(request)),
        };
        Ok(Response::json(200, body))
    }

    fn error(&self, status: u16, message: &str) -> Response {
        let code = match status {
            400 => "BadRequest",
            401 => "ExpiredAuthenticationToken",
            403 => "AuthorizationFailed",
            404 => "ResourceNotFound",
            409 => "Conflict",
            412 => "PreconditionFailed",
            429 => "TooManyRequests",
            _ => "InternalServerError",
        };
        Refusal::new(status, code, message).into()
    }

    fn role(&self, request: &Request) -> Role {
        match request.segments()[..] {
            ["subscriptions", .., "listCredentials" | "listClusterUserCredential"] => Role::Read,
            ["subscriptions", ..] => Role::of_method(request),
            _ => Role::SignIn,
        }
    }
}

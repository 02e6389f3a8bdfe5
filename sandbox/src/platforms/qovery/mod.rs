//! Qovery's API. `docs/sandbox/qovery.md` describes how it behaves and what can be varied.
//!
//! A request passes the `gate`, is matched in `routes`, and acts on the `world`. Each kind of object has a function
//! that reads a request into the document to save.

mod account;
mod alerts;
mod argocd;
mod built_ins;
mod clone;
mod cluster;
mod credentials;
mod database;
mod dns;
mod environment;
mod features;
mod form;
mod gate;
mod git;
mod groups;
mod helm;
mod job;
mod logs;
mod options;
mod owned_variables;
mod queue;
mod registries;
mod releases;
mod reply;
mod roles;
mod routes;
mod rules;
mod runs;
mod service;
mod settings;
mod stages;
mod statuses;
mod store;
mod terraform;
mod variables;
mod workload;
mod world;

use async_trait::async_trait;
use serde_json::{Value, json};
use tokio::sync::{Mutex, MutexGuard};

use self::options::Options;
use self::world::World;
use crate::clock::Clock;
use crate::host::Host;
use crate::message::{Request, Response};
use crate::platform::{Object, Platform, Result, Role};
use crate::platforms::json::Fields;

pub struct Qovery {
    origin: String,
    clock: Clock,
    world: Mutex<World>,
}

pub async fn start(host: &mut Host) -> Result<Qovery> {
    let kubeconfig = super::kubernetes::admin_kubeconfig(host)?;
    let mut world = World { kubeconfig, ..World::default() };
    world.add_first_organization();
    Ok(Qovery { origin: host.listen_http()?, clock: host.clock.clone(), world: Mutex::new(world) })
}

impl Qovery {
    /// The world as it is now.
    async fn world(&self) -> MutexGuard<'_, World> {
        let mut world = self.world.lock().await;
        world.advance(self.clock.now());
        world
    }
}

#[async_trait]
impl Platform for Qovery {
    fn variables(&self) -> Vec<(&'static str, String)> {
        vec![
            ("QOVERY_API_URL", self.origin.clone()),
            ("QOVERY_API_TOKEN", gate::TOKEN.into()),
            ("FLOTILLA_SANDBOX_QOVERY_ORG", account::ORGANIZATION.into()),
        ]
    }

    fn credentials(&self) -> Vec<(&'static str, String)> {
        vec![("authorization", format!("Bearer {}", gate::CONSOLE_SESSION))]
    }

    async fn handle(&self, request: &Request) -> Response {
        self.world().await.serve(request, self.role(request))
    }

    async fn objects(&self) -> Vec<Object> {
        let world = self.world().await;
        let live = world.store.all().filter(|object| !object.automatic).map(|object| {
            let place = json!({
                "parent": object.parent, "state": object.status.state,
                "deployment_status": object.status.freshness(),
            });
            let state = object.fields.clone().with(object.extras.clone()).with(place);
            Object::new(format!("{:?}", object.kind), &object.id, state)
        });
        live.collect()
    }

    async fn control(&self, request: &Request) -> Result<Response> {
        let mut world = self.world().await;
        match (request.method(), &request.segments()[..]) {
            ("GET", ["options"]) => {}
            ("DELETE", ["options"]) => world.options = Options::default(),
            ("POST", ["options"]) => {
                world.options = serde_json::from_value(patched(json!(world.options), request)?)?;
            }
            ("PUT", ["organizations", ""]) => return Err("the ID is missing".into()),
            ("PUT", ["organizations", id]) if world.store.get(id).is_none() => {
                world.add_organization(id, id);
            }
            ("PUT", ["organizations", _]) => {}
            ("POST", ["commits"]) => world.push(request.parse()?),
            ("POST", ["objects", id]) => {
                let Some(object) = world.store.get(id) else {
                    return Ok(Response::message(404, "no object has this ID"));
                };
                let fields = patched(object.fields.clone(), request)?;
                world.store.replace(id, fields.clone());
                return Ok(Response::json(200, fields));
            }
            _ => return Ok(Response::no_route(request)),
        }
        Ok(Response::json(200, json!(world.options)))
    }

    fn error(&self, status: u16, message: &str) -> Response {
        Response::json(status, json!({"status": status, "detail": message}))
    }

    fn role(&self, request: &Request) -> Role {
        if request.path().ends_with("/argoCdConfig/check") {
            Role::Read
        } else {
            Role::of_method(request)
        }
    }
}

/// Replaces the top-level fields that the body names, and removes those that it sets to null.
fn patched(mut document: Value, request: &Request) -> Result<Value> {
    let patch: serde_json::Map<_, _> = request.parse()?;
    for key in patch.keys() {
        document.remove(key);
    }
    Ok(document.with(patch.into()))
}

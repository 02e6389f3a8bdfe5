//! The control API, at `FLOTILLA_SANDBOX_URL`.

use std::collections::HashMap;
use std::sync::{Arc, Mutex};

use async_trait::async_trait;
use serde::Deserialize;
use serde_json::{Value as Json, json};

use crate::clock::{Clock, checked_speed};
use crate::environment::Environment;
use crate::gateway::{Gateway, Traffic};
use crate::message::{Request, Response, set_header};
use crate::platform::Result;
use crate::server::Service;

pub struct Control {
    pub clock: Clock,
    pub environment: Environment,
    pub gateways: Vec<Arc<Gateway>>,
    pub traffic: Arc<Traffic>,
    /// The status of each health endpoint that has been given one.
    pub health: Mutex<HashMap<String, u16>>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Health {
    status: u16,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Adjustment {
    speed: Option<f64>,
    #[serde(default)]
    advance: f64,
}

#[async_trait]
impl Service for Control {
    async fn answer(&self, request: Request) -> Option<Response> {
        Some(self.route(&request).await.unwrap_or_else(|error| Response::message(400, error)))
    }
}

impl Control {
    async fn route(&self, request: &Request) -> Result<Response> {
        let Traffic { log, faults, .. } = &*self.traffic;
        let body = match (request.method(), &request.segments()[..]) {
            ("GET", ["environment"]) => {
                let unset: Vec<_> = self.environment.unset().collect();
                json!({ "set": self.environment.set, "unset": unset })
            }
            ("GET", ["requests"]) => {
                let since = request.query("since").map_or(Ok(0), |index| index.parse());
                log.since(since.map_err(|_| "since must be a request's index")?)
            }
            ("GET", ["requests", "count"]) => log.count().into(),
            ("GET", ["objects"]) => self.objects().await,
            ("POST", ["faults"]) => {
                faults.arm(request, &self.names())?;
                return Ok(Response::empty(204));
            }
            ("DELETE", ["faults"]) => {
                faults.clear();
                return Ok(Response::empty(204));
            }
            ("GET", ["clock"]) => self.time(),
            ("POST", ["clock"]) => self.adjust_clock(request.parse()?)?,
            ("GET", ["health", name]) => {
                let status = self.health.lock().unwrap().get(*name).copied().unwrap_or(200);
                return Ok(Response::json(status, json!({ "healthy": status < 300 })));
            }
            ("PUT", ["health", name]) => {
                let Health { status: status @ 200..600 } = request.parse()? else {
                    return Err("status must be from 200 to 599".into());
                };
                self.health.lock().unwrap().insert((*name).to_owned(), status);
                return Ok(Response::empty(204));
            }
            (_, ["platforms", name, ..]) => {
                let gateway = self.gateway(name)?;
                return gateway.platform.control(&request.rebased(&gateway.origin, 2)).await;
            }
            (_, ["vendor", name, ..]) => return Ok(call(self.gateway(name)?, request).await),
            _ => return Ok(Response::no_route(request)),
        };
        Ok(Response::json(200, body))
    }

    fn names(&self) -> Vec<&str> {
        self.gateways.iter().map(|gateway| gateway.name).collect()
    }

    fn gateway(&self, name: &str) -> Result<&Gateway> {
        let found = self.gateways.iter().find(|gateway| gateway.name == name);
        Ok(found.ok_or_else(|| format!("{name:?} is not one of {}", self.names().join(", ")))?)
    }

    async fn objects(&self) -> Json {
        let mut all = Vec::new();
        for gateway in &self.gateways {
            for object in gateway.platform.objects().await {
                let mut object = json!(object);
                object["platform"] = gateway.name.into();
                all.push(object);
            }
        }
        all.into()
    }

    fn time(&self) -> Json {
        json!({ "speed": self.clock.speed(), "now": self.clock.now() })
    }

    fn adjust_clock(&self, Adjustment { speed, advance }: Adjustment) -> Result<Json> {
        if advance < 0.0 {
            return Err("the clock cannot go back".into());
        }
        self.clock.adjust(checked_speed(speed.unwrap_or(self.clock.speed()))?, advance);
        Ok(self.time())
    }
}

/// A signed call to the vendor's API that is neither logged nor faulted.
async fn call(gateway: &Gateway, request: &Request) -> Response {
    let mut request = request.rebased(&gateway.origin, 2);
    for (name, value) in gateway.platform.credentials() {
        set_header(&mut request.headers, name, &value);
    }
    gateway.pass_on(request).await
}

//! What stands in front of every platform: the log and the faults.

use std::sync::Arc;
use std::time::Duration;

use async_trait::async_trait;
use serde_json::Value as Json;
use tokio::sync::watch;

use crate::faults::{Effect, Faults};
use crate::log::Log;
use crate::message::{Request, Response};
use crate::platform::{Platform, Role};
use crate::server::Service;

const PROXY_PAGE: &str = "<!DOCTYPE html><html><body><h1>Back in a moment</h1></body></html>";

/// What the gateways and the control API share.
pub struct Traffic {
    pub log: Log,
    pub faults: Faults,
    /// An origin that is no platform's.
    pub elsewhere: String,
}

pub struct Gateway {
    pub name: &'static str,
    /// The platform's first listener.
    pub origin: String,
    pub platform: Arc<dyn Platform>,
    pub traffic: Arc<Traffic>,
}

#[async_trait]
impl Service for Gateway {
    async fn answer(&self, request: Request) -> Option<Response> {
        let Traffic { log, faults, .. } = &*self.traffic;
        let role = self.platform.role(&request);
        let cleared = faults.watch_clearing();
        let fault = faults.strike(self.name, role, &request);
        let index = log.received(self.name, role, &request, fault.clone());
        let response = match fault {
            Some(effect) => self.go_wrong(effect, request, cleared).await?,
            None => self.pass_on(request).await,
        };
        log.answered(index, &response);
        Some(response)
    }
}

impl Gateway {
    /// A task of its own keeps a client that leaves from cutting the effect short.
    pub async fn pass_on(&self, request: Request) -> Response {
        let platform = self.platform.clone();
        let handled = tokio::spawn(async move { platform.handle(&request).await }).await;
        handled.unwrap_or_else(|bug| self.platform.error(500, &format!("sandbox bug: {bug}")))
    }

    async fn go_wrong(
        &self,
        effect: Effect,
        request: Request,
        mut cleared: watch::Receiver<()>,
    ) -> Option<Response> {
        let error = |status, message: Option<String>| {
            self.platform.error(status, message.as_deref().unwrap_or("a fault was injected"))
        };
        Some(match effect {
            Effect::FailBefore { status, message } => error(status, message),
            Effect::FailAfter { status, message } => {
                self.pass_on(request).await;
                error(status, message)
            }
            Effect::DropBefore {} => return None,
            Effect::DropAfter {} => {
                self.pass_on(request).await;
                return None;
            }
            Effect::HangBefore {} => {
                cleared.changed().await.ok()?;
                self.pass_on(request).await
            }
            Effect::HangAfter {} => {
                let response = self.pass_on(request).await;
                cleared.changed().await.ok()?;
                response
            }
            Effect::Delay { seconds } => {
                tokio::time::sleep(Duration::try_from_secs_f32(seconds).unwrap_or_default()).await;
                self.pass_on(request).await
            }
            Effect::Throttle { retry_after } => self
                .platform
                .error(429, "too many requests")
                .with_header("retry-after", retry_after.unwrap_or(1)),
            Effect::Truncate {} => truncated(self.pass_on(request).await),
            Effect::Html {} => Response::text(200, "text/html", PROXY_PAGE),
            Effect::ExpireToken {} => self.platform.error(401, "the token has expired"),
            Effect::Echo { status } => self.platform.error(status, &echo(&request)),
            Effect::Redirect {} => Response::empty(307)
                .with_header("location", format!("{}{}", self.traffic.elsewhere, request.uri)),
            Effect::Answer { status, body: Json::String(page) } => {
                Response::text(status, "text/html", page)
            }
            Effect::Answer { status, body } => Response::json(status, body),
            Effect::Ignore {} => self.without_effect(request).await,
        })
    }

    /// The most plausible success for a write that does nothing: the object as it still is, or
    /// else the request's own body.
    async fn without_effect(&self, request: Request) -> Response {
        let mut read = request.clone();
        (read.method, read.body) = (http::Method::GET, Vec::new());
        match self.pass_on(read).await {
            object if object.status == 200 && request.method() != "POST" => object,
            _ => Response::text(200, "application/json", request.body),
        }
    }
}

fn truncated(mut response: Response) -> Response {
    response.body.truncate(response.body.len() / 2);
    response
}

fn echo(request: &Request) -> String {
    let headers = request.headers.iter().filter_map(|(name, value)| {
        let signs = ["authorization", "key", "token"].iter().any(|s| name.as_str().contains(s));
        signs.then(|| format!("{name}: {}", String::from_utf8_lossy(value.as_bytes())))
    });
    let headers = headers.collect::<Vec<_>>().join(", ");
    let body = String::from_utf8_lossy(&request.body);
    format!("cannot accept {} {} with {headers} and {body}", request.method, request.uri)
}

/// The origin that redirects lead to. A request that reaches it is logged as `elsewhere`.
pub struct Elsewhere(pub Arc<Traffic>);

#[async_trait]
impl Service for Elsewhere {
    async fn answer(&self, request: Request) -> Option<Response> {
        let index = self.0.log.received("elsewhere", Role::of_method(&request), &request, None);
        let response = Response::no_route(&request);
        self.0.log.answered(index, &response);
        Some(response)
    }
}

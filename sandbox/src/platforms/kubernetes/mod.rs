//! A real Kubernetes API server, behind a proxy.

use async_trait::async_trait;

use crate::host::Host;
use crate::message::{Request, Response};
use crate::platform::{Object, Platform, Result};

pub struct Kubernetes {
    origin: String,
}

pub async fn start(host: &mut Host) -> Result<Kubernetes> {
    Ok(Kubernetes { origin: host.listen_https()? })
}

#[async_trait]
impl Platform for Kubernetes {
    fn variables(&self) -> Vec<(&'static str, String)> {
        Vec::new()
    }

    fn credentials(&self) -> Vec<(&'static str, String)> {
        Vec::new()
    }

    async fn handle(&self, request: &Request) -> Response {
        Response::no_route(request)
    }

    async fn objects(&self) -> Vec<Object> {
        Vec::new()
    }
}

//! Outscale's OKS API.

use async_trait::async_trait;

use crate::host::Host;
use crate::message::{Request, Response};
use crate::platform::{Object, Platform, Result};

pub struct Outscale {
    origin: String,
}

pub async fn start(host: &mut Host) -> Result<Outscale> {
    Ok(Outscale { origin: host.listen_http()? })
}

#[async_trait]
impl Platform for Outscale {
    fn variables(&self) -> Vec<(&'static str, String)> {
        vec![("OSC_ENDPOINT_OKS", format!("{}/api/v2", self.origin))]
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

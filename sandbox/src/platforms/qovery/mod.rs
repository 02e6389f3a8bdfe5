//! Qovery's API.

use async_trait::async_trait;

use crate::host::Host;
use crate::message::{Request, Response};
use crate::platform::{Object, Platform, Result};

pub struct Qovery {
    origin: String,
}

pub async fn start(host: &mut Host) -> Result<Qovery> {
    Ok(Qovery { origin: host.listen_http()? })
}

#[async_trait]
impl Platform for Qovery {
    fn variables(&self) -> Vec<(&'static str, String)> {
        vec![("QOVERY_API_URL", self.origin.clone())]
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

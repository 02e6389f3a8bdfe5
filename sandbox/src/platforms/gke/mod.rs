//! The GKE Multi-Cloud API.

use async_trait::async_trait;

use crate::host::Host;
use crate::message::{Request, Response};
use crate::platform::{Object, Platform, Result};

pub struct Gke {
    origin: String,
}

pub async fn start(host: &mut Host) -> Result<Gke> {
    Ok(Gke { origin: host.listen_http()? })
}

#[async_trait]
impl Platform for Gke {
    fn variables(&self) -> Vec<(&'static str, String)> {
        vec![("GOOGLE_CONTAINER_AZURE_CUSTOM_ENDPOINT", format!("{}/v1/", self.origin))]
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

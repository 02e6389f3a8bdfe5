//! Azure's sign-in and Fleet APIs.

use async_trait::async_trait;

use crate::host::Host;
use crate::message::{Request, Response};
use crate::platform::{Object, Platform, Result};

pub struct Azure {
    origin: String,
}

pub async fn start(host: &mut Host) -> Result<Azure> {
    Ok(Azure { origin: host.listen_https()? })
}

#[async_trait]
impl Platform for Azure {
    fn variables(&self) -> Vec<(&'static str, String)> {
        vec![("AZURE_AUTHORITY_HOST", self.origin.clone())]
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

//! The GKE Multi-Cloud API for every region at once, with Google's token routes beside it.

mod behaviour;
mod catalog;
mod identity;
mod messages;
mod operation;
mod paths;
mod routes;
mod rules;
mod service;
mod status;

use std::sync::{Mutex, MutexGuard};

use async_trait::async_trait;
use serde_json::json;

use self::identity::{ACCESS_TOKEN, Identity};
use self::rules::Kind;
use self::service::Service;
use self::status::Code;
use crate::host::Host;
use crate::message::{Request, Response};
use crate::platform::{Object, Platform, Result, Role};

pub struct Gke {
    origin: String,
    service: Mutex<Service>,
    identity: Mutex<Identity>,
}

pub async fn start(host: &mut Host) -> Result<Gke> {
    let endpoint = host.origin_of("kubernetes")?.replace("https://", "");
    Ok(Gke {
        origin: host.listen_http()?,
        service: Mutex::new(Service::new(host.clock.clone(), host.authority.clone(), endpoint)),
        identity: Mutex::default(),
    })
}

#[async_trait]
impl Platform for Gke {
    fn variables(&self) -> Vec<(&'static str, String)> {
        let origin = &self.origin;
        vec![
            ("GOOGLE_PROJECT", catalog::PROJECT.into()),
            ("GOOGLE_REGION", catalog::REGION.into()),
            ("GOOGLE_OAUTH_ACCESS_TOKEN", ACCESS_TOKEN.into()),
            ("GOOGLE_CONTAINER_AZURE_CUSTOM_ENDPOINT", format!("{origin}/v1/")),
            ("GOOGLE_IAM_CREDENTIALS_CUSTOM_ENDPOINT", format!("{origin}/iam/v1/")),
            ("GOOGLE_RESOURCE_MANAGER_CUSTOM_ENDPOINT", format!("{origin}/resourcemanager/v1/")),
            ("GOOGLE_STS_CUSTOM_ENDPOINT", format!("{origin}/sts/v1/")),
            ("GCE_METADATA_HOST", origin.trim_start_matches("http://").into()),
        ]
    }

    fn credentials(&self) -> Vec<(&'static str, String)> {
        vec![("authorization", format!("Bearer {ACCESS_TOKEN}"))]
    }

    async fn handle(&self, request: &Request) -> Response {
        if Identity::is_token_route(request) {
            return self.identity().answer(request);
        }
        if !self.identity().is_signed(request) {
            return Code::Unauthenticated
                .saying("The request has no valid credentials.")
                .response();
        }
        match request.segments()[..] {
            ["v1", "projects", project, "locations", location, ref path @ ..] => {
                routes::answer(&mut self.service(), request, project, location, path)
            }
            ["resourcemanager", "v1", "projects", id] => {
                let number = catalog::project_number(id);
                Response::json(200, json!({ "projectId": id, "projectNumber": number }))
            }
            _ => routes::front_end_404(),
        }
    }

    async fn objects(&self) -> Vec<Object> {
        let service = self.service();
        let objects = service.objects.iter().filter_map(|(name, object)| {
            Some(Object::new(Kind::of(name)?.message_name(), name, object.clone()))
        });
        objects.collect()
    }

    async fn control(&self, request: &Request) -> Result<Response> {
        match (request.method(), &request.segments()[..]) {
            ("PATCH", ["behaviour"]) => {
                return Ok(Response::json(200, request.amend(&mut self.service().behaviour)?));
            }
            ("GET", ["credentials", kind]) => {
                let file = self.identity().credentials_file(kind, &self.origin)?;
                return Ok(Response::json(200, file));
            }
            ("POST", ["failures"]) => self.service().failures.push(request.parse()?),
            ("DELETE", ["tokens"]) => self.identity().expire_tokens(),
            _ => return Ok(Response::no_route(request)),
        }
        Ok(Response::empty(204))
    }

    fn error(&self, status: u16, message: &str) -> Response {
        Code::of_http(status).saying(message).response_with(status)
    }

    fn role(&self, request: &Request) -> Role {
        match request.query("validateOnly").as_deref() {
            _ if Identity::is_token_route(request) => Role::SignIn,
            Some("true") => Role::Read,
            _ => Role::of_method(request),
        }
    }
}

impl Gke {
    /// The service, brought up to the present.
    fn service(&self) -> MutexGuard<'_, Service> {
        let mut service = self.service.lock().unwrap();
        service.catch_up();
        service
    }

    fn identity(&self) -> MutexGuard<'_, Identity> {
        self.identity.lock().unwrap()
    }
}

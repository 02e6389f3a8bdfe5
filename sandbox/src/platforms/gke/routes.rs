//! The routes of the Multi-Cloud API, below `/v1/projects/PROJECT/locations/LOCATION`.

use jiff::{SignedDuration, Timestamp};
use serde_json::{Value as Json, json};

use super::behaviour::Availability;
use super::catalog::{is_region, project_number, server_config};
use super::operation::Operation;
use super::paths::text;
use super::rules::{Kind, cluster_of};
use super::service::Service;
use super::status::{Answer, Code, invalid};
use crate::message::{Request, Response};
use crate::platforms::kubernetes;

/// Pages may be shorter than was asked for.
const LONGEST_PAGE: usize = 3;

pub fn answer(
    service: &mut Service,
    request: &Request,
    project: &str,
    location: &str,
    path: &[&str],
) -> Response {
    let availability = service.behaviour.service;
    if availability == Availability::ShutDown || !is_region(location) {
        return front_end_404();
    }
    if availability == Availability::Disabled {
        let message = format!("The GKE Multi-Cloud API is disabled in project {project}.");
        let mut refusal = Code::PermissionDenied.saying(message);
        refusal.reason = Some("SERVICE_DISABLED");
        return refusal.response();
    }
    let number = project_number(project);
    let name = format!("projects/{number}/locations/{location}/{}", path.join("/"));
    match route(service, request, &name, path) {
        Some(Ok(mut body)) => {
            if service.behaviour.names_hold_project_ids {
                rename(&mut body, &format!("projects/{number}/"), &format!("projects/{project}/"));
            }
            Response::json(200, body)
        }
        Some(Err(refusal)) => refusal.response(),
        None => Code::NotFound.saying("Method not found.").response(),
    }
}

/// What Google's front end says of a host or path that no API serves.
pub fn front_end_404() -> Response {
    let page = "<!DOCTYPE html><html><title>Error 404 (Not Found)</title>No such URL.</html>";
    Response::text(404, "text/html; charset=UTF-8", page)
}

fn route(service: &mut Service, request: &Request, name: &str, path: &[&str]) -> Option<Answer> {
    if let Some((name, verb)) = name.rsplit_once(':') {
        return match (request.method(), path, verb) {
            ("POST", ["operations", _], "cancel") => Some(service.cancel(name)),
            ("GET", ["azureClusters", _], "generateAzureAccessToken") => {
                Some(service.find(name).map(|_| cluster_token()))
            }
            _ => None,
        };
    }
    Some(match (request.method(), path, Kind::in_collection(name), Kind::of(name)) {
        ("GET", ["azureServerConfig"], ..) => Ok(server_config(name)),
        ("GET", ["operations"], ..) => {
            let here = service.operations.iter().filter(|each| each.name.starts_with(name));
            page(request, "operations", here.map(Operation::show).collect())
        }
        ("GET", ["operations", _], ..) => service.operation(name).map(|found| found.show()),
        ("GET", [.., key], Some(_), _) => match cluster_of(name).map(|parent| service.find(parent))
        {
            Some(Err(missing)) => Err(missing),
            _ => page(request, key, service.members(name).cloned().collect()),
        },
        ("POST", _, Some(kind), _) => service.create(kind, name, request),
        ("GET", _, _, Some(_)) => service.find(name).cloned(),
        ("PATCH", _, _, Some(kind)) if kind != Kind::Client => service.update(kind, name, request),
        ("DELETE", _, _, Some(kind)) => service.delete(kind, name, request),
        _ => return None,
    })
}

fn page(request: &Request, key: &str, mut items: Vec<Json>) -> Answer {
    let size = match request.query("pageSize").map(|size| size.parse()) {
        None | Some(Ok(0)) => LONGEST_PAGE,
        Some(Ok(size)) => LONGEST_PAGE.min(size),
        Some(Err(_)) => return Err(invalid("page_size is not a number.")),
    };
    let after = hex::decode(request.query("pageToken").unwrap_or_default());
    let after = after.map_err(|_| invalid("page_token is not valid."))?;
    items.retain(|item| text(item, "name").as_bytes() > &after[..]);
    items.sort_by(|a, b| text(a, "name").cmp(text(b, "name")));
    items.truncate(size);
    let mut page = json!({});
    // A full page always has a token, so the last one may be empty.
    if let Some(last) = items.get(size - 1) {
        page["nextPageToken"] = hex::encode(text(last, "name")).into();
    }
    if !items.is_empty() {
        page[key] = items.into();
    }
    Ok(page)
}

fn cluster_token() -> Json {
    let expiry = Timestamp::now() + SignedDuration::from_hours(1);
    json!({ "accessToken": kubernetes::TOKEN, "expirationTime": expiry.to_string() })
}

/// Changes the start of every `name` in an answer.
fn rename(value: &mut Json, from: &str, to: &str) {
    if let Some(Json::String(name)) = value.get_mut("name") {
        *name = name.replacen(from, to, 1);
    }
    match value {
        Json::Array(items) => items.iter_mut().for_each(|item| rename(item, from, to)),
        Json::Object(fields) => fields.values_mut().for_each(|field| rename(field, from, to)),
        _ => {}
    }
}

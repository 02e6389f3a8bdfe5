//! Resource Manager's routes, and the rules that all of Fleet's objects share.

use base64::prelude::{BASE64_STANDARD, Engine as _};
use serde_json::{Value as Json, json};

use super::behaviour::Trouble;
use super::entra::AKS_APPLICATION;
use super::operations::Work;
use super::reply::{Answer, Refusal, page, require};
use super::store::{Address, Kind, Store, Stored};
use super::{SUBSCRIPTION, TENANT, aks, documents, run};
use crate::message::{Request, Response};
use crate::platforms::json::Fields;

const API_VERSION: &str = "2026-06-01";

pub fn answer(store: &mut Store, request: &Request) -> Answer {
    let given = request.segments();
    let lower: Vec<_> = given.iter().map(|segment| segment.to_lowercase()).collect();
    let lower: Vec<_> = lower.iter().map(String::as_str).collect();
    if lower.get(1) != Some(&SUBSCRIPTION) {
        return Err(Refusal::new(404, "SubscriptionNotFound", "The subscription was not found."));
    }
    let version = request.query("api-version");
    require(version.is_some(), "MissingApiVersionParameter", "The api-version is required.")?;
    let scope = |length: usize| format!("/{}", given[..length].join("/"));
    let (scope_length, rest) = match (request.method(), &lower[2..]) {
        ("GET", ["resourcegroups", _]) if store.behaviour.only_fleet_contributor => {
            let message =
                "The caller may not do 'Microsoft.Resources/subscriptions/resourcegroups/read'.";
            return Err(Refusal::new(403, "AuthorizationFailed", message));
        }
        ("GET", ["resourcegroups", _]) => {
            return Ok(Response::json(
                200,
                json!({ "id": scope(4), "name": given[3], "location": "westeurope" }),
            ));
        }
        (
            "GET",
            ["providers", _, "locations", _, route @ ("operations" | "operationresults"), id],
        ) => {
            return store.poll(request, route, id);
        }
        ("GET", ["providers", "microsoft.containerservice", "managedclusters"]) => {
            return aks::list(store, request);
        }
        (
            _,
            [
                "resourcegroups",
                _,
                "providers",
                "microsoft.containerservice",
                "managedclusters",
                _,
                rest @ ..,
            ],
        ) => {
            return aks::answer(store, request, &scope(8), rest);
        }
        (_, ["providers", "microsoft.containerservice", "fleets"]) => (2, &[][..]),
        (_, ["resourcegroups", _, "providers", "microsoft.containerservice", "fleets", ..]) => {
            (4, &given[7..])
        }
        _ => return Err(no_route()),
    };
    let is_current = version.as_deref() == Some(API_VERSION);
    require(is_current, "NoRegisteredProviderFound", "That api-version is not served.")?;
    let [name, rest @ ..] = rest else {
        return list(store, request, &scope(scope_length), Kind::Fleet);
    };
    let id = format!(
        "/subscriptions/{SUBSCRIPTION}/resourceGroups/{}/providers/Microsoft.ContainerService/fleets/{name}",
        given[3]
    );
    in_fleet(store, request, &Address { kind: Kind::Fleet, fleet: id.clone(), id }, rest)
}

fn in_fleet(store: &mut Store, request: &Request, fleet: &Address, path: &[&str]) -> Answer {
    let [collection, rest @ ..] = path else { return object(store, request, fleet) };
    if store.get(&fleet.id).is_none() {
        return Err(Refusal::new(
            404,
            "ParentResourceNotFound",
            format!("There is no {}.", fleet.id),
        ));
    }
    let kind = Kind::IN_FLEET.into_iter().find(|kind| kind.name().eq_ignore_ascii_case(collection));
    match (request.method(), kind, rest) {
        ("POST", None, []) if *collection == "listCredentials" => {
            credentials(store.existing(&fleet.id)?)
        }
        (_, None, _) if *collection == "gates" => run::gates(store, request, fleet, rest),
        (_, Some(kind), []) => list(store, request, &fleet.id, kind),
        (_, Some(kind), [name]) => object(store, request, &fleet.child(kind, name)),
        ("POST", Some(Kind::Run), [name, action]) => {
            run::act(store, request, &fleet.child(Kind::Run, name), action)
        }
        ("POST", Some(Kind::Profile), [name, "generateUpdateRun"]) => {
            generate_run(store, &fleet.child(Kind::Profile, name))
        }
        _ => Err(no_route()),
    }
}

pub fn no_route() -> Refusal {
    Refusal::new(404, "InvalidResourceType", "The resource type or method is not served.")
}

fn list(store: &Store, request: &Request, scope: &str, kind: Kind) -> Answer {
    if request.method() != "GET" {
        return Err(no_route());
    }
    Ok(page(request, &store.within(scope, kind).map(Stored::show).collect::<Vec<_>>()))
}

fn object(store: &mut Store, request: &Request, at: &Address) -> Answer {
    match (request.method(), at.kind) {
        ("GET", _) => Ok(Response::json(200, store.existing(&at.id)?.show())),
        ("PUT", _) => put(store, request, at),
        ("PATCH", Kind::Fleet | Kind::Member) => patch(store, request, at),
        ("DELETE", _) => delete(store, request, at),
        _ => Err(no_route()),
    }
}

fn put(store: &mut Store, request: &Request, at: &Address) -> Answer {
    let old = store.get(&at.id);
    check_version(request, old)?;
    if old.is_some()
        && store.behaviour.honours_if_none_match
        && request.header("if-none-match") == Some("*")
    {
        return Err(Refusal::new(412, "PreconditionFailed", "The resource exists already."));
    }
    check_idle(store, old)?;
    let (work, status) = if old.is_some() { (Work::Update, 200) } else { (Work::Create, 201) };
    let mut object = documents::build(store, at, &request.json())?;
    if at.kind == Kind::Member {
        if store.behaviour.only_fleet_contributor {
            let message = "The caller may not do 'Microsoft.ContainerService/managedClusters/write' on the linked scope.";
            return Err(Refusal::new(403, "LinkedAuthorizationFailed", message));
        }
        let fleet = &store.existing(&at.fleet)?.document;
        object.has_joined_hub = fleet["properties"]["hubProfile"]["fqdn"].is_string();
    }
    check_idle(store, Some(&object))?;
    let shown = object.show();
    store.insert(object);
    if takes_time(store, at) {
        store.begin(request, at, work, status)
    } else {
        Ok(Response::json(status, shown))
    }
}

fn patch(store: &mut Store, request: &Request, at: &Address) -> Answer {
    let mut merged = store.existing(&at.id)?.document.clone();
    check_version(request, store.get(&at.id))?;
    check_idle(store, store.get(&at.id))?;
    let body = request.json();
    for name in ["tags", "identity"].into_iter().filter(|name| !body[name].is_null()) {
        merged[name] = body[name].clone();
    }
    for name in ["group", "labels"].into_iter().filter(|name| !body["properties"][name].is_null()) {
        merged["properties"][name] = body["properties"][name].clone();
    }
    if merged["identity"]["type"] == "None" {
        merged["identity"].take();
    }
    let kept =
        ["status", "provisioningState"].map(|name| (name, merged["properties"][name].take()));
    let mut object = documents::build(store, at, &merged)?;
    object.has_joined_hub = store.existing(&at.id)?.has_joined_hub;
    for (name, value) in kept {
        object.document["properties"][name] = value;
    }
    let shown = object.show();
    store.insert(object);
    match store.behaviour.all_writes_are_long {
        true => store.begin(request, at, Work::Update, 202),
        false => Ok(Response::json(200, shown)),
    }
}

fn delete(store: &mut Store, request: &Request, at: &Address) -> Answer {
    let Some(object) = store.get(&at.id) else { return Ok(Response::empty(204)) };
    check_version(request, Some(object))?;
    check_idle(store, Some(object))?;
    if store.behaviour.members_block_deletion && store.within(&at.id, Kind::Member).next().is_some()
    {
        return Err(Refusal::new(409, "FleetHasMembers", "The fleet still has members."));
    }
    if takes_time(store, at) {
        store.existing(&at.id)?.touch();
        return store.begin(request, at, Work::Delete, 202);
    }
    store.remove(&at.id);
    Ok(Response::empty(if at.kind == Kind::Profile { 204 } else { 200 }))
}

fn takes_time(store: &Store, at: &Address) -> bool {
    matches!(at.kind, Kind::Fleet | Kind::Member) || store.behaviour.all_writes_are_long
}

pub fn check_version(request: &Request, object: Option<&Stored>) -> Answer<()> {
    match request.header("if-match") {
        Some(wanted) if !object.is_some_and(|o| wanted == "*" || o.document["eTag"] == wanted) => {
            Err(Refusal::new(412, "PreconditionFailed", "The eTag is not the resource's."))
        }
        _ => Ok(()),
    }
}

fn check_idle(store: &Store, object: Option<&Stored>) -> Answer<()> {
    let Some(object) = object else { return Ok(()) };
    let trouble = store.behaviour.trouble_of(object.property("clusterResourceId"));
    if object.operation.is_some() || matches!(trouble, Some(Trouble::Busy)) {
        return Err(Refusal::new(409, "OperationNotAllowed", "Another operation is in progress."));
    }
    Ok(())
}

fn credentials(fleet: &Stored) -> Answer {
    let host = fleet.document["properties"]["hubProfile"].text("fqdn");
    require(!host.is_empty(), "OperationNotAllowed", "The fleet has no hub.")?;
    let login = json!({
        "apiVersion": "client.authentication.k8s.io/v1beta1", "command": "kubelogin",
        "args": [
            "get-token", "--environment", "AzurePublicCloud", "--server-id", AKS_APPLICATION,
            "--client-id", "80faf920-1908-4b52-b5ef-a8e7bedfc67a", "--tenant-id", TENANT,
            "--login", "devicecode",
        ],
    });
    let kubeconfig = format!(
        "apiVersion: v1\nkind: Config\ncurrent-context: hub\n\
         clusters: [{{name: hub, cluster: {{server: \"https://{host}\"}}}}]\n\
         users: [{{name: user, user: {{exec: {login}}}}}]\n\
         contexts: [{{name: hub, context: {{cluster: hub, user: user}}}}]\n"
    );
    let entry = json!({ "name": "clusterUser", "value": BASE64_STANDARD.encode(kubeconfig) });
    Ok(Response::json(200, json!({ "kubeconfigs": [entry] })))
}

/// Creates the run for today's release, once, without starting it.
fn generate_run(store: &mut Store, profile: &Address) -> Answer {
    let source: Json = store.existing(&profile.id)?.document["properties"].clone();
    let upgrade = match source["channel"].as_str() {
        Some("NodeImage") => json!({ "type": "NodeImageOnly" }),
        _ => {
            let minor = source["targetKubernetesVersion"].as_str().unwrap_or("1.33");
            json!({ "type": "Full", "kubernetesVersion": format!("{minor}.2") })
        }
    };
    let stem: String = profile.name().chars().take(36).collect();
    let at = profile.child(Kind::Run, &format!("auto-{stem}-release"));
    if store.get(&at.id).is_none() {
        let update = json!({ "upgrade": upgrade });
        let body = json!({ "updateStrategyId": source["updateStrategyId"], "managedClusterUpdate": update });
        let mut run = documents::build(store, &at, &json!({ "properties": body }))?;
        run.document["properties"]["autoUpgradeProfileId"] = profile.id.as_str().into();
        store.insert(run);
    }
    Ok(Response::json(200, json!({ "id": at.id })))
}

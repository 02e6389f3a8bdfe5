//! The routes that read the AKS clusters behind the members.

use std::collections::BTreeSet;

use base64::prelude::{BASE64_STANDARD, Engine as _};
use serde_json::{Value as Json, json};

use super::reply::{Answer, Refusal, page};
use super::routes::no_route;
use super::store::{Kind, Store};
use crate::message::{Request, Response};
use crate::platforms::json::Fields;

/// The subscription's clusters are those that are members of a fleet.
pub fn list(store: &Store, request: &Request) -> Answer {
    check_role(store)?;
    let members = store.objects.values().filter(|object| object.kind == Kind::Member);
    let ids = members.map(|member| member.document["properties"].text("clusterResourceId"));
    let ids: BTreeSet<_> =
        ids.filter(|id| id.to_lowercase().contains("/managedclusters/")).collect();
    Ok(page(request, &Vec::from_iter(ids.into_iter().map(|id| cluster(store, id)))))
}

/// `rest` is the path below the cluster, in lower case.
pub fn answer(store: &Store, request: &Request, id: &str, rest: &[&str]) -> Answer {
    check_role(store)?;
    let body = match (request.method(), rest) {
        ("GET", []) => cluster(store, id),
        ("GET", ["upgradeprofiles", "default"]) => {
            let [running, _] = store.clusters.versions(id);
            let offered = store.clusters.upgrades(id).into_iter();
            let upgrades: Json = offered.map(|it| json!({ "kubernetesVersion": it })).collect();
            json!({
                "id": format!("{id}/upgradeprofiles/default"), "name": "default",
                "properties": {
                    "controlPlaneProfile": { "kubernetesVersion": running, "osType": "Linux", "upgrades": upgrades },
                    "agentPoolProfiles": null,
                },
            })
        }
        ("POST", ["listclusterusercredential"]) => {
            let value = BASE64_STANDARD.encode(&store.kubeconfig);
            json!({ "kubeconfigs": [{ "name": "clusterUser", "value": value }] })
        }
        _ => return Err(no_route()),
    };
    Ok(Response::json(200, body))
}

fn check_role(store: &Store) -> Result<(), Refusal> {
    let message = "The caller may not do 'Microsoft.ContainerService/managedClusters/read'.";
    match store.behaviour.only_fleet_contributor {
        true => Err(Refusal::new(403, "AuthorizationFailed", message)),
        false => Ok(()),
    }
}

fn cluster(store: &Store, id: &str) -> Json {
    let [control_plane, nodes] = store.clusters.versions(id);
    json!({
        "id": id, "name": id.rsplit('/').next(), "location": "westeurope",
        "properties": {
            "provisioningState": "Succeeded",
            "kubernetesVersion": control_plane, "currentKubernetesVersion": control_plane,
            "agentPoolProfiles": [{ "name": "system", "currentOrchestratorVersion": nodes }],
        },
    })
}

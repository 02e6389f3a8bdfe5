//! Finds extensions of the API server that are down, and so would stop pods from coming back.

use serde_json::Value as Json;

use super::report::Finding;
use super::upgrade::Cluster;
use crate::json::{items, text};
use crate::kubernetes::{Kind, Selection, address_of, condition_of};
use crate::operation::Result;

const CONFIGURATIONS: [(&str, &str); 2] = [
    ("MutatingWebhookConfiguration", "mutatingwebhookconfigurations"),
    ("ValidatingWebhookConfiguration", "validatingwebhookconfigurations"),
];

/// Finds webhooks that fail closed, and whose Service has no ready endpoint.
pub async fn webhooks(cluster: &Cluster<'_>) -> Result<Vec<Finding>> {
    let mut findings = Vec::new();
    for (name, plural) in CONFIGURATIONS {
        let kind = Kind::cluster_scoped("admissionregistration.k8s.io/v1", name, plural);
        for configuration in cluster.client.list(cluster.op, &kind, None, "").await? {
            let strict = items(&configuration["webhooks"]).iter();
            let strict = strict.filter(|webhook| webhook["failurePolicy"] != "Ignore");
            let mut services: Vec<_> = strict.map(|it| &it["clientConfig"]["service"]).collect();
            services.retain(|service| service.is_object());
            services.dedup_by_key(|service| (&service["namespace"], &service["name"]));
            for service in services {
                let (namespace, name) = (text(&service["namespace"]), text(&service["name"]));
                if !has_endpoint(cluster, namespace, name).await? {
                    findings.push(Finding::new(
                        "webhook",
                        address_of(&kind, &configuration),
                        format!(
                            "its Service {namespace}/{name} has no ready endpoint, so every write \
                             that it covers is refused"
                        ),
                        "Bring its pods back, or delete the configuration if it is left over.",
                    ));
                    break;
                }
            }
        }
    }
    Ok(findings)
}

async fn has_endpoint(cluster: &Cluster<'_>, namespace: &str, name: &str) -> Result<bool> {
    let Cluster { op, client, .. } = cluster;
    let slices = Kind::namespaced("discovery.k8s.io/v1", "EndpointSlice", "endpointslices");
    let labels = format!("kubernetes.io/service-name={name}");
    let slices = client.list(op, &slices, Some(namespace), &labels).await?;
    let mut endpoints = slices.iter().flat_map(|slice| items(&slice["endpoints"]));
    if endpoints.any(|endpoint| endpoint["conditions"]["ready"] != false) {
        return Ok(true);
    }
    let service = Kind::namespaced("v1", "Service", "services").at(namespace, name);
    Ok(client.get(op, &service).await?.is_some_and(|it| it["spec"]["type"] == "ExternalName"))
}

pub async fn aggregated_apis(cluster: &Cluster<'_>) -> Result<Vec<Finding>> {
    let kind = Kind::cluster_scoped("apiregistration.k8s.io/v1", "APIService", "apiservices");
    let judge = |api: Json| {
        let (service, available) = (&api["spec"]["service"], condition_of(&api, "Available"));
        (service.is_object() && available["status"] != "True").then(|| {
            let (namespace, name) = (text(&service["namespace"]), text(&service["name"]));
            let reason = available["reason"].as_str().unwrap_or("not tried yet");
            Finding::new(
                "aggregated-api",
                address_of(&kind, &api),
                format!(
                    "its Service {namespace}/{name} has no ready endpoint ({reason}), so discovery \
                     fails for controllers and clients"
                ),
                "Bring its pods back, or delete the APIService if it is left over.",
            )
        })
    };
    cluster.client.select(cluster.op, &kind, Selection::WHOLE, judge).await
}

//! Which of our types a Terraform resource is, and which ID imports it.

use heck::ToUpperCamelCase;
use serde_json::Value as Json;

use crate::json::text;
use crate::kubernetes::yaml;

/// What a vendor's type names start with, and our module and prefix for the rest.
const VENDORS: [(&str, &str); 4] = [
    ("qovery_", "qovery:"),
    ("outscale_oks_", "outscale:Oks"),
    ("azurerm_kubernetes_fleet_", "azure:Fleet"),
    ("google_container_azure_", "gke:Azure"),
];

/// The type's name without its vendor, as in `container`.
pub fn noun(r#type: &str) -> &str {
    VENDORS.iter().find_map(|(prefix, _)| r#type.strip_prefix(prefix)).unwrap_or(r#type)
}

/// The token and the import ID, if we have such a type.
pub fn identify(r#type: &str, attributes: &Json) -> Option<(String, String)> {
    let (_, ours) = VENDORS.iter().find(|(prefix, _)| r#type.starts_with(prefix))?;
    let token = match r#type {
        "azurerm_kubernetes_fleet_manager" => format!("flotilla:{ours}"),
        _ => format!("flotilla:{ours}{}", noun(r#type).to_upper_camel_case()),
    };
    let get = |name: &str| text(&attributes[name]).to_owned();
    let id = match r#type {
        "qovery_argocd_credentials" | "qovery_cluster_dns_provider" => get("cluster_id"),
        "qovery_deployment" => get("environment_id"),
        "qovery_organization_member" => format!("{},{}", get("organization_id"), get("email")),
        "outscale_oks_manifest" => {
            let object = address_in(&get("object")).or_else(|| address_in(&get("manifest")))?;
            format!("{}/{object}", get("cluster_id"))
        }
        _ => get("id"),
    };
    Some((token, id))
}

fn address_in(manifest: &str) -> Option<String> {
    let documents = yaml::read(manifest).ok()?;
    let fields = documents.first()?.value.fields()?;
    let metadata = fields.get("metadata")?.fields()?;
    let (kind, name) = (fields.get("kind")?.text()?, metadata.get("name")?.text()?);
    let namespace = metadata.get("namespace").and_then(|it| it.text());
    let namespace = namespace.map(|it| format!("{it}/")).unwrap_or_default();
    Some(format!("{}/{kind}/{namespace}{name}", fields.get("apiVersion")?.text()?))
}

//! The services that an environment holds, also those that no program knows of.

use std::collections::BTreeMap;

use serde_json::Value as Json;

use super::client::{Qovery, into_results};
use crate::json::{items, text};
use crate::operation::{During, Error, Result};
use crate::resource::{Context, Findings};

const MOST_SERVICES_NAMED: usize = 5;

pub async fn services_in(cx: &Context, environment: &Json) -> Result<Vec<Json>> {
    let qovery = cx.platform::<Qovery>()?;
    let answer = qovery.get(&["environment", text(&environment["id"]), "services"]).fetch(cx).await;
    answer.and_then(into_results).during("listing the environment's services")
}

/// The services of these environments whose deletion destroys data, as a message names them.
pub async fn data_in(cx: &Context, environments: &[Json]) -> Result<Vec<String>> {
    let mut found = Vec::new();
    for environment in environments {
        found.extend(data_among(&services_in(cx, environment).await?));
    }
    Ok(found)
}

pub fn data_among(services: &[Json]) -> Vec<String> {
    let data = services.iter().filter_map(|service| {
        let what = match text(&service["service_type"]) {
            "DATABASE" => "the database",
            "TERRAFORM" => "the Terraform service",
            _ if items(&service["storage"]).is_empty() => return None,
            _ => "the volumes of",
        };
        Some(format!("{what} `{}`", text(&service["name"])))
    });
    data.collect()
}

/// The `value` of each service that has one. Services of two kinds can share a name, and then go
/// by `NAME (KIND)`.
pub fn by_name(
    services: &[Json],
    value: impl Fn(&Json) -> Option<String>,
) -> BTreeMap<String, String> {
    let valued: Vec<_> = services.iter().filter_map(|it| Some((it, value(it)?))).collect();
    let entries = valued.iter().map(|(service, value)| {
        let (name, kind) = (text(&service["name"]), text(&service["service_type"]).to_lowercase());
        let is_shared = valued.iter().filter(|(other, _)| other["name"] == name).count() > 1;
        (if is_shared { format!("{name} ({kind})") } else { name.to_owned() }, value.clone())
    });
    entries.collect()
}

/// Warns that a new `forceDestroy` does not apply to this replacement, whose delete sees only the
/// saved inputs.
pub fn warn_of_unsaved_consent(given: Option<bool>, saved: Option<bool>, findings: &mut Findings) {
    if given == Some(true) && saved != Some(true) {
        let reason = "is not saved yet, so a service that this program does not manage would stop \
                      the replacement halfway. If there is one, run `pulumi up` with only \
                      `forceDestroy` changed first";
        findings.warn("forceDestroy", reason);
    }
}

/// Fails if the environment holds services. `doomed` names what is about to be deleted: the
/// environment, or its project.
pub async fn refuse_unless_empty(cx: &Context, environment: &Json, doomed: &str) -> Result<()> {
    let services = services_in(cx, environment).await?;
    if services.is_empty() {
        return Ok(());
    }
    let named = services.iter().take(MOST_SERVICES_NAMED);
    let mut names: Vec<_> = named.map(|service| format!("`{}`", text(&service["name"]))).collect();
    if services.len() > names.len() {
        names.push(format!("and {} more", services.len() - names.len()));
    }
    let (name, names) = (text(&environment["name"]), names.join(", "));
    Err(Error::new(format!("the environment `{name}` still holds services: {names}")).with_hint(
        format!(
            "Delete them first. To delete them and their data with the {doomed}, set \
             `forceDestroy: true` on it and run `pulumi up` before you delete it. If it is being \
             replaced, undo the edit that replaces it for that one `up`."
        ),
    ))
}

//! The routes that write clusters.

use std::collections::BTreeSet;
use std::net::Ipv4Addr;

use serde_json::{Value as Json, json};

use super::account::{Account, Kind, Record, Work};
use super::catalog::{
    APPLIED_PLUGINS, OPTIONAL_PLUGINS, PLANS, SUBREGIONS, VERSIONS, version_after,
};
use super::projects;
use super::refusal::{Answer, Refusal, refuse_if};
use super::validation::Type::{Flag, Hour, Name, Object, Text, TextMap, Texts, WeekDay};
use super::validation::{Schema, cluster_range, overlap, parse, range, texts, whitelist};
use crate::platforms::json::Fields;

const MONO: &str = PLANS[0];
const ADMISSION: Schema =
    &[("enable_admission_plugins", Texts), ("disable_admission_plugins", Texts)];
const WINDOW: Schema =
    &[("duration_hours!", Hour), ("start_hour!", Hour), ("week_day!", WeekDay), ("tz", Text)];
const AUTO_WINDOW: Schema = &[
    ("enabled", Flag),
    ("duration_hours", Hour),
    ("start_hour", Hour),
    ("week_day", WeekDay),
    ("tz", Text),
];
const AUTO: Schema = &[
    ("minor_upgrade_maintenance!", Object(AUTO_WINDOW)),
    ("patch_upgrade_maintenance!", Object(AUTO_WINDOW)),
];
const OIDC: Schema = &[
    ("issuer-url!", Text),
    ("client-id!", Text),
    ("username-claim?", Text),
    ("username-prefix?", Text),
    ("groups-claim?", Texts),
    ("groups-prefix?", Text),
    ("required-claim?", TextMap),
];
const FIXED: Schema = &[
    ("name!", Name),
    ("project_id!", Text),
    ("version!", Text),
    ("cidr_pods!", Text),
    ("cidr_service!", Text),
    ("admin_whitelist!", Texts),
    ("cluster_dns", Text),
    ("admin_lbu", Flag),
    ("cp_multi_az", Flag),
    ("cp_subregions", Texts),
];
const CHANGEABLE: Schema = &[
    ("version?", Text),
    ("control_planes", Text),
    ("description?", Text),
    ("tags?", TextMap),
    ("quirks?", Texts),
    ("admin_whitelist?", Texts),
    ("admission_flags?", Object(ADMISSION)),
    ("auto_maintenances?", Object(AUTO)),
    ("maintenance_window?", Object(WINDOW)),
    ("auth?", Object(&[("oidc!", Object(OIDC))])),
    ("disable_api_termination?", Flag),
];

pub fn create(account: &mut Account, body: &Json) -> Answer {
    let defaults = json!({
        "description": "", "tags": {}, "cni": "cilium", "control_planes": PLANS[1],
        "admin_lbu": false, "cp_multi_az": false, "disable_api_termination": false,
        "admission_flags": admission(&Json::Null)?, "auto_maintenances": auto_windows(&Json::Null),
        "maintenance_window": null, "auth": null,
    });
    let mut cluster = defaults.with(parse(FIXED, body)?).with(settings(body)?);
    let (name, project_id) = (body.text("name"), body.text("project_id"));
    let project = projects::ready(account, project_id)?;
    cluster["cluster_dns"] = check_networks(&cluster, &project.fields)?.to_string().into();
    check_version(cluster.text("version"))?;
    let plan = cluster.text("control_planes");
    let unknown_plan = format!(
        "Failed to create cluster. Control plane plan '{plan}' does not exist. Valid plans are: {PLANS:?}"
    );
    refuse_if(!PLANS.contains(&plan), 422, unknown_plan)?;
    cluster["cp_subregions"] = subregions(&cluster)?;

    let reserved = "The name 'default' cannot be used because it is a reserved keyword.";
    refuse_if(name == "default", 409, reserved)?;
    let others: Vec<_> = projects::clusters_of(account, project_id).collect();
    refuse_if(others.contains(&name), 409, "Cluster with this name already exists.")?;
    let quota = account.behaviour.clusters_per_project;
    refuse_if(others.len() >= quota, 403, format!("You cannot have more than {quota} clusters."))?;
    account.add(Kind::Cluster, cluster)
}

/// The cluster, if its project is ready.
pub fn reachable<'a>(account: &'a mut Account, id: &str) -> Result<&'a mut Record, Refusal> {
    let project_id = account.find(Kind::Cluster, id)?.fields.text("project_id").to_owned();
    projects::ready(account, &project_id)?;
    account.find(Kind::Cluster, id)
}

pub fn update(account: &mut Account, id: &str, body: &Json) -> Answer {
    let (mut changes, null_clears) = (settings(body)?, account.behaviour.null_clears);
    let cluster = reachable(account, id)?;
    if let Some(version) = changes["version"].as_str() {
        check_version(version)?;
        let running = cluster.fields.text("version");
        let is_leap = version != running && Some(version) != version_after(running);
        refuse_if(is_leap, 422, "Invalid cluster version update. Only +1 minor version allowed.")?;
    }
    if let Some(plan) = changes["control_planes"].as_str() {
        refuse_if(!PLANS.contains(&plan), 400, "Invalid value for control_planes")?;
        let shrinks = plan == MONO && cluster.fields["control_planes"] != MONO;
        let details = "Downgrade from a multi-master setup (cp.3) to a single master \
                       (cp.mono.master) is not allowed.";
        refuse_if(shrinks, 400, details)?;
    }

    for field in ["version", "control_planes"] {
        match changes[field].take() {
            Json::Null => None,
            running if running == cluster.fields[field] => cluster.requested.remove(field),
            new => cluster.requested.insert(field.to_owned(), new),
        };
    }
    for block in ["auth", "maintenance_window"] {
        if null_clears && changes.get(block) == Some(&Json::Null) {
            cluster.fields[block] = Json::Null;
        }
    }
    cluster.fields = cluster.fields.take().with(changes);
    account.begin(Kind::Cluster, id, Work::Updating)
}

/// With nothing requested, it moves on to the next version.
pub fn upgrade(account: &mut Account, id: &str) -> Answer {
    let always_raises = account.behaviour.resizes_raise_version;
    let cluster = reachable(account, id)?;
    if cluster.requested.is_empty() || (always_raises && !cluster.requested.contains_key("version"))
    {
        let next = version_after(cluster.fields.text("version"));
        cluster.requested.extend(next.map(|next| ("version".to_owned(), next.into())));
    }
    account.begin(Kind::Cluster, id, Work::Upgrading)
}

pub fn delete(account: &mut Account, id: &str) -> Answer {
    let protected = reachable(account, id)?.fields["disable_api_termination"] == true;
    let details =
        format!("Cluster {id} can't be deleted because disable_api_termination is enable");
    refuse_if(protected, 403, details)?;
    account.begin(Kind::Cluster, id, Work::Deleting)
}

/// The changeable fields of a body, checked and with their defaults.
fn settings(body: &Json) -> Result<Json, Refusal> {
    let mut settings = parse(CHANGEABLE, body)?;
    if settings["auto_maintenances"].is_object() && settings["maintenance_window"].is_object() {
        return Err(Refusal::malformed(
            &["body", "auto_maintenances"],
            "excludes maintenance_window",
        ));
    }
    for (name, value) in settings.as_object_mut().into_iter().flatten() {
        *value = match name.as_str() {
            _ if value.is_null() => continue,
            "admin_whitelist" => whitelist(value)?,
            "admission_flags" => admission(value)?,
            "auto_maintenances" => auto_windows(value),
            "maintenance_window" => json!({ "tz": "UTC" }).with(value.take()),
            _ => continue,
        };
    }
    Ok(settings)
}

fn admission(given: &Json) -> Result<Json, Refusal> {
    let mut flags = json!({ "applied_admission_plugins": APPLIED_PLUGINS });
    for (list, _) in ADMISSION {
        let plugins = BTreeSet::from_iter(texts(&given[list]));
        let invalid: Vec<_> = plugins.iter().filter(|it| !OPTIONAL_PLUGINS.contains(it)).collect();
        let details = format!(
            "Invalid plugin(s): {invalid:?}. Allowed plugins to enable/disable are: {OPTIONAL_PLUGINS:?}"
        );
        refuse_if(!invalid.is_empty(), 422, details)?;
        flags[list] = json!(plugins);
    }
    Ok(flags)
}

fn auto_windows(given: &Json) -> Json {
    let off = json!({
        "enabled": false, "duration_hours": 0, "start_hour": 12, "week_day": "Tue", "tz": "UTC",
    });
    let names = AUTO.iter().map(|(name, _)| name.trim_end_matches('!'));
    names.map(|name| (name, off.clone().with(given[name].clone()))).collect()
}

fn check_version(version: &str) -> Result<(), Refusal> {
    let numbers: Result<Vec<u32>, _> = version.split('.').map(str::parse).collect();
    let is_malformed = !numbers.is_ok_and(|numbers| numbers.len() == 2);
    refuse_if(is_malformed, 422, "Invalid version format. Use 'X.Y' (e.g., '1.30').")?;
    refuse_if(!VERSIONS.contains(&version), 422, "This version of Kubernetes is not implemented.")
}

/// Gives the address of the DNS service.
fn check_networks(cluster: &Json, project: &Json) -> Result<Ipv4Addr, Refusal> {
    let pods = ("cidr_pods", cluster_range(cluster.text("cidr_pods"))?);
    let services = ("cidr_service", cluster_range(cluster.text("cidr_service"))?);
    let net = ("project", range(project.text("cidr"))?);
    for ((one, a), (other, b)) in [(pods, services), (pods, net), (services, net)] {
        let details = format!(
            "Network overlap detected between {one} ({a}) and {other} ({b}). \n\
             Please use non-overlapping network ranges."
        );
        refuse_if(overlap(a, b), 409, details)?;
    }
    let dns = match cluster["cluster_dns"].as_str() {
        Some(given) => given.parse().ok().filter(|dns| services.1.contains(dns)),
        None => services.1.hosts().nth(9),
    };
    let outside = "Failed to create cluster. cluster_dns is not part of cidr_service";
    dns.ok_or_else(|| Refusal::new(422, outside))
}

fn subregions(cluster: &Json) -> Result<Json, Refusal> {
    let (given, spread) = (texts(&cluster["cp_subregions"]), cluster["cp_multi_az"] == true);
    let too_small = spread && cluster["control_planes"] == MONO;
    refuse_if(too_small, 422, "Multi AZ is not allowed for the requested control_plane size.")?;
    if given.is_empty() {
        return Ok(SUBREGIONS[..if spread { 3 } else { 1 }].into());
    }
    let distinct = BTreeSet::from_iter(&given);
    refuse_if(distinct.len() < given.len(), 422, "The requested subregions must be unique.")?;
    for name in &given {
        refuse_if(
            !SUBREGIONS.contains(name),
            422,
            format!("The subregion '{name}' does not exist."),
        )?;
    }
    let details = format!(
        "The requested subregions '{given:?}' cannot be specified for {} AZ configuration \
         (cp_multi_az: '{spread}').",
        if spread { "multi" } else { "the mono" }
    );
    refuse_if(if spread { given.len() < 3 } else { given.len() > 1 }, 422, details)?;
    Ok(json!(distinct))
}

//! Turns the body of a PUT into what Azure stores, or refuses it. What it omits is reset.

use serde_json::{Value as Json, json};

use super::TENANT;
use super::reply::{Answer, Refusal, require, sparse, valid};
use super::run::{Run, State};
use super::store::{Address, Kind, Store, Stored};
use super::strategy;
use crate::platforms::json::Fields;
use crate::platforms::{is_label, new_id};

const MOST_MEMBERS: usize = 1000;
const HUB_OUTPUTS: [&str; 3] = ["fqdn", "portalFqdn", "kubernetesVersion"];

pub fn build(store: &Store, at: &Address, body: &Json) -> Answer<Stored> {
    let longest = if at.kind == Kind::Fleet { 63 } else { 50 };
    require(is_label(at.name(), longest), "InvalidResourceName", "The name is not valid.")?;
    let given = &body["properties"];
    require(
        body.is_object() && (given.is_object() || given.is_null()),
        "InvalidRequestContent",
        "The body is not valid.",
    )?;
    let sends_status = !given["status"].is_null() || !given["autoUpgradeProfileStatus"].is_null();
    require(!sends_status, "PropertyChangeNotAllowed", "The status is read-only.")?;
    let old = store.get(&at.id);
    let (properties, run) = match at.kind {
        Kind::Fleet => return Ok(Stored::new(at, fleet(store, old, body)?, None)),
        Kind::Member => (member(store, at, given)?, None),
        Kind::Strategy => (json!({ "strategy": stages(store, &given["strategy"])? }), None),
        Kind::Profile => (profile(store, at, given)?, None),
        Kind::Run => {
            let properties = run(store, at, given)?;
            let run = Run::plan(&at.fleet, &properties, store.within(&at.fleet, Kind::Member))?;
            (properties, Some(run))
        }
    };
    Ok(Stored::new(at, json!({ "properties": sparse(properties) }), run))
}

/// Refuses a change to what can be set on creation only.
fn fixed(old: Option<&Stored>, pointer: &str, new: &Json) -> Answer<()> {
    let fold = |json: &Json| json.to_string().to_lowercase();
    let holds = old
        .is_none_or(|old| fold(old.document.pointer(pointer).unwrap_or(&Json::Null)) == fold(new));
    require(holds, "PropertyChangeNotAllowed", &format!("{pointer} cannot be changed."))
}

fn fleet(store: &Store, old: Option<&Stored>, body: &Json) -> Answer<Json> {
    let location = body.text("location").replace(' ', "").to_lowercase();
    require(!location.is_empty(), "LocationRequired", "The location is required.")?;
    fixed(old, "/location", &json!(location))?;
    let old = old.map_or(&Json::Null, |old| &old.document);
    let hub = hub(store, &old["properties"]["hubProfile"], &body["properties"]["hubProfile"])?;
    if old["properties"]["hubProfile"].is_null() {
        let access = &hub["apiServerAccessProfile"];
        let has_subnet = hub["agentProfile"]["subnetId"].is_string();
        valid(
            access["enablePrivateCluster"] != true || has_subnet,
            "A private hub needs an agent subnet.",
        )?;
        let has_identity = body["identity"].text("type").contains("UserAssigned");
        valid(
            access["enableVnetIntegration"] != true || has_identity,
            "VNet integration needs a user-assigned identity.",
        )?;
    }
    Ok(sparse(json!({
        "location": location,
        "tags": body["tags"].as_object().filter(|tags| !tags.is_empty()),
        "identity": identity(&old["identity"], &body["identity"])?,
        "properties": sparse(json!({ "hubProfile": hub })),
    })))
}

fn identity(old: &Json, given: &Json) -> Answer<Json> {
    if given.is_null() {
        return Ok(Json::Null);
    }
    let kinds = given.text("type").replace(' ', "");
    let known = ["None", "SystemAssigned", "UserAssigned", "SystemAssigned,UserAssigned"];
    valid(known.contains(&kinds.as_str()), "The identity's type is not valid.")?;
    let mut identity = json!({ "type": kinds.replace(',', ", ") });
    if kinds.contains("System") {
        identity["principalId"] =
            old["principalId"].as_str().map_or_else(new_id, str::to_owned).into();
        identity["tenantId"] = TENANT.into();
    }
    for id in given["userAssignedIdentities"].as_object().into_iter().flat_map(|ids| ids.keys()) {
        let id = id.replace("/resourceGroups/", "/resourcegroups/");
        identity["userAssignedIdentities"][id] =
            json!({ "principalId": new_id(), "clientId": new_id() });
    }
    let has_assigned = identity.get("userAssignedIdentities").is_some();
    valid(kinds.contains("User") == has_assigned, "The identities do not fit their type.")?;
    Ok(identity)
}

fn hub(store: &Store, old: &Json, given: &Json) -> Answer<Json> {
    let fits = [given, &given["agentProfile"]].iter().all(|it| it.is_object() || it.is_null());
    require(fits, "InvalidRequestContent", "The hub's profile is not valid.")?;
    let mut hub = given.clone();
    if let Some(fields) = hub.as_object_mut() {
        fields.retain(|name, _| !HUB_OUTPUTS.contains(&name.as_str()));
        let prefix = given["dnsPrefix"].as_str().map(str::to_lowercase);
        valid(prefix.is_none_or(|prefix| is_label(&prefix, 54)), "The DNS prefix is not valid.")?;
        if store.behaviour.fills_defaults && given["agentProfile"]["vmSize"].is_null() {
            hub["agentProfile"]["vmSize"] = "Standard_DS3_v2".into();
        }
    }
    if old.is_null() {
        return Ok(hub);
    }
    let parts = ["dnsPrefix", "apiServerAccessProfile", "agentProfile"];
    let is_kept = hub.is_object() && parts.iter().all(|part| hub[part] == old[part]);
    require(is_kept, "PropertyChangeNotAllowed", "A hub cannot be changed or removed.")?;
    Ok(old.clone())
}

/// Adds what a hub has only once it is provisioned.
pub fn finish_hub(properties: &mut Json, fleet: &str) {
    let Some(hub) = properties.get_mut("hubProfile") else { return };
    let prefix = hub["dnsPrefix"].as_str().unwrap_or(fleet);
    let values =
        [format!("{prefix}.hub.invalid"), format!("{prefix}.portal.hub.invalid"), "1.33.2".into()];
    for (name, value) in HUB_OUTPUTS.into_iter().zip(values) {
        hub[name] = value.into();
    }
}

fn member(store: &Store, at: &Address, given: &Json) -> Answer<Json> {
    let cluster = given.text("clusterResourceId");
    let ["", _, subscription, _, group, _, _, _, name] = cluster.split('/').collect::<Vec<_>>()[..]
    else {
        return Err(Refusal::new(400, "LinkedInvalidPropertyId", "That is not a cluster's ID."));
    };
    fixed(store.get(&at.id), "/properties/clusterResourceId", &given["clusterResourceId"])?;
    let is_other = |member: &&Stored| !member.id.eq_ignore_ascii_case(&at.id);
    let mut others = store.within("", Kind::Member).filter(is_other);
    if let Some(other) =
        others.find(|m| m.property("clusterResourceId").eq_ignore_ascii_case(cluster))
    {
        let message = format!("The cluster is the member {} already.", other.id);
        return Err(Refusal::new(409, "ClusterAlreadyJoinedAnotherFleet", message));
    }
    let has_room = store.within(&at.fleet, Kind::Member).filter(is_other).count() < MOST_MEMBERS;
    require(has_room, "QuotaExceeded", "The fleet is full.")?;
    valid(
        given["group"].is_null() || is_label(given.text("group"), 50),
        "The group is not valid.",
    )?;
    let mut labels = given["labels"].as_object().cloned().unwrap_or_default();
    for (label, value) in [
        ("cluster-name", name),
        ("location", "westus"),
        ("member-name", at.name()),
        ("resource-group", group),
        ("subscription-id", subscription),
    ] {
        labels.insert(format!("fleet.azure.com/{label}"), value.into());
    }
    Ok(json!({ "clusterResourceId": cluster, "group": given["group"], "labels": labels }))
}

fn stages(store: &Store, given: &Json) -> Answer<Json> {
    let mut parsed = strategy::parse(given)?;
    if store.behaviour.fills_defaults {
        parsed.fill_defaults();
    }
    Ok(json!(parsed))
}

/// The stages of the strategy `id`, if one is named.
fn referenced<'a>(store: &'a Store, at: &Address, id: &str) -> Answer<Option<&'a Json>> {
    if id.is_empty() {
        return Ok(None);
    }
    let found = store.within(&at.fleet, Kind::Strategy).find(|s| s.id.eq_ignore_ascii_case(id));
    valid(found.is_some(), "The fleet has no such update strategy.")?;
    Ok(found.map(|strategy| &strategy.document["properties"]["strategy"]))
}

fn run(store: &Store, at: &Address, given: &Json) -> Answer<Json> {
    let old = store.get(&at.id);
    let is_editable =
        old.and_then(|old| old.run.as_ref()).is_none_or(|run| run.state() == State::NotStarted);
    require(is_editable, "OperationNotAllowed", "The run has started and cannot be edited.")?;
    let update = &given["managedClusterUpdate"];
    let (kind, version) =
        (update["upgrade"].text("type"), update["upgrade"].text("kubernetesVersion"));
    valid(
        ["Full", "ControlPlaneOnly", "NodeImageOnly"].contains(&kind),
        "The upgrade's type is not valid.",
    )?;
    valid(
        (kind == "NodeImageOnly") == version.is_empty(),
        "The version does not fit the upgrade's type.",
    )?;
    let images = &update["nodeImageSelection"];
    fixed(old, "/properties/managedClusterUpdate/nodeImageSelection", images)?;
    let selection = images["type"].as_str();
    valid(
        images.is_null() || matches!(selection, Some("Latest" | "Consistent" | "Custom")),
        "The node image selection is not valid.",
    )?;
    let has_images = images["customNodeImageVersions"].get(0).is_some();
    valid(
        (selection == Some("Custom")) == has_images,
        "Only Custom takes images, and needs them.",
    )?;
    let copied = referenced(store, at, given.text("updateStrategyId"))?;
    let strategy = match &given["strategy"] {
        Json::Null => copied.cloned().into(),
        own => {
            valid(copied.is_none() || old.is_some(), "Give a strategy or its ID, not both.")?;
            stages(store, own)?
        }
    };
    Ok(
        json!({ "managedClusterUpdate": update, "strategy": strategy, "updateStrategyId": given["updateStrategyId"] }),
    )
}

fn profile(store: &Store, at: &Address, given: &Json) -> Answer<Json> {
    let (channel, target) = (given.text("channel"), given.text("targetKubernetesVersion"));
    let has_target = channel == "TargetKubernetesVersion";
    valid(
        has_target || ["Stable", "Rapid", "NodeImage"].contains(&channel),
        "The channel is not valid.",
    )?;
    valid(
        if has_target { target.split('.').count() == 2 } else { target.is_empty() },
        "The target version does not fit the channel.",
    )?;
    valid(
        has_target || given["longTermSupport"] != true,
        "Long-term support needs a target version.",
    )?;
    let images = &given["nodeImageSelection"];
    let is_known = matches!(images["type"].as_str(), Some("Latest" | "Consistent"));
    valid(
        images.is_null() || (is_known && channel != "NodeImage"),
        "The node image selection is not valid.",
    )?;
    let old = store.get(&at.id);
    if old.is_none() {
        referenced(store, at, given.text("updateStrategyId"))?;
    }
    fixed(old, "/properties/updateStrategyId", &given["updateStrategyId"])?;
    fixed(old, "/properties/nodeImageSelection", images)?;
    Ok(json!({
        "channel": channel,
        "targetKubernetesVersion": given["targetKubernetesVersion"],
        "longTermSupport": given["longTermSupport"],
        "disabled": given["disabled"] == true,
        "nodeImageSelection": images,
        "updateStrategyId": given["updateStrategyId"],
    }))
}

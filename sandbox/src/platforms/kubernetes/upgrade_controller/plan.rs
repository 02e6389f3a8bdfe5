//! What the controller makes of a Plan's spec.

use jiff::civil::Time;
use jiff::tz::TimeZone;
use serde_json::{Value as Json, json};
use sha2::{Digest, Sha224, Sha256};

use crate::platforms::json::Fields;
use crate::platforms::kubernetes::objects::{HOSTNAME, label, name_of, selects, timestamp, uid_of};

/// `secrets` are those whose updates count.
pub fn hash(plan: &Json, version: &str, secrets: &[Json]) -> String {
    let mut hasher = Sha224::new();
    hasher.update(version);
    hasher.update(plan["spec"].text("serviceAccountName"));
    let paths = plan["metadata"]["annotations"].text("upgrade.cattle.io/digest");
    for path in paths.split(',').filter(|path| !path.is_empty()) {
        // Go would print anything but a string in its own way, which no client can rely on.
        let value = path.trim().split('.').fold(plan, |value, key| &value[key]);
        hasher.update(value.as_str().map_or_else(|| value.to_string(), str::to_owned));
    }
    for secret in secrets {
        let (data, kind, name) = (&secret["data"], &secret["type"], name_of(secret));
        let immutable = secret.get("immutable").map(|flag| format!(r#""immutable":{flag},"#));
        let immutable = immutable.unwrap_or_default();
        let encoded = format!(
            r#"{{"data":{data},{immutable}"kind":"Secret","name":"{name}","type":{kind}}}"#
        );
        let nibbles = Sha256::digest(encoded).into_iter().take(5).flat_map(|b| [b >> 4, b & 15]);
        hasher.update(nibbles.map(|n| b"gh2k456789mbcdtf"[usize::from(n)]).collect::<Vec<_>>());
    }
    hex::encode(hasher.finalize())
}

/// The nodes to work on now: those under way, and then others in an order that a hash gives.
pub fn pick<'a>(plan: &Json, status: &Json, nodes: &'a [Json]) -> Vec<&'a Json> {
    let hash = status.text("latestHash");
    let needs_upgrade = |node: &&Json| {
        selects(&plan["spec"]["nodeSelector"], &node["metadata"]["labels"])
            && !label(node, HOSTNAME).is_empty()
            && !["disabled", hash].contains(&label(node, &progress_label(plan)))
    };
    let is_under_way =
        |node: &&Json| status.items("applying").contains(&label(node, HOSTNAME).into());
    let (mut picked, mut others): (Vec<_>, Vec<_>) =
        nodes.iter().filter(needs_upgrade).partition(is_under_way);
    others.sort_by_key(|node| Sha256::digest([uid_of(node), uid_of(plan), hash].concat()));
    let slots = plan["spec"]["concurrency"].as_u64().unwrap_or(0) as usize;
    others.truncate(slots.saturating_sub(picked.len()));
    picked.extend(others);
    picked.sort_by_key(|node| name_of(node));
    picked
}

/// The label in which a node or Job holds the Plan's hash.
pub fn progress_label(plan: &Json) -> String {
    format!("plan.upgrade.cattle.io/{}", name_of(plan))
}

/// Whether a rollout may begin now, by the real time.
pub fn is_open(window: &Json) -> bool {
    let [Ok(start), Ok(end)] = ["startTime", "endTime"].map(|key| window.text(key).parse::<Time>())
    else {
        return window.is_null();
    };
    let zone = TimeZone::get(window.text("timeZone")).unwrap_or(TimeZone::UTC);
    let now = jiff::Timestamp::now().to_zoned(zone);
    let (number, name) =
        (now.strftime("%w").to_string(), now.strftime("%A").to_string().to_lowercase());
    let is_today =
        |day: &Json| *day == number || day.as_str().is_some_and(|day| name.starts_with(day));
    let in_hours = match start <= end {
        true => (start..=end).contains(&now.time()),
        false => !(end..start).contains(&now.time()),
    };
    in_hours && window.items("days").iter().any(is_today)
}

/// Sets a condition of a Plan. Its time moves only if something else does.
pub fn set_condition(status: &mut Json, name: &str, holds: bool, reason: &str, message: &str) {
    let mut conditions = status.items("conditions").to_vec();
    let mut new =
        json!({ "type": name, "status": if holds { "True" } else { "False" }, "reason": reason });
    if !message.is_empty() {
        new["message"] = message.into();
    }
    let old = conditions.iter().position(|old| old["type"] == name);
    if old.is_some_and(|at| {
        ["status", "reason", "message"].iter().all(|key| conditions[at][key] == new[key])
    }) {
        return;
    }
    new["lastUpdateTime"] = timestamp().into();
    match old {
        Some(at) => conditions[at] = new,
        None => conditions.push(new),
    }
    status["conditions"] = conditions.into();
}

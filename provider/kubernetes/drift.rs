//! Finds where a live object has left its manifest.
//!
//! Neither obvious way works. Comparing the two trips over what the server normalises and fills
//! in. Our `managedFields` entry hides exactly the drift, because an edited field leaves it. So the
//! server is asked what a forced apply would give, and that is compared with what is there.

use std::collections::{HashMap, HashSet};

use serde_json::{Value as Json, json};

use super::apply::{Mode, Ownership};
use super::client::Client;
use super::discovery::Address;
use super::fields::{self, Selectors};
use super::{literal, refusal};
use crate::json::{self, at, merge};
use crate::operation::{Operation, Result};

/// An annotation that only dry runs carry.
const PROBE: &str = "pulumi-flotilla/dry-run";

/// `manifest` with the live value wherever an apply would change it. `None` if there is no drift.
pub async fn observed(
    client: &Client,
    op: &Operation,
    address: &Address,
    live: &Json,
    manifest: &Json,
) -> Result<Option<Json>> {
    if client.receipts.confirm(manifest, live) {
        return Ok(None);
    }
    let trial = client.update(op, address, live, manifest, &Ownership::FORCED, Mode::DryRun).await;
    let is_literal = || literal::matches(live, manifest);
    match trial.map(|applied| drift(manifest, &applied, live)) {
        Ok(None)
            if !is_literal()
                && !applies_reach_server(client, op, address, live, manifest).await? => {}
        // The dry run tells nothing: an immutable field differs, say, or a webhook is down.
        Err(error) if refusal::is_rejection(&error) || refusal::is_webhook_down(&error) => {
            if is_literal() {
                return Ok(None);
            }
            if refusal::is_webhook_down(&error) {
                op.warn(format!("{address} may show drift that it has not: {}", error.message()));
            }
        }
        outcome => return outcome,
    }
    Ok(drift(manifest, &literal::applied(live, manifest), live))
}

/// Whether our applies reach the API server. If an apply would not correct a difference, then
/// either a webhook made the difference or a proxy swallows writes. This tells which.
async fn applies_reach_server(
    client: &Client,
    op: &Operation,
    address: &Address,
    live: &Json,
    manifest: &Json,
) -> Result<bool> {
    let mut probe = manifest.clone();
    merge(&mut probe, &json!({ "metadata": { "annotations": { PROBE: "true" } } }));
    match client.update(op, address, live, &probe, &Ownership::FORCED, Mode::DryRun).await {
        // A webhook may remove the annotation, but not our claim to it.
        Ok(applied) => Ok(fields::our_set(&applied).is_some_and(|ours| {
            at(ours, "f:metadata.f:annotations").get(format!("f:{PROBE}")).is_some()
        }) || applied["metadata"]["annotations"].get(PROBE).is_some()),
        Err(error) if refusal::is_rejection(&error) => Ok(true),
        Err(error) => Err(error),
    }
}

/// What [`observed`] gives, when an apply would turn `live` into `applied`.
fn drift(manifest: &Json, applied: &Json, live: &Json) -> Option<Json> {
    let mut seen = overlay(manifest, applied, live, fields::our_set(applied).unwrap_or_default());
    // A controller may have written the status between our read and the trial.
    if let (Some(status), Some(seen)) = (manifest.get("status"), seen.get_mut("status"))
        && applied["metadata"]["resourceVersion"] != live["metadata"]["resourceVersion"]
    {
        seen.clone_from(status);
    }
    (seen != *manifest).then_some(seen)
}

/// The manifest with the live value wherever `applied` differs from `live`. `ours` is our field set
/// in `applied`.
fn overlay(manifest: &Json, applied: &Json, live: &Json, ours: &Json) -> Json {
    match (manifest, applied, live) {
        (Json::Object(manifest), Json::Object(applied), Json::Object(live)) => {
            let declared = manifest.iter().filter_map(|(key, wanted)| {
                let seen = match (applied.get(key), live.get(key)) {
                    (None, None) => wanted.clone(),
                    (applied, live) => {
                        let ours = &ours[format!("f:{key}")];
                        overlay(wanted, applied.unwrap_or(&Json::Null), live?, ours)
                    }
                };
                Some((key.clone(), seen))
            });
            // An apply would remove keys that others added to an atomic map, so those keys are
            // drift.
            let extra = live.iter().filter(|(key, _)| !applied.contains_key(*key));
            let extra = extra.filter(|(key, _)| *key != "managedFields");
            json::object(extra.map(|(key, value)| (key.clone(), value.clone())).chain(declared))
        }
        _ if applied == live => manifest.clone(),
        (Json::Array(manifest), Json::Array(applied), Json::Array(live)) => {
            let selectors = Selectors::new(ours);
            let (ours, others): (Vec<_>, Vec<_>) =
                applied.iter().partition(|item| selectors.set_of(item).is_some());
            match ours.len() == manifest.len() {
                true => by_identity(manifest, &ours, &others, live, &selectors).into(),
                false => by_position(manifest, applied, live).into(),
            }
        }
        _ => live.clone(),
    }
}

/// For a list that managers share. An apply puts `ours` in the manifest's order, and spares `others`.
fn by_identity(
    manifest: &[Json],
    ours: &[&Json],
    others: &[&Json],
    live: &[Json],
    selectors: &Selectors,
) -> Vec<Json> {
    let identity = |item| selectors.identity(item);
    let others: HashSet<_> = others.iter().map(|item| identity(item)).collect();
    let declared: HashMap<_, _> =
        ours.iter().zip(manifest).map(|(new, wanted)| (identity(new), (wanted, new))).collect();
    let seen = |item| match declared.get(&identity(item)) {
        Some((wanted, new)) => {
            overlay(wanted, new, item, selectors.set_of(new).unwrap_or_default())
        }
        None => item.clone(),
    };
    live.iter().filter(|item| !others.contains(&identity(item))).map(seen).collect()
}

/// For a list that an apply replaces whole.
fn by_position(manifest: &[Json], applied: &[Json], live: &[Json]) -> Vec<Json> {
    if manifest.len() != live.len() || applied.len() != live.len() {
        return live.to_vec();
    }
    let sides = manifest.iter().zip(applied).zip(live);
    let seen = sides.map(|((wanted, new), old)| overlay(wanted, new, old, &Json::Null));
    let seen: Vec<_> = seen.collect();
    // If `seen` equals the manifest, the edit is in a field that the manifest leaves to its
    // default.
    if seen != manifest { seen } else { live.to_vec() }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_what_an_apply_would_change_shows() {
        let manifest =
            json!({ "cpu": "1000m", "args": [], "n": 1, "gone": 1, "ports": [{ "p": 1 }] });
        let applied =
            json!({ "cpu": "1", "n": 1, "gone": 1, "ports": [{ "p": 1, "t": "TCP" }], "x": 1 });
        let live = json!({ "cpu": "1", "n": 2, "ports": [{ "p": 3, "t": "TCP" }], "x": 1 });
        assert_eq!(overlay(&manifest, &applied, &applied, &Json::Null), manifest);
        assert_eq!(
            overlay(&manifest, &applied, &live, &Json::Null),
            json!({ "cpu": "1000m", "args": [], "n": 2, "ports": [{ "p": 3 }] })
        );
    }
}

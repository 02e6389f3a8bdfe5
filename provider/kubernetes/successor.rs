//! Tells a change that needs a new object from one that is simply wrong.
//!
//! Immutability has no reason code, and each kind words it in its own way. So two dry runs decide:
//! the object is refused in place of the live one, and accepted as a new one.

use std::collections::HashMap;

use http::Method;
use serde_json::Value as Json;

use super::apply::pinned;
use super::call::Call;
use super::client::Client;
use super::discovery::Address;
use super::{fields, quantity, refusal};
use crate::json::{items, items_mut, text};
use crate::operation::{Error, Operation, Result};

/// How often a controller may write between our read and our trial.
const TRIES: u32 = 5;

/// An update that only deleting the object could bring about.
pub struct Immutable {
    pub fields: Vec<String>,
    /// Why the cluster would also refuse the object as a new one.
    pub obstacle: Option<Error>,
}

impl Client {
    /// `None` unless the apply of `object` was `refused` for fields that cannot change.
    pub async fn immutability(
        &self,
        op: &Operation,
        address: &Address,
        object: &Json,
        refused: &Error,
    ) -> Result<Option<Immutable>> {
        let fields = refusal::invalid_fields(refused);
        if fields.is_empty() || fields.contains(&"metadata.uid") {
            return Ok(None);
        }
        // An apply also fails when the object clashes with what others have added to it.
        let Some((live, refused)) = self.refusal_to_replace(op, address, object).await? else {
            return Ok(None);
        };
        if !refusal::invalid_fields(&refused).iter().any(|field| fields.contains(field)) {
            return Ok(None);
        }
        let obstacle = match self.refusal_to_create(op, address, object, &live).await? {
            Some(invalid) if refusal::invalid_fields(&invalid) == fields => return Ok(None),
            Some(error) if self.frees_its_quota(op, address, &live, &error).await? => None,
            other => other,
        };
        Ok(Some(Immutable { fields: fields.into_iter().map(str::to_owned).collect(), obstacle }))
    }

    /// The live object, and why `object` cannot take its place. `None` if it can.
    async fn refusal_to_replace(
        &self,
        op: &Operation,
        address: &Address,
        object: &Json,
    ) -> Result<Option<(Json, Error)>> {
        let mut tries = 0;
        loop {
            let Some(live) = self.get(op, address).await? else { return Ok(None) };
            let body =
                pinned(object, "resourceVersion", text(&live["metadata"]["resourceVersion"]));
            let call = Call::on(Method::PUT, address)?.body("application/json", &body);
            tries += 1;
            match self.send(op, call.dry_run()).await {
                Err(error) if error.status() == Some(409) && tries < TRIES => {}
                Err(error) if refusal::is_rejection(&error) => return Ok(Some((live, error))),
                outcome => return outcome.map(|_| None),
            }
        }
    }

    /// Why `object` could not be created once `live` is gone. A POST passes through validation and
    /// admission before the name is found to be taken.
    async fn refusal_to_create(
        &self,
        op: &Operation,
        address: &Address,
        object: &Json,
        live: &Json,
    ) -> Result<Option<Error>> {
        let mut object = object.clone();
        fields::remove_server_metadata(&mut object);
        if address.kind.api_version == "v1" && address.kind.name == "Service" {
            remove_allocations(&mut object, live);
        }
        let call = Call::on_all(Method::POST, &address.kind, address.namespace.as_deref())?;
        match self.send(op, call.body("application/json", &object).dry_run()).await {
            Err(error) if error.body()["reason"] == "AlreadyExists" => Ok(None),
            Err(error) if refusal::is_rejection(&error) || refusal::is_webhook_down(&error) => {
                Ok(Some(error))
            }
            outcome => outcome.map(|_| None),
        }
    }

    /// Whether `refused` is for a quota in which deleting `live` makes enough room.
    async fn frees_its_quota(
        &self,
        op: &Operation,
        address: &Address,
        live: &Json,
        refused: &Error,
    ) -> Result<bool> {
        let Some(needed) = Shortage::of(refused) else { return Ok(false) };
        // The quota that the live object holds is found by asking what a second copy of it would
        // need.
        let copy = self.refusal_to_create(op, address, live, live).await?;
        let held = copy.as_ref().and_then(Shortage::of).unwrap_or_default().requested;
        Ok(needed.requested.iter().all(|(resource, requested)| {
            let is_count = resource.starts_with("count/");
            let freed = if is_count { requested } else { held.get(resource).unwrap_or(&0) };
            let quota = needed.used.get(resource).zip(needed.limited.get(resource));
            quota.is_some_and(|(used, limit)| {
                used.saturating_sub(*freed).saturating_add(*requested) <= *limit
            })
        }))
    }
}

/// Removes from a Service the ports and addresses that `live` holds, which its deletion would free.
fn remove_allocations(service: &mut Json, live: &Json) {
    let spec = &live["spec"];
    let node_ports = items(&spec["ports"]).iter().map(|port| &port["nodePort"]);
    let others = [&spec["healthCheckNodePort"], &spec["clusterIPs"]];
    let addresses = items(&spec["clusterIPs"]).iter().filter(|it| **it != "None");
    let held: Vec<_> = node_ports.chain(others).chain(addresses).collect();
    let remove = |part: &mut Json, keys: &[&str]| {
        if let Json::Object(fields) = part {
            fields.retain(|key, value| !(keys.contains(&key.as_str()) && held.contains(&&*value)));
        }
    };
    items_mut(service, "spec.ports").iter_mut().for_each(|port| remove(port, &["nodePort"]));
    if let Some(spec) = service.get_mut("spec") {
        remove(spec, &["healthCheckNodePort", "clusterIP", "clusterIPs"]);
    }
}

/// The amounts in `exceeded quota: q, requested: pods=1, used: pods=2, limited: pods=2`. A message
/// in other words gives none, and then the object is kept.
#[derive(Default)]
struct Shortage {
    requested: HashMap<String, i128>,
    used: HashMap<String, i128>,
    limited: HashMap<String, i128>,
}

impl Shortage {
    fn of(error: &Error) -> Option<Self> {
        let (_, rest) = text(&error.body()["message"]).split_once("exceeded quota: ")?;
        let (_, rest) = rest.split_once(", requested: ")?;
        let (requested, rest) = rest.split_once(", used: ")?;
        let (used, limited) = rest.split_once(", limited: ")?;
        let amounts = |list: &str| {
            let amount =
                |(name, amount): (&str, _)| Some((name.to_owned(), quantity::nanos(amount)?));
            list.split(',').map(|pair| amount(pair.split_once('=')?)).collect::<Option<_>>()
        };
        Some(Self {
            requested: amounts(requested)?,
            used: amounts(used)?,
            limited: amounts(limited)?,
        })
    }
}

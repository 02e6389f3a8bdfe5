//! What the resources have in common: names, IDs, and their place in a fleet.

use schemars::JsonSchema;
use schemars::transform::Transform;
use serde::{Deserialize, Serialize};
use serde_json::Value as Json;

use super::arm::{Arm, ArmId, Collection, describe, readiness};
use crate::operation::{Error, Result};
use crate::resource::Flag::*;
use crate::resource::{
    Case, Context, Leftovers, Listed, Live, Model, NameStyle, Resource, Saved, flags, rule,
};

/// The form of an ID, for messages and the manual. `$rest` is what follows the fleet.
macro_rules! id_form {
    ($rest:literal) => {
        concat!(
            "/subscriptions/SUBSCRIPTION/resourceGroups/GROUP/providers/Microsoft.ContainerService/fleets/FLEET",
            $rest
        )
    };
}
pub(super) use id_form;

/// The flags of a resource's own name.
pub fn own_name() -> impl Transform {
    flags([Replaces, InId, NotSent, IgnoresCase, AutoNamed(NameStyle::Label), CheckedBy(is_name)])
}

/// The flags of the field that says which fleet a resource is in.
pub fn parent_fleet() -> impl Transform {
    flags([Replaces, InId, NotSent, IgnoresCase, CheckedBy(is_fleet_id)])
}

pub fn is_name(text: &str) -> Result<(), String> {
    let allowed = |c: char| c.is_ascii_lowercase() || c.is_ascii_digit() || c == '-';
    let valid = !text.is_empty() && text.chars().all(allowed) && text.trim_matches('-') == text;
    rule(valid, "must be lower-case letters, digits and hyphens, with no hyphen at either end")
}

pub fn is_fleet_id(text: &str) -> Result<(), String> {
    rule(ArmId::parse(text, None).is_some(), concat!("must have the form ", id_form!("")))
}

pub fn is_strategy_id(text: &str) -> Result<(), String> {
    let valid = ArmId::parse(text, Some(Collection::UpdateStrategies)).is_some();
    rule(valid, concat!("must have the form ", id_form!("/updateStrategies/NAME")))
}

/// The fleet whose contents to list.
#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct InFleet {
    /// The ID of the fleet.
    #[schemars(transform = flags([Parent("flotilla:azure:Fleet"), CheckedBy(is_fleet_id)]))]
    pub kubernetes_fleet_manager_id: String,
}

pub fn fleet_id(text: &str) -> Result<ArmId> {
    ArmId::parse(text, None)
        .ok_or_else(|| Error::new(concat!("a fleet's ID must have the form ", id_form!(""))))
}

pub fn own_id(cx: &Context, text: &str, collection: Option<Collection>) -> Result<ArmId> {
    ArmId::parse(text, collection).ok_or_else(|| cx.malformed_id())
}

/// Reads a resource. `finish` adds what only its ID tells, and drops what is Azure's own.
pub async fn read<R: Resource>(
    cx: &Context,
    saved: &Saved<R>,
    collection: Option<Collection>,
    finish: impl FnOnce(&mut Live<R>, &ArmId),
) -> Result<Option<Live<R>>> {
    let id = own_id(cx, &saved.id, collection)?;
    let Some(raw) = cx.platform::<Arm>()?.get(cx, &id).await? else { return Ok(None) };
    let mut live = Live::new(Case::Camel.read(&raw)?, outputs(&raw)?, readiness(&raw))
        .with_id(id.to_string())
        .with_created_at(&raw["systemData"]["createdAt"])
        .with_raw(raw);
    finish(&mut live, &id);
    Ok(Some(live))
}

/// An object's ID follows from its inputs, so a killed create can have left it nowhere else.
pub fn leftover(id: &ArmId) -> Leftovers {
    Leftovers::Among(vec![id.to_string()])
}

pub async fn delete(cx: &Context, id: &str, collection: Option<Collection>) -> Result<()> {
    cx.platform::<Arm>()?.delete(cx, &own_id(cx, id, collection)?).await
}

pub async fn list(cx: &Context, fleet: &str, collection: Collection) -> Result<Vec<Listed>> {
    cx.platform::<Arm>()?.list(cx, &fleet_id(fleet)?.path_of(collection), Some(collection)).await
}

/// Reads outputs from an answer, with each of its error objects as one line of text.
pub fn outputs<T: Model>(answer: &Json) -> Result<T> {
    let mut answer = answer.clone();
    each_object(&mut answer, &|object| {
        for key in ["error", "lastTriggerError"] {
            if let Some(error) = object.get_mut(key) {
                *error = describe(error).into();
            }
        }
    });
    Case::Camel.read(&answer)
}

/// A request body. Empty lists are left out, as Azure leaves them out of its answers.
pub fn body<T: Model>(model: &T) -> Json {
    let mut body = Case::Camel.body(model);
    each_object(&mut body, &|object| {
        object.retain(|_, value| value.as_array().is_none_or(|items| !items.is_empty()))
    });
    body
}

fn each_object(json: &mut Json, change: &dyn Fn(&mut serde_json::Map<String, Json>)) {
    match json {
        Json::Object(object) => {
            change(object);
            object.values_mut().for_each(|value| each_object(value, change));
        }
        Json::Array(items) => items.iter_mut().for_each(|item| each_object(item, change)),
        _ => {}
    }
}

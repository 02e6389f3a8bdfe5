//! Groups of annotations and of labels, and the references that services hold to them.

use serde_json::Value;

use super::form::{Field, accept, choice, filled, flag, object, text};
use super::reply::Result;
use super::store::Kind;
use super::world::{Draft, World};
use crate::platforms::json::Fields;

const SCOPES: &str =
    "DEPLOYMENTS STATEFUL_SETS SERVICES INGRESS GATEWAY_API_ROUTES HPA PODS SECRETS JOBS CRON_JOBS";
const REFERENCES: [(&str, Kind); 2] =
    [("annotations_groups", Kind::AnnotationsGroup), ("labels_groups", Kind::LabelsGroup)];

pub fn annotations_group(draft: &Draft) -> Result<Value> {
    let annotations =
        object("annotations", [filled("key"), text("value").required()]).list().required();
    let fields = accept(
        draft.body,
        [filled("name"), annotations, choice("scopes", SCOPES).list().required()],
    )?;
    Ok(fields.reversed("annotations").reversed("scopes"))
}

pub fn labels_group(draft: &Draft) -> Result<Value> {
    let label =
        [filled("key"), text("value").required(), flag("propagate_to_cloud_provider").required()];
    Ok(accept(draft.body, [filled("name"), object("labels", label).list().required()])?
        .reversed("labels"))
}

pub fn references() -> [Field; 2] {
    REFERENCES.map(|(name, _)| object(name, [filled("id")]).list())
}

pub fn check_references(draft: &Draft, fields: &Value) -> Result<()> {
    for (name, kind) in REFERENCES {
        for group in fields.items(name) {
            draft.referenced(kind, group.text("id"))?;
        }
    }
    Ok(())
}

/// Replaces each reference with the whole group, as it is now.
pub fn expand(world: &World, mut fields: Value) -> Value {
    for (name, _) in REFERENCES {
        if fields.has(name) {
            let groups = fields
                .items(name)
                .iter()
                .rev()
                .filter_map(|group| world.store.get(group.text("id")));
            fields[name] = groups.map(|group| group.fields.clone()).collect();
        }
    }
    fields
}

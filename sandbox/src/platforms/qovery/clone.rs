//! Copies an environment with its stages, services and variables. Custom domains are not copied.

use std::collections::HashMap;

use serde_json::{Value, json};

use super::form::{accept, choice, filled, flag, text};
use super::reply::{Reply, Result};
use super::store::{Kind, Object, short};
use super::world::World;
use crate::platforms::json::Fields;
use crate::platforms::new_id;

impl World {
    pub fn clone_environment(&mut self, id: &str, body: &Value) -> Result {
        let source = self.find(Kind::Environment, id)?.clone();
        let form = [
            filled("name"),
            text("cluster_id").or(source.fields.text("cluster_id")),
            text("project_id").or(source.parent.as_str()),
            choice("mode", "DEVELOPMENT PREVIEW PRODUCTION STAGING").or(source.fields.text("mode")),
            flag("apply_deployment_rule"),
        ];
        let request = accept(body, form)?;
        let project = self.find(Kind::Project, request.text("project_id"))?.id.clone();
        let empty = json!({"name": request["name"], "cluster": request["cluster_id"]});
        let created = self.create(Kind::Environment, &project, &empty)?;
        let Reply::Json(_, created) = created else { return Ok(created) };
        let copy = created.text("id");
        self.store.edit(copy, |copy| {
            copy.fields["mode"] = request["mode"].clone();
            if !request.flag("apply_deployment_rule") {
                copy.extras.remove("rule");
            }
        });
        for stage in self.copies_of(copy, &[Kind::DeploymentStage]) {
            self.store.remove(&stage.id);
        }
        self.refresh_built_ins(copy);
        self.copy_contents(id, copy);
        Ok(Reply::Json(202, self.view(self.find(Kind::Environment, copy)?)))
    }

    fn copies_of(&self, parent: &str, kinds: &[Kind]) -> Vec<Object> {
        kinds.iter().flat_map(|kind| self.store.children(parent, *kind)).cloned().collect()
    }

    fn copy_contents(&mut self, source: &str, copy: &str) {
        let services = self.copies_of(source, &Kind::SERVICES);
        let mut originals = self.copies_of(source, &[Kind::DeploymentStage]);
        originals.extend(services.iter().cloned());
        let owners: Vec<_> = services.iter().map(|it| it.id.as_str()).chain([source]).collect();
        for owner in &owners {
            originals.extend(self.copies_of(owner, &[Kind::Variable, Kind::DeploymentRestriction]));
        }
        let mut ids: HashMap<_, _> = originals.iter().map(|it| (it.id.clone(), new_id())).collect();
        ids.insert(source.to_owned(), copy.to_owned());
        for original in &originals {
            let (id, parent) = (&ids[&original.id], &ids[&original.parent]);
            let object =
                self.store.insert(original.kind, parent, id, renamed(&original.fields, &ids));
            (object.extras, object.automatic) = (renamed(&original.extras, &ids), true);
            self.refresh_built_ins(id);
        }
        // An alias of a built-in variable follows to the copy's own.
        let mut built_ins = HashMap::new();
        for owner in owners {
            let [old, new] = [owner, &ids[owner]].map(|id| short(id).to_uppercase());
            for original in self.store.children(owner, Kind::BuiltIn) {
                let key = original.fields.text("key").replace(&old, &new);
                let twin = self
                    .store
                    .children(&ids[owner], Kind::BuiltIn)
                    .find(|it| it.fields["key"] == key);
                built_ins.extend(twin.map(|twin| (original.id.clone(), twin.id.clone())));
            }
        }
        for original in originals.iter().filter(|it| it.fields.has("target")) {
            let old = original.fields.text("target");
            let target = built_ins.get(old).or(ids.get(old)).map_or(old, String::as_str);
            self.store.edit(&ids[&original.id], |it| it.fields["target"] = target.into());
            self.store.tie(&ids[&original.id], target);
        }
    }
}

/// `value` with the ID of each original replaced by that of its copy.
fn renamed(value: &Value, ids: &HashMap<String, String>) -> Value {
    match value {
        Value::String(text) => ids.get(text).unwrap_or(text).as_str().into(),
        Value::Array(items) => items.iter().map(|item| renamed(item, ids)).collect(),
        Value::Object(fields) => fields.iter().map(|(key, it)| (key, renamed(it, ids))).collect(),
        other => other.clone(),
    }
}

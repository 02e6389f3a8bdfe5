//! Variables and secrets, with their aliases and overrides, through the unified API.

use serde_json::{Value, json};

use super::form::{Field, accept, description, filled, flag, object, text};
use super::reply::{Reply, Result, refusal, require};
use super::routes::Call;
use super::store::{Kind, Object};
use super::world::World;
use crate::platforms::json::Fields;
use crate::platforms::new_id;

const OWNERS: [Kind; 7] = [
    Kind::Project,
    Kind::Environment,
    Kind::Application,
    Kind::Container,
    Kind::Job,
    Kind::Helm,
    Kind::Terraform,
];

fn read(body: &Value, own: impl IntoIterator<Item = Field>) -> Result<Value> {
    let fields =
        accept(body, own.into_iter().chain([description(), flag("enable_interpolation_in_file")]))?;
    require(
        fields.text("description").chars().count() <= 255,
        "description is longer than 255 characters",
    )?;
    Ok(fields)
}

impl World {
    pub fn variable_route(&mut self, call: &Call, rest: &[&str]) -> Result {
        match (call.method, rest) {
            ("GET", []) => {
                let owner = self.owner(call.parameter("scope")?, call.parameter("parent_id")?)?;
                let secrecy = call.query.get("is_secret").map(|wanted| wanted == "true");
                let wanted = |it: &&Object| {
                    secrecy.is_none_or(|secret| it.fields.flag("is_secret") == secret)
                };
                self.results(
                    self.visible_to(owner)
                        .filter(wanted)
                        .map(|variable| self.variable_view(variable)),
                )
            }
            ("POST", []) => self.create_variable(call.body),
            ("POST", ["import"]) => {
                let owner =
                    self.owner(call.parameter("service_type")?, call.parameter("service_id")?)?;
                require(owner.kind.is_service(), "Variables are imported through a service")?;
                self.import_variables(&owner.clone(), call.body)
            }
            ("POST", [target, "alias"]) => self.create_alias(target, call.body),
            ("POST", [target, "override"]) => self.create_override(target, call.body),
            ("PUT", [id]) => self.edit_variable(id, call.body),
            ("DELETE", [id]) => {
                self.editable(id).map(drop).and_then(|()| self.delete(Kind::Variable, id))
            }
            _ => call.unknown(),
        }
    }

    fn owner(&self, scope: &str, id: &str) -> Result<&Object> {
        let kind = OWNERS.into_iter().find(|kind| kind.upper() == scope);
        self.find(
            kind.ok_or_else(|| refusal(400, format!("{scope:?} is not a scope of variables")))?,
            id,
        )
    }

    /// The owner that a request names in its `PREFIX_scope` and `PREFIX_parent_id` fields.
    fn named_owner(&self, body: &Value, prefix: &str) -> Result<&Object> {
        self.owner(body.text(&format!("{prefix}_scope")), body.text(&format!("{prefix}_parent_id")))
    }

    /// An owner's own variables, the inherited ones and the built-in ones.
    pub fn visible_to<'a>(&'a self, owner: &'a Object) -> impl Iterator<Item = &'a Object> {
        self.store.lineage(owner).flat_map(move |holder| {
            let own_built_ins = self.store.children(&holder.id, Kind::BuiltIn);
            let others =
                self.store.services(&holder.id).filter(move |service| service.id != owner.id);
            let shared = others
                .flat_map(|it| self.store.children(&it.id, Kind::BuiltIn))
                .filter(|it| it.extras.flag("shared"));
            self.store.children(&holder.id, Kind::Variable).chain(own_built_ins).chain(shared)
        })
    }

    fn editable(&self, id: &str) -> Result<&Object> {
        require(
            self.find(Kind::BuiltIn, id).is_err(),
            "A built-in variable can be neither edited nor deleted",
        )?;
        self.find(Kind::Variable, id)
    }

    fn check_key(&self, owner: &Object, key: &str) -> Result<()> {
        let well_formed = !key.starts_with(|c: char| c.is_ascii_digit())
            && !key.starts_with("__")
            && key.chars().all(|c| c.is_ascii_alphanumeric() || c == '_')
            && !key.starts_with("QOVERY_");
        require(well_formed, format!("{key:?} is not a valid variable name"))?;
        let depth = if self.options.allow_inherited_key { 1 } else { usize::MAX };
        self.store.lineage(owner).take(depth).try_for_each(|holder| self.check_free(holder, key))
    }

    fn check_free(&self, holder: &Object, key: &str) -> Result<()> {
        if self.store.children(&holder.id, Kind::Variable).all(|other| other.fields["key"] != key) {
            return Ok(());
        }
        let status = if self.options.duplicate_key_is_bad_request { 400 } else { 409 };
        Err(refusal(
            status,
            format!("Variable {key} already exists at scope {}", holder.kind.upper()),
        ))
    }

    fn check_secret_manager(&self, owner: &Object, fields: &Value) -> Result<()> {
        let id = fields.text("secret_manager_access_id");
        let cluster = self
            .store
            .lineage(owner)
            .find_map(|holder| self.store.get(holder.fields.text("cluster_id")));
        let accesses =
            cluster.map_or(&[][..], |cluster| cluster.fields.items("secret_manager_accesses"));
        let known = id.is_empty() || accesses.iter().any(|access| access["id"] == id);
        require(known, format!("The environment's cluster has no secret manager access {id}"))
    }

    fn create_variable(&mut self, body: &Value) -> Result {
        let form = [
            filled("key"),
            text("value").required(),
            flag("is_secret").required(),
            text("mount_path"),
            text("secret_manager_access_id"),
        ];
        let fields = read(body, form)?;
        let owner = self.named_owner(body, "variable")?;
        self.check_key(owner, fields.text("key"))?;
        self.check_secret_manager(owner, &fields)?;
        let variable_type = match (fields.has("mount_path"), fields.has("secret_manager_access_id"))
        {
            (false, false) => "VALUE",
            (true, false) => "FILE",
            (false, true) => "EXTERNAL_SECRET",
            (true, true) => "FILE_EXTERNAL_SECRET",
        };
        let place = placement(owner, variable_type);
        self.add_variable(&owner.id.clone(), fields.with(place))
    }

    /// What cannot be imported is left out of the answer's list, and fails nothing.
    fn import_variables(&mut self, service: &Object, body: &Value) -> Result {
        let variable = [
            filled("name"),
            text("value").required(),
            filled("scope"),
            flag("is_secret").required(),
        ];
        let request = accept(
            body,
            [flag("overwrite").required(), object("vars", variable).list().required()],
        )?;
        let mut imported = Vec::new();
        for variable in request.items("vars") {
            let owner = self.store.lineage(service).find(|it| variable["scope"] == it.kind.upper());
            let Some(owner) = owner.map(|it| it.id.clone()) else { continue };
            let mut own = self.store.children(&owner, Kind::Variable);
            let old = own.find(|it| it.fields["key"] == variable["name"]).map(|it| it.id.clone());
            drop(own);
            let fields = variable.only("value is_secret").with(json!({
                "key": variable["name"], "variable_scope": variable["scope"], "variable_parent_id": owner,
            }));
            let saved = match old.filter(|_| request.flag("overwrite")) {
                Some(old) => self.edit_variable(&old, &fields),
                None => self.create_variable(&fields),
            };
            let shown = if variable.flag("is_secret") { "" } else { "value" };
            imported.extend(
                saved
                    .map(|_| variable.only("name scope is_secret").with(variable.only(shown)))
                    .ok(),
            );
        }
        let total = request.items("vars").len();
        Ok(Reply::Json(
            201,
            json!({"total_variables_to_import": total, "successful_imported_variables": imported}),
        ))
    }

    /// The variable that an alias or an override is asked for, which `owner` must be able to see.
    fn target(&self, owner: &Object, id: &str) -> Result<&Object> {
        let target = self.find(Kind::BuiltIn, id).or_else(|_| self.find(Kind::Variable, id))?;
        require(
            self.visible_to(owner).any(|visible| visible.id == id),
            "The target is not in this scope or a wider one",
        )?;
        Ok(target)
    }

    fn create_alias(&mut self, target: &str, body: &Value) -> Result {
        let fields = read(body, [filled("key")])?;
        let owner = self.named_owner(body, "alias")?;
        let target = &self.target(owner, target)?.fields;
        let plain = matches!(target.text("variable_type"), "VALUE" | "BUILT_IN");
        require(plain, "Only a value or a built-in variable can have an alias")?;
        self.check_key(owner, fields.text("key"))?;
        let fields = fields.with(placement(owner, "ALIAS")).with(target.only("is_secret"));
        let fields = fields.with(json!({"target": target["id"]}));
        self.add_variable(&owner.id.clone(), fields)
    }

    fn create_override(&mut self, target: &str, body: &Value) -> Result {
        let fields = read(body, [text("value").required()])?;
        let owner = self.named_owner(body, "override")?;
        let target = self.target(owner, target)?;
        let overridable = target.fields["variable_type"] == "VALUE" && target.parent != owner.id;
        require(overridable, "Only a value of a wider scope can be overridden")?;
        self.check_free(owner, target.fields.text("key"))?;
        let fields =
            fields.with(placement(owner, "OVERRIDE")).with(target.fields.only("key is_secret"));
        let fields = fields.with(json!({"target": target.id}));
        self.add_variable(&owner.id.clone(), fields)
    }

    fn add_variable(&mut self, owner: &str, fields: Value) -> Result {
        let id = new_id();
        if fields.has("target") {
            self.store.tie(&id, fields.text("target"));
        }
        self.store.insert(Kind::Variable, owner, &id, fields);
        self.outdate(owner);
        Ok(Reply::Json(201, self.variable_view(self.find(Kind::Variable, &id)?)))
    }

    fn edit_variable(&mut self, id: &str, body: &Value) -> Result {
        let old = self.editable(id)?;
        let owner = self.owner(old.fields.text("scope"), &old.parent)?;
        let edit = read(body, [filled("key"), text("value"), text("secret_manager_access_id")])?;
        if edit["key"] != old.fields["key"] {
            require(
                old.fields["variable_type"] != "OVERRIDE",
                "An override keeps the key of its target",
            )?;
            self.check_key(owner, edit.text("key"))?;
        }
        self.check_secret_manager(owner, &edit)?;
        let (owner, fields) = (owner.id.clone(), old.fields.clone().with(edit));
        self.store.replace(id, fields);
        self.outdate(&owner);
        self.read(Kind::Variable, id)
    }

    pub fn variable_view(&self, variable: &Object) -> Value {
        let mut shown = variable.fields.clone();
        let secret = shown.flag("is_secret");
        if let Some(Object { fields: target, .. }) =
            shown.remove("target").as_str().and_then(|id| self.store.get(id))
        {
            let summary = target.only("id key scope variable_type").with(json!({"mount_path": ""}));
            let summary = summary.with(target.only(if secret { "" } else { "value" }));
            if shown["variable_type"] == "ALIAS" {
                shown["value"] =
                    target[if self.options.alias_shows_value { "value" } else { "key" }].clone();
                shown["aliased_variable"] = summary;
            } else {
                shown["overridden_variable"] = summary;
            }
        }
        if secret {
            shown["value"] = Value::Null;
        }
        shown
    }
}

/// The fields that say where a variable belongs.
pub fn placement(owner: &Object, variable_type: &str) -> Value {
    let scope =
        if variable_type == "BUILT_IN" { variable_type.to_owned() } else { owner.kind.upper() };
    let service = json!({"service_id": owner.id, "service_name": owner.name(), "service_type": owner.kind.upper()});
    json!({"scope": scope, "variable_type": variable_type, "owned_by": "QOVERY"})
        .with(if owner.kind.is_service() { service } else { Value::Null })
}

//! An environment's deployment stages, and the services in them.

use serde_json::{Value, json};

use super::form::{accept, description, filled, flag};
use super::reply::{Result, require};
use super::store::{Kind, Object};
use super::world::{Draft, World};
use crate::platforms::json::Fields;
use crate::platforms::new_id;

pub fn stage(draft: &Draft) -> Result<Value> {
    let place =
        if draft.is_new() { draft.world.next_stage(draft.parent) } else { draft.old.clone() };
    Ok(place.with(accept(draft.body, [filled("name"), description()])?))
}

fn services_in<'a>(world: &'a World, stage: &'a Object) -> impl Iterator<Item = &'a Object> {
    world.store.services(&stage.parent).filter(|service| service.extras["stage"] == stage.id)
}

pub fn view(world: &World, stage: &Object) -> Value {
    let entry = |service: &Object| {
        json!({
            "id": service.extras["stage_entry"], "created_at": service.fields["created_at"],
            "service_id": service.id, "service_type": service.fields["service_type"],
            "is_skipped": service.extras.flag("is_skipped"),
        })
    };
    let mut fields = stage.fields.clone();
    fields["services"] = services_in(world, stage).map(entry).collect();
    fields
}

pub fn check_empty(world: &World, stage: &Object) -> Result<()> {
    require(
        services_in(world, stage).next().is_none(),
        "A deployment stage must empty of service to be deleted",
    )
}

impl World {
    pub fn add_default_stages(&mut self, environment: &Object) {
        for kind in [Kind::Database, Kind::Job, Kind::Container, Kind::Application] {
            self.default_stage(&environment.id, kind);
        }
    }

    /// The stage that new services of a kind join, which is made when it is not there.
    fn default_stage(&mut self, environment: &str, kind: Kind) -> String {
        let kind = match kind {
            Kind::Helm => Kind::Application,
            Kind::Terraform => Kind::Job,
            kind => kind,
        };
        let name = format!("{} DEFAULT", kind.upper());
        if let Some(stage) =
            self.store.children(environment, Kind::DeploymentStage).find(|it| it.name() == name)
        {
            return stage.id.clone();
        }
        let (id, fields) =
            (new_id(), self.next_stage(environment).with(json!({"name": name, "description": ""})));
        self.store.insert(Kind::DeploymentStage, environment, &id, fields).automatic = true;
        id
    }

    fn next_stage(&self, environment: &str) -> Value {
        let stages = self.store.children(environment, Kind::DeploymentStage);
        let order = stages
            .map(|stage| stage.fields.number("deployment_order") + 1)
            .max()
            .unwrap_or_default();
        json!({"environment": {"id": environment}, "deployment_order": order})
    }

    pub fn place_in_default_stage(&mut self, service: &Object) {
        let stage = self.default_stage(&service.parent, service.kind);
        self.set_extra(&service.id, "stage", stage.into());
        self.set_extra(&service.id, "stage_entry", new_id().into());
    }

    pub fn find_service(&self, id: &str) -> Result<&Object> {
        self.store
            .get(id)
            .filter(|it| it.kind.is_service())
            .ok_or_else(|| self.missing(Kind::Application, id))
    }

    pub fn attach_to_stage(&mut self, stage: &str, service: &str, body: &Value) -> Result {
        let environment = self.find(Kind::DeploymentStage, stage)?.parent.clone();
        require(
            self.find_service(service)?.parent == environment,
            "The stage is in another environment",
        )?;
        let skipped = !body.is_null() && accept(body, [flag("is_skipped")])?.flag("is_skipped");
        self.set_extra(service, "stage", stage.into());
        self.set_extra(service, "is_skipped", skipped.into());
        self.list(Kind::DeploymentStage, &environment)
    }

    /// Moves a stage to `offset` places after the place of `other`.
    pub fn move_stage(&mut self, id: &str, other: &str, offset: usize) -> Result {
        let environment = self.find(Kind::DeploymentStage, id)?.parent.clone();
        let mut stages: Vec<_> = self
            .store
            .children(&environment, Kind::DeploymentStage)
            .filter(|it| it.id != id)
            .collect();
        stages.sort_by_key(|stage| stage.fields.number("deployment_order"));
        let mut order: Vec<_> = stages.into_iter().map(|stage| stage.id.clone()).collect();
        let place = order
            .iter()
            .position(|id| id == other)
            .ok_or_else(|| self.missing(Kind::DeploymentStage, other))?;
        order.insert(place + offset, id.to_owned());
        for (place, id) in order.iter().enumerate() {
            self.store.edit(id, |stage| stage.fields["deployment_order"] = place.into());
        }
        self.list(Kind::DeploymentStage, &environment)
    }
}

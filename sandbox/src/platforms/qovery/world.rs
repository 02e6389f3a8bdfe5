//! The simulator's state, and the create, read, update, delete and list calls that most kinds of object share.

use std::collections::HashMap;

use serde_json::{Value, json};

use super::gate::Window;
use super::options::{Missing, Options};
use super::releases::Push;
use super::reply::{Refusal, Reply, Result, ok, refusal};
use super::runs::{Action, Runs};
use super::store::{Kind, Object, Store};
use super::{
    account, alerts, cluster, credentials, database, environment, git, groups, helm, job,
    registries, roles, rules, service, stages, terraform, workload,
};
use crate::platforms::json::Fields;
use crate::platforms::new_id;

#[derive(Default)]
pub struct World {
    pub store: Store,
    pub options: Options,
    pub runs: Runs,
    /// What has been pushed to Git, oldest first.
    pub pushes: Vec<Push>,
    pub window: Window,
    /// Simulated seconds since the start.
    pub now: f64,
    /// By member: when the role changed, and what reads show until they catch up.
    pub former_roles: HashMap<String, (f64, Value)>,
    pub requests: usize,
    /// Who has signed the request that is being served.
    pub caller: String,
    /// What every deployed cluster hands out, unless it was given its own.
    pub kubeconfig: String,
}

/// An object on its way to being saved.
pub struct Draft<'a> {
    pub world: &'a World,
    pub kind: Kind,
    pub id: &'a str,
    pub parent: &'a str,
    pub body: &'a Value,
    /// The saved document in an update; null in a creation.
    pub old: &'a Value,
}

impl Draft<'_> {
    pub fn is_new(&self) -> bool {
        self.old.is_null()
    }

    /// The object that a field of the request refers to.
    pub fn referenced(&self, kind: Kind, id: &str) -> Result<&Object> {
        self.world
            .find(kind, id)
            .map_err(|_| refusal(400, format!("The referenced {kind:?} {id} does not exist")))
    }

    /// Reads the request into the document to save.
    fn build(&self) -> Result<Value> {
        let fields = match self.kind {
            Kind::Organization => account::organization(self),
            Kind::ApiToken => account::api_token(self),
            Kind::Invitation => account::invitation(self),
            Kind::CustomRole => roles::custom_role(self),
            Kind::ContainerRegistry => registries::container_registry(self),
            Kind::HelmRepository => registries::helm_repository(self),
            Kind::GitToken => git::git_token(self),
            Kind::AnnotationsGroup => groups::annotations_group(self),
            Kind::LabelsGroup => groups::labels_group(self),
            Kind::Cluster => cluster::cluster(self),
            Kind::Project => environment::project(self),
            Kind::Environment => environment::environment(self),
            Kind::ProjectRule => rules::project_rule(self),
            Kind::Webhook => alerts::webhook(self),
            Kind::AlertReceiver => alerts::receiver(self),
            Kind::AlertRule => alerts::rule(self),
            Kind::DeploymentStage => stages::stage(self),
            Kind::Application => workload::application(self),
            Kind::Container => workload::container(self),
            Kind::Job => job::job(self),
            Kind::Helm => helm::helm(self),
            Kind::Database => database::database(self),
            Kind::Terraform => terraform::terraform(self),
            Kind::CustomDomain => service::custom_domain(self),
            Kind::DeploymentRestriction => service::restriction(self),
            kind => Err(refusal(405, format!("A {kind:?} cannot be saved here"))),
        }?;
        self.check_unique(fields.text("name"))?;
        Ok(fields)
    }

    fn check_unique(&self, name: &str) -> Result<()> {
        let rivals = match self.kind {
            kind if kind.is_service() && self.world.options.names_unique_across_kinds => {
                &Kind::SERVICES[..]
            }
            kind if kind.is_service() => &[kind],
            Kind::Organization
            | Kind::Project
            | Kind::Environment
            | Kind::ApiToken
            | Kind::CustomRole => &[self.kind],
            _ => &[],
        };
        let mut siblings =
            rivals.iter().flat_map(|kind| self.world.store.children(self.parent, *kind));
        match siblings.find(|other| other.id != self.id && other.name().eq_ignore_ascii_case(name))
        {
            Some(other) => {
                Err(refusal(409, format!("{:?} name {name} is already taken", other.kind)))
            }
            None => Ok(()),
        }
    }
}

impl World {
    pub fn find(&self, kind: Kind, id: &str) -> Result<&Object> {
        self.store
            .get(id)
            .filter(|object| object.kind == kind)
            .ok_or_else(|| self.missing(kind, id))
    }

    pub fn find_in(&self, parent: &str, kind: Kind, id: &str) -> Result<&Object> {
        self.find(kind, id)
            .ok()
            .filter(|object| object.parent == parent)
            .ok_or_else(|| self.missing(kind, id))
    }

    pub fn missing(&self, kind: Kind, id: &str) -> Refusal {
        match self.options.missing {
            Missing::NotFound => refusal(404, format!("{kind:?} {id} was not found")),
            Missing::Forbidden => refusal(403, "Access is denied"),
            Missing::BadRequest => refusal(400, format!("{kind:?} {id} does not exist")),
        }
    }

    /// Saves a document that has a route of its own, and leaves what is deployed out of date.
    pub fn set_extra(&mut self, id: &str, name: &str, value: Value) {
        self.store.edit(id, |object| {
            object.extras[name] = value;
            object.status.current = false;
        });
    }

    /// After a change to the variables of this project, environment or service.
    pub fn outdate(&mut self, owner: &str) {
        let environments = self.store.children(owner, Kind::Environment).map(|it| it.id.as_str());
        let services = environments.chain([owner]).flat_map(|id| self.store.services(id));
        let ids: Vec<_> =
            services.filter(|it| it.kind != Kind::Database).map(|it| it.id.clone()).collect();
        for id in ids.iter().map(String::as_str).chain([owner]) {
            self.store.edit(id, |object| object.status.current = false);
        }
    }

    pub fn create(&mut self, kind: Kind, parent: &str, body: &Value) -> Result {
        let id = new_id();
        let fields =
            Draft { world: self, kind, id: &id, parent, body, old: &Value::Null }.build()?;
        workload::check_autoscaling(self, parent, &fields, &Value::Null)?;
        // An API token's value is shown this once.
        let token = fields.only(if kind == Kind::ApiToken { "token" } else { "" });
        let object = self.store.insert(kind, parent, &id, fields).clone();
        match kind {
            Kind::Cluster => self.add_cluster_registry(&object),
            Kind::Environment => {
                self.store.tie(&id, object.fields.text("cluster_id"));
                self.add_default_stages(&object);
                self.apply_project_rule(&id);
            }
            _ if kind.is_service() => self.place_in_default_stage(&object),
            _ => {}
        }
        self.refresh_built_ins(&id);
        let status = if matches!(kind, Kind::Project | Kind::DeploymentStage) { 200 } else { 201 };
        Ok(Reply::Json(status, self.view(self.find(kind, &id)?).with(token)))
    }

    pub fn read(&self, kind: Kind, id: &str) -> Result {
        ok(self.view(self.find(kind, id)?))
    }

    pub fn update(&mut self, kind: Kind, id: &str, body: &Value) -> Result {
        let Object { parent, fields: old, .. } = self.find(kind, id)?;
        let mut fields = Draft { world: self, kind, id, parent, body, old }.build()?;
        // Autoscaling is saved last, so its refusal comes after the rest of the request has taken effect.
        let autoscaling = workload::check_autoscaling(self, parent, &fields, old);
        if autoscaling.is_err() {
            fields.remove("autoscaling");
            fields = fields.with(old.only("autoscaling"));
        }
        self.store.replace(id, fields);
        self.refresh_built_ins(id);
        autoscaling.and_then(|()| self.read(kind, id))
    }

    pub fn delete(&mut self, kind: Kind, id: &str) -> Result {
        let object = self.find(kind, id)?;
        match kind {
            Kind::Credentials => credentials::check_unused(self, object)?,
            Kind::DeploymentStage => stages::check_empty(self, object)?,
            Kind::Variable => self.outdate(&object.parent.clone()),
            _ => {}
        }
        if kind.is_service() || matches!(kind, Kind::Environment | Kind::Cluster) {
            self.start(kind, id, Action::Delete)?;
        } else {
            self.store.remove(id);
        }
        Ok(Reply::Empty(204))
    }

    pub fn list(&self, kind: Kind, parent: &str) -> Result {
        self.results(self.store.children(parent, kind).map(|object| self.view(object)))
    }

    /// A list answer, in an order other than that of creation.
    pub fn results(&self, items: impl IntoIterator<Item = Value>) -> Result {
        let mut items: Vec<_> = items.into_iter().collect();
        items.reverse();
        if self.options.rotate_lists && !items.is_empty() {
            let turns = self.requests % items.len();
            items.rotate_left(turns);
        }
        ok(Value::from_iter([("results", items)]))
    }

    /// An object as the API shows it: without its secrets, and with what is derived from other objects.
    pub fn view(&self, object: &Object) -> Value {
        let mut fields = object.fields.clone();
        match object.kind {
            Kind::Credentials => credentials::view(&fields),
            Kind::ContainerRegistry | Kind::HelmRepository => registries::view(fields),
            Kind::GitToken => {
                fields.remove("token");
                fields
            }
            Kind::ApiToken => {
                fields.only("id created_at updated_at name description role_id role_name")
            }
            Kind::CustomRole => roles::view(self, object),
            Kind::Member => account::member_view(self, object),
            Kind::Cluster => cluster::view(object),
            Kind::Webhook | Kind::AlertReceiver | Kind::AlertRule => alerts::view(object),
            Kind::ArgocdCredentials => fields.with(json!({"argocd_token": "REDACTED"})),
            Kind::Project => {
                let count = self.store.children(&object.id, Kind::Environment).count();
                fields.with(json!({"associated_environments_count": count}))
            }
            Kind::DeploymentStage => stages::view(self, object),
            Kind::Variable | Kind::BuiltIn => self.variable_view(object),
            kind if kind.is_service() => {
                terraform::mask_secrets(&mut fields);
                self.show_commit(object, &mut fields);
                groups::expand(self, fields)
            }
            _ => fields,
        }
    }
}

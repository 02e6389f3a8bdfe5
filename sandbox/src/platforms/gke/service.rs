//! The resources and operations that exist, and the writes that change them.

use std::collections::BTreeMap;
use std::sync::Arc;

use serde_json::{Value as Json, json};

use super::behaviour::{Behaviour, Failure};
use super::messages::camel_case;
use super::operation::{Operation, Verb, enter, now};
use super::paths::{get, set, text};
use super::rules::{Kind, admit, cluster_of};
use super::status::{Answer, Code, not_found, require};
use crate::authority::Authority;
use crate::clock::{Clock, LONG_OPERATION, Timer};
use crate::message::Request;
use crate::platforms::{is_label, new_id};

/// For how long a deleted object still shows after its operation has ended.
const AFTERGLOW: f64 = 0.2;

pub struct Service {
    pub behaviour: Behaviour,
    pub failures: Vec<Failure>,
    /// By full name, with the project's number.
    pub objects: BTreeMap<String, Json>,
    pub operations: Vec<Operation>,
    fading: Vec<(String, Timer)>,
    clock: Clock,
    authority: Arc<Authority>,
    /// The address of the sandbox's Kubernetes API server, which stands for every cluster.
    endpoint: String,
}

impl Service {
    pub fn new(clock: Clock, authority: Arc<Authority>, endpoint: String) -> Self {
        Self {
            behaviour: Behaviour::default(),
            failures: Vec::new(),
            objects: BTreeMap::new(),
            operations: Vec::new(),
            fading: Vec::new(),
            clock,
            authority,
            endpoint,
        }
    }

    pub fn find(&self, name: &str) -> Answer<&Json> {
        self.objects.get(name).ok_or_else(|| not_found(name))
    }

    pub fn members<'a>(&'a self, collection: &'a str) -> impl Iterator<Item = &'a Json> {
        let is_member =
            move |name: &str| name.rsplit_once('/').is_some_and(|(c, _)| c == collection);
        self.objects.iter().filter(move |(name, _)| is_member(name)).map(|(_, object)| object)
    }

    pub fn create(&mut self, kind: Kind, collection: &str, request: &Request) -> Answer {
        let parameter = kind.message_name().replace("Azure", "azure") + "Id";
        let id = request.query(&parameter).unwrap_or_default();
        let is_valid = is_label(&id, 63) && id.starts_with(char::is_alphabetic);
        require(is_valid, format!("{parameter} is not a valid ID."))?;
        let name = format!("{collection}/{id}");
        let mut object = kind.message().parse_resource(request.json())?;
        if self.objects.contains_key(&name) {
            return Err(Code::AlreadyExists.saying(format!("Resource '{name}' already exists")));
        }
        self.check_free(&name)?;
        object["name"] = name.into();
        admit(self, kind, &mut object, None)?;
        object["uid"] = new_id().into();
        object["createTime"] = now().into();
        let outcome = self.provisioned(kind, object.clone())?;
        enter(&mut object, "PROVISIONING");
        Ok(self.begin(request, Verb::Create, object, outcome))
    }

    pub fn update(&mut self, kind: Kind, name: &str, request: &Request) -> Answer {
        let (old, body) = (self.find(name)?.clone(), request.json());
        let given = kind.message().parse_resource(body.clone())?;
        let mut new = old.clone();
        for path in request.query("updateMask").unwrap_or_default().split(',').map(camel_case) {
            let updatable = kind.mask_paths().contains(&&*path);
            require(updatable, format!("update_mask cannot hold the path {path:?}."))?;
            set(&mut new, &path, get(&given, &path).clone());
        }
        check_etag(&old, body["etag"].as_str())?;
        self.check_free(name)?;
        if old["state"] == "ERROR" {
            return Err(Code::FailedPrecondition.saying("A resource in ERROR can only be deleted."));
        }
        admit(self, kind, &mut new, Some(&old))?;
        let mut meanwhile = if self.behaviour.shows_updates_early { new.clone() } else { old };
        enter(&mut meanwhile, "RECONCILING");
        Ok(self.begin(request, Verb::Update, meanwhile, new))
    }

    pub fn delete(&mut self, kind: Kind, name: &str, request: &Request) -> Answer {
        let at_once = Operation::new(Verb::Delete, json!({ "name": name }), self.clock.timer(0.0));
        let mut object = match self.find(name) {
            Err(_) if request.query_is("allowMissing", "true") => return Ok(at_once.instant()),
            found => found?.clone(),
        };
        check_etag(&object, request.query("etag").as_deref())?;
        self.check_free(name)?;
        let needs_it = |(other, dependent): &(&String, &Json)| {
            dependent["azureClient"] == name || cluster_of(other) == Some(name)
        };
        if let Some((other, _)) = self.objects.iter().find(needs_it) {
            return Err(Code::FailedPrecondition.saying(format!("'{other}' still depends on it.")));
        }
        if kind == Kind::Client && !request.query_is("validateOnly", "true") {
            self.objects.remove(name);
            return Ok(at_once.instant());
        }
        enter(&mut object, "STOPPING");
        Ok(self.begin(request, Verb::Delete, object.clone(), object))
    }

    pub fn operation(&mut self, name: &str) -> Answer<&mut Operation> {
        self.operations.iter_mut().find(|each| each.name == name).ok_or_else(|| not_found(name))
    }

    pub fn cancel(&mut self, name: &str) -> Answer {
        let operation = self.operation(name)?;
        if operation.ended.is_none() {
            operation.cancelled = true;
            operation.failure = Some(Code::Cancelled.saying("The operation was cancelled."));
        }
        Ok(json!({}))
    }

    /// Ends the operations whose time has come.
    pub fn catch_up(&mut self) {
        let is_due = |each: &&mut Operation| each.ended.is_none() && each.timer.is_done();
        for operation in self.operations.iter_mut().filter(is_due) {
            operation.ended = Some(now());
            let name = operation.target.clone();
            let Some(object) = self.objects.get_mut(&name) else { continue };
            match (operation.verb, &operation.failure) {
                (Verb::Delete, None) => self.fading.push((name, operation.timer.clone())),
                (_, None) => {
                    set(&mut operation.outcome, "errors", Json::Null);
                    enter(&mut operation.outcome, "RUNNING");
                    *object = operation.outcome.clone();
                }
                (Verb::Create, Some(_))
                    if self.behaviour.failed_creates_vanish || object["state"].is_null() =>
                {
                    self.objects.remove(&name);
                }
                (verb, Some(failure)) => {
                    enter(object, if verb == Verb::Update { "DEGRADED" } else { "ERROR" });
                    object["errors"] = json!([{ "message": failure.message }]);
                }
            }
        }
        let faded =
            |(_, timer): &mut (String, Timer)| timer.elapsed() >= LONG_OPERATION + AFTERGLOW;
        for (name, _) in self.fading.extract_if(.., faded) {
            self.objects.remove(&name);
        }
    }

    /// Refuses a write while the object, its cluster or one of its pools is changing.
    fn check_free(&self, name: &str) -> Answer<()> {
        let is_related = |other: &str| {
            other == name || cluster_of(other) == Some(name) || cluster_of(name) == Some(other)
        };
        let mut related = self.objects.iter().filter(|(other, _)| is_related(other));
        match related.find(|(_, object)| object["reconciling"] == true) {
            Some((busy, _)) => {
                Err(self.behaviour.conflict.saying(format!("An operation is running on '{busy}'.")))
            }
            None => Ok(()),
        }
    }

    fn begin(&mut self, request: &Request, verb: Verb, meanwhile: Json, outcome: Json) -> Json {
        let mut operation = Operation::new(verb, outcome, self.clock.timer(LONG_OPERATION));
        let shown = operation.show();
        if request.query_is("validateOnly", "true") {
            return shown;
        }
        let strikes = |failure: &Failure| failure.strikes(verb, &operation.target);
        let failure = self.failures.iter().position(strikes).map(|at| self.failures.remove(at));
        let failure = failure.filter(|_| !request.query_is("ignoreErrors", "true"));
        operation.failure = failure.map(|failure| Code::Internal.saying(failure.message));
        self.objects.insert(operation.target.clone(), meanwhile);
        self.operations.push(operation);
        shown
    }

    /// `object` with the outputs that a successful creation adds.
    fn provisioned(&self, kind: Kind, mut object: Json) -> Answer {
        let name = text(&object, "name").to_owned();
        if kind == Kind::Client {
            let identity = self.authority.server();
            let identity = identity.map_err(|error| Code::Internal.saying(error.to_string()))?;
            object["pemCertificate"] = identity.certificate.pem().into();
        } else if kind == Kind::Cluster {
            let network =
                format!("{}/providers/Microsoft.Network", text(&object, "resourceGroupId"));
            let membership = text(&object, "fleet.membership").to_owned();
            object["endpoint"] = self.endpoint.as_str().into();
            object["clusterCaCertificate"] = self.authority.pem().into();
            object["workloadIdentityConfig"] = json!({
                "issuerUri": format!("https://gkemulticloud.invalid/v1/{name}"),
                "workloadPool": "sandbox.svc.id.goog",
                "identityProvider": format!("https://gkehub.invalid/{membership}"),
            });
            object["managedResources"] = json!({
                "networkSecurityGroupId": format!("{network}/networkSecurityGroups/gke"),
                "controlPlaneApplicationSecurityGroupId":
                    format!("{network}/applicationSecurityGroups/gke-control-plane"),
            });
        }
        Ok(object)
    }
}

fn check_etag(object: &Json, given: Option<&str>) -> Answer<()> {
    match given.is_none_or(|etag| object["etag"] == etag) {
        true => Ok(()),
        false => Err(Code::Aborted.saying("The etag does not match the resource's.")),
    }
}

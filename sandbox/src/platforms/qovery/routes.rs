//! Which call each method and path is.

use std::collections::BTreeMap;

use serde_json::Value;

use super::reply::{Result, ok, refusal};
use super::runs::Action;
use super::store::{Kind, Store};
use super::world::World;
use super::{credentials, database, settings};
use crate::platforms::json::Fields;

pub struct Call<'a> {
    pub method: &'a str,
    pub path: &'a [&'a str],
    pub query: &'a BTreeMap<String, String>,
    /// The JSON body, or a string holding a YAML one.
    pub body: &'a Value,
}

impl Call<'_> {
    pub fn parameter(&self, name: &str) -> Result<&str> {
        self.query
            .get(name)
            .map(String::as_str)
            .ok_or_else(|| refusal(400, format!("Parameter {name} is required")))
    }

    /// Whether this asks for the list of an organization's, a project's or an environment's children.
    pub fn is_listing(&self) -> bool {
        self.method == "GET"
            && match self.path {
                ["environment", _, "status" | "statuses"] => false,
                ["organization"] | ["organization" | "project" | "environment", _, _] => true,
                path => matches!(path, ["organization", _, _, "credentials"]),
            }
    }

    pub fn unknown(&self) -> Result {
        // The status is that of a deleted object, and only the words tell the two apart.
        Err(refusal(404, format!("No static resource {}.", self.path.join("/"))))
    }
}

fn service_kind(segment: &str) -> Option<Kind> {
    Kind::SERVICES.into_iter().find(|kind| kind.lower() == segment)
}

impl World {
    pub fn route(&mut self, call: &Call) -> Result {
        match (call.method, call.path) {
            ("GET", ["organization"]) => self.list(Kind::Organization, Store::ROOT),
            ("POST", ["organization"]) => self.create(Kind::Organization, Store::ROOT, call.body),
            (_, ["organization", id, rest @ ..]) => self.organization_route(call, id, rest),
            ("POST", ["cluster", id, "upgrade"]) => self.upgrade_cluster(id),
            (_, ["cluster", id, "dnsProvider"]) => self.dns_route(call, id),
            (_, ["cluster", id, "argoCdConfig", rest @ ..]) => self.argocd_route(call, id, rest),
            (_, [owner, id, list @ ("environmentVariable" | "secret"), rest @ ..]) => {
                self.owned_variable_route(call, owner, id, *list == "secret", rest)
            }
            (_, ["project", id]) => self.item(call, Kind::Project, id),
            (_, ["project", id, "environment"]) => {
                self.find(Kind::Project, id)?;
                self.collection(call, Kind::Environment, id, &[])
            }
            (_, ["project", id, "deploymentRule", rest @ ..]) => {
                self.find(Kind::Project, id)?;
                self.collection(call, Kind::ProjectRule, id, rest)
            }
            (_, ["alert-receivers", rest @ ..]) => {
                self.alert_route(call, Kind::AlertReceiver, rest)
            }
            (_, ["alert-rules", rest @ ..]) => self.alert_route(call, Kind::AlertRule, rest),
            ("POST", ["deploymentQueue", id, "cancelDeployment"]) => self.cancel_queued(id),
            ("GET", ["environment", "deploymentStatus"]) => {
                self.request_status(call.parameter("deploymentRequestId")?)
            }
            (_, ["environment", id, rest @ ..]) => self.environment_route(call, id, rest),
            (_, ["deploymentStage", id]) => self.item(call, Kind::DeploymentStage, id),
            ("PUT", ["deploymentStage", id, "service", service]) => {
                self.attach_to_stage(id, service, call.body)
            }
            ("PUT", ["deploymentStage", id, "moveBefore", other]) => self.move_stage(id, other, 0),
            ("PUT", ["deploymentStage", id, "moveAfter", other]) => self.move_stage(id, other, 1),
            ("GET", ["service", id, "deploymentStage"]) => {
                self.read(Kind::DeploymentStage, self.find_service(id)?.extras.text("stage"))
            }
            (_, ["variable", rest @ ..]) => self.variable_route(call, rest),
            ("GET", [name]) => settings::defaults_at(name).map_or_else(|| call.unknown(), ok),
            (_, [kind, id, rest @ ..]) => match service_kind(kind) {
                Some(kind) => self.service_route(call, kind, id, rest),
                None => call.unknown(),
            },
            _ => call.unknown(),
        }
    }

    fn organization_route(&mut self, call: &Call, id: &str, rest: &[&str]) -> Result {
        self.find(Kind::Organization, id)?;
        match (call.method, rest) {
            (_, []) => self.item(call, Kind::Organization, id),
            (_, ["project"]) => self.collection(call, Kind::Project, id, &[]),
            (_, ["cluster"]) => self.collection(call, Kind::Cluster, id, &[]),
            (_, ["cluster", cluster, rest @ ..]) => self.cluster_route(call, id, cluster, rest),
            ("GET", ["credentials"]) => credentials::list_with_clusters(self, id),
            (
                _,
                [
                    cloud @ ("aws" | "gcp" | "scaleway" | "azure" | "onPremise"),
                    "credentials",
                    rest @ ..,
                ],
            ) => self.credentials_route(call, id, cloud, rest),
            (_, ["containerRegistry", rest @ ..]) => {
                self.collection(call, Kind::ContainerRegistry, id, rest)
            }
            (_, ["helmRepository", rest @ ..]) => {
                self.collection(call, Kind::HelmRepository, id, rest)
            }
            (_, ["gitToken", rest @ ..]) => self.collection(call, Kind::GitToken, id, rest),
            (_, ["annotationsGroups", rest @ ..]) => {
                self.collection(call, Kind::AnnotationsGroup, id, rest)
            }
            (_, ["labelsGroups", rest @ ..]) => self.collection(call, Kind::LabelsGroup, id, rest),
            (_, ["customRole", rest @ ..]) => self.collection(call, Kind::CustomRole, id, rest),
            (_, ["webhook", rest @ ..]) => self.collection(call, Kind::Webhook, id, rest),
            ("GET", ["alert-receivers"]) => self.list(Kind::AlertReceiver, id),
            ("GET", ["alert-rules"]) => self.list(Kind::AlertRule, id),
            ("GET", ["availableRole"]) => self.results(self.available_roles(id)),
            (_, ["apiToken"]) | ("DELETE", ["apiToken", _]) => {
                self.collection(call, Kind::ApiToken, id, &rest[1..])
            }
            ("GET" | "POST" | "DELETE", ["inviteMember", rest @ ..]) => {
                self.answer_invitations(id);
                self.collection(call, Kind::Invitation, id, rest)
            }
            (_, ["member"]) => self.member_route(call, id),
            (_, ["argoCdDestinationClusterMapping"]) => self.mapping_route(call, id),
            ("GET", ["services"]) => self.organization_services(call, id),
            _ => call.unknown(),
        }
    }

    fn environment_route(&mut self, call: &Call, id: &str, rest: &[&str]) -> Result {
        let kind = Kind::Environment;
        if (call.method, rest) == ("GET", &["status"]) {
            return self.status(kind, id);
        }
        self.find(kind, id)?;
        match (call.method, rest) {
            (_, []) => self.item(call, kind, id),
            ("GET", ["statuses"]) => self.statuses(id),
            ("POST", ["deploy"]) => self.act_on_environment(id, Action::Deploy),
            ("POST", ["redeploy"]) => self.act_on_environment(id, Action::Redeploy),
            ("POST", ["stop"]) => self.act_on_environment(id, Action::Stop),
            ("POST", ["service", "restart-service"]) => self.restart(id, call.body),
            ("POST", ["service", "deploy"]) => self.deploy_services(id, call.body),
            ("POST", ["clone"]) => self.clone_environment(id, call.body),
            ("GET", ["logs"]) => self.environment_logs(id, call.query.get("version")),
            ("GET", ["deploymentHistoryV2"]) => self.history(id),
            (_, ["deploymentRule", rest @ ..]) => self.environment_rule_route(call, id, rest),
            ("GET", ["deploymentQueue"]) => self.queue(id),
            ("POST", ["cancelDeployment"]) => self.cancel(id),
            ("GET", ["services"]) => {
                self.results(self.store.services(id).map(|service| self.view(service)))
            }
            ("GET", ["databaseConfiguration"]) => self.results(database::configurations()),
            (_, ["deploymentStage"]) => self.collection(call, Kind::DeploymentStage, id, &[]),
            (_, [kind]) => service_kind(kind)
                .map_or_else(|| call.unknown(), |kind| self.collection(call, kind, id, &[])),
            _ => call.unknown(),
        }
    }

    fn service_route(&mut self, call: &Call, kind: Kind, id: &str, rest: &[&str]) -> Result {
        use Kind::{Application, Container, Database, Helm, Job, Terraform};
        if (call.method, rest) == ("GET", &["status"]) && kind != Terraform {
            return self.status(kind, id);
        }
        let service = self.find(kind, id)?;
        match (kind, rest) {
            (_, []) => self.item(call, kind, id),
            (Database, ["masterCredentials"]) if call.method == "GET" => {
                ok(database::master_credentials(service))
            }
            (Database, _) => call.unknown(),
            (_, ["advancedSettings"]) => self.settings_route(call, kind, id),
            (Application | Job | Helm | Terraform, ["commit"]) if call.method == "GET" => {
                self.commits(service, call.query.get("of").is_some_and(|of| of == "values"))
            }
            (Application | Container | Helm, ["customDomain", rest @ ..]) => {
                self.collection(call, Kind::CustomDomain, id, rest)
            }
            (Application | Job | Helm | Terraform, ["deploymentRestriction", rest @ ..]) => {
                self.collection(call, Kind::DeploymentRestriction, id, rest)
            }
            _ => call.unknown(),
        }
    }

    fn alert_route(&mut self, call: &Call, kind: Kind, rest: &[&str]) -> Result {
        match (call.method, rest) {
            ("POST", []) => {
                let organization = call.body.text("organization_id");
                self.find(Kind::Organization, organization)?;
                self.create(kind, organization, call.body)
            }
            (_, [id]) => self.item(call, kind, id),
            _ => call.unknown(),
        }
    }

    fn collection(&mut self, call: &Call, kind: Kind, parent: &str, rest: &[&str]) -> Result {
        match (call.method, rest) {
            ("GET", []) => self.list(kind, parent),
            ("POST", []) => self.create(kind, parent, call.body),
            (_, [id]) => {
                self.find_in(parent, kind, id)?;
                self.item(call, kind, id)
            }
            _ => call.unknown(),
        }
    }

    fn item(&mut self, call: &Call, kind: Kind, id: &str) -> Result {
        match call.method {
            "GET" => self.read(kind, id),
            "PUT" => self.update(kind, id, call.body),
            "DELETE" => self.delete(kind, id),
            _ => call.unknown(),
        }
    }
}

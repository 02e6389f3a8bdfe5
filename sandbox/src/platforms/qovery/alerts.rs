//! Webhooks, alert receivers and alert rules. None of them ever sends anything.

use serde_json::{Value, json};

use super::form::{accept, choice, description, filled, flag, number, object, text};
use super::reply::{Result, require};
use super::store::{Kind, Object};
use super::world::{Draft, World};
use crate::platforms::json::Fields;

pub fn webhook(draft: &Draft) -> Result<Value> {
    let events = "DEPLOYMENT_STARTED DEPLOYMENT_CANCELLED DEPLOYMENT_FAILURE DEPLOYMENT_SUCCESSFUL";
    let form = [
        choice("kind", "STANDARD SLACK").required(),
        filled("target_url"),
        text("target_secret"),
        description(),
        flag("enabled").or(true),
        choice("events", events).list().required(),
        text("project_names_filter").list(),
        choice("environment_types_filter", "DEVELOPMENT PREVIEW PRODUCTION STAGING").list(),
    ];
    let fields = accept(draft.body, form)?;
    let is_web = ["http://", "https://"].iter().any(|it| fields.text("target_url").starts_with(it));
    require(is_web, "target_url must start with http:// or https://")?;
    Ok(fields.reversed("events"))
}

pub fn receiver(draft: &Draft) -> Result<Value> {
    let common = [
        filled("name"),
        text("description").required(),
        choice("type", "SLACK EMAIL").required(),
        flag("send_resolved").required(),
        text("owner"),
        text("severity"),
    ];
    let (secret, own) = match draft.body.text("type") {
        "EMAIL" => {
            let user = text("auth_username").or(draft.body.text("from"));
            let own = [
                filled("to"),
                filled("from"),
                filled("smarthost"),
                user,
                flag("require_tls").required(),
            ];
            ("auth_password", Vec::from(own))
        }
        _ => ("webhook_url", Vec::new()),
    };
    let fields = accept(draft.body, common.into_iter().chain(own).chain([text(secret)]))?;
    // An edit without the secret keeps it.
    let fields = draft.old.only(secret).with(fields);
    require(fields.has(secret), format!("{secret} is required"))?;
    Ok(fields)
}

pub fn rule(draft: &Draft) -> Result<Value> {
    let condition = [
        choice("kind", "CUSTOM BUILT").required(),
        filled("promql"),
        choice("operator", "NONE ABOVE BELOW ABOVE_OR_EQUAL BELOW_OR_EQUAL EQUAL"),
        choice("function", "NONE AVG MAX MIN SUM COUNT"),
        number("threshold"),
    ];
    let form = [
        filled("name"),
        text("description").required(),
        text("tag").required(),
        object("condition", condition).required(),
        filled("for_duration"),
        choice("severity", "LOW MEDIUM HIGH CRITICAL").required(),
        flag("enabled").required(),
        text("alert_receiver_ids").list().required(),
        object("presentation", [text("summary"), text("runbook_url")]).required(),
    ];
    let fields = accept(draft.body, form)?.reversed("alert_receiver_ids");
    require(!fields.items("alert_receiver_ids").is_empty(), "A rule needs a receiver")?;
    for id in fields.items("alert_receiver_ids").iter().filter_map(Value::as_str) {
        draft.referenced(Kind::AlertReceiver, id)?;
    }
    if !draft.is_new() {
        return Ok(fields.with(draft.old.only("organization_id cluster_id target")));
    }
    let types = "CLUSTER ENVIRONMENT APPLICATION CONTAINER JOB CRONJOB HELM TERRAFORM";
    let target = object("target", [choice("target_type", types).required(), filled("target_id")]);
    let place =
        accept(draft.body, [filled("organization_id"), filled("cluster_id"), target.required()])?;
    draft.referenced(Kind::Cluster, place.text("cluster_id"))?;
    Ok(fields.with(place))
}

pub fn view(object: &Object) -> Value {
    let mut shown = object.fields.clone();
    let [secret, ..] = ["target_secret", "webhook_url", "auth_password"].map(|it| shown.remove(it));
    match object.kind {
        Kind::Webhook => shown.with(json!({"target_secret_set": !secret.is_null()})),
        Kind::AlertRule => {
            let state = if object.status.deployed { "OK" } else { "UNDEPLOYED" };
            shown.with(json!({"source": "MANAGED", "state": state, "is_up_to_date": object.status.current}))
        }
        _ => shown,
    }
}

impl World {
    /// A cluster's deployment takes its alert rules along.
    pub fn activate_alert_rules(&mut self, cluster: &str) {
        let organization = self.store.get(cluster).map_or("", |it| &it.parent);
        let rules = self.store.children(organization, Kind::AlertRule);
        let own = rules.filter(|rule| rule.fields["cluster_id"] == cluster);
        for id in Vec::from_iter(own.map(|rule| rule.id.clone())) {
            self.store.edit(&id, |rule| (rule.status.deployed, rule.status.current) = (true, true));
        }
    }
}

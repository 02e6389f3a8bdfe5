//! Deployment rules. They are kept and handed down, but no schedule stops anything.

use serde_json::{Value, json};

use super::form::{Field, accept, choice, description, filled, flag};
use super::reply::{Result, ok, require};
use super::routes::Call;
use super::store::{Kind, Object};
use super::world::{Draft, World};
use crate::platforms::json::Fields;

const DAYS: &str = "MONDAY TUESDAY WEDNESDAY THURSDAY FRIDAY SATURDAY SUNDAY";
const SCHEDULE: &str = "auto_stop timezone start_time stop_time weekdays";

fn accept_rule(body: &Value, own: impl IntoIterator<Item = Field>) -> Result<Value> {
    let times = ["timezone", "start_time", "stop_time"].map(filled);
    let others = [flag("auto_stop").or(false), choice("weekdays", DAYS).list().required()];
    let mut fields = accept(body, own.into_iter().chain(times).chain(others))?.reversed("weekdays");
    for time in ["start_time", "stop_time"] {
        let moment = fields.text(time).parse::<jiff::Timestamp>();
        require(moment.is_ok(), format!("{time} must be a date and a time"))?;
        fields[time] = moment.map(|it| it.to_string()).unwrap_or_default().into();
    }
    Ok(fields)
}

pub fn project_rule(draft: &Draft) -> Result<Value> {
    let mode = choice("mode", "DEVELOPMENT PREVIEW PRODUCTION STAGING").required();
    let own = [filled("name"), description(), mode, filled("cluster_id"), filled("wildcard")];
    let fields = accept_rule(draft.body, own)?;
    draft.referenced(Kind::Cluster, fields.text("cluster_id"))?;
    let others = draft.world.store.children(draft.parent, Kind::ProjectRule);
    let last =
        others.map(|rule| rule.fields.number("priority_index") + 1).max().unwrap_or_default();
    Ok(fields.with(json!({"priority_index": last})).with(draft.old.only("priority_index")))
}

fn environment_rule(environment: &Object) -> Value {
    let rule = json!({
        "id": environment.id.chars().rev().filter(|c| *c != '-').collect::<String>().parse::<uuid::Uuid>().unwrap_or_default().to_string(),
        "created_at": environment.fields["created_at"],
        "auto_stop": false, "auto_preview": false, "on_demand_preview": false, "timezone": "UTC",
        "start_time": "1970-01-01T08:00:00Z", "stop_time": "1970-01-01T19:00:00Z",
        "weekdays": Vec::from_iter(DAYS.split(' ').take(5)),
    });
    rule.with(environment.extras["rule"].clone())
}

impl World {
    pub fn environment_rule_route(&mut self, call: &Call, id: &str, rest: &[&str]) -> Result {
        let rule = environment_rule(self.find(Kind::Environment, id)?);
        match (call.method, rest) {
            ("GET", []) => ok(rule),
            ("PUT", [rule_id]) if rule["id"] == *rule_id => {
                let previews =
                    ["auto_preview", "on_demand_preview"].map(|name| flag(name).or(false));
                let fields = accept_rule(call.body, previews)?;
                self.store.edit(id, |environment| environment.extras["rule"] = fields.clone());
                ok(rule.with(fields))
            }
            _ => call.unknown(),
        }
    }

    /// Gives a new environment the schedule of its project's first rule that matches its name.
    pub fn apply_project_rule(&mut self, id: &str) {
        let Some(environment) = self.store.get(id) else { return };
        let matches = |rule: &&Object| {
            let pattern = regex::escape(rule.fields.text("wildcard"))
                .replace(r"\*", ".*")
                .replace(r"\?", ".");
            regex::Regex::new(&format!("^{pattern}$"))
                .is_ok_and(|it| it.is_match(environment.name()))
        };
        let rule = self.store.children(&environment.parent, Kind::ProjectRule).find(matches);
        if let Some(schedule) = rule.map(|rule| rule.fields.only(SCHEDULE)) {
            self.store.edit(id, |environment| environment.extras["rule"] = schedule);
        }
    }
}

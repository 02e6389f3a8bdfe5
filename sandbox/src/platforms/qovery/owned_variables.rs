//! The routes for variables and secrets below their owner, which are views of the unified ones.

use serde_json::{Value, json};

use super::reply::{Reply, Result};
use super::routes::Call;
use super::store::Kind;
use super::world::World;
use crate::platforms::json::Fields;

const OWNERS: [Kind; 5] =
    [Kind::Project, Kind::Environment, Kind::Application, Kind::Container, Kind::Job];

impl World {
    pub fn owned_variable_route(
        &mut self,
        call: &Call,
        segment: &str,
        id: &str,
        is_secret: bool,
        rest: &[&str],
    ) -> Result {
        let Some(kind) = OWNERS.into_iter().find(|kind| kind.lower() == segment) else {
            return call.unknown();
        };
        let visible = self.visible_to(self.find(kind, id)?);
        let mut listed = visible.filter(|it| it.fields.flag("is_secret") == is_secret);
        let prefix = match (call.method, rest) {
            ("GET", []) => return self.results(listed.map(|it| shown(self.variable_view(it)))),
            ("POST", []) => "variable",
            (_, [variable, ..]) if !listed.any(|it| it.id == *variable) => {
                return Err(self.missing(Kind::Variable, variable));
            }
            (_, [_, link]) => link,
            _ => "variable",
        };
        drop(listed);
        let body = call.body.clone().with(json!({
            "is_secret": is_secret, format!("{prefix}_scope"): kind.upper(), format!("{prefix}_parent_id"): id,
        }));
        Ok(match self.variable_route(&Call { body: &body, ..*call }, rest)? {
            Reply::Json(status, variable) => Reply::Json(status, shown(variable)),
            other => other,
        })
    }
}

fn shown(mut variable: Value) -> Value {
    if variable.remove("is_secret") != true {
        return variable;
    }
    variable.remove("value");
    variable.remove("mount_path");
    let (aliased, overridden) =
        (variable.remove("aliased_variable"), variable.remove("overridden_variable"));
    variable.with(json!({"aliased_secret": aliased, "overridden_secret": overridden}))
}

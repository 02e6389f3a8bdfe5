//! A Pulumi YAML program made of data files.

use harness::Sandbox;
use harness::values::merged;
use serde_json::{Map, Value as Json, json};

use super::{Case, Site, substitute};

#[derive(Default)]
pub struct Program {
    resources: Map<String, Json>,
}

impl Program {
    pub fn from_json(program: &Json) -> Self {
        Self { resources: program["resources"].as_object().unwrap().clone() }
    }

    /// Lays the `change` of `case` over its resource, if the program has that.
    pub fn change(&mut self, sandbox: &Sandbox, case: &Case) {
        let patch = case.change.as_ref().map(|patch| self.resolve(sandbox, patch));
        if let (Some(patch), Some(resource)) = (patch, self.resources.get_mut(&case.name)) {
            resource["properties"] = merged(&resource["properties"], &patch);
        }
    }

    /// Adds `case` under its own name, after what it needs, and makes its `setup` calls.
    pub fn add(&mut self, sandbox: &Sandbox, case: Case) {
        for call in &case.setup {
            let [path, body] = [&call.path, &call.body].map(|part| self.resolve(sandbox, part));
            sandbox.control(&call.method, path.as_str().unwrap(), body);
        }
        for (key, case) in case.prerequisites().into_iter().chain([(case.name.clone(), case)]) {
            let properties = self.resolve(sandbox, &case.inputs);
            let mut resource = json!({ "type": case.token(), "properties": properties });
            if let Some(id) = &case.existing {
                resource["options"] = json!({ "import": self.resolve(sandbox, id) });
            }
            self.resources.entry(key).or_insert(resource);
        }
    }

    /// A reference to a prerequisite is Pulumi's own syntax already, but for list indexes.
    fn resolve(&self, sandbox: &Sandbox, template: &Json) -> Json {
        substitute(template, &|reference| {
            let number = self.resources.len() as u32 + 1;
            Site::constant(sandbox, number, reference).unwrap_or_else(|| {
                let index = regex::Regex::new(r"\.([0-9]+)\b").unwrap();
                format!("${{{}}}", index.replace_all(reference, "[$1]")).into()
            })
        })
    }

    pub fn to_json(&self) -> Json {
        json!({ "resources": self.resources })
    }
}

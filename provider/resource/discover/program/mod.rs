//! Turns objects that exist into the Pulumi YAML program that a person would have written for them.

mod folder;
mod links;
mod secrets;
mod tidy;

use std::collections::{BTreeMap, HashSet};

use serde_json::{Value as Json, json};

pub use self::folder::{Destination, write};
use self::links::Links;
use self::secrets::Secrets;
pub use self::tidy::from_snake_case;
use super::Discovered;
use crate::json;
use crate::kubernetes::yaml;
use crate::operation::Result;
use crate::resource::lifecycle::ResourceType;
use crate::resource::package::Package;
use crate::resource::shape::{Shape, flag_value, has};
use crate::resource::{Advice, Value};

/// The setting by which the first `pulumi up` records secrets and triggers, and does not act on them.
const RECORD_IMPORTS: (&str, &str) = ("flotilla:afterImport", "record");

pub struct Program {
    /// Each resource's name and declaration, parents first.
    resources: Vec<(String, Json)>,
    /// The secret configuration that the resources refer to.
    secrets: BTreeMap<String, String>,
    /// By their paths in the project's folder.
    files: BTreeMap<String, String>,
    /// By resource: the values that the API never returns, and that the program lacks.
    pub missing: Vec<(String, Vec<String>)>,
}

impl Program {
    /// With `has_stack`, secrets can be saved. Otherwise those that the program can do without are left out.
    pub fn new(package: &Package, objects: &[Discovered], has_stack: bool) -> Result<Self> {
        let types = objects.iter().map(|object| package.find_resource(&object.token));
        let types: Vec<_> = types.collect::<Result<_>>()?;
        let names = objects.iter().map(|object| object.logical_name.to_lowercase());
        let mut writer = Writer {
            links: Links::new(objects, &types),
            secrets: Secrets::new(objects, &types),
            taken: names.collect(),
            program: Self {
                resources: Vec::new(),
                secrets: BTreeMap::new(),
                files: BTreeMap::new(),
                missing: Vec::new(),
            },
        };
        let mut declarations = Vec::new();
        for (at, (object, resource)) in objects.iter().zip(&types).enumerate() {
            let advice = resource.handler.advice(&object.state)?;
            let inputs = tidy::inputs(resource.inputs(), object, &advice, has_stack);
            let missing = tidy::missing(resource.inputs(), object, &inputs);
            let name = &object.logical_name;
            writer.program.missing.extend((!missing.is_empty()).then(|| (name.clone(), missing)));
            declarations.push((writer.expression(at, name, resource.inputs(), &inputs), advice));
        }
        // This is a second pass, because `dependsOn` omits what the properties already refer to.
        for (at, (properties, advice)) in declarations.into_iter().enumerate() {
            let declaration = writer.declare(at, &objects[at], types[at], properties, &advice);
            writer.program.resources.push((objects[at].logical_name.clone(), declaration));
        }
        let order = writer.links.depths();
        let mut resources: Vec<_> = writer.program.resources.drain(..).zip(order).collect();
        resources.sort_by_key(|(_, depth)| *depth);
        Ok(Self { resources: resources.into_iter().map(|(it, _)| it).collect(), ..writer.program })
    }

    pub fn secret_keys(&self) -> impl Iterator<Item = &String> {
        self.secrets.keys()
    }

    /// The text of `Pulumi.yaml`. Its parts are written one by one, to keep them in their usual order.
    fn project(&self, name: &str, has_stack: bool) -> String {
        let part = |depth: usize, key: &str, value: &Json| {
            let (text, margin) = (yaml::write([&json!({ key: value })]), "  ".repeat(depth));
            let lines =
                text.lines().map(|line| [if line.is_empty() { "" } else { &margin }, line, "\n"]);
            lines.flatten().collect::<String>()
        };
        let mut config = Json::Null;
        // A stack is the better place for this: `pulumi convert` takes whatever the project sets
        // for a setting of the program, and the converted program then fails for lack of it.
        if !has_stack {
            config[RECORD_IMPORTS.0] = json!({ "value": RECORD_IMPORTS.1 });
        }
        for key in self.secrets.keys() {
            config[key] = json!({ "type": "string", "secret": true });
        }
        let mut text = part(0, "name", &name.into()) + "runtime: yaml\n\n";
        if !config.is_null() {
            text += &(part(0, "config", &config) + "\n");
        }
        text += "resources:";
        for (name, declaration) in &self.resources {
            text += "\n";
            text += &part(1, name, &Json::Null).replace(" null\n", "\n");
            text.extend(
                ["type", "properties", "options"].map(|key| part(2, key, &declaration[key])),
            );
        }
        text
    }
}

struct Writer<'a> {
    links: Links<'a>,
    secrets: Secrets,
    /// Resources and configuration share their names. These are in lower case.
    taken: HashSet<String>,
    program: Program,
}

impl Writer<'_> {
    fn declare(
        &mut self,
        at: usize,
        object: &Discovered,
        resource: &ResourceType,
        mut properties: Json,
        advice: &Advice,
    ) -> Json {
        if resource.inputs().field("triggers").is_some() {
            properties["triggers"] = self.links.revisions_around(at).into();
        }
        let mut options = json!({ "import": literal(&object.state.id) });
        let depends_on = self.links.implicit_dependencies(at);
        for (option, value) in [
            ("dependsOn", (!depends_on.is_empty()).then(|| depends_on.into())),
            (
                "deletedWith",
                self.links.parent(at).filter(|_| advice.goes_with_parent).map(Json::from),
            ),
            ("protect", advice.holds_data.then_some(true.into())),
            ("retainOnDelete", advice.is_retained.then_some(true.into())),
        ] {
            value.into_iter().for_each(|value| options[option] = value);
        }
        json!({ "type": object.token, "properties": properties, "options": options })
    }

    /// `value` as Pulumi YAML spells it. `name` is what a file or a secret made for it is called.
    fn expression(&mut self, at: usize, name: &str, shape: &Shape, value: &Value) -> Json {
        let inner = |each: &Value| each.clone().secret_if(value.is_secret());
        match value.peek() {
            Value::Text(text) => self.text(at, name, shape, text, value.is_secret()),
            Value::List(items) => {
                let key = flag_value!(shape, KeyedBy).and_then(|keys| keys.first());
                let items = items.iter().enumerate().map(|(index, item)| {
                    let label = key.and_then(|key| item.get(key)).filter(|it| !it.is_secret());
                    let label =
                        label.and_then(Value::text).map_or(index.to_string(), str::to_owned);
                    self.expression(at, &format!("{name}_{label}"), shape.item(), &inner(item))
                });
                items.collect()
            }
            Value::Object(entries) => {
                let entries = entries.iter().map(|(key, entry)| {
                    let name =
                        if key == "value" { name.to_owned() } else { format!("{name}_{key}") };
                    (literal(key), self.expression(at, &name, shape.entry(key), &inner(entry)))
                });
                json::object(entries)
            }
            other => other.to_json(),
        }
    }

    fn text(&mut self, at: usize, name: &str, shape: &Shape, text: &str, is_secret: bool) -> Json {
        if let Some(reference) = self.links.reference(at, name, text) {
            return reference.into();
        }
        if is_secret || self.secrets.occur_in(text) {
            let key = unique(&mut self.taken, name);
            self.program.secrets.insert(key.clone(), text.to_owned());
            return format!("${{{key}}}").into();
        }
        if has!(shape, KeptInFile) {
            let path = format!("manifests/{}.yaml", identifier(name).trim_end_matches("_manifest"));
            self.program.files.insert(path.clone(), text.to_owned());
            return json!({ "fn::readFile": path });
        }
        literal(text).into()
    }
}

/// Pulumi YAML reads `${` as the start of a reference, and `$$` as one dollar sign.
fn literal(text: &str) -> String {
    match text.contains("${") || text.contains("$$") {
        true => text.replace('$', "$$"),
        false => text.to_owned(),
    }
}

/// `text` as a name that a reference can hold, and that every language can make a variable of.
fn identifier(text: &str) -> String {
    let words = text.split(|c: char| !c.is_ascii_alphanumeric() && c != '_' && c != '-');
    let joined = words.filter(|word| !word.is_empty()).collect::<Vec<_>>().join("_");
    match joined.starts_with(|c: char| c.is_ascii_alphabetic()) && joined != "pulumi" {
        true => joined,
        false => format!("the_{joined}"),
    }
}

/// An identifier like `name` that is not yet `taken`, in any case.
pub fn unique(taken: &mut HashSet<String>, name: &str) -> String {
    let stem = identifier(name);
    let mut numbered = [stem.clone()].into_iter().chain((2..).map(|it| format!("{stem}_{it}")));
    numbered.find(|name| taken.insert(name.to_lowercase())).unwrap_or(stem)
}

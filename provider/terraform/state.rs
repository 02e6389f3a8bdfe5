//! Reads version 4 of Terraform's state format. No error quotes the file, which holds secrets.

use std::io::Read;
use std::path::Path;

use serde_json::Value as Json;

use crate::json::{items, text};
use crate::machine::as_text;
use crate::operation::{During, Error, Result};

const LARGEST_MIB: u64 = 64;
const HOW_TO_GET_ONE: &str = "Pipe it in: `terraform state pull | pulumi-resource-flotilla discover \
                              --terraform-state - --program DIR`.";

/// One object of a managed resource.
pub struct Instance {
    /// As in `module.a["key"].module.b`; empty at the root.
    module: String,
    pub r#type: String,
    name: String,
    /// Its `count` index or `for_each` key, or null.
    key: Json,
    /// It has been replaced, and waits to be destroyed.
    pub is_deposed: bool,
    pub attributes: Json,
    /// The attributes that hold a sensitive value.
    pub sensitive: Vec<String>,
    /// As [`Self::block`] gives them.
    pub dependencies: Vec<String>,
}

/// `-` is standard input.
pub fn read(path: &Path) -> Result<Vec<Instance>> {
    let (mut bytes, limit) = (Vec::new(), (LARGEST_MIB << 20) + 1);
    let outcome = match path == Path::new("-") {
        true => std::io::stdin().take(limit).read_to_end(&mut bytes),
        false => std::fs::File::open(path).and_then(|it| it.take(limit).read_to_end(&mut bytes)),
    };
    let parsed = match outcome.map_err(|error| Error::from_cause(&error)) {
        Ok(size) if size as u64 == limit => {
            Err(Error::new(format!("it is over {LARGEST_MIB} MiB")))
        }
        Ok(_) => parse(&as_text(&bytes).unwrap_or_default()),
        Err(error) => Err(error),
    };
    parsed.during(format!("reading the Terraform state {}", path.display()))
}

fn parse(text_of_file: &str) -> Result<Vec<Instance>> {
    let refuse = |problem: String| Err(Error::new(problem).with_hint(HOW_TO_GET_ONE));
    let state: Json = match serde_json::from_str(text_of_file) {
        Ok(state) => state,
        Err(error) => {
            return refuse(format!("it is no state: its JSON breaks off at line {}", error.line()));
        }
    };
    match state["version"].as_u64() {
        _ if !state["encrypted_data"].is_null() => {
            return Err(Error::new("it is encrypted").with_hint(HOW_TO_GET_ONE.replacen(
                "terraform",
                "tofu",
                1,
            )));
        }
        _ if !state["format_version"].is_null() => {
            return refuse("it is the output of `terraform show`, and no state".to_owned());
        }
        Some(4) if state["resources"].is_array() => {}
        Some(version) if version != 4 && !state["serial"].is_null() => {
            return refuse(format!("it has version {version}, and only version 4 can be read"));
        }
        _ => return refuse("it is JSON, but no state".to_owned()),
    }
    let managed = items(&state["resources"]).iter().filter(|it| it["mode"] == "managed");
    let instances = managed.flat_map(|resource| {
        items(&resource["instances"]).iter().map(|instance| Instance {
            module: text(&resource["module"]).to_owned(),
            r#type: text(&resource["type"]).to_owned(),
            name: text(&resource["name"]).to_owned(),
            key: instance["index_key"].clone(),
            is_deposed: !instance["deposed"].is_null(),
            attributes: instance["attributes"].clone(),
            sensitive: texts(&instance["sensitive_attributes"], |path| &path[0]["value"]),
            dependencies: texts(&instance["dependencies"], |address| address),
        })
    });
    Ok(instances.collect())
}

fn texts(list: &Json, part: fn(&Json) -> &Json) -> Vec<String> {
    items(list).iter().map(|item| text(part(item)).to_owned()).collect()
}

impl Instance {
    fn within(&self, module: &str) -> String {
        format!("{module}{}{}.{}", if module.is_empty() { "" } else { "." }, self.r#type, self.name)
    }

    /// As Terraform's commands take it.
    pub fn address(&self) -> String {
        let key = self.key.to_string().replace("${", "$${").replace("%{", "%%{");
        let address = self.within(&self.module).replace(char::is_control, " ");
        if self.key.is_null() { address } else { format!("{address}[{key}]") }
    }

    /// Its address without any key, as a dependency names it.
    pub fn block(&self) -> String {
        let keys = regex::Regex::new(r#"\[(\d+|"([^"\\]|\\.)*")\]"#);
        self.within(
            &keys.map_or(self.module.as_str().into(), |it| it.replace_all(&self.module, "")),
        )
    }

    /// Its modules, name and key, as words.
    pub fn label(&self) -> String {
        let modules = format!(".{}", self.module).replace(".module.", " ");
        let key =
            self.key.as_str().map(str::to_owned).or(self.key.as_u64().map(|it| it.to_string()));
        format!("{modules} {} {}", self.name, key.unwrap_or_default())
    }
}

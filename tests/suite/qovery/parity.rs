//! Nothing of pulumi-qovery is missing: each of its resources, functions and properties is here,
//! at every depth, under the same name and with a type that its programs still fit.

use std::collections::BTreeSet;

use harness::contract::{assert_conforms, load};
use harness::values::entries;
use harness::{schema, specs};
use serde_json::{Value as Json, json};

const RELEASES: [&str; 2] = ["0.28.8", "0.41.0"];

#[derive(Clone, Copy, PartialEq)]
enum Side {
    Input,
    Output,
}

struct Comparison<'a> {
    old: &'a Json,
    ours: &'a Json,
    gaps: BTreeSet<String>,
    /// The old name and ours of each type that programs build.
    input_types: BTreeSet<(String, String)>,
}

fn last_part(token: &str) -> &str {
    token.rsplit(':').next().unwrap()
}

/// The declaration that a property refers to, or else the property itself.
fn resolved<'a>(schema: &'a Json, property: &'a Json) -> &'a Json {
    let token = property["$ref"].as_str().and_then(|it| it.strip_prefix("#/types/"));
    token.map_or(property, |token| &schema["types"][token])
}

impl<'a> Comparison<'a> {
    fn of(old: &'a Json, ours: &'a Json) -> Self {
        let mut all = Self { old, ours, gaps: BTreeSet::new(), input_types: BTreeSet::new() };
        for section in ["resources", "functions"] {
            for (token, old) in entries(&old[section]) {
                let name = last_part(token);
                match ours[section].get(format!("flotilla:qovery:{name}")) {
                    None => all.gap(name, "is missing"),
                    Some(ours) if section == "resources" => all.resource(token, old, ours),
                    Some(ours) => {
                        all.object(
                            &format!("{name} argument "),
                            Side::Input,
                            &old["inputs"],
                            &ours["inputs"],
                        );
                        all.object(
                            &format!("{name} result "),
                            Side::Output,
                            &old["outputs"],
                            &ours["outputs"],
                        );
                    }
                }
            }
        }
        all
    }

    fn gap(&mut self, path: &str, fault: &str) {
        self.gaps.insert(format!("{path} {fault}"));
    }

    fn resource(&mut self, token: &str, old: &Json, ours: &Json) {
        let name = last_part(token);
        if ours["aliases"] != json!([{ "type": token }]) {
            self.gap(name, "does not declare its old type as an alias");
        }
        let inputs = |it: &Json| json!({ "properties": it["inputProperties"], "required": it["requiredInputs"] });
        self.object(&format!("{name} input "), Side::Input, &inputs(old), &inputs(ours));
        self.object(&format!("{name} output "), Side::Output, old, ours);
        self.object(
            &format!("{name} state "),
            Side::Output,
            &old["stateInputs"],
            &ours["stateInputs"],
        );
    }

    fn object(&mut self, path: &str, side: Side, old: &Json, ours: &Json) {
        for (name, old) in entries(&old["properties"]) {
            match ours["properties"].get(name) {
                Some(ours) => self.property(&format!("{path}/{name}"), side, old, ours),
                None => self.gap(&format!("{path}/{name}"), "is missing"),
            }
        }
        let was_required = |name| old["required"].as_array().is_some_and(|it| it.contains(name));
        for name in ours["required"].as_array().into_iter().flatten() {
            if side == Side::Input && !was_required(name) {
                self.gap(&format!("{path}/{}", name.as_str().unwrap()), "has become required");
            }
        }
    }

    fn property(&mut self, path: &str, side: Side, old: &Json, ours: &Json) {
        if old["secret"] == true && ours["secret"] != true && !path.contains(" argument ") {
            self.gap(path, "is no longer secret");
        }
        if let (Some(old), Some(ours), true) =
            (old["$ref"].as_str(), ours["$ref"].as_str(), path.contains(" input "))
        {
            self.input_types.insert((last_part(old).to_owned(), last_part(ours).to_owned()));
        }
        let (old, ours) = (resolved(self.old, old), resolved(self.ours, ours));
        // An enum's declaration has the type of its values, and so has a union's.
        if old["type"] != ours["type"] {
            return self.gap(path, &format!("was {} and is {}", old["type"], ours["type"]));
        }
        for inner in
            ["items", "additionalProperties"].into_iter().filter(|it| old.get(it).is_some())
        {
            self.property(&format!("{path}/*"), side, &old[inner], &ours[inner]);
        }
        self.object(path, side, old, ours);
    }
}

fn old_schemas() -> [Json; 2] {
    let folder = specs().join("qovery");
    RELEASES.map(|release| load(folder.join(format!("pulumi-qovery-{release}.schema.json"))))
}

#[test]
#[cfg_attr(not(specs), ignore = "FLOTILLA_SPECS is not set")]
fn everything_in_both_old_schemas_is_here() {
    let releases = old_schemas();
    let gaps = releases.iter().flat_map(|old| Comparison::of(old, schema()).gaps).collect();
    assert_conforms(&gaps, &[]);
}

#[test]
#[cfg_attr(not(specs), ignore = "FLOTILLA_SPECS is not set")]
fn the_guide_lists_every_renamed_type() {
    let [_, latest] = old_schemas();
    let guide = harness::read("docs/migrating.md");
    let is_listed = |(old, ours): &(String, String)| {
        let row = guide.lines().find(|line| line.starts_with(&format!("| `{ours}` |")));
        old == ours || row.is_some_and(|row| row.contains(&format!("`{old}`")))
    };
    let mut unlisted = Comparison::of(&latest, schema()).input_types;
    unlisted.retain(|pair| !is_listed(pair));
    assert!(unlisted.is_empty(), "docs/migrating.md lacks {unlisted:?}");
}

#[test]
fn the_comparison_names_each_kind_of_gap() {
    let package = |token: &str, port: Json| {
        let ports = json!({ "ports": { "type": "array", "items": { "$ref": "#/types/Port" } } });
        json!({ "resources": { token: { "inputProperties": ports } }, "types": { "Port": port } })
    };
    let (text, integer) = (json!({ "type": "string" }), json!({ "type": "integer" }));
    let key = json!({ "type": "string", "secret": true });
    let old = json!({ "properties": { "name": text, "number": integer, "key": key } });
    let ours = json!({ "properties": { "number": text, "key": text }, "required": ["key"] });
    let (old, ours) = (package("qovery:index/job:Job", old), package("flotilla:qovery:Job", ours));
    let expected = [
        "Job does not declare its old type as an alias",
        "Job input /ports/*/key has become required",
        "Job input /ports/*/key is no longer secret",
        "Job input /ports/*/name is missing",
        "Job input /ports/*/number was \"integer\" and is \"string\"",
    ];
    assert_eq!(Comparison::of(&old, &ours).gaps, expected.map(String::from).into());
}

//! Every property path that is written as a string names something.
//!
//! `Shape::path` checks those that a test reaches. These tests read the source for the others.

use std::path::Path as File;

use regex::Regex;

use crate::resource::lifecycle::ResourceType;
use crate::resource::shape::{Shape, ValueType, flag_value};
use crate::resource::{Flag, Package, Path};

/// The calls that take one path, and then those that take a list of them.
const CALLS: [&str; 3] = [
    r#"(?:\bfail|findings\s*\.warn|differences\s*\.[a-z_]+)\(\s*(?:&format!\()?("[^"]*")"#,
    r#"\bneeded\([^"();]*,\s*("[^"]*")\s*\)"#,
    r#"(?:\.given|at_most_one|exactly_one)\(&\[((?:\s*"[^"]*",?)*)"#,
];

fn paths_in(source: &str) -> Vec<String> {
    let calls = CALLS.map(|call| Regex::new(call).unwrap());
    let arguments = calls.iter().flat_map(|call| call.captures_iter(source));
    let literals = arguments.flat_map(|found| {
        let quoted = found[1].split('"').skip(1).step_by(2);
        quoted.map(str::to_owned).collect::<Vec<_>>()
    });
    // `refuse_replacement` takes a sentence.
    literals.filter(|literal| !literal.contains(' ')).collect()
}

/// A placeholder in brackets is an index. Any other may stand for a longer path, so the parts
/// after it can start anywhere.
fn names_something(shape: &Shape, template: &str) -> bool {
    let template = Regex::new(r"\[\{[^}]*\}\]").unwrap().replace_all(template, "[0]");
    let placeholder = Regex::new(r"\.?\{[^}]*\}\.?").unwrap();
    let parts = placeholder.split(&template).enumerate().filter(|(_, part)| !part.is_empty());
    parts.map(|(position, part)| (position, Path::parse(part))).all(|(position, path)| {
        match position {
            0 => shape.at(&path).is_some(),
            _ => shape
                .any(&|inner| !matches!(inner.kind, ValueType::Any) && inner.at(&path).is_some()),
        }
    })
}

fn sources(folder: &File) -> Vec<(String, String)> {
    let files = folder.read_dir().unwrap().map(|entry| entry.unwrap().path());
    let read = |file: std::path::PathBuf| match file.extension() {
        None => sources(&file),
        Some(_) => vec![(file.display().to_string(), std::fs::read_to_string(&file).unwrap())],
    };
    files.flat_map(read).collect()
}

#[test]
fn every_path_in_a_modules_source_names_an_input_of_that_module() {
    let package = crate::package();
    let mut checked = 0;
    for module in ["azure", "gke", "kubernetes", "outscale", "qovery", "upgrade"] {
        let resources = package.resources.values().filter(|it| it.description.module == module);
        let shapes: Vec<_> = resources.map(ResourceType::inputs).collect();
        let folder = File::new(env!("CARGO_MANIFEST_DIR")).join("provider");
        let folder = folder.join(if module == "kubernetes" { "manifest" } else { module });
        for (file, source) in sources(&folder) {
            for path in paths_in(&source) {
                let is_known = shapes.iter().any(|shape| names_something(shape, &path));
                assert!(is_known, "{file}: no resource has `{path}`");
                checked += 1;
            }
        }
    }
    assert!(checked > 100, "only {checked} paths were found");
}

#[test]
fn a_misspelt_path_is_found_in_each_kind_of_call() {
    let source = r#"
        findings.fail("nmae", "is wrong").given(&["name", "prots[*].name"]);
        findings.warn(&format!("ports[{at}].nmae"), "is odd");
        differences.refuse("ports[0].name", "is fixed");
        differences.ignore(&format!("{block}.internalProt"));
        needed(&self.tag, "tga")?;"#;
    let package = crate::package();
    let shape = package.resources["flotilla:qovery:Container"].inputs();
    let mut wrong = paths_in(source);
    wrong.retain(|path| !names_something(shape, path));
    assert_eq!(wrong, ["nmae", "ports[{at}].nmae", "{block}.internalProt", "tga", "prots[*].name"]);
}

#[test]
fn every_path_in_a_declaration_names_something() {
    let package = crate::package();
    for (token, resource) in &package.resources {
        let description = &resource.description;
        let guarded =
            description.preflight.iter().flat_map(|it| it.needed.iter().chain([&it.trigger]));
        for path in description.unique_keys.iter().copied().flatten().chain(guarded) {
            assert!(resource.inputs().at(&Path::parse(path)).is_some(), "{token} has no `{path}`");
        }
        // Several resources can share one list of ignored arguments.
        for name in description.lookup.iter().flat_map(|lookup| lookup.ignored_arguments) {
            let mut peers = package.resources.values().filter(|peer| {
                peer.description.lookup.iter().any(|it| it.ignored_arguments.contains(name))
            });
            assert!(peers.any(|peer| peer.state().field(name).is_some()), "{token}: no `{name}`");
        }
        for shape in [resource.state(), resource.query()] {
            let misses = shape.any(&|inner| has_a_dangling_flag(&package, resource, inner));
            assert!(!misses, "{token} has a flag that names nothing");
        }
    }
}

fn has_a_dangling_flag(package: &Package, resource: &ResourceType, shape: &Shape) -> bool {
    let mut keys = flag_value!(shape, KeyedBy).unwrap_or_default().iter();
    let mut flags = shape.fields().iter().flat_map(|field| &field.shape.flags);
    keys.any(|key| shape.item().field(key).is_none())
        || flags.any(|flag| match flag {
            Flag::StableWhile(name) => shape.field(name).is_none(),
            Flag::DerivedFrom(path) => resource.inputs().at(&Path::parse(path)).is_none(),
            Flag::Parent(token) => !package.resources.contains_key(*token),
            _ => false,
        })
}

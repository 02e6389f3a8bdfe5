//! `schema.json` and what is generated from it.

mod released;

use std::process::Command;

use harness::{Finished, Plugin, Sandbox, root, schema};
use serde_json::Value as Json;
use tempfile::TempDir;

#[test]
fn the_committed_schema_is_what_the_declarations_give() {
    let committed = harness::read("schema.json");
    assert!(serde_json::from_str::<Json>(&committed).unwrap() == *schema(), "run `make schema`");
}

fn generate_reference(folder: &TempDir) -> Finished {
    let mut generate = Command::new(root().join(".tools/bin/sdk-gen"));
    Finished::of(generate.args(["reference", "schema.json"]).arg(folder.path()).current_dir(root()))
}

#[test]
fn the_generator_replaces_its_own_output_and_nothing_else() {
    let [earlier, foreign] = [(); 2].map(|()| TempDir::new().unwrap());
    generate_reference(&earlier).succeeds();
    let outdated = earlier.path().join("Removed.md");
    std::fs::write(&outdated, "").unwrap();
    generate_reference(&earlier).succeeds();
    assert!(!outdated.exists());

    let notes = foreign.path().join("README.md");
    std::fs::write(&notes, "mine").unwrap();
    generate_reference(&foreign).fails_with(&["does not look generated"]);
    assert_eq!(std::fs::read_to_string(notes).unwrap(), "mine");
}

#[test]
fn the_reference_is_what_the_schema_gives() {
    let fresh = TempDir::new().unwrap();
    generate_reference(&fresh).succeeds();
    let mut compare = Command::new("diff");
    let compared =
        Finished::of(compare.arg("-r").arg(root().join("docs/reference")).arg(fresh.path()));
    assert!(compared.status.success(), "run `make schema`:\n{}", compared.text());
}

#[test]
fn every_example_in_the_schema_passes_check_without_a_warning() {
    let sandbox = Sandbox::start(&["qovery"]);
    let plugin = Plugin::start(&sandbox);
    let mut failures = Vec::new();
    for (token, resource) in schema()["resources"].as_object().unwrap() {
        let (_, example) = resource["description"].as_str().unwrap().split_once("```yaml").unwrap();
        let program: Json = serde_norway::from_str(example.split("```").next().unwrap()).unwrap();
        for (name, declared) in program["resources"].as_object().unwrap() {
            assert_eq!(declared["type"], *token);
            let resource = plugin.resource(token.trim_start_matches("flotilla:"), name);
            let checked = resource.check(&declared["properties"]).unwrap().accepted();
            failures.extend(checked.err().map(|failure| format!("{token}: {failure:?}")));
        }
    }
    assert_eq!((failures, plugin.warnings()), (vec![], vec![]));
}

//! The steps of `docs/migrating.md`, with the real CLI.

use std::collections::BTreeMap;
use std::os::unix::fs::PermissionsExt;

use harness::{Finished, Sandbox, Stack, root};
use serde_json::{Value as Json, json};

use super::install_stand_in;

const PIN: &str = "plugins:\n  providers:\n    - name: qovery\n      path: ./bin\n";
const PYTHON_PROJECT: &str = "name: shop\nruntime: python\n";
const PROGRAM: &str = include_str!("program.py");

/// `make examples` installs our SDK beside the old one.
fn python_up(stack: &Stack, program: &str) -> String {
    stack.write("__main__.py", program);
    let mut python = stack.command(root().join(".tools/venv/bin/python"));

    Finished::of(python.arg(root().join("tests/inline/inline.py")).arg("up")).succeeds()
}

fn each(stack: &Stack, field: &str) -> BTreeMap<String, Json> {
    stack.resources().into_iter().map(|(name, saved)| (name, saved[field].clone())).collect()
}

#[test]
fn a_python_program_deploys_through_the_stand_in_and_then_moves() {
    let sandbox = Sandbox::start(&["qovery"]);
    let mut stack = Stack::new(&sandbox, format!("{PYTHON_PROJECT}{PIN}"));
    let stand_in = install_stand_in(&stack.dir().join("bin"));
    let token = sandbox.var("QOVERY_API_TOKEN");
    stack.set_env("QOVERY_API_TOKEN", None);
    stack.pulumi(&["config", "set", "--secret", "qovery:token", token]).succeeds();

    python_up(&stack, PROGRAM);
    let live = |kind: &str| sandbox.objects().into_iter().find(|it| it.kind == kind).unwrap().state;
    assert_eq!(live("Container")["state"], "DEPLOYED");
    assert_eq!(live("Database")["accessibility"], "PUBLIC");
    assert_eq!(each(&stack, "type")["web"], "qovery:index/container:Container");

    let (program, mark) = (PROGRAM.replace("warn", "debug"), sandbox.mark());
    python_up(&stack, &program);
    let writes = sandbox.writes_since(mark);
    assert!(writes.len() == 2 && writes[1].ends_with("/deploy"), "{writes:?}");

    let (ids, mark) = (each(&stack, "id"), sandbox.mark());

    stack
        .pulumi(&["config", "set", "--secret", "--path", "flotilla:qovery.token", token])
        .succeeds();
    let moved =
        program.replace("import ediri_qovery as qovery", "from pulumi_flotilla import qovery");
    let shown = python_up(&stack, &moved);
    assert_eq!(sandbox.writes_since(mark), [""; 0], "{shown}");
    assert_eq!(each(&stack, "id"), ids);
    assert!(each(&stack, "type").values().all(|it| it.as_str().unwrap().starts_with("flotilla:")));
    let saved = json!(stack.resources()).to_string();
    assert!(!saved.contains("hush-"), "{saved}");

    // Nothing needs the old name any more.
    std::fs::remove_file(stand_in).unwrap();
    stack.set_program(PYTHON_PROJECT);
    stack.destroy().succeeds();
    assert_eq!(sandbox.objects(), []);
}

fn yaml_program(sandbox: &Sandbox) -> String {
    let organization = sandbox.var("FLOTILLA_SANDBOX_QOVERY_ORG");
    format!(
        "resources:
  shop:
    type: qovery:Project
    properties:
      organizationId: {organization}
      environmentVariables: [{{ key: REGION, value: eu }}]
"
    )
}

#[test]
fn a_yaml_program_runs_on_the_stand_in_and_moves_without_it() {
    let sandbox = Sandbox::start(&["qovery"]);
    let stack = Stack::new(&sandbox, yaml_program(&sandbox) + PIN);
    let stand_in = install_stand_in(&stack.dir().join("bin"));
    stack.up().succeeds();
    assert_eq!(each(&stack, "type")["shop"], "qovery:index/project:Project");

    let (ids, mark) = (each(&stack, "id"), sandbox.mark());
    std::fs::remove_file(stand_in).unwrap();
    stack.set_program(yaml_program(&sandbox).replace("qovery:Project", "flotilla:qovery:Project"));
    stack.up().succeeds();
    assert_eq!(each(&stack, "type")["shop"], "flotilla:qovery:Project");
    assert_eq!((each(&stack, "id"), sandbox.writes_since(mark)), (ids, Vec::new()));
}

#[test]
fn the_pin_fails_without_our_binary_rather_than_run_the_old_plugin() {
    let sandbox = Sandbox::start(&["qovery"]);
    let stack = Stack::new(&sandbox, yaml_program(&sandbox) + PIN);
    let (old_plugin, trace) =
        ("../home/plugins/resource-qovery-v0.41.0/pulumi-resource-qovery", stack.dir().join("ran"));
    stack.write(old_plugin, &format!("#!/bin/sh\ntouch '{}'\n", trace.display()));
    let executable = std::fs::Permissions::from_mode(0o755);
    std::fs::set_permissions(stack.dir().join(old_plugin), executable).unwrap();

    stack.up().fails_with(&["bin"]);
    std::fs::create_dir(stack.dir().join("bin")).unwrap();
    stack.up().fails_with(&["bin"]);
    assert!(!trace.exists());

    stack.set_program(yaml_program(&sandbox));
    stack.up().fails_with(&["qovery"]);
    assert!(trace.exists(), "without the pin, the cached plugin is the one that runs");
}

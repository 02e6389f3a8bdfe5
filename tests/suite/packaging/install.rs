//! The ways to install the plugin. Each ends with a program running outside the checkout.

use std::path::Path;
use std::process::Command;

use harness::{Finished, Sandbox, Stack, isolated, plugin_binary, root};
use serde_json::json;
use tempfile::TempDir;

const VERSION: &str = env!("CARGO_PKG_VERSION");

fn stack_without_plugin(sandbox: &Sandbox) -> Stack<'_> {
    let properties = json!({ "organizationId": sandbox.var("FLOTILLA_SANDBOX_QOVERY_ORG") });
    let project = json!({ "type": "flotilla:qovery:Project", "properties": properties });
    let stack = Stack::new(sandbox, json!({ "resources": { "shop": project } }));
    std::fs::remove_dir_all(stack.dir().join("../home/plugins")).unwrap();
    stack.up().fails_with(&["flotilla"]);
    stack
}

fn install_and_run(stack: &Stack, file: &Path) {
    let file = file.to_str().unwrap();
    stack
        .pulumi(&["plugin", "install", "resource", "flotilla", VERSION, "--file", file])
        .succeeds();
    stack.up().succeeds();
    assert!(stack.resources().contains_key("shop"));
}

#[test]
fn the_release_tarball_installs() {
    let dist = TempDir::new().unwrap();
    let mut pack = Command::new(root().join("tools/package-plugin.sh"));
    Finished::of(pack.arg(plugin_binary()).arg(dist.path())).succeeds();
    let checksums = format!("pulumi-resource-flotilla-v{VERSION}-checksums.txt");
    let mut verify = Command::new("shasum");
    let verified = Finished::of(verify.args(["--check", &checksums]).current_dir(&dist)).succeeds();
    let (tarball, _) = verified.split_once(": OK").unwrap();
    let os = std::env::consts::OS.replace("macos", "darwin");
    assert!(
        tarball.starts_with(&format!("pulumi-resource-flotilla-v{VERSION}-{os}-")),
        "{tarball}"
    );

    let sandbox = Sandbox::start(&["qovery"]);
    install_and_run(&stack_without_plugin(&sandbox), &dist.path().join(tarball));
}

/// It builds for minutes, so it has no deadline and keeps its objects.
#[test]
fn cargo_installs_it_from_git() {
    // A repository of the files as they stand: the checkout may be shallow, or have changes.
    let repository = TempDir::new().unwrap();
    let git = |arguments: &[&str]| {
        let mut git = isolated("git", repository.path());
        git.env("GIT_DIR", repository.path().join(".git")).current_dir(root());
        git.args(["-c", "user.name=test", "-c", "user.email=test@example.com", "--work-tree=."]);
        Finished::of(git.args(arguments)).succeeds();
    };
    git(&["init"]);
    git(&["add", "--all"]);
    git(&["commit", "--quiet", "--message=All files"]);

    let prefix = TempDir::new().unwrap();
    let mut install = Command::new(env!("CARGO"));
    install.args(["install", "flotilla", "--locked", "--debug", "--quiet", "--git"]);
    install.arg(format!("file://{}", repository.path().display())).arg("--root").arg(prefix.path());
    install.arg("--target-dir").arg(root().join("target/install")).current_dir(&prefix);
    let installed = install.output().unwrap();
    assert!(installed.status.success(), "{}", String::from_utf8_lossy(&installed.stderr));

    let sandbox = Sandbox::start(&["qovery"]);
    let binary = prefix.path().join("bin/pulumi-resource-flotilla");
    install_and_run(&stack_without_plugin(&sandbox), &binary);
}

#[test]
fn package_add_makes_the_binary_a_package_of_a_yaml_project() {
    let sandbox = Sandbox::start(&["qovery"]);
    let stack = stack_without_plugin(&sandbox);
    let added = stack.pulumi(&["package", "add", plugin_binary().to_str().unwrap()]).succeeds();
    assert!(!added.contains("warning"), "{added}");
    let project = std::fs::read_to_string(stack.dir().join("Pulumi.yaml")).unwrap();
    assert!(project.contains(&format!("flotilla@{VERSION}")), "{project}");
    // Pulumi records only that name and version, so the plugin must be installed too.
    install_and_run(&stack, &plugin_binary());
}

//! Runs the commands of the tutorial and the guides, as a reader would type them.
//!
//! A block marked `sh` is run. One marked `shell` needs a real account or starts the sandbox, and is
//! not. A `yaml` block that begins with `# FILE` is saved under that name.

use std::process::Stdio;

use harness::{Finished, Sandbox, Stack, plugin_binary, root};
use regex::Regex;
use serde_json::json;

fn script(text: &str) -> String {
    let blocks = Regex::new(r"(?ms)^```(?:sh\n(.*?)|yaml\n# (\S+)\n(.*?))^```$").unwrap();
    let commands = blocks.captures_iter(text).map(|block| match block.get(1) {
        Some(commands) => commands.as_str().to_owned(),
        None => format!("cat > {} <<'END'\n{}END\n", &block[2], &block[3]),
    });
    commands.collect()
}

/// A page's commands, with those of the pages that continue from it before it cleans up.
fn page(name: &str, continued_by: &[String]) -> String {
    let text = harness::read(format!("docs/{name}.md"));
    let (steps, clean_up) = text.split_once("\n## Clean up\n").unwrap_or((&text, ""));
    assert_ne!(script(steps), "", "{name} has no commands");
    script(steps) + &continued_by.concat() + &script(clean_up)
}

fn run(sandbox: &Sandbox, script: &str) -> String {
    let stack = Stack::new(sandbox, "{}");
    let binaries = plugin_binary().parent().unwrap().to_owned();
    let mut shell = stack.command("bash");
    shell.env_remove("PULUMI_STACK");
    shell.env("FLOTILLA", root()).env("BINARIES", binaries).stdin(Stdio::null());
    let script = format!("set -euxo pipefail\nPATH=$BINARIES:$PATH\n{script}");
    Finished::of_script(shell.args(["-c", &script])).succeeds()
}

#[test]
fn the_tutorial_and_the_guides_that_continue_it_work() {
    let sandbox = Sandbox::start(&["qovery"]);
    let [secret, ci, recover, previews] = ["rotate-a-secret", "ci", "recover", "previews"]
        .map(|name| page(&format!("guides/{name}"), &[]));
    let ship = page("guides/ship", &[previews]);
    let said = run(&sandbox, &page("tutorial", &[secret, ci, recover, ship]));
    for phrase in ["The run was killed.", "release its lock", r#"{"shop":"1f0c6d2a"#] {
        assert!(said.contains(phrase), "{phrase} is missing from:\n{said}");
    }
    assert!(sandbox.objects().is_empty());
}

#[test]
fn the_guide_to_an_upgrade_works() {
    let sandbox = Sandbox::start(&["qovery", "outscale", "azure", "gke", "upgrade"]);
    sandbox.set_speed(5.0);
    let said = run(&sandbox, &page("guides/upgrade", &[]));
    assert!(said.contains("Production waits for an approval."), "{said}");
}

#[test]
fn the_guide_to_leaving_terraform_works() {
    let sandbox = Sandbox::start(&["qovery"]);
    let path = format!("/organization/{}/project", sandbox.var("FLOTILLA_SANDBOX_QOVERY_ORG"));
    let project = sandbox.vendor("qovery", "POST", &path, json!({ "name": "shop" })).ok();
    let instances = json!([{ "attributes": { "id": project["id"] } }]);
    let resource = json!({ "mode": "managed", "type": "qovery_project", "name": "shop", "instances": instances });
    let state = json!({ "version": 4, "serial": 1, "resources": [resource] });
    let terraform =
        format!("terraform() {{ [ $2 = pull ] && echo '{state}' || echo \"removed $3\"; }}\n");
    let said = run(&sandbox, &(terraform + &page("guides/terraform", &[])));
    assert!(said.contains("removed qovery_project.shop"), "{said}");
}

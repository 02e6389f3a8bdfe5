//! Where `recover` gets its credentials, and that it gives no secret away.

use std::os::unix::fs::PermissionsExt;
use std::path::Path;

use harness::{Sandbox, Stack};
use serde_json::json;

use super::{
    assert_holds_project, changing_nothing, checkpoint_file, edit, kill_at_first_write,
    killed_project, project, recover,
};

const TOKEN: &str = "QOVERY_API_TOKEN";

/// The text of every file below `folder`, but for the program's.
fn all_text(folder: &Path) -> String {
    let paths = folder.read_dir().unwrap().map(|entry| entry.unwrap().path());
    let texts =
        paths.filter(|path| !path.is_symlink() && !path.ends_with("Pulumi.yaml")).map(|path| {
            match path.is_dir() {
                true => all_text(&path),
                false => String::from_utf8_lossy(&std::fs::read(path).unwrap()).into_owned(),
            }
        });
    texts.collect()
}

#[test]
fn an_explicit_provider_is_used_and_its_secrets_stay_secret() {
    let sandbox = Sandbox::start(&["qovery"]);
    let (token, marked, declared) = (sandbox.var(TOKEN), "hush-marked-9f2", "hush-declared-4c1");
    let mut program = project(
        &sandbox,
        json!({
            "name": "shop",
            "description": { "fn::secret": marked },
            "secrets": [{ "key": "API_KEY", "value": declared }],
        }),
    );
    let settings = json!({ "qovery": { "token": token } });
    program["resources"]["own"] =
        json!({ "type": "pulumi:providers:flotilla", "properties": settings });
    program["resources"]["shop"]["options"] =
        json!({ "provider": "${own}", "additionalSecretOutputs": ["name"] });
    let mut stack = Stack::new(&sandbox, program);
    stack.set_env(TOKEN, None);
    kill_at_first_write(&sandbox, &stack);

    // Whatever is passed as an argument, or put in a temporary file, ends up where it is searched.
    let everything = stack.dir().join("..");
    super::backends::wrap_cli(&sandbox, &mut stack, r#"echo "$@" >> arguments.log"#);
    stack.set_env("TMPDIR", everything.to_str());
    stack.set_env("FLOTILLA_LOG", Some("trace"));
    let said = recover(&stack, &["--yes"]).succeeds();
    assert_holds_project(&sandbox, &stack);
    let seen = all_text(&everything) + &said;
    assert!(seen.contains("stack import"));
    for secret in [token, marked, declared] {
        assert!(!seen.contains(secret), "{secret} shows");
    }
    let outputs = &stack.resources()["shop"]["outputs"];
    assert!(outputs["description"]["ciphertext"].is_string(), "{outputs}");
    assert!(outputs["name"]["ciphertext"].is_string(), "{outputs}");

    let backup = said.split_whitespace().find(|word| word.starts_with("flotilla-backup-"));
    let backup = stack.dir().join(backup.unwrap().trim_end_matches('.'));
    assert_eq!(backup.metadata().unwrap().permissions().mode() & 0o777, 0o600);
    assert_eq!(super::load(&backup)["deployment"]["pending_operations"][0]["type"], "creating");

    stack.up().succeeds();
    assert!(format!("{:?}", sandbox.objects()).contains(declared));
}

#[test]
fn a_token_that_no_longer_works_gives_way_to_the_configured_one() {
    let sandbox = Sandbox::start(&["qovery"]);
    let mut stack = killed_project(&sandbox);
    stack.set_env(TOKEN, None);
    edit(&checkpoint_file(&stack), |state| {
        let resources = state["checkpoint"]["latest"]["resources"].as_array_mut().unwrap();
        resources.last_mut().unwrap()["inputs"]["qovery"] = r#"{"token":"qov_revoked"}"#.into();
    });
    changing_nothing(&stack, || recover(&stack, &["--yes"])).fails_with(&["401"]);

    let set = ["config", "set", "--secret", "--path", "flotilla:qovery.token", sandbox.var(TOKEN)];
    stack.pulumi(&set).succeeds();
    recover(&stack, &["--yes"]).succeeds();
    assert_holds_project(&sandbox, &stack);
}

#[test]
fn a_provider_gets_the_variables_that_are_mapped_for_it() {
    let sandbox = Sandbox::start(&["qovery"]);
    let mut stack = killed_project(&sandbox);
    stack.set_env(TOKEN, Some("qov_another_account"));
    stack.set_env("SHOP_TOKEN", Some(sandbox.var(TOKEN)));
    edit(&checkpoint_file(&stack), |state| {
        let resources = state["checkpoint"]["latest"]["resources"].as_array_mut().unwrap();
        let mappings = json!({ "envVarMappings": { "SHOP_TOKEN": TOKEN } });
        resources.last_mut().unwrap()["inputs"]["__internal"] = mappings;
    });
    recover(&stack, &["--yes"]).succeeds();
    assert_holds_project(&sandbox, &stack);
}

#[test]
fn the_stand_in_recovers_the_old_package_s_resources() {
    let sandbox = Sandbox::start(&["qovery"]);
    let stack = killed_project(&sandbox);
    let file = checkpoint_file(&stack);
    let state = std::fs::read_to_string(&file).unwrap();
    let state = state.replace("flotilla:qovery:Project", "qovery:index/project:Project");
    std::fs::write(&file, state.replace("providers:flotilla", "providers:qovery")).unwrap();
    assert!(recover(&stack, &[]).succeeds().contains("another provider's"));

    let stand_in = sandbox.home().join("pulumi-resource-qovery");
    std::os::unix::fs::symlink(harness::plugin_binary(), &stand_in).unwrap();
    harness::Finished::of(stack.command(stand_in).args(["recover", "--yes"])).succeeds();
    assert_holds_project(&sandbox, &stack);
}

#[test]
fn finding_nothing_in_another_account_proves_nothing() {
    let sandbox = Sandbox::without_kubernetes(&["outscale"]);
    let project = |cidr| json!({ "type": "flotilla:outscale:OksProject", "properties": { "cidr": cidr, "region": "eu-west-2" } });
    let mut stack = Stack::new(&sandbox, json!({ "resources": { "a": project("10.50.0.0/16") } }));
    stack.up().succeeds();
    stack.set_program(
        json!({ "resources": { "a": project("10.50.0.0/16"), "b": project("10.51.0.0/16") } }),
    );
    kill_at_first_write(&sandbox, &stack);
    stack.set_env("OSC_ACCESS_KEY", Some("SANDBOXOKSACCESSKEY2"));
    stack.set_env("OSC_SECRET_KEY", Some("SANDBOXOKSSECRETKEY9A3E5C1D07B48F26E1D42"));
    changing_nothing(&stack, || recover(&stack, &["--yes"])).fails_with(&["sure of the account"]);
}

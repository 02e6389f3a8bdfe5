//! Rules 1 to 9: the process and its configuration. Rule 5 is in the SDK tests.

use std::net::TcpStream;

use harness::protocol::*;
use harness::values::{SIGNATURE_KEY, is_secret, to_struct, unprotected};
use harness::{
    Plugin, Running, Sandbox, eventually, isolated, plugin_binary, reveal, secret, unknown,
};
use serde_json::{Value as Json, json};
use tempfile::TempDir;

fn project(sandbox: &Sandbox) -> Json {
    json!({ "organizationId": sandbox.var("FLOTILLA_SANDBOX_QOVERY_ORG") })
}

#[test]
fn rule_01_the_first_line_is_the_port_whatever_the_flags() {
    let (home, closed) = (TempDir::new().unwrap(), Sandbox::start(&["qovery"]));
    let engine = closed.var("GCE_METADATA_HOST");
    let tracing = format!("http://{engine}");
    let flags = ["--logtostderr", "-v=9", "--tracing", &tracing, "--from-the-future", engine];
    for arguments in [&[][..], &flags, &flags[2..], &flags[5..]] {
        let mut plugin = Running::spawn(isolated(plugin_binary(), home.path()).args(arguments));
        let port: u16 = plugin.first_line().parse().unwrap();
        TcpStream::connect(("127.0.0.1", port)).unwrap();
    }
}

#[test]
fn rule_02_capabilities_and_versions_agree() {
    let sandbox = Sandbox::start(&["qovery"]);
    let plugin = Plugin::unconfigured(&mut sandbox.plugin_command());
    let info = plugin.call(async |client| client.get_plugin_info(()).await).unwrap();
    let schema = plugin.call(async |client| client.get_schema(GetSchemaRequest::default()).await);
    let schema: Json = serde_json::from_str(&schema.unwrap().schema).unwrap();
    assert_eq!((&schema, &schema["version"]), (harness::schema(), &json!(info.version)));

    let request = ProviderHandshakeRequest::default();
    let first = plugin.call(async |client| client.handshake(request).await).unwrap();
    let expected = ConfigureResponse {
        accept_secrets: first.accept_secrets,
        accept_resources: first.accept_resources,
        accept_outputs: first.accept_outputs,
        supports_autonaming_configuration: first.supports_autonaming_configuration,
        supports_preview: true,
    };
    assert_eq!(plugin.configure(&json!({})), expected);
    assert!(first.accept_secrets && !first.accept_outputs);
}

#[test]
fn rule_03_it_ends_on_sigint_and_with_its_engine_but_not_on_cancel() {
    let sandbox = Sandbox::start(&["qovery"]);
    let plugin = Plugin::start(&sandbox);
    (0..3).for_each(|_| plugin.cancel());
    plugin.process().ctrl_c();
    plugin.process().wait().succeeds();

    let orphan = Plugin::start(&sandbox);
    orphan.stop_engine();
    eventually("the plugin to notice", || orphan.process().has_ended().then_some(()));
}

#[test]
fn rule_04_large_and_malformed_requests_end_nothing() {
    let sandbox = Sandbox::start(&["qovery"]);
    let plugin = Plugin::start(&sandbox);
    let resource = plugin.resource("qovery:Project", "shop");
    plugin.resource("qovery:Nothing", "x").check(&json!({})).unwrap_err().mentions(&["Nothing"]);
    plugin.invoke("qovery:getNothing", json!({})).unwrap_err().mentions(&["getNothing"]);
    assert!(resource.check(&json!({ "name": { SIGNATURE_KEY: "no such kind" } })).is_err());
    let request =
        CheckRequest { urn: "no urn".into(), news: to_struct(&json!({})), ..Default::default() };
    assert!(plugin.call(async |client| client.check(request).await).is_err());

    let mut inputs = project(&sandbox);
    inputs["description"] = "x".repeat(16 << 20).into();
    assert!(resource.check(&inputs).unwrap().inputs["description"] == inputs["description"]);
}

#[test]
fn rule_06_configuration_is_the_same_as_structure_and_as_json_text() {
    let sandbox = Sandbox::start(&["qovery"]);
    let structured = json!({ "qovery": { "token": sandbox.var("QOVERY_API_TOKEN") } });
    let text = json!({ "qovery": secret(structured["qovery"].to_string()) });
    for config in [structured.clone(), text] {
        let mut command = sandbox.plugin_command();
        let plugin = Plugin::launch(command.env_remove("QOVERY_API_TOKEN"), config.clone());
        assert!(!plugin.diff_config(&structured, &reveal(&config)).changes());
        plugin.list("qovery:Project", project(&sandbox)).unwrap();
    }
}

#[test]
fn rule_07_check_config_marks_credentials_and_adds_nothing() {
    let sandbox = Sandbox::start(&["qovery"]);
    let plugin = Plugin::unconfigured(&mut sandbox.plugin_command());
    let accepted = |config: &Json| plugin.check_config(config).accepted().unwrap();
    for config in [json!({ "version": "1.2.3" }), json!({ "qovery": unknown() })] {
        assert_eq!(reveal(&accepted(&config)), config);
    }
    let settings = harness::schema()["config"]["variables"].as_object().unwrap();
    let mut credentials = 0;
    for (platform, spec) in settings {
        let Some(token) = spec["$ref"].as_str() else { continue };
        let declared = &harness::schema()["types"][token.trim_start_matches("#/types/")];
        for (name, spec) in declared["properties"].as_object().unwrap() {
            accepted(&json!({ platform: { name: unknown() } }));
            if spec["secret"] == true {
                let config = json!({ platform: json!({ name: "hush" }).to_string() });
                let checked = plugin.check_config(&config).inputs;
                assert!(is_secret(&checked[platform]), "{}", unprotected(&checked));
                credentials += 1;
            }
        }
    }
    assert!(credentials > 0);
}

#[test]
fn rule_08_a_new_credential_replaces_nothing_and_is_used_at_once() {
    let sandbox = Sandbox::start(&["qovery"]);
    let old = json!({ "version": "0.0.1", "qovery": { "token": "qov_revoked" } });
    let new = json!({ "version": "0.0.2", "qovery": { "token": sandbox.var("QOVERY_API_TOKEN") } });
    let plugin = Plugin::launch(&mut sandbox.plugin_command(), old.clone());
    plugin.list("qovery:Project", project(&sandbox)).unwrap_err().mentions(&["401"]);
    let diff = plugin.diff_config(&old, &new);
    assert_eq!((diff.paths(), diff.replaces()), (vec!["qovery", "version"], false));
    plugin.configure(&new);
    plugin.list("qovery:Project", project(&sandbox)).unwrap();
}

#[test]
fn rule_09_one_platform_needs_nothing_of_another() {
    let sandbox = Sandbox::start(&["qovery"]);
    let config = json!({ "azure": "not even JSON", "outscale": { "accessKeyId": "half a pair" } });
    let plugin = Plugin::launch(&mut sandbox.plugin_command(), config);
    assert_eq!(sandbox.mark(), 0, "Configure used the network");
    plugin.list("qovery:Project", project(&sandbox)).unwrap();
}

#[test]
fn rule_02_a_cli_that_is_too_old_is_refused() {
    let sandbox = Sandbox::start(&["qovery"]);
    let plugin = Plugin::unconfigured(&mut sandbox.plugin_command());
    let request = ConfigureRequest { accept_secrets: true, ..ConfigureRequest::default() };
    let refusal = plugin.call(async |client| client.configure(request).await).unwrap_err();
    refusal.mentions(&["3.74.0 or later"]);
}

//! Where the plugin gets its account from. The rules of precedence have unit tests.

use harness::Plugin;
use harness::text::as_powershell;
use serde_json::{Value as Json, json};

use super::Account;

/// A plugin that does not see the sandbox's keys.
fn keyless(account: &Account, settings: Json) -> Plugin {
    let mut command = account.sandbox.plugin_command();
    for name in ["OSC_ACCESS_KEY", "OSC_SECRET_KEY", "OSC_CONFIG_FILE"] {
        command.env_remove(name);
    }
    Plugin::launch(&mut command, json!({ "outscale": settings }))
}

#[test]
fn a_profile_in_the_home_folder_or_a_login_signs_in() {
    let account = Account::new();
    let [access, secret] =
        ["OSC_ACCESS_KEY", "OSC_SECRET_KEY"].map(|name| account.sandbox.var(name));
    let profiles = json!({
        "default": { "access_key": "ANOTHER", "secret_key": "another-secret" },
        "work": { "access_key": access, "secret_key": secret },
    });
    account.sandbox.save(".osc/config.json", format!("{profiles:#}\n"));

    let projects = |settings| keyless(&account, settings).list("outscale:OksProject", json!({}));
    let login = json!({ "login": "sandbox@example.com", "password": "sandbox-oks-password" });
    for settings in [json!({ "profile": "work" }), login] {
        assert_eq!(projects(settings), Ok(vec![account.project.id()]));
    }
    projects(json!({})).unwrap_err().mentions(&["401", "Invalid credentials", "root account"]);
    let half = json!({ "profile": "work", "accessKeyId": access });
    projects(half).unwrap_err().mentions(&["no `secretKeyId`", "never mixed"]);

    account.sandbox.save(".osc/config.json", as_powershell(&format!("{profiles:#}\n")));
    assert_eq!(projects(json!({ "profile": "work" })), Ok(vec![account.project.id()]));
}

#[test]
fn another_region_or_a_mistyped_endpoint_is_an_error_and_never_gone() {
    let mut account = Account::new();
    let without_prefix = account.sandbox.var("OSC_ENDPOINT_OKS").replace("/api/v2", "");
    for (settings, cause) in [
        (json!({ "region": "cloudgouv-eu-west-1" }), "it lives in the region eu-west-2"),
        (json!({ "endpoint": without_prefix }), "must end in /api/v2"),
    ] {
        account.plugin.configure(&json!({ "outscale": settings }));
        account.project.refresh().unwrap_err().mentions(&[cause]);
        account.project.destroy().unwrap_err().mentions(&[cause]);
    }
}

#[test]
fn a_one_time_code_is_sent_once_and_the_tokens_of_oks_cli_need_none() {
    let account = Account::new();
    account.behave(json!({ "otpCode": "246810" }));
    let projects = |plugin: &Plugin| plugin.list("outscale:OksProject", json!({}));
    projects(&account.plugin).unwrap_err().mentions(&["one-time code", "OKS_OTP_CODE"]);
    account.plugin.configure(&json!({ "outscale": { "otpCode": "246810" } }));
    for _ in 0..2 {
        assert_eq!(projects(&account.plugin), Ok(vec![account.project.id()]));
    }

    let sent = account.sandbox.requests().pop().unwrap().headers;
    account.sandbox.save(".oks_cli/work.access_token", &sent["accesstoken"]);
    account.sandbox.save(".oks_cli/work.refresh_token", &sent["refreshtoken"]);
    let profile = json!({
        "type": "username/password", "username": "sandbox@example.com", "jwt": true,
        "password": "sandbox-oks-password", "region_name": "eu-west-2",
    });
    account.sandbox.save(".oks_cli/config.json", json!({ "work": profile }).to_string());
    let plugin = keyless(&account, json!({ "profile": "work" }));
    assert_eq!(projects(&plugin), Ok(vec![account.project.id()]));
}

//! Rules 49 and 51 for the provider's own settings: no credential shows, or leaves its origin.

use std::collections::BTreeSet;

use harness::contract::load;
use harness::values::entries;
use harness::{Plugin, Sandbox, Stub, schema};
use serde_json::{Value as Json, json};

use super::secrets::{MARKER, Seen};

/// The JSON pointer of each secret among `properties`, at any depth.
fn secret_settings(properties: &Json, at: &str) -> BTreeSet<String> {
    let within = entries(properties).flat_map(|(name, spec)| {
        let pointer = format!("{at}/{name}");
        match spec["$ref"].as_str().and_then(|token| token.strip_prefix("#/types/")) {
            Some(token) => secret_settings(&schema()["types"][token]["properties"], &pointer),
            None => (spec["secret"] == true).then_some(pointer).into_iter().collect(),
        }
    });
    within.collect()
}

/// Each way to sign in that takes a secret, with a resource that needs it.
fn marked_configurations(sandbox: &Sandbox) -> Vec<(&'static str, Json)> {
    let marked = |name: &str| format!("{MARKER}-{name}");
    let issued =
        |kind| sandbox.control("GET", &format!("/platforms/gke/credentials/{kind}"), Json::Null);
    let mut user = issued("authorized_user");
    (user["refresh_token"], user["client_secret"]) =
        (marked("refresh").into(), marked("client").into());
    let external = json!({
        "audience": issued("external_account")["audience"], "identityToken": marked("identity"),
        "serviceAccountEmail": "deployer@sandbox-project.iam.gserviceaccount.com",
    });
    let github = format!("{}/github/idtoken?api-version=2.0", sandbox.var("AZURE_AUTHORITY_HOST"));
    let mut kubeconfig = load(sandbox.var("KUBECONFIG"));
    kubeconfig["users"][0]["user"] = json!({ "token": marked("bearer") });
    let outscale = |settings: Json| ("outscale:OksProject", json!({ "outscale": settings }));
    let azure = |settings: Json| ("azure:Fleet", json!({ "azure": settings }));
    let google = |settings: Json| ("gke:AzureCluster", json!({ "google": settings }));
    vec![
        ("qovery:Organization", json!({ "qovery": { "token": marked("token") } })),
        outscale(json!({ "accessKeyId": marked("id"), "secretKeyId": marked("key") })),
        outscale(
            json!({ "accessKeyId": marked("id"), "secretKeyId": marked("key"), "otpCode": marked("code") }),
        ),
        outscale(json!({ "login": "sandbox@example.com", "password": marked("password") })),
        azure(json!({ "clientSecret": marked("secret") })),
        azure(
            json!({ "clientCertificate": marked("pfx"), "clientCertificatePassword": marked("pin") }),
        ),
        azure(json!({ "useOidc": true, "oidcToken": marked("oidc") })),
        azure(
            json!({ "useOidc": true, "oidcRequestUrl": github, "oidcRequestToken": marked("job") }),
        ),
        google(json!({ "accessToken": marked("access") })),
        google(json!({ "credentials": user.to_string() })),
        google(json!({ "externalCredentials": external })),
        ("upgrade:Plan", json!({ "kubernetes": { "kubeconfig": kubeconfig.to_string() } })),
    ]
}

#[test]
fn no_credential_shows_when_it_is_refused_or_quoted_back() {
    let sandbox = Sandbox::start(&["qovery", "outscale", "azure", "gke", "upgrade"]);
    let mut untried = secret_settings(&schema()["config"]["variables"], "");
    for (token, config) in marked_configurations(&sandbox) {
        untried.retain(|pointer| config.pointer(pointer).is_none());
        let mut command = sandbox.plugin_command();
        for name in ["OSC_ACCESS_KEY", "OSC_SECRET_KEY", "ARM_CLIENT_SECRET"] {
            command.env_remove(name);
        }
        command.env("FLOTILLA_LOG", "trace").env("PATH", sandbox.home());
        let (plugin, mut seen) = (Plugin::launch(&mut command, config.clone()), Seen::default());
        seen.note_properties("CheckConfig's answer", &plugin.check_config(&config).inputs);

        let mark = sandbox.mark();
        sandbox.fault(json!({ "effect": "echo", "status": 400, "times": 0 }));
        seen.note_error(&plugin.list(token, json!({})).unwrap_err());
        sandbox.clear_faults();
        seen.note_error(&plugin.list(token, json!({})).unwrap_err());
        seen.note_logs(&plugin);
        seen.assert_lacks(MARKER);

        let stays_local = config.pointer("/azure/clientCertificate").is_some();
        assert!(stays_local || sandbox.mark() > mark, "{config} was never sent");
    }
    assert_eq!(untried, [].into());
}

#[test]
fn a_poll_or_a_next_page_on_another_origin_is_not_fetched() {
    let sandbox = Sandbox::start(&["azure"]);
    let link = format!("{}/operations/1", sandbox.var("ARM_ENDPOINT"));
    for header in ["azure-asyncoperation", "location"] {
        let link = link.clone();
        let azure = Stub::start(move |_, method, path| match method {
            "POST" => {
                json!({ "status": 200, "body": { "access_token": "token", "expires_in": 3599 } })
            }
            "PUT" => json!({ "status": 202, "headers": { header: link } }),
            _ if path.ends_with("/fleets") => {
                json!({ "status": 200, "body": { "value": [], "nextLink": link } })
            }
            _ => json!({ "status": 404, "body": { "error": { "code": "ResourceNotFound" } } }),
        });
        let config =
            json!({ "azure": { "endpoint": azure.origin, "authorityHost": azure.origin } });
        let plugin = Plugin::launch(&mut sandbox.plugin_command(), config);
        let inputs = json!({ "resourceGroupName": "platform", "location": "westus" });
        let created = plugin.resource("azure:Fleet", "it").up(&inputs);
        created.unwrap_err().mentions(&["was not followed"]);
        plugin.list("azure:Fleet", json!({})).unwrap_err().mentions(&["was not followed"]);
    }
    assert_eq!(sandbox.mark(), 0, "the other origin was called");
}

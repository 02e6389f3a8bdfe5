//! Each way to sign in. The sandbox's variables keep the home empty and every endpoint on loopback.

use base64::prelude::{BASE64_STANDARD, BASE64_URL_SAFE_NO_PAD, Engine as _};
use harness::text::{as_notepad, as_powershell};
use harness::{Failure, Finished};

use super::*;

/// A plugin that has no client secret, but these variables.
fn plugin(sandbox: &Sandbox, variables: &[(&str, &str)], settings: Json) -> Plugin {
    let mut command = sandbox.plugin_command();
    // The only `az` that it can find is a test's own.
    command
        .env_remove("ARM_CLIENT_SECRET")
        .env("PATH", sandbox.home())
        .envs(variables.iter().copied());
    Plugin::launch(&mut command, json!({ "azure": settings }))
}

fn call_azure(plugin: &Plugin) -> Result<Vec<String>, Failure> {
    plugin.list("azure:Fleet", json!({}))
}

/// The last parts of the paths of the sign-in requests that a successful call makes.
#[track_caller]
fn signs_in(sandbox: &Sandbox, plugin: &Plugin) -> Vec<String> {
    let mark = sandbox.mark();
    call_azure(plugin).unwrap();
    let requests = sandbox.requests_since(mark).into_iter().filter(|each| each.role == "signIn");
    requests.map(|each| each.path.rsplit('/').next().unwrap().to_owned()).collect()
}

fn fresh(sandbox: &Sandbox, kind: &str) -> String {
    sandbox.control("POST", "/platforms/azure/tokens", Json::Null)[kind]
        .as_str()
        .unwrap()
        .to_owned()
}

fn expire_tokens(sandbox: &Sandbox) {
    sandbox.control("DELETE", "/platforms/azure/tokens", Json::Null);
}

/// Saves one line as Notepad would, and gives the path.
fn save(sandbox: &Sandbox, name: &str, line: &str) -> String {
    sandbox.save(name, as_notepad(&format!("{line}\n")))
}

#[test]
fn a_client_secret_given_or_in_a_file() {
    let sandbox = Sandbox::start(&["azure"]);
    let secret = sandbox.var("ARM_CLIENT_SECRET");
    let given = plugin(&sandbox, &[], json!({ "clientSecret": secret }));
    assert_eq!(signs_in(&sandbox, &given), ["token"]);
    assert_eq!(signs_in(&sandbox, &given), [""; 0], "the token is kept");

    let id_file = save(&sandbox, "id", sandbox.var("ARM_CLIENT_ID"));
    let files = json!({ "clientIdFilePath": id_file, "clientSecretFilePath": save(&sandbox, "secret", secret) });
    assert_eq!(
        signs_in(&sandbox, &plugin(&sandbox, &[("ARM_CLIENT_ID", "")], files.clone())),
        ["token"]
    );

    sandbox.save("secret", as_powershell(&format!("{secret}\n")));
    assert_eq!(signs_in(&sandbox, &plugin(&sandbox, &[], files)), ["token"]);
}

#[test]
fn a_method_that_fails_gives_the_reason_and_no_other_is_tried() {
    let sandbox = Sandbox::start(&["azure"]);
    let plugin = plugin(&sandbox, &[], json!({ "clientSecret": "not-the-secret", "useMsi": true }));
    call_azure(&plugin).unwrap_err().mentions(&[
        "with a client secret",
        "AADSTS7000215",
        "`clientSecret`",
    ]);
    assert_eq!(sandbox.requests().len(), 1);
}

#[test]
fn a_certificate_as_pkcs12_base64_or_pem() {
    let sandbox = Sandbox::start(&["azure"]);
    let script = "openssl req -x509 -newkey rsa:2048 -nodes -subj /CN=test -keyout key -out cert
        openssl pkcs12 -export -inkey key -in cert -passout pass:pfx-password -out pfx
        openssl x509 -in cert -outform DER | openssl dgst -sha1 -binary > thumbprint
        openssl pkey -in key -pubout > public
        cat key cert > pem";
    Finished::of(sandbox.command("/bin/sh").current_dir(sandbox.home()).args(["-ec", script]))
        .succeeds();
    let (path, read) = (|name| sandbox.home().join(name), |path| std::fs::read(path).unwrap());
    let text = |name| String::from_utf8(read(path(name))).unwrap();
    let pem = json!({ "clientCertificatePath": save(&sandbox, "saved.pem", &text("pem")) });
    call_azure(&plugin(&sandbox, &[], pem.clone())).unwrap_err().mentions(&["AADSTS700027"]);

    let thumbprint = BASE64_URL_SAFE_NO_PAD.encode(read(path("thumbprint")));
    sandbox.control(
        "POST",
        "/platforms/azure/certificates",
        json!({ "thumbprint": thumbprint, "publicKey": text("public") }),
    );
    let file = json!({ "clientCertificatePath": path("pfx") });
    let inline = json!({ "clientCertificate": BASE64_STANDARD.encode(read(path("pfx"))) });
    let utf16 =
        json!({ "clientCertificatePath": sandbox.save("utf16.pem", as_powershell(&text("pem"))) });
    for settings in [pem, utf16, file.clone(), inline] {
        let plugin =
            plugin(&sandbox, &[("ARM_CLIENT_CERTIFICATE_PASSWORD", "pfx-password")], settings);
        assert_eq!(signs_in(&sandbox, &plugin), ["token"]);
    }
    call_azure(&plugin(&sandbox, &[], file))
        .unwrap_err()
        .mentions(&["`clientCertificatePassword`"]);
}

#[test]
fn an_oidc_token_as_given() {
    let sandbox = Sandbox::start(&["azure"]);
    let plugin = plugin(
        &sandbox,
        &[("ARM_USE_OIDC", "true")],
        json!({ "oidcToken": fresh(&sandbox, "federatedToken") }),
    );
    assert_eq!(signs_in(&sandbox, &plugin), ["token"]);
    expire_tokens(&sandbox);
    call_azure(&plugin).unwrap_err().mentions(&["AADSTS700024"]);
}

#[test]
fn a_token_file_of_oidc_or_workload_identity_is_read_again_at_each_renewal() {
    let sandbox = Sandbox::start(&["azure"]);
    let rotate = || save(&sandbox, "token", &fresh(&sandbox, "federatedToken"));
    let file = rotate();
    let pod = [
        ("AZURE_FEDERATED_TOKEN_FILE", file.as_str()),
        ("AZURE_CLIENT_ID", sandbox.var("ARM_CLIENT_ID")),
        ("AZURE_TENANT_ID", sandbox.var("ARM_TENANT_ID")),
        ("ARM_CLIENT_ID", ""),
        ("ARM_TENANT_ID", ""),
    ];
    for plugin in [
        plugin(&sandbox, &[], json!({ "useOidc": true, "oidcTokenFilePath": file })),
        plugin(&sandbox, &pod, json!({ "useAksWorkloadIdentity": true })),
    ] {
        assert_eq!(signs_in(&sandbox, &plugin), ["token"]);
        expire_tokens(&sandbox);
        rotate();
        assert_eq!(signs_in(&sandbox, &plugin), ["token"]);
    }
}

#[test]
fn github_actions_and_azure_pipelines_are_asked_again_at_each_renewal() {
    let sandbox = Sandbox::start(&["azure"]);
    let (origin, job_token) = (sandbox.var("AZURE_AUTHORITY_HOST"), fresh(&sandbox, "jobToken"));
    let (github, pipelines) = (
        format!("{origin}/github/idtoken?api-version=2.0"),
        format!("{origin}/pipelines/oidctoken"),
    );
    let in_github = [
        ("ACTIONS_ID_TOKEN_REQUEST_URL", &*github),
        ("ACTIONS_ID_TOKEN_REQUEST_TOKEN", &job_token),
    ];
    let in_pipelines = [
        ("SYSTEM_OIDCREQUESTURI", &*pipelines),
        ("SYSTEM_ACCESSTOKEN", &job_token),
        ("ARM_ADO_PIPELINE_SERVICE_CONNECTION_ID", "connection"),
    ];
    let mut in_a_terraform_task = in_pipelines;
    in_a_terraform_task[2].0 = "ARM_OIDC_AZURE_SERVICE_CONNECTION_ID";
    for (variables, route) in [
        (&in_github[..], "idtoken"),
        (&in_pipelines, "oidctoken"),
        (&in_a_terraform_task, "oidctoken"),
    ] {
        let plugin = plugin(&sandbox, variables, json!({ "useOidc": true }));
        assert_eq!(signs_in(&sandbox, &plugin), [route, "token"]);
        expire_tokens(&sandbox);
        assert_eq!(signs_in(&sandbox, &plugin), [route, "token"]);
    }
    for (environment, suffix) in [("usgovernment", "USGov"), ("china", "China")] {
        behave(
            &sandbox,
            json!({ "exchangeAudience": format!("api://AzureADTokenExchange{suffix}") }),
        );
        let settings = json!({ "useOidc": true, "environment": environment });
        assert_eq!(
            signs_in(&sandbox, &plugin(&sandbox, &in_github, settings)),
            ["idtoken", "token"]
        );
    }
    call_azure(&plugin(&sandbox, &[], json!({ "useOidc": true })))
        .unwrap_err()
        .mentions(&["id-token: write"]);
}

#[test]
fn managed_identity_only_when_it_is_asked_for() {
    let sandbox = Sandbox::start(&["azure"]);
    call_azure(&plugin(&sandbox, &[], json!({})))
        .unwrap_err()
        .mentions(&["az not found", "az login"]);
    call_azure(&plugin(&sandbox, &[], json!({ "useCli": false })))
        .unwrap_err()
        .mentions(&["no way to sign in"]);
    assert!(sandbox.requests().is_empty());

    // Through `msiEndpoint`, and then as App Service announces it.
    let endpoint = sandbox.var("ARM_MSI_ENDPOINT");
    for variables in [&[][..], &[("ARM_MSI_ENDPOINT", ""), ("IDENTITY_ENDPOINT", endpoint)]] {
        let mark = sandbox.mark();
        call_azure(&plugin(&sandbox, variables, json!({ "useMsi": true }))).unwrap();
        let asked = &sandbox.requests_since(mark)[0];
        assert_eq!(asked.path, "/metadata/identity/oauth2/token");
        assert_eq!(asked.query["client_id"], sandbox.var("ARM_CLIENT_ID"));
    }

    let shell = format!("{}/oauth2/token", sandbox.var("ARM_ENDPOINT"));
    let in_cloud_shell =
        [("ARM_MSI_ENDPOINT", ""), ("IDENTITY_ENDPOINT", ""), ("MSI_ENDPOINT", &shell)];
    let mark = sandbox.mark();
    call_azure(&plugin(&sandbox, &in_cloud_shell, json!({ "useMsi": true }))).unwrap();
    assert_eq!(sandbox.requests_since(mark)[0].line(), "POST /oauth2/token");
}

#[test]
fn a_managed_identitys_endpoint_cannot_redirect_the_sign_in() {
    let sandbox = Sandbox::start(&["azure"]);
    sandbox.fault(json!({ "role": "signIn", "times": 0, "effect": "redirect" }));
    call_azure(&plugin(&sandbox, &[], json!({ "useMsi": true }))).unwrap_err().mentions(&["307"]);
    assert!(sandbox.requests().iter().all(|each| each.platform == "azure"));
}

#[test]
fn the_az_cli_gives_the_token_and_subscription_and_sees_no_secret_of_the_engine() {
    let sandbox = Sandbox::start(&["azure"]);
    let token = json!({ "accessToken": fresh(&sandbox, "accessToken"), "expires_on": 4_000_000_000_u64, "tokenType": "Bearer" });
    let script = format!(
        "echo \"$* $PULUMI_CONFIG_PASSPHRASE\" >> \"$HOME/calls\"\n\
         case $2 in show) echo '{}';; *) echo '{token}';; esac",
        json!({ "id": SUBSCRIPTION })
    );
    sandbox.save_script("az", &script);

    let plugin = plugin(&sandbox, &[("ARM_SUBSCRIPTION_ID", "")], json!({}));
    call_azure(&plugin).unwrap();
    call_azure(&plugin).unwrap();
    let (scope, tenant) = (sandbox.var("ARM_ENDPOINT"), sandbox.var("ARM_TENANT_ID"));
    assert_eq!(
        std::fs::read_to_string(sandbox.home().join("calls")).unwrap(),
        format!(
            "account show -o json \naccount get-access-token -o json --scope {scope}/.default --tenant {tenant} \n"
        )
    );
}

#[test]
fn a_setting_cannot_change_the_az_command() {
    let sandbox = Sandbox::start(&["azure"]);
    sandbox.save_script("az", r#"printf '[%s]' "$@" >> "$HOME/calls"; exit 1"#);
    let arguments_with = |setting: &str, text: &str| {
        let calls = sandbox.save("calls", "");
        let plugin = plugin(&sandbox, &[("ARM_TENANT_ID", "")], json!({ setting: text }));
        call_azure(&plugin).unwrap_err();
        harness::read(calls)
    };
    for setting in ["tenantId", "subscriptionId"] {
        let harmless = arguments_with(setting, "zq");
        assert!(harmless.contains("[zq]"), "{harmless}");
        for text in ["zq --debug", "zq; az zr", "zq\" \"zr", "zq$(az zr)", "zq\naz zr"] {
            let given = arguments_with(setting, text);
            assert!(given.is_empty() || given == harmless.replace("zq", text), "{given}");
        }
        for text in ["--debug", "@file"] {
            assert_eq!(arguments_with(setting, text), "");
        }
    }
}

#[test]
fn tokens_are_renewed_during_a_wait_even_through_an_outage_of_entra() {
    let world = World::new();
    let sandbox = &world.sandbox;
    behave(sandbox, json!({ "tokenSeconds": 2, "clusters": { "a": "slow" } }));
    std::thread::scope(|scope| {
        let up = scope.spawn(|| {
            world.resource("FleetUpdateRun").up(&world.run(json!({ "desiredState": "Completed" })))
        });
        world.plugin.wait_for_status("upgrading a");
        sandbox.fault(json!({ "role": "signIn", "effect": "dropBefore", "times": 0 }));
        world.plugin.wait_for_status("retrying after signing in");
        let mark = sandbox.mark();
        sandbox.clear_faults();
        behave(sandbox, json!({ "clusters": {} }));
        up.join().unwrap().unwrap();
        assert!(
            sandbox
                .requests_since(mark)
                .iter()
                .any(|each| each.role == "signIn" && each.status == Some(200))
        );
    });
}

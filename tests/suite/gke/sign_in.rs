//! Each way of signing in, against the sandbox's token routes.

use base64::prelude::{BASE64_URL_SAFE_NO_PAD, Engine as _};
use harness::text::{as_notepad, as_powershell};
use harness::{Exchange, Failure};

use super::*;

const ACCOUNT: &str = "deployer@sandbox-project.iam.gserviceaccount.com";
const REFRESH: &str = "POST /token";
const EXCHANGE: &str = "POST /sts/v1/token";
const METADATA: &str = "GET /computeMetadata/v1/instance/service-accounts/default/token";

/// A machine with an empty home, no credentials, and the sandbox as its metadata server.
struct Machine(Sandbox);

impl Machine {
    fn start() -> Self {
        let sandbox = Sandbox::start(&["gke"]);
        assert!(sandbox.var("GCE_METADATA_HOST").starts_with("127.0.0.1:"));
        Self(sandbox)
    }

    fn credentials(&self, kind: &str) -> Json {
        self.0.control("GET", &format!("/platforms/gke/credentials/{kind}"), Json::Null)
    }

    fn plugin(&self, settings: Json, variables: &[(&str, &str)]) -> Plugin {
        let mut command = self.0.plugin_command();
        command
            .env_remove("GOOGLE_OAUTH_ACCESS_TOKEN")
            .env_remove("GOOGLE_APPLICATION_CREDENTIALS");
        Plugin::launch(command.envs(variables.iter().copied()), json!({ "google": settings }))
    }

    /// Makes two calls that must succeed, and gives the sign-in requests that they took.
    #[track_caller]
    fn sign_ins(&self, settings: Json, variables: &[(&str, &str)]) -> Vec<String> {
        let (mark, plugin) = (self.0.mark(), self.plugin(settings, variables));
        call(&plugin).and_then(|()| call(&plugin)).unwrap();
        let requests = self.0.requests_since(mark);
        requests.iter().filter(|each| each.role == "signIn").map(Exchange::line).collect()
    }

    fn last_request(&self) -> Exchange {
        self.0.requests().pop().unwrap()
    }

    /// Asserts that the last call was signed with the token that impersonation gave.
    #[track_caller]
    fn assert_impersonated(&self) -> Exchange {
        let granted = self.0.requests().into_iter().rfind(|each| each.role == "signIn").unwrap();
        let token = granted.answer["accessToken"].as_str().unwrap();
        assert_eq!(self.last_request().headers["authorization"], format!("Bearer {token}"));
        granted
    }
}

fn call(plugin: &Plugin) -> Result<(), Failure> {
    plugin.invoke("gke:getAzureVersions", json!({})).map(drop)
}

fn impersonation(account: &str) -> String {
    format!("POST /iam/v1/projects/-/serviceAccounts/{account}:generateAccessToken")
}

#[test]
fn an_access_token_is_sent_as_it_is() {
    let machine = Machine::start();
    let token = format!("{}\r\n", machine.0.var("GOOGLE_OAUTH_ACCESS_TOKEN"));
    assert_eq!(machine.sign_ins(json!({ "accessToken": token }), &[]), [""; 0]);
    assert_eq!(machine.sign_ins(json!({}), &[("GOOGLE_OAUTH_ACCESS_TOKEN", &token)]), [""; 0]);
    let stale = machine.plugin(json!({ "accessToken": "ya29.stale" }), &[]);
    call(&stale).unwrap_err().mentions(&["401", "cannot be renewed"]);
}

#[test]
fn a_service_account_key_works_as_text_or_as_a_file_however_it_was_saved() {
    let machine = Machine::start();
    let key = format!("{:#}\n", machine.credentials("service_account"));
    let (notepad, powershell) = (as_notepad(&key), as_powershell(&key));
    let paths = [machine.0.save("my key.json", &notepad), machine.0.save("utf16.json", powershell)];
    for credentials in [&key, &notepad, &paths[0], &paths[1], "~/my key.json\n"] {
        assert_eq!(machine.sign_ins(json!({ "credentials": credentials }), &[]), [""; 0]);
        assert!(machine.last_request().headers["authorization"].starts_with("Bearer eyJ"));
    }
}

#[test]
fn a_service_account_key_signs_the_claims_that_google_asks_for() {
    let machine = Machine::start();
    let key = machine.credentials("service_account");
    machine.sign_ins(json!({ "credentials": key.to_string(), "scopes": ["one", "two"] }), &[]);
    let request = machine.last_request();
    let parts: Vec<_> = request.headers["authorization"]["Bearer ".len()..].split('.').collect();
    let [header, claims]: [Json; 2] = [0, 1].map(|index| {
        serde_json::from_slice(&BASE64_URL_SAFE_NO_PAD.decode(parts[index]).unwrap()).unwrap()
    });

    assert_eq!(header, json!({ "alg": "RS256", "typ": "JWT", "kid": key["private_key_id"] }));
    let (account, issued_at) = (&key["client_email"], claims["iat"].as_u64().unwrap());
    let expected = json!({
        "iss": account, "sub": account, "scope": "one two", "iat": issued_at, "exp": issued_at + 3600,
    });
    assert_eq!(claims, expected);
    assert!(issued_at < std::time::UNIX_EPOCH.elapsed().unwrap().as_secs());
}

#[test]
fn a_damaged_service_account_key_is_named_and_not_quoted() {
    let machine = Machine::start();
    let key = machine.credentials("service_account");
    let pem = key["private_key"].as_str().unwrap();
    for (patch, cause) in [
        (json!({ "private_key": &pem[..pem.len() / 2] }), "`private_key` is not an RSA key"),
        (json!({ "private_key_id": null }), "have no `private_key_id`"),
    ] {
        let settings = json!({ "credentials": merged(&key, &patch).to_string() });
        let failure = call(&machine.plugin(settings, &[])).unwrap_err();
        failure.mentions(&[cause, "just as Google or gcloud wrote it"]);
        assert!(!failure.message.contains(pem.lines().nth(1).unwrap()), "{failure:?}");
    }
}

#[test]
fn application_default_credentials_are_tried_in_googles_order() {
    let machine = Machine::start();
    assert_eq!(machine.sign_ins(json!({}), &[("GOOGLE_CREDENTIALS", "")]), [METADATA]);

    let user = merged(&machine.credentials("authorized_user"), &json!({ "quota_project_id": "q" }));
    let saved =
        machine.0.save(".config/gcloud/application_default_credentials.json", user.to_string());
    // The sandbox points gcloud at another folder, which is empty.
    assert_eq!(machine.sign_ins(json!({}), &[]), [METADATA]);
    for folder in ["", saved.rsplit_once('/').unwrap().0] {
        assert_eq!(machine.sign_ins(json!({}), &[("CLOUDSDK_CONFIG", folder)]), [REFRESH]);
    }
    assert_eq!(machine.last_request().headers["x-goog-user-project"], "q");

    let external = format!("\u{feff}{}\r\n", machine.credentials("external_account"));
    let named = [("GOOGLE_APPLICATION_CREDENTIALS", &*machine.0.save("external.json", external))];
    assert_eq!(machine.sign_ins(json!({}), &named), ["GET /issuer/token", EXCHANGE]);
}

#[test]
fn configured_credentials_outrank_a_token_in_the_environment() {
    let machine = Machine::start();
    let user = machine.credentials("authorized_user").to_string();
    let stale = [("GOOGLE_OAUTH_ACCESS_TOKEN", "ya29.stale")];
    assert_eq!(machine.sign_ins(json!({ "credentials": user }), &stale), [REFRESH]);
    assert_eq!(machine.sign_ins(json!({}), &[("GOOGLE_CREDENTIALS", &user)]), [REFRESH]);
}

#[test]
fn a_workforce_user_refreshes_their_token() {
    let machine = Machine::start();
    let user = machine.credentials("external_account_authorized_user").to_string();
    let variables = [("GCLOUD_KEYFILE_JSON", &*user), ("USER_PROJECT_OVERRIDE", "true")];
    assert_eq!(machine.sign_ins(json!({}), &variables), [REFRESH]);
    assert_eq!(machine.last_request().headers["x-goog-user-project"], "sandbox-project");
}

#[test]
fn an_external_account_exchanges_a_token_file_and_may_impersonate() {
    let machine = Machine::start();
    let from = |source: Json| {
        let mut account = machine.credentials("external_account");
        account["credential_source"] = source;
        account
    };
    let text = from(json!({ "file": machine.0.save("token", "sandbox.identity.token\n") }));
    assert_eq!(machine.sign_ins(json!({ "credentials": text.to_string() }), &[]), [EXCHANGE]);

    let mut json = from(json!({
        "file": machine.0.save("token.json", "\u{feff}{\"id\": \"sandbox.identity.token\"}\r\n"),
        "format": { "type": "json", "subject_token_field_name": "id" },
    }));
    let url = "service_account_impersonation_url";
    json[url] = machine.credentials("impersonated_service_account")[url].take();
    let sign_ins = machine.sign_ins(json!({ "credentials": json.to_string() }), &[]);
    assert_eq!(sign_ins, [EXCHANGE, &impersonation(ACCOUNT)]);
    machine.assert_impersonated();
}

#[test]
fn external_credentials_are_exchanged_for_a_service_accounts_token() {
    let machine = Machine::start();
    let external = json!({
        "audience": machine.credentials("external_account")["audience"],
        "serviceAccountEmail": ACCOUNT,
        "identityToken": "sandbox.identity.token",
    });
    let sign_ins = machine.sign_ins(json!({ "externalCredentials": external }), &[]);
    assert_eq!(sign_ins, [EXCHANGE, &impersonation(&ACCOUNT.replace('@', "%40"))]);
    machine.assert_impersonated();
}

#[test]
fn a_service_account_is_impersonated_by_file_or_by_name() {
    let machine = Machine::start();
    let file = machine.credentials("impersonated_service_account").to_string();
    let sign_ins = machine.sign_ins(json!({ "credentials": file }), &[]);
    assert_eq!(sign_ins, [REFRESH, &impersonation(ACCOUNT)]);
    machine.assert_impersonated();

    let settings = json!({
        "impersonateServiceAccountDelegates": ["hop@example.com"], "scopes": ["narrow"],
        "userProjectOverride": true, "billingProject": "pays",
    });
    let sign_ins = machine.sign_ins(settings, &[("GOOGLE_IMPERSONATE_SERVICE_ACCOUNT", ACCOUNT)]);
    assert_eq!(sign_ins, [METADATA, &impersonation(&ACCOUNT.replace('@', "%40"))]);
    let asked = machine.assert_impersonated().body;
    assert_eq!(asked["delegates"], json!(["projects/-/serviceAccounts/hop@example.com"]));
    assert_eq!(asked["scope"], json!(["narrow"]));
    assert_eq!(machine.last_request().headers["x-goog-user-project"], "pays");
}

#[test]
fn a_missing_service_account_does_not_read_as_a_missing_resource() {
    let machine = Machine::start();
    let mut login = machine.plugin(json!({}), &[]).resource("gke:AzureClient", "login");
    login.up(&client(json!({}))).unwrap();
    login.plugin =
        machine.plugin(json!({ "impersonateServiceAccount": "nobody@example.com" }), &[]);
    login.refresh().unwrap_err().mentions(&["impersonating", "no such service account"]);
    login.destroy().unwrap_err().mentions(&["impersonating"]);
}

#[test]
fn tokens_that_expire_during_a_wait_are_renewed() {
    let machine = Machine::start();
    let user = machine.credentials("authorized_user").to_string();
    let plugin =
        machine.plugin(json!({ "credentials": user, "impersonateServiceAccount": ACCOUNT }), &[]);
    machine.0.hold();
    std::thread::scope(|scope| {
        scope.spawn(|| plugin.resource("gke:AzureCluster", "shop").created(cluster(json!({}))));
        plugin.wait_for_status("Creating Azure resources");
        machine.0.control("DELETE", "/platforms/gke/tokens", Json::Null);
        machine.0.resume();
    });
    assert_eq!(machine.0.requests().iter().filter(|each| each.line() == REFRESH).count(), 2);
}

#[test]
fn a_token_service_that_stumbles_is_asked_again() {
    let machine = Machine::start();
    machine.0.fault(json!({ "role": "signIn", "effect": "failBefore", "status": 503 }));
    let user = machine.credentials("authorized_user").to_string();
    assert_eq!(machine.sign_ins(json!({ "credentials": user }), &[]), [REFRESH, REFRESH]);
}

#[test]
fn bad_credentials_get_an_error_that_names_the_cause_and_no_secret() {
    let machine = Machine::start();
    let user = machine.credentials("authorized_user");
    let edited = |patch| merged(&user, &patch).to_string();
    let other_scheme = user["token_uri"].as_str().unwrap().replace("http:", "ftp:");
    // The token service then repeats the refresh token in its refusal.
    machine.0.fault(json!({ "role": "signIn", "nth": 2, "effect": "echo", "status": 400 }));
    for (credentials, cause) in [
        (edited(json!({ "refresh_token": "revoked-refresh-token" })), "invalid_grant"),
        (user.to_string(), "cannot accept"),
        (edited(json!({ "client_id": null })), "client_id"),
        (edited(json!({ "type": "api_key" })), "`type`"),
        (edited(json!({ "token_uri": other_scheme })), "`token_uri` in GOOGLE_CREDENTIALS must"),
        (user.to_string().replace('}', ""), "not valid JSON"),
        ("missing-refresh-token.json".to_owned(), "neither JSON nor the path of a readable file"),
    ] {
        let failure = call(&machine.plugin(json!({}), &[("GOOGLE_CREDENTIALS", &credentials)]));
        let failure = failure.unwrap_err();
        failure.mentions(&["GOOGLE_CREDENTIALS", cause]);
        for secret in ["refresh-token", "client-secret"] {
            assert!(!failure.message.contains(secret), "{failure:?}");
        }
    }
}

#[test]
fn an_external_account_can_run_a_program_that_sees_no_secret_of_the_engine() {
    let machine = Machine::start();
    let answer = json!({ "version": 1, "success": true, "id_token": "sandbox.identity.token" });
    let script =
        format!("test -z \"$PULUMI_CONFIG_PASSPHRASE\" && test $1 = now && echo '{answer}'");
    machine.0.save_script("issue", &script);
    let mut account = machine.credentials("external_account");
    let command = format!("{}/issue now", machine.0.home().display());
    account["credential_source"] = json!({ "executable": { "command": command } });
    let (settings, consent) = (
        json!({ "credentials": account.to_string() }),
        "GOOGLE_EXTERNAL_ACCOUNT_ALLOW_EXECUTABLES",
    );
    call(&machine.plugin(settings.clone(), &[])).unwrap_err().mentions(&[consent]);
    assert_eq!(machine.sign_ins(settings, &[(consent, "1")]), [EXCHANGE]);
}

#[test]
fn an_external_account_on_aws_shows_a_request_signed_with_the_machines_role() {
    let machine = Machine::start();
    let aws = harness::Stub::start(|_, _, path| match path {
        "/roles" => json!({ "status": 200, "body": 7 }),
        "/roles/7" => json!({ "status": 200, "body": {
            "AccessKeyId": "AKID", "SecretAccessKey": "aws-secret", "Token": "aws-session",
        }}),
        _ => json!({ "status": 404 }),
    });
    let mut account = machine.credentials("external_account");
    account["credential_source"] =
        json!({ "environment_id": "aws1", "url": format!("{}/roles", aws.origin) });
    let plugin = machine
        .plugin(json!({ "credentials": account.to_string() }), &[("AWS_REGION", "eu-west-3")]);
    // The sandbox has no AWS to send the request on to.
    call(&plugin).unwrap_err().mentions(&["The subject token is not valid"]);

    let decoded =
        |form: &str| url::form_urlencoded::parse(form.as_bytes()).into_owned().collect::<Vec<_>>();
    let form = decoded(machine.last_request().body.as_str().unwrap());
    let token = &form.iter().find(|(name, _)| name == "subject_token").unwrap().1;
    let request: Json = serde_json::from_str(&decoded(token)[0].0).unwrap();
    assert!(request["url"].as_str().unwrap().starts_with("https://sts.eu-west-3.amazonaws.com"));
    let proof = request["headers"][0]["value"].as_str().unwrap();
    let signed = "SignedHeaders=host;x-amz-date;x-amz-security-token;x-goog-cloud-target-resource";
    assert!(proof.contains("Credential=AKID/") && proof.contains(signed), "{proof}");
}

//! Kubeconfigs as people save them. Listing Plans is the cheapest call that uses one.

use base64::prelude::{BASE64_STANDARD, Engine as _};
use harness::text::{as_notepad, as_powershell};
use harness::values::merged;
use harness::{Failure, Lease, Plugin};
use serde_json::{Value as Json, json};

use super::middleman::{Reply, serve_https};

struct Desk {
    sandbox: Lease,
    plugin: Plugin,
    text: String,
}

impl Desk {
    fn new() -> Self {
        let sandbox = Lease::kubernetes();
        let text = std::fs::read_to_string(sandbox.var("KUBECONFIG")).unwrap();
        let plugin = Plugin::launch(sandbox.plugin_command().env("PULUMI_CONFIG", "{}"), json!({}));
        Self { plugin, sandbox, text }
    }

    fn parsed(&self) -> Json {
        serde_norway::from_str(&self.text).unwrap()
    }

    fn connect(&self, kubeconfig: impl ToString) -> Result<Vec<String>, Failure> {
        self.plugin.configure(&json!({ "kubernetes": { "kubeconfig": kubeconfig.to_string() } }));
        self.plugin.list("upgrade:Plan", json!({}))
    }
}

#[test]
fn every_way_of_saving_one_connects() {
    let desk = Desk::new();
    let (windows, utf16) = (as_notepad(&desk.text), as_powershell(&desk.text));

    let mut split = desk.parsed();
    let cluster = split["clusters"][0]["cluster"].as_object_mut().unwrap();
    let authority = cluster.remove("certificate-authority-data").unwrap();
    desk.sandbox
        .save("authority.pem", BASE64_STANDARD.decode(authority.as_str().unwrap()).unwrap());
    cluster.insert("certificate-authority".into(), "authority.pem".into());
    let users =
        desk.sandbox.save("users.json", json!({ "users": split["users"].take() }).to_string());
    let rest = desk.sandbox.save("clusters.json", split.to_string());

    desk.sandbox.save("at-home", &desk.text);
    let sources = [
        windows.clone(),
        format!("# Production.\n---\n{}\n\n", desk.text),
        desk.parsed().to_string(),
        desk.sandbox.save("windows config", &windows) + "\n",
        desk.sandbox.save("powershell.yaml", utf16),
        "~/at-home".to_owned(),
        format!("{rest}:{rest}.missing:{users}"),
    ];
    for (at, source) in sources.iter().enumerate() {
        desk.connect(source).unwrap_or_else(|failure| panic!("source {at}: {failure:?}"));
    }
}

#[test]
fn a_mistake_is_named_and_no_credential_is_quoted() {
    let desk = Desk::new();
    let token = "never-to-be-shown";
    let with = |pointer: &str, value: Json| {
        let mut config = desk.parsed();
        *config.pointer_mut(pointer).unwrap() = value;
        config.to_string()
    };
    let complaint = "echo the engine shows ${PULUMI_CONFIG:-nothing} >&2";
    let script = desk.sandbox.save_script("sign-in", &format!("echo {token}\n{complaint}\nexit 3"));
    let exec = json!({ "apiVersion": "client.authentication.k8s.io/v1", "command": script });
    let cases = [
        (
            desk.sandbox.save("broken", format!("users:\n- user:\n    token: {token}: x\n")),
            "at line 3",
        ),
        (BASE64_STANDARD.encode(&desk.text), "no kubeconfig file at"),
        (with("/current-context", "other".into()), "one of: admin@sandbox"),
        (with("/users/0/user", json!({ "token": token })), "wrong or have expired"),
        (with("/users/0/user", json!({ "exec": exec })), "the engine shows nothing"),
    ];
    for (source, reason) in cases {
        let failure = desk.connect(source).unwrap_err();
        failure.mentions(&[reason]);
        assert!(!failure.message.contains(token) && failure.message.len() < 400, "{failure:?}");
    }
}

#[test]
fn a_kubeconfig_works_exactly_when_kubectl_can_use_it() {
    let desk = Desk::new();
    let (good, save) = (desk.parsed(), |name: &str, text: &str| desk.sandbox.save(name, text));
    let (cluster, token) =
        (&good["clusters"][0]["cluster"], good["users"][0]["user"]["token"].as_str().unwrap());
    let with = |pointer: &str, value: Json| {
        let mut config = good.clone();
        *config.pointer_mut(pointer).unwrap() = value;
        vec![config.to_string()]
    };
    let user = |user| with("/users/0/user", user);
    let server = |patch| with("/clusters/0/cluster", merged(cluster, &patch));
    let (address, authority) = (
        cluster["server"].as_str().unwrap(),
        cluster["certificate-authority-data"].as_str().unwrap(),
    );

    save("token", &format!("{token}\n"));
    save("token.txt", &format!(" {token}\r\n"));
    let credential = json!({ "apiVersion": "client.authentication.k8s.io/v1beta1", "kind": "ExecCredential", "status": { "token": token } });
    desk.sandbox
        .save_script("plugin", &format!("test \"${{BLANK-unset}}\" = '' && echo '{credential}'"));
    let exec = json!({
        "apiVersion": credential["apiVersion"], "command": "./plugin", "args": null,
        "env": [{ "name": "BLANK", "value": "" }], "provideClusterInfo": null, "interactiveMode": "IfAvailable",
    });
    let stale = json!({ "name": "stale", "context": { "user": "nobody" } });
    let first = |text: &str| vec![text.to_owned(), desk.text.clone()];

    let usable = [
        user(json!({ "tokenFile": "token" })),
        user(json!({ "tokenFile": "token.txt", "token": "" })),
        user(json!({ "tokenFile": "token", "token": "outdated" })),
        user(
            json!({ "token": token, "client-certificate-data": "", "client-key": "", "username": "", "as": "" }),
        ),
        user(json!({ "token": token, "exec": merged(&exec, &json!({ "command": "./missing" })) })),
        user(json!({ "token": token, "as": "me", "as-groups": ["system:masters"] })),
        user(json!({ "exec": exec })),
        server(json!({ "server": format!("{address}/"), "proxy-url": "", "tls-server-name": "" })),
        server(
            json!({ "certificate-authority-data": format!("{}\n{}\n", &authority[..64], &authority[64..]) }),
        ),
        server(json!({ "certificate-authority-data": "", "insecure-skip-tls-verify": true })),
        server(json!({ "certificate-authority": "", "extensions": [{ "name": "bare" }] })),
        with("/contexts", json!([stale, good["contexts"][0]])),
        vec![format!("current-context: earlier\n{}\npreferences: {{colors: yes}}", desk.text)],
        first("current-context: \"\"\nclusters: null\n"),
        first("apiVersion: v1\nkind: \"\"\n"),
        first(""),
        first("# Nothing yet.\n"),
    ];
    let unusable = [
        server(json!({ "server": address.trim_start_matches("https://") })),
        user(json!({ "tokenFile": "no-such-file" })),
        first("current-context: other\n"),
        first(
            &json!({ "users": [{ "name": good["users"][0]["name"], "user": { "token": "x" } }] })
                .to_string(),
        ),
    ];
    let cases =
        usable.iter().map(|files| (files, true)).chain(unusable.iter().map(|files| (files, false)));
    let mut disagreements = Vec::new();
    for (at, (files, is_usable)) in cases.enumerate() {
        let paths = files.iter().enumerate().map(|(at, text)| save(&format!("config-{at}"), text));
        let paths = paths.collect::<Vec<_>>().join(":");
        let mut kubectl = desk.sandbox.command("kubectl");
        let theirs =
            kubectl.env("KUBECONFIG", &paths).args(["get", "--raw", "/api"]).output().unwrap();
        let ours = desk.connect(&paths);
        if theirs.status.success() != is_usable || ours.is_ok() != is_usable {
            disagreements.push(format!(
                "{at}: {ours:?}; kubectl: {}",
                String::from_utf8_lossy(&theirs.stderr)
            ));
        }
    }
    assert_eq!(disagreements, [""; 0]);
}

#[test]
fn a_client_certificate_of_version_1_is_accepted_as_kubectl_accepts_it() {
    let desk = Desk::new();
    let key = rcgen::KeyPair::generate().unwrap();
    let mut der = rcgen::CertificateParams::default().self_signed(&key).unwrap().der().to_vec();
    // Without its version field, a certificate is of version 1. Two lengths enclose that field.
    assert_eq!(der.drain(8..13).as_slice(), b"\xa0\x03\x02\x01\x02");
    for at in [2, 6] {
        let length = u16::from_be_bytes([der[at], der[at + 1]]) - 5;
        der[at..at + 2].copy_from_slice(&length.to_be_bytes());
    }
    let pem = format!(
        "-----BEGIN CERTIFICATE-----\n{}\n-----END CERTIFICATE-----\n",
        BASE64_STANDARD.encode(der)
    );

    // The sandbox would refuse a certificate that it has not issued.
    let (server, authority) = serve_https(|_| Reply::Text(200, json!({ "items": [] }).to_string()));
    let mut config = desk.parsed();
    config["clusters"][0]["cluster"] =
        json!({ "server": server, "certificate-authority-data": authority });
    config["users"][0]["user"] = json!({
        "client-certificate": desk.sandbox.save("v1.crt", pem),
        "client-key": desk.sandbox.save("v1.key", key.serialize_pem()),
    });
    let path = desk.sandbox.save("version-1", config.to_string());
    desk.sandbox.kubectl(&["--kubeconfig", &path, "get", "--raw", "/api"]).succeeds();
    assert_eq!(desk.connect(path).unwrap(), [""; 0]);
}

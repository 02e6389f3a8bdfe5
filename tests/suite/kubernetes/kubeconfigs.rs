//! Kubeconfigs as people save them. Listing Plans is the cheapest call that uses one.

use std::os::unix::fs::PermissionsExt;

use base64::prelude::{BASE64_STANDARD, Engine as _};
use harness::{Failure, Lease, Plugin};
use serde_json::{Value as Json, json};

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

    fn save(&self, name: &str, bytes: impl AsRef<[u8]>) -> String {
        let path = self.sandbox.home().join(name);
        std::fs::write(&path, bytes).unwrap();
        path.display().to_string()
    }

    fn connect(&self, kubeconfig: impl ToString) -> Result<Vec<String>, Failure> {
        self.plugin.configure(&json!({ "kubernetes": { "kubeconfig": kubeconfig.to_string() } }));
        self.plugin.list("upgrade:Plan", json!({}))
    }
}

#[test]
fn every_way_of_saving_one_connects() {
    let desk = Desk::new();
    let windows = format!("\u{feff}{}", desk.text.replace('\n', "\r\n"));
    let utf16: Vec<_> = windows.encode_utf16().flat_map(u16::to_le_bytes).collect();

    let mut split = desk.parsed();
    let cluster = split["clusters"][0]["cluster"].as_object_mut().unwrap();
    let authority = cluster.remove("certificate-authority-data").unwrap();
    desk.save("authority.pem", BASE64_STANDARD.decode(authority.as_str().unwrap()).unwrap());
    cluster.insert("certificate-authority".into(), "authority.pem".into());
    let users = desk.save("users.json", json!({ "users": split["users"].take() }).to_string());
    let rest = desk.save("clusters.json", split.to_string());

    desk.save("at-home", &desk.text);
    let sources = [
        windows.clone(),
        format!("# Production.\n---\n{}\n\n", desk.text),
        desk.parsed().to_string(),
        desk.save("windows config", &windows) + "\n",
        desk.save("powershell.yaml", utf16),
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
    let script = desk.save("sign-in", format!("#!/bin/sh\necho {token}\n{complaint}\nexit 3"));
    std::fs::set_permissions(&script, PermissionsExt::from_mode(0o700)).unwrap();
    let exec = json!({ "apiVersion": "client.authentication.k8s.io/v1", "command": script });
    let cases = [
        (desk.save("broken", format!("users:\n- user:\n    token: {token}: x\n")), "at line 3"),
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

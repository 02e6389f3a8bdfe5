//! Kubeconfigs as people save them. Listing Plans is the cheapest call that uses one.

use base64::prelude::{BASE64_STANDARD, Engine as _};
use harness::text::{as_notepad, as_powershell};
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

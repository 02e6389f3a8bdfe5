//! `flotilla-sandbox` as its users run it, apart from any one platform.

use std::net::TcpStream;
use std::path::Path;
use std::process::Command;

use harness::{Finished, Running, Sandbox, Stack, isolated, sandbox_binary};
use nix::sys::signal::Signal;
use serde_json::{Value as Json, json};
use tempfile::TempDir;

fn run(home: &TempDir, script: &str) -> Command {
    let mut command = isolated(sandbox_binary(), home.path());
    command.args(["run", "--only", "qovery", "--", "sh", "-c", script]);
    command
}

fn is_refused(url: &str) -> bool {
    let address = url.split('/').find(|part| part.starts_with("127.0.0.1:"));
    TcpStream::connect(address.unwrap_or_else(|| panic!("{url} is not on loopback"))).is_err()
}

#[test]
fn run_exits_with_the_status_of_its_command_and_leaves_nothing() {
    let home = TempDir::new().unwrap();
    let ended = Finished::of(&mut run(&home, "echo $FLOTILLA_CA_BUNDLE; exit 7"));
    assert_eq!(ended.status.code(), Some(7));
    assert!(!Path::new(ended.stdout.trim()).parent().unwrap().exists());
    assert_eq!(Finished::of(&mut run(&home, "kill -KILL $$")).status.code(), Some(137));

    let mut missing = isolated(sandbox_binary(), home.path());
    let missing = Finished::of(missing.args(["run", "--only=qovery", "--", "no-such-program"]));
    missing.fails_with(&["cannot run no-such-program"]);
    assert_eq!(missing.status.code(), Some(127));
}

#[test]
fn signals_reach_the_command() {
    let home = TempDir::new().unwrap();
    for (signal, status) in [(Signal::SIGINT, 3), (Signal::SIGTERM, 4)] {
        // A shell's background job ignores SIGINT.
        let script =
            "trap 'kill $!; exit 3' INT; trap 'exit 4' TERM; sleep 600 & echo trapped; wait";
        let mut running = Running::spawn(&mut run(&home, script));
        running.wait_for("trapped");
        running.signal(signal);
        assert_eq!(running.wait().status.code(), Some(status));
    }
}

#[test]
fn real_accounts_are_out_of_reach() {
    let home = TempDir::new().unwrap();
    let mut command = run(&home, "env");
    let real = ["QOVERY_API_TOKEN", "ARM_CLIENT_SECRET", "OSC_PROFILE", "GOOGLE_CREDENTIALS"];
    for name in real.into_iter().chain(["KUBECONFIG", "PULUMI_BACKEND_URL"]) {
        command.env(name, "the-real-thing");
    }
    let seen = Finished::of(command.env("EDITOR", "kept")).succeeds();
    assert!(!seen.contains("the-real-thing") && seen.contains("EDITOR=kept"), "{seen}");

    let sandbox = Sandbox::start(&["qovery"]);
    assert!(!is_refused(sandbox.var("QOVERY_API_URL")));
    for name in [
        "OSC_ENDPOINT_OKS",
        "AZURE_AUTHORITY_HOST",
        "IDENTITY_ENDPOINT",
        "GCE_METADATA_HOST",
        "GOOGLE_CONTAINER_AZURE_CUSTOM_ENDPOINT",
    ] {
        assert!(is_refused(sandbox.var(name)), "{name}");
    }
    let kubeconfig = harness::contract::load(sandbox.var("KUBECONFIG"));
    assert!(is_refused(kubeconfig["clusters"][0]["cluster"]["server"].as_str().unwrap()));
}

#[test]
fn serve_prints_what_a_shell_can_evaluate() {
    let home = TempDir::new().unwrap();
    let mut serve = isolated(sandbox_binary(), home.path());
    let mut serving = Running::spawn(serve.args(["serve", "--only=qovery"]).env("ARM_X", "real"));
    serving.wait_for("# ready\n");
    let script = format!("{}echo \"$ARM_X$FLOTILLA_SANDBOX_URL\"", serving.stdout());
    let mut shell = isolated("sh", home.path());
    let url = Finished::of(shell.args(["-c", &script]).env("ARM_X", "real")).succeeds();
    assert!(url.starts_with("http://") && !is_refused(url.trim()), "{url}");
    serving.ctrl_c();
    serving.wait().succeeds();
}

#[test]
fn a_fault_strikes_the_requests_that_it_selects_and_is_logged() {
    let sandbox = Sandbox::start(&["qovery"]);
    let client =
        reqwest::blocking::Client::builder().no_proxy().tls_certs_only([]).build().unwrap();
    let get = |path| client.get(format!("{}{path}", sandbox.var("QOVERY_API_URL"))).send();
    sandbox.fault(
        json!({ "path": "^/a", "nth": 2, "times": 2, "effect": "failBefore", "status": 503 }),
    );
    let struck = ["/a", "/b", "/a", "/a", "/a"].map(|path| get(path).unwrap().status() == 503);
    assert_eq!(struck, [false, false, true, true, false]);

    let mark = sandbox.mark();
    sandbox.fault(json!({ "effect": "redirect" }));
    get("/c").unwrap();
    sandbox.fault(json!({ "effect": "dropAfter", "times": 0 }));
    assert!(get("/d").is_err());
    let log = sandbox.requests_since(mark);
    let seen = log.iter().take(3).map(|each| (&*each.platform, each.fault.as_deref(), each.status));
    let expected = [
        ("qovery", Some("redirect"), Some(307)),
        ("elsewhere", None, Some(404)),
        ("qovery", Some("dropAfter"), None),
    ];
    assert_eq!(seen.collect::<Vec<_>>(), expected);
}

#[test]
fn the_control_api_says_what_is_wrong_with_a_request() {
    let sandbox = Sandbox::start(&["qovery"]);
    for (path, body, reason) in [
        ("/faults", json!({ "effect": "explode" }), "failBefore"),
        ("/faults", json!({ "effect": "html", "metod": "GET" }), "metod"),
        ("/faults", json!({ "effect": "html", "platform": "azure" }), "not one of qovery"),
        ("/faults", json!({ "effect": "echo", "status": 200 }), "from 400 to 599"),
        ("/clock", json!({ "speed": -1 }), "from 0 to"),
    ] {
        let answer = sandbox.call("POST", path, &[], body);
        assert!(answer.status == 400 && answer.body.to_string().contains(reason), "{answer:?}");
    }
}

#[test]
fn a_malformed_body_is_refused_and_the_platform_serves_on() {
    let sandbox = Sandbox::start(&["azure"]);
    let fleet = format!(
        "/subscriptions/{}/resourceGroups/g/providers/Microsoft.ContainerService/fleets/f?api-version=2026-06-01",
        sandbox.var("ARM_SUBSCRIPTION_ID")
    );
    let put = |hub: Json| {
        let body = json!({ "location": "westus", "properties": { "hubProfile": hub } });
        sandbox.vendor("azure", "PUT", &fleet, body).status
    };
    assert_eq!([json!("text"), json!({ "agentProfile": 1 }), json!({})].map(put), [400, 400, 201]);
}

#[test]
fn a_held_clock_moves_only_when_advanced() {
    let sandbox = Sandbox::start(&["qovery"]);
    let now = || sandbox.control("GET", "/clock", Json::Null)["now"].as_f64().unwrap();
    sandbox.hold();
    let start = now();
    sandbox.advance(5.0);
    assert!((now() - start - 5.0).abs() < 1e-6);
}

#[test]
fn the_manuals_script_tests_a_program() {
    let manual = harness::read("docs/sandbox.md");
    let script = manual.split("```sh\n").find(|block| block.starts_with("set -e")).unwrap();
    let script = script.split("```").next().unwrap();
    let sandbox = Sandbox::start(&["qovery"]);
    let properties = json!({ "organizationId": sandbox.var("FLOTILLA_SANDBOX_QOVERY_ORG") });
    let project = json!({ "type": "flotilla:qovery:Project", "properties": properties });
    let resources = json!({ "first": project, "second": project, "third": project });
    let mut stack = Stack::new(&sandbox, json!({ "resources": resources }));
    stack.set_env("PULUMI_STACK", None);
    let printed = Finished::of(stack.command("sh").args(["-c", script])).succeeds();
    assert!(printed.contains("a fault was injected"), "{printed}");
}

//! `caBundle`, tried on Azure because the sandbox serves that over HTTPS.

use harness::text::{as_notepad, as_powershell};
use harness::{Failure, Plugin, Sandbox};
use serde_json::json;

fn call_trusting(sandbox: &Sandbox, bundle: Option<&str>) -> Result<Vec<String>, Failure> {
    let mut command = sandbox.plugin_command();
    command.env_remove("FLOTILLA_CA_BUNDLE");
    Plugin::launch(&mut command, json!({ "caBundle": bundle })).list("azure:Fleet", json!({}))
}

#[test]
fn an_authority_is_trusted_as_text_or_as_a_file_however_it_was_saved() {
    let sandbox = Sandbox::start(&["azure"]);
    let pem = harness::read(sandbox.var("FLOTILLA_CA_BUNDLE"));
    sandbox.save("in home.pem", format!("# Issuer: the sandbox\n{pem}"));
    for bundle in [
        as_notepad(&pem),
        sandbox.save("notepad.pem", as_notepad(&pem)),
        sandbox.save("powershell.pem", as_powershell(&pem)),
        "~/in home.pem".to_owned(),
        pem,
    ] {
        assert_eq!(call_trusting(&sandbox, Some(&bundle)), Ok(vec![]), "{bundle}");
    }
}

#[test]
fn without_a_usable_authority_nothing_is_sent() {
    let sandbox = Sandbox::start(&["azure"]);
    let empty = sandbox.save("empty.pem", "");
    for (bundle, cause) in [
        (None, "certificate"),
        (Some("~/missing.pem"), "~/missing.pem cannot be read"),
        (Some(&*empty), "holds no PEM certificate"),
    ] {
        call_trusting(&sandbox, bundle).unwrap_err().mentions(&[cause]);
    }
    assert_eq!(sandbox.mark(), 0);
}

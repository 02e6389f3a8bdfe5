//! `discover --program`, from an account and from a Terraform state.

use std::process::Stdio;

use harness::values::items;
use harness::{Finished, Plugin, Sandbox, Stack, plugin_binary, reveal};
use serde_json::{Value as Json, json};

use super::discover::fill_organization;
use super::languages::built;

/// A stack whose project folder is empty.
fn blank(sandbox: &Sandbox) -> Stack<'_> {
    let stack = Stack::new(sandbox, "{}");
    stack
        .dir()
        .read_dir()
        .unwrap()
        .for_each(|file| std::fs::remove_file(file.unwrap().path()).unwrap());
    stack
}

fn discover(stack: &Stack, arguments: &[&str]) -> Finished {
    let mut command = stack.command(plugin_binary());
    Finished::of(command.args(["discover", "--program", "."]).args(arguments).stdin(Stdio::null()))
}

pub fn file(stack: &Stack, name: &str) -> String {
    std::fs::read_to_string(stack.dir().join(name)).unwrap()
}

/// The first `up` writes nothing, the edit writes, and the destroy leaves only what was there before.
pub fn assert_takes_over(sandbox: &Sandbox, stack: &Stack, edit: impl FnOnce(), staying: usize) {
    let mark = sandbox.mark();
    stack.up().succeeds();
    stack.expect_no_changes();
    let is_real =
        |it: &harness::Exchange| it.is_write() && !format!("{:?}", it.query).contains("dryRun");
    let writes = || {
        Vec::from_iter(sandbox.requests_since(mark).into_iter().filter(is_real).map(|it| it.line()))
    };
    assert_eq!(writes(), [""; 0]);
    edit();
    stack.up().succeeds();
    assert_ne!(writes(), [""; 0]);
    stack.pulumi(&["state", "unprotect", "--all", "--yes"]).succeeds();
    stack.destroy().succeeds();
    assert_eq!(
        sandbox.objects().len(),
        staying,
        "{:?}",
        sandbox.objects().first().map(|it| &it.id)
    );
}

pub fn snake_case(name: &str) -> String {
    let words = regex::Regex::new("([a-z0-9])([A-Z])").unwrap().replace_all(name, "${1}_$2");
    words.to_lowercase()
}

fn attributes(value: &Json) -> Json {
    match value {
        Json::Object(entries) => {
            entries.iter().map(|(key, it)| (snake_case(key), attributes(it))).collect()
        }
        Json::Array(all) => all.iter().map(attributes).collect(),
        other => other.clone(),
    }
}

/// What Terraform would have saved for the same objects. It has no type for some.
fn terraform_state(source: &Stack) -> Json {
    let export = source.pulumi(&["stack", "export", "--show-secrets"]).json();
    let secret = regex::Regex::new(
        r#"\{"4dabf18193072939515e22adb298388d":"[0-9a-f]+","plaintext":("(?:[^"\\]|\\.)*")\}"#,
    )
    .unwrap();
    let plain = secret
        .replace_all(&export.to_string(), |it: &regex::Captures| {
            serde_json::from_str::<String>(&it[1]).unwrap()
        })
        .into_owned();
    let export: Json = serde_json::from_str(&plain).unwrap();
    let address = |urn: &Json| {
        let [.., token, name] = urn.as_str()?.split("::").collect::<Vec<_>>()[..] else {
            return None;
        };
        let [_, module, kind] = token.split(':').collect::<Vec<_>>()[..] else { return None };
        let kind = match (module, kind) {
            ("azure", "Fleet") => "azurerm_kubernetes_fleet_manager".to_owned(),
            ("azure", _) => format!("azurerm_kubernetes_{}", snake_case(kind)),
            ("gke", _) => format!("google_container_{}", snake_case(kind)),
            ("qovery" | "outscale", _) => format!("{module}_{}", snake_case(kind)),
            _ => return None,
        };
        Some((kind, name.to_owned()))
    };
    let resources = items(&export["deployment"]["resources"]).filter_map(|resource| {
        let (kind, name) = address(&resource["urn"])?;
        let mut saved = attributes(&reveal(&resource["outputs"]));
        saved["id"] = resource["id"].clone();
        let dependencies = items(&resource["dependencies"]).filter_map(address);
        let dependencies: Json =
            dependencies.map(|(kind, name)| format!("{kind}.{name}")).collect();
        let instance = json!({ "attributes": saved, "dependencies": dependencies });
        Some(json!({ "mode": "managed", "type": kind, "name": name, "instances": [instance] }))
    });
    json!({ "version": 4, "serial": 1, "resources": resources.collect::<Json>() })
}

pub fn from_terraform<'a>(sandbox: &'a Sandbox, state: &Json) -> (Stack<'a>, Finished) {
    let (stack, path) = (blank(sandbox), sandbox.save("terraform.tfstate", state.to_string()));
    let finished = discover(&stack, &["--terraform-state", &path, "--stack", "test"]);
    (stack, finished)
}

#[test]
fn an_account_with_repeated_names_becomes_a_program() {
    let sandbox = Sandbox::start(&["qovery"]);
    sandbox.instant();
    fill_organization(&sandbox);
    let stack = blank(&sandbox);
    let said = discover(&stack, &["qovery", "--stack", "test"]).succeeds();
    assert!(said.contains("shopDevCon1Container: secrets[0].value"), "{said}");

    let text = file(&stack, "Pulumi.yaml");
    let program: Json = serde_norway::from_str(&text).unwrap();
    let resources = program["resources"].as_object().unwrap();
    assert!(
        resources.len() > 100 && !text.contains("iconUri") && !text.contains("isSkipped"),
        "{text}"
    );
    let container = &resources["shopDevCon1Container"]["properties"];
    assert_eq!(container["environmentId"], "${shopDevEnvironment.id}");
    assert!(container["deploymentStageId"].as_str().unwrap().starts_with("${shopDev"));
    assert_eq!(resources["shopDevDat2Database"]["options"]["protect"], true);
    let triggers = resources["shopDevDeployment"]["properties"]["triggers"].to_string();
    for source in
        ["shopProject", "shopDevEnvironment", "shopDevCon1Container", "shopDevDat2Database"]
    {
        assert!(triggers.contains(&format!("${{{source}.revision}}")), "{triggers}");
    }
    assert!(!triggers.contains("blog"), "{triggers}");
    discover(&stack, &["qovery"]).fails_with(&["is not empty"]);

    assert_takes_over(
        &sandbox,
        &stack,
        || stack.write("Pulumi.yaml", &text.replacen("value: green", "value: blue", 1)),
        0,
    );
}

#[test]
fn a_program_that_is_converted_to_java_takes_over() {
    let sandbox = Sandbox::start(&["qovery"]);
    sandbox.instant();
    fill_organization(&sandbox);
    let stack = blank(&sandbox);
    discover(&stack, &["qovery", "--stack", "test"]).succeeds();
    stack.pulumi(&["convert", "--language", "java", "--generate-only"]).succeeds();

    // The example's jar holds our SDK and Pulumi's, and Maven would look beyond loopback for them.
    let source = "src/main/java/generated_program/App.java";
    let example = built("examples/azure-java/target/azure-java-1.0.jar");
    std::fs::copy(example, stack.dir().join("app.jar")).unwrap();
    let build = || {
        let script = format!(
            "javac -cp app.jar -d classes {source}
            jar --update --file app.jar --main-class generated_program.App -C classes ."
        );
        Finished::of(stack.command("/bin/sh").args(["-ec", &script])).succeeds();
    };
    build();
    stack.edit("runtime: java", "runtime: { name: java, options: { binary: app.jar } }");

    let edit = || {
        stack.write(source, &file(&stack, source).replacen(r#""green""#, r#""blue""#, 1));
        build();
    };
    assert_takes_over(&sandbox, &stack, edit, 0);
}

#[test]
fn a_project_without_a_stack_takes_over_too() {
    let sandbox = Sandbox::start(&["qovery"]);
    sandbox.instant();
    fill_organization(&sandbox);
    let stack = blank(&sandbox);
    let (said, key) = (discover(&stack, &["qovery"]).succeeds(), "awsAwsCredentials_accessKeyId");
    assert!(said.contains(key), "{said}");
    stack.pulumi(&["stack", "init", "test"]).succeeds();
    stack.pulumi(&["config", "set", "--secret", key, "AKIAEXAMPLE"]).succeeds();
    let text = file(&stack, "Pulumi.yaml");
    let edit = || stack.write("Pulumi.yaml", &text.replacen("value: green", "value: blue", 1));
    assert_takes_over(&sandbox, &stack, edit, 0);
}

#[test]
fn the_first_edit_after_an_import_is_sent_and_not_just_recorded() {
    let sandbox = Sandbox::start(&["qovery"]);
    let mut inputs = crate::cases::Case::load("qovery/GitToken").inputs;
    inputs["organizationId"] = sandbox.var("FLOTILLA_SANDBOX_QOVERY_ORG").into();
    inputs["name"] = "code".into();
    Plugin::start(&sandbox).resource("qovery:GitToken", "code").created(inputs);
    let stack = blank(&sandbox);
    discover(&stack, &["qovery", "--stack", "test"]).succeeds();
    stack.up().succeeds();

    let mark = sandbox.mark();
    stack.edit("type: GITHUB", "type: GITHUB\n      token: a-newer-token");
    stack.up().succeeds();
    let writes = sandbox.requests_since(mark).into_iter().filter(|it| it.is_write());
    assert_eq!(Vec::from_iter(writes.map(|it| it.body["token"].clone())), ["a-newer-token"]);
}

#[test]
fn a_qovery_state_moves_with_its_secrets_recorded_and_not_sent() {
    let sandbox = Sandbox::start(&["qovery"]);
    sandbox.instant();
    let organization = sandbox.var("FLOTILLA_SANDBOX_QOVERY_ORG");
    let source = Stack::new(&sandbox, harness::read("tests/suite/qovery/everything.yaml"));
    source.edit("ORGANIZATION_ID", organization);
    source.pulumi(&["config", "set", "organizationId", organization]).succeeds();
    source.up().succeeds();
    let urn = source.resources()["copy"]["urn"].as_str().unwrap().to_owned();
    source
        .pulumi(&["destroy", "--yes", "--skip-preview", "--target", &urn, "--target-dependents"])
        .succeeds();

    let (stack, finished) = from_terraform(&sandbox, &terraform_state(&source));
    let said = finished.succeeds();
    assert!(said.contains("terraform state rm 'qovery_database.database'"), "{said}");
    assert!(said.contains("destroying a qovery_deployment deletes its environment"), "{said}");
    assert!(!said.contains("secrets["), "{said}");
    let written = said + &file(&stack, "Pulumi.yaml") + &file(&stack, "Pulumi.test.yaml");
    assert!(!written.contains("-hidden"), "{written}");

    let program: Json = serde_norway::from_str(&file(&stack, "Pulumi.yaml")).unwrap();
    let keys = program["config"].as_object().unwrap().keys();
    let key = keys.into_iter().find(|key| key.starts_with("project_secrets_")).expect(&written);
    let mark = sandbox.mark();
    let rotate =
        || drop(stack.pulumi(&["config", "set", "--secret", key, "rotated-hidden"]).succeeds());
    assert_takes_over(&sandbox, &stack, rotate, 0);
    let writes = sandbox.requests_since(mark).into_iter().filter(|it| it.is_write());
    let writes = Vec::from_iter(writes.take_while(|it| it.method != "DELETE"));
    let lines = Vec::from_iter(writes.iter().map(harness::Exchange::line));
    assert_eq!(writes.len(), 2, "{lines:#?}");
    assert_eq!(writes[0].body["value"], "rotated-hidden", "{lines:#?}");
    assert!(writes[1].path.ends_with("/deploy"), "{lines:#?}");
}

#[test]
fn a_state_of_each_other_vendor_moves() {
    for (module, old, new) in [
        ("outscale", "cidr: ", "description: Edited\n      cidr: "),
        ("azure", "resourceGroupName: ", "tags: {edited: today}\n      resourceGroupName: "),
        ("gke", "azureRegion: ", "description: Edited\n      azureRegion: "),
    ] {
        let sandbox = Sandbox::start(&[module]);
        sandbox.instant();
        let source = Stack::example(&sandbox, &format!("{module}-yaml"));
        source.up().succeeds();
        let (stack, finished) = from_terraform(&sandbox, &terraform_state(&source));
        finished.succeeds();
        assert_eq!(file(&stack, "Pulumi.yaml").contains("fn::readFile"), module == "outscale");
        assert_takes_over(&sandbox, &stack, || stack.edit(old, new), 0);
    }
}

#[test]
fn names_stay_text_and_what_cannot_move_is_reported() {
    let sandbox = Sandbox::start(&["qovery"]);
    let path = format!("/organization/{}/project", sandbox.var("FLOTILLA_SANDBOX_QOVERY_ORG"));
    let odd = "${shop.id} \"it's\"\n$$5";
    let project = |key: Json, name: &str| {
        let id = sandbox.vendor("qovery", "POST", &path, json!({ "name": name })).ok()["id"].take();
        let variable = json!({ "key": "PIN", "value": "1.10", "is_secret": true, "variable_scope": "PROJECT", "variable_parent_id": id });
        sandbox.vendor("qovery", "POST", "/variable", variable).ok();
        json!({ "index_key": key, "attributes": { "id": id, "secrets": [{ "key": "PIN", "value": "1.10" }] } })
    };
    let gone = json!({ "attributes": { "id": "0b1f6471-1bf0-4dda-aec3-cb9272f09590" } });
    let block = |mode, module, kind, instances: Json| json!({ "mode": mode, "module": module, "type": kind, "name": "main", "instances": instances });
    let state = json!({ "version": 4, "serial": 1, "resources": [
        block("managed", "module.shop[\"eu\"]", "qovery_project", json!([project(odd.into(), odd), project(0.into(), "plain")])),
        block("managed", "", "qovery_project", json!([gone])),
        block("managed", "", "aws_s3_bucket", json!([gone])),
        block("data", "", "qovery_cluster", json!([gone])),
    ] });
    let (stack, finished) = from_terraform(&sandbox, &state);
    let said = finished.succeeds();
    for phrase in [
        "leaving aws_s3_bucket.main to",
        "qovery_project.main: it no longer exists",
        r#"main["$${shop.id} \"it'\''s\"\n$$5"]'"#,
    ] {
        assert!(said.contains(phrase), "{phrase} is not in {said}");
    }
    assert!(!said.contains("qovery_cluster"), "{said}");
    let mark = sandbox.mark();
    stack.up().succeeds();
    let export = stack.export();
    for (name, expected) in [("::shop_eu_main_0", "plain"), ("::shop_eu_main_shop_id_it_s_5", odd)]
    {
        let mut resources = items(&export["deployment"]["resources"]);
        let resource = resources.find(|it| it["urn"].as_str().unwrap().ends_with(name));
        assert_eq!(resource.expect(name)["inputs"]["name"], expected);
    }
    assert_eq!(sandbox.writes_since(mark), [""; 0]);
    assert!(
        stack.pulumi(&["stack", "export", "--show-secrets"]).succeeds().contains(r#"\"1.10\""#)
    );
}

#[test]
fn a_file_that_is_no_state_is_refused_and_nothing_is_written() {
    let sandbox = Sandbox::start(&["qovery"]);
    let stack = blank(&sandbox);
    for (text, said) in [
        ("resource \"qovery_project\" \"hush\" {}".to_owned(), "no state"),
        (json!({ "name": "hush" }).to_string(), "JSON, but no state"),
        (json!({ "version": 3, "serial": 1 }).to_string(), "only version 4"),
        (json!({ "serial": 1, "encrypted_data": "hush" }).to_string(), "encrypted"),
        ("[".repeat(1000), "no state"),
        (" ".repeat(65 << 20), "over 64 MiB"),
    ] {
        let refusal = discover(&stack, &["--terraform-state", &sandbox.save("bad", text)])
            .fails_with(&[said]);
        assert!(!refusal.contains("hush"), "{refusal}");
    }
    discover(&stack, &["--terraform-state", "-"]).fails_with(&["no state"]);
    assert_eq!(stack.dir().read_dir().unwrap().count(), 0);
}

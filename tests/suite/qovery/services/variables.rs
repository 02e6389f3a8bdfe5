//! Variables, secrets, aliases, overrides and files, in every scope.

use harness::secret;
use harness::values::{is_secret, unprotected};
use serde_json::{Value as Json, json};

use super::{Program, Site, item};

fn pair(key: &str, value: &str) -> Json {
    json!({ "key": key, "value": value })
}

impl Program<'_> {
    /// The variables of its own scope, as Qovery lists them.
    fn variables(&self) -> Json {
        let scope = self.path.to_uppercase();
        let listed =
            self.site.get(&format!("/variable?parent_id={}&scope={scope}", self.resource.id()));
        listed["results"]
            .as_array()
            .unwrap()
            .iter()
            .filter(|it| it["scope"] == scope)
            .cloned()
            .collect()
    }

    fn keys(&self) -> Vec<String> {
        let variables = self.variables();
        let keys =
            variables.as_array().unwrap().iter().map(|it| it["key"].as_str().unwrap().into());
        let mut keys: Vec<_> = keys.collect();
        keys.sort();
        keys
    }

    fn add_in_console(&self, variable: Json) -> Json {
        let place = json!({
            "variable_scope": self.path.to_uppercase(), "variable_parent_id": self.resource.id(),
            "is_secret": false,
        });
        self.site.console("POST", "/variable", harness::values::merged(&place, &variable))
    }
}

#[test]
fn an_alias_to_a_built_in_database_secret_resolves() {
    for shows_value in [false, true] {
        let site = Site::new().with_options(json!({ "aliasShowsValue": shows_value }));
        let database =
            json!({ "name": "db", "type": "POSTGRESQL", "version": "16", "mode": "CONTAINER" });
        let path = format!("/environment/{}/database", site.environment);
        let id = site.console("POST", &path, database)["id"].as_str().unwrap()[..8].to_uppercase();
        let [password, port] =
            ["PASSWORD", "PORT"].map(|end| format!("QOVERY_POSTGRESQL_Z{id}_{end}"));
        let inputs = json!({
            "secretAliases": [pair("DB_PASSWORD", &password)],
            "environmentVariableAliases": [pair("DB_PORT", &port)],
        });
        let mut web = site.create("Container", inputs.clone());
        assert_eq!(
            item(&web.variables(), "key", "DB_PASSWORD")["aliased_variable"]["key"],
            password
        );
        web.assert_settled();
        assert_eq!(web.imported().inputs["secretAliases"], inputs["secretAliases"]);

        let built_ins = &web.resource.outputs()["builtInEnvironmentVariables"];
        let keys: Vec<_> =
            built_ins.as_array().unwrap().iter().map(|it| it["key"].as_str()).collect();
        assert!(
            keys.is_sorted() && keys.contains(&Some(&port)) && !keys.contains(&Some(&password))
        );
    }
}

#[test]
fn an_alias_does_not_vanish_unnoticed_with_the_services_external_host() {
    let site = Site::new();
    let ports = |public| json!({ "ports": [{ "internalPort": 80, "publiclyAccessible": public }] });
    let mut web = site.create("Container", ports(true));
    let host = format!("QOVERY_CONTAINER_Z{}_HOST_EXTERNAL", web.resource.id()[..8].to_uppercase());
    web.edit(json!({ "environmentVariableAliases": [pair("HOST", &host)] }));
    assert_eq!(web.edit(json!({ "tag": "2" })), ["PUT /container/ID"]);

    web.fails(ports(false), &["`HOST`", "no variable", "public port"]);
    web.edit(ports(true));
    assert_eq!(web.keys(), ["HOST"]);
}

#[test]
fn an_environments_secret_name_stays_secret_in_its_services_built_ins() {
    let site = Site::new();
    let environment = site.create("Environment", json!({ "name": secret("skunkworks") }));
    let mut web = site.create("Container", json!({ "environmentId": environment.resource.id() }));
    web.assert_settled();
    assert!(web.resource.outputs().to_string().contains("skunkworks"));
    let exposed = unprotected(&web.resource.saved().outputs).to_string();
    assert!(!exposed.contains("skunkworks") && exposed.contains("eu-west-3"), "{exposed}");
}

#[test]
fn a_missing_target_is_named_and_the_next_up_finishes() {
    let site = Site::new();
    let mut web = site.declare("Container", json!({}));
    web.fails(json!({ "environmentVariableAliases": [pair("B", "TYPO")] }), &["`B`", "`TYPO`"]);
    let id = web.resource.id();
    web.edit(json!({
        "environmentVariables": [pair("A", "1")], "environmentVariableAliases": [pair("B", "A")],
    }));
    assert_eq!((web.resource.id(), web.keys()), (id, vec!["A".into(), "B".into()]));
}

#[test]
fn a_secret_never_overrides_a_plain_variable() {
    let site = Site::new();
    let project = site.create("Project", json!({ "environmentVariables": [pair("URL", "x")] }));
    let mut environment = site.create("Environment", json!({ "projectId": project.resource.id() }));
    let edit = json!({ "secretOverrides": [pair("URL", "holds-a-password")] });
    environment.fails(edit, &["`URL` is not a secret", "environmentVariableOverrides"]);
    assert_eq!(environment.keys(), [""; 0]);
}

#[test]
fn an_override_and_its_target_stay_apart() {
    let site = Site::new();
    let mut project =
        site.create("Project", json!({ "environmentVariables": [pair("A", "wide")] }));
    let mut environment = site.create(
        "Environment",
        json!({ "projectId": project.resource.id(), "environmentVariableOverrides": [pair("A", "1")] }),
    );
    let inputs = json!({
        "environmentId": environment.resource.id(), "environmentVariables": [],
        "environmentVariableOverrides": [pair("A", "2")], "environmentVariableAliases": [pair("B", "A")],
    });
    let mut web = site.create("Helm", inputs);
    assert_eq!(item(&web.variables(), "key", "A")["overridden_variable"]["scope"], "PROJECT");
    assert_eq!(web.edit(json!({ "environmentVariableOverrides": [pair("A", "3")] })).len(), 1);
    for program in [&mut project, &mut environment, &mut web] {
        program.assert_settled();
    }
}

#[test]
fn a_key_moves_between_lists_and_its_alias_is_made_again() {
    let site = Site::new();
    let inputs = json!({
        "environmentVariables": [pair("A", "1")], "environmentVariableAliases": [pair("B", "A")],
    });
    let mut web = site.create("Container", inputs);
    web.edit(json!({
        "environmentVariables": null, "secrets": [pair("A", "now-a-secret")],
        "environmentVariableAliases": null, "secretAliases": [pair("B", "A")],
    }));
    assert_eq!(item(&web.variables(), "key", "B")["is_secret"], true);
    web.assert_settled();
}

#[test]
fn an_alias_follows_its_target_to_a_wider_scope() {
    let site = Site::new();
    let mut environment = site.create("Environment", json!({}));
    let inputs = json!({
        "environmentId": environment.resource.id(),
        "environmentVariables": [pair("A", "1")], "environmentVariableAliases": [pair("B", "A")],
    });
    let mut web = site.create("Job", inputs);
    web.fails(json!({ "environmentVariables": null }), &["deleting `A`", "alias `B`"]);
    assert_eq!(web.keys(), ["A", "B"]);

    environment.edit(json!({ "environmentVariables": [pair("A", "1")] }));
    web.edit(json!({ "environmentVariables": null }));
    assert_eq!(item(&web.variables(), "key", "B")["aliased_variable"]["scope"], "ENVIRONMENT");
}

#[test]
fn only_a_list_that_the_program_sets_is_managed() {
    let site = Site::new();
    let mut project = site.create("Project", json!({ "environmentVariables": [pair("A", "1")] }));
    project.add_in_console(json!({ "key": "EXTRA", "value": "x" }));
    project.add_in_console(json!({ "key": "HIDDEN", "value": "x", "is_secret": true }));
    project.edit(json!({ "environmentVariables": [pair("A", "2")] }));
    assert_eq!(project.keys(), ["A", "EXTRA", "HIDDEN"], "no preview has shown EXTRA");

    assert_eq!(project.drift(), ["environmentVariables[1]"]);
    project.edit(json!({}));
    assert_eq!(project.keys(), ["A", "HIDDEN"]);
    project.edit(json!({ "environmentVariables": null }));
    assert_eq!(project.keys(), ["HIDDEN"]);
}

#[test]
fn what_an_outside_manager_owns_is_no_drift() {
    let site = Site::new();
    let mut project = site.create("Project", json!({ "environmentVariables": [pair("A", "1")] }));
    let synced = project.add_in_console(pair("SYNCED", "x"));
    site.overwrite(synced["id"].as_str().unwrap(), json!({ "owned_by": "Doppler" }));
    project.assert_settled();
}

#[test]
fn a_file_keeps_its_console_settings_and_moves_by_being_made_again() {
    let site = Site::new();
    let files = |value: &str, path: &str| json!({ "environmentVariableFiles": [{ "key": "F", "value": value, "mountPath": path }] });
    let mut web = site.create("Container", json!({}));
    web.add_in_console(json!({
        "key": "F", "value": "0", "mount_path": "/a", "description": "By hand",
        "enable_interpolation_in_file": true,
    }));
    for (value, path, writes) in [("1", "/a", 1), ("1", "/b", 2)] {
        assert_eq!(web.edit(files(value, path)).len(), writes);
        let file = &web.variables()[0];
        assert_eq!(
            [&file["value"], &file["mount_path"], &file["description"]],
            [value, path, "By hand"]
        );
        assert_eq!(file["enable_interpolation_in_file"], true);
    }
}

#[test]
fn external_secrets_are_written_and_read_back() {
    let site = Site::new();
    let access = &site.cluster["secret_manager_accesses"][0]["id"];
    let lists = |reference: &str| {
        let secret =
            |key| json!({ "key": key, "reference": reference, "secretManagerAccessId": access });
        let mut file = secret("F");
        file["mountPath"] = "/etc/f".into();
        json!({ "externalSecrets": [secret("E")], "externalSecretFiles": [file] })
    };
    for kind in ["Environment", "TerraformService"] {
        let mut owner = site.create(kind, lists("prod/one"));
        assert_eq!(owner.edit(lists("prod/two")).len(), 2);
        let variables = owner.variables();
        assert_eq!(item(&variables, "variable_type", "FILE_EXTERNAL_SECRET")["value"], "prod/two");
        owner.assert_settled();
        assert_eq!(owner.imported().inputs["externalSecrets"], owner.inputs["externalSecrets"]);
    }
}

#[test]
fn a_secret_value_comes_from_state_and_is_needed_only_to_write_it() {
    let site = Site::new();
    let mut project = site.create("Project", json!({ "secrets": [pair("S", "the-only-copy")] }));
    project.assert_settled();
    assert!(is_secret(&project.resource.saved().outputs["secrets"][0]["value"]));
    assert_eq!(project.resource.outputs()["secrets"][0]["value"], "the-only-copy");

    let mut imported = project.imported();
    assert_eq!(imported.inputs["secrets"], json!([{ "key": "S" }]));
    assert_eq!(imported.edit(json!({ "description": "Ours" })), ["PUT /project/ID"]);
    let mark = site.sandbox.mark();
    let edit = json!({ "name": "renamed", "secrets": [{ "key": "S" }, { "key": "T" }] });
    imported.fails(edit, &["secrets[key=T].value"]);
    assert_eq!(site.sandbox.writes_since(mark), [""; 0]);
}

#[test]
fn a_variable_whose_answer_was_lost_is_made_once() {
    let site = Site::new();
    site.sandbox.fault(json!({ "method": "POST", "path": "^/variable", "effect": "dropAfter" }));
    let project = site.create("Project", json!({ "secrets": [pair("S", "a-secret-value")] }));
    assert_eq!(project.keys(), ["S"]);
    assert_eq!(site.sandbox.writes_since(0).len(), 2);
}

#[test]
fn bad_keys_fail_in_preview() {
    Site::new().declare("Container", json!({})).refuses(
        json!({
            "environmentVariables": [pair("A", ""), pair("1X", ""), pair("QOVERY_X", ""), pair("B\n", "")],
            "secrets": [pair("A", "a-secret-value")],
        }),
        &["Variables[1].key", "Variables[2].key", "Variables[3].key", "`secrets[0].key` is in"],
    );
}

#[test]
fn ignoring_a_field_of_the_items_still_verifies_a_new_item() {
    let site = Site::new();
    let secrets = |keys: &[&str]| json!({ "secrets": Json::from_iter(keys.iter().map(|key| json!({ "key": key, "value": "hush-value" }))) });
    let mut web = site.create("Container", secrets(&["A"]));
    web.resource.ignore_changes = vec!["secrets[*].value".into()];
    site.sandbox
        .fault(json!({ "role": "write", "path": "variable", "effect": "ignore", "times": 0 }));
    web.fails(secrets(&["A", "B"]), &["differs at `secrets[1]`"]);
}

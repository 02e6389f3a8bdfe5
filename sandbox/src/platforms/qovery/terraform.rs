//! Terraform services.

use serde_json::{Value, json};

use super::form::{accept, choice, filled, flag, integer, map, object, text};
use super::git::{GitProvider, git_repository};
use super::reply::{Result, require};
use super::service::accept_service;
use super::world::Draft;
use crate::platforms::json::Fields;

/// Stands for a secret variable's value, in answers and in requests.
const MASK: &str = "SECRET_VALUE_UNCHANGED";

pub fn terraform(draft: &Draft) -> Result<Value> {
    let automation = [
        flag("auto_deploy").required(),
        choice("terraform_action", "DEFAULT PLAN NOOP").required(),
    ];
    let blueprint = object("blueprint", [filled("type"), map("config")]);
    let resources = [("cpu_milli", 10), ("ram_mib", 1), ("gpu", 0), ("storage_gib", 1)];
    let own = [
        text("description").required(),
        choice("engine", "TERRAFORM OPEN_TOFU").required(),
        object("auto_deploy_config", automation).required(),
        object("backend", [object("kubernetes", []), object("user_provided", []), blueprint])
            .required(),
        object(
            "provider_version",
            [filled("explicit_version"), flag("read_from_terraform_block").or(false)],
        )
        .required(),
        object("job_resources", resources.map(|(name, least)| integer(name, least).required()))
            .required(),
        integer("timeout_sec", 0).or(600),
        flag("use_cluster_credentials").or(false),
        map("action_extra_arguments").or(json!({})),
        map("dockerfile_fragment"),
        text("blueprint_id"),
    ];
    let fields = accept_service(draft, "terraform", own)?;
    require(
        fields.text("name").contains(|c: char| c.is_ascii_alphabetic()),
        "name needs an ASCII letter",
    )?;
    require(
        fields["backend"].as_object().is_some_and(|backends| backends.len() == 1),
        "Choose exactly one backend",
    )?;
    let storage = |fields: &Value| fields["job_resources"].number("storage_gib");
    require(storage(&fields) >= storage(draft.old), "job_resources.storage_gib cannot shrink")?;

    let git = git_repository(
        draft,
        &draft.body["terraform_files_source"]["git_repository"],
        GitProvider::Derived,
    )?;
    let parts = json!({
        "auto_deploy": fields["auto_deploy_config"]["auto_deploy"],
        "terraform_variables_source": variables(draft, git.text("root_path"))?,
        "terraform_files_source": {"git": {"git_repository": git}},
    });
    Ok(fields.with(parts))
}

fn variables(draft: &Draft, root: &str) -> Result<Value> {
    let variable = [filled("key"), text("value").required(), flag("secret").or(false)];
    let form = [
        text("tf_var_file_paths").list().required(),
        object("tf_vars", variable).list().required(),
    ];
    let mut source = accept(&draft.body["terraform_variables_source"], form)?;
    for path in source.items("tf_var_file_paths").iter().filter_map(Value::as_str).chain([root]) {
        let inside = path.starts_with(root) && !path.contains("..") && !path.contains('~');
        require(inside, format!("{path} must lie under the root path {root}"))?;
    }
    let saved = draft.old["terraform_variables_source"].items("tf_vars");
    for variable in
        source["tf_vars"].as_array_mut().into_iter().flatten().filter(|it| it["value"] == MASK)
    {
        if let Some(old) = saved.iter().find(|old| old["key"] == variable["key"]) {
            variable["value"] = old["value"].clone();
        }
    }
    Ok(source.reversed("tf_vars"))
}

pub fn mask_secrets(service: &mut Value) {
    let variables =
        service.pointer_mut("/terraform_variables_source/tf_vars").and_then(Value::as_array_mut);
    for variable in variables.into_iter().flatten().filter(|variable| variable.flag("secret")) {
        variable["value"] = MASK.into();
    }
}

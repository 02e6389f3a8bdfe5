//! Helm services, whose requests and answers have different shapes.

use serde_json::{Value, json};

use super::form::{accept, choice, filled, flag, integer, map, object, port, text};
use super::git::{GitProvider, git_repository};
use super::reply::{Result, require};
use super::service::accept_service;
use super::store::Kind;
use super::world::Draft;
use crate::platforms::json::Fields;
use crate::platforms::new_id;

const SETTERS: [&str; 3] = ["set", "set_string", "set_json"];

pub fn helm(draft: &Draft) -> Result<Value> {
    let own = [
        integer("timeout_sec", 0).or(600),
        flag("auto_preview").or(false),
        flag("auto_deploy").required(),
        text("arguments").list().required(),
        flag("allow_cluster_wide_resources").or(false),
        text("blueprint_id"),
    ];
    let parts = json!({"source": source(draft)?, "values_override": values(draft)?, "ports": ports(draft.body)?});
    Ok(accept_service(draft, "helm", own)?.with(parts))
}

fn source(draft: &Draft) -> Result<Value> {
    let source = &draft.body["source"];
    let from_git = source.has("git_repository");
    require(
        from_git != source.has("helm_repository"),
        "source needs either git_repository or helm_repository",
    )?;
    if from_git {
        let git = git_repository(draft, &source["git_repository"], GitProvider::Derived)?;
        return Ok(json!({"git": {"git_repository": git}}));
    }
    let mut chart = accept(
        &source["helm_repository"],
        ["repository", "chart_name", "chart_version"].map(filled),
    )?;
    chart["repository"] = draft
        .referenced(Kind::HelmRepository, chart.text("repository"))?
        .fields
        .only("id name url");
    Ok(json!({"repository": chart}))
}

fn values(draft: &Draft) -> Result<Value> {
    let raw =
        object("raw", [object("values", [filled("name"), text("content").required()]).list()]);
    let git = object("git", [map("git_repository").required(), text("paths").list().required()]);
    let file = object("file", [raw.or(Value::Null), git.or(Value::Null)]).or(Value::Null);
    let form = SETTERS.map(|name| text(name).list().list()).into_iter().chain([file]);
    let mut values =
        accept(draft.body, [object("values_override", form).required()])?.remove("values_override");
    for name in SETTERS {
        let paired = values
            .items(name)
            .iter()
            .all(|pair| pair.as_array().is_some_and(|pair| pair.len() == 2));
        require(paired, format!("values_override.{name} must hold [key, value] pairs"))?;
    }
    if let Some(git) = values.pointer_mut("/file/git").filter(|git| !git.is_null()) {
        let absolute =
            git.items("paths").iter().filter_map(Value::as_str).all(|path| path.starts_with('/'));
        require(absolute, "The paths of values files must start with /")?;
        git["git_repository"] = git_repository(draft, &git["git_repository"], GitProvider::Stated)?;
    }
    Ok(values)
}

fn ports(body: &Value) -> Result<Value> {
    let form = [
        text("name"),
        port("internal_port").required(),
        port("external_port").or(443),
        text("namespace"),
        choice("protocol", "HTTP GRPC").or("HTTP"),
        flag("is_default").or(false),
        text("service_name"),
        object("service_selectors", [filled("key"), text("value").required()]).list(),
    ];
    let save = |port: &Value| {
        let mut port = port.clone();
        let by_name = port.has("service_name");
        require(
            by_name == port.items("service_selectors").is_empty(),
            "A port needs service_name or service_selectors",
        )?;
        port.remove(if by_name { "service_selectors" } else { "service_name" });
        Ok(port.with(json!({"id": new_id(), "port_type": if by_name { "SERVICE_NAME" } else { "SERVICE_SELECTORS" }})))
    };
    accept(body, [object("ports", form).list()])?.items("ports").iter().rev().map(save).collect()
}

//! Picks one context's cluster and user, and settles them as kubectl does before it connects.

use serde_json::{Value as Json, json};

use super::files::{MALFORMED_HINT, Merged, name};
use crate::json::{items, put, remove, take, text};
use crate::machine::{read_text, tidy};
use crate::operation::{Error, Result};

const BASE64: [&str; 3] =
    ["certificate-authority-data", "client-certificate-data", "client-key-data"];
const SWITCHES: [&str; 3] =
    ["insecure-skip-tls-verify", "disable-compression", "provideClusterInfo"];
/// The one extension that means anything: it is handed to the exec plugin.
const EXEC_EXTENSION: &str = "client.authentication.k8s.io/exec";

/// Builds a kubeconfig of only the chosen context, so that a flaw in another does no harm.
pub fn select(mut merged: Merged, context: Option<&str>) -> Result<kube::config::Kubeconfig> {
    let choices = match Vec::from_iter(merged.contexts.keys().cloned()).join(", ") {
        names if names.is_empty() => "It defines no context.".to_owned(),
        names => format!("Set `context` to one of: {names}."),
    };
    let Some(chosen) = context.filter(|it| !it.is_empty()).or(merged.current_context.as_deref())
    else {
        return Err(Error::new("the kubeconfig has no current context").with_hint(choices));
    };
    let Some(context) = merged.contexts.get(chosen) else {
        return Err(
            Error::new(format!("the kubeconfig has no context `{chosen}`")).with_hint(choices)
        );
    };
    let [cluster, user] = ["cluster", "user"].map(|key| name(&context[key]).unwrap_or_default());
    let cluster = merged.clusters.remove(&cluster).ok_or_else(|| {
        Error::new(format!("the kubeconfig has no cluster `{cluster}`, which its context names"))
    })?;
    let user = settled_user(merged.users.remove(&user).unwrap_or_default())?;
    let single = json!({
        "current-context": "it",
        "contexts": [{ "name": "it", "context": { "cluster": "it", "user": "it" } }],
        "clusters": [{ "name": "it", "cluster": settled_cluster(cluster) }],
        "users": [{ "name": "it", "user": user }],
    });
    // The decoder's own text would quote the value, which may be a credential.
    serde_json::from_value(single).map_err(|_| {
        Error::new(format!("a setting of the kubeconfig's context `{chosen}` has the wrong type"))
            .with_hint(MALFORMED_HINT)
    })
}

fn settled_cluster(mut cluster: Json) -> Json {
    let extensions = take(&mut cluster, "extensions");
    tidy_settings(&mut cluster);
    let is_for_exec = |each: &&Json| each["name"] == EXEC_EXTENSION && !each["extension"].is_null();
    put(
        &mut cluster,
        "extensions",
        items(&extensions).iter().filter(is_for_exec).cloned().collect(),
    );

    let server = text(&cluster["server"]);
    if !server.is_empty() && !server.contains("://") {
        let server = format!("http://{server}");
        put(&mut cluster, "server", server.into());
    }
    cluster
}

fn settled_user(mut user: Json) -> Result<Json> {
    take(&mut user, "extensions");
    let variables = take(&mut user, "exec.env");
    tidy_settings(&mut user);
    if user["exec"].is_object() {
        // An empty setting counts as unset, but an exec plugin's variable can be set to the empty
        // text.
        let variables = items(&variables).iter().map(|variable| {
            let [name, value] =
                ["name", "value"].map(|key| name(&variable[key]).unwrap_or_default());
            json!({ "name": name, "value": value })
        });
        put(&mut user, "exec.env", variables.collect());
    }
    if !has(&user, "client-certificate") {
        remove(&mut user, &["client-key", "client-key-data"]);
    }
    // The file outranks `token`. It is read again whenever the cluster refuses what it held.
    if let Json::String(path) = take(&mut user, "tokenFile") {
        match read_text(&path) {
            Ok(token) if !tidy(&token).is_empty() => put(&mut user, "token", token.into()),
            _ if !user["token"].is_null() => {}
            Ok(_) => return Err(Error::new(format!("the kubeconfig's tokenFile {path} is empty"))),
            Err(error) => {
                return Err(
                    Error::from_cause(&error).during(format!("reading the tokenFile {path}"))
                );
            }
        }
    }
    if let Json::String(token) = take(&mut user, "token") {
        put(&mut user, "token", tidy(&token).into());
    }
    // Like kubectl, we run the exec plugin only if there is no other credential.
    if has(&user, "client-certificate") || !user["token"].is_null() {
        take(&mut user, "exec");
    }
    Ok(user)
}

/// Whether `key` is given, as a file or as data.
fn has(settings: &Json, key: &str) -> bool {
    !settings[key].is_null() || !settings[format!("{key}-data")].is_null()
}

/// An empty setting is an unset one, and base64 may be broken over lines.
fn tidy_settings(settings: &mut Json) {
    let Json::Object(settings) = settings else { return };
    settings.retain(|_, value| !value.is_null() && *value != "");
    for (key, value) in settings {
        match value {
            Json::String(data) if BASE64.contains(&key.as_str()) => {
                data.retain(|c| !c.is_whitespace())
            }
            Json::Object(_) => tidy_settings(value),
            Json::Array(items) => items.iter_mut().for_each(spell_as_text),
            _ if SWITCHES.contains(&key.as_str()) => {}
            _ => spell_as_text(value),
        }
    }
}

fn spell_as_text(value: &mut Json) {
    if value.is_number() || value.is_boolean() {
        *value = value.to_string().into();
    }
}

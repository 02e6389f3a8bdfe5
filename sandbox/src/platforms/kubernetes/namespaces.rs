//! Plays the namespace controller, without which a deleted namespace would terminate for ever.

use std::sync::Arc;

use serde_json::{Value as Json, json};

use super::api_server::ApiServer;
use crate::platform::Result;

pub fn control(api: Arc<ApiServer>) {
    api.clone().on_write(move |path| {
        if path.strip_prefix("/api/v1/namespaces/").is_some_and(|name| !name.contains('/')) {
            tokio::spawn(finalize(api.clone(), path.to_owned()));
        }
    });
}

/// Unlike the real controller, it does not wait for the finalizers of the objects inside.
async fn finalize(api: Arc<ApiServer>, path: String) -> Result<()> {
    let mut namespace = api.get(&path).await?;
    if namespace["metadata"]["deletionTimestamp"].is_null() {
        return Ok(());
    }
    let list = |json: &Json| json.as_array().cloned().unwrap_or_default();
    let text = |json: &Json| json.as_str().unwrap_or_default().to_owned();
    let groups = list(&api.get("/apis").await?["groups"]);
    let versions = groups.iter().map(|group| text(&group["preferredVersion"]["groupVersion"]));
    for version in versions.map(|version| format!("/apis/{version}")).chain(["/api/v1".into()]) {
        for kind in list(&api.get(&version).await.unwrap_or_default()["resources"]) {
            if kind["namespaced"] == true
                && list(&kind["verbs"]).contains(&"deletecollection".into())
            {
                let (name, plural) = (text(&namespace["metadata"]["name"]), text(&kind["name"]));
                let _kind_is_gone =
                    api.delete(&format!("{version}/namespaces/{name}/{plural}")).await;
            }
        }
    }
    namespace["spec"] = json!({ "finalizers": [] });
    api.put(&format!("{path}/finalize"), namespace).await.map(drop)
}

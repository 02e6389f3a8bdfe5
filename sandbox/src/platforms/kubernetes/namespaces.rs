//! Plays the namespace controller, without which a deleted namespace would terminate for ever.

use std::sync::Arc;

use serde_json::{Value as Json, json};

use super::api_server::ApiServer;
use crate::platform::Result;
use crate::platforms::json::Fields;

pub fn start(api: Arc<ApiServer>) {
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
    let (name, apis) = (namespace["metadata"].text("name"), api.get("/apis").await?);
    let path_of =
        |group: &Json| format!("/apis/{}", group["preferredVersion"].text("groupVersion"));
    for version in apis.items("groups").iter().map(path_of).chain(["/api/v1".into()]) {
        for kind in api.get(&version).await.unwrap_or_default().items("resources") {
            if kind["namespaced"] == true
                && kind.items("verbs").contains(&"deletecollection".into())
            {
                let all = format!("{version}/namespaces/{name}/{}", kind.text("name"));
                let _kind_is_gone = api.delete(&all).await;
            }
        }
    }
    namespace["spec"] = json!({ "finalizers": [] });
    api.put(&format!("{path}/finalize"), namespace).await.map(drop)
}

//! An empty setting never falls back to another account, place or endpoint.

use super::*;

#[test]
fn an_empty_setting_that_selects_a_target_is_refused() {
    let sandbox = Sandbox::without_kubernetes(&["azure", "gke", "outscale"]);
    let plugin = Plugin::start(&sandbox);
    for (platform, token, settings) in [
        ("azure", "azure:Fleet", ["subscriptionId", "tenantId", "endpoint", "clientSecret"]),
        (
            "google",
            "gke:AzureClient",
            ["project", "region", "credentials", "impersonateServiceAccount"],
        ),
        ("outscale", "outscale:OksProject", ["profile", "region", "endpoint", "accessKeyId"]),
    ] {
        for setting in settings {
            plugin.configure(&json!({ platform: { setting: "" } }));
            plugin.list(token, json!({})).unwrap_err().mentions(&[setting, "empty"]);
        }
    }
    assert_eq!(sandbox.mark(), 0);
}

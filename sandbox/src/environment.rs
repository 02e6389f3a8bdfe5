//! The variables that keep a program away from everything real.

use std::collections::BTreeMap;
use std::net::SocketAddr;
use std::path::Path;

use serde_json::json;

use crate::platform::Result;

/// An inherited variable that starts with one of these may name a real account or endpoint.
const REAL: &[&str] = &[
    "ACTIONS_ID_TOKEN_",
    "ARM_",
    "AZURE_",
    "CLOUDSDK_",
    "GCE_",
    "GCLOUD_",
    "GOOGLE_",
    "IDENTITY_",
    "IMDS_",
    "KUBECONFIG",
    "KUBERNETES_",
    "KUBE_",
    "MSI_",
    "OSC_",
    "OUTSCALE_",
    "PULUMI_ACCESS_TOKEN",
    "QOVERY_",
    "Q_CLI_",
    "SYSTEM_ACCESSTOKEN",
    "SYSTEM_OIDCREQUESTURI",
    "TEST_QOVERY_",
    "USER_PROJECT_OVERRIDE",
];

#[derive(Clone)]
pub struct Environment {
    pub set: BTreeMap<&'static str, String>,
    inherited: Vec<String>,
}

impl Environment {
    /// Points credential files and Pulumi's state into `folder`, and metadata hosts at `refusing`.
    pub fn sealed(folder: &Path, refusing: SocketAddr) -> Result<Self> {
        let names = std::env::vars_os().filter_map(|(name, _)| name.into_string().ok());
        let inherited = names.filter(|name| REAL.iter().any(|real| name.starts_with(real)));
        let mut sealed = Self { set: BTreeMap::new(), inherited: inherited.collect() };
        sealed.replace_files(folder, refusing)?;
        sealed.set.extend([
            ("GCE_METADATA_HOST", refusing.to_string()),
            ("GCE_METADATA_IP", refusing.to_string()),
            ("ARM_MSI_ENDPOINT", format!("http://{refusing}")),
            ("IDENTITY_ENDPOINT", format!("http://{refusing}")),
            ("IDENTITY_HEADER", "sandbox".to_owned()),
        ]);
        let unproxied = std::env::var("NO_PROXY").or_else(|_| std::env::var("no_proxy"));
        let unproxied = unproxied.into_iter().chain(["127.0.0.1,localhost".to_owned()]);
        let unproxied = unproxied.collect::<Vec<_>>().join(",");
        sealed.set.extend([("NO_PROXY", unproxied.clone()), ("no_proxy", unproxied)]);
        let passphrases = ["PULUMI_CONFIG_PASSPHRASE", "PULUMI_CONFIG_PASSPHRASE_FILE"];
        if passphrases.iter().all(|name| std::env::var_os(name).is_none()) {
            sealed.set.insert(passphrases[0], "sandbox".to_owned());
        }
        Ok(sealed)
    }

    fn replace_files(&mut self, folder: &Path, refusing: SocketAddr) -> Result<()> {
        let kubeconfig = json!({
            "apiVersion": "v1", "kind": "Config", "current-context": "none",
            "clusters": [{ "name": "none", "cluster": { "server": format!("https://{refusing}") } }],
            "users": [{ "name": "none", "user": { "token": "none" } }],
            "contexts": [{ "name": "none", "context": { "cluster": "none", "user": "none" } }],
        });
        let google = json!({
            "type": "authorized_user", "client_id": "none", "client_secret": "none",
            "refresh_token": "none", "token_uri": format!("http://{refusing}/token"),
        });
        for (variable, name, content) in [
            ("KUBECONFIG", "no-kubeconfig.json", kubeconfig),
            ("GOOGLE_APPLICATION_CREDENTIALS", "no-google-credentials.json", google),
            ("OSC_CONFIG_FILE", "no-outscale-profile.json", json!({ "default": {} })),
        ] {
            std::fs::write(folder.join(name), content.to_string())?;
            self.set.insert(variable, folder.join(name).display().to_string());
        }
        for (variable, scheme, name) in [
            ("AZURE_CONFIG_DIR", "", "az"),
            ("CLOUDSDK_CONFIG", "", "gcloud"),
            ("PULUMI_BACKEND_URL", "file://", "state"),
        ] {
            std::fs::create_dir(folder.join(name))?;
            self.set.insert(variable, format!("{scheme}{}", folder.join(name).display()));
        }
        Ok(())
    }

    /// Points the endpoints of a platform that is not served at `refusing`.
    pub fn shut_out(&mut self, platform: &str, refusing: SocketAddr) {
        let (http, https) = (format!("http://{refusing}"), format!("https://{refusing}"));
        self.set.extend(match platform {
            "qovery" => vec![("QOVERY_API_URL", http.clone()), ("TEST_QOVERY_HOST", http)],
            "outscale" => vec![("OSC_ENDPOINT_OKS", format!("{http}/api/v2"))],
            "azure" => vec![
                ("ARM_METADATA_HOSTNAME", refusing.to_string()),
                ("ARM_ENDPOINT", https.clone()),
                ("AZURE_AUTHORITY_HOST", https),
            ],
            "gke" => vec![
                ("GOOGLE_CONTAINER_AZURE_CUSTOM_ENDPOINT", http.clone()),
                ("GOOGLE_IAM_CREDENTIALS_CUSTOM_ENDPOINT", http.clone()),
                ("GOOGLE_RESOURCE_MANAGER_CUSTOM_ENDPOINT", http.clone()),
                ("GOOGLE_STS_CUSTOM_ENDPOINT", http),
            ],
            _ => Vec::new(),
        });
    }

    /// The inherited variables that a program must not see.
    pub fn unset(&self) -> impl Iterator<Item = &str> {
        self.inherited.iter().map(String::as_str).filter(|name| !self.set.contains_key(name))
    }

    /// Lines for a POSIX shell to `eval`.
    pub fn as_shell(&self) -> String {
        let quoted = |text: &str| format!("'{}'", text.replace('\'', r"'\''"));
        let unset = self.unset().map(|name| format!("unset {}\n", quoted(name)));
        let set = self.set.iter().map(|(name, value)| format!("export {name}={}\n", quoted(value)));
        unset.chain(set).collect()
    }
}

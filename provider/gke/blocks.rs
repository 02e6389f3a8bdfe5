//! The blocks that control planes and node pools both have, and the rules for their maps.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value as Json;

use crate::machine::tidy;
use crate::resource::Flag::*;
use crate::resource::{Findings, flags};

pub type Labels = BTreeMap<String, String>;

/// Who can log in to the machines.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct AzureSshConfig {
    /// A public key, as a line of an `authorized_keys` file.
    #[schemars(transform = flags([ComparedBy(trimmed), CheckedBy(is_public_key)]))]
    authorized_key: String,
}

/// A disk of each machine.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct AzureDiskTemplate {
    /// Its size in GiB.
    #[schemars(range(min = 1), transform = ServerFilled)]
    size_gib: Option<i32>,
}

/// The HTTP proxy through which the machines reach the internet.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct AzureProxyConfig {
    /// The ARM ID of the resource group that holds the key vault.
    #[schemars(transform = IgnoresCase)]
    resource_group_id: String,
    /// The URL, with its version, of the Key Vault secret that holds the proxy's settings.
    #[schemars(transform = IgnoresCase)]
    secret_id: String,
}

/// The key that encrypts the machines' start-up configuration.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct AzureConfigEncryption {
    /// The ARM ID of a Key Vault key.
    #[schemars(transform = IgnoresCase)]
    key_id: String,
    /// The key's RSA public half, in PEM form.
    #[schemars(transform = flags([ServerFilled, ComparedBy(trimmed)]))]
    public_key: Option<String>,
}

/// A cluster or pool in the spelling that the API wants, where the inputs allow several.
pub fn normalized(mut object: Json) -> Json {
    let respell = |value: Option<&mut Json>, change: fn(&str) -> String| {
        if let Some(Json::String(text)) = value {
            *text = change(text);
        }
    };
    for machines in ["controlPlane", "config"] {
        for key in ["sshConfig/authorizedKey", "configEncryption/publicKey"] {
            respell(object.pointer_mut(&format!("/{machines}/{key}")), trimmed);
        }
    }
    for (list, field) in
        [("/loggingConfig/componentConfig/enableComponents", ""), ("/config/taints", "/effect")]
    {
        for item in object.pointer_mut(list).and_then(Json::as_array_mut).into_iter().flatten() {
            respell(item.pointer_mut(field), str::to_uppercase);
        }
    }
    object
}

/// Keys are read from files, which may have a byte-order mark and any line ending.
fn trimmed(key: &str) -> String {
    tidy(key).replace("\r\n", "\n")
}

fn is_public_key(key: &str) -> Result<(), String> {
    if key.contains("PRIVATE KEY") {
        return Err("is a private key: give the public one, from the `.pub` file".into());
    }
    let advice = "must be a public key such as `ssh-rsa AAAA…`, not a file's path";
    key.split_whitespace().nth(1).map(drop).ok_or_else(|| advice.into())
}

pub fn check_annotations(annotations: &Labels, findings: &mut Findings) {
    const LARGEST: usize = 256 << 10;
    let is_word = |word: &str, longest: usize, inner: &str| {
        let edge = |c: char| c.is_ascii_alphanumeric();
        let allowed = word.chars().all(|c| edge(c) || inner.contains(c));
        word.len() <= longest && word.starts_with(edge) && word.ends_with(edge) && allowed
    };
    let is_key = |key: &String| match key.split_once('/') {
        Some((prefix, name)) => is_word(prefix, 253, "-.") && is_word(name, 63, "-_."),
        None => is_word(key, 63, "-_."),
    };
    if !annotations.keys().all(is_key) {
        let rule = "must have keys of up to 63 letters, digits and inner `-`, `_` or `.`, each \
                    after an optional DNS name and `/`";
        findings.fail("annotations", rule);
    }
    if annotations.iter().map(|(key, value)| key.len() + value.len()).sum::<usize>() > LARGEST {
        findings.fail("annotations", "must hold at most 256 KiB in all");
    }
}

//! Works out the hash that the controller will give a Plan. A Plan has no `observedGeneration`, so
//! this is the only way to tell its new status from its old one.

use serde_json::{Value as Json, json};
use sha2::{Digest, Sha224, Sha256};

use crate::json::{items, text};
use crate::kubernetes::{Client, Kind};
use crate::operation::{Operation, Result};

/// Names further fields to hash, which the controller formats in ways that only Go knows.
pub const DIGEST_ANNOTATION: &str = "upgrade.cattle.io/digest";

/// The hash that the controller will give a Plan.
#[derive(Default)]
pub enum Expected {
    Hash(String),
    /// The Plan has the digest annotation, or a Secret that may not be read.
    #[default]
    Unknown,
    /// There will be none until this Secret exists.
    MissingSecret(String),
}

/// The version that the status must show. A channel's is known only to the controller.
pub fn expected_version(plan: &Json) -> String {
    match text(&plan["spec"]["version"]) {
        "" => text(&plan["status"]["latestVersion"]).to_owned(),
        version => version.replace('+', "-"),
    }
}

pub async fn expected_hash(op: &Operation, client: &Client, plan: &Json) -> Result<Expected> {
    let (kind, mut secrets) = (Kind::namespaced("v1", "Secret", "secrets"), Vec::new());
    for mount in items(&plan["spec"]["secrets"]).iter().filter(|it| it["ignoreUpdates"] != true) {
        let address = kind.at(text(&plan["metadata"]["namespace"]), text(&mount["name"]));
        match client.get(op, &address).await {
            Ok(Some(secret)) => secrets.push(secret),
            Ok(None) => return Ok(Expected::MissingSecret(address.name)),
            Err(error) if error.status() == Some(403) => return Ok(Expected::Unknown),
            Err(error) => return Err(error),
        }
    }
    Ok(match plan["metadata"]["annotations"][DIGEST_ANNOTATION].is_null() {
        true => Expected::Hash(hash(plan, &secrets)),
        false => Expected::Unknown,
    })
}

fn hash(plan: &Json, secrets: &[Json]) -> String {
    let account = text(&plan["spec"]["serviceAccountName"]);
    let secrets: String = secrets.iter().map(secret_hash).collect();
    hex::encode(Sha224::digest([&expected_version(plan), account, &secrets].concat()))
}

/// The suffix that `kubectl create secret --append-hash` gives a name.
fn secret_hash(secret: &Json) -> String {
    let name = &secret["metadata"]["name"];
    let mut hashed =
        json!({ "data": secret["data"], "kind": "Secret", "name": name, "type": secret["type"] });
    if secret["immutable"].is_boolean() {
        hashed["immutable"] = secret["immutable"].clone();
    }
    hashed.sort_all_objects();
    let without_words = |digit| match digit {
        '0' => 'g',
        '1' => 'h',
        '3' => 'k',
        'a' => 'm',
        'e' => 't',
        other => other,
    };
    hex::encode(Sha256::digest(hashed.to_string())).chars().take(10).map(without_words).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_hash_is_the_real_controllers() {
        let spec = json!({ "version": "release-v2021+8", "serviceAccountName": "system-upgrade" });
        let expected = "c00768bbe1d4a4bd6790aaafc961ae5df35aba84282909d7a87b49b2";
        assert_eq!(hash(&json!({ "spec": spec }), &[]), expected);
    }

    #[test]
    fn a_secrets_hash_is_kubectls() {
        let secret =
            json!({ "metadata": { "name": "up" }, "type": "Opaque", "data": { "k": "dg==" } });
        assert_eq!(secret_hash(&secret), "fcffkt62db");
    }
}

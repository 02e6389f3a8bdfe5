//! How Resource Manager signs requests, words its errors and reports its rate limit.

use std::time::Duration;

use async_trait::async_trait;
use http::HeaderMap;
use serde_json::Value as Json;

use crate::azure::sign_in::SignIn;
use crate::json::{items, text};
use crate::net::{Budget, Vendor, secret_header};
use crate::operation::{Error, Operation, Result};

/// The size of the bucket of reads, and how long an empty one takes to fill.
const READS: (u32, Duration) = (250, Duration::from_secs(10));

#[async_trait]
impl Vendor for SignIn {
    fn name(&self) -> &'static str {
        "Azure"
    }

    async fn authorize(&self, op: &Operation, renew: bool) -> Result<HeaderMap> {
        let bearer = secret_header("Bearer ", &self.token(op, renew).await?)?;
        Ok(HeaderMap::from_iter([(http::header::AUTHORIZATION, bearer)]))
    }

    fn message(&self, body: &Json) -> Option<String> {
        describe(&body["error"])
    }

    /// Whether the object or its parent is gone. Other 404s mean a wrong sign-in or route.
    fn is_absence(&self, status: u16, body: &Json) -> bool {
        const CODES: [&str; 4] =
            ["ResourceNotFound", "NotFound", "ParentResourceNotFound", "ResourceGroupNotFound"];
        status == 404 && CODES.contains(&text(&body["error"]["code"]))
    }

    fn hint(&self, status: u16, body: &Json) -> Option<String> {
        let is_about = |kind| text(&body["error"]["message"]).to_lowercase().contains(kind);
        let hint = match (status, body["error"]["code"].as_str()?) {
            (_, "SubscriptionNotFound") | (401, _) => {
                "Check that `environment`, `tenantId` and the sign-in fit this subscription."
            }
            (403, _) if is_about("/managedclusters") => {
                "Give the identity `read`, `write` and `listClusterUserCredential/action` on the \
                 member's cluster. Fleet Manager's Contributor role has none of them."
            }
            (_, "LinkedAuthorizationFailed") => {
                "The identity needs a role on the linked resource too."
            }
            (403, _) => {
                "Give the identity a role such as Azure Kubernetes Fleet Manager Contributor Role."
            }
            (_, "MissingSubscriptionRegistration") => {
                "Run `az provider register --namespace Microsoft.ContainerService`."
            }
            (_, "ScopeLocked") => "Remove the lock, which `az lock list` shows.",
            (_, "ClusterAlreadyJoinedAnotherFleet") => "Take the cluster out of that fleet first.",
            _ => return None,
        };
        Some(hint.to_owned())
    }

    fn budget(&self, headers: &HeaderMap) -> Option<Budget> {
        let remaining = headers.get("x-ms-ratelimit-remaining-subscription-reads")?;
        let remaining = remaining.to_str().ok()?.parse().ok()?;
        Some(Budget { limit: READS.0, remaining, resets_in: READS.1 })
    }
}

/// An error object as one line, with the details where the real cause often is.
pub fn describe(error: &Json) -> Option<String> {
    let own: Vec<_> = ["code", "message"].iter().filter_map(|key| error[key].as_str()).collect();
    let details = items(&error["details"]).iter().filter_map(describe);
    let details: String = details.map(|detail| format!(" ({detail})")).collect();
    (!own.is_empty()).then(|| own.join(": ") + &details)
}

fn code(error: &Error) -> Option<&str> {
    error.body()["error"]["code"].as_str()
}

/// Whether a write may have run into another operation. Azure documents no code for that, so every
/// conflict counts, except those known to be permanent.
pub fn is_clash(error: &Error) -> bool {
    const LASTING: [&str; 3] =
        ["ClusterAlreadyJoinedAnotherFleet", "MissingSubscriptionRegistration", "ScopeLocked"];
    error.status() == Some(409) && code(error).is_some_and(|code| !LASTING.contains(&code))
}

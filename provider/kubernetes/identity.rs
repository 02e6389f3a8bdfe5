//! Who the API server takes a client for.

use http::Method;
use serde_json::json;

use super::call::Call;
use super::client::Client;
use super::discovery::Kind;
use crate::operation::{Operation, Result};

pub(super) const REVIEWS: &str = "/apis/authentication.k8s.io/v1/selfsubjectreviews";

impl Client {
    /// Fails unless the client is signed in. `None` if the server does not tell, as before 1.28.
    pub async fn user(&self, op: &Operation) -> Result<Option<String>> {
        self.send(op, Call::discovering("/api".to_owned(), None, "versions")).await?;
        let kind = Kind::cluster_scoped(
            "authentication.k8s.io/v1",
            "SelfSubjectReview",
            "selfsubjectreviews",
        );
        let question = json!({ "apiVersion": kind.api_version, "kind": kind.name });
        let call = Call::on_all(Method::POST, &kind, None)?.body("application/json", &question);
        let review = self.send(op, call.dry_run()).await.unwrap_or_default();
        Ok(review["status"]["userInfo"]["username"].as_str().map(str::to_owned))
    }
}

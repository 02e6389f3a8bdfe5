//! Who the API server takes a client for.

use http::Method;
use serde_json::json;

use super::client::{Call, Client};
use crate::operation::{Operation, Result};

const REVIEWS: &str = "/apis/authentication.k8s.io/v1/selfsubjectreviews";

impl Client {
    /// Fails unless the client is signed in. `None` if the server does not tell, as before 1.28.
    pub async fn user(&self, op: &Operation) -> Result<Option<String>> {
        self.send(op, Call::new(Method::GET, "/api".to_owned())).await?;
        let question =
            json!({ "apiVersion": "authentication.k8s.io/v1", "kind": "SelfSubjectReview" });
        let call = Call::new(Method::POST, REVIEWS.to_owned()).body("application/json", &question);
        let review = self.send(op, call.dry_run()).await.unwrap_or_default();
        Ok(review["status"]["userInfo"]["username"].as_str().map(str::to_owned))
    }
}

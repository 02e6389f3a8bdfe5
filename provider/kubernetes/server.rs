//! What an API server says about itself.

use serde_json::Value as Json;

use super::call::Call;
use super::client::Client;
use crate::json::text;
use crate::operation::{Operation, Result};

impl Client {
    /// The server's version, such as `v1.34.3+k3s1`. The call is not retried, so it also tells
    /// quickly whether a cluster can be reached.
    pub async fn version(&self, op: &Operation) -> Result<String> {
        Ok(text(&self.send(op, Call::version()).await?["gitVersion"]).to_owned())
    }

    /// In Prometheus's text format.
    pub async fn metrics(&self, op: &Operation) -> Result<String> {
        match self.send(op, Call::metrics()).await? {
            Json::String(metrics) => Ok(metrics),
            _ => Ok(String::new()),
        }
    }
}

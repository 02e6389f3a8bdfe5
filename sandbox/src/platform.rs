//! What a simulated platform gives to the sandbox.

use std::any::Any;

use async_trait::async_trait;
use serde::{Deserialize, Serialize};
use serde_json::Value as Json;

use crate::message::{Request, Response};

pub type Error = Box<dyn std::error::Error + Send + Sync>;
pub type Result<T> = std::result::Result<T, Error>;

/// One vendor's API. The sandbox puts its request log and its faults in front of it.
#[async_trait]
pub trait Platform: Any + Send + Sync {
    /// The vendor's own variables, which point its clients here.
    fn variables(&self) -> Vec<(&'static str, String)>;

    /// The headers that sign a request, for calls made through the control API.
    fn credentials(&self) -> Vec<(&'static str, String)>;

    /// Answers a request. It runs to its end even if the client leaves.
    async fn handle(&self, request: &Request) -> Response;

    /// What clients have created and not yet removed, without what the sandbox starts with.
    async fn objects(&self) -> Vec<Object>;

    /// Answers `/platforms/NAME/…` of the control API, seen without that prefix. An error is a 400.
    async fn control(&self, request: &Request) -> Result<Response>;

    /// An error in the vendor's envelope, for injected faults.
    fn error(&self, status: u16, message: &str) -> Response;

    /// [`Role::of_method`], except where that misleads: a dry run, a sign-in, a POST that only reads.
    fn role(&self, request: &Request) -> Role;
}

/// What a request is for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum Role {
    Read,
    Write,
    SignIn,
}

impl Role {
    pub fn of_method(request: &Request) -> Self {
        if matches!(request.method(), "GET" | "HEAD") { Self::Read } else { Self::Write }
    }
}

/// A live object.
#[derive(Debug, Serialize)]
pub struct Object {
    pub kind: String,
    pub id: String,
    /// All that the platform knows of it, hidden values included.
    pub state: Json,
}

impl Object {
    pub fn new(kind: impl Into<String>, id: impl Into<String>, state: Json) -> Self {
        Self { kind: kind.into(), id: id.into(), state }
    }
}

/// The error of a platform that lacks a program it needs. The sandbox warns and serves the others.
#[derive(Debug)]
pub struct Unavailable(pub String);

impl std::fmt::Display for Unavailable {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        formatter.write_str(&self.0)
    }
}

impl std::error::Error for Unavailable {}

//! One request to an API server, and the answer that is due to it.

use http::Method;
use serde::Serialize;
use serde_json::Value as Json;

use super::discovery::{Address, Kind, Route};
use super::objects::uid;
use crate::json::text;
use crate::operation::Result;

pub(super) struct Call {
    pub method: Method,
    pub target: String,
    pub accept: &'static str,
    pub body: Option<(&'static str, Vec<u8>)>,
    pub is_write: bool,
    pub repeatable: bool,
    /// A server that cannot be connected to is not tried again.
    pub is_probe: bool,
    /// The API version and kind that the cluster must serve. `None` for a route that every cluster
    /// has.
    pub route: Option<Route>,
    due: Due,
}

enum Due {
    /// The object of this name.
    Object(String),
    /// A list under this key.
    List(&'static str),
    /// Text under this key.
    Text(&'static str),
    /// Not JSON, but the API server's metrics.
    Metrics,
    Anything,
}

impl Call {
    fn new(method: Method, target: String, route: Option<Route>, due: Due) -> Self {
        let (is_write, accept) = (method != Method::GET, "application/json");
        Self {
            method,
            target,
            accept,
            body: None,
            is_write,
            repeatable: true,
            is_probe: false,
            route,
            due,
        }
    }

    /// A call on one object.
    pub fn on(method: Method, address: &Address) -> Result<Self> {
        let is_delete = method == Method::DELETE;
        let due = if is_delete { Due::Anything } else { Due::Object(address.name.clone()) };
        Ok(Self::new(method, address.path()?, Some(Route::of(&address.kind)), due))
    }

    /// A call on all the objects of a kind.
    pub fn on_all(method: Method, kind: &Kind, namespace: Option<&str>) -> Result<Self> {
        let due = if method == Method::GET { Due::List("items") } else { Due::Anything };
        Ok(Self::new(method, kind.path(namespace)?, Some(Route::of(kind)), due))
    }

    /// Reads a discovery document, which lists what is served under `key`.
    pub fn discovering(path: String, route: Option<Route>, key: &'static str) -> Self {
        Self::new(Method::GET, path, route, Due::List(key))
    }

    pub fn version() -> Self {
        let call = Self::new(Method::GET, "/version".to_owned(), None, Due::Text("gitVersion"));
        Self { is_probe: true, ..call }
    }

    pub fn metrics() -> Self {
        Self::new(Method::GET, "/metrics".to_owned(), None, Due::Metrics).accepting("text/plain")
    }

    pub fn query(mut self, name: &str, value: &str) -> Self {
        self.target.push(if self.target.contains('?') { '&' } else { '?' });
        self.target.extend([name, "="]);
        self.target.extend(url::form_urlencoded::byte_serialize(value.as_bytes()));
        self
    }

    pub fn accepting(self, accept: &'static str) -> Self {
        Self { accept, ..self }
    }

    pub fn body(self, content_type: &'static str, body: &impl Serialize) -> Self {
        Self { body: Some((content_type, serde_json::to_vec(body).unwrap_or_default())), ..self }
    }

    pub fn dry_run(self) -> Self {
        Self { is_write: false, ..self.query("dryRun", "All") }
    }

    /// A lost answer fails as uncertain, and is not sent again.
    pub fn once(self) -> Self {
        Self { repeatable: false, ..self }
    }

    pub fn summary(&self) -> String {
        format!("{} {}", self.method, self.target.split('?').next().unwrap_or_default())
    }

    /// The answer in `body`, if an API server could have given it.
    pub fn answer_in(&self, body: Vec<u8>) -> Option<Json> {
        let answer = match self.due {
            Due::Metrics => String::from_utf8(body).ok()?.into(),
            _ => serde_json::from_slice(&body).ok()?,
        };
        self.is_answered_by(&answer).then_some(answer)
    }

    fn is_answered_by(&self, answer: &Json) -> bool {
        match &self.due {
            Due::Object(name) => answer["metadata"]["name"] == *name && !uid(answer).is_empty(),
            // Go writes some empty lists as null.
            Due::List(key) => answer.get(key).is_some_and(|list| {
                list.is_array() || (list.is_null() && text(&answer["kind"]).ends_with("List"))
            }),
            Due::Text(key) => answer[key].is_string(),
            Due::Metrics => text(answer).contains("apiserver_"),
            Due::Anything => answer.is_object(),
        }
    }
}

//! A loopback server for answers that the sandbox would never give.

use std::net::Ipv4Addr;

use axum::http::{Method, Uri};
use axum::response::Response;
use serde_json::Value as Json;
use tokio::net::TcpListener;
use tokio::task::JoinHandle;

use crate::engine::RUNTIME;
use crate::values::entries;

pub struct Stub {
    pub origin: String,
    serving: JoinHandle<std::io::Result<()>>,
}

impl Stub {
    /// `answer` takes the stub's origin, a method and a path, and gives `status` with optional
    /// `headers` and `body`.
    pub fn start(
        answer: impl Fn(&str, &str, &str) -> Json + Clone + Send + Sync + 'static,
    ) -> Self {
        let listener = RUNTIME.block_on(TcpListener::bind((Ipv4Addr::LOCALHOST, 0))).unwrap();
        let origin = format!("http://{}", listener.local_addr().unwrap());
        let own = origin.clone();
        let respond = move |method: Method, uri: Uri| {
            let answer = answer(&own, method.as_str(), uri.path());
            let mut response =
                Response::builder().status(answer["status"].as_u64().unwrap() as u16);
            for (name, value) in entries(&answer["headers"]) {
                response = response.header(name, value.as_str().unwrap());
            }
            let body = Some(&answer["body"]).filter(|body| !body.is_null()).map(Json::to_string);
            std::future::ready(response.body(body.unwrap_or_default()).unwrap())
        };
        let serving = axum::serve(listener, axum::Router::new().fallback(respond));
        Self { origin, serving: RUNTIME.spawn(serving.into_future()) }
    }
}

impl Drop for Stub {
    fn drop(&mut self) {
        self.serving.abort();
    }
}

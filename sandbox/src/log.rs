//! The record of every request to a platform.

use std::collections::BTreeMap;
use std::sync::Mutex;
use std::time::Instant;

use http::HeaderMap;
use serde_json::{Value as Json, json};

use crate::faults::Effect;
use crate::message::{Request, Response};
use crate::platform::Role;

pub struct Log {
    start: Instant,
    entries: Mutex<Vec<Entry>>,
}

/// Bodies are kept as bytes, which take a fraction of the memory of parsed JSON.
struct Entry {
    platform: &'static str,
    role: Role,
    request: Request,
    fault: Option<Effect>,
    received_at: f64,
    answer: Option<Answer>,
}

struct Answer {
    status: u16,
    headers: HeaderMap,
    body: Vec<u8>,
    at: f64,
}

impl Log {
    pub fn new() -> Self {
        Self { start: Instant::now(), entries: Mutex::default() }
    }

    /// Records a request as it arrives, and gives its index.
    pub fn received(
        &self,
        platform: &'static str,
        role: Role,
        request: &Request,
        fault: Option<Effect>,
    ) -> usize {
        let (request, received_at) = (request.clone(), self.start.elapsed().as_secs_f64());
        let mut entries = self.entries.lock().unwrap();
        entries.push(Entry { platform, role, request, fault, received_at, answer: None });
        entries.len() - 1
    }

    pub fn answered(&self, index: usize, response: &Response) {
        self.entries.lock().unwrap()[index].answer = Some(Answer {
            status: response.status,
            headers: response.headers.clone(),
            body: response.body.clone(),
            at: self.start.elapsed().as_secs_f64(),
        });
    }

    pub fn count(&self) -> usize {
        self.entries.lock().unwrap().len()
    }

    /// The entries from index `first` on.
    pub fn since(&self, first: usize) -> Json {
        let entries = self.entries.lock().unwrap();
        entries.iter().enumerate().skip(first).map(|(index, entry)| entry.show(index)).collect()
    }
}

impl Entry {
    fn show(&self, index: usize) -> Json {
        let answer = self.answer.as_ref();
        json!({
            "index": index,
            "platform": self.platform,
            "role": self.role,
            "method": self.request.method(),
            "path": self.request.path(),
            "query": self.request.query_pairs(),
            "headers": show_headers(&self.request.headers),
            "body": show_body(&self.request.body),
            "fault": self.fault.as_ref().map(|effect| json!(effect)["effect"].take()),
            "receivedAt": self.received_at,
            "status": answer.map(|answer| answer.status),
            "answerHeaders": answer.map(|answer| show_headers(&answer.headers)).unwrap_or_default(),
            "answer": answer.map(|answer| show_body(&answer.body)),
            "answeredAt": answer.map(|answer| answer.at),
        })
    }
}

fn show_headers(headers: &HeaderMap) -> BTreeMap<&str, String> {
    let text = |value: &http::HeaderValue| String::from_utf8_lossy(value.as_bytes()).into_owned();
    headers.iter().map(|(name, value)| (name.as_str(), text(value))).collect()
}

fn show_body(body: &[u8]) -> Json {
    if body.is_empty() {
        return Json::Null;
    }
    serde_json::from_slice(body).unwrap_or_else(|_| String::from_utf8_lossy(body).into())
}

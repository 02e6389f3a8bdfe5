//! The mode in which this process sends nothing that could change anything.
//!
//! Every client asks [`admit`] before it sends such a request. The mode is the whole process's and
//! cannot be left, so no task, retry or clean-up escapes it.

use std::collections::BTreeMap;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex};

use http::Method;
use serde_json::Value as Json;

use crate::operation::{Error, Result, lock};

const WITHHELD: &str = "it was not sent, as this command only reads";

static IS_ON: AtomicBool = AtomicBool::new(false);

tokio::task_local! {
    static TRANSCRIPT: Arc<Mutex<Transcript>>;
}

/// What a piece of work has read, and what it has tried to write.
#[derive(Clone, Default)]
pub struct Transcript {
    /// By path and query. A GET that is here is not sent again.
    pub answers: BTreeMap<String, Json>,
    pub writes: Vec<Write>,
}

#[derive(Clone)]
pub struct Write {
    pub method: Method,
    /// The path and query.
    pub target: String,
    pub body: Json,
}

pub fn enter() {
    IS_ON.store(true, Ordering::SeqCst);
}

/// Lets a request with an effect be sent, unless the mode is on.
pub fn admit(method: &Method, target: &str, body: &[u8]) -> Result<()> {
    if !IS_ON.load(Ordering::SeqCst) {
        return Ok(());
    }
    let body = serde_json::from_slice(body).unwrap_or_default();
    let write = Write { method: method.clone(), target: target.to_owned(), body };
    with_transcript(|transcript| transcript.writes.push(write));
    Err(Error::new(WITHHELD))
}

pub fn is_withheld(error: &Error) -> bool {
    error.message().ends_with(WITHHELD)
}

/// Runs `work`, and gives `transcript` with what that adds to it.
pub async fn transcribe<T>(
    transcript: Transcript,
    work: impl Future<Output = T>,
) -> (T, Transcript) {
    let shared = Arc::new(Mutex::new(transcript));
    let outcome = TRANSCRIPT.scope(shared.clone(), work).await;
    (outcome, std::mem::take(&mut *lock(&shared)))
}

pub fn note_answer(target: &str, answer: &Json) {
    with_transcript(|transcript| transcript.answers.insert(target.to_owned(), answer.clone()));
}

pub fn earlier_answer(target: &str) -> Option<Json> {
    with_transcript(|transcript| transcript.answers.get(target).cloned())?
}

fn with_transcript<T>(visit: impl FnOnce(&mut Transcript) -> T) -> Option<T> {
    TRANSCRIPT.try_with(|transcript| visit(&mut lock(transcript))).ok()
}

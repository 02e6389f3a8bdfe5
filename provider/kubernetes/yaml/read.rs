//! Reads documents from the parser's events. No message quotes the input, which may be secret.

use std::fmt;

use granit_parser::{Parser, ScanError};

use super::builder::{Builder, DEEPEST_NESTING, too_deep};
use crate::kubernetes::Packed;
use crate::machine::without_bom;

/// Leaves room for the largest manifest as a refresh writes it out, in block style.
const MOST_BYTES: usize = 32 << 20;

#[derive(Clone, Debug, PartialEq)]
pub struct Document {
    /// Where its content starts, from 1.
    pub line: usize,
    pub value: Packed,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Malformed {
    pub line: usize,
    pub reason: String,
}

impl Malformed {
    pub fn new(line: usize, reason: impl Into<String>) -> Self {
        Self { line, reason: reason.into() }
    }
}

impl fmt::Display for Malformed {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "line {}: {}", self.line, self.reason)
    }
}

/// Refuses `text` at the line where it passes `most_bytes`, a whole number of MiB.
pub fn check_size(text: &str, most_bytes: usize) -> Result<(), Malformed> {
    if text.len() <= most_bytes {
        return Ok(());
    }
    let line = 1 + newlines(&text.as_bytes()[..most_bytes]);
    Err(Malformed::new(line, format!("the limit of {} MiB is passed", most_bytes >> 20)))
}

/// The documents of `text`, without the empty ones.
pub fn read(text: &str) -> Result<Vec<Document>, Malformed> {
    check_size(text, MOST_BYTES)?;
    if let Some(at) = text.find('\0') {
        let line = 1 + newlines(&text.as_bytes()[..at]);
        return Err(Malformed::new(line, "found a NUL character; save the file as UTF-8"));
    }
    let text = without_bom(text);
    // JSON is not quite YAML: objects may follow each other, and escapes differ.
    if let Some(documents) = read_json(text) {
        return documents;
    }
    // Files that were joined with `---` each bring their own byte-order mark.
    let text = text.replace("\n\u{feff}", "\n");
    let mut builder = Builder::default();
    let options = granit_parser::options! { emit_comments: false };
    for event in Parser::new_from_str_with_options(&text, options) {
        let (event, span) = event.map_err(|error| syntax_error(&text, &error))?;
        let line = span.start.line();
        builder.accept(event, line).map_err(|reason| Malformed::new(line, reason))?;
    }
    Ok(builder.documents)
}

/// Explains a syntax error. It names non-breaking spaces, which come with text from a web page and
/// cannot be seen.
fn syntax_error(text: &str, error: &ScanError) -> Malformed {
    let line = error.marker().line();
    let mut nearby = text.lines().enumerate().take(line).skip(line.saturating_sub(2));
    let cause = nearby.find(|(_, text)| text.contains('\u{a0}'));
    let cause = cause.map(|(at, _)| format!(" (line {} has a non-breaking space)", at + 1));
    Malformed::new(line, error.info() + &cause.unwrap_or_default())
}

fn newlines(bytes: &[u8]) -> usize {
    bytes.iter().filter(|byte| **byte == b'\n').count()
}

/// `None` if `text` is not JSON.
fn read_json(text: &str) -> Option<Result<Vec<Document>, Malformed>> {
    let (mut rest, mut line, mut documents) = (text, 1, Vec::new());
    loop {
        let start = rest.trim_start();
        line += newlines(&rest.as_bytes()[..rest.len() - start.len()]);
        if !start.starts_with('{') {
            return start.is_empty().then_some(Ok(documents));
        }
        let mut values = serde_json::Deserializer::from_str(start).into_iter();
        let value: Packed = values.next()?.ok()?;
        if value.depth() > DEEPEST_NESTING {
            return Some(Err(Malformed::new(line, too_deep())));
        }
        documents.push(Document { line, value });
        let (consumed, after) = start.split_at(values.byte_offset());
        (rest, line) = (after, line + newlines(consumed.as_bytes()));
    }
}

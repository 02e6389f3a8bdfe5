//! Reads documents from the parser's events. No message quotes the input, which may be secret.

use std::collections::HashMap;
use std::fmt;
use std::rc::Rc;

use base64::prelude::{BASE64_STANDARD, Engine as _};
use granit_parser::{Event, Parser, ScalarStyle, ScanError, Tag};
use serde_json::Value as Json;

use super::scalar;
use crate::machine::without_bom;

const MOST_BYTES: usize = 8 << 20;
const DEEPEST_NESTING: usize = 100;
/// Aliases may repeat this many values in all, and [`MOST_BYTES`] of text.
const MOST_REPEATED_VALUES: usize = 100_000;

#[derive(Clone, Debug, PartialEq)]
pub struct Document {
    /// Where its content starts, from 1.
    pub line: usize,
    pub value: Json,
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

/// The documents of `text`, without the empty ones.
pub fn read(text: &str) -> Result<Vec<Document>, Malformed> {
    if text.len() > MOST_BYTES {
        let line = 1 + newlines(&text.as_bytes()[..MOST_BYTES]);
        return Err(Malformed::new(
            line,
            format!("the limit of {} MiB is passed", MOST_BYTES >> 20),
        ));
    }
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

/// Text copied from a web page has spaces that YAML takes for letters, and that nobody can see.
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

fn too_deep() -> String {
    format!("the limit of {DEEPEST_NESTING} levels of nesting is passed")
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
        let mut value = values.next()?.ok()?;
        if tidy_json(&mut value) > DEEPEST_NESTING {
            return Some(Err(Malformed::new(line, too_deep())));
        }
        documents.push(Document { line, value });
        let (consumed, after) = start.split_at(values.byte_offset());
        (rest, line) = (after, line + newlines(consumed.as_bytes()));
    }
}

/// Spells numbers as the YAML reader does, and returns the depth.
fn tidy_json(value: &mut Json) -> usize {
    match value {
        Json::Array(items) => 1 + items.iter_mut().map(tidy_json).max().unwrap_or(0),
        Json::Object(fields) => 1 + fields.values_mut().map(tidy_json).max().unwrap_or(0),
        _ => {
            if let Some(number) = value.as_f64().filter(|_| !value.is_i64()) {
                *value = scalar::from_float(number);
            }
            0
        }
    }
}

/// Aliases share nodes, so that nothing is expanded before its size is known to be allowed.
struct Node {
    content: Content,
    size: Size,
}

enum Content {
    Scalar(Json),
    MergeKey,
    List(Vec<Rc<Node>>),
    Map(Vec<(String, Rc<Node>)>),
}

#[derive(Clone, Copy, Default)]
struct Size {
    values: usize,
    bytes: usize,
    depth: usize,
}

impl Size {
    fn add(&mut self, child: Size) {
        self.values += child.values;
        self.bytes += child.bytes;
        self.depth = self.depth.max(child.depth + 1);
    }
}

impl Node {
    fn to_json(&self) -> Json {
        match &self.content {
            Content::Scalar(value) => value.clone(),
            Content::MergeKey => "<<".into(),
            Content::List(items) => items.iter().map(|item| item.to_json()).collect(),
            // Of equal keys, the last wins.
            Content::Map(entries) => {
                entries.iter().map(|(k, v)| (k.clone(), v.to_json())).collect()
            }
        }
    }
}

/// A list or map whose end has not come yet.
struct Open {
    node: Node,
    anchor: usize,
    line: usize,
    key: Option<Rc<Node>>,
}

#[derive(Default)]
struct Builder {
    open: Vec<Open>,
    anchors: HashMap<usize, Rc<Node>>,
    repeated: Size,
    documents: Vec<Document>,
}

impl Builder {
    fn accept(&mut self, event: Event, line: usize) -> Result<(), String> {
        match event {
            Event::Scalar(text, style, anchor, tag) => {
                let content = scalar_content(&text, style, tag.as_deref())?;
                let size = Size { values: 1, bytes: text.len(), depth: 0 };
                self.finish(Rc::new(Node { content, size }), anchor, line)
            }
            Event::SequenceStart(_, anchor, _) => self.begin(Content::List(vec![]), anchor, line),
            Event::MappingStart(_, anchor, _) => self.begin(Content::Map(vec![]), anchor, line),
            Event::SequenceEnd | Event::MappingEnd => match self.open.pop() {
                Some(open) => self.finish(Rc::new(open.node), open.anchor, open.line),
                None => Ok(()),
            },
            Event::Alias(anchor) => {
                let node = self.anchors.get(&anchor).ok_or("an alias is inside its own anchor")?;
                self.repeated.add(node.size);
                if self.repeated.values > MOST_REPEATED_VALUES || self.repeated.bytes > MOST_BYTES {
                    return Err(format!(
                        "aliases expand past the limit of {MOST_REPEATED_VALUES} values or {} MiB",
                        MOST_BYTES >> 20
                    ));
                }
                self.finish(node.clone(), 0, line)
            }
            _ => Ok(()),
        }
    }

    fn begin(&mut self, content: Content, anchor: usize, line: usize) -> Result<(), String> {
        let node = Node { content, size: Size { values: 1, bytes: 0, depth: 1 } };
        self.open.push(Open { node, anchor, line, key: None });
        if self.open.len() > DEEPEST_NESTING { Err(too_deep()) } else { Ok(()) }
    }

    /// The parser numbers anchors from 1.
    fn finish(&mut self, node: Rc<Node>, anchor: usize, line: usize) -> Result<(), String> {
        if self.open.len() + node.size.depth > DEEPEST_NESTING {
            return Err(too_deep());
        }
        if anchor != 0 {
            self.anchors.insert(anchor, node.clone());
        }
        let Some(parent) = self.open.last_mut() else {
            let value = Some(node.to_json()).filter(|value| !value.is_null());
            self.documents.extend(value.map(|value| Document { line, value }));
            return Ok(());
        };
        parent.node.size.add(node.size);
        match (&mut parent.node.content, parent.key.take()) {
            (Content::Map(entries), Some(key)) => match &key.content {
                Content::Scalar(Json::String(key)) => entries.push((key.clone(), node)),
                Content::Scalar(key) => entries.push((key.to_string(), node)),
                _ => merge(entries, &node)?,
            },
            (Content::List(items), _) => items.push(node),
            _ => match node.content {
                Content::Scalar(Json::Null) | Content::List(_) | Content::Map(_) => {
                    return Err("a key must be text; is this an unrendered template?".to_owned());
                }
                _ => parent.key = Some(node),
            },
        }
        Ok(())
    }
}

/// As in kubectl, merged entries override the keys above them, and the first of several maps wins.
fn merge(entries: &mut Vec<(String, Rc<Node>)>, merged: &Rc<Node>) -> Result<(), String> {
    let maps = match &merged.content {
        Content::List(maps) => maps,
        _ => std::slice::from_ref(merged),
    };
    for map in maps.iter().rev() {
        let Content::Map(more) = &map.content else {
            return Err("`<<` takes a map or a list of maps".to_owned());
        };
        entries.extend_from_slice(more);
    }
    Ok(())
}

fn scalar_content(text: &str, style: ScalarStyle, tag: Option<&Tag>) -> Result<Content, String> {
    let resolved =
        || scalar::resolve(text).ok_or("infinity and NaN cannot be sent; quote the value");
    let fitting = |fits: fn(&Json) -> bool| {
        Some(resolved()?).filter(fits).ok_or("the value is not of the type that its tag names")
    };
    let value = match tag.map(|tag| tag.suffix_in_namespace("tag:yaml.org,2002:")) {
        None if style == ScalarStyle::Plain && text == "<<" => return Ok(Content::MergeKey),
        None if style == ScalarStyle::Plain => resolved()?,
        Some(Some(name)) => match &*name {
            "merge" => return Ok(Content::MergeKey),
            "null" => fitting(Json::is_null)?,
            "bool" => fitting(Json::is_boolean)?,
            "int" => fitting(Json::is_i64)?,
            "float" => fitting(Json::is_number)?,
            "binary" => {
                let bytes = BASE64_STANDARD.decode(text.split_whitespace().collect::<String>());
                String::from_utf8_lossy(&bytes.map_err(|_| "`!!binary` takes base64")?).into()
            }
            _ => text.into(),
        },
        _ => text.into(),
    };
    Ok(Content::Scalar(value))
}

//! Builds documents from the parser's events, packing each list and map as it ends.

use std::collections::HashMap;

use base64::prelude::{BASE64_STANDARD, Engine as _};
use granit_parser::{Event, ScalarStyle, Tag};
use serde_json::Value as Json;

use super::read::Document;
use super::scalar;
use crate::kubernetes::packed::{Fields, List, Packed};

pub const DEEPEST_NESTING: usize = 100;
/// Aliases may repeat this many values in all, and this much text.
const MOST_REPEATED_VALUES: usize = 100_000;
const MOST_REPEATED_BYTES: usize = 8 << 20;
/// Each anchor keeps a copy of its value, so nested ones multiply it.
const MOST_ANCHORED_BYTES: usize = 32 << 20;

pub fn too_deep() -> String {
    format!("the limit of {DEEPEST_NESTING} levels of nesting is passed")
}

#[derive(Clone)]
struct Node {
    content: Content,
    size: Size,
}

#[derive(Clone)]
enum Content {
    Scalar(Json),
    MergeKey,
    Collection(Packed),
}

impl Content {
    fn packed(self) -> Packed {
        match self {
            Self::Scalar(value) => Packed::from(&value),
            Self::MergeKey => "<<".into(),
            Self::Collection(packed) => packed,
        }
    }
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

/// A list or map whose end has not come yet.
struct Open {
    members: Members,
    size: Size,
    anchor: usize,
    line: usize,
}

enum Members {
    List(List),
    /// With the key whose value comes next.
    Map(Fields, Option<Content>),
}

#[derive(Default)]
pub struct Builder {
    open: Vec<Open>,
    anchors: HashMap<usize, Node>,
    anchored_bytes: usize,
    repeated: Size,
    pub documents: Vec<Document>,
}

impl Builder {
    pub fn accept(&mut self, event: Event, line: usize) -> Result<(), String> {
        match event {
            Event::Scalar(text, style, anchor, tag) => {
                let content = scalar_content(&text, style, tag.as_deref())?;
                let size = Size { values: 1, bytes: text.len(), depth: 0 };
                self.finish(Node { content, size }, anchor, line)
            }
            Event::SequenceStart(_, anchor, _) => {
                self.begin(Members::List(List::default()), anchor, line)
            }
            Event::MappingStart(_, anchor, _) => {
                self.begin(Members::Map(Fields::new(), None), anchor, line)
            }
            Event::SequenceEnd | Event::MappingEnd => {
                let Some(Open { members, size, anchor, line }) = self.open.pop() else {
                    return Ok(());
                };
                let content = Content::Collection(match members {
                    Members::List(list) => list.into(),
                    Members::Map(fields, _) => fields.into(),
                });
                self.finish(Node { content, size }, anchor, line)
            }
            Event::Alias(anchor) => {
                let node = self.anchors.get(&anchor).ok_or("an alias is inside its own anchor")?;
                self.repeated.add(node.size);
                let Size { values, bytes, .. } = self.repeated;
                if values > MOST_REPEATED_VALUES || bytes > MOST_REPEATED_BYTES {
                    return Err(format!(
                        "aliases expand past the limit of {MOST_REPEATED_VALUES} values or {} MiB",
                        MOST_REPEATED_BYTES >> 20
                    ));
                }
                self.finish(node.clone(), 0, line)
            }
            _ => Ok(()),
        }
    }

    fn begin(&mut self, members: Members, anchor: usize, line: usize) -> Result<(), String> {
        self.open.push(Open {
            members,
            size: Size { values: 1, bytes: 0, depth: 1 },
            anchor,
            line,
        });
        if self.open.len() > DEEPEST_NESTING { Err(too_deep()) } else { Ok(()) }
    }

    /// The parser numbers anchors from 1.
    fn finish(&mut self, node: Node, anchor: usize, line: usize) -> Result<(), String> {
        if self.open.len() + node.size.depth > DEEPEST_NESTING {
            return Err(too_deep());
        }
        if anchor != 0 {
            self.anchored_bytes += node.size.bytes + node.size.values;
            if self.anchored_bytes > MOST_ANCHORED_BYTES {
                let limit = MOST_ANCHORED_BYTES >> 20;
                return Err(format!("anchors hold more than the limit of {limit} MiB"));
            }
            self.anchors.insert(anchor, node.clone());
        }
        let Some(parent) = self.open.last_mut() else {
            let value = Some(node.content.packed()).filter(|value| !value.is_null());
            self.documents.extend(value.map(|value| Document { line, value }));
            return Ok(());
        };
        parent.size.add(node.size);
        match &mut parent.members {
            Members::List(list) => list.push(&node.content.packed()),
            // If a key is repeated, its last value wins.
            Members::Map(fields, key) => match (key.take(), node.content) {
                (Some(Content::Scalar(Json::String(key))), value) => {
                    drop(fields.insert(key, value.packed()))
                }
                (Some(Content::Scalar(key)), value) => {
                    drop(fields.insert(key.to_string(), value.packed()))
                }
                (Some(_), value) => merge(fields, value.packed())?,
                (None, Content::Scalar(Json::Null) | Content::Collection(_)) => {
                    return Err("a key must be text; is this an unrendered template?".to_owned());
                }
                (None, content) => *key = Some(content),
            },
        }
        Ok(())
    }
}

/// As in kubectl, merged entries override the keys above them, and the first of several maps wins.
fn merge(fields: &mut Fields, merged: Packed) -> Result<(), String> {
    for map in merged.items().unwrap_or_else(|| vec![merged]).iter().rev() {
        fields.extend(map.fields().ok_or("`<<` takes a map or a list of maps")?);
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

//! Finds the writes that a resource's `update` would send, by calling it in read-only mode.
//!
//! An update writes only what differs, so each value of the object is made to differ in turn.

use std::time::Duration;

use futures::{StreamExt, stream};

use crate::net::read_only::{Transcript, Write, transcribe};
use crate::resource::erased::{Found, Start};
use crate::resource::lifecycle::ResourceType;
use crate::resource::shape::{Field, Shape, ValueType, has};
use crate::resource::{Context, Readiness, Value};

/// An update that finds nothing to write may go on to wait for something.
const PATIENCE: Duration = Duration::from_secs(15);
const AT_ONCE: usize = 8;
const STAND_IN: &str = "x";

pub struct Rehearsed {
    pub write: Write,
    /// All that had been read by then.
    pub transcript: Transcript,
    /// Whether the update asks for the object exactly as it is. Any value that its request changes
    /// is then a loss.
    pub is_faithful: bool,
}

pub struct Rehearsal<'a> {
    pub resource: &'a ResourceType,
    pub cx: &'a Context,
    pub id: &'a str,
    pub found: &'a Found,
    /// What the read of `found` saw.
    pub transcript: &'a Transcript,
}

impl Rehearsal<'_> {
    pub async fn run(&self) -> Vec<Rehearsed> {
        let shape = self.resource.inputs();
        let actual = &with_write_only(shape, &self.found.inputs);
        let tries = stream::iter(variations(shape, actual)).map(|varied| async move {
            // Some updates ask the vendor again, and so write only for a value that is really new.
            match self.update(&varied, actual, true).await {
                writes if writes.is_empty() => self.update(actual, &varied, false).await,
                writes => writes,
            }
        });
        tries.buffered(AT_ONCE).concat().await
    }

    async fn update(&self, live: &Value, target: &Value, is_faithful: bool) -> Vec<Rehearsed> {
        let start = Start {
            id: self.id,
            live,
            outputs: &self.found.outputs,
            raw: self.found.raw.clone(),
            program: target,
            earlier: &[live],
            resumed: false,
            readiness: Readiness::Ready,
        };
        let cx = self.cx.with_operation(self.cx.limited_to(PATIENCE));
        let answers = self.transcript.answers.clone();
        let update = self.resource.handler.update(&cx, target, start);
        let (_, transcript) = transcribe(Transcript { answers, writes: Vec::new() }, update).await;
        let writes = transcript.writes.iter().cloned();
        writes
            .map(|write| Rehearsed { write, transcript: transcript.clone(), is_faithful })
            .collect()
    }
}

/// `value` with a stand-in for each text that no read gives and no write can do without.
fn with_write_only(shape: &Shape, value: &Value) -> Value {
    let mut filled = shape.map_children(value, &mut |shape, it| Some(with_write_only(shape, it)));
    for Field { name, shape, .. } in shape.fields() {
        if has!(shape, WriteOnly) && matches!(shape.kind, ValueType::Text { .. }) {
            filled.set(name, Some(Value::Text(STAND_IN.to_owned())));
        }
    }
    filled
}

/// `value` with one scalar changed, for each that an update can change. Of a list or map, only the
/// first item is varied.
fn variations(shape: &Shape, value: &Value) -> Vec<Value> {
    if has!(shape, Replaces | Output) || shape.is_unreadable() {
        return Vec::new();
    }
    match value {
        Value::Bool(flag) => vec![Value::Bool(!flag)],
        Value::Number(number) => vec![Value::Number(number + 1.0)],
        Value::Text(text) if matches!(shape.kind, ValueType::Text { .. }) => {
            vec![Value::Text(format!("{text}{STAND_IN}"))]
        }
        Value::List(items) => {
            let varied = items.iter().take(1).flat_map(|first| variations(shape.item(), first));
            varied.map(|first| Value::List([&[first], &items[1..]].concat())).collect()
        }
        Value::Object(entries) => {
            let most = if shape.fields().is_empty() { 1 } else { entries.len() };
            let varied = entries.iter().take(most).flat_map(|(key, entry)| {
                variations(shape.entry(key), entry).into_iter().map(move |varied| {
                    let mut whole = value.clone();
                    whole.set(key, Some(varied));
                    whole
                })
            });
            varied.collect()
        }
        _ => Vec::new(),
    }
}

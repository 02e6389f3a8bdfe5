//! The tree that every generic step walks: a declared struct, with its type erased.

use std::sync::{Arc, LazyLock};

use heck::ToSnakeCase;
use regex::Regex;

use super::declare::flag::Flag;
use super::path::{Path, Step};
use super::value::Value;
use crate::operation::redact;

#[derive(Clone, Debug)]
pub struct Shape {
    pub kind: ValueType,
    pub flags: Vec<Flag>,
}

#[derive(Clone, Debug)]
pub enum ValueType {
    Bool,
    Integer(Bounds),
    Number(Bounds),
    Text {
        length: Bounds,
        pattern: Option<Pattern>,
    },
    Choice(Choice),
    List {
        item: Box<Shape>,
        length: Bounds,
    },
    Map(Box<Shape>),
    Object(Object),
    /// One of several scalar types.
    Either(Vec<Shape>),
    Any,
}

#[derive(Clone, Copy, Debug, Default)]
pub struct Bounds {
    pub min: Option<f64>,
    pub max: Option<f64>,
}

/// A regular expression, compiled when Check first needs it.
#[derive(Clone)]
pub struct Pattern {
    pub source: String,
    /// A trait object, or the compiler would check each of regex's types again for every async
    /// function that holds a [`Shape`].
    test: Arc<dyn Fn(&str) -> bool + Send + Sync>,
}

#[derive(Clone, Debug)]
pub struct Choice {
    pub name: String,
    pub doc: String,
    pub open: bool,
    pub variants: Vec<Variant>,
}

#[derive(Clone, Debug)]
pub struct Variant {
    pub name: String,
    pub text: String,
    pub doc: String,
}

#[derive(Clone, Debug, Default)]
pub struct Object {
    pub name: String,
    pub doc: String,
    pub fields: Vec<Field>,
}

#[derive(Clone, Debug)]
pub struct Field {
    pub name: String,
    /// Kept, because every answer of a vendor that spells it so is searched for it.
    pub snake_name: String,
    pub doc: String,
    pub shape: Shape,
    /// The Rust type needs a value. The user need not give one if there is a default.
    pub required: bool,
    pub default: Option<Value>,
}

static ANY: Shape = Shape { kind: ValueType::Any, flags: Vec::new() };

/// Whether a shape has a flag that matches the pattern.
macro_rules! has {
    ($shape:expr, $($flag:pat_param)|+) => {{
        use $crate::resource::Flag::*;
        $shape.flags.iter().any(|flag| matches!(flag, $($flag)|+))
    }};
}

/// What a shape's flag of this name holds.
macro_rules! flag_value {
    ($shape:expr, $flag:ident) => {
        $shape.flags.iter().find_map(|flag| match flag {
            $crate::resource::Flag::$flag(value) => Some(*value),
            _ => None,
        })
    };
}
pub(super) use {flag_value, has};

impl Shape {
    pub fn plain(kind: ValueType) -> Self {
        Self { kind, flags: Vec::new() }
    }

    pub fn text() -> Self {
        Self::plain(ValueType::Text { length: Bounds::default(), pattern: None })
    }

    pub fn object(doc: &str, fields: Vec<Field>) -> Self {
        Self::plain(ValueType::Object(Object { name: String::new(), doc: doc.to_owned(), fields }))
    }

    /// The fields of an object; none for anything else.
    pub fn fields(&self) -> &[Field] {
        match &self.kind {
            ValueType::Object(object) => &object.fields,
            _ => &[],
        }
    }

    pub fn field(&self, name: &str) -> Option<&Field> {
        self.fields().iter().find(|field| field.name == name)
    }

    /// The shape of a list's items. For any other shape, it is the one that accepts anything.
    pub fn item(&self) -> &Self {
        match &self.kind {
            ValueType::List { item, .. } => item,
            _ => &ANY,
        }
    }

    /// The shape of what an object or a map holds under `key`, likewise.
    pub fn entry(&self, key: &str) -> &Self {
        match &self.kind {
            ValueType::Map(item) => item,
            _ => self.field(key).map_or(&ANY, |field| &field.shape),
        }
    }

    /// The shape at `path`, if a value of this shape can have anything there.
    pub fn at(&self, path: &Path) -> Option<&Self> {
        path.steps().iter().try_fold(self, |shape, step| match (&shape.kind, step) {
            (ValueType::Any, _) => Some(shape),
            (ValueType::Object(_), Step::Key(key)) => shape.field(key).map(|field| &field.shape),
            (ValueType::Map(item), Step::Key(_) | Step::Any)
            | (ValueType::List { item, .. }, Step::Index(_) | Step::Any) => Some(&**item),
            _ => None,
        })
    }

    /// Whether every key in `path` is a field's name, and so none is the user's own text.
    pub fn declares(&self, path: &Path) -> bool {
        let last = path.steps().iter().try_fold(self, |shape, step| match step {
            Step::Key(key) => shape.field(key).map(|field| &field.shape),
            _ => Some(shape.item()),
        });
        last.is_some()
    }

    /// `path` for a message. The names of our own fields stay unmasked, even if a secret spells one.
    pub fn mention(&self, path: &Path) -> String {
        let mention = format!("`{path}`");
        if self.declares(path) {
            redact::own_words(&mention);
        }
        mention
    }

    /// Reads a path that resource code has spelt out. Under test, one that names nothing panics.
    pub fn path(&self, text: &str) -> Path {
        let path = Path::parse(text);
        debug_assert!(self.at(&path).is_some(), "the property path `{text}` names nothing");
        path
    }

    pub fn doc(&self) -> &str {
        match &self.kind {
            ValueType::Object(object) => &object.doc,
            _ => "",
        }
    }

    pub fn is_set(&self) -> bool {
        has!(self, Set | KeyedBy(_))
    }

    /// Whether no read can tell its value.
    pub fn is_unreadable(&self) -> bool {
        has!(self, WriteOnly | Local | Trigger)
    }

    /// Whether this shape, or any within it, passes `test`.
    pub fn any(&self, test: &dyn Fn(&Self) -> bool) -> bool {
        test(self)
            || match &self.kind {
                ValueType::List { item, .. } | ValueType::Map(item) => item.any(test),
                _ => self.fields().iter().any(|field| field.shape.any(test)),
            }
    }

    /// Rebuilds `value` with `change` applied to each direct child. `None` drops the child.
    /// Keys that no field declares stay as they are.
    pub fn map_children(
        &self,
        value: &Value,
        change: &mut dyn FnMut(&Self, &Value) -> Option<Value>,
    ) -> Value {
        let rebuilt = match (&self.kind, value.peek()) {
            (ValueType::List { item, .. }, Value::List(items)) => {
                Value::List(items.iter().filter_map(|each| change(item, each)).collect())
            }
            (ValueType::Map(_) | ValueType::Object(_), Value::Object(entries)) => {
                let changed = entries.iter().filter_map(|(key, entry)| {
                    let shape = match &self.kind {
                        ValueType::Map(item) => Some(&**item),
                        _ => self.field(key).map(|field| &field.shape),
                    };
                    let entry = shape.map_or_else(|| Some(entry.clone()), |s| change(s, entry));
                    Some((key.clone(), entry?))
                });
                Value::object(changed)
            }
            (_, other) => other.clone(),
        };
        rebuilt.secret_if(value.is_secret())
    }
}

impl Field {
    pub fn optional(name: &str, doc: &str, shape: Shape) -> Self {
        let (snake_name, name, doc) = (name.to_snake_case(), name.to_owned(), doc.to_owned());
        Self { name, snake_name, doc, shape, required: false, default: None }
    }

    /// Whether the user must set it.
    pub fn is_required_input(&self) -> bool {
        self.required && self.default.is_none() && !has!(self.shape, Output | AutoNamed(_))
    }

    /// Its value in `object`, or else its default.
    pub fn value_in<'a>(&'a self, object: Option<&'a Value>) -> Option<&'a Value> {
        object.and_then(|object| object.get(&self.name)).or(self.default.as_ref())
    }
}

impl Pattern {
    pub fn new(source: &str) -> Self {
        let text = source.to_owned();
        let compiled = LazyLock::new(move || Regex::new(&text).ok());
        let test = move |text: &str| compiled.as_ref().is_some_and(|regex| regex.is_match(text));
        Self { source: source.to_owned(), test: Arc::new(test) }
    }

    pub fn matches(&self, text: &str) -> bool {
        (self.test)(text)
    }
}

impl std::fmt::Debug for Pattern {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        self.source.fmt(formatter)
    }
}

//! What a field's declaration can say beyond its type, doc comment, default and range.
//!
//! ```ignore
//! /// The CPU, in millicores.
//! #[schemars(range(min = 10), extend("default" = 500))]
//! cpu: u32,
//! /// The environment that it runs in.
//! #[schemars(transform = flags([Replaces, ReadFrom("environment.id"), NotSent]))]
//! environment_id: String,
//! ```
//!
//! An optional input that the program never set is not managed: its live value is no drift, and
//! survives updates. One that the program drops is reset.

use std::cell::RefCell;

use schemars::Schema;
use schemars::transform::Transform;
use serde_json::Value as Json;

use crate::json::items;

#[derive(Clone, Copy, Debug)]
pub enum Flag {
    // What a change does.
    /// A change replaces the resource.
    Replaces,
    /// On a bool: the resource holds data, so a replacement fails in preview unless this is true.
    AllowsReplacement,
    /// It is part of the ID, which cannot be secret: Check warns when it is given as one.
    InId,
    /// Generated from the logical name when unset. Declare it as a plain `String`.
    AutoNamed(NameStyle),
    /// On an input or output: objects with the same ID are different ones if this differs.
    Identifies,
    /// It chooses the cluster, account or region to act on. Empty text is refused, as it would
    /// silently choose the default one.
    SelectsTarget,

    // Who owns the value.
    /// The server picks it when unset, and dropping it from the program keeps the live value.
    ServerFilled,
    /// On a top-level input with a default: when it is unset, this picks one that depends on the
    /// other inputs, given the old ones too. The declared default is that of state which lacks it.
    DefaultedBy(fn(inputs: &Json, old: Option<&Json>) -> Json),
    /// The vendor may rightly keep another value than it was sent, so a write is not verified here.
    Adjusted,
    /// Dropping it leaves a default that only the vendor knows, so its removal is not verified.
    ResetsToVendorDefault,
    /// Unset means absent, so a live value is drift. For alternatives, of which one is set.
    AlwaysManaged,
    /// On a set or map: entries that the program does not list belong to others and are no drift.
    Shared,
    /// Only the server sets it, and it is ignored as an input. For IDs inside list items.
    Output,
    /// Sent but never returned: state keeps it. Declare it as an `Option`, so that imports work.
    WriteOnly,
    /// On a write-only input: Create fails without it, before any request.
    NeededToCreate,
    /// Steers the provider and is never sent. A change only rewrites state.
    Local,
    /// Never sent, like `Local`, but a change calls the resource's `update`.
    Trigger,

    // Outputs.
    /// An update cannot change it, so it stays known in previews.
    Stable,
    /// As `Stable`, as long as this input of the same object does not change.
    StableWhile(&'static str),
    /// On an `Option` that every read fills: the TypeScript and Python SDKs do not type it as
    /// optional. The field stays an `Option` because a release has typed it so, or because older
    /// state lacks it.
    AlwaysSet,
    /// State keeps what `Context::record` gave it. What `read` returns is used on import only.
    Recorded,
    /// Secret whenever the input at this dotted path holds a secret, or did before the last write.
    DerivedFrom(&'static str),

    // Secrets.
    Secret,
    /// Programs often keep a secret here. An import cannot see the program, so it marks the value.
    SecretOnImport,
    /// Secret when its text passes this test.
    SecretWhen(fn(&str) -> bool),
    /// The vendor repeats it in other resources, whose fields take `SecretWhen(is_handed_down)`.
    HandedDown,

    // Comparing. The three for text also apply to the items of a list or map.
    /// A list whose order means nothing.
    Set,
    /// A set of objects that these fields identify.
    KeyedBy(&'static [&'static str]),
    IgnoresCase,
    /// Two texts are equal when this gives the same result for both, as [`as_json`] does.
    ComparedBy(fn(&str) -> String),
    /// Check refuses text for which this gives a reason. The reason must not quote the text.
    CheckedBy(fn(&str) -> Result<(), String>),

    // The vendor's JSON: see `resource::wire`.
    /// The field's dotted path in the vendor's JSON, where that is not just its name.
    Wire(&'static str),
    /// Its dotted path in answers, where that differs from requests.
    ReadFrom(&'static str),
    /// Left out of the request body: it goes into the URL or a call of its own.
    NotSent,

    // Documentation and look-ups.
    /// Check warns with this text when it is set.
    Deprecated(&'static str),
    /// A program that `discover` writes reads this text from a file.
    KeptInFile,
    /// On a setting: the environment variables that stand in for it, in order.
    Env(&'static [&'static str]),
    /// On a field of a List query: it takes the ID of a resource with this token.
    Parent(&'static str),
}

/// The alphabet of a generated name. Its length obeys the field's `length(max)`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum NameStyle {
    /// The logical name as it is.
    Free,
    /// Lower-case letters, digits and inner hyphens, with a letter first.
    Label,
}

/// Several flags for one `transform =`.
pub fn flags<const N: usize>(flags: [Flag; N]) -> impl Transform {
    move |schema: &mut Schema| flags.into_iter().for_each(|mut flag| flag.transform(schema))
}

/// For [`Flag::CheckedBy`]: refuses the text for `reason` unless the rule `holds`.
pub fn rule(holds: bool, reason: &str) -> Result<(), String> {
    if holds { Ok(()) } else { Err(reason.to_owned()) }
}

/// For [`Flag::ComparedBy`]: ignores the layout and key order of JSON text.
pub fn as_json(text: &str) -> String {
    serde_json::from_str::<Json>(text).map_or_else(|_| text.to_owned(), |json| json.to_string())
}

const KEY: &str = "x-flags";

thread_local! {
    /// Flags can hold functions, which a JSON schema cannot. It holds positions in this table.
    static DECLARED: RefCell<Vec<Flag>> = const { RefCell::new(Vec::new()) };
}

impl Transform for Flag {
    fn transform(&mut self, schema: &mut Schema) {
        let position = DECLARED.with_borrow_mut(|declared| {
            declared.push(*self);
            declared.len() - 1
        });
        let positions = schema.ensure_object().entry(KEY).or_insert(Json::Array(Vec::new()));
        if let Json::Array(positions) = positions {
            positions.push(position.into());
        }
    }
}

/// The flags on a schema that this thread generated.
pub(in crate::resource) fn declared_on(schema: &Json) -> Vec<Flag> {
    let positions = items(&schema[KEY]).iter().filter_map(Json::as_u64);
    DECLARED.with_borrow(|all| positions.filter_map(|at| all.get(at as usize).copied()).collect())
}

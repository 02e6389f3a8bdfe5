//! The three things that a platform module implements. None of them sees an unknown or a secret
//! mark, and none is told that it runs in a preview.

use async_trait::async_trait;
use jiff::Timestamp;
use schemars::JsonSchema;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::Value as Json;

use super::description::Description;
use crate::net::Http;
use crate::operation::{Operation, Result};
use crate::resource::{Context, Differences, Findings};

/// A struct of declared fields. See [`super::flag`].
pub trait Model: Serialize + DeserializeOwned + JsonSchema + Send + Sync + 'static {}
impl<T: Serialize + DeserializeOwned + JsonSchema + Send + Sync + 'static> Model for T {}

/// For a resource with no outputs of its own, or a List with no query.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Nothing {}

/// A platform's client, made from its settings when a call first needs it.
#[async_trait]
pub trait Platform: Sized + Send + Sync + 'static {
    /// The configuration key that holds the settings.
    const KEY: &'static str;
    type Settings: Model;
    /// The fields of answers that no write can set, whose absence from a write `doctor` passes
    /// over. Each is the end of a dotted path, a whole path after a dot, or a key's start and `*`.
    const SERVER_OWNED: &'static [&'static str] = &[];
    /// The paths in answers that hold a list for a declared object, or the reverse, and are read by
    /// hand. `doctor` expects that of them.
    const RESHAPED: &'static [&'static str] = &[];

    /// Fields with the flag `Env` arrive filled in. Must not use the network.
    fn connect(settings: Self::Settings, http: &Http) -> Result<Self>;

    /// Signs in, and says as whom. It only reads.
    async fn identity(&self, op: &Operation) -> Result<Identity>;
}

/// Whose credentials a platform's client uses.
#[derive(Clone, Debug)]
pub struct Identity {
    /// The user, account or service principal, as the vendor names it. It is never a secret.
    pub principal: String,
    /// The setting, environment variable or file that the credentials came from.
    pub source: String,
}

/// Implemented by the struct of a resource's inputs, whose doc comment describes the resource.
#[async_trait]
pub trait Resource: Model {
    /// What the resource returns beside its inputs.
    type Outputs: Model;
    /// What List takes. The look-up function takes it too.
    type Query: Model;

    fn describe() -> Description;

    /// Rules that span fields. `old` is `None` for a new resource.
    ///
    /// Where an input is unknown, this and `diff` run with several guesses in its place, and only
    /// what they find for every guess counts.
    fn check(&self, _old: Option<&Self>, _findings: &mut Findings) {}

    /// Amends the differences that the flags give, or refuses the change. Must be pure.
    fn diff(&self, _saved: &Saved<Self>, _differences: &mut Differences) {}

    /// The run leaves this resource as it is. It may only warn, of what that means for other steps.
    async fn unchanged(_cx: &Context, _saved: &Saved<Self>) {}

    /// A read-only trial of a create, or of an update of `saved`. Runs when every input is known.
    async fn preview(&self, _cx: &Context, _saved: Option<&Saved<Self>>) -> Result<()> {
        Ok(())
    }

    /// Judges a new value of the input that [`Description::preflight_on`] names. It only reads.
    ///
    /// Unlike `preview`, it runs although other inputs are unknown. Those keep their saved values.
    async fn preflight(
        &self,
        _cx: &Context,
        _saved: Option<&Saved<Self>>,
        _moment: Moment,
    ) -> Result<()> {
        Ok(())
    }

    /// Makes the object, calls [`Context::created`] at once, and returns when it is ready.
    async fn create(&self, cx: &Context) -> Result<()>;

    /// The object as it is now, or `None` if it is certainly gone. Also gives the outputs of
    /// create and update. The framework puts back write-only values and the user's spelling.
    async fn read(cx: &Context, saved: &Saved<Self>) -> Result<Option<Live<Self>>>;

    /// Writes whatever differs between `change.live` and `self`, and returns when it is ready.
    ///
    /// `self` is the live object with what the program manages laid over it, so it can be written
    /// whole, and parts that need no write are `==`.
    async fn update(&self, cx: &Context, change: &Change<Self>) -> Result<()>;

    /// Returns when the object is gone. One that is gone already is a success.
    async fn delete(cx: &Context, saved: &Saved<Self>) -> Result<()>;

    /// The databases and volumes that would be deleted with this object, though they belong to
    /// other resources, as in "the database `orders`". A replacement never takes them along.
    async fn data_within(_cx: &Context, _saved: &Saved<Self>) -> Result<Vec<String>> {
        Ok(Vec::new())
    }

    /// Where to look for the object of a `create` of these inputs that was killed. It only reads.
    async fn leftovers(&self, _cx: &Context) -> Result<Leftovers> {
        Ok(Leftovers::ListedByName)
    }

    /// Records, with [`Context::record`], the parts that a killed update to these inputs has made
    /// `since` it began. It only reads.
    async fn reclaim(&self, _cx: &Context, _saved: &Saved<Self>, _since: Timestamp) -> Result<()> {
        Ok(())
    }

    /// Whether a deletion is under way, for an object whose readiness does not show that.
    async fn is_being_deleted(_cx: &Context, _saved: &Saved<Self>) -> Result<bool> {
        Ok(false)
    }

    /// How a program that `discover` writes should declare this object.
    fn advice(_saved: &Saved<Self>) -> Advice {
        Advice::default()
    }

    /// Every matching object, in any order. The framework pages.
    async fn list(cx: &Context, query: &Self::Query) -> Result<Vec<Listed>>;
}

/// Implemented by the struct of a function's arguments, whose doc comment describes it.
#[async_trait]
pub trait Function: Model {
    const MODULE: &'static str;
    const NAME: &'static str;
    type Output: Model;

    async fn call(&self, cx: &Context) -> Result<Self::Output>;
}

/// What Pulumi knows of an object. Whatever it lacks is empty, zero or false.
pub struct Saved<R: Resource> {
    pub id: String,
    /// What the program asks for. During a create or update, these are the new inputs.
    pub inputs: R,
    /// The same fields as they were last read, whether or not the program manages them.
    pub last_seen: R,
    pub outputs: R::Outputs,
    /// An import, `.get` or look-up: `id` is as the user typed it, and little else is known.
    pub is_import: bool,
    /// True for the read before or after a write, if no earlier write is unfinished. Such a read
    /// may skip a part that is in neither `inputs` nor `last_seen`.
    pub is_around_write: bool,
}

/// What `read` found.
pub struct Live<R: Resource> {
    pub inputs: R,
    pub outputs: R::Outputs,
    pub readiness: Readiness,
    /// When the vendor made it. This is how `recover` tells a killed run's object from another's.
    pub created_at: Option<Timestamp>,
    /// The canonical ID, if it can differ from the one that was asked for.
    pub id: Option<String>,
    /// The vendor's own answers, handed to `update` so that it need not fetch them again.
    pub raw: Json,
    /// What a refresh, an import or a finished write tells the user.
    pub warning: Option<String>,
}

impl<R: Resource> Live<R> {
    pub fn new(inputs: R, outputs: R::Outputs, readiness: Readiness) -> Self {
        Self {
            inputs,
            outputs,
            readiness,
            created_at: None,
            id: None,
            raw: Json::Null,
            warning: None,
        }
    }

    /// Takes the vendor's RFC 3339 timestamp. Anything else leaves the time unknown.
    pub fn with_created_at(mut self, timestamp: &Json) -> Self {
        self.created_at = timestamp.as_str().and_then(|text| text.parse().ok());
        self
    }

    pub fn with_id(mut self, id: impl Into<String>) -> Self {
        self.id = Some(id.into());
        self
    }

    pub fn with_warning(mut self, warning: Option<impl Into<String>>) -> Self {
        self.warning = warning.map(Into::into);
        self
    }

    pub fn with_raw(mut self, raw: Json) -> Self {
        self.raw = raw;
        self
    }
}

/// How far an object is from being done. The text says what was seen, as in "it is UPGRADING".
///
/// An object is `Ready` whatever its state if the program has opted out of waiting for it.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub enum Readiness {
    #[default]
    Ready,
    /// It will become ready, or fail, with no further write.
    Working(String),
    /// It will not become ready until a write or a person repairs it.
    Failed(String),
}

impl Readiness {
    /// Why it is not ready; `None` if it is.
    pub fn reason(&self) -> Option<&str> {
        match self {
            Self::Ready => None,
            Self::Working(reason) | Self::Failed(reason) => Some(reason),
        }
    }
}

/// What [`Resource::advice`] gives.
#[derive(Default)]
pub struct Advice {
    /// It gets the option `protect`.
    pub holds_data: bool,
    /// It gets the option `retainOnDelete`.
    pub is_retained: bool,
    /// It cannot be deleted before its parent, and so gets the option `deletedWith`.
    pub goes_with_parent: bool,
    /// The inputs that have the value which the vendor would choose anyway.
    pub vendor_defaults: &'static [&'static str],
}

impl Advice {
    pub fn holds_data() -> Self {
        Self { holds_data: true, ..Self::default() }
    }
}

/// When [`Resource::preflight`] runs.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Moment {
    Preview,
    BeforeWrite,
}

/// Where the object of a killed `create` is, if that got as far as making one.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Leftovers {
    /// `list` shows it under its `name` input, given those inputs that are also in its query.
    ListedByName,
    /// It is one of these IDs, which need not exist.
    Among(Vec<String>),
    /// The resource makes no object of its own, so its `create` can simply run again.
    Repeatable,
}

/// What an update starts from.
pub struct Change<R: Resource> {
    pub id: String,
    /// The object as just read, with the write-only values that it is known to hold.
    pub live: R,
    pub outputs: R::Outputs,
    pub raw: Json,
    /// The new inputs alone, for APIs that track who set which field.
    pub program: R,
    /// The saved inputs, then those of each failed attempt since.
    pub earlier: Vec<R>,
    /// The last create or update did not finish. `live` then holds no write-only value or trigger.
    pub resumed: bool,
    /// What the same read said. `update` repairs a failed object, even if no input differs.
    pub readiness: Readiness,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Listed {
    /// An ID that imports.
    pub id: String,
    pub name: String,
}

//! Puts each typed resource and function behind one trait object, so that everything above is
//! compiled once.

use std::marker::PhantomData;
use std::panic::AssertUnwindSafe;

use futures::FutureExt;
use futures::future::BoxFuture;
use jiff::Timestamp;
use serde_json::Value as Json;

use super::Advice;
use super::codec::{decode, encode};
use super::lifecycle::Existing;
use super::lifecycle::record::Record;
use super::lower::shape_of;
use super::value::Value;
use super::{
    Change, Context, Differences, Findings, Function, Leftovers, Listed, Live, Moment, Readiness,
    Resource, Saved,
};
use crate::operation::{During, Error, Result};

type Pending<'a, T> = BoxFuture<'a, Result<T>>;

/// [`Live`], untyped.
pub struct Found {
    pub id: Option<String>,
    pub inputs: Value,
    pub outputs: Value,
    pub readiness: Readiness,
    pub created_at: Option<Timestamp>,
    pub raw: Json,
    pub warning: Option<String>,
}

impl Found {
    pub fn warn(&self, cx: &Context) {
        self.warning.iter().for_each(|warning| cx.warn(warning));
    }
}

/// [`Resource`], untyped. A value that cannot be decoded is an error, so that no guard is skipped.
pub trait Handler: Send + Sync {
    fn check(&self, inputs: &Value, old: Option<&Value>, findings: &mut Findings) -> Result<()>;
    fn diff(
        &self,
        inputs: &Value,
        existing: &Existing,
        differences: &mut Differences,
    ) -> Result<()>;
    fn advice(&self, existing: &Existing) -> Result<Advice>;
    fn preview<'a>(
        &self,
        cx: &'a Context,
        inputs: &'a Value,
        existing: Option<&'a Existing>,
    ) -> Pending<'a, ()>;
    fn preflight<'a>(
        &self,
        cx: &'a Context,
        inputs: &'a Value,
        existing: Option<&'a Existing>,
        moment: Moment,
    ) -> Pending<'a, ()>;
    fn unchanged<'a>(&self, cx: &'a Context, existing: &'a Existing) -> Pending<'a, ()>;
    fn create<'a>(&self, cx: &'a Context, inputs: &'a Value) -> Pending<'a, ()>;
    fn read_once<'a>(
        &self,
        cx: &'a Context,
        existing: &'a Existing,
        is_import: bool,
    ) -> Pending<'a, Option<Found>>;
    fn update<'a>(&self, cx: &'a Context, target: &'a Value, start: Start<'a>) -> Pending<'a, ()>;
    fn delete<'a>(&self, cx: &'a Context, existing: &'a Existing) -> Pending<'a, ()>;
    fn data_within<'a>(&self, cx: &'a Context, existing: &'a Existing) -> Pending<'a, Vec<String>>;
    fn leftovers<'a>(&self, cx: &'a Context, inputs: &'a Value) -> Pending<'a, Leftovers>;
    fn reclaim<'a>(
        &self,
        cx: &'a Context,
        inputs: &'a Value,
        existing: &'a Existing,
        since: Timestamp,
    ) -> Pending<'a, ()>;
    fn is_being_deleted<'a>(&self, cx: &'a Context, existing: &'a Existing) -> Pending<'a, bool>;
    fn list<'a>(&self, cx: &'a Context, query: &'a Value) -> Pending<'a, Vec<Listed>>;
}

impl dyn Handler {
    /// A read can take several requests, and the object can go between two of them. Only a fresh
    /// read tells whether it is the object that is gone, or something that it refers to.
    pub async fn read(
        &self,
        cx: &Context,
        existing: &Existing,
        is_import: bool,
    ) -> Result<Option<Found>> {
        match self.read_once(cx, existing, is_import).await {
            Err(error) if error.is_absence() => self.read_once(cx, existing, is_import).await,
            outcome => outcome,
        }
    }
}

/// [`Change`], untyped.
pub struct Start<'a> {
    pub id: &'a str,
    pub live: &'a Value,
    pub outputs: &'a Value,
    pub raw: Json,
    pub program: &'a Value,
    pub earlier: &'a [&'a Value],
    pub resumed: bool,
    pub readiness: Readiness,
}

pub struct Typed<R>(pub PhantomData<R>);

impl<R: Resource> Handler for Typed<R> {
    fn check(&self, inputs: &Value, old: Option<&Value>, findings: &mut Findings) -> Result<()> {
        let old = old.map(decode::<R>).transpose().during("reading the saved inputs")?;
        decode::<R>(inputs)?.check(old.as_ref(), findings);
        Ok(())
    }

    fn diff(
        &self,
        inputs: &Value,
        existing: &Existing,
        differences: &mut Differences,
    ) -> Result<()> {
        differences.shape = Some(shape_of::<R>());
        let saved = saved(existing, false).during("reading the saved state")?;
        decode::<R>(inputs)?.diff(&saved, differences);
        Ok(())
    }

    fn preview<'a>(
        &self,
        cx: &'a Context,
        inputs: &'a Value,
        existing: Option<&'a Existing>,
    ) -> Pending<'a, ()> {
        contained(Box::pin(async move {
            let saved = existing.map(|existing| saved(existing, false)).transpose()?;
            decode::<R>(inputs)?.preview(cx, saved.as_ref()).await
        }))
    }

    fn preflight<'a>(
        &self,
        cx: &'a Context,
        inputs: &'a Value,
        existing: Option<&'a Existing>,
        moment: Moment,
    ) -> Pending<'a, ()> {
        contained(Box::pin(async move {
            let saved = existing.map(|existing| saved(existing, false)).transpose()?;
            decode::<R>(inputs)?.preflight(cx, saved.as_ref(), moment).await
        }))
    }

    fn advice(&self, existing: &Existing) -> Result<Advice> {
        Ok(R::advice(&saved(existing, true)?))
    }

    fn unchanged<'a>(&self, cx: &'a Context, existing: &'a Existing) -> Pending<'a, ()> {
        contained(Box::pin(async move {
            R::unchanged(cx, &saved(existing, false)?).await;
            Ok(())
        }))
    }

    fn create<'a>(&self, cx: &'a Context, inputs: &'a Value) -> Pending<'a, ()> {
        contained(Box::pin(async move { decode::<R>(inputs)?.create(cx).await }))
    }

    fn read_once<'a>(
        &self,
        cx: &'a Context,
        existing: &'a Existing,
        is_import: bool,
    ) -> Pending<'a, Option<Found>> {
        contained(Box::pin(async move {
            let is_around_write =
                cx.is_writing && Record::of(&existing.outputs).unfinished.is_none();
            let live =
                R::read(cx, &Saved { is_around_write, ..saved(existing, is_import)? }).await?;
            Ok(live.map(|Live { inputs, outputs, readiness, created_at, id, raw, warning }| {
                Found {
                    warning,
                    id,
                    inputs: encode(&inputs),
                    outputs: encode(&outputs),
                    readiness,
                    created_at,
                    raw,
                }
            }))
        }))
    }

    fn update<'a>(&self, cx: &'a Context, target: &'a Value, start: Start<'a>) -> Pending<'a, ()> {
        contained(Box::pin(async move {
            let change = Change::<R> {
                id: start.id.to_owned(),
                live: decode(start.live)?,
                outputs: decode(start.outputs)?,
                raw: start.raw,
                program: decode(start.program)?,
                earlier: start.earlier.iter().map(|each| decode(each)).collect::<Result<_>>()?,
                resumed: start.resumed,
                readiness: start.readiness,
            };
            decode::<R>(target)?.update(cx, &change).await
        }))
    }

    fn delete<'a>(&self, cx: &'a Context, existing: &'a Existing) -> Pending<'a, ()> {
        contained(Box::pin(async move { R::delete(cx, &saved(existing, false)?).await }))
    }

    fn data_within<'a>(&self, cx: &'a Context, existing: &'a Existing) -> Pending<'a, Vec<String>> {
        contained(Box::pin(async move { R::data_within(cx, &saved(existing, false)?).await }))
    }

    fn leftovers<'a>(&self, cx: &'a Context, inputs: &'a Value) -> Pending<'a, Leftovers> {
        contained(Box::pin(async move { decode::<R>(inputs)?.leftovers(cx).await }))
    }

    fn reclaim<'a>(
        &self,
        cx: &'a Context,
        inputs: &'a Value,
        existing: &'a Existing,
        since: Timestamp,
    ) -> Pending<'a, ()> {
        contained(Box::pin(async move {
            decode::<R>(inputs)?.reclaim(cx, &saved(existing, false)?, since).await
        }))
    }

    fn is_being_deleted<'a>(&self, cx: &'a Context, existing: &'a Existing) -> Pending<'a, bool> {
        contained(Box::pin(async move { R::is_being_deleted(cx, &saved(existing, false)?).await }))
    }

    fn list<'a>(&self, cx: &'a Context, query: &'a Value) -> Pending<'a, Vec<Listed>> {
        contained(Box::pin(async move { R::list(cx, &decode(query)?).await }))
    }
}

/// [`Function::call`], untyped.
pub type Callable = for<'a> fn(&'a Context, &'a Value) -> Pending<'a, Value>;

pub fn call<'a, F: Function>(cx: &'a Context, arguments: &'a Value) -> Pending<'a, Value> {
    contained(Box::pin(async move { Ok(encode(&decode::<F>(arguments)?.call(cx).await?)) }))
}

fn saved<R: Resource>(existing: &Existing, is_import: bool) -> Result<Saved<R>> {
    Ok(Saved {
        id: existing.id.clone(),
        inputs: decode(&existing.inputs)?,
        last_seen: decode(&existing.outputs)?,
        outputs: decode(&existing.outputs)?,
        is_import,
        is_around_write: false,
    })
}

/// Turns a panic into an error, so that even a bug of ours ends in a partial failure.
fn contained<'a, T: 'a>(work: Pending<'a, T>) -> Pending<'a, T> {
    Box::pin(async { AssertUnwindSafe(work).catch_unwind().await.unwrap_or(Err(Error::bug())) })
}

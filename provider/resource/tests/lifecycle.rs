//! The guarantees that a careless resource still gets.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use async_trait::async_trait;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::json;

use crate::operation::{Error, Result};
use crate::resource::{
    Call, Change, Context, Description, Existing, Failure, Listed, Live, Nothing, Package,
    Provider, Readiness, Resource, Saved, Service, State, Value,
};

/// Does to itself what its one input says. Its ID is that input too.
#[derive(Serialize, Deserialize, JsonSchema)]
struct Careless {
    mishap: String,
}

#[async_trait]
impl Resource for Careless {
    type Outputs = Nothing;
    type Query = Nothing;

    fn describe() -> Description {
        Description::new("test", "Careless")
    }

    async fn create(&self, cx: &Context) -> Result<()> {
        assert_ne!(self.mishap, "panics early");
        if self.mishap != "tells no ID" {
            cx.created(&self.mishap);
        }
        assert_ne!(self.mishap, "panics late");
        if self.mishap == "never ends" {
            return Err(cx.interrupted().await);
        }
        Ok(())
    }

    async fn read(cx: &Context, saved: &Saved<Self>) -> Result<Option<Live<Self>>> {
        static IS_GONE: AtomicBool = AtomicBool::new(false);
        let absence = Error::new("not found").with_answer(404, json!({})).absence_if(true);
        match saved.id.as_str() {
            "goes in mid-read" if IS_GONE.swap(true, Ordering::Relaxed) => Ok(None),
            "goes in mid-read" | "lacks a part" => Err(absence),
            "cannot be read" => Err(Error::new("no answer")),
            "never shows" => Ok(None),
            "never answers" => Err(cx.interrupted().await),
            id => Ok(Some(Live::new(Self { mishap: id.to_owned() }, Nothing {}, Readiness::Ready))),
        }
    }

    async fn update(&self, _: &Context, _: &Change<Self>) -> Result<()> {
        Ok(())
    }

    async fn delete(_: &Context, _: &Saved<Self>) -> Result<()> {
        Ok(())
    }

    async fn list(_: &Context, _: &Nothing) -> Result<Vec<Listed>> {
        Ok(Vec::new())
    }
}

fn call() -> Call {
    call_for("Careless")
}

pub fn call_for(resource: &str) -> Call {
    Call {
        token: format!("flotilla:test:{resource}"),
        urn: String::new(),
        name: "it".into(),
        timeout: None,
        cancel: Default::default(),
        reporter: Arc::new(|_, _| ()),
    }
}

async fn create(provider: &Provider, mishap: &str) -> Result<State, Failure> {
    provider.create(call(), json!({ "mishap": mishap }).into(), false).await
}

fn provider() -> Provider {
    let package = || {
        let mut package = Package::default();
        package.resource::<Careless>();
        package
    };
    Provider::new(package, "")
}

#[tokio::test(start_paused = true)]
async fn whatever_happens_after_creation_leaves_the_object_in_state() {
    for mishap in ["panics late", "cannot be read", "never shows"] {
        let Err(Failure::Partial { state, reasons }) = create(&provider(), mishap).await else {
            panic!("one that {mishap} is not a partial failure");
        };
        assert_eq!(state.id, mishap);
        assert_eq!(state.outputs.to_json()["mishap"], mishap);
        assert!(reasons[0].starts_with("creating Careless `it`: "), "{reasons:?}");
    }
}

#[tokio::test(start_paused = true)]
async fn a_call_without_a_time_out_has_the_default_one() {
    let start = tokio::time::Instant::now();
    let outcome = create(&provider(), "never ends").await;
    let Err(Failure::Partial { reasons, .. }) = outcome else { panic!("{outcome:?}") };
    assert!(reasons[0].contains("timed out after 20m"), "{reasons:?}");
    assert_eq!(start.elapsed().as_secs(), 20 * 60);

    let [inputs, outputs] = [Value::empty_object(), Value::empty_object()];
    let existing = Existing { id: "never answers".into(), inputs, outputs };
    let outcome = provider().read(call(), existing).await;
    let Err(Failure::Plain(error)) = outcome else { panic!("{outcome:?}") };
    assert!(error.message().ends_with("timed out after 5m"), "{error}");
}

#[tokio::test]
async fn a_failure_before_creation_is_plain_and_ends_no_other_call() {
    let provider = provider();
    let calls = ["panics early", "tells no ID", "none"].map(|mishap| create(&provider, mishap));
    let outcomes = futures::future::join_all(calls).await;
    assert!(matches!(outcomes[..], [Err(Failure::Plain(_)), Err(Failure::Plain(_)), Ok(_)]));
}

#[tokio::test]
async fn an_object_that_goes_in_mid_read_is_gone_and_one_that_lacks_a_part_is_not() {
    let provider = provider();
    let refresh = |id: &str| {
        let saved = Value::from(json!({ "mishap": id }));
        provider.read(call(), Existing { id: id.into(), inputs: saved.clone(), outputs: saved })
    };
    assert!(matches!(refresh("goes in mid-read").await, Ok(None)));
    assert!(refresh("lacks a part").await.is_err());
}

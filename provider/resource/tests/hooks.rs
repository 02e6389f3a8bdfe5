//! What the hooks `check` and `diff` of a careless resource can and cannot get wrong.

use async_trait::async_trait;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Value as Json, json};

use super::lifecycle::call_for;
use crate::operation::Result;
use crate::resource::{
    Autonaming, Change, Context, Description, Differences, Existing, Findings, Listed, Live,
    Naming, Nothing, Package, Provider, Resource, Saved, Service, Value, Wanted,
};

/// Its rules give no thought to unknowns.
#[derive(Serialize, Deserialize, JsonSchema)]
struct Disk {
    size: u32,
    quota: u32,
    label: String,
}

#[async_trait]
impl Resource for Disk {
    type Outputs = Nothing;
    type Query = Nothing;

    fn describe() -> Description {
        Description::new("test", "Disk")
    }

    fn check(&self, _: Option<&Self>, findings: &mut Findings) {
        if self.quota > self.size {
            findings.fail("quota", "is too large");
        }
        if self.label == "misspelt" {
            findings.fail("lable", "is wrong");
        }
    }

    fn diff(&self, saved: &Saved<Self>, differences: &mut Differences) {
        if self.size < saved.last_seen.size {
            differences.replace_on("size");
            differences.refuse_replacement("it would shrink");
        }
        if self.label.is_empty() {
            differences.ignore("label");
        }
    }

    async fn create(&self, _: &Context) -> Result<()> {
        Ok(())
    }

    async fn read(_: &Context, _: &Saved<Self>) -> Result<Option<Live<Self>>> {
        Ok(None)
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

fn provider() -> Provider {
    let package = || {
        let mut package = Package::default();
        package.resource::<Disk>();
        package
    };
    Provider::new(package, "")
}

fn disk(edits: &[(&str, Value)]) -> Value {
    let mut disk = Value::from(json!({ "size": 20, "quota": 10, "label": "data" }));
    edits.iter().for_each(|(key, value)| disk.set(key, Some(value.clone())));
    disk
}

fn failures(inputs: Value) -> Vec<String> {
    let naming = Naming { seed: Vec::new(), mode: Autonaming::Random };
    let checked = provider().check(call_for("Disk"), Value::empty_object(), inputs, naming);
    checked.unwrap().rejections.into_iter().map(|each| each.reason).collect()
}

async fn changes(saved: Value, inputs: Value) -> Result<Json> {
    let existing = Existing { id: "it".into(), inputs: saved.clone(), outputs: saved };
    let wanted = Wanted::new(inputs, Vec::new());
    let found = provider().diff(call_for("Disk"), existing, wanted).await?.by_path;
    Ok(found.iter().map(|(path, each)| (path.to_string(), format!("{:?}", each.effect))).collect())
}

#[test]
fn check_does_not_take_an_unknown_for_zero() {
    assert_eq!(failures(disk(&[("size", Value::Unknown)])), [""; 0]);
    let too_small = disk(&[("size", Value::Number(5.0)), ("label", Value::Unknown)]);
    assert_eq!(failures(too_small), ["`quota` is too large"]);
}

#[tokio::test]
async fn diff_does_not_take_an_unknown_for_zero_or_empty() {
    let unknown = disk(&[("size", Value::Unknown), ("label", Value::Unknown)]);
    let found = changes(disk(&[]), unknown).await.unwrap();
    assert_eq!(found, json!({ "label": "InPlace", "size": "InPlace" }));
    let shrunk = disk(&[("size", Value::Number(15.0)), ("label", Value::Unknown)]);
    let refusal = changes(disk(&[]), shrunk).await.unwrap_err();
    assert!(refusal.message().ends_with("it would shrink"), "{refusal}");
}

#[tokio::test]
async fn state_that_cannot_be_decoded_skips_no_guard() {
    let (saved, shrunk) = ([("quota", Value::Number(-1.0))], [("size", Value::Number(15.0))]);
    let error = changes(disk(&saved), disk(&shrunk)).await.unwrap_err();
    assert!(error.message().contains("`quota` must be at least 0"), "{error}");
}

#[test]
#[should_panic(expected = "the property path `lable` names nothing")]
fn a_path_that_names_nothing_fails_the_test_that_reaches_it() {
    failures(disk(&[("label", Value::Text("misspelt".into()))]));
}

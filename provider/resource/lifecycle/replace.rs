//! What stands between a Delete and an object that is to stay, or the data of other resources.

use super::{Existing, ResourceType};
use crate::operation::{During, Error, Result};
use crate::resource::Context;
use crate::resource::path::Path;
use crate::resource::run::{ObjectKey, Qualifiers};
use crate::resource::shape::{Shape, has};
use crate::resource::value::Value;
use crate::resource::walk::compare::is_blank;

impl ResourceType {
    pub fn key_of(&self, token: &str, object: &Existing) -> ObjectKey {
        let mut qualifiers = Qualifiers::new();
        for properties in [&object.inputs, &object.outputs] {
            add_qualifiers(self.state(), properties, &Path::default(), &mut qualifiers);
        }
        ObjectKey { token: token.to_owned(), id: object.id.clone(), qualifiers }
    }

    pub async fn data_within(&self, cx: &Context, old: &Existing) -> Result<Vec<String>> {
        self.handler.data_within(cx, old).await.during("looking for data within it")
    }

    /// Refuses to create the new half of a replacement while the old half holds other resources'
    /// data.
    pub async fn allow_successor(&self, cx: &Context, old: &Existing) -> Result<()> {
        let remedy = "Set the resource option `deleteBeforeReplace: true`. Pulumi then replaces \
                      what depends on it first, and each of those must allow that itself.";
        self.expect_no_data(cx, old, remedy).await
    }

    /// Refuses to delete the old half while it still holds other resources' data. Whatever agreed
    /// to go has gone by now.
    pub async fn allow_deleting_predecessor(&self, cx: &Context, old: &Existing) -> Result<()> {
        let remedy = "To keep that data, follow \"Reverting a failed replacement\" in Flotilla's \
                      docs/recovery.md. To give it up, delete it, or set `forceDestroy: true` on \
                      the resource that holds it and run `pulumi up` without `--target`.";
        self.expect_no_data(cx, old, remedy).await
    }

    async fn expect_no_data(&self, cx: &Context, old: &Existing, remedy: &str) -> Result<()> {
        let held = self.data_within(cx, old).await?.join(", ");
        if held.is_empty() {
            return Ok(());
        }
        Err(Error::new(format!("replacing it would also destroy {held}")).with_hint(remedy))
    }
}

fn add_qualifiers(shape: &Shape, value: &Value, path: &Path, qualifiers: &mut Qualifiers) {
    if has!(shape, Identifies) && !is_blank(shape, Some(value)) {
        qualifiers.insert(path.to_string(), value.to_json());
    }
    for field in shape.fields().iter().filter(|it| it.shape.any(&|shape| has!(shape, Identifies))) {
        if let Some(value) = value.get(&field.name) {
            add_qualifiers(&field.shape, value, &path.key(&field.name), qualifiers);
        }
    }
}

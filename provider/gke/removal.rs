//! Whether and how an object may be deleted.

use serde_json::{Value as Json, json};

use super::address::CollectionType;
use super::object::Object;
use crate::operation::{Error, Result};
use crate::resource::{Context, Differences, Resource, Saved, choices};

const LIFT_PROTECTION: &str = "set the policy to DELETE and run `pulumi up` first";

choices! {
    /// What deleting a resource does to the object behind it.
    pub enum DeletionPolicy {
        /// Deletes it.
        Delete = "DELETE",
        /// Fails, and keeps it. An edit that would replace it fails in preview.
        Prevent = "PREVENT",
        /// Leaves it running, and forgets it.
        Abandon = "ABANDON",
    }
}

/// What state says about deleting an object.
pub struct Removal {
    policy: Option<DeletionPolicy>,
    ignores_errors: bool,
    /// The object's creation ended in `ERROR`. It can never run, so there is nothing to protect.
    never_ran: bool,
}

impl Removal {
    pub fn of<R: Resource>(saved: &Saved<R>) -> Self {
        // An update of a broken object fails, and then only the outputs hold the settings that it
        // asked for.
        let sources = [json!(saved.last_seen), json!(saved.inputs)];
        let latest = |key: &str| sources.iter().map(|each| &each[key]).find(|it| !it.is_null());
        let outputs = json!(saved.outputs);
        let never_ran = outputs["creationUnfinished"] == true && outputs["state"] == "ERROR";
        let policy = latest("deletionPolicy").and_then(Json::as_str).filter(|_| !never_ran);
        Self {
            policy: policy.map(|policy| policy.to_owned().into()),
            ignores_errors: latest("ignoreErrors").is_some_and(|flag| *flag == true),
            never_ran,
        }
    }

    /// Replaces what never ran, and refuses to replace what is protected. The engine would delete
    /// a cluster's pools before it learnt that the cluster must stay.
    pub fn amend(&self, ignore_errors: Option<bool>, differences: &mut Differences) {
        // Delete is not given the new inputs, so an update has to save `ignoreErrors` first.
        let must_save_first = ignore_errors == Some(true) && !self.ignores_errors;
        if self.never_ran && !must_save_first {
            differences.force_update("name");
            differences.replace_on("name");
            differences.delete_before_replace();
        }
        if self.policy == Some(DeletionPolicy::Prevent) {
            differences.refuse_replacement(format!(
                "this edit would replace it, and it has `deletionPolicy: PREVENT`. To replace it \
                 on purpose, undo the edit, {LIFT_PROTECTION}."
            ));
        }
    }

    pub async fn delete(&self, cx: &Context, kind: CollectionType, id: &str) -> Result<()> {
        match self.policy {
            Some(DeletionPolicy::Abandon) => Ok(()),
            Some(DeletionPolicy::Prevent) => {
                Err(Error::new(format!("the {} has `deletionPolicy: PREVENT`", kind.noun))
                    .with_hint(format!("To delete it, {LIFT_PROTECTION}.")))
            }
            _ => Object::with_id(cx, kind, id)?.delete(cx, self.ignores_errors).await,
        }
    }
}

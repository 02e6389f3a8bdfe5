use std::time::Duration;

use async_trait::async_trait;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::client::{Collection, InOrganization, ObjectType};
use super::record::{Found, ID_FORMS};
use crate::json::text;
use crate::operation::{Error, Result};
use crate::resource::Case::Snake;
use crate::resource::Flag::{
    AlwaysSet, AutoNamed, NotSent, Recorded, Replaces, Secret, SelectsTarget, Stable,
};
use crate::resource::{
    Change, Context, Description, Listed, Live, NameStyle, Readiness, Resource, Saved, flags,
};

const KIND: ObjectType = ObjectType::in_organization("API token", &["apiToken"]).list_only();
const MOST_ISSUES: u32 = 3;

/// A token for Qovery's API, with the rights of one role. Any change issues a new token.
#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct ApiToken {
    /// The ID of the organization that the token gives access to.
    #[schemars(transform = flags([Replaces, NotSent, SelectsTarget]))]
    organization_id: String,
    /// The token's name.
    #[schemars(length(min = 1), transform = flags([Replaces, AutoNamed(NameStyle::Free)]))]
    name: String,
    /// The ID of a built-in role or a `CustomRole`.
    #[schemars(transform = Replaces)]
    role_id: String,
    /// What the token is for.
    #[schemars(transform = Replaces)]
    description: Option<String>,
}

#[derive(Serialize, Deserialize, JsonSchema)]
pub struct Outputs {
    /// The token itself. Qovery shows it only once, so an imported one has none.
    #[schemars(transform = flags([Secret, Recorded, Stable]))]
    #[schemars(transform = AlwaysSet)]
    token: Option<String>,
}

#[async_trait]
impl Resource for ApiToken {
    type Outputs = Outputs;
    type Query = InOrganization;

    fn describe() -> Description {
        Description::new("qovery", "ApiToken")
            .imported_by(ID_FORMS)
            .unique_by(&["organizationId", "name"])
            .example(
                "organizationId: 5f1c7a52-8e0b-4d6a-9c3e-2b7d4f8a1e60\n\
                 roleId: 7e2a9c41-5d3b-4b86-a0f7-4c8e1d6b2a95\n\
                 description: For the release pipeline",
            )
    }

    async fn create(&self, cx: &Context) -> Result<()> {
        let tokens = Collection::new(cx, &KIND, &self.organization_id)?;
        for _ in 0..MOST_ISSUES {
            let issued = tokens.create_once(cx, &Snake.body(self)).await?;
            let id = text(&issued["id"]);
            if let Some(token) = issued["token"].as_str() {
                cx.record("token", token);
                cx.created(id);
                return Ok(());
            }
            // The token was found in the list, which has no values. Its value was only in the lost
            // answer.
            tokens.delete(&cx.grace(Duration::from_secs(10)), id).await.map_err(|error| {
                error.during("revoking a token whose value was lost").with_hint(format!(
                    "Delete the API token {id} in the Qovery console, then run `pulumi up` again."
                ))
            })?;
        }
        Err(Error::new("Qovery's answer with the new token was lost each time")
            .with_hint("No token is left behind. Run `pulumi up` again."))
    }

    async fn read(cx: &Context, saved: &Saved<Self>) -> Result<Option<Live<Self>>> {
        let found = Found::of(cx, &KIND, saved, |each| &each.organization_id).await?;
        let Some(Found { collection, id, object }) = found else { return Ok(None) };
        let inputs = Self { organization_id: collection.parent().into(), ..Snake.read(&object)? };
        let live = Live::new(inputs, Outputs { token: None }, Readiness::Ready);
        Ok(Some(live.with_id(id).with_created_at(&object["created_at"])))
    }

    /// Every input replaces, so this only ever follows a create that did not finish.
    async fn update(&self, _: &Context, change: &Change<Self>) -> Result<()> {
        if change.resumed && change.outputs.token.is_none() {
            return Err(Error::new("the token's value was lost with the run that issued it")
                .with_hint("Issue another with `pulumi up --replace URN`."));
        }
        Ok(())
    }

    async fn delete(cx: &Context, saved: &Saved<Self>) -> Result<()> {
        Collection::new(cx, &KIND, &saved.inputs.organization_id)?.delete(cx, &saved.id).await
    }

    async fn list(cx: &Context, query: &InOrganization) -> Result<Vec<Listed>> {
        Collection::new(cx, &KIND, query.parent())?.listed(cx, |_| true).await
    }
}

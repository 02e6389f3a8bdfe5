use async_trait::async_trait;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value as Json;

use super::is_url;
use crate::json::text;
use crate::operation::{Error, Result, redact};
use crate::qovery::client::{Collection, InOrganization, ObjectType, parent_id};
use crate::qovery::environment::EnvironmentMode;
use crate::qovery::record::{Found, ID_FORMS};
use crate::resource::Case::Snake;
use crate::resource::Flag::*;
use crate::resource::{
    Change, Context, Description, Leftovers, Listed, Live, Readiness, Resource, Saved, choices,
    flags, needed,
};

const WEBHOOK: ObjectType =
    ObjectType::in_organization("webhook", &["webhook"]).named_by("target_url");

/// Tells a URL or a Slack channel of an organization's deployments.
#[derive(PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Webhook {
    /// The ID of the organization.
    #[schemars(transform = flags([Replaces, NotSent, SelectsTarget]))]
    organization_id: String,
    /// The form of its messages.
    #[schemars(extend("default" = "STANDARD"))]
    kind: WebhookKind,
    /// Where they are posted. It is secret, because a Slack URL is all that it takes to post.
    #[schemars(transform = flags([Secret, CheckedBy(is_url)]))]
    target_url: String,
    /// What Qovery sends in the header `Qovery-Signature`.
    #[schemars(transform = flags([Secret, WriteOnly]))]
    target_secret: Option<String>,
    /// What it is for. `getWebhook` finds it by this.
    description: Option<String>,
    /// Whether messages are sent.
    #[schemars(extend("default" = true))]
    enabled: bool,
    /// What it tells of.
    #[schemars(length(min = 1), transform = Set)]
    events: Vec<WebhookEvent>,
    /// Only the projects of these names count. A name can hold `*`.
    #[serde(default)]
    #[schemars(transform = Set)]
    project_names_filter: Vec<String>,
    /// Only the environments of these modes count.
    #[serde(default)]
    #[schemars(transform = Set)]
    environment_types_filter: Vec<EnvironmentMode>,
}

choices! {
    /// The form of a webhook's messages.
    open enum WebhookKind {
        /// Qovery's own JSON.
        Standard = "STANDARD",
        /// A message for a Slack channel.
        Slack = "SLACK",
    }
}

choices! {
    /// What a webhook tells of.
    open enum WebhookEvent {
        DeploymentStarted = "DEPLOYMENT_STARTED",
        DeploymentCancelled = "DEPLOYMENT_CANCELLED",
        DeploymentFailure = "DEPLOYMENT_FAILURE",
        DeploymentSuccessful = "DEPLOYMENT_SUCCESSFUL",
    }
}

#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Outputs {
    /// Whether Qovery holds a `targetSecret` for it.
    target_secret_set: bool,
}

#[async_trait]
impl Resource for Webhook {
    type Outputs = Outputs;
    type Query = InOrganization;

    fn describe() -> Description {
        Description::new("qovery", "Webhook")
            .imported_by(ID_FORMS)
            .looked_up_by("description")
            .example(
                "organizationId: 5f1c7a52-8e0b-4d6a-9c3e-2b7d4f8a1e60\n\
                 kind: SLACK\n\
                 targetUrl: https://hooks.example.com/deployments\n\
                 events: [DEPLOYMENT_FAILURE]\n\
                 environmentTypesFilter: [PRODUCTION]",
            )
    }

    async fn create(&self, cx: &Context) -> Result<()> {
        let webhooks = Collection::new(cx, &WEBHOOK, &self.organization_id)?;
        webhooks.create(cx, &Snake.body(self)).await.map(drop)
    }

    async fn read(cx: &Context, saved: &Saved<Self>) -> Result<Option<Live<Self>>> {
        let found = Found::of(cx, &WEBHOOK, saved, |it| &it.organization_id).await?;
        let Some(Found { collection, id, object }) = found else { return Ok(None) };
        redact::mask(text(&object["target_url"]));
        let inputs =
            Self { organization_id: collection.parent().to_owned(), ..Snake.read(&object)? };
        let outputs: Outputs = Snake.read(&object)?;
        let readiness = match saved.inputs.target_secret.is_some() && !outputs.target_secret_set {
            true => Readiness::Failed("Qovery holds no `targetSecret` for it".to_owned()),
            false => Readiness::Ready,
        };
        let live = Live::new(inputs, outputs, readiness);
        Ok(Some(live.with_id(id).with_created_at(&object["created_at"])))
    }

    async fn update(&self, cx: &Context, change: &Change<Self>) -> Result<()> {
        let was_ours = change.earlier.iter().any(|old| old.target_secret.is_some());
        let drops_secret = was_ours && self.target_secret.is_none();
        if *self == change.live && change.readiness == Readiness::Ready && !drops_secret {
            return Ok(());
        }
        // A PUT without the secret would stop an imported webhook from being signed.
        if change.outputs.target_secret_set && !was_ours {
            needed(&self.target_secret, "targetSecret")?;
        }
        let webhooks = Collection::new(cx, &WEBHOOK, &change.live.organization_id)?;
        webhooks.put(cx, &change.id, &Snake.body(self)).await?;
        let is_set = |now: Json| now["target_secret_set"] == true;
        if drops_secret && webhooks.find(cx, &change.id).await?.is_some_and(is_set) {
            return Err(Error::new("Qovery has kept its `targetSecret`")
                .with_hint("To remove that, replace the webhook with `pulumi up --replace URN`."));
        }
        Ok(())
    }

    async fn delete(cx: &Context, saved: &Saved<Self>) -> Result<()> {
        let organization = parent_id(saved, |it| &it.organization_id);
        Collection::new(cx, &WEBHOOK, organization)?.delete(cx, &saved.id).await
    }

    async fn leftovers(&self, cx: &Context) -> Result<Leftovers> {
        let all = Collection::new(cx, &WEBHOOK, &self.organization_id)?.list(cx).await?;
        let alike = all.iter().filter(|it| it["target_url"] == self.target_url);
        Ok(Leftovers::Among(alike.map(|it| text(&it["id"]).to_owned()).collect()))
    }

    /// A webhook has no name, and its URL is secret.
    async fn list(cx: &Context, query: &InOrganization) -> Result<Vec<Listed>> {
        let all = Collection::new(cx, &WEBHOOK, query.parent())?.list(cx).await?;
        let listed = all.iter().map(|it| Listed {
            id: text(&it["id"]).to_owned(),
            name: match text(&it["description"]) {
                "" => text(&it["kind"]).to_lowercase(),
                description => description.to_owned(),
            },
        });
        Ok(listed.collect())
    }
}

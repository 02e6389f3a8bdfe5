//! The life of a service, written once for applications, containers, jobs, Helm releases and
//! Terraform services. Saving one deploys nothing: a `Deployment` does that.

mod application;
mod attachments;
mod container;
mod git;
mod healthchecks;
mod helm;
mod job;
mod kind;
mod ports;
mod scaling;
mod storage;
mod terraform;
mod workload;

use async_trait::async_trait;
use futures::future::OptionFuture;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value as Json;

use self::attachments::{Attachments, CustomDomain, DeploymentRestriction};
use self::kind::ServiceKind;
use super::advanced_settings::{self, AdvancedSettings};
use super::client::{Batch, Collection, Home, InEnvironment, Qovery, own_id, parent_id};
use super::placement::Placement;
use super::variables::{self, ExternalSecrets, Owner, Plan};
use super::{revision, unshipped};
use crate::json::{items, put, remove, remove_nulls, text};
use crate::operation::{During, Result};
use crate::resource::Flag::*;
use crate::resource::{
    Advice, Case, Change, Context, Description, Differences, Findings, Listed, Live, NameStyle,
    Package, Readiness, Resource, Saved, flags,
};

pub fn register(package: &mut Package) {
    package.resource::<Service<application::Application>>();
    package.resource::<Service<container::Container>>();
    package.resource::<Service<helm::Helm>>();
    package.resource::<Service<job::Job>>();
    package.resource::<Service<terraform::TerraformService>>();
}

/// What answers have and requests do not.
const READ_ONLY: &[&str] = &[
    "id",
    "created_at",
    "updated_at",
    "environment",
    "service_type",
    "maximum_cpu",
    "maximum_memory",
    "maximum_gpu",
    "maximun_gpu",
];

#[derive(Clone, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct Service<K> {
    // The first flattened doc comment becomes the resource's description.
    #[serde(flatten)]
    kind: K,
    /// The ID of the environment that it runs in.
    #[schemars(length(min = 1))]
    #[schemars(transform = flags([Replaces, ReadFrom("environment.id"), NotSent]))]
    environment_id: String,
    /// Its name, which is unique in the environment.
    #[schemars(length(min = 1, max = 255), transform = AutoNamed(NameStyle::Free))]
    name: String,
    /// What it is for.
    description: Option<String>,
    /// Its icon in the Qovery console.
    #[schemars(transform = ServerFilled)]
    icon_uri: Option<String>,
    #[serde(flatten)]
    placement: Placement,
    /// Advanced settings, as a JSON object with dotted keys. Keys that it never had are left
    /// alone, and one that is removed returns to its default.
    #[schemars(transform = flags(advanced_settings::FLAGS))]
    advanced_settings_json: Option<String>,
    #[serde(flatten)]
    external_secrets: ExternalSecrets,
}

#[derive(Serialize, Deserialize, JsonSchema)]
struct Outputs<O> {
    #[serde(flatten)]
    kind: O,
    #[serde(flatten)]
    home: Home,
}

#[async_trait]
impl<K: ServiceKind> Resource for Service<K> {
    type Outputs = Outputs<K::Outputs>;
    type Query = InEnvironment;

    fn describe() -> Description {
        K::describe().unique_by(&["environmentId", "name"]).timeout_minutes(60)
    }

    fn check(&self, old: Option<&Self>, findings: &mut Findings) {
        variables::check(self, old, findings);
        K::check_name(&self.name, findings);
        self.kind.check(old.map(|old| &old.kind), findings);
    }

    fn diff(&self, saved: &Saved<Self>, differences: &mut Differences) {
        self.kind.diff(&saved.inputs.kind, &saved.last_seen.kind, differences);
    }

    async fn create(&self, cx: &Context) -> Result<()> {
        let (variables, _batch) =
            (Plan::new(self, None, &[])?, Batch::join(cx, &self.environment_id)?);
        let services = Collection::new(cx, K::KIND, &self.environment_id)?;
        let body = self.request(cx, &Json::Null).await?;
        let created = services.create(cx, &body).await?;
        self.write_parts(cx, &services, text(&created["id"]), &variables, None).await
    }

    async fn read(cx: &Context, saved: &Saved<Self>) -> Result<Option<Live<Self>>> {
        let (id, asked) = (&own_id(cx, saved)?, &saved.inputs);
        let qovery = &*cx.platform::<Qovery>()?;
        let services = &Self::siblings(cx, saved)?;
        let owner = Owner::new(cx, K::SCOPE, id)?;
        let attachments = Attachments { qovery, services, service_id: id };
        let settings = AdvancedSettings::of(cx, services, id, K::DEFAULT_SETTINGS);

        let domains =
            Self::has_part(saved, K::domains).then(|| attachments.list::<CustomDomain>(cx));
        let rules = Self::has_part(saved, K::restrictions)
            .then(|| attachments.list::<DeploymentRestriction>(cx));
        let batch = Batch::join(cx, services.parent())?;
        let since = batch.gather(cx).await?;
        let (object, placement, visible, domains, rules, settings) = futures::join!(
            batch.service(cx, services, id, since),
            Placement::read_with(cx, id, &batch, since),
            owner.visible(cx),
            OptionFuture::from(domains),
            OptionFuture::from(rules),
            settings.read(asked.advanced_settings_json.as_deref(), saved.is_import),
        );
        // Reading the parts of a deleted service fails too, so the service's own answer is judged
        // first.
        let Some(mut object) = object? else { return Ok(None) };
        let (placement, visible) = (placement?, visible?);
        K::from_answer(&mut object);

        let mut whole = object.clone();
        owner.attach(&visible, &mut whole);
        put(&mut whole, "custom_domains", domains.transpose()?.into());
        put(&mut whole, "deployment_restrictions", rules.transpose()?.into());
        let mut inputs =
            Self { placement, advanced_settings_json: settings?, ..Case::Snake.read(&whole)? };
        inputs.kind.as_asked(&asked.kind);
        let home = saved.outputs.home.or_that_of(cx, &inputs.environment_id).await?;
        let raw = Json::from_iter([("object", object), ("variables", visible.into())]);
        Ok(Some(
            Live::new(inputs, Outputs { home, ..Case::Snake.read(&whole)? }, Readiness::Ready)
                .with_id(id)
                .with_created_at(&whole["created_at"])
                .with_raw(raw),
        ))
    }

    async fn update(&self, cx: &Context, change: &Change<Self>) -> Result<()> {
        let Change { id, live, raw, earlier, .. } = change;
        let (object, visible) = (&raw["object"], items(&raw["variables"]));
        if let Some((wanted, live)) = self.kind.volumes().zip(live.kind.volumes()) {
            wanted.spare(live)?;
        }
        let variables = Plan::new(self, Some(live), visible)?;
        let _batch = Batch::join(cx, &live.environment_id)?;
        let services = Collection::new(cx, K::KIND, &live.environment_id)?;
        if change.resumed {
            services.refuse_if_being_deleted(cx, id).await?;
        }
        revision::renew(cx, id);

        let is_hidden_change = earlier.iter().any(|old| self.kind.hides_a_change(&old.kind));
        if is_hidden_change || self.body(object) != live.body(object) {
            let first =
                self.kind.intermediate_step(&live.kind).map(|kind| Self { kind, ..live.clone() });
            for step in first.iter().chain([self]) {
                let saved = services.put(cx, id, &step.request(cx, object).await?).await;
                saved.during(format_args!("saving the {}", K::KIND.noun))?;
            }
        }
        self.write_parts(cx, &services, id, &variables, Some(change)).await?;
        unshipped::after_write(cx, &live.environment_id).await;
        Ok(())
    }

    async fn delete(cx: &Context, saved: &Saved<Self>) -> Result<()> {
        let services = Self::siblings(cx, saved)?;
        services.delete_and_wait(cx, &saved.id, saved.inputs.kind.delete_query()).await
    }

    async fn is_being_deleted(cx: &Context, saved: &Saved<Self>) -> Result<bool> {
        let siblings = Collection::new(cx, K::KIND, parent_id(saved, |it| &it.environment_id))?;
        siblings.is_being_deleted(cx, &saved.id).await
    }

    fn advice(saved: &Saved<Self>) -> Advice {
        let Self { kind, icon_uri, .. } = &saved.inputs;
        let has_volumes = kind.volumes().is_some_and(|volumes| !volumes.is_empty());
        let has_usual_icon =
            icon_uri.as_ref().is_some_and(|it| it.starts_with("app://qovery-console/"));
        Advice {
            holds_data: has_volumes || K::SCOPE == "TERRAFORM",
            vendor_defaults: if has_usual_icon { &["iconUri"] } else { &[] },
            ..Advice::default()
        }
    }

    async fn list(cx: &Context, query: &InEnvironment) -> Result<Vec<Listed>> {
        Collection::new(cx, K::KIND, query.parent())?.listed(cx, |_| true).await
    }
}

impl<K: ServiceKind> Service<K> {
    fn siblings(cx: &Context, saved: &Saved<Self>) -> Result<Collection> {
        let environment = parent_id(saved, |service| &service.environment_id);
        Ok(Collection::new(cx, K::KIND, environment)?.within(&saved.outputs.home))
    }

    /// Whether a read must ask for this list. Around a write, one that has always been empty is not
    /// worth a request.
    fn has_part<T>(saved: &Saved<Self>, part: fn(&K) -> Option<&[T]>) -> bool {
        let sides = [&saved.inputs, &saved.last_seen].map(|side| part(&side.kind));
        sides.into_iter().flatten().any(|list| !saved.is_around_write || !list.is_empty())
    }

    /// The live `object` with these inputs laid over it, because a PUT resets what it omits.
    fn body(&self, object: &Json) -> Json {
        let mut body = Case::Snake.overlay(self, object.clone());
        remove(&mut body, READ_ONLY);
        K::to_request(&mut body, object);
        // Answers spell an unset field as null, but many fields of a request may not be null.
        remove_nulls(&mut body);
        body
    }

    async fn request(&self, cx: &Context, object: &Json) -> Result<Json> {
        let mut body = self.body(object);
        if let Some(path) = K::GIT_WITH_PROVIDER {
            git::add_provider(cx, &mut body, path, object, &self.environment_id).await?;
        }
        Ok(body)
    }

    /// Writes those of the parts with calls of their own that differ.
    async fn write_parts(
        &self,
        cx: &Context,
        services: &Collection,
        id: &str,
        variables: &Plan,
        change: Option<&Change<Self>>,
    ) -> Result<()> {
        let qovery = &*cx.platform::<Qovery>()?;
        let live = change.map(|change| &change.live);
        let placed = live.map(|live| live.placement.clone()).unwrap_or_default();
        self.placement.write(cx, id, &placed).await?;
        variables.apply(cx, &Owner::new(cx, K::SCOPE, id)?).await?;

        let attachments = Attachments { qovery, services, service_id: id };
        let kinds = [Some(self), live].map(|side| side.map(|side| &side.kind));
        let [wanted, old] = kinds.map(|kind| kind.and_then(K::domains).unwrap_or_default());
        attachments.write(cx, wanted, old).await?;
        let [wanted, old] = kinds.map(|kind| kind.and_then(K::restrictions).unwrap_or_default());
        attachments.write(cx, wanted, old).await?;

        let earlier = change.map(|change| &change.earlier[..]).unwrap_or_default();
        let earlier: Vec<_> = earlier.iter().map(Self::settings).collect();
        let settings = AdvancedSettings::of(cx, services, id, K::DEFAULT_SETTINGS);
        settings.write(self.settings(), live.and_then(Self::settings), &earlier).await.map(drop)
    }

    fn settings(&self) -> Option<&str> {
        self.advanced_settings_json.as_deref()
    }
}

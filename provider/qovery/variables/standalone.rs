//! `EnvironmentVariable`: one variable as a resource of its own.

use async_trait::async_trait;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Value as Json, json};

use super::scope::{Query, VariableScope};
use super::{ALIAS, LISTS, MARK, OVERRIDE, Owner, Plan, broken_rule, is_secret};
use crate::json::{self, at, items, text};
use crate::operation::{Error, Result};
use crate::qovery::client::{confirm_deleted, id_parts, uuid};
use crate::qovery::{revision, unshipped};
use crate::resource::Flag::*;
use crate::resource::{
    Change, Context, Description, Differences, Findings, Leftovers, Listed, Live, Readiness,
    Resource, Saved, flags,
};

/// One variable, secret, alias or override, on a project, an environment or a service that may
/// belong to another stack.
///
/// It ends its variable's description with a mark, by which the parent's own lists leave it alone.
/// Changes are saved, not rolled out: list its `revision` in a `Deployment`'s `triggers`.
#[derive(Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct EnvironmentVariable {
    /// What kind of object it belongs to.
    #[schemars(extend("default" = "ENVIRONMENT"), transform = flags([Replaces, InId]))]
    scope: VariableScope,
    /// The ID of that object.
    #[schemars(transform = flags([Replaces, InId, SelectsTarget]))]
    parent_id: String,
    /// The variable's name: letters, digits and `_`, with no digit first.
    #[schemars(length(min = 1), transform = flags([Replaces, InId]))]
    key: String,
    /// A value that can be read back. Set this, `secretValue` or `aliasOf`.
    #[schemars(transform = SecretOnImport)]
    value: Option<String>,
    /// A value that Qovery never shows again.
    #[schemars(transform = flags([Secret, WriteOnly]))]
    secret_value: Option<String>,
    /// The key of the variable or secret that it is a further name for.
    #[schemars(length(min = 1), transform = Replaces)]
    alias_of: Option<String>,
    /// Whether it gives another value to the inherited variable or secret of the same key.
    #[schemars(extend("default" = false), transform = Replaces)]
    is_override: bool,
    /// Makes it a file at this path in the container, with the value as its contents.
    #[schemars(length(min = 1), transform = Replaces)]
    mount_path: Option<String>,
    /// What it is for.
    #[schemars(length(max = 220))]
    description: Option<String>,
}

#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Outputs {
    /// The variable's ID in Qovery.
    #[schemars(transform = Stable)]
    variable_id: String,
    /// Whether Qovery hides its value.
    #[schemars(transform = Stable)]
    is_secret: bool,
    /// Changes whenever Pulumi writes this resource. List it in a `Deployment`'s `triggers` to
    /// roll such changes out.
    #[schemars(transform = Recorded)]
    revision: String,
}

impl EnvironmentVariable {
    fn id(&self) -> String {
        format!("{},{},{}", self.scope, self.parent_id, self.key)
    }

    fn owner(&self, cx: &Context) -> Result<Owner> {
        Ok(Owner::new(cx, self.scope.name(), &self.parent_id)?.of_standalone_variables())
    }

    /// The same variable as an owner's inputs would list it, which is what a [`Plan`] takes.
    fn as_lists(&self, id: Option<&str>, is_secret: bool, description: &str) -> Json {
        let variable_type = match () {
            () if self.alias_of.is_some() => ALIAS,
            () if self.is_override => OVERRIDE,
            () if self.mount_path.is_some() => "FILE",
            () => "VALUE",
        };
        let value = self.alias_of.as_ref().or(self.secret_value.as_ref()).or(self.value.as_ref());
        let item = json!({
            "id": id, "key": self.key, "value": value, "mountPath": self.mount_path,
            "description": description,
        });
        let lists = LISTS.iter();
        let lists =
            lists.filter(|it| (it.variable_type, it.is_secret) == (variable_type, is_secret));
        json::object(lists.map(|list| (list.input, json!([item]))))
    }

    fn marked_description(&self) -> String {
        format!("{} {MARK}", self.description.as_deref().unwrap_or_default())
            .trim_start()
            .to_owned()
    }

    fn own<'a>(&self, visible: &'a [Json]) -> Option<&'a Json> {
        visible.iter().find(|it| it["scope"] == self.scope.name() && it["key"] == self.key)
    }

    async fn tell_of_write(&self, cx: &Context) {
        if let Ok(Some(id)) = self.scope.deployed_with(cx, &self.parent_id).await {
            unshipped::after_write(cx, &id).await;
        }
    }

    /// The scope, parent and key that its ID holds.
    fn named_by(cx: &Context, saved: &Saved<Self>) -> Result<Self> {
        let [scope, parent, key] = id_parts(cx, &saved.id)?;
        let scope = VariableScope::named(scope).ok_or_else(|| cx.malformed_id())?;
        Ok(Self {
            scope,
            parent_id: uuid(cx, parent)?,
            key: key.to_owned(),
            ..saved.inputs.clone()
        })
    }

    /// Every variable that its parent sees. If the parent is gone, there are none.
    async fn visible(&self, cx: &Context) -> Result<Vec<Json>> {
        match self.owner(cx)?.visible(cx).await {
            Ok(visible) => Ok(visible),
            Err(error) => {
                let parents = self.scope.collection(cx)?;
                parents.confirm_gone(cx, &self.parent_id, error).await.map(|()| Vec::new())
            }
        }
    }
}

#[async_trait]
impl Resource for EnvironmentVariable {
    type Outputs = Outputs;
    type Query = Query;

    fn describe() -> Description {
        Description::new("qovery", "EnvironmentVariable")
            .imported_by(&["SCOPE,PARENT_ID,KEY"])
            .unique_by(&["parentId", "key"])
            .looked_up_by("key")
            .listed_on_request()
            .example(
                "scope: ENVIRONMENT\n\
                 parentId: 8b6d3f20-1e9c-4a74-b3d5-7f0a2c4e6d81\n\
                 key: PULL_REQUEST\n\
                 value: \"128\"",
            )
    }

    fn check(&self, old: Option<&Self>, findings: &mut Findings) {
        // An imported secret has no `value`, `secretValue` or `aliasOf`. An empty `value` counts as
        // set.
        let is_imported_secret =
            old.is_some_and(|old| old.value.is_none() && old.alias_of.is_none());
        match is_imported_secret || self.value.as_deref() == Some("") {
            true => findings.at_most_one(&["value", "secretValue", "aliasOf"]),
            false => findings.exactly_one(&["value", "secretValue", "aliasOf"]),
        }
        findings.at_most_one(&["aliasOf", "mountPath"]);
        if self.is_override && (self.alias_of.is_some() || self.mount_path.is_some()) {
            let reason = "cannot be true for an alias or a file";
            findings.fail("isOverride", reason).given(&["aliasOf", "mountPath"]);
        }
        if let Some(rule) =
            broken_rule(&self.key).filter(|_| old.is_none_or(|it| it.key != self.key))
        {
            findings.fail("key", rule);
        }
    }

    /// Qovery cannot turn a secret into a plain variable, or back.
    fn diff(&self, saved: &Saved<Self>, differences: &mut Differences) {
        match saved.outputs.is_secret {
            true if self.value.is_some() => differences.replace_on("value"),
            false if self.secret_value.is_some() => differences.replace_on("secretValue"),
            _ => {}
        }
    }

    async fn create(&self, cx: &Context) -> Result<()> {
        let owner = self.owner(cx)?;
        let visible = owner.visible(cx).await?;
        if self.own(&visible).is_some() {
            return Err(Error::new(format!("the variable `{}` exists already", self.key))
                .with_import_hint(format!(
                    "To manage it here, run `pulumi import flotilla:qovery:EnvironmentVariable \
                     NAME {}`.",
                    self.id()
                )));
        }
        // An alias is as secret as its target.
        let target = visible.iter().find(|it| it["key"].as_str() == self.alias_of.as_deref());
        let is_secret = target.map_or(self.secret_value.is_some(), is_secret);
        let lists = self.as_lists(None, is_secret, &self.marked_description());
        Plan::new(&lists, None, &[])?.apply(cx, &owner).await?;
        cx.created(self.id());
        self.tell_of_write(cx).await;
        Ok(())
    }

    async fn read(cx: &Context, saved: &Saved<Self>) -> Result<Option<Live<Self>>> {
        let named = Self::named_by(cx, saved)?;
        let visible = named.visible(cx).await?;
        let Some(variable) = named.own(&visible) else { return Ok(None) };
        let some_text = |path| at(variable, path).as_str().filter(|it| !it.is_empty());
        let (variable_type, description) =
            (text(&variable["variable_type"]), text(&variable["description"]));
        let shows_value = variable_type != ALIAS && !is_secret(variable);
        let unmarked = description.strip_suffix(MARK).map(|it| it.strip_suffix(' ').unwrap_or(it));
        let inputs = Self {
            value: shows_value.then(|| text(&variable["value"]).to_owned()),
            secret_value: None,
            alias_of: some_text("aliased_variable.key").map(str::to_owned),
            is_override: variable_type == OVERRIDE,
            mount_path: some_text("mount_path").map(str::to_owned),
            description: Some(unmarked.unwrap_or(description).to_owned()),
            ..named
        };
        let outputs = Outputs {
            variable_id: text(&variable["id"]).to_owned(),
            is_secret: is_secret(variable),
            revision: revision::initial(variable),
        };
        let warning = unmarked.is_none().then_some(
            "The variable's description lacks the mark that tells its parent's own lists to \
             leave it alone. The next update adds the mark.",
        );
        let (id, created_at) = (inputs.id(), variable["created_at"].clone());
        let live = Live::new(inputs, outputs, Readiness::Ready).with_warning(warning);
        Ok(Some(live.with_id(id).with_created_at(&created_at).with_raw(visible.into())))
    }

    async fn update(&self, cx: &Context, change: &Change<Self>) -> Result<()> {
        let (id, visible) = (&change.outputs.variable_id, items(&change.raw));
        let described = self.own(visible).map_or("", |it| text(&it["description"]));
        if *self == change.live && described.ends_with(MARK) {
            return Ok(());
        }
        revision::renew(cx, id);
        let mut body = json!({ "key": self.key, "description": self.marked_description() });
        // Without a value, Qovery keeps the one that it has.
        let value = self.value.as_ref().or(self.secret_value.as_ref());
        if let Some(value) = value.filter(|_| self.alias_of.is_none()) {
            body["value"] = value.as_str().into();
        }
        let kept = ["enable_interpolation_in_file", "secret_manager_access_id"];
        let kept = self.own(visible).map(|it| crate::qovery::client::only(it, &kept));
        crate::json::merge(&mut body, &kept.unwrap_or_else(|| json!({})));
        self.owner(cx)?.qovery.put(&["variable", id]).json(&body).send(cx).await?;
        self.tell_of_write(cx).await;
        Ok(())
    }

    async fn delete(cx: &Context, saved: &Saved<Self>) -> Result<()> {
        let named = &Self::named_by(cx, saved)?;
        let visible = named.visible(cx).await?;
        let Some(variable) = named.own(&visible) else { return Ok(()) };
        let is_there = || async { Ok(named.own(&named.visible(cx).await?).is_some()) };
        let owner = named.owner(cx)?;
        if let Err(error) = owner.qovery.delete(&["variable", text(&variable["id"])]).send(cx).await
        {
            return if is_there().await? { Err(error) } else { Ok(()) };
        }
        confirm_deleted(cx, "variable", is_there).await?;
        named.tell_of_write(cx).await;
        Ok(())
    }

    async fn leftovers(&self, _: &Context) -> Result<Leftovers> {
        Ok(Leftovers::Among(vec![self.id()]))
    }

    async fn list(cx: &Context, query: &Query) -> Result<Vec<Listed>> {
        let mut listed = Vec::new();
        for (scope, parent) in query.parents(cx).await? {
            let visible = Owner::new(cx, scope.name(), &parent)?.visible(cx).await?;
            let own = visible.iter().filter(|it| it["scope"] == scope.name());
            listed.extend(
                own.map(|it| text(&it["key"])).map(|key| Listed {
                    id: format!("{scope},{parent},{key}"),
                    name: key.to_owned(),
                }),
            );
        }
        Ok(listed)
    }
}

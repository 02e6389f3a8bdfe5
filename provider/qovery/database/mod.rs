mod sizes;
mod version;

use async_trait::async_trait;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value as Json;

use self::sizes::LEAST_MANAGED_STORAGE;
use self::version::{is_older, no_downgrade};
use super::client::{
    Collection, Home, InEnvironment, ObjectType, Qovery, holding, ids_in, only, own_id, parent_id,
    references, results,
};
use super::placement::Placement;
use super::revision;
use crate::json::{remove, text};
use crate::operation::{During, Error, Result};
use crate::resource::Case::Snake;
use crate::resource::Flag::{
    AllowsReplacement, AutoNamed, DefaultedBy, Local, NotSent, ReadFrom, Recorded, Replaces,
    Secret, SelectsTarget, ServerFilled, Set, Stable,
};
use crate::resource::{
    Advice, Change, Context, Description, Differences, Findings, Listed, Live, NameStyle,
    Readiness, Resource, Saved, choices, flags,
};

const KIND: ObjectType = ObjectType::in_environment("database", &["database"]);

/// A database in an environment, run as a container or by the cloud provider.
///
/// Saving it only stores its configuration: a `Deployment` starts it.
#[derive(PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Database {
    /// The ID of the environment that it runs in.
    #[schemars(transform = flags([Replaces, NotSent, SelectsTarget, ReadFrom("environment.id")]))]
    environment_id: String,
    /// The database's name.
    #[schemars(length(min = 1), transform = AutoNamed(NameStyle::Free))]
    name: String,
    /// What the database is for.
    description: Option<String>,
    /// The database engine.
    #[schemars(transform = Replaces)]
    r#type: DatabaseType,
    /// The engine's version, such as `"16"`. It can only go up.
    #[schemars(length(min = 1))]
    version: String,
    /// Who runs it.
    #[schemars(transform = Replaces)]
    mode: DatabaseMode,
    /// Who can connect. A new database is `PRIVATE` unless this says otherwise.
    #[schemars(transform = ServerFilled)]
    accessibility: Option<DatabaseAccessibility>,
    /// For `CONTAINER`: the CPU, in millicores. Google Cloud needs 250.
    #[schemars(range(min = 10), extend("default" = 250))]
    cpu: u32,
    /// For `CONTAINER`: the memory, in MB. Defaults to 256, and to 512 for a new MySQL.
    #[schemars(range(min = 100), extend("default" = 256), transform = DefaultedBy(sizes::memory))]
    memory: u32,
    /// The size of the disk, in GB. It can only grow. Defaults to 10, and to 20 for a new
    /// `MANAGED` database.
    #[schemars(range(min = 10), extend("default" = 10), transform = DefaultedBy(sizes::storage))]
    storage: u32,
    /// For `MANAGED`, which requires it: the cloud's instance type, such as `db.t4g.small`.
    #[schemars(transform = ServerFilled)]
    instance_type: Option<String>,
    /// The icon that the Qovery console shows.
    #[schemars(transform = ServerFilled)]
    icon_uri: Option<String>,
    #[serde(flatten)]
    placement: Placement,
    /// The IDs of the annotations groups that apply to it.
    #[serde(default)]
    #[schemars(transform = flags([Set, NotSent]))]
    annotations_group_ids: Vec<String>,
    /// The IDs of the labels groups that apply to it.
    #[serde(default)]
    #[schemars(transform = flags([Set, NotSent]))]
    labels_group_ids: Vec<String>,
    /// Allows a change that replaces the database, and so destroys its data.
    #[schemars(transform = flags([Local, AllowsReplacement]))]
    force_destroy: Option<bool>,
}

choices! {
    /// A database engine.
    pub open enum DatabaseType {
        /// PostgreSQL.
        Postgresql = "POSTGRESQL",
        /// MySQL.
        Mysql = "MYSQL",
        /// MongoDB.
        Mongodb = "MONGODB",
        /// Redis.
        Redis = "REDIS",
    }
}

choices! {
    /// Who runs a database.
    pub enum DatabaseMode {
        /// Qovery, as a container on the cluster.
        Container = "CONTAINER",
        /// The cloud provider, with its own backups and upgrades.
        Managed = "MANAGED",
    }
}

choices! {
    /// Who can connect to a database.
    pub enum DatabaseAccessibility {
        /// Only what runs on the same cluster.
        Private = "PRIVATE",
        /// Anyone on the internet who has the password.
        Public = "PUBLIC",
    }
}

#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Outputs {
    /// The host name for clients outside the cluster, if it is `PUBLIC`.
    external_host: String,
    /// The host name for the services of the same environment.
    #[schemars(transform = Stable)]
    internal_host: String,
    /// The port that it listens on.
    #[schemars(transform = Stable)]
    port: u32,
    /// The name of its administrator. Empty for Redis.
    #[schemars(transform = Stable)]
    login: String,
    /// The administrator's password.
    #[schemars(transform = flags([Secret, Stable]))]
    password: String,
    /// Changes whenever the database is written. List it in a `Deployment`'s `triggers`.
    #[schemars(transform = Recorded)]
    revision: String,
    #[serde(flatten)]
    home: Home,
}

impl Database {
    fn databases(&self, cx: &Context) -> Result<Collection> {
        Collection::new(cx, &KIND, &self.environment_id)
    }

    /// The inputs that mean nothing in this mode. Qovery reports values for them all the same.
    fn unused_fields(&self) -> &'static [&'static str] {
        if self.mode == DatabaseMode::Managed { &["cpu", "memory"] } else { &["instance_type"] }
    }

    fn body(&self, base: Json) -> Json {
        let mut body = Snake.overlay(self, base);
        body["accessibility"] =
            self.accessibility.as_ref().unwrap_or(&DatabaseAccessibility::Private).as_str().into();
        body["annotations_groups"] = references(&self.annotations_group_ids);
        body["labels_groups"] = references(&self.labels_group_ids);
        remove(&mut body, self.unused_fields());
        body
    }

    fn edit_body(&self, live: &Json) -> Json {
        let mut body = self.body(only(live, &["disk_type"]));
        remove(&mut body, &["type", "mode"]);
        body
    }

    /// Refuses an update that would undo growth or an upgrade from the console, which a preview
    /// without a refresh cannot see.
    fn refuse_to_undo(&self, Change { live, earlier, .. }: &Change<Self>) -> Result<()> {
        let Self { storage, version, .. } = live;
        if self.storage < *storage {
            return Err(Error::new(format!("`storage` cannot shrink: the disk has {storage} GB"))
                .with_hint(format!("Set it to {storage} or more.")));
        }
        if is_older(&self.version, version) {
            return Err(Error::new(format!("`version` {}", no_downgrade(version))));
        }
        let is_unseen = earlier.iter().chain([self]).all(|asked| asked.version != *version);
        let is_unedited = earlier.iter().all(|old| old.version == self.version);
        if is_unseen && is_unedited {
            return Err(Error::new(format!("`version` was changed to {version} outside Pulumi"))
                .with_hint(
                    "Put that in the program. To undo the change instead, run `pulumi up \
                    --refresh`.",
                ));
        }
        Ok(())
    }
}

fn siblings(cx: &Context, saved: &Saved<Database>) -> Result<Collection> {
    let environment = parent_id(saved, |database| &database.environment_id);
    Ok(Collection::new(cx, &KIND, environment)?.within(&saved.outputs.home))
}

/// Qovery gives the internal host only as one of the environment's built-in variables.
async fn internal_host(cx: &Context, environment_id: &str, id: &str) -> Result<String> {
    let qovery = cx.platform::<Qovery>()?;
    let request = qovery.get(&["variable"]).query("parent_id", environment_id);
    let variables = request.query("scope", "ENVIRONMENT").fetch(cx).await;
    let variables = variables.during("reading the database's host")?;
    let ending = format!("_Z{id:.8}_HOST_INTERNAL").to_uppercase();
    let mut built_ins = results(&variables)?.iter().filter(|each| each["scope"] == "BUILT_IN");
    let host = built_ins.find(|each| text(&each["key"]).ends_with(&ending));
    Ok(host.map(|host| text(&host["value"]).to_owned()).unwrap_or_default())
}

#[async_trait]
impl Resource for Database {
    type Outputs = Outputs;
    type Query = InEnvironment;

    fn describe() -> Description {
        Description::new("qovery", "Database")
            .alias("qovery:index/database:Database")
            .unique_by(&["environmentId", "name"])
            .timeout_minutes(240)
            .lookup_ignores(&[
                "accessibility",
                "annotationsGroupIds",
                "cpu",
                "deploymentStageId",
                "iconUri",
                "instanceType",
                "labelsGroupIds",
                "memory",
                "storage",
            ])
            .example(
                "environmentId: 8b6d3f20-1e9c-4a74-b3d5-7f0a2c4e6d81\n\
                 type: POSTGRESQL\n\
                 version: \"16\"\n\
                 mode: CONTAINER",
            )
    }

    fn check(&self, old: Option<&Self>, findings: &mut Findings) {
        let is_as_before =
            old.is_some_and(|old| (&old.mode, old.storage) == (&self.mode, self.storage));
        if self.mode == DatabaseMode::Managed
            && self.storage < LEAST_MANAGED_STORAGE
            && !is_as_before
        {
            let reason = format!("must be at least {LEAST_MANAGED_STORAGE} for a MANAGED database");
            match self.r#type {
                DatabaseType::Postgresql => {
                    findings.fail("storage", reason).given(&["mode", "type"])
                }
                // A managed Redis has no disk.
                DatabaseType::Redis => {}
                _ => findings.warn("storage", format!("{reason} on AWS")).given(&["mode", "type"]),
            }
        }
        if self.mode == DatabaseMode::Managed && self.instance_type.is_none() {
            findings.fail("instanceType", "is required for a MANAGED database").given(&["mode"]);
        }
    }

    fn diff(&self, saved: &Saved<Self>, differences: &mut Differences) {
        let size = saved.last_seen.storage;
        if self.storage < size && !differences.replaces() {
            differences.refuse("storage", format!("cannot shrink: set it to {size} or more"));
        }
        let version = &saved.last_seen.version;
        if is_older(&self.version, version) && !differences.replaces() {
            differences.refuse("version", no_downgrade(version));
        }
    }

    async fn create(&self, cx: &Context) -> Result<()> {
        let database = self.databases(cx)?.create(cx, &self.body(Json::Null)).await?;
        self.placement.write(cx, text(&database["id"]), &Placement::default()).await
    }

    async fn read(cx: &Context, saved: &Saved<Self>) -> Result<Option<Live<Self>>> {
        let (id, qovery) = (own_id(cx, saved)?, cx.platform::<Qovery>()?);
        let Some(object) = siblings(cx, saved)?.find(cx, &id).await? else { return Ok(None) };
        let mut live: Self = Snake.read(&object)?;

        let host = async {
            match saved.outputs.internal_host.as_str() {
                "" => internal_host(cx, &live.environment_id, &id).await,
                known => Ok(known.to_owned()),
            }
        };
        let credentials = qovery.get(&["database", &id, "masterCredentials"]).fetch(cx);
        let home = saved.outputs.home.or_that_of(cx, &live.environment_id);
        let (internal_host, credentials, placement, home) =
            tokio::try_join!(host, credentials, Placement::read(cx, &id), home)?;
        let credentials = holding(credentials, "port").during("reading the database's password")?;

        live.placement = placement;
        live.annotations_group_ids = ids_in(&object["annotations_groups"]);
        live.labels_group_ids = ids_in(&object["labels_groups"]);
        if live.mode == DatabaseMode::Managed {
            (live.cpu, live.memory) = (saved.inputs.cpu, saved.inputs.memory);
        } else {
            live.instance_type.clone_from(&saved.inputs.instance_type);
        }
        let outputs = Outputs {
            external_host: text(&object["host"]).to_owned(),
            internal_host,
            home,
            revision: revision::initial(&object),
            ..Snake.read(&credentials)?
        };
        let live = Live::new(live, outputs, Readiness::Ready).with_id(id);
        Ok(Some(live.with_created_at(&object["created_at"]).with_raw(object)))
    }

    async fn update(&self, cx: &Context, change: &Change<Self>) -> Result<()> {
        self.refuse_to_undo(change)?;
        if change.resumed {
            change.live.databases(cx)?.refuse_if_being_deleted(cx, &change.id).await?;
        }
        revision::renew(cx, &change.id);
        let body = self.edit_body(&change.raw);
        if body != change.live.edit_body(&change.raw) {
            self.databases(cx)?.put(cx, &change.id, &body).await?;
        }
        self.placement.write(cx, &change.id, &change.live.placement).await?;
        super::unshipped::after_write(cx, &change.live.environment_id).await;
        Ok(())
    }

    async fn delete(cx: &Context, saved: &Saved<Self>) -> Result<()> {
        siblings(cx, saved)?.delete_and_wait(cx, &saved.id, &[]).await
    }

    async fn is_being_deleted(cx: &Context, saved: &Saved<Self>) -> Result<bool> {
        let siblings = Collection::new(cx, &KIND, parent_id(saved, |db| &db.environment_id))?;
        siblings.is_being_deleted(cx, &saved.id).await
    }

    fn advice(_: &Saved<Self>) -> Advice {
        Advice { vendor_defaults: &["iconUri"], ..Advice::holds_data() }
    }

    async fn list(cx: &Context, query: &InEnvironment) -> Result<Vec<Listed>> {
        Collection::new(cx, &KIND, query.parent())?.listed(cx, |_| true).await
    }
}

//! `OksProject`.

use std::collections::BTreeMap;

use async_trait::async_trait;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::changes::{changes, clear_unconfirmed_quirks, refuse_replacing_protected};
use super::records::PROJECTS;
use super::rules::is_project_range;
use crate::operation::Result;
use crate::resource::Flag::*;
use crate::resource::{
    Case, Change, Context, Description, Differences, Listed, Live, NameStyle, Nothing, Resource,
    Saved, Timeouts, flags,
};

/// An OKS project: the network that a set of clusters lives in.
#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct OksProject {
    /// A name that is unique in the account: lower-case letters, digits and inner hyphens.
    #[schemars(length(max = 40), pattern("^[a-z][a-z0-9-]*[a-z0-9]$"))]
    #[schemars(transform = flags([Replaces, AutoNamed(NameStyle::Label)]))]
    name: String,
    /// The address range of the project's Net, from /16 to /23.
    #[schemars(transform = flags([Replaces, CheckedBy(is_project_range)]))]
    cidr: String,
    /// The region that the project is in, such as `eu-west-2`.
    #[schemars(length(min = 1), transform = Replaces)]
    region: String,
    /// What the project is for.
    description: Option<String>,
    /// Labels of your own.
    #[serde(default)]
    tags: BTreeMap<String, String>,
    /// Switches for special behaviour, as Outscale's support gives them.
    #[schemars(transform = flags([WriteOnly, Set]))]
    quirks: Option<Vec<String>>,
    /// Deletion protection. Deploy `false` before you delete or replace the project.
    #[schemars(extend("default" = false))]
    disable_api_termination: bool,
    /// Time limits, in place of 30 minutes for each write.
    #[schemars(transform = Local)]
    timeouts: Option<Timeouts>,
}

#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Outputs {
    /// What OKS is doing with the project: `ready` when it can take clusters.
    status: String,
    /// When it was created, in RFC 3339.
    #[schemars(transform = Stable)]
    created_at: String,
    /// When it last changed, in RFC 3339.
    updated_at: String,
    /// The region whose API it was created through. A provider for another region is refused.
    #[schemars(transform = flags([Recorded, Stable]))]
    api_region: String,
    /// The ID of the account that made it. To another account OKS answers that it does not exist,
    /// which is then an error.
    #[schemars(transform = Recorded)]
    account_id: Option<String>,
}

#[async_trait]
impl Resource for OksProject {
    type Outputs = Outputs;
    type Query = Nothing;

    fn describe() -> Description {
        Description::new("outscale", "OksProject")
            .alias("outscale:index/oksProject:OksProject")
            .unique_by(&["name"])
            .timeout_minutes(30)
            .example("name: shop\ncidr: 10.50.0.0/18\nregion: eu-west-2\n")
    }

    fn diff(&self, saved: &Saved<Self>, differences: &mut Differences) {
        if saved.last_seen.disable_api_termination {
            refuse_replacing_protected(differences, &["name", "cidr", "region"]);
        }
    }

    async fn create(&self, cx: &Context) -> Result<()> {
        PROJECTS.open(cx, "")?.create(cx, &Case::Snake.body(self), &[]).await
    }

    async fn read(cx: &Context, saved: &Saved<Self>) -> Result<Option<Live<Self>>> {
        let projects = PROJECTS.open(cx, &saved.outputs.api_region)?;
        let account = saved.outputs.account_id.as_deref();
        let Some(project) = projects.get_saved(cx, &saved.id, account).await? else {
            // State that was taken over has no `apiRegion` yet.
            return projects.oks.expect_region(&saved.inputs.region).map(|()| None);
        };
        projects.oks.record_account(cx, account).await?;
        let api_region = projects.oks.region.clone();
        let outputs = Outputs { api_region, ..Case::Snake.read(&project)? };
        let live = Live::new(Case::Snake.read(&project)?, outputs, projects.readiness(&project));
        Ok(Some(live.with_created_at(&project["created_at"]).with_raw(project)))
    }

    async fn update(&self, cx: &Context, change: &Change<Self>) -> Result<()> {
        let projects = PROJECTS.open(cx, "")?;
        let mut changes = changes(Case::Snake.body(self), Case::Snake.body(&change.live));
        let had_quirks = change.earlier.iter().any(|earlier| earlier.quirks.is_some());
        clear_unconfirmed_quirks(&mut changes, change.resumed && had_quirks);

        let project = projects.at_rest(cx, &change.raw).await?;
        projects.healthy(projects.patch(cx, project, changes).await?).map(drop)
    }

    async fn delete(cx: &Context, saved: &Saved<Self>) -> Result<()> {
        let projects = PROJECTS.open(cx, &saved.outputs.api_region)?;
        projects.delete(cx, &saved.id, saved.outputs.account_id.as_deref()).await
    }

    async fn list(cx: &Context, _: &Nothing) -> Result<Vec<Listed>> {
        PROJECTS.open(cx, "")?.list(cx, &[]).await
    }
}
